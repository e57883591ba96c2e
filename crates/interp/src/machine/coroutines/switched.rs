//! The switched-resume ABI. Handles of split and unsplit coroutines look alike, so they can mix.

use corolit_ir::{Inst, Intrinsic, Type};

use super::State;
use crate::machine::{Args, CallSite, Machine};
use crate::memory::{Kind, Life};
use crate::stop::Result;
use crate::value::{Pointer, Val};

/// What `llvm.coro.suspend` gives on the way out.
const SUSPENDED: u8 = 0xff;

impl Machine<'_> {
    pub(super) fn switched_intrinsic(
        &mut self,
        intrinsic: Intrinsic,
        args: Args,
        site: CallSite,
    ) -> Result {
        use Intrinsic::*;
        let (body, at) = (self.top().body, self.top().at);
        let result = match intrinsic {
            CoroSize => {
                let (size, align) = self.promise_layout();
                let padding = align.saturating_sub(2 * self.pointer_size);
                Val::layout((self.promise_offset(align) + size + padding).next_multiple_of(align))
            }
            CoroAlign => Val::layout(self.promise_layout().1),
            CoroSave => {
                let is_suspend =
                    |&user: &Inst| body.intrinsic(self.module, user) == Some(CoroSuspend);
                if let Some(suspend) = body.users(at).find(is_suspend) {
                    self.save_switched(suspend)?;
                }
                true.into()
            }
            CoroSuspend => {
                self.part()?;
                if args.number(0)? == 0 {
                    self.save_switched(at)?;
                }
                self.park(at);
                Val::int(SUSPENDED)
            }
            CoroResume | CoroDestroy => {
                return self.call_slot(args.pointer(0)?, (intrinsic == CoroDestroy).into(), site);
            }
            CoroSubfnAddr => self.slot(args.pointer(0)?, args.number(1)?.min(1))?.into(),
            CoroDone => self.slot(args.pointer(0)?, 0)?.is_null().into(),
            CoroPromise => {
                let offset = self.promise_offset(args.number(1)?);
                let offset = if args.number(2)? != 0 { offset.wrapping_neg() } else { offset };
                self.memory.with_origin(args.pointer(0)?).offset(offset).into()
            }
            CoroNoop => self.noop_frame()?.into(),
            CoroAwaitSuspendVoid | CoroAwaitSuspendBool | CoroAwaitSuspendHandle => {
                let mut call = CallSite::plain(site.result);
                call.is_invoke = site.is_invoke;
                if intrinsic == CoroAwaitSuspendHandle {
                    (self.top().awaits_handle, call.result) = (true, Type::PTR);
                }
                return self.call(args.pointer(2)?, &args.0[..2], call);
            }
            _ => unsupported!("the intrinsic @llvm.{}", intrinsic.keyword()),
        };
        self.complete(result)
    }

    fn promise_offset(&self, align: u64) -> u64 {
        (2 * self.pointer_size).next_multiple_of(align.clamp(1, 1 << 32))
    }

    /// The size of the running function's promise, and the alignment of its frame.
    fn promise_layout(&mut self) -> (u64, u64) {
        let (size, align) = self.top().code.promise.map_or((0, 1), |it| (it.size, it.align));
        (size.min(u64::MAX / 2), align.max(self.pointer_size))
    }

    /// Where the frame starts in its memory, which may be less aligned than the promise has to be.
    pub(super) fn frame_in(&mut self, memory: Pointer) -> Pointer {
        match self.promise_layout().1 {
            align if align > 2 * self.pointer_size => {
                memory.offset(memory.address.wrapping_neg() % align)
            }
            _ => memory,
        }
    }

    /// Writes the function pointers into a new frame, and moves the promise there.
    pub(super) fn fill_frame(&mut self, index: u32, promise: Pointer) -> Result {
        let frame = self.memory.with_origin(self.coroutines[index].handle);
        for slot in 0..2 {
            let function = self.continuation(slot == 1)?;
            self.locals().insert(0, function.origin);
            self.store_pointer(frame.offset(slot * self.pointer_size), function)?;
        }
        let Some((local, 0)) = self.memory.resolve(promise) else { return Ok(()) };
        let (size, align) = self.promise_layout();
        let home = frame.offset(self.promise_offset(align));
        if self.memory[local].life == Life::Live {
            self.memory.copy(home, promise, size)?;
        }
        self.memory.set_life(local, Life::Moved(home), None);
        self.coroutines[index].promise = Some((self.promise_offset(align), size));
        for register in &mut self.top().registers {
            if register.scalar().origin == local
                && let Ok(alias) = register.pointer()
            {
                *register = home.offset(alias.address.wrapping_sub(promise.address)).into();
            }
        }
        Ok(())
    }

    fn is_final(&mut self, suspend: Inst) -> bool {
        let flag = self.top().body.call_args(suspend).get(1);
        flag.is_some_and(|&flag| !self.module.is_zero(flag))
    }

    fn save_switched(&mut self, suspend: Inst) -> Result {
        self.save(suspend);
        let Some(frame) = self.current().map(|coroutine| coroutine.handle) else { return Ok(()) };
        if self.is_final(suspend) {
            return self.store_pointer(frame, Pointer::NULL);
        }
        self.memory.locate(frame, 1, 1, "suspend").map(drop)
    }

    /// Keeps the registers as they are now, while the activation goes on to its end.
    fn park(&mut self, suspend: Inst) {
        let registers = self.top().registers.clone();
        if let Some(coroutine) = self.current() {
            coroutine.state = State::Suspended { suspend, registers };
        }
    }

    /// An exception that escapes leaves the coroutine at its final suspend, if it has a frame.
    pub(super) fn mark_done_by_exception(&mut self) {
        let Some(frame) = self.current().map(|coroutine| coroutine.handle) else { return };
        let has_frame = self.store_pointer(frame, Pointer::NULL).is_ok();
        self.memory.culprit = None;
        let suspends = self.calls_of(Intrinsic::CoroSuspend);
        match suspends.into_iter().find(|&suspend| has_frame && self.is_final(suspend)) {
            Some(last) => self.park(last),
            None => self.current().into_iter().for_each(|it| it.state = State::Running),
        }
    }

    /// The resume function of a frame for 0, and the destroy function for 1.
    pub fn slot(&mut self, frame: Pointer, index: u64) -> Result<Pointer> {
        self.load_pointer(frame.offset(index * self.pointer_size))
    }

    fn call_slot(&mut self, frame: Pointer, index: u64, site: CallSite) -> Result {
        let function = self.slot(frame, index)?;
        if function.is_null() {
            undefined!("a coroutine is resumed at its final suspend");
        }
        self.call(function, &[(frame.into(), Type::PTR)], site)
    }

    /// Resumes the handle that an await step returned. Outside the ramp that is a tail call.
    pub(in crate::machine) fn transfer_to(&mut self, frame: Pointer) -> Result {
        let is_running = self.current().is_some_and(|it| matches!(it.state, State::Running));
        if self.top().part.is_some_and(|part| part.turn > 0) && !is_running {
            self.pop();
        }
        self.call_slot(frame, 0, CallSite::plain(Type::VOID))
    }

    fn noop_frame(&mut self) -> Result<Pointer> {
        if let Some(frame) = self.coroutines.noop {
            return Ok(frame);
        }
        let frame = self.allocate_zeroed(2 * self.pointer_size)?;
        let function = self.allocate(Kind::Noop, 0, 1)?;
        self.store_pointer(frame, function)?;
        self.store_pointer(frame.offset(self.pointer_size), function)?;
        Ok(*self.coroutines.noop.insert(frame))
    }
}
