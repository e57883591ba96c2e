//! A coroutine that resumes or destroys itself, and then suspends, may as well go on at once.
//!
//! ```text
//! %save = call token @llvm.coro.save(ptr %h)
//! call void @llvm.coro.resume(ptr %h)            an inner activation runs up to `llvm.coro.end`
//! %r = call i8 @llvm.coro.suspend(token %save)   then the outer one goes there too, and on from it
//! ```
//!
//! The two make one activation if each suspend leads straight to the same end, if what follows that
//! cannot tell which of them has got there, and if an exception leaves both in the same way.

use corolit_ir::{AttrKind, Block, Inst, Intrinsic, Op, Value};
use rustc_hash::{FxHashMap, FxHashSet};

use super::switch::{DESTROYED, RESUMED, SUSPENDED};
use crate::function::{Function, Side};
use crate::prover::Prover;

/// The saves, calls and suspends that come to a jump, each with the answer of its suspend.
pub type Jumps = FxHashMap<Inst, u128>;

impl Prover<'_> {
    pub fn self_calls(&mut self) -> Jumps {
        let source = self.source.clone();
        let (body, mut jumps) = (source.body, Jumps::default());
        for suspend in source.calls_of(Intrinsic::CoroSuspend) {
            if let Some(save) = body.call_args(suspend).first().and_then(|it| it.as_inst())
                && let Some(call) = instruction_before(&source, suspend)
                && let Some(answer) = self.answer_of(call)
                && !source.has_flag(suspend, 1)
                && is_first_call_since(&source, save, call)
            {
                jumps.extend([save, call, suspend].map(|inst| (inst, answer)));
            }
        }
        if !jumps.is_empty() && !ends_alike(&source, &jumps) {
            jumps.clear();
        }
        jumps
    }

    /// What the suspend gives when a call continues the coroutine itself.
    fn answer_of(&mut self, call: Inst) -> Option<u128> {
        let source = self.source.clone();
        let (module, body) = (source.module, source.body);
        let is_own = |handle: Value| {
            let begin =
                handle.as_inst().filter(|&it| source.intrinsic(it) == Some(Intrinsic::CoroBegin));
            begin.is_some_and(|it| body.call_args(it)[0].as_inst() == self.abi.id)
        };
        body.op(call).as_call()?;
        let handle = body.call_args(call).first().copied().filter(|&it| is_own(it))?;
        match (source.intrinsic(call), body.call_args(call)) {
            // A transfer is outside the handlers, even if it is invoked.
            (Some(Intrinsic::CoroAwaitSuspendHandle), &[_, _, Value::Const(wrapper)]) => {
                let wrapper = self.constant(Side::Source, wrapper);
                self.identity_convention(Side::Source, wrapper).map(|_| RESUMED)
            }
            _ if body.op(call).is_terminator()
                && !body.call_has(module, call, AttrKind::NoUnwind) =>
            {
                None
            }
            (Some(Intrinsic::CoroResume), _) => Some(RESUMED),
            (Some(Intrinsic::CoroDestroy), _) => Some(DESTROYED),
            (None, [_]) => {
                let fetch = body.operand(call, 0).as_inst();
                let fetch =
                    fetch.filter(|&it| source.intrinsic(it) == Some(Intrinsic::CoroSubfnAddr))?;
                let &[frame, index] = body.call_args(fetch) else { return None };
                let index = module.as_u64(index).filter(|_| frame == handle)?;
                [RESUMED, DESTROYED].get(index as usize).copied()
            }
            _ => None,
        }
    }
}

/// The one instruction that always runs just before another, jumps aside.
fn instruction_before(function: &Function, mut inst: Inst) -> Option<Inst> {
    let body = function.body;
    for _ in 0..body.block_capacity() {
        let terminator = || Some(body.terminator(body.single_predecessor(body.block_of(inst))?));
        inst = body.previous(inst).or_else(terminator)?;
        if jump_target(function, inst).is_none() {
            return Some(inst);
        }
    }
    None
}

fn jump_target(function: &Function, inst: Inst) -> Option<Block> {
    match (function.body.op(inst), function.body.operands(inst)) {
        (Op::Br, [only]) => only.as_block(),
        _ => None,
    }
}

/// Whether no other call, which might continue the coroutine as well, lies between the two.
fn is_first_call_since(function: &Function, save: Inst, call: Inst) -> bool {
    let body = function.body;
    let (mut pending, mut seen) = (vec![call], FxHashSet::default());
    while let Some(inst) = pending.pop() {
        let earlier = match body.previous(inst) {
            Some(previous) => vec![previous],
            None => body.predecessors(body.block_of(inst)).map(|it| body.terminator(it)).collect(),
        };
        for inst in earlier.into_iter().filter(|&it| it != save && seen.insert(it)) {
            let is_harmless = |it: Intrinsic| !it.is_coroutine() || it == Intrinsic::CoroSubfnAddr;
            if body.op(inst).as_call().is_some()
                && !function.intrinsic(inst).is_some_and(is_harmless)
            {
                return false;
            }
            pending.push(inst);
        }
    }
    true
}

fn ends_alike(function: &Function, jumps: &Jumps) -> bool {
    let body = function.body;
    let &[end] = &function.calls_of(Intrinsic::CoroEnd).collect::<Vec<_>>()[..] else {
        return false;
    };
    let leads_to_end = |suspend: Inst| {
        let switch = body.next(suspend).filter(|&it| body.op(it) == Op::Switch)?;
        let exit = function
            .cases
            .get(&(switch, SUSPENDED))
            .copied()
            .or(body.operand(switch, 1).as_block())?;
        let firsts = std::iter::successors(body.first_inst(exit), |&it| {
            body.first_inst(jump_target(function, it)?)
        });
        Some(
            body.operand(switch, 0) == suspend.into()
                && firsts.take(body.block_capacity()).any(|it| it == end),
        )
    };
    // The outer activation would still have its own value of whatever the inner one defines again.
    let again =
        body.reachable_from(jumps.keys().flat_map(|&it| body.successors(body.block_of(it))));
    let tail = body.reachable_from([body.block_of(end)]);
    let is_stale = |operand: &Value| {
        operand.as_inst().is_some_and(|it| again[body.block_of(it)] && !tail[body.block_of(it)])
    };
    let mut later = body.all_insts().filter(|&it| tail[body.block_of(it)]);
    !function.has_flag(end, 1)
        && function.calls_of(Intrinsic::CoroIsInRamp).next().is_none()
        && function.calls_of(Intrinsic::CoroSuspend).all(|it| leads_to_end(it) == Some(true))
        && !later.any(|it| body.operands(it).iter().any(is_stale))
}
