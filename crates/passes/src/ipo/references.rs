//! What keeps a global in a module: a mention, its comdat, or a tool that has yet to run.

use corolit_ir::{Body, Const, ConstKind, Global, GlobalKind, Module, Symbol};
use rustc_hash::{FxHashMap, FxHashSet};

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

/// The members of each comdat. The linker takes or drops them together.
pub(super) struct Comdats(FxHashMap<Symbol, Vec<Global>>);

impl Comdats {
    pub fn of(module: &Module) -> Self {
        let mut members: FxHashMap<Symbol, Vec<Global>> = FxHashMap::default();
        for global in module.globals() {
            if let Some(comdat) = comdat_of(module, global) {
                members.entry(comdat).or_default().push(global);
            }
        }
        Self(members)
    }

    /// The members of a global's comdat. Empty if it is in none.
    pub fn group_of(&self, module: &Module, global: Global) -> &[Global] {
        comdat_of(module, global).and_then(|comdat| self.0.get(&comdat)).map_or(&[], Vec::as_slice)
    }

    /// Like [`Self::group_of`], but only the first time for each comdat.
    pub fn take_group_of(&mut self, module: &Module, global: Global) -> Vec<Global> {
        comdat_of(module, global).and_then(|comdat| self.0.remove(&comdat)).unwrap_or_default()
    }
}

/// An alias is in the comdat of the object that it points into.
fn comdat_of(module: &Module, mut global: Global) -> Option<Symbol> {
    /// Ends a cycle of aliases, which the verifier lets through.
    const MAX_ALIASES: usize = 256;
    for _ in 0..MAX_ALIASES {
        if !matches!(module[global].kind, GlobalKind::Alias(_)) {
            return module[global].comdat;
        }
        global = *mentioned_by(module, global).first()?;
    }
    None
}

/// Whether LLVM's coverage instrumentation reads a global. LLVM runs that before it deletes
/// anything, and here it comes afterwards.
pub(super) fn is_needed_by_later_tool(module: &Module, global: Global) -> bool {
    let Some(body) = module.body(global) else {
        return module.global_name(global) == b"__llvm_coverage_names";
    };
    let is_counter = |constant| {
        module
            .as_global(constant)
            .is_some_and(|it| module.global_name(it).starts_with(b"llvm.instrprof."))
    };
    !module.named_metadata("llvm.gcov").is_empty() || body.constant_operands().any(is_counter)
}
