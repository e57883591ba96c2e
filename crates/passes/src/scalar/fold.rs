//! Constant folding, for integers of up to 128 bits and for the parts of aggregates.
//!
//! Flags such as `nsw` are ignored: where they would make a result poison, any value will do.

use corolit_ir::{
    BinaryOp, Body, CastOp, Const, ConstKind, Global, GlobalKind, IntPredicate, Linkage, Module,
    Op, Type, Value,
};
use smallvec::{SmallVec, smallvec};

const MAX_SPELLED_OUT: u64 = 64;
const MAX_CHOICE_STEPS: usize = 24;

/// An integer constant, read both ways.
fn integer(module: &Module, constant: Const) -> Option<(u128, i128)> {
    let ConstKind::Int(bits) = *module.const_kind(constant) else { return None };
    Some((bits, module.as_signed(constant)?))
}

pub(super) fn binary(module: &Module, op: BinaryOp, left: Const, right: Const) -> Option<Const> {
    let ty = module.const_type(left);
    let ((a, signed_a), (b, signed_b)) = (integer(module, left)?, integer(module, right)?);
    let shift = u32::try_from(b).ok().filter(|&shift| Some(shift) < module.int_bits(ty));
    let result = match op {
        BinaryOp::Add => Some(signed_a.wrapping_add(signed_b)),
        BinaryOp::Sub => Some(signed_a.wrapping_sub(signed_b)),
        BinaryOp::Mul => Some(signed_a.wrapping_mul(signed_b)),
        BinaryOp::UDiv => a.checked_div(b).map(u128::cast_signed),
        BinaryOp::URem => a.checked_rem(b).map(u128::cast_signed),
        BinaryOp::SDiv => signed_a.checked_div(signed_b),
        BinaryOp::SRem => signed_a.checked_rem(signed_b),
        BinaryOp::Shl => shift.map(|shift| signed_a << shift),
        BinaryOp::LShr => shift.map(|shift| (a >> shift).cast_signed()),
        BinaryOp::AShr => shift.map(|shift| signed_a >> shift),
        BinaryOp::And => Some(signed_a & signed_b),
        BinaryOp::Or => Some(signed_a | signed_b),
        BinaryOp::Xor => Some(signed_a ^ signed_b),
        _ => return None,
    };
    Some(result.map_or_else(|| module.poison(ty), |result| module.int(ty, result)))
}

pub(super) fn compare(
    module: &Module,
    predicate: IntPredicate,
    left: Const,
    right: Const,
) -> Option<bool> {
    let ((a, signed_a), (b, signed_b)) = (integer(module, left)?, integer(module, right)?);
    Some(match predicate {
        IntPredicate::Eq => a == b,
        IntPredicate::Ne => a != b,
        IntPredicate::Ugt => a > b,
        IntPredicate::Uge => a >= b,
        IntPredicate::Ult => a < b,
        IntPredicate::Ule => a <= b,
        IntPredicate::Sgt => signed_a > signed_b,
        IntPredicate::Sge => signed_a >= signed_b,
        IntPredicate::Slt => signed_a < signed_b,
        IntPredicate::Sle => signed_a <= signed_b,
        _ => return None,
    })
}

pub(super) fn cast(module: &Module, op: CastOp, value: Const, to: Type) -> Option<Const> {
    if module.is_zero(value) && !matches!(op, CastOp::AddrSpaceCast | CastOp::BitCast) {
        return Some(module.zero(to));
    }
    let (unsigned, signed) = integer(module, value)?;
    match (op, module.int_bits(to)?) {
        (CastOp::Trunc | CastOp::SExt, _) => Some(module.int(to, signed)),
        (CastOp::ZExt, ..=128) => Some(module.int(to, unsigned.cast_signed())),
        _ => None,
    }
}

/// What a load of `ty` finds at `offset` in a constant global, if that is one whole element.
pub(super) fn load(module: &Module, global: Global, mut offset: u64, ty: Type) -> Option<Const> {
    let GlobalKind::Variable(variable) = &module[global].kind else { return None };
    let linkage = module[global].linkage;
    let is_final = variable.is_constant
        && !variable.externally_initialized
        && !module.is_interposable(global)
        && linkage != Linkage::Appending;
    let mut value = variable.initializer.filter(|_| is_final)?;
    while (module.const_type(value), offset) != (ty, 0) {
        let whole = Some(module.const_type(value)).filter(|&whole| module.is_aggregate(whole))?;
        let (index, start) = if module.fields(whole).is_some() {
            let starts = module.field_offsets(whole);
            let index = starts.partition_point(|&start| start <= offset).checked_sub(1)?;
            (index as u64, starts[index])
        } else {
            let stride = module.alloc_size(module.element_type(whole, 0)?);
            let index =
                offset.checked_div(stride).filter(|&i| Some(i) < module.element_count(whole))?;
            (index, index * stride)
        };
        (value, offset) = (module.const_element(value, index)?, offset - start);
    }
    Some(value)
}

/// `whole` with one member replaced, unless that would spell out a long array.
pub(super) fn insert(module: &Module, whole: Const, path: &[u32], member: Const) -> Option<Const> {
    let [index, rest @ ..] = path else { return Some(member) };
    let ty = module.const_type(whole);
    let count = module.element_count(ty).filter(|&count| count <= MAX_SPELLED_OUT)?;
    let mut members: Vec<Const> =
        (0..count).map(|i| module.const_element(whole, i)).collect::<Option<_>>()?;
    members[*index as usize] = insert(module, members[*index as usize], rest, member)?;
    Some(module.aggregate(ty, &members))
}

/// Every integer that a value can be, if a few phis, selects and casts lead from constants to it.
pub(super) fn possible_values(module: &Module, body: &Body, value: Value) -> Option<Choices> {
    let mut fuel = MAX_CHOICE_STEPS;
    choices(module, body, value, &mut fuel).filter(|choices| !choices.is_empty())
}

type Choices = SmallVec<[Const; 4]>;

fn choices(module: &Module, body: &Body, value: Value, fuel: &mut usize) -> Option<Choices> {
    *fuel = fuel.checked_sub(1)?;
    let Value::Inst(inst) = value else {
        return value.as_const().filter(|&c| integer(module, c).is_some()).map(|c| smallvec![c]);
    };
    match (body.op(inst), body.operands(inst)) {
        (Op::Cast(op), &[source]) => {
            let sources = choices(module, body, source, fuel)?.into_iter();
            sources.map(|source| cast(module, op, source, body.result_type(inst))).collect()
        }
        (Op::Phi, _) => {
            choices_among(module, body, body.incoming(inst).map(|(value, _)| value), fuel)
        }
        (Op::Select, &[_, if_true, if_false]) => {
            choices_among(module, body, [if_true, if_false], fuel)
        }
        _ => None,
    }
}

fn choices_among(
    module: &Module,
    body: &Body,
    values: impl IntoIterator<Item = Value>,
    fuel: &mut usize,
) -> Option<Choices> {
    let mut all = Choices::new();
    for value in values {
        all.extend(choices(module, body, value, fuel)?);
    }
    Some(all)
}
