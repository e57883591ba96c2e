//! Terms for constants, and for the instructions that depend on their operands alone.

use corolit_ir::{
    BinaryOp, CastOp, Const, ConstKind, Flags, Global, GlobalKind, Linkage, Md, Module, Op, Type,
    Value,
};
use rustc_hash::FxHashSet;

use crate::function::Side;
use crate::memory::Object;
use crate::obstacle::{Result, stuck};
use crate::prover::Prover;
use crate::state::State;
use crate::term::{Identity, Node, Operands, Operator, Term};
use crate::walk::Path;

/// An instruction or a constant expression.
struct Operation<'a> {
    op: Op,
    flags: Flags,
    ty: Type,
    values: &'a [Value],
}

impl<'m> Prover<'m> {
    /// The result of the running instruction, if it has no effect.
    pub(super) fn pure(&mut self, path: &Path<'m>, side: Side) -> Result<Option<Term>> {
        let (body, at) = (path.state[side].running().body, path.state[side].at);
        let (op, values) = (body.op(at), body.operands(at));
        let operands: Operands =
            values.iter().map(|&it| self.value(&path.state, side, it)).collect();
        let operation = Operation { op, flags: body.flags(at), ty: body.result_type(at), values };
        let term = self.operation(side, &operation, &operands);
        if let (Some(term), true) = (term, self.may_trap(op, &operands)) {
            match side {
                Side::Source => drop(self.quotients.insert(self.terms.normal(term))),
                Side::Result if self.is_computed_by_source(&path.state, term) => {}
                Side::Result => return stuck("the result divides where the source does not"),
            }
        }
        if term.is_some_and(|term| self.frame_memory == Some(self.terms.normal(term))) {
            return Ok(Some(self.terms.object(Object::Frame)));
        }
        if let Some(decided) = term.and_then(|term| self.compared(&path.state, side, term)) {
            return Ok(Some(decided));
        }
        let rebased = term.and_then(|it| self.rebased(&path.state, side, it));
        Ok(rebased.or(term))
    }

    fn may_trap(&self, op: Op, operands: &[Term]) -> bool {
        use BinaryOp::{SDiv, SRem, UDiv, URem};
        if !matches!(op, Op::Binary(SDiv | SRem | UDiv | URem)) {
            return false;
        }
        match *self.terms.normal_node(operands[1]) {
            Node::Int { bits, value } => value == 0 || value.count_ones() == bits,
            _ => true,
        }
    }

    /// Whether the source has just computed a term, or holds a value that was computed from it.
    fn is_computed_by_source(&self, state: &State, term: Term) -> bool {
        let (wanted, mut seen) = (self.terms.normal(term), FxHashSet::default());
        if self.quotients.contains(&wanted) {
            return true;
        }
        for &value in state.source.values.values() {
            self.terms.walk(self.terms.normal(value), |it| seen.insert(it));
        }
        seen.contains(&wanted)
    }

    fn operation(&mut self, side: Side, operation: &Operation, operands: &[Term]) -> Option<Term> {
        let Operation { op, flags, ty, .. } = *operation;
        let module = self.vocabulary.module(side);
        let type_name = self.vocabulary.type_name(side, ty);
        let mut other =
            |text: String| Operator::Other(self.vocabulary.name(format!("{type_name:?} {text}")));
        let operator = match op {
            Op::Gep(source) if module.is_pointer(ty) && !module.is_scalable(source) => {
                return self.address(side, source, operation, operands);
            }
            Op::Gep(source) => {
                let source = self.vocabulary.type_name(side, source);
                Operator::Other(self.vocabulary.name(format!("{type_name:?} gep {source:?}")))
            }
            Op::Cast(CastOp::BitCast) if module.is_pointer(ty) => return Some(operands[0]),
            // Only a value that may be undefined makes it a choice, and so an effect.
            Op::Freeze => {
                let is_defined = self.terms.as_address(operands[0]).is_some()
                    || self.terms.as_int(operands[0]).is_some();
                // The result's own, on a pointer that it is about to move, only refines that.
                let is_spare = side == Side::Result
                    && module.is_pointer(ty)
                    && (operands[0] == Term::UNDEFINED
                        || !self.terms.origins(operands[0]).is_empty());
                return (is_defined || is_spare).then_some(operands[0]);
            }
            Op::Binary(op) => Operator::Binary(op),
            Op::ICmp(predicate) if ty == Type::I1 => Operator::Compare(predicate),
            Op::Cast(op) => Operator::Cast { op, to: type_name, bits: module.int_bits(ty) },
            Op::Select => Operator::Select,
            Op::ExtractValue(path) => {
                let member = |whole, &index| self.terms.apply(Operator::Extract(index), &[whole]);
                return Some(module.indices(path).iter().fold(operands[0], member));
            }
            Op::InsertValue(path) => match module.indices(path) {
                &[index] => Operator::Insert(index),
                path => other(format!("insertvalue {path:?}")),
            },
            // A cleanup pad does nothing but open a funclet, and lowerings add some of their own.
            Op::CleanupPad | Op::ICmp(_) | Op::FCmp(_) | Op::FNeg => other(format!("{op:?}")),
            Op::ExtractElement | Op::InsertElement | Op::ShuffleVector => other(format!("{op:?}")),
            _ => return None,
        };
        Some(self.terms.apply(operator.with_flags(flags), operands))
    }

    /// A `getelementptr` as offsets in bytes, so that its type does not matter.
    fn address(
        &mut self,
        side: Side,
        mut ty: Type,
        gep: &Operation,
        operands: &[Term],
    ) -> Option<Term> {
        let module = self.vocabulary.module(side);
        let (mut pointer, mut offset) = (operands[0], 0_i64);
        for (position, (&index, &term)) in gep.values.iter().zip(operands).skip(1).enumerate() {
            let constant = module.as_signed(index).map(|index| index as i64);
            if let (1.., Some(fields)) = (position, module.fields(ty)) {
                let field = usize::try_from(constant?).ok()?;
                offset = offset.wrapping_add_unsigned(*module.field_offsets(ty).get(field)?);
                ty = fields[field];
                continue;
            }
            ty = if position == 0 { ty } else { module.element_type(ty, 0).or(Some(ty))? };
            let scale = module.alloc_size(ty) as i64;
            match constant {
                Some(index) => offset = offset.wrapping_add(index.wrapping_mul(scale)),
                None => {
                    let operator = Operator::Index(scale).with_flags(gep.flags);
                    pointer = self.terms.apply(operator, &[pointer, term]);
                }
            }
        }
        Some(self.offset(pointer, offset, gep.flags))
    }

    pub fn offset(&mut self, pointer: Term, bytes: i64, flags: Flags) -> Term {
        if bytes == 0 {
            pointer
        } else {
            self.terms.apply(Operator::Offset(bytes).with_flags(flags), &[pointer])
        }
    }

    pub fn null(&mut self) -> Term {
        let ty = self.vocabulary.type_name(Side::Source, Type::PTR);
        self.terms.leaf(Node::Null(ty))
    }

    /// The handle that `llvm.coro.noop` gives.
    pub fn noop_frame(&mut self) -> Term {
        let name = self.vocabulary.name("the frame that does nothing");
        self.terms.leaf(Node::Global { name, identity: Identity::NotNull })
    }

    pub fn opaque(&mut self, description: String, operands: &[Term]) -> Term {
        let name = self.vocabulary.name(description);
        self.terms.apply(Operator::Other(name), operands)
    }

    /// Only a string, such as a rounding mode, changes what a call does.
    pub(super) fn metadata(&mut self, side: Side, metadata: Md) -> Term {
        let text = self.vocabulary.module(side).md_text(metadata);
        self.opaque(format!("metadata {text:?}"), &[])
    }

    pub fn constant(&mut self, side: Side, constant: Const) -> Term {
        if let Some(&term) = self.constants.get(&(side, constant)) {
            return term;
        }
        let term = self.translate(side, constant);
        self.constants.insert((side, constant), term);
        term
    }

    fn translate(&mut self, side: Side, constant: Const) -> Term {
        let module = self.vocabulary.module(side);
        let (ty, members) = (module.const_type(constant), module.const_operands(constant));
        let type_name = self.vocabulary.type_name(side, ty);
        let operands: Operands = members.iter().map(|&it| self.constant(side, it)).collect();
        let description = match module.const_kind(constant) {
            ConstKind::Undef | ConstKind::Poison => return Term::UNDEFINED,
            &ConstKind::Int(value) if let Some(bits @ ..=128) = module.int_or_byte_bits(ty) => {
                return self.terms.int(bits, value);
            }
            ConstKind::Zero if module.is_pointer(ty) => {
                return self.terms.leaf(Node::Null(type_name));
            }
            ConstKind::Zero if let Some(fields) = module.fields(ty) => {
                let zeros: Operands =
                    fields.iter().map(|&it| self.constant(side, module.zero(it))).collect();
                return self.terms.apply(Operator::Aggregate(type_name), &zeros);
            }
            ConstKind::Aggregate(_) => {
                return self.terms.apply(Operator::Aggregate(type_name), &operands);
            }
            &ConstKind::Global(global) => return self.global(side, global),
            ConstKind::Expr(expr) => {
                let values: Vec<Value> = members.iter().map(|&it| it.into()).collect();
                let operation = Operation { op: expr.op, flags: expr.flags, ty, values: &values };
                return self
                    .operation(side, &operation, &operands)
                    .unwrap_or_else(|| self.terms.symbol());
            }
            ConstKind::Asm(asm) => {
                let parts = [asm.keywords, asm.template, asm.constraints];
                format!("asm {:?}", parts.map(|part| module.text(part)))
            }
            ConstKind::Splat(_) => "splat".to_owned(),
            ConstKind::DsoLocalEquivalent(_) => "dso_local_equivalent".to_owned(),
            ConstKind::NoCfi(_) => "no_cfi".to_owned(),
            ConstKind::PtrAuth(_) => "ptrauth".to_owned(),
            kind @ (ConstKind::Zero
            | ConstKind::Int(_)
            | ConstKind::WideInt(_)
            | ConstKind::Float(_)
            | ConstKind::Bytes(_)) => {
                format!("{kind:?}")
            }
            _ => return self.terms.symbol(),
        };
        self.opaque(format!("{type_name:?} {description}"), &operands)
    }

    /// Globals go by their names, as they do for the linker.
    fn global(&mut self, side: Side, global: Global) -> Term {
        let module = self.vocabulary.module(side);
        if is_noop_frame(module, global) {
            return self.noop_frame();
        }
        let name = self.vocabulary.name(module.display_global(global));
        let identity = match module[global].linkage {
            Linkage::ExternWeak => Identity::MayBeNull,
            linkage if linkage.is_local() && module.as_function(global).is_some() => {
                Identity::OwnFunction
            }
            _ => Identity::NotNull,
        };
        let term = self.terms.leaf(Node::Global { name, identity });
        self.globals.insert((side, term), global);
        term
    }
}

/// Whether a global is a private constant of two pointers to a function that only returns.
fn is_noop_frame(module: &Module, global: Global) -> bool {
    let GlobalKind::Variable(variable) = &module[global].kind else { return false };
    let members = variable.initializer.map_or(&[][..], |it| module.const_operands(it));
    let &[resume, destroy] = members else { return false };
    let body = module.as_global(resume).and_then(|function| module.body(function));
    let only_returns = body.is_some_and(|body| {
        let first = body.first_non_phi(body.entry());
        body.op(first) == Op::Ret && body.operands(first).is_empty()
    });
    variable.is_constant && module[global].linkage.is_local() && resume == destroy && only_returns
}
