//! Recomputes cheap values after a suspend, so that they need no room in the frame.

use corolit_ir::{BinaryOp, Block, Body, Inst, Module, Op, Place, Value};
use rustc_hash::FxHashMap;

use super::flow::Flow;
use crate::coro::edit::{set_use, start_of};
use crate::scalar::instsimplify::is_thread_dependent;

/// The most instructions that are repeated for one value, which keeps the code's growth linear.
const MAX_CHAIN: usize = 24;

/// With `only_if_smaller`, a value is kept when its operands would take more room than it does.
pub(super) fn rematerialize(
    module: &Module,
    body: &mut Body,
    flow: &mut Flow,
    begin: Inst,
    only_if_smaller: bool,
) {
    let candidates: Vec<Inst> = body.all_insts().filter(|&inst| is_cheap(body, inst)).collect();
    let mut copies: FxHashMap<(Inst, Block), Inst> = FxHashMap::default();
    for inst in candidates.into_iter().rev() {
        let uses = flow.stale_uses(body, inst.into());
        if uses.is_empty() {
            continue;
        }
        let Some((chain, inputs)) = expression(body, inst) else { continue };
        // After the suspend, the address of a thread-local variable may be another thread's.
        if chain.iter().flat_map(|&it| body.operands(it)).any(|&it| is_thread_dependent(module, it))
        {
            continue;
        }
        let is_free = |input: Value| {
            input.as_inst().is_some_and(|i| i == begin || matches!(body.op(i), Op::Alloca(..)))
        };
        if only_if_smaller {
            let crossed = flow.live_range(body, inst.into()).suspends;
            let mut is_kept_anyway = |input| {
                let own = flow.live_range(body, input).suspends;
                crossed.iter().all(|suspend| own.binary_search(suspend).is_ok())
            };
            let added =
                inputs.iter().copied().filter(|&input| !is_free(input) && !is_kept_anyway(input));
            let size = |value| module.alloc_size(body.type_of(module, value));
            if added.map(size).sum::<u64>() >= size(inst.into()) {
                continue;
            }
        }
        for used in uses {
            let block = body.block_of_use(used);
            let copy = *copies.entry((inst, block)).or_insert_with(|| {
                let place = start_of(module, body, block);
                repeat(body, &chain, place)
            });
            set_use(body, used, copy.into());
        }
    }
}

/// Copies a chain of instructions. Returns the copy of the last.
fn repeat(body: &mut Body, chain: &[Inst], mut place: Place) -> Inst {
    let mut copies: Vec<Inst> = Vec::with_capacity(chain.len());
    for &original in chain {
        let copy = body.duplicate(original);
        body.place(copy, place);
        body.set_name(copy, body.name_with(original, ""));
        for index in 0..body.operands(copy).len() {
            let operand = body.operand(copy, index);
            if let Some(inner) = chain.iter().position(|&inner| operand == inner.into()) {
                body.set_operand(copy, index, copies[inner]);
            }
        }
        copies.push(copy);
        place = Place::After(copy);
    }
    *copies.last().expect("a chain ends with its root")
}

fn is_cheap(body: &Body, inst: Inst) -> bool {
    match body.op(inst) {
        Op::Binary(op) => {
            !matches!(op, BinaryOp::UDiv | BinaryOp::SDiv | BinaryOp::URem | BinaryOp::SRem)
        }
        Op::Cast(_) | Op::Gep(_) | Op::ICmp(_) | Op::FCmp(_) | Op::Select => true,
        _ => false,
    }
}

/// The cheap instructions that compute `root`, operands first, and the other values that they need.
fn expression(body: &Body, root: Inst) -> Option<(Vec<Inst>, Vec<Value>)> {
    fn visit(
        body: &Body,
        value: Value,
        depth: usize,
        found: &mut (Vec<Inst>, Vec<Value>),
    ) -> Option<()> {
        match value.as_inst().filter(|&inst| is_cheap(body, inst)) {
            Some(inst) if found.0.contains(&inst) => {}
            Some(_) if depth + found.0.len() >= MAX_CHAIN => return None,
            Some(inst) => {
                body.operands(inst)
                    .iter()
                    .try_for_each(|&operand| visit(body, operand, depth + 1, found))?;
                found.0.push(inst);
            }
            None if value.is_local() && !found.1.contains(&value) => found.1.push(value),
            None => {}
        }
        Some(())
    }
    let mut found = Default::default();
    visit(body, root.into(), 0, &mut found).map(|()| found)
}
