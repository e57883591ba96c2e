//! The rules for code that cannot run, or cannot run without undefined behaviour. LLVM has them in
//! `markAliveBlocks` and `SimplifyCFGOpt::simplifyUnreachable`.
//!
//! ```text
//! call void @abort() noreturn     =>     call void @abort() noreturn
//! br label %next                         unreachable
//! ```

use corolit_ir::{
    Attr, AttrKind, Block, Flags, IdMap, Inst, Intrinsic, Op, Place, Tail, Type, Value,
};

use super::Simplifier;
use crate::analysis::exceptions::catches_hardware_faults;

impl Simplifier<'_> {
    /// Walks from the entry, ends each path where it must end, and deletes what is not reached.
    pub fn cut_dead_paths(&mut self) -> bool {
        let mut changed = false;
        let mut seen: IdMap<Block, bool> = IdMap::default();
        let mut pending = vec![self.body.entry()];
        while let Some(block) = pending.pop() {
            let first_dead = self.body.insts(block).find_map(|inst| self.first_dead(inst));
            if let Some(first) = first_dead.filter(|&first| self.body.op(first) != Op::Unreachable)
            {
                self.end_at(first);
                changed = true;
            }
            changed |= self.trim_invoke(block) | self.fold_terminator(block);
            let is_new = |&target: &Block| !std::mem::replace(&mut seen[target], true);
            pending.extend(self.body.successors(block).filter(is_new));
        }
        let entry = self.body.entry();
        let dead: Vec<Block> = self.body.blocks().filter(|&b| !seen[b] && b != entry).collect();
        for &block in &dead {
            for target in self.body.successors(block).filter(|&to| seen[to]).collect::<Vec<_>>() {
                self.drop_edge(block, target);
            }
        }
        for &block in &dead {
            while let Some(last) = self.body.last_inst(block) {
                self.body.erase_with_poison(self.module, last);
            }
            self.body.erase_block(block);
        }
        changed || !dead.is_empty()
    }

    fn is_invalid_address(&self, address: Value) -> bool {
        let module = self.module;
        module.is_undefined(address)
            || (module.is_zero(address)
                && self.body.type_of(module, address) == Type::PTR
                && !module.function_has(self.function, AttrKind::NullPointerIsValid))
    }

    /// Where the block stops running, if `inst` shows that it does.
    fn first_dead(&self, inst: Inst) -> Option<Inst> {
        let (module, body) = (self.module, &*self.body);
        let is_undefined = match (body.op(inst), body.operands(inst)) {
            (Op::Store(_), &[_, address]) => {
                !body.flags(inst).contains(Flags::VOLATILE) && self.is_invalid_address(address)
            }
            (Op::Call(_) | Op::Invoke(_), &[callee, ..]) if self.is_invalid_address(callee) => true,
            (Op::Call(call), _) => match (body.intrinsic(module, inst), body.call_args(inst)) {
                (Some(Intrinsic::Assume), &[holds]) => module.is_zero(holds),
                (known, _) => {
                    let never_returns = known == Some(Intrinsic::Trap)
                        || body.call_has(module, inst, AttrKind::NoReturn);
                    let may_cut = never_returns && call.tail != Some(Tail::Must);
                    return if may_cut { body.next(inst) } else { None };
                }
            },
            _ => false,
        };
        is_undefined.then_some(inst)
    }

    /// Takes away the edges that an invoke's attributes rule out.
    fn trim_invoke(&mut self, block: Block) -> bool {
        let (module, invoke) = (self.module, self.body.terminator(block));
        let Some(normal) = self.body.normal_target(invoke) else { return false };
        let never_returns =
            self.body.call_has(module, invoke, AttrKind::NoReturn) && !self.is_dead_end(normal);
        if never_returns {
            let end =
                self.body.add_block(self.body.name_with(normal, ".unreachable"), Some(normal));
            let unreachable = self.body.create(Op::Unreachable, Type::VOID, &[]);
            self.body.place(unreachable, Place::End(end));
            self.body.set_normal_target(invoke, end);
            self.drop_edge(block, normal);
        }
        let never_throws = !self.body.may_unwind(module, invoke)
            && !catches_hardware_faults(module, self.function);
        if never_throws {
            self.drop_unwind_edge(block);
        }
        never_returns || never_throws
    }

    /// Whether control always goes on to the next instruction. A coroutine intrinsic may stand for
    /// a return.
    fn always_continues(&self, inst: Inst) -> bool {
        let (module, body) = (self.module, &*self.body);
        match (body.op(inst), body.intrinsic(module, inst)) {
            (_, Some(Intrinsic::Memcpy | Intrinsic::Memmove | Intrinsic::Memset)) => {
                body.call_args(inst).last().is_some_and(|&is_volatile| module.is_zero(is_volatile))
            }
            (_, Some(intrinsic)) => !intrinsic.is_coroutine() && intrinsic.will_return(),
            (Op::Call(_), _) => {
                !body.may_unwind(module, inst) && body.call_has(module, inst, AttrKind::WillReturn)
            }
            (op, _) => !op.is_pad() && !body.flags(inst).contains(Flags::VOLATILE),
        }
    }

    /// Deletes what must lead to an `unreachable`, and then the edges that do.
    pub fn avoid_dead_end(&mut self, block: Block) -> bool {
        let end = self.body.terminator(block);
        let mut changed = false;
        while let Some(inst) = self.body.previous(end).filter(|&inst| self.always_continues(inst)) {
            self.body.erase_with_poison(self.module, inst);
            changed = true;
        }
        if !self.body.previous(end).is_none_or(|inst| self.only_cleans_up(inst)) {
            return changed;
        }
        let edges = self.body.users(block).filter(|&user| self.body.op(user).is_terminator());
        let mut branches: Vec<Inst> = edges.collect();
        branches.dedup();
        for branch in branches {
            changed |= self.body.contains(branch) && self.avoid_edges(branch, block);
        }
        self.delete_if_orphaned(block) || changed
    }

    fn avoid_edges(&mut self, branch: Inst, dead_end: Block) -> bool {
        let (module, source) = (self.module, self.body.block_of(branch));
        let unwinds_there = self.body.unwind_target(branch) == Some(dead_end);
        match self.body.op(branch) {
            Op::Br => {
                let other = self.body.successors(source).find(|&target| target != dead_end);
                match other {
                    Some(other) => self.jump(source, other),
                    None => self.end_at(branch),
                }
            }
            Op::Switch => {
                let uses = self.body.uses(dead_end).filter(|used| used.user == branch);
                let mut cases: Vec<usize> =
                    uses.filter_map(|used| self.body.case_position(used)).collect();
                cases.sort_unstable();
                cases.iter().rev().for_each(|&position| self.remove_case(branch, position));
                return !cases.is_empty();
            }
            Op::Invoke(call) if unwinds_there => {
                self.drop_unwind_edge(source);
                let attrs = module.edit_attributes(call.attrs, |attributes| {
                    let no_unwind = [Attr::Flag(AttrKind::NoUnwind)];
                    attributes.function = module.with_attrs(attributes.function, no_unwind);
                });
                self.body.edit_call(branch, |call| call.attrs = attrs);
            }
            Op::CleanupRet if unwinds_there => self.end_at(branch),
            _ => return false,
        }
        true
    }
}
