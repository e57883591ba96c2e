//! Printing types and attributes.

use super::printer::Printer;
use crate::{Attr, AttrKind, AttrSet, Type, TypeKind};

impl Printer<'_> {
    #[inline]
    pub fn ty(&mut self, ty: Type) {
        match ty {
            Type::PTR => self.put("ptr"),
            Type::I64 => self.put("i64"),
            Type::I32 => self.put("i32"),
            _ => self.type_kind(ty, self.module.type_kind(ty)),
        };
    }

    pub fn type_kind(&mut self, ty: Type, kind: &TypeKind) -> &mut Self {
        match *kind {
            TypeKind::Void => self.put("void"),
            TypeKind::Label => self.put("label"),
            TypeKind::Metadata => self.put("metadata"),
            TypeKind::Token => self.put("token"),
            TypeKind::X86Mmx => self.put("x86_mmx"),
            TypeKind::X86Amx => self.put("x86_amx"),
            TypeKind::Int(bits) => self.put("i").number(bits),
            TypeKind::Byte(bits) => self.put("b").number(bits),
            TypeKind::Float(kind) => self.put(kind.keyword()),
            TypeKind::Ptr { address_space, pointee } => {
                match pointee {
                    Some(pointee) => self.ty(pointee),
                    None => drop(self.put("ptr")),
                }
                if address_space != 0 {
                    self.put(" ").address_space(address_space);
                }
                self.put_if(pointee.is_some(), "*")
            }
            TypeKind::Array { element, len } => {
                self.put("[").number(len).put(" x ").ty(element);
                self.put("]")
            }
            TypeKind::Vector { element, len, scalable } => {
                self.put("<").put_if(scalable, "vscale x ").number(len).put(" x ").ty(element);
                self.put(">")
            }
            TypeKind::Struct { ref fields, packed } => self.braced(fields, packed, Self::ty),
            TypeKind::Named { name, numbered } => match self.numbering.type_numbers[ty] {
                Some(number) => self.put("%").number(number),
                None if numbered => self.put("%").symbol(name),
                None => {
                    let name = self.module.text(name);
                    self.put("%").name(name)
                }
            },
            TypeKind::Function(ref signature) => {
                self.ty(signature.result);
                self.put(" (").separated(signature.params.iter().copied(), Self::ty);
                self.ellipsis(signature.variadic, signature.params.len()).put(")")
            }
            TypeKind::Target { name, ref types, ref integers } => {
                self.put("target(").quoted_symbol(name);
                types.iter().for_each(|&ty| self.put(", ").ty(ty));
                integers
                    .iter()
                    .fold(self, |printer, &integer| printer.put(", ").number(integer))
                    .put(")")
            }
        }
    }

    pub fn ellipsis(&mut self, is_variadic: bool, after: usize) -> &mut Self {
        self.put_if(is_variadic && after > 0, ", ").put_if(is_variadic, "...")
    }

    pub fn address_space(&mut self, space: u32) -> &mut Self {
        self.put("addrspace(").number(space).put(")")
    }

    /// `{ a, b }`, for a type or a constant.
    pub fn braced<T: Copy>(
        &mut self,
        items: &[T],
        packed: bool,
        print: fn(&mut Self, T),
    ) -> &mut Self {
        self.put_if(packed, "<").put("{").put_if(!items.is_empty(), " ");
        self.separated(items.iter().copied(), print);
        self.put_if(!items.is_empty(), " ").put("}").put_if(packed, ">")
    }

    /// Each attribute after a space.
    #[inline]
    pub fn attributes(&mut self, set: AttrSet) -> &mut Self {
        if set != AttrSet::EMPTY {
            self.module.attrs(set).iter().for_each(|&attr| self.put(" ").attribute(attr, false));
        }
        self
    }

    pub fn attribute(&mut self, attr: Attr, in_group: bool) {
        match attr {
            Attr::Flag(kind) => self.put(kind.keyword()),
            Attr::Int(kind @ (AttrKind::Align | AttrKind::AlignStack), bytes) if in_group => {
                self.put(kind.keyword()).put("=").number(bytes)
            }
            Attr::Int(AttrKind::Align, bytes) => self.put("align ").number(bytes),
            Attr::Int(kind, number) => self.put(kind.keyword()).put("(").number(number).put(")"),
            Attr::Type(kind, ty) => {
                self.put(kind.keyword()).put("(").ty(ty);
                self.put(")")
            }
            Attr::Text(kind, text) => self.put(kind.keyword()).put("(").symbol(text).put(")"),
            Attr::Memory(_, text) => self.put("memory(").symbol(text).put(")"),
            Attr::String(key, value) if self.module.text(value).is_empty() => {
                self.quoted_symbol(key)
            }
            Attr::String(key, value) => self.quoted_symbol(key).put("=").quoted_symbol(value),
        };
    }

    /// ` #0`
    pub fn group(&mut self, set: AttrSet) {
        if let Some(number) = self.numbering.group_numbers[set] {
            self.put(" #").number(number);
        }
    }
}
