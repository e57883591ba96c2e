//! `jump-threading`: leads an edge past a branch that the edge's own phi value decides. It is the
//! simplest case of LLVM's pass of that name.
//!
//! ```text
//! cleanup:                                          cleanup.thread:     ; from %destroyed
//!   %to = phi i32 [ 0, %resumed ], [ 2, %destroyed ]    br label %leave
//!   %stay = icmp eq i32 %to, 0                 =>   cleanup:            ; from %resumed
//!   br i1 %stay, label %next, label %leave            ...
//! ```
//!
//! Clang runs every exit from a scope through such a block. Until that is undone, a coroutine seems
//! to go on after it is destroyed, and to return without having freed its frame.
//!
//! A value of the block that is used further on goes through a stack slot, for `mem2reg` to promote.

use corolit_ir::{
    Block, Body, Const, Error, Global, IdMap, Inst, Intrinsic, Module, Op, Place, Use, Value,
};
use indexmap::IndexMap;

use super::instsimplify::simplify;
use crate::analysis::branches::{condition_of, constant_target};
use crate::analysis::implicit_unwind::ImplicitUnwindEdge;
use crate::context::Context;
use crate::utils::branches::fold_branch;
use crate::utils::clone::{Cloner, Copied};
use crate::utils::demote::demote_to_stack;
use crate::utils::final_suspend::keeping_final_suspend;

/// The most instructions of a block that is copied, its phis included.
const MAX_SIZE: usize = 12;

/// The most copies that are made of one block.
const MAX_COPIES: usize = 8;

pub(crate) fn run(
    module: &Module,
    function: Global,
    body: &mut Body,
    _: &Context,
) -> Result<(), Error> {
    if body.blocks().any(|block| deciding_phi(module, body, block).is_some()) {
        let edge = ImplicitUnwindEdge::of(module, function, body);
        keeping_final_suspend(module, body, edge, |body| thread_all(module, function, body));
    }
    Ok(())
}

fn thread_all(module: &Module, function: Global, body: &mut Body) {
    let order = body.reverse_postorder();
    // To thread past a loop's header would give the loop a second entry.
    let mut is_passed: IdMap<Block, bool> = IdMap::default();
    let mut is_header: IdMap<Block, bool> = IdMap::default();
    for &block in &order {
        is_passed[block] = true;
        for target in body.successors(block) {
            is_header[target] |= is_passed[target];
        }
    }
    // In this order, a constant that one copy hands on decides the next block too.
    for block in order.into_iter().filter(|&block| !is_header[block]) {
        if let Some(phi) = deciding_phi(module, body, block) {
            thread(module, function, body, phi);
        }
    }
    body.remove_unreachable_blocks(module);
}

/// The phi that a block branches on, directly or by comparing it with a constant, if it has a
/// constant on some edge and the block can be copied.
fn deciding_phi(module: &Module, body: &Body, block: Block) -> Option<Inst> {
    body.phis(block).next()?;
    let condition = condition_of(body, body.terminator(block))?.as_inst()?;
    let phi = match (body.op(condition), body.operands(condition)) {
        (Op::ICmp(_), &[Value::Inst(left), Value::Const(_)]) => left,
        _ => condition,
    };
    let can_copy = |inst: Inst| match body.op(inst) {
        Op::Call(_) => body.intrinsic(module, inst).is_some_and(Intrinsic::is_lifetime_marker),
        op => !op.is_pad() && !matches!(op, Op::Alloca(..)),
    };
    let is_candidate = matches!(body.op(phi), Op::Phi)
        && body.block_of(phi) == block
        && body.block_of(condition) == block
        && !body.is_address_taken(block)
        && body.insts(block).nth(MAX_SIZE).is_none()
        && body.insts(block).all(can_copy)
        && body.incoming(phi).any(|(value, _)| module.as_u64(value).is_some());
    is_candidate.then_some(phi)
}

fn thread(module: &Module, function: Global, body: &mut Body, phi: Inst) {
    let block = body.block_of(phi);
    let mut sources: IndexMap<Const, Vec<Block>> = IndexMap::new();
    for (value, source) in body.incoming(phi) {
        let is_plain =
            matches!(body.op(body.terminator(source)), Op::Br | Op::Switch | Op::Invoke(_));
        if let (Value::Const(constant), true) = (value, is_plain && module.as_u64(value).is_some())
        {
            sources.entry(constant).or_default().push(source);
        }
    }
    // Taken before the copies add their own uses.
    let mut used_further_on = Vec::new();
    for inst in body.insts(block) {
        let uses: Vec<Use> =
            body.uses(inst).filter(|&used| body.block_of_use(used) != block).collect();
        if !uses.is_empty() {
            used_further_on.push((inst, uses));
        }
    }
    for (inst, uses) in used_further_on {
        // The store is in the block, and so is copied with it.
        demote_to_stack(module, body, inst.into(), &uses);
    }
    for (constant, sources) in sources.into_iter().take(MAX_COPIES) {
        let copy = copy_for(module, function, body, phi, constant, &sources);
        if let Some(target) = constant_target(module, body, body.terminator(copy)) {
            fold_branch(body, copy, target);
        }
    }
}

/// Gives the edges from `sources`, on which `deciding` is `constant`, a copy of its block.
fn copy_for(
    module: &Module,
    function: Global,
    body: &mut Body,
    deciding: Inst,
    constant: Const,
    sources: &[Block],
) -> Block {
    let block = body.block_of(deciding);
    let copy = body.add_block(body.name_with(block, ".thread"), Some(block));
    let mut cloner = Cloner::in_place();
    cloner.map_inst(deciding, constant);
    for phi in body.phis(block).filter(|&phi| phi != deciding).collect::<Vec<_>>() {
        let own = body.create(Op::Phi, body.result_type(phi), &[]);
        body.place(own, Place::End(copy));
        cloner.map_inst(phi, own);
    }
    for &source in sources {
        for (phi, value) in body.phi_values(block, source) {
            if let Some(Value::Inst(own)) = cloner.value_of(phi) {
                body.push_operands(own, &[value, source.into()]);
            }
        }
        body.remove_phi_entries(block, source);
        let branch = body.terminator(source);
        let edge = body.operands(branch).iter().position(|&operand| operand == block.into());
        body.set_operand(branch, edge.expect("the phi has an entry for each edge"), copy);
    }

    for inst in body.insts(block).filter(|&it| !matches!(body.op(it), Op::Phi)).collect::<Vec<_>>()
    {
        cloner.copy_inst(body, inst, Place::End(copy));
    }
    cloner.connect(body, |_, _| true, |_, _, same| Some(same)).expect("every operand has a value");
    for target in body.successors(block).collect::<Vec<_>>() {
        for (phi, value) in body.phi_values(target, block) {
            body.push_operands(phi, &[cloner.lookup(value).unwrap_or(value), copy.into()]);
        }
    }
    for &Copied { original, copy } in cloner.copies() {
        for id in body.records_before(original).to_vec() {
            let mut record = body.record(id).clone();
            for value in &mut record.values {
                *value = cloner.lookup(*value).unwrap_or(*value);
            }
            body.add_record(record, copy);
        }
    }
    let branch = body.terminator(copy);
    if let Some(Value::Inst(test)) = condition_of(body, branch)
        && let Some(known) = simplify(module, function, body, test)
    {
        body.replace(test, known);
    }
    copy
}
