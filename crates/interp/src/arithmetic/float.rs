//! Floating-point numbers, in software. Only `sqrt`, `sin` and their kin use the host's `double`.

use std::cmp::Ordering::{Equal, Greater, Less};

use corolit_ir::{BinaryOp, CastOp, FloatKind, FloatPredicate, Module, Op, Type};
use num_bigint::BigInt;
use num_traits::{Signed, ToPrimitive};
use rustc_apfloat::ieee::{BFloat, Double, Half, Quad, Single, X87DoubleExtended};
use rustc_apfloat::{Float, FloatConvert, Round, Status};

use super::functions::saturate;
use super::{Typed, width};
use crate::stop::Result;
use crate::value::{Val, signed};

/// Evaluates `$body` with `$F` as the format of `$kind`.
macro_rules! with_format {
    ($kind:expr, $F:ident => $body:expr) => {
        with_format!($kind, $F, $body, Half: Half, BFloat: BFloat, Float: Single, Double: Double,
            X86Fp80: X87DoubleExtended, Fp128: Quad)
    };
    ($kind:expr, $F:ident, $body:expr, $($name:ident: $format:ty),*) => {
        match $kind {
            $(Some(FloatKind::$name) => { type $F = $format; $body })*
            _ => unsupported!("arithmetic of this type"),
        }
    };
}

/// The bits of the result, of type `ty`, from operands of type `from`. `None` is poison.
pub fn evaluate(
    module: &Module,
    op: Op,
    ty: Type,
    from: Type,
    x: u128,
    y: u128,
) -> Result<Option<u128>> {
    let (to_kind, from_kind) = (module.float_kind(ty), module.float_kind(from));
    Ok(match op {
        Op::Cast(CastOp::FpExt | CastOp::FpTrunc) => Some(convert(x, from_kind, to_kind)?),
        Op::Cast(CastOp::UiToFp) => {
            with_format!(to_kind, F => Some(F::from_u128(x).value.to_bits()))
        }
        Op::Cast(CastOp::SiToFp) => {
            let x = signed(x, width(module, from));
            with_format!(to_kind, F => Some(F::from_i128(x).value.to_bits()))
        }
        _ => {
            let width = width(module, ty) as usize;
            with_format!(from_kind, F => operate(op, width, F::from_bits(x), F::from_bits(y)))
        }
    })
}

pub fn convert(bits: u128, from: Option<FloatKind>, to: Option<FloatKind>) -> Result<u128> {
    // Every format widens to this one exactly.
    let exact: Quad = with_format!(from, F => F::from_bits(bits).convert(&mut false).value);
    Ok(with_format!(to, F => FloatConvert::<F>::convert(exact, &mut false).value.to_bits()))
}

/// The sign and the payload of a NaN that an operation gives are not specified.
pub fn is_nan(bits: u128, kind: Option<FloatKind>) -> bool {
    kind.is_some()
        && convert(bits, kind, Some(FloatKind::Fp128)).is_ok_and(|it| Quad::from_bits(it).is_nan())
}

/// Whether all correct implementations of a function round in the same way.
pub fn is_exact(name: &str) -> bool {
    let is_transcendental = ["exp", "log", "pow", "sin", "cos", "tan", "asin", "acos", "atan"]
        .iter()
        .any(|it| name.starts_with(it));
    !is_transcendental && !matches!(name, "cbrt" | "hypot" | "fmuladd")
}

fn operate<F: Float>(op: Op, width: usize, x: F, y: F) -> Option<u128> {
    let integer = match op {
        Op::FCmp(predicate) => return Some(holds(predicate, x.partial_cmp(&y)).into()),
        Op::Cast(CastOp::FpToUi) => x.to_u128(width),
        Op::Cast(_) => x.to_i128(width).map(|number| number as u128),
        Op::Binary(BinaryOp::FAdd) => return Some((x + y).value.to_bits()),
        Op::Binary(BinaryOp::FSub) => return Some((x - y).value.to_bits()),
        Op::Binary(BinaryOp::FMul) => return Some((x * y).value.to_bits()),
        Op::Binary(BinaryOp::FDiv) => return Some((x / y).value.to_bits()),
        Op::Binary(_) => return Some(x.c_fmod(y).value.to_bits()),
        _ => return Some((-x).to_bits()),
    };
    (!integer.status.contains(Status::INVALID_OP)).then_some(integer.value)
}

fn holds(predicate: FloatPredicate, order: Option<std::cmp::Ordering>) -> bool {
    use FloatPredicate::*;
    predicate == True
        || match order {
            None => matches!(predicate, Uno | Ueq | Ugt | Uge | Ult | Ule | Une),
            Some(Less) => matches!(predicate, Ord | Olt | Ole | One | Ult | Ule | Une),
            Some(Equal) => matches!(predicate, Ord | Oeq | Oge | Ole | Ueq | Uge | Ule),
            Some(Greater) => matches!(predicate, Ord | Ogt | Oge | One | Ugt | Uge | Une),
        }
}

/// The nearest float to an integer of any size.
pub fn from_big(number: &BigInt, kind: Option<FloatKind>) -> Result<u128> {
    // Of the bits that no format has room for, it only matters whether one is set.
    let dropped = number.bits().saturating_sub(u128::BITS.into());
    let is_inexact = number.trailing_zeros().is_some_and(|zeros| zeros < dropped);
    let high = (number.magnitude() >> dropped).to_u128().unwrap_or(0) | u128::from(is_inexact);
    Ok(with_format!(kind, F => {
        let magnitude = F::from_u128(high).value.scalbn(dropped as i32);
        if number.is_negative() { -magnitude } else { magnitude }.to_bits()
    }))
}

/// The whole part of a float, if it is finite.
pub fn to_big(bits: u128, kind: Option<FloatKind>) -> Result<Option<BigInt>> {
    let (x, mut exponent) = (Quad::from_bits(convert(bits, kind, Some(FloatKind::Fp128))?), 0);
    let digits = x.abs().frexp(&mut exponent).scalbn(Quad::PRECISION as i32).to_u128(128).value;
    let whole =
        || (BigInt::from(digits) << exponent.max(0)) >> (Quad::PRECISION as i32 - exponent.min(0));
    Ok(x.is_finite().then(|| if x.is_negative() { -whole() } else { whole() }))
}

/// The intrinsic, or the function of `<math.h>`, whose name starts with these two words.
pub fn function(
    module: &Module,
    (name, variant): (&str, &str),
    ty: Type,
    args: &[Typed],
) -> Result<Option<Val>> {
    let kind = module.float_kind(args[0].1);
    let bits = [0, 1, 2].map(|index| args.get(index).map_or(0, |arg| arg.0.scalar().bits));
    let plain = |name| closed_function(name, kind, bits).map(|bits| bits.map(Val::int));
    let pair = |first, second| Some(Val::from_iter([first?, second?]));
    let whole = |bits| Ok(to_big(bits, kind)?.unwrap_or_default());
    let exponent = args.get(1).map_or(0, |arg| signed(bits[1], width(module, arg.1)));
    let exponent = exponent.clamp(i32::MIN.into(), i32::MAX.into()) as i32;
    Ok(match (name, variant) {
        ("is", "fpclass") => {
            Some((bits[1] >> with_format!(kind, F => class(F::from_bits(bits[0]))) & 1 != 0).into())
        }
        ("sincos", _) => pair(plain("sin")?, plain("cos")?),
        ("modf", _) => pair(plain("fraction")?, plain("trunc")?),
        ("frexp", _) => with_format!(kind, F => {
            let (x, mut exponent) = (F::from_bits(bits[0]), 0);
            let fraction = x.frexp(&mut exponent).to_bits();
            let exponent = BigInt::from(if x.is_finite() { exponent } else { 0 });
            let exponent = module.element_type(ty, 1).map(|ty| Val::from_big(module, ty, &exponent));
            pair(Some(Val::int(fraction)), exponent)
        }),
        ("fptosi" | "fptoui", "sat") => {
            let (is_signed, width) = (name == "fptosi", width(module, ty));
            let x = Quad::from_bits(convert(bits[0], kind, Some(FloatKind::Fp128))?);
            let beyond = BigInt::from(if x.is_negative() { -1 } else { 1 }) << width;
            let number = if x.is_infinite() { beyond } else { whole(bits[0])? };
            Some(Val::from_big(module, ty, &saturate(number, is_signed, width)))
        }
        ("lround" | "llround" | "lrint" | "llrint", _) if module.int_bits(ty).is_some() => {
            let rounded = closed_function(name.trim_start_matches('l'), kind, bits)?;
            Some(Val::from_big(module, ty, &whole(rounded.unwrap_or(0))?))
        }
        _ if ty != args[0].1 => None,
        ("ldexp" | "scalbn", _) => Some(Val::int(
            with_format!(kind, F => F::from_bits(bits[0]).scalbn(exponent).to_bits()),
        )),
        ("powi", _) => {
            closed_function("pow", kind, [bits[0], from_big(&exponent.into(), kind)?, 0])?
                .map(Val::int)
        }
        _ => plain(name)?,
    })
}

/// The number of the bit that stands for a float's class in the mask of `llvm.is.fpclass`.
fn class<F: Float>(x: F) -> u32 {
    let size = u32::from(!x.is_zero()) + u32::from(x.is_normal()) + 2 * u32::from(x.is_infinite());
    match () {
        () if x.is_nan() => (!x.is_signaling()).into(),
        () if x.is_negative() => 5 - size,
        () => 6 + size,
    }
}

/// A function whose operands and result all have one format.
fn closed_function(name: &str, kind: Option<FloatKind>, args: [u128; 3]) -> Result<Option<u128>> {
    if let Some(bits) = with_format!(kind, F => exact_function(name, args.map(F::from_bits))) {
        return Ok(Some(bits));
    }
    let double = Some(FloatKind::Double);
    let widen = |bits| convert(bits, kind, double).map(|bits| f64::from_bits(bits as u64));
    let (x, y) = (widen(args[0])?, widen(args[1])?);
    let result = match name {
        "sqrt" => x.sqrt(),
        "pow" => x.powf(y),
        "exp" => x.exp(),
        "log" => x.ln(),
        "sin" => x.sin(),
        "cos" => x.cos(),
        "tan" => x.tan(),
        "asin" => x.asin(),
        "acos" => x.acos(),
        "atan" => x.atan(),
        "atan2" => x.atan2(y),
        "sinh" => x.sinh(),
        "cosh" => x.cosh(),
        "tanh" => x.tanh(),
        "asinh" => x.asinh(),
        "acosh" => x.acosh(),
        "atanh" => x.atanh(),
        "exp10" => 10_f64.powf(x),
        "expm1" => x.exp_m1(),
        "log1p" => x.ln_1p(),
        "exp2" => x.exp2(),
        "log2" => x.log2(),
        "log10" => x.log10(),
        "cbrt" => x.cbrt(),
        "hypot" => x.hypot(y),
        _ => return Ok(None),
    };
    convert(result.to_bits().into(), double, kind).map(Some)
}

fn exact_function<F: Float>(name: &str, [x, y, z]: [F; 3]) -> Option<u128> {
    let round = |direction| x.round_to_integral(direction).value;
    let result = match name {
        "canonicalize" => x,
        "fraction" if x.is_infinite() => F::ZERO.copy_sign(x),
        "fraction" => (x - round(Round::TowardZero)).value.copy_sign(x),
        "fabs" => x.abs(),
        "copysign" => x.copy_sign(y),
        "floor" => round(Round::TowardNegative),
        "ceil" => round(Round::TowardPositive),
        "trunc" => round(Round::TowardZero),
        "round" => round(Round::NearestTiesToAway),
        "rint" | "nearbyint" | "roundeven" => round(Round::NearestTiesToEven),
        "minnum" | "minimumnum" | "fmin" => x.min(y),
        "maxnum" | "maximumnum" | "fmax" => x.max(y),
        "minimum" | "fminimum" => x.minimum(y),
        "maximum" | "fmaximum" => x.maximum(y),
        "fmod" => x.c_fmod(y).value,
        "remainder" => x.ieee_rem(y).value,
        "fma" => x.mul_add(y, z).value,
        "fmuladd" => ((x * y).value + z).value,
        _ => return None,
    };
    Some(result.to_bits())
}
