//! What a run of a pipeline shares with its passes: its settings, and what they have to say.

use std::fmt::Write;

use corolit_ir::{Error, Global, Md, Module};
use corolit_tool::Cancellation;
use regex::Regex;

/// The settings and the messages of one run of a [`Pipeline`](crate::Pipeline).
#[derive(Debug, Default)]
pub struct Context {
    /// Whether to verify the module after each pass.
    pub verify_each: bool,
    /// Whether to describe the frame of each coroutine that is split.
    pub explain_frames: bool,
    /// Polled between passes.
    pub cancellation: Cancellation,
    /// Whether any call is taken to reach any memory, as `-aa-pipeline=` asks.
    pub(crate) without_alias_analysis: bool,
    /// The passes that report what they did.
    pub(crate) remarks: Option<Regex>,
    /// The passes that report what they could not do.
    pub(crate) missed_remarks: Option<Regex>,
    /// Functions that the enclosing call-graph pipeline has yet to learn of.
    pub(crate) added_functions: Vec<Global>,
    /// The functions that a `coro_elide_safe` call names, once they have been looked for.
    pub(crate) elide_safe_callees: Option<rustc_hash::FxHashSet<Global>>,
    /// `FILE:LINE:COLUMN` of the function at hand, if it has debug information.
    place: Option<String>,
    messages: String,
}

impl Context {
    /// Takes the remarks and explanations so far, as whole lines.
    pub fn take_messages(&mut self) -> String {
        std::mem::take(&mut self.messages)
    }

    /// Fails once the run has been cancelled.
    pub(crate) fn check_cancellation(&self) -> Result<(), Error> {
        if self.cancellation.is_cancelled() { Err(Error::new(None, "interrupted")) } else { Ok(()) }
    }

    /// Reports what `pass` did, if the user asked.
    pub(crate) fn remark(&mut self, pass: &str, text: impl FnOnce() -> String) {
        if self.remarks.as_ref().is_some_and(|wanted| wanted.is_match(pass)) {
            self.write_remark(&text());
        }
    }

    /// Reports what `pass` could not do, if the user asked.
    pub(crate) fn missed(&mut self, pass: &str, text: impl FnOnce() -> String) {
        if self.missed_remarks.as_ref().is_some_and(|wanted| wanted.is_match(pass)) {
            self.write_remark(&text());
        }
    }

    /// Adds the description of a frame.
    pub(crate) fn explain(&mut self, text: String) {
        let _ = writeln!(self.messages, "{}", text.trim_end());
    }

    /// Has the whole enclosing call-graph pipeline run on new functions, and then once more on
    /// the function at hand.
    pub(crate) fn add_functions(&mut self, functions: &[Global]) {
        self.added_functions.extend(functions);
    }

    /// Makes the remarks that follow point at `function`.
    pub(crate) fn enter(&mut self, module: &Module, function: Option<Global>) {
        if self.remarks.is_some() || self.missed_remarks.is_some() {
            self.place = function.and_then(|function| source_place(module, function));
        }
    }

    fn write_remark(&mut self, text: &str) {
        let place = self.place.as_deref().unwrap_or("<unknown>:0:0");
        let _ = writeln!(self.messages, "remark: {place}: {text}");
    }
}

fn source_place(module: &Module, function: Global) -> Option<String> {
    let subprogram = module.attachment(module[function].attachments, "dbg")?;
    let file = module.field(subprogram, "file").as_node()?;
    let name = String::from_utf8_lossy(module.md_text(module.field(file, "filename"))?);
    let line = if let Md::Number(line) = module.field(subprogram, "scopeLine") { line } else { 0 };
    Some(format!("{name}:{line}:0"))
}
