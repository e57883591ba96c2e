//! `coro-elide`: moves the frame of a coroutine whose ramp was inlined to its caller's stack. It is
//! LLVM's `CoroElidePass`.
//!
//! ```text
//! %need = call i1 @llvm.coro.alloc(token %id)        %frame = alloca [24 x i8], align 8
//! ...                                                ; %need is false
//! %h = call ptr @llvm.coro.begin(token %id, ..)
//! ; resume %h                                   =>   call void @f.resume(ptr %frame)
//! ; destroy %h                                       call void @f.cleanup(ptr %frame)
//! ```
//!
//! `lifetime` decides whether that is sound, and `cost` whether it is wise. Either way, resuming a
//! known handle becomes a direct call.

pub(crate) mod annotation;
mod cost;
mod instance;
mod lifetime;
pub(super) mod noalloc;
mod obstacle;
mod owners;
mod unwinding;

use corolit_ir::{AttrKind, Body, Error, Global, Inst, Intrinsic, Module, Place, Tail};

use crate::analysis::pointer_uses::{Alias, PointerUses};
use crate::analysis::reachability::Budget;
use crate::context::Context;
use crate::coro::llvm_compat;
use crate::intrinsics::{CoroId, Subfn, View};
use crate::utils::insertion::after_call;
use crate::utils::memory::mark_lifetime;
use cost::CostModel;
use instance::{FrameAllocator, Instance, as_handle};
use lifetime::LifetimeCheck;
use obstacle::Obstacle;

const PASS: &str = "coro-elide";

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Mode {
    /// A function that is given the handle is taken to keep no copy. LLVM assumes this, and its
    /// tests expect it.
    LikeLlvm,
    /// Such a function may do whatever its attributes allow.
    Strict,
}

pub(crate) fn run(
    module: &mut Module,
    caller: Global,
    context: &mut Context,
    mode: Mode,
) -> Result<(), Error> {
    if module.function_has(caller, AttrKind::OptNone) {
        return Ok(());
    }
    module.edit_body(caller, |module, body| {
        let ids = CoroId::all(module, body).into_iter();
        let mut instances: Vec<Instance> =
            ids.filter_map(|id| Instance::of(module, body, id)).collect();
        // A ramp that sees its own frame die needs no heap either. LLVM leaves that case.
        instances.retain(|instance| instance.coroutine != caller || mode == Mode::Strict);
        if instances.is_empty() {
            return Ok(());
        }
        let cost = CostModel::new(module, caller, body, context);
        let mut sites = Vec::new();
        for instance in instances {
            instance.expose_handle(module, body);
            let is_promised =
                take_promise(module, body, &instance) && module.is_presplit_coroutine(caller);
            let permit = permit(body, &instance, &cost);
            sites.push(Site { instance, permit, is_promised, destroys_of_owners: Vec::new() });
        }
        if mode == Mode::Strict {
            owners::find_destroys(module, body, &mut sites);
        }
        let mut elider = Elider {
            caller,
            mode,
            budget: Budget::shared_by(sites.len()),
            allocator: FrameAllocator::new(body),
            any_call_may_reach_a_frame: false,
        };
        for site in &sites {
            context.check_cancellation()?;
            elider.try_elide(module, body, site, context);
        }
        if elider.any_call_may_reach_a_frame {
            drop_tail_markers(body, body.all_insts().collect());
        }
        Ok(())
    })
}

/// An instance, with what was known of it before any frame of the function was elided.
struct Site {
    instance: Instance,
    permit: Result<(), Obstacle>,
    /// Whether the front end has promised that the caller outlives it.
    is_promised: bool,
    /// The calls that destroy another coroutine, which by then owns this one.
    destroys_of_owners: Vec<Inst>,
}

/// Whether `coro-annotation-elide<defer>` has marked an instance. The mark is removed, since it does not
/// hold for the parts that the caller will be split into.
fn take_promise(module: &Module, body: &mut Body, instance: &Instance) -> bool {
    let is_marked = body.call_has(module, instance.id.0, AttrKind::CoroElideSafe);
    if is_marked {
        annotation::remove_mark(module, body, instance.id.0);
    }
    is_marked
}

/// Whether the frame could be elided, and should, if it dies in time.
fn permit(body: &Body, instance: &Instance, cost: &CostModel) -> Result<(), Obstacle> {
    if instance.allocs.is_empty() {
        return Err(Obstacle::AlwaysAllocates);
    }
    if instance.layout.size == 0 {
        return Err(Obstacle::UnknownSize);
    }
    cost.allows(instance.layout, body.block_of(instance.begins[0]))
}

struct Elider {
    caller: Global,
    mode: Mode,
    budget: Budget,
    allocator: FrameAllocator,
    any_call_may_reach_a_frame: bool,
}

impl Elider {
    fn try_elide(&mut self, module: &mut Module, body: &mut Body, site: &Site, context: &Context) {
        let Self { caller, mode, budget, .. } = *self;
        let instance = &site.instance;
        instance.devirtualize(module, body, Subfn::Resume);
        let mut uses = PointerUses::default();
        for &begin in &instance.begins {
            uses.follow(module, body, begin.into(), Alias::At(0));
        }
        let mut escapes: Vec<Inst> = uses.captures(module, body).collect();
        if mode == Mode::LikeLlvm {
            escapes.retain(|&escape| body.op(escape).as_call().is_none());
        }

        let check = LifetimeCheck { module, caller, body, site, escapes: &escapes, mode, budget };
        let verdict = site.permit.and_then(|()| match check.run() {
            Ok(ends) => Ok(Some(ends)),
            Err(_) if site.is_promised => Ok(None),
            Err(obstacle) => Err(obstacle),
        });
        match verdict {
            Ok(ends) => {
                self.any_call_may_reach_a_frame |=
                    mode == Mode::Strict || !escapes.is_empty() || context.without_alias_analysis;
                drop_tail_markers(body, uses.uses.iter().map(|used| used.operand.user).collect());
                self.move_to_stack(module, body, instance, ends);
                context.remark(PASS, || {
                    instance.layout.describe(module, instance.coroutine, "elided", caller)
                });
                context.count(PASS, "Number of frames elided", 1);
            }
            // Most ramps hand their frame on, which is no news.
            Err(_) if instance.coroutine == caller => {}
            Err(obstacle) => {
                context.missed(PASS, || {
                    let what =
                        instance.layout.describe(module, instance.coroutine, "not elided", caller);
                    format!("{what}: {}", obstacle.describe(module, body))
                });
                // An indirect destroy stays right if a caller further out elides the frame.
                if mode == Mode::LikeLlvm {
                    instance.devirtualize(module, body, Subfn::Destroy);
                }
            }
        }
    }

    /// `ends` are the calls after which the frame is dead, if those are known.
    fn move_to_stack(
        &mut self,
        module: &mut Module,
        body: &mut Body,
        instance: &Instance,
        ends: Option<Vec<Inst>>,
    ) {
        let slot = self.allocator.allocate(module, body, instance.layout);
        let frame = match self.mode {
            Mode::LikeLlvm => llvm_compat::cast_elided_frame(module, body, slot),
            Mode::Strict => as_handle(module, body, slot),
        };
        if let (Some(ends), Mode::Strict) = (ends, self.mode) {
            // With its lifetime known, the frame can share bytes with others.
            for &begin in &instance.begins {
                mark_lifetime(module, body, Place::Before(begin), Intrinsic::LifetimeStart, slot);
            }
            for end in ends {
                let place = after_call(body, end);
                mark_lifetime(module, body, place, Intrinsic::LifetimeEnd, slot);
            }
        }
        instance.place_frame(module, body, frame);
        if self.mode == Mode::Strict && !body.is_used(instance.id) {
            body.erase(instance.id.0);
        }
    }
}

/// A `tail` call promises to leave the caller's stack alone.
fn drop_tail_markers(body: &mut Body, calls: Vec<Inst>) {
    for call in calls {
        body.edit_call(call, |call| {
            if call.tail == Some(Tail::May) {
                call.tail = None;
            }
        });
    }
}
