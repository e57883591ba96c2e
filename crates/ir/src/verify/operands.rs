//! The rules on the number and the types of each instruction's operands.

use smallvec::{SmallVec, smallvec};

use super::{Verdict, Verifier, require};
use crate::{Call, CallConv, CastOp, Inst, Op, Tail, Type, TypeKind, Value};

impl Verifier<'_> {
    pub fn operands(&self, inst: Inst) -> Verdict {
        let (module, body) = (self.module, self.body);
        let (op, result, operands) = (body.op(inst), body.result_type(inst), body.operands(inst));
        let mut types: SmallVec<[Type; 8]> = smallvec![Type::VOID; operands.len()];
        for (ty, &operand) in types.iter_mut().zip(operands) {
            *ty = self.type_if_intact(operand).ok_or("an operand has been deleted")?;
        }
        let labels_from =
            |first: usize| operands[first..].iter().all(|target| target.as_block().is_some());
        let is_op = |value: Value, wanted: fn(Op) -> bool| {
            value.as_inst().is_some_and(|pad| wanted(body.op(pad)))
        };
        let is_parent = |value: Value| {
            !value.is_local() || is_op(value, |op| matches!(op, Op::CatchPad | Op::CleanupPad))
        };
        match (op, &types[..]) {
            (Op::Ret, [] | [_]) => {
                let expected = module.signature(module[self.function].ty).result;
                require(
                    *types.first().unwrap_or(&Type::VOID) == expected,
                    "the function returns another type",
                )
            }
            (Op::Br, [_]) => require(labels_from(0), "the target must be a block"),
            (Op::Br, &[condition, _, _]) => require(
                condition == Type::I1 && labels_from(1),
                "a branch takes an i1 and two blocks",
            ),
            (Op::Switch, [_, _, ..]) => self.switch(inst, &types),
            (Op::IndirectBr, [address, ..]) => require(
                module.is_pointer(*address) && labels_from(1),
                "indirectbr takes a pointer and blocks",
            ),
            (Op::Unreachable | Op::Fence(_), []) | (Op::Resume | Op::VaArg, [_]) => Ok(()),
            (Op::CleanupRet, [_] | [_, _]) => require(
                is_op(operands[0], |op| op == Op::CleanupPad),
                "cleanupret must leave a cleanuppad",
            ),
            (Op::CatchRet, [_, _]) => require(
                is_op(operands[0], |op| op == Op::CatchPad),
                "catchret must leave a catchpad",
            ),
            (Op::CatchPad, [_, ..]) => require(
                is_op(operands[0], |op| matches!(op, Op::CatchSwitch(_))),
                "a catchpad must be within a catchswitch",
            ),
            (Op::CleanupPad | Op::CatchSwitch(_), [_, ..]) => {
                require(is_parent(operands[0]), "the parent must be a pad or 'none'")
            }
            (Op::LandingPad, _) => require(
                !operands.iter().any(|clause| clause.is_local()),
                "a clause must be a constant",
            ),
            (Op::Call(call) | Op::Invoke(call) | Op::CallBr(call), [_, ..]) => {
                self.call(inst, call, &types)
            }
            (Op::Alloca(ty, _), &[count]) => require(
                module.is_sized(ty) && module.int_bits(count).is_some(),
                "alloca takes a sized type and an integer",
            ),
            (Op::Load(_), &[address]) => self.access(address, result),
            (Op::Store(_), &[value, address]) | (Op::AtomicRmw(..), &[address, value]) => {
                self.access(address, value)
            }
            (Op::CmpXchg(..), &[address, old, new]) => {
                require(old == new, "both values must have one type").and(self.access(address, old))
            }
            (Op::Phi, _) => {
                require(result != Type::TOKEN, "a phi cannot merge tokens")?;
                require(
                    types.chunks(2).all(|pair| pair == [result, Type::LABEL]),
                    "an incoming value has another type",
                )?;
                require(
                    body.incoming(inst).count() * 2 == types.len(),
                    "a phi's values must come from blocks",
                )
            }
            _ => {
                let computed = module.pure_result_type(op, operands, &types, Some(result))?;
                require(computed == result, "the result has the wrong type")
            }
        }
    }

    #[inline]
    fn type_if_intact(&self, operand: Value) -> Option<Type> {
        let (module, body) = (self.module, self.body);
        match operand {
            Value::Inst(inst) => body.contains(inst).then(|| body.result_type(inst)),
            Value::Block(block) => body.contains_block(block).then_some(Type::LABEL),
            Value::Const(value) => module.is_intact(value).then(|| module.const_type(value)),
            _ => Some(body.type_of(module, operand)),
        }
    }

    fn access(&self, address: Type, value: Type) -> Verdict {
        let TypeKind::Ptr { pointee, .. } = *self.module.type_kind(address) else {
            return Err("the address must be a pointer");
        };
        require(
            pointee.is_none_or(|pointee| pointee == value),
            "the address points to another type",
        )?;
        require(self.module.is_sized(value), "this type cannot be in memory")
    }

    fn switch(&self, inst: Inst, types: &[Type]) -> Verdict {
        let fits = self.module.int_bits(types[0]).is_some()
            && types.chunks(2).all(|pair| pair == [types[0], Type::LABEL]);
        let mut cases: SmallVec<[_; 8]> = self.body.cases(inst).map(|(value, _)| value).collect();
        let is_whole =
            cases.len() * 2 + 2 == types.len() && self.body.operand(inst, 1).as_block().is_some();
        require(
            fits && is_whole,
            "the cases must be constants of the integer type that is switched on",
        )?;
        cases.sort_unstable();
        require(cases.windows(2).all(|pair| pair[0] != pair[1]), "a case appears twice")
    }

    fn call(&self, inst: Inst, call: Call, types: &[Type]) -> Verdict {
        let signature = self.module.signature(call.ty);
        let args = types.get(1..=call.arg_count as usize).ok_or("an argument is missing")?;
        require(self.module.is_pointer(types[0]), "the callee must be a pointer")?;
        let count_fits = args.len() == signature.params.len()
            || (signature.variadic && args.len() > signature.params.len());
        let types_fit = signature
            .params
            .iter()
            .zip(args)
            .all(|(&param, &arg)| param == arg || param == Type::METADATA);
        require(count_fits && types_fit, "the arguments do not fit the function's type")?;
        require(signature.result == self.body.result_type(inst), "the result has the wrong type")?;
        self.intrinsic_call(inst, args)?;
        if signature.result == Type::TOKEN {
            let callee = self.module.as_global(self.body.operand(inst, 0));
            let is_intrinsic =
                callee.is_some_and(|callee| self.module.global_name(callee).starts_with(b"llvm."));
            require(is_intrinsic, "only an intrinsic can return a token")?;
        }
        if call.tail == Some(Tail::Must) { self.must_tail(inst, call) } else { Ok(()) }
    }

    fn must_tail(&self, inst: Inst, call: Call) -> Verdict {
        let (module, body) = (self.module, self.body);
        let (mut result, mut next) = (Value::from(inst), body.next(inst));
        if let Some(cast) = next
            .filter(|&n| body.op(n) == Op::Cast(CastOp::BitCast) && body.operands(n) == [result])
        {
            (result, next) = (cast.into(), body.next(cast));
        }
        let passes_on = |ret| {
            body.operands(ret).iter().all(|&value| value == result || module.is_undefined(value))
        };
        require(
            next.is_some_and(|ret| body.op(ret) == Op::Ret && passes_on(ret)),
            "a musttail call must be followed by a return of its result",
        )?;

        let (caller, callee) =
            (module.signature(module[self.function].ty), module.signature(call.ty));
        require(
            call.convention == module.function(self.function).convention,
            "a musttail call must have its caller's convention",
        )?;
        let agree = |a: &Type, b: &Type| {
            a == b
                || (module.is_pointer(*a) && module.address_space(*a) == module.address_space(*b))
        };
        let params_are_free = matches!(call.convention, CallConv::TAIL | CallConv::SWIFT_TAIL)
            || module
                .as_global(body.operand(inst, 0))
                .is_some_and(|f| module.global_name(f).starts_with(b"llvm."));
        let params_agree = caller.params.len() == callee.params.len()
            && caller.params.iter().zip(&callee.params).all(|(a, b)| agree(a, b));
        let agrees = caller.variadic == callee.variadic && agree(&caller.result, &callee.result);
        require(
            agrees && (params_are_free || params_agree),
            "a musttail call must have its caller's signature",
        )
    }
}
