//! Exception objects, as the Itanium C++ ABI and libstdc++ manage them.

use corolit_ir::Type;
use rustc_hash::FxHashMap;

use super::types::Subobject;
use crate::machine::{Args, Machine};
use crate::memory::Kind;
use crate::stop::{Result, Stop};
use crate::value::{Pointer, Val};

#[derive(Default)]
pub struct Exceptions {
    /// The one that is being thrown.
    pub in_flight: Pointer,
    by_address: FxHashMap<u64, Exception>,
    caught: Vec<Pointer>,
    uncaught: u32,
    type_ids: Vec<u64>,
}

#[derive(Clone, Copy)]
struct Exception {
    type_info: Pointer,
    destructor: Pointer,
    /// What the last handler that matched is to get: a base of the object, or a thrown pointer.
    as_caught: Pointer,
    /// Each throw, handler and `std::exception_ptr` holds one.
    references: i64,
}

impl Exceptions {
    /// The selector that a landing pad gives for a type.
    pub fn type_id(&mut self, type_info: Pointer) -> u32 {
        let known = self.type_ids.iter().position(|&address| address == type_info.address);
        let index = known.unwrap_or_else(|| {
            self.type_ids.push(type_info.address);
            self.type_ids.len() - 1
        });
        index as u32 + 1
    }

    fn note_catch(&mut self) {
        self.uncaught = self.uncaught.saturating_sub(1);
    }
}

impl Machine<'_> {
    pub(super) fn register_exception(
        &mut self,
        object: Pointer,
        type_info: Pointer,
        destructor: Pointer,
    ) {
        let exception = Exception { type_info, destructor, as_caught: object, references: 0 };
        self.runtime.exceptions.by_address.insert(object.address, exception);
    }

    pub(super) fn throw<T>(&mut self, object: Pointer) -> Result<T> {
        self.runtime.exceptions.in_flight = object;
        self.runtime.exceptions.uncaught += 1;
        self.refer_to(object, 1).and(Err(Stop::Uncaught))
    }

    /// Catches the exception that is in flight, and does nothing with it.
    pub(in crate::runtime) fn discard_exception(&mut self) -> Result {
        self.runtime.exceptions.note_catch();
        self.refer_to(self.runtime.exceptions.in_flight, -1)
    }

    fn as_caught(&self, object: Pointer) -> Pointer {
        self.runtime.exceptions.by_address.get(&object.address).map_or(object, |it| it.as_caught)
    }

    /// Puts an exception of no known type in flight. Every handler takes it.
    pub fn throw_foreign(&mut self) -> Result {
        self.runtime.exceptions.in_flight = self.allocate_zeroed(256)?;
        Ok(())
    }

    pub(in crate::runtime) fn exceptions(&mut self, name: &str, args: Args) -> Result<Option<Val>> {
        let result = match name {
            "__cxa_allocate_exception" => self.allocate(Kind::Runtime, args.number(0)?, 16)?,
            "__cxa_free_exception" => {
                self.release_runtime_object(args.pointer(0)?);
                Pointer::NULL
            }
            "__cxa_throw" | "__cxa_init_primary_exception" => {
                let object = args.pointer(0)?;
                self.register_exception(object, args.pointer(1)?, args.pointer(2)?);
                if name == "__cxa_throw" { self.throw(object)? } else { object }
            }
            "__cxa_rethrow" => match self.runtime.exceptions.caught.last() {
                Some(&object) => self.throw(object)?,
                None => return Err(Stop::Abort("std::terminate()")),
            },
            "_ZSt17rethrow_exceptionNSt15__exception_ptr13exception_ptrE" => {
                self.load_pointer(args.pointer(0)?).and_then(|object| self.throw(object))?
            }
            "_ZNSt15__exception_ptr13exception_ptrC1EPv" => {
                let object = args.pointer(1)?;
                self.store_pointer(args.pointer(0)?, object)?;
                self.refer_to(object, 1).map(|()| object)?
            }
            "__cxa_get_exception_ptr" => self.as_caught(args.pointer(0)?),
            // The handler takes over the reference of the throw.
            "__cxa_begin_catch" => {
                self.runtime.exceptions.note_catch();
                self.runtime.exceptions.caught.push(args.pointer(0)?);
                self.as_caught(args.pointer(0)?)
            }
            "__cxa_end_catch" => {
                let object = self.runtime.exceptions.caught.pop().unwrap_or_default();
                self.refer_to(object, -1).map(|()| object)?
            }
            "_ZSt17current_exceptionv" => {
                let object = self.runtime.exceptions.caught.last().copied().unwrap_or_default();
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
            "_ZNSt16nested_exceptionD1Ev" | "_ZNSt16nested_exceptionD2Ev" => {
                let object = self.field(args.pointer(0)?, 1)?;
                self.refer_to(object, -1).map(|()| object)?
            }
            "_ZSt19uncaught_exceptionsv" => {
                return Ok(Some(Val::int(self.runtime.exceptions.uncaught)));
            }
            _ => return Ok(None),
        };
        Ok(Some(result.into()))
    }

    fn refer_to(&mut self, object: Pointer, change: i64) -> Result {
        let Some(exception) = self.runtime.exceptions.by_address.get_mut(&object.address) else {
            return Ok(());
        };
        exception.references += change;
        if let Exception { references: 0, destructor, .. } = *exception {
            self.runtime.exceptions.by_address.remove(&object.address);
            if !destructor.is_null() {
                self.run(destructor, &[(object.into(), Type::PTR)], Type::VOID)?;
            }
            self.release_runtime_object(object);
        }
        Ok(())
    }

    /// Whether a handler for the type `wanted` takes an exception. Null stands for any type.
    pub fn is_a(&mut self, object: Pointer, wanted: Pointer) -> bool {
        let known = self.runtime.exceptions.by_address.get(&object.address);
        let Some(&exception) = known.filter(|_| !wanted.is_null()) else { return true };
        let whole = Subobject { type_info: exception.type_info, at: object };
        let [mut as_caught] = self.parts_of_type(whole, wanted)[..] else { return false };
        if self.is_pointer_type(wanted) {
            as_caught = self.load_pointer(object).unwrap_or(object);
        }
        self.memory.culprit = None;
        self.runtime
            .exceptions
            .by_address
            .insert(object.address, Exception { as_caught, ..exception });
        true
    }
}
