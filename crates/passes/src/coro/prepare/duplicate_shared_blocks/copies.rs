//! Duplicates some blocks of a body, and repairs SSA form afterwards.

use corolit_ir::{Block, Body, Dominators, Inst, Module, Place};
use rustc_hash::FxHashSet;

use crate::utils::clone::{Cloner, Copied};
use crate::utils::demote::{demote_to_stack, undominated_uses};
use crate::utils::insertion::after_definition;

/// Copies `blocks` to the end of the body. Nothing branches to the copies yet. They branch to each
/// other, or to what `cloner` already maps a block to, or else to the same blocks as the originals.
pub(super) fn duplicate_blocks(body: &mut Body, blocks: &[Block], cloner: &mut Cloner<'_>) {
    for &block in blocks {
        let copy = body.add_block(body.name_with(block, ""), None);
        cloner.map_block(block, copy);
        for inst in body.insts(block).collect::<Vec<_>>() {
            cloner.copy_inst(body, inst, Place::End(copy));
        }
    }
    let copied: FxHashSet<Block> = blocks.iter().copied().collect();
    let keeps_edge = |from, _| copied.contains(&from);
    cloner.connect(body, keeps_edge, |_, _, same| Some(same)).expect("every operand has a value");

    for &from in blocks {
        let copy = cloner.block_of(from).expect("it was copied");
        let shared = body.successors(from).filter(|&to| cloner.block_of(to).is_none());
        for to in shared.collect::<Vec<_>>() {
            for (phi, value) in body.phi_values(to, from) {
                body.push_operands(phi, &[cloner.lookup(value).unwrap_or(value), copy.into()]);
            }
        }
    }
}

/// Demotes each value for the uses that either the original or its copy may reach. The error is a
/// value that cannot be stored.
pub(super) fn join_definitions(
    module: &Module,
    body: &mut Body,
    copies: &[Copied],
) -> Result<(), Inst> {
    let dominators = Dominators::new(body);
    let mut shared = Vec::new();
    for &Copied { original, copy } in copies {
        let mut uses = undominated_uses(body, &dominators, original);
        uses.extend(undominated_uses(body, &dominators, copy));
        if !uses.is_empty() {
            shared.push((original, copy, uses));
        }
    }
    for (original, copy, uses) in shared {
        if !module.is_sized(body.result_type(original)) {
            return Err(original);
        }
        let slot = demote_to_stack(module, body, original.into(), &uses);
        let place = after_definition(module, body, copy.into());
        slot.store(module, body, place, copy.into());
    }
    Ok(())
}
