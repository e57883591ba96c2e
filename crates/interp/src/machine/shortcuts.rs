//! The inner loop: runs of common instructions on machine words.
//!
//! A shortcut either does what [`Machine::step`] would, or does nothing. So whatever is rare, and
//! whatever stops the run, is left to that.

use corolit_ir::{Const, Flags, IdMap, Inst};

use super::Machine;
use crate::arithmetic::integer;
use crate::code::{Action, Code, EdgeId, Operand, Step};
use crate::memory::Memory;
use crate::value::{Origin, Scalar, Val, Word, mask};

/// The most phis on an edge that a shortcut takes.
const MAX_MOVES: usize = 4;

struct Shortcuts<'a> {
    code: &'a Code,
    registers: &'a mut Vec<Val>,
    constants: &'a IdMap<Const, Option<Val>>,
    memory: &'a mut Memory,
}

impl Machine<'_> {
    /// Takes shortcuts until an instruction has none, or `last_step` is reached.
    pub(super) fn take_shortcuts(&mut self, last_step: u64) {
        // Any store may end such a loan.
        if self.has_early_loans() {
            return;
        }
        let Some(top) = self.stack.last_mut() else { return };
        let (code, mut at, mut steps) = (top.code, top.at, self.steps);
        let (registers, constants) = (&mut top.registers, &self.constants);
        let mut shortcuts = Shortcuts { code, registers, constants, memory: &mut self.memory };
        while steps < last_step
            && let Some(next) = shortcuts.take(code.step(at))
        {
            (at, steps) = (next, steps + 1);
        }
        (top.at, self.steps) = (at, steps);
    }
}

impl Shortcuts<'_> {
    #[inline(always)]
    fn word(&self, operand: Operand) -> Option<Word> {
        match operand {
            Operand::Register(register) => self.registers[register].word(),
            Operand::Number(bits) => Some(Word::known(bits)),
            Operand::Constant(constant) => self.constants[constant].as_ref()?.word(),
            Operand::Edge(_) | Operand::Nothing => None,
        }
    }

    /// Runs a step, and returns the next instruction.
    #[inline(always)]
    fn take(&mut self, step: &Step) -> Option<Inst> {
        let operands = self.code.operands(step);
        let word = |index: usize| self.word(operands[index].0);
        let defined = |index| word(index).filter(|word| word.undefined == 0);
        let certain = |index| defined(index).filter(|word| !word.origin.is_open());
        let scalar = |index| word(index).map(Scalar::from);
        let result = match step.action {
            Action::Binary(op, flags, width) => {
                integer::binary(op, flags, width, scalar(0)?, scalar(1)?).ok()?.low_word()
            }
            Action::Compare(predicate, flags, width) => {
                let (left, right) = (word(0)?, word(1)?);
                if self.memory.has_moved(left.origin) || self.memory.has_moved(right.origin) {
                    return None;
                }
                integer::compare(predicate, flags, width, left.into(), right.into()).low_word()
            }
            Action::Cast { op, flags, from, to } => {
                integer::cast(op, flags, from, to, scalar(0)?)?.low_word()
            }
            Action::Select => word(if certain(0)?.bits != 0 { 1 } else { 2 })?,
            Action::Extreme(test, width) => {
                let plain = |index| defined(index).filter(|word| word.origin == Origin::NONE);
                let (left, right, next) = (plain(1)?, plain(2)?, step.next?);
                let holds =
                    integer::compare(test, Flags::empty(), width, left.into(), right.into());
                self.registers[step.result] = Val::Word(if holds.bits != 0 { left } else { right });
                return Some(next);
            }
            Action::Offset(bytes, width) => {
                let base = defined(0)?;
                Word { bits: base.bits.wrapping_add(bytes) & mask(width) as u64, ..base }
            }
            Action::Load { width, align } => {
                self.memory.read_word(defined(0)?.pointer(), width, align)?
            }
            Action::Store { width, align } => {
                let (value, at) = (word(0)?, defined(1)?.pointer());
                self.memory.write_word(at, width, align, value)?;
                return step.next;
            }
            Action::Jump(edge) => return self.follow(edge),
            Action::Branch(yes, no) => {
                return self.follow(if certain(0)?.bits != 0 { yes } else { no });
            }
            Action::Switch => {
                let (bits, mut target) = (certain(0)?.bits, operands[1].0);
                for case in operands[2..].chunks_exact(2) {
                    if self.word(case[0].0)?.bits == bits {
                        target = case[1].0;
                        break;
                    }
                }
                let Operand::Edge(edge) = target else { return None };
                return self.follow(edge);
            }
            _ => return None,
        };
        self.registers[step.result] = Val::Word(result);
        step.next
    }

    #[inline(always)]
    fn follow(&mut self, edge: EdgeId) -> Option<Inst> {
        let edge = self.code.edge(edge);
        if !edge.moves.is_empty() {
            let mut words = [Word::default(); MAX_MOVES];
            for (word, &(_, operand)) in
                words.get_mut(..edge.moves.len())?.iter_mut().zip(&edge.moves)
            {
                *word = self.word(operand)?;
            }
            for (&(register, _), word) in edge.moves.iter().zip(words) {
                self.registers[register] = Val::Word(word);
            }
        }
        Some(edge.to)
    }
}
