//! Decides what must survive a suspend, lays it out, and rewrites the coroutine to keep it there.
//! LLVM's counterpart is `buildCoroutineFrame`.
//!
//! Analyses and rewrites take turns, since each rewrite changes what the next analysis finds.

use corolit_ir::{AttrKind, Body, Error, Id, Inst, Module, Value};
use rustc_hash::FxHashMap;

use super::abi::Abi;
use super::analysis::allocas::{AllocaClassifier, FrameLocal};
use super::analysis::live_intervals::LiveIntervals;
use super::analysis::spills::{self, Spill};
use super::analysis::{Cfg, CfgAnalyses, placement, stale_addresses};
use super::debug::{self, Whereabouts};
use super::frame::field::{Contents, FrameField};
use super::frame::plan::FramePlan;
use super::options::SplitOptions;
use super::prepare::SpillBlocks;
use super::rewrite::allocas::{Relocator, erase_markers};
use super::rewrite::early_escapes::EarlyEscape;
use super::rewrite::frame::{Frame, place_locals};
use super::rewrite::resume_blocks::ResumeBlocks;
use super::rewrite::spills::{SpillCode, Spiller};
use super::rewrite::{remat, sink, stack_state};
use super::shape::Shape;
use super::summary;
use super::trace::Trace;
use crate::analysis::reachability::{Budget, Walk};

pub(super) struct FrameBuilder<'a> {
    pub module: &'a Module,
    pub shape: &'a Shape,
    pub abi: &'a dyn Abi,
    pub options: SplitOptions,
    /// Whether each field is to know the suspends that it crosses, which only a report needs.
    pub lists_suspends: bool,
}

impl FrameBuilder<'_> {
    pub fn build(
        &self,
        body: &mut Body,
        blocks: SpillBlocks,
        trace: &mut Trace<'_>,
    ) -> Result<Frame, Error> {
        let Self { module, shape, options, .. } = *self;
        let update = |cfg: &mut CfgAnalyses, body: &Body, edit: Cfg| {
            if edit == Cfg::Changed {
                *cfg = CfgAnalyses::of(module, body, shape, &blocks);
            }
        };
        let mut cfg = CfgAnalyses::of(module, body, shape, &blocks);
        trace.regions(body, &cfg);
        self.check_begin(body, &cfg, &blocks)?;

        if options.writes_summary {
            summary::mark_resumes_to_end(module, body, shape);
        }

        // First, make less cross a suspend.
        sink::sink_wrapped_addresses(module, shape.function, body, &cfg.regions, blocks.rest);
        if !module.function_has(shape.function, AttrKind::OptNone) {
            let remats = remat::find(module, body, shape.begin(), &cfg, options);
            let edit = remat::apply(module, body, remats);
            update(&mut cfg, body, edit);
        }
        trace.after("rematerialization", body)?;

        // Then move the locals that must move.
        let classifier = AllocaClassifier::new(module, body, shape, &cfg, options);
        let mut allocas = classifier.classify()?;
        if self.lists_suspends {
            classifier.list_suspends(&mut allocas);
        }
        trace.allocas(body, &allocas);
        stale_addresses::refuse_uses_of_early_address(
            module,
            body,
            shape,
            &cfg,
            &allocas.in_frame,
        )?;
        stale_addresses::find_uses_after_free(module, body, shape, &mut allocas.in_frame);
        let handle_users: Vec<Inst> = body.users(shape.begin()).collect();
        let mut on_resume = ResumeBlocks::default();
        let edit = stack_state::restart_lifetimes(body, &allocas, &mut on_resume);
        update(&mut cfg, body, edit);
        let locals = allocas.in_frame;
        let relocator = Relocator { module, shape, cfg: &cfg, blocks: &blocks };
        let (placeholders, edit) = relocator.relocate(body, &locals, &mut on_resume);
        update(&mut cfg, body, edit);
        let edit = stack_state::renew(module, body, &cfg, &mut on_resume);
        update(&mut cfg, body, edit);
        trace.after("moving locals", body)?;

        // What still crosses a suspend is spilled, and now all that the frame holds is known.
        let spills = spills::find(module, body, shape, &blocks, &cfg)?;
        trace.spills(body, &spills);
        let plan = self.plan(body, &cfg, &locals, &spills)?;
        let mut placements = Vec::new();
        if options.minimizes_frame_accesses {
            placements = placement::place_all(module, body, shape, &cfg, &spills);
        }
        let owned = self.owned_handles(body, &spills);
        let CfgAnalyses { edges, regions, .. } = cfg;
        let ends = || {
            shape
                .ends
                .iter()
                .map(|end| end.0)
                .filter(|&it| regions.is_after_begin(body.block_of(it)))
        };
        let ends_after_begin = ends().collect();
        let ends_with_frame =
            ends().filter(|&end| !regions.is_released(body.block_of(end))).collect();

        erase_markers(module, body, &locals);
        let spiller =
            Spiller { module, plan: &plan, begin: shape.begin(), blocks: &blocks, options };
        let spill_code = spiller.insert(body, &spills, &placements, &mut on_resume);
        for &store in owned.into_iter().flat_map(|index| &spill_code[index].stores) {
            summary::mark_owning_store(module, body, store);
        }
        if body.has_records() && !options.pins_variables {
            let places = whereabouts(&plan, &spills, &spill_code);
            debug::restate_spilled_variables(module, body, shape, &places);
        }
        let first_local = plan.fields.len() - spills.len() - locals.len();
        let placed = place_locals(module, body, shape, &plan, first_local, &locals, &placeholders);
        trace.after("spilling", body)?;

        let fields = locals.iter().zip(placed.iter().map(|it| it.address));
        let early_escapes =
            EarlyEscape::find_all(module, body, shape, fields, blocks.rest, &handle_users)?;
        Ok(Frame {
            plan,
            options,
            blocks,
            on_resume,
            edges,
            locals: placed,
            spills: spill_code,
            early_escapes,
            ends_after_begin,
            ends_with_frame,
            variable: None,
        })
    }

    /// The indices of the spills that are handles which the coroutine will destroy.
    fn owned_handles(&self, body: &Body, spills: &[Spill]) -> Vec<usize> {
        if !self.options.writes_summary {
            return Vec::new();
        }
        let budget = Budget::shared_by(spills.len());
        let is_owned = |&index: &usize| {
            summary::owns(self.module, body, self.shape, spills[index].value, budget)
        };
        (0..spills.len()).filter(is_owned).collect()
    }

    /// Every suspend must have a frame, and the same one.
    fn check_begin(
        &self,
        body: &Body,
        cfg: &CfgAnalyses,
        blocks: &SpillBlocks,
    ) -> Result<(), Error> {
        let Self { module, shape, .. } = *self;
        if let Some(early) =
            shape.suspends.iter().find(|it| !cfg.regions.is_after_begin(body.block_of(it.save)))
        {
            let cause = "this suspend can be reached without coro.begin";
            return Err(shape.invalid(module, body, early.inst, cause));
        }
        let before_begin = Walk::backward(body).from(&[shape.begin()]);
        if before_begin.contains(body, body.terminator(blocks.addresses)) {
            return Err(shape.invalid(
                module,
                body,
                shape.begin(),
                "a coroutine can begin only once",
            ));
        }
        Ok(())
    }

    fn plan(
        &self,
        body: &Body,
        cfg: &CfgAnalyses,
        locals: &[FrameLocal],
        spills: &[Spill],
    ) -> Result<FramePlan, Error> {
        let Self { module, shape, abi, options, .. } = *self;
        let count = locals.len() + spills.len();
        let lives = LiveIntervals::of(module, body, shape, cfg, options.sharing, count);
        let mut fields = abi.own_fields(module, body, shape, options);
        fields.reserve(count);
        for local in locals {
            let live = lives.as_ref().and_then(|lives| lives.of_local(local));
            fields.push(FrameField { live, ..FrameField::for_local(module, local) });
        }
        for spill in spills {
            let mut field = FrameField::new(
                module,
                Contents::Spill(spill.value),
                body.type_of(module, spill.value),
            );
            field.live = lives.as_ref().and_then(|lives| lives.of_spill(spill));
            if self.lists_suspends {
                field.suspends = spill.suspends(body, cfg);
            }
            fields.push(field);
        }
        abi.constrain(module, body, shape, &mut fields);

        let type_name = match module.global_name(shape.function) {
            [] => format!(".{}.Frame", shape.function.index()).into_bytes(),
            name => [name, b".Frame"].concat(),
        };
        let mut plan =
            FramePlan::new(module, &type_name, fields, options.sharing).map_err(|fault| {
                let cause = format_args!("the frame's layout is unsound, as {fault}");
                shape.invalid(module, body, shape.begin(), cause).internal()
            })?;
        // LLVM describes a frame by its size rounded up, so that much must really be allocated.
        if options.rounds_size_up && !shape.asks_for_alignment {
            plan.size = plan.align.round_up(plan.size);
        }
        Ok(plan)
    }
}

/// Where a debugger can find each spilled value.
fn whereabouts<'a>(
    plan: &FramePlan,
    spills: &[Spill],
    code: &'a [SpillCode],
) -> FxHashMap<Value, Whereabouts<'a>> {
    let is_shared = plan.shared_fields();
    let fields = plan.fields.len() - spills.len()..;
    let mut places = FxHashMap::default();
    for ((spill, code), field) in spills.iter().zip(code).zip(fields) {
        let is_fixed =
            !is_shared[field] && !code.is_stored_late && plan.fields[field].realignment.is_none();
        let place = if is_fixed {
            Whereabouts::Field(plan.offsets[field])
        } else {
            Whereabouts::Reloads(&code.reloads)
        };
        places.insert(spill.value, place);
    }
    places
}
