//! Which blocks may use the frame.
//!
//! ```text
//! early      the ramp has yet to reach coro.begin
//! running    the frame is there, and is the coroutine's own
//! exposed    between a save and its suspend: another thread may already have resumed it
//! released   after coro.free or coro.end, or on the way from a suspend back to the caller
//! ```
//!
//! LLVM has no counterpart, and reloads from the frame wherever a value is used.

use corolit_ir::{Block, Body, IdMap, Module, Op, flood};

use crate::coro::shape::Shape;
use crate::intrinsics::SuspendResult;

pub(in crate::coro) struct Regions {
    /// What can be reached without passing `coro.begin`.
    frameless: IdMap<Block, bool>,
    will_suspend: IdMap<Block, bool>,
    released: IdMap<Block, bool>,
    exposed: IdMap<Block, bool>,
    bound_to_free: IdMap<Block, bool>,
    /// The released blocks from which one of `bound_to_free` can be reached.
    leads_to_free: IdMap<Block, bool>,
}

impl Regions {
    /// `after_begin` is the block that follows `coro.begin`.
    pub fn of(module: &Module, body: &Body, shape: &Shape, after_begin: Block) -> Self {
        let frameless =
            flood([body.entry()], |block| body.successors(block).filter(|&to| to != after_begin));
        let suspend_blocks = shape.suspends.iter().map(|suspend| body.block_of(suspend.inst));
        let will_suspend = flood(suspend_blocks, |block| body.predecessors(block));
        let mut borders = release_borders(module, body, shape, &frameless);
        // A block that leads on to a suspend still has its frame, whichever way it was reached.
        borders.retain(|&block| !will_suspend[block]);
        let released = body.reachable_from(borders);
        let exposed = exposed_blocks(body, shape);
        let (bound_to_free, leads_to_free) = Default::default();
        let mut regions =
            Self { frameless, will_suspend, released, exposed, bound_to_free, leads_to_free };
        if shape.frees.iter().any(|&free| regions.released[body.block_of(free)]) {
            regions.find_bound_to_free(module, body, shape);
        }
        regions
    }

    fn find_bound_to_free(&mut self, module: &Module, body: &Body, shape: &Shape) {
        let frees: Vec<Block> = shape.frees.iter().map(|&free| body.block_of(free)).collect();
        let normal_ends = shape.ends.iter().filter(|end| !end.is_unwind(module, body));
        let ends: Vec<Block> = normal_ends.map(|end| body.block_of(end.0)).collect();
        let is_exit = |&block: &Block| {
            body.successors(block).next().is_none()
                && body.op(body.terminator(block)) != Op::Unreachable
        };
        let exits = body.blocks().filter(is_exit).chain(ends.iter().copied());
        let may_not_free =
            flood(exits, |block| body.predecessors(block).filter(|from| !frees.contains(from)));
        let too_late =
            body.reachable_from(frees.iter().chain(&ends).flat_map(|&it| body.successors(it)));
        self.leads_to_free = flood(frees.iter().copied(), |block| {
            body.predecessors(block).filter(|&from| self.released[from])
        });
        for block in body.blocks() {
            self.bound_to_free[block] = self.released[block]
                && self.leads_to_free[block]
                && !self.frameless[block]
                && !may_not_free[block]
                && !too_late[block];
        }
    }

    /// Whether a released block has its frame all the same, as it cannot but go on to free it.
    ///
    /// Clang 23 leads a coroutine's normal end through the block that its suspends return by, and
    /// only then to the destructors. Those must find each object at the address that it knows.
    pub fn is_bound_to_free(&self, block: Block) -> bool {
        self.bound_to_free[block]
    }

    /// Whether a block may be without a frame, and yet lead to one that [is not](Self::is_bound_to_free).
    pub fn is_released_before_free(&self, block: Block) -> bool {
        self.released[block] && self.leads_to_free[block] && !self.bound_to_free[block]
    }

    /// Whether every path to a block passes `coro.begin`. The frame may have been released since.
    pub fn is_after_begin(&self, block: Block) -> bool {
        !self.frameless[block]
    }

    /// Whether a block runs only before there is a frame.
    pub fn is_early(&self, block: Block) -> bool {
        self.frameless[block] && !self.released[block]
    }

    /// Whether the frame may be gone, freed by this coroutine or by whoever it handed control to.
    pub fn is_released(&self, block: Block) -> bool {
        self.released[block]
    }

    /// Whether the frame is surely there, and nobody else runs in it.
    pub fn is_running(&self, block: Block) -> bool {
        !self.frameless[block] && !self.released[block] && !self.exposed[block]
    }

    /// Whether a suspend can follow.
    pub fn will_suspend(&self, block: Block) -> bool {
        self.will_suspend[block]
    }

    /// For `-debug-only`.
    pub fn name(&self, block: Block) -> &'static str {
        if self.released[block] {
            "released"
        } else if self.frameless[block] {
            "early"
        } else if self.exposed[block] {
            "exposed"
        } else {
            "running"
        }
    }
}

/// The blocks that control enters as it loses the frame.
fn release_borders(
    module: &Module,
    body: &Body,
    shape: &Shape,
    frameless: &IdMap<Block, bool>,
) -> Vec<Block> {
    let mut borders = Vec::new();
    for &free in &shape.frees {
        borders.extend(body.successors(body.block_of(free)));
    }
    for end in &shape.ends {
        if !(shape.frame_outlives_exception && end.is_unwind(module, body)) {
            borders.extend(body.successors(body.block_of(end.0)));
        }
    }
    for suspend in &shape.suspends {
        borders.extend(suspend.target(module, body, SuspendResult::Suspended));
    }
    // What also runs when there never was a frame cannot use one.
    let joins_both =
        |&block: &Block| frameless[block] && body.predecessors(block).any(|it| !frameless[it]);
    borders.extend(body.blocks().filter(joins_both));
    borders
}

/// The block right after a save is left out. It starts with the call that hands the coroutine over,
/// and whatever it needs is reloaded before that.
fn exposed_blocks(body: &Body, shape: &Shape) -> IdMap<Block, bool> {
    let mut is_border: IdMap<Block, bool> = IdMap::default();
    let mut last_blocks = Vec::new();
    for suspend in shape.suspends.iter().filter(|suspend| suspend.save != suspend.inst) {
        let save_block = body.block_of(suspend.save);
        is_border[save_block] = true;
        for next in body.successors(save_block) {
            is_border[next] = true;
        }
        last_blocks.extend(body.predecessors(body.block_of(suspend.inst)));
    }
    last_blocks.retain(|&block| !is_border[block]);
    flood(last_blocks, |block| body.predecessors(block).filter(|&from| !is_border[from]))
}
