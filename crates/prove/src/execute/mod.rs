//! Runs one side through all that nobody else can observe, up to its next [`Stop`].

mod access;
mod branches;
mod compare;
mod effect;
mod pure;
mod rebase;

use corolit_ir::{AttrKind, Block, CallConv, Inst, Intrinsic, Op, Value};
use rustc_hash::FxHashMap;

pub use branches::Fact;
pub use effect::{Effect, EffectKind, Operand, Signature};
pub use rebase::{Move, as_move};

use crate::abi::Elision;
use crate::function::{Register, Side};
use crate::memory::Object;
use crate::obstacle::Result;
use crate::prover::Prover;
use crate::state::{Stage, State};
use crate::term::{Operands, Term};
use crate::walk::Path;

pub enum Stop {
    Effect(Box<Effect>),
    /// A branch on this condition, which is not known, or has come round for the second time.
    Branch(Term),
    /// It cannot be followed further unless this condition is known.
    Cases(Term),
    /// Undefined behaviour.
    Undefined,
}

/// What one instruction comes down to.
pub enum Step {
    /// It has this result, and no effect.
    Gives(Term),
    /// It has moved the thread on by itself.
    Moved,
    Stops(Stop),
}

impl Step {
    pub const DONE: Self = Self::Gives(Term::UNDEFINED);
}

impl From<Effect> for Step {
    fn from(effect: Effect) -> Self {
        Self::Stops(Stop::Effect(Box::new(effect)))
    }
}

impl<'m> Prover<'m> {
    pub fn run(&mut self, path: &mut Path<'m>, side: Side) -> Result<Stop> {
        let mut visits: FxHashMap<Inst, u32> = FxHashMap::default();
        loop {
            self.spend(1)?;
            let (function, at) = (path.state[side].running(), path.state[side].at);
            let step = match function.body.op(at) {
                _ if path.state[side].stage == Stage::Unwound => Effect::unwinding().into(),
                _ if path.state[side].stage == Stage::Returned => Effect::returning([]).into(),
                Op::Br | Op::Switch => {
                    let visits = visits.entry(at).and_modify(|it| *it += 1).or_insert(1);
                    self.branch(path, side, *visits)
                }
                _ => self.step(path, side)?,
            };
            match step {
                Step::Gives(result) => self.finish(path, side, result),
                Step::Moved => {}
                Step::Stops(stop) => return Ok(stop),
            }
        }
    }

    fn step(&mut self, path: &mut Path<'m>, side: Side) -> Result<Step> {
        let (function, at) = (path.state[side].running(), path.state[side].at);
        let body = function.body;
        if side == Side::Result
            && self.source.has_dynamic_stack
            && let Some(step) = self.block_in_result(&path.state)
        {
            return Ok(step);
        }
        match body.op(at) {
            Op::Unreachable => Ok(Step::Stops(Stop::Undefined)),
            Op::Ret => self.ret(path, side),
            Op::Alloca(..) if function.local(Register::Inst(at)).is_some() => {
                self.renew_local(&mut path.state, side).map(|()| Step::DONE)
            }
            Op::Load(_) | Op::Store(_) => self.access(path, side),
            Op::CleanupRet if body.unwind_target(at).is_none() => Ok(Effect::unwinding().into()),
            // Its one successor is where it goes on.
            Op::CleanupRet => Ok(Step::DONE),
            Op::Call(_) | Op::Invoke(_) => self.call(path, side),
            _ => match self.pure(path, side)? {
                Some(term) => Ok(self.chosen_by_place(term).unwrap_or(Step::Gives(term))),
                None => self.effect(&path.state, side).map(Step::from),
            },
        }
    }

    fn call(&mut self, path: &mut Path<'m>, side: Side) -> Result<Step> {
        use Intrinsic::*;
        let (function, at) = (path.state[side].running(), path.state[side].at);
        if side == Side::Source
            && let Some(&answer) = self.abi.jumps.get(&at)
        {
            let is_suspend = function.intrinsic(at) == Some(CoroSuspend);
            return Ok(if is_suspend {
                Step::Gives(self.terms.int(8, answer))
            } else {
                Step::DONE
            });
        }
        let args = self.arguments(&path.state, side);
        let step = match (function.intrinsic(at), &args[..]) {
            (Some(DbgAddr | DbgAssign | DbgDeclare | DbgLabel | DbgValue), _) => Some(Step::DONE),
            (Some(DoNothing | FakeUse | NoAliasScopeDecl), _) => Some(Step::DONE),
            (Some(Assume), &[claim])
                if claim == Term::UNDEFINED || self.terms.as_int(claim) == Some(0) =>
            {
                Some(Step::Stops(Stop::Undefined))
            }
            (Some(StackSave), _) if !self.source.has_dynamic_stack => Some(Step::DONE),
            (Some(StackRestore), _) => {
                self.restore_stack(&mut path.state, side);
                (!self.source.has_dynamic_stack).then_some(Step::DONE)
            }
            (Some(marker @ (LifetimeStart | LifetimeEnd)), _) => {
                Some(self.mark_lifetime(&mut path.state, side, marker, &args)?)
            }
            (Some(Memcpy | Memmove | Memset), _) => self.transfer_bytes(path, side, &args)?,
            (Some(CoroAsyncSizeReplace), _) => Some(Step::DONE),
            (Some(CoroAsyncContextAlloc | CoroAsyncContextDealloc), _) => None,
            (Some(intrinsic), _) if intrinsic.is_coroutine() => {
                Some(self.coroutine_intrinsic(path, side, intrinsic, &args)?)
            }
            (None, _) => {
                let callee = self.operand(&path.state, side, 0);
                let convention = function.body.op(at).as_call().map(|call| call.convention);
                if function.body.direct_callee(function.module, at).is_some()
                    && self
                        .identity_convention(side, callee)
                        .is_some_and(|own| Some(own) == convention)
                {
                    return Ok(Step::Gives(args[0]));
                }
                match self.is_invalid_pointer(&function, callee) {
                    true => Some(Step::Stops(Stop::Undefined)),
                    false if side == Side::Result => {
                        self.manage_allocation(&mut path.state, callee, &args)
                    }
                    false => None,
                }
            }
            _ => None,
        };
        step.map_or_else(|| self.effect(&path.state, side).map(Step::from), Ok)
    }

    /// The convention of a function that does nothing but return its first argument. To call it is
    /// no effect, and a lowering may leave that out where it is the wrapper of a transfer.
    pub fn identity_convention(&self, side: Side, callee: Term) -> Option<CallConv> {
        let (module, global) =
            (self.vocabulary.module(side), *self.globals.get(&(side, self.terms.normal(callee)))?);
        let body = module.body(global).filter(|_| !module[global].linkage.is_interposable())?;
        let first = body.first_non_phi(body.entry());
        let is_copied =
            module.has_attr(module.function_attributes(global).param(0), AttrKind::ByVal);
        let is_identity =
            body.op(first) == Op::Ret && body.operands(first) == [Value::Arg(0)] && !is_copied;
        is_identity.then(|| module.function(global).convention)
    }

    pub fn value(&mut self, state: &State, side: Side, value: Value) -> Term {
        let thread = &state[side];
        match (value, Register::of(value)) {
            (Value::Const(constant), _) => self.constant(side, constant),
            (_, Some(register)) if let Some(&term) = thread.values.get(&register) => term,
            (_, Some(local)) if thread.running().local(local).is_some() => {
                let is_frame =
                    value.as_inst().is_some_and(|it| self.elision == Elision::ToStack(it));
                self.terms.object(match side {
                    Side::Source => Object::Local(local),
                    Side::Result if is_frame => Object::Frame,
                    Side::Result => Object::Slot(local),
                })
            }
            (Value::Metadata(metadata), _) => self.metadata(side, metadata),
            _ => Term::UNDEFINED,
        }
    }

    /// One operand of the running instruction.
    pub fn operand(&mut self, state: &State, side: Side, index: usize) -> Term {
        let value = state[side].running().body.operand(state[side].at, index);
        self.value(state, side, value)
    }

    pub fn arguments(&mut self, state: &State, side: Side) -> Operands {
        let args = state[side].running().body.call_args(state[side].at);
        args.iter().map(|&arg| self.value(state, side, arg)).collect()
    }

    /// Gives the running instruction its result, and moves past it.
    pub fn finish(&mut self, path: &mut Path<'m>, side: Side, result: Term) {
        let (function, at) = (path.state[side].running(), path.state[side].at);
        self.define(path, side, at, result);
        match function.body.next(at) {
            Some(next) => {
                (path.state[side].at, path.state[side].stage) = (next, Stage::Start);
                path.has_result_moved |= side == Side::Result;
            }
            None => {
                let normal = function.body.successors(function.body.block_of(at)).next();
                self.jump(path, side, normal.expect("a terminator that finishes has a successor"));
            }
        }
    }

    fn define(&mut self, path: &mut Path<'m>, side: Side, inst: Inst, term: Term) {
        let register = Register::Inst(inst);
        if term == Term::UNDEFINED {
            path.state[side].values.remove(&register);
            return;
        }
        path.state[side].values.insert(register, term);
        if side == Side::Source
            && path.suspension.is_none()
            && path
                .state
                .phase
                .handover
                .suspend()
                .is_some_and(|it| self.source.is_live(register, it))
        {
            self.note_frame_is_needed(&mut path.state);
        }
    }

    /// Follows an edge from the running terminator.
    pub fn jump(&mut self, path: &mut Path<'m>, side: Side, target: Block) {
        let (function, at) = (path.state[side].running(), path.state[side].at);
        let phis = function.body.phi_values(target, function.body.block_of(at));
        let terms: Operands =
            phis.iter().map(|&(_, it)| self.value(&path.state, side, it)).collect();
        for (&(phi, _), term) in phis.iter().zip(terms) {
            self.define(path, side, phi, term);
        }
        path.state[side].at = function.body.first_non_phi(target);
        path.state[side].stage = Stage::Start;
        match side {
            Side::Source => path.has_crossed_join |= function.is_join[target],
            Side::Result => path.has_result_moved = true,
        }
    }

    /// Makes the running effect throw.
    pub fn unwind(&mut self, path: &mut Path<'m>, side: Side, effect: &Effect) {
        let thread = &mut path.state[side];
        match thread.running().body.unwind_target(thread.at) {
            Some(pad) if effect.has_pad => self.jump(path, side, pad),
            _ => thread.stage = Stage::Unwound,
        }
    }

    /// Takes both sides along each way out of a `catchswitch` or a `callbr`.
    pub fn dispatch(&mut self, path: &Path<'m>, token: Term, paths: &mut Vec<Path<'m>>) {
        let targets = |side: Side| -> Vec<Block> {
            let body = path.state[side].running().body;
            body.successors(body.block_of(path.state[side].at)).collect()
        };
        let sides = [Side::Source, Side::Result].map(|side| (side, targets(side)));
        let (body, at) = (path.state.source.running().body, path.state.source.at);
        let unwinds_to_caller = body.op(at) == Op::CatchSwitch(false);
        for way in 0..sides[0].1.len() + usize::from(unwinds_to_caller) {
            let mut fork = path.clone();
            for (side, targets) in &sides {
                self.define(&mut fork, *side, path.state[*side].at, token);
                match targets.get(way) {
                    Some(&target) => self.jump(&mut fork, *side, target),
                    None => fork.state[*side].stage = Stage::Unwound,
                }
            }
            paths.push(fork);
        }
    }
}
