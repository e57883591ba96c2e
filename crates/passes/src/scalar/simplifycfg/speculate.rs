//! The rules that turn a branch around a few cheap instructions into `select`s. LLVM has them in
//! `foldTwoEntryPHINode`, `speculativelyExecuteBB` and `foldBranchToCommonDest`.
//!
//! ```text
//!   br i1 %c, label %then, label %join
//! then:                                            %y = add i32 %x, 1
//!   %y = add i32 %x, 1                       =>    %r = select i1 %c, i32 %y, i32 %x
//!   br label %join
//! join:
//!   %r = phi i32 [ %y, %then ], [ %x, %head ]
//! ```

use corolit_ir::{
    AttrKind, BinaryOp, Block, CondBranch, ConstKind, Cursor, Inst, Op, Place, Release, TypeKind,
    Value,
};

use super::Simplifier;
use super::edges::{Blocks, Insts};

const MAX_HOISTED: usize = 4;
const MAX_COMBINED: usize = 2;
const MAX_SELECTS: usize = 3;

/// One side of a conditional branch.
#[derive(Clone, Copy)]
struct Arm {
    /// The block of cheap instructions on this side, or the branch's own if there is none.
    last: Block,
    /// Where that leads.
    join: Block,
}

/// What a phi gets from each arm.
struct Choice {
    phi: Inst,
    if_true: Value,
    if_false: Value,
}

impl Simplifier<'_> {
    /// Whether an instruction is harmless where its result is not wanted.
    fn is_cheap(&self, inst: Inst) -> bool {
        use BinaryOp::*;
        match self.body.op(inst) {
            Op::Binary(op) => !matches!(op, UDiv | SDiv | URem | SRem | FDiv | FRem),
            op => matches!(op, Op::Cast(_) | Op::ICmp(_) | Op::FCmp(_) | Op::Gep(_) | Op::Select),
        }
    }

    /// The arm that starts with the edge from `head` to `first`.
    fn arm(&self, head: Block, first: Block) -> Arm {
        let body = &*self.body;
        let last = body.terminator(first);
        let is_cheap = || {
            let mut insts = body.insts(first).take(MAX_HOISTED + 1);
            insts.find(|&inst| !self.is_cheap(inst)) == Some(last)
        };
        match body.as_jump(last) {
            Some(join)
                if body.single_predecessor(first).is_some()
                    && !body.is_address_taken(first)
                    && is_cheap() =>
            {
                Arm { last: first, join }
            }
            _ => Arm { last: head, join: first },
        }
    }

    /// Makes one branch of two in a row that share a target: `if a && b`, or `if a || b`.
    pub fn combine_conditions(&mut self, block: Block) -> bool {
        let (module, body) = (self.module, &*self.body);
        let Some(head) = body.single_predecessor(block) else { return false };
        let (outer, inner) = (body.terminator(head), body.terminator(block));
        let (Some(first), Some(second)) = (body.as_cond_branch(outer), body.as_cond_branch(inner))
        else {
            return false;
        };
        let is_entered_on_true = first.if_true == block;
        let shared = if is_entered_on_true { first.if_false } else { first.if_true };
        let is_and = shared == second.if_false;
        let other = if is_and { second.if_true } else { second.if_false };
        let moved: Insts =
            body.insts(block).take_while(|&inst| inst != inner).take(MAX_COMBINED + 1).collect();
        let fits = (is_and || shared == second.if_true)
            && self.may_speculate()
            && ![head, other].contains(&block)
            && !body.is_address_taken(block)
            && !self.describes_loop(outer)
            && !self.describes_loop(inner)
            && moved.len() <= MAX_COMBINED
            && moved.iter().any(|&inst| second.condition == inst.into())
            && moved.iter().all(|&inst| self.is_cheap(inst))
            && body.phi_values(shared, head) == body.phi_values(shared, block);
        if !fits {
            return false;
        }

        let mut condition = first.condition;
        if is_and != is_entered_on_true {
            condition = self.negate(condition, outer);
        }
        self.hoist(&moved, outer);
        // A `select` and not an `and`, since the second condition may be poison when the first decides.
        let mut cursor = Cursor::new(module, self.body, Place::Before(outer));
        let both = if is_and {
            cursor.select(condition, second.condition, module.bool(false).into(), "or.cond")
        } else {
            cursor.select(condition, module.bool(true).into(), second.condition, "or.cond")
        };
        self.rewrite_to_branch(outer, CondBranch { condition: both.into(), ..second });
        self.body.remove_phi_entries(shared, block);
        self.body.rename_edge(other, block, head);
        self.body.erase_block(block);
        true
    }

    /// The opposite of the condition of `branch`.
    fn negate(&mut self, condition: Value, branch: Inst) -> Value {
        if let Value::Inst(test) = condition
            && let Op::ICmp(old) = self.body.op(test)
            && self.body.uses(test).nth(1).is_none()
            && self.body.records_of(test).is_empty()
        {
            self.body.set_op(test, Op::ICmp(old.inverse()));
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
        let Some(CondBranch { condition, if_true, if_false }) = self.body.as_cond_branch(branch)
        else {
            return false;
        };
        if !self.may_speculate() {
            return false;
        }
        let (left, right) = (self.arm(head, if_true), self.arm(head, if_false));
        let (arms, join) = if left.join == if_false && left.last != head {
            ([left.last, head], left.join)
        } else if right.join == if_true && right.last != head {
            ([head, right.last], right.join)
        } else if left.join == right.join && left.last != right.last {
            ([left.last, right.last], left.join)
        } else {
            return false;
        };
        let body = &*self.body;
        let sides: Blocks = arms.into_iter().filter(|&arm| arm != head).collect();
        let hoisted: Insts =
            sides.iter().flat_map(|&arm| body.insts(arm)).filter(|&it| self.is_cheap(it)).collect();
        let [when_true, when_false] = arms.map(|arm| body.phi_values(join, arm));
        let pairs = when_true.into_iter().zip(when_false);
        let choices: Vec<Choice> = pairs
            .map(|((phi, if_true), (_, if_false))| Choice { phi, if_true, if_false })
            .collect();
        let selects = choices.iter().filter(|choice| choice.if_true != choice.if_false).count();
        let fits = match whole_join {
            Some(whole) => {
                whole == join && hoisted.len() <= MAX_HOISTED && choices.len() <= MAX_SELECTS
            }
            None => sides.len() == 1 && hoisted.len() <= 1 && selects < MAX_SELECTS,
        };
        let can_select =
            |it: &Choice| self.is_selectable(it.if_true) && self.is_selectable(it.if_false);
        if selects == 0 || join == head || !fits || !choices.iter().all(can_select) {
            return false;
        }

        self.hoist(&hoisted, branch);
        arms.iter().for_each(|&arm| self.body.remove_phi_entries(join, arm));
        for Choice { phi, if_true, if_false } in choices {
            let mut value = if_true;
            if if_true != if_false {
                let mut cursor = Cursor::new(self.module, self.body, Place::Before(branch));
                let name = if whole_join.is_none() { "spec.select" } else { "" };
                value = cursor.select(condition, if_true, if_false, name).into();
                if whole_join.is_some() {
                    self.body.take_name(value, phi);
                }
            }
            self.body.add_incoming(phi, value, head);
        }
        self.rewrite(branch, Op::Br, &[join.into()]);
        sides.into_iter().for_each(|arm| self.body.erase_block(arm));
        true
    }
}
