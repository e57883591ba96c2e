//! The operations that depend on their operands alone, for instructions and constants alike.

pub mod float;
pub mod functions;
pub mod integer;
mod wide;

use corolit_ir::{CastOp, Flags, Module, Op, Type, TypeKind, Value};

use crate::stop::Result;
use crate::value::{Byte, Scalar, Val, signed};

/// A value with its type.
pub type Typed = (Val, Type);

/// The result, of type `ty`, of an operation that touches no memory.
pub fn evaluate(module: &Module, op: Op, flags: Flags, ty: Type, args: &[Typed]) -> Result<Val> {
    let result = compute(module, op, flags, ty, args)?;
    let chooses = |index: usize| args[index].0.is_open();
    let is_open = match op {
        Op::Select => chooses(0),
        Op::ExtractElement | Op::InsertElement => chooses(args.len() - 1),
        _ => matches!(result, Val::Wide(_)) && (0..args.len()).any(chooses),
    };
    Ok(if is_open || flags.intersects(Flags::FAST) { result.opened() } else { result })
}

fn compute(module: &Module, op: Op, flags: Flags, ty: Type, args: &[Typed]) -> Result<Val> {
    let value = |index: usize| &args[index].0;
    let poison = || Val::poison(module, ty);
    let lane_index = |index: usize| {
        let lane = value(index).scalar();
        let is_valid = lane.undefined == 0 && lane.bits < value(0).members().len() as u128;
        is_valid.then_some(lane.bits as u32)
    };
    match op {
        Op::Freeze => Ok(value(0).freeze()),
        Op::ExtractValue(path) => {
            Ok(module.indices(path).iter().fold(value(0).clone(), |v, &i| v.member(i as usize)))
        }
        Op::InsertValue(path) => Ok(insert(value(0), module.indices(path), value(1))),
        Op::ExtractElement => lane_index(1).map_or_else(poison, |i| Ok(value(0).member(i as _))),
        Op::InsertElement => {
            lane_index(2).map_or_else(poison, |i| Ok(insert(value(0), &[i], value(1))))
        }
        Op::ShuffleVector => {
            let lanes = [value(0).members(), value(1).members()].concat();
            let pick = |index: &Val| match (index.scalar(), module.scalar_type(ty)) {
                (Scalar { bits, undefined: 0, .. }, _) if bits < lanes.len() as u128 => {
                    Ok(lanes[bits as usize].clone())
                }
                (_, lane) => Val::poison(module, lane),
            };
            value(2).members().iter().map(pick).collect()
        }
        Op::Cast(CastOp::BitCast) => {
            Ok(Val::decode(module, ty, &value(0).to_bytes(module, args[0].1)?))
        }
        Op::Select if args[0].1 == Type::I1 => match value(0).scalar() {
            condition if condition.is_poison() => poison(),
            Scalar { undefined: 1.., .. } => Val::filled(module, ty, Byte::UNDEFINED),
            Scalar { bits, .. } => Ok(value(if bits != 0 { 1 } else { 2 }).clone()),
        },
        _ if is_vector(module, ty) => {
            let lanes = (0..module.element_count(ty).unwrap_or(0) as usize).map(|index| {
                evaluate(module, op, flags, module.scalar_type(ty), &lane_of(module, args, index))
            });
            lanes.collect()
        }
        Op::Gep(source) => Ok(address(module, source, ty, args)?.into()),
        _ if matches!(value(0), Val::Wide(_)) || module.int_bits(ty) > Some(128) => {
            wide::evaluate(module, op, flags, ty, args)
        }
        _ => {
            let (left, right) = (value(0).scalar(), value(args.len() - 1).scalar());
            Ok(scalar(module, op, flags, ty, args[0].1, left, right)?.into())
        }
    }
}

pub fn is_vector(module: &Module, ty: Type) -> bool {
    matches!(module.type_kind(ty), TypeKind::Vector { .. })
}

pub fn width(module: &Module, ty: Type) -> u32 {
    module.int_bits(ty).unwrap_or_else(|| module.size_in_bits(ty) as u32)
}

/// One lane of each operand. Those that are not vectors go to every lane.
fn lane_of(module: &Module, args: &[Typed], index: usize) -> Vec<Typed> {
    let lane = |(value, ty): &Typed| match value {
        Val::List(_) => (value.member(index), module.scalar_type(*ty)),
        _ => (value.clone(), *ty),
    };
    args.iter().map(lane).collect()
}

fn insert(whole: &Val, path: &[u32], member: &Val) -> Val {
    let Some((&first, rest)) = path.split_first() else { return member.clone() };
    let members = whole.members().iter().zip(0..);
    members
        .map(|(old, i)| if i == first { insert(old, rest, member) } else { old.clone() })
        .collect()
}

fn address(module: &Module, source: Type, result: Type, args: &[Typed]) -> Result<Scalar> {
    if module.is_scalable(source) {
        unsupported!("a scalable vector");
    }
    let (base, result_width) = (args[0].0.scalar(), width(module, result));
    if args.iter().any(|(value, _)| value.scalar().undefined != 0) {
        return Ok(Scalar::unknown(result_width, args.iter().map(|it| it.0.scalar())));
    }
    let indices = args[1..].iter().map(|(it, ty)| signed(it.scalar().bits, width(module, *ty)));
    let bits = base.bits.wrapping_add(offset(module, source, indices) as u128);
    Ok(Scalar { bits, ..base }
        .truncate(result_width)
        .open_if(args[1..].iter().any(|it| it.0.is_open())))
}

/// What a `getelementptr` adds to its base, if its indices are constant.
pub fn constant_offset(module: &Module, source: Type, indices: &[Value]) -> Option<u64> {
    let numbers = indices.iter().filter_map(|&index| module.as_signed(index));
    let is_constant = numbers.clone().count() == indices.len() && !module.is_scalable(source);
    is_constant.then(|| offset(module, source, numbers) as u64)
}

fn offset(module: &Module, mut ty: Type, mut indices: impl Iterator<Item = i128>) -> i128 {
    let stride = |index: i128, ty| index.wrapping_mul(module.alloc_size(ty).into());
    let mut sum = indices.next().map_or(0, |index| stride(index, ty));
    for index in indices {
        sum = sum.wrapping_add(match module.fields(ty) {
            Some(fields) => {
                let whole = std::mem::replace(&mut ty, fields[index as usize]);
                module.field_offsets(whole)[index as usize].into()
            }
            None => {
                ty = module.element_type(ty, 0).unwrap_or(ty);
                stride(index, ty)
            }
        });
    }
    sum
}

fn scalar(
    module: &Module,
    op: Op,
    flags: Flags,
    ty: Type,
    from: Type,
    left: Scalar,
    right: Scalar,
) -> Result<Scalar> {
    let (to_width, from_width) = (width(module, ty), width(module, from));
    let result = match op {
        Op::Binary(op) if !op.is_float() => integer::binary(op, flags, to_width, left, right)?,
        Op::ICmp(predicate) => integer::compare(predicate, flags, from_width, left, right),
        Op::Cast(op) if let Some(it) = integer::cast(op, flags, from_width, to_width, left) => it,
        _ if left.undefined | right.undefined != 0 => Scalar::unknown(to_width, [left, right]),
        _ => match float::evaluate(module, op, ty, from, left.bits, right.bits)? {
            Some(bits) => {
                let is_open = left.origin.is_open() || right.origin.is_open();
                Scalar::known(bits).open_if(is_open || float::is_nan(bits, module.float_kind(ty)))
            }
            None => Scalar::poison(to_width),
        },
    };
    Ok(result.truncate(to_width))
}
