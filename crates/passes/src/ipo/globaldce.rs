//! `globaldce`: deletes the globals that nothing outside the module can come to use. LLVM's is
//! `GlobalDCEPass`.
//!
//! ```text
//! @table = internal global ptr @helper
//! define internal void @helper() { ... }     =>     define void @api() { ret void }
//! define void @api() { ret void }
//! ```

use corolit_ir::{Error, Global, IdMap, Md, Module};

use super::references::{Comdats, is_needed_by_later_tool, mentioned_by};
use crate::Context;

pub(crate) fn run(module: &mut Module, context: &mut Context) -> Result<(), Error> {
    let globals: Vec<Global> = module.globals().collect();
    let mut mentions: IdMap<Global, Vec<Global>> = IdMap::default();
    let found = module.map_each(globals.clone(), |global| mentioned_by(module, global));
    for (&global, found) in globals.iter().zip(found) {
        mentions[global] = found;
    }
    // `!associated` makes a global, such as a sanitizer's record of another, live with that other.
    for &global in &globals {
        if let Some(owner) = associate_of(module, global) {
            mentions[owner].push(global);
        }
    }

    let is_root = |&global: &Global| {
        !module.is_declaration(global)
            && (!module[global].linkage.is_discardable() || is_needed_by_later_tool(module, global))
    };
    let mut pending: Vec<Global> = globals.iter().copied().filter(is_root).collect();
    let mut comdats = Comdats::of(module);
    let mut is_live: IdMap<Global, bool> = IdMap::default();
    while let Some(global) = pending.pop() {
        if !std::mem::replace(&mut is_live[global], true) {
            pending.append(&mut mentions[global]);
            pending.extend(comdats.take_group_of(module, global));
        }
    }
    let dead: Vec<Global> = globals.into_iter().filter(|&global| !is_live[global]).collect();
    context.count("globaldce", "Number of globals deleted", dead.len());
    dead.into_iter().for_each(|global| module.remove_global(global));
    Ok(())
}

fn associate_of(module: &Module, global: Global) -> Option<Global> {
    let node = module.attachment(module[global].attachments, "associated")?;
    match module.node_operands(node).next()? {
        Md::Const(address) => module.as_global(address),
        _ => None,
    }
}
