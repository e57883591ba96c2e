//! Which allocas and `byval` parameters must live in the frame. Nothing is changed here.

use corolit_ir::{Align, AttrKind, Body, Error, Flags, Inst, Intrinsic, Module, Op, Type, Value};

use super::flow::Flow;
use super::layout::Lifetime;
use super::pointers::Pointers;
use super::{Resident, Walk};
use crate::coro::shape::{Shape, calls_of};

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
    /// Whether to move as little as is sound, rather than what LLVM would.
    is_frugal: bool,
    pub in_frame: Vec<Local>,
    /// The `lifetime.start` of each local that stays on the stack, with a suspend inside that
    /// lifetime. The continuation's own copy of the local must start its life again.
    pub restarts: Vec<(Inst, usize)>,
}

impl Locals {
    pub fn classify(
        module: &Module,
        body: &Body,
        shape: &Shape,
        flow: &mut Flow,
        is_frugal: bool,
    ) -> Result<Self, Error> {
        let mut locals = Self { is_frugal, ..Self::default() };
        let attributes = module.function_attributes(shape.function);
        for (index, arg) in body.args().enumerate() {
            if let Some(ty) = module.type_attr(attributes.param(index), AttrKind::ByVal) {
                let align =
                    module.align_attr(attributes.param(index)).unwrap_or(module.abi_align(ty));
                locals.judge(module, body, shape, flow, (arg, ty, align));
            }
        }
        for alloca in body.all_insts() {
            let Op::Alloca(element, align) = body.op(alloca) else { continue };
            let is_pinned =
                module.attachment(body.attachments(alloca), "coro.outside.frame").is_some();
            match module.as_u64(body.operand(alloca, 0)) {
                _ if is_pinned || body.flags(alloca).contains(Flags::SWIFTERROR) => {}
                Some(count) if !module.is_scalable(element) => {
                    let ty = if count == 1 { element } else { module.array_type(element, count) };
                    let moved = locals.in_frame.len();
                    locals.judge(module, body, shape, flow, (alloca.into(), ty, align));
                    if body.block_of(alloca) != body.entry()
                        && (locals.in_frame.len() > moved || flow.crosses(body, alloca.into()))
                        && has_several_lives_at_once(module, body, flow, alloca)
                    {
                        let cause = "an alloca in a loop cannot be live across a suspend while \
                                     the memory of its last turn is still in use";
                        return Err(module.error_at(shape.function, body, alloca, cause));
                    }
                }
                _ if outlives_a_suspend(module, body, shape, flow, alloca) => {
                    let cause = "an alloca of run-time size cannot be live across a suspend";
                    return Err(module.error_at(shape.function, body, alloca, cause));
                }
                _ => {}
            }
        }
        Ok(locals)
    }

    fn judge(
        &mut self,
        module: &Module,
        body: &Body,
        shape: &Shape,
        flow: &mut Flow,
        (value, ty, align): (Value, Type, Align),
    ) {
        let pointers = Pointers::of(module, body, flow, value, module.store_size(ty));
        let (starts, ends) = pointers.lifetime();
        let escaped = Walk::forward(body, &pointers.escapes, ends);
        let mut written = pointers.writes.clone();
        written.extend(body.first_inst(body.entry()).filter(|_| value.as_inst().is_none()));
        let stops = [starts, ends, &pointers.overwrites].concat();
        let needed_later =
            Walk::backward(body, &pointers.accesses, &stops, |from, to| flow.can_take(from, to));
        let mut carried = suspends_in(flow, &needed_later);
        if !carried.is_empty() {
            let holds_something = Walk::forward(body, &written, ends);
            carried.retain(|&number| holds_something.contains(body, shape.suspends[number].inst));
        }
        let lent = suspends_in(flow, &escaped);

        let is_promise = shape.promise(module, body).map(Value::from) == Some(value);
        let reason = if is_promise {
            "it is the promise"
        } else if !lent.is_empty() {
            "its address escapes"
        } else if pointers.escapes.iter().any(|&it| is_returned(body, it))
            && !shape.suspends.is_empty()
        {
            "the ramp returns its address"
        } else if !carried.is_empty() {
            "it is written before and read after"
        } else if pointers.aliases.keys().skip(1).any(|&alias| flow.crosses(body, alias))
            || is_held_across(body, flow, &pointers)
        {
            "a pointer into it is live"
        } else if starts_again_after_escaping(body, shape, flow, &pointers) {
            "its address escapes, and must be the same in its next lifetime"
        } else if !self.is_frugal
            && starts.is_empty()
            && !pointers.escapes.is_empty()
            && !shape.suspends.is_empty()
            && !pointers.accesses.iter().any(|&access| flow.released[body.block_of(access)])
        {
            "its address escapes, and it has no lifetime markers"
        } else {
            let alive = suspends_in(flow, &Walk::forward(body, starts, ends));
            let starts_later = || {
                let suspends: Vec<Inst> =
                    alive.iter().map(|&number| shape.suspends[number].inst).collect();
                let early = Walk::forward(body, starts, &suspends);
                !module.function_has(shape.function, AttrKind::OptNone)
                    && !pointers
                        .accesses
                        .iter()
                        .chain(&pointers.writes)
                        .any(|&inst| early.contains(body, inst))
            };
            if alive.is_empty() || self.is_frugal || starts_later() {
                return self.restarts.extend(alive.into_iter().map(|number| (starts[0], number)));
            }
            "it is in scope"
        };
        let mut suspends = [lent, carried].concat();
        suspends.sort_unstable();
        suspends.dedup();
        self.in_frame.push(Local { value, ty, align, is_promise, pointers, suspends, reason });
    }
}

impl Pointers {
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
    let is_load = |&inst: &Inst| matches!(body.op(inst), Op::Load(_));
    let loads: Vec<Inst> =
        pointers.aliases.keys().filter_map(|alias| alias.as_inst()).filter(is_load).collect();
    let loaded_later = Walk::backward(body, &loads, &pointers.held_by, |_, _| true);
    !suspends_in(flow, &loaded_later).is_empty()
}

fn starts_again_after_escaping(
    body: &Body,
    shape: &Shape,
    flow: &Flow,
    pointers: &Pointers,
) -> bool {
    let crossed = suspends_in(flow, &Walk::forward(body, &pointers.escapes, &[]));
    let crossed: Vec<Inst> =
        crossed.into_iter().map(|number| shape.suspends[number].inst).collect();
    let resumed = Walk::forward(body, &crossed, &[]);
    pointers.starts.iter().any(|&start| resumed.contains(body, start))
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
