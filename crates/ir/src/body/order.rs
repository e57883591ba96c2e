//! The order of blocks in a body, and of instructions in a block.
//!
//! Both are linked lists. Instructions also carry gapped sequence numbers, so that asking which
//! of two comes first takes constant time.

use super::compact::NewIds;
use super::{Block, BlockData, Body, Inst};
use crate::Id;

/// The gap between the sequence numbers of appended instructions.
const STRIDE: u64 = 1 << 24;

#[derive(Clone, Copy, Debug, Default)]
#[repr(Rust, packed(4))]
pub(super) struct InstPosition {
    block: Option<Block>,
    previous: Option<Inst>,
    next: Option<Inst>,
    sequence: u64,
}

#[derive(Clone, Copy, Debug, Default)]
pub(super) struct BlockPosition {
    previous: Option<Block>,
    next: Option<Block>,
    first: Option<Inst>,
    last: Option<Inst>,
}

/// Where an instruction can be put.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Place {
    /// Right before an instruction, and after that one's debug records.
    Before(Inst),
    /// Right after an instruction, and before the next one's debug records.
    After(Inst),
    /// First in a block.
    Start(Block),
    /// Last in a block.
    End(Block),
}

/// The order of blocks.
impl Body {
    fn block_position(&mut self, block: Block) -> &mut BlockPosition {
        &mut self.blocks[block.index()].position
    }

    /// The block in which the function starts.
    pub fn entry(&self) -> Block {
        self.first_block.expect("a body has a block")
    }

    /// The blocks, in order.
    pub fn blocks(&self) -> impl Iterator<Item = Block> {
        std::iter::successors(self.first_block, |&block| self.next_block(block))
    }

    /// The block that is printed after this one.
    #[inline]
    pub fn next_block(&self, block: Block) -> Option<Block> {
        self.blocks[block.index()].position.next
    }

    /// The block that is printed before this one.
    pub fn previous_block(&self, block: Block) -> Option<Block> {
        self.blocks[block.index()].position.previous
    }

    /// Whether a block is in the body: placed, and not erased.
    pub fn contains_block(&self, block: Block) -> bool {
        self.previous_block(block).is_some() || self.first_block == Some(block)
    }

    /// Makes a block, which is not in the body until it is [placed](Self::place_block).
    pub fn create_block(&mut self) -> Block {
        self.blocks.push(BlockData::default());
        Block::from_index(self.blocks.len() - 1)
    }

    /// Adds an empty block before another, or last.
    pub fn add_block(&mut self, name: impl AsRef<[u8]>, before: Option<Block>) -> Block {
        let block = self.create_block();
        self.place_block(block, before);
        self.set_name(block, name);
        block
    }

    /// Puts a block before another, or last.
    pub fn place_block(&mut self, block: Block, before: Option<Block>) {
        if before == Some(block) {
            return;
        }
        self.detach_block(block);
        let previous = self.block_link_before(before).replace(block);
        *self.block_link_after(previous) = Some(block);
        let position = self.block_position(block);
        (position.previous, position.next) = (previous, before);
    }

    /// Deletes a block and its instructions, with no thought for what refers to them.
    pub fn erase_block(&mut self, block: Block) {
        while let Some(inst) = self.last_inst(block) {
            self.erase(inst);
        }
        self.set_name(block, "");
        self.detach_block(block);
    }

    fn detach_block(&mut self, block: Block) {
        if self.contains_block(block) {
            let position = self.block_position(block);
            let (previous, next) = (position.previous.take(), position.next.take());
            *self.block_link_after(previous) = next;
            *self.block_link_before(next) = previous;
        }
    }

    fn block_link_after(&mut self, block: Option<Block>) -> &mut Option<Block> {
        block.map_or(&mut self.first_block, |block| &mut self.blocks[block.index()].position.next)
    }

    fn block_link_before(&mut self, block: Option<Block>) -> &mut Option<Block> {
        block.map_or(&mut self.last_block, |b| &mut self.blocks[b.index()].position.previous)
    }
}

/// The order of instructions.
impl Body {
    /// The instructions of a block, in order.
    pub fn insts(&self, block: Block) -> impl Iterator<Item = Inst> {
        std::iter::successors(self.first_inst(block), |&inst| self.next(inst))
    }

    /// The instructions of all blocks, in order.
    pub fn all_insts(&self) -> impl Iterator<Item = Inst> {
        let first = self.first_inst_from(self.first_block);
        std::iter::successors(first, |&inst| {
            self.next(inst).or_else(|| self.first_inst_from(self.next_block(self.block_of(inst))))
        })
    }

    /// The first instruction of a block, or if that is empty, of a later one.
    #[inline]
    fn first_inst_from(&self, block: Option<Block>) -> Option<Inst> {
        std::iter::successors(block, |&block| self.next_block(block))
            .find_map(|block| self.first_inst(block))
    }

    /// The first instruction of a block.
    #[inline]
    pub fn first_inst(&self, block: Block) -> Option<Inst> {
        self.blocks[block.index()].position.first
    }

    /// The last instruction of a block.
    #[inline]
    pub fn last_inst(&self, block: Block) -> Option<Inst> {
        self.blocks[block.index()].position.last
    }

    /// The last instruction of a block that is complete.
    #[inline]
    pub fn terminator(&self, block: Block) -> Inst {
        self.last_inst(block).expect("the block has a terminator")
    }

    /// The next instruction of the same block.
    #[inline]
    pub fn next(&self, inst: Inst) -> Option<Inst> {
        self.inst(inst).position.next
    }

    /// The previous instruction of the same block.
    #[inline]
    pub fn previous(&self, inst: Inst) -> Option<Inst> {
        self.inst(inst).position.previous
    }

    /// Whether an instruction is in a block: placed, and not erased.
    #[inline]
    pub fn contains(&self, inst: Inst) -> bool {
        { self.inst(inst).position.block }.is_some()
    }

    /// The block of an instruction that is in one.
    #[inline]
    pub fn block_of(&self, inst: Inst) -> Block {
        { self.inst(inst).position.block }.expect("the instruction is in a block")
    }

    /// Whether `first` comes before `second`, which is in the same block.
    #[inline]
    pub fn comes_before(&self, first: Inst, second: Inst) -> bool {
        self.sequence(first) < self.sequence(second)
    }

    fn sequence(&self, inst: Inst) -> u64 {
        self.inst(inst).position.sequence
    }

    /// Puts a new instruction somewhere, or moves one. Its debug records stay where they were.
    pub fn place(&mut self, inst: Inst, place: Place) {
        if matches!(place, Place::Before(anchor) | Place::After(anchor) if anchor == inst) {
            return;
        }
        self.detach(inst);
        self.attach(inst, place);
        if let Place::Before(anchor) = place
            && !self.is_phi(inst)
        {
            self.move_records(anchor, inst);
        }
    }

    /// Moves `first` and all that follows it in its block, with their debug records, to `place`
    /// in another block.
    pub fn move_tail(&mut self, first: Inst, mut place: Place) {
        let mut moving = Some(first);
        while let Some(inst) = moving {
            moving = self.next(inst);
            self.unlink_inst(inst);
            self.attach(inst, place);
            place = Place::After(inst);
        }
    }

    /// Takes an instruction out of its block. The next one inherits its debug records.
    #[inline]
    pub(super) fn detach(&mut self, inst: Inst) {
        if self.contains(inst) {
            match self.next(inst) {
                Some(next) => self.move_records(inst, next),
                None => self.strand_records(inst),
            }
            self.unlink_inst(inst);
        }
    }

    fn unlink_inst(&mut self, inst: Inst) {
        let block = self.block_of(inst);
        let InstPosition { previous, next, .. } = std::mem::take(&mut self.inst_mut(inst).position);
        self.join(block, previous, next);
    }

    #[inline]
    fn join(&mut self, block: Block, previous: Option<Inst>, next: Option<Inst>) {
        match previous {
            Some(previous) => self.inst_mut(previous).position.next = next,
            None => self.block_position(block).first = next,
        }
        match next {
            Some(next) => self.inst_mut(next).position.previous = previous,
            None => self.block_position(block).last = previous,
        }
    }

    /// Most instructions are appended, which needs no thought for what follows.
    #[inline]
    fn append(&mut self, inst: Inst, block: Block) {
        let previous = self.block_position(block).last.replace(inst);
        let sequence = previous.map_or(u64::MAX / 2, |previous| self.sequence(previous) + STRIDE);
        self.inst_mut(inst).position =
            InstPosition { block: Some(block), previous, next: None, sequence };
        match previous {
            Some(previous) => self.inst_mut(previous).position.next = Some(inst),
            None => self.block_position(block).first = Some(inst),
        }
        self.adopt_stranded_records(block, inst);
    }

    #[inline]
    fn attach(&mut self, inst: Inst, place: Place) {
        match place {
            Place::End(block) => self.append(inst, block),
            Place::After(last) if self.next(last).is_none() => {
                self.append(inst, self.block_of(last))
            }
            _ => self.insert(inst, place),
        }
    }

    fn insert(&mut self, inst: Inst, place: Place) {
        let (block, previous, next) = match place {
            Place::Before(next) => (self.block_of(next), self.previous(next), Some(next)),
            Place::After(previous) => {
                (self.block_of(previous), Some(previous), self.next(previous))
            }
            Place::Start(block) => (block, None, self.first_inst(block)),
            Place::End(block) => (block, self.last_inst(block), None),
        };
        self.inst_mut(inst).position.block = Some(block);
        self.join(block, previous, Some(inst));
        self.join(block, Some(inst), next);
        self.number(inst);
        if next.is_none() {
            self.adopt_stranded_records(block, inst);
        }
    }

    pub(super) fn renumber_order(&mut self, ids: &NewIds) {
        let inst = |old: Option<Inst>| old.map(|old| ids.insts.of(old));
        let block = |old: Option<Block>| old.map(|old| ids.blocks.of(old));
        (self.first_block, self.last_block) = (block(self.first_block), block(self.last_block));
        for at in self.blocks.iter_mut().map(|data| &mut data.position) {
            (at.previous, at.next) = (block(at.previous), block(at.next));
            (at.first, at.last) = (inst(at.first), inst(at.last));
        }
        for at in self.insts.iter_mut().map(|data| &mut data.position) {
            (at.block, at.previous, at.next) = (block(at.block), inst(at.previous), inst(at.next));
        }
    }

    /// Numbers a newly placed instruction. Where there is no gap, it spreads out the shortest run
    /// of followers that leaves room to spare, which takes logarithmic time on average.
    fn number(&mut self, inst: Inst) {
        let (previous, next) = (self.previous(inst), self.next(inst));
        let Some(floor) = previous.map(|previous| self.sequence(previous)) else {
            let ceiling = next.map_or(u64::MAX / 2, |next| self.sequence(next));
            self.inst_mut(inst).position.sequence = ceiling - STRIDE;
            return;
        };
        let (mut count, mut end) = (1, next);
        let step = loop {
            let Some(limit) = end else { break STRIDE };
            let step = (self.sequence(limit) - floor) / (count + 1);
            if step >= count {
                break step;
            }
            (count, end) = (count + 1, self.next(limit));
        };
        let mut current = inst;
        for index in 1..=count {
            self.inst_mut(current).position.sequence = floor + index * step;
            current = self.next(current).unwrap_or(current);
        }
    }
}
