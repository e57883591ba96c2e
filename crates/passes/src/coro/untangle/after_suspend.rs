//! Code between a suspend and the branches on its result.
//!
//! It runs once the coroutine is resumed, but also on the way back to the caller, when the frame
//! may be another thread's or gone. That way gets a copy of it.

use corolit_ir::{Block, Body, Cursor, Inst, Intrinsic, Module, Op, Place, Type, Value};
use indexmap::IndexSet;

use super::copies::{Copies, Pairs};
use crate::coro::edit::fold_branch;
use crate::coro::frame::{SUSPENDED, Walk, branch_on_result};
use crate::coro::shape::Shape;

pub(super) fn separate(module: &Module, body: &mut Body, shape: &Shape) -> Option<Pairs> {
    let mut pairs = None;
    for suspend in shape.suspends.iter().filter(|_| shape.is_switch()) {
        let way = WayBack { module, suspend: suspend.inst };
        if let Some(blocks) = way.undecided_blocks(body) {
            pairs.get_or_insert_with(Pairs::new).extend(way.copy(body, blocks));
        }
    }
    pairs
}

/// The way from one suspend back to the caller.
#[derive(Clone, Copy)]
struct WayBack<'a> {
    module: &'a Module,
    suspend: Inst,
}

impl WayBack<'_> {
    /// Where the way leads from a block that branches on the suspend's result.
    fn exit(&self, body: &Body, block: Block) -> Option<Block> {
        branch_on_result(self.module, body, body.terminator(block), self.suspend, SUSPENDED)
    }

    /// The blocks on the way from which a branch on the result is still to come, starting with the
    /// suspend's own. `None` if they do no work, or if the way leads to another suspend.
    fn undecided_blocks(&self, body: &Body) -> Option<Vec<Block>> {
        let (module, own) = (self.module, body.block_of(self.suspend));
        let next = body.next(self.suspend)?;
        if body.users(self.suspend).all(|user| user == next && body.op(user).is_terminator()) {
            return None;
        }
        let after = |block| {
            let first = if block == own { Some(next) } else { body.first_inst(block) };
            std::iter::successors(first, |&inst| body.next(inst))
        };
        let is =
            |inst, wanted: fn(Intrinsic) -> bool| body.intrinsic(module, inst).is_some_and(wanted);
        let follows = |from, to| self.exit(body, from).is_none_or(|exit| exit == to);
        let (mut way, mut visited) = (IndexSet::from([own]), 0);
        while let Some(&block) = way.get_index(visited) {
            let onward = || body.successors(block).filter(|&to| follows(block, to));
            if after(block).any(|it| is(it, Intrinsic::is_suspend)) || onward().any(|to| to == own)
            {
                return None;
            }
            way.extend(onward());
            visited += 1;
        }

        let deciding = way.iter().filter(|&&block| self.exit(body, block).is_some());
        let branches: Vec<Inst> = deciding.map(|&block| body.terminator(block)).collect();
        let is_on_way = |from, to| to != own && way.contains(&from) && follows(from, to);
        let undecided = Walk::backward(body, &branches, &[], is_on_way);
        way.retain(|&block| undecided.contains(body, body.terminator(block)));
        let is_work = |inst: Inst| {
            let is_test = matches!(body.op(inst), Op::ICmp(_) | Op::Br | Op::Switch)
                && body.operands(inst).iter().all(|&operand| self.is_part_of_test(body, operand));
            !is_test && !is(inst, Intrinsic::is_lifetime_marker)
        };
        way.iter().any(|&block| after(block).any(is_work)).then(|| way.into_iter().collect())
    }

    fn is_part_of_test(&self, body: &Body, operand: Value) -> bool {
        match operand {
            Value::Inst(inst) => {
                inst == self.suspend || body.operands(inst).contains(&self.suspend.into())
            }
            _ => !matches!(operand, Value::Arg(_)),
        }
    }

    /// Tests the result right after the suspend, and leads the way through copies of `blocks`.
    fn copy(&self, body: &mut Body, mut blocks: Vec<Block>) -> Pairs {
        let (Self { module, suspend }, head) = (*self, blocks[0]);
        blocks[0] = body.split_block(body.next(suspend).expect("it is a call"), "resumed");
        let mut copies = Copies::default();
        let own: Vec<Block> = blocks.iter().map(|&block| copies.add(body, block)).collect();
        copies.connect(body);
        for &block in &own {
            if let Some(exit) = self.exit(body, block) {
                fold_branch(body, block, exit);
            }
        }
        body.erase(body.terminator(head));
        let suspended = module.int(Type::I8, SUSPENDED);
        let operands: [Value; 4] =
            [suspend.into(), blocks[0].into(), suspended.into(), own[0].into()];
        Cursor::new(module, body, Place::End(head)).emit(Op::Switch, Type::VOID, &operands, "");
        copies.pairs
    }
}
