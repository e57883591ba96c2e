//! Makes one part of a coroutine: a copy of what can run once it is resumed. It is the share of
//! LLVM's `coro::BaseCloner` that knows no ABI.
//!
//! LLVM clones the whole function and deletes what is dead. This copies only what the part reaches.
//! A part that needs any other value has found a fault in the frame, and that is an error.

use corolit_ir::{
    Attr, AttrKind, AttrList, AttrSet, Block, Body, CallConv, Const, ConstKind, Cursor, Error,
    Flags, Global, GlobalData, GlobalKind, IdMap, Inst, Intrinsic, Linkage, Module, Node, Op,
    Place, Type, Value,
};
use rustc_hash::FxHashMap;

use super::additions::NewFunction;
use crate::analysis::pointer_uses::{PointerUses, UseKind};
use crate::coro::prepare::swifterror_param;
use crate::coro::rewrite::frame::Frame;
use crate::coro::shape::Shape;
use crate::coro::{debug, llvm_compat};
use crate::intrinsics::CoroEnd;
use crate::scalar::dce::remove_trivially_dead;
use crate::utils::clone::Cloner;
use crate::utils::insertion::cut_at;

/// About how many instructions an ABI adds to what a part copies.
const ROOM_FOR_ENTRY: usize = 16;

#[derive(Clone, Copy)]
pub(super) struct PartSignature {
    pub ty: Type,
    pub convention: CallConv,
    pub attrs: AttrList,
}

/// Drafts a part of `coroutine`.
pub(super) fn declare_part(
    module: &Module,
    coroutine: Global,
    suffix: &str,
    signature: PartSignature,
) -> Global {
    let mut function = module.function(coroutine).clone();
    function.convention = signature.convention;
    function.attrs = signature.attrs;
    function.prefix = None;
    function.prologue = None;
    let original = &module[coroutine];
    let mut data = GlobalData::new(signature.ty, GlobalKind::Function(function));
    data.linkage = Linkage::Internal;
    data.address_space = original.address_space;
    data.section = original.section;
    data.partition = original.partition;
    data.align = original.align;
    data.unnamed_addr = original.unnamed_addr;
    data.offset = original.offset;
    module.draft_global([module.global_name(coroutine), suffix.as_bytes()].concat(), data)
}

/// The attributes of a coroutine as a whole that hold for its parts too.
pub(super) fn inherited_attributes(module: &Module, coroutine: Global) -> AttrSet {
    use AttrKind::*;
    let untrue =
        [NoReturn, Memory, ArgMemOnly, ReadNone, ReadOnly, WriteOnly, AllocSize, AllocKind];
    let inherited = module.without_attrs(module.function_attributes(coroutine).function, &untrue);
    // `-finstrument-functions` reports the call of a coroutine, and not each resume.
    let is_hook = |attr: &Attr| {
        matches!(attr, Attr::String(key, _)
            if matches!(module.text(*key), b"instrument-function-entry" | b"instrument-function-exit"))
    };
    module.attr_set(module.attrs(inherited).iter().copied().filter(|attr| !is_hook(attr)))
}

/// The coroutine that parts are copied from.
pub(super) struct Source<'a> {
    pub module: &'a Module,
    pub body: &'a Body,
    pub shape: &'a Shape,
    pub frame: &'a Frame,
    /// Each block's place in the text, which its copies keep.
    position: IdMap<Block, u32>,
    /// The stack slots that each part gets, needed or not.
    common_slots: Vec<Inst>,
    /// The allocas of the locals that are in the frame.
    is_in_frame: IdMap<Inst, bool>,
}

impl<'a> Source<'a> {
    pub fn new(module: &'a Module, body: &'a Body, shape: &'a Shape, frame: &'a Frame) -> Self {
        let mut position = IdMap::default();
        for (block, number) in body.blocks().zip(0..) {
            position[block] = number;
        }
        let mut is_in_frame = IdMap::default();
        for alloca in frame.locals.iter().filter_map(|local| local.stack.as_inst()) {
            is_in_frame[alloca] = true;
        }
        let mut common_slots = Vec::new();
        if frame.options.mimics_llvm {
            common_slots = llvm_compat::slots_of_every_part(module, body);
        }
        Self { module, body, shape, frame, position, common_slots, is_in_frame }
    }
}

#[derive(Clone)]
pub(super) struct Part<'a> {
    pub function: Global,
    pub body: Body,
    source: &'a Source<'a>,
    cloner: Cloner<'a>,
    stack: OwnStack,
    /// The blocks of the source that were copied, in order.
    blocks: Vec<Block>,
}

impl<'a> Part<'a> {
    /// A part with an empty entry block.
    pub fn new(source: &'a Source<'a>, function: Global, entry_name: &str) -> Self {
        let module = source.module;
        let mut body = Body::new(&module.signature(module[function].ty).params);
        let entry = body.create_block();
        body.place_block(entry, None);
        body.set_unique_name(entry, entry_name.as_bytes());
        let stack = OwnStack { function, slots: Vec::new(), for_params: FxHashMap::default() };
        Self {
            function,
            body,
            source,
            cloner: Cloner::from_body(source.body),
            stack,
            blocks: Vec::new(),
        }
    }

    /// The same code so far, for another function.
    pub fn twin(&self, function: Global, entry_name: &str) -> Self {
        let mut twin = Self { function, ..self.clone() };
        twin.body.set_name(twin.body.entry(), entry_name);
        twin
    }

    pub fn cursor(&mut self, place: Place) -> Cursor<'_> {
        Cursor::new(self.source.module, &mut self.body, place)
    }

    /// Replaces `first` and the rest of its block. The cursor is where the new terminator goes.
    pub fn cut_at(&mut self, first: Inst) -> Cursor<'_> {
        cut_at(self.source.module, &mut self.body, first)
    }

    /// Makes the copies use `value` for an instruction, which is then not copied.
    pub fn substitute(&mut self, original: Inst, value: impl Into<Value>) {
        self.cloner.map_inst(original, value);
    }

    /// The copy of an instruction, if the part has one.
    pub fn copy_of(&self, original: Inst) -> Option<Inst> {
        self.cloner.value_of(original)?.as_inst().filter(|&copy| self.body.contains(copy))
    }

    pub fn block(&self, original: Block) -> Block {
        self.cloner.block_of(original).expect("the block was copied")
    }

    /// The blocks of the source that the part has copies of.
    pub fn original_blocks(&self) -> &[Block] {
        &self.blocks
    }

    /// Copies what `starts` reach along the edges that `follows` allows. The entry block gets the
    /// addresses of the locals, and no terminator.
    pub fn copy(
        &mut self,
        starts: &[Block],
        follows: impl Fn(Block, Block) -> bool,
    ) -> Result<(), Error> {
        let source = self.source;
        let Source { module, body: original, frame, .. } = *source;
        let follows = |from, to| frame.edges.can_take(original, from, to) && follows(from, to);
        self.create_blocks(starts, follows);
        for &slot in &source.common_slots {
            self.stack.value_for(source, &mut self.cloner, &mut self.body, slot.into());
        }
        let addresses = original.insts(frame.blocks.addresses);
        for address in addresses.filter(|&inst| !original.op(inst).is_terminator()) {
            self.copy_inst(address, self.body.entry());
        }
        for index in 0..self.blocks.len() {
            self.copy_block(self.blocks[index]);
        }

        let connected = self.cloner.connect(&mut self.body, follows, |cloner, body, value| {
            // The tokens of the id and of saves only name what the split makes explicit.
            let is_token = || original.type_of(module, value) == Type::TOKEN;
            let none = || is_token().then(|| module.zero(Type::TOKEN).into());
            self.stack.value_for(source, cloner, body, value).or_else(none)
        });
        connected.map_err(|user| {
            let cause = "an operand is live across a suspend, but is not in the frame";
            source.shape.invalid(module, original, user, cause).internal()
        })
    }

    fn create_blocks(&mut self, starts: &[Block], follows: impl Fn(Block, Block) -> bool) {
        let original = self.source.body;
        self.body.reserve(0, original.block_capacity().min(32));
        let mut pending = starts.to_vec();
        let mut size = 0;
        while let Some(block) = pending.pop() {
            if self.cloner.block_of(block).is_none() {
                self.cloner.map_block(block, self.body.create_block());
                self.blocks.push(block);
                size += original.insts(block).count();
                pending.extend(original.successors(block).filter(|&to| follows(block, to)));
            }
        }
        self.blocks.sort_unstable_by_key(|&block| self.source.position[block]);
        self.body.reserve(size + ROOM_FOR_ENTRY, 0);
        self.cloner.reserve(size);
    }

    fn copy_block(&mut self, block: Block) {
        let Source { module, body: original, .. } = *self.source;
        let copy = self.block(block);
        self.body.place_block(copy, None);
        self.body.set_unique_name(copy, original.name(block));
        for inst in original.insts(block) {
            match original.intrinsic(module, inst) {
                Some(Intrinsic::CoroIsInRamp) => self.substitute(inst, module.bool(false)),
                Some(Intrinsic::CoroSave) => {}
                _ if self.cloner.value_of(inst).is_some() => {}
                _ => self.copy_inst(inst, copy),
            }
        }
    }

    fn copy_inst(&mut self, original: Inst, block: Block) {
        let copy = self.cloner.copy_inst(&mut self.body, original, Place::End(block));
        self.body.set_unique_name(copy, self.source.body.name(original));
    }

    /// Copies the debug records. The entry block must have its terminator.
    pub fn copy_records(&mut self) {
        let source = self.source;
        let (module, original) = (source.module, source.body);
        if !original.has_records() {
            return;
        }
        self.copy_records_of(source.frame.blocks.addresses, self.body.entry());
        for index in 0..self.blocks.len() {
            self.copy_records_of(self.blocks[index], self.block(self.blocks[index]));
        }
        // A variable on the stack may have been declared in code that only the ramp has.
        let copied = self.cloner.copies().iter().map(|copied| copied.original);
        let mut slots: Vec<Inst> =
            copied.filter(|&it| matches!(original.op(it), Op::Alloca(..))).collect();
        slots.extend(&self.stack.slots);
        for slot in slots {
            let Some(copy) = self.copy_of(slot) else { continue };
            for record in original.records_of(slot).into_iter().map(|id| original.record(id)) {
                if debug::declared_slot(module, original, record) == Some(slot) {
                    let mut record = record.clone();
                    record.values[0] = copy.into();
                    let next = self.body.next(copy).expect("an alloca is not a terminator");
                    self.body.add_record(record, next);
                }
            }
        }
    }

    fn copy_records_of(&mut self, block: Block, copy: Block) {
        let source = self.source;
        let (module, original) = (source.module, source.body);
        // The records of an instruction that was not copied wait for the next that was.
        let mut waiting = Vec::new();
        for inst in original.insts(block) {
            let records = original.records_before(inst).iter().map(|&id| original.record(id));
            waiting
                .extend(records.filter(|it| debug::declared_slot(module, original, it).is_none()));
            let anchor = match self.copy_of(inst) {
                Some(own) if self.body.block_of(own) == copy => own,
                _ if original.op(inst).is_terminator() => self.body.terminator(copy),
                _ => continue,
            };
            for record in waiting.drain(..) {
                let mut record = record.clone();
                for value in &mut record.values {
                    let own = self.cloner.lookup(*value);
                    let own = own.or_else(|| {
                        self.stack.value_for(source, &mut self.cloner, &mut self.body, *value)
                    });
                    *value = own
                        .unwrap_or_else(|| module.poison(original.type_of(module, *value)).into());
                }
                self.body.add_record(record, anchor);
            }
        }
    }

    /// Deletes an unwinding `coro.end`. In a funclet, nothing after it runs.
    pub fn lower_unwind_end(&mut self, end: CoroEnd) {
        let module = self.source.module;
        if self.body.is_used(end) {
            self.body.replace_all_uses(end, module.bool(true));
        }
        match end.funclet(module, &self.body) {
            Some(pad) => _ = self.cut_at(end.0).emit(Op::CleanupRet, Type::VOID, &[pad], ""),
            None => self.body.erase(end.0),
        }
    }

    /// `first` is the location at which the part starts, if it has just one.
    pub fn finish(mut self, first: Option<Node>) -> NewFunction {
        let Source { module, shape, frame, .. } = *self.source;
        for &slot in self.stack.slots.iter().filter(|&&slot| self.source.is_in_frame[slot]) {
            if let Some(copy) = self.copy_of(slot) {
                drop_if_unread(module, &mut self.body, copy);
            }
        }
        self.body.shrink_to_fit();
        let Self { function, mut body, .. } = self;
        let mut nodes = Vec::new();
        let scopes = debug::PartScopes {
            coroutine: shape.function,
            part: function,
            first,
            frame_variable: frame.variable,
        };
        let subprogram = scopes.give_to(module, &mut body, &mut nodes);
        NewFunction { function, body, subprogram, nodes }
    }
}

/// What stands in a part for the places on the ramp's stack, and for other things that each function
/// has of its own. Each is made when first needed.
#[derive(Clone)]
struct OwnStack {
    function: Global,
    /// The allocas of the source that have been given a copy.
    slots: Vec<Inst>,
    for_params: FxHashMap<u32, Value>,
}

impl OwnStack {
    /// What a value that was not copied is in this part, if anything.
    fn value_for(
        &mut self,
        source: &Source<'_>,
        cloner: &mut Cloner<'_>,
        body: &mut Body,
        value: Value,
    ) -> Option<Value> {
        match value {
            Value::Inst(alloca) => self.slot_for(source, cloner, body, alloca),
            Value::Arg(index) => self.slot_for_param(source, body, index),
            Value::Const(constant) => {
                Some(self.block_address(source, cloner, body, constant).unwrap_or(value))
            }
            Value::Block(_) => None,
            _ => Some(value),
        }
    }

    fn slot_for(
        &mut self,
        source: &Source<'_>,
        cloner: &mut Cloner<'_>,
        body: &mut Body,
        alloca: Inst,
    ) -> Option<Value> {
        let original = source.body;
        if !original.contains(alloca) || original.alloca_size(source.module, alloca).is_none() {
            return None;
        }
        let copy = body.create_like(original, alloca, original.operands(alloca));
        body.place(copy, Place::Start(body.entry()));
        body.set_unique_name(copy, original.name(alloca));
        cloner.map_inst(alloca, copy);
        self.slots.push(alloca);
        Some(copy.into())
    }

    /// For the parameters that point to the ramp's stack: `swifterror` and `byval`.
    fn slot_for_param(
        &mut self,
        source: &Source<'_>,
        body: &mut Body,
        index: u32,
    ) -> Option<Value> {
        if let Some(&known) = self.for_params.get(&index) {
            return Some(known);
        }
        let module = source.module;
        let attributes = module.function_attributes(source.shape.function).param(index as usize);
        let start = Place::Start(body.entry());
        let mut cursor = Cursor::new(module, body, start);
        let slot = if module.has_attr(attributes, AttrKind::SwiftError) {
            swifterror_param(module, self.function).unwrap_or_else(|| {
                let slot = cursor.alloca(Type::PTR, module.abi_align(Type::PTR), "");
                cursor.body.set_flags(slot, Flags::SWIFTERROR);
                slot.into()
            })
        } else {
            let ty = module.type_attr(attributes, AttrKind::ByVal)?;
            let align = module.align_attr(attributes).unwrap_or(module.abi_align(ty));
            cursor.alloca(ty, align, "").into()
        };
        self.for_params.insert(index, slot);
        Some(slot)
    }

    /// LLVM 14 passes the targets of a `callbr` as arguments too.
    fn block_address(
        &self,
        source: &Source<'_>,
        cloner: &Cloner<'_>,
        body: &mut Body,
        constant: Const,
    ) -> Option<Value> {
        let module = source.module;
        let ConstKind::BlockAddress(function, key) = *module.const_kind(constant) else {
            return None;
        };
        if function != source.shape.function {
            return None;
        }
        body.set_addressed_block(key, cloner.block_of(source.body.addressed_block(key)?)?);
        let own = ConstKind::BlockAddress(self.function, key);
        Some(module.intern_const(module.const_type(constant), own).into())
    }
}

/// Undoes the copying of a local out of the frame, in a part that does not go on to read it.
fn drop_if_unread(module: &Module, body: &mut Body, local: Inst) {
    let PointerUses { aliases, uses } = PointerUses::of(module, body, local);
    if aliases.len() > 1 || !uses.iter().all(|used| matches!(used.kind, UseKind::Overwrite(_))) {
        return;
    }
    for write in uses.into_iter().map(|used| used.operand.user) {
        let operands = body.operands(write).to_vec();
        body.erase(write);
        for operand in operands {
            remove_trivially_dead(module, body, operand);
        }
    }
}
