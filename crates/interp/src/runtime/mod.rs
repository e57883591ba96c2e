//! The part of the C and C++ libraries that small programs need. It reaches no file or network.

mod ctype;
mod cxx;
mod format;
mod heap;
mod math;
mod process;
mod stdio;
mod stdlib;
mod strings;

use corolit_ir::{Global, Type};
use rustc_hash::FxHashMap;

use crate::arithmetic::{Typed, width};
use crate::machine::{Args, CallSite, Machine};
use crate::memory::{Fill, Kind};
use crate::stop::{Result, Stop};
use crate::value::{Pointer, Val};
pub use heap::{UNKNOWN_ALIGN, UNKNOWN_SIZE};

#[derive(Default)]
pub struct Runtime {
    pub at_exit: Vec<(Pointer, Typed)>,
    /// Whether the program has ended through `_Exit`.
    pub skips_destructors: bool,
    pub exceptions: cxx::Exceptions,
    /// What the program wrote to `stderr`.
    pub errors: Vec<u8>,
    /// How many bytes it wrote to `stdout`.
    pub printed: usize,
    /// Whether the text that is about to be printed has an address in it, or any other number that
    /// a correct compilation may change.
    has_formatted_layout: bool,
    /// Where such text is in `stdout`.
    pub open_output: Vec<std::ops::Range<usize>>,
    /// How many calls have gone to functions that the module only declares.
    pub calls: u64,
    /// Without a `main`, objects are seeded and not constructed. Functions that would look inside
    /// them are then left to the world.
    pub has_main: bool,
    /// Those that have been set up, by their names.
    variables: FxHashMap<String, Pointer>,
    /// The functions whose addresses the library itself has handed out.
    builtins: Vec<(String, Pointer)>,
    /// The state of `rand`.
    random: u64,
    /// In nanoseconds.
    clock: u64,
    /// How many nodes have been put into trees.
    tree_nodes: u64,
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
        self.runtime.calls += 1;
        match self.call_library(name, args, site.result) {
            Ok(None) => self.call_world(Some(function), args.0, site),
            Ok(Some(result))
                if !name.contains("printf") && args.0.iter().any(|it| it.0.is_open()) =>
            {
                self.doubt("a value that is not specified goes into the library");
                Ok(Some(result))
            }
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
            result =
                self.first_of(&[Self::stdlib, Self::ctype, Self::system, Self::cxx], name, args)?;
        }
        Ok(match result {
            Some(list @ Val::List(_)) => Some(list),
            Some(result) => Some(result.scalar().truncate(width(self.module, ty)).into()),
            None if self.runtime.has_main => self.math(name, args, ty)?,
            None => None,
        })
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

    /// One of the library's variables. `fill` sets it up, when it is first asked for. Those that
    /// no program can name start with a `*`.
    fn variable(
        &mut self,
        name: String,
        size: u64,
        fill: impl FnOnce(&mut Self, Pointer) -> Result,
    ) -> Result<Pointer> {
        if let Some(&known) = self.runtime.variables.get(&name) {
            return Ok(known);
        }
        let named = self.module.find_global(&name);
        let at = match named.map(|global| (global, self.address_of(global))) {
            Some((global, at)) if !self.module.is_declaration(global) => return Ok(at),
            Some((_, at)) if !at.is_null() => at,
            _ => self.allocate_zeroed(size)?,
        };
        self.memory[at.origin].fill = Fill::Zero;
        self.runtime.variables.insert(name, at);
        fill(self, at).map(|()| at)
    }

    /// C's `long`, which is as wide as a pointer here.
    fn long_type(&self) -> Type {
        self.module.int_type(8 * self.pointer_size as u32)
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
}
