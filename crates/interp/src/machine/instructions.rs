//! One step of the machine: what each instruction means, in every case.

use corolit_ir::{Body, Flags, Inst, IntPredicate, Op, RmwOp, Type, Value};

use super::{Activation, Args, Machine};
use crate::arithmetic::{Typed, evaluate, functions};
use crate::code::{Action, Extent};
use crate::memory::{Kind, Life};
use crate::stop::Result;
use crate::value::{Origin, Pointer, Val};

/// The operand of a `catchpad` that is the object to fill in, under Microsoft's personality.
const CATCH_OBJECT: usize = 3;

impl Machine<'_> {
    pub(super) fn step(&mut self) -> Result {
        let &mut Activation { body, code, at: inst, .. } = self.top();
        let step = code.step(inst);
        let mut args = std::mem::take(&mut self.spare_operands);
        args.clear();
        for &(operand, ty) in code.operands(step) {
            args.push((self.value(operand)?, ty));
        }
        let outcome = match (step.action, body.op(inst)) {
            (Action::Alloca { element, is_marked, is_transient }, _) => {
                self.alloca(element, args[0].0.size()?, is_marked, is_transient)
            }
            (Action::Intrinsic(known), Op::Call(call) | Op::Invoke(call))
                if known.is_coroutine() || known.is_lifetime_marker() =>
            {
                let site = self.call_site(call);
                self.known_intrinsic(known, Args(&args[1..=call.arg_count as usize]), site)
            }
            (Action::EmptyAssembly(tied), _) => self.complete(args[tied].0.clone()),
            (Action::Assembly, _) => unsupported!("inline assembly"),
            (_, Op::Call(call) | Op::Invoke(call)) => self.call_from(call, &args),
            (_, op) if op.is_terminator() => self.terminate(body, inst, &args),
            _ => self.execute(body, inst, &args),
        };
        self.spare_operands = args;
        outcome
    }

    fn terminate(&mut self, body: &Body, inst: Inst, args: &[Typed]) -> Result {
        let operands = body.operands(inst);
        let block = |index: usize| operands[index].as_block().expect("the module is verified");
        if matches!(body.op(inst), Op::Br | Op::Switch) && args[0].0.is_open() {
            self.doubt("a branch depends on a value that is not specified");
        }
        match body.op(inst) {
            Op::Ret => {
                let (function, result) = (self.top().function, args.first());
                if let Some(result) = result {
                    self.check_claims(self.module.function_attributes(function).result, result);
                }
                self.leave(result.map_or(Val::VOID, |result| result.0.clone()))
            }
            Op::Br if operands.len() == 1 => self.jump(block(0)),
            Op::Br => {
                let condition = args[0].0.defined("the condition of a branch")?;
                self.jump(block(if condition != 0 { 1 } else { 2 }))
            }
            Op::Switch => {
                let value = &args[0].0;
                let bits = value.defined("the condition of a switch")?;
                for (case, target) in body.cases(inst) {
                    let is_match = match (self.constant(case)?, value) {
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
                let address = args[0].0.pointer()?;
                match self.memory.resolve(address).map(|(object, _)| self.memory[object].kind) {
                    Some(Kind::Label(function, to))
                        if function == self.top().function
                            && operands.contains(&Value::Block(to)) =>
                    {
                        self.jump(to)
                    }
                    _ => undefined!("an indirect branch to none of its targets"),
                }
            }
            Op::Unreachable => undefined!("`unreachable` is reached"),
            Op::CatchSwitch(_) | Op::CatchRet => self.jump(block(1)),
            Op::CleanupRet if operands.len() > 1 => self.jump(block(1)),
            Op::CleanupRet => self.unwind_from_caller(args[0].0.pointer()?),
            Op::Resume => self.unwind_from_caller(args[0].0.member(0).pointer()?),
            Op::CallBr(call) if self.world.is_some() => {
                let args = &args[1..=call.arg_count as usize];
                let (result, choice) = self.call_assembly(args, body.result_type(inst))?;
                let register = self.top().code.step(inst).result;
                self.top().registers[register] = result;
                let targets: Vec<_> = body.successors(body.block_of(inst)).collect();
                self.jump(targets[choice as usize % targets.len()])
            }
            op => unsupported!("`{}`", op.keyword()),
        }
    }

    fn execute(&mut self, body: &Body, inst: Inst, args: &[Typed]) -> Result {
        let ty = body.result_type(inst);
        let result = match body.op(inst) {
            Op::LandingPad => return self.land(args, body.flags(inst).contains(Flags::CLEANUP)),
            Op::CatchPad => self.catch_into(args.get(CATCH_OBJECT))?,
            Op::CleanupPad => self.runtime.exceptions.in_flight.into(),
            Op::Alloca(..) => unsupported!("a scalable vector"),
            Op::ICmp(_) if args.iter().any(|it| self.memory.has_moved(it.0.scalar().origin)) => {
                let moved = [self.as_moved(&args[0])?, self.as_moved(&args[1])?];
                evaluate(self.module, body.op(inst), Flags::empty(), ty, &moved)?
            }
            Op::Load(access) => self.load(args[0].0.pointer()?, ty, access.align.bytes())?,
            Op::Store(access) => {
                self.store(args[1].0.pointer()?, &args[0], access.align.bytes())?;
                self.note_stored(&args[0].0);
                Val::VOID
            }
            Op::Fence(_) => Val::VOID,
            Op::CmpXchg(access, _) => {
                let (at, align) = (args[0].0.pointer()?, access.align.bytes());
                let old = self.load(at, args[1].1, align)?;
                let (test, both) =
                    (Op::ICmp(IntPredicate::Eq), [(old.clone(), args[1].1), args[1].clone()]);
                let is_equal = evaluate(self.module, test, Flags::empty(), Type::I1, &both)?;
                let is_equal = is_equal.defined("what a `cmpxchg` compares")? != 0;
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
            Op::VaArg => self.va_arg(args[0].0.pointer()?, ty)?,
            op => evaluate(self.module, op, body.flags(inst), ty, args)?,
        };
        self.check_instruction(body, inst, args, &result);
        self.complete(result)
    }

    /// A pointer to a promise stands for its place in the frame, even one that was made before.
    fn as_moved(&self, (pointer, ty): &Typed) -> Result<Typed> {
        match pointer.is_defined() {
            true => Ok((self.memory.with_origin(pointer.pointer()?).into(), *ty)),
            false => Ok((pointer.clone(), *ty)),
        }
    }

    fn modify(&self, op: RmwOp, args: [Typed; 2]) -> Result<Val> {
        if op == RmwOp::Xchg {
            return Ok(args[1].0.clone());
        }
        match functions::apply(self.module, op.keyword(), args[0].1, &args)? {
            Some(result) => Ok(result),
            None => unsupported!("`atomicrmw {}`", op.keyword()),
        }
    }

    fn alloca(
        &mut self,
        element: Extent,
        count: u64,
        is_marked: bool,
        is_transient: bool,
    ) -> Result {
        let local = self.allocate_local(element.size.saturating_mul(count), element.align)?;
        if is_marked {
            self.memory[local.origin].life = Life::Dormant;
        }
        if is_transient {
            self.locals().pop();
            self.top().transient_locals.push(local.origin);
        }
        self.complete(local.into())
    }

    /// Makes an object that ends with the running function, or with its coroutine.
    pub(super) fn allocate_local(&mut self, size: u64, align: u64) -> Result<Pointer> {
        let kind = self.kind_of_local();
        let local = self.allocate(kind, size, align)?;
        self.locals().push(local.origin);
        Ok(local)
    }

    pub(super) fn kind_of_local(&mut self) -> Kind {
        let is_coroutine = self.top().code.is_unsplit;
        Kind::Stack((!is_coroutine).then_some(self.stack.len() as u32 - 1))
    }

    pub(super) fn locals(&mut self) -> &mut Vec<Origin> {
        match self.top().part {
            Some(part) => &mut self.coroutines[part.coroutine].locals,
            None => &mut self.top().locals,
        }
    }
}
