//! Integers of more than 128 bits. The operations that only move bits keep undefined ones apart.

use corolit_ir::{BinaryOp, CastOp, Flags, Module, Op, Type};
use num_bigint::{BigInt, Sign};
use num_traits::{One, ToPrimitive, Zero};

use super::{Typed, float, integer, width};
use crate::stop::Result;
use crate::value::{Byte, Scalar, Val};

/// An integer of any width. Undefined bits are 0 in `bits`.
pub struct Big {
    pub bits: BigInt,
    undefined: BigInt,
    pub width: u32,
}

pub fn ones(width: u32) -> BigInt {
    (BigInt::one() << width) - 1
}

/// The low bits of a number, taken as two's complement.
pub fn signed(bits: &BigInt, width: u32) -> BigInt {
    let low = bits & ones(width - 1);
    if bits.bit(u64::from(width) - 1) { low - (BigInt::one() << (width - 1)) } else { low }
}

impl Big {
    pub fn of(module: &Module, (value, ty): &Typed) -> Self {
        let width = width(module, *ty);
        let Val::Wide(bytes) = value else {
            let Scalar { bits, undefined, .. } = value.scalar().truncate(width);
            return Self { bits: bits.into(), undefined: undefined.into(), width };
        };
        let gather = |part: fn(&Byte) -> u8| {
            BigInt::from_bytes_le(Sign::Plus, &Vec::from_iter(bytes.iter().map(part))) & ones(width)
        };
        Self { bits: gather(|it| it.bits), undefined: gather(|it| it.undefined), width }
    }

    pub fn signed(&self) -> BigInt {
        signed(&self.bits, self.width)
    }

    fn is_defined(&self) -> bool {
        self.undefined.is_zero()
    }
}

pub fn evaluate(module: &Module, op: Op, flags: Flags, ty: Type, args: &[Typed]) -> Result<Val> {
    let (a, b) = (Big::of(module, &args[0]), Big::of(module, &args[args.len() - 1]));
    let defined = |bits| (bits, BigInt::zero());
    let result = match op {
        Op::Cast(CastOp::SExt) => Some((a.signed(), signed(&a.undefined, a.width))),
        Op::Cast(CastOp::ZExt | CastOp::Trunc | CastOp::PtrToInt | CastOp::IntToPtr) => {
            Some((a.bits, a.undefined))
        }
        Op::Binary(op) => binary(op, flags, &a, &b)?,
        _ if !(a.is_defined() && b.is_defined()) => None,
        Op::ICmp(test) => {
            let holds = integer::holds(test, a.bits.cmp(&b.bits), a.signed().cmp(&b.signed()));
            Some(defined(holds.into()))
        }
        Op::Cast(cast @ (CastOp::SiToFp | CastOp::UiToFp)) => {
            let number = if cast == CastOp::SiToFp { a.signed() } else { a.bits };
            return float::from_big(&number, module.float_kind(ty)).map(Val::int);
        }
        Op::Cast(cast @ (CastOp::FpToSi | CastOp::FpToUi)) => {
            let number = float::to_big(args[0].0.scalar().bits, module.float_kind(args[0].1))?;
            number.filter(|it| fits(it, cast == CastOp::FpToSi, width(module, ty))).map(defined)
        }
        _ => unsupported!("`{}` of an integer this wide", op.keyword()),
    };
    match result {
        Some((bits, undefined)) => Ok(assemble(module, ty, &bits, &undefined)),
        None => Val::poison(module, ty),
    }
}

pub fn fits(number: &BigInt, is_signed: bool, width: u32) -> bool {
    *number == if is_signed { signed(number, width) } else { number & ones(width) }
}

/// The bits of the result, and which of them are undefined. `None` is poison.
fn binary(op: BinaryOp, flags: Flags, a: &Big, b: &Big) -> Result<Option<(BigInt, BigInt)>> {
    use BinaryOp::*;
    let (x, y, sx, sy, width) = (&a.bits, &b.bits, a.signed(), b.signed(), a.width);
    if matches!(op, UDiv | URem | SDiv | SRem) && y.is_zero() {
        undefined!("division by zero, undef or poison");
    } else if matches!(op, SDiv | SRem) && !fits(&(&sx / &sy), true, width) {
        undefined!("signed division overflows");
    }
    let unknown = &a.undefined | &b.undefined;
    let unless_wrapped = |unsigned: BigInt, signed: BigInt| {
        let is_poison = flags.contains(Flags::NUW) && !fits(&unsigned, false, width)
            || flags.contains(Flags::NSW) && !fits(&signed, true, width);
        (!is_poison).then_some((unsigned, BigInt::zero()))
    };
    Ok(match (op, y.to_u32().filter(|&shift| shift < width && b.is_defined())) {
        (And, _) => Some((x & y, unknown & (x | &a.undefined) & (y | &b.undefined))),
        (Or, _) => Some((x | y, unknown & !(x | y))),
        (Xor, _) => Some((x ^ y, unknown)),
        (Shl, Some(shift)) => Some((x << shift, &a.undefined << shift)),
        (LShr, Some(shift)) => Some((x >> shift, &a.undefined >> shift)),
        (AShr, Some(shift)) => Some((sx >> shift, signed(&a.undefined, width) >> shift)),
        (Shl | LShr | AShr, None) => None,
        _ if !unknown.is_zero() => None,
        (Add, _) => unless_wrapped(x + y, sx + sy),
        (Sub, _) => unless_wrapped(x - y, sx - sy),
        (Mul, _) => unless_wrapped(x * y, sx * sy),
        (UDiv, _) => Some((x / y, unknown)),
        (URem, _) => Some((x % y, unknown)),
        (SDiv, _) => Some((sx / sy, unknown)),
        _ => Some((sx % sy, unknown)),
    })
}

fn assemble(module: &Module, ty: Type, bits: &BigInt, undefined: &BigInt) -> Val {
    let bytes_of = |number: &BigInt| {
        let mut bytes = (number & ones(width(module, ty))).to_bytes_le().1;
        bytes.resize(module.store_size(ty) as usize, 0);
        bytes
    };
    let byte = |(bits, undefined): (u8, u8)| Byte { undefined, ..Byte::known(bits & !undefined) };
    let bytes = bytes_of(bits).into_iter().zip(bytes_of(undefined)).map(byte);
    Val::decode(module, ty, &Vec::from_iter(bytes))
}

impl Val {
    /// The low bits of a number, as an integer of type `ty`.
    pub fn from_big(module: &Module, ty: Type, number: &BigInt) -> Self {
        match (number.to_i128(), width(module, ty)) {
            (Some(small), width @ ..=128) => Scalar::known(small as u128).truncate(width).into(),
            _ => assemble(module, ty, number, &BigInt::zero()),
        }
    }
}
