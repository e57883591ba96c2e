//! Edits of edges that keep phis and branch weights right.

use corolit_ir::{Block, Inst, Op, Place, Type, Value};
use smallvec::SmallVec;

use super::Simplifier;
use crate::scalar::instsimplify::sole_incoming;

pub(super) type Blocks = SmallVec<[Block; 8]>;
pub(super) type Insts = SmallVec<[Inst; 8]>;

impl Simplifier<'_> {
    pub fn phis(&self, block: Block) -> Insts {
        self.body.phis(block).collect()
    }

    /// Once for each edge.
    pub fn predecessors(&self, block: Block) -> Blocks {
        self.body.predecessors(block).collect()
    }

    /// Tells the phis of `target` that one edge from `source` is going.
    pub fn drop_edge(&mut self, source: Block, target: Block) {
        self.body.remove_phi_entries(target, source);
        for phi in self.phis(target) {
            if let Some(value) = sole_incoming(self.module, self.body, phi) {
                self.body.replace(phi, value);
            }
        }
    }

    /// Tells the phis of `target` of a new edge from `source`, with the values of that from `like`.
    pub fn copy_edge(&mut self, source: Block, like: Block, target: Block) {
        for (phi, value) in self.body.phi_values(target, like) {
            self.body.push_operands(phi, &[value, source.into()]);
        }
    }

    /// Changes a terminator in place. The caller sees to the phis.
    pub fn rewrite(&mut self, terminator: Inst, op: Op, operands: &[Value]) {
        self.body.set_op(terminator, op);
        self.body.set_operands(terminator, operands);
        self.drop_weights(terminator);
    }

    pub fn drop_weights(&mut self, inst: Inst) {
        let old = self.body.attachments(inst);
        if self.module.attachment(old, "prof").is_some() {
            self.body.set_attachments(inst, self.module.with_attachment(old, "prof", None));
        }
    }

    /// Makes a branch or a switch always go to one of its targets.
    pub fn jump(&mut self, block: Block, target: Block) {
        let last = self.body.terminator(block);
        let mut others: Blocks = self.body.successors(block).collect();
        let kept = others.iter().position(|&other| other == target);
        others.remove(kept.expect("the target is a successor"));
        others.into_iter().for_each(|other| self.drop_edge(block, other));
        let condition = self.body.operand(last, 0);
        self.rewrite(last, Op::Br, &[target.into()]);
        crate::scalar::dce::remove_trivially_dead(self.module, self.body, condition);
    }

    /// Removes the case whose target is operand `index`. The last case takes its place.
    pub fn remove_case(&mut self, switch: Inst, index: usize) {
        let (target, end) = (self.body.operand(switch, index), self.body.operands(switch).len());
        if index != end - 1 {
            self.body.set_operand(switch, index - 1, self.body.operand(switch, end - 2));
            self.body.set_operand(switch, index, self.body.operand(switch, end - 1));
        }
        self.body.truncate_operands(switch, end - 2);
        self.drop_weights(switch);
        self.drop_edge(self.body.block_of(switch), target.as_block().expect("a case has a target"));
    }

    /// Replaces `first` and the rest of its block with `unreachable`.
    pub fn end_at(&mut self, first: Inst) {
        let (block, location) = (self.body.block_of(first), self.body.location(first));
        self.body.erase_tail(self.module, first);
        let end = self.body.create(Op::Unreachable, Type::VOID, &[]);
        self.body.place(end, Place::End(block));
        self.body.set_location(end, location);
    }

    /// Makes the terminator of `block` leave exceptions to the caller.
    pub fn drop_unwind_edge(&mut self, block: Block) {
        let last = self.body.terminator(block);
        let Some(pad) = self.body.unwind_target(last) else { return };
        let count = self.body.operands(last).len();
        self.body.truncate_operands(last, count - 1);
        match self.body.op(last) {
            Op::Invoke(call) => {
                let normal = self.body.operand(last, count - 2).as_block();
                self.body.truncate_operands(last, count - 2);
                self.body.set_op(last, Op::Call(call));
                self.drop_weights(last);
                let branch = self.body.append_branch(block, normal.expect("an invoke returns"));
                self.body.set_location(branch, self.body.location(last));
            }
            Op::CatchSwitch(_) => self.body.set_op(last, Op::CatchSwitch(false)),
            _ => {}
        }
        self.drop_edge(block, pad);
    }
}
