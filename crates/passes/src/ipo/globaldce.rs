//! `globaldce`: deletes the globals that nothing outside the module can come to use.
//!
//! The members of a comdat stay or go together.

use corolit_ir::{Body, Const, ConstKind, Error, Global, IdMap, Module, Symbol};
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
    let in_body = module.body(global).into_iter().flat_map(Body::constant_operands);
    let (mut found, mut pending, mut seen) = (Vec::new(), Vec::new(), FxHashSet::default());
    let mut visit = |constant: Const, pending: &mut Vec<Const>| match *module.const_kind(constant) {
        ConstKind::Global(other) | ConstKind::BlockAddress(other, _) => found.push(other),
        _ => match module.const_operands(constant) {
            parts if !parts.is_empty() && seen.insert(constant) => pending.extend(parts),
            _ => {}
        },
    };
    module[global].operands().chain(in_body).for_each(|constant| visit(constant, &mut pending));
    while let Some(constant) = pending.pop() {
        visit(constant, &mut pending);
    }
    found
}
