//! Recomputes cheap values after a suspend, so that they need no room in the frame. LLVM does this
//! in `doRematerializations`.
//!
//! ```text
//! %wide = zext i8 %n to i64                 call i8 @llvm.coro.suspend(..)
//! call i8 @llvm.coro.suspend(..)       =>   %wide1 = zext i8 %n to i64
//! call void @use(i64 %wide)                 call void @use(i64 %wide1)
//! ```

use corolit_ir::{BinaryOp, Block, Body, Inst, Intrinsic, Module, Op, Place, Use, Value};
use rustc_hash::FxHashMap;

use crate::analysis::reachability::Budget;
use crate::coro::analysis::{Cfg, CfgAnalyses};
use crate::coro::options::SplitOptions;
use crate::scalar::instsimplify::is_thread_dependent;
use crate::utils::demote::set_use;
use crate::utils::insertion::{has_no_room, start_of};

/// The most instructions that are repeated for one value, which keeps the code's growth linear.
const MAX_CHAIN: usize = 24;

/// How many uses of an input are looked at, to tell whether it is in the frame anyway.
const MAX_INPUT_USES: usize = 64;

/// A value to compute again, and the uses to compute it for.
pub(in crate::coro) struct Remat {
    expression: Expression,
    uses: Vec<Use>,
}

#[derive(Default)]
struct Expression {
    /// The cheap instructions that compute it, each after its operands. The last is the value.
    chain: Vec<Inst>,
    /// The other values that those need.
    inputs: Vec<Value>,
}

pub(in crate::coro) fn find(
    module: &Module,
    body: &Body,
    begin: Inst,
    cfg: &CfgAnalyses,
    options: SplitOptions,
) -> Vec<Remat> {
    let crosses = |&inst: &Inst| is_cheap(body.op(inst)) && cfg.crossing.crosses(body, inst.into());
    let candidates: Vec<Inst> = body.all_insts().filter(crosses).collect();
    let budget = Budget::shared_by(candidates.len());
    let mut found = Vec::new();
    // Users come first, so that a chain is copied before its own operands are replaced.
    for inst in candidates.into_iter().rev() {
        let mut expression = Expression::default();
        if !expression.add(module, body, inst.into(), 0) {
            continue;
        }
        let uses = cfg.crossing.uses_across_suspend(body, inst.into());
        let remat = Remat { expression, uses };
        if !options.weighs_rematerialization
            || remat.saves_room(module, body, inst, begin, cfg, budget)
        {
            found.push(remat);
        }
    }
    found
}

pub(in crate::coro) fn apply(module: &Module, body: &mut Body, remats: Vec<Remat>) -> Cfg {
    let mut cfg = Cfg::Preserved;
    for Remat { expression, uses } in remats {
        let mut copies: FxHashMap<Block, Inst> = FxHashMap::default();
        for used in uses {
            let mut block = body.block_of_use(used);
            // A suspend needs its operands on the way in, and its own block counts as after it.
            if body.intrinsic(module, used.user).is_some_and(Intrinsic::is_suspend) {
                block = body.single_predecessor(block).unwrap_or(block);
            }
            if has_no_room(body, block) {
                cfg = Cfg::Changed;
            }
            let copy = *copies.entry(block).or_insert_with(|| {
                let place = start_of(module, body, block);
                expression.repeat(body, place)
            });
            set_use(body, used, copy.into());
        }
    }
    cfg
}

impl Remat {
    /// Whether the inputs that the frame would have to gain are smaller than the value.
    fn saves_room(
        &self,
        module: &Module,
        body: &Body,
        value: Inst,
        begin: Inst,
        cfg: &CfgAnalyses,
        budget: Budget,
    ) -> bool {
        let suspends = |value, uses: &[Use]| {
            cfg.crossing.suspends_before(body, &cfg.edges, value, uses, budget)
        };
        let crossed = suspends(value.into(), &self.uses);
        let is_at_hand = |input: Value| {
            if input
                .as_inst()
                .is_some_and(|it| it == begin || matches!(body.op(it), Op::Alloca(..)))
            {
                return true;
            }
            let uses = body.uses(input).take(MAX_INPUT_USES);
            let uses: Vec<Use> =
                uses.filter(|&it| cfg.crossing.is_across_suspend(body, input, it)).collect();
            let own = suspends(input, &uses);
            let (Some(crossed), Some(own)) = (&crossed, own) else { return false };
            crossed.iter().all(|suspend| own.binary_search(suspend).is_ok())
        };
        let size = |value| module.alloc_size(body.type_of(module, value));
        let added = self.expression.inputs.iter().copied().filter(|&input| !is_at_hand(input));
        added.map(size).sum::<u64>() < size(value.into())
    }
}

impl Expression {
    /// Adds what computes `value`. Returns false if that cannot be repeated.
    fn add(&mut self, module: &Module, body: &Body, value: Value, depth: usize) -> bool {
        let Some(inst) = value.as_inst().filter(|&inst| is_cheap(body.op(inst))) else {
            if value.is_local() && !self.inputs.contains(&value) {
                self.inputs.push(value);
            }
            // After the suspend, the address of a thread-local variable may be another thread's.
            return !is_thread_dependent(module, value);
        };
        if self.chain.contains(&inst) {
            return true;
        }
        let can_repeat = depth + self.chain.len() < MAX_CHAIN
            && body
                .operands(inst)
                .iter()
                .all(|&operand| self.add(module, body, operand, depth + 1));
        self.chain.push(inst);
        can_repeat
    }

    /// Copies the chain. Returns the copy of the value.
    fn repeat(&self, body: &mut Body, mut place: Place) -> Inst {
        let mut copies: Vec<Inst> = Vec::with_capacity(self.chain.len());
        for &original in &self.chain {
            let copy = body.duplicate(original);
            body.place(copy, place);
            body.set_name(copy, body.name_with(original, ""));
            for index in 0..body.operands(copy).len() {
                let operand = body.operand(copy, index);
                if let Some(inner) = self.chain.iter().position(|&inner| operand == inner.into()) {
                    body.set_operand(copy, index, copies[inner]);
                }
            }
            copies.push(copy);
            place = Place::After(copy);
        }
        *copies.last().expect("a chain ends with its value")
    }
}

fn is_cheap(op: Op) -> bool {
    match op {
        Op::Binary(op) => {
            !matches!(op, BinaryOp::UDiv | BinaryOp::SDiv | BinaryOp::URem | BinaryOp::SRem)
        }
        Op::Cast(_) | Op::Gep(_) | Op::ICmp(_) | Op::FCmp(_) | Op::Select => true,
        _ => false,
    }
}
