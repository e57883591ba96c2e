//! Edits of edges that keep phis and branch weights right.

use corolit_ir::{Block, CondBranch, Inst, Op, Place, Type, Value};
use smallvec::SmallVec;

use super::Simplifier;
use crate::analysis::branches::condition_of;
use crate::scalar::dce::remove_trivially_dead;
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
            self.body.add_incoming(phi, value, source);
        }
    }

    /// Changes a terminator in place. The caller sees to the phis.
    pub fn rewrite(&mut self, terminator: Inst, op: Op, operands: &[Value]) {
        self.body.set_op(terminator, op);
        self.body.set_operands(terminator, operands);
        self.drop_weights(terminator);
    }

    pub fn rewrite_to_branch(&mut self, terminator: Inst, branch: CondBranch) {
        let CondBranch { condition, if_true, if_false } = branch;
        self.rewrite(terminator, Op::Br, &[condition, if_true.into(), if_false.into()]);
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
        let condition = condition_of(self.body, last);
        self.rewrite(last, Op::Br, &[target.into()]);
        if let Some(condition) = condition {
            remove_trivially_dead(self.module, self.body, condition);
        }
    }

    /// Removes a case. The last one takes its place.
    pub fn remove_case(&mut self, switch: Inst, position: usize) {
        let (_, target) = self.body.case(switch, position).expect("the switch has the case");
        self.body.swap_remove_case(switch, position);
        self.drop_weights(switch);
        self.drop_edge(self.body.block_of(switch), target);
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
        let (normal, count) = (self.body.normal_target(last), self.body.operands(last).len());
        // The unwind target is the last operand, and an invoke's other target the one before it.
        self.body.truncate_operands(last, count - 1 - usize::from(normal.is_some()));
        match self.body.op(last) {
            Op::Invoke(call) => {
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
