//! Exception objects, as the Itanium C++ ABI and libstdc++ manage them.

use corolit_ir::Type;

use super::Runtime;
use crate::machine::{Args, Machine};
use crate::memory::Kind;
use crate::stop::{Result, Stop};
use crate::value::{Pointer, Val};

/// How many base classes are searched for a handler's type.
const MAX_BASES: usize = 64;

#[derive(Clone, Copy, Default)]
pub struct Exception {
    type_info: Pointer,
    destructor: Pointer,
    /// Each throw, handler and `std::exception_ptr` holds one.
    references: i64,
}

impl Runtime {
    /// The selector that a landing pad gives for a type.
    pub fn type_id(&mut self, type_info: Pointer) -> u32 {
        let known = self.type_ids.iter().position(|&address| address == type_info.address);
        let index = known.unwrap_or_else(|| {
            self.type_ids.push(type_info.address);
            self.type_ids.len() - 1
        });
        index as u32 + 1
    }
}

impl Machine<'_> {
    /// Puts an exception in flight, if that is what the function `name` does.
    pub(super) fn throw(&mut self, name: &str, args: Args) -> Result<bool> {
        let object = match name {
            "__cxa_throw" => {
                let (type_info, destructor) = (args.pointer(1)?, args.pointer(2)?);
                let exception = Exception { type_info, destructor, references: 0 };
                self.runtime.exceptions.insert(args.pointer(0)?.address, exception);
                args.pointer(0)?
            }
            "__cxa_rethrow" => {
                *self.runtime.caught.last().ok_or(Stop::Abort("std::terminate()"))?
            }
            "_ZSt17rethrow_exceptionNSt15__exception_ptr13exception_ptrE" => {
                self.load_pointer(args.pointer(0)?)?
            }
            _ => return Ok(false),
        };
        self.runtime.in_flight = object;
        self.runtime.uncaught += 1;
        self.refer_to(object, 1).map(|()| true)
    }

    /// Puts an exception of no known type in flight. Every handler takes it.
    pub fn throw_foreign(&mut self) -> Result {
        self.runtime.in_flight = self.allocate_zeroed(256)?;
        Ok(())
    }

    pub(super) fn exceptions(&mut self, name: &str, args: Args) -> Result<Option<Val>> {
        let result = match name {
            "__cxa_allocate_exception" => self.allocate(Kind::Runtime, args.number(0)?, 16)?,
            "__cxa_free_exception" => Pointer::NULL,
            "__cxa_get_exception_ptr" => args.pointer(0)?,
            // The handler takes over the reference of the throw.
            "__cxa_begin_catch" => {
                self.runtime.uncaught = self.runtime.uncaught.saturating_sub(1);
                self.runtime.caught.push(args.pointer(0)?);
                args.pointer(0)?
            }
            "__cxa_end_catch" => {
                let object = self.runtime.caught.pop().unwrap_or_default();
                self.refer_to(object, -1).map(|()| object)?
            }
            "_ZSt17current_exceptionv" => {
                let object = self.runtime.caught.last().copied().unwrap_or_default();
                self.store_pointer(args.pointer(0)?, object)?;
                self.refer_to(object, 1).map(|()| object)?
            }
            "_ZNSt15__exception_ptr13exception_ptr9_M_addrefEv" => {
                let object = self.load_pointer(args.pointer(0)?)?;
                self.refer_to(object, 1).map(|()| object)?
            }
            "_ZNSt15__exception_ptr13exception_ptr10_M_releaseEv" => {
                let object = self.load_pointer(args.pointer(0)?)?;
                self.store_pointer(args.pointer(0)?, Pointer::NULL)?;
                self.refer_to(object, -1).map(|()| object)?
            }
            "_ZSt19uncaught_exceptionsv" => return Ok(Some(Val::int(self.runtime.uncaught))),
            "_ZNSt9exceptionD2Ev" => Pointer::NULL,
            _ => return Ok(None),
        };
        Ok(Some(result.into()))
    }

    fn refer_to(&mut self, object: Pointer, change: i64) -> Result {
        let Some(exception) = self.runtime.exceptions.get_mut(&object.address) else {
            return Ok(());
        };
        exception.references += change;
        if let Exception { references: 0, destructor, .. } = *exception {
            self.runtime.exceptions.remove(&object.address);
            if !destructor.is_null() {
                self.run(destructor, &[(object.into(), Type::PTR)], Type::VOID)?;
            }
            if let Some((object, 0)) = self.memory.resolve(object) {
                self.release(object);
            }
        }
        Ok(())
    }

    /// Whether a handler for the type `wanted` takes an exception. Null stands for any type.
    pub fn is_a(&mut self, exception: Pointer, wanted: Pointer) -> bool {
        let Some(exception) = self.runtime.exceptions.get(&exception.address).copied() else {
            return true;
        };
        // The description of a class with one base is three pointers, and the base is the last.
        let base = |&info: &Pointer| {
            let (object, _) = self.memory.resolve(info)?;
            let has_one_base = self.memory[object].size == 3 * self.pointer_size;
            has_one_base.then(|| self.load_pointer(info.offset(2 * self.pointer_size)).ok())?
        };
        let mut types = std::iter::successors(Some(exception.type_info), base).take(MAX_BASES);
        wanted.is_null() || types.any(|info| info.address == wanted.address)
    }
}
