//! Passes that look across functions.

pub(crate) mod attributes;
pub(crate) mod call_graph;
pub(crate) mod globaldce;
pub(crate) mod inline;
mod references;
mod wrappers;

use corolit_ir::{AttrKind, Global, Linkage, Module};

/// Whether a call runs the very code that this module has for `function`.
///
/// The linker may pick another copy of an `odr` function. That has the same source but was
/// optimised apart, and may throw or keep a pointer where this one no longer does. So such a body
/// may be inlined, and nothing may be concluded from it.
pub(crate) fn is_exact(module: &Module, function: Global) -> bool {
    use Linkage::{AvailableExternally, LinkOnceOdr, WeakOdr};
    // The optimiser treats a call of a replaced `operator new` as one of the library's.
    let is_replacement = module.function_has(function, AttrKind::NoBuiltin);
    !module.is_interposable(function)
        && !matches!(module[function].linkage, AvailableExternally | LinkOnceOdr | WeakOdr)
        && !module.function_has(function, AttrKind::NoIpa)
        && !is_replacement
}
