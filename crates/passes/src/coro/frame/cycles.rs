//! The cycles of a coroutine's control flow, which rule most paths out without a walk. One walk
//! of the whole coroutine for each local would take quadratic time.

use corolit_ir::{Block, Body, IdMap, Inst};

use super::{Flow, Walk};

/// The strongly connected components, ranked so that edges lead only to the same or a higher rank.
pub(super) struct Cycles {
    rank: IdMap<Block, u32>,
    /// By rank. Rank 0 is for the blocks that nothing reaches.
    components: Vec<Component>,
}

#[derive(Clone, Copy, Default)]
struct Component {
    is_cycle: bool,
    suspends: bool,
}

impl Cycles {
    pub fn of(body: &Body, flow: &Flow) -> Self {
        let (mut rank, mut components) = (IdMap::default(), vec![Component::default()]);
        // In reverse postorder, all that leads to a block and has no rank yet is in a cycle with it.
        for root in body.reverse_postorder() {
            if rank[root] != 0 {
                continue;
            }
            let (mut component, own) = (Component::default(), components.len() as u32);
            let mut pending = vec![root];
            while let Some(block) = pending.pop() {
                component.is_cycle |= rank[block] == own;
                if rank[block] == 0 {
                    rank[block] = own;
                    component.suspends |= flow.suspend_in[block].is_some();
                    pending.extend(body.predecessors(block));
                }
            }
            components.push(component);
        }
        Self { rank, components }
    }

    /// A test that every block passes which lies on a path from one of `first` to one of `last`.
    pub fn between(
        &self,
        body: &Body,
        first: &[Inst],
        last: &[Inst],
    ) -> impl Fn(Block) -> bool + use<'_> {
        let rank = |&inst: &Inst| self.rank[body.block_of(inst)];
        let (lowest, highest) = (first.iter().map(rank).min(), last.iter().map(rank).max());
        move |block| (lowest.unwrap_or(u32::MAX)..=highest.unwrap_or(0)).contains(&self.rank[block])
    }

    /// Whether `to` can run after one of `from`.
    pub fn leads_to(&self, body: &Body, from: &[Inst], to: Inst) -> bool {
        self.decide(body, from, to, |component| component.is_cycle)
            .unwrap_or_else(|| Walk::forward(body, from, &[to]).contains(body, to))
    }

    /// The same, with a suspend in between.
    pub fn leads_across_suspend(&self, body: &Body, flow: &Flow, from: &[Inst], to: Inst) -> bool {
        let goes_round = |component: Component| component.is_cycle && component.suspends;
        self.decide(body, from, to, goes_round).unwrap_or_else(|| {
            let reached = Walk::forward(body, from, &[]);
            let crossed = reached.blocks().filter(|&block| flow.suspend_in[block].is_some());
            let crossed: Vec<Inst> = crossed.map(|block| body.terminator(block)).collect();
            Walk::forward(body, &crossed, &[to]).contains(body, to)
        })
    }

    /// The answer, unless one of `from` comes before `to` and ranks do not tell if it leads there.
    fn decide(
        &self,
        body: &Body,
        from: &[Inst],
        to: Inst,
        goes_round: impl Fn(Component) -> bool,
    ) -> Option<bool> {
        let rank = |inst| self.rank[body.block_of(inst)];
        let component = self.components[rank(to) as usize];
        if goes_round(component) && from.iter().any(|&inst| rank(inst) == rank(to)) {
            return Some(true);
        }
        let is_earlier = |&inst: &Inst| match rank(inst) == rank(to) {
            true => !component.is_cycle && body.comes_before(inst, to),
            false => rank(inst) < rank(to),
        };
        (!from.iter().any(is_earlier)).then_some(false)
    }
}
