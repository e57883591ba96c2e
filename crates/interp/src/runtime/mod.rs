//! The part of the C and C++ libraries that small programs need. It reaches no file or network.

mod exceptions;
mod format;
mod strings;

use corolit_ir::{FloatKind, Global, Type};
use corolit_tool::describe_io_error;
use rustc_hash::FxHashMap;

use crate::arithmetic::{Typed, width};
use crate::machine::{Args, CallSite, Machine};
use crate::memory::{Fill, Kind, Life};
use crate::stop::{Result, Stop};
use crate::value::{Pointer, Val};

const MALLOC_ALIGN: u64 = 16;
/// The size and alignment of memory from an allocator that is only declared.
pub const UNKNOWN_SIZE: u64 = 1 << 20;
pub const UNKNOWN_ALIGN: u64 = 4096;

/// The status of a program whose output is no longer read.
const CLOSED_PIPE: u8 = 141;

#[derive(Default)]
pub struct Runtime {
    pub at_exit: Vec<(Pointer, Typed)>,
    /// The exception that is being thrown.
    pub in_flight: Pointer,
    /// What the program wrote to `stderr`.
    pub errors: Vec<u8>,
    /// How many bytes it wrote to `stdout`.
    pub printed: usize,
    /// Whether it has printed an address, or the size of a frame.
    pub printed_layout: bool,
    exceptions: FxHashMap<u64, exceptions::Exception>,
    caught: Vec<Pointer>,
    uncaught: u32,
    type_ids: Vec<u64>,
}

impl Machine<'_> {
    /// Calls a function that the module only declares. `None` means that it throws.
    pub fn call_external(
        &mut self,
        function: Global,
        args: Args,
        site: CallSite,
    ) -> Result<Option<Val>> {
        let name = str::from_utf8(self.module.global_name(function)).unwrap_or_default();
        if self.throw(name, args)? {
            return Ok(None);
        }
        for library in [Self::heap, Self::process, Self::stdio, Self::strings, Self::exceptions] {
            if let Some(result) = library(self, name, args)? {
                let width =
                    self.module.is_sized(site.result).then(|| width(self.module, site.result));
                return Ok(Some(result.scalar().truncate(width.unwrap_or(0)).into()));
            }
        }
        let math = name
            .strip_suffix('f')
            .filter(|_| self.module.float_kind(site.result) == Some(FloatKind::Float))
            .unwrap_or(name);
        if self.world.is_none()
            && self.module.float_kind(site.result).is_some()
            && let Some(result) = self.combine(math, site.result, args.0)?
        {
            return Ok(Some(result));
        }
        self.call_world(Some(function), args.0, site)
    }

    fn heap(&mut self, name: &str, args: Args) -> Result<Option<Val>> {
        let is_any = |prefixes: [&str; 2]| prefixes.iter().any(|prefix| name.starts_with(prefix));
        let pointer = match name {
            "malloc" => self.allocate_heap(args.number(0)?, MALLOC_ALIGN)?,
            "aligned_alloc" | "memalign" => self.allocate_heap(args.number(1)?, args.number(0)?)?,
            "calloc" => {
                let size = args.number(0)?.saturating_mul(args.number(1)?);
                let pointer = self.allocate_heap(size, MALLOC_ALIGN)?;
                self.memory[pointer.origin].fill = Fill::Zero;
                pointer
            }
            "realloc" => {
                let (old, size) = (args.pointer(0)?, args.number(1)?);
                let new = self.allocate_heap(size, MALLOC_ALIGN)?;
                if let Some((object, _)) = self.memory.resolve(old) {
                    self.memory.copy(new, old, size.min(self.memory[object].size))?;
                }
                self.free(old).map(|()| new)?
            }
            "posix_memalign" => {
                let pointer = self.allocate_heap(args.number(2)?, args.number(1)?)?;
                self.store_pointer(args.pointer(0)?, pointer).map(|()| Pointer::NULL)?
            }
            _ if is_any(["_Znw", "_Zna"]) => {
                let align = if name.contains("align_val_t") { args.number(1)? } else { 0 };
                self.allocate_heap(args.number(0)?, align.max(MALLOC_ALIGN))?
            }
            _ if name == "free" || is_any(["_ZdlPv", "_ZdaPv"]) => {
                self.free(args.pointer(0)?).map(|()| Pointer::NULL)?
            }
            _ => return Ok(None),
        };
        Ok(Some(pointer.into()))
    }

    fn allocate_heap(&mut self, size: u64, align: u64) -> Result<Pointer> {
        let is_roomy =
            self.world.as_ref().is_some_and(|world| world.conventions.guesses_frame_size);
        let size = if is_roomy { size.max(UNKNOWN_SIZE) } else { size };
        let pointer = self.allocate(Kind::Heap, size, align)?;
        self.world.iter_mut().for_each(|world| world.note_allocation(pointer));
        Ok(pointer)
    }

    pub fn allocate_unsized(&mut self) -> Result<Pointer> {
        self.allocate_heap(UNKNOWN_SIZE, UNKNOWN_ALIGN)
    }

    pub fn free(&mut self, pointer: Pointer) -> Result {
        let Some((origin, offset)) = self.memory.resolve(pointer) else {
            return if pointer.is_null() {
                Ok(())
            } else {
                undefined!("free of a dangling pointer")
            };
        };
        let cause = match (self.memory[origin].kind, self.memory[origin].life, offset) {
            (Kind::Foreign(_), ..) => return Ok(()),
            (Kind::Heap, Life::Live, 0) => {
                self.release(origin);
                return Ok(());
            }
            (Kind::Heap, _, 0) => "double free",
            (Kind::Heap, ..) => "free of a pointer into the middle of an allocation",
            _ => "free of memory that is not on the heap",
        };
        self.memory.culprit = Some(origin);
        undefined!("{cause}")
    }

    fn process(&mut self, name: &str, args: Args) -> Result<Option<Val>> {
        match name {
            "exit" | "_exit" | "_Exit" => return Err(Stop::Exit(args.number(0)? as u8)),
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
            _ => return Ok(None),
        }
        Ok(Some(Val::int(0_u8)))
    }

    fn stdio(&mut self, name: &str, args: Args) -> Result<Option<Val>> {
        let (text, stream) = match name {
            "printf" => (self.format(args.pointer(0)?, args.from(1))?, None),
            "fprintf" => (self.format(args.pointer(1)?, args.from(2))?, Some(0)),
            "puts" => ([self.string(args.pointer(0)?)?, vec![b'\n']].concat(), None),
            "fputs" => (self.string(args.pointer(0)?)?, Some(1)),
            "putchar" => (vec![args.number(0)? as u8], None),
            "fputc" | "putc" => (vec![args.number(0)? as u8], Some(1)),
            "fwrite" => {
                let size = args.number(1)?.saturating_mul(args.number(2)?);
                (self.memory.read_text(args.pointer(0)?, size, None)?, Some(3))
            }
            "sprintf" | "snprintf" => {
                let (room, format) = if name == "sprintf" { (!0, 1) } else { (args.number(1)?, 2) };
                let text = self.format(args.pointer(format)?, args.from(format + 1))?;
                if room > 0 {
                    let kept = &text[..text.len().min(room as usize - 1)];
                    self.memory.write_text(args.pointer(0)?, &[kept, &[0]].concat())?;
                }
                return Ok(Some(Val::int(text.len() as u64)));
            }
            _ => return Ok(None),
        };
        self.steps = self.steps.saturating_add(text.len() as u64);
        let stderr = stream.and_then(|_| self.module.find_global("stderr"));
        if let (Some(stream), Some(stderr)) = (stream, stderr)
            && args.pointer(stream)?.address == self.address_of(stderr).address
        {
            self.runtime.errors.extend(&text);
        } else {
            self.runtime.printed += text.len();
            self.output.write_all(&text).map_err(|error| match error.kind() {
                std::io::ErrorKind::BrokenPipe => Stop::Exit(CLOSED_PIPE),
                _ => Stop::Unable(format!("cannot write: {}", describe_io_error(&error))),
            })?;
        }
        Ok(Some(Val::int(match name {
            "fwrite" => args.number(2)?,
            "putchar" | "fputc" | "putc" => text[0].into(),
            _ => text.len() as u64,
        })))
    }
}
