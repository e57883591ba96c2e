//! What is known of one function before anything is executed: its locals, its joins, and which
//! values are live where.

use std::cell::OnceCell;
use std::collections::BTreeSet;

use corolit_ir::{
    AttrKind, Block, Body, ConstKind, Dominators, Flags, Global, IdMap, Inst, Intrinsic, Module,
    Op, Type, Value,
};
use rustc_hash::FxHashMap;

use crate::Definition;

/// Offsets and sizes below this can be added up without overflow.
pub const MAX_LOCAL_SIZE: u64 = 1 << 48;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Side {
    /// The coroutine before the split.
    Source,
    /// The ramp and the parts.
    Result,
}

/// An SSA value. A *local* goes by the register that holds its address: an alloca of a constant
/// size, a `byval` argument, or the slot that a `swifterror` argument is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Register {
    Argument(u32),
    Inst(Inst),
}

impl Register {
    pub fn of(value: Value) -> Option<Self> {
        match value {
            Value::Arg(index) => Some(Self::Argument(index)),
            Value::Inst(inst) => Some(Self::Inst(inst)),
            _ => None,
        }
    }
}

impl From<Register> for Value {
    fn from(register: Register) -> Self {
        match register {
            Register::Argument(index) => Self::Arg(index),
            Register::Inst(inst) => Self::Inst(inst),
        }
    }
}

#[derive(Clone, Copy, Default)]
pub struct Extent {
    pub size: u64,
    pub align: u64,
}

#[derive(Clone, Copy, PartialEq)]
enum Starts {
    Once,
    Repeatedly,
}

pub struct Function<'m> {
    pub module: &'m Module,
    pub global: Global,
    pub body: &'m Body,
    pub side: Side,
    /// The place of each block in reverse postorder, from 1. It is 0 if no edge leads there.
    pub rank: IdMap<Block, u32>,
    pub is_join: IdMap<Block, bool>,
    /// Whether it may move the stack pointer at run time.
    pub has_dynamic_stack: bool,
    /// The allocas of a constant size that may run again, or after an `llvm.stacksave`.
    pub late_allocas: BTreeSet<Inst>,
    has_saved_stack: bool,
    dominators: OnceCell<Dominators>,
    /// Where each switch goes for each value but its default ones.
    pub cases: FxHashMap<(Inst, u128), Block>,
    /// The locals that are dead until an `llvm.lifetime.start`, and how often that may run.
    starts: FxHashMap<Register, Starts>,
    /// Sorted, once [`Self::new`] has returned.
    live_in: IdMap<Block, Vec<Register>>,
    /// Whether a value is used after the block that defines it.
    is_live_out: IdMap<Inst, bool>,
}

impl<'m> Function<'m> {
    pub fn new(definition: Definition<'m>, side: Side) -> Self {
        let Definition { module, function: global, body } = definition;
        let mut function = Self {
            module,
            global,
            body,
            side,
            rank: IdMap::default(),
            is_join: IdMap::default(),
            has_dynamic_stack: false,
            late_allocas: BTreeSet::new(),
            has_saved_stack: false,
            dominators: OnceCell::new(),
            cases: FxHashMap::default(),
            starts: FxHashMap::default(),
            live_in: IdMap::default(),
            is_live_out: IdMap::default(),
        };
        let order = body.reverse_postorder();
        for (&block, rank) in order.iter().zip(1..) {
            function.rank[block] = rank;
        }
        // A block on a cycle lies between the ends of some edge that leads back in this order.
        let mut last_latch = 0;
        for &block in &order {
            let ranks = body.predecessors(block).map(|from| function.rank[from]);
            last_latch = ranks.fold(last_latch, u32::max);
            let may_repeat = last_latch >= function.rank[block];
            let starts = if may_repeat { Starts::Repeatedly } else { Starts::Once };
            body.insts(block).for_each(|inst| function.survey(inst, starts));
        }
        for block in body.blocks() {
            function.is_join[block] = body.predecessors(block).nth(1).is_some();
            // An exception leads to the final suspend even if no edge does.
            if function.rank[block] == 0 {
                body.insts(block).for_each(|inst| function.survey(inst, Starts::Repeatedly));
            }
        }
        function.find_liveness();
        function
    }

    fn survey(&mut self, inst: Inst, starts: Starts) {
        let (module, body) = (self.module, self.body);
        match body.op(inst) {
            Op::Alloca(..) if self.local(Register::Inst(inst)).is_none() => {
                self.has_dynamic_stack = true
            }
            Op::Alloca(..) if self.has_saved_stack || starts == Starts::Repeatedly => {
                self.late_allocas.insert(inst);
            }
            _ if self.intrinsic(inst) == Some(Intrinsic::CoroAllocaAlloc) => {
                self.has_dynamic_stack = true
            }
            _ if self.intrinsic(inst) == Some(Intrinsic::StackSave) => self.has_saved_stack = true,
            Op::Switch => {
                for (case, target) in body.cases(inst) {
                    if let ConstKind::Int(value) = *module.const_kind(case) {
                        self.cases.insert((inst, value), target);
                    }
                }
            }
            _ if self.intrinsic(inst) == Some(Intrinsic::LifetimeStart) => {
                let pointer = body.call_args(inst).last();
                let pointer = pointer.map(|&it| body.strip_pointer_casts(module, it));
                if let Some(local) = pointer.and_then(Register::of) {
                    let known = self.starts.entry(local);
                    known.and_modify(|it| *it = Starts::Repeatedly).or_insert(starts);
                }
            }
            _ => {}
        }
    }

    pub fn dominators(&self) -> &Dominators {
        self.dominators.get_or_init(|| Dominators::new(self.body))
    }

    pub fn intrinsic(&self, inst: Inst) -> Option<Intrinsic> {
        self.body.intrinsic(self.module, inst)
    }

    pub fn calls_of(&self, intrinsic: Intrinsic) -> impl Iterator<Item = Inst> {
        self.body.all_insts().filter(move |&inst| self.intrinsic(inst) == Some(intrinsic))
    }

    /// Whether an argument of a call is there, and is not `false`.
    pub fn has_flag(&self, call: Inst, index: usize) -> bool {
        self.body.call_args(call).get(index).is_some_and(|&flag| !self.module.is_zero(flag))
    }

    pub fn final_suspend(&self) -> Option<Inst> {
        self.calls_of(Intrinsic::CoroSuspend).find(|&suspend| self.has_flag(suspend, 1))
    }

    /// The size and alignment of a local, if the register is one.
    pub fn local(&self, register: Register) -> Option<Extent> {
        let module = self.module;
        match register {
            Register::Argument(index) => {
                let attrs = module.function_attributes(self.global).param(index as usize);
                let error = module.has_attr(attrs, AttrKind::SwiftError).then_some(Type::PTR);
                let ty = module.type_attr(attrs, AttrKind::ByVal).or(error)?;
                let align = module.align_attr(attrs).unwrap_or(module.abi_align(ty));
                Some(Extent { size: module.alloc_size(ty), align: align.bytes() })
            }
            // An `inalloca` block is where the stack pointer is, so it counts as dynamic.
            Register::Inst(inst) if self.body.flags(inst).contains(Flags::INALLOCA) => None,
            Register::Inst(inst) => {
                let Op::Alloca(_, align) = self.body.op(inst) else { return None };
                let size =
                    self.body.alloca_size(module, inst).filter(|&size| size < MAX_LOCAL_SIZE)?;
                Some(Extent { size, align: align.bytes() })
            }
        }
    }

    /// Its `swifterror` parameter.
    pub fn error_slot(&self) -> Option<Register> {
        let attrs = self.module.function_attributes(self.global);
        let is_slot =
            |&index: &usize| self.module.has_attr(attrs.param(index), AttrKind::SwiftError);
        (0..self.body.args().len()).find(is_slot).map(|index| Register::Argument(index as u32))
    }

    pub fn is_error_slot(&self, local: Register) -> bool {
        match local {
            Register::Argument(_) => self.error_slot() == Some(local),
            Register::Inst(alloca) => self.body.flags(alloca).contains(Flags::SWIFTERROR),
        }
    }

    pub fn is_marked(&self, local: Register) -> bool {
        self.starts.contains_key(&local)
    }

    pub fn may_start_again(&self, local: Register) -> bool {
        self.starts.get(&local) == Some(&Starts::Repeatedly)
    }

    /// Whether the source has declared that a local does not survive a suspend.
    pub fn is_outside_frame(&self, local: Register) -> bool {
        let Register::Inst(alloca) = local else { return false };
        self.module.attachment(self.body.attachments(alloca), "coro.outside.frame").is_some()
    }

    /// Whether a value may be used by the instruction `at`, or later, before it is defined again.
    pub fn is_live(&self, register: Register, at: Inst) -> bool {
        let (body, block) = (self.body, self.body.block_of(at));
        if self.live_in[block].binary_search(&register).is_ok() {
            return true;
        }
        let Register::Inst(inst) = register else { return false };
        if body.block_of(inst) != block || body.comes_before(at, inst) {
            return false;
        }
        // An instruction with several effects keeps what it has so far in its own register.
        inst == at
            || self.is_live_out[inst]
            || body.users(inst).any(|user| !body.comes_before(user, at))
    }

    /// Walks back from the uses of each value to its definition.
    ///
    /// An exception that leaves a coroutine puts it at its final suspend, along no edge. So what is
    /// live at that suspend also counts as used wherever an exception may leave.
    fn find_liveness(&mut self) {
        let body = self.body;
        let final_suspend = self.final_suspend();
        let unwinding_exits = self.unwinding_exits();
        let mut insts: Vec<Inst> = body.all_insts().filter(|&inst| body.is_used(inst)).collect();
        insts.sort_unstable();
        let arguments = (0..body.args().len() as u32).map(Register::Argument);
        for register in arguments.chain(insts.into_iter().map(Register::Inst)) {
            if self.local(register).is_some() {
                continue;
            }
            let mut blocks = Vec::new();
            for used in body.uses(register).filter(|used| body.contains(used.user)) {
                if let (Op::Phi, Register::Inst(inst)) = (body.op(used.user), register) {
                    self.is_live_out[inst] = true;
                }
                blocks.push(body.block_of_use(used));
            }
            self.mark_live(register, blocks);
            if final_suspend.is_some_and(|suspend| self.is_live(register, suspend)) {
                if let Register::Inst(inst) = register {
                    self.is_live_out[inst] = true;
                }
                self.mark_live(register, unwinding_exits.clone());
            }
        }
    }

    fn mark_live(&mut self, register: Register, mut pending: Vec<Block>) {
        let definition = Value::from(register).as_inst();
        let home = definition.map(|inst| self.body.block_of(inst));
        while let Some(block) = pending.pop() {
            if Some(block) != home && self.live_in[block].last() != Some(&register) {
                self.live_in[block].push(register);
                pending.extend(self.body.predecessors(block));
                if let Some(inst) = definition {
                    self.is_live_out[inst] = true;
                }
            }
        }
    }

    /// The blocks that control reaches from an unwinding `llvm.coro.end`, those included.
    fn unwinding_exits(&self) -> Vec<Block> {
        let ends = self.calls_of(Intrinsic::CoroEnd).filter(|&end| self.has_flag(end, 1));
        let reached = self.body.reachable_from(ends.map(|end| self.body.block_of(end)));
        self.body.blocks().filter(|&block| reached[block]).collect()
    }
}
