//! Completes a hand-written module as LLVM 21 does when it reads one.
//!
//! A module that LLVM printed stays in the dialect of the release that printed it. One that a
//! person wrote is of no release, and the checks beside it expect what a recent `opt` makes of it.

use crate::{Attr, AttrKind, AttrSet, Global, Intrinsic, Module};

/// Modernizing.
impl Module {
    /// Respells `nocapture` and gives intrinsics their attributes, unless the module has a
    /// `source_filename`, as all that LLVM prints have, or shows that it is for an old release.
    pub fn modernize_if_hand_written(&mut self) {
        let has_old_end = |&function: &Global| {
            self.intrinsic(function) == Some(Intrinsic::CoroEnd)
                && self.signature(self[function].ty).params.len() < 3
        };
        let functions: Vec<Global> = self.functions().collect();
        if self.source_filename.is_some()
            || self.dialect.llvm_14
            || functions.iter().any(has_old_end)
        {
            return;
        }
        self.dialect.llvm_21 = true;
        for function in functions {
            let known = self.intrinsic(function).and_then(|it| self.intrinsic_attributes(it));
            let params = 0..self.signature(self[function].ty).params.len();
            let has_old_spelling = |index| {
                self.has_attr(self.function_attributes(function).param(index), AttrKind::NoCapture)
            };
            let old: Vec<usize> = params.filter(|&index| has_old_spelling(index)).collect();
            if known.is_none() && old.is_empty() {
                continue;
            }
            let attrs = self.edit_attributes(self.function(function).attrs, |attributes| {
                attributes.function = known.unwrap_or(attributes.function);
                for index in old {
                    let rest = self.without_attrs(attributes.param(index), &[AttrKind::NoCapture]);
                    let none = Attr::Text(AttrKind::Captures, self.symbol("none"));
                    attributes.set_param(index, self.with_attrs(rest, [none]));
                }
            });
            self.function_mut(function).attrs = attrs;
        }
    }

    fn intrinsic_attributes(&self, intrinsic: Intrinsic) -> Option<AttrSet> {
        use AttrKind::*;
        use Intrinsic::*;
        const LEAF: &[AttrKind] = &[NoCallback, NoFree, NoSync, NoUnwind, WillReturn];
        const COPY: &[AttrKind] = &[NoCallback, NoFree, NoUnwind, WillReturn];
        let (flags, memory): (&[AttrKind], _) = match intrinsic {
            CoroAwaitSuspendBool
            | CoroAwaitSuspendHandle
            | CoroAwaitSuspendVoid
            | CoroDestroy
            | CoroResume => (&[], None),
            CoroAlign | CoroFrame | CoroNoop | CoroPrepareAsync | CoroPrepareRetcon
            | CoroPromise | CoroSize => (&[NoUnwind], Some("none")),
            CoroId | CoroSubfnAddr => (LEAF, Some("argmem: read")),
            CoroFree => (&[NoUnwind], Some("argmem: read")),
            CoroDone => (&[NoUnwind], Some("argmem: readwrite")),
            CoroAsyncResume | CoroSave | CoroSuspendAsync => (&[NoMerge, NoUnwind], None),
            _ if intrinsic.is_coroutine() => (&[NoUnwind], None),
            Assume => (LEAF, Some("inaccessiblemem: write")),
            LifetimeStart | LifetimeEnd => (LEAF, Some("argmem: readwrite")),
            Memcpy | Memmove => (COPY, Some("argmem: readwrite")),
            Memset => (COPY, Some("argmem: write")),
            NoAliasScopeDecl => (LEAF, Some("inaccessiblemem: readwrite")),
            StackRestore | StackSave => (LEAF, None),
            Trap => (&[Cold, NoReturn, NoUnwind], Some("inaccessiblemem: write")),
            _ => return None,
        };
        let memory = memory.map(|effects| Attr::Text(Memory, self.symbol(effects)));
        Some(self.attr_set(flags.iter().map(|&kind| Attr::Flag(kind)).chain(memory)))
    }
}
