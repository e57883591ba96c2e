//! What a run of a pipeline shares with its passes: its settings, and what they have to say.
//!
//! Passes that work side by side share one context, so they can speak through a shared reference.
//! While anyone listens, the pipeline keeps to one thread, and so to one order.

use std::any::Any;
use std::collections::BTreeMap;
use std::fmt::{self, Write};
use std::sync::{Mutex, MutexGuard, PoisonError};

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
    /// The most bytes that an elided frame may have. `None` for the default, 64 KiB.
    pub max_elided_frame: Option<u64>,
    /// Whether to keep what passes report as data, for [`Self::take_reports`].
    pub keeps_reports: bool,
    /// Whether passes count what they do, for [`Self::statistics`].
    pub keeps_statistics: bool,
    /// The passes that describe each of their steps.
    pub debug_only: Vec<String>,
    /// Polled between passes, and in their long loops.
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
    /// The name of the function at hand.
    function: Option<String>,
    /// Where it starts, if it has debug information.
    location: Option<SourceLocation>,
    said: Mutex<Said>,
}

/// What passes have said so far.
#[derive(Debug, Default)]
struct Said {
    messages: String,
    reports: Vec<Box<dyn Any + Send>>,
    counts: BTreeMap<(&'static str, &'static str), u64>,
}

/// What a pass did, or could not do. It prints as `opt` shows it.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Remark {
    /// Which of the two.
    pub kind: RemarkKind,
    /// The name of the pass.
    pub pass: String,
    /// The name of the function that it was working on.
    pub function: Option<String>,
    /// Where that function starts.
    pub location: Option<SourceLocation>,
    /// The remark itself.
    pub message: String,
}

/// The kinds of [`Remark`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum RemarkKind {
    /// What `-pass-remarks` shows.
    Passed,
    /// What `-pass-remarks-missed` shows.
    Missed,
}

/// A line of the source that a module was compiled from.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct SourceLocation {
    /// The file, as the debug information names it.
    pub file: String,
    /// The line, or 0 if it is unknown.
    pub line: u32,
}

/// How often a pass did one thing.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Statistic {
    /// The name of the pass.
    pub pass: &'static str,
    /// What it counted.
    pub what: &'static str,
    /// How many there were.
    pub count: u64,
}

/// For those who run passes.
impl Context {
    /// Takes the text that `opt` would have printed on standard error so far, as whole lines.
    pub fn take_messages(&mut self) -> String {
        std::mem::take(&mut self.said().messages)
    }

    /// Takes the reports of one type, such as [`Remark`], in the order in which they were made.
    pub fn take_reports<T: Any>(&mut self) -> Vec<T> {
        let mut said = self.said();
        let wanted = said.reports.extract_if(.., |report| report.is::<T>());
        wanted.filter_map(|report| report.downcast().ok()).map(|report| *report).collect()
    }

    /// The counts so far that are not zero, sorted by pass.
    pub fn statistics(&self) -> Vec<Statistic> {
        let said = self.said();
        said.counts.iter().map(|(&(pass, what), &count)| Statistic { pass, what, count }).collect()
    }
}

/// For passes.
impl Context {
    /// Fails once the run has been cancelled. It may read the clock, so keep it out of inner loops.
    pub fn check_cancellation(&self) -> Result<(), Error> {
        if self.cancellation.is_cancelled() { Err(Error::new(None, "interrupted")) } else { Ok(()) }
    }

    /// Reports what `pass` did, if anyone asked.
    pub fn remark(&self, pass: &str, text: impl FnOnce() -> String) {
        self.add_remark(RemarkKind::Passed, self.remarks.as_ref(), pass, text);
    }

    /// Reports what `pass` could not do, if anyone asked.
    pub fn missed(&self, pass: &str, text: impl FnOnce() -> String) {
        self.add_remark(RemarkKind::Missed, self.missed_remarks.as_ref(), pass, text);
    }

    /// Hands data of any type to whoever runs the pipeline, if they asked.
    pub fn report<T: Any + Send>(&self, report: impl FnOnce() -> T) {
        if self.keeps_reports {
            let report = Box::new(report());
            self.said().reports.push(report);
        }
    }

    /// Adds to a statistic. `what` reads as "Number of calls inlined".
    pub fn count(&self, pass: &'static str, what: &'static str, count: usize) {
        if self.keeps_statistics && count > 0 {
            *self.said().counts.entry((pass, what)).or_default() += count as u64;
        }
    }

    /// Whether `pass` is to describe its steps, with [`Self::debug`].
    pub fn debugs(&self, pass: &str) -> bool {
        self.debug_only.iter().any(|wanted| wanted == pass)
    }

    /// Adds lines to the messages.
    pub fn debug(&self, text: impl AsRef<str>) {
        let _ = writeln!(self.said().messages, "{}", text.as_ref().trim_end());
    }

    /// Has the whole enclosing call-graph pipeline run on new functions, and then once more on
    /// the function at hand.
    pub fn add_functions(&mut self, functions: &[Global]) {
        self.added_functions.extend(functions);
    }

    /// Makes the remarks that follow point at `function`. The pipeline does so before a pass that
    /// gets one function.
    pub fn enter(&mut self, module: &Module, function: Option<Global>) {
        if self.wants_remarks() {
            let name =
                |function| String::from_utf8_lossy(module.global_name(function)).into_owned();
            self.function = function.map(name);
            self.location = function.and_then(|function| start_of(module, function));
        }
    }

    pub(crate) fn wants_remarks(&self) -> bool {
        self.keeps_reports || self.remarks.is_some() || self.missed_remarks.is_some()
    }

    fn said(&self) -> MutexGuard<'_, Said> {
        self.said.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn add_remark(
        &self,
        kind: RemarkKind,
        shown: Option<&Regex>,
        pass: &str,
        text: impl FnOnce() -> String,
    ) {
        let is_shown = shown.is_some_and(|wanted| wanted.is_match(pass));
        if !is_shown && !self.keeps_reports {
            return;
        }
        let remark = Remark {
            kind,
            pass: pass.to_owned(),
            function: self.function.clone(),
            location: self.location.clone(),
            message: text(),
        };
        if is_shown {
            self.debug(remark.to_string());
        }
        self.report(|| remark);
    }
}

impl fmt::Display for Remark {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.location {
            Some(SourceLocation { file, line }) => write!(f, "remark: {file}:{line}:0: ")?,
            None => f.write_str("remark: <unknown>:0:0: ")?,
        }
        f.write_str(&self.message)
    }
}

fn start_of(module: &Module, function: Global) -> Option<SourceLocation> {
    let subprogram = module.attachment(module[function].attachments, "dbg")?;
    let file = module.field(subprogram, "file").as_node()?;
    let file =
        String::from_utf8_lossy(module.md_text(module.field(file, "filename"))?).into_owned();
    let line = if let Md::Number(line) = module.field(subprogram, "scopeLine") { line } else { 0 };
    Some(SourceLocation { file, line })
}
