//! The rules that turn a branch around a few cheap instructions into `select`s.

use corolit_ir::{
    AttrKind, BinaryOp, Block, ConstKind, Cursor, Inst, IntPredicate, Op, Place, Release, TypeKind,
    Value,
};

use super::Simplifier;
use super::edges::Insts;

const MAX_HOISTED: usize = 4;
const MAX_COMBINED: usize = 2;
const MAX_SELECTS: usize = 3;

impl Simplifier<'_> {
    /// Whether an instruction is harmless where its result is not wanted.
    fn is_cheap(&self, inst: Inst) -> bool {
        use BinaryOp::*;
        match self.body.op(inst) {
            Op::Binary(op) => !matches!(op, UDiv | SDiv | URem | SRem | FDiv | FRem),
            op => matches!(op, Op::Cast(_) | Op::ICmp(_) | Op::FCmp(_) | Op::Gep(_) | Op::Select),
        }
    }

    /// For an edge from `head` to `first`: the block that ends its arm, and where that leads.
    fn arm(&self, head: Block, first: Block) -> (Block, Block) {
        let body = &*self.body;
        let last = body.terminator(first);
        let is_cheap = || {
            let mut insts = body.insts(first).take(MAX_HOISTED + 1);
            insts.find(|&inst| !self.is_cheap(inst)) == Some(last)
        };
        match (body.op(last), body.operands(last)) {
            (Op::Br, &[Value::Block(join)])
                if body.single_predecessor(first).is_some()
                    && !body.is_address_taken(first)
                    && is_cheap() =>
            {
                (first, join)
            }
            _ => (head, first),
        }
    }

    /// Makes one branch of two in a row that share a target: `if a && b`, or `if a || b`.
    pub fn combine_conditions(&mut self, block: Block) -> bool {
        let (module, body) = (self.module, &*self.body);
        let Some(head) = body.single_predecessor(block).filter(|_| self.may_speculate()) else {
            return false;
        };
        let (outer, inner) = (body.terminator(head), body.terminator(block));
        let (Op::Br, &[mut first, if_first, unless_first], &[Value::Inst(second), yes, no]) =
            (body.op(outer), body.operands(outer), body.operands(inner))
        else {
            return false;
        };
        let is_entered_on_true = if_first == block.into();
        let shared = if is_entered_on_true { unless_first } else { if_first };
        let is_and = shared == no;
        let (Value::Block(shared), Value::Block(other)) = (shared, if is_and { yes } else { no })
        else {
            return false;
        };
        let moved: Insts =
            body.insts(block).take_while(|&inst| inst != inner).take(MAX_COMBINED + 1).collect();
        let fits = (is_and || yes == shared.into())
            && ![head, other].contains(&block)
            && !body.is_address_taken(block)
            && !self.describes_loop(outer)
            && !self.describes_loop(inner)
            && moved.len() <= MAX_COMBINED
            && moved.contains(&second)
            && moved.iter().all(|&inst| self.is_cheap(inst))
            && body.phi_values(shared, head) == body.phi_values(shared, block);
        if !fits {
            return false;
        }

        if is_and != is_entered_on_true {
            first = self.negate(first, outer);
        }
        self.hoist(&moved, outer);
        let (second, decided) = (second.into(), module.bool(!is_and).into());
        let mut cursor = Cursor::new(module, self.body, Place::Before(outer));
        let (if_first, unless_first) = if is_and { (second, decided) } else { (decided, second) };
        let both = cursor.select(first, if_first, unless_first, "or.cond");
        self.rewrite(outer, Op::Br, &[both.into(), yes, no]);
        self.body.remove_phi_entries(shared, block);
        self.body.rename_edge(other, block, head);
        self.body.erase_block(block);
        true
    }

    /// The opposite of the condition of `branch`.
    fn negate(&mut self, condition: Value, branch: Inst) -> Value {
        use IntPredicate::*;
        const OPPOSITES: [[IntPredicate; 2]; 5] =
            [[Eq, Ne], [Ugt, Ule], [Uge, Ult], [Sgt, Sle], [Sge, Slt]];
        if let Value::Inst(test) = condition
            && let Op::ICmp(old) = self.body.op(test)
            && self.body.uses(test).nth(1).is_none()
            && self.body.records_of(test).is_empty()
            && let Some(pair) = OPPOSITES.iter().find(|pair| pair.contains(&old))
        {
            self.body.set_op(test, Op::ICmp(pair[usize::from(pair[0] == old)]));
            return condition;
        }
        let (name, all_ones) = (self.body.name_with(condition, ".not"), self.module.bool(true));
        Cursor::new(self.module, self.body, Place::Before(branch))
            .binary(BinaryOp::Xor, condition, all_ones, name)
            .into()
    }

    fn may_speculate(&self) -> bool {
        // A fuzzer learns from the branches that are taken.
        self.settings.speculate_blocks
            && !self.module.is_presplit_coroutine(self.function)
            && !self.module.function_has(self.function, AttrKind::OptForFuzzing)
    }

    /// Whether a `select` can choose a value, and evaluate it even when it does not.
    fn is_selectable(&self, value: Value) -> bool {
        let module = self.module;
        let kind = module.type_kind(self.body.type_of(module, value));
        // Up to LLVM 14, a constant expression may divide by zero.
        let is_expression = |constant| matches!(module.const_kind(constant), ConstKind::Expr(_));
        let may_trap =
            module.release() < Release::LLVM_15 && value.as_const().is_some_and(is_expression);
        !may_trap && !matches!(kind, TypeKind::X86Amx | TypeKind::Target { .. })
    }

    /// Whether a branch says something of its loop, which would be untrue of another branch.
    fn describes_loop(&self, branch: Inst) -> bool {
        self.module.attachment(self.body.attachments(branch), "llvm.loop").is_some()
    }

    fn hoist(&mut self, insts: &[Inst], branch: Inst) {
        for &inst in insts {
            self.body.place(inst, Place::Before(branch));
            self.body.set_location(inst, None);
        }
    }

    /// Speculates the arms that meet in `join`, if they are the only ways into it.
    pub fn speculate_into(&mut self, join: Block) -> bool {
        let body = &*self.body;
        let mut sources = body.predecessors(join);
        let (Some(_), Some(source), Some(_), None) =
            (body.phis(join).next(), sources.next(), sources.next(), sources.next())
        else {
            return false;
        };
        drop(sources);
        let is_arm = body.single_successor(source).is_some();
        let head = if is_arm { body.single_predecessor(source) } else { Some(source) };
        head.is_some_and(|head| self.speculate(head, Some(join)))
    }

    /// Speculates the arms of the branch in `head`. Unless they are all that enters `whole_join`,
    /// there must be only one, of one instruction at most.
    pub fn speculate(&mut self, head: Block, whole_join: Option<Block>) -> bool {
        let branch = self.body.terminator(head);
        let (Op::Br, &[condition, Value::Block(yes), Value::Block(no)]) =
            (self.body.op(branch), self.body.operands(branch))
        else {
            return false;
        };
        if !self.may_speculate() {
            return false;
        }
        let (arms, join) = match (self.arm(head, yes), self.arm(head, no)) {
            ((arm, join), _) if join == no && arm != head => ([arm, head], join),
            (_, (arm, join)) if join == yes && arm != head => ([head, arm], join),
            ((left, join), (right, other)) if join == other && left != right => {
                ([left, right], join)
            }
            _ => return false,
        };
        let body = &*self.body;
        let sides = || arms.into_iter().filter(|&arm| arm != head);
        let hoisted: Insts =
            sides().flat_map(|arm| body.insts(arm)).filter(|&i| self.is_cheap(i)).collect();
        let [if_yes, if_no] = arms.map(|arm| body.phi_values(join, arm));
        let choices: Vec<_> =
            if_yes.iter().zip(&if_no).map(|(yes, no)| (yes.0, yes.1, no.1)).collect();
        let selects = choices.iter().filter(|choice| choice.1 != choice.2).count();
        let fits = match whole_join {
            Some(whole) => {
                whole == join && hoisted.len() <= MAX_HOISTED && choices.len() <= MAX_SELECTS
            }
            None => sides().count() == 1 && hoisted.len() <= 1 && selects < MAX_SELECTS,
        };
        let can_select =
            choices.iter().all(|it| self.is_selectable(it.1) && self.is_selectable(it.2));
        if selects == 0 || join == head || !fits || !can_select {
            return false;
        }

        self.hoist(&hoisted, branch);
        arms.iter().for_each(|&arm| self.body.remove_phi_entries(join, arm));
        for (phi, yes, no) in choices {
            let mut value = yes;
            if yes != no {
                let mut cursor = Cursor::new(self.module, self.body, Place::Before(branch));
                let name = if whole_join.is_none() { "spec.select" } else { "" };
                value = cursor.select(condition, yes, no, name).into();
                if whole_join.is_some() {
                    self.body.take_name(value, phi);
                }
            }
            self.body.push_operands(phi, &[value, head.into()]);
        }
        self.rewrite(branch, Op::Br, &[join.into()]);
        arms.into_iter().filter(|&arm| arm != head).for_each(|arm| self.body.erase_block(arm));
        true
    }
}
