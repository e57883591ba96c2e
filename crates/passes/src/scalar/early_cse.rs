//! `early-cse`: one walk down the dominator tree that reuses what has been computed, loaded or
//! stored already, and drops a store that the next one overwrites. LLVM's is `EarlyCSEPass`.
//!
//! ```text
//! store i32 0, ptr %p
//! store i32 %x, ptr %p             store i32 %x, ptr %p
//! %v = load i32, ptr %p     =>     %a = add i32 %x, 1
//! %a = add i32 %v, 1               call void @use(i32 %a, i32 %a)
//! %b = add i32 %x, 1
//! call void @use(i32 %a, i32 %b)
//! ```
//!
//! Memory has a generation, which every write and every join of paths ends; a suspend is a write.
//! An unsplit coroutine may change threads, so there no call is reused, however pure.

use corolit_ir::{
    AttrKind, BinaryOp, Block, Body, Dominators, Error, Flags, Global, IdMap, Inst, IntPredicate,
    Intrinsic, ModRef, Module, Op, Store, Tail, Type, Value,
};
use rustc_hash::FxHashMap;
use smallvec::{SmallVec, smallvec};

use super::dce::is_trivially_dead;
use super::instsimplify::{is_thread_dependent, simplify};
use crate::Context;
use crate::analysis::implicit_unwind::{EdgeDominance, ImplicitUnwindEdge};

const MAX_USES: usize = 64;
const BLOCKS_PER_POLL: usize = 1024;

pub(crate) fn run(
    module: &Module,
    function: Global,
    body: &mut Body,
    context: &Context,
) -> Result<(), Error> {
    let dominators = Dominators::new(body);
    let edge = ImplicitUnwindEdge::of(module, function, body);
    let mut walk = Walk {
        module,
        function,
        dominators: &dominators,
        unwind_edge: edge.map(|it| it.dominance(body, &dominators)).unwrap_or_default(),
        is_coroutine: module.is_presplit_coroutine(function),
        block: body.entry(),
        body,
        available: FxHashMap::default(),
        generation: 0,
        unread_store: None,
    };
    let mut final_generation: IdMap<Block, u32> = IdMap::default();
    let (mut newest, mut removed) = (0, 0);
    for (position, block) in dominators.preorder().enumerate() {
        if position % BLOCKS_PER_POLL == 0 {
            context.check_cancellation()?;
        }
        // Blocks that inherit one generation number their later ones alike, and that is harmless:
        // neither dominates the other.
        let source = walk.body.single_predecessor(block);
        walk.generation = source.map_or(newest + 1, |source| final_generation[source]);
        (walk.block, walk.unread_store) = (block, None);
        if let Some(source) = source {
            walk.learn_from_edge(source);
        }
        let mut next = walk.body.first_inst(block);
        while let Some(inst) = next {
            next = walk.body.next(inst);
            walk.visit(inst);
            removed += usize::from(!walk.body.contains(inst));
        }
        final_generation[block] = walk.generation;
        newest = newest.max(walk.generation);
    }
    context.count("early-cse", "Number of instructions simplified or reused", removed);
    Ok(())
}

#[derive(Clone, PartialEq, Eq, Hash)]
enum Key {
    /// An operation, and for one that reads memory the generation that it reads.
    Result(Op, Type, SmallVec<[Value; 3]>, Option<u32>),
    /// A pointer plus a constant.
    Offset(Value, i64),
    /// What an address holds, as a type, in a generation.
    Contents(Value, Type, u32),
}

struct Walk<'a> {
    module: &'a Module,
    function: Global,
    body: &'a mut Body,
    dominators: &'a Dominators,
    unwind_edge: EdgeDominance,
    is_coroutine: bool,
    block: Block,
    /// Values with the block that they are known from. In preorder, one whose block does not
    /// dominate the current block will never be of use again.
    available: FxHashMap<Key, (Value, Block)>,
    generation: u32,
    /// The last store of this block, if nothing can have seen it yet.
    unread_store: Option<Inst>,
}

impl Walk<'_> {
    /// The value that is known for `key`. If there is none, it is `value` from now on.
    fn known_or(&mut self, key: Key, value: Value) -> Option<Value> {
        let entry = self.available.entry(key).or_insert((value, self.block));
        if !self.dominators.dominates(entry.1, self.block)
            || self.unwind_edge.bypasses(entry.1, self.block)
        {
            *entry = (value, self.block);
        }
        Some(entry.0).filter(|&known| known != value)
    }

    fn learn_from_edge(&mut self, source: Block) {
        let Some(branch) = self.body.as_cond_branch(self.body.terminator(source)) else { return };
        let Value::Inst(condition) = branch.condition else { return };
        // A condition with very many uses would be walked once for each branch on it.
        if self.key(condition).is_none() || self.body.uses(condition).nth(MAX_USES).is_some() {
            return;
        }
        let (block, dominators) = (self.block, self.dominators);
        let outcome = self.module.bool(branch.if_true == block);
        self.body.replace_uses_if(condition, outcome, |body, used| {
            let user = body.block_of_use(used);
            dominators.dominates(block, user) && !self.unwind_edge.bypasses(block, user)
        });
    }

    fn visit(&mut self, inst: Inst) {
        let module = self.module;
        if is_trivially_dead(module, self.body, inst) {
            return self.body.erase(inst);
        }
        if let Some(value) = simplify(module, self.function, self.body, inst) {
            return self.body.replace(inst, value);
        }
        if let Some(known) = self.key(inst).and_then(|key| self.known_or(key, inst.into())) {
            return self.reuse(known, inst);
        }
        if let Some(store) = self.body.as_store(inst)
            && self.is_plain_access(inst)
        {
            return self.store(inst, store);
        }
        if let Some(Intrinsic::Assume | Intrinsic::NoAliasScopeDecl) =
            self.body.intrinsic(module, inst)
        {
            return;
        }
        let effects = self.body.memory_effects(module, inst).anywhere();
        if !effects.is_empty() || self.body.has_side_effects(module, inst) {
            self.unread_store = None;
        }
        self.generation += u32::from(effects.contains(ModRef::WRITE));
    }

    fn is_plain_access(&self, inst: Inst) -> bool {
        matches!(self.body.op(inst), Op::Load(access) | Op::Store(access) if access.ordering.is_none())
            && !self.body.flags(inst).contains(Flags::VOLATILE)
    }

    /// What identifies the result of an instruction, if another one may stand in for it.
    fn key(&self, inst: Inst) -> Option<Key> {
        let (module, body) = (self.module, &*self.body);
        let (op, ty, operands) = (body.op(inst), body.result_type(inst), body.operands(inst));
        if self.is_coroutine && operands.iter().any(|&v| is_thread_dependent(module, v)) {
            return None;
        }
        let result = |generation| Key::Result(op, ty, operands.into(), generation);
        match (op, operands) {
            (Op::Load(_), &[address]) if self.is_plain_access(inst) => {
                Some(Key::Contents(address, ty, self.generation))
            }
            (Op::Gep(_), [base, indices @ ..]) => {
                Some(match body.constant_gep_offset(module, inst) {
                    Some(offset) if !self.may_overshoot(indices) => Key::Offset(*base, offset),
                    _ => result(None),
                })
            }
            (_, &[left, right]) if is_commutative(op) => {
                let rank = |value: Value| match value {
                    Value::Inst(inst) => (Some(inst), None),
                    Value::Arg(index) => (None, Some(index)),
                    _ => (None, None),
                };
                let mut sorted: SmallVec<[Value; 3]> = smallvec![left, right];
                sorted.sort_by_key(|&value| rank(value));
                Some(Key::Result(op, ty, sorted, None))
            }
            _ if only_computes(op) => Some(result(None)),
            (Op::Call(call), _)
                if !self.is_coroutine && !matches!(ty, Type::VOID | Type::TOKEN) =>
            {
                let effects = body.memory_effects(module, inst).anywhere();
                let is_fixed = effects.contains(ModRef::WRITE)
                    || call.tail == Some(Tail::Must)
                    || [AttrKind::Convergent, AttrKind::NoMerge, AttrKind::StrictFp]
                        .iter()
                        .any(|&kind| body.call_has(module, inst, kind));
                (!is_fixed).then(|| result((!effects.is_empty()).then_some(self.generation)))
            }
            _ => None,
        }
    }

    /// Whether a `getelementptr` goes both forwards and back. It may then be out of bounds halfway,
    /// and poison, where another with the same offset is not.
    fn may_overshoot(&self, indices: &[Value]) -> bool {
        let mut indices = indices.iter().filter_map(|&index| self.module.as_signed(index));
        indices.clone().any(|index| index < 0) && indices.any(|index| index > 0)
    }

    /// Replaces `inst`. An instruction that stands in for it may promise only what both did.
    fn reuse(&mut self, known: Value, inst: Inst) {
        let (module, body) = (self.module, &mut *self.body);
        let is_same_kind = |&other: &Inst| body.op(other).keyword() == body.op(inst).keyword();
        if let Some(kept) = known.as_inst().filter(is_same_kind) {
            let loose = Flags::all() - Flags::VOLATILE - Flags::IMPLICIT_ALIGN;
            body.set_flags(kept, body.flags(kept) - (loose - body.flags(inst)));
            let mut shared = module.attachments(body.attachments(kept)).to_vec();
            shared.retain(|entry| module.attachments(body.attachments(inst)).contains(entry));
            body.set_attachments(kept, module.attach(&shared));
        }
        body.replace(inst, known);
    }

    fn store(&mut self, store: Inst, Store { value, address }: Store) {
        let module = self.module;
        let ty = self.body.type_of(module, value);
        let held = self.available.get(&Key::Contents(address, ty, self.generation));
        if held.is_some_and(|&(held, since)| {
            held == value && self.dominators.dominates(since, self.block)
        }) {
            return self.body.erase(store);
        }
        if let Some(earlier) = self.unread_store.replace(store)
            && let Some(overwritten) = self.body.as_store(earlier)
            && overwritten.address == address
            && self.body.type_of(module, overwritten.value) == ty
        {
            self.body.erase(earlier);
        }
        self.generation += 1;
        if !is_thread_dependent(module, value) {
            self.available.insert(Key::Contents(address, ty, self.generation), (value, self.block));
        }
    }
}

fn is_commutative(op: Op) -> bool {
    use BinaryOp::{Add, And, Mul, Or, Xor};
    matches!(
        op,
        Op::Binary(Add | Mul | And | Or | Xor) | Op::ICmp(IntPredicate::Eq | IntPredicate::Ne)
    )
}

/// Whether an operation gives a result that depends on its operands alone.
fn only_computes(op: Op) -> bool {
    use Op::*;
    matches!(op, Binary(_) | ICmp(_) | FCmp(_) | FNeg | Cast(_) | Select | Freeze)
        || matches!(
            op,
            ExtractValue(_) | InsertValue(_) | ExtractElement | InsertElement | ShuffleVector
        )
}
