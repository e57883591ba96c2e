//! Branches: deciding them, and the ways out of one that is not decided.

use std::collections::BTreeSet;
use std::rc::Rc;

use corolit_ir::{Block, Const, ConstKind, IntPredicate, Op};

use super::{Step, Stop};
use crate::function::{Function, Side};
use crate::obstacle::{Result, stuck};
use crate::prover::Prover;
use crate::state::Thread;
use crate::term::{Node, Operator, Term};
use crate::walk::Path;

/// What a branch of the source has revealed about its condition.
#[derive(Clone)]
pub enum Fact {
    Is(u128),
    IsNoneOf(Rc<BTreeSet<u128>>),
}

impl<'m> Prover<'m> {
    /// A loop must stop even if all its branches are decided. Both sides have the same conditional
    /// branches, so they stop at the second visit to one. Only a loop without any gets to a third.
    pub(super) fn branch(&mut self, path: &mut Path<'m>, side: Side, visit: u32) -> Step {
        let (function, at) = (path.state[side].running(), path.state[side].at);
        let condition = self.operand(&path.state, side, 0);
        let target = match function.body.operand(at, 0).as_block() {
            Some(only) => Some(only).filter(|_| visit < 3),
            None if self.terms.normal(condition) == Term::UNDEFINED => {
                return Step::Stops(Stop::Undefined);
            }
            None if visit < 2 => self.decide_branch(path, side, condition),
            None => None,
        };
        match target {
            Some(target) => self.jump(path, side, target),
            None => return Step::Stops(Stop::Branch(condition)),
        }
        Step::Moved
    }

    fn decide_branch(&self, path: &Path, side: Side, condition: Term) -> Option<Block> {
        let (function, at) = (path.state[side].running(), path.state[side].at);
        let target = |index| function.body.operand(at, index).as_block();
        let is_switch = function.body.op(at) == Op::Switch;
        match (self.fact_about(path, condition)?, is_switch) {
            (Fact::Is(value), true) => function.cases.get(&(at, value)).copied().or(target(1)),
            (Fact::Is(value), false) => target(if value != 0 { 1 } else { 2 }),
            (Fact::IsNoneOf(excluded), true) => {
                let mut values = function.body.cases(at).map(|(case, _)| int_of(&function, case));
                target(1).filter(|_| values.all(|it| it.is_some_and(|it| excluded.contains(&it))))
            }
            (Fact::IsNoneOf(_), false) => None,
        }
    }

    fn fact_about(&self, path: &Path, term: Term) -> Option<Fact> {
        let stated = |term| {
            let known = self.terms.as_int(term).map(Fact::Is);
            let mut facts = path.facts.iter().rev();
            known.or_else(|| {
                Some(facts.find(|(about, _)| *about == self.terms.normal(term))?.1.clone())
            })
        };
        // A switch with one case may have become a comparison.
        stated(term).or_else(|| {
            let Node::Apply(Operator::Compare(IntPredicate::Eq), operands) =
                self.terms.normal_node(term)
            else {
                return None;
            };
            let case = self.terms.as_int(operands[1])?;
            match stated(operands[0])? {
                Fact::Is(value) => Some(Fact::Is((value == case).into())),
                Fact::IsNoneOf(excluded) => excluded.contains(&case).then_some(Fact::Is(0)),
            }
        })
    }

    /// A fact for each way out of the branch that a thread stands at.
    pub fn ways_out(&self, thread: &Thread) -> Result<Vec<Fact>> {
        let function = thread.running();
        if function.body.op(thread.at) == Op::Br {
            return Ok(vec![Fact::Is(1), Fact::Is(0)]);
        }
        let values = function.body.cases(thread.at).map(|(case, _)| int_of(&function, case));
        let Some(values) = values.collect::<Option<BTreeSet<u128>>>() else {
            return stuck("a switch on more than 128 bits is not supported");
        };
        let cases: Vec<Fact> = values.iter().copied().map(Fact::Is).collect();
        Ok(cases.into_iter().chain([Fact::IsNoneOf(Rc::new(values))]).collect())
    }
}

fn int_of(function: &Function, constant: Const) -> Option<u128> {
    match *function.module.const_kind(constant) {
        ConstKind::Int(value) => Some(value),
        _ => None,
    }
}
