//! Integers of up to 128 bits.

use std::cmp::Ordering;

use corolit_ir::{BinaryOp, CastOp, Flags, IntPredicate};

use crate::stop::Result;
use crate::value::{Origin, Scalar, mask, signed};

/// An address modulo at most this much is a test of alignment, which a lowering must preserve.
const MAX_ALIGNMENT: u128 = 4096;

#[inline]
pub fn binary(op: BinaryOp, flags: Flags, width: u32, a: Scalar, b: Scalar) -> Result<Scalar> {
    use BinaryOp::*;
    let (x, y, sx, sy) = (a.bits, b.bits, signed(a.bits, width), signed(b.bits, width));
    if matches!(op, UDiv | URem | SDiv | SRem) {
        if y == 0 {
            undefined!("division by zero, undef or poison");
        } else if matches!(op, SDiv | SRem) && sy == -1 && x == 1 << (width - 1) {
            undefined!("signed division overflows");
        }
    }
    let poison = Ok(Scalar::poison(width));
    let unknown = a.undefined | b.undefined;
    if unknown != 0 && (a.is_poison() || b.is_poison() || !flags.is_empty() && op != Or) {
        return poison;
    }
    let (bits, undefined) = match op {
        And => (x & y, unknown & (x | a.undefined) & (y | b.undefined)),
        Or => (x | y, unknown & !(x | y)),
        Xor => (x ^ y, unknown),
        Shl | LShr | AShr if b.undefined != 0 || y >= width.into() => return poison,
        Shl => (x << y, a.undefined << y),
        LShr => (x >> y, a.undefined >> y),
        AShr => ((sx >> y) as u128, (signed(a.undefined, width) >> y) as u128),
        // Only the bits from the lowest undefined one up are affected.
        Add => (x.wrapping_add(y), unknown | unknown.wrapping_neg()),
        Sub => (x.wrapping_sub(y), unknown | unknown.wrapping_neg()),
        Mul => (x.wrapping_mul(y), unknown | unknown.wrapping_neg()),
        _ if unknown != 0 => return Ok(Scalar::unknown(width, [])),
        UDiv => (x / y, 0),
        URem => (x % y, 0),
        SDiv => ((sx / sy) as u128, 0),
        _ => ((sx % sy) as u128, 0),
    };
    let bits = bits & !undefined & mask(width);
    let breaks = |flag| flags.contains(flag) && unknown == 0;
    let is_poison = match op {
        Add | Sub | Mul => {
            breaks(Flags::NUW) && overflows(op, false, width, x, y)
                || breaks(Flags::NSW) && overflows(op, true, width, x, y)
        }
        Shl => {
            breaks(Flags::NUW) && bits >> y != x
                || breaks(Flags::NSW) && signed(bits, width) >> y != sx
        }
        LShr | AShr => breaks(Flags::EXACT) && x & mask(y as u32) != 0,
        UDiv | SDiv => breaks(Flags::EXACT) && bits.wrapping_mul(y) & mask(width) != x,
        Or => breaks(Flags::DISJOINT) && x & y != 0,
        _ => false,
    };
    let origin = match (op, a.origin != Origin::NONE, b.origin != Origin::NONE) {
        (_, false, false) => Origin::NONE,
        _ if a.origin.is_open() || b.origin.is_open() => Origin::OPEN,
        (Mul | Xor, ..) => Origin::OPEN,
        (Sub, true, true) => Origin::NONE,
        (And | URem, true, false) if y <= MAX_ALIGNMENT => Origin::NONE,
        _ => Origin::LAYOUT,
    };
    if is_poison { poison } else { Ok(Scalar { bits, undefined: undefined & mask(width), origin }) }
}

fn overflows(op: BinaryOp, is_signed: bool, width: u32, x: u128, y: u128) -> bool {
    let (sx, sy) = (signed(x, width), signed(y, width));
    let (unsigned, exact) = match op {
        BinaryOp::Add => (x.checked_add(y), sx.checked_add(sy)),
        BinaryOp::Sub => (x.checked_sub(y), sx.checked_sub(sy)),
        _ => (x.checked_mul(y), sx.checked_mul(sy)),
    };
    match is_signed {
        true => exact.is_none_or(|exact| signed(exact as u128, width) != exact),
        false => unsigned.is_none_or(|exact| exact > mask(width)),
    }
}

#[inline]
pub fn compare(predicate: IntPredicate, flags: Flags, width: u32, a: Scalar, b: Scalar) -> Scalar {
    let unknown = a.undefined | b.undefined;
    let is_equality = matches!(predicate, IntPredicate::Eq | IntPredicate::Ne);
    let differs_anyway = is_equality && (a.bits ^ b.bits) & !unknown != 0;
    if unknown != 0 && !differs_anyway {
        return Scalar::unknown(1, [a, b]);
    } else if flags.contains(Flags::SAMESIGN) && signed(a.bits ^ b.bits, width) < 0 {
        return Scalar::poison(1);
    }
    let signed_order = signed(a.bits, width).cmp(&signed(b.bits, width));
    let result = Scalar::known(holds(predicate, a.bits.cmp(&b.bits), signed_order).into());
    if a.origin == Origin::NONE && b.origin == Origin::NONE {
        return result;
    }
    let tests_sign = match (predicate, signed(b.bits, width)) {
        (IntPredicate::Sgt, -1) | (IntPredicate::Slt, 1) | (_, 0) => b.origin == Origin::NONE,
        _ => false,
    };
    let orders_objects =
        !is_equality && a.origin != b.origin && a.origin.is_object() && b.origin.is_object();
    let is_open =
        a.origin.is_open() && !(a.origin == Origin::SIGN && tests_sign) || b.origin.is_open();
    result.open_if(is_open || orders_objects)
}

/// A cast between integers and pointers of the given widths, if that is what `op` is.
#[inline]
pub fn cast(op: CastOp, flags: Flags, from: u32, to: u32, value: Scalar) -> Option<Scalar> {
    let extend = |bits| signed(bits, from) as u128;
    let loses_bits = || {
        let kept = value.bits & mask(to);
        flags.contains(Flags::NUW) && kept != value.bits
            || flags.contains(Flags::NSW) && signed(kept, to) as u128 != extend(value.bits)
    };
    let result = match op {
        CastOp::Trunc if value.undefined == 0 && loses_bits() => Scalar::poison(to),
        CastOp::ZExt if flags.contains(Flags::NNEG) && extend(value.bits) != value.bits => {
            Scalar::poison(to)
        }
        CastOp::Trunc
        | CastOp::ZExt
        | CastOp::SExt
        | CastOp::PtrToInt
        | CastOp::PtrToAddr
        | CastOp::IntToPtr
            if value.is_poison() =>
        {
            Scalar::poison(to)
        }
        CastOp::Trunc | CastOp::ZExt if value.origin.is_open() => value.open_if(true),
        CastOp::Trunc | CastOp::ZExt if value.origin.is_object() => {
            Scalar { origin: Origin::LAYOUT, ..value }
        }
        CastOp::Trunc | CastOp::ZExt | CastOp::IntToPtr | CastOp::AddrSpaceCast => value,
        CastOp::PtrToInt | CastOp::PtrToAddr if !value.origin.is_object() => value,
        CastOp::PtrToInt | CastOp::PtrToAddr if to < from => value.open_if(true),
        CastOp::PtrToInt | CastOp::PtrToAddr => Scalar { origin: Origin::LAYOUT, ..value },
        CastOp::SExt => {
            Scalar { bits: extend(value.bits), undefined: extend(value.undefined), ..value }
        }
        _ => return None,
    };
    Some(result.truncate(to))
}

pub fn holds(predicate: IntPredicate, unsigned: Ordering, signed: Ordering) -> bool {
    use IntPredicate::*;
    let order = if matches!(predicate, Sgt | Sge | Slt | Sle) { signed } else { unsigned };
    match predicate {
        Eq => order.is_eq(),
        Ne => order.is_ne(),
        Ugt | Sgt => order.is_gt(),
        Uge | Sge => order.is_ge(),
        Ult | Slt => order.is_lt(),
        _ => order.is_le(),
    }
}
