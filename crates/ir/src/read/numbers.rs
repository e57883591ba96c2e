//! The values of integer and floating-point literals.

use num_bigint::BigInt;
use num_traits::{One, ToPrimitive};
use rustc_apfloat::ieee::{BFloat, Double, Half, Quad, Single, X87DoubleExtended};
use rustc_apfloat::ppc::DoubleDouble;
use rustc_apfloat::{Float, FloatConvert, Round, Status, StatusAnd};

use crate::{ConstKind, FloatKind};

/// A decimal, `u0x` or `s0x` literal, wrapped to `bits`.
pub(super) fn integer(text: &[u8], bits: u32) -> Option<ConstKind> {
    let wrapped = |value: u128| ConstKind::Int(value & (u128::MAX >> (128 - bits)));
    let text = str::from_utf8(text).ok()?;
    if bits <= 128
        && let Ok(small) = text.parse::<i64>()
    {
        return Some(wrapped(i128::from(small) as u128));
    }
    let value = match text.split_at_checked(3) {
        Some(("u0x", digits)) => BigInt::parse_bytes(digits.as_bytes(), 16)?,
        // The highest bit that is set is the sign.
        Some(("s0x", digits)) => {
            let magnitude = BigInt::parse_bytes(digits.as_bytes(), 16)?;
            let width = magnitude.bits();
            if width == 0 { magnitude } else { magnitude - (BigInt::one() << width) }
        }
        _ if text.contains('_') => return None,
        _ => text.parse().ok()?,
    };
    if bits <= 128 {
        return (value & BigInt::from(u128::MAX)).to_u128().map(wrapped);
    }
    if value.bits() < bits.into() {
        return Some(ConstKind::WideInt(Box::new(value)));
    }
    let half = BigInt::one() << (bits - 1);
    let mask = (BigInt::one() << bits) - 1;
    Some(ConstKind::WideInt(Box::new(((value + &half) & mask) - half)))
}

/// The bits of a literal in one of the spellings that LLVM 23 added. A number that the format
/// cannot hold exactly is rounded, but not to zero or to infinity.
pub(super) fn float(text: &[u8], kind: FloatKind) -> Option<u128> {
    let text = str::from_utf8(text).ok()?;
    if let Some(digits) = text.strip_prefix("f0x") {
        let is_whole = digits.len() == kind.bits() as usize / 4;
        return if is_whole { u128::from_str_radix(digits, 16).ok() } else { None };
    }
    match kind {
        FloatKind::Half => float_in::<Half>(text),
        FloatKind::BFloat => float_in::<BFloat>(text),
        FloatKind::Float => float_in::<Single>(text),
        FloatKind::Double => float_in::<Double>(text),
        FloatKind::X86Fp80 => float_in::<X87DoubleExtended>(text),
        FloatKind::Fp128 => float_in::<Quad>(text),
        FloatKind::PpcFp128 => float_in::<DoubleDouble>(text),
    }
}

fn float_in<F: Float>(text: &str) -> Option<u128> {
    if text.contains('.') {
        let StatusAnd { status, value } = F::from_str_r(text, Round::NearestTiesToEven).ok()?;
        let is_lost = value.is_infinite() || (value.is_zero() && status != Status::OK);
        return (!is_lost).then(|| value.to_bits());
    }
    let payload = |digits: &str| u128::from_str_radix(digits, 16).ok();
    let (sign, name) = text.split_at_checked(1)?;
    let magnitude = match name.strip_suffix(')').and_then(|name| name.split_once("(0x")) {
        Some(("nan", digits)) => F::qnan(Some(payload(digits)?)),
        Some(("snan", digits)) => F::snan(Some(payload(digits)?)),
        None if name == "qnan" => F::qnan(None),
        None if name == "inf" => F::INFINITY,
        _ => return None,
    };
    match sign {
        "+" => Some(magnitude.to_bits()),
        "-" => Some((-magnitude).to_bits()),
        _ => None,
    }
}

/// The bits of a literal in one of the spellings that every release reads. It is a double, or the
/// bits of a rarer format after that format's letter, and `kind` must hold its value exactly.
pub(super) fn exact_float(text: &[u8], kind: FloatKind) -> Option<u128> {
    let text = str::from_utf8(text).ok()?;
    let Some(hex) = text.strip_prefix("0x") else {
        if !text.contains('.') {
            return None;
        }
        return from_double(text.parse::<f64>().ok()?.to_bits(), kind);
    };
    let number = |digits: &str| u128::from_str_radix(digits, 16).ok();
    match (hex.split_at_checked(1)?, kind) {
        (("H", digits), FloatKind::Half) | (("R", digits), FloatKind::BFloat) => {
            number(digits).filter(|bits| bits >> 16 == 0)
        }
        (("K", digits), FloatKind::X86Fp80) => {
            let (high, low) = digits.split_at_checked(digits.len().min(4))?;
            Some(number(high)? << 64 | number(low).filter(|low| low >> 64 == 0).unwrap_or(0))
        }
        // The low half comes first, and is left out of a short literal.
        (("L", digits), FloatKind::Fp128) | (("M", digits), FloatKind::PpcFp128) => {
            let (low, high) = digits.split_at_checked(16).unwrap_or(("0", digits));
            let high = if high.is_empty() { 0 } else { number(high).filter(|n| n >> 64 == 0)? };
            Some(high << 64 | number(low)?)
        }
        _ => from_double(u64::from_str_radix(hex, 16).ok()?, kind),
    }
}

fn from_double(bits: u64, kind: FloatKind) -> Option<u128> {
    fn convert<To: Float>(bits: u64) -> Option<u128>
    where
        Double: FloatConvert<To>,
    {
        let mut is_lossy = false;
        let converted: To = Double::from_bits(bits.into()).convert(&mut is_lossy).value;
        (!is_lossy).then(|| converted.to_bits())
    }
    let value = f64::from_bits(bits);
    match kind {
        FloatKind::Double => Some(bits.into()),
        // A conversion would make a signalling NaN quiet.
        FloatKind::Float if value.is_nan() => {
            let narrowed = (bits >> 32 & 0xFF80_0000) | (bits >> 29 & 0x007F_FFFF);
            (bits.trailing_zeros() >= 29).then_some(narrowed.into())
        }
        FloatKind::Float => {
            (f64::from(value as f32) == value).then(|| (value as f32).to_bits().into())
        }
        FloatKind::Half => convert::<Half>(bits),
        FloatKind::BFloat => convert::<BFloat>(bits),
        FloatKind::X86Fp80 | FloatKind::Fp128 | FloatKind::PpcFp128 => None,
    }
}
