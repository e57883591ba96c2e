//! Code between a suspend and the branches on its result.
//!
//! It runs once the coroutine is resumed, but also on the way back to the caller, when the frame
//! may be another thread's or gone. That way gets a copy of it.
//!
//! ```text
//! %r = call i8 @llvm.coro.suspend(..)        %r = call i8 @llvm.coro.suspend(..)
//! call void @use(i32 %v)                     switch i8 %r, label %resumed [i8 -1, label %resumed1]
//! switch i8 %r, label %out [...]        =>   resumed:  call void @use(i32 %v)
//!                                                      switch i8 %r, label %out [...]
//!                                            resumed1: call void @use(i32 %v)
//!                                                      br label %out
//! ```

use corolit_ir::{Block, Body, Cursor, Inst, Intrinsic, Module, Op, Place, Type, Value};
use indexmap::IndexSet;

use super::copies::duplicate_blocks;
use crate::analysis::branches::target_for_result;
use crate::analysis::reachability::Walk;
use crate::coro::shape::Shape;
use crate::intrinsics::{CoroSuspend, SuspendResult, View};
use crate::utils::branches::fold_branch;
use crate::utils::clone::{Cloner, Copied};
use crate::utils::insertion::split_after;

pub(super) fn duplicate(module: &Module, body: &mut Body, shape: &Shape) -> Vec<Copied> {
    let mut copies = Vec::new();
    for suspend in &shape.suspends {
        let Some(suspend) = CoroSuspend::of(module, body, suspend.inst) else { continue };
        let path = ReturnPath { module, suspend };
        if let Some(blocks) = path.shared_blocks(body) {
            copies.extend(path.duplicate(body, blocks));
        }
    }
    copies
}

/// The way from one suspend back to the caller.
#[derive(Clone, Copy)]
struct ReturnPath<'a> {
    module: &'a Module,
    suspend: CoroSuspend,
}

impl ReturnPath<'_> {
    /// Where the path leads from a block, if that branches on the suspend's result.
    fn exit(self, body: &Body, block: Block) -> Option<Block> {
        let branch = body.terminator(block);
        target_for_result(self.module, body, branch, self.suspend, SuspendResult::Suspended)
    }

    fn takes(self, body: &Body, from: Block, to: Block) -> bool {
        self.exit(body, from).is_none_or(|exit| exit == to)
    }

    /// The instructions of a block that are on the path.
    fn insts(self, body: &Body, block: Block) -> impl Iterator<Item = Inst> {
        let is_own = block == body.block_of(self.suspend.0);
        let first = if is_own { body.next(self.suspend.0) } else { body.first_inst(block) };
        std::iter::successors(first, |&inst| body.next(inst))
    }

    /// The blocks on the path, the suspend's own first. `None` if it leads to a suspend.
    fn blocks(self, body: &Body) -> Option<IndexSet<Block>> {
        let own = body.block_of(self.suspend.0);
        let is_suspend = |it| body.intrinsic(self.module, it).is_some_and(Intrinsic::is_suspend);
        let mut path = IndexSet::from([own]);
        let mut visited = 0;
        while let Some(&block) = path.get_index(visited) {
            let onward = || body.successors(block).filter(|&to| self.takes(body, block, to));
            if self.insts(body, block).any(is_suspend) || onward().any(|to| to == own) {
                return None;
            }
            path.extend(onward());
            visited += 1;
        }
        Some(path)
    }

    /// The blocks of the path from which a branch on the result is still to come, if they do work.
    fn shared_blocks(self, body: &Body) -> Option<Vec<Block>> {
        let next = body.next(self.suspend.0)?;
        if body.users(self.suspend).all(|user| user == next && body.op(user).is_terminator()) {
            return None;
        }
        let own = body.block_of(self.suspend.0);
        let mut path = self.blocks(body)?;
        let deciding = path.iter().filter(|&&block| self.exit(body, block).is_some());
        let branches: Vec<Inst> = deciding.map(|&block| body.terminator(block)).collect();
        let is_on_path = |from, to| to != own && path.contains(&from) && self.takes(body, from, to);
        let undecided = Walk::backward(body).along(&is_on_path).from(&branches);
        path.retain(|&block| undecided.contains(body, body.terminator(block)));
        let does_work = |&block: &Block| self.insts(body, block).any(|it| self.is_work(body, it));
        path.iter().any(does_work).then(|| path.into_iter().collect())
    }

    /// Whether an instruction does more than test the result, or mark a lifetime.
    fn is_work(self, body: &Body, inst: Inst) -> bool {
        let result = Value::from(self.suspend);
        let belongs_to_test = |&operand: &Value| match operand {
            Value::Inst(input) => operand == result || body.operands(input).contains(&result),
            _ => !operand.is_local(),
        };
        let is_test = matches!(body.op(inst), Op::ICmp(_) | Op::Br | Op::Switch)
            && body.operands(inst).iter().all(belongs_to_test);
        !is_test && !body.intrinsic(self.module, inst).is_some_and(Intrinsic::is_lifetime_marker)
    }

    /// Tests the result right after the suspend, and leads the path through copies of `blocks`.
    fn duplicate(self, body: &mut Body, mut blocks: Vec<Block>) -> Vec<Copied> {
        let own = blocks[0];
        let resumed = split_after(body, self.suspend.0, "resumed");
        blocks[0] = resumed;
        let mut cloner = Cloner::in_place();
        duplicate_blocks(body, &blocks, &mut cloner);
        let copy_of = |block| cloner.block_of(block).expect("it was copied");
        for copy in blocks.into_iter().map(copy_of) {
            if let Some(exit) = self.exit(body, copy) {
                fold_branch(body, copy, exit);
            }
        }
        body.erase(body.terminator(own));
        let suspended = self.module.int(Type::I8, SuspendResult::Suspended as i128);
        let operands =
            [self.suspend.into(), resumed.into(), suspended.into(), copy_of(resumed).into()];
        Cursor::new(self.module, body, Place::End(own)).emit(Op::Switch, Type::VOID, &operands, "");
        cloner.copies().to_vec()
    }
}
