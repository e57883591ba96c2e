//! Pipelines of passes: reading them, running them, and watching them run.
//!
//! LLVM has this in `PassBuilder`, the pass managers and `StandardInstrumentations`.

mod parse;
mod pass;
mod registry;
mod run;
mod step;
mod table;
mod watch;

use std::{fmt, io};

use corolit_ir::{Error, Module};

use crate::Context;
pub use pass::{Observer, Pass, PassInfo};
pub use registry::Registry;
use step::Step;
pub(crate) use watch::statistics_report;
pub use watch::{ChangeStyle, Watch};

/// A sequence of passes. It prints as a text that reads back as the same pipeline.
#[derive(Default)]
pub struct Pipeline(Vec<Step>);

impl Pipeline {
    /// Reads a pipeline of this crate's passes, as LLVM's `-passes=` spells it.
    pub fn parse(text: &str) -> Result<Self, Error> {
        Self::parse_with(text, &Registry::default())
    }

    /// Like [`Self::parse`], with the passes of `registry`.
    pub fn parse_with(text: &str, registry: &Registry) -> Result<Self, Error> {
        if text.trim().is_empty() {
            return Ok(Self::default());
        }
        parse::parse(text, registry).map(Self)
    }

    /// Whether it has a pass that may change a module.
    pub fn transforms(&self) -> bool {
        self.0.iter().any(|step| !matches!(step, Step::Verify))
    }

    /// Runs the passes on a verified module with opaque pointers. After an error, the module may
    /// be half transformed.
    pub fn run(&self, module: &mut Module, context: &mut Context) -> Result<(), Error> {
        self.prepare(module)?;
        run::run(&self.0, module, context, &Watch::default(), None)
    }

    /// Like [`Self::run`], but what `watch` asks for and the messages of `context` are written to
    /// `log` as they come.
    pub fn run_watched(
        &self,
        module: &mut Module,
        context: &mut Context,
        watch: &Watch,
        log: &mut dyn io::Write,
    ) -> Result<(), Error> {
        self.prepare(module)?;
        run::run(&self.0, module, context, watch, Some(log))
    }

    fn prepare(&self, module: &mut Module) -> Result<(), Error> {
        if !self.transforms() {
            return Ok(());
        }
        if module.dialect.typed_pointers {
            return Err(Error::new(None, "passes need a module that is read with opaque pointers"));
        }
        module.check_data_layout()?;
        module.modernize();
        Ok(())
    }
}

impl fmt::Display for Pipeline {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        // Written bare, a call-graph pass could be read as the start of a longer group.
        let spell = |step: &Step| {
            if step.is_call_graph_pass() { format!("cgscc({step})") } else { step.to_string() }
        };
        f.write_str(&step::with_commas(&self.0.iter().map(spell).collect::<Vec<_>>()))
    }
}
