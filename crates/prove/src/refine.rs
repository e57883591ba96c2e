//! When a value or an effect of the result may stand for one of the source.
//!
//! Mostly the two are one term. But the result may have anything where the source's is undefined,
//! may drop flags, and has its own address for each local. That last comes with a condition, a
//! [`Placement`], which `locals` then checks.

use corolit_ir::Tail;
use rustc_hash::FxHashSet;

use crate::execute::{Effect, EffectKind};
use crate::locals::Handout;
use crate::memory::{Address, Object, Piece, seams};
use crate::obstacle::{Result, Stuck, Subject, stuck};
use crate::prover::Prover;
use crate::state::State;
use crate::term::{Choice, Node, Origin, Placement, Term};

/// How much arithmetic may lie between `llvm.coro.size` and the allocation.
const MAX_LAYOUT_DEPTH: u32 = 8;

impl Prover<'_> {
    /// Where the locals must be for `result` to refine `source`, if it can at all.
    pub fn placements(&mut self, source: Term, result: Term) -> Option<Vec<Placement>> {
        let placed = self.terms.origins(source).iter().filter_map(|origin| match origin {
            Origin::Placed(placement) => Some(*placement),
            _ => None,
        });
        let mut placements: Vec<Placement> = placed.collect();
        if self.terms.normal(source) == self.terms.normal(result) {
            return Some(placements);
        }
        if self.terms.origins(source).contains(&Origin::Layout) {
            self.learn_layout(source, result, MAX_LAYOUT_DEPTH);
        }
        let (mut pending, mut seen) = (vec![(source, result)], FxHashSet::default());
        let mut choices = Vec::new();
        while let Some((source, result)) = pending.pop() {
            let (source, result) = (self.terms.normal(source), self.terms.normal(result));
            if source == result || source == Term::UNDEFINED || !seen.insert((source, result)) {
                continue;
            }
            if let Some(Address { object: Object::Local(local), offset }) =
                self.terms.as_address(source)
            {
                let home = self.terms.as_address(result)?.plus(offset.checked_neg()?);
                placements.push(Placement { local, home });
                continue;
            }
            // The two sides need not have cut up the same bytes in the same way.
            if let Some(parts) = seams(&self.terms, source).or_else(|| seams(&self.terms, result)) {
                let len = parts.last()?.end;
                for part in parts {
                    let [source, result] = [source, result].map(|bytes| {
                        Piece { len, bytes }.slice(
                            &mut self.terms,
                            part.start,
                            part.end - part.start,
                        )
                    });
                    pending.push((source.bytes, result.bytes));
                }
                continue;
            }
            match (self.terms.node(source), self.terms.node(result)) {
                (&Node::Choice(choice), Node::Int { .. } | Node::Global { .. }) => {
                    choices.push((choice, result));
                }
                (Node::Apply(own, own_operands), Node::Apply(other, operands)) => {
                    let ((own_flags, own), (flags, other)) =
                        (own.split_flags(), other.split_flags());
                    if own != other
                        || !own_flags.contains(flags)
                        || own_operands.len() != operands.len()
                    {
                        return None;
                    }
                    pending.extend(own_operands.iter().copied().zip(operands.iter().copied()));
                }
                _ => return None,
            }
        }
        choices.into_iter().all(|(choice, term)| self.choose(choice, term)).then_some(placements)
    }

    /// Finds the size and the alignment of the frame in what the result computes from them. Its
    /// normal form would be one number.
    fn learn_layout(&mut self, source: Term, result: Term, depth: u32) {
        match (self.terms.node(source).clone(), self.terms.node(result).clone()) {
            (Node::Choice(choice), Node::Int { .. }) => drop(self.choose(choice, result)),
            (Node::Apply(own, own_operands), Node::Apply(other, operands))
                if own == other && depth > 0 =>
            {
                for (source, result) in own_operands.into_iter().zip(operands) {
                    self.learn_layout(source, result, depth - 1);
                }
            }
            _ => {}
        }
    }

    /// Settles one of the lowering's choices, unless it has been settled otherwise.
    fn choose(&mut self, choice: Choice, term: Term) -> bool {
        if let Some(&chosen) = self.guesses.choices.get(&choice) {
            let as_int = |term| self.terms.as_int(term);
            return chosen == term || as_int(term).is_some() && as_int(chosen) == as_int(term);
        }
        if choice == Choice::FrameAlign
            && !self.terms.as_int(term).is_some_and(u128::is_power_of_two)
        {
            return false;
        }
        self.guesses.choices.insert(choice, term);
        // Accesses to the frame have been checked without its size and alignment so far.
        self.guesses.has_new_layout |= !matches!(choice, Choice::Continuation(_));
        true
    }

    pub fn effects_match(&mut self, state: &State, source: &Effect, result: &Effect) -> bool {
        self.match_effects(state, source, result).is_ok()
    }

    /// The locals that two matching effects are given.
    pub fn match_effects(
        &mut self,
        state: &State,
        source: &Effect,
        result: &Effect,
    ) -> Result<Vec<Handout>> {
        self.match_operations(source, result)?;
        let mut handouts = Vec::new();
        let is_lent = source.kind == EffectKind::Call && !source.is_intrinsic;
        for (own, other) in source.operands.iter().zip(&result.operands) {
            let term = self.forward(state, own, other.term, &mut handouts)?;
            let Some(placements) = self.placements(own.term, term) else {
                let reason = "the result may have another value for it";
                return Err(Stuck { reason, subject: own.value.map(Subject::Operand) });
            };
            for placement in placements {
                handouts.push(match self.terms.leads_to(own.term, placement.local) {
                    true => Handout { placement, access: own.access, escape: own.escape, is_lent },
                    false => placement.into(),
                });
            }
        }
        Ok(handouts)
    }

    fn match_operations(&mut self, source: &Effect, result: &Effect) -> Result {
        if source.kind != result.kind || source.operands.len() != result.operands.len() {
            return stuck("the two do different things");
        }
        match (&source.signature, &result.signature) {
            (Some(own), Some(other)) if own.operation != other.operation => {
                return stuck("the two do different things");
            }
            (Some(own), Some(other)) if !other.claims.iter().all(|it| own.claims.contains(it)) => {
                return stuck("the result has an attribute that the source has not");
            }
            (Some(_), Some(_)) if !source.is_intrinsic && claims_less_access(source, result) => {
                return stuck("the result claims that the call does less with memory");
            }
            _ => {}
        }
        match (source.convention, result.convention) {
            (Some(own), Some(other)) if own != other => {
                return stuck("the two calls have different conventions");
            }
            (None, Some(other)) if source.kind == EffectKind::Call => {
                self.check_convention(other)?
            }
            _ => {}
        }
        let (needed, given) = match source.kind {
            EffectKind::Take => (source.align, result.align),
            _ => (result.align, source.align),
        };
        if needed > given {
            return stuck("the result counts on more alignment than it has");
        }
        let ends_in_fewer_ways =
            source.may_unwind && !result.may_unwind || source.may_return && !result.may_return;
        if ends_in_fewer_ways && !source.is_intrinsic {
            return stuck("the result rules out a way in which the call may end");
        }
        if source.tail == Some(Tail::Must) && result.tail != Some(Tail::Must) {
            return stuck("the call must be a tail call");
        }
        Ok(())
    }
}

fn claims_less_access(source: &Effect, result: &Effect) -> bool {
    let mut operands = source.operands.iter().zip(&result.operands);
    !result.other_memory.contains(source.other_memory)
        || operands.any(|(own, other)| {
            !other.access.contains(own.access) || own.escape.is_some() && other.escape.is_none()
        })
}
