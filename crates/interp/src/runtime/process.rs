//! The life of the process: its ends, its one thread, and a clock that runs alike in every run.

use corolit_ir::Type;

use crate::machine::{Args, Machine};
use crate::stop::{Result, Stop};
use crate::value::{Pointer, Val};

/// In nanoseconds, as the clock counts.
const SECOND: u64 = 1_000_000_000;
/// How far each look at the clock moves it on, so that a loop that waits for it ends.
const TICK: u64 = SECOND / 1000;

impl Machine<'_> {
    pub(super) fn process(&mut self, name: &str, args: Args) -> Result<Option<Val>> {
        match name {
            "exit" => return Err(Stop::Exit(args.number(0)? as u8)),
            "_exit" | "_Exit" | "quick_exit" => {
                self.runtime.skips_destructors = true;
                return Err(Stop::Exit(args.number(0)? as u8));
            }
            "abort" => return Err(Stop::Abort("abort()")),
            "__assert_fail" | "_ZSt21__glibcxx_assert_failPKciS0_S0_" => {
                return Err(Stop::Abort("a failed assertion"));
            }
            "_ZSt9terminatev" | "__cxa_pure_virtual" | "__cxa_call_unexpected" => {
                return Err(Stop::Abort("std::terminate()"));
            }
            "atexit" | "__cxa_atexit" | "__cxa_thread_atexit" => {
                let argument = args.value(1).cloned().unwrap_or(Val::VOID);
                self.runtime.at_exit.push((args.pointer(0)?, (argument, Type::PTR)));
            }
            "__cxa_guard_acquire" => {
                let guard = self.load(args.pointer(0)?, Type::I8, 1)?;
                return Ok(Some((guard.defined("a guard")? == 0).into()));
            }
            "__cxa_guard_release" => self.memory.write_text(args.pointer(0)?, &[1])?,
            "__cxa_guard_abort" | "fflush" | "setvbuf" | "setbuf" => {}
            _ => return Ok(None),
        }
        Ok(Some(Val::int(0_u8)))
    }

    /// What a program would ask of the system. The environment is empty.
    pub(super) fn system(&mut self, name: &str, args: Args) -> Result<Option<Val>> {
        Ok(Some(Val::int(match name {
            "getenv" | "sched_yield" => 0,
            "pthread_self" => 1,
            _ if name.starts_with("pthread_mutex_") => 0,
            "_ZNSt6chrono3_V212steady_clock3nowEv" | "_ZNSt6chrono3_V212system_clock3nowEv" => {
                self.let_time_pass(TICK)
            }
            "nanosleep" => {
                let duration = self.timespec(args.pointer(0)?)?;
                self.let_time_pass(duration);
                0
            }
            _ => return Ok(None),
        })))
    }

    /// Returns the time after that.
    fn let_time_pass(&mut self, duration: u64) -> u64 {
        self.runtime.clock = self.runtime.clock.saturating_add(duration);
        self.runtime.clock
    }

    fn timespec(&mut self, at: Pointer) -> Result<u64> {
        let (size, long) = (self.pointer_size, self.long_type());
        let mut field = |index| self.load(at.offset(index * size), long, 1)?.size();
        Ok(field(0)?.saturating_mul(SECOND).saturating_add(field(1)?))
    }
}
