//! Says which way the dispatch of `.resume` goes in the commonest coroutine of all: one that starts
//! suspended, and then suspends in a loop.
//!
//! Both cases of its dispatch lead to the loop's body. Unless it is told that the first happens only
//! once, LLVM computes both on every resume and selects one.

use corolit_ir::{Block, Body, Inst, Md, Module, Type, flood};

use crate::analysis::scc_order::SccOrder;
use crate::coro::shape::Shape;

/// The weights that Clang gives to `[[likely]]`.
const LIKELY: i128 = 2000;
const UNLIKELY: i128 = 1;

/// The number of the suspend in the loop, if the coroutine has this form.
pub(super) fn usual_suspend(module: &Module, body: &Body, shape: &Shape) -> Option<usize> {
    let resumable = shape.suspends.iter().enumerate().filter(|(_, suspend)| !suspend.is_final);
    let [first, second] = resumable.collect::<Vec<_>>()[..] else { return None };
    let order = SccOrder::new(body);
    let is_in_loop = |block: Block| order.is_in_cycle(block);
    let ((usual, _), (_, once)) = match [first, second].map(|(_, it)| body.block_of(it.inst)) {
        [a, b] if is_in_loop(a) && !is_in_loop(b) => (first, second),
        [a, b] if is_in_loop(b) && !is_in_loop(a) => (second, first),
        _ => return None,
    };

    // LLVM would not inline the calls of a way that is marked as rare, so there must be none.
    let start = once.targets(module, body)?.resumed;
    let leads_to_loop =
        flood([body.block_of(shape.suspends[usual].inst)], |it| body.predecessors(it));
    let on_the_way = flood([start], |it| body.successors(it).filter(move |_| !is_in_loop(it)));
    let is_real_call =
        |it: Inst| body.op(it).as_call().is_some() && body.intrinsic(module, it).is_none();
    let mut way =
        body.blocks().filter(|&it| on_the_way[it] && leads_to_loop[it] && !is_in_loop(it));
    let has_calls = way.any(|block| body.insts(block).any(is_real_call));
    (leads_to_loop[start] && !has_calls).then_some(usual)
}

/// Attaches weights to the dispatch, by which it nearly always goes to `usual`.
pub(super) fn weigh(module: &Module, body: &mut Body, dispatch: Inst, usual: Block) {
    let mut operands = vec![module.md_string("branch_weights")];
    for target in body.successors(body.block_of(dispatch)) {
        let weight = if target == usual { LIKELY } else { UNLIKELY };
        operands.push(Md::Const(module.int(Type::I32, weight)));
    }
    let weights = module.list_node(None, operands);
    body.set_attachments(dispatch, module.attach(&[(module.symbol("prof"), weights)]));
}
