//! The intrinsics that work on any handle. Both sides may still have them, so each is taken apart
//! into the loads and calls that it stands for.

use corolit_ir::{AttrKind, CallConv, Flags, Inst, IntPredicate, Intrinsic, Op, Tail};

use crate::execute::{Effect, Operand, Step};
use crate::function::{Register, Side};
use crate::memory::{Address, Object};
use crate::obstacle::Result;
use crate::prover::Prover;
use crate::state::{Activation, FrameStatus, Stage, State, Thread};
use crate::term::{Operator, Term};
use crate::walk::Path;

const IN_BOUNDS: Flags = Flags::INBOUNDS.union(Flags::NUSW);
/// The architectures on which a symmetric transfer can always be a tail call.
const WITH_TAIL_CALLS: [&str; 3] = ["x86_64", "aarch64", "arm64"];

impl<'m> Prover<'m> {
    pub(super) fn handle_intrinsic(
        &mut self,
        path: &mut Path<'m>,
        side: Side,
        intrinsic: Intrinsic,
        args: &[Term],
    ) -> Result<Option<Step>> {
        use Intrinsic::*;
        let state = &mut path.state;
        let own = Register::Inst(state[side].at);
        let so_far = state[side].values.get(&own).copied().unwrap_or(Term::UNDEFINED);
        Ok(Some(match (intrinsic, state[side].stage, args) {
            (CoroDead, ..) => Step::DONE,
            (CoroNoop, ..) => Step::Gives(self.noop_frame()),
            (CoroPrepareAsync | CoroPrepareRetcon, _, &[function]) => Step::Gives(function),
            (CoroPromise, _, &[pointer, align, is_from_promise]) => {
                let align = self.terms.as_int(align).unwrap_or(1) as u64;
                let offset = self.abi.promise_offset(align);
                Step::Gives(match self.terms.as_int(is_from_promise) {
                    Some(0) => self.offset(pointer, offset, IN_BOUNDS | Flags::NUW),
                    _ => self.offset(pointer, -offset, IN_BOUNDS),
                })
            }
            (CoroDone, _, &[handle]) if side == Side::Source && self.is_own(state, handle) => {
                Step::Gives(self.terms.bool(state.phase.is_done))
            }
            (CoroDone, _, &[handle]) => self.look_up(side, handle, 0),
            (CoroSubfnAddr, _, &[handle, index]) => {
                self.look_up(side, handle, self.terms.as_int(index).unwrap_or(0) as u64)
            }
            (CoroResume | CoroDestroy, Stage::Start, &[handle]) => {
                state[side].values.insert(own, handle);
                state[side].stage = Stage::Lookup;
                Step::Moved
            }
            (CoroAwaitSuspendHandle, Stage::Start, &[next, _, wrapper])
                if self.identity_convention(side, wrapper).is_some() =>
            {
                state[side].values.insert(own, next);
                state[side].stage = Stage::Lookup;
                Step::Moved
            }
            (_, Stage::Lookup, _) => self.look_up(side, so_far, (intrinsic == CoroDestroy).into()),
            (_, Stage::Transfer, _) => self.transfer(state, side, intrinsic, so_far).into(),
            (
                CoroAwaitSuspendVoid | CoroAwaitSuspendBool | CoroAwaitSuspendHandle,
                _,
                &[awaiter, handle, wrapper],
            ) => self.call_wrapper(state, side, wrapper, [awaiter, handle]).into(),
            _ => return Ok(None),
        }))
    }

    fn is_own(&self, state: &State, handle: Term) -> bool {
        state.phase.frame == FrameStatus::Live
            && self.terms.as_address(handle) == Some(Address::of(Object::Frame))
    }

    fn look_up(&mut self, side: Side, handle: Term, index: u64) -> Step {
        let offset = index.saturating_mul(self.abi.pointer_size) as i64;
        let address = self.offset(handle, offset, IN_BOUNDS | Flags::NUW);
        self.header_load(side, address).into()
    }

    /// A call that the running intrinsic makes, in the funclet that it is in.
    fn inner_call(&mut self, state: &State, side: Side, callee: Term, args: &[Term]) -> Effect {
        let (function, at) = (state[side].running(), state[side].at);
        let (module, body) = (function.module, function.body);
        let mut operands = vec![Operand::inspected(callee, None)];
        let values = body.call_args(at).iter().copied().map(Some);
        operands.extend(args.iter().zip(values).map(|(&arg, value)| Operand::given(arg, value)));
        for &value in body.call_bundles(module, at).flat_map(|(_, values)| values) {
            operands.push(Operand::inspected(self.value(state, side, value), Some(value)));
        }
        Effect {
            may_unwind: !body.call_has(module, at, AttrKind::NoUnwind),
            has_pad: matches!(body.op(at), Op::Invoke(_)),
            ..Effect::call(operands)
        }
    }

    fn call_wrapper(
        &mut self,
        state: &State,
        side: Side,
        wrapper: Term,
        args: [Term; 2],
    ) -> Effect {
        let module = self.vocabulary.module(side);
        let mut effect = self.inner_call(state, side, wrapper, &args);
        let global = self.globals.get(&(side, self.terms.normal(wrapper))).copied();
        let function = global.and_then(|global| module.as_function(global));
        effect.convention =
            Some(self.convention(side, function.map_or(CallConv::C, |it| it.convention)));
        if let (Some(global), Some(_)) = (global, function) {
            let (body, at) = (state[side].running().body, state[side].at);
            for (index, operand) in effect.operands[1..=args.len()].iter_mut().enumerate() {
                let attrs = module.function_attributes(global).param(index);
                if !body.call_may_capture(module, at, index)
                    || module.has_attr(attrs, AttrKind::NoCapture)
                {
                    operand.escape = None;
                }
            }
            effect.may_unwind &= !module.function_has(global, AttrKind::NoUnwind);
            effect.may_return &= !module.function_has(global, AttrKind::NoReturn);
        }
        effect
    }

    fn transfer(&mut self, state: &State, side: Side, intrinsic: Intrinsic, call: Term) -> Effect {
        let [function, handle] =
            [0, 1].map(|index| self.terms.apply(Operator::Extract(index), &[call]));
        let mut effect = self.inner_call(state, side, function, &[handle]);
        if intrinsic == Intrinsic::CoroAwaitSuspendHandle {
            // The other coroutine runs in place of this one, outside its handlers and its funclets.
            effect.operands.truncate(2);
            effect.operands[1].value = None;
            effect.has_pad = false;
            let triple = self.vocabulary.module(side).triple();
            if tail_suspend(state).is_some()
                && WITH_TAIL_CALLS.iter().any(|it| triple.starts_with(it))
            {
                effect.tail = Some(Tail::Must);
            }
        }
        effect
    }

    /// Gives the running effect its result. An intrinsic may then go on to its next one.
    pub fn complete(&mut self, path: &mut Path<'m>, side: Side, result: Term) {
        let is_transfer = |it: &Thread| {
            it.stage == Stage::Transfer
                && it.running().intrinsic(it.at) == Some(Intrinsic::CoroAwaitSuspendHandle)
        };
        if let (Side::Source, Some(suspend)) = (side, tail_suspend(&path.state))
            && is_transfer(&path.state.source)
        {
            path.suspension = Some(self.suspension(&path.state.source, suspend));
            path.state.source.stage = Stage::Returned;
            return;
        }
        let thread = &mut path.state[side];
        let own = Register::Inst(thread.at);
        let (stage, so_far) = match (thread.running().intrinsic(thread.at), thread.stage) {
            (Some(Intrinsic::CoroAwaitSuspendHandle), Stage::Start) => (Stage::Lookup, result),
            (_, Stage::Lookup) => {
                let handle = thread.values.get(&own).copied().unwrap_or(Term::UNDEFINED);
                let pair = Operator::Aggregate(self.vocabulary.name("a function and its frame"));
                (Stage::Transfer, self.terms.apply(pair, &[result, handle]))
            }
            (Some(Intrinsic::CoroDone), _) => {
                let null = self.null();
                let is_null =
                    self.terms.apply(Operator::Compare(IntPredicate::Eq), &[result, null]);
                return self.finish(path, side, is_null);
            }
            _ => return self.finish(path, side, result),
        };
        thread.values.insert(own, so_far);
        thread.stage = stage;
    }
}

/// Outside the ramp, a transfer is a tail call: the coroutine is at the suspend that it has saved.
fn tail_suspend(state: &State) -> Option<Inst> {
    state.phase.handover.suspend().filter(|_| state.phase.activation != Activation::Ramp)
}
