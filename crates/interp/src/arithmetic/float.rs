//! Floating-point numbers, in software, so that results do not depend on the host.

use std::cmp::Ordering::{Equal, Greater, Less};

use corolit_ir::{BinaryOp, CastOp, FloatKind, FloatPredicate, Module, Op, Type};
use rustc_apfloat::ieee::{BFloat, Double, Half, Quad, Single, X87DoubleExtended};
use rustc_apfloat::{Float, FloatConvert, Round, Status};

use super::width;
use crate::stop::Result;
use crate::value::signed;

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

/// The function of `<math.h>`, or the intrinsic, with this name, if it is known.
pub fn function(name: &str, kind: Option<FloatKind>, args: [u128; 3]) -> Result<Option<u128>> {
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
        "tanh" => x.tanh(),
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
        "fabs" => x.abs(),
        "copysign" => x.copy_sign(y),
        "floor" => round(Round::TowardNegative),
        "ceil" => round(Round::TowardPositive),
        "trunc" => round(Round::TowardZero),
        "round" => round(Round::NearestTiesToAway),
        "rint" | "nearbyint" | "roundeven" => round(Round::NearestTiesToEven),
        "minnum" | "fmin" => x.min(y),
        "maxnum" | "fmax" => x.max(y),
        "minimum" | "fminimum" => x.minimum(y),
        "maximum" | "fmaximum" => x.maximum(y),
        "fmod" => x.c_fmod(y).value,
        "fma" => x.mul_add(y, z).value,
        "fmuladd" => ((x * y).value + z).value,
        _ => return None,
    };
    Some(result.to_bits())
}
