//! From a body to its [`Code`].

use corolit_ir::{
    AttrKind, Block, Body, CastOp, ConstKind, Global, Id, IdMap, Inst, IntPredicate, Intrinsic,
    Module, Op, Type, TypeKind, Value,
};

use super::{Action, Code, Edge, EdgeId, Extent, Operand, Register, Step, registers};
use crate::arithmetic::constant_offset;

struct Decoder<'m> {
    module: &'m Module,
    body: &'m Body,
    registers: IdMap<Inst, Register>,
    code: Code,
}

impl Code {
    pub fn of(module: &Module, function: Global, body: &Body) -> Self {
        let (registers, count) = registers::assign(body);
        let copied = |index| {
            let attrs = module.function_attributes(function).param(index);
            let ty = module.type_attr(attrs, AttrKind::ByVal)?;
            let align = module.align_attr(attrs).unwrap_or(module.abi_align(ty));
            Some(Extent { size: module.alloc_size(ty), align: align.bytes() })
        };
        let code = Self {
            steps: vec![Step::default(); body.inst_capacity()],
            operands: Vec::with_capacity(2 * body.inst_capacity()),
            edges: Vec::new(),
            edge_between: Default::default(),
            first: body.first_non_phi(body.entry()),
            registers: count,
            copied_params: (0..body.args().len()).map(copied).collect(),
            is_unsplit: module.is_presplit_coroutine(function),
            transient_locals: Vec::new(),
            promise: None,
            runs_on_after_free: false,
        };
        let mut decoder = Decoder { module, body, registers, code };
        body.blocks().for_each(|block| decoder.block(block));
        decoder.mark_locals();
        decoder.code.runs_on_after_free =
            decoder.code.is_unsplit && runs_on_after_free(module, body);
        decoder.code
    }
}

impl Decoder<'_> {
    fn block(&mut self, block: Block) {
        let (module, body) = (self.module, self.body);
        for inst in body.insts(block) {
            if body.op(inst) == Op::Phi {
                self.phi(inst, block);
                continue;
            }
            let start = self.code.operands.len() as u32;
            for &value in body.operands(inst) {
                let operand = match value {
                    Value::Block(to) => Operand::Edge(self.edge(block, to)),
                    _ => self.operand(value),
                };
                self.code.operands.push((operand, body.type_of(module, value)));
            }
            self.code.steps[inst.index()] = Step {
                action: self.action(inst).unwrap_or_default(),
                result: self.registers[inst],
                next: body.next(inst),
                operands: start..self.code.operands.len() as u32,
            };
        }
    }

    fn phi(&mut self, phi: Inst, block: Block) {
        for (value, from) in self.body.incoming(phi) {
            let (edge, operand) = (self.edge(from, block), self.operand(value));
            self.code.edges[edge.0 as usize].moves.push((self.registers[phi], operand));
        }
    }

    fn edge(&mut self, from: Block, to: Block) -> EdgeId {
        let edges = &mut self.code.edges;
        *self.code.edge_between.entry((from, to)).or_insert_with(|| {
            edges.push(Edge { to: self.body.first_non_phi(to), moves: Vec::new() });
            EdgeId(edges.len() as u32 - 1)
        })
    }

    fn operand(&self, value: Value) -> Operand {
        let Value::Const(constant) = value else {
            let register = registers::of_value(&self.registers, value);
            return register.map_or(Operand::Nothing, Operand::Register);
        };
        match *self.module.const_kind(constant) {
            ConstKind::Int(bits) if bits <= u64::MAX.into() => Operand::Number(bits as u64),
            ConstKind::Asm(_) => Operand::Nothing,
            _ => Operand::Constant(constant),
        }
    }

    /// The width of an integer or a pointer that fits a machine word.
    fn word(&self, ty: Type) -> Option<u32> {
        match *self.module.type_kind(ty) {
            TypeKind::Int(bits) | TypeKind::Byte(bits) => Some(bits),
            TypeKind::Ptr { .. } => Some(self.module.size_in_bits(ty) as u32),
            _ => None,
        }
        .filter(|&bits| bits <= u64::BITS)
    }

    fn action(&mut self, inst: Inst) -> Option<Action> {
        let (module, body) = (self.module, self.body);
        let result = || self.word(body.result_type(inst));
        let first = || self.word(body.type_of(module, body.operand(inst, 0)));
        Some(match body.op(inst) {
            Op::Binary(op) => Action::Binary(op, body.flags(inst), result()?),
            Op::ICmp(predicate) => Action::Compare(predicate, body.flags(inst), first()?),
            Op::Cast(CastOp::BitCast) => return None,
            Op::Cast(op) => {
                Action::Cast { op, flags: body.flags(inst), from: first()?, to: result()? }
            }
            Op::Select if body.flags(inst).is_empty() => first().map(|_| Action::Select)?,
            Op::Gep(source) => {
                let indices = &body.operands(inst)[1..];
                Action::Offset(constant_offset(module, source, indices)?, result()?)
            }
            Op::Load(_) if module.attachment(body.attachments(inst), "range").is_some() => {
                return None;
            }
            Op::Load(access) => Action::Load { width: result()?, align: access.align.bytes() },
            Op::Store(access) => Action::Store { width: first()?, align: access.align.bytes() },
            Op::Switch => first().map(|_| Action::Switch)?,
            Op::Br => {
                match self.code.operands[self.code.operands.len() - body.operands(inst).len()..] {
                    [(Operand::Edge(only), _)] => Action::Jump(only),
                    [_, (Operand::Edge(yes), _), (Operand::Edge(no), _)] => Action::Branch(yes, no),
                    _ => return None,
                }
            }
            Op::Alloca(ty, align) if !module.is_scalable(ty) => {
                let element = Extent { size: module.alloc_size(ty), align: align.bytes() };
                let mark = module.attachment(body.attachments(inst), "coro.outside.frame");
                let whole = self.extent_of(inst.into()).filter(|_| mark.is_some());
                self.code.transient_locals.extend(whole.map(|it| (self.registers[inst], it)));
                Action::Alloca { element, is_marked: false, is_transient: mark.is_some() }
            }
            Op::Call(_) | Op::Invoke(_) => {
                let Some(intrinsic) = body.intrinsic(module, inst) else {
                    return self.extreme(inst).or_else(|| self.assembly(inst));
                };
                self.note(intrinsic, body.call_args(inst));
                Action::Intrinsic(intrinsic)
            }
            _ => return None,
        })
    }

    fn extreme(&self, call: Inst) -> Option<Action> {
        let name = self.module.global_name(self.body.direct_callee(self.module, call)?);
        let test = match name.strip_prefix(b"llvm.")?.first_chunk()? {
            b"smax." => IntPredicate::Sgt,
            b"smin." => IntPredicate::Slt,
            b"umax." => IntPredicate::Ugt,
            b"umin." => IntPredicate::Ult,
            _ => return None,
        };
        let width = self.word(self.body.result_type(call))?;
        (self.body.call_args(call).len() == 2).then_some(Action::Extreme(test, width))
    }

    fn assembly(&self, call: Inst) -> Option<Action> {
        let (module, body) = (self.module, self.body);
        let Value::Const(callee) = body.operand(call, 0) else { return None };
        let ConstKind::Asm(assembly) = module.const_kind(callee) else { return None };
        let constraints = module.text(assembly.constraints).split(|&byte| byte == b',');
        let mut operands = constraints.filter(|it| !it.starts_with(b"=") || it.contains(&b'*'));
        let tied = match body.result_type(call) {
            Type::VOID => Some(0),
            ty if module.is_aggregate(ty) => None,
            _ => operands.position(|it| it.starts_with(b"0")).map(|index| 1 + index),
        };
        let is_empty = module.text(assembly.template).trim_ascii().is_empty();
        let tied = tied.filter(|&index| is_empty && index < body.operands(call).len());
        Some(tied.map_or(Action::Assembly, Action::EmptyAssembly))
    }

    /// Notes what a call of an intrinsic says about the function.
    fn note(&mut self, intrinsic: Intrinsic, args: &[Value]) {
        use Intrinsic::{CoroEnd, CoroEndAsync, CoroId};
        self.code.is_unsplit |=
            intrinsic.is_suspend() || matches!(intrinsic, CoroEnd | CoroEndAsync);
        // An id that lists its parts came with an inlined ramp.
        if let (CoroId, &[_, promise, _, parts]) = (intrinsic, args)
            && self.module.is_zero(parts)
        {
            self.code.promise = self.code.promise.or(self.extent_of(promise));
        }
    }

    /// That of the alloca of a constant size which `pointer` is.
    fn extent_of(&self, pointer: Value) -> Option<Extent> {
        let local = self.body.strip_pointer_casts(self.module, pointer).as_inst()?;
        let Op::Alloca(_, align) = self.body.op(local) else { return None };
        Some(Extent { size: self.body.alloca_size(self.module, local)?, align: align.bytes() })
    }

    fn mark_locals(&mut self) {
        let (module, body) = (self.module, self.body);
        for inst in body.all_insts() {
            if let Action::Intrinsic(Intrinsic::LifetimeStart) = self.code.step(inst).action
                && let Some(&pointer) = body.call_args(inst).last()
                && let Some(local) = body.strip_pointer_casts(module, pointer).as_inst()
                && let Action::Alloca { is_marked, .. } = &mut self.code.steps[local.index()].action
            {
                *is_marked = true;
            }
        }
    }
}

/// Whether a coroutine may touch memory between the call that frees its frame and `llvm.coro.end`.
fn runs_on_after_free(module: &Module, body: &Body) -> bool {
    let frees =
        body.all_insts().filter(|&it| body.intrinsic(module, it) == Some(Intrinsic::CoroFree));
    let mut pending: Vec<(Inst, bool)> = frees.map(|free| (free, false)).collect();
    let mut seen = rustc_hash::FxHashSet::default();
    while let Some((inst, mut has_called)) = pending.pop() {
        let intrinsic = body.intrinsic(module, inst);
        if !seen.insert((inst, has_called)) || intrinsic == Some(Intrinsic::CoroEnd) {
            continue;
        }
        let is_call = body.op(inst).as_call().is_some() && intrinsic.is_none();
        if has_called && (is_call || matches!(body.op(inst), Op::Load(_) | Op::Store(_))) {
            return true;
        }
        has_called |= is_call;
        match body.next(inst) {
            Some(next) => pending.push((next, has_called)),
            None => pending.extend(
                body.successors(body.block_of(inst)).map(|it| (body.first_non_phi(it), has_called)),
            ),
        }
    }
    false
}
