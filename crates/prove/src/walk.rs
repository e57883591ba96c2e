//! Takes both sides along every path, in step.
//!
//! Each side runs on its own up to a *stop*: an effect, or a branch that it cannot decide. Two
//! effects must match. At a branch of the source the path forks, and each fork knows which way it
//! went. The result has no such freedom: what the source has decided must decide its branches too.
//!
//! Each suspend, and the first pair of stops after a join in the source, is a *junction*. It keeps
//! one state for all the paths that arrive, and is left again whenever that state gets weaker.

use std::collections::BTreeSet;
use std::collections::hash_map::Entry;

use corolit_ir::{AttrKind, Global, Inst, ModRef, Tail};
use rustc_hash::FxHashMap;

use crate::abi::{FRAME_DEPTH, Return, Suspension};
use crate::execute::{Effect, EffectKind, Fact, Stop};
use crate::function::{Register, Side};
use crate::locals::Reach;
use crate::memory::{Address, Object, Piece};
use crate::obstacle::{Obstacle, Result, Site, Stuck, Subject, stuck};
use crate::prover::Prover;
use crate::state::{FrameStatus, Phase, Stage, State, Thread};
use crate::stored::Cell;
use crate::term::{MAX_DEPTH, Node, Placement, Term};
use crate::variants::Variant;

/// A state, and what is known of the way to it since the last junction.
#[derive(Clone)]
pub struct Path<'m> {
    pub state: State<'m>,
    pub facts: Vec<(Term, Fact)>,
    pub has_crossed_join: bool,
    pub has_result_moved: bool,
    /// A suspend that the source has passed, and whose parts are still to be entered.
    pub suspension: Option<Suspension>,
    /// What to do when the source returns from a helper.
    pub on_return: Option<Return>,
    pub last_suspend: Option<Inst>,
    /// That of the last junction. `None` after a suspend.
    pub last_rank: Option<u32>,
}

impl<'m> Path<'m> {
    pub fn new(state: State<'m>, last_suspend: Option<Inst>) -> Self {
        Self {
            state,
            facts: Vec::new(),
            has_crossed_join: false,
            has_result_moved: false,
            suspension: None,
            on_return: None,
            last_suspend,
            last_rank: None,
        }
    }
}

#[derive(PartialEq, Eq, Hash)]
struct Position {
    source: (Inst, Stage),
    result: (Global, Inst, Stage),
    phase: Phase,
    cells: Vec<Cell>,
    dangling: Vec<Placement>,
}

struct Junction<'m> {
    state: State<'m>,
    /// The symbols from this one on stand for whatever differs between the paths that arrive.
    first_symbol: Term,
    last_suspend: Option<Inst>,
    rank: u32,
    is_queued: bool,
}

/// What is still to be done.
#[derive(Default)]
struct Agenda<'m> {
    paths: Vec<Path<'m>>,
    junctions: Vec<Junction<'m>>,
    by_position: FxHashMap<Position, FxHashMap<Variant, usize>>,
    /// The sweep, the rank and the index of each junction that has changed. A sweep goes through
    /// the source in reverse postorder, so all loops settle at the same time.
    queue: BTreeSet<(u32, u32, usize)>,
    sweep: u32,
    rank: u32,
}

impl<'m> Agenda<'m> {
    fn enqueue(&mut self, index: usize) {
        let junction = &mut self.junctions[index];
        if !std::mem::replace(&mut junction.is_queued, true) {
            let sweep = self.sweep + u32::from(junction.rank < self.rank);
            self.queue.insert((sweep, junction.rank, index));
        }
    }

    fn next(&mut self) -> Option<Path<'m>> {
        if let Some(path) = self.paths.pop() {
            return Some(path);
        }
        let index;
        (self.sweep, self.rank, index) = self.queue.pop_first()?;
        let junction = &mut self.junctions[index];
        junction.is_queued = false;
        let path = Path::new(junction.state.clone(), junction.last_suspend);
        Some(Path { last_rank: Some(junction.rank), ..path })
    }
}

impl<'m> Prover<'m> {
    /// One attempt at the proof.
    pub fn walk(&mut self) -> std::result::Result<(), Box<Obstacle>> {
        let mut agenda = Agenda::default();
        let mut first = Path::new(self.first_state(), None);
        let outcome = self.check_ramp().and_then(|()| self.follow(&mut first, &mut agenda));
        outcome.map_err(|stuck| self.obstacle(&first, stuck))?;
        while let Some(mut path) = agenda.next() {
            self.follow(&mut path, &mut agenda).map_err(|stuck| self.obstacle(&path, stuck))?;
        }
        Ok(())
    }

    fn first_state(&mut self) -> State<'m> {
        let mut state = State {
            source: Thread::at_entry(self.source.clone()),
            result: Thread::at_entry(self.ramp.clone()),
            phase: Phase::default(),
            escaped: Default::default(),
            unsettled: Default::default(),
            cells: Vec::new(),
            dangling: Vec::new(),
        };
        for index in 0..self.source.body.args().len() as u32 {
            let (register, term) =
                (Register::Argument(index), self.terms.leaf(Node::Argument(index)));
            let Some(copy) = self.source.local(register) else {
                state.source.values.insert(register, term);
                state.result.values.insert(register, term);
                continue;
            };
            let contents = [Piece { len: copy.size, bytes: self.terms.symbol() }];
            let [local, slot] = [Object::Local(register), Object::Slot(register)].map(Address::of);
            state.source.memory.write(&mut self.terms, local, &contents);
            state.result.memory.write(&mut self.terms, slot, &contents);
        }
        if let Some(memory) = self.given_memory() {
            let frame = self.terms.object(Object::Frame);
            state.substitute(&mut self.terms, memory, frame, FRAME_DEPTH);
        }
        state
    }

    fn check_ramp(&mut self) -> Result {
        let (source, ramp) = (self.source.clone(), self.ramp.clone());
        if self.interface(&source) != self.interface(&ramp) {
            return stuck("the ramp is not called in the way that the coroutine is");
        }
        self.check_attributes(ramp.global)
    }

    /// A function of the result may not promise more about its control flow than the source did.
    pub fn check_attributes(&self, function: Global) -> Result {
        let is_new = |kind| {
            self.ramp.module.function_has(function, kind)
                && !self.source.module.function_has(self.source.global, kind)
        };
        if is_new(AttrKind::NoUnwind) || is_new(AttrKind::NoReturn) {
            return stuck("the function is `nounwind` or `noreturn`, and the coroutine is not");
        }
        Ok(())
    }

    fn obstacle(&self, path: &Path, stuck: Stuck) -> Box<Obstacle> {
        let State { source, result, .. } = &path.state;
        let running = source.running();
        Box::new(Obstacle {
            reason: stuck.reason.to_owned(),
            value: stuck.subject.map(|subject| match subject {
                Subject::Local(local) => running.module.display_value(self.source.body, local),
                Subject::Operand(value) => running.module.display_value(running.body, value),
            }),
            suspend: path.last_suspend.map(|suspend| Site::new(&self.source, suspend)),
            source: Site::new(&running, source.at),
            result: Site::new(&result.function, result.at),
        })
    }

    /// Goes on until the path ends, forks, or comes to a junction.
    fn follow(&mut self, path: &mut Path<'m>, agenda: &mut Agenda<'m>) -> Result {
        self.spend(path.state.size())?;
        self.quotients.clear();
        self.frame_memory = None;
        if path.state.source.stage == Stage::Parked {
            return match path.has_crossed_join {
                true => self.arrive(path, agenda),
                false => self.enter_parts(&path.state, &mut agenda.paths),
            };
        }
        loop {
            if self.guesses.has_new_layout {
                return stuck("the layout of the frame was not known from the start");
            }
            let source = self.run(path, Side::Source)?;
            match source {
                Stop::Undefined => return Ok(()),
                Stop::Cases(condition) => return self.split(path, condition, agenda),
                _ => {}
            }
            self.moment = self.terms.symbol();
            let result = self.run(path, Side::Result)?;
            if let Stop::Cases(condition) = result {
                return self.split(path, condition, agenda);
            }
            self.suspend_if_due(path, &mut agenda.paths)?;
            let is_exit = matches!(&source, Stop::Effect(effect) if effect.is_exit());
            if path.has_crossed_join && !is_exit && path.state.source.helper.is_none() {
                return self.arrive(path, agenda);
            }
            match (source, result) {
                (Stop::Branch(condition), result) => {
                    return self.fork(path, condition, &result, agenda);
                }
                (Stop::Effect(source), Stop::Effect(result))
                    if !source.is_optional || self.effects_match(&path.state, &source, &result) =>
                {
                    if !self.perform(path, &source, &result, agenda)? {
                        return Ok(());
                    }
                }
                (Stop::Effect(source), _) if source.is_optional => {
                    let unknown = self.outcome(&mut path.state, &source, &source);
                    self.complete(path, Side::Source, unknown);
                }
                (_, Stop::Branch(_)) => {
                    return stuck(
                        "the result branches on something that the source has not decided",
                    );
                }
                _ => return stuck("the result has undefined behaviour"),
            }
        }
    }

    fn arrive(&mut self, path: &mut Path<'m>, agenda: &mut Agenda<'m>) -> Result {
        self.spend(2 * path.state.size())?;
        let state = &mut path.state;
        let rank = self.source.rank[self.source.body.block_of(state.source.at)];
        // Else the source might loop for ever while the result stands before an effect.
        if path.last_rank.is_some_and(|last| rank <= last) && !path.has_result_moved {
            return stuck("the source has a loop that the result has not");
        }
        if state.source.stage != Stage::Parked {
            self.drop_what_is_dead(state);
        }
        let position = Position {
            source: (state.source.at, state.source.stage),
            result: (state.result.function.global, state.result.at, state.result.stage),
            phase: state.phase,
            cells: state.cells.clone(),
            dangling: state.dangling.clone(),
        };
        let variants = agenda.by_position.entry(position).or_default();
        let variant = self.variant(state, variants);
        let index = match variants.entry(variant) {
            Entry::Occupied(known) => {
                let junction = &mut agenda.junctions[*known.get()];
                if !self.join(&mut junction.state, state, junction.first_symbol) {
                    return Ok(());
                }
                junction.last_suspend = path.last_suspend.or(junction.last_suspend);
                *known.get()
            }
            Entry::Vacant(new) => {
                agenda.junctions.push(Junction {
                    state: state.clone(),
                    first_symbol: self.terms.next(),
                    last_suspend: path.last_suspend,
                    rank,
                    is_queued: false,
                });
                *new.insert(agenda.junctions.len() - 1)
            }
        };
        agenda.enqueue(index);
        Ok(())
    }

    fn drop_what_is_dead(&self, state: &mut State) {
        state.source.drop_dead_values();
        state.result.drop_dead_values();

        self.drop_idle_handover(state);
    }

    fn fork(
        &mut self,
        path: &mut Path<'m>,
        condition: Term,
        result: &Stop,
        agenda: &mut Agenda<'m>,
    ) -> Result {
        let mut conditions = vec![condition];
        // The two are different terms if they are computed from the address of a local.
        if let Stop::Branch(other) = *result
            && let Some(placements) = self.placements(condition, other)
        {
            let handouts = placements.into_iter().map(Into::into).collect();
            self.hand_out(&mut path.state, handouts, Reach::NOTHING)?;
            conditions.push(other);
        }
        self.drop_what_is_dead(&mut path.state);
        for fact in self.ways_out(&path.state.source)?.into_iter().rev() {
            let mut fork = path.clone();
            fork.facts.extend(conditions.iter().map(|&it| (self.terms.normal(it), fact.clone())));
            agenda.paths.push(fork);
        }
        Ok(())
    }

    /// Goes on with each value of a condition that neither side branches on.
    fn split(&mut self, path: &Path<'m>, condition: Term, agenda: &mut Agenda<'m>) -> Result {
        if path.facts.iter().any(|&(known, _)| known == condition) {
            return stuck("it is not known which local a pointer leads to");
        }
        for value in [false, true] {
            let mut case = path.clone();
            case.facts.push((condition, Fact::Is(value.into())));
            let value = self.terms.bool(value);
            case.state.substitute(&mut self.terms, condition, value, MAX_DEPTH);
            agenda.paths.push(case);
        }
        Ok(())
    }

    /// Takes both sides through an effect. Returns whether the path goes on.
    fn perform(
        &mut self,
        path: &mut Path<'m>,
        source: &Effect,
        result: &Effect,
        agenda: &mut Agenda<'m>,
    ) -> Result<bool> {
        let mut handouts = self.match_effects(&path.state, source, result)?;

        if source.kind == EffectKind::Catch {
            self.catch_into(&mut path.state, source, result)?;
            handouts.clear();
        }
        if source.is_exit() {
            self.recall_early(&mut path.state);
            if path.state.phase.frame == FrameStatus::Freeing {
                path.state.cells.clear();
            }
        }
        let reach = self.before_effect(&mut path.state, source, &mut handouts);
        let errors = self.errors_before(&path.state, source, &handouts);
        self.check_cells(&mut path.state, &source.operands, &handouts, reach)?;
        self.note_cell(&mut path.state, source, &mut handouts);
        self.hand_out(&mut path.state, handouts, reach)?;
        if matches!(result.tail, Some(Tail::May | Tail::Must)) && reach.access != ModRef::empty() {
            self.check_tail_call(&path.state, source, result)?;
        }
        self.after_effect(&mut path.state, source)?;
        if source.is_exit() {
            self.leave(path, source, result, &mut agenda.paths)?;
            return Ok(false);
        }
        let outcome = self.outcome(&mut path.state, source, result);
        self.fill(path, source, result, outcome)?;
        if source.kind == EffectKind::Dispatch {
            self.dispatch(path, outcome, &mut agenda.paths);
            return Ok(false);
        }
        if source.may_unwind && result.may_unwind && (source.has_pad || result.has_pad) {
            self.drop_what_is_dead(&mut path.state);
            let mut unwinding = path.clone();
            self.restore_errors(&mut unwinding.state, &errors);
            self.unwind(&mut unwinding, Side::Source, source);
            self.unwind(&mut unwinding, Side::Result, result);
            agenda.paths.push(unwinding);
        }
        let may_return = source.may_return && result.may_return;
        if may_return {
            self.complete(path, Side::Source, outcome);
            self.complete(path, Side::Result, outcome);
        }
        Ok(may_return)
    }
}
