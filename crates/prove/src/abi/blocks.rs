//! `llvm.coro.alloca.*`. The result may take such a block from the stack or from the heap, and then
//! gives it back in the same way.
//!
//! ```text
//! coro.alloca.alloc(n)    %top = stacksave; alloca i8, n    or    call @allocate(n)
//! coro.alloca.free        stackrestore(%top)                or    call @deallocate(p)
//! ```
//!
//! `%top` is given a term that names the block, so that each release is one effect on that.

use corolit_ir::{CastOp, Intrinsic, Op, Type};

use super::retcon::{ALLOCATOR, DEALLOCATOR};
use crate::execute::{Effect, EffectKind, Operand, Step};
use crate::function::{Register, Side};
use crate::prover::Prover;
use crate::state::{State, Thread};
use crate::term::{Node, Operator, Origin, Term};

impl Prover<'_> {
    pub(super) fn block_intrinsic(&mut self, intrinsic: Intrinsic, args: &[Term]) -> Option<Step> {
        Some(match (intrinsic, args) {
            (Intrinsic::CoroAllocaAlloc, &[size, align]) => {
                self.taking(size, self.terms.as_int(align)? as u64).into()
            }
            (Intrinsic::CoroAllocaGet, &[block]) => Step::Gives(block),
            (Intrinsic::CoroAllocaFree, &[block]) => {
                // The stack is given back on return anyway.
                let is_optional = self.terms.origins(block).contains(&Origin::DynamicStack);
                Effect { is_optional, ..giving_back(block) }.into()
            }
            _ => return None,
        })
    }

    /// What the result's running instruction does, if it stands for the source's on a block.
    pub fn block_in_result(&mut self, state: &State) -> Option<Step> {
        let (function, at) = (state.result.function.clone(), state.result.at);
        let body = function.body;
        let wanted = state.source.running().intrinsic(state.source.at)?;
        if !matches!(wanted, Intrinsic::CoroAllocaAlloc | Intrinsic::CoroAllocaFree) {
            return None;
        }
        if wanted == Intrinsic::CoroAllocaAlloc {
            if function.intrinsic(at) == Some(Intrinsic::StackSave) {
                return Some(Step::DONE);
            } else if let Op::Alloca(Type::I8, align) = body.op(at) {
                // A save that has a value is the source's own, and so is the alloca after it.
                let save = saved_stack(&state.result);
                if save.is_some_and(|save| state.result.values.contains_key(&save)) {
                    return None;
                }
                let size = self.operand(state, Side::Result, 0);
                return Some(
                    Effect { takes_stack: true, ..self.taking(size, align.bytes()) }.into(),
                );
            }
        }
        let &[arg] = &self.arguments(state, Side::Result)[..] else { return None };
        let callee = Some(self.operand(state, Side::Result, 0));
        let is_on_stack = self.terms.origins(arg).contains(&Origin::DynamicStack);
        let effect = match (wanted, function.intrinsic(at)) {
            (Intrinsic::CoroAllocaAlloc, None)
                if callee == self.id_argument(ALLOCATOR) && !self.is_kept_in_buffer(state) =>
            {
                self.taking(arg, self.abi.allocation_align)
            }
            (Intrinsic::CoroAllocaFree, None)
                if !is_on_stack && callee == self.id_argument(DEALLOCATOR) =>
            {
                giving_back(arg)
            }
            (Intrinsic::CoroAllocaFree, Some(Intrinsic::StackRestore)) => giving_back(
                self.terms.operands_of(self.terms.normal(arg), &Operator::StackBefore)?[0],
            ),
            _ => return None,
        };
        Some(effect.into())
    }

    /// Gives the stack pointer that was saved before the result's running `alloca` its term.
    pub fn name_saved_stack(&mut self, result: &mut Thread, block: Term) {
        let top = self.terms.apply(Operator::StackBefore, &[block]);
        result.values.extend(saved_stack(result).map(|save| (save, top)));
    }

    /// The size may have been widened for the allocator.
    fn taking(&mut self, size: Term, align: u64) -> Effect {
        let size = match self.terms.normal_node(size) {
            &Node::Int { value, .. } => self.terms.int(u64::BITS, value),
            Node::Apply(Operator::Cast { op: CastOp::ZExt, .. }, narrow) => narrow[0],
            _ => size,
        };
        Effect { align, ..Effect::new(EffectKind::Take, vec![Operand::inspected(size, None)]) }
    }
}

/// The `llvm.stacksave` that goes with the running `alloca`.
fn saved_stack(result: &Thread) -> Option<Register> {
    let (function, body) = (&result.function, result.function.body);
    let earlier = std::iter::successors(body.previous(result.at), |&it| body.previous(it));
    let mut since_last = earlier.take_while(|&it| !matches!(body.op(it), Op::Alloca(..)));
    since_last.find(|&it| function.intrinsic(it) == Some(Intrinsic::StackSave)).map(Register::Inst)
}

fn giving_back(block: Term) -> Effect {
    Effect::new(EffectKind::GiveBack, vec![Operand::inspected(block, None)])
}
