//! Where the source's locals live in the result.
//!
//! While only the function itself can see a local, the question does not come up. The source's
//! loads and stores are tracked in the source's memory, the result's in its own, and all that counts
//! is that the values which reach effects agree. The result may keep the local anywhere, move it,
//! or share its bytes.
//!
//! An effect that gets the address makes it matter. The result passes some address in its place,
//! the local's *home*, and the bytes there must be those of the local. If the effect may keep the
//! address, the local has *escaped*: it cannot move any more, and must equal its home at each later
//! effect that can reach it.
//!
//! An escaped local is *settled* while it is known to equal its home. Its bytes then need no terms,
//! and a [`Node::Mirror`] marks the home. So a call costs nothing for the locals that neither side
//! has touched since the last one.

use corolit_ir::ModRef;

use crate::function::{Extent, Register};
use crate::memory::{Address, Object, Piece, Span};
use crate::obstacle::{Result, stuck_on};
use crate::prover::Prover;
use crate::state::{Escape, EscapeKind, FrameStatus, State};
use crate::term::{Node, Origin, Placement, Term};

/// That an effect gets the address of a local.
#[derive(Clone, Copy)]
pub struct Handout {
    pub placement: Placement,
    pub access: ModRef,
    /// Who has the address afterwards.
    pub escape: Option<EscapeKind>,
    /// Whether the access is a callee's, and not the function's own.
    pub is_lent: bool,
}

/// A use of the address alone.
impl From<Placement> for Handout {
    fn from(placement: Placement) -> Self {
        Self { placement, access: ModRef::empty(), escape: None, is_lent: false }
    }
}

impl Handout {
    /// Whether nobody else may keep the address or change the local.
    pub fn is_harmless(self) -> bool {
        self.escape.is_none() && !(self.is_lent && self.access.contains(ModRef::WRITE))
    }
}

/// What an effect may do to the locals that have escaped before.
#[derive(Clone, Copy)]
pub struct Reach {
    pub access: ModRef,
    /// What it may do to those whose escape is [`EscapeKind::Early`].
    pub early_access: ModRef,
    /// Whether it comes after the activation of the result, so that its stack is gone.
    pub is_frame_only: bool,
}

impl Reach {
    pub const NOTHING: Self =
        Self { access: ModRef::empty(), early_access: ModRef::empty(), is_frame_only: false };
    pub const FRAME: Self =
        Self { access: ModRef::all(), early_access: ModRef::all(), is_frame_only: true };
}

impl Prover<'_> {
    pub fn extent(&self, local: Register) -> Extent {
        self.source.local(local).unwrap_or_default()
    }

    pub fn span_of(&self, local: Register) -> Span {
        Address::of(Object::Local(local)).span(self.extent(local).size)
    }

    fn home_span(&self, Placement { local, home }: Placement) -> Span {
        home.span(self.extent(local).size)
    }

    /// Checks that an effect sees the same in the locals on both sides, and lets it change them.
    pub fn hand_out(&mut self, state: &mut State, handouts: Vec<Handout>, reach: Reach) -> Result {
        let mut seen = Vec::new();
        self.visit(state, handouts, reach, &mut seen)?;
        if !reach.access.is_empty() {
            let mut escaped = Vec::new();
            for &local in &state.unsettled {
                let Escape { kind, home } = state.escaped[&local];
                let access =
                    if kind == EscapeKind::Early { reach.early_access } else { reach.access };
                match home {
                    _ if access.is_empty() => {}
                    Some(home) if home.is_in_frame() || !reach.is_frame_only => {
                        let placement = Placement { local, home };
                        escaped.push(Handout { access, ..placement.into() });
                    }
                    None if !reach.is_frame_only => {
                        return stuck_on(
                            local,
                            "its address has escaped, and the result has given up that memory",
                        );
                    }
                    _ => {}
                }
            }
            self.visit(state, escaped, reach, &mut seen)?;
        }
        self.check_disjoint(&mut seen)?;
        for handout in seen.into_iter().filter(|it| it.access.contains(ModRef::WRITE)) {
            if !state.escaped.contains_key(&handout.placement.local) {
                self.note_write(state, handout.placement.local);
            }
            self.overwrite(state, handout.placement);
        }
        Ok(())
    }

    /// Records each escape and compares each local. Addresses that are found inside escape too.
    fn visit(
        &mut self,
        state: &mut State,
        mut pending: Vec<Handout>,
        reach: Reach,
        seen: &mut Vec<Handout>,
    ) -> Result {
        let mut compared = Vec::new();
        while let Some(handout) = pending.pop() {
            self.spend(1 + compared.len() / 16)?;
            let placement @ Placement { local, home } = handout.placement;
            if handout.access.is_empty() && handout.escape.is_none() {
                self.check_identity(state, placement)?;
                // An address can be compared with others even when its memory is gone.
                if state.dangling.contains(&placement) {
                    continue;
                }
            }
            self.record_escape(state, handout)?;
            self.guesses.homes.insert(placement);
            let is_home = state.escaped.get(&local).is_some_and(|it| it.home == Some(home));
            if !state.source.is_alive(local) || is_home && !state.unsettled.contains(&local) {
                continue;
            }
            self.check_home(state, placement, is_home)?;
            seen.push(handout);
            if handout.access.is_empty() || compared.contains(&placement) {
                continue;
            }
            compared.push(placement);
            let (access, escape) = (reach.access, Some(EscapeKind::Stored));
            let inner = self.compare(state, placement)?;
            pending.extend(inner.into_iter().map(|placement| Handout {
                access,
                escape,
                ..placement.into()
            }));
        }
        Ok(())
    }

    /// An address that is only compared may meet one from outside. So it must be the one that others
    /// have for this local, and not one that they have for another.
    fn check_identity(&self, state: &State, placement: Placement) -> Result {
        let escaped = state.escaped.iter().filter(|(local, _)| state.source.is_alive(**local));
        let homes = escaped.filter_map(|(&local, it)| Some(Placement { local, home: it.home? }));
        for known in homes.chain(state.dangling.iter().copied()) {
            let is_mistaken = match known.local == placement.local {
                true => known.home != placement.home,
                false => self.may_overlap(self.home_span(known), self.home_span(placement)),
            };
            if is_mistaken && state.source.is_alive(placement.local) {
                return stuck_on(placement.local, "others may know it by another address");
            }
        }
        Ok(())
    }

    pub fn record_escape(&mut self, state: &mut State, handout: Handout) -> Result {
        let Placement { local, home } = handout.placement;
        let is_harmless = handout.is_harmless();
        let has_begun = state.phase.frame != FrameStatus::Absent;
        match state.escaped.get(&local).copied() {
            Some(earlier) if earlier.home == Some(home) => {}
            Some(Escape { kind: EscapeKind::Early, .. }) if has_begun && is_harmless => {
                self.unsettle(state, local);
            }
            Some(Escape { kind: EscapeKind::Early, .. }) if has_begun => self.recall(state, local),
            Some(_) => {
                return stuck_on(
                    local,
                    "its address has escaped, and the result now has it elsewhere",
                );
            }
            None => {}
        }
        if !is_harmless {
            self.check_promise_home(state, handout)?;
        }
        let Some(mut kind) = handout.escape else { return Ok(()) };
        if kind == EscapeKind::Kept && !has_begun {
            kind = EscapeKind::Early;
            self.guesses.has_early_escape = true;
        }
        if let Some(earlier) = state.escaped.get_mut(&local) {
            earlier.kind = earlier.kind.max(kind);
            return Ok(());
        }
        self.note_write(state, local);
        state.escaped.insert(local, Escape { kind, home: Some(home) });
        if state.source.is_alive(local) {
            state.unsettled.insert(local);
        }
        Ok(())
    }

    fn check_home(&self, state: &State, placement: Placement, is_home: bool) -> Result {
        let (local, span) = (placement.local, self.home_span(placement));
        // Others know the address already, so whether they may use it is not up to the result.
        let is_theirs = is_home && state.phase.frame == FrameStatus::Abandoned;
        if !is_theirs && let Err(stuck) = self.check_span(state, span, self.extent(local).align) {
            return stuck_on(local, stuck.reason);
        }
        self.check_alive(state, placement.home, Some(local))?;
        if !self.mirrored_in(state, span).is_empty() {
            return stuck_on(local, "it shares bytes with a local that is alive and has escaped");
        }
        Ok(())
    }

    /// Sorts the handouts, and merges those of one placement.
    fn check_disjoint(&self, handouts: &mut Vec<Handout>) -> Result {
        handouts.sort_unstable_by_key(|it| it.placement);
        handouts.dedup_by(|later, earlier| {
            let is_same = later.placement == earlier.placement;
            if is_same {
                earlier.access |= later.access;
            }
            is_same
        });
        for [first, second] in handouts.array_windows() {
            let is_early_copy = first.access == ModRef::READ || second.access == ModRef::READ;
            if first.placement.local == second.placement.local && !is_early_copy {
                return stuck_on(first.placement.local, "the result has it in two places");
            }
        }
        let mut spans: Vec<_> =
            handouts.iter().map(|it| (self.home_span(it.placement), it.placement.local)).collect();
        spans.sort_unstable_by_key(|&(span, _)| self.footprint(span).start);
        for (index, &(span, _)) in spans.iter().enumerate() {
            let end = self.footprint(span).end();
            let mut near = spans[index + 1..]
                .iter()
                .take_while(|(other, _)| self.footprint(*other).start < end);
            if let Some(&(_, local)) = near.find(|(other, _)| self.may_overlap(span, *other)) {
                return stuck_on(local, "it shares bytes with a local that is in use");
            }
        }
        Ok(())
    }

    /// Checks that a home holds what its local does. Returns the locals whose addresses are in it.
    fn compare(&mut self, state: &mut State, placement: Placement) -> Result<Vec<Placement>> {
        let Placement { local, home } = placement;
        let pieces: Vec<_> = state.source.memory.overlapping(self.span_of(local)).collect();
        let mut inner = Vec::new();
        for (start, piece) in pieces {
            let mut skip = 0;
            for other in
                state.result.memory.read(&mut self.terms, home.plus(start.offset).span(piece.len))
            {
                let own = piece.slice(&mut self.terms, skip, other.len);
                skip += other.len;
                match self.placements(own.bytes, other.bytes) {
                    Some(placements) => inner.extend(placements),
                    None => return stuck_on(local, "the result may have other contents in it"),
                }
            }
            if self.terms.origins(piece.bytes).contains(&Origin::Object(Object::Frame)) {
                inner.extend(self.expose_handle(state));
            }
            self.note_dynamic_escape(state, piece.bytes);
        }
        Ok(inner)
    }

    /// Gives a local and its home the same unknown contents.
    fn overwrite(&mut self, state: &mut State, placement: Placement) {
        let Placement { local, home } = placement;
        let (span, len) = (self.span_of(local), self.extent(local).size);
        let is_home = state.escaped.get(&local).is_some_and(|it| it.home == Some(home));
        let bytes =
            if is_home { self.terms.leaf(Node::Mirror(local)) } else { self.terms.symbol() };
        self.write_result(state, home, &[Piece { len, bytes }]);
        if is_home {
            state.source.memory.clear(&mut self.terms, span);
            state.unsettled.remove(&local);
        } else {
            state.source.memory.write(&mut self.terms, span.start, &[Piece { len, bytes }]);
        }
    }

    pub fn is_settled(&self, state: &State, local: Register) -> bool {
        state.escaped.contains_key(&local)
            && state.source.is_alive(local)
            && !state.unsettled.contains(&local)
    }

    /// Settles an escaped local if it plainly equals its home. Returns whether it did.
    pub fn try_to_settle(&mut self, state: &mut State, local: Register) -> bool {
        let Some(home) = state.escaped[&local].home else { return false };
        let (placement, phase) = (Placement { local, home }, state.phase);
        let is_plain = self.mirrored_in(state, self.home_span(placement)).is_empty()
            && self.compare(state, placement).is_ok_and(|inner| inner.is_empty())
            && state.phase == phase;
        state.phase = phase;
        if is_plain {
            self.overwrite(state, placement);
        }
        is_plain
    }

    /// Gives the contents of a settled local a name, so that either side can read or change them.
    pub fn unsettle(&mut self, state: &mut State, local: Register) {
        if !self.is_settled(state, local) {
            return;
        }
        state.unsettled.insert(local);
        let span = self.span_of(local);
        let contents = [Piece { len: span.len, bytes: self.terms.symbol() }];
        state.source.memory.write(&mut self.terms, span.start, &contents);
        if let Some(home) = state.escaped[&local].home {
            state.result.memory.write(&mut self.terms, home, &contents);
        }
    }

    /// Unsettles the locals whose homes have a byte in a span of the result.
    pub fn unsettle_within(&mut self, state: &mut State, span: Span) {
        for local in self.mirrored_in(state, span) {
            self.unsettle(state, local);
        }
    }

    fn mirrored_in(&self, state: &State, span: Span) -> Vec<Register> {
        let spans = self.aliases(&state.result.memory, span).into_iter();
        let pieces = spans.flat_map(|span| state.result.memory.overlapping(span));
        let mirrored = pieces.filter_map(|(_, piece)| match *self.terms.node(piece.bytes) {
            Node::Mirror(local) => Some(local),
            _ => None,
        });
        mirrored.collect()
    }

    /// Makes a local private again, as all copies of its address are dead.
    pub fn recall(&mut self, state: &mut State, local: Register) {
        self.unsettle(state, local);
        state.escaped.remove(&local);
        state.unsettled.remove(&local);
    }

    /// What a callee was given before `llvm.coro.begin` is dead from the first save on.
    pub fn recall_early(&mut self, state: &mut State) {
        for local in Self::escaped_where(state, |_, it| it.kind == EscapeKind::Early) {
            self.recall(state, local);
        }
    }

    /// So it is once the source stores the address again, even in a local of its own.
    pub fn note_stored(&mut self, state: &mut State, value: Term) {
        if state.phase.frame == FrameStatus::Absent || self.terms.origins(value).is_empty() {
            return;
        }
        let is_dead =
            |local, it: Escape| it.kind == EscapeKind::Early && self.terms.leads_to(value, local);
        for local in Self::escaped_where(state, is_dead) {
            self.recall(state, local);
        }
    }

    /// Notes that the memory which others know a local by is gone.
    pub fn evict(&mut self, state: &mut State, local: Register) {
        self.unsettle(state, local);
        if let Some(escape) = state.escaped.get_mut(&local) {
            escape.home = None;
        }
    }

    /// The escaped locals that `wanted` picks.
    pub fn escaped_where(
        state: &State,
        wanted: impl Fn(Register, Escape) -> bool,
    ) -> Vec<Register> {
        let escaped = state.escaped.iter().filter(|&(&local, &escape)| wanted(local, escape));
        escaped.map(|(&local, _)| local).collect()
    }

    /// Notes a write of the source, or an escape, which lets others write. One that comes after a suspend races with whoever resumes the
    /// coroutine, so the next attempt takes the local to be unknown there.
    pub fn note_write(&mut self, state: &State, local: Register) {
        let is_late = matches!(state.phase.frame, FrameStatus::Suspended | FrameStatus::Abandoned);
        if is_late && !self.source.is_outside_frame(local) {
            self.guesses.has_new_late_write |= self.guesses.written_late.insert(local);
        }
    }
}
