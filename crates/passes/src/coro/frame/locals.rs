//! Which allocas and `byval` parameters must live in the frame. Nothing is changed here.

use corolit_ir::{Align, AttrKind, Body, Error, Flags, Inst, Intrinsic, Module, Op, Type, Value};

use super::flow::Flow;
use super::layout::Lifetime;
use super::pointers::Pointers;
use super::{Resident, Walk};
use crate::coro::detour::Detour;
use crate::coro::shape::{Shape, calls_of};

/// Up to this many blocks are walked faster than their cycles are found.
const FEW_BLOCKS: usize = 64;

/// A local that moves to the frame.
pub(crate) struct Local {
    /// Its address on the ramp's stack.
    pub value: Value,
    pub ty: Type,
    pub align: Align,
    pub is_promise: bool,
    pub pointers: Pointers,
    /// The suspends across which it holds something.
    pub suspends: Vec<usize>,
    pub reason: &'static str,
}

impl Local {
    /// Whether it may hold something by the time there is a frame.
    pub fn is_copied_in(&self, body: &Body, flow: &Flow) -> bool {
        self.value.as_inst().is_none()
            || self.pointers.writes.iter().any(|&write| flow.is_early(body.block_of(write)))
    }

    /// Whether, by the time there is a frame, its address may be where it cannot be found.
    pub fn is_lent_early(&self, body: &Body, flow: &Flow) -> bool {
        let holders = &self.pointers.early_holders;
        let is_lost = |&escape: &Inst| {
            flow.is_early(body.block_of(escape)) && !holders.stores.contains(&escape)
        };
        holders.is_shared || self.pointers.escapes.iter().any(is_lost)
    }

    pub fn resident(&self, module: &Module, lifetime: Lifetime) -> Resident {
        let mut resident =
            Resident::new(module, Some(self.value), self.ty, self.align, self.reason);
        resident.suspends.clone_from(&self.suspends);
        resident.item.lifetime = lifetime;
        resident
    }
}

/// The verdict on every local of a coroutine.
#[derive(Default)]
pub(crate) struct Locals {
    pub in_frame: Vec<Local>,
    /// The `lifetime.start` of each local that stays on the stack, with a suspend inside that
    /// lifetime. The continuation's own copy of the local must start its life again.
    pub restarts: Vec<(Inst, usize)>,
}

pub(super) struct Judge<'a> {
    pub module: &'a Module,
    pub body: &'a Body,
    pub shape: &'a Shape,
    pub flow: &'a mut Flow,
    /// Whether to move as little as is sound, rather than what LLVM would.
    pub is_frugal: bool,
    /// Whether to list each local's suspends, which takes long where there are many of both.
    pub lists_suspends: bool,
}

impl Judge<'_> {
    pub fn classify(mut self) -> Result<Locals, Error> {
        let Self { module, body, shape, .. } = self;
        let mut locals = Locals::default();
        let attributes = module.function_attributes(shape.function);
        for (index, arg) in body.args().enumerate() {
            if let Some(ty) = module.type_attr(attributes.param(index), AttrKind::ByVal) {
                let align = module.align_attr(attributes.param(index));
                self.judge(arg, ty, align.unwrap_or(module.abi_align(ty)), &mut locals);
            }
        }
        for alloca in body.all_insts() {
            let Op::Alloca(element, align) = body.op(alloca) else { continue };
            if module.attachment(body.attachments(alloca), "coro.outside.frame").is_some()
                || body.flags(alloca).contains(Flags::SWIFTERROR)
            {
                continue;
            }
            let fail = |cause| Err(module.error_at(shape.function, body, alloca, cause));
            let count = module.as_u64(body.operand(alloca, 0));
            let Some(count) = count.filter(|_| !module.is_scalable(element)) else {
                if outlives_a_suspend(module, body, shape, self.flow, alloca) {
                    return fail("an alloca of run-time size cannot be live across a suspend");
                }
                continue;
            };
            let ty = if count == 1 { element } else { module.array_type(element, count) };
            let moves = self.judge(alloca.into(), ty, align, &mut locals);
            if body.block_of(alloca) != body.entry()
                && (moves || self.flow.crosses(body, alloca.into()))
                && has_several_lives_at_once(module, body, self.flow, alloca)
            {
                return fail(
                    "an alloca in a loop cannot be live across a suspend while the memory of its \
                     last turn is still in use",
                );
            }
        }
        Ok(locals)
    }

    /// Returns whether the local moves to the frame.
    fn judge(&mut self, value: Value, ty: Type, align: Align, locals: &mut Locals) -> bool {
        let (module, body) = (self.module, self.body);
        let pointers = Pointers::of(module, body, self.flow, value, module.store_size(ty));
        let is_promise = self.shape.promise(module, body).map(Value::from) == Some(value);
        let mut reason =
            if is_promise { Some("it is the promise") } else { self.need(value, &pointers) };
        if reason.is_none() {
            let (starts, ends) = pointers.lifetime();
            let alive = suspends_in(self.flow, &Walk::forward(body, starts, ends));
            if !self.is_frugal {
                reason = self.habit_of_llvm(&pointers, &alive);
            }
            if reason.is_none() {
                locals.restarts.extend(alive.into_iter().map(|number| (starts[0], number)));
            }
        }
        let Some(reason) = reason else { return false };
        let mut suspends = Vec::new();
        if self.lists_suspends {
            suspends =
                [self.lent_across(&pointers), self.carried_across(value, &pointers)].concat();
            suspends.sort_unstable();
            suspends.dedup();
        }
        locals.in_frame.push(Local { value, ty, align, is_promise, pointers, suspends, reason });
        true
    }

    /// Why the local must be in the frame, if it must.
    fn need(&mut self, value: Value, pointers: &Pointers) -> Option<&'static str> {
        let (body, escapes) = (self.body, &pointers.escapes);
        let is_lent = match pointers.lifetime() {
            (_, []) => escapes.iter().any(|&it| self.flow.will_suspend[body.block_of(it)]),
            _ => !self.lent_across(pointers).is_empty(),
        };
        let comes_back =
            |flow: &Flow, start| flow.cycles(body).leads_across_suspend(body, flow, escapes, start);
        Some(if is_lent {
            "its address escapes"
        } else if !self.shape.suspends.is_empty() && escapes.iter().any(|&it| is_returned(body, it))
        {
            "the ramp returns its address"
        } else if !self.carried_across(value, pointers).is_empty() {
            "it is written before and read after"
        } else if self.is_carried_by_detour(pointers) {
            "it is written before an exception, and read after the final suspend"
        } else if pointers.aliases.keys().skip(1).any(|&alias| self.flow.crosses(body, alias))
            || is_held_across(body, self.flow, pointers)
        {
            "a pointer into it is live"
        } else if !escapes.is_empty() && pointers.starts.iter().any(|&it| comes_back(self.flow, it))
        {
            "its address escapes, and must be the same in its next lifetime"
        } else {
            return None;
        })
    }

    /// Why LLVM would put the local in the frame all the same. It is in scope at `alive`.
    fn habit_of_llvm(&self, pointers: &Pointers, alive: &[usize]) -> Option<&'static str> {
        let (Self { module, body, shape, .. }, (starts, ends)) = (self, pointers.lifetime());
        if starts.is_empty() {
            let is_late = |&access: &Inst| self.flow.released[body.block_of(access)];
            let escapes = !pointers.escapes.is_empty() && !shape.suspends.is_empty();
            return (escapes && !pointers.accesses.iter().any(is_late))
                .then_some("its address escapes, and it has no lifetime markers");
        }
        // LLVM starts a life later if nothing happens before its first suspend, but not at -O0.
        let suspends: Vec<Inst> = alive.iter().map(|&number| shape.suspends[number].inst).collect();
        let is_used_at_once = || {
            let early = Walk::forward(body, starts, &[&suspends, ends].concat());
            pointers.accesses.iter().chain(&pointers.writes).any(|&inst| early.contains(body, inst))
        };
        (!alive.is_empty()
            && (module.function_has(shape.function, AttrKind::OptNone) || is_used_at_once()))
        .then_some("it is in scope")
    }

    /// The suspends at which others may have the local's address.
    fn lent_across(&self, pointers: &Pointers) -> Vec<usize> {
        suspends_in(self.flow, &Walk::forward(self.body, &pointers.escapes, pointers.lifetime().1))
    }

    fn is_carried_by_detour(&self, pointers: &Pointers) -> bool {
        self.flow.detour.as_ref().is_some_and(|detour| {
            pointers.is_needed_after(detour, self.body)
                && pointers.writes.iter().any(|&write| detour.may_precede(self.body, write))
        })
    }

    /// The suspends that lie between a write and a read.
    fn carried_across(&self, value: Value, pointers: &Pointers) -> Vec<usize> {
        let (body, flow, (starts, ends)) = (self.body, &*self.flow, pointers.lifetime());
        let stops = [starts, ends, &pointers.overwrites].concat();
        let mut written = pointers.writes.clone();
        written.extend(body.first_inst(body.entry()).filter(|_| value.as_inst().is_none()));
        let span = (body.block_capacity() > FEW_BLOCKS)
            .then(|| flow.cycles(body).between(body, &written, &pointers.accesses));
        let is_between = |block| span.as_ref().is_none_or(|span| span(block));
        let follows = |from, to| flow.can_take(from, to) && is_between(from);
        let mut carried =
            suspends_in(flow, &Walk::backward(body, &pointers.accesses, &stops, follows));
        if !carried.is_empty() {
            let holds_something = Walk::forward_within(body, &written, ends, is_between);
            carried.retain(|&it| holds_something.contains(body, self.shape.suspends[it].inst));
        }
        carried
    }
}

impl Pointers {
    /// Whether what the local holds at an exception may be read when the coroutine is destroyed.
    pub fn is_needed_after(&self, detour: &Detour, body: &Body) -> bool {
        let (starts, ends) = self.lifetime();
        detour.is_needed(body, &self.accesses, &[starts, ends, &self.overwrites].concat())
    }

    /// The markers that start and end the whole local's life. Empty if it is always alive.
    pub fn lifetime(&self) -> (&[Inst], &[Inst]) {
        if self.has_vague_markers || self.starts.is_empty() {
            (&[], &[])
        } else {
            (&self.starts, &self.ends)
        }
    }
}

fn is_returned(body: &Body, escape: Inst) -> bool {
    !matches!(body.op(escape), Op::ICmp(_)) && super::relocate::only_names(body, escape)
}

fn suspends_in(flow: &Flow, walk: &Walk) -> Vec<usize> {
    let mut suspends: Vec<usize> =
        walk.blocks().filter_map(|block| flow.suspend_in[block]).collect();
    suspends.sort_unstable();
    suspends
}

/// Whether the address is put in another local before a suspend, and may be loaded after it.
fn is_held_across(body: &Body, flow: &Flow, pointers: &Pointers) -> bool {
    if pointers.held_by.is_empty() {
        return false;
    }
    let is_load = |&inst: &Inst| matches!(body.op(inst), Op::Load(_));
    let loads: Vec<Inst> =
        pointers.aliases.keys().filter_map(|alias| alias.as_inst()).filter(is_load).collect();
    let loaded_later = Walk::backward(body, &loads, &pointers.held_by, |_, _| true);
    !suspends_in(flow, &loaded_later).is_empty()
}

/// For memory that only `llvm.stackrestore` or a lifetime marker gives back.
fn outlives_a_suspend(
    module: &Module,
    body: &Body,
    shape: &Shape,
    flow: &mut Flow,
    alloca: Inst,
) -> bool {
    let pointers = Pointers::of(module, body, flow, alloca.into(), u64::MAX);
    let ends = [calls_of(module, body, Intrinsic::StackRestore), pointers.ends.clone()].concat();
    let lent = Walk::forward(body, &pointers.escapes, &ends);
    shape.suspends.iter().any(|suspend| lent.contains(body, suspend.inst))
        || pointers.aliases.keys().any(|&alias| flow.crosses(body, alias))
        || is_held_across(body, flow, &pointers)
}

/// Each run of an `alloca` gives new memory, and a frame has room for only one.
fn has_several_lives_at_once(module: &Module, body: &Body, flow: &Flow, alloca: Inst) -> bool {
    let pointers = Pointers::of(module, body, flow, alloca.into(), u64::MAX);
    let ends = [calls_of(module, body, Intrinsic::StackRestore), pointers.ends.clone()].concat();
    // Only a phi or memory can carry an old address past the alloca.
    let is_phi = |&inst: &Inst| body.op(inst) == Op::Phi;
    let mut carriers = [&pointers.escapes[..], &pointers.held_by].concat();
    for phi in pointers.aliases.keys().filter_map(|alias| alias.as_inst()).filter(is_phi) {
        let carried = Walk::forward(body, &[phi], &ends);
        let from_alloca = Walk::forward(body, &[alloca], &[phi]);
        if carried.contains(body, alloca)
            && body.users(phi).any(|it| from_alloca.contains(body, it))
        {
            carriers.push(phi);
        }
    }
    Walk::forward(body, &carriers, &ends).contains(body, alloca)
}
