//! What the coroutine intrinsics mean in the source, and how the result is entered again.
//!
//! A suspend leads to new paths, one for each part that may be called. They start from the state at
//! the suspend, less all that the result had outside its frame.

mod asynchronous;
mod blocks;
mod handles;
mod retcon;
mod self_calls;
mod swifterror;
mod switch;

use std::rc::Rc;

use corolit_ir::{AttrKind, Inst, Intrinsic, Module, Type, Value};
use rustc_hash::FxHashSet;

pub use asynchronous::Return;
pub use self_calls::Jumps;

use crate::execute::{Effect, EffectKind, Step};
use crate::function::{Function, Register, Side};
use crate::locals::Reach;
use crate::memory::{Address, Object, Piece};
use crate::obstacle::{Result, stuck};
use crate::prover::Prover;
use crate::state::{Activation, FrameStatus, Handover, Phase, Stage, State, Thread, Values};
use crate::term::{Choice, Node, Placement, Term, Terms};
use crate::walk::Path;

/// How far into terms the memory that becomes the frame is looked for.
pub const FRAME_DEPTH: u32 = 3;
/// Where a parked result keeps the function that it has returned to go on with.
const CONTINUATION: Register = Register::Argument(0);

/// What the source's `llvm.coro.id` says.
pub struct Abi {
    pub kind: Kind,
    id: Option<Inst>,
    pub has_suspend: bool,
    /// Empty unless the result is taken to have made these jumps.
    pub jumps: Jumps,
    may_ask_to_allocate: bool,
    /// How many bytes at the start of [`Object::Frame`] belong to the program.
    pub header: u64,
    /// The size of that object, unless it is the lowering's choice.
    pub size: Option<u64>,
    /// The alignment that the source states for it.
    pub align: u64,
    /// The alignment that its allocator is trusted to give: that of the promise, that of a pointer
    /// for a retcon buffer, and any at all if the source states none.
    pub trusted_align: u64,
    /// That of [`Object::Allocation`].
    pub allocation_align: u64,
    pointer_size: u64,
}

#[derive(Clone, Copy)]
pub enum Kind {
    Switch(switch::Switch),
    Retcon { is_once: bool },
    Async,
}

/// What the ramp of a coroutine that never suspends has in place of an allocation.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Elision {
    None,
    ToStack(Inst),
    Entirely,
}

/// A suspend, and the source's values at it.
#[derive(Clone)]
pub struct Suspension {
    at: Inst,
    values: Values,
}

impl Abi {
    pub fn of(source: &Function, result: &Module, jumps: Jumps) -> Self {
        use Intrinsic::*;
        let (module, body) = (source.module, source.body);
        // An id that lists its parts has come with the inlined ramp of another coroutine.
        let id = body.all_insts().find(|&inst| match source.intrinsic(inst) {
            Some(CoroId) => !source.has_flag(inst, 3),
            Some(CoroIdRetcon | CoroIdRetconOnce | CoroIdAsync) => true,
            _ => false,
        });
        let number = |index| module.as_u64(*body.call_args(id?).get(index)?);
        let pointer_size = module.store_size(Type::PTR);
        let is_suspend = |inst| {
            source.intrinsic(inst).is_some_and(Intrinsic::is_suspend) && !jumps.contains_key(&inst)
        };
        let details = switch::Switch::of(source, id);
        let switch = Self {
            kind: Kind::Switch(details),
            trusted_align: if number(0) == Some(0) {
                1 << 32
            } else {
                details.promise_align(source)
            },
            id,
            has_suspend: body
                .all_insts()
                .any(|it| is_suspend(it) && source.rank[body.block_of(it)] > 0),
            may_ask_to_allocate: id
                .is_some_and(|id| body.users(id).any(|it| source.intrinsic(it) == Some(CoroAlloc))),
            jumps,
            header: 0,
            size: None,
            align: number(0).filter(|&align| align > 0).unwrap_or(2 * pointer_size),
            allocation_align: 2 * pointer_size,
            pointer_size,
        };
        let align = number(1).unwrap_or(1);
        match id.and_then(|id| Some((id, source.intrinsic(id)?))) {
            Some((_, kind @ (CoroIdRetcon | CoroIdRetconOnce))) => {
                let kind = Kind::Retcon { is_once: kind == CoroIdRetconOnce };
                Self {
                    kind,
                    size: number(0).or(Some(0)),
                    align,
                    trusted_align: pointer_size,
                    ..switch
                }
            }
            Some((id, CoroIdAsync)) => {
                let size = asynchronous::context_size(source, id, result).or(Some(0));
                Self {
                    kind: Kind::Async,
                    header: number(0).unwrap_or(0),
                    size,
                    align,
                    trusted_align: 1,
                    ..switch
                }
            }
            _ => switch,
        }
    }

    pub fn may_do_without_heap(&self) -> bool {
        self.may_ask_to_allocate && !self.has_suspend
    }
}

impl<'m> Prover<'m> {
    pub fn coroutine_intrinsic(
        &mut self,
        path: &mut Path<'m>,
        side: Side,
        intrinsic: Intrinsic,
        args: &[Term],
    ) -> Result<Step> {
        if let Some(step) = self.handle_intrinsic(path, side, intrinsic, args)? {
            return Ok(step);
        }
        let (function, at) = (path.state[side].running(), path.state[side].at);
        let is_id =
            |inst| function.intrinsic(inst) == Some(Intrinsic::CoroId) && Some(inst) != self.abi.id;
        let id = function.body.call_args(at).first().and_then(|it| it.as_inst());
        if side == Side::Result || is_id(at) || id.is_some_and(is_id) {
            return self.leftover(&path.state, side, intrinsic, args);
        }
        if let Some(step) = self.block_intrinsic(intrinsic, args) {
            return Ok(step);
        }
        let bits = function.module.int_bits(function.body.result_type(at)).unwrap_or(u64::BITS);
        match (intrinsic, self.abi.kind) {
            (Intrinsic::CoroSize, _) => Ok(self.chosen(Choice::FrameSize, bits)),
            (Intrinsic::CoroAlign, _) => Ok(self.chosen(Choice::FrameAlign, bits)),
            (Intrinsic::CoroIsInRamp, _) => {
                Ok(Step::Gives(self.terms.bool(path.state.phase.activation == Activation::Ramp)))
            }
            (_, Kind::Switch(_)) => self.switch_intrinsic(path, intrinsic, args),
            (_, Kind::Retcon { is_once }) => self.retcon_intrinsic(path, intrinsic, args, is_once),
            (_, Kind::Async) => self.async_intrinsic(path, intrinsic, args),
        }
    }

    /// Only in the switch ABI does the handle mean anything. Elsewhere a callee may get any.
    fn opaque_handle(&mut self, at: Inst) -> Step {
        let body = self.source.body;
        let is_only_passed = body.users(at).all(|user| body.op(user).as_call().is_some());
        if is_only_passed { Step::DONE } else { Step::Gives(self.terms.symbol()) }
    }

    fn chosen(&mut self, choice: Choice, bits: u32) -> Step {
        Step::Gives(match self.guesses.choices.get(&choice).and_then(|&it| self.terms.as_int(it)) {
            Some(value) => self.terms.int(bits.min(u128::BITS), value),
            None => self.terms.leaf(Node::Choice(choice)),
        })
    }

    /// An intrinsic of a coroutine that has been split, with the meaning that it has if the frame
    /// is not elided.
    fn leftover(
        &mut self,
        state: &State,
        side: Side,
        intrinsic: Intrinsic,
        args: &[Term],
    ) -> Result<Step> {
        use Intrinsic::*;
        Ok(match (intrinsic, args) {
            (CoroId | CoroIdRetcon | CoroIdRetconOnce | CoroIdAsync | CoroSave, _) => Step::DONE,
            (CoroAsyncResume, _) => Step::DONE,
            (CoroAlloc, _) => Step::Gives(self.terms.bool(true)),
            (CoroBegin, &[_, memory]) if side == Side::Result => {
                Step::Gives(self.begin_in_result(state, memory))
            }
            (CoroBegin | CoroFree, &[_, memory]) => Step::Gives(memory),
            _ => return stuck("the result is not split"),
        })
    }

    /// The argument that is the buffer or the context. The result may use it from the start.
    pub fn given_memory(&mut self) -> Option<Term> {
        let args = self.source.body.call_args(self.abi.id?);
        let index = match self.abi.kind {
            Kind::Switch(_) => return None,
            Kind::Retcon { .. } => {
                let Value::Arg(index) = *args.get(retcon::BUFFER)? else { return None };
                index
            }
            Kind::Async => u32::try_from(self.source.module.as_u64(*args.get(2)?)?).ok()?,
        };
        Some(self.terms.leaf(Node::Argument(index)))
    }

    /// Makes some memory the frame, on both sides.
    fn adopt_as_frame(&mut self, state: &mut State, memory: Term) -> Term {
        let frame = self.terms.object(Object::Frame);
        state.substitute(&mut self.terms, memory, frame, FRAME_DEPTH);
        self.frame_memory = Some(self.terms.normal(memory));
        state.phase.frame = FrameStatus::Live;
        frame
    }

    pub fn ret(&mut self, path: &mut Path<'m>, side: Side) -> Result<Step> {
        let (function, at) = (path.state[side].running(), path.state[side].at);
        let value = function.body.operands(at).first().copied();
        let returned = value.map(|it| (self.value(&path.state, side, it), it));
        if side == Side::Source && path.on_return.is_some() {
            return Ok(self.return_from_helper(path, returned.map(|it| it.0)));
        }
        Ok(match (returned, self.abi.kind) {
            (Some((term, value)), Kind::Retcon { .. }) => {
                let members =
                    self.members(side, term, function.body.type_of(function.module, value));
                Effect::returning(members.into_iter().map(|it| (it, None))).into()
            }
            (_, Kind::Switch(_))
                if path.state.phase.activation != Activation::Ramp && side == Side::Source =>
            {
                Effect::returning([]).into()
            }
            _ => Effect::returning(returned.map(|(term, value)| (term, Some(value)))).into(),
        })
    }

    /// Both sides have returned, or have let an exception go.
    pub fn leave(
        &mut self,
        path: &mut Path<'m>,
        source: &Effect,
        result: &Effect,
        paths: &mut Vec<Path<'m>>,
    ) -> Result {
        let suspension = path.suspension.take().filter(|_| source.kind == EffectKind::Return);
        match (self.abi.kind, suspension) {
            (Kind::Switch(switch), _) => self.leave_switch(&path.state, switch, source, paths),
            (_, Some(suspension)) => {
                let continuation = result.operands.first().map_or(Term::UNDEFINED, |it| it.term);
                paths.push(self.park(&path.state, suspension, continuation)?);
                Ok(())
            }
            (_, None) => self.check_allocation_is_freed(&path.state),
        }
    }

    fn suspension(&self, source: &Thread, at: Inst) -> Suspension {
        let mut values = source.values.clone();
        values.retain(|&register, _| self.source.is_live(register, at));
        Suspension { at, values }
    }

    /// What is left of a state once the running activation of the result has ended. The result then
    /// has no values but the function that its caller was given to go on with, if any.
    fn park(
        &mut self,
        state: &State<'m>,
        suspension: Suspension,
        continuation: Term,
    ) -> Result<Path<'m>> {
        self.spend(4 * state.size())?;
        let mut state = state.clone();
        if let Handover::Violated { .. } = state.phase.handover {
            return stuck(
                "the result uses the frame after a call that may have resumed the coroutine",
            );
        } else if state.phase.uses_dynamic_stack {
            return stuck("stack that was allocated at run time has escaped, and ends here");
        }
        let source = &mut state.source;
        (source.at, source.stage, source.values, source.helper) =
            (suspension.at, Stage::Parked, suspension.values, None);

        self.recall_early(&mut state);
        self.check_cells(&mut state, &[], &[], Reach::FRAME)?;
        state.cells.clear();
        for local in Self::escaped_where(&state, |local, _| self.source.is_outside_frame(local)) {
            self.recall(&mut state, local);
        }
        let promise = self.expose_handle(&mut state).map(Self::keep);
        self.hand_out(&mut state, Vec::from_iter(promise), Reach::FRAME)?;
        for local in
            Self::escaped_where(&state, |_, it| it.home.is_some_and(|home| !home.is_in_frame()))
        {
            self.evict(&mut state, local);
        }
        self.forget_the_stack(&mut state);
        self.forget_late_writes(&mut state);
        self.drop_idle_fields(&mut state);
        let Phase { allocation, is_done, is_from_malloc, .. } = state.phase;
        state.phase = Phase {
            activation: Activation::Part,
            frame: FrameStatus::Live,
            allocation,
            is_done,
            is_from_malloc,
            is_exposed: true,
            ..Phase::default()
        };
        let memory = std::mem::take(&mut state.result.memory);
        let values = Values::from([(CONTINUATION, continuation)]);
        state.result = Thread { memory, values, ..Thread::at_entry(self.ramp.clone()) };
        Ok(Path { has_crossed_join: true, ..Path::new(state, Some(suspension.at)) })
    }

    /// Starts a path for each way in which a parked coroutine may go on.
    pub fn enter_parts(&mut self, parked: &State<'m>, paths: &mut Vec<Path<'m>>) -> Result {
        let continuation =
            parked.result.values.get(&CONTINUATION).copied().unwrap_or(Term::UNDEFINED);
        match self.abi.kind {
            Kind::Switch(_) => self.enter_switch(parked, paths)?,
            Kind::Retcon { .. } => paths.push(self.enter_retcon(parked, continuation)?),
            Kind::Async => paths.push(self.enter_async(parked)?),
        }
        Ok(())
    }

    fn forget_the_stack(&mut self, state: &mut State) {
        let is_on_stack =
            |terms: &Terms, term| terms.origins(term).iter().any(|it| it.is_on_stack());
        state.source.forget(&mut self.terms, is_on_stack);
        // A term may mention the stack only in how it was computed.
        for term in state.result.terms_mut().filter(|term| is_on_stack(&self.terms, **term)) {
            *term = self.terms.normal(*term);
        }
        state
            .result
            .memory
            .pieces
            .retain(|start, it| start.is_in_frame() && !is_on_stack(&self.terms, it.bytes));
        let is_transient =
            |object| matches!(object, Object::Local(it) if self.source.is_outside_frame(it));
        state.source.memory.pieces.retain(|start, _| !is_transient(start.object));
        let dangles = |term| self.terms.as_address(term).is_some_and(|it| is_transient(it.object));
        state.source.values.retain(|_, term| !dangles(*term));
    }

    fn forget_late_writes(&mut self, state: &mut State) {
        for &local in &self.guesses.written_late {
            if !state.escaped.contains_key(&local) && state.source.is_alive(local) {
                let span = self.span_of(local);
                let unknown = [Piece { len: span.len, bytes: self.terms.symbol() }];
                state.source.memory.write(&mut self.terms, span.start, &unknown);
            }
        }
    }

    /// Drops what the frame holds of values that the source has no more use for. This only keeps
    /// states small.
    fn drop_idle_fields(&mut self, state: &mut State) {
        let mut held = FxHashSet::default();
        for term in state.source.terms_mut() {
            self.terms.walk(*term, |it| self.terms.newest_symbol(it).is_some() && held.insert(it));
        }
        let is_held = |term| self.terms.newest_symbol(term).is_none_or(|it| held.contains(&it));
        let is_needed =
            |piece: &Piece| is_held(piece.bytes) || is_held(self.terms.normal(piece.bytes));
        state.result.memory.pieces.retain(|_, piece| is_needed(piece));
    }

    /// A path on which a part has just been called. The source still stands at its suspend.
    fn enter(&mut self, parked: &State<'m>, part: Term, args: &[Term]) -> Result<Path<'m>> {
        let function = self.part_at(part)?;
        self.check_attributes(function.global)?;
        if function.body.args().len() != args.len() {
            return stuck("a part has the wrong number of parameters");
        }
        let mut state = parked.clone();
        let frame = std::mem::take(&mut state.result.memory);
        state.result = Thread { memory: frame, ..Thread::at_entry(function) };
        state.result.values.extend((0..).map(Register::Argument).zip(args.iter().copied()));
        if let Some(Placement { local, home }) = self.error_slot(&state) {
            let error = [Piece { len: self.abi.pointer_size, bytes: self.terms.symbol() }];
            state.source.memory.write(&mut self.terms, Address::of(Object::Local(local)), &error);
            state.result.memory.write(&mut self.terms, home, &error);
            state.result.values.retain(|&register, _| Object::Slot(register) != home.object);
        }
        Ok(Path::new(state, Some(parked.source.at)))
    }

    fn part_at(&mut self, address: Term) -> Result<Rc<Function<'m>>> {
        match self.function_at(Side::Result, address) {
            Some(function) => Ok(function),
            None => stuck("it is not known which function goes on from the suspend"),
        }
    }

    /// Checks what a part claims of the frame that it gets as its first argument.
    fn check_frame_parameter(&self, part: &Function) -> Result {
        let (module, frame) = (part.module, self.frame_extent());
        let attrs = module.function_attributes(part.global).param(0);
        let size = module.int_attr(attrs, AttrKind::Dereferenceable).unwrap_or(0);
        let align = module.align_attr(attrs).map_or(1, |it| it.bytes());
        // Memory comes in whole units of its alignment, so no read of the last unit can fault.
        if size > frame.size.checked_next_multiple_of(align).unwrap_or(u64::MAX)
            || align > frame.align
        {
            return stuck("a part claims a larger or better aligned frame than it is sure to get");
        }
        Ok(())
    }
}

fn unsupported<T>() -> Result<T> {
    stuck("this intrinsic is not supported here")
}
