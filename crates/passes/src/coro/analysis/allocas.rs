//! Which allocas and `byval` parameters must live in the frame. LLVM decides this in
//! `collectFrameAlloca`.
//!
//! A local moves if something from before a suspend may be needed after it: its contents, a pointer
//! into it, or an address that has escaped. Any other stays on the stack, and each part has its own.

use corolit_ir::{
    Align, AttrKind, Body, Error, Flags, Inst, Intrinsic, Module, Op, Type, Use, Value,
};
use rustc_hash::FxHashSet;

use super::CfgAnalyses;
use super::local_uses::LocalUses;
use crate::analysis::implicit_unwind::ImplicitUnwindEdge;
use crate::analysis::pointer_uses::Alias;
use crate::analysis::reachability::{Budget, Walk};
use crate::coro::options::SplitOptions;
use crate::coro::shape::Shape;
use crate::intrinsics::calls_of;

/// Up to this many blocks are walked faster than they are put in order.
const FEW_BLOCKS: usize = 64;

/// A local on the stack that is in scope at more suspends than this loses its lifetime markers.
const MAX_RESTARTS: usize = 16;

/// Why something is in the frame.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(in crate::coro) enum Reason {
    Promise,
    Escapes,
    Returned,
    WrittenThenRead,
    ReadAfterException,
    PointerIsLive,
    SameAddressInNextLife,
    EscapesWithoutMarkers,
    InScope,
}

impl Reason {
    pub fn text(self) -> &'static str {
        match self {
            Self::Promise => "it is the promise",
            Self::Escapes => "its address escapes",
            Self::Returned => "the ramp returns its address",
            Self::WrittenThenRead => "it is written before and read after",
            Self::ReadAfterException => {
                "it is written before an exception, and read after the final suspend"
            }
            Self::PointerIsLive => "a pointer into it is live",
            Self::SameAddressInNextLife => {
                "its address escapes, and must be the same in its next lifetime"
            }
            Self::EscapesWithoutMarkers => "its address escapes, and it has no lifetime markers",
            Self::InScope => "it is in scope",
        }
    }
}

/// A local that moves to the frame.
pub(in crate::coro) struct FrameLocal {
    /// Its address on the ramp's stack.
    pub value: Value,
    pub ty: Type,
    pub align: Align,
    pub reason: Reason,
    pub uses: LocalUses,
    /// Whether it may hold something by the time of `coro.begin`, which must then be copied.
    pub is_written_early: bool,
    /// Whether its address may by then be somewhere that the lowering cannot update.
    pub escapes_early: bool,
    /// If so, the calls and stores that hand it out again, or not, as their pointers turn out.
    pub unsure_handouts: FxHashSet<Inst>,
    /// The uses of its escaped address that may come after the frame is freed.
    pub hidden_uses_after_free: Vec<Use>,
    /// The suspends across which it holds something, if they were asked for.
    pub suspends: Vec<usize>,
}

impl FrameLocal {
    pub fn is_promise(&self) -> bool {
        self.reason == Reason::Promise
    }
}

/// A local that stays on the stack while a suspend lies inside its lifetime. The part that goes on
/// from there has its own copy, whose life must start again.
pub(in crate::coro) struct Restart {
    pub marker: Inst,
    pub suspend: usize,
}

/// The verdict on every local of a coroutine.
#[derive(Default)]
pub(in crate::coro) struct Allocas {
    pub in_frame: Vec<FrameLocal>,
    pub restarts: Vec<Restart>,
    /// The markers of the locals that would need too many restarts.
    pub dropped_markers: Vec<Inst>,
}

pub(in crate::coro) struct AllocaClassifier<'a> {
    module: &'a Module,
    body: &'a Body,
    shape: &'a Shape,
    cfg: &'a CfgAnalyses,
    options: SplitOptions,
    unwind_edge: Option<ImplicitUnwindEdge>,
    allocas: Vec<Inst>,
    stack_restores: Vec<Inst>,
    budget: Budget,
}

impl<'a> AllocaClassifier<'a> {
    pub fn new(
        module: &'a Module,
        body: &'a Body,
        shape: &'a Shape,
        cfg: &'a CfgAnalyses,
        options: SplitOptions,
    ) -> Self {
        let allocas: Vec<Inst> =
            body.all_insts().filter(|&it| matches!(body.op(it), Op::Alloca(..))).collect();
        let may_have_edge =
            shape.has_final_suspend() && !shape.unwind_ends(module, body).is_empty();
        Self {
            module,
            body,
            shape,
            cfg,
            options,
            unwind_edge: if may_have_edge { ImplicitUnwindEdge::find(module, body) } else { None },
            stack_restores: calls_of(module, body, Intrinsic::StackRestore),
            budget: Budget::shared_by(allocas.len()),
            allocas,
        }
    }

    pub fn classify(&self) -> Result<Allocas, Error> {
        let Self { module, body, .. } = *self;
        let mut found = Allocas::default();
        let attributes = module.function_attributes(self.shape.function);
        for (index, arg) in body.args().enumerate() {
            if let Some(ty) = module.type_attr(attributes.param(index), AttrKind::ByVal) {
                let align = module.align_attr(attributes.param(index));
                self.classify_local(arg, ty, align.unwrap_or(module.abi_align(ty)), &mut found);
            }
        }
        for &alloca in &self.allocas {
            self.classify_alloca(alloca, &mut found)
                .map_err(|cause| self.shape.refuse(module, body, alloca, cause))?;
        }
        Ok(found)
    }

    /// Fills in [`FrameLocal::suspends`], which takes long where there are many of both.
    pub fn list_suspends(&self, allocas: &mut Allocas) {
        for local in &mut allocas.in_frame {
            let escaped = self.escaped_across(&local.uses, Budget::UNLIMITED);
            let carried = self.carried_across(local.value, &local.uses, Budget::UNLIMITED);
            local.suspends = escaped.into_iter().chain(carried).flatten().collect();
            local.suspends.sort_unstable();
            local.suspends.dedup();
        }
    }

    fn classify_alloca(&self, alloca: Inst, found: &mut Allocas) -> Result<(), &'static str> {
        let Self { module, body, .. } = *self;
        let Op::Alloca(element, align) = body.op(alloca) else { return Ok(()) };
        if module.attachment(body.attachments(alloca), "coro.outside.frame").is_some()
            || body.flags(alloca).contains(Flags::SWIFTERROR)
        {
            return Ok(());
        }
        // The callee finds these arguments by the stack pointer.
        if body.flags(alloca).contains(Flags::INALLOCA) {
            let cause = "an inalloca block cannot be live across a suspend";
            return if self.outlives_a_suspend(alloca) { Err(cause) } else { Ok(()) };
        }
        let count = module.as_u64(body.operands(alloca)[0]);
        let (Some(count), false) = (count, module.is_scalable(element)) else {
            let cause = "an alloca of run-time size cannot be live across a suspend";
            return if self.outlives_a_suspend(alloca) { Err(cause) } else { Ok(()) };
        };
        let ty = if count == 1 { element } else { module.array_type(element, count) };
        if body.users(alloca).any(|user| matches!(body.op(user), Op::CatchPad)) {
            return self.classify_catch_object(alloca, ty, found);
        }

        let moves = self.classify_local(alloca.into(), ty, align, found);
        if body.block_of(alloca) != body.entry()
            && (moves || self.cfg.crossing.crosses(body, alloca.into()))
            && self.has_several_lives_at_once(alloca)
        {
            return Err("an alloca in a loop cannot be live across a suspend while the memory of \
                        its last turn is still in use");
        }
        Ok(())
    }

    /// The unwinder finds the object by the stack pointer. Without lifetime markers, which Clang
    /// gives it none of, an address that has escaped is taken to die with the handler.
    fn classify_catch_object(
        &self,
        alloca: Inst,
        ty: Type,
        found: &mut Allocas,
    ) -> Result<(), &'static str> {
        let uses = self.uses_of(alloca.into(), self.module.store_size(ty));
        if self.is_carried(alloca.into(), &uses)
            || self.has_live_pointer(&uses)
            || (!uses.ends.is_empty() && self.is_escaped_at_a_suspend(&uses))
        {
            return Err(
                "the object of a catchpad cannot be live across a suspend once its address \
                        has escaped",
            );
        }
        self.keep_on_stack(uses, found);
        Ok(())
    }

    /// Returns whether the local moves to the frame.
    fn classify_local(&self, value: Value, ty: Type, align: Align, found: &mut Allocas) -> bool {
        let uses = self.uses_of(value, self.module.store_size(ty));
        let Some(reason) = self.need(value, &uses).or_else(|| self.scope_reason(&uses)) else {
            self.keep_on_stack(uses, found);
            return false;
        };
        let is_early = |&inst: &Inst| self.cfg.regions.is_early(self.body.block_of(inst));
        let stored = &uses.stored_early;
        let is_lost = |escape: &Inst| is_early(escape) && !stored.stores.contains(escape);
        let escapes_early = stored.is_visible_to_callees || uses.escapes.iter().any(is_lost);
        let unsure_handouts =
            if escapes_early { unsure_handouts(self.body, &uses) } else { FxHashSet::default() };
        found.in_frame.push(FrameLocal {
            value,
            ty,
            align,
            reason,
            is_written_early: value.as_inst().is_none() || uses.writes.iter().any(is_early),
            escapes_early,
            unsure_handouts,
            uses,
            hidden_uses_after_free: Vec::new(),
            suspends: Vec::new(),
        });
        true
    }

    fn keep_on_stack(&self, uses: LocalUses, found: &mut Allocas) {
        match self.suspends_in_scope(&uses) {
            Some(suspends) if suspends.len() <= MAX_RESTARTS => {
                let restart = |suspend| Restart { marker: uses.starts[0], suspend };
                found.restarts.extend(suspends.into_iter().map(restart));
            }
            _ => found.dropped_markers.extend(uses.markers),
        }
    }

    /// Why the local must be in the frame, if it must.
    fn need(&self, value: Value, uses: &LocalUses) -> Option<Reason> {
        let Self { body, shape, .. } = *self;
        if shape.promise.map(Value::from) == Some(value) {
            Some(Reason::Promise)
        } else if self.is_escaped_at_a_suspend(uses) {
            Some(Reason::Escapes)
        } else if !shape.suspends.is_empty() && uses.escapes.iter().any(|&it| is_returned(body, it))
        {
            Some(Reason::Returned)
        } else if self.is_carried(value, uses) {
            Some(Reason::WrittenThenRead)
        } else if self.is_carried_by_exception(uses) {
            Some(Reason::ReadAfterException)
        } else if self.has_live_pointer(uses) {
            Some(Reason::PointerIsLive)
        } else if self.comes_back_after_escape(uses) {
            Some(Reason::SameAddressInNextLife)
        } else {
            None
        }
    }

    /// Why the local goes in the frame all the same. This is what LLVM does, and lets a debugger
    /// show a variable that the program no longer needs.
    fn scope_reason(&self, uses: &LocalUses) -> Option<Reason> {
        let Self { module, body, shape, .. } = *self;
        if !self.options.keeps_locals_in_scope {
            return None;
        }
        if uses.starts.is_empty() {
            let is_late = |&read: &Inst| {
                let block = body.block_of(read);
                self.cfg.regions.is_released(block) && !self.cfg.regions.is_bound_to_free(block)
            };
            let escapes = !uses.escapes.is_empty() && !shape.suspends.is_empty();
            return (escapes && !uses.reads.iter().any(is_late))
                .then_some(Reason::EscapesWithoutMarkers);
        }
        let Some(suspends) = self.suspends_in_scope(uses) else { return Some(Reason::InScope) };
        if suspends.is_empty() {
            return None;
        }
        if module.function_has(shape.function, AttrKind::OptNone) {
            return Some(Reason::InScope);
        }
        // A life in which nothing happens before the first suspend can as well start after it.
        let mut stops: Vec<Inst> = suspends.iter().map(|&it| shape.suspends[it].inst).collect();
        stops.extend(&uses.ends);
        let at_once = Walk::forward(body).until(&stops).from(&uses.starts);
        let is_used =
            at_once.contains_any(body, &uses.reads) || at_once.contains_any(body, &uses.writes);
        is_used.then_some(Reason::InScope)
    }

    fn uses_of(&self, local: Value, size: u64) -> LocalUses {
        LocalUses::of(self.module, self.body, &self.cfg.regions, local, size)
    }

    /// The suspends between a start and an end of the local's life. `None` if that is too long.
    fn suspends_in_scope(&self, uses: &LocalUses) -> Option<Vec<usize>> {
        let scope =
            Walk::forward(self.body).until(&uses.ends).bounded_from(&uses.starts, self.budget)?;
        Some(self.cfg.crossing.suspends_in(&scope))
    }

    fn is_escaped_at_a_suspend(&self, uses: &LocalUses) -> bool {
        let will_suspend = |&it: &Inst| self.cfg.regions.will_suspend(self.body.block_of(it));
        uses.escapes.iter().any(will_suspend)
            && (uses.ends.is_empty()
                || self
                    .escaped_across(uses, self.budget)
                    .is_none_or(|suspends| !suspends.is_empty()))
    }

    /// The suspends at which others may have the local's address.
    fn escaped_across(&self, uses: &LocalUses, budget: Budget) -> Option<Vec<usize>> {
        let escaped =
            Walk::forward(self.body).until(&uses.ends).bounded_from(&uses.escapes, budget)?;
        Some(self.cfg.crossing.suspends_in(&escaped))
    }

    fn is_carried(&self, value: Value, uses: &LocalUses) -> bool {
        self.carried_across(value, uses, self.budget).is_none_or(|suspends| !suspends.is_empty())
    }

    /// The suspends that lie between a write and a read.
    fn carried_across(&self, value: Value, uses: &LocalUses, budget: Budget) -> Option<Vec<usize>> {
        let Self { body, shape, cfg, .. } = *self;
        let mut writes = uses.writes.clone();
        if value.as_inst().is_none() {
            // The caller has written a `byval` parameter.
            writes.extend(body.first_inst(body.entry()));
        }
        let mut span = None;
        if body.block_capacity() > FEW_BLOCKS {
            let ranks = cfg.order(body).span(body, &writes, &uses.reads);
            if !cfg.order(body).has_suspend_in(&ranks) {
                return Some(Vec::new());
            }
            span = Some(ranks);
        }
        let is_between =
            |block| span.as_ref().is_none_or(|it| it.contains(&cfg.order(body).rank(block)));

        let leads_to_read = |from, to| cfg.edges.can_take(body, from, to) && is_between(from);
        let kills = uses.kills();
        let needed = Walk::backward(body).until(&kills).along(&leads_to_read);
        let mut suspends = cfg.crossing.suspends_in(&needed.bounded_from(&uses.reads, budget)?);
        if !suspends.is_empty() {
            let follows_write = |_, to| is_between(to);
            let written = Walk::forward(body).until(&uses.ends).along(&follows_write);
            let written = written.bounded_from(&writes, budget)?;
            suspends.retain(|&number| written.contains(body, shape.suspends[number].inst));
        }
        Some(suspends)
    }

    fn is_carried_by_exception(&self, uses: &LocalUses) -> bool {
        self.unwind_edge.as_ref().is_some_and(|edge| {
            edge.is_read_after(self.body, &uses.reads, &uses.kills())
                && uses.writes.iter().any(|&write| edge.may_precede(self.body, write))
        })
    }

    /// Whether a pointer into the local crosses a suspend, in a value or in a pointer variable.
    fn has_live_pointer(&self, uses: &LocalUses) -> bool {
        let Self { body, cfg, .. } = *self;
        if uses.derived_pointers().any(|pointer| cfg.crossing.crosses(body, pointer.into())) {
            return true;
        }
        if uses.variable_stores.is_empty() {
            return false;
        }
        let loads: Vec<Inst> =
            uses.derived_pointers().filter(|&it| matches!(body.op(it), Op::Load(_))).collect();
        let held =
            Walk::backward(body).until(&uses.variable_stores).bounded_from(&loads, self.budget);
        held.is_none_or(|held| !cfg.crossing.suspends_in(&held).is_empty())
    }

    /// An alloca has one address in all its lives, so one that has escaped is good in the next.
    fn comes_back_after_escape(&self, uses: &LocalUses) -> bool {
        let Self { body, cfg, budget, .. } = *self;
        let follows_escape = |&start: &Inst| {
            cfg.order(body).may_lead_across_suspend(
                body,
                &cfg.crossing,
                &uses.escapes,
                start,
                budget,
            )
        };
        !uses.escapes.is_empty() && uses.starts.iter().any(follows_escape)
    }

    /// What gives back the memory of an alloca that is made at run time.
    fn deallocations(&self, uses: &LocalUses) -> Vec<Inst> {
        let is_end =
            |&&it: &&Inst| self.body.intrinsic(self.module, it) == Some(Intrinsic::LifetimeEnd);
        self.stack_restores.iter().chain(uses.markers.iter().filter(is_end)).copied().collect()
    }

    /// For an alloca that cannot move to the frame.
    fn outlives_a_suspend(&self, alloca: Inst) -> bool {
        let Self { module, body, cfg, .. } = *self;
        let uses = self.uses_of(alloca.into(), u64::MAX);
        let takes_block = |&call: &Inst| {
            let has_attr =
                |position| body.arg_attr(module, call, position, AttrKind::InAlloca).is_some();
            (0..body.call_args(call).len()).any(has_attr)
        };
        // The call that takes an `inalloca` block ends its life.
        let (consumers, escapes): (Vec<Inst>, Vec<Inst>) =
            uses.escapes.iter().copied().partition(takes_block);
        let mut ends = [self.deallocations(&uses), consumers].concat();
        // An exception abandons the call, and Clang does not restore the stack after one.
        if body.flags(alloca).contains(Flags::INALLOCA) {
            let firsts = body.blocks().map(|block| body.first_non_phi(block));
            ends.extend(firsts.filter(|&first| body.op(first).is_pad()));
        }
        let escaped = Walk::forward(body).until(&ends).from(&escapes);
        !cfg.crossing.suspends_in(&escaped).is_empty()
            || cfg.crossing.crosses(body, alloca.into())
            || self.has_live_pointer(&uses)
    }

    /// Each run of an `alloca` gives new memory, and a frame has room for only one.
    fn has_several_lives_at_once(&self, alloca: Inst) -> bool {
        let body = self.body;
        if !self.cfg.order(body).components.is_in_cycle(body.block_of(alloca)) {
            return false;
        }
        let uses = self.uses_of(alloca.into(), u64::MAX);
        let ends = self.deallocations(&uses);
        let until_deallocated = Walk::forward(body).until(&ends);
        // Only memory or a phi can carry an old address past the alloca.
        let mut carriers = [&uses.escapes[..], &uses.variable_stores].concat();
        for phi in uses.derived_pointers().filter(|&it| matches!(body.op(it), Op::Phi)) {
            let in_next_life = Walk::forward(body).until(&[phi]).from(&[alloca]);
            if body.users(phi).any(|user| in_next_life.contains(body, user)) {
                carriers.push(phi);
            }
        }
        until_deallocated.from(&carriers).contains(body, alloca)
    }
}

/// Whether an instruction does nothing with its pointers but return them, alone or in a structure.
pub(in crate::coro) fn is_returned(body: &Body, mut inst: Inst) -> bool {
    while matches!(body.op(inst), Op::InsertValue(_)) {
        let mut users = body.users(inst);
        let (Some(only), None) = (users.next(), users.next()) else { return false };
        inst = only;
    }
    matches!(body.op(inst), Op::Ret)
}

fn unsure_handouts(body: &Body, uses: &LocalUses) -> FxHashSet<Inst> {
    let is_call = |inst: Inst| body.op(inst).as_call().is_some();
    let escapes = uses.escapes.iter().filter(|&&it| is_call(it) || body.as_store(it).is_some());
    let handouts = escapes.chain(uses.writes.iter().filter(|&&it| is_call(it)));
    let is_unsure = |inst: &Inst| {
        let mut aliases = body.operands(*inst).iter().filter_map(|it| uses.aliases.get(it));
        aliases.next() == Some(&Alias::Maybe) && aliases.all(|&it| it == Alias::Maybe)
    };
    handouts.copied().filter(is_unsure).collect()
}
