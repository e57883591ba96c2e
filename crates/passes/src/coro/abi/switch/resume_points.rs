//! Makes each suspend record where it is and go on as "suspended", and gives the parts a way in
//! after it. LLVM does this in `createResumeEntryBlock`.
//!
//! ```text
//!                                        store i2 0, ptr %index.addr
//!                                        br label %resume.0.landing
//! %r = call i8 @llvm.coro.suspend(..)  resume.0:                  ; where a part starts
//!                                 =>     %r = call i8 @llvm.coro.suspend(..)   ; there 0 or 1
//!                                        br label %resume.0.landing
//!                                      resume.0.landing:
//! switch i8 %r, ...                      switch i8 phi(-1, %r), ...
//! ```
//!
//! Where the switch is all that looks at the result, each way goes straight to its target instead.

use corolit_ir::{Block, Body, Cursor, DebugRecord, IdMap, Inst, Module, Op, Place, Type};

use super::header::{Header, final_needs_no_index};
use crate::coro::options::SplitOptions;
use crate::coro::rewrite::frame::Frame;
use crate::coro::shape::{Shape, Suspend};
use crate::coro::{debug, llvm_compat};
use crate::intrinsics::{Subfn, SuspendResult, SuspendTargets};
use crate::utils::branches::{fold_constant_branches, redirect};

/// Where the parts go on from one suspend.
#[derive(Clone, Copy)]
pub(super) struct ResumePoint {
    on_resume: Block,
    on_destroy: Block,
}

impl ResumePoint {
    pub fn start(self, subfn: Subfn) -> Block {
        match subfn {
            Subfn::Resume => self.on_resume,
            Subfn::Destroy => self.on_destroy,
        }
    }
}

/// The targets that a branch on a suspend's result can have in a part.
#[derive(Clone, Copy)]
struct LiveTargets {
    entered: ResumePoint,
    /// `None` if a part that suspends here goes round the branch.
    suspended: Option<Block>,
}

#[derive(Default)]
pub(super) struct ResumePoints {
    /// By suspend.
    pub points: Vec<ResumePoint>,
    /// The phis that stand for the results of suspends.
    pub results: Vec<Inst>,
    pub final_needs_no_index: bool,
    targets: IdMap<Inst, Option<LiveTargets>>,
}

impl ResumePoints {
    pub fn make(module: &Module, body: &mut Body, shape: &Shape, frame: &mut Frame) -> Self {
        let mut made = Self {
            final_needs_no_index: final_needs_no_index(module, body, shape),
            ..Self::default()
        };
        if frame.options.mimics_llvm {
            llvm_compat::reserve_dispatch_names(body);
        }
        for (number, &suspend) in shape.suspends.iter().enumerate() {
            made.record_state(module, body, shape, frame, number);
            let label =
                debug::resume_label(module, shape.function, number, body.location(suspend.inst));
            let point = match direct_targets(module, body, suspend, frame.options) {
                Some(targets) => made.branch_directly(body, frame, suspend, number, targets, label),
                None => made.land_in_phi(module, body, frame, suspend, number, label),
            };
            made.points.push(point);
        }
        if !frame.options.mimics_llvm {
            made.join_straight_lines(body, frame);
        }
        made
    }

    /// Whether the part for `subfn` can take an edge.
    pub fn allow(&self, source: &Body, subfn: Subfn, from: Block, to: Block) -> bool {
        self.targets[source.terminator(from)]
            .is_none_or(|live| live.entered.start(subfn) == to || live.suspended == Some(to))
    }

    fn record_state(
        &self,
        module: &Module,
        body: &mut Body,
        shape: &Shape,
        frame: &Frame,
        number: usize,
    ) {
        let suspend = shape.suspends[number];
        let mut save = suspend.save;
        if frame.options.mimics_llvm && save == suspend.inst {
            save = llvm_compat::end_of_save_block(body, suspend.inst);
        }
        let header = Header { frame, pointer: shape.begin().into() };
        let mut cursor = Cursor::new(module, body, Place::Before(save));
        if suspend.is_final {
            header.record_done(&mut cursor);
        }
        if !(suspend.is_final && self.final_needs_no_index) {
            header.record_index(&mut cursor, number);
        }
    }

    fn branch_directly(
        &mut self,
        body: &mut Body,
        frame: &mut Frame,
        suspend: Suspend,
        number: usize,
        targets: SuspendTargets,
        label: Option<DebugRecord>,
    ) -> ResumePoint {
        let next = suspend.next_block(body);
        let entered = ResumePoint { on_resume: targets.resumed, on_destroy: targets.destroyed };
        redirect(body, body.block_of(suspend.inst), targets.suspended);
        if label.is_none() && !frame.on_resume.has_code(number) {
            body.erase_block(next);
            body.erase(suspend.inst);
            return entered;
        }
        self.targets[body.terminator(next)] = Some(LiveTargets { entered, suspended: None });
        let start = frame.on_resume.take(body, number);
        enter_through(body, start, suspend, next, label)
    }

    fn land_in_phi(
        &mut self,
        module: &Module,
        body: &mut Body,
        frame: &mut Frame,
        suspend: Suspend,
        number: usize,
        label: Option<DebugRecord>,
    ) -> ResumePoint {
        let options = frame.options;
        let own = body.block_of(suspend.inst);
        let branch = body.terminator(suspend.next_block(body));
        if !options.mimics_llvm
            && let Some(targets) = suspend.targets(module, body)
        {
            let entered = ResumePoint { on_resume: targets.resumed, on_destroy: targets.destroyed };
            self.targets[branch] =
                Some(LiveTargets { entered, suspended: Some(targets.suspended) });
        }
        let start = frame.on_resume.take(body, number);
        let name = format!("resume.{number}.landing");
        let landing = body.split_block(body.terminator(own), options.llvm_name(&name));
        let point = enter_through(body, start, suspend, landing, label);

        let result =
            Cursor::new(module, body, Place::Start(landing)).emit(Op::Phi, Type::I8, &[], "");
        body.replace_all_uses(suspend.inst, result);
        let suspended = module.int(Type::I8, SuspendResult::Suspended as i128);
        body.set_operands(
            result,
            &[suspended.into(), own.into(), suspend.inst.into(), start.into()],
        );
        self.results.push(result);
        if options.mimics_llvm {
            llvm_compat::drop_default_cases(module, body, branch, result);
        }
        point
    }

    /// Joins the nameless blocks that the split has made to their predecessors.
    fn join_straight_lines(&self, body: &mut Body, frame: &Frame) {
        let addresses = frame.blocks.addresses;
        let starts = self.points.iter().flat_map(|point| [point.on_resume, point.on_destroy]);
        let mut stays: IdMap<Block, bool> = IdMap::default();
        for block in starts.chain([addresses]).chain(body.successors(addresses)) {
            stays[block] = true;
        }
        for block in body.blocks().collect::<Vec<_>>() {
            if !stays[block] && body.name(block).is_empty() && !body.is_address_taken(block) {
                frame.join_to_predecessor(body, block);
            }
        }
    }
}

/// The targets of the branch after a suspend, if nothing else depends on the result or comes between.
fn direct_targets(
    module: &Module,
    body: &Body,
    suspend: Suspend,
    options: SplitOptions,
) -> Option<SuspendTargets> {
    let next = suspend.next_block(body);
    let is_plain =
        body.first_inst(next) == body.last_inst(next) && body.uses(suspend.inst).nth(1).is_none();
    if options.mimics_llvm || !is_plain {
        return None;
    }
    suspend.targets(module, body)
}

/// Moves the suspend to the end of `start`, which then goes on to `next`.
fn enter_through(
    body: &mut Body,
    start: Block,
    suspend: Suspend,
    next: Block,
    label: Option<DebugRecord>,
) -> ResumePoint {
    body.place_block(start, Some(next));
    body.place(suspend.inst, Place::End(start));
    let jump = body.append_branch(start, next);
    if let Some(label) = label {
        body.add_record(label, jump);
    }
    ResumePoint { on_resume: start, on_destroy: start }
}

/// Replaces the results that have only one way in, in the ramp or in a part.
pub(super) fn resolve_results(
    module: &Module,
    body: &mut Body,
    results: &[Inst],
    options: SplitOptions,
) {
    // LLVM leaves the branches on the results.
    if options.mimics_llvm {
        fold_constant_branches(module, body);
    }
    for &result in results {
        if let (true, &[only, _]) = (body.contains(result), body.operands(result)) {
            body.replace(result, only);
        }
    }
    if !options.mimics_llvm {
        fold_constant_branches(module, body);
    }
}
