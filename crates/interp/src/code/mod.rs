//! A function as the machine runs it. Each is decoded once, so that a step looks nothing up.

mod decode;
mod registers;

use std::ops::Range;

use corolit_ir::{BinaryOp, Block, CastOp, Const, Flags, Id, Inst, IntPredicate, Intrinsic, Type};
use rustc_hash::FxHashMap;

pub use registers::Register;

pub struct Code {
    /// By the index of their instructions.
    steps: Vec<Step>,
    operands: Vec<(Operand, Type)>,
    edges: Vec<Edge>,
    edge_between: FxHashMap<(Block, Block), EdgeId>,
    pub first: Inst,
    pub registers: usize,
    /// The size and alignment of each parameter that is `byval`.
    pub copied_params: Vec<Option<Extent>>,
    /// Whether it is a coroutine that has not been split.
    pub is_unsplit: bool,
    /// The allocas marked `!coro.outside.frame`, which do not survive a suspend.
    pub transient_locals: Vec<(Register, Extent)>,
    pub promise: Option<Extent>,
    pub runs_on_after_free: bool,
}

#[derive(Clone, Copy)]
pub struct Extent {
    pub size: u64,
    pub align: u64,
}

#[derive(Clone, Default)]
pub struct Step {
    pub action: Action,
    pub result: Register,
    /// A terminator has none.
    pub next: Option<Inst>,
    operands: Range<u32>,
}

/// What a common instruction comes down to. Widths are in bits, and at most 64.
#[derive(Clone, Copy, Default)]
pub enum Action {
    /// The instruction itself says what to do.
    #[default]
    Other,
    Binary(BinaryOp, Flags, u32),
    Compare(IntPredicate, Flags, u32),
    Cast {
        op: CastOp,
        flags: Flags,
        from: u32,
        to: u32,
    },
    Select,
    /// A minimum or a maximum: the first argument if the test holds, and else the second.
    Extreme(IntPredicate, u32),
    /// Adds a constant to a pointer of some width.
    Offset(u64, u32),
    Load {
        width: u32,
        align: u64,
    },
    Store {
        width: u32,
        align: u64,
    },
    Jump(EdgeId),
    Branch(EdgeId, EdgeId),
    Switch,
    Alloca {
        element: Extent,
        /// Whether it is dead until a `llvm.lifetime.start`.
        is_marked: bool,
        is_transient: bool,
    },
    Intrinsic(Intrinsic),
    /// Inline assembly without instructions, which hides values from optimisers. Its result, if it
    /// has one, is the operand with this index.
    EmptyAssembly(usize),
    Assembly,
}

#[derive(Clone, Copy)]
pub enum Operand {
    Register(Register),
    Number(u64),
    Constant(Const),
    Edge(EdgeId),
    /// Metadata, or anything else that has no value.
    Nothing,
}

#[derive(Clone, Copy)]
pub struct EdgeId(u32);

/// A way from one block to another.
pub struct Edge {
    /// The first instruction after the phis.
    pub to: Inst,
    /// What the phis get, all at once.
    pub moves: Vec<(Register, Operand)>,
}

impl Code {
    #[inline]
    pub fn step(&self, inst: Inst) -> &Step {
        &self.steps[inst.index()]
    }

    #[inline]
    pub fn operands(&self, step: &Step) -> &[(Operand, Type)] {
        &self.operands[step.operands.start as usize..step.operands.end as usize]
    }

    #[inline]
    pub fn edge(&self, id: EdgeId) -> &Edge {
        &self.edges[id.0 as usize]
    }

    pub fn edge_between(&self, from: Block, to: Block) -> &Edge {
        self.edge(self.edge_between[&(from, to)])
    }
}
