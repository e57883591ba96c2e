//! The rules that give a term its normal form. Each is an equality, and there are only as many as
//! it takes to follow addresses and to decide the branches that a lowering decides.

use std::ops::Range;

use corolit_ir::{BinaryOp, CastOp, Flags, IntPredicate};

use super::{Identity, Node, Operator, Term, Terms};
use crate::memory::{Address, Area, Object, Piece, Pieces, concat};

impl Terms {
    /// A simpler term for an operator whose operands are in normal form.
    pub(super) fn simplify(&mut self, operator: &Operator, operands: &[Term]) -> Option<Term> {
        let (flags, operator) = operator.split_flags();
        match (operator, operands) {
            (Operator::Offset(0), &[base]) => Some(base),
            (&Operator::Offset(bytes), &[base]) => {
                let Address { object, offset } = self.as_address(base)?;
                if offset == 0 && flags.is_empty() {
                    return None;
                }
                // The flags say nothing that is not checked at each access to a known object.
                let start = self.object(object);
                Some(self.apply(Operator::Offset(offset.checked_add(bytes)?), &[start]))
            }

            (&Operator::Index(scale), &[base, index]) => {
                let bytes = i64::try_from(self.as_signed(index)?).ok()?.checked_mul(scale)?;
                Some(self.apply(Operator::Offset(bytes).with_flags(flags), &[base]))
            }
            (&Operator::Binary(op), &[left, right]) => self.fold_binary(op, flags, left, right),
            (&Operator::Compare(predicate), &[left, right]) if flags.is_empty() => {
                let holds = self.decide(predicate, left, right)?;
                Some(self.bool(holds))
            }
            (Operator::Cast { op: CastOp::AddrSpaceCast, .. }, &[pointer]) => {
                self.as_address(pointer).map(|_| pointer)
            }
            (Operator::Cast { op: CastOp::IntToPtr, .. }, &[number]) => self.realigned(number),
            (&Operator::Cast { op, bits: Some(bits @ ..=128), .. }, &[value]) => {
                let value = match op {
                    CastOp::ZExt | CastOp::Trunc => self.as_int(value)?,
                    CastOp::SExt => self.as_signed(value)? as u128,
                    _ => return None,
                };
                let flags_hold =
                    flags.is_empty() || value >> (bits - 1) == 0 && op == CastOp::Trunc;
                flags_hold.then(|| self.int(bits, value))
            }
            (Operator::Select, &[condition, yes, no]) if flags.is_empty() => {
                Some(if self.as_int(condition)? != 0 { yes } else { no })
            }
            (&Operator::Extract(index), &[aggregate]) => self.member(aggregate, index),
            (Operator::Encode(_, padding), &[value]) if padding.is_empty() => {
                self.loaded_from(value)
            }
            (Operator::Decode(_), &[Term::UNDEFINED]) => Some(Term::UNDEFINED),
            (Operator::Decode(ty), &[bytes]) => match self.node(bytes) {
                Node::Apply(Operator::Encode(stored, _), value) if stored == ty => Some(value[0]),
                _ => None,
            },
            (&Operator::Slice { skip, len }, &[bytes]) => self.narrow(bytes, skip..skip + len),
            _ => None,
        }
    }

    /// The bytes that a value was loaded from. Storing it puts them back, so a copy is followed
    /// whatever type it is made with.
    fn loaded_from(&self, value: Term) -> Option<Term> {
        match self.node(value) {
            Node::Apply(Operator::Decode(_), bytes) => Some(bytes[0]),
            _ => None,
        }
    }

    /// A part of some bytes, in terms of what they were put together from.
    fn narrow(&mut self, bytes: Term, part: Range<u64>) -> Option<Term> {
        let len = part.end - part.start;
        match self.node(bytes).clone() {
            Node::Undefined => Some(Term::UNDEFINED),
            Node::Apply(Operator::Slice { skip, .. }, whole) => {
                Some(self.apply(Operator::Slice { skip: skip + part.start, len }, &whole))
            }
            Node::Apply(Operator::Encode(_, padding), value) => {
                let has_padding =
                    padding.iter().any(|it| it.start < part.end && part.start < it.end);
                let original = self.loaded_from(value[0]).filter(|_| !has_padding)?;
                Some(self.apply(Operator::Slice { skip: part.start, len }, &[original]))
            }
            Node::Apply(Operator::Concat(lens), operands) => {
                let (mut pieces, mut start) = (Pieces::new(), 0);
                for (&len, &bytes) in lens.iter().zip(&operands) {
                    let (first, last) = (part.start.max(start), part.end.min(start + len));
                    if first < last {
                        pieces.push(Piece { len, bytes }.slice(self, first - start, last - first));
                    }
                    start += len;
                }
                Some(concat(self, &pieces))
            }
            _ => None,
        }
    }

    fn as_signed(&self, term: Term) -> Option<i128> {
        let Node::Int { bits, value } = *self.node(term) else { return None };
        Some((value << (128 - bits)) as i128 >> (128 - bits))
    }

    fn fold_binary(&mut self, op: BinaryOp, flags: Flags, left: Term, right: Term) -> Option<Term> {
        let (Node::Int { bits, value: x }, y) = (self.node(left).clone(), self.as_int(right)?)
        else {
            return None;
        };
        let value = match op {
            BinaryOp::Add => x.wrapping_add(y),
            BinaryOp::Sub => x.wrapping_sub(y),
            BinaryOp::And => x & y,
            BinaryOp::Or => x | y,
            BinaryOp::Xor => x ^ y,
            _ => return None,
        };
        let nothing_wraps = (x | y | value) >> (bits - 1) == 0;
        let flags_hold = flags.is_empty() || nothing_wraps && !flags.contains(Flags::DISJOINT);
        flags_hold.then(|| self.int(bits, value))
    }

    fn decide(&self, predicate: IntPredicate, left: Term, right: Term) -> Option<bool> {
        use IntPredicate::*;
        if let (Some(x), Some(y)) = (self.as_int(left), self.as_int(right)) {
            let order = match predicate {
                Sgt | Sge | Slt | Sle => self.as_signed(left).cmp(&self.as_signed(right)),
                _ => x.cmp(&y),
            };
            return Some(match predicate {
                Eq => order.is_eq(),
                Ne => order.is_ne(),
                Ugt | Sgt => order.is_gt(),
                Uge | Sge => order.is_ge(),
                Ult | Slt => order.is_lt(),
                Ule | Sle => order.is_le(),
                _ => return None,
            });
        }
        match predicate {
            Eq => self.is_same_pointer(left, right),
            Ne => self.is_same_pointer(left, right).map(|is_same| !is_same),
            _ => None,
        }
    }

    /// Two addresses are never compared here, as that depends on which locals are alive.
    fn is_same_pointer(&self, left: Term, right: Term) -> Option<bool> {
        let is_null = |term| matches!(self.node(term), Node::Null(_));
        let is_not_null = |term| {
            self.as_address(term).is_some()
                || matches!(self.node(term), Node::Global { identity, .. } if *identity != Identity::MayBeNull)
        };
        let is_own =
            |term| matches!(self.node(term), Node::Global { identity: Identity::OwnFunction, .. });
        if is_null(left) && is_null(right) || is_own(left) && is_own(right) {
            return Some(left == right);
        }
        let differ = is_null(left) && is_not_null(right) || is_not_null(left) && is_null(right);
        differ.then_some(false)
    }

    /// `((ptrtoint(frame + offset) + bump) & -align) - back`, which is how an over-aligned field is
    /// found. It is the first aligned address from `offset + bump - (align - 1)` on, less `back`.
    fn realigned(&mut self, number: Term) -> Option<Term> {
        let (rounded, back) = match self.operands_of(number, &Operator::Binary(BinaryOp::Sub)) {
            Some(&[rounded, back]) => (rounded, i64::try_from(self.as_signed(back)?).ok()?),
            _ => (number, 0),
        };
        let start = self.object(self.rounded_up(rounded)?);
        Some(self.apply(Operator::Offset(back.checked_neg()?), &[start]))
    }

    fn rounded_up(&self, rounded: Term) -> Option<Object> {
        let &[sum, mask] = self.operands_of(rounded, &Operator::Binary(BinaryOp::And))? else {
            return None;
        };
        let &[address, bump] = self.operands_of(sum, &Operator::Binary(BinaryOp::Add))? else {
            return None;
        };
        let start = self.as_address(self.pointer_in(address)?)?;
        let area = match start.object {
            Object::Frame => Area::Frame,
            Object::Allocation => Area::Allocation,
            _ => return None,
        };
        let align = i64::try_from(self.as_signed(mask)?).ok()?.checked_neg()?;
        let offset = start.plus(i64::try_from(self.as_signed(bump)?).ok()?).plus(1 - align).offset;
        let align = u64::try_from(align).ok().filter(|it| it.is_power_of_two())?;
        Some(Object::Realigned { area, offset, align })
    }

    fn member(&self, mut aggregate: Term, index: u32) -> Option<Term> {
        loop {
            match self.node(aggregate) {
                Node::Undefined => return Some(Term::UNDEFINED),
                Node::Apply(Operator::Aggregate(_), members) => {
                    return members.get(index as usize).copied();
                }
                Node::Apply(Operator::Insert(at), operands) if *at == index => {
                    return Some(operands[1]);
                }
                Node::Apply(Operator::Insert(_), operands) => aggregate = operands[0],
                _ => return None,
            }
        }
    }
}
