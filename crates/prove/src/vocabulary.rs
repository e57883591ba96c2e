//! Common names for the types and attributes of two modules, whose ids mean nothing to each other.
//! A type is named by its structure.

use std::ops::Range;
use std::rc::Rc;

use corolit_ir::{Attr, Module, Type, TypeKind};
use rustc_hash::FxHashMap;

use crate::function::Side;
use crate::term::MAX_DEPTH;

/// The most runs of padding that are told apart in one type.
const MAX_GAPS: usize = 64;

/// A piece of text that describes something in the same way for both modules.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Name(u32);

/// The bytes of a type that a load and a store do not carry over.
pub type Padding = Rc<[Range<u64>]>;

pub struct Vocabulary<'m> {
    source: &'m Module,
    result: &'m Module,
    names: FxHashMap<String, Name>,
    types: FxHashMap<(Side, Type), Name>,
    paddings: FxHashMap<(Side, Type), Padding>,
}

impl<'m> Vocabulary<'m> {
    pub fn new(source: &'m Module, result: &'m Module) -> Self {
        let (names, types, paddings) = Default::default();
        Self { source, result, names, types, paddings }
    }

    pub fn module(&self, side: Side) -> &'m Module {
        match side {
            Side::Source => self.source,
            Side::Result => self.result,
        }
    }

    pub fn name(&mut self, text: impl Into<String>) -> Name {
        let next = Name(self.names.len() as u32);
        *self.names.entry(text.into()).or_insert(next)
    }

    pub fn type_name(&mut self, side: Side, ty: Type) -> Name {
        self.type_name_within(side, ty, MAX_DEPTH)
    }

    fn type_name_within(&mut self, side: Side, ty: Type, depth: u32) -> Name {
        if let Some(&name) = self.types.get(&(side, ty)) {
            return name;
        }
        let module = self.module(side);
        let mut names = |types: &[Type]| -> Vec<Name> {
            types.iter().map(|&ty| self.type_name_within(side, ty, depth - 1)).collect()
        };
        let text = match module.structural_kind(ty) {
            _ if depth == 0 => module.display_type(ty),
            TypeKind::Struct { fields, packed } => format!("struct {packed} {:?}", names(fields)),
            TypeKind::Array { element, len } => format!("array {len} {:?}", names(&[*element])),
            TypeKind::Function(signature) => {
                let (result, params) = (names(&[signature.result]), names(&signature.params));
                format!("function {result:?} {params:?} {}", signature.variadic)
            }
            _ => module.display_type(ty),
        };
        let name = self.name(text);
        self.types.insert((side, ty), name);
        name
    }

    pub fn attribute(&mut self, side: Side, attr: Attr) -> String {
        let module = self.module(side);
        match attr {
            Attr::Type(kind, ty) => format!("{kind:?} {:?}", self.type_name(side, ty)),
            Attr::Text(kind, text) => format!("{kind:?} {}", module.text(text).escape_ascii()),
            Attr::String(key, value) => format!("{:?}={:?}", module.text(key), module.text(value)),
            _ => format!("{attr:?}"),
        }
    }

    pub fn padding(&mut self, side: Side, ty: Type) -> Padding {
        self.padding_within(side, ty, MAX_DEPTH)
    }

    fn padding_within(&mut self, side: Side, ty: Type, depth: u32) -> Padding {
        if let Some(padding) = self.paddings.get(&(side, ty)) {
            return padding.clone();
        }
        let everything = 0..self.module(side).store_size(ty);
        let gaps = depth.checked_sub(1).and_then(|depth| self.gaps(side, ty, depth));
        let padding: Padding = gaps.unwrap_or_else(|| Vec::from([everything])).into();
        self.paddings.insert((side, ty), padding.clone());
        padding
    }

    /// `None` if the padding is too intricate to list.
    fn gaps(&mut self, side: Side, ty: Type, depth: u32) -> Option<Vec<Range<u64>>> {
        let module = self.module(side);
        let members: Vec<(Type, u64)> = match *module.structural_kind(ty) {
            TypeKind::Struct { ref fields, .. } => {
                fields.iter().copied().zip(module.field_offsets(ty).iter().copied()).collect()
            }
            TypeKind::Array { element, len } => {
                let stride = module.alloc_size(element);
                let is_dense = self.padding_within(side, element, depth).is_empty();
                if is_dense && module.store_size(element) == stride {
                    return Some(Vec::new());
                } else if len > MAX_GAPS as u64 {
                    return None;
                }
                (0..len).map(|index| (element, index * stride)).collect()
            }
            _ => return module.size_in_bits(ty).is_multiple_of(8).then(Vec::new),
        };
        let (mut gaps, mut end) = (Vec::new(), 0);
        for (member, start) in members {
            gaps.push(end..start);
            let inner = self.padding_within(side, member, depth);
            gaps.extend(inner.iter().map(|gap| start + gap.start..start + gap.end));
            end = start + module.store_size(member);
        }
        gaps.push(end..module.store_size(ty));
        gaps.retain(|gap| !gap.is_empty());
        (gaps.len() <= MAX_GAPS).then_some(gaps)
    }
}
