//! The tables that a proof builds up, and its attempts.
//!
//! Some things about a split are learnt only on the way, such as the size of the frame. They are
//! [`Guesses`]: a wrong one can make an attempt fail, but not succeed. An attempt that changes a
//! guess which it has already relied on does not count, and the proof starts again.

use std::collections::BTreeSet;
use std::mem::take;
use std::rc::Rc;

use corolit_ir::{Const, Global, Inst, Op};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::Definition;
use crate::abi::{Abi, Elision, Jumps};
use crate::execute::Signature;
use crate::function::{Function, Register, Side};
use crate::obstacle::{Obstacle, Result, Site, stuck};
use crate::term::{Choice, Placement, Term, Terms};
use crate::variants::Precision;
use crate::vocabulary::{Name, Vocabulary};

const MAX_ATTEMPTS: usize = 6;
/// How many of the ramp's allocas are tried as the frame of a coroutine that never suspends.
const MAX_STACK_FRAMES: usize = 8;
/// The work that a proof may take, in instructions executed and terms copied: so much for each
/// instruction of the source, and so much at most.
const BUDGET_PER_INSTRUCTION: usize = 20_000;
const MAX_BUDGET: usize = 30_000_000;
/// The most that a second try may add to the time of a proof that stops.
const MAX_FINE_BUDGET: usize = 3_000_000;

pub struct Prover<'m> {
    pub source: Rc<Function<'m>>,
    pub ramp: Rc<Function<'m>>,
    pub abi: Abi,
    pub elision: Elision,
    pub precision: Precision,
    pub guesses: Guesses,
    pub terms: Terms,
    pub vocabulary: Vocabulary<'m>,
    pub constants: FxHashMap<(Side, Const), Term>,
    pub globals: FxHashMap<(Side, Term), Global>,
    pub signatures: FxHashMap<(Side, Global, Inst), Rc<Signature>>,
    /// The offset, size and alignment of each access by which the source claims more alignment than
    /// its own local has. The result is not to blame for doing the same on its stack.
    pub overaligned_accesses: FxHashSet<(i64, u64, u64)>,
    /// The divisions that the source has done on the path at hand, and that so cannot trap.
    pub quotients: FxHashSet<Term>,
    /// The memory that the source has made its frame on that path. The result may compute it later.
    pub frame_memory: Option<Term>,
    /// A symbol for the stretch that the result is running through, up to its next stop.
    pub moment: Term,
    functions: FxHashMap<(Side, Global), Rc<Function<'m>>>,
    budget: usize,
}

#[derive(Default)]
pub struct Guesses {
    pub choices: FxHashMap<Choice, Term>,
    /// The convention that parts of the switch ABI are called with.
    pub convention: Option<Name>,
    /// Where locals have been seen in the result. A join goes by this where it has several
    /// candidates.
    pub homes: FxHashSet<Placement>,
    /// Whether a join has had to do without that.
    pub has_guessed_a_home: bool,
    /// The locals that are written on the way from a suspend back to the caller.
    pub written_late: BTreeSet<Register>,
    pub has_new_late_write: bool,
    pub has_new_layout: bool,

    /// Whether a callee has kept the address of a local from before `llvm.coro.begin`.
    pub has_early_escape: bool,
    /// The constant that `llvm.coro.begin` is given in place of memory, as terse tests do.
    pub constant_memory: Option<Term>,
    /// The parts that the ramp's `llvm.coro.id` lists for heap elision.
    pub listed_parts: Vec<Term>,
}

pub fn prove(coroutine: Definition, ramp: Definition) -> std::result::Result<(), Box<Obstacle>> {
    let mut prover = Prover::new(coroutine, ramp);
    let Err(obstacle) = prover.with_each_frame() else { return Ok(()) };
    let jumps = prover.self_calls();
    if !jumps.is_empty() {
        let mut prover = Prover::new(coroutine, ramp);
        prover.abi = Abi::of(&prover.source, ramp.module, jumps);
        if prover.with_each_frame().is_ok() {
            return Ok(());
        }
    }
    prover.precision = Precision::Fine;
    prover.budget = prover.budget.min(MAX_FINE_BUDGET);
    prover.with_each_frame().map_err(|_| obstacle)
}

impl<'m> Prover<'m> {
    fn new(coroutine: Definition<'m>, ramp: Definition<'m>) -> Self {
        let source = Rc::new(Function::new(coroutine, Side::Source));
        Self {
            abi: Abi::of(&source, ramp.module, Jumps::default()),
            source,
            ramp: Rc::new(Function::new(ramp, Side::Result)),
            elision: Elision::None,
            precision: Precision::Coarse,
            guesses: Guesses::default(),
            terms: Terms::new(),
            vocabulary: Vocabulary::new(coroutine.module, ramp.module),
            constants: FxHashMap::default(),
            globals: FxHashMap::default(),
            signatures: FxHashMap::default(),

            overaligned_accesses: FxHashSet::default(),
            quotients: FxHashSet::default(),
            frame_memory: None,
            moment: Term::UNDEFINED,
            functions: FxHashMap::default(),
            budget: MAX_BUDGET.min(BUDGET_PER_INSTRUCTION * coroutine.body.inst_capacity()),
        }
    }

    /// Tries a frame on the heap, and then each other that the ramp may have.
    fn with_each_frame(&mut self) -> std::result::Result<(), Box<Obstacle>> {
        let Err(obstacle) = self.attempts(Elision::None) else { return Ok(()) };
        let elisions = if self.abi.may_do_without_heap() { self.elisions() } else { Vec::new() };
        match elisions.into_iter().any(|elision| self.attempts(elision).is_ok()) {
            true => Ok(()),
            false => Err(obstacle),
        }
    }

    fn attempts(&mut self, elision: Elision) -> std::result::Result<(), Box<Obstacle>> {
        (self.elision, self.guesses) = (elision, Guesses::default());
        for _ in 0..MAX_ATTEMPTS {
            let homes = self.guesses.homes.len();
            self.guesses.has_guessed_a_home = false;
            let outcome = self.walk();
            let may_guess_better =
                self.guesses.has_guessed_a_home && self.guesses.homes.len() > homes;
            let is_outdated =
                take(&mut self.guesses.has_new_layout) | take(&mut self.guesses.has_new_late_write);
            if !(is_outdated || outcome.is_err() && may_guess_better) {
                return outcome;
            }
        }
        let entry = |it: &Function| Site::new(it, it.body.first_non_phi(it.body.entry()));
        Err(Box::new(Obstacle {
            reason: "the places of the locals could not be worked out".to_owned(),
            value: None,
            suspend: None,
            source: entry(&self.source),
            result: entry(&self.ramp),
        }))
    }

    /// The ways in which the ramp may have done without allocating.
    fn elisions(&self) -> Vec<Elision> {
        let body = self.ramp.body;
        let is_local = |&inst: &Inst| self.ramp.local(Register::Inst(inst)).is_some();
        let allocas = body.all_insts().filter(|&inst| matches!(body.op(inst), Op::Alloca(..)));
        let allocas: Vec<Inst> = allocas.filter(is_local).collect();
        let outermost = allocas.iter().rev().take(MAX_STACK_FRAMES).chain(allocas.first());
        outermost.map(|&alloca| Elision::ToStack(alloca)).chain([Elision::Entirely]).collect()
    }

    /// The function of one side whose address a term is, if the module defines it.
    pub fn function_at(&mut self, side: Side, address: Term) -> Option<Rc<Function<'m>>> {
        let global = *self.globals.get(&(side, self.terms.normal(address)))?;
        let definition = Definition::of(self.vocabulary.module(side), global)?;
        let function = self.functions.entry((side, global));
        Some(function.or_insert_with(|| Rc::new(Function::new(definition, side))).clone())
    }

    pub fn spend(&mut self, work: usize) -> Result {
        self.budget = self.budget.saturating_sub(work);
        if self.budget == 0 { stuck("the coroutine is too large to prove") } else { Ok(()) }
    }
}
