//! Integers of more than 128 bits. One undefined bit makes a whole result undefined.

use corolit_ir::{BinaryOp, CastOp, Module, Op, Type};
use num_bigint::{BigInt, Sign};
use num_traits::{One, ToPrimitive, Zero};

use super::{Typed, integer, width};
use crate::stop::Result;
use crate::value::{Byte, Val};

pub fn evaluate(module: &Module, op: Op, ty: Type, args: &[Typed]) -> Result<Val> {
    let poison = || Val::filled(module, ty, Byte::UNDEFINED);
    let width = width(module, args[0].1);
    let modulus = BigInt::one() << width;
    let mut numbers: Vec<BigInt> = Vec::new();
    for (value, ty) in args {
        let bytes = value.to_bytes(module, *ty)?;
        if bytes.iter().any(|byte| byte.undefined != 0) {
            return poison();
        }
        let bits: Vec<u8> = bytes.iter().map(|byte| byte.bits).collect();
        numbers.push(BigInt::from_bytes_le(Sign::Plus, &bits) & (&modulus - 1));
    }
    let (x, y) = (&numbers[0], &numbers[numbers.len() - 1]);
    let signed = |n: &BigInt| if n.bit(u64::from(width) - 1) { n - &modulus } else { n.clone() };
    let result = match op {
        Op::ICmp(test) => {
            return Ok(integer::holds(test, x.cmp(y), signed(x).cmp(&signed(y))).into());
        }
        Op::Cast(CastOp::SExt) => signed(x),
        Op::Cast(CastOp::ZExt | CastOp::Trunc | CastOp::PtrToInt | CastOp::IntToPtr) => x.clone(),
        Op::Binary(op) => match (op, y.to_u32().filter(|&shift| shift < width)) {
            (BinaryOp::Add, _) => x + y,
            (BinaryOp::Sub, _) => x - y,
            (BinaryOp::Mul, _) => x * y,
            (BinaryOp::And, _) => x & y,
            (BinaryOp::Or, _) => x | y,
            (BinaryOp::Xor, _) => x ^ y,
            (BinaryOp::Shl, Some(shift)) => x << shift,
            (BinaryOp::LShr, Some(shift)) => x >> shift,
            (BinaryOp::AShr, Some(shift)) => signed(x) >> shift,
            (BinaryOp::Shl | BinaryOp::LShr | BinaryOp::AShr, None) => return poison(),
            _ if y.is_zero() => undefined!("division by zero"),
            (BinaryOp::UDiv, _) => x / y,
            (BinaryOp::URem, _) => x % y,
            (BinaryOp::SDiv, _) => signed(x) / signed(y),
            _ => signed(x) % signed(y),
        },
        _ => unsupported!("`{}` of an integer this wide", op.keyword()),
    };
    Ok(Val::from_big(module, ty, &result))
}

impl Val {
    /// The low bits of a number, as an integer of type `ty`.
    pub fn from_big(module: &Module, ty: Type, number: &BigInt) -> Self {
        let low: BigInt = number & ((BigInt::one() << width(module, ty)) - 1);
        let mut bytes: Vec<Byte> = low.to_bytes_le().1.into_iter().map(Byte::known).collect();
        bytes.resize(module.store_size(ty) as usize, Byte::known(0));
        Self::decode(module, ty, &bytes)
    }
}
