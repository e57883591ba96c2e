//! Makes one part of a coroutine: a copy of what can run once it is resumed. It knows no ABI.

use corolit_ir::{
    AttrKind, AttrList, AttrSet, Block, Body, CallConv, Const, ConstKind, Cursor, Error, Flags,
    Global, GlobalData, GlobalKind, IdMap, Inst, Intrinsic, Linkage, Module, Node, Op, Place, Type,
    Use, Value,
};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::additions::NewFunction;
use super::debug::{self, declared_slot};
use super::frame::Frame;
use super::normalize::swifterror_param;
use super::shape::Shape;
use super::split::Form;
use crate::scalar::dce::remove_trivially_dead;

/// About how many instructions an ABI adds to what a part copies.
const ROOM_FOR_ENTRY: usize = 16;

const HOMELESS: &str =
    "internal error: an operand is live across a suspend, but has no home in the frame";

/// Drafts a part of `coroutine`.
pub(super) fn declare_part(
    module: &Module,
    coroutine: Global,
    suffix: &str,
    (ty, convention, attrs): (Type, CallConv, AttrList),
) -> Global {
    let (original, mut function) = (&module[coroutine], module.function(coroutine).clone());
    (function.convention, function.attrs) = (convention, attrs);
    (function.prefix, function.prologue) = (None, None);
    let mut data = GlobalData::new(ty, GlobalKind::Function(function));
    (data.linkage, data.address_space, data.section) =
        (Linkage::Internal, original.address_space, original.section);
    (data.align, data.unnamed_addr, data.offset) =
        (original.align, original.unnamed_addr, original.offset);
    module.draft_global([module.global_name(coroutine), suffix.as_bytes()].concat(), data)
}

/// The attributes of a coroutine as a whole that hold for its parts too.
pub(super) fn inherited_attributes(module: &Module, coroutine: Global) -> AttrSet {
    use AttrKind::*;
    let untrue =
        [NoReturn, Memory, ArgMemOnly, ReadNone, ReadOnly, WriteOnly, AllocSize, AllocKind];
    module.without_attrs(module.function_attributes(coroutine).function, &untrue)
}

#[derive(Clone)]
pub(super) struct Part<'a> {
    pub function: Global,
    pub body: Body,
    pub entry: Block,
    source: &'a Body,
    shape: &'a Shape,
    values: IdMap<Inst, Option<Value>>,
    blocks: IdMap<Block, Option<Block>>,
    /// The instructions of the source that have been copied, with their copies.
    copies: Vec<(Inst, Inst)>,
    error_slot: Option<Value>,
    byval_slots: FxHashMap<usize, Value>,
}

impl<'a> Part<'a> {
    pub fn new(
        module: &Module,
        function: Global,
        source: &'a Body,
        shape: &'a Shape,
        entry_name: &str,
    ) -> Self {
        let mut body = Body::new(&module.signature(module[function].ty).params);
        let entry = body.create_block();
        body.place_block(entry, None);
        body.set_unique_name(entry, entry_name.as_bytes());
        let error_slot = swifterror_param(module, module.function_attributes(function), &body);
        let (values, blocks, copies, byval_slots) = Default::default();
        Self {
            function,
            body,
            entry,
            source,
            shape,
            values,
            blocks,
            copies,
            error_slot,
            byval_slots,
        }
    }

    /// The same code so far, for another function.
    pub fn twin(&self, function: Global, entry_name: &str) -> Self {
        let mut twin = Self { function, ..self.clone() };
        twin.body.set_name(twin.entry, entry_name);
        twin
    }

    pub fn cursor<'c>(&'c mut self, module: &'c Module, block: Block) -> Cursor<'c> {
        Cursor::new(module, &mut self.body, Place::End(block))
    }

    /// Makes the copies use `value` for an instruction, which is then not copied.
    pub fn substitute(&mut self, original: Inst, value: impl Into<Value>) {
        self.values[original] = Some(value.into());
    }

    /// The copy of an instruction, if the part has one.
    pub fn copy_of(&self, original: Inst) -> Option<Inst> {
        self.values[original]?.as_inst().filter(|&copy| self.body.contains(copy))
    }

    pub fn block(&self, original: Block) -> Block {
        self.blocks[original].expect("the block was copied")
    }

    /// Copies what `starts` reach along the edges that `follows` allows. The entry block gets the
    /// addresses of the locals, and no terminator.
    pub fn copy(
        &mut self,
        module: &Module,
        frame: &Frame,
        starts: &[Block],
        follows: impl Fn(Block, Block) -> bool,
    ) -> Result<(), Error> {
        let source = self.source;
        let follows = |from, to| frame.flow.can_take(from, to) && follows(from, to);
        self.body.reserve(0, source.block_capacity().min(32));
        let (mut pending, mut size) = (starts.to_vec(), 0);
        while let Some(block) = pending.pop() {
            if self.blocks[block].is_none() {
                self.blocks[block] = Some(self.body.create_block());
                size += source.insts(block).count();
                pending.extend(source.successors(block).filter(|&to| follows(block, to)));
            }
        }
        self.body.reserve(size + ROOM_FOR_ENTRY, 0);
        self.copies.reserve(size);
        if frame.settings.form == Form::AsLlvm {
            // Each part gets every slot that any part uses.
            let is_slot = |&inst: &Inst| source.alloca_size(module, inst).is_some();
            for slot in
                source.insts(source.entry()).filter(is_slot).filter(|&it| source.is_used(it))
            {
                self.value(module, slot.into());
            }
        }
        let addresses = source.insts(frame.seams.addresses);
        for inst in addresses.filter(|&inst| !source.op(inst).is_terminator()) {
            self.copy_inst(inst, Place::End(self.entry));
        }
        for original in source.blocks() {
            let Some(block) = self.blocks[original] else { continue };
            self.body.place_block(block, None);
            self.body.set_unique_name(block, source.name(original));
            for inst in source.insts(original) {
                match source.intrinsic(module, inst) {
                    Some(Intrinsic::CoroIsInRamp) => self.substitute(inst, module.bool(false)),
                    Some(Intrinsic::CoroSave) => {}
                    _ if self.values[inst].is_some() => {}
                    _ => self.copy_inst(inst, Place::End(block)),
                }
            }
        }
        for index in 0..self.copies.len() {
            let (original, copy) = self.copies[index];
            if self.connect(module, original, copy, &follows).is_none() {
                return Err(module.error_at(self.shape.function, source, original, HOMELESS));
            }
        }
        Ok(())
    }

    fn copy_inst(&mut self, original: Inst, place: Place) {
        let copy = self.body.create_like(self.source, original, &[]);
        self.body.place(copy, place);
        self.body.set_unique_name(copy, self.source.name(original));
        self.values[original] = Some(copy.into());
        self.copies.push((original, copy));
    }

    /// Gives a copy its operands, less the edges that are not followed. `None` if the part lacks one.
    fn connect(
        &mut self,
        module: &Module,
        original: Inst,
        copy: Inst,
        follows: &impl Fn(Block, Block) -> bool,
    ) -> Option<()> {
        let (source, block) = (self.source, self.source.block_of(original));
        let mut operands: SmallVec<[Value; 8]> = source.operands(original).into();
        let is_dead = |target: &Value| target.as_block().is_some_and(|to| !follows(block, to));
        match source.op(original) {
            Op::Phi => {
                let live = source
                    .incoming(original)
                    .filter(|&(_, from)| self.blocks[from].is_some() && follows(from, block));
                operands = live.flat_map(|(value, from)| [value, from.into()]).collect();
            }
            Op::Br | Op::Switch if operands.iter().any(is_dead) => {
                let mut targets = source.successors(block).filter(|&to| follows(block, to));
                match (targets.next(), targets.next()) {
                    (None, _) => {
                        self.body.set_op(copy, Op::Unreachable);
                        operands.clear();
                    }
                    (Some(only), None) => {
                        self.body.set_op(copy, Op::Br);
                        operands = [only.into()][..].into();
                    }
                    _ => {
                        let mut live =
                            operands.chunks(2).filter(|pair| !is_dead(&pair[1])).flatten().copied();
                        live.next();
                        operands = [operands[0]].into_iter().chain(live).collect();
                    }
                }
                self.body.set_attachments(copy, corolit_ir::Attachments::EMPTY);
            }
            _ => {}
        }
        for operand in &mut operands {
            // The tokens of the id and of saves only name what the split makes explicit.
            let is_token = || source.type_of(module, *operand) == Type::TOKEN;
            let none = || is_token().then(|| module.zero(Type::TOKEN).into());
            *operand = self.value(module, *operand).or_else(none)?;
        }
        self.body.set_operands(copy, &operands);
        Some(())
    }

    /// What a value of the source is in this part. Each part has its own copy of a stack slot.
    fn value(&mut self, module: &Module, value: Value) -> Option<Value> {
        match value {
            Value::Block(block) => Some(self.block(block).into()),
            Value::Inst(inst) => self.values[inst].or_else(|| self.own_slot(module, inst)),
            Value::Arg(index) => self.slot_for_param(module, index as usize),
            Value::Const(constant) => {
                Some(self.own_block_address(module, constant).unwrap_or(value))
            }
            _ => Some(value),
        }
    }

    fn own_slot(&mut self, module: &Module, alloca: Inst) -> Option<Value> {
        let source = self.source;
        source.contains(alloca).then(|| source.alloca_size(module, alloca))??;
        self.copy_inst(alloca, Place::Start(self.entry));
        let (_, copy) = self.copies.pop()?;
        self.body.set_operands(copy, source.operands(alloca));
        Some(copy.into())
    }

    /// For the parameters that point to the ramp's stack: `swifterror` and `byval`.
    fn slot_for_param(&mut self, module: &Module, index: usize) -> Option<Value> {
        let attributes = module.function_attributes(self.shape.function).param(index);
        let mut cursor = Cursor::new(module, &mut self.body, Place::Start(self.entry));
        if module.has_attr(attributes, AttrKind::SwiftError) {
            return Some(*self.error_slot.get_or_insert_with(|| {
                let slot = cursor.alloca(Type::PTR, module.abi_align(Type::PTR), "");
                cursor.body.set_flags(slot, Flags::SWIFTERROR);
                slot.into()
            }));
        }
        let ty = module.type_attr(attributes, AttrKind::ByVal)?;
        let align = module.align_attr(attributes).unwrap_or(module.abi_align(ty));
        Some(*self.byval_slots.entry(index).or_insert_with(|| cursor.alloca(ty, align, "").into()))
    }

    /// LLVM 14 passes the targets of a `callbr` as arguments too.
    fn own_block_address(&mut self, module: &Module, constant: Const) -> Option<Value> {
        let ConstKind::BlockAddress(function, key) = *module.const_kind(constant) else {
            return None;
        };
        let original = self.source.addressed_block(key).filter(|_| function == self.shape.function);
        self.body.set_addressed_block(key, self.blocks[original?]?);
        let own = ConstKind::BlockAddress(self.function, key);
        Some(module.intern_const(module.const_type(constant), own).into())
    }

    /// Copies the debug records. The entry block must have its terminator.
    pub fn copy_records(&mut self, module: &Module, frame: &Frame) {
        let source = self.source;
        if !source.has_records() {
            return;
        }
        self.blocks[frame.seams.addresses] = Some(self.entry);
        let mut waiting = Vec::new();
        for block in source.blocks() {
            let Some(copy) = self.blocks[block] else { continue };
            for inst in source.insts(block) {
                waiting.extend(source.records_before(inst).iter().filter(|&&record| {
                    declared_slot(module, source, source.record(record)).is_none()
                }));
                let own = self.copy_of(inst).filter(|&own| self.body.block_of(own) == copy);
                let Some(anchor) = own.or_else(|| {
                    source.op(inst).is_terminator().then(|| self.body.terminator(copy))
                }) else {
                    continue;
                };
                for record in waiting.drain(..) {
                    let mut record = source.record(record).clone();
                    for value in &mut record.values {
                        let gone = module.poison(source.type_of(module, *value));
                        *value = self.value(module, *value).unwrap_or(gone.into());
                    }
                    self.body.add_record(record, anchor);
                }
            }
        }
        // A variable on the stack may have been declared in code that only the ramp has.
        for record in source.all_records().map(|record| source.record(record)) {
            if let Some(copy) =
                declared_slot(module, source, record).and_then(|slot| self.copy_of(slot))
            {
                let mut record = record.clone();
                record.values[0] = copy.into();
                self.body.add_record(
                    record,
                    self.body.next(copy).expect("an alloca is not a terminator"),
                );
            }
        }
    }

    /// Replaces `first` and the rest of its block. The cursor is where the new ending goes.
    pub fn cut_at<'c>(&'c mut self, module: &'c Module, first: Inst) -> Cursor<'c> {
        cut_at(module, &mut self.body, first)
    }

    /// `first` is the location at which the part starts, if it has just one.
    pub fn finish(mut self, module: &Module, frame: &Frame, first: Option<Node>) -> NewFunction {
        for resident in &frame.plan.residents[frame.locals.clone()] {
            if let Some(copy) = resident.value.and_then(|local| self.copy_of(local.as_inst()?)) {
                drop_if_unread(module, &mut self.body, copy);
            }
        }
        self.body.shrink_to_fit();
        let Self { function, body, shape, .. } = self;
        let mut part = NewFunction { function, body, subprogram: None, nodes: Vec::new() };
        let variable = frame.description.as_ref().map(|description| description.variable);
        debug::give_own_scopes(module, shape.function, &mut part, first, variable);
        part
    }
}

/// Undoes the copying of a local out of the frame, in a part that does not go on to read it.
fn drop_if_unread(module: &Module, body: &mut Body, local: Inst) {
    let is_write = |used: Use| {
        used.index == 1
            && (matches!(body.op(used.user), Op::Store(_))
                || body.intrinsic(module, used.user) == Some(Intrinsic::Memcpy))
    };
    if body.uses(local).all(is_write) {
        for write in body.users(local).collect::<Vec<_>>() {
            let operands = body.operands(write).to_vec();
            body.erase(write);
            operands
                .into_iter()
                .for_each(|operand| _ = remove_trivially_dead(module, body, operand));
        }
    }
}

/// Deletes `first` and the rest of its block. The cursor is where the new ending goes.
pub(super) fn cut_at<'c>(module: &'c Module, body: &'c mut Body, first: Inst) -> Cursor<'c> {
    let (block, location) = (body.block_of(first), body.location(first));
    body.erase_tail(module, first);
    let mut cursor = Cursor::new(module, body, Place::End(block));
    cursor.location = location;
    cursor
}
