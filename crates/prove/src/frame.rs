//! Which of its own bytes the result may touch, and when.

use std::ops::RangeInclusive;

use corolit_ir::{AttrKind, ModRef, Tail};
use rustc_hash::FxHashSet;
use smallvec::{SmallVec, smallvec};

use crate::abi::{Elision, Kind};
use crate::execute::{Effect, EffectKind};
use crate::function::{Extent, Register};
use crate::locals::{Handout, Reach};
use crate::memory::{Address, Area, Memory, Object, Piece, Span};
use crate::obstacle::{Result, stuck, stuck_on};
use crate::prover::Prover;
use crate::state::{
    Activation, AllocationStatus, Escape, EscapeKind, FrameStatus, Handover, Stage, State,
};
use crate::term::{Choice, Node, Operator, Origin, Placement, Term};

impl Prover<'_> {
    /// The size of the frame, and the alignment that it is sure to have. The size is endless if the
    /// source allocates without asking for it.
    pub fn frame_extent(&self) -> Extent {
        if let Elision::ToStack(alloca) = self.elision {
            return self.ramp.local(Register::Inst(alloca)).unwrap_or_default();
        }
        let chosen =
            |choice| u64::try_from(self.terms.as_int(*self.guesses.choices.get(&choice)?)?).ok();
        Extent {
            size: self.abi.size.or(chosen(Choice::FrameSize)).unwrap_or(u64::MAX),
            // A source that asks for the alignment may allocate with no more than that.
            align: chosen(Choice::FrameAlign).unwrap_or(self.abi.align.max(self.abi.trusted_align)),
        }
    }

    /// The address that a term of the result is, if nobody but the result knows what is there.
    pub fn own_address(&self, term: Term) -> Option<Address> {
        let address = self.terms.as_address(term)?;
        let owned = self.abi.header..self.frame_extent().size;
        let is_owned = u64::try_from(address.offset).is_ok_and(|offset| owned.contains(&offset));
        (address.object != Object::Frame || is_owned).then_some(address)
    }

    /// Checks that some bytes exist now, and are aligned.
    pub fn check_span(&self, state: &State, span: Span, align: u64) -> Result {
        let (footprint, mut bounds) =
            (self.footprint(span), self.abi.header..self.frame_extent().size);
        let object_align = match footprint.start.object {
            Object::Slot(slot) if !state.result.is_alive(slot) => {
                return stuck("the result uses a local of its own outside its lifetime");
            }
            Object::Slot(slot) => {
                let extent = state.result.function.local(slot).unwrap_or_default();
                bounds = 0..extent.size;
                extent.align
            }
            Object::Allocation => {
                let AllocationStatus::Live { size } = state.phase.allocation else {
                    return stuck("the result uses the frame after it has freed it");
                };
                bounds = 0..size;
                self.abi.allocation_align
            }
            Object::Frame if self.elision == Elision::Entirely => {
                return stuck("the result has no frame");
            }
            Object::Frame if state.phase.frame == FrameStatus::Released => {
                return stuck("the result uses the frame after it may have been freed");
            }
            Object::Frame if state.phase.frame == FrameStatus::Abandoned => {
                return stuck(
                    "the result uses the frame after others may have resumed the coroutine",
                );
            }
            Object::Frame => self.frame_extent().align,
            _ => return stuck("the result has no such memory"),
        };
        let object_align = if let Object::Realigned { align, .. } = span.start.object {
            align
        } else {
            object_align
        };
        let start = u64::try_from(footprint.start.offset).ok().filter(|&it| it >= bounds.start);
        if start.is_none_or(|start| start.saturating_add(footprint.len) > bounds.end) {
            return stuck("the result goes out of the bounds of its memory");
        }
        if align > alignment_at(object_align, span.start.offset) {
            return stuck("the result counts on more alignment than its memory is sure to have");
        }
        Ok(())
    }

    /// A slot that is alive on some paths only may be used in place of one of its witnesses alone.
    pub fn check_alive(&self, state: &State, address: Address, local: Option<Register>) -> Result {
        let Object::Slot(slot) = address.object else { return Ok(()) };
        match state.result.witnesses.get(&slot) {
            Some(witnesses) if !local.is_some_and(|local| witnesses.contains(&local)) => {
                stuck("the result uses a local of its own that is dead on some paths")
            }
            _ => Ok(()),
        }
    }

    /// Prepares for a silent access by the result.
    pub fn touch(&mut self, state: &mut State, span: Span, align: u64, access: ModRef) -> Result {
        let is_excused = !span.start.is_in_frame()
            && self.overaligned_accesses.contains(&(span.start.offset, span.len, align));
        self.check_span(state, span, if is_excused { 1 } else { align })?;
        self.check_alive(state, span.start, None)?;
        if state.phase.is_from_malloc
            && span.start.object == Object::Frame
            && align > self.abi.align
        {
            return stuck("the result counts on more alignment than the allocator gives");
        }
        if span.start.is_in_frame() {
            let promise = self.promise_home().map(|it| it.home.span(self.extent(it.local).size));
            let is_private =
                promise.is_none_or(|it| span.start < it.start || span.end() > it.end());
            if state.phase.frame == FrameStatus::Suspended
                && access.contains(ModRef::WRITE)
                && is_private
            {
                return stuck(
                    "the result writes to the frame on its way from a suspend to the caller",
                );
            }
            if let Handover::Offered(suspend) = state.phase.handover {
                state.phase.handover = Handover::Violated { suspend, touch: state.result.at };
            }
        }
        self.unsettle_within(state, span);
        Ok(())
    }

    pub fn write_result(&mut self, state: &mut State, at: Address, pieces: &[Piece]) {
        let span = at.span(pieces.iter().map(|piece| piece.len).sum());
        for alias in self.aliases(&state.result.memory, span).into_iter().skip(1) {
            state.result.memory.clear(&mut self.terms, alias);
        }
        state.result.memory.write(&mut self.terms, at, pieces);
    }

    /// How far from its offset a realigned object may start.
    fn slack(&self, area: Area, offset: i64, align: u64) -> RangeInclusive<i64> {
        let area_align = match area {
            Area::Frame => self.frame_extent().align,
            Area::Allocation => self.abi.allocation_align,
        };
        let unit = area_align.min(align);
        let least = offset.wrapping_neg().rem_euclid(unit as i64);
        least..=least + (align - unit) as i64
    }

    /// All the bytes that a span may come to lie on.
    pub fn footprint(&self, span: Span) -> Span {
        let Object::Realigned { area, offset, align } = span.start.object else { return span };
        let (least, most) = self.slack(area, offset, align).into_inner();
        let start = Address { object: area.into(), offset }.plus(least).plus(span.start.offset);
        start.span(span.len + (most - least) as u64)
    }

    /// The span, and then the spans of other objects that may be the same bytes.
    pub fn aliases(&self, memory: &Memory, span: Span) -> SmallVec<[Span; 1]> {
        let (mut spans, footprint) = (smallvec![span], self.footprint(span));
        if footprint != span {
            spans.push(footprint);
        }
        let first =
            Address::of(Object::Realigned { area: Area::Frame, offset: i64::MIN, align: 0 });
        let mut realigned: Vec<Object> =
            memory.pieces.range(first..).map(|it| it.0.object).collect();
        realigned.dedup();
        for object in realigned.into_iter().filter(|&object| object != span.start.object) {
            let Object::Realigned { area, offset, align } = object else { continue };
            if footprint.start.object == area.into() {
                let (least, most) = self.slack(area, offset, align).into_inner();
                let offset = footprint.start.offset - offset - most;
                spans.push(Address { object, offset }.span(footprint.len + (most - least) as u64));
            }
        }
        spans
    }

    pub fn may_overlap(&self, one: Span, other: Span) -> bool {
        match one.start.object == other.start.object {
            true => one.overlaps(other),
            false => self.footprint(one).overlaps(self.footprint(other)),
        }
    }

    /// From `llvm.coro.free` on, no callee uses an address in the frame that it has kept.
    pub fn start_freeing(&mut self, state: &mut State) {
        self.recall_early(state);
        let in_frame = Self::escaped_where(state, |_, it| it.home.is_none_or(Address::is_in_frame));
        for local in in_frame {
            let Escape { kind, home } = state.escaped[&local];
            if kind == EscapeKind::Stored && state.source.is_alive(local) {
                // No pointer of the result is moved from an address of the source.
                let home = home.unwrap_or(Address::of(Object::Local(local)));
                let placement = Placement { local, home };
                if !state.dangling.contains(&placement) {
                    state.dangling.push(placement);
                }
            }
            self.recall(state, local);
        }
    }

    /// Whether a pointer of the source may point into a local that it does not name.
    pub fn is_unknown_pointer(&self, pointer: Term) -> bool {
        let (mut pending, mut seen) = (vec![pointer], FxHashSet::default());
        while let Some(pointer) = pending.pop() {
            let base = self.terms.base(pointer);
            match self.terms.node(base) {
                Node::Argument(_) | Node::Global { .. } | Node::Null(_) | Node::Undefined => {}
                Node::Object(Object::Local(_)) => {}
                Node::Symbol if self.terms.provenance(base).is_dynamic_block => {}
                Node::Apply(Operator::Select, _) if !seen.insert(base) => {}
                Node::Apply(Operator::Select, operands) => pending.extend(&operands[1..]),
                _ => return true,
            }
        }
        false
    }

    pub fn has_handle(&self, term: Term) -> bool {
        self.terms.origins(term).contains(&Origin::Object(Object::Frame))
    }

    /// What an effect can reach besides its operands. The handle leads to the promise.
    pub fn before_effect(
        &mut self,
        state: &mut State,
        effect: &Effect,
        handouts: &mut Vec<Handout>,
    ) -> Reach {
        let mut access = effect.other_memory;
        let mut early_access = if effect.involves_others { access } else { ModRef::empty() };
        let mut needs_frame = !handouts.is_empty();
        for operand in &effect.operands {
            if !operand.access.is_empty() && self.is_unknown_pointer(operand.term) {
                access |= operand.access;
                early_access |= operand.access;
            }
            if self.has_handle(operand.term) {
                needs_frame = true;
                handouts.extend(self.expose_handle(state).map(Self::keep));
            }
            if operand.escape.is_some() {
                self.note_dynamic_escape(state, operand.term);
            }
        }
        if needs_frame && !effect.is_exit() {
            self.note_frame_is_needed(state);
        }
        if effect.kind == EffectKind::Return {
            handouts.extend(
                self.error_slot(state).map(|it| Handout { access: ModRef::READ, ..it.into() }),
            );
        }
        let reach = Reach { access, early_access, is_frame_only: false };
        if effect.is_exit() { Reach::FRAME } else { reach }
    }

    /// Notes what a callee may have done with the frame.
    pub fn after_effect(&mut self, state: &mut State, source: &Effect) -> Result {
        if !source.may_synchronize {
            return Ok(());
        }
        if state.phase.frame == FrameStatus::Live && state.phase.is_exposed {
            self.check_header(state)?;
        }
        let is_ours =
            self.elision == Elision::None && state.phase.activation != Activation::Cleanup;
        let is_switch = matches!(self.abi.kind, Kind::Switch(_));
        let is_call = source.kind == EffectKind::Call;
        match state.phase.frame {
            FrameStatus::Live if is_switch && self.frees_handle(source) => self.release(state),
            FrameStatus::Freeing if is_ours && is_call => self.release(state),
            FrameStatus::Suspended if state.phase.is_exposed => {
                state.phase.frame = FrameStatus::Abandoned;
            }
            _ => {}
        }

        if let (Handover::Saved(suspend), true) = (state.phase.handover, state.phase.is_exposed) {
            state.phase.handover = Handover::Offered(suspend);
        }
        Ok(())
    }

    fn release(&mut self, state: &mut State) {
        // A local may have escaped again since `llvm.coro.free`.
        self.start_freeing(state);
        state.phase.frame = FrameStatus::Released;
        state.cells.retain(|cell| !cell.placement.home.is_in_frame());
        state.result.memory.pieces.retain(|start, _| !start.is_in_frame());
    }

    /// Whether the source frees its frame without going through `llvm.coro.free`.
    fn frees_handle(&self, effect: &Effect) -> bool {
        let [callee, pointer, ..] = &effect.operands[..] else { return false };
        let Some(callee) = callee.value.and_then(|it| self.source.module.as_global(it)) else {
            return false;
        };
        let module = self.source.module;
        let name = module.global_name(callee);
        let is_deallocator = name == b"free"
            || name.starts_with(b"_ZdlPv")
            || module.as_function(callee).is_some()
                && module.has_attr(module.function_attributes(callee).param(0), AttrKind::AllocPtr);
        is_deallocator && self.terms.as_address(pointer.term) == Some(Address::of(Object::Frame))
    }

    /// A source that uses its frame after a call has not had that call resume it.
    pub fn note_frame_is_needed(&self, state: &mut State) {
        if let Some(suspend) = state.phase.handover.suspend() {
            state.phase.handover = Handover::Saved(suspend);
        }
    }

    /// Forgets a save whose suspend can no longer be reached, so that paths can be joined.
    pub fn drop_idle_handover(&self, state: &mut State) {
        let token =
            state.phase.handover.suspend().and_then(|it| self.source.body.call_args(it).first());
        if token
            .and_then(|&it| Register::of(it))
            .is_some_and(|it| !self.source.is_live(it, state.source.at))
        {
            state.phase.handover = Handover::Unsaved;
        }
    }

    pub fn note_dynamic_escape(&self, state: &mut State, term: Term) {
        state.phase.uses_dynamic_stack |= self.terms.origins(term).contains(&Origin::DynamicStack);
    }

    /// A `tail` call may not touch its caller's stack.
    pub fn check_tail_call(&self, state: &State, source: &Effect, result: &Effect) -> Result {
        if source.tail == result.tail && !self.abi.has_suspend {
            return Ok(());
        }
        let is_on_stack = |term| self.terms.origins(term).iter().any(|origin| origin.is_on_stack());
        if result.operands.iter().any(|it| !it.is_copied && is_on_stack(it.term)) {
            return stuck("a tail call gets an address on the stack");
        }
        // A transfer is made from a suspend, which a local that is outside the frame does not survive.
        let is_transfer = source.tail == Some(Tail::Must) && state.source.stage == Stage::Transfer;
        let is_in_reach = |local, home: Address| {
            let has_ended = is_transfer && self.source.is_outside_frame(local);
            !home.is_in_frame() && state.source.is_alive(local) && !has_ended
        };
        let reached = Self::escaped_where(state, |local, it| {
            it.home.is_some_and(|home| is_in_reach(local, home))
        });
        match reached.first() {
            Some(&local) => {
                stuck_on(local, "it has escaped from the stack, which a tail call may not touch")
            }
            _ => Ok(()),
        }
    }
}

pub fn alignment_at(align: u64, offset: i64) -> u64 {
    if offset == 0 { align } else { align.min(1 << offset.trailing_zeros()) }
}
