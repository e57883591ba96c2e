//! The type rules of the operations that only compute a value, which instructions and constant
//! expressions share. The reader gets result types from them, and the verifier checks against them.

use crate::{CastOp, Module, Op, Type, TypeKind, Value};

type Typed = Result<Type, &'static str>;

fn require(holds: bool, ty: Type, otherwise: &'static str) -> Typed {
    if holds { Ok(ty) } else { Err(otherwise) }
}

impl Module {
    /// The result of `op` on operands of these types. A cast must be told its `target`.
    pub(crate) fn pure_result_type(
        &self,
        op: Op,
        operands: &[Value],
        types: &[Type],
        target: Option<Type>,
    ) -> Typed {
        let is_int = |ty| self.int_bits(self.scalar_type(ty)).is_some();
        let is_float = |ty| self.float_kind(self.scalar_type(ty)).is_some();
        let is_vector = |ty| self.scalar_type(ty) != ty;
        let flags_like = |ty| self.with_shape_of(Type::I1, ty);
        match (op, types) {
            (Op::Binary(_) | Op::ICmp(_) | Op::FCmp(_) | Op::ShuffleVector, [left, right, ..])
                if left != right =>
            {
                Err("the operands must have the same type")
            }
            (Op::Binary(op), &[ty, _]) if op.is_float() => {
                require(is_float(ty), ty, "the operands must be floating-point")
            }
            (Op::Binary(_), &[ty, _]) => require(is_int(ty), ty, "the operands must be integers"),
            (Op::FNeg, &[ty]) => require(is_float(ty), ty, "the operand must be floating-point"),
            (Op::Freeze, &[ty]) => Ok(ty),
            (Op::ICmp(_), &[ty, _]) => {
                let fits = is_int(ty) || self.is_pointer(self.scalar_type(ty));
                require(fits, flags_like(ty), "icmp compares integers or pointers")
            }
            (Op::FCmp(_), &[ty, _]) => {
                require(is_float(ty), flags_like(ty), "fcmp compares floating-point numbers")
            }
            (Op::Cast(cast), &[from]) => target
                .filter(|&to| self.can_cast(cast, from, to))
                .ok_or("this cast does not fit these types"),
            (Op::Select, &[condition, yes, no]) => {
                require(yes == no, yes, "both choices must have the same type")?;
                require(yes != Type::TOKEN, yes, "a token cannot be selected")?;
                require(
                    condition == Type::I1 || condition == flags_like(yes),
                    yes,
                    "the condition must be i1, or a vector of it",
                )
            }
            (Op::Gep(source), [_, ..]) => self.gep_type(source, operands, types),
            (Op::ExtractElement, &[vector, index]) => {
                let fits = is_vector(vector) && self.int_bits(index).is_some();
                require(
                    fits,
                    self.scalar_type(vector),
                    "extractelement takes a vector and an integer",
                )
            }
            (Op::InsertElement, &[vector, element, index]) => {
                let fits = is_vector(vector)
                    && self.scalar_type(vector) == element
                    && self.int_bits(index).is_some();
                require(
                    fits,
                    vector,
                    "insertelement takes a vector, an element of it and an integer",
                )
            }
            (Op::ShuffleVector, &[vector, _, mask]) => {
                let is_mask = is_vector(mask)
                    && self.scalar_type(mask) == Type::I32
                    && !operands[2].is_local();
                let ty = self.with_shape_of(self.scalar_type(vector), mask);
                require(
                    is_vector(vector) && is_mask,
                    ty,
                    "shufflevector takes two vectors and a constant vector of i32",
                )
            }
            (Op::ExtractValue(path) | Op::InsertValue(path), _)
                if self.indices(path).is_empty() =>
            {
                Err("an index is missing")
            }
            (Op::ExtractValue(path), &[aggregate]) => self
                .member_type(aggregate, self.indices(path))
                .ok_or("the aggregate has no such member"),
            (Op::InsertValue(path), &[aggregate, member]) => {
                let fits = self.member_type(aggregate, self.indices(path)) == Some(member);
                require(fits, aggregate, "the aggregate has no such member of this type")
            }
            _ => Err("the number of operands is wrong"),
        }
    }

    fn gep_type(&self, source: Type, operands: &[Value], types: &[Type]) -> Typed {
        let space =
            self.address_space(self.scalar_type(types[0])).ok_or("the base must be a pointer")?;
        let (mut ty, mut shape) = (source, types[0]);
        for (position, (&index, &index_type)) in operands.iter().zip(types).enumerate().skip(1) {
            let scalar = self.scalar_type(index_type);
            self.int_bits(scalar).ok_or("an index must be an integer")?;
            if scalar != index_type {
                let agrees = self.scalar_type(shape) == shape
                    || self.with_shape_of(scalar, shape) == index_type;
                shape = require(agrees, index_type, "the vectors must have the same length")?;
            }
            if position == 1 {
                require(self.is_sized(source), source, "the indexed type has no size")?;
                continue;
            }
            let field = match self.fields(ty) {
                None => Some(0),
                Some(_) if scalar != Type::I32 => None,
                Some(_) if scalar == index_type => self.as_u64(index),
                Some(_) => {
                    index.as_const().and_then(|splat| self.as_u64(self.const_element(splat, 0)?))
                }
            };
            ty = field
                .and_then(|field| self.element_type(ty, field))
                .ok_or("an index does not fit the type")?;
        }
        Ok(self.with_shape_of(self.pointer_to(ty, space), shape))
    }

    fn can_cast(&self, cast: CastOp, from: Type, to: Type) -> bool {
        use TypeKind::{Byte, Float, Int, Ptr};
        let same_shape = self.with_shape_of(Type::I1, from) == self.with_shape_of(Type::I1, to);
        let kinds = (self.type_kind(self.scalar_type(from)), self.type_kind(self.scalar_type(to)));
        match (cast, kinds) {
            (CastOp::BitCast, (Ptr { address_space: a, .. }, Ptr { address_space: b, .. })) => {
                a == b && self.size_in_bits(from) == self.size_in_bits(to)
            }
            (CastOp::BitCast, (Ptr { .. }, Byte(_)) | (Byte(_), Ptr { .. })) => true,
            (CastOp::BitCast, (Ptr { .. }, _) | (_, Ptr { .. })) => false,
            (CastOp::BitCast, _) => {
                let measure = |ty| {
                    (self.is_sized(ty) && !self.is_aggregate(ty))
                        .then(|| (self.size_in_bits(ty), self.is_scalable(ty)))
                };
                measure(from).is_some() && measure(from) == measure(to)
            }
            _ if !same_shape => false,
            (CastOp::Trunc, (Int(a), Int(b))) => a > b,
            (CastOp::ZExt | CastOp::SExt, (Int(a), Int(b))) => a < b,
            (CastOp::FpTrunc, (Float(a), Float(b))) => a.bits() > b.bits(),
            (CastOp::FpExt, (Float(a), Float(b))) => a.bits() < b.bits(),
            (CastOp::FpToUi | CastOp::FpToSi, (Float(_), Int(_)))
            | (CastOp::UiToFp | CastOp::SiToFp, (Int(_), Float(_)))
            | (CastOp::PtrToInt | CastOp::PtrToAddr, (Ptr { .. }, Int(_)))
            | (CastOp::IntToPtr, (Int(_), Ptr { .. })) => true,
            (
                CastOp::AddrSpaceCast,
                (Ptr { address_space: a, .. }, Ptr { address_space: b, .. }),
            ) => a != b,
            _ => false,
        }
    }
}
