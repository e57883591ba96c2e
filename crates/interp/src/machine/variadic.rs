//! Variadic arguments. All are passed on the stack, so a `va_list` comes down to one cursor.

use corolit_ir::{AttrKind, AttrSet, Type};

use super::Machine;
use crate::arithmetic::Typed;
use crate::stop::Result;
use crate::value::{Byte, Pointer, Val};

/// The most alignment that an argument gets.
const MAX_ALIGN: u64 = 16;
/// The offsets that start an x86-64 `va_list` once the registers of both kinds are used up.
const NO_REGISTERS_LEFT: u64 = 48 | 176 << 32;

/// What a target's `va_list` looks like.
struct ListLayout {
    cursor_offset: u64,
    size: u64,
}

impl Machine<'_> {
    fn list_layout(&self) -> ListLayout {
        let is = |word| self.module.triple().contains(word);
        let (cursor_offset, size) = match () {
            () if is("x86_64") && !is("windows") => (8, 24),
            () if is("aarch64") && !is("windows") && !is("apple") => (0, 32),
            () => (0, self.pointer_size),
        };
        ListLayout { cursor_offset, size }
    }

    /// Adds an argument to the bytes that a variadic callee will find on the stack.
    pub(super) fn pass_variadic(
        &mut self,
        area: &mut Vec<Byte>,
        (value, ty): &Typed,
        attrs: AttrSet,
    ) -> Result {
        let (module, mut bytes) = (self.module, Vec::new());
        let copied = module.type_attr(attrs, AttrKind::ByVal);
        match copied {
            Some(ty) => self.memory.read(value.pointer()?, module.alloc_size(ty), 1, &mut bytes)?,
            None => bytes = value.to_bytes(module, *ty)?,
        }
        let align = self.slot_align(copied.unwrap_or(*ty)) as usize;
        area.resize(area.len().next_multiple_of(align), Byte::UNDEFINED);
        area.extend(bytes);
        Ok(())
    }

    fn slot_align(&self, ty: Type) -> u64 {
        self.module.abi_align(ty).bytes().clamp(self.pointer_size, MAX_ALIGN)
    }

    pub(super) fn va_start(&mut self, list: Pointer) -> Result {
        let bytes = self.top().variadic_area.clone();
        let area = self.allocate_local(bytes.len() as u64, MAX_ALIGN)?;
        self.memory.write(area, bytes.len() as u64, 1)?.copy_from_slice(&bytes);
        let ListLayout { cursor_offset, size } = self.list_layout();
        self.memory.write(list, size, 1)?.fill(Byte::known(0));
        if cursor_offset > 0 {
            self.store(list, &(Val::int(NO_REGISTERS_LEFT), Type::I64), 1)?;
        }
        self.store_pointer(list.offset(cursor_offset), area)
    }

    pub(super) fn va_copy(&mut self, to: Pointer, from: Pointer) -> Result {
        self.memory.copy(to, from, self.list_layout().size)
    }

    pub(super) fn va_arg(&mut self, list: Pointer, ty: Type) -> Result<Val> {
        let place = list.offset(self.list_layout().cursor_offset);
        let mut cursor = self.load_pointer(place)?;
        let value = self.next_variadic(&mut cursor, ty)?;
        self.store_pointer(place, cursor).map(|()| value)
    }

    /// The cursor of a `va_list` that is an argument. One that is only a cursor goes by value.
    pub fn variadic_cursor(&mut self, list: Pointer) -> Result<Pointer> {
        match self.list_layout() {
            ListLayout { size, .. } if size == self.pointer_size => Ok(list),
            ListLayout { cursor_offset, .. } => self.load_pointer(list.offset(cursor_offset)),
        }
    }

    pub fn next_variadic(&mut self, cursor: &mut Pointer, ty: Type) -> Result<Val> {
        let slot = cursor.offset(cursor.address.wrapping_neg() % self.slot_align(ty));
        *cursor = slot.offset(self.module.alloc_size(ty).next_multiple_of(self.pointer_size));
        self.load(slot, ty, 1)
    }
}
