//! The spellings that a module may choose, whatever its [`Release`].

use crate::{Attr, AttrKind, Global, Module, Release};

/// LLVM 14's mark of a coroutine that is not split yet.
pub(crate) const PRESPLIT_STRING: &str = "coroutine.presplit";

/// The spellings that one module uses.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Dialect {
    /// Pointers have pointee types. Passes and the interpreter do not take such a module: read
    /// it with [`ReadOptions::opaque_pointers`](crate::ReadOptions).
    pub typed_pointers: bool,
    /// Debug records are printed as calls of `llvm.dbg.*`.
    pub debug_intrinsics: bool,
}

/// The mark of an unsplit coroutine.
impl Module {
    /// Whether a function is marked as a coroutine that is not split yet.
    pub fn is_presplit_coroutine(&self, function: Global) -> bool {
        let attrs = self.function_attributes(function).function;
        self.has_attr(attrs, AttrKind::PresplitCoroutine)
            || self.string_attr(attrs, PRESPLIT_STRING).is_some()
    }

    /// Sets or clears that mark, as the module's release spells it.
    pub fn set_presplit_coroutine(&mut self, function: Global, is_presplit: bool) {
        if self.is_presplit_coroutine(function) == is_presplit {
            return;
        }
        let string = self.symbol(PRESPLIT_STRING);
        let mark = if self.release < Release::LLVM_15 {
            Attr::String(string, self.symbol("0"))
        } else {
            Attr::Flag(AttrKind::PresplitCoroutine)
        };
        let is_other = |attr: &Attr| match *attr {
            Attr::String(key, _) => key != string,
            _ => attr.kind() != Some(AttrKind::PresplitCoroutine),
        };
        let attrs = self.edit_attributes(self.function(function).attrs, |attributes| {
            let others = self.attrs(attributes.function).iter().copied().filter(is_other);
            attributes.function = self.attr_set(others.chain(is_presplit.then_some(mark)));
        });
        self.function_mut(function).attrs = attrs;
    }
}
