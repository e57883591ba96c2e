//! Values at run time, and their bytes in memory.
//!
//! Each bit is either known or undefined, so padding can travel in an integer. Poison is a whole
//! scalar of undefined bits that has an origin of its own.

use std::rc::Rc;

use corolit_ir::{Module, Type, TypeKind};

use crate::stop::Result;

/// What a scalar was derived from: an object's slot in memory, or one of the constants.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Origin(pub u32);

impl Origin {
    /// A plain number.
    pub const NONE: Self = Self(0);
    /// A number that a correct lowering may change: an address, or the size of a frame.
    pub const LAYOUT: Self = Self(1);
    /// A byte that has not been written since its object was made.
    pub const UNWRITTEN: Self = Self(2);
    /// Poison, which unlike `undef` no operation can mask.
    pub const POISON: Self = Self(3);
    /// A number that another correct compilation may compute differently, as under fast-math.
    pub const OPEN: Self = Self(4);
    /// The result of `strcmp`, of which only the sign is specified.
    pub const SIGN: Self = Self(5);
    pub const FIRST_OBJECT: u32 = 6;

    #[inline]
    pub fn is_open(self) -> bool {
        self == Self::OPEN || self == Self::SIGN
    }

    pub fn is_object(self) -> bool {
        self.0 >= Self::FIRST_OBJECT
    }

    /// That of a number which is put together from two.
    fn merge(self, other: Self) -> Self {
        match [self, other] {
            _ if self == other => self,
            both if both.iter().any(|&it| it.is_open() || it == Self::POISON) => Self::OPEN,
            _ => Self::LAYOUT,
        }
    }
}

/// An integer of up to 128 bits, a float or a pointer. Undefined bits are 0 in `bits`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Scalar {
    pub bits: u128,
    pub undefined: u128,
    pub origin: Origin,
}

/// A [`Scalar`] that fits 64 bits, as nearly all do.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Word {
    pub bits: u64,
    pub undefined: u64,
    pub origin: Origin,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Byte {
    pub bits: u8,
    pub undefined: u8,
    pub origin: Origin,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Pointer {
    pub address: u64,
    pub origin: Origin,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Val {
    Word(Word),
    /// A scalar that is no word.
    Long(Rc<Scalar>),
    /// An integer of more than 128 bits, lowest byte first.
    Wide(Rc<[Byte]>),
    /// A struct, an array or a vector.
    List(Rc<[Val]>),
}

/// The most bytes that one value may take.
const MAX_VALUE_BYTES: u64 = 1 << 20;

#[inline]
pub fn mask(width: u32) -> u128 {
    u128::MAX.checked_shr(128_u32.saturating_sub(width)).unwrap_or(0)
}

#[inline]
pub fn signed(bits: u128, width: u32) -> i128 {
    let unused = 128 - width.clamp(1, 128);
    (bits << unused) as i128 >> unused
}

impl Scalar {
    pub fn poison(width: u32) -> Self {
        Self { bits: 0, undefined: mask(width), origin: Origin::POISON }
    }

    /// What an operation gives that has an undefined operand: poison only if one of these is.
    pub fn unknown(width: u32, operands: impl IntoIterator<Item = Self>) -> Self {
        let is_poison = operands.into_iter().any(Self::is_poison);
        Self {
            origin: if is_poison { Origin::POISON } else { Origin::NONE },
            ..Self::poison(width)
        }
    }

    #[inline]
    pub fn is_poison(self) -> bool {
        self.origin == Origin::POISON
    }

    /// The same bits, as one of several results that would be right.
    pub fn open_if(self, is_open: bool) -> Self {
        if is_open && self.undefined == 0 { Self { origin: Origin::OPEN, ..self } } else { self }
    }

    pub fn known(bits: u128) -> Self {
        Self { bits, ..Self::default() }
    }

    pub fn from_bytes(bytes: &[Byte]) -> Self {
        let first = bytes.first().map_or(Origin::NONE, |byte| byte.origin);
        bytes.iter().rfold(Scalar { origin: first, ..Scalar::default() }, |high, byte| Scalar {
            bits: high.bits << 8 | u128::from(byte.bits),
            undefined: high.undefined << 8 | u128::from(byte.undefined),
            origin: byte.origin.merge(high.origin),
        })
    }

    pub fn truncate(self, width: u32) -> Self {
        Self { bits: self.bits & mask(width), undefined: self.undefined & mask(width), ..self }
    }

    #[inline]
    pub fn low_word(self) -> Word {
        Word { bits: self.bits as u64, undefined: self.undefined as u64, origin: self.origin }
    }
}

impl Word {
    #[inline]
    pub fn known(bits: u64) -> Self {
        Self { bits, ..Self::default() }
    }

    #[inline]
    pub fn pointer(self) -> Pointer {
        Pointer { address: self.bits, origin: self.origin }
    }
}

impl From<Word> for Scalar {
    #[inline]
    fn from(Word { bits, undefined, origin }: Word) -> Self {
        Self { bits: bits.into(), undefined: undefined.into(), origin }
    }
}

impl Byte {
    pub const UNDEFINED: Self = Self { bits: 0, undefined: 0xff, origin: Origin::NONE };

    pub fn known(bits: u8) -> Self {
        Self { bits, ..Self::default() }
    }
}

impl Pointer {
    pub const NULL: Self = Self { address: 0, origin: Origin::NONE };

    pub fn offset(self, bytes: u64) -> Self {
        Self { address: self.address.wrapping_add(bytes), ..self }
    }

    pub fn is_null(self) -> bool {
        self.address == 0
    }
}

impl From<Scalar> for Val {
    #[inline]
    fn from(scalar: Scalar) -> Self {
        let is_word = (scalar.bits | scalar.undefined) >> u64::BITS == 0;
        if is_word { Self::Word(scalar.low_word()) } else { Self::Long(scalar.into()) }
    }
}

impl From<Pointer> for Val {
    fn from(Pointer { address, origin }: Pointer) -> Self {
        Self::Word(Word { bits: address, undefined: 0, origin })
    }
}

impl From<bool> for Val {
    fn from(truth: bool) -> Self {
        Self::int(truth)
    }
}

impl FromIterator<Val> for Val {
    fn from_iter<I: IntoIterator<Item = Val>>(members: I) -> Self {
        Self::List(members.into_iter().collect())
    }
}

impl Val {
    /// The result of what has none, and the content of a register that was never set.
    pub const VOID: Self = Self::Word(Word { bits: 0, undefined: !0, origin: Origin::NONE });

    pub fn int(bits: impl Into<u128>) -> Self {
        Scalar::known(bits.into()).into()
    }

    /// A number that depends on how frames are laid out.
    pub fn layout(bits: u64) -> Self {
        Pointer { address: bits, origin: Origin::LAYOUT }.into()
    }

    #[inline]
    pub fn word(&self) -> Option<Word> {
        if let Self::Word(word) = *self { Some(word) } else { None }
    }

    #[inline]
    pub fn scalar(&self) -> Scalar {
        match self {
            Self::Word(word) => (*word).into(),
            Self::Long(scalar) => **scalar,
            Self::Wide(bytes) => Scalar::from_bytes(&bytes[..16]),
            Self::List(_) => Scalar::poison(128),
        }
    }

    pub fn members(&self) -> &[Val] {
        if let Self::List(members) = self { members } else { &[] }
    }

    pub fn member(&self, index: usize) -> Val {
        self.members().get(index).cloned().unwrap_or(Self::VOID)
    }

    /// Whether it is a scalar without an undefined bit.
    #[inline]
    pub fn is_defined(&self) -> bool {
        match self {
            Self::Wide(bytes) => bytes.iter().all(|byte| byte.undefined == 0),
            _ => self.scalar().undefined == 0,
        }
    }

    /// The low bits of a value that must be fully defined, because it is used as `role`.
    #[inline]
    pub fn defined(&self, role: &str) -> Result<u128> {
        if !self.is_defined() {
            undefined!("{role} is undef or poison");
        }
        Ok(self.scalar().bits)
    }

    pub fn size(&self) -> Result<u64> {
        Ok(self.defined("a size")? as u64)
    }

    #[inline]
    pub fn pointer(&self) -> Result<Pointer> {
        Ok(Pointer { address: self.defined("a pointer")? as u64, origin: self.scalar().origin })
    }

    pub fn freeze(&self) -> Self {
        match self {
            Self::Wide(bytes) => Self::Wide(bytes.iter().map(|b| Byte::known(b.bits)).collect()),
            Self::List(members) => members.iter().map(Self::freeze).collect(),
            _ if self.scalar().undefined == 0 => self.clone(),
            // Whoever looks at the result must not count on the choice.
            _ => Scalar { undefined: 0, origin: Origin::OPEN, ..self.scalar() }.into(),
        }
    }

    pub fn poison(module: &Module, ty: Type) -> Result<Self> {
        Self::filled(module, ty, Byte { origin: Origin::POISON, ..Byte::UNDEFINED })
    }

    /// The same value, as one of several results that would be right.
    pub fn opened(&self) -> Self {
        match self {
            Self::List(members) => members.iter().map(Self::opened).collect(),
            Self::Wide(bytes) => {
                Self::Wide(bytes.iter().map(|&it| Byte { origin: Origin::OPEN, ..it }).collect())
            }
            _ => self.scalar().open_if(true).into(),
        }
    }

    /// Whether another correct compilation may have other bits anywhere in it.
    pub fn is_open(&self) -> bool {
        match self {
            Self::List(members) => members.iter().any(Self::is_open),
            _ => self.scalar().origin.is_open(),
        }
    }

    /// The value of type `ty` that is all `byte`.
    pub fn filled(module: &Module, ty: Type, byte: Byte) -> Result<Self> {
        if !module.is_sized(ty) {
            return Ok(Self::int(0_u8));
        }
        Ok(Self::decode(module, ty, &vec![byte; size_of_value(module, ty)?]))
    }

    /// Reads a value from the start of `bytes`, which must be long enough.
    pub fn decode(module: &Module, ty: Type, bytes: &[Byte]) -> Self {
        if let Some(width) = packed_lane_width(module, ty) {
            let lane = |index: u64| {
                (0..width).fold(Scalar::default(), |mut lane, bit| {
                    let at = index as usize * width + bit;
                    lane.bits |= u128::from(bytes[at / 8].bits >> (at % 8) & 1) << bit;
                    lane.undefined |= u128::from(bytes[at / 8].undefined >> (at % 8) & 1) << bit;
                    lane.origin = bytes[at / 8].origin;
                    lane
                })
            };
            return (0..module.element_count(ty).unwrap_or(0)).map(|i| lane(i).into()).collect();
        }
        if let Some(members) = members_of(module, ty) {
            return members.map(|(ty, at)| Self::decode(module, ty, &bytes[at..])).collect();
        }
        let bytes = &bytes[..module.store_size(ty) as usize];
        match module.size_in_bits(ty) {
            width @ ..=128 => Scalar::from_bytes(bytes).truncate(width as u32).into(),
            _ => Self::Wide(bytes.into()),
        }
    }

    /// Writes the value at the start of `bytes`, which must be long enough. Padding is skipped.
    pub fn encode(&self, module: &Module, ty: Type, bytes: &mut [Byte]) {
        let size = module.store_size(ty) as usize;
        if let Some(width) = packed_lane_width(module, ty) {
            bytes[..size].fill(Byte::default());
            for at in 0..module.size_in_bits(ty) as usize {
                let lane = self.member(at / width).scalar();
                if lane.is_poison() || lane.origin.is_open() {
                    bytes[at / 8].origin = Origin::OPEN;
                }
                bytes[at / 8].bits |= ((lane.bits >> (at % width)) as u8 & 1) << (at % 8);
                bytes[at / 8].undefined |= ((lane.undefined >> (at % width)) as u8 & 1) << (at % 8);
            }
        } else if let Some(members) = members_of(module, ty) {
            for (index, (ty, at)) in members.enumerate() {
                self.member(index).encode(module, ty, &mut bytes[at..]);
            }
        } else if let Self::Wide(wide) = self {
            bytes[..size].iter_mut().zip(wide.iter()).for_each(|(to, from)| *to = *from);
        } else {
            let Scalar { bits, undefined, origin } = self.scalar();
            let parts = bits.to_le_bytes().into_iter().zip(undefined.to_le_bytes());
            for (to, (bits, undefined)) in bytes[..size].iter_mut().zip(parts) {
                *to = Byte { bits, undefined, origin };
            }
        }
    }

    pub fn to_bytes(&self, module: &Module, ty: Type) -> Result<Vec<Byte>> {
        let mut bytes = vec![Byte::UNDEFINED; size_of_value(module, ty)?];
        self.encode(module, ty, &mut bytes);
        Ok(bytes)
    }
}

/// The bytes that a load or a store of `ty` touches.
pub fn size_of_value(module: &Module, ty: Type) -> Result<usize> {
    if module.is_scalable(ty) || module.store_size(ty) > MAX_VALUE_BYTES {
        unsupported!("a value of type {}", module.display_type(ty));
    }
    Ok(module.store_size(ty) as usize)
}

/// The width of a vector's lanes, if they do not fill whole bytes.
fn packed_lane_width(module: &Module, ty: Type) -> Option<usize> {
    let &TypeKind::Vector { element, .. } = module.type_kind(ty) else { return None };
    module.int_bits(element).filter(|&bits| bits % 8 != 0 && bits < 128).map(|bits| bits as usize)
}

/// The type and offset of each member of a struct, an array or a vector.
pub fn members_of(module: &Module, ty: Type) -> Option<impl Iterator<Item = (Type, usize)>> {
    let (count, stride) = match *module.structural_kind(ty) {
        TypeKind::Struct { ref fields, .. } => (fields.len() as u64, None),
        // Members that take no room hold nothing, however many there are.
        TypeKind::Array { element, .. } if module.alloc_size(element) == 0 => (0, None),
        TypeKind::Array { element, len } => (len, Some(module.alloc_size(element))),
        TypeKind::Vector { element, len, .. } => {
            (len.into(), Some(module.size_in_bits(element) / 8))
        }
        _ => return None,
    };
    Some((0..count).filter_map(move |index| {
        let at = stride.map_or_else(|| module.field_offsets(ty)[index as usize], |s| s * index);
        Some((module.element_type(ty, index)?, at as usize))
    }))
}
