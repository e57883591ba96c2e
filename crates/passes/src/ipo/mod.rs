//! Passes that look across functions.

pub(crate) mod attributes;
pub(crate) mod call_graph;
pub(crate) mod globaldce;
pub(crate) mod inline;
mod wrappers;

use corolit_ir::{Global, Linkage, Module};

/// The attributes that say which instructions a function may be compiled to.
const TARGET_KEYS: [&str; 2] = ["target-cpu", "target-features"];

/// Whether a call runs the very code that this module has for `function`.
///
/// The linker may pick another copy of an `odr` function. That has the same source but was
/// optimised apart, and may throw or keep a pointer where this one no longer does. So such a body
/// may be inlined, and nothing may be concluded from it.
pub(crate) fn is_exact(module: &Module, function: Global) -> bool {
    use Linkage::{AvailableExternally, LinkOnceOdr, WeakOdr};
    let linkage = module[function].linkage;
    !linkage.is_interposable() && !matches!(linkage, AvailableExternally | LinkOnceOdr | WeakOdr)
}
