//! Finds the named structures that a module uses, in the order of first use.

use super::mentions::{Mentions, Typed};
use super::numbering::in_printed_order;
use crate::{Attr, AttrList, Const, ConstKind, Global, IdMap, Md, Module, Op, Type, TypeKind};

pub(super) struct TypeFinder<'a> {
    module: &'a Module,
    found: Vec<Type>,
    seen_types: IdMap<Type, bool>,
    seen_constants: IdMap<Const, bool>,
    seen_lists: IdMap<AttrList, bool>,
}

impl<'a> TypeFinder<'a> {
    pub fn find(module: &'a Module, bodies: &IdMap<Global, Mentions>) -> Vec<Type> {
        let is_named = |ty| matches!(module.type_kind(ty), TypeKind::Named { .. });
        if !module.types.iter().any(|(ty, _)| is_named(ty)) {
            return Vec::new();
        }
        let (seen_types, seen_constants, seen_lists) = Default::default();
        let mut finder = Self { module, found: Vec::new(), seen_types, seen_constants, seen_lists };
        for global in in_printed_order(module) {
            finder.ty(module[global].ty);
            if let Some(function) = module.as_function(global) {
                finder.attributes(function.attrs);
            }
            module[global].operands().for_each(|constant| finder.constant(constant));
            for &mention in &bodies[global].typed {
                match mention {
                    Typed::Type(ty) => finder.ty(ty),
                    Typed::Const(constant) => finder.constant(constant),
                    Typed::Attributes(list) => finder.attributes(list),
                }
            }
        }
        // Types that only metadata uses come last, in an order that is the same on any thread.
        let known = finder.found.len();
        for operand in module.nodes.iter().flat_map(|(_, data)| &data.fields) {
            if let Md::Const(constant) = operand.value {
                finder.constant(constant);
            }
        }
        finder.found[known..].sort_by_cached_key(|&ty| module.display_type(ty));
        finder.found
    }

    fn attributes(&mut self, list: AttrList) {
        if !std::mem::replace(&mut self.seen_lists[list], true) {
            for attr in self.module.attributes(list).sets().flat_map(|set| self.module.attrs(set)) {
                if let Attr::Type(_, ty) = *attr {
                    self.ty(ty);
                }
            }
        }
    }

    fn constant(&mut self, constant: Const) {
        if std::mem::replace(&mut self.seen_constants[constant], true) {
            return;
        }
        self.ty(self.module.const_type(constant));
        if let ConstKind::Expr(expr) = self.module.const_kind(constant)
            && let Op::Gep(source) = expr.op
        {
            self.ty(source);
        }
        self.module.const_operands(constant).iter().for_each(|&operand| self.constant(operand));
    }

    #[inline]
    fn ty(&mut self, root: Type) {
        if self.seen_types[root] {
            return;
        }
        self.seen_types[root] = true;
        let mut pending = vec![root];
        while let Some(ty) = pending.pop() {
            if matches!(self.module.type_kind(ty), TypeKind::Named { .. }) {
                self.found.push(ty);
            }
            let is_new = |inner: &Type| !std::mem::replace(&mut self.seen_types[*inner], true);
            pending.extend(self.module.subtypes(ty).rev().filter(is_new));
        }
    }
}
