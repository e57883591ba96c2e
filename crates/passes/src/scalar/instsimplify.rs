//! `instsimplify`: replaces an instruction with a constant, or with a value that already exists. LLVM's
//! is `InstSimplifyPass`.
//!
//! ```text
//! %none = icmp eq ptr @table, null
//! %n = select i1 %none, i32 0, i32 %x     =>     ret i32 %x
//! ret i32 %n
//! ```

use corolit_ir::{
    AttrKind, BinaryOp, Body, CastOp, ConstKind, Error, Flags, Global, GlobalKind, Inst,
    IntPredicate, Linkage, Module, Op, Type, Value,
};

use super::dce::remove_trivially_dead;
use super::fold;
use crate::Context;

/// How many `insertvalue`s an `extractvalue` looks through.
const MAX_INSERTIONS: usize = 32;

pub(crate) fn run(
    module: &Module,
    function: Global,
    body: &mut Body,
    context: &Context,
) -> Result<(), Error> {
    context.count(
        "instsimplify",
        "Number of instructions simplified",
        simplify_body(module, function, body),
    );
    Ok(())
}

/// Returns how many instructions it has replaced.
pub(crate) fn simplify_body(module: &Module, function: Global, body: &mut Body) -> usize {
    let mut replaced = 0;
    let reachable = body.reachable_from([body.entry()]);
    let blocks = body.reverse_postorder();
    let mut pending: Vec<Inst> = blocks.iter().flat_map(|&block| body.insts(block)).collect();
    pending.reverse();
    while let Some(inst) = pending.pop() {
        if !body.contains(inst)
            || !reachable[body.block_of(inst)]
            || remove_trivially_dead(module, body, inst)
        {
            continue;
        }
        if let Some(value) = simplify(module, function, body, inst) {
            pending.extend(body.users(inst));
            body.replace_all_uses(inst, value);
            remove_trivially_dead(module, body, inst);
            replaced += 1;
        }
    }
    replaced
}

/// Another value that an instruction's result always equals.
pub(crate) fn simplify(
    module: &Module,
    function: Global,
    body: &Body,
    inst: Inst,
) -> Option<Value> {
    let simplifier = Simplifier { module, function, body, ty: body.result_type(inst) };
    let value = simplifier.simplify(inst)?;
    (value != inst.into() && !is_thread_dependent(module, value)).then_some(value)
}

/// Whether a value is a constant that holds the address of a thread-local variable. It is worked
/// out where it is used, and after a suspend that may be on another thread, so it must not be
/// put in the place of an instruction.
pub(crate) fn is_thread_dependent(module: &Module, value: Value) -> bool {
    value.as_const().is_some_and(|constant| match *module.const_kind(constant) {
        ConstKind::Global(global) => module[global].thread_local.is_some(),
        _ => module.const_operands(constant).iter().any(|&c| is_thread_dependent(module, c.into())),
    })
}

/// The one value, other than itself, that a phi has on every edge.
pub(crate) fn sole_incoming(module: &Module, body: &Body, phi: Inst) -> Option<Value> {
    let mut values = body.incoming(phi).map(|entry| entry.0).filter(|&value| value != phi.into());
    let first = values.next().unwrap_or_else(|| module.poison(body.result_type(phi)).into());
    (values.all(|value| value == first) && !is_thread_dependent(module, first)).then_some(first)
}

struct Simplifier<'a> {
    module: &'a Module,
    function: Global,
    body: &'a Body,
    /// The type of the result.
    ty: Type,
}

impl Simplifier<'_> {
    fn simplify(&self, inst: Inst) -> Option<Value> {
        let (module, body) = (self.module, self.body);
        match (body.op(inst), body.operands(inst)) {
            (Op::Binary(_) | Op::ICmp(_) | Op::Cast(_), operands)
                if operands.iter().any(|&operand| self.is_poison(operand)) =>
            {
                Some(module.poison(self.ty).into())
            }
            (Op::Binary(op), &[left, right]) => self.binary(op, left, right),
            (Op::ICmp(predicate), &[left, right]) if self.ty == Type::I1 => {
                self.compare(predicate, left, right)
            }
            (Op::Cast(op), &[value]) => self.cast(op, value),
            (Op::Select, &[condition, yes, no]) => self.select(condition, yes, no),
            (Op::Phi, _) => sole_incoming(module, body, inst),
            (Op::Freeze, &[value]) => module.as_signed(value).map(|_| value),
            (Op::Gep(_), &[base, ref indices @ ..]) => {
                let stays = indices.iter().all(|&index| module.is_zero(index));
                (stays && body.type_of(module, base) == self.ty).then_some(base)
            }
            (Op::ExtractValue(path), &[whole]) => self.member(whole, module.indices(path)),
            (Op::InsertValue(path), &[Value::Const(whole), Value::Const(member)]) => {
                fold::insert(module, whole, module.indices(path), member).map(Value::Const)
            }
            (Op::Load(access), &[address])
                if access.ordering.is_none() && !body.flags(inst).contains(Flags::VOLATILE) =>
            {
                self.constant_load(address)
            }
            _ => None,
        }
    }

    fn is_poison(&self, value: Value) -> bool {
        value.as_const().is_some_and(|c| *self.module.const_kind(c) == ConstKind::Poison)
    }

    /// The operation and the operands of the instruction that gives a value.
    fn definition(&self, value: Value) -> Option<(Op, &[Value])> {
        value.as_inst().map(|inst| (self.body.op(inst), self.body.operands(inst)))
    }

    fn binary(&self, op: BinaryOp, mut left: Value, mut right: Value) -> Option<Value> {
        use BinaryOp::*;
        let module = self.module;
        if let (Value::Const(left), Value::Const(right)) = (left, right) {
            return fold::binary(module, op, left, right).map(Value::Const);
        }
        if matches!(op, Add | Mul | And | Or | Xor) && !left.is_local() {
            (left, right) = (right, left);
        }
        let zero = || Some(module.zero(self.ty).into());
        match (op, module.as_signed(right), self.definition(left)) {
            (Add | Sub | Or | Xor | Shl | LShr | AShr, Some(0), _)
            | (Mul | UDiv | SDiv, Some(1), _)
            | (And, Some(-1), _) => Some(left),
            (Mul | And, Some(0), _) | (Or, Some(-1), _) => Some(right),
            (URem | SRem, Some(1), _) => zero(),
            (And | Or, ..) if left == right => Some(left),
            (Sub | Xor, ..) if left == right => zero(),
            (Shl | LShr | AShr, ..) if module.is_zero(left) => zero(),
            (Xor, _, Some((Op::Binary(Xor), &[kept, undone])))
            | (Sub, _, Some((Op::Binary(Add), &[kept, undone])))
            | (Add, _, Some((Op::Binary(Sub), &[kept, undone])))
                if undone == right =>
            {
                Some(kept)
            }
            _ => None,
        }
    }

    fn compare(&self, predicate: IntPredicate, left: Value, right: Value) -> Option<Value> {
        use IntPredicate::*;
        let module = self.module;
        let known = |holds| Some(module.bool(holds).into());
        if let Value::Const(right) = right
            && let Some(choices) = fold::possible_values(module, self.body, left)
            && let Some(holds) = fold::compare(module, predicate, choices[0], right)
            && choices
                .iter()
                .all(|&left| fold::compare(module, predicate, left, right) == Some(holds))
        {
            return known(holds);
        }
        let is_flag = |value| self.body.type_of(module, value) == Type::I1;
        match (predicate, self.definition(left)) {
            _ if left == right => known(matches!(predicate, Eq | Uge | Ule | Sge | Sle)),
            (Eq | Ne, _) if module.is_zero(left) && self.is_non_null(right) => {
                known(predicate == Ne)
            }
            _ if !module.is_zero(right) => None,
            (Eq | Ne, _) if self.is_non_null(left) => known(predicate == Ne),
            (Eq, Some((Op::Select, &[flag, yes, no])))
                if module.is_zero(yes) && self.is_non_null(no) =>
            {
                Some(flag)
            }
            (Ne, Some((Op::Select, &[flag, yes, no])))
                if module.is_zero(no) && self.is_non_null(yes) =>
            {
                Some(flag)
            }
            (Ult | Uge, _) => known(predicate == Uge),
            (Ne, _) if is_flag(left) => Some(left),
            (Ne, Some((Op::Cast(CastOp::ZExt), &[flag]))) if is_flag(flag) => Some(flag),
            _ => None,
        }
    }

    fn is_non_null(&self, value: Value) -> bool {
        let (module, body) = (self.module, self.body);
        match value {
            _ if body.type_of(module, value) != Type::PTR => false,
            _ if module.function_has(self.function, AttrKind::NullPointerIsValid) => false,
            Value::Arg(index) => {
                let attrs = module.function_attributes(self.function).param(index as usize);
                module.has_attr(attrs, AttrKind::NonNull)
            }
            Value::Inst(inst) => match body.op(inst) {
                Op::Alloca(..) => true,
                op => op.as_call().is_some_and(|call| {
                    module.has_attr(module.attributes(call.attrs).result, AttrKind::NonNull)
                }),
            },
            _ => self.plain_global(value).is_some_and(|global| {
                matches!(module[global].kind, GlobalKind::Function(_) | GlobalKind::Variable(_))
                    && module[global].linkage != Linkage::ExternWeak
                    && module.attachment(module[global].attachments, "absolute_symbol").is_none()
            }),
        }
    }

    fn plain_global(&self, value: Value) -> Option<Global> {
        match *self.module.const_kind(value.as_const()?) {
            ConstKind::Global(global) => Some(global),
            _ => None,
        }
    }

    fn cast(&self, op: CastOp, value: Value) -> Option<Value> {
        let fits = |value| self.body.type_of(self.module, value) == self.ty;
        match (op, self.definition(value)) {
            (CastOp::BitCast, _) if fits(value) => Some(value),
            (CastOp::Trunc, Some((Op::Cast(CastOp::ZExt | CastOp::SExt), &[original])))
            | (CastOp::BitCast, Some((Op::Cast(CastOp::BitCast), &[original]))) => {
                fits(original).then_some(original)
            }
            _ => fold::cast(self.module, op, value.as_const()?, self.ty).map(Value::Const),
        }
    }

    fn select(&self, condition: Value, yes: Value, no: Value) -> Option<Value> {
        let number = |value| self.module.as_u64(value);
        if let Some(flag) = number(condition) {
            Some(if flag == 1 { yes } else { no })
        } else if self.ty == Type::I1 && number(yes) == Some(1) && number(no) == Some(0) {
            Some(condition)
        } else if yes == no || self.is_poison(no) {
            Some(yes)
        } else {
            self.is_poison(yes).then_some(no)
        }
    }

    fn member(&self, mut whole: Value, path: &[u32]) -> Option<Value> {
        for _ in 0..MAX_INSERTIONS {
            let Some((Op::InsertValue(at), &[rest, inserted])) = self.definition(whole) else {
                break;
            };
            match self.module.indices(at) {
                at if at == path => return Some(inserted),
                at if at.starts_with(path) || path.starts_with(at) => return None,
                _ => whole = rest,
            }
        }
        let step = |whole, &index: &u32| self.module.const_element(whole, index.into());
        path.iter().try_fold(whole.as_const()?, step).map(Value::Const)
    }

    fn constant_load(&self, address: Value) -> Option<Value> {
        let (global, offset) = match self.definition(address) {
            Some((Op::Gep(_), &[base, ..])) => (
                self.plain_global(base)?,
                self.body.constant_gep_offset(self.module, address.as_inst()?)?,
            ),
            _ => (self.plain_global(address)?, 0),
        };
        fold::load(self.module, global, offset.try_into().ok()?, self.ty).map(Value::Const)
    }
}
