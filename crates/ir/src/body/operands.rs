//! Operands and use lists.
//!
//! All operands of a body lie in one pool, and each is linked into the list of its value's uses.
//! Only instructions, parameters and blocks have such lists. As in LLVM, the newest use is first.

use super::compact::NewIds;
use super::{Body, Inst, Value};
use crate::{Const, Id, Md};

/// What a slot of the pool holds while it is no operand.
const VACANT: Value = Value::Metadata(Md::Null);

id! {
    /// A position in the pool of operands.
    pub(super) Slot
}

/// The part of the pool that one instruction owns.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Span {
    start: u32,
    len: u32,
    capacity: u32,
}

#[derive(Clone, Copy, Debug)]
struct Link {
    user: Inst,
    previous: Option<Slot>,
    next: Option<Slot>,
}

#[derive(Clone, Debug, Default)]
pub(super) struct Operands {
    values: Vec<Value>,
    links: Vec<Link>,
}

impl Operands {
    pub fn reserve(&mut self, count: usize) {
        self.values.reserve(count);
        self.links.reserve(count);
    }

    pub fn shrink_to_fit(&mut self) {
        super::trim(&mut self.values);
        super::trim(&mut self.links);
    }
}

/// One operand of one instruction.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Use {
    /// The instruction.
    pub user: Inst,
    /// Which of its operands.
    pub index: usize,
}

/// Operands and uses. Debug records are not uses.
impl Body {
    /// The operands of an instruction, as [`Op`](crate::Op) lays them out.
    #[inline]
    pub fn operands(&self, inst: Inst) -> &[Value] {
        let Span { start, len, .. } = self.inst(inst).operands;
        &self.operands.values[start as usize..(start + len) as usize]
    }

    /// One operand.
    #[inline]
    pub fn operand(&self, inst: Inst, index: usize) -> Value {
        self.operands(inst)[index]
    }

    /// Each operand of any instruction that is a constant, in no useful order. This reads much less
    /// memory than a walk over the instructions.
    pub fn constant_operands(&self) -> impl Iterator<Item = Const> {
        self.operands.values.iter().filter_map(|value| value.as_const())
    }

    /// Changes one operand.
    pub fn set_operand(&mut self, inst: Inst, index: usize, value: impl Into<Value>) {
        let span = self.inst(inst).operands;
        assert!(index < span.len as usize, "the instruction has no operand {index}");
        let slot = Slot::from_index(span.start as usize + index);
        self.unlink(slot);
        self.link(slot, value.into());
    }

    /// Replaces all the operands.
    pub fn set_operands(&mut self, inst: Inst, values: &[Value]) {
        self.truncate_operands(inst, 0);
        match self.inst(inst).operands.capacity {
            0 => self.give_first_operands(inst, values),
            _ => self.push_operands(inst, values),
        }
    }

    #[inline]
    pub(super) fn give_first_operands(&mut self, inst: Inst, values: &[Value]) {
        let (start, len) = (self.operands.values.len(), values.len() as u32);
        self.inst_mut(inst).operands = Span { start: start as u32, len, capacity: len };
        for (index, &value) in values.iter().enumerate() {
            let slot = Some(Slot::from_index(start + index));
            let next = self
                .local_mut(value)
                .and_then(|local| std::mem::replace(&mut local.first_use, slot));
            self.operands.values.push(value);
            self.operands.links.push(Link { user: inst, previous: None, next });
            if let Some(next) = next {
                self.operands.links[next.index()].previous = slot;
            }
        }
    }

    /// Adds operands at the end.
    pub fn push_operands(&mut self, inst: Inst, values: &[Value]) {
        let Span { len, capacity, .. } = self.inst(inst).operands;
        let needed = len + values.len() as u32;
        if needed > capacity {
            self.relocate(inst, needed.max(2 * len));
        }
        let span = &mut self.inst_mut(inst).operands;
        span.len = needed;
        let first = (span.start + len) as usize;
        for (index, &value) in values.iter().enumerate() {
            self.link(Slot::from_index(first + index), value);
        }
    }

    /// Drops the operands from `len` on.
    #[inline]
    pub fn truncate_operands(&mut self, inst: Inst, len: usize) {
        let span = self.inst(inst).operands;
        for index in len..span.len as usize {
            self.unlink(Slot::from_index(span.start as usize + index));
        }
        self.inst_mut(inst).operands.len = span.len.min(len as u32);
    }

    /// Removes `count` operands from `index` on. The others keep their order.
    pub fn remove_operands(&mut self, inst: Inst, index: usize, count: usize) {
        let Span { start, len, .. } = self.inst(inst).operands;
        let first = start as usize + index;
        for slot in first..first + count {
            self.unlink(Slot::from_index(slot));
        }
        for from in first + count..(start + len) as usize {
            self.move_slot(from, from - count);
        }
        self.inst_mut(inst).operands.len -= count as u32;
    }

    /// Where a local value or a block is an operand, newest first.
    pub fn uses(&self, value: impl Into<Value>) -> impl Iterator<Item = Use> {
        let first = self.local(value.into()).and_then(|local| local.first_use);
        std::iter::successors(first, |slot| self.operands.links[slot.index()].next).map(|slot| {
            let user = self.operands.links[slot.index()].user;
            Use { user, index: slot.index() - self.inst(user).operands.start as usize }
        })
    }

    /// The instructions that use a value, once for each use.
    pub fn users(&self, value: impl Into<Value>) -> impl Iterator<Item = Inst> {
        self.uses(value).map(|used| used.user)
    }

    /// Whether a local value or a block is an operand of anything.
    pub fn is_used(&self, value: impl Into<Value>) -> bool {
        self.local(value.into()).is_some_and(|local| local.first_use.is_some())
    }

    /// Makes every use of `old`, and every debug record of it, refer to `new`.
    pub fn replace_all_uses(&mut self, old: impl Into<Value>, new: impl Into<Value>) {
        let (old, new) = (old.into(), new.into());
        if old == new {
            return;
        }
        while let Some(slot) = self.local(old).and_then(|local| local.first_use) {
            self.unlink(slot);
            self.link(slot, new);
        }
        self.replace_in_records(old, new);
    }

    /// Makes the uses of `old` that `choose` picks refer to `new`. Debug records are left alone.
    pub fn replace_uses_if(
        &mut self,
        old: impl Into<Value>,
        new: impl Into<Value>,
        mut choose: impl FnMut(&Self, Use) -> bool,
    ) {
        let new = new.into();
        let chosen: smallvec::SmallVec<[Use; 8]> =
            self.uses(old).filter(|&used| choose(self, used)).collect();
        for used in chosen {
            self.set_operand(used.user, used.index, new);
        }
    }

    #[inline]
    fn link(&mut self, slot: Slot, value: Value) {
        self.operands.values[slot.index()] = value;
        let Some(local) = self.local_mut(value) else { return };
        let next = local.first_use.replace(slot);
        let link = &mut self.operands.links[slot.index()];
        (link.previous, link.next) = (None, next);
        if let Some(next) = next {
            self.operands.links[next.index()].previous = Some(slot);
        }
    }

    #[inline]
    fn unlink(&mut self, slot: Slot) {
        let Link { previous, next, .. } = self.operands.links[slot.index()];
        self.redirect_neighbours(slot.index(), next, previous);
        self.operands.values[slot.index()] = VACANT;
    }

    /// Points the use before `slot` at `forward`, and the use after it at `backward`.
    #[inline]
    fn redirect_neighbours(&mut self, slot: usize, forward: Option<Slot>, backward: Option<Slot>) {
        let Link { previous, next, .. } = self.operands.links[slot];
        let Some(local) = self.local_mut(self.operands.values[slot]) else { return };
        match previous {
            None => local.first_use = forward,
            Some(previous) => self.operands.links[previous.index()].next = forward,
        }
        if let Some(next) = next {
            self.operands.links[next.index()].previous = backward;
        }
    }

    /// Moves an operand to a free slot of the same instruction, keeping its place among the uses.
    fn move_slot(&mut self, from: usize, to: usize) {
        let slot = Some(Slot::from_index(to));
        self.redirect_neighbours(from, slot, slot);
        self.operands.values[to] = std::mem::replace(&mut self.operands.values[from], VACANT);
        self.operands.links[to] = self.operands.links[from];
    }

    /// Packs the operands of the instructions, which have their new ids already. Returns each
    /// operand's new slot, by its old one.
    pub(super) fn compact_operands(&mut self, ids: &NewIds) -> Vec<Option<Slot>> {
        let old = std::mem::take(&mut self.operands);
        let Operands { values, links } = &mut self.operands;
        let count = self.insts.iter().map(|inst| inst.operands.len as usize).sum();
        (*values, *links) = (Vec::with_capacity(count), Vec::with_capacity(count));
        let mut slots = vec![None; old.values.len()];
        for inst in &mut self.insts {
            let Span { start, len, .. } = inst.operands;
            inst.operands = Span { start: values.len() as u32, len, capacity: len };
            let own = start as usize..(start + len) as usize;
            let new = (values.len()..).map(|index| Some(Slot::from_index(index)));
            slots[own.clone()].iter_mut().zip(new).for_each(|(slot, new)| *slot = new);
            values.extend(old.values[own.clone()].iter().map(|&value| ids.value(value)));
            links.extend_from_slice(&old.links[own]);
        }
        for Link { user, previous, next } in links {
            *user = ids.insts.of(*user);
            [*previous, *next] = [*previous, *next].map(|slot| slots[slot?.index()]);
        }
        slots
    }

    fn relocate(&mut self, inst: Inst, capacity: u32) {
        let old = self.inst(inst).operands;
        let start = self.operands.values.len();
        let end = start + capacity as usize;
        self.operands.values.resize(end, VACANT);
        self.operands.links.resize(end, Link { user: inst, previous: None, next: None });
        for index in 0..old.len as usize {
            self.move_slot(old.start as usize + index, start + index);
        }
        self.inst_mut(inst).operands = Span { start: start as u32, len: old.len, capacity };
    }
}
