//! The rules on where instructions stand, and how control and values reach them.

use smallvec::SmallVec;

use super::{Verdict, Verifier, require};
use crate::{Block, Dominators, Id, Inst, Op, Use, Value};

impl Verifier<'_> {
    pub fn position(&self, inst: Inst) -> Verdict {
        let (body, op) = (self.body, self.body.op(inst));
        require(
            op.is_terminator() == body.next(inst).is_none(),
            "a block must end with its only terminator",
        )?;
        if body.is_phi(inst) || op.is_pad() {
            let leads = body.previous(inst).is_none_or(|previous| body.is_phi(previous));
            require(leads, "only phis may come before a phi or a pad")?;
            require(
                !op.is_pad() || body.block_of(inst) != body.entry(),
                "nothing can unwind to a pad in the entry block",
            )?;
        }
        if op.is_pad() || matches!(op, Op::Resume) {
            require(
                self.module.function(self.function).personality.is_some(),
                "the function needs a personality",
            )?;
        }
        Ok(())
    }

    pub fn edges(&self, inst: Inst) -> Verdict {
        let (body, op) = (self.body, self.body.op(inst));
        if body.is_phi(inst) {
            return self.phi(inst);
        }
        if !op.is_terminator() {
            return Ok(());
        }
        let last = body.operands(inst).len().wrapping_sub(1);
        let targets =
            body.operands(inst).iter().enumerate().filter_map(|(i, v)| Some((i, v.as_block()?)));
        for (index, target) in targets {
            require(target != body.entry(), "nothing may branch to the entry block")?;
            let pad = self.pad_of(target);
            let fits = match op {
                _ if index == last && body.unwind_target(inst).is_some() => {
                    pad.is_some_and(|pad| {
                        pad != Op::CatchPad && (pad != Op::LandingPad || op.as_call().is_some())
                    })
                }
                Op::CatchSwitch(_) => pad == Some(Op::CatchPad),
                _ => pad.is_none(),
            };
            require(fits, "unwinding must lead to a fitting pad, and nothing else may")?;
        }
        Ok(())
    }

    fn pad_of(&self, block: Block) -> Option<Op> {
        Some(self.body.op(self.body.first_non_phi(block))).filter(|op| op.is_pad())
    }

    fn phi(&self, phi: Inst) -> Verdict {
        let body = self.body;
        let mut incoming: SmallVec<[(Value, Block); 8]> = body.incoming(phi).collect();
        let mut predecessors: SmallVec<[Block; 8]> =
            body.predecessors(body.block_of(phi)).collect();
        incoming.sort_unstable_by_key(|entry| entry.1.index());
        predecessors.sort_unstable();
        require(
            incoming.iter().map(|entry| entry.1).eq(predecessors),
            "a phi needs one entry for each edge into its block",
        )?;
        let agrees =
            incoming.windows(2).all(|pair| pair[0].1 != pair[1].1 || pair[0].0 == pair[1].0);
        require(agrees, "a phi has two values for one predecessor")
    }

    pub fn dominance(&self, dominators: &Dominators, user: Inst) -> Verdict {
        let mut operands = self.body.operands(user).iter().enumerate();
        let available = operands.all(|(index, &value)| {
            value.as_inst().is_none()
                || dominators.is_available(self.body, value, Use { user, index })
        });
        require(available, "an operand's definition does not dominate this use")
    }
}
