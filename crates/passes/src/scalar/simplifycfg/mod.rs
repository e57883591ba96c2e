//! `simplifycfg`: deletes dead blocks, folds branches, merges blocks and forwards empty ones. LLVM's is
//! `SimplifyCFGPass`.
//!
//! ```text
//!   br i1 true, label %work, label %skip
//! work:                                          call void @work()
//!   call void @work()                      =>    ret void
//!   br label %skip
//! skip:
//!   ret void
//! ```
//!
//! It sweeps over the blocks in order until nothing changes. Tests match on which block's name
//! survives, so the order of the rules in [`Simplifier::visit`] is part of its behaviour. In an
//! unsplit coroutine nothing is speculated, and the switch on a suspend stays a switch.

mod blocks;
mod branches;
mod edges;
mod speculate;
mod unreachable;
mod unwinding;

use corolit_ir::{Block, Body, Error, Global, IdMap, Module, Op};
use corolit_tool::Cancellation;

use crate::analysis::implicit_unwind::ImplicitUnwindEdge;
use crate::utils::final_suspend::keeping_final_suspend;
use crate::{Context, Options};

/// Bounds the time on code so deeply nested that each sweep removes one level.
const MAX_SWEEPS: usize = 64;

/// LLVM's options, and our `thread-switches`. Those that [`Settings`] lacks would allow rewrites
/// that this pass never makes.
pub(crate) const OPTIONS: &[&str] = &[
    "bonus-inst-threshold=",
    "forward-switch-cond",
    "hoist-common-insts",
    "hoist-loads-stores-with-cond-faulting",
    "keep-loops",
    "simplify-cond-branch",
    "sink-common-insts",
    "speculate-blocks",
    "speculate-unpredictables",
    "switch-range-to-icmp",
    "switch-to-arithmetic",
    "switch-to-lookup",
    "thread-switches",
];

#[derive(Clone, Copy)]
pub(crate) struct Settings {
    /// Keeps the empty blocks that give a loop one way in and one way back.
    keep_loops: bool,
    /// Turns a branch around a few cheap instructions into `select`s.
    speculate_blocks: bool,
    /// Turns a switch with two targets into a comparison.
    switch_range_to_icmp: bool,
    /// Lets an edge that gives a switch's phi a constant go straight to that case.
    thread_switches: bool,
}

impl Settings {
    pub fn new(options: Options<'_>) -> Self {
        Self {
            keep_loops: options.get("keep-loops").unwrap_or(true),
            speculate_blocks: options.get("speculate-blocks").unwrap_or(true),
            switch_range_to_icmp: options.has("switch-range-to-icmp"),
            thread_switches: options.has("thread-switches"),
        }
    }

    pub fn run(
        self,
        module: &Module,
        function: Global,
        body: &mut Body,
        context: &Context,
    ) -> Result<(), Error> {
        let count_blocks =
            |body: &Body| if context.keeps_statistics { body.blocks().count() } else { 0 };
        let before = count_blocks(body);
        self.simplify_body(&context.cancellation, module, function, body);
        context.count(
            "simplifycfg",
            "Number of blocks removed",
            before.saturating_sub(count_blocks(body)),
        );
        Ok(())
    }

    /// Stops early, with valid IR, once it is cancelled.
    pub fn simplify_body(
        self,
        cancellation: &Cancellation,
        module: &Module,
        function: Global,
        body: &mut Body,
    ) {
        let simplify = |body: &mut Body| self.simplify(cancellation, module, function, body);
        let edge = ImplicitUnwindEdge::of(module, function, body);
        keeping_final_suspend(module, body, edge, simplify);
    }

    fn simplify(
        self,
        cancellation: &Cancellation,
        module: &Module,
        function: Global,
        body: &mut Body,
    ) {
        let mut simplifier =
            Simplifier { module, function, body, settings: self, is_loop_header: IdMap::default() };
        simplifier.cut_dead_paths();
        simplifier.merge_exits(Op::Ret);
        simplifier.merge_exits(Op::Resume);
        simplifier.find_loop_headers();
        for _ in 0..MAX_SWEEPS {
            if !simplifier.sweep() && !simplifier.cut_dead_paths() {
                return;
            }
            if cancellation.is_cancelled() {
                break;
            }
        }
        simplifier.cut_dead_paths();
    }
}

/// Each of its rules returns whether it changed anything.
struct Simplifier<'a> {
    module: &'a Module,
    function: Global,
    body: &'a mut Body,
    settings: Settings,
    is_loop_header: IdMap<Block, bool>,
}

impl Simplifier<'_> {
    fn find_loop_headers(&mut self) {
        let mut is_passed: IdMap<Block, bool> = IdMap::default();
        for block in self.body.reverse_postorder() {
            is_passed[block] = true;
            for header in self.body.successors(block).filter(|&target| is_passed[target]) {
                self.is_loop_header[header] = true;
            }
        }
    }

    fn sweep(&mut self) -> bool {
        let mut changed = false;
        for block in self.body.blocks().collect::<Vec<_>>() {
            changed |= self.body.contains_block(block) && self.visit(block);
        }
        changed
    }

    fn visit(&mut self, block: Block) -> bool {
        if self.delete_if_orphaned(block) {
            return true;
        }
        let changed = self.fold_terminator(block);
        if self.merge_into_predecessor(block)
            || self.remove_idle_phis(block)
            || self.speculate_into(block)
        {
            return true;
        }
        self.simplify_terminator(block) || changed
    }

    fn simplify_terminator(&mut self, block: Block) -> bool {
        let last = self.body.terminator(block);
        match self.body.op(last) {
            Op::Br if self.body.as_jump(last).is_some() => self.forward_empty_blocks(block),
            Op::Br => {
                self.fold_decided(block)
                    || self.combine_conditions(block)
                    || self.speculate(block, None)
                    || self.thread(block)
            }
            Op::Switch => {
                self.fold_decided(block)
                    || self.narrow_switch(block)
                    || (self.settings.thread_switches && self.thread(block))
            }
            Op::Resume => self.remove_idle_landing_pads(block),
            Op::CleanupRet => self.merge_cleanups(block) || self.remove_idle_cleanup(block),
            Op::Unreachable => self.avoid_dead_end(block),
            _ => false,
        }
    }
}
