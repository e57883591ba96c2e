//! The body of a function: arenas of instructions and blocks.
//!
//! This file says what an instruction is. `order` says where it is, `operands` what it uses,
//! `names` what it is called, and `debug` which debug records precede it. Until `compact`, no id
//! is reused, so an erased instruction can still be asked for its operation and type.

mod compact;
mod debug;
mod edges;
mod names;
mod operands;
mod order;
mod views;

pub use debug::{DebugRecord, Record, RecordKind};
pub use operands::Use;
pub use order::Place;
pub use views::{CondBranch, Select, Store, Switch};

use crate::{Attachments, Const, Flags, Id, Md, Module, Node, Op, Symbol, Type};
use names::{Name, Names};
use operands::{Operands, Slot, Span};

id! {
    /// An instruction of one body.
    pub Inst
}

id! {
    /// A basic block of one body.
    pub Block
}

/// An operand.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Value {
    /// The result of an instruction.
    Inst(Inst),
    /// A parameter of the function, by position.
    Arg(u32),
    /// A constant, which may be the address of a global.
    Const(Const),
    /// A block: a branch's target, or where a phi's value comes from.
    Block(Block),
    /// Metadata, as the argument of an intrinsic.
    Metadata(Md),
}

impl Value {
    /// The instruction, if this is one's result.
    #[inline]
    pub fn as_inst(self) -> Option<Inst> {
        if let Self::Inst(inst) = self { Some(inst) } else { None }
    }

    /// The constant, if this is one.
    #[inline]
    pub fn as_const(self) -> Option<Const> {
        if let Self::Const(constant) = self { Some(constant) } else { None }
    }

    /// The block, if this is one.
    #[inline]
    pub fn as_block(self) -> Option<Block> {
        if let Self::Block(block) = self { Some(block) } else { None }
    }

    /// Whether this is an instruction's result or a parameter.
    #[inline]
    pub fn is_local(self) -> bool {
        matches!(self, Self::Inst(_) | Self::Arg(_))
    }
}

impl From<Inst> for Value {
    fn from(inst: Inst) -> Self {
        Self::Inst(inst)
    }
}

impl From<Const> for Value {
    fn from(constant: Const) -> Self {
        Self::Const(constant)
    }
}

impl From<Block> for Value {
    fn from(block: Block) -> Self {
        Self::Block(block)
    }
}

/// What instructions, blocks and parameters have in common.
#[derive(Clone, Copy, Debug, Default)]
struct Local {
    name: Name,
    first_use: Option<Slot>,
}

#[derive(Clone, Debug)]
struct InstData {
    op: Op,
    flags: Flags,
    ty: Type,
    operands: Span,
    local: Local,
    location: Option<Node>,
    attachments: Attachments,
    /// `u32::MAX` for an instruction that was not read from text.
    offset: u32,
    position: order::InstPosition,
}

#[derive(Clone, Debug, Default)]
struct BlockData {
    local: Local,
    position: order::BlockPosition,
    is_address_taken: bool,
}

/// The code of one function.
#[derive(Clone, Debug, Default)]
pub struct Body {
    args: Vec<(Type, Local)>,
    insts: Vec<InstData>,
    blocks: Vec<BlockData>,
    first_block: Option<Block>,
    last_block: Option<Block>,
    operands: Operands,
    names: Names,
    debug: debug::Records,
    /// The blocks that `blockaddress` constants name, by their keys.
    addressed: Vec<(Symbol, Block)>,
}

impl Body {
    /// A body with these parameters, and no blocks yet.
    pub fn new(params: &[Type]) -> Self {
        Self { args: params.iter().map(|&ty| (ty, Local::default())).collect(), ..Self::default() }
    }

    /// The parameters.
    pub fn args(&self) -> impl ExactSizeIterator<Item = Value> + use<> {
        (0..self.args.len() as u32).map(Value::Arg)
    }

    /// Adds a parameter at the end.
    pub fn add_arg(&mut self, ty: Type) -> Value {
        self.args.push((ty, Local::default()));
        Value::Arg(self.args.len() as u32 - 1)
    }

    /// How many instructions were ever made. Every [`Inst`] has a smaller index.
    pub fn inst_capacity(&self) -> usize {
        self.insts.len()
    }

    /// How many blocks were ever made. Every [`Block`] has a smaller index.
    pub fn block_capacity(&self) -> usize {
        self.blocks.len()
    }

    /// Makes an instruction, which is in no block until it is [placed](Self::place).
    pub fn create(&mut self, op: Op, ty: Type, operands: &[Value]) -> Inst {
        let inst = Inst::from_index(self.insts.len());
        self.insts.push(InstData {
            op,
            flags: Flags::empty(),
            ty,
            operands: Span::default(),
            local: Local::default(),
            location: None,
            attachments: Attachments::EMPTY,
            offset: u32::MAX,
            position: order::InstPosition::default(),
        });
        self.give_first_operands(inst, operands);
        inst
    }

    /// Makes an unnamed, unplaced copy of an instruction of another body, with other operands.
    pub fn create_like(&mut self, source: &Self, original: Inst, operands: &[Value]) -> Inst {
        self.create_from(source.inst(original).clone(), operands)
    }

    /// Makes an unnamed, unplaced copy of an instruction.
    pub fn duplicate(&mut self, original: Inst) -> Inst {
        let operands: smallvec::SmallVec<[Value; 8]> = self.operands(original).into();
        self.create_from(self.inst(original).clone(), &operands)
    }

    fn create_from(&mut self, original: InstData, operands: &[Value]) -> Inst {
        let copy = Inst::from_index(self.insts.len());
        let (operands_span, local, position) = Default::default();
        self.insts.push(InstData { operands: operands_span, local, position, ..original });
        self.give_first_operands(copy, operands);
        copy
    }

    /// Deletes an instruction. Whatever still uses its result must be deleted or changed too.
    pub fn erase(&mut self, inst: Inst) {
        self.detach(inst);
        self.truncate_operands(inst, 0);
        self.set_name(inst, "");
    }

    /// Makes all that use an instruction use `value`, and deletes it.
    pub fn replace(&mut self, inst: Inst, value: impl Into<Value>) {
        self.replace_all_uses(inst, value);
        self.erase(inst);
    }

    #[inline]
    fn inst(&self, inst: Inst) -> &InstData {
        &self.insts[inst.index()]
    }

    #[inline]
    fn inst_mut(&mut self, inst: Inst) -> &mut InstData {
        &mut self.insts[inst.index()]
    }

    #[inline]
    fn local(&self, value: Value) -> Option<&Local> {
        match value {
            Value::Inst(inst) => Some(&self.inst(inst).local),
            Value::Arg(index) => Some(&self.args[index as usize].1),
            Value::Block(block) => Some(&self.blocks[block.index()].local),
            _ => None,
        }
    }

    #[inline]
    fn local_mut(&mut self, value: Value) -> Option<&mut Local> {
        match value {
            Value::Inst(inst) => Some(&mut self.inst_mut(inst).local),
            Value::Arg(index) => Some(&mut self.args[index as usize].1),
            Value::Block(block) => Some(&mut self.blocks[block.index()].local),
            _ => None,
        }
    }

    /// What an instruction does.
    #[inline]
    pub fn op(&self, inst: Inst) -> Op {
        self.inst(inst).op
    }

    /// Changes what an instruction does. The operands must be made to fit.
    pub fn set_op(&mut self, inst: Inst, op: Op) {
        self.inst_mut(inst).op = op;
    }

    /// The flags of an instruction.
    #[inline]
    pub fn flags(&self, inst: Inst) -> Flags {
        self.inst(inst).flags
    }

    /// Replaces the flags of an instruction.
    pub fn set_flags(&mut self, inst: Inst, flags: Flags) {
        self.inst_mut(inst).flags = flags;
    }

    /// The type of an instruction's result.
    #[inline]
    pub fn result_type(&self, inst: Inst) -> Type {
        self.inst(inst).ty
    }

    /// The type of any value.
    #[inline]
    pub fn type_of(&self, module: &Module, value: Value) -> Type {
        match value {
            Value::Inst(inst) => self.result_type(inst),
            Value::Arg(index) => self.args[index as usize].0,
            Value::Const(constant) => module.const_type(constant),
            Value::Block(_) => Type::LABEL,
            Value::Metadata(_) => Type::METADATA,
        }
    }

    /// An instruction's `!dbg` location.
    pub fn location(&self, inst: Inst) -> Option<Node> {
        self.inst(inst).location
    }

    /// Changes an instruction's `!dbg` location.
    pub fn set_location(&mut self, inst: Inst, location: Option<Node>) {
        self.inst_mut(inst).location = location;
    }

    /// An instruction's metadata other than `!dbg`.
    pub fn attachments(&self, inst: Inst) -> Attachments {
        self.inst(inst).attachments
    }

    /// Replaces an instruction's metadata other than `!dbg`.
    pub fn set_attachments(&mut self, inst: Inst, attachments: Attachments) {
        self.inst_mut(inst).attachments = attachments;
    }

    /// Where an instruction, or the one that it is a copy of, stands in the module's text.
    pub fn offset(&self, inst: Inst) -> Option<u32> {
        Some(self.inst(inst).offset).filter(|&offset| offset != u32::MAX)
    }

    pub(crate) fn set_offset(&mut self, inst: Inst, offset: u32) {
        self.inst_mut(inst).offset = offset;
    }

    /// The block that a `blockaddress` constant names, unless it has been deleted.
    pub fn addressed_block(&self, key: Symbol) -> Option<Block> {
        let index = self.addressed.binary_search_by_key(&key, |&(key, _)| key).ok()?;
        Some(self.addressed[index].1).filter(|&block| self.contains_block(block))
    }

    /// Whether a `blockaddress` constant names the block.
    pub fn is_address_taken(&self, block: Block) -> bool {
        self.blocks[block.index()].is_address_taken
    }

    /// Makes the `blockaddress` constants with this key name a block.
    pub fn set_addressed_block(&mut self, key: Symbol, block: Block) {
        if let Err(index) = self.addressed.binary_search_by_key(&key, |&(key, _)| key) {
            self.addressed.insert(index, (key, block));
            self.blocks[block.index()].is_address_taken = true;
        }
    }

    /// Sets room aside for more instructions and blocks, with their operands and names.
    pub fn reserve(&mut self, insts: usize, blocks: usize) {
        self.insts.reserve(insts);
        self.blocks.reserve(blocks);
        self.operands.reserve(3 * insts);
        self.names.reserve(8 * (insts + blocks));
    }

    /// Gives back the room that was set aside for growth.
    pub fn shrink_to_fit(&mut self) {
        trim(&mut self.insts);
        trim(&mut self.blocks);
        self.operands.shrink_to_fit();
        self.names.shrink_to_fit();
    }
}

/// Gives back a vector's spare room. An allocator may keep a small block that is asked to shrink.
fn trim<T: Clone>(items: &mut Vec<T>) {
    if size_of_val(&items[..]) < 1 << 20 { *items = items.clone() } else { items.shrink_to_fit() }
}
