//! Brings a module's spellings up to its release, as LLVM does when it reads one.
//!
//! That changes nothing in what LLVM printed. But people write `nocapture` and leave the attributes
//! of intrinsics out, and the checks beside their modules expect what `opt` makes of them.

use crate::{Attr, AttrKind, AttrSet, Global, Intrinsic, MemoryEffects, Module, Release};

/// Modernizing.
impl Module {
    /// Has debug records printed as such if the release has them. From LLVM 21 on,
    /// also respells `nocapture` on functions and gives intrinsics their attributes.
    pub fn modernize(&mut self) {
        self.dialect.debug_intrinsics = self.release < Release::LLVM_19;
        if self.release < Release::LLVM_21 {
            return;
        }
        let has_old_spelling = self.mentions_attr(AttrKind::NoCapture);
        for function in self.functions().collect::<Vec<_>>() {
            if has_old_spelling {
                self.respell_nocapture(function);
            }
            if let Some(intrinsic) = self.intrinsic(function) {
                self.complete_declaration(function, intrinsic);
            }
        }
    }

    fn respell_nocapture(&mut self, function: Global) {
        let captures_none = Attr::Text(AttrKind::Captures, self.symbol("none"));
        let attrs = self.edit_attributes(self.function(function).attrs, |attributes| {
            for index in 0..self.signature(self[function].ty).params.len() {
                if self.has_attr(attributes.param(index), AttrKind::NoCapture) {
                    let rest = self.without_attrs(attributes.param(index), &[AttrKind::NoCapture]);
                    attributes.set_param(index, self.with_attrs(rest, [captures_none]));
                }
            }
        });
        self.function_mut(function).attrs = attrs;
    }

    fn complete_declaration(&mut self, function: Global, intrinsic: Intrinsic) {
        let wanted = self.attributes_of(intrinsic);
        // A later release may know more about it.
        let mut kinds = self.attrs(wanted).iter().filter_map(|attr| attr.kind());
        if self.release > Release::LLVM_21 && kinds.all(|kind| self.function_has(function, kind)) {
            return;
        }
        let attrs =
            self.edit_attributes(self.function(function).attrs, |all| all.function = wanted);
        self.function_mut(function).attrs = attrs;
    }

    fn attributes_of(&self, intrinsic: Intrinsic) -> AttrSet {
        let properties = intrinsic.properties();
        let mut attrs: Vec<Attr> = properties.flags.iter().copied().map(Attr::Flag).collect();
        if properties.memory != MemoryEffects::ANY {
            attrs.push(self.memory_attr(properties.memory.spelling().as_bytes()));
        }
        self.attr_set(attrs)
    }
}
