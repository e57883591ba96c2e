//! Puts a block on every edge into a phi, so that whatever an edge needs has a place.

use corolit_ir::{Block, Body, Cursor, Id, Inst, Module, Op, Place, Type, Use};

use super::edit::repair_dominance;

/// Returns the new blocks.
pub(super) fn separate(module: &Module, body: &mut Body) -> Vec<Block> {
    let (first_new, mut has_hub) = (body.block_capacity(), false);
    for block in body.blocks().collect::<Vec<_>>() {
        has_hub |= separate_edges_into(module, body, block);
    }
    let edges = (first_new..body.block_capacity()).map(Block::from_index).collect();
    if has_hub {
        repair_dominance(module, body);
    }
    edges
}

/// Returns whether the edges now pass through one hub, which may cut values off from their uses.
fn separate_edges_into(module: &Module, body: &mut Body, block: Block) -> bool {
    let phis: Vec<Inst> = body.phis(block).collect();
    if phis.is_empty() {
        return false;
    }
    if body.single_predecessor(block).is_some() {
        phis.into_iter().for_each(|phi| body.replace(phi, body.operand(phi, 0)));
        return false;
    }
    let pad = body.first_non_phi(block);
    if body.op(pad) == Op::CatchPad {
        return false;
    }
    let edges: Vec<Use> =
        body.uses(block).filter(|edge| body.op(edge.user).is_terminator()).collect();
    // All ways out of one funclet must lead to the same pad, so they cannot be told apart.
    let leaves_funclet = |edge: &Use| {
        body.op(edge.user).as_call().is_none()
            || body.call_bundles(module, edge.user).any(|(tag, _)| tag == b"funclet")
    };
    if body.op(pad).is_pad() && edges.iter().any(leaves_funclet) {
        let has_hub = body.op(pad) == Op::CleanupPad;
        if has_hub {
            dispatch_after_pad(module, body, pad, &edges);
        }
        return has_hub;
    }
    let exception = (body.op(pad) == Op::LandingPad).then(|| {
        let merged = body.create(Op::Phi, body.result_type(pad), &[]);
        body.place(merged, Place::Before(pad));
        body.take_name(merged, pad);
        body.replace_all_uses(pad, merged);
        merged
    });
    for edge in edges {
        let source = body.block_of(edge.user);
        let name = [body.name(block), b".from.", body.name(source)].concat();
        let middle = body.split_edge(edge.user, edge.index, name);
        let branch = body.terminator(middle);
        if let Some(exception) = exception {
            let copy = body.duplicate(pad);
            body.place(copy, Place::Before(branch));
            body.push_operands(exception, &[copy.into(), middle.into()]);
        } else if body.op(pad).is_pad() {
            let parent = body.operand(pad, 0);
            let cleanup = Cursor::new(module, body, Place::Before(branch)).emit(
                Op::CleanupPad,
                Type::TOKEN,
                &[parent],
                "",
            );
            body.set_op(branch, Op::CleanupRet);
            body.set_operands(branch, &[cleanup.into(), block.into()]);
        }
        if body.op(pad).is_pad() {
            body.place_block(middle, Some(block));
        }
    }
    if exception.is_some() {
        body.erase(pad);
    }
    false
}

/// Moves a pad to a block of its own, which then asks which of `edges` was taken, and goes on
/// through a block for each.
fn dispatch_after_pad(module: &Module, body: &mut Body, pad: Inst, edges: &[Use]) {
    let block = body.block_of(pad);
    let hub = body.add_block(body.name_with(block, ".corodispatch"), Some(block));
    let nowhere = body.add_block("unreachable", None);
    Cursor::new(module, body, Place::End(nowhere)).unreachable();
    let ty = if edges.len() <= 128 { Type::I8 } else { Type::I32 };
    let mut cursor = Cursor::new(module, body, Place::End(hub));
    let origin = cursor.emit(Op::Phi, ty, &[], "");
    let switch = cursor.emit(Op::Switch, Type::VOID, &[origin.into(), nowhere.into()], "");
    body.place(pad, Place::Before(switch));
    for (edge, number) in edges.iter().zip(0..) {
        let (source, case) = (body.block_of(edge.user), module.int(ty, number).into());
        let name = [body.name(block), b".from.", body.name(source)].concat();
        let middle = body.add_block(name, Some(block));
        body.append_branch(middle, block);
        body.rename_edge(block, source, middle);
        body.set_operand(edge.user, edge.index, hub);
        body.push_operands(origin, &[case, source.into()]);
        body.push_operands(switch, &[case, middle.into()]);
    }
}

/// Passes each value on an edge of its own through a phi, as LLVM leaves it. That keeps the edge
/// from being folded away, and tests match on it.
pub(super) fn pin(module: &Module, body: &mut Body, edges: &[Block]) {
    for &edge in edges {
        let (Some(source), Some(target)) =
            (body.single_predecessor(edge), body.single_successor(edge))
        else {
            continue;
        };
        for entry in body
            .uses(edge)
            .filter(|used| body.op(used.user) == Op::Phi)
            .collect::<Vec<_>>()
            .into_iter()
            .rev()
        {
            let value = body.operand(entry.user, entry.index - 1);
            if value.as_inst().is_none_or(|inst| body.block_of(inst) != edge) {
                let (ty, name) = (
                    body.result_type(entry.user),
                    [body.name(value), b".", body.name(target)].concat(),
                );
                let pinned = Cursor::new(module, body, Place::Start(edge)).emit(
                    Op::Phi,
                    ty,
                    &[value, source.into()],
                    name,
                );
                body.set_operand(entry.user, entry.index - 1, pinned);
            }
        }
    }
}
