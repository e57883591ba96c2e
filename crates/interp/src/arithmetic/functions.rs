//! The operations that go by a name: intrinsics, those of `atomicrmw`, and `<math.h>`.
//!
//! One undefined bit in an operand makes a whole lane of the result undefined.

use corolit_ir::{BinaryOp, Flags, Module, Op, Type};
use num_bigint::{BigInt, Sign};
use num_traits::{One, Signed, ToPrimitive, Zero};

use super::wide::{Big, fits, ones};
use super::{Typed, evaluate, float, is_vector, lane_of, width};
use crate::stop::Result;
use crate::value::{Byte, Origin, Val, Word};

/// The result, of type `ty`, of the operation with this name, if there is one. As in the name of
/// an intrinsic, dots and types may follow.
pub fn apply(module: &Module, name: &str, ty: Type, args: &[Typed]) -> Result<Option<Val>> {
    use BinaryOp::{Add, And, FAdd, FMul, FSub, Mul, Or, Sub, Xor};
    let mut words = name.split('.');
    let (family, variant) = (words.next().unwrap_or(name), words.next().unwrap_or_default());
    let mut binary = [Add, Sub, Mul, And, Or, Xor, FAdd, FSub, FMul].into_iter();
    if let Some(op) = binary.find(|op| op.keyword() == family && args.len() == 2) {
        return evaluate(module, Op::Binary(op), Flags::empty(), ty, args).map(Some);
    } else if let Some(reduction) = name.strip_prefix("vector.reduce.") {
        return reduce(module, reduction, ty, args);
    } else if family == "vector" {
        return Ok(rearrange(module, variant, ty, args));
    }
    let scalar = |ty, args: &[Typed]| scalar(module, (family, variant), ty, args);
    match args.first() {
        None => Ok(None),
        Some((_, from)) if !is_vector(module, *from) => scalar(ty, args),
        Some((first, _)) => each_lane(module, ty, first.members().len(), args, scalar),
    }
}

/// The result is a vector, or a struct of vectors.
fn each_lane(
    module: &Module,
    ty: Type,
    count: usize,
    args: &[Typed],
    operation: impl Fn(Type, &[Typed]) -> Result<Option<Val>>,
) -> Result<Option<Val>> {
    let scalars = |fields: &[Type]| Vec::from_iter(fields.iter().map(|&it| module.scalar_type(it)));
    let fields = module.fields(ty).map(scalars);
    let lane_type =
        fields.as_ref().map_or(module.scalar_type(ty), |it| module.struct_type(it, false));
    let lanes = (0..count).map(|index| operation(lane_type, &lane_of(module, args, index)));
    let lanes = lanes.collect::<Result<Option<Vec<Val>>>>()?;
    Ok(lanes.map(|lanes| match fields {
        Some(fields) => {
            (0..fields.len()).map(|i| lanes.iter().map(|it| it.member(i)).collect()).collect()
        }
        None => Val::from_iter(lanes),
    }))
}

fn reduce(module: &Module, name: &str, ty: Type, args: &[Typed]) -> Result<Option<Val>> {
    let mut lanes = args.iter().flat_map(|(value, _)| match value {
        Val::List(lanes) => &lanes[..],
        start => std::slice::from_ref(start),
    });
    let first = lanes.next().cloned();
    lanes.try_fold(first, |sum, lane| match sum {
        Some(sum) => apply(module, name, ty, &[(sum, ty), (lane.clone(), ty)]),
        None => Ok(None),
    })
}

fn rearrange(module: &Module, name: &str, ty: Type, args: &[Typed]) -> Option<Val> {
    let mut lanes = args.first()?.0.members().to_vec();
    let start = args.last()?.0.scalar().bits as usize;
    match name {
        "reverse" => lanes.reverse(),
        "extract" => {
            lanes = lanes.get(start..)?.get(..module.element_count(ty)? as usize)?.to_vec()
        }
        "insert" => {
            let part = args.get(1)?.0.members();
            lanes.get_mut(start..)?.get_mut(..part.len())?.clone_from_slice(part);
        }
        _ => return None,
    }
    Some(Val::from_iter(lanes))
}

fn scalar(module: &Module, name: (&str, &str), ty: Type, args: &[Typed]) -> Result<Option<Val>> {
    let result = if module.float_kind(args[0].1).is_some() {
        float::function(module, name, ty, args)?
    } else if module.int_bits(args[0].1).is_some() {
        integer(module, name, ty, args)?
    } else {
        None
    };
    let has_layout = args.iter().any(|(value, _)| value.scalar().origin != Origin::NONE);
    let is_open = |result: &Val| {
        let is_inexact = module.float_kind(args[0].1).is_some() && !float::is_exact(name.0);
        is_inexact
            || args.iter().any(|it| it.0.is_open())
            || float::is_nan(result.scalar().bits, module.float_kind(ty))
    };
    Ok(match result {
        Some(_) if args.iter().any(|arg| arg.0.scalar().is_poison()) => {
            Some(Val::poison(module, ty)?)
        }
        Some(_) if !args.iter().all(|arg| arg.0.is_defined()) => {
            Some(Val::filled(module, ty, Byte::UNDEFINED)?)
        }
        Some(result) if is_open(&result) => Some(result.opened()),
        Some(Val::Word(it)) if has_layout => Some(Val::Word(Word { origin: Origin::LAYOUT, ..it })),
        result => result,
    })
}

fn integer(module: &Module, name: (&str, &str), ty: Type, args: &[Typed]) -> Result<Option<Val>> {
    let operand = |index: usize| Big::of(module, &args[index.min(args.len() - 1)]);
    let (a, b, bits) = (operand(0), operand(1), width(module, args[0].1));
    let is_signed = name.0.starts_with('s') || matches!(name.0, "abs" | "max" | "min");
    let [x, y] = [&a, &b].map(|it| if is_signed { it.signed() } else { it.bits.clone() });
    // The exact result of an operation such as `sadd`.
    let exact = || match name.0.get(1..)? {
        "add" => Some(&x + &y),
        "sub" => Some(&x - &y),
        "mul" => Some(&x * &y),
        "shl" => Some(&x << b.bits.to_u32()?.min(bits)),
        _ => None,
    };
    let result = match name {
        // Their second operand asks for this.
        ("ctlz" | "cttz", _) if x.is_zero() && !y.is_zero() => return poison(module, ty),
        ("abs", _) if !fits(&x.abs(), true, bits) && !y.is_zero() => return poison(module, ty),
        (_, "with") => {
            let Some(exact) = exact() else { return Ok(None) };
            let overflows = !fits(&exact, is_signed, bits);
            let wrapped = Val::from_big(module, args[0].1, &exact);
            return Ok(Some(Val::from_iter([wrapped, overflows.into()])));
        }
        (_, "sat") => {
            let Some(exact) = exact() else { return Ok(None) };
            saturate(exact, is_signed, bits)
        }
        ("smax" | "umax" | "max", _) => x.max(y),
        ("smin" | "umin" | "min", _) => x.min(y),
        ("scmp" | "ucmp", _) => (x.cmp(&y) as i8).into(),
        ("abs", _) => x.abs(),
        ("ctpop", _) => x.magnitude().count_ones().into(),
        ("ctlz", _) => (u64::from(bits) - x.bits()).into(),
        ("cttz", _) => x.trailing_zeros().unwrap_or(bits.into()).into(),
        ("bswap", _) => reverse(&a, 8),
        ("bitreverse", _) => reverse(&a, 1),
        ("fshl" | "fshr", _) => {
            let shift = (operand(2).bits % bits).to_u32().unwrap_or(0);
            (x << bits | y) >> if name.0 == "fshl" { bits - shift } else { shift }
        }
        ("nand", _) => !(x & y),
        ("uinc_wrap", _) if x >= y => BigInt::zero(),
        ("uinc_wrap", _) => x + 1,
        ("udec_wrap", _) if x.is_zero() || x > y => y,
        ("udec_wrap", _) => x - 1,
        ("usub_cond", _) if x < y => x,
        ("usub_cond" | "usub_sat", _) => saturate(x - y, false, bits),
        _ => return Ok(None),
    };
    Ok(module.int_bits(ty).map(|_| Val::from_big(module, ty, &result)))
}

/// The number with its pieces, of some bits each, in the opposite order.
fn reverse(number: &Big, piece: u32) -> BigInt {
    let mut digits = number.bits.magnitude().to_radix_le(1 << piece);
    digits.resize((number.width / piece) as usize, 0);
    BigInt::from_radix_be(Sign::Plus, &digits, 1 << piece).unwrap_or_default()
}

fn poison(module: &Module, ty: Type) -> Result<Option<Val>> {
    Val::poison(module, ty).map(Some)
}

pub fn saturate(number: BigInt, is_signed: bool, width: u32) -> BigInt {
    let least = if is_signed { -(BigInt::one() << (width - 1)) } else { BigInt::zero() };
    let most = &least + ones(width);
    number.clamp(least, most)
}
