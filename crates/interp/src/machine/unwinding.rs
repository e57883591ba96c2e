//! The way of an exception up the stack. Each cleanup on it runs, whether or not anything catches.

use corolit_ir::{AttrKind, Op};

use super::Machine;
use crate::arithmetic::Typed;
use crate::stop::{Result, Stop};
use crate::value::{Pointer, Val};

impl Machine<'_> {
    /// Makes the pending call throw the exception that is in flight.
    pub(super) fn unwind(&mut self) -> Result {
        while !self.is_at_floor() {
            self.end_call();
            let (body, at) = (self.top().body, self.top().at);
            if let (Op::Invoke(_), Some(pad)) = (body.op(at), body.unwind_target(at)) {
                return self.jump(pad);
            }
            self.abandon()?;
        }
        Err(Stop::Uncaught)
    }

    pub(super) fn unwind_from_caller(&mut self, exception: Pointer) -> Result {
        self.runtime.exceptions.in_flight = exception;
        self.abandon()?;
        self.unwind()
    }

    /// Ends the running activation, which an exception is leaving.
    fn abandon(&mut self) -> Result {
        let function = self.top().function;
        if self.module.function_has(function, AttrKind::NoUnwind) {
            undefined!("an exception leaves a function that is `nounwind`");
        }
        self.pop();
        Ok(())
    }

    /// Runs a `landingpad`.
    pub(super) fn land(&mut self, clauses: &[Typed], is_cleanup: bool) -> Result {
        let exception = self.runtime.exceptions.in_flight;
        let mut selector = is_cleanup.then_some(0);
        for (clause, _) in clauses {
            if let Val::List(allowed) = clause {
                if allowed.iter().any(|ty| ty.pointer().is_ok_and(|t| self.is_a(exception, t))) {
                    continue;
                }
                selector = Some(u32::MAX);
                break;
            } else if self.is_a(exception, clause.pointer()?) {
                selector = Some(self.runtime.exceptions.type_id(clause.pointer()?));
                break;
            }
        }
        match selector {
            Some(selector) => self.complete(Val::from_iter([exception.into(), Val::int(selector)])),
            None => self.unwind_from_caller(exception),
        }
    }
}
