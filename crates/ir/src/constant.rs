//! Constants. They are interned and never folded: what was written is what is printed.

use std::sync::OnceLock;

use num_bigint::BigInt;

use crate::global::GlobalEntry;
use crate::types::COMMON_TYPES;
use crate::{CastOp, Flags, Global, Id, Module, Op, Symbol, Type, TypeKind};

id! {
    /// A constant, with its type.
    pub Const
}

/// What a constant is.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ConstKind {
    /// An integer of at most 128 bits, zero-extended.
    Int(u128),
    /// A wider integer, as a signed number.
    WideInt(Box<BigInt>),
    /// The bits of a floating-point number.
    Float(u128),
    /// `null`, `none` or `zeroinitializer`. Never of an integer or a floating-point type.
    Zero,
    /// `undef`
    Undef,
    /// `poison`
    Poison,
    /// A structure, an array or a vector.
    Aggregate(Box<[Const]>),
    /// `c"..."`
    Bytes(Box<[u8]>),
    /// `splat (...)`
    Splat(Const),
    /// The address of a global.
    Global(Global),
    /// `blockaddress`: a function, and a key for [`Body::addressed_block`](crate::Body).
    BlockAddress(Global, Symbol),
    /// `dso_local_equivalent @f`
    DsoLocalEquivalent(Const),
    /// `no_cfi @f`
    NoCfi(Const),
    /// `ptrauth (...)`
    PtrAuth(Box<[Const]>),
    /// An operation on constants.
    Expr(Box<ConstExpr>),
    /// `asm "..."`, which can only be called.
    Asm(Box<InlineAsm>),
}

/// An instruction's operation, applied to constants.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct ConstExpr {
    /// The operation.
    pub op: Op,
    /// Its flags.
    pub flags: Flags,
    /// Its operands, in the order of the instruction's.
    pub operands: Box<[Const]>,
    pub(crate) in_range: Option<InRange>,
}

/// The two spellings of `inrange` on a `getelementptr`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum InRange {
    /// Up to LLVM 18: the operand that is marked.
    Operand(usize),
    /// The text between the parentheses.
    Bytes(Symbol),
}

/// Inline assembly.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct InlineAsm {
    /// Keywords such as `sideeffect`, each followed by a space.
    pub keywords: Symbol,
    /// The assembly text.
    pub template: Symbol,
    /// The constraints on its operands.
    pub constraints: Symbol,
}

/// The small numbers of the common types. They are asked for too often to be hashed each time.
pub(crate) struct SmallConstants(Box<[[OnceLock<Const>; 32]; COMMON_TYPES]>);

impl Default for SmallConstants {
    fn default() -> Self {
        Self(Box::new([const { [const { OnceLock::new() }; _] }; _]))
    }
}

impl SmallConstants {
    #[inline]
    fn get(&self, ty: Type, value: i128, intern: impl Fn() -> Const) -> Const {
        let cell = || self.0.get(ty.index())?.get(usize::try_from(value).ok()?);
        cell().map_or_else(&intern, |cell| *cell.get_or_init(&intern))
    }
}

/// Making constants.
impl Module {
    /// The constant of type `ty` that `kind` describes.
    pub fn intern_const(&self, ty: Type, kind: ConstKind) -> Const {
        self.constants.intern((ty, kind))
    }

    /// An integer, wrapped to the width of `ty`.
    pub fn int(&self, ty: Type, value: i128) -> Const {
        self.small_constants.get(ty, value, || {
            let kind =
                match self.int_or_byte_bits(ty).expect("an integer constant has an integer type") {
                    bits @ ..=128 => ConstKind::Int(value as u128 & (u128::MAX >> (128 - bits))),
                    _ => ConstKind::WideInt(Box::new(value.into())),
                };
            self.intern_const(ty, kind)
        })
    }

    /// `true` or `false`.
    pub fn bool(&self, value: bool) -> Const {
        self.int(Type::I1, value.into())
    }

    /// The value of `ty` whose bits are all zero: `0`, `0.0`, `null`, `none`, `zeroinitializer`.
    pub fn zero(&self, ty: Type) -> Const {
        match self.type_kind(ty) {
            TypeKind::Int(_) | TypeKind::Byte(_) => self.int(ty, 0),
            TypeKind::Float(_) => self.intern_const(ty, ConstKind::Float(0)),
            _ => self.small_constants.get(ty, 0, || self.intern_const(ty, ConstKind::Zero)),
        }
    }

    /// `undef`
    pub fn undef(&self, ty: Type) -> Const {
        self.intern_const(ty, ConstKind::Undef)
    }

    /// `poison`, or `none` for a token, which cannot be poison.
    pub fn poison(&self, ty: Type) -> Const {
        self.intern_const(ty, if ty == Type::TOKEN { ConstKind::Zero } else { ConstKind::Poison })
    }

    /// A structure, an array or a vector.
    pub fn aggregate(&self, ty: Type, elements: &[Const]) -> Const {
        self.intern_const(ty, ConstKind::Aggregate(elements.into()))
    }

    /// The address of a global.
    pub fn address_of(&self, global: Global) -> Const {
        let GlobalEntry { data, address, .. } = self.entry(global);
        let ty = self.pointer_to(data.ty, data.address_space);
        let intern = || self.intern_const(ty, ConstKind::Global(global));
        if ty == Type::PTR { *address.get_or_init(intern) } else { intern() }
    }

    /// A constant expression of type `ty`.
    pub fn const_expr(&self, ty: Type, op: Op, flags: Flags, operands: &[Const]) -> Const {
        let expr = ConstExpr { op, flags, operands: operands.into(), in_range: None };
        self.intern_const(ty, ConstKind::Expr(Box::new(expr)))
    }

    /// The same constant, made of other [operands](Self::const_operands).
    pub fn with_const_operands(&self, constant: Const, operands: &[Const]) -> Const {
        let mut kind = self.const_kind(constant).clone();
        match &mut kind {
            ConstKind::Aggregate(old) | ConstKind::PtrAuth(old) => *old = operands.into(),
            ConstKind::Expr(expr) => expr.operands = operands.into(),
            ConstKind::Splat(old) | ConstKind::DsoLocalEquivalent(old) | ConstKind::NoCfi(old) => {
                *old = operands[0];
            }
            _ => {}
        }
        self.intern_const(self.const_type(constant), kind)
    }
}

/// Looking into constants.
impl Module {
    /// What a constant is.
    #[inline]
    pub fn const_kind(&self, constant: Const) -> &ConstKind {
        &self.constants[constant].1
    }

    /// The type of a constant.
    #[inline]
    pub fn const_type(&self, constant: Const) -> Type {
        self.constants[constant].0
    }

    /// The constants that one is directly made of.
    pub fn const_operands(&self, constant: Const) -> &[Const] {
        match self.const_kind(constant) {
            ConstKind::Aggregate(operands) | ConstKind::PtrAuth(operands) => operands,
            ConstKind::Expr(expr) => &expr.operands,
            ConstKind::Splat(one) | ConstKind::DsoLocalEquivalent(one) | ConstKind::NoCfi(one) => {
                std::slice::from_ref(one)
            }
            _ => &[],
        }
    }

    /// An element of an aggregate or a vector, however the whole is spelled.
    pub fn const_element(&self, constant: Const, index: u64) -> Option<Const> {
        let ty = self.element_type(self.const_type(constant), index)?;
        let index = usize::try_from(index).ok()?;
        match self.const_kind(constant) {
            ConstKind::Aggregate(elements) => elements.get(index).copied(),
            ConstKind::Bytes(bytes) => Some(self.int(ty, (*bytes.get(index)?).into())),
            ConstKind::Splat(element) => Some(*element),
            ConstKind::Zero => Some(self.zero(ty)),
            ConstKind::Undef => Some(self.undef(ty)),
            ConstKind::Poison => Some(self.poison(ty)),
            _ => None,
        }
    }

    /// An integer constant as an unsigned number, if it fits.
    pub fn as_u64(&self, value: impl Into<crate::Value>) -> Option<u64> {
        match self.const_kind(value.into().as_const()?) {
            ConstKind::Int(bits) => u64::try_from(*bits).ok(),
            _ => None,
        }
    }

    /// An integer constant of at most 128 bits as a signed number.
    pub fn as_signed(&self, value: impl Into<crate::Value>) -> Option<i128> {
        let constant = value.into().as_const()?;
        let ConstKind::Int(bits) = *self.const_kind(constant) else { return None };
        let unused = 128 - self.int_or_byte_bits(self.const_type(constant))?;
        Some((bits << unused) as i128 >> unused)
    }

    /// The global that a value is the address of, looking through pointer casts.
    pub fn as_global(&self, value: impl Into<crate::Value>) -> Option<Global> {
        match self.const_kind(value.into().as_const()?) {
            ConstKind::Global(global) => Some(*global),
            ConstKind::Expr(expr) => match expr.op {
                Op::Cast(CastOp::BitCast | CastOp::AddrSpaceCast) => {
                    self.as_global(expr.operands[0])
                }
                _ => None,
            },
            _ => None,
        }
    }

    /// Whether a value is the [zero](Self::zero) of its type.
    pub fn is_zero(&self, value: impl Into<crate::Value>) -> bool {
        let kind = value.into().as_const().map(|constant| self.const_kind(constant));
        matches!(kind, Some(ConstKind::Zero | ConstKind::Int(0) | ConstKind::Float(0)))
    }

    /// Whether a value is `undef` or `poison`.
    pub fn is_undefined(&self, value: impl Into<crate::Value>) -> bool {
        let kind = value.into().as_const().map(|constant| self.const_kind(constant));
        matches!(kind, Some(ConstKind::Undef | ConstKind::Poison))
    }
}
