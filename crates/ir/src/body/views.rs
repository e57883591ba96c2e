//! The operands of instructions by their meaning, so that a pass need not know their order.

use super::{Block, Body, Inst, Use, Value};
use crate::{Call, CastOp, Const, ConstKind, Global, Intrinsic, Module, Op, TypeKind};

/// The operands of a conditional `br`.
#[derive(Clone, Copy, Debug)]
#[allow(missing_docs, reason = "the fields are as in the text format")]
pub struct CondBranch {
    pub condition: Value,
    pub if_true: Block,
    pub if_false: Block,
}

/// The operands of a `switch`, other than its [cases](Body::cases).
#[derive(Clone, Copy, Debug)]
#[allow(missing_docs, reason = "the fields are as in the text format")]
pub struct Switch {
    pub condition: Value,
    pub default: Block,
}

/// The operands of a `select`.
#[derive(Clone, Copy, Debug)]
#[allow(missing_docs, reason = "the fields are as in the text format")]
pub struct Select {
    pub condition: Value,
    pub if_true: Value,
    pub if_false: Value,
}

/// The operands of a `store`.
#[derive(Clone, Copy, Debug)]
#[allow(missing_docs, reason = "the fields are as in the text format")]
pub struct Store {
    pub value: Value,
    pub address: Value,
}

/// Instructions of one kind. Each view is `None` for any other.
impl Body {
    /// The target of an unconditional `br`.
    #[inline]
    pub fn as_jump(&self, inst: Inst) -> Option<Block> {
        match (self.op(inst), self.operands(inst)) {
            (Op::Br, &[Value::Block(target)]) => Some(target),
            _ => None,
        }
    }

    /// A conditional `br`.
    #[inline]
    pub fn as_cond_branch(&self, inst: Inst) -> Option<CondBranch> {
        match (self.op(inst), self.operands(inst)) {
            (Op::Br, &[condition, Value::Block(if_true), Value::Block(if_false)]) => {
                Some(CondBranch { condition, if_true, if_false })
            }
            _ => None,
        }
    }

    /// A `switch`.
    #[inline]
    pub fn as_switch(&self, inst: Inst) -> Option<Switch> {
        match (self.op(inst), self.operands(inst)) {
            (Op::Switch, &[condition, Value::Block(default), ..]) => {
                Some(Switch { condition, default })
            }
            _ => None,
        }
    }

    /// A `select`.
    #[inline]
    pub fn as_select(&self, inst: Inst) -> Option<Select> {
        match (self.op(inst), self.operands(inst)) {
            (Op::Select, &[condition, if_true, if_false]) => {
                Some(Select { condition, if_true, if_false })
            }
            _ => None,
        }
    }

    /// A `store`.
    #[inline]
    pub fn as_store(&self, inst: Inst) -> Option<Store> {
        match (self.op(inst), self.operands(inst)) {
            (Op::Store(_), &[value, address]) => Some(Store { value, address }),
            _ => None,
        }
    }

    /// Whether an operand is the address of a `load` or a `store`.
    #[inline]
    pub fn is_accessed_address(&self, used: Use) -> bool {
        matches!((self.op(used.user), used.index), (Op::Load(_), 0) | (Op::Store(_), 1))
    }
}

/// Calls: `call`, `invoke` and `callbr`.
impl Body {
    /// The function that an instruction calls, if it names one and calls it with its own type.
    #[inline]
    pub fn direct_callee(&self, module: &Module, inst: Inst) -> Option<Global> {
        let call = self.op(inst).as_call()?;
        self.named_callee(module, inst).filter(|&callee| module[callee].ty == call.ty)
    }

    #[inline]
    fn named_callee(&self, module: &Module, call: Inst) -> Option<Global> {
        match *module.const_kind(self.operands(call).first()?.as_const()?) {
            ConstKind::Global(global) if module.as_function(global).is_some() => Some(global),
            _ => None,
        }
    }

    /// The intrinsic that an instruction calls.
    #[inline]
    pub fn intrinsic(&self, module: &Module, inst: Inst) -> Option<Intrinsic> {
        let is_call = matches!(self.inst(inst).op, Op::Call(_) | Op::Invoke(_) | Op::CallBr(_));
        let callee = if is_call { self.operands(inst).first()?.as_const()? } else { return None };
        module.intrinsic_at(callee)
    }

    /// The arguments of a call. Argument `i` is operand `i + 1`. Empty for other instructions.
    #[inline]
    pub fn call_args(&self, call: Inst) -> &[Value] {
        let count = self.op(call).as_call().map(|call| call.arg_count as usize);
        count.and_then(|count| self.operands(call).get(1..=count)).unwrap_or_default()
    }

    /// What a call calls.
    #[inline]
    pub fn callee(&self, call: Inst) -> Value {
        self.operand(call, 0)
    }

    /// Changes one argument of a call.
    pub fn set_call_arg(&mut self, call: Inst, position: usize, value: impl Into<Value>) {
        self.set_operand(call, position + 1, value);
    }

    /// Which argument of its call an operand is, if it is one.
    #[inline]
    pub fn arg_position(&self, used: Use) -> Option<usize> {
        used.index.checked_sub(1).filter(|&position| position < self.call_args(used.user).len())
    }

    /// Where an `invoke` goes when its callee returns.
    pub fn normal_target(&self, invoke: Inst) -> Option<Block> {
        match (self.op(invoke), self.operands(invoke)) {
            (Op::Invoke(_), &[.., normal, _]) => normal.as_block(),
            _ => None,
        }
    }

    /// Changes that. The caller sees to the phis.
    pub fn set_normal_target(&mut self, invoke: Inst, target: Block) {
        self.set_operand(invoke, self.operands(invoke).len() - 2, target);
    }

    /// The tag and the operands of each operand bundle of a call.
    pub fn call_bundles<'a>(
        &'a self,
        module: &'a Module,
        call: Inst,
    ) -> impl Iterator<Item = (&'a [u8], &'a [Value])> {
        let bundles = self.op(call).as_call().map_or(&[][..], |call| module.bundles(call.bundles));
        let mut start = 1 + self.call_args(call).len();
        bundles.iter().map(move |&(tag, len)| {
            start += len as usize;
            (module.text(tag), &self.operands(call)[start - len as usize..start])
        })
    }

    /// Changes the details of a call.
    pub fn edit_call(&mut self, inst: Inst, edit: impl FnOnce(&mut Call)) {
        if let Op::Call(call) | Op::Invoke(call) | Op::CallBr(call) = &mut self.inst_mut(inst).op {
            edit(call);
        }
    }
}

/// Phis and switches.
impl Body {
    /// Whether an instruction is a phi.
    #[inline]
    pub(crate) fn is_phi(&self, inst: Inst) -> bool {
        matches!(self.inst(inst).op, Op::Phi)
    }

    /// The phis of a block.
    pub fn phis(&self, block: Block) -> impl Iterator<Item = Inst> {
        self.insts(block).take_while(|&inst| self.is_phi(inst))
    }

    /// The first instruction of a block that is not a phi.
    pub fn first_non_phi(&self, block: Block) -> Inst {
        let first = self.insts(block).find(|&inst| !self.is_phi(inst));
        first.expect("the block has a terminator")
    }

    /// The first instruction of a block before which any code may go: after the phis and the
    /// pad. The block of a `catchswitch` has none.
    pub fn first_insertion_point(&self, block: Block) -> Option<Inst> {
        let first = self.first_non_phi(block);
        if self.op(first).is_pad() { self.next(first) } else { Some(first) }
    }

    /// Each value of a phi, with the block that it comes from.
    pub fn incoming(&self, phi: Inst) -> impl DoubleEndedIterator<Item = (Value, Block)> {
        self.operands(phi).chunks_exact(2).filter_map(|pair| Some((pair[0], pair[1].as_block()?)))
    }

    /// The value that a phi has when control comes from `block`.
    pub fn incoming_from(&self, phi: Inst, block: Block) -> Option<Value> {
        self.incoming(phi).find(|&(_, from)| from == block).map(|(value, _)| value)
    }

    /// How many entries a phi has.
    pub fn incoming_count(&self, phi: Inst) -> usize {
        self.operands(phi).len() / 2
    }

    /// Adds an entry to a phi.
    pub fn add_incoming(&mut self, phi: Inst, value: impl Into<Value>, from: Block) {
        self.push_operands(phi, &[value.into(), from.into()]);
    }

    /// How many cases a switch has, besides the default.
    pub fn case_count(&self, switch: Inst) -> usize {
        self.operands(switch).len() / 2 - 1
    }

    /// One case of a switch, by its position.
    pub fn case(&self, switch: Inst, position: usize) -> Option<(Const, Block)> {
        match *self.operands(switch).get(2 + 2 * position..)? {
            [Value::Const(value), Value::Block(target), ..] => Some((value, target)),
            _ => None,
        }
    }

    /// The position of the case that an operand belongs to, if its user is a switch.
    pub fn case_position(&self, used: Use) -> Option<usize> {
        if self.op(used.user) == Op::Switch { (used.index / 2).checked_sub(1) } else { None }
    }

    /// Removes a case, and puts the last one in its place. The caller sees to the phis.
    pub fn swap_remove_case(&mut self, switch: Inst, position: usize) {
        let (start, last) = (2 + 2 * position, self.operands(switch).len() - 2);
        if start != last {
            self.set_operand(switch, start, self.operand(switch, last));
            self.set_operand(switch, start + 1, self.operand(switch, last + 1));
        }
        self.truncate_operands(switch, last);
    }

    /// Each case of a switch but the default.
    pub fn cases(&self, switch: Inst) -> impl DoubleEndedIterator<Item = (Const, Block)> {
        let pairs = self.operands(switch)[2..].chunks_exact(2);
        pairs.filter_map(|pair| Some((pair[0].as_const()?, pair[1].as_block()?)))
    }

    /// The block in which an operand is needed: for a phi, the one that the value comes from.
    pub fn block_of_use(&self, used: Use) -> Block {
        let incoming = self.is_phi(used.user).then(|| self.operand(used.user, used.index | 1));
        incoming.and_then(Value::as_block).unwrap_or_else(|| self.block_of(used.user))
    }
}

/// Addresses.
impl Body {
    /// The bytes that an `alloca` takes, if that is a constant.
    pub fn alloca_size(&self, module: &Module, alloca: Inst) -> Option<u64> {
        let Op::Alloca(ty, _) = self.op(alloca) else { return None };
        let count = module.as_u64(self.operand(alloca, 0)).filter(|_| !module.is_scalable(ty))?;
        Some(module.alloc_size(ty).saturating_mul(count))
    }

    /// The value without the casts and all-zero `getelementptr`s around it.
    pub fn strip_pointer_casts(&self, module: &Module, mut value: Value) -> Value {
        // Unreachable code may define a value by itself.
        for _ in 0..self.inst_capacity() {
            let Value::Inst(inst) = value else { break };
            match self.op(inst) {
                Op::Cast(CastOp::BitCast | CastOp::AddrSpaceCast) => {}
                Op::Gep(_) if self.operands(inst)[1..].iter().all(|&i| module.is_zero(i)) => {}
                _ => break,
            }
            value = self.operand(inst, 0);
        }
        value
    }

    /// The bytes that a `getelementptr` adds to its base, if that is a constant.
    pub fn constant_gep_offset(&self, module: &Module, gep: Inst) -> Option<i64> {
        let Op::Gep(source) = self.op(gep) else { return None };
        let (mut ty, mut offset) = (source, 0_i64);
        for (position, &index) in self.operands(gep)[1..].iter().enumerate() {
            let index = i64::try_from(module.as_signed(index)?).ok()?;
            let step = match module.structural_kind(ty) {
                TypeKind::Struct { fields, .. } if position > 0 => {
                    let field_offset = *module.field_offsets(ty).get(index as usize)?;
                    ty = fields[index as usize];
                    i64::try_from(field_offset).ok()?
                }
                _ => {
                    ty = if position > 0 { module.element_type(ty, 0)? } else { ty };
                    i64::try_from(module.alloc_size(ty)).ok()?.checked_mul(index)?
                }
            };
            offset = offset.checked_add(step)?;
        }
        Some(offset).filter(|&offset| offset == 0 || !module.is_scalable(source))
    }
}
