//! Calls and returns.

use corolit_ir::{AttrKind, AttrList, Call, CallConv, Global, Inst, Tail, Type};

use super::{Activation, Args, Machine};
use crate::arithmetic::Typed;
use crate::code::{Action, Extent, Register};
use crate::memory::Kind;
use crate::stop::{Result, Stop};
use crate::value::{Origin, Pointer, Val};
use crate::verify::Reading;

/// How many sets of registers are kept for later calls.
const SPARE_REGISTERS: usize = 32;

/// What a callee may need to know of its call.
#[derive(Clone, Copy)]
pub struct CallSite {
    pub result: Type,
    pub attrs: AttrList,
    pub is_invoke: bool,
    pub(super) tail: Option<Tail>,
    /// `None` for a call that the interpreter makes by itself.
    convention: Option<CallConv>,
}

impl CallSite {
    pub fn plain(result: Type) -> Self {
        Self { result, attrs: AttrList::EMPTY, is_invoke: false, tail: None, convention: None }
    }
}

impl<'m> Machine<'m> {
    /// That of the running instruction.
    #[inline]
    pub(super) fn call_site(&mut self, call: Call) -> CallSite {
        let &mut Activation { body, code, at, .. } = self.top();
        CallSite {
            result: body.result_type(at),
            attrs: call.attrs,
            convention: Some(call.convention)
                .filter(|_| !matches!(code.step(at).action, Action::Intrinsic(_))),
            is_invoke: code.step(at).next.is_none(),
            // The locals of a coroutine are not on the stack.
            tail: call.tail.filter(|_| !code.is_unsplit),
        }
    }

    pub(super) fn call_from(&mut self, call: Call, operands: &[Typed]) -> Result {
        let (module, args) = (self.module, &operands[1..=call.arg_count as usize]);
        for (index, (value, _)) in args.iter().enumerate() {
            if value.word().is_some_and(|word| word.undefined != 0)
                && module.has_attr(module.attributes(call.attrs).param(index), AttrKind::NoUndef)
            {
                undefined!("a `noundef` argument is undef or poison");
            }
        }
        if call.attrs != AttrList::EMPTY {
            for (index, arg) in args.iter().enumerate() {
                let attrs = module.attributes(call.attrs).param(index);
                self.check_claims(attrs, arg);
                if module.has_attr(attrs, AttrKind::InAlloca)
                    && !self.is_on_own_stack(arg.0.pointer()?)
                {
                    undefined!("an `inalloca` block is not on the stack");
                }
            }
        }
        let (callee, site) = (operands[0].0.pointer()?, self.call_site(call));
        match self.lend_locals(args)? {
            Some(args) => self.call(callee, &args, site),
            None => self.call(callee, args, site),
        }
    }

    /// Whether a pointer is into a local of the running function.
    pub(super) fn is_on_own_stack(&mut self, pointer: Pointer) -> bool {
        let own = self.kind_of_local();
        self.memory.resolve(pointer).is_some_and(|(object, _)| self.memory[object].kind == own)
    }

    fn check_convention(&self, callee: Global, site: CallSite) -> Result {
        let own = self.module.function(callee).convention;
        let Some(used) = site.convention.filter(|&used| used != own) else { return Ok(()) };
        // The source has called it through an intrinsic, whose convention the lowering chooses.
        let name = self.module.global_name(callee);
        let is_handmade =
            self.world.as_ref().is_some_and(|it| it.conventions.handmade_parts.contains(name));
        if !is_handmade || ![own, used].iter().all(|&it| it == CallConv::C || it == CallConv::FAST)
        {
            undefined!("a call has another convention than {}", self.module.display_global(callee));
        }
        Ok(())
    }

    /// Starts a call. Its result goes to [`Self::deliver`], now or later.
    pub(super) fn call(&mut self, callee: Pointer, args: &[Typed], site: CallSite) -> Result {
        let is_function = |&(object, offset): &(Origin, u64)| {
            offset == 0 || matches!(self.memory[object].kind, Kind::Foreign(_))
        };
        let Some((object, _)) = self.memory.resolve(callee).filter(is_function) else {
            undefined!("a call of {}", if callee.is_null() { "null" } else { "no function" });
        };
        let kind = self.memory[object].kind;
        if let Kind::Function(function) = kind {
            if self.module.body(function).is_some() {
                self.check_convention(function, site)?;
                return self.enter(function, args, site);
            }
            if let Some(name) = self.module.global_name(function).strip_prefix(b"llvm.") {
                return self.intrinsic(function, name, Args(args), site);
            }
        }
        self.leave_for(site.tail);
        let result = match kind {
            Kind::Continuation { coroutine, destroys } => {
                return self.continue_coroutine(object, coroutine, destroys, args);
            }
            Kind::Noop => Some(Val::VOID),
            Kind::Function(function) => self.call_external(function, Args(args), site)?,
            Kind::Builtin(index) => Some(self.call_builtin(index, Args(args), site.result)?),
            Kind::Foreign(_) => self.call_world(None, args, site)?,
            _ => undefined!("a call of no function"),
        };
        match result {
            Some(result) => self.deliver(result),
            None => self.throw_from_call(),
        }
    }

    /// Puts the caller's locals out of reach, as a tail call does.
    pub(super) fn leave_for(&mut self, tail: Option<Tail>) {
        match (tail, self.memory.in_tail_call.last_mut()) {
            (Some(Tail::Must), _) => self.pop(),
            (Some(Tail::May), Some(in_tail_call)) => *in_tail_call = true,
            _ => {}
        }
    }

    fn enter(&mut self, function: Global, args: &[Typed], site: CallSite) -> Result {
        let code = self.program.code(function);
        let Some((fixed, variadic)) = args.split_at_checked(code.copied_params.len()) else {
            undefined!("too few arguments for {}", self.module.display_global(function));
        };
        let mut registers = self.spare_registers.pop().unwrap_or_default();
        registers.resize_with(code.registers, || Val::VOID);
        let mut copies = Vec::new();
        for (index, arg @ (value, _)) in fixed.iter().enumerate() {
            self.check_claims(self.module.function_attributes(function).param(index), arg);
            registers[Register::of_argument(index)] = match code.copied_params[index] {
                None => value.clone(),
                Some(Extent { size, align }) => {
                    let copy = self.allocate(Kind::Stack(None), size, align)?;
                    self.invent(value.pointer()?, size, Reading::Bytes)?;
                    self.memory.copy(copy, value.pointer()?, size)?;
                    copies.push(copy.origin);
                    copy.into()
                }
            };
        }
        let (attrs, mut area) = (self.module.attributes(site.attrs), Vec::new());
        for (arg, index) in variadic.iter().zip(fixed.len()..) {
            self.pass_variadic(&mut area, arg, attrs.param(index))?;
        }
        self.leave_for(site.tail);
        self.push(function, code.first, registers)?;
        for &copy in &copies {
            self.memory[copy].kind = self.kind_of_local();
        }
        (self.top().locals, self.top().variadic_area) = (copies, area);
        Ok(())
    }

    pub(super) fn push(&mut self, function: Global, at: Inst, registers: Vec<Val>) -> Result {
        if self.stack.len() >= self.limits.max_depth {
            return Err(Stop::StackOverflow);
        }
        // Nearly the room that the stack would take, were each function as large as this one.
        self.memory.check_room((self.stack.len() * registers.len()) as u64)?;
        self.memory.in_tail_call.push(false);
        self.stack.push(Activation {
            function,
            body: self.module.body(function).expect("the function is defined"),
            code: self.program.code(function),
            at,
            registers,
            locals: Vec::new(),
            transient_locals: Vec::new(),
            variadic_area: Vec::new(),
            part: None,
            loans: Vec::new(),
            is_elided: false,
            awaits_handle: false,
        });
        Ok(())
    }

    /// Ends the running activation.
    pub(super) fn pop(&mut self) {
        self.end_part();
        while let Some(local) =
            self.top().locals.pop().or_else(|| self.top().transient_locals.pop())
        {
            self.release(local);
        }
        let mut registers = std::mem::take(&mut self.top().registers);
        if registers.capacity() > 0 && self.spare_registers.len() < SPARE_REGISTERS {
            registers.clear();
            self.spare_registers.push(registers);
        }
        self.stack.truncate(self.stack.len() - 1);
        self.memory.in_tail_call.pop();
    }

    pub(super) fn leave(&mut self, result: Val) -> Result {
        self.pop();
        self.deliver(result)
    }

    /// Hands a result to whoever made the pending call.
    pub(super) fn deliver(&mut self, result: Val) -> Result {
        if self.is_at_floor() {
            self.returned = Some(result);
            Ok(())
        } else if self.end_call() {
            self.transfer_to(result.pointer()?)
        } else {
            self.check_result(&result);
            self.complete(result)
        }
    }

    /// Notes that the pending call is over, and returns whether it was to give a handle.
    pub(super) fn end_call(&mut self) -> bool {
        self.memory.in_tail_call[self.stack.len() - 1] = false;
        std::mem::take(&mut self.top().awaits_handle)
    }
}
