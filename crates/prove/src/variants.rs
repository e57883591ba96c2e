//! Which paths are kept apart where they meet.
//!
//! A join gives one symbol to a pointer that is into one local on one path, and into another on the
//! next. That is enough while the locals stay where they are. But a ramp moves them into its frame,
//! and finds out at run time which pointers move along. So a junction in the ramp keeps a state for
//! each *variant*: each way in which the result's pointers lead into its stack.
//!
//! A join also takes a local for alive if it is so on either path. Where that has made two of them
//! collide, the next attempt keeps a variant for each set of live ones, in the parts too.

use rustc_hash::FxHashSet;

use crate::function::Register;
use crate::join::Place;
use crate::prover::Prover;
use crate::state::{Activation, EscapeKind, FrameStatus, State};
use crate::term::{Node, Operands, Origin};

/// Their number can double with each pointer. Past this many, a junction joins them after all.
pub const MAX_VARIANTS: usize = 64;

#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub struct Variant {
    /// The addresses on the stack that each place of the result is made from, and how.
    pointees: Vec<(Place, Node)>,
    /// The locals that have moved, and that a callee still knows by their old address.
    early: Vec<Register>,
    /// The locals that have escaped and are alive.
    alive: Vec<Register>,
}

impl Prover<'_> {
    pub fn variant(&self, state: &State) -> Variant {
        let is_alive = |local, _| self.guesses.has_shared_home && state.source.is_alive(local);
        let alive = Self::escaped_where(state, is_alive);
        if state.phase.activation != Activation::Ramp {
            return Variant { alive, ..Variant::default() };
        }
        let has_begun = state.phase.frame != FrameStatus::Absent;
        let early = Self::escaped_where(state, |_, it| has_begun && it.kind == EscapeKind::Early);
        // Where a local may have two addresses, the result asks of pointers into the frame too.
        let counts = |origin: &Origin| origin.is_on_stack() || self.guesses.has_early_escape;
        let (mut pointees, mut seen) = (Vec::new(), FxHashSet::default());
        for (place, term) in Place::all_of(&state.result) {
            seen.clear();
            self.terms.walk(self.terms.normal(term), |part| {
                if !self.terms.origins(part).iter().any(counts) {
                    return false;
                }
                let step = match self.terms.node(part) {
                    Node::Apply(operator, _) => Node::Apply(operator.clone(), Operands::new()),
                    leaf => leaf.clone(),
                };
                pointees.push((place, step));
                seen.insert(part)
            });
        }
        Variant { pointees, early, alive }
    }
}
