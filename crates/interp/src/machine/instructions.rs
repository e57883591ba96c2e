//! One step of the machine.

use corolit_ir::{BinaryOp, Body, Flags, Inst, Op, RmwOp, Type, Value};

use super::Machine;
use crate::arithmetic::{Typed, evaluate};
use crate::memory::{Kind, Life};
use crate::stop::Result;
use crate::value::{Origin, Pointer, Val};

impl Machine<'_> {
    pub(super) fn step(&mut self) -> Result {
        let (body, inst) = (self.top().body, self.top().at);
        let (op, operands) = (body.op(inst), body.operands(inst));
        let block = |index: usize| operands[index].as_block().expect("the module is verified");
        match op {
            Op::Br if operands.len() == 1 => self.jump(block(0)),
            Op::Br => {
                let condition = self.value(operands[0])?.defined("the condition of a branch")?;
                self.jump(block(if condition != 0 { 1 } else { 2 }))
            }
            Op::Switch => {
                let value = self.value(operands[0])?;
                let bits = value.defined("the condition of a switch")?;
                for (case, target) in body.cases(inst) {
                    let is_match = match (self.constant(case)?, &value) {
                        (Val::Wide(case), Val::Wide(value)) => case == *value,
                        (case, _) => case.scalar().bits == bits,
                    };
                    if is_match {
                        return self.jump(target);
                    }
                }
                self.jump(block(1))
            }
            Op::IndirectBr => {
                let address = self.value(operands[0])?.pointer()?;
                match self.memory.resolve(address).map(|(object, _)| self.memory[object].kind) {
                    Some(Kind::Label(to)) if operands.contains(&Value::Block(to)) => self.jump(to),
                    _ => undefined!("an indirect branch to none of its targets"),
                }
            }
            Op::Unreachable => undefined!("`unreachable` is reached"),
            Op::CallBr(_) => unsupported!("`callbr`"),
            Op::CatchSwitch(_) | Op::CatchRet => self.jump(block(1)),
            Op::CleanupRet if operands.len() > 1 => self.jump(block(1)),
            _ => {
                let mut args = std::mem::take(&mut self.spare_operands);
                args.clear();
                for &operand in operands {
                    args.push((self.value(operand)?, body.type_of(self.module, operand)));
                }
                let outcome = self.execute(body, inst, &args);
                self.spare_operands = args;
                outcome
            }
        }
    }

    fn execute(&mut self, body: &Body, inst: Inst, args: &[Typed]) -> Result {
        let ty = body.result_type(inst);
        let result = match body.op(inst) {
            Op::Ret => return self.leave(args.first().map_or(Val::VOID, |arg| arg.0.clone())),
            Op::Call(call) | Op::Invoke(call) => return self.call_from(body, inst, call, args),
            Op::Resume => return self.unwind_from_caller(args[0].0.member(0).pointer()?),
            Op::CleanupRet => return self.unwind_from_caller(args[0].0.pointer()?),
            Op::LandingPad => return self.land(args, body.flags(inst).contains(Flags::CLEANUP)),
            Op::CatchPad | Op::CleanupPad => self.runtime.in_flight.into(),
            Op::Alloca(element, align) => {
                if self.module.is_scalable(element) {
                    unsupported!("a scalable vector");
                }
                let size = self.module.alloc_size(element).saturating_mul(args[0].0.size()?);
                let local = self.allocate_local(size, align.bytes())?;
                if self.program.marked_locals.contains(&(self.top().function, inst)) {
                    self.memory[local.origin].life = Life::Dormant;
                }
                if self.program.transient_locals[self.top().function].contains(&inst) {
                    self.locals().pop();
                    self.top().transient_locals.push(local.origin);
                }
                local.into()
            }
            Op::Load(access) => self.load(args[0].0.pointer()?, ty, access.align.bytes())?,
            Op::Store(access) => {
                self.store(args[1].0.pointer()?, &args[0], access.align.bytes())?;
                Val::VOID
            }
            Op::Fence(_) => Val::VOID,
            Op::CmpXchg(access, _) => {
                let (at, align) = (args[0].0.pointer()?, access.align.bytes());
                let old = self.load(at, args[1].1, align)?;
                let is_equal = old.defined("an atomic")? == args[1].0.defined("an atomic")?;
                if is_equal {
                    self.store(at, &args[2], align)?;
                }
                Val::from_iter([old, is_equal.into()])
            }
            Op::AtomicRmw(op, access) => {
                let (at, align) = (args[0].0.pointer()?, access.align.bytes());
                let old = self.load(at, ty, align)?;
                let new = self.modify(op, [(old.clone(), ty), args[1].clone()])?;
                self.store(at, &(new, ty), align)?;
                old
            }
            Op::VaArg => self.next_variadic(args[0].0.pointer()?, ty)?,
            op => evaluate(self.module, op, body.flags(inst), ty, args)?,
        };
        self.complete(result)
    }

    fn modify(&self, op: RmwOp, args: [Typed; 2]) -> Result<Val> {
        let ty: Type = args[0].1;
        let binary =
            |op, args: &[_]| evaluate(self.module, Op::Binary(op), Flags::empty(), ty, args);
        let name = match op {
            RmwOp::Xchg => return Ok(args[1].0.clone()),
            RmwOp::Nand => {
                let both = binary(BinaryOp::And, &args)?;
                return binary(BinaryOp::Xor, &[(both, ty), (Val::int(u128::MAX), ty)]);
            }
            RmwOp::Max => "smax",
            RmwOp::Min => "smin",
            RmwOp::USubSat => "usub.sat",
            _ => op.keyword(),
        };
        match self.combine(name, ty, &args)? {
            Some(result) => Ok(result),
            None => unsupported!("`atomicrmw {name}`"),
        }
    }

    /// Makes an object that ends with the running function, or with its coroutine.
    pub(super) fn allocate_local(&mut self, size: u64, align: u64) -> Result<Pointer> {
        let is_coroutine = self.program.is_unsplit[self.top().function];
        let owner = (!is_coroutine).then_some(self.stack.len() as u32 - 1);
        let local = self.allocate(Kind::Stack(owner), size, align)?;
        self.locals().push(local.origin);
        Ok(local)
    }

    pub(super) fn locals(&mut self) -> &mut Vec<Origin> {
        match self.top().part {
            Some(part) => &mut self.coroutines[part.coroutine].locals,
            None => &mut self.top().locals,
        }
    }
}
