//! The rules that remove whole blocks: orphans, blocks in a straight line, and empty ones. LLVM has them
//! in `MergeBlockIntoPredecessor` and `TryToSimplifyUncondBranchFromEmptyBlock`.
//!
//! ```text
//!   br i1 %c, label %empty, label %work         br i1 %c, label %next, label %work
//! empty:                                  =>
//!   br label %next
//! ```

use corolit_ir::{Block, Inst, Intrinsic, Op, Place, RecordKind, Tail, Type, Value};
use rustc_hash::{FxHashMap, FxHashSet};

use super::Simplifier;
use super::edges::Blocks;
use crate::scalar::instsimplify::sole_incoming;

const FEW_EDGES: usize = 32;

impl Simplifier<'_> {
    pub fn delete_if_orphaned(&mut self, block: Block) -> bool {
        if block == self.body.entry() || self.body.predecessors(block).any(|from| from != block) {
            return false;
        }
        for target in self.body.successors(block).collect::<Blocks>() {
            self.drop_edge(block, target);
        }
        while let Some(last) = self.body.last_inst(block) {
            self.body.erase_with_poison(self.module, last);
        }
        self.body.erase_block(block);
        true
    }

    /// Makes all blocks that end in `exit`, a `ret` or a `resume`, share one.
    pub fn merge_exits(&mut self, exit: Op) {
        let (module, body) = (self.module, &mut *self.body);
        // These calls must be followed by their own return.
        let is_bound = |inst: Inst| {
            body.op(inst).as_call().is_some_and(|call| call.tail == Some(Tail::Must))
                || body.intrinsic(module, inst) == Some(Intrinsic::Deoptimize)
        };
        let is_free = |&last: &Inst| {
            let mut before =
                std::iter::successors(body.previous(last), |&i| body.previous(i)).take(2);
            body.op(last) == exit && !before.any(is_bound)
        };
        let exits: Vec<Inst> = body.blocks().map(|b| body.terminator(b)).filter(is_free).collect();
        let [first, _, ..] = exits[..] else { return };
        let ty = body.operands(first).first().map(|&value| body.type_of(module, value));
        let type_of = |last| body.operands(last).first().map(|&value| body.type_of(module, value));
        if ty == Some(Type::TOKEN) || exits.iter().any(|&last| type_of(last) != ty) {
            return;
        }

        let name = format!("common.{}", exit.keyword());
        let common = body.add_block(name, Some(body.block_of(first)));
        let phi = ty.map(|ty| body.create(Op::Phi, ty, &[]));
        if let Some(phi) = phi {
            body.place(phi, Place::End(common));
            body.set_name(phi, body.name_with(common, ".op"));
        }
        let shared = body.create(exit, Type::VOID, phi.map(Value::Inst).as_slice());
        body.place(shared, Place::End(common));
        let location = body.location(first);
        body.set_location(
            shared,
            location.filter(|_| exits.iter().all(|&e| body.location(e) == location)),
        );
        for last in exits {
            if let (Some(phi), &[value]) = (phi, self.body.operands(last)) {
                self.body.add_incoming(phi, value, self.body.block_of(last));
            }
            self.rewrite(last, Op::Br, &[common.into()]);
        }
    }

    /// Removes phis that choose between two equal values, or that repeat another.
    pub fn remove_idle_phis(&mut self, block: Block) -> bool {
        let (mut phis, mut changed) = (self.phis(block), false);
        for &phi in &phis {
            if self.body.incoming_count(phi) == 2
                && let Some(value) = sole_incoming(self.module, self.body, phi)
            {
                self.body.replace(phi, value);
                changed = true;
            }
        }
        phis.retain(|&mut phi| self.body.contains(phi));
        if phis.len() < 2 {
            return changed;
        }
        let mut seen = FxHashMap::default();
        let key = |phi| (self.body.operands(phi), self.body.flags(phi), self.body.result_type(phi));
        let pairs = phis.iter().map(|&phi| (phi, *seen.entry(key(phi)).or_insert(phi)));
        let duplicates: Vec<_> = pairs.filter(|(phi, first)| phi != first).collect();
        duplicates.iter().for_each(|&(phi, first)| self.body.replace(phi, first));
        changed || !duplicates.is_empty()
    }

    /// The block that leads only to this one, if nothing else does.
    fn straight_predecessor(&self, block: Block) -> Option<Block> {
        let body = &*self.body;
        let source = body.predecessors(block).next().filter(|&source| source != block)?;
        let is_straight = body.op(body.terminator(source)) == Op::Br
            && body.successors(source).all(|target| target == block)
            && body.predecessors(block).all(|other| other == source)
            && !body.is_address_taken(block)
            && body.phis(block).all(|phi| sole_incoming(self.module, body, phi).is_some());
        is_straight.then_some(source)
    }

    pub fn merge_into_predecessor(&mut self, block: Block) -> bool {
        // A line of blocks is merged from its head, so that each instruction moves once.
        let (mut line, mut head) = (Blocks::new(), block);
        while let Some(source) = self.straight_predecessor(head).filter(|&source| source != block) {
            line.push(std::mem::replace(&mut head, source));
        }
        for &merged in line.iter().rev() {
            for phi in self.phis(merged) {
                match sole_incoming(self.module, self.body, phi) {
                    Some(value) => self.body.replace(phi, value),
                    None => self.body.erase_with_poison(self.module, phi),
                }
            }
            self.body.erase(self.body.terminator(head));
            self.body.move_tail(self.body.first_non_phi(merged), Place::End(head));
            self.absorb(head, merged);
        }
        !line.is_empty()
    }

    /// Lets `heir` stand for `block` wherever that is named, and deletes `block`.
    fn absorb(&mut self, heir: Block, block: Block) {
        self.body.replace_all_uses(block, heir);
        if self.body.name(heir).is_empty() {
            self.body.take_name(heir, block);
        }
        self.body.erase_block(block);
    }

    /// Where a block leads, if it does nothing else and need not stay.
    fn target_of_empty(&self, block: Block) -> Option<Block> {
        let (body, branch) = (&*self.body, self.body.terminator(block));
        let target = body.as_jump(branch)?;
        let shapes_loop = (self.is_loop_header[block] || self.is_loop_header[target])
            && body.predecessors(block).nth(1).is_some();
        let is_idle = body.first_non_phi(block) == branch
            && self.module.attachments(body.attachments(branch)).is_empty()
            && !(self.settings.keep_loops && shapes_loop);
        is_idle.then_some(target)
    }

    pub fn forward_empty_blocks(&mut self, first: Block) -> bool {
        // Many edges are not handed down a chain block by block: the chain shrinks from its end.
        if self.body.predecessors(first).nth(FEW_EDGES).is_none() {
            return self.forward_if_empty(first);
        }
        let mut seen = FxHashSet::default();
        let chain = std::iter::successors(Some(first), |&block| self.target_of_empty(block));
        let chain: Blocks = chain.take_while(|&block| seen.insert(block)).collect();
        let mut changed = false;
        for block in chain.into_iter().rev() {
            changed |= self.forward_if_empty(block);
        }
        changed
    }

    fn forward_if_empty(&mut self, block: Block) -> bool {
        self.target_of_empty(block).is_some_and(|target| self.forward(block, target))
    }

    /// Sends the edges into `block`, which does nothing, to its successor.
    pub fn forward(&mut self, block: Block, target: Block) -> bool {
        let is_only_way = self.body.single_predecessor(target).is_some();
        let sources = self.predecessors(block);
        if !self.can_forward(block, target, &sources, is_only_way) {
            return false;
        }
        let values = self.body.phi_values(target, block);
        self.body.remove_phi_entries(target, block);
        for (phi, value) in values {
            let entries: Vec<Value> = match self.phi_of(block, value) {
                Some(inner) => self.body.operands(inner).to_vec(),
                None => sources.iter().flat_map(|&source| [value, source.into()]).collect(),
            };
            self.body.push_operands(phi, &entries);
        }
        let first = self.body.first_non_phi(target);
        if is_only_way {
            for phi in self.phis(block) {
                self.body.place(phi, Place::Before(first));
            }
        }
        // A declaration holds wherever it stands; a value only on the paths that passed it.
        for record in
            self.body.records_before(self.body.terminator(block)).to_vec().into_iter().rev()
        {
            if !self.body.op(first).is_pad()
                && (is_only_way || self.body.record(record).kind == RecordKind::Declare)
            {
                self.body.move_record_to_front(record, first);
            }
        }
        self.absorb(target, block);
        true
    }

    fn phi_of(&self, block: Block, value: Value) -> Option<Inst> {
        value
            .as_inst()
            .filter(|&phi| self.body.op(phi) == Op::Phi && self.body.block_of(phi) == block)
    }

    fn can_forward(
        &self,
        block: Block,
        target: Block,
        sources: &[Block],
        is_only_way: bool,
    ) -> bool {
        let body = &*self.body;
        if block == target || block == body.entry() || body.is_address_taken(block) {
            return false;
        }
        let only_feeds_target = |phi| {
            body.uses(phi)
                .all(|used| body.op(used.user) == Op::Phi && body.block_of_use(used) == block)
        };
        let through = body.phi_values(target, block);
        // A source that also has an edge of its own to the target must bring the same values.
        let agrees = |source: Block| {
            body.phi_values(target, source).into_iter().all(|(phi, direct)| {
                let Ok(index) = through.binary_search_by_key(&phi, |entry| entry.0) else {
                    return false;
                };
                let value = through[index].1;
                let inner =
                    self.phi_of(block, value).and_then(|phi| body.incoming_from(phi, source));
                inner.unwrap_or(value) == direct
            })
        };
        let is_plain = |source| !matches!(body.op(body.terminator(source)), Op::CallBr(_));
        (is_only_way || body.phis(block).all(only_feeds_target))
            && sources
                .iter()
                .all(|&source| is_plain(source) && (through.is_empty() || agrees(source)))
    }
}
