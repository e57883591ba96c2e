//! The way of an exception up the stack. As in the Itanium ABI, a search for a handler comes first.

use corolit_ir::{AttrKind, Op};

use super::Machine;
use crate::arithmetic::Typed;
use crate::memory::Life;
use crate::stop::{Result, Stop};
use crate::value::{Byte, Pointer, Val};

impl Machine<'_> {
    /// Makes the pending call throw. If nothing in a whole program will catch the exception, no
    /// cleanup runs.
    pub(super) fn throw_from_call(&mut self) -> Result {
        let has_unknown_caller = !self.is_in_main || self.floors.len() > 1;
        for depth in (0..self.stack.len()).rev() {
            // Leaving such a function is undefined, and the way there says so.
            let is_barrier =
                self.module.function_has(self.stack[depth].function, AttrKind::NoUnwind)
                    && self.stack[depth].body.unwind_target(self.stack[depth].at).is_none();
            if has_unknown_caller || is_barrier || self.may_catch(depth)? {
                return self.unwind();
            }
        }
        Err(Stop::Uncaught)
    }

    /// Whether the pending call of an activation has a handler for the exception in flight.
    fn may_catch(&mut self, depth: usize) -> Result<bool> {
        let (body, at) = (self.stack[depth].body, self.stack[depth].at);
        let Some(pad) = body.unwind_target(at).map(|pad| body.first_non_phi(pad)) else {
            return Ok(false);
        };
        if body.op(pad) != Op::LandingPad {
            return Ok(true);
        }
        let mut clauses = Vec::new();
        for clause in body.operands(pad).iter().filter_map(|clause| clause.as_const()) {
            clauses.push((self.constant(clause)?, self.module.const_type(clause)));
        }
        Ok(self.selector(&clauses)?.is_some())
    }

    /// Runs a `catchpad`. The runtime finds its object by an offset in the stack frame.
    pub(super) fn catch_into(&mut self, object: Option<&Typed>) -> Result<Val> {
        let exception = self.runtime.exceptions.in_flight;
        let object = object
            .and_then(|(it, _)| self.memory.resolve(it.pointer().ok()?).zip(it.pointer().ok()));
        if let Some(((local, offset), pointer)) = object {
            if !self.is_on_own_stack(pointer) {
                undefined!("the object of a `catchpad` is not on the stack");
            }
            // The type is not understood here, so the size must tell a reference from a value.
            match self.memory[local].size.saturating_sub(offset) {
                _ if self.memory[local].life != Life::Live => {}
                size if size == self.pointer_size => self.store_pointer(pointer, exception)?,
                size => self.memory.write(pointer, size, 1)?.fill(Byte::known(1)),
            }
        }
        Ok(exception.into())
    }

    fn unwind(&mut self) -> Result {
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
        match self.selector(clauses)?.or(is_cleanup.then_some(0)) {
            Some(selector) => self.complete(Val::from_iter([exception.into(), Val::int(selector)])),
            None => self.unwind_from_caller(exception),
        }
    }

    /// That of the first clause of a `landingpad` which takes the exception in flight.
    fn selector(&mut self, clauses: &[Typed]) -> Result<Option<u32>> {
        let exception = self.runtime.exceptions.in_flight;
        for (clause, _) in clauses {
            if let Val::List(allowed) = clause {
                if !allowed.iter().any(|ty| ty.pointer().is_ok_and(|t| self.is_a(exception, t))) {
                    return Ok(Some(u32::MAX));
                }
            } else if self.is_a(exception, clause.pointer()?) {
                return Ok(Some(self.runtime.exceptions.type_id(clause.pointer()?)));
            }
        }
        Ok(None)
    }
}
