//! `globaldce`: deletes the globals that nothing outside the module can come to use.
//!
//! The members of a comdat stay or go together.

use corolit_ir::{Const, ConstKind, Error, Global, IdMap, Module, Symbol};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::Context;

pub(crate) fn run(module: &mut Module, _: &mut Context) -> Result<(), Error> {
    let globals: Vec<Global> = module.globals().collect();
    let mut mentions: IdMap<Global, Vec<Global>> = IdMap::default();
    let mut comdats: FxHashMap<Symbol, Vec<Global>> = FxHashMap::default();
    let found = module.map_each(globals.clone(), |global| mentioned_by(module, global));
    for (&global, found) in globals.iter().zip(found) {
        mentions[global] = found;
        if let Some(comdat) = module[global].comdat {
            comdats.entry(comdat).or_default().push(global);
        }
    }

    let is_root = |&g: &Global| !module.is_declaration(g) && !module[g].linkage.is_discardable();
    let mut pending: Vec<Global> = globals.iter().copied().filter(is_root).collect();
    let mut is_live: IdMap<Global, bool> = IdMap::default();
    while let Some(global) = pending.pop() {
        if !std::mem::replace(&mut is_live[global], true) {
            pending.append(&mut mentions[global]);
            pending
                .extend(module[global].comdat.and_then(|c| comdats.remove(&c)).unwrap_or_default());
        }
    }
    globals.into_iter().filter(|&g| !is_live[g]).for_each(|dead| module.remove_global(dead));
    Ok(())
}

/// The globals that one names, in its code or its initialiser.
pub(super) fn mentioned_by(module: &Module, global: Global) -> Vec<Global> {
    let mut pending: Vec<Const> = module[global].operands().collect();
    if let Some(body) = module.body(global) {
        let operands = body.all_insts().flat_map(|inst| body.operands(inst));
        pending.extend(operands.filter_map(|operand| operand.as_const()));
    }
    let (mut found, mut seen) = (Vec::new(), FxHashSet::default());
    while let Some(constant) = pending.pop() {
        match (module.const_kind(constant), module.const_operands(constant)) {
            (&ConstKind::Global(other) | &ConstKind::BlockAddress(other, _), _) => {
                found.push(other)
            }
            (_, parts) if !parts.is_empty() && seen.insert(constant) => pending.extend(parts),
            _ => {}
        }
    }
    found
}
