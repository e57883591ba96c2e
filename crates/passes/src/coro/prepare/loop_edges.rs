//! Puts a block on the edges into and out of each loop that does not suspend, so that a value can be
//! reloaded before the loop and stored after it. This is the part of LLVM's `loop-simplify` that
//! gives a loop its preheader and dedicated exits, for loops with any number of entries.

use corolit_ir::{Body, Op};

use crate::coro::loops::{Edge, Loops};
use crate::coro::shape::Shape;

pub(super) fn split_all(body: &mut Body, shape: &Shape) {
    for Edge { from, to } in Loops::of(body, shape).borders() {
        let branch = body.terminator(from);
        let can_split =
            !body.op(body.first_non_phi(to)).is_pad() && !matches!(body.op(branch), Op::CallBr(_));
        if !can_split || body.single_successor(from).is_some() {
            continue;
        }
        if let Some(index) = body.operands(branch).iter().position(|&operand| operand == to.into())
        {
            body.split_edge(branch, index, "");
        }
    }
}
