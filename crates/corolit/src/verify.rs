//! Puts the oracle and the passes together, which know nothing of each other.

use std::sync::Arc;

use corolit_interp::verify::{self, Splits};
use corolit_ir::{Global, Module};
use corolit_passes::{Observer, Registry, opt};
use corolit_tool::{Invocation, Status};

struct Proving(Arc<Splits>);

impl Observer for Proving {
    fn before(&self, module: &Module, functions: &[Global]) {
        self.0.before(module, functions);
    }

    fn after(&self, module: &Module) {
        self.0.after(module);
    }
}

pub fn run(invocation: &mut Invocation) -> Status {
    verify::run(invocation, |invocation, splits| {
        let mut registry = Registry::default();
        registry.observe("coro-split", Arc::new(Proving(splits)));
        opt::run_with(invocation, &registry)
    })
}
