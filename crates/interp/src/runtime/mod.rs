//! The part of the C and C++ libraries that small programs need. It reaches no file or network.

mod conversions;
mod cxx;
mod format;
mod heap;
mod stdio;
mod strings;

use corolit_ir::{FloatKind, Global, Type};

use crate::arithmetic::{Typed, width};
use crate::machine::{Args, CallSite, Machine};
use crate::memory::Kind;
use crate::stop::{Result, Stop};
use crate::value::{Pointer, Val};
pub use heap::{UNKNOWN_ALIGN, UNKNOWN_SIZE};

#[derive(Default)]
pub struct Runtime {
    pub at_exit: Vec<(Pointer, Typed)>,
    pub exceptions: cxx::Exceptions,
    /// What the program wrote to `stderr`.
    pub errors: Vec<u8>,
    /// How many bytes it wrote to `stdout`.
    pub printed: usize,
    /// Whether it has printed an address, or the size of a frame.
    pub printed_layout: bool,
    /// Without a `main`, objects are seeded and not constructed. Functions that would look inside
    /// them are then left to the world.
    has_main: bool,
    library: cxx::Library,
    /// The functions whose addresses the library itself has handed out.
    builtins: Vec<(String, Pointer)>,
    errno: Option<Pointer>,
}

/// Calls the function with some name, if it has one. [`Stop::Uncaught`] means that it throws.
type Part<'m> = fn(&mut Machine<'m>, &str, Args) -> Result<Option<Val>>;

impl<'m> Machine<'m> {
    /// Prepares the library for a program that runs from its start.
    pub fn start_runtime(&mut self) -> Result {
        self.runtime.has_main = true;
        self.link_cxx()
    }

    /// Calls a function that the module only declares. `None` means that it throws.
    pub fn call_external(
        &mut self,
        function: Global,
        args: Args,
        site: CallSite,
    ) -> Result<Option<Val>> {
        let name = str::from_utf8(self.module.global_name(function)).unwrap_or_default();
        match self.call_library(name, args, site.result) {
            Ok(None) => self.call_world(Some(function), args.0, site),
            Err(Stop::Uncaught) => Ok(None),
            outcome => outcome,
        }
    }

    /// Calls the function that a [`Kind::Builtin`] stands for.
    pub fn call_builtin(&mut self, index: u32, args: Args, result: Type) -> Result<Val> {
        let name = self.runtime.builtins[index as usize].0.clone();
        Ok(self.call_library(&name, args, result)?.expect("the library has its own functions"))
    }

    fn call_library(&mut self, name: &str, args: Args, ty: Type) -> Result<Option<Val>> {
        let basic = [Self::heap, Self::stdio, Self::process, Self::strings, Self::exceptions];
        let mut result = self.first_of(&basic, name, args)?;
        if result.is_none() && self.runtime.has_main {
            result = self.first_of(&[Self::conversions, Self::cxx], name, args)?;
        }
        match (result, self.module.float_kind(ty)) {
            (Some(list @ Val::List(_)), _) => Ok(Some(list)),
            (Some(result), _) => Ok(Some(result.scalar().truncate(width(self.module, ty)).into())),
            (None, Some(kind)) if self.runtime.has_main => {
                let suffix = if kind == FloatKind::Float { 'f' } else { 'l' };
                let plain = name.strip_suffix(suffix).filter(|_| kind != FloatKind::Double);
                self.combine(plain.unwrap_or(name), ty, args.0)
            }
            (None, _) => Ok(None),
        }
    }

    fn first_of(&mut self, parts: &[Part<'m>], name: &str, args: Args) -> Result<Option<Val>> {
        parts.iter().find_map(|part| part(self, name, args).transpose()).transpose()
    }

    fn address_of_builtin(&mut self, name: String) -> Result<Pointer> {
        if let Some((_, known)) = self.runtime.builtins.iter().find(|(other, _)| *other == name) {
            return Ok(*known);
        }
        let function = self.allocate(Kind::Builtin(self.runtime.builtins.len() as u32), 0, 16)?;
        self.runtime.builtins.push((name, function));
        Ok(function)
    }

    fn errno(&mut self) -> Result<Pointer> {
        let errno = self.runtime.errno.map_or_else(|| self.allocate_zeroed(4), Ok)?;
        Ok(*self.runtime.errno.insert(errno))
    }

    /// A C string that the library owns.
    pub fn allocate_text(&mut self, text: &[u8]) -> Result<Pointer> {
        let copy = self.allocate_zeroed(text.len() as u64 + 1)?;
        self.memory.write_text(copy, text).map(|()| copy)
    }

    fn release_runtime_object(&mut self, at: Pointer) {
        if let Some((object, 0)) = self.memory.resolve(at)
            && self.memory[object].kind == Kind::Runtime
        {
            self.release(object);
        }
    }

    fn process(&mut self, name: &str, args: Args) -> Result<Option<Val>> {
        match name {
            "exit" => return Err(Stop::Exit(args.number(0)? as u8)),
            "_exit" | "_Exit" => {
                self.runtime.at_exit.clear();
                return Err(Stop::Exit(args.number(0)? as u8));
            }
            "abort" => return Err(Stop::Abort("abort()")),
            "__assert_fail" => return Err(Stop::Abort("a failed assertion")),
            "_ZSt9terminatev" | "__cxa_pure_virtual" => {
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
            // There is one thread.
            _ if self.runtime.has_main && name.starts_with("pthread_mutex_") => {}
            _ => return Ok(None),
        }
        Ok(Some(Val::int(0_u8)))
    }
}
