//! What is done with a pointer, and with every pointer that is made from it.
//!
//! It does the job of LLVM's `PtrUseVisitor` and of its capture tracking. A use that is not
//! understood is an escape.

use corolit_ir::{AttrKind, Body, CastOp, Flags, Inst, Intrinsic, Module, Op, Use, Value};
use indexmap::IndexMap;
use rustc_hash::FxBuildHasher;

/// How a pointer relates to the object that the analysis started from.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Alias {
    /// It is this many bytes into the object.
    At(i64),
    /// It is somewhere in the object.
    Within,
    /// It may point into the object, or elsewhere.
    Maybe,
}

/// What an instruction does with a pointer, other than making another from it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum UseKind {
    Read,
    /// Replaces so many bytes, and reads none.
    Overwrite(u64),
    /// May read or write any of the object.
    Modify,
    Compare,
    LifetimeStart,
    LifetimeEnd,
    /// Writes the pointer itself to memory.
    Store,
    /// Lets something that is not followed know the address.
    Escape,
}

#[derive(Clone, Copy)]
pub(crate) struct PointerUse {
    pub operand: Use,
    pub alias: Alias,
    pub kind: UseKind,
}

#[derive(Default)]
pub(crate) struct PointerUses {
    /// The pointers that the analysis started from, and every value that is made from them. Each
    /// comes after one that it is made from.
    pub aliases: IndexMap<Value, Alias, FxBuildHasher>,
    pub uses: Vec<PointerUse>,
}

impl PointerUses {
    pub fn of(module: &Module, body: &Body, pointer: impl Into<Value>) -> Self {
        let mut found = Self::default();
        found.follow(module, body, pointer.into(), Alias::At(0));
        found
    }

    /// Adds another pointer into the same object, such as one that is loaded from memory.
    pub fn follow(&mut self, module: &Module, body: &Body, pointer: Value, alias: Alias) {
        let mut next = self.aliases.len();
        self.aliases.entry(pointer).or_insert(alias);
        while let Some((&pointer, &alias)) = self.aliases.get_index(next) {
            for operand in body.uses(pointer) {
                match derived_alias(module, body, operand, alias) {
                    Some(derived) => _ = self.aliases.entry(operand.user.into()).or_insert(derived),
                    None => {
                        let kind = kind_of(module, body, operand);
                        self.uses.push(PointerUse { operand, alias, kind });
                    }
                }
            }
            next += 1;
        }
    }

    /// The instructions after which something else may know the address, in LLVM's sense of a
    /// capture: a volatile access or a comparison with another pointer tells something of it too.
    pub fn captures<'a>(
        &'a self,
        module: &'a Module,
        body: &'a Body,
    ) -> impl Iterator<Item = Inst> + 'a {
        let captures = |used: &&PointerUse| {
            let user = used.operand.user;
            match used.kind {
                UseKind::Store => true,
                UseKind::Escape => body.intrinsic(module, user) != Some(Intrinsic::CoroSave),
                UseKind::Compare => !body.operands(user).iter().any(|&it| module.is_zero(it)),
                _ => body.flags(user).contains(Flags::VOLATILE),
            }
        };
        self.uses.iter().filter(captures).map(|used| used.operand.user)
    }

    /// The instructions that give a pointer at a constant offset, each with that offset.
    pub fn at_constant_offsets(&self) -> impl Iterator<Item = (Inst, i64)> {
        self.aliases.iter().filter_map(|(&pointer, &alias)| match (pointer, alias) {
            (Value::Inst(inst), Alias::At(offset)) => Some((inst, offset)),
            _ => None,
        })
    }
}

/// What the user's result is, if it is a pointer that is made from this operand.
fn derived_alias(module: &Module, body: &Body, operand: Use, alias: Alias) -> Option<Alias> {
    let user = operand.user;
    let gives_pointer = || module.is_pointer(body.result_type(user));
    match body.op(user) {
        Op::Cast(CastOp::BitCast | CastOp::AddrSpaceCast) | Op::Freeze if gives_pointer() => {
            Some(alias)
        }
        Op::Gep(_) if gives_pointer() => {
            Some(match (alias, body.constant_gep_offset(module, user)) {
                (Alias::At(base), Some(offset)) => Alias::At(base.wrapping_add(offset)),
                (Alias::Maybe, _) => Alias::Maybe,
                _ => Alias::Within,
            })
        }
        Op::Phi => {
            let pointer = body.operand(user, operand.index);
            let is_only_input = body.incoming(user).all(|(value, _)| value == pointer);
            Some(if is_only_input { alias } else { Alias::Maybe })
        }
        Op::Select => Some(Alias::Maybe),
        _ => None,
    }
}

fn kind_of(module: &Module, body: &Body, Use { user, index }: Use) -> UseKind {
    match (body.op(user), body.operands(user)) {
        (Op::Load(_), _) => UseKind::Read,
        (Op::ICmp(_), _) => UseKind::Compare,
        (Op::Store(_), _) if index == 0 => UseKind::Store,
        (Op::Store(_), _) if body.flags(user).contains(Flags::VOLATILE) => UseKind::Modify,
        (Op::Store(_), &[value, _]) => {
            UseKind::Overwrite(module.store_size(body.type_of(module, value)))
        }
        (Op::AtomicRmw(..) | Op::CmpXchg(..), _) if index == 0 => UseKind::Modify,
        (Op::Call(_) | Op::Invoke(_), _) if (1..=body.call_args(user).len()).contains(&index) => {
            kind_of_argument(module, body, user, index - 1)
        }
        _ => UseKind::Escape,
    }
}

fn kind_of_argument(module: &Module, body: &Body, call: Inst, position: usize) -> UseKind {
    use Intrinsic::*;
    let has = |kind| body.arg_attr(module, call, position, kind).is_some();
    match (body.intrinsic(module, call), body.call_args(call)) {
        (Some(LifetimeStart), _) => UseKind::LifetimeStart,
        (Some(LifetimeEnd), _) => UseKind::LifetimeEnd,
        (Some(Memcpy | Memmove | Memset), &[_, _, length, ..]) if position == 0 => {
            module.as_u64(length).map_or(UseKind::Modify, UseKind::Overwrite)
        }
        (Some(Memcpy | Memmove), _) => UseKind::Read,
        _ if body.call_may_capture(module, call, position) => UseKind::Escape,
        _ if has(AttrKind::ReadOnly) || has(AttrKind::ByVal) => UseKind::Read,
        _ => UseKind::Modify,
    }
}

/// An address as a base that is no cast or `getelementptr`, plus an offset.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct BaseAndOffset {
    pub base: Value,
    /// `None` if it is not a constant.
    pub offset: Option<i64>,
}

impl BaseAndOffset {
    /// As LLVM's `getUnderlyingObject`, it looks only so far.
    pub fn of(module: &Module, body: &Body, address: Value) -> Self {
        const MAX_STEPS: usize = 64;
        let (mut base, mut offset) = (address, Some(0_i64));
        for _ in 0..MAX_STEPS {
            let Value::Inst(inst) = base else { break };
            match body.op(inst) {
                Op::Gep(_) => {
                    let step = body.constant_gep_offset(module, inst);
                    offset = offset.zip(step).and_then(|(offset, step)| offset.checked_add(step));
                }
                Op::Cast(CastOp::BitCast | CastOp::AddrSpaceCast) => {}
                _ => break,
            }
            base = body.operand(inst, 0);
        }
        Self { base, offset }
    }

    pub fn alloca(self, body: &Body) -> Option<Inst> {
        self.base.as_inst().filter(|&inst| matches!(body.op(inst), Op::Alloca(..)))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::analysis::testing::check;

    const TEXT: &str = "
        declare i8 @reads(ptr readonly captures(none))
        declare i8 @keeps(ptr)
        define void @f(ptr %other, i64 %i, i1 %c) {
          %x = alloca [4 x i32]
          %second = getelementptr i32, ptr %x, i64 1
          %some = getelementptr i32, ptr %second, i64 %i
          %either = select i1 %c, ptr %x, ptr %other
          %read = call i8 @reads(ptr %second)
          %kept = call i8 @keeps(ptr %some)
          %is_null = icmp eq ptr %either, null
          %is_other = icmp eq ptr %either, %other
          %bits = ptrtoint ptr %x to i64
          ret void
        }";

    #[test]
    fn offsets_are_known_until_an_index_or_a_choice_is_not() {
        check(TEXT, "At(4) Within Maybe", |f| {
            let uses = PointerUses::of(f.module, f.body, f.inst("x"));
            let alias = |name| uses.aliases[&Value::from(f.inst(name))];
            format!("{:?} {:?} {:?}", alias("second"), alias("some"), alias("either"))
        });
    }

    #[test]
    fn only_what_can_tell_the_address_captures_it() {
        check(TEXT, "kept is_other bits", |f| {
            let uses = PointerUses::of(f.module, f.body, f.inst("x"));
            let mut captures: Vec<Inst> = uses.captures(f.module, f.body).collect();
            captures.sort();
            f.names(captures)
        });
    }
}
