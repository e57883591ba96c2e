//! Where to store and reload a spill, so that a part touches its field as seldom as it can. LLVM
//! stores after the definition and reloads in each block that has a use.
//!
//! A load from the frame in a loop may alias any store there, so no later pass can hoist it, and the
//! loop is not vectorised. Here each access moves to the loop's border:
//!
//! ```text
//! loop:                                     %n = load ptr %n.field
//!   %n = load ptr %n.field                loop:
//!   %sum.next = add i32 %sum, %n     =>     %sum.next = add i32 %sum, %n
//!   store i32 %sum.next, ptr %sum.field     br i1 %more, label %loop, label %done
//!   br i1 %more, label %loop, label %done done:
//!                                           store i32 %sum.next, ptr %sum.field
//! ```
//!
//! Outside loops, a reload serves every use that it dominates in the resumed coroutine.

use corolit_ir::{Block, Body, Module, Op};

use super::CfgAnalyses;
use super::crossing::{home_of, live_blocks};
use super::spills::Spill;
use crate::analysis::implicit_unwind::ImplicitUnwindEdge;
use crate::analysis::reachability::{Budget, Reached};
use crate::coro::loops::{Loop, Loops};
use crate::coro::shape::Shape;

/// A value with more reloads than this, or a loop with more entries or exits, is left as it is. That
/// keeps the time and the code linear.
const MAX_PLACES: usize = 32;

/// The places at which a value that a part keeps at hand meets its field.
#[derive(Default)]
pub(in crate::coro) struct Placement {
    /// The blocks at whose start it is reloaded.
    pub reloads: Vec<Block>,
    /// The blocks before loops, at whose end it is reloaded.
    pub loop_entries: Vec<Block>,
    /// If it is defined in a loop, the blocks after that at whose start it is stored. `None` if it is
    /// stored where it is defined.
    pub loop_exits: Option<Vec<Block>>,
}

/// For each spill, `None` if a reload in each block that uses it is as good.
pub(in crate::coro) fn place_all(
    module: &Module,
    body: &Body,
    shape: &Shape,
    cfg: &CfgAnalyses,
    spills: &[Spill],
) -> Vec<Option<Placement>> {
    if spills.is_empty() {
        return Vec::new();
    }
    let placer = Placer {
        body,
        shape,
        cfg,
        loops: Loops::of(body, shape),
        unwind_edge: ImplicitUnwindEdge::find(module, body),
        budget: Budget::shared_by(spills.len()),
    };
    spills.iter().map(|spill| placer.place(spill)).collect()
}

struct Placer<'a> {
    body: &'a Body,
    shape: &'a Shape,
    cfg: &'a CfgAnalyses,
    loops: Loops,
    unwind_edge: Option<ImplicitUnwindEdge>,
    budget: Budget,
}

impl Placer<'_> {
    fn place(&self, spill: &Spill) -> Option<Placement> {
        let body = self.body;
        let mut blocks: Vec<Block> =
            spill.uses.iter().map(|&used| body.block_of_use(used)).collect();
        blocks.sort_unstable();
        blocks.dedup();
        let home_loop = self.loops.around(home_of(body, spill.value));
        let mut placement = Placement::default();
        // The loops in which the value is at hand throughout.
        let mut served = Vec::new();
        if home_loop.is_some() || blocks.iter().any(|&block| self.loops.around(block).is_some()) {
            let needs = spill.reload_blocks(body, self.shape);
            let live = live_blocks(body, spill.value, &needs, &|_, _| true, self.budget)?;
            let loops =
                home_loop.into_iter().chain(blocks.iter().filter_map(|&it| self.loops.around(it)));
            for (number, lp) in loops {
                if !served.contains(&number)
                    && served.len() < MAX_PLACES
                    && let Some(entries) = self.reloads_before(spill, lp, &live)
                {
                    served.push(number);
                    placement.loop_entries.extend(entries);
                }
            }
            if let Some((number, lp)) = home_loop
                && served.contains(&number)
            {
                placement.loop_exits = self.stores_after(lp, &live, &needs);
            }
        }

        let use_count = blocks.len();
        blocks.retain(|&block| {
            !self.loops.around(block).is_some_and(|(number, _)| served.contains(&number))
                && !placement.loop_exits.iter().flatten().any(|&exit| exit == block)
        });
        placement.reloads = blocks.clone();
        if blocks.len() <= MAX_PLACES {
            let is_covered = |block| {
                blocks.iter().any(|&it| it != block && self.cfg.crossing.dominates(it, block))
            };
            placement.reloads.retain(|&block| !is_covered(block));
        }
        // A block that has reloaded at its start need not do so again at its end, unless it suspends.
        placement.loop_entries.retain(|&entry| {
            !placement.reloads.contains(&entry) || self.cfg.crossing.suspend_in(entry).is_some()
        });
        (placement.reloads.len() < use_count || placement.loop_exits.is_some()).then_some(placement)
    }

    /// The blocks through which a part can enter a loop without the value. `None` if one of them has
    /// no place for a reload.
    fn reloads_before(&self, spill: &Spill, lp: &Loop, live: &Reached) -> Option<Vec<Block>> {
        let Self { body, cfg, .. } = *self;
        if lp.entries.len() > MAX_PLACES {
            return None;
        }
        let mut blocks: Vec<Block> = lp.entries.iter().map(|edge| edge.from).collect();
        blocks.retain(|&from| {
            live.contains(body, body.terminator(from))
                && cfg.crossing.is_stale_in(body, spill.value, from)
        });
        let has_room = |&from: &Block| {
            matches!(body.op(body.terminator(from)), Op::Br)
                && body.single_successor(from).is_some()
                && cfg.regions.is_running(from)
        };
        blocks.iter().all(has_room).then_some(blocks)
    }

    /// The blocks through which the value leaves its loop on the way to one of `needs`.
    fn stores_after(&self, lp: &Loop, live: &Reached, needs: &[Block]) -> Option<Vec<Block>> {
        let Self { body, cfg, .. } = *self;
        // An exception may lead to the final suspend from anywhere in the loop.
        let follows_exception = |edge: &ImplicitUnwindEdge| {
            needs.iter().any(|&it| edge.may_follow(body, body.terminator(it)))
        };
        if lp.exits.len() > MAX_PLACES || self.unwind_edge.as_ref().is_some_and(follows_exception) {
            return None;
        }
        let mut blocks: Vec<Block> = lp.exits.iter().map(|edge| edge.to).collect();
        blocks.retain(|to| live.contains(body, body.terminator(*to)) || needs.contains(to));
        let has_room = |&to: &Block| {
            body.single_predecessor(to).is_some()
                && body.first_insertion_point(to).is_some()
                && cfg.crossing.suspend_in(to).is_none()
                && cfg.regions.is_running(to)
        };
        blocks.iter().all(has_room).then_some(blocks)
    }
}
