//! Renews what describes the stack, since each part has a stack of its own and so none of it can be
//! spilled. LLVM has no counterpart, and restores the ramp's stack pointer in a resumed coroutine.
//!
//! ```text
//! %top = call ptr @llvm.stacksave()             store ptr (call @llvm.stacksave()), ptr %top.local
//! call i8 @llvm.coro.suspend(..)           =>   call i8 @llvm.coro.suspend(..)
//!                                               ; on resume: the same store again
//! call void @llvm.stackrestore(ptr %top)        call void @llvm.stackrestore(load ptr %top.local)
//! ```
//!
//! An alloca that stays on the stack and is used after a suspend moves to the entry block, where each
//! part makes its own, and its life starts again on resume.

use corolit_ir::{Body, Inst, Intrinsic, Module, Op, Place};

use super::resume_blocks::ResumeBlocks;
use crate::analysis::reachability::Budget;
use crate::coro::analysis::allocas::Allocas;
use crate::coro::analysis::{Cfg, CfgAnalyses};
use crate::utils::demote::demote_to_stack;

pub(in crate::coro) fn restart_lifetimes(
    body: &mut Body,
    allocas: &Allocas,
    on_resume: &mut ResumeBlocks,
) -> Cfg {
    for restart in &allocas.restarts {
        let again = body.duplicate(restart.marker);
        let place = on_resume.place(body, restart.suspend);
        body.place(again, place);
    }
    for &marker in &allocas.dropped_markers {
        if body.contains(marker) {
            body.erase(marker);
        }
    }
    if allocas.restarts.is_empty() { Cfg::Preserved } else { Cfg::Changed }
}

pub(in crate::coro) fn renew(
    module: &Module,
    body: &mut Body,
    cfg: &CfgAnalyses,
    on_resume: &mut ResumeBlocks,
) -> Cfg {
    let entry = body.entry();
    let describes_stack = |&inst: &Inst| match body.op(inst) {
        Op::Alloca(..) => body.block_of(inst) != entry && body.alloca_size(module, inst).is_some(),
        Op::Call(_) => body.intrinsic(module, inst) == Some(Intrinsic::StackSave),
        _ => false,
    };
    let mut allocas = Vec::new();
    let mut saves = Vec::new();
    for inst in body.all_insts().filter(describes_stack) {
        let uses = cfg.crossing.uses_across_suspend(body, inst.into());
        if uses.is_empty() {
            continue;
        }
        if matches!(body.op(inst), Op::Alloca(..)) {
            allocas.push(inst);
        } else {
            let suspends = cfg.crossing.suspends_before(
                body,
                &cfg.edges,
                inst.into(),
                &uses,
                Budget::UNLIMITED,
            );
            saves.push((inst, uses, suspends.expect("the budget is unlimited")));
        }
    }

    for alloca in allocas {
        body.place(alloca, Place::Start(entry));
    }
    let outcome = if saves.is_empty() { Cfg::Preserved } else { Cfg::Changed };
    for (save, uses, suspends) in saves {
        let slot = demote_to_stack(module, body, save.into(), &uses);
        for suspend in suspends {
            let again = body.duplicate(save);
            let place = on_resume.place(body, suspend);
            body.place(again, place);
            slot.store(module, body, place, again.into());
        }
    }
    outcome
}
