//! Printing the body of a function.

use std::ops::{Deref, DerefMut};

use super::printer::Printer;
use crate::{
    Access, Align, Block, Body, Call, DebugRecord, Flags, IdMap, Inst, Op, RecordKind, Tail, Type,
    TypeKind, Value,
};

const BLOCKS_PER_TASK: usize = 256;

/// The column at which a block's comment starts.
const COMMENT_COLUMN: usize = 50;

/// What stands before each further line of an `invoke` or a `landingpad`.
const CONTINUATION: &str = "\n          ";

/// The numbers of the unnamed values of a body.
#[derive(Default)]
pub(super) struct Slots {
    args: Vec<u32>,
    blocks: IdMap<Block, u32>,
    insts: IdMap<Inst, u32>,
}

impl Slots {
    /// Enough to print one value. Numbering takes a walk, which a name does not need.
    pub fn for_value(body: &Body, value: Value) -> Self {
        if body.name(value).is_empty() { Self::of(body) } else { Self::default() }
    }

    pub fn of(body: &Body) -> Self {
        let mut numbers = 0..;
        let mut number = |value: Value| body.name(value).is_empty().then(|| numbers.next())?;
        let args = body.args().map(|arg| number(arg).unwrap_or_default()).collect();
        let mut slots = Self { args, ..Self::default() };
        for block in body.blocks() {
            if let Some(number) = number(block.into()) {
                slots.blocks[block] = number;
            }
            for inst in body.insts(block).filter(|&inst| body.result_type(inst) != Type::VOID) {
                if let Some(number) = number(inst.into()) {
                    slots.insts[inst] = number;
                }
            }
        }
        slots
    }
}

impl<'a> Printer<'a> {
    /// A printer for the values of `body`.
    pub fn within<'p>(&'p mut self, body: &'p Body, slots: &'p Slots) -> BodyPrinter<'p, 'a> {
        BodyPrinter { printer: self, body, slots, is_variadic: false }
    }

    /// All the blocks of a body. Those of a long one are printed side by side.
    pub fn blocks(&mut self, body: &Body, slots: &Slots, is_variadic: bool) {
        let Self { module, numbering, .. } = *self;
        if !module.parallel || body.block_capacity() < 2 * BLOCKS_PER_TASK {
            let mut printer = BodyPrinter { is_variadic, ..self.within(body, slots) };
            return body.blocks().for_each(|block| printer.block(block));
        }
        let blocks: Vec<Block> = body.blocks().collect();
        let texts = module.map_each(blocks.chunks(BLOCKS_PER_TASK).collect(), |task| {
            Printer::print(module, numbering, &|printer| {
                let mut printer = BodyPrinter { is_variadic, ..printer.within(body, slots) };
                task.iter().for_each(|&block| printer.block(block));
            })
        });
        self.out.reserve(texts.iter().map(Vec::len).sum());
        texts.into_iter().for_each(|text| _ = self.put(text));
    }

    #[inline]
    pub fn local(&mut self, body: &Body, slots: &Slots, value: Value) {
        self.put("%").local_name(body, slots, value);
    }

    #[inline]
    fn local_name(&mut self, body: &Body, slots: &Slots, value: Value) {
        match (body.name(value), value) {
            ([], Value::Inst(inst)) => self.number(slots.insts[inst]),
            ([], Value::Block(block)) => self.number(slots.blocks[block]),
            ([], Value::Arg(index)) => self.number(slots.args[index as usize]),
            (name, _) => self.name(name),
        };
    }
}

pub(super) struct BodyPrinter<'p, 'a> {
    printer: &'p mut Printer<'a>,
    body: &'p Body,
    slots: &'p Slots,
    is_variadic: bool,
}

impl<'a> Deref for BodyPrinter<'_, 'a> {
    type Target = Printer<'a>;

    fn deref(&self) -> &Printer<'a> {
        self.printer
    }
}

impl DerefMut for BodyPrinter<'_, '_> {
    fn deref_mut(&mut self) -> &mut Self::Target {
        self.printer
    }
}

/// Values and blocks.
impl BodyPrinter<'_, '_> {
    #[inline]
    pub fn value(&mut self, value: Value) {
        match value {
            Value::Const(constant) => self.constant(constant),
            Value::Metadata(md) => self.metadata(md),
            Value::Inst(erased) if !self.body.contains(erased) => drop(self.put("poison")),
            _ => self.printer.local(self.body, self.slots, value),
        }
    }

    /// `before`, and then a value.
    #[inline]
    fn bare(&mut self, before: &str, value: Value) {
        self.put(before);
        self.value(value);
    }

    /// `before`, and then a value with its type.
    #[inline]
    fn typed(&mut self, before: &str, value: Value) {
        let ty = self.body.type_of(self.module, value);
        self.put(before).ty(ty);
        self.bare(" ", value);
    }

    fn typed_list(&mut self, before: &str, values: &[Value], after: &str) {
        self.put(before);
        for (index, &value) in values.iter().enumerate() {
            self.typed(if index > 0 { ", " } else { "" }, value);
        }
        self.put(after);
    }

    fn block(&mut self, block: Block) {
        let body = self.body;
        self.label(block);
        for inst in body.insts(block) {
            body.records_before(inst).iter().for_each(|&record| self.record(body.record(record)));
            self.put("  ");
            self.instruction(inst);
            if let Some(location) = body.location(inst) {
                self.put(", !dbg ").node(location);
            }
            self.attachments(body.attachments(inst), ", ");
            self.put("\n");
        }
    }

    fn label(&mut self, block: Block) {
        let (body, is_entry) = (self.body, block == self.body.entry());
        if !is_entry || !body.name(block).is_empty() {
            let start = self.put("\n").out.len();
            self.printer.local_name(body, self.slots, block.into());
            let end = self.put(":").out.len();
            if !is_entry {
                self.out.resize((start + COMMENT_COLUMN).max(end + 1), b' ');
                for (index, predecessor) in body.predecessors(block).enumerate() {
                    self.bare(if index == 0 { "; preds = " } else { ", " }, predecessor.into());
                }
                self.put_if(body.predecessors(block).next().is_none(), "; No predecessors!");
            }
        }
        self.put("\n");
    }

    /// A value where metadata is expected.
    fn as_metadata(&mut self, before: &str, value: Value) {
        match value {
            Value::Metadata(_) => self.bare(before, value),
            _ => self.typed(before, value),
        }
    }

    fn record(&mut self, record: &DebugRecord) {
        let is_call = self.module.dialect.debug_intrinsics;
        let (lead, open, comma) = match is_call {
            true => ("  call void @llvm.dbg.", "(metadata ", ", metadata "),
            false if record.location.is_none() || record.kind == RecordKind::Addr => return,
            false => ("    #dbg_", "(", ", "),
        };
        self.put(lead).put(record.kind.keyword()).put(open);
        if record.kind == RecordKind::Label {
            self.metadata(record.variable);
        } else {
            let (values, address) = record
                .values
                .split_at(record.values.len() - usize::from(record.assignment.is_some()));
            match values {
                [value] if !record.is_list => self.as_metadata("", *value),
                _ => self.typed_list("!DIArgList(", values, ")"),
            }
            self.put(comma).metadata(record.variable);
            self.put(comma).metadata(record.expression);
            if let Some((id, expression)) = record.assignment {
                self.put(comma).metadata(id);
                self.as_metadata(comma, address[0]);
                self.put(comma).metadata(expression);
            }
        }
        self.put_if(is_call, ")");
        if let Some(location) = record.location {
            self.put(if is_call { ", !dbg " } else { ", " }).node(location);
        }
        self.put(if is_call { "\n" } else { ")\n" });
    }
}

/// Instructions.
impl BodyPrinter<'_, '_> {
    pub fn instruction(&mut self, inst: Inst) {
        let body = self.body;
        let (op, ty, flags) = (body.op(inst), body.result_type(inst), body.flags(inst));
        if ty != Type::VOID {
            self.value(inst.into());
            self.put(" = ");
        }
        if let Some(tail) = op.as_call().and_then(|call| call.tail) {
            self.put(tail.keyword()).put(" ");
        }
        self.operation(op, flags);
        match (op, body.operands(inst)) {
            (Op::Call(call) | Op::Invoke(call) | Op::CallBr(call), [_, ..]) => {
                self.call(inst, call)
            }
            (Op::Binary(_) | Op::ICmp(_) | Op::FCmp(_), &[left, right]) => {
                self.typed(" ", left);
                self.bare(", ", right);
            }
            (Op::Load(access), &[address]) => {
                self.put(" ").ty(ty);
                self.typed(", ", address);
                self.access(access, None, flags);
            }
            (Op::Store(access) | Op::AtomicRmw(_, access), operands) => {
                self.typed_list(" ", operands, "");
                self.access(access, None, flags);
            }
            (Op::CmpXchg(access, on_failure), operands) => {
                self.typed_list(" ", operands, "");
                self.access(access, Some(on_failure), flags);
            }
            (Op::Fence(access), _) => self.access(access, None, Flags::IMPLICIT_ALIGN),
            (Op::Alloca(allocated, align), &[count]) => self.alloca(inst, allocated, align, count),
            (Op::Gep(source), operands) => {
                self.put(" ").ty(source);
                self.typed_list(", ", operands, "");
            }
            (Op::Phi, operands) => {
                self.put(" ").ty(ty);
                self.put(" ");
                for (index, pair) in operands.chunks_exact(2).enumerate() {
                    self.bare(if index > 0 { ", [ " } else { "[ " }, pair[0]);
                    self.bare(", ", pair[1]);
                    self.put(" ]");
                }
            }
            (Op::Ret, []) => drop(self.put(" void")),
            (Op::Unreachable, _) => {}
            (Op::Switch, [value, default, cases @ ..]) => {
                self.typed_list(" ", &[*value, *default], " [");
                cases.chunks(2).for_each(|case| self.typed_list("\n    ", case, ""));
                self.put("\n  ]");
            }
            (Op::IndirectBr, [address, targets @ ..]) => {
                self.typed(" ", *address);
                self.typed_list(", [", targets, "]");
            }
            (Op::VaArg, operands) => {
                self.typed_list(" ", operands, ", ");
                self.ty(ty);
            }
            (Op::LandingPad, _) => self.landing_pad(inst),
            (Op::CatchPad | Op::CleanupPad | Op::CatchSwitch(_), [parent, rest @ ..]) => {
                let unwind = body.unwind_target(inst);
                self.bare(" within ", *parent);
                self.typed_list(" [", &rest[..rest.len() - usize::from(unwind.is_some())], "]");
                if op.is_terminator() {
                    self.unwind_clause(unwind);
                }
            }
            (Op::CatchRet, &[pad, target]) => {
                self.bare(" from ", pad);
                self.typed(" to ", target);
            }
            (Op::CleanupRet, [pad, ..]) => {
                self.bare(" from ", *pad);
                self.unwind_clause(body.unwind_target(inst));
            }
            (_, operands) => {
                self.typed_list(" ", operands, "");
                self.operation_suffix(op, ty);
            }
        }
    }

    fn access(&mut self, access: Access, on_failure: Option<crate::Ordering>, flags: Flags) {
        if let Some(scope) = access.scope {
            self.put(" syncscope(").quoted_symbol(scope).put(")");
        }
        for ordering in access.ordering.into_iter().chain(on_failure) {
            self.put(" ").put(ordering.keyword());
        }
        if !flags.contains(Flags::IMPLICIT_ALIGN) {
            self.put(", align ").number(access.align.bytes());
        }
    }

    fn alloca(&mut self, inst: Inst, allocated: Type, align: Align, count: Value) {
        let (module, body) = (self.module, self.body);
        self.put(" ").ty(allocated);
        if module.as_u64(count) != Some(1) || body.type_of(module, count) != Type::I32 {
            self.typed(", ", count);
        }
        self.access(Access::plain(align), None, body.flags(inst));
        if let Some(space @ 1..) = module.address_space(body.result_type(inst)) {
            self.put(", ").address_space(space);
        }
    }

    fn landing_pad(&mut self, inst: Inst) {
        let body = self.body;
        self.put(" ").ty(body.result_type(inst));
        if body.flags(inst).contains(Flags::CLEANUP) {
            self.put(CONTINUATION).put("cleanup");
        }
        for &clause in body.operands(inst) {
            let is_filter = matches!(
                self.module.type_kind(body.type_of(self.module, clause)),
                TypeKind::Array { .. }
            );
            self.put(CONTINUATION);
            self.typed(if is_filter { "filter " } else { "catch " }, clause);
        }
    }

    fn unwind_clause(&mut self, target: Option<Block>) {
        match target {
            Some(block) => self.typed(" unwind ", block.into()),
            None => drop(self.put(" unwind to caller")),
        }
    }

    fn call(&mut self, inst: Inst, call: Call) {
        let (module, body) = (self.module, self.body);
        let (attributes, signature) = (module.attributes(call.attrs), module.signature(call.ty));
        let (callee, args) = (body.operand(inst, 0), body.call_args(inst));
        if call.convention != crate::CallConv::C {
            self.put(" ").symbol(call.convention.0);
        }
        self.attributes(attributes.result);
        let space = module.address_space(body.type_of(module, callee)).unwrap_or(0);
        if space != 0 || module.data_layout().program_address_space != 0 {
            self.put(" ").address_space(space);
        }
        self.put(" ").ty(if signature.variadic { call.ty } else { signature.result });
        self.bare(" ", callee);
        self.put("(");
        for (index, &arg) in args.iter().enumerate() {
            self.put_if(index > 0, ", ");
            if signature.params.get(index) == Some(&Type::METADATA) {
                self.as_metadata("metadata ", arg);
            } else {
                self.ty(body.type_of(module, arg));
                self.attributes(attributes.param(index));
                self.bare(" ", arg);
            }
        }
        let forwards = call.tail == Some(Tail::Must) && self.is_variadic;
        self.ellipsis(forwards, args.len()).put(")").group(attributes.function);

        let mut used = 1 + args.len();
        for (index, (tag, operands)) in body.call_bundles(module, inst).enumerate() {
            self.put(if index > 0 { ", " } else { " [ " }).quoted(tag);
            self.typed_list("(", operands, ")");
            used += operands.len();
        }
        self.put_if(call.bundles != crate::Bundles::NONE, " ]");
        if let [normal, others @ ..] = &body.operands(inst)[used..] {
            self.put(CONTINUATION);
            self.typed("to ", *normal);
            match body.op(inst) {
                Op::Invoke(_) => self.typed_list(" unwind ", others, ""),
                _ => self.typed_list(" [", others, "]"),
            }
        }
    }
}
