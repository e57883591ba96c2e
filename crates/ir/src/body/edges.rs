//! The edges between blocks, and edits that keep phis in step with them.

use smallvec::SmallVec;

use super::{Block, Body, Inst, Place, Value};
use crate::{Module, Op, Type};

const MAX_SHIFTED_OPERANDS: usize = 128;

/// Edges.
impl Body {
    /// The targets of a block's terminator, once for each edge.
    #[inline]
    pub fn successors(&self, block: Block) -> impl DoubleEndedIterator<Item = Block> {
        let terminator = self.last_inst(block).filter(|&last| self.op(last).is_terminator());
        let operands = terminator.map_or(&[][..], |terminator| self.operands(terminator));
        operands.iter().filter_map(|operand| operand.as_block())
    }

    /// The blocks that branch to a block, once for each edge.
    pub fn predecessors(&self, block: Block) -> impl Iterator<Item = Block> {
        let is_edge = |&user: &Inst| self.op(user).is_terminator() && self.contains(user);
        self.users(block).filter(is_edge).map(|branch| self.block_of(branch))
    }

    /// The predecessor of a block that has exactly one edge into it.
    pub fn single_predecessor(&self, block: Block) -> Option<Block> {
        let mut predecessors = self.predecessors(block);
        predecessors.next().filter(|_| predecessors.next().is_none())
    }

    /// The successor of a block that has exactly one edge out of it.
    pub fn single_successor(&self, block: Block) -> Option<Block> {
        let mut successors = self.successors(block);
        successors.next().filter(|_| successors.next().is_none())
    }

    /// Where a terminator sends an exception, if that is in this function.
    pub fn unwind_target(&self, terminator: Inst) -> Option<Block> {
        match self.op(terminator) {
            Op::Invoke(_) | Op::CleanupRet | Op::CatchSwitch(true) => {
                self.operands(terminator).last()?.as_block()
            }
            _ => None,
        }
    }

    /// Makes all phis that name `old` as a predecessor name `new`.
    pub fn rename_predecessor(&mut self, old: Block, new: Block) {
        self.replace_uses_if(old, new, |body, used| body.is_phi(used.user));
    }

    /// Makes the phis of `block` name `new` for one edge that came from `old`.
    pub fn rename_edge(&mut self, block: Block, old: Block, new: Block) {
        for (phi, index) in self.phi_entries(block, old) {
            self.set_operand(phi, index, new);
        }
    }

    /// Removes from the phis of `block` the entry for one edge from `predecessor`.
    pub fn remove_phi_entries(&mut self, block: Block, predecessor: Block) {
        for (phi, index) in self.phi_entries(block, predecessor) {
            // The others keep their order, unless they are so many that shifting them adds up.
            let last = self.operands(phi).len() - 1;
            if last - index > MAX_SHIFTED_OPERANDS {
                self.set_operand(phi, index - 1, self.operand(phi, last - 1));
                self.set_operand(phi, index, self.operand(phi, last));
                self.truncate_operands(phi, last - 1);
            } else {
                self.remove_operands(phi, index - 1, 2);
            }
        }
    }

    /// Each phi of `block`, by rising id, with its value when control comes from `predecessor`.
    pub fn phi_values(&self, block: Block, predecessor: Block) -> SmallVec<[(Inst, Value); 8]> {
        let entries = self.phi_entries(block, predecessor).into_iter();
        entries.map(|(phi, index)| (phi, self.operand(phi, index - 1))).collect()
    }

    /// Each phi of `block`, with the index of its first operand that is `predecessor`.
    fn phi_entries(&self, block: Block, predecessor: Block) -> SmallVec<[(Inst, usize); 8]> {
        if self.phis(block).next().is_none() {
            return SmallVec::new();
        }
        // The uses of the predecessor are few, even where the phis are long.
        let is_entry =
            |user| self.is_phi(user) && self.contains(user) && self.block_of(user) == block;
        let entries = self.uses(predecessor).filter(|used| is_entry(used.user));
        let mut entries: SmallVec<[_; 8]> = entries.map(|used| (used.user, used.index)).collect();
        entries.sort_unstable();
        entries.dedup_by_key(|entry| entry.0);
        entries
    }

    /// Appends `br label target` to a block.
    pub fn append_branch(&mut self, block: Block, target: Block) -> Inst {
        let branch = self.create(Op::Br, Type::VOID, &[target.into()]);
        self.place(branch, Place::End(block));
        branch
    }

    /// Moves `first` and what follows it to a new block, which the old one then branches to.
    pub fn split_block(&mut self, first: Inst, name: impl AsRef<[u8]>) -> Block {
        let head = self.block_of(first);
        let tail = self.add_block(name, self.next_block(head));
        self.move_tail(first, Place::End(tail));
        self.rename_predecessor(head, tail);
        let branch = self.append_branch(head, tail);
        self.set_location(branch, self.location(first));
        tail
    }

    /// Undoes [`Self::split_block`]: appends `tail`, which has no phis, to `head`, whose branch is
    /// the only way into it.
    pub fn join_blocks(&mut self, head: Block, tail: Block) {
        self.erase(self.terminator(head));
        self.move_tail(self.first_non_phi(tail), Place::End(head));
        self.replace_all_uses(tail, head);
        self.erase_block(tail);
    }

    /// Puts a new block, after the source, on the edge that is operand `index` of `terminator`.
    /// The target must not be a pad.
    pub fn split_edge(&mut self, terminator: Inst, index: usize, name: impl AsRef<[u8]>) -> Block {
        let source = self.block_of(terminator);
        let target = self.operand(terminator, index).as_block().expect("the operand is an edge");
        let middle = self.add_block(name, self.next_block(source));
        let branch = self.append_branch(middle, target);
        self.set_location(branch, self.location(terminator));
        self.set_operand(terminator, index, middle);
        self.rename_edge(target, source, middle);
        middle
    }

    /// Deletes `first` and the rest of its block, with the edges out of it. What used the deleted
    /// values gets poison. The block is left without a terminator.
    pub fn erase_tail(&mut self, module: &Module, first: Inst) {
        let block = self.block_of(first);
        for successor in self.successors(block).collect::<SmallVec<[_; 4]>>() {
            self.remove_phi_entries(successor, block);
        }
        while self.contains(first) {
            let last = self.terminator(block);
            if last != first {
                self.records_before(last).to_vec().into_iter().for_each(|r| self.remove_record(r));
            }
            self.erase_with_poison(module, last);
        }
    }

    /// Deletes an instruction, and gives poison to what still uses it.
    pub fn erase_with_poison(&mut self, module: &Module, inst: Inst) {
        if self.is_used(inst) {
            self.replace_all_uses(inst, module.poison(self.result_type(inst)));
        }
        self.erase(inst);
    }

    /// Deletes the blocks that the entry does not reach. Returns whether there were any.
    pub fn remove_unreachable_blocks(&mut self, module: &Module) -> bool {
        let reachable = self.reachable_from([self.entry()]);
        let dead: Vec<Block> = self.blocks().filter(|&block| !reachable[block]).collect();
        let mut frontier: Vec<Block> = dead
            .iter()
            .flat_map(|&block| self.successors(block))
            .filter(|&b| reachable[b])
            .collect();
        frontier.sort_unstable();
        frontier.dedup();
        for phi in frontier.iter().flat_map(|&block| self.phis(block)).collect::<Vec<_>>() {
            let live = self.incoming(phi).filter(|&(_, from)| reachable[from]);
            let operands: Vec<Value> =
                live.flat_map(|(value, from)| [value, from.into()]).collect();
            self.set_operands(phi, &operands);
        }
        for &block in &dead {
            while let Some(last) = self.last_inst(block) {
                self.erase_with_poison(module, last);
            }
            self.erase_block(block);
        }
        !dead.is_empty()
    }
}
