//! Watches the steps of one split: verifies the body after each, polls for cancellation, and writes
//! what `-debug-only=coro-split` prints.

use std::fmt::Write;

use corolit_ir::{Body, Error, Global, Module};

use super::analysis::CfgAnalyses;
use super::analysis::allocas::Allocas;
use super::analysis::spills::Spill;
use crate::context::Context;

pub(super) struct Trace<'a> {
    module: &'a Module,
    function: Global,
    context: &'a Context,
    /// `None` unless the user asked. Splits run side by side, so it is printed when all are done.
    pub text: Option<String>,
}

impl<'a> Trace<'a> {
    pub fn new(module: &'a Module, function: Global, context: &'a Context) -> Self {
        Self { module, function, context, text: context.debugs("coro-split").then(String::new) }
    }

    /// Ends a step that may have edited the body.
    pub fn after(&mut self, step: &str, body: &Body) -> Result<(), Error> {
        let (module, function) = (self.module, self.function);
        self.context.check_cancellation()?;
        self.section(&format_args!("after {step}"), |_| module.display_function(function, body));
        if self.context.verify_each || cfg!(debug_assertions) {
            module.verify_body(function, body).map_err(|fault| {
                let cause = format!("the step '{step}' of coro-split made invalid IR: {fault}");
                Error::new(fault.offset(), cause).internal()
            })?;
        }
        Ok(())
    }

    /// Adds a heading, and the lines that `describe` gives.
    pub fn section(
        &mut self,
        title: &dyn std::fmt::Display,
        describe: impl FnOnce(&Module) -> String,
    ) {
        if let Some(text) = &mut self.text {
            let function = self.module.display_global(self.function);
            let _ = writeln!(text, "*** coro-split of {function}: {title} ***");
            let _ = writeln!(text, "{}", describe(self.module).trim_end());
        }
    }

    pub fn regions(&mut self, body: &Body, cfg: &CfgAnalyses) {
        self.section(&"regions", |module| {
            let line = |block| {
                format!("{}: {}\n", module.display_value(body, block), cfg.regions.name(block))
            };
            body.blocks().map(line).collect()
        });
    }

    pub fn allocas(&mut self, body: &Body, allocas: &Allocas) {
        self.section(&"locals in the frame", |module| {
            let locals = allocas.in_frame.iter();
            locals
                .map(|it| {
                    format!("{}: {}\n", module.display_value(body, it.value), it.reason.text())
                })
                .collect()
        });
    }

    pub fn spills(&mut self, body: &Body, spills: &[Spill]) {
        self.section(&"values across suspends", |module| {
            let mut text = String::new();
            for spill in spills {
                let _ = writeln!(text, "{}", module.display_value(body, spill.value));
                for (uses, source) in [(&spill.uses, "frame"), (&spill.late_uses, "stack")] {
                    for used in uses.iter().rev() {
                        let _ = writeln!(
                            text,
                            "  from the {source}: {}",
                            module.display_inst(body, used.user)
                        );
                    }
                }
            }
            text
        });
    }
}
