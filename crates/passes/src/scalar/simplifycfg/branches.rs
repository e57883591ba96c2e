//! The rules for branches and switches whose outcome is known, wholly or in part.

use corolit_ir::{
    BinaryOp, Block, Const, Cursor, Inst, IntPredicate, Intrinsic, Op, Place, Type, Value,
};

use super::Simplifier;
use crate::scalar::dce::remove_trivially_dead;
use crate::scalar::fold;

impl Simplifier<'_> {
    /// Where a conditional branch or a switch goes when its operand is `value`.
    fn outcome(&self, terminator: Inst, value: Value) -> Option<Block> {
        self.module.as_signed(value)?;
        match (self.body.op(terminator), self.body.operands(terminator)) {
            (Op::Br, &[_, yes, no]) => if self.module.is_zero(value) { no } else { yes }.as_block(),
            (Op::Switch, &[_, default, ..]) => {
                let case = self.body.cases(terminator).find(|case| value == case.0.into());
                case.map(|case| case.1).or(default.as_block())
            }
            _ => None,
        }
    }

    pub fn is_dead_end(&self, block: Block) -> bool {
        self.body.op(self.body.first_non_phi(block)) == Op::Unreachable
    }

    fn switches_on_suspend(&self, switch: Inst) -> bool {
        let operand = self.body.operand(switch, 0).as_inst();
        operand
            .and_then(|inst| self.body.intrinsic(self.module, inst))
            .is_some_and(Intrinsic::is_suspend)
    }

    /// Folds a terminator by what it shows itself: a constant operand, or equal targets.
    pub fn fold_terminator(&mut self, block: Block) -> bool {
        let last = self.body.terminator(block);
        let target = match (self.body.op(last), self.body.operands(last)) {
            (Op::Br, &[_, yes, no]) if yes == no => yes.as_block(),
            (Op::Br | Op::Switch, &[value, _, ..]) => self.outcome(last, value),
            _ => None,
        };
        match target {
            Some(target) => self.jump(block, target),
            None => return self.body.op(last) == Op::Switch && self.fold_cases(block, last),
        }
        true
    }

    fn fold_cases(&mut self, block: Block, switch: Inst) -> bool {
        let (default, before) = (self.body.operand(switch, 1), self.body.operands(switch).len());
        self.retain_cases(switch, |_, target| target != default);
        let first = self.body.cases(switch).next();
        let default = default.as_block().expect("a switch has a default");
        let count = self.body.operands(switch).len();
        match first {
            None => self.jump(block, default),
            Some(_) if self.switches_on_suspend(switch) => return count != before,
            Some((_, only))
                if self.is_dead_end(default)
                    && self.body.cases(switch).all(|case| case.1 == only) =>
            {
                self.jump(block, only);
            }
            Some((case, target)) if count == 4 => {
                let value = self.body.operand(switch, 0);
                let mut cursor = Cursor::new(self.module, self.body, Place::Before(switch));
                let is_case = cursor.icmp(IntPredicate::Eq, value, case, "cond");
                self.rewrite(switch, Op::Br, &[is_case.into(), target.into(), default.into()]);
            }
            _ => return count != before,
        }
        true
    }

    /// Folds a terminator whose operand the only edge into its block has just tested.
    pub fn fold_decided(&mut self, block: Block) -> bool {
        let (body, last) = (&*self.body, self.body.terminator(block));
        let Some(edge) = body
            .single_predecessor(block)
            .filter(|&source| source != block)
            .and_then(|_| body.uses(block).find(|used| body.op(used.user).is_terminator()))
        else {
            return false;
        };
        let known = match body.op(edge.user) {
            Op::Br if edge.index > 0 => self.module.bool(edge.index == 1).into(),
            Op::Switch if edge.index > 1 => body.operand(edge.user, edge.index - 1),
            _ => return false,
        };
        let is_same = body.operand(edge.user, 0) == body.operand(last, 0);
        let target = self.outcome(last, known).filter(|_| is_same);
        target.map(|target| self.jump(block, target)).is_some()
    }

    /// Lets edges skip a block that only tests a phi, to which they bring a constant.
    pub fn thread(&mut self, block: Block) -> bool {
        let (body, last) = (&*self.body, self.body.terminator(block));
        let Some(phi) = body.first_inst(block).filter(|&phi| {
            body.op(phi) == Op::Phi
                && body.next(phi) == Some(last)
                && body.operand(last, 0) == phi.into()
                && body.uses(phi).nth(1).is_none()
                && !self.is_loop_header[block]
        }) else {
            return false;
        };
        let mut changed = false;
        for (value, source) in body.incoming(phi).collect::<Vec<_>>() {
            let branch = self.body.terminator(source);
            let is_plain = matches!(self.body.op(branch), Op::Br | Op::Switch | Op::Invoke(_));
            let Some(target) = self.outcome(last, value).filter(|&to| is_plain && to != block)
            else {
                continue;
            };
            let Some(index) = self.body.operands(branch).iter().position(|&to| to == block.into())
            else {
                continue;
            };
            // A block of its own keeps this edge apart from one that the source has already.
            let bypass =
                self.body.add_block(self.body.name_with(target, ".critedge"), Some(target));
            let jump = self.body.append_branch(bypass, target);
            self.body.set_location(jump, self.body.location(last));
            self.copy_edge(bypass, block, target);
            self.body.set_operand(branch, index, bypass);
            self.body.remove_phi_entries(block, source);
            changed = true;
        }
        if changed && self.body.operands(phi).len() == 2 {
            self.body.replace(phi, self.body.operand(phi, 0));
        }
        changed
    }

    pub fn narrow_switch(&mut self, block: Block) -> bool {
        let switch = self.body.terminator(block);
        !self.switches_on_suspend(switch)
            && (self.switch_on_select(block, switch)
                || self.remove_impossible_cases(switch)
                || (self.settings.switch_range_to_icmp && self.range_to_comparison(block, switch)))
    }

    fn remove_impossible_cases(&mut self, switch: Inst) -> bool {
        let Some(possible) =
            fold::possible_values(self.module, self.body, self.body.operand(switch, 0))
        else {
            return false;
        };
        let before = self.body.operands(switch).len();
        self.retain_cases(switch, |value, _| possible.iter().any(|&other| value == other.into()));
        self.body.operands(switch).len() != before
    }

    fn retain_cases(&mut self, switch: Inst, keep: impl Fn(Value, Value) -> bool) {
        let mut index = 2;
        while let [value, target, ..] = self.body.operands(switch)[index..] {
            if keep(value, target) { index += 2 } else { self.remove_case(switch, index + 1) }
        }
    }

    /// Replaces a switch with a branch to two of its targets.
    fn branch_instead(&mut self, block: Block, condition: Value, targets: [Block; 2]) {
        let switch = self.body.terminator(block);
        let mut others: Vec<Block> = self.body.successors(block).collect();
        for target in targets {
            let kept = others.iter().position(|&other| other == target);
            others.swap_remove(kept.expect("the target is a successor"));
        }
        let value = self.body.operand(switch, 0);
        self.rewrite(switch, Op::Br, &[condition, targets[0].into(), targets[1].into()]);
        remove_trivially_dead(self.module, self.body, value);
        others.into_iter().for_each(|other| self.drop_edge(block, other));
    }

    fn switch_on_select(&mut self, block: Block, switch: Inst) -> bool {
        let operand = self.body.operand(switch, 0).as_inst();
        let Some(select) = operand.filter(|&inst| self.body.op(inst) == Op::Select) else {
            return false;
        };
        match [1, 2].map(|index| self.outcome(switch, self.body.operand(select, index))) {
            [Some(yes), Some(no)] if yes == no => self.jump(block, yes),
            [Some(yes), Some(no)] => {
                self.branch_instead(block, self.body.operand(select, 0), [yes, no])
            }
            _ => return false,
        }
        true
    }

    /// A switch with two targets, one of which has a range of cases.
    fn range_to_comparison(&mut self, block: Block, switch: Inst) -> bool {
        let module = self.module;
        let cases: Vec<(Const, Block)> = self.body.cases(switch).collect();
        let default = self.body.successors(block).next().filter(|&to| !self.is_dead_end(to));
        let mut targets = default.into_iter().chain(cases.iter().map(|case| case.1));
        let Some(first) = targets.next() else { return false };
        let Some(second) = targets.find(|&target| target != first) else { return false };
        if targets.any(|target| target != first && target != second) {
            return false;
        }
        let range_of = |target: Block| {
            let own = cases.iter().filter(|case| case.1 == target && default != Some(target));
            let values: Vec<u64> = own.map(|case| module.as_u64(case.0)).collect::<Option<_>>()?;
            let (low, high) = (*values.iter().min()?, *values.iter().max()?);
            (high - low == values.len() as u64 - 1).then_some((low, values.len()))
        };
        let Some(((low, count), targets)) = [[first, second], [second, first]]
            .into_iter()
            .find_map(|targets| Some((range_of(targets[0])?, targets)))
        else {
            return false;
        };
        let mut value = self.body.operand(switch, 0);
        let ty: Type = self.body.type_of(module, value);
        let limit = module.int(ty, count as i128);
        if module.is_zero(limit) {
            self.jump(block, targets[0]);
            return true;
        }
        let name = self.body.name_with(value, ".off");
        let mut cursor = Cursor::new(module, self.body, Place::Before(switch));
        if low != 0 {
            value =
                cursor.binary(BinaryOp::Add, value, module.int(ty, -i128::from(low)), name).into();
        }
        let is_within = cursor.icmp(IntPredicate::Ult, value, limit, "switch");
        self.branch_instead(block, is_within.into(), targets);
        true
    }
}
