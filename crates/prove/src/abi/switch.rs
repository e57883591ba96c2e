//! The switch ABI. The frame starts with the functions that resume and destroy it, and the promise
//! follows. Those are read from the frame as a caller would read them, so nothing here knows of a
//! suspend index: the stored constant decides the part's own dispatch.

use corolit_ir::{AttrKind, GlobalKind, Inst, Intrinsic, ModRef};

use super::{Abi, Elision, Kind, unsupported};
use crate::execute::{Effect, EffectKind, Step};
use crate::function::{Function, Register, Side};
use crate::locals::{Handout, Reach};
use crate::memory::{Address, Object, decode};
use crate::obstacle::{Result, stuck, stuck_on};
use crate::prover::Prover;
use crate::state::{Activation, EscapeKind, FrameStatus, Handover, Stage, State};
use crate::term::{Node, Placement, Term};
use crate::vocabulary::Name;
use crate::walk::Path;

/// What `llvm.coro.suspend` gives.
pub(super) const SUSPENDED: u128 = 0xff;
pub(super) const RESUMED: u128 = 0;
pub(super) const DESTROYED: u128 = 1;

#[derive(Clone, Copy)]
pub struct Switch {
    promise: Option<Register>,
    final_suspend: Option<Inst>,
}

/// The two functions at the start of a frame.
struct Header {
    resume: Term,
    destroy: Term,
}

impl Switch {
    pub fn of(source: &Function, id: Option<Inst>) -> Self {
        let promise = id.and_then(|id| source.body.call_args(id).get(1));
        let promise = promise
            .and_then(|&it| Register::of(source.body.strip_pointer_casts(source.module, it)));
        Self {
            promise: promise.filter(|&it| source.local(it).is_some()),
            final_suspend: source.final_suspend(),
        }
    }

    pub fn promise_align(self, source: &Function) -> u64 {
        self.promise.and_then(|promise| source.local(promise)).map_or(1, |it| it.align)
    }
}

impl Abi {
    pub(super) fn promise_offset(&self, align: u64) -> i64 {
        (2 * self.pointer_size).next_multiple_of(align.clamp(1, 1 << 32)) as i64
    }
}

impl<'m> Prover<'m> {
    pub(super) fn switch_intrinsic(
        &mut self,
        path: &mut Path<'m>,
        intrinsic: Intrinsic,
        args: &[Term],
    ) -> Result<Step> {
        use Intrinsic::*;
        let state = &mut path.state;
        let at = state.source.at;
        Ok(match (intrinsic, args) {
            (CoroId, _) => Step::DONE,
            (CoroAlloc, _) => Step::Gives(self.terms.bool(self.elision == Elision::None)),
            (CoroBegin, &[_, memory]) => Step::Gives(self.begin(state, memory)?),
            (CoroFrame, _) if state.phase.frame != FrameStatus::Absent => {
                Step::Gives(self.terms.object(Object::Frame))
            }
            (CoroFree, &[_, frame]) => Step::Gives(self.free(state, frame)),
            (CoroSave, _) => {
                let is_suspend = |&user: &Inst| self.source.intrinsic(user) == Some(CoroSuspend);
                if let Some(suspend) = self.source.body.users(at).find(is_suspend) {
                    self.save(state, suspend);
                }
                Step::DONE
            }
            (CoroSuspend, _) => self.suspend(path)?,
            (CoroEnd, _) => self.end(state),
            _ => return unsupported(),
        })
    }

    fn begin(&mut self, state: &mut State, memory: Term) -> Result<Term> {
        if state.phase.frame != FrameStatus::Absent {
            return stuck("the source passes `llvm.coro.begin` twice");
        } else if self.terms.as_address(memory).is_some() {
            return stuck("a frame in a local is not supported");
        }
        if let Kind::Switch(Switch { promise: Some(promise), .. }) = self.abi.kind {
            state.source.set_alive(promise, true);
        }
        if matches!(
            self.terms.normal_node(memory),
            Node::Null(_) | Node::Undefined | Node::Global { .. }
        ) {
            self.guesses.constant_memory = Some(self.terms.normal(memory));
            state.phase.frame = FrameStatus::Live;
            return Ok(self.terms.object(Object::Frame));
        }
        state.phase.is_from_malloc = self.terms.provenance(memory).is_from_malloc;
        Ok(self.adopt_as_frame(state, memory))
    }

    pub(super) fn begin_in_result(&mut self, state: &State, memory: Term) -> Term {
        let frame = self.terms.object(Object::Frame);
        let memory = self.terms.normal(memory);
        if memory != frame
            && (self.guesses.constant_memory != Some(memory)
                || state.phase.frame == FrameStatus::Absent)
        {
            return memory;
        }
        let (module, body) = (state.result.function.module, state.result.function.body);
        let id = body.call_args(state.result.at)[0].as_inst();
        let list = id.and_then(|id| module.as_global(*body.call_args(id).get(3)?));
        if let Some(GlobalKind::Variable(list)) = list.map(|list| &module[list].kind) {
            let parts = list.initializer.map_or(&[][..], |it| module.const_operands(it));
            self.guesses.listed_parts =
                parts.iter().map(|&it| self.constant(Side::Result, it)).collect();
        }
        frame
    }

    fn free(&mut self, state: &mut State, frame: Term) -> Term {
        if matches!(state.phase.frame, FrameStatus::Live | FrameStatus::Suspended) {
            self.start_freeing(state);
            state.phase.frame = FrameStatus::Freeing;
        }
        let is_elided =
            self.elision != Elision::None || state.phase.activation == Activation::Cleanup;
        if is_elided { self.null() } else { frame }
    }

    fn save(&mut self, state: &mut State, suspend: Inst) {
        self.recall_early(state);
        state.phase.handover = Handover::Saved(suspend);
        state.phase.is_done |= self.source.has_flag(suspend, 1);
    }

    fn suspend(&mut self, path: &mut Path<'m>) -> Result<Step> {
        let (at, state) = (path.state.source.at, &mut path.state);
        if state.phase.frame != FrameStatus::Live || path.suspension.is_some() {
            return stuck("the source suspends without a frame of its own");
        }
        if !self.source.has_flag(at, 0) {
            self.save(state, at);
        } else if state.phase.handover.suspend() != Some(at) {
            return stuck("another save comes between a suspend and its own");
        }
        path.suspension = Some(self.suspension(&state.source, at));
        Ok(Step::Gives(self.terms.int(8, SUSPENDED)))
    }

    fn end(&mut self, state: &mut State) -> Step {
        let (at, is_in_part) = (state.source.at, state.phase.activation != Activation::Ramp);
        if !self.source.has_flag(at, 1) {
            return if is_in_part {
                Effect::returning([]).into()
            } else {
                Step::Gives(self.terms.bool(false))
            };
        }
        if state.phase.frame == FrameStatus::Live {
            (state.phase.is_done, state.phase.is_unwinding) = (true, true);
            state.phase.handover = Handover::Unsaved;
        }
        let mut bundles = self.source.body.call_bundles(self.source.module, at);
        if is_in_part && bundles.any(|(tag, _)| tag == b"funclet") {
            state.source.stage = Stage::Unwound;
            return Step::Moved;
        }
        Step::Gives(self.terms.bool(is_in_part))
    }

    /// Enters the parts for a suspend that the source has passed. By the result's next stop, it
    /// must have put all that it needs into the frame.
    pub fn suspend_if_due(&mut self, path: &mut Path<'m>, paths: &mut Vec<Path<'m>>) -> Result {
        let Kind::Switch(_) = self.abi.kind else { return Ok(()) };
        let Some(suspension) = path.suspension.take() else { return Ok(()) };
        path.last_suspend = Some(suspension.at);
        if path.state.phase.frame != FrameStatus::Live {
            return stuck("the source frees its frame on the way from a suspend to the caller");
        }
        paths.push(self.park(&path.state, suspension, Term::UNDEFINED)?);
        // The parts take the promise, and all that it leads to, as they find it. So that must be right
        // until the return.
        let (promise, is_exposed) =
            (self.promise_placement(&path.state), path.state.phase.is_exposed);
        let reach = Reach { access: ModRef::READ, ..Reach::FRAME };
        self.hand_out(&mut path.state, Vec::from_iter(promise.map(Self::keep)), reach)?;
        path.state.phase.is_exposed = is_exposed;
        let phase = &mut path.state.phase;
        phase.frame = match std::mem::take(&mut phase.handover) {
            Handover::Offered(_) => FrameStatus::Abandoned,
            _ => FrameStatus::Suspended,
        };
        Ok(())
    }

    /// An exception that has passed `llvm.coro.end` leaves the coroutine at its final suspend.
    pub(super) fn leave_switch(
        &mut self,
        state: &State<'m>,
        switch: Switch,
        exit: &Effect,
        paths: &mut Vec<Path<'m>>,
    ) -> Result {
        let phase = state.phase;
        if phase.frame != FrameStatus::Live || !phase.is_exposed {
            return Ok(());
        } else if self.elision != Elision::None && exit.kind == EffectKind::Return {
            return stuck("the handle outlives the ramp, and the frame is not allocated");
        }
        if self.abi.has_suspend {
            self.header(state)?;
        }
        if let Some(at) =
            switch.final_suspend.filter(|_| phase.is_unwinding && self.abi.has_suspend)
        {
            paths.push(self.park(state, self.suspension(&state.source, at), Term::UNDEFINED)?);
        }
        Ok(())
    }

    pub(super) fn enter_switch(&mut self, parked: &State<'m>, paths: &mut Vec<Path<'m>>) -> Result {
        let Header { resume, destroy } = self.header(parked)?;
        let (module, is_done) = (self.source.module, parked.phase.is_done);
        let listed = self.guesses.listed_parts.clone();
        if !listed.is_empty()
            && (listed.get(1) != Some(&destroy) || !is_done && listed[0] != resume)
        {
            return stuck("`llvm.coro.id` lists other parts than the frame holds");
        }
        if is_done
            || !module.function_has(self.source.global, AttrKind::CoroOnlyDestroyWhenComplete)
        {
            if let Some(&cleanup) = listed.get(2).filter(|_| self.abi.may_ask_to_allocate) {
                paths.push(self.call_part(parked, cleanup, DESTROYED, Activation::Cleanup)?);
            }
            paths.push(self.call_part(parked, destroy, DESTROYED, Activation::Part)?);
        }
        if !is_done {
            paths.push(self.call_part(parked, resume, RESUMED, Activation::Part)?);
        }
        Ok(())
    }

    fn call_part(
        &mut self,
        parked: &State<'m>,
        part: Term,
        answer: u128,
        activation: Activation,
    ) -> Result<Path<'m>> {
        let frame = self.terms.object(Object::Frame);
        let mut path = self.enter(parked, part, &[frame])?;
        let function = path.state.result.function.clone();
        self.check_frame_parameter(&function)?;
        let convention =
            self.convention(Side::Result, function.module.function(function.global).convention);
        self.check_convention(convention)?;
        path.state.phase.activation = activation;
        let answer = self.terms.int(8, answer);
        self.finish(&mut path, Side::Source, answer);
        Ok(path)
    }

    /// All parts have one convention, and all calls through a header use it.
    pub fn check_convention(&mut self, convention: Name) -> Result {
        if *self.guesses.convention.get_or_insert(convention) != convention {
            return stuck("parts are called with another convention than they have");
        }
        Ok(())
    }

    fn header(&mut self, state: &State) -> Result<Header> {
        let module = self.ramp.module;
        let pointer = module.ptr_type(module[self.ramp.global].address_space);
        let (ty, len) = (self.vocabulary.type_name(Side::Result, pointer), self.abi.pointer_size);
        let [resume, destroy] = [0, len].map(|offset| {
            let span = Address::of(Object::Frame).plus(offset as i64).span(len);
            let pieces = state.result.memory.read(&mut self.terms, span);
            let function = decode(&mut self.terms, ty, &pieces);
            self.terms.normal(function)
        });
        let is_function = |term| matches!(self.terms.node(term), Node::Global { .. });
        let is_null = matches!(self.terms.node(resume), Node::Null(_));
        match state.phase.is_done {
            _ if !is_function(destroy) => {
                stuck("the frame does not say which function destroys it")
            }
            true if !is_null => stuck("the frame does not say that the coroutine is done"),
            false if !is_function(resume) => {
                stuck("the frame does not say which function resumes it")
            }
            _ => Ok(Header { resume, destroy }),
        }
    }

    /// Whoever has the handle may read the header. A ramp that is on its way to free the frame
    /// after an exception need not mark it done.
    pub fn check_header(&mut self, state: &State) -> Result {
        let is_giving_up = state.phase.is_unwinding && state.phase.activation == Activation::Ramp;
        if matches!(self.abi.kind, Kind::Switch(_)) && self.abi.has_suspend && !is_giving_up {
            self.header(state)?;
        }
        Ok(())
    }

    pub fn is_promise(&self, local: Register) -> bool {
        matches!(self.abi.kind, Kind::Switch(switch) if switch.promise == Some(local))
    }

    /// Where the ABI puts the promise, while there is a frame.
    fn promise_placement(&self, state: &State) -> Option<Placement> {
        self.promise_home().filter(|_| state.phase.frame == FrameStatus::Live)
    }

    pub fn promise_home(&self) -> Option<Placement> {
        let Kind::Switch(Switch { promise: Some(local), .. }) = self.abi.kind else { return None };
        let home =
            Address::of(Object::Frame).plus(self.abi.promise_offset(self.extent(local).align));
        Some(Placement { local, home })
    }

    /// Notes that others have the handle. Returns the promise, which they can find from it.
    pub fn expose_handle(&self, state: &mut State) -> Option<Placement> {
        state.phase.is_exposed = true;
        self.promise_placement(state)
    }

    pub fn keep(placement: Placement) -> Handout {
        Handout { escape: Some(EscapeKind::Kept), ..placement.into() }
    }

    /// Whoever has the promise can find the handle from it.
    pub fn check_promise_home(&self, state: &mut State, handout: Handout) -> Result {
        let Placement { local, home } = handout.placement;
        let Some(required) = self.promise_placement(state).filter(|it| it.local == local) else {
            return Ok(());
        };
        let is_early = state.escaped.get(&local).is_some_and(|it| it.kind == EscapeKind::Early);
        if home == required.home {
            state.phase.is_exposed = true;
        } else if self.abi.has_suspend && !(is_early && handout.escape.is_none()) {
            return stuck_on(local, "the promise is not where the ABI puts it");
        }
        Ok(())
    }

    /// The place in the promise that the source reaches through its handle.
    pub fn in_promise(&self, state: &State, address: Address) -> Option<Address> {
        let Placement { local, home } = self.promise_placement(state)?;
        let is_within = home.span(self.extent(local).size).overlaps(address.span(1));
        is_within.then(|| Address::of(Object::Local(local)).plus(address.offset - home.offset))
    }
}
