//! The rules for branches and switches whose outcome is known, wholly or in part. LLVM has them in
//! `ConstantFoldTerminator` and `SimplifyCFGOpt::simplifySwitch`.
//!
//! ```text
//! %k = select i1 %c, i8 0, i8 1
//! switch i8 %k, label %other [ i8 0, label %a     =>     br i1 %c, label %a, label %b
//!                              i8 1, label %b ]
//! ```

use corolit_ir::{
    BinaryOp, Block, CondBranch, Const, Cursor, Inst, IntPredicate, Intrinsic, Op, Place, Switch,
    Use, Value,
};
use rustc_hash::FxHashMap;

use super::Simplifier;
use crate::analysis::branches::{condition_of, constant_target, target_for};
use crate::scalar::dce::remove_trivially_dead;
use crate::scalar::fold;

/// The cases of a switch that lead to one block, if they are consecutive numbers.
struct CaseRange {
    low: u64,
    count: usize,
}

impl Simplifier<'_> {
    /// Where a conditional branch or a switch goes when its condition is `value`.
    fn outcome(&self, terminator: Inst, value: Value) -> Option<Block> {
        target_for(self.module, self.body, terminator, self.module.as_signed(value)?)
    }

    pub fn is_dead_end(&self, block: Block) -> bool {
        self.body.op(self.body.first_non_phi(block)) == Op::Unreachable
    }

    fn is_suspend(&self, value: Value) -> bool {
        let intrinsic = value.as_inst().and_then(|inst| self.body.intrinsic(self.module, inst));
        intrinsic.is_some_and(Intrinsic::is_suspend)
    }

    /// Folds a terminator by what it shows itself: a constant operand, or equal targets.
    pub fn fold_terminator(&mut self, block: Block) -> bool {
        let last = self.body.terminator(block);
        let target = match self.body.as_cond_branch(last) {
            Some(branch) if branch.if_true == branch.if_false => Some(branch.if_true),
            _ => constant_target(self.module, self.body, last),
        };
        if let Some(target) = target {
            self.jump(block, target);
            return true;
        }
        self.body.op(last) == Op::Switch && self.fold_cases(block, last)
    }

    fn fold_cases(&mut self, block: Block, switch: Inst) -> bool {
        let Some(Switch { default, .. }) = self.body.as_switch(switch) else { return false };
        let removed_some = self.retain_cases(switch, |_, target| target != default);
        // Losing an edge can replace a phi, and the condition may be one.
        let Some(Switch { condition, .. }) = self.body.as_switch(switch) else { return true };
        match self.body.case(switch, 0) {
            None => self.jump(block, default),
            Some(_) if self.is_suspend(condition) => return removed_some,
            Some((_, only))
                if self.is_dead_end(default)
                    && self.body.cases(switch).all(|(_, to)| to == only) =>
            {
                self.jump(block, only);
            }
            Some((value, target)) if self.body.case_count(switch) == 1 => {
                let mut cursor = Cursor::new(self.module, self.body, Place::Before(switch));
                let is_case = cursor.icmp(IntPredicate::Eq, condition, value, "cond");
                self.rewrite_to_branch(
                    switch,
                    CondBranch { condition: is_case.into(), if_true: target, if_false: default },
                );
            }
            _ => return removed_some,
        }
        true
    }

    /// Folds a terminator whose condition the only edge into its block has just tested.
    pub fn fold_decided(&mut self, block: Block) -> bool {
        let Some(target) = self.decided_target(block) else { return false };
        self.jump(block, target);
        true
    }

    fn decided_target(&self, block: Block) -> Option<Block> {
        let (body, last) = (&*self.body, self.body.terminator(block));
        let source = body.single_predecessor(block).filter(|&source| source != block)?;
        let test = body.terminator(source);
        if condition_of(body, test)? != condition_of(body, last)? {
            return None;
        }
        let known = match body.as_cond_branch(test) {
            Some(branch) => self.module.bool(branch.if_true == block),
            None => {
                let edge = body.uses(block).find(|used| used.user == test)?;
                body.case(test, body.case_position(edge)?)?.0
            }
        };
        self.outcome(last, known.into())
    }

    /// The phi of a block that does nothing but branch on it.
    fn tested_phi(&self, block: Block) -> Option<Inst> {
        let (body, last) = (&*self.body, self.body.terminator(block));
        let phi = body.phis(block).next()?;
        let is_only_tested = body.next(phi) == Some(last)
            && condition_of(body, last) == Some(phi.into())
            && body.uses(phi).nth(1).is_none();
        (is_only_tested && !self.is_loop_header[block]).then_some(phi)
    }

    /// Lets edges skip a block that only tests a phi, to which they bring a constant.
    pub fn thread(&mut self, block: Block) -> bool {
        let Some(phi) = self.tested_phi(block) else { return false };
        let (body, last) = (&*self.body, self.body.terminator(block));
        // With a search for each edge, a large switch after many edges would take quadratic time.
        let switch = body.as_switch(last);
        let cases: FxHashMap<Const, Block> = switch.iter().flat_map(|_| body.cases(last)).collect();
        let mut edges: FxHashMap<Block, Vec<Use>> = FxHashMap::default();
        for edge in body.uses(block) {
            if matches!(body.op(edge.user), Op::Br | Op::Switch | Op::Invoke(_)) {
                edges.entry(body.block_of(edge.user)).or_default().push(edge);
            }
        }

        let mut changed = false;
        for (value, source) in body.incoming(phi).collect::<Vec<_>>() {
            let target = match (switch, value) {
                (Some(switch), Value::Const(value)) if self.module.as_signed(value).is_some() => {
                    Some(cases.get(&value).copied().unwrap_or(switch.default))
                }
                _ => self.outcome(last, value),
            };
            let Some(target) = target.filter(|&target| target != block) else { continue };
            let Some(edge) = edges.get_mut(&source).and_then(Vec::pop) else { continue };
            // A block of its own keeps this edge apart from one that the source has already.
            let bypass =
                self.body.add_block(self.body.name_with(target, ".critedge"), Some(target));
            let jump = self.body.append_branch(bypass, target);
            self.body.set_location(jump, self.body.location(last));
            self.copy_edge(bypass, block, target);
            self.body.set_operand(edge.user, edge.index, bypass);
            self.body.remove_phi_entries(block, source);
            changed = true;
        }
        let first = self.body.incoming(phi).next();
        if changed
            && self.body.incoming_count(phi) == 1
            && let Some((value, _)) = first
        {
            self.body.replace(phi, value);
        }
        changed
    }

    pub fn narrow_switch(&mut self, block: Block) -> bool {
        let inst = self.body.terminator(block);
        let Some(switch) = self.body.as_switch(inst) else { return false };
        !self.is_suspend(switch.condition)
            && (self.switch_on_select(inst, switch)
                || self.remove_impossible_cases(inst, switch)
                || (self.settings.switch_range_to_icmp && self.range_to_comparison(inst, switch)))
    }

    fn remove_impossible_cases(&mut self, inst: Inst, switch: Switch) -> bool {
        fold::possible_values(self.module, self.body, switch.condition)
            .is_some_and(|possible| self.retain_cases(inst, |value, _| possible.contains(&value)))
    }

    /// Returns whether it has removed a case.
    fn retain_cases(&mut self, switch: Inst, keep: impl Fn(Const, Block) -> bool) -> bool {
        let (before, mut position) = (self.body.case_count(switch), 0);
        while let Some((value, target)) = self.body.case(switch, position) {
            if keep(value, target) {
                position += 1;
            } else {
                self.remove_case(switch, position);
            }
        }
        self.body.case_count(switch) < before
    }

    /// Replaces a switch with a branch to two of its targets.
    fn branch_instead(&mut self, inst: Inst, switch: Switch, branch: CondBranch) {
        let block = self.body.block_of(inst);
        let mut others: Vec<Block> = self.body.successors(block).collect();
        for target in [branch.if_true, branch.if_false] {
            let kept = others.iter().position(|&other| other == target);
            others.swap_remove(kept.expect("the target is a successor"));
        }
        self.rewrite_to_branch(inst, branch);
        remove_trivially_dead(self.module, self.body, switch.condition);
        others.into_iter().for_each(|other| self.drop_edge(block, other));
    }

    fn switch_on_select(&mut self, inst: Inst, switch: Switch) -> bool {
        let Some(select) = switch.condition.as_inst().and_then(|it| self.body.as_select(it)) else {
            return false;
        };
        let targets = self.outcome(inst, select.if_true).zip(self.outcome(inst, select.if_false));
        let Some((if_true, if_false)) = targets else { return false };
        if if_true == if_false {
            self.jump(self.body.block_of(inst), if_true);
        } else {
            self.branch_instead(
                inst,
                switch,
                CondBranch { condition: select.condition, if_true, if_false },
            );
        }
        true
    }

    /// A switch with two targets, one of which has a range of cases.
    fn range_to_comparison(&mut self, inst: Inst, switch: Switch) -> bool {
        let module = self.module;
        let default = Some(switch.default).filter(|&default| !self.is_dead_end(default));
        let Some((first, second)) = self.two_targets(inst, default) else { return false };
        let range_to =
            |target| if default == Some(target) { None } else { self.case_range(inst, target) };
        let (range, inside, outside) = match (range_to(first), range_to(second)) {
            (Some(range), _) => (range, first, second),
            (_, Some(range)) => (range, second, first),
            _ => return false,
        };
        let ty = self.body.type_of(module, switch.condition);
        let limit = module.int(ty, range.count as i128);
        // The count has wrapped, so the range is all that there is.
        if module.is_zero(limit) {
            self.jump(self.body.block_of(inst), inside);
            return true;
        }
        let (mut offset, name) = (switch.condition, self.body.name_with(switch.condition, ".off"));
        let mut cursor = Cursor::new(module, self.body, Place::Before(inst));
        if range.low != 0 {
            offset = cursor
                .binary(BinaryOp::Add, offset, module.int(ty, -i128::from(range.low)), name)
                .into();
        }
        let condition = cursor.icmp(IntPredicate::Ult, offset, limit, "switch").into();
        self.branch_instead(
            inst,
            switch,
            CondBranch { condition, if_true: inside, if_false: outside },
        );
        true
    }

    /// The targets of `default` and of the cases, if there are just two.
    fn two_targets(&self, switch: Inst, default: Option<Block>) -> Option<(Block, Block)> {
        let mut targets =
            default.into_iter().chain(self.body.cases(switch).map(|(_, target)| target));
        let first = targets.next()?;
        let second = targets.find(|&target| target != first)?;
        targets.all(|target| target == first || target == second).then_some((first, second))
    }

    fn case_range(&self, switch: Inst, target: Block) -> Option<CaseRange> {
        let own = self.body.cases(switch).filter(|&(_, to)| to == target);
        let values: Vec<u64> =
            own.map(|(value, _)| self.module.as_u64(value)).collect::<Option<_>>()?;
        let (low, high) = (*values.iter().min()?, *values.iter().max()?);
        (high - low == values.len() as u64 - 1).then_some(CaseRange { low, count: values.len() })
    }
}
