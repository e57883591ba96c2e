//! `mem2reg`: turns the locals that are only loaded and stored whole into SSA values. LLVM's is
//! `PromotePass`.
//!
//! ```text
//!   %x = alloca i32                       br i1 %c, label %set, label %join
//!   store i32 0, ptr %x                 set:
//!   br i1 %c, label %set, label %join     br label %join
//! set:                              =>  join:
//!   store i32 1, ptr %x                   %x.0 = phi i32 [ 1, %set ], [ 0, %entry ]
//!   br label %join                        ret i32 %x.0
//! join:
//!   %v = load i32, ptr %x
//!   ret i32 %v
//! ```
//!
//! A phi goes only where the local is live, and a lifetime marker ends what the local held, so no
//! value is carried across a suspend for nothing.

mod debug;
mod frontiers;
mod placement;

use corolit_ir::{
    Block, Body, Dominators, Error, Flags, Global, Inst, Intrinsic, Module, Op, Place, Type, Use,
    Value,
};
use rustc_hash::FxHashMap;

use super::instsimplify::{is_thread_dependent, sole_incoming};
use crate::Context;
use crate::analysis::implicit_unwind::{EdgeDominance, ImplicitUnwindEdge};
use crate::utils::final_suspend::remove_unreachable_blocks;
use placement::{Placer, Source};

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
pub(super) fn plain_access(module: &Module, body: &Body, address: Use) -> Option<Type> {
    let inst = address.user;
    let (Op::Load(access) | Op::Store(access)) = body.op(inst) else { return None };
    if !body.is_accessed_address(address)
        || access.ordering.is_some()
        || body.flags(inst).contains(Flags::VOLATILE)
    {
        return None;
    }
    match body.as_store(inst) {
        Some(store) if is_thread_dependent(module, store.value) => None,
        Some(store) => Some(body.type_of(module, store.value)),
        None => Some(body.result_type(inst)),
    }
}

pub(super) fn promotable_type(module: &Module, body: &Body, local: Inst) -> Option<Type> {
    let Op::Alloca(ty, _) = body.op(local) else { return None };
    let is_simple = |used: Use| {
        plain_access(module, body, used) == Some(ty)
            || body.intrinsic(module, used.user).is_some_and(Intrinsic::is_lifetime_marker)
    };
    body.uses(local).all(is_simple).then_some(ty)
}

/// Keeps the analysis of the control flow, which promotion does not change.
#[derive(Default)]
pub(super) struct Promoter(Option<Placer>);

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
        let placer = self.0.get_or_insert_with(|| {
            remove_unreachable_blocks(module, body);
            Placer::new(body)
        });
        if let Some(edge) = ImplicitUnwindEdge::of(module, function, body) {
            let dominators = placer.dominators();
            let dominance = edge.dominance(body, dominators);
            locals.retain(|&local| {
                promotable_type(module, body, local).is_some()
                    && !depends_on_way(body, dominators, &edge, &dominance, local)
            });
        }
        let mut promoted = 0;
        for local in locals.into_iter().rev() {
            if let Some(ty) = promotable_type(module, body, local) {
                context.check_cancellation()?;
                promote(module, body, placer, local, ty);
                promoted += 1;
            }
        }
        Ok(promoted)
    }
}

/// Whether what is read from a local after the final suspend may depend on how far the coroutine
/// got before an exception. No phi can tell that.
fn depends_on_way(
    body: &Body,
    dominators: &Dominators,
    edge: &ImplicitUnwindEdge,
    dominance: &EdgeDominance,
    local: Inst,
) -> bool {
    let (loads, others): (Vec<Inst>, Vec<Inst>) =
        body.users(local).partition(|&user| matches!(body.op(user), Op::Load(_)));
    let is_uncertain = |&inst: &Inst| {
        edge.may_precede(body, inst) && !dominance.must_precede(body, dominators, inst)
    };
    others.iter().any(is_uncertain) && edge.is_read_after(body, &loads, &others)
}

/// A load, with the store or the lifetime marker before it in its block.
struct Load {
    inst: Inst,
    definition: Option<Inst>,
}

fn promote(module: &Module, body: &mut Body, placer: &mut Placer, local: Inst, ty: Type) {
    let mut users: Vec<Inst> = body.users(local).collect();
    users.sort_by(|&a, &b| {
        let within = || body.comes_before(b, a).cmp(&body.comes_before(a, b));
        body.block_of(a).cmp(&body.block_of(b)).then_with(within)
    });
    let mut last_definitions: FxHashMap<Block, Inst> = FxHashMap::default();
    let mut loads = Vec::new();
    for &user in &users {
        let block = body.block_of(user);
        if matches!(body.op(user), Op::Load(_)) {
            loads.push(Load { inst: user, definition: last_definitions.get(&block).copied() });
        } else {
            last_definitions.insert(block, user);
        }
    }
    let exposed = loads.iter().filter(|load| load.definition.is_none());
    let readers: Vec<Block> = exposed.map(|load| body.block_of(load.inst)).collect();
    let placement = placer.place(body, last_definitions.keys().copied().collect(), &readers);

    let mut phis = FxHashMap::default();
    for (number, &join) in placement.joins.iter().enumerate() {
        let phi = body.create(Op::Phi, ty, &[]);
        body.place(phi, Place::Start(join));
        if !body.name(local).is_empty() {
            body.set_name(phi, body.name_with(local, &format!(".{number}")));
        }
        phis.insert(join, phi);
    }
    // A stored value is read as late as can be, since it may be a load that is being replaced.
    let defined_by = |body: &Body, definition| match body.as_store(definition) {
        Some(store) => store.value,
        None => module.undef(ty).into(),
    };
    let value_of = |body: &Body, source| -> Value {
        match source {
            Source::EndOf(block) => defined_by(body, last_definitions[&block]),
            Source::PhiOf(join) => phis[&join].into(),
            Source::Nothing => module.undef(ty).into(),
        }
    };
    let dominators = placer.dominators();
    for &join in &placement.joins {
        for from in body.predecessors(join).collect::<Vec<_>>() {
            body.add_incoming(
                phis[&join],
                value_of(body, placement.at_end(dominators, from)),
                from,
            );
        }
    }
    for Load { inst, definition } in loads {
        let value = match definition {
            Some(definition) => defined_by(body, definition),
            None => value_of(body, placement.at_start(dominators, body.block_of(inst))),
        };
        body.replace(inst, value);
    }

    users.retain(|&user| body.contains(user));
    let new_phis: Vec<Inst> = placement.joins.iter().map(|join| phis[join]).collect();
    debug::describe_values(module, body, local, users.iter().chain(&new_phis).copied());
    users.into_iter().chain([local]).for_each(|inst| body.erase(inst));
    for phi in new_phis {
        if let Some(value) = sole_incoming(module, body, phi) {
            body.replace(phi, value);
        }
    }
}
