//! Which paths are kept apart where they meet.
//!
//! A join gives one symbol to a pointer that is into one local on one path, and into another on the
//! next. That is enough while the locals stay where they are. But a ramp moves them into its frame,
//! and finds out at run time which pointers move along. So a junction in the ramp keeps a state for
//! each *variant*: each way in which the result's pointers lead into its stack.
//!
//! A join also takes a local to be alive, and to have escaped, if that is so on either path. A proof
//! that stops is tried again with variants for that too, and for all pointers, in the parts as well.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::function::Register;
use crate::join::Place;
use crate::prover::Prover;
use crate::state::{Activation, EscapeKind, FrameStatus, State};
use crate::term::{Node, Operands, Origin};

/// Their number can double with each pointer. Past this many, a junction joins them after all.
const MAX_VARIANTS: usize = 64;

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Precision {
    #[default]
    Coarse,
    Fine,
}

#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub struct Variant {
    /// The addresses that each place of the result is made from, and how.
    pointees: Vec<(Place, Node)>,
    escaped: Vec<(Register, EscapeKind)>,
}

impl Prover<'_> {
    /// That of a state which arrives where the `known` ones have.
    pub fn variant(&self, state: &State, known: &FxHashMap<Variant, usize>) -> Variant {
        let is_fine = self.precision == Precision::Fine;
        if !is_fine && state.phase.activation != Activation::Ramp {
            return Variant::default();
        }
        let has_begun = state.phase.frame != FrameStatus::Absent;
        let mut escaped = Vec::new();
        for (&local, escape) in &state.escaped {
            if has_begun && escape.kind == EscapeKind::Early
                || is_fine && state.source.is_alive(local)
            {
                escaped.push((local, escape.kind));
            }
        }
        // Where a local may have two addresses, the result asks of pointers into the frame too.
        let counts = |it: &Origin| it.is_on_stack() || is_fine || self.guesses.has_early_escape;
        let mut variant = Variant { pointees: self.pointees(state, counts), escaped };
        if known.len() >= MAX_VARIANTS && !known.contains_key(&variant) {
            variant.pointees.clear();
        }
        if known.len() >= 2 * MAX_VARIANTS && !known.contains_key(&variant) {
            variant.escaped.clear();
        }
        variant
    }

    fn pointees(&self, state: &State, counts: impl Fn(&Origin) -> bool) -> Vec<(Place, Node)> {
        let (mut pointees, mut seen) = (Vec::new(), FxHashSet::default());
        for (place, term) in Place::all_of(&state.result) {
            seen.clear();
            self.terms.walk(self.terms.normal(term), |part| {
                if !self.terms.origins(part).iter().any(&counts) {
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
        pointees
    }
}
