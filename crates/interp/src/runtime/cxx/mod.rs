//! The parts of libstdc++ that its headers leave to the library, as laid out on 64-bit targets.

mod containers;
mod errors;
mod exceptions;
mod streams;
mod types;

use corolit_ir::{GlobalKind, Type};

use crate::machine::{Args, Machine};
use crate::stop::Result;
use crate::value::{Pointer, Val};
pub use exceptions::Exceptions;

/// The size of a pointer.
const WORD: u64 = 8;

impl Machine<'_> {
    /// Gives the library's variables that the module declares their contents.
    pub(super) fn link_cxx(&mut self) -> Result {
        let module = self.module;
        for global in module.globals().filter(|&global| module.is_declaration(global)) {
            let name = str::from_utf8(module.global_name(global)).unwrap_or_default();
            if !matches!(module[global].kind, GlobalKind::Variable(_)) || self.pointer_size != WORD
            {
                continue;
            } else if let Some(ty) = name.strip_prefix("_ZTI") {
                self.type_info(ty)?;
            } else if let Some(class) = name.strip_prefix("_ZTV").and_then(errors::class_named) {
                self.vtable(class)?;
            } else if streams::NAMES.contains(&name) {
                self.open_stream(name)?;
            }
        }
        Ok(())
    }

    pub(super) fn cxx(&mut self, name: &str, args: Args) -> Result<Option<Val>> {
        if self.pointer_size != WORD {
            return Ok(None);
        }
        self.first_of(&[Self::errors, Self::types, Self::containers, Self::streams], name, args)
    }

    fn field(&mut self, object: Pointer, index: u64) -> Result<Pointer> {
        self.load_pointer(object.offset(index * WORD))
    }

    fn set_field(&mut self, object: Pointer, index: u64, value: Pointer) -> Result {
        self.store_pointer(object.offset(index * WORD), value)
    }

    fn number_at(&mut self, at: Pointer, ty: Type) -> Result<u64> {
        Ok(self.load(at, ty, 1)?.defined("a field of a library object")? as u64)
    }

    fn set_number(&mut self, at: Pointer, ty: Type, number: u64) -> Result {
        self.store(at, &(Val::int(number), ty), 1)
    }

    /// The characters of a `std::string`.
    fn characters(&mut self, string: Pointer) -> Result<Vec<u8>> {
        let (start, len) =
            (self.field(string, 0)?, self.number_at(string.offset(WORD), Type::I64)?);
        self.memory.read_text(start, len, None)
    }
}
