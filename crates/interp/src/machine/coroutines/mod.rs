//! The meaning of a coroutine that has not been split.
//!
//! Its registers and locals stay with the interpreter, so nothing here decides what a frame would
//! hold. Continuing it starts a new activation from the registers of the last one. Only what the
//! ABI makes public is in the program's memory: a frame's two function pointers, and its promise.

mod continuations;
mod loans;
mod switched;

use corolit_ir::{AttrKind, Global, Inst, Intrinsic, Type};
use rustc_hash::FxHashSet;

pub use loans::Loan;

use super::{Args, CallSite, Machine};
use crate::arithmetic::Typed;
use crate::code::{Extent, Register};
use crate::memory::{Kind, Life, Site};
use crate::program::intrinsic_calls;
use crate::runtime::{UNKNOWN_ALIGN, UNKNOWN_SIZE};
use crate::stop::Result;
use crate::value::{Origin, Pointer, Val};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Abi {
    Switch,
    /// With the prototype of its continuations.
    Retcon {
        prototype: Option<Global>,
        once: bool,
    },
    Async,
}

enum State {
    Running,
    /// Past a `llvm.coro.save`: it can be continued, but the activation at `depth` still runs.
    Saved {
        suspend: Inst,
        depth: usize,
    },
    Suspended {
        suspend: Inst,
        registers: Vec<Val>,
    },
    Finished,
}

pub struct Coroutine {
    pub function: Global,
    pub abi: Abi,
    /// Its frame, its buffer or its context.
    pub handle: Pointer,
    /// What `llvm.coro.begin` was given.
    memory: Pointer,
    /// The offset of the promise in the frame, and its size.
    pub promise: Option<(u64, u64)>,
    pub(super) locals: Vec<Origin>,
    /// In the async ABI, the continuation of its last suspend and the function that maps that
    /// continuation's context to its own.
    pub awaiting: Option<(Pointer, Pointer)>,
    loans: Vec<Loan>,
    state: State,
    /// How often it has been continued.
    turn: u64,
    activations: u32,
}

/// Which coroutine an activation belongs to, and which of its turns it is. The ramp is turn 0.
#[derive(Clone, Copy)]
pub struct Part {
    pub(super) coroutine: u32,
    turn: u64,
}

#[derive(Default)]
pub struct Coroutines {
    /// In the order in which they began.
    pub all: Vec<Coroutine>,
    /// The suspend points that were reached, in order, and again as a set.
    pub reached: Vec<Site>,
    is_reached: FxHashSet<Site>,
    noop: Option<Pointer>,
}

impl std::ops::Index<u32> for Coroutines {
    type Output = Coroutine;

    fn index(&self, index: u32) -> &Coroutine {
        &self.all[index as usize]
    }
}

impl std::ops::IndexMut<u32> for Coroutines {
    fn index_mut(&mut self, index: u32) -> &mut Coroutine {
        &mut self.all[index as usize]
    }
}

impl Coroutine {
    pub fn suspended_at(&self) -> Option<Inst> {
        if let State::Suspended { suspend, .. } = self.state { Some(suspend) } else { None }
    }

    pub fn is_finished(&self) -> bool {
        matches!(self.state, State::Finished)
    }
}

/// What the record of a coroutine counts against the limit on memory.
const RECORD_SIZE: u64 = 16;

impl Machine<'_> {
    pub(super) fn coroutine_intrinsic(
        &mut self,
        intrinsic: Intrinsic,
        args: Args,
        site: CallSite,
    ) -> Result {
        use Intrinsic::*;
        let result = match intrinsic {
            // A token is the promise, or 1 for none. A coroutine that was split already has 0.
            CoroId if !args.pointer(3)?.is_null() => false.into(),
            CoroId if !args.pointer(1)?.is_null() => args.value(1)?.clone(),
            CoroId | CoroIdAsync => true.into(),
            CoroAlloc => (args.number(0)? == 0 || self.needs_allocation()).into(),
            CoroDead => Val::VOID,
            // A token is the buffer.
            CoroIdRetcon | CoroIdRetconOnce => args.value(2)?.clone(),
            CoroBegin | CoroBeginCustomAbi => self.begin(args)?,
            CoroFree => {
                let (frame, part) = (args.pointer(1)?, self.top().part);
                let own = part
                    .map(|part| &self.coroutines[part.coroutine])
                    .filter(|it| it.handle.address == frame.address);
                let memory = own.map(|it| it.memory);
                if memory.is_some() {
                    self.revoke_all_loans();
                }
                memory.unwrap_or(frame).into()
            }
            CoroPrepareAsync | CoroPrepareRetcon | CoroAllocaGet => args.value(0)?.clone(),
            CoroFrame => self.part().map(|part| self.coroutines[part.coroutine].handle)?.into(),
            CoroIsInRamp => self.top().part.is_none_or(|part| part.turn == 0).into(),
            CoroEndResults => args.0.iter().map(|(value, _)| value.clone()).collect(),
            CoroEnd | CoroEndAsync => return self.end(intrinsic, args),
            CoroAllocaAlloc => self.allocate_local(args.number(0)?, args.number(1)?)?.into(),
            CoroAllocaFree => {
                let local = args.pointer(0)?.origin;
                if let Some(index) = self.locals().iter().rposition(|&other| other == local) {
                    self.locals().remove(index);
                    self.release(local);
                }
                Val::VOID
            }
            CoroAsyncContextAlloc => self.allocate_unsized()?.into(),
            CoroAsyncContextDealloc => self.free(args.pointer(0)?).map(|()| Val::VOID)?,
            CoroAsyncSizeReplace => Val::VOID,
            // Without a suspend that uses it, it may be anything.
            CoroAsyncResume if !self.feeds_suspend() => Val::layout(0),
            CoroAsyncResume => self.continuation(false)?.into(),
            CoroSuspendRetcon => return self.yield_values(args),
            CoroSuspendAsync => return self.suspend_async(args),
            _ => return self.switched_intrinsic(intrinsic, args, site),
        };
        self.complete(result)
    }

    /// The oracle may have a frame elided, to see whether that is what a result has done.
    fn needs_allocation(&mut self) -> bool {
        // One that the oracle itself has called goes by its own place.
        let caller = &self.stack[self.stack.len().saturating_sub(2)];
        let (call, Some(world)) = ((caller.function, caller.at), &mut self.world) else {
            return true;
        };
        if !world.elidable.contains(&call) {
            world.elidable.push(call);
        }
        let is_elided = world.elided.contains(&call);
        self.top().is_elided = is_elided;
        !is_elided
    }

    fn feeds_suspend(&mut self) -> bool {
        let (body, at) = (self.top().body, self.top().at);
        body.users(at)
            .any(|user| body.intrinsic(self.module, user).is_some_and(Intrinsic::is_suspend))
    }

    fn part(&mut self) -> Result<Part> {
        let Some(part) = self.top().part else { undefined!("no `llvm.coro.begin` came before") };
        Ok(part)
    }

    /// The running activation's coroutine, unless that has been continued since.
    fn current(&mut self) -> Option<&mut Coroutine> {
        let part = self.top().part?;
        Some(&mut self.coroutines[part.coroutine]).filter(|coroutine| coroutine.turn == part.turn)
    }

    fn begin(&mut self, args: Args) -> Result<Val> {
        if !self.top().code.is_unsplit || self.top().part.is_some() {
            return args.value(1).cloned();
        }
        let (abi, handle) = self.abi_and_handle(args)?;
        if abi == Abi::Switch && args.number(0)? == 0 {
            return args.value(1).cloned();
        }
        let index = self.coroutines.all.len() as u32;
        self.memory.check_room(u64::from(index) * RECORD_SIZE)?;
        let coroutine = Coroutine {
            function: self.top().function,
            abi,
            handle,
            memory: args.pointer(1).unwrap_or_default(),
            promise: None,
            locals: std::mem::take(&mut self.top().locals),
            awaiting: None,
            loans: std::mem::take(&mut self.top().loans),
            state: State::Running,
            turn: 0,
            activations: 1,
        };
        self.coroutines.all.push(coroutine);
        self.top().part = Some(Part { coroutine: index, turn: 0 });
        if abi == Abi::Switch {
            self.fill_frame(index, args.pointer(0)?)?;
        }
        // The frame of an async function is at an offset that only the lowering knows.
        Ok(if abi == Abi::Async { self.allocate_zeroed(0)? } else { handle }.into())
    }

    /// What the id of the running `llvm.coro.begin` says.
    fn abi_and_handle(&mut self, begin_args: Args) -> Result<(Abi, Pointer)> {
        let (module, body) = (self.module, self.top().body);
        let id = body.call_args(self.top().at)[0].as_inst();
        let Some((id, kind)) = id.and_then(|id| Some((id, body.intrinsic(module, id)?))) else {
            undefined!("`llvm.coro.begin` has no id");
        };
        match (kind, body.call_args(id)) {
            (Intrinsic::CoroId, _) if self.top().is_elided => {
                Ok((Abi::Switch, self.allocate(Kind::Runtime, UNKNOWN_SIZE, UNKNOWN_ALIGN)?))
            }
            (Intrinsic::CoroId, _) => Ok((Abi::Switch, self.frame_in(begin_args.pointer(1)?))),
            (Intrinsic::CoroIdAsync, &[_, _, index, _]) => {
                let index = module.as_u64(index).filter(|&it| it < body.args().len() as u64);
                let Some(index) = index else { undefined!("the async context is missing") };
                let context = &self.top().registers[Register::of_argument(index as usize)];
                Ok((Abi::Async, context.pointer()?))
            }
            (_, &[_, _, _, prototype, ..]) => {
                let once = kind == Intrinsic::CoroIdRetconOnce;
                let prototype =
                    module.as_global(prototype).filter(|&p| module.as_function(p).is_some());
                Ok((Abi::Retcon { prototype, once }, begin_args.pointer(0)?))
            }
            _ => undefined!("`llvm.coro.begin` has no id"),
        }
    }

    /// A function that continues the running coroutine.
    fn continuation(&mut self, destroys: bool) -> Result<Pointer> {
        let coroutine = self.part()?.coroutine;
        self.allocate(Kind::Continuation { coroutine, destroys }, 0, 1)
    }

    /// Makes `suspend` the place to continue from, with the registers as they will be by then.
    fn save(&mut self, suspend: Inst) {
        let (depth, function) = (self.stack.len() - 1, self.top().function);
        if let Some(coroutine) = self.current() {
            coroutine.state = State::Saved { suspend, depth };
        }
        self.revoke_early_loans();
        if self.coroutines.is_reached.insert((function, suspend)) {
            self.coroutines.reached.push((function, suspend));
        }
    }

    pub(super) fn continue_coroutine(
        &mut self,
        callee: Origin,
        index: u32,
        destroys: bool,
        args: &[Typed],
    ) -> Result {
        let verb = if destroys { "destroyed" } else { "resumed" };
        let coroutine = &mut self.coroutines[index];
        let (suspend, registers) = match std::mem::replace(&mut coroutine.state, State::Running) {
            State::Running => undefined!("a coroutine is {verb} while it runs"),
            State::Finished => undefined!("a coroutine is {verb} after it has finished"),
            _ if self.memory[callee].life == Life::Dead => {
                undefined!("a continuation is called twice")
            }
            State::Saved { suspend, depth } => (suspend, self.stack[depth].registers.clone()),
            State::Suspended { suspend, registers } => (suspend, registers),
        };
        coroutine.turn += 1;
        coroutine.activations += 1;
        let Coroutine { function, abi, handle, turn, .. } = *coroutine;
        if let Some((home, _)) = self.memory.resolve(handle)
            && self.memory[home].life == Life::Dead
        {
            return self
                .memory
                .blame(home, format!("a coroutine is {verb} after its memory is gone"));
        }
        self.push(function, suspend, registers)?;
        self.top().part = Some(Part { coroutine: index, turn });
        self.renew_transient_locals()?;
        if abi == Abi::Switch {
            return self.complete(Val::int(destroys));
        }
        self.release(callee);
        let received = self.receive(abi, args);
        self.complete(received)
    }

    fn renew_transient_locals(&mut self) -> Result {
        for &(register, Extent { size, align }) in &self.top().code.transient_locals {
            let local = self.allocate(Kind::Stack(None), size, align)?;
            self.top().transient_locals.push(local.origin);
            self.top().registers[register] = local.into();
        }
        Ok(())
    }

    fn end(&mut self, intrinsic: Intrinsic, args: Args) -> Result {
        let Some(part) = self.top().part else { return self.complete(false.into()) };
        let (unwinds, is_ramp) = (args.number(1)? != 0, part.turn == 0);
        match self.coroutines[part.coroutine].abi {
            abi if unwinds => {
                if abi == Abi::Switch {
                    self.mark_done_by_exception();
                }
                let (module, body, at) = (self.module, self.top().body, self.top().at);
                if !is_ramp && body.call_bundles(module, at).any(|(tag, _)| tag == b"funclet") {
                    return self.unwind_from_caller(self.runtime.exceptions.in_flight);
                }
                self.complete((!is_ramp).into())
            }
            Abi::Switch if is_ramp => self.complete(false.into()),
            Abi::Retcon { once, .. } => self.return_for_good(once && !is_ramp, args),
            Abi::Async if intrinsic == Intrinsic::CoroEndAsync && args.0.len() > 2 => {
                self.pop();
                self.call(args.pointer(2)?, args.from(3), CallSite::plain(Type::VOID))
            }
            _ => self.leave(Val::VOID),
        }
    }

    /// Settles the state of the coroutine, if any, whose activation is about to end.
    pub(super) fn end_part(&mut self) {
        let Some(part) = self.top().part else { return };
        let registers = std::mem::take(&mut self.top().registers);
        self.revoke_early_loans();
        if let Some(coroutine) = self.current() {
            coroutine.state = match std::mem::replace(&mut coroutine.state, State::Finished) {
                State::Saved { suspend, .. } => State::Suspended { suspend, registers },
                State::Running => State::Finished,
                settled => settled,
            };
        }
        let coroutine = &mut self.coroutines[part.coroutine];
        coroutine.activations -= 1;
        if coroutine.activations == 0 && coroutine.is_finished() {
            self.revoke_all_loans();
            self.top().locals = std::mem::take(&mut self.coroutines[part.coroutine].locals);
        }
    }

    /// The calls of one intrinsic in the running function.
    fn calls_of(&mut self, wanted: Intrinsic) -> Vec<Inst> {
        let calls = intrinsic_calls(self.module, self.top().body);
        calls.filter(|&(_, intrinsic)| intrinsic == wanted).map(|(inst, _)| inst).collect()
    }

    fn swifterror_index(&self, function: Global) -> Option<usize> {
        let attrs = self.module.function_attributes(function);
        let count = self.module.signature(self.module[function].ty).params.len();
        (0..count).find(|&index| self.module.has_attr(attrs.param(index), AttrKind::SwiftError))
    }
}
