//! The sizes, alignments and field offsets of types on a target.
//!
//! Sizes saturate rather than wrap, so an absurd type is merely too big for any limit.

use crate::{Module, Type, TypeKind};

/// An alignment in bytes: a power of two.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Align(u8);

impl Align {
    /// No alignment at all.
    pub const ONE: Self = Self(0);

    /// `None` unless `bytes` is a power of two of at most 2^32.
    pub fn new(bytes: u64) -> Option<Self> {
        (bytes.is_power_of_two() && bytes <= 1 << 32).then(|| Self(bytes.trailing_zeros() as u8))
    }

    /// The alignment in bytes.
    pub fn bytes(self) -> u64 {
        1 << self.0
    }

    /// The first multiple of the alignment that is not below `offset`.
    pub fn round_up(self, offset: u64) -> u64 {
        offset.checked_next_multiple_of(self.bytes()).unwrap_or(u64::MAX)
    }

    /// What is known of the address `offset` bytes after one with this alignment.
    #[must_use]
    pub fn at_offset(self, offset: u64) -> Self {
        Self(self.0.min(offset.trailing_zeros() as u8))
    }

    fn covering(bits: u64) -> Self {
        Self(bits.div_ceil(8).next_power_of_two().trailing_zeros().min(32) as u8)
    }
}

/// One entry of a layout string, such as `i64:32:64`.
#[derive(Clone, Copy, Debug)]
struct Rule {
    class: char,
    /// A width in bits, or for a pointer its address space.
    key: u32,
    bits: u32,
    index_bits: u32,
    abi: Align,
    preferred: Align,
}

/// A parsed `target datalayout`.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct DataLayout {
    /// Whether the most significant byte comes first.
    pub big_endian: bool,
    /// The address space of the stack.
    pub alloca_address_space: u32,
    /// The address space of functions.
    pub program_address_space: u32,
    /// The address space of new global variables.
    pub global_address_space: u32,
    /// Later rules override earlier ones.
    rules: Vec<Rule>,
    /// Whether a vector without a rule is aligned as its elements are, and not by its size.
    aligns_vectors_by_element: bool,
    named_address_spaces: Vec<(String, u32)>,
}

const DEFAULT_RULES: &str = "p:64:64-i1:8-i8:8-i16:16-i32:32-i64:32:64-f16:16-f32:32-f64:64-f128:128-v64:64-v128:128-a:0:64";

impl Default for DataLayout {
    fn default() -> Self {
        Self::parse("").expect("the default rules are well formed")
    }
}

impl DataLayout {
    /// Reads a layout string. The error is the entry that is malformed.
    pub(crate) fn parse(text: &str) -> Result<Self, &str> {
        let mut layout = Self {
            big_endian: false,
            alloca_address_space: 0,
            program_address_space: 0,
            global_address_space: 0,
            rules: Vec::with_capacity(24),
            aligns_vectors_by_element: false,
            named_address_spaces: Vec::new(),
        };
        for entry in DEFAULT_RULES.split('-').chain(text.split_terminator('-')) {
            layout.apply(entry).ok_or(entry)?;
        }
        Ok(layout)
    }

    fn apply(&mut self, entry: &str) -> Option<()> {
        let class = entry.chars().next()?;
        let rest = &entry[class.len_utf8()..];
        match class {
            'e' | 'E' => self.big_endian = class == 'E',
            'A' => self.alloca_address_space = rest.parse().ok()?,
            'P' => self.program_address_space = rest.parse().ok()?,
            'G' => self.global_address_space = rest.parse().ok()?,
            'm' | 'n' | 'S' | 'F' | 's' => {}
            'v' if rest == "e" => self.aligns_vectors_by_element = true,
            // `p2(global):32:32`
            'p' if let Some((head, rest)) = entry.split_once('(') => {
                let (name, sizes) = rest.split_once(')').filter(|_| !rest.contains('('))?;
                self.apply(&format!("{head}{sizes}"))?;
                self.named_address_spaces.push((name.to_owned(), self.rules.last()?.key));
            }
            'p' | 'i' | 'f' | 'v' | 'a' => {
                let rest = rest.trim_start_matches(|flag: char| flag.is_ascii_lowercase());
                let parts = rest.split(':').map(|n| if n.is_empty() { Ok(0) } else { n.parse() });
                let mut parts = parts.collect::<Result<Vec<u32>, _>>().ok()?.into_iter();
                let align = |bits: u32| Align::new(u64::from(bits / 8).max(1));
                let key = parts.next()?;
                let bits = if class == 'p' { parts.next().filter(|&n| n > 0)? } else { key };
                let abi = align(parts.next()?)?;
                let preferred = parts.next().map_or(Some(abi), align)?;
                let index_bits = parts.next().unwrap_or(bits);
                self.rules.push(Rule { class, key, bits, index_bits, abi, preferred });
            }
            _ => return None,
        }
        Some(())
    }

    fn rule(&self, class: char, key: u32) -> Option<&Rule> {
        self.rules.iter().rev().find(|rule| rule.class == class && rule.key == key)
    }

    fn pointer_rule(&self, address_space: u32) -> &Rule {
        let rule = self.rule('p', address_space).or_else(|| self.rule('p', 0));
        rule.expect("there is a default rule for pointers")
    }

    /// The rule of the narrowest integer that is wide enough, or else of the widest.
    fn integer_rule(&self, bits: u32) -> Option<&Rule> {
        let widths = self.rules.iter().filter(|rule| rule.class == 'i').map(|rule| rule.key);
        self.rule('i', widths.clone().filter(|&width| width >= bits).min().or(widths.max())?)
    }

    /// The address space that `addrspace("name")` stands for.
    pub(crate) fn address_space_named(&self, name: &[u8]) -> Option<u32> {
        match name {
            b"A" => Some(self.alloca_address_space),
            b"G" => Some(self.global_address_space),
            b"P" => Some(self.program_address_space),
            _ => {
                let mut spaces = self.named_address_spaces.iter();
                spaces.find(|(known, _)| known.as_bytes() == name).map(|&(_, space)| space)
            }
        }
    }

    /// The width of a pointer.
    pub fn pointer_bits(&self, address_space: u32) -> u32 {
        self.pointer_rule(address_space).bits
    }

    /// The width in which `getelementptr` computes offsets.
    pub fn index_bits(&self, address_space: u32) -> u32 {
        self.pointer_rule(address_space).index_bits
    }
}

/// How one sized type lies in memory. A scalable type is measured with `vscale` = 1.
pub(crate) struct TypeLayout {
    bits: u64,
    abi: Align,
    preferred: Align,
    scalable: bool,
    offsets: Box<[u64]>,
}

/// Measuring types. One that has no size, such as `void`, measures 0 bytes and is aligned to 1.
impl Module {
    /// Whether values of the type can be in memory.
    pub fn is_sized(&self, ty: Type) -> bool {
        self.type_layout(ty).is_some()
    }

    /// Whether the type's size is a multiple of `vscale`. It is then measured with `vscale` = 1.
    pub fn is_scalable(&self, ty: Type) -> bool {
        self.type_layout(ty).is_some_and(|layout| layout.scalable)
    }

    /// The bits that a value of the type has.
    pub fn size_in_bits(&self, ty: Type) -> u64 {
        self.type_layout(ty).map_or(0, |layout| layout.bits)
    }

    /// The bytes that a store of the type may overwrite.
    pub fn store_size(&self, ty: Type) -> u64 {
        self.size_in_bits(ty).div_ceil(8)
    }

    /// The distance between the elements of an array of the type.
    pub fn alloc_size(&self, ty: Type) -> u64 {
        self.type_layout(ty).map_or(0, |layout| layout.abi.round_up(layout.bits.div_ceil(8)))
    }

    /// The alignment that the ABI requires.
    pub fn abi_align(&self, ty: Type) -> Align {
        self.type_layout(ty).map_or(Align::ONE, |layout| layout.abi)
    }

    /// The alignment that a variable of the type gets by default.
    pub fn preferred_align(&self, ty: Type) -> Align {
        self.type_layout(ty).map_or(Align::ONE, |layout| layout.preferred)
    }

    /// Where each field of a structure starts. Empty for other types.
    pub fn field_offsets(&self, ty: Type) -> &[u64] {
        self.type_layout(ty).map_or(&[], |layout| &layout.offsets)
    }

    fn type_layout(&self, ty: Type) -> Option<&TypeLayout> {
        self.types[ty].layout.get_or_init(|| self.measure(ty)).as_ref()
    }

    fn measure(&self, ty: Type) -> Option<TypeLayout> {
        let target = &self.data_layout;
        let scalar = |bits: u64, rule: Option<&Rule>| {
            let natural = Align::covering(bits);
            let (abi, preferred) = rule.map_or((natural, natural), |r| (r.abi, r.preferred));
            TypeLayout { bits, abi, preferred, scalable: false, offsets: Box::default() }
        };
        Some(match *self.structural_kind(ty) {
            TypeKind::Int(bits) | TypeKind::Byte(bits) => {
                scalar(bits.into(), target.integer_rule(bits))
            }
            TypeKind::Float(kind) => scalar(kind.bits().into(), target.rule('f', kind.bits())),
            TypeKind::Ptr { address_space, .. } => {
                let rule = target.pointer_rule(address_space);
                scalar(rule.bits.into(), Some(rule))
            }
            TypeKind::X86Mmx => scalar(64, target.rule('v', 64)),
            TypeKind::X86Amx => TypeLayout { bits: 8192, ..scalar(512, None) },
            TypeKind::Vector { element, len, scalable } => {
                let bits = self.type_layout(element)?.bits.saturating_mul(len.into());
                let rule = u32::try_from(bits).ok().and_then(|bits| target.rule('v', bits));
                let mut layout = TypeLayout { scalable, ..scalar(bits, rule) };
                if rule.is_none() && target.aligns_vectors_by_element {
                    layout.abi = self.abi_align(element);
                    layout.preferred = self.preferred_align(element);
                }
                layout
            }
            TypeKind::Array { element, len } => TypeLayout {
                bits: self.alloc_size(element).saturating_mul(len).saturating_mul(8),
                offsets: Box::default(),
                ..*self.type_layout(element)?
            },
            TypeKind::Struct { ref fields, packed } => self.measure_struct(fields, packed)?,
            // Only its back end knows the size of a target's type; most are handles.
            TypeKind::Target { name, .. } => TypeLayout {
                scalable: matches!(self.text(name), b"aarch64.svcount" | b"riscv.vector.tuple"),
                ..self.measure(Type::PTR)?
            },
            _ => return None,
        })
    }

    fn measure_struct(&self, fields: &[Type], packed: bool) -> Option<TypeLayout> {
        let (mut end, mut align, mut scalable) = (0, Align::ONE, false);
        let mut offsets = Vec::with_capacity(fields.len());
        for &field in fields {
            let layout = self.type_layout(field)?;
            let field_align = if packed { Align::ONE } else { layout.abi };
            let offset = field_align.round_up(end);
            offsets.push(offset);
            end = offset.saturating_add(self.alloc_size(field));
            align = align.max(field_align);
            scalable |= layout.scalable;
        }
        let rule = self.data_layout.rule('a', 0)?;
        Some(TypeLayout {
            bits: align.round_up(end).saturating_mul(8),
            abi: if packed { Align::ONE } else { align.max(rule.abi) },
            preferred: align.max(rule.preferred),
            scalable,
            offsets: offsets.into(),
        })
    }
}
