//! Printing floating-point numbers, whose spellings changed in LLVM 23.

use rustc_apfloat::Float;
use rustc_apfloat::ieee::{BFloat, Double, Half, Quad, Single, X87DoubleExtended};
use rustc_apfloat::ppc::DoubleDouble;

use crate::{FloatKind, Release};

pub(super) fn spell(bits: u128, kind: FloatKind, release: Release) -> String {
    if release < Release::LLVM_23 {
        return as_double(bits, kind);
    }
    let readable = match kind {
        FloatKind::Half => readable::<Half>(bits),
        FloatKind::BFloat => readable::<BFloat>(bits),
        FloatKind::Float => readable::<Single>(bits),
        FloatKind::Double => readable::<Double>(bits),
        FloatKind::X86Fp80 => readable::<X87DoubleExtended>(bits),
        FloatKind::Fp128 => readable::<Quad>(bits),
        // LLVM reads no payload into a NaN of this format.
        FloatKind::PpcFp128 => readable::<DoubleDouble>(bits).filter(|text| !text.contains('(')),
    };
    readable.unwrap_or_else(|| format!("f0x{bits:0digits$X}", digits = kind.bits() as usize / 4))
}

/// A name or six decimal digits, if that gives the very same bits back.
fn readable<F: Float>(bits: u128) -> Option<String> {
    let value = F::from_bits(bits);
    let sign = if value.is_negative() { '-' } else { '+' };
    let (text, meant) = if value.is_infinite() {
        (format!("{sign}inf"), F::INFINITY.copy_sign(value))
    } else if value.is_nan() {
        // The fraction is the bit that makes a NaN quiet, and then the payload.
        let payload = bits & ((1 << (F::PRECISION - 2)) - 1);
        let (name, magnitude) = match payload {
            0 => ("qnan".to_owned(), F::qnan(None)),
            _ if value.is_signaling() => (format!("snan(0x{payload:X})"), F::snan(Some(payload))),
            _ => (format!("nan(0x{payload:X})"), F::qnan(Some(payload))),
        };
        (format!("{sign}{name}"), magnitude.copy_sign(value))
    } else {
        // For this type the width limits padding with zeros, so none means scientific notation.
        let decimal = format!("{value:#width$.6}", width = 0);
        let meant = decimal.parse().ok()?;
        (decimal, meant)
    };
    (meant.to_bits() == bits).then_some(text)
}

/// Up to LLVM 22: decimal where six digits give the value back exactly, and hexadecimal otherwise.
fn as_double(bits: u128, kind: FloatKind) -> String {
    let (high, low) = ((bits >> 64) as u64, bits as u64);
    let double = match kind {
        FloatKind::Half => return format!("0xH{bits:04X}"),
        FloatKind::BFloat => return format!("0xR{bits:04X}"),
        FloatKind::X86Fp80 => return format!("0xK{bits:020X}"),
        FloatKind::Fp128 => return format!("0xL{low:016X}{high:016X}"),
        FloatKind::PpcFp128 => return format!("0xM{low:016X}{high:016X}"),
        FloatKind::Double => low,
        // A conversion would make a signalling NaN quiet.
        FloatKind::Float if f32::from_bits(bits as u32).is_nan() => {
            (low >> 31 << 63) | (0x7FF << 52) | ((low & 0x007F_FFFF) << 29)
        }
        FloatKind::Float => f64::from(f32::from_bits(bits as u32)).to_bits(),
    };
    let decimal = format!("{:.5e}", f64::from_bits(double));
    match decimal
        .split_once('e')
        .and_then(|(digits, power)| Some((digits, power.parse::<i32>().ok()?)))
    {
        Some((digits, power)) if decimal.parse().map(f64::to_bits) == Ok(double) => {
            format!("{digits}0e{power:+03}")
        }
        _ => format!("0x{double:X}"),
    }
}
