//! The ABIs in which each suspend hands out a function to continue with: retcon and async.

use corolit_ir::Type;

use super::Abi;
use crate::arithmetic::Typed;
use crate::code::Register;
use crate::machine::{Args, CallSite, Machine};
use crate::stop::Result;
use crate::value::{Pointer, Val};

impl Machine<'_> {
    pub(super) fn yield_values(&mut self, values: Args) -> Result {
        let (continuation, at) = (self.continuation(false)?, self.top().at);
        self.save(at);
        self.return_continuation(continuation, values.0)
    }

    fn return_continuation(&mut self, continuation: Pointer, values: &[Typed]) -> Result {
        let ty = self.module.signature(self.module[self.top().function].ty).result;
        let mut members = Val::poison(self.module, ty)?.members().to_vec();
        let given = std::iter::once(continuation.into()).chain(values.iter().map(|v| v.0.clone()));
        members.iter_mut().zip(given).for_each(|(member, value)| *member = value);
        self.leave(if members.is_empty() { continuation.into() } else { Val::from_iter(members) })
    }

    pub(super) fn return_for_good(&mut self, has_results: bool, args: Args) -> Result {
        match args.value(2).map_or(&[][..], Val::members) {
            _ if !has_results => self.return_continuation(Pointer::NULL, &[]),
            [] => self.leave(Val::VOID),
            [result] => self.leave(result.clone()),
            results => self.leave(results.iter().cloned().collect()),
        }
    }

    pub(super) fn suspend_async(&mut self, args: Args) -> Result {
        let coroutine = self.part()?.coroutine;
        self.coroutines[coroutine].awaiting = args.pointer(1).ok().zip(args.pointer(2).ok());
        let at = self.top().at;
        self.save(at);
        self.pop();
        self.call(args.pointer(3)?, args.from(4), CallSite::plain(Type::VOID))
    }

    /// The result of the suspend that is being continued with `args`.
    pub(super) fn receive(&mut self, abi: Abi, args: &[Typed]) -> Val {
        let Abi::Retcon { prototype, .. } = abi else {
            return args.iter().map(|(value, _)| value.clone()).collect();
        };
        // Each continuation reports errors to its own caller.
        let (function, body, at) = (self.top().function, self.top().body, self.top().at);
        let slot = prototype.and_then(|prototype| args.get(self.swifterror_index(prototype)?));
        if let (Some(index), Some((slot, _))) = (self.swifterror_index(function), slot) {
            self.top().registers[Register::of_argument(index)] = slot.clone();
        }
        match Args(args).from(1) {
            [(value, ty)] if *ty == body.result_type(at) => value.clone(),
            values => values.iter().map(|(value, _)| value.clone()).collect(),
        }
    }
}
