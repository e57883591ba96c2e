//! `mem2reg`: turns the locals that are only loaded and stored whole into SSA values.
//!
//! A phi goes only where the local is live, and a lifetime marker ends what the local held, so no
//! value is carried across a suspend for nothing.

use corolit_ir::{
    Block, Body, DebugRecord, Dominators, Error, Flags, Global, IdMap, Inst, Intrinsic, Module, Op,
    Place, RecordKind, Type, Value,
};
use rustc_hash::{FxHashMap, FxHashSet};

use super::instsimplify::{is_thread_dependent, sole_incoming};
use crate::Context;
use crate::analysis::implicit_unwind::{EdgeDominance, ImplicitUnwindEdge};
use crate::analysis::scc_order::SccOrder;
use crate::utils::final_suspend::remove_unreachable_blocks;

/// Each round sees through one more level of locals that point to locals.
pub(super) const MAX_ROUNDS: usize = 8;

pub(crate) fn run(
    module: &Module,
    function: Global,
    body: &mut Body,
    context: &Context,
) -> Result<(), Error> {
    let mut promoter = Promoter::default();
    for _ in 0..MAX_ROUNDS {
        let promoted = promoter.promote_all(module, function, body, context)?;
        context.count("mem2reg", "Number of allocas promoted", promoted);
        if promoted == 0 {
            break;
        }
    }
    Ok(())
}

/// The single objects in the entry block that may be taken out of memory.
pub(super) fn candidates(module: &Module, function: Global, body: &Body) -> Vec<Inst> {
    let is_coroutine = module.is_presplit_coroutine(function);
    // The front end pins what the ramp reads after the frame is gone. The inliner's pins, which
    // give a reason, only say that the frame is not needed.
    let is_pinned = |inst| {
        let pin = module.attachment(body.attachments(inst), "coro.outside.frame");
        pin.is_some_and(|pin| module.node(pin).fields.is_empty())
    };
    let is_candidate = |&inst: &Inst| {
        matches!(body.op(inst), Op::Alloca(..))
            && module.as_u64(body.operand(inst, 0)) == Some(1)
            && !body.flags(inst).intersects(Flags::INALLOCA | Flags::SWIFTERROR)
            && !(is_coroutine && is_pinned(inst))
    };
    body.insts(body.entry()).filter(is_candidate).collect()
}

/// The type of a load, or of a store whose value can stand in for the loads after it.
pub(super) fn plain_access(module: &Module, body: &Body, inst: Inst, index: usize) -> Option<Type> {
    match body.op(inst) {
        _ if body.flags(inst).contains(Flags::VOLATILE) => None,
        Op::Load(access) if access.ordering.is_none() => Some(body.result_type(inst)),
        Op::Store(access) if access.ordering.is_none() && index == 1 => {
            let value = body.operand(inst, 0);
            (!is_thread_dependent(module, value)).then(|| body.type_of(module, value))
        }
        _ => None,
    }
}

fn promotable_type(module: &Module, body: &Body, local: Inst) -> Option<Type> {
    let Op::Alloca(ty, _) = body.op(local) else { return None };
    let mut uses = body.uses(local);
    uses.all(|used| {
        plain_access(module, body, used.user, used.index) == Some(ty)
            || body.intrinsic(module, used.user).is_some_and(Intrinsic::is_lifetime_marker)
    })
    .then_some(ty)
}

/// Keeps the analysis of the control flow, which promotion does not change.
#[derive(Default)]
pub(super) struct Promoter(Option<Flow>);

struct Flow {
    dominators: Dominators,
    order: SccOrder,
    /// For each block, the joins where its dominance ends.
    frontiers: IdMap<Block, Vec<Block>>,
}

impl Promoter {
    /// Returns how many allocas it has promoted.
    pub fn promote_all(
        &mut self,
        module: &Module,
        function: Global,
        body: &mut Body,
        context: &Context,
    ) -> Result<usize, Error> {
        let mut locals = candidates(module, function, body);
        if !locals.iter().any(|&local| promotable_type(module, body, local).is_some()) {
            return Ok(0);
        }
        let flow = self.0.get_or_insert_with(|| Flow::new(module, body));
        if let Some(edge) = ImplicitUnwindEdge::of(module, function, body) {
            let dominance = edge.dominance(body, &flow.dominators);
            locals.retain(|&local| !flow.depends_on_way(&edge, &dominance, body, local));
        }
        let mut promoted = 0;
        for local in locals.into_iter().rev() {
            if let Some(ty) = promotable_type(module, body, local) {
                context.check_cancellation()?;
                flow.promote(module, body, local, ty);
                promoted += 1;
            }
        }
        Ok(promoted)
    }
}

impl Flow {
    fn new(module: &Module, body: &mut Body) -> Self {
        remove_unreachable_blocks(module, body);
        let dominators = Dominators::new(body);
        let mut frontiers: IdMap<Block, Vec<Block>> = IdMap::default();
        for join in body.blocks() {
            for source in body.predecessors(join) {
                let mut runner = Some(source);
                while let Some(block) = runner.filter(|_| runner != dominators.parent(join))
                    && frontiers[block].last() != Some(&join)
                {
                    frontiers[block].push(join);
                    runner = dominators.parent(block);
                }
            }
        }
        Self { dominators, order: SccOrder::new(body), frontiers }
    }

    /// Whether what is read from a local after the final suspend may depend on how far the
    /// coroutine got before an exception. No phi can tell that.
    fn depends_on_way(
        &self,
        edge: &ImplicitUnwindEdge,
        dominance: &EdgeDominance,
        body: &Body,
        local: Inst,
    ) -> bool {
        let (loads, others): (Vec<Inst>, Vec<Inst>) =
            body.users(local).partition(|&user| matches!(body.op(user), Op::Load(_)));
        let is_uncertain = |&inst: &Inst| {
            edge.may_precede(body, inst) && !dominance.must_precede(body, &self.dominators, inst)
        };
        edge.is_read_after(body, &loads, &others) && others.iter().any(is_uncertain)
    }

    fn promote(&self, module: &Module, body: &mut Body, local: Inst, ty: Type) {
        let mut users: Vec<Inst> = body.users(local).collect();
        users.sort_by(|&a, &b| {
            let within = || body.comes_before(b, a).cmp(&body.comes_before(a, b));
            body.block_of(a).cmp(&body.block_of(b)).then_with(within)
        });
        // A definition is a store, a marker or a new phi. Each load finds the one before it.
        let mut at_end: FxHashMap<Block, Option<Inst>> = FxHashMap::default();
        let mut loads = Vec::new();
        for &user in &users {
            let block = body.block_of(user);
            match body.op(user) {
                Op::Load(_) => loads.push((user, at_end.get(&block).copied().flatten())),
                _ => drop(at_end.insert(block, Some(user))),
            }
        }
        let exposed = loads.iter().filter(|load| load.1.is_none());
        let exposed = exposed.map(|load| body.block_of(load.0)).collect();
        let joins = self.joins(body, exposed, &at_end);
        let mut phis = FxHashMap::default();
        for (number, &join) in joins.iter().enumerate() {
            let phi = body.create(Op::Phi, ty, &[]);
            body.place(phi, Place::Start(join));
            if !body.name(local).is_empty() {
                body.set_name(phi, body.name_with(local, &format!(".{number}")));
            }
            phis.insert(join, phi);
            at_end.entry(join).or_insert(Some(phi));
        }

        let value_of = |body: &Body, definition: Option<Inst>| match definition {
            Some(phi) if body.op(phi) == Op::Phi => phi.into(),
            Some(store) if matches!(body.op(store), Op::Store(_)) => body.operand(store, 0),
            _ => module.undef(ty).into(),
        };
        for &join in &joins {
            for source in body.predecessors(join).collect::<Vec<_>>() {
                let value = value_of(body, self.reaching(Some(source), &mut at_end));
                body.push_operands(phis[&join], &[value, source.into()]);
            }
        }
        for (load, definition) in loads {
            let block = body.block_of(load);
            let definition = definition.or_else(|| phis.get(&block).copied());
            let from_above = || self.reaching(self.dominators.parent(block), &mut at_end);
            body.replace(load, value_of(body, definition.or_else(from_above)));
        }
        users.retain(|&user| body.contains(user));
        let new_phis: Vec<Inst> = joins.iter().map(|join| phis[join]).collect();
        describe_values(module, body, local, users.iter().chain(&new_phis).copied());
        users.into_iter().chain([local]).for_each(|inst| body.erase(inst));
        for phi in new_phis {
            if let Some(value) = sole_incoming(module, body, phi) {
                body.replace(phi, value);
            }
        }
    }

    /// The blocks that need a phi, given those that read the local first and those that define it.
    fn joins(
        &self,
        body: &Body,
        mut pending: Vec<Block>,
        defined: &FxHashMap<Block, Option<Inst>>,
    ) -> Vec<Block> {
        let mut live = FxHashSet::default();
        // No phi goes where no definition can reach.
        let earliest =
            defined.keys().map(|&block| self.order.rank(block)).min().unwrap_or(u32::MAX);
        while let Some(block) = pending.pop() {
            if self.order.rank(block) >= earliest && live.insert(block) {
                pending.extend(body.predecessors(block).filter(|from| !defined.contains_key(from)));
            }
        }
        let mut joins = Vec::new();
        pending.extend(defined.keys());
        while let Some(block) = pending.pop() {
            for &join in self.frontiers[block].iter().filter(|join| live.remove(join)) {
                joins.push(join);
                pending.push(join);
            }
        }
        joins.sort_unstable();
        joins
    }

    /// The definition that holds at the end of a block.
    fn reaching(
        &self,
        block: Option<Block>,
        at_end: &mut FxHashMap<Block, Option<Inst>>,
    ) -> Option<Inst> {
        let upward = || std::iter::successors(block, |&block| self.dominators.parent(block));
        let found = upward().find_map(|block| at_end.get(&block).copied()).flatten();
        for block in upward() {
            if at_end.insert(block, found).is_some() {
                break;
            }
        }
        found
    }
}

/// Replaces the records that put a variable in `local` by records of each value that it gets.
fn describe_values(
    module: &Module,
    body: &mut Body,
    local: Inst,
    definitions: impl Iterator<Item = Inst> + Clone,
) {
    for record in body.records_of(local) {
        let declared = body.record(record).clone();
        if declared.kind != RecordKind::Declare {
            continue;
        }
        body.remove_record(record);
        let ops = declared.expression.as_node().into_iter().flat_map(|it| module.node_operands(it));
        let ops: Vec<_> = ops.take(2).map(|op| module.md_text(op)).collect();
        // Any other expression means something else of a value than of its address.
        let is_kept =
            matches!(ops[..], [] | [Some(b"DW_OP_LLVM_fragment"), _] | [Some(b"DW_OP_deref")]);
        for definition in definitions.clone() {
            let (value, anchor) = match body.op(definition) {
                Op::Store(_) => (body.operand(definition, 0), Some(definition)),
                Op::Phi => {
                    (Value::Inst(definition), body.first_insertion_point(body.block_of(definition)))
                }
                _ => continue,
            };
            let value =
                if is_kept { value } else { module.poison(body.type_of(module, value)).into() };
            let DebugRecord { variable, expression, location, .. } = declared;
            let record = DebugRecord::new(RecordKind::Value, value, variable, expression, location);
            if let Some(anchor) = anchor {
                body.add_record(record, anchor);
            }
        }
    }
}
