//! What is known of the two sides at one moment.
//!
//! A state describes every pair of runs that some values for its symbols give. Where both sides
//! hold the same term, the result's value *refines* the source's: it is equal, wherever the
//! source's is defined.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::{Index, IndexMut};
use std::rc::Rc;

use corolit_ir::Inst;
use rustc_hash::FxHashMap;

use crate::function::{Function, Register, Side};
use crate::memory::{Address, Memory};
use crate::stored::Cell;
use crate::term::{Placement, Substitution, Term, Terms};

pub type Values = BTreeMap<Register, Term>;

#[derive(Clone)]
pub struct State<'m> {
    pub source: Thread<'m>,
    pub result: Thread<'m>,
    pub phase: Phase,
    /// The locals of the source whose address is known outside the function.
    pub escaped: BTreeMap<Register, Escape>,
    /// Those of them that are alive and not known to equal their homes. See `locals`.
    pub unsettled: BTreeSet<Register>,
    /// Only the ramp has any. See `stored`.
    pub cells: Vec<Cell>,
    /// Where the locals whose addresses memory may still hold were, in a frame that is now released.
    pub dangling: Vec<Placement>,
}

/// One side.
#[derive(Clone)]
pub struct Thread<'m> {
    pub function: Rc<Function<'m>>,
    /// A helper of the async ABI that `at` is in, as if it were inlined.
    pub helper: Option<Rc<Function<'m>>>,
    pub at: Inst,
    pub stage: Stage,
    pub values: Values,
    pub memory: Memory,
    /// The locals that a lifetime marker has changed from how they start: alive if they have no
    /// `llvm.lifetime.start`, and dead if they have one.
    pub toggled: BTreeSet<Register>,
    /// Those of the result that are alive on some paths only. See `lifetimes`.
    pub witnesses: BTreeMap<Register, BTreeSet<Register>>,
}

/// How far an instruction has got. One intrinsic may come down to several effects.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Stage {
    Start,
    /// It has a handle, and is about to load the function that resumes it.
    Lookup,
    /// It has that function, and is about to call it.
    Transfer,
    /// It is a suspend, and the coroutine waits there.
    Parked,
    /// It has ended the activation, as a tail call does.
    Returned,
    /// It has sent an exception to the caller.
    Unwound,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Escape {
    pub kind: EscapeKind,
    /// The address that others know it by. `None` once that memory is gone.
    pub home: Option<Address>,
}

/// Who has the address. Each kind lasts longer than the one before.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum EscapeKind {
    /// A callee, since before `llvm.coro.begin`. Its copy is dead at the first save.
    Early,
    /// A callee. Its copy is dead at `llvm.coro.free`.
    Kept,
    /// Memory, from which the function itself may load it.
    Stored,
}

/// Where the coroutine is in its life. States in different phases are never joined.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Phase {
    pub activation: Activation,
    pub frame: FrameStatus,
    pub allocation: AllocationStatus,
    pub handover: Handover,
    /// Whether anyone else may have the handle.
    pub is_exposed: bool,
    /// Whether `llvm.coro.done` must be true.
    pub is_done: bool,
    /// Whether an exception has passed `llvm.coro.end`.
    pub is_unwinding: bool,
    /// Whether the frame has come straight from `malloc` or `new`, whose alignment is known.
    pub is_from_malloc: bool,
    /// Whether stack that was allocated at run time is still in use.
    pub uses_dynamic_stack: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Activation {
    #[default]
    Ramp,
    Part,
    /// The part that destroys a coroutine whose frame belongs to its caller.
    Cleanup,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum FrameStatus {
    #[default]
    Absent,
    Live,
    /// Past `llvm.coro.free`: the next call may release it.
    Freeing,
    Released,
    /// Past a suspend, but nobody has had the chance to resume it yet. It may still be read.
    Suspended,
    /// It belongs to whoever resumes it.
    Abandoned,
}

/// That of [`Object::Allocation`](crate::memory::Object::Allocation).
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum AllocationStatus {
    #[default]
    Absent,
    Live {
        size: u64,
    },
    Released,
}

/// Between `llvm.coro.save` and its suspend, a callee may resume the coroutine or destroy it. Only
/// by reaching the suspend does the source admit that this may have happened.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Handover {
    #[default]
    Unsaved,
    /// Past the save for this suspend.
    Saved(Inst),
    /// Past a call that may have resumed the coroutine from there.
    Offered(Inst),
    /// The result has touched the frame since, with this instruction.
    Violated { suspend: Inst, touch: Inst },
}

impl Handover {
    pub fn suspend(self) -> Option<Inst> {
        match self {
            Self::Unsaved => None,
            Self::Saved(suspend) | Self::Offered(suspend) | Self::Violated { suspend, .. } => {
                Some(suspend)
            }
        }
    }
}

impl<'m> Thread<'m> {
    pub fn at_entry(function: Rc<Function<'m>>) -> Self {
        Self {
            at: function.body.first_non_phi(function.body.entry()),
            function,
            helper: None,
            stage: Stage::Start,
            values: Values::new(),
            memory: Memory::default(),
            toggled: BTreeSet::new(),
            witnesses: BTreeMap::new(),
        }
    }

    /// The function that `at` is in.
    pub fn running(&self) -> Rc<Function<'m>> {
        self.helper.as_ref().unwrap_or(&self.function).clone()
    }

    pub fn is_alive(&self, local: Register) -> bool {
        self.function.is_marked(local) == self.toggled.contains(&local)
    }

    pub fn set_alive(&mut self, local: Register, is_alive: bool) {
        self.witnesses.remove(&local);
        if self.function.is_marked(local) == is_alive {
            self.toggled.insert(local);
        } else {
            self.toggled.remove(&local);
        }
    }

    /// A local of the source that starts a new life says nothing of the result's any more.
    pub fn drop_witness(&mut self, local: Register) {
        for witnesses in self.witnesses.values_mut() {
            witnesses.remove(&local);
        }
    }

    pub fn drop_dead_values(&mut self) {
        let function = self.running();
        // An alloca has a value here only if it stands for a block of the source.
        let is_needed =
            |register| function.is_live(register, self.at) || function.local(register).is_some();
        self.values.retain(|&register, _| is_needed(register));
    }

    /// The terms in all its values and its memory.
    pub fn terms_mut(&mut self) -> impl Iterator<Item = &mut Term> {
        let bytes = self.memory.pieces.values_mut().map(|piece| &mut piece.bytes);
        self.values.values_mut().chain(bytes)
    }

    /// Gives up what it knows of the values and bytes whose terms are stale.
    pub fn forget(&mut self, terms: &mut Terms, is_stale: impl Fn(&Terms, Term) -> bool) {
        for term in self.terms_mut() {
            if is_stale(terms, *term) {
                *term = terms.symbol();
            }
        }
    }
}

impl State<'_> {
    /// Gives a value a new name on both sides.
    pub fn substitute(&mut self, terms: &mut Terms, old: Term, new: Term, depth: u32) {
        let mut change = Substitution { old, new, done: FxHashMap::default() };
        for term in self.source.terms_mut().chain(self.result.terms_mut()) {
            *term = terms.substitute(*term, &mut change, depth);
        }
    }

    /// What it costs to copy or to join.
    pub fn size(&self) -> usize {
        let of = |it: &Thread| it.values.len() + it.memory.pieces.len() + it.toggled.len();
        1 + of(&self.source) + of(&self.result) + self.escaped.len()
    }
}

impl<'m> Index<Side> for State<'m> {
    type Output = Thread<'m>;

    fn index(&self, side: Side) -> &Thread<'m> {
        match side {
            Side::Source => &self.source,
            Side::Result => &self.result,
        }
    }
}

impl IndexMut<Side> for State<'_> {
    fn index_mut(&mut self, side: Side) -> &mut Self::Output {
        match side {
            Side::Source => &mut self.source,
            Side::Result => &mut self.result,
        }
    }
}
