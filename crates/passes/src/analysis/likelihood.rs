//! Which edges a program is expected not to take. It is the small part of LLVM's
//! `BranchProbabilityInfo` that rests on what the source or a profile says.

use corolit_ir::{AttrKind, Block, Body, Inst, IntPredicate, Intrinsic, Md, Module, Op, Value};

use super::branches::{condition_of, target_for};

/// An edge that is taken less than once in so many times is unlikely.
const RARE: u64 = 100;

/// False for the way of an exception, to a `cold` call, and against `llvm.expect` or the weights.
pub(crate) fn is_likely_edge(module: &Module, body: &Body, from: Block, to: Block) -> bool {
    let branch = body.terminator(from);
    if body.unwind_target(branch) == Some(to) {
        return false;
    }
    let Some(condition) = condition_of(body, branch) else { return true };
    if let Some(expected) = expected_value(module, body, condition) {
        return target_for(module, body, branch, expected) == Some(to);
    }
    !is_rare_by_weights(module, body, branch, to) && !calls_cold_function(module, body, to)
}

/// What `llvm.expect` says of a condition, or of a number that the condition compares with zero.
fn expected_value(module: &Module, body: &Body, condition: Value) -> Option<i128> {
    let expected = |value: Value| {
        let call = value.as_inst()?;
        match (body.intrinsic(module, call)?, body.call_args(call)) {
            (Intrinsic::Expect, &[_, expected]) => module.as_signed(expected),
            _ => None,
        }
    };
    let inst = condition.as_inst()?;
    match (body.op(inst), body.operands(inst)) {
        (Op::ICmp(IntPredicate::Ne), &[left, right]) if module.is_zero(right) => {
            Some((expected(left)? != 0).into())
        }
        _ => expected(condition),
    }
}

fn is_rare_by_weights(module: &Module, body: &Body, branch: Inst, to: Block) -> bool {
    let Some(profile) = module.attachment(body.attachments(branch), "prof") else { return false };
    let weights = module.node_operands(profile).filter_map(|operand| match operand {
        Md::Const(weight) => module.as_u64(weight),
        _ => None,
    });
    let (mut own, mut total) = (0_u64, 0_u64);
    for (target, weight) in body.successors(body.block_of(branch)).zip(weights) {
        total = total.saturating_add(weight);
        if target == to {
            own = own.saturating_add(weight);
        }
    }
    own.saturating_mul(RARE) < total
}

fn calls_cold_function(module: &Module, body: &Body, block: Block) -> bool {
    body.insts(block)
        .any(|it| body.op(it).as_call().is_some() && body.call_has(module, it, AttrKind::Cold))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::analysis::testing::check;

    #[test]
    fn hints_and_weights_and_cold_calls_make_an_edge_unlikely() {
        let text = "
            declare void @panic() cold
            define void @f(i1 %c) {
            entry:
              %hint = call i1 @llvm.expect.i1(i1 %c, i1 false)
              br i1 %hint, label %hinted, label %second
            second: br i1 %c, label %third, label %weighed, !prof !0
            third: br i1 %c, label %cold, label %usual
            hinted: ret void
            weighed: ret void
            cold:
              call void @panic()
              ret void
            usual: ret void
            }
            !0 = !{!\"branch_weights\", i32 2000, i32 1}";
        check(text, "hinted weighed cold", |f| {
            let is_unlikely = |&to: &Block| {
                f.body.predecessors(to).any(|it| !is_likely_edge(f.module, f.body, it, to))
            };
            f.names(f.body.blocks().filter(is_unlikely))
        });
    }
}
