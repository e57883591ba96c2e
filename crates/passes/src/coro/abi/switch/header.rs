//! The fields that the ABI itself keeps in the frame, and their reading and writing.

use corolit_ir::{Body, Cursor, Flags, Inst, Module, Type, Value};

use crate::coro::frame::{Frame, Packing, Resident};
use crate::coro::shape::{Shape, is_unwind_end};

/// In the order of [`residents`].
#[derive(Clone, Copy)]
pub(super) enum Field {
    Resume,
    Destroy,
    Index,
}

pub(super) fn residents(
    module: &Module,
    body: &Body,
    shape: &Shape,
    packing: Packing,
) -> Vec<Resident> {
    let field = |ty, reason| Resident::new(module, None, ty, module.abi_align(ty), reason);
    let mut fields =
        vec![field(Type::PTR, "the resume function"), field(Type::PTR, "the destroy function")];
    for (pointer, slot) in fields.iter_mut().zip(0..) {
        pointer.item.fixed = Some(slot * pointer.item.size);
    }
    let indexed = shape.suspends.len() - usize::from(is_told_by_null(module, body, shape));
    if packing != Packing::Tight || indexed > 1 {
        let bits = shape.suspends.len().next_power_of_two().ilog2().max(1);
        fields.push(field(module.int_type(bits), "the number of the suspend"));
    }
    fields
}

/// Whether a null resume pointer is enough to tell the final suspend. An exception that leaves
/// the coroutine clears that pointer too.
pub(super) fn is_told_by_null(module: &Module, body: &Body, shape: &Shape) -> bool {
    shape.suspends.last().is_some_and(|last| last.is_final)
        && !shape.ends.iter().any(|&end| is_unwind_end(module, body, end))
}

/// The fields of the frame at one address.
#[derive(Clone, Copy)]
pub(super) struct Header<'a> {
    pub frame: &'a Frame,
    pub pointer: Value,
}

impl Header<'_> {
    /// The type of a field, unless the frame does without it.
    fn type_of(self, field: Field) -> Option<Type> {
        Some(self.frame.plan.residents[..self.frame.locals.start].get(field as usize)?.ty)
    }

    fn address(self, cursor: &mut Cursor<'_>, field: Field, name: &str) -> Inst {
        let name = self.frame.settings.form.name(name);
        let address = self.frame.address(cursor, self.pointer, field as usize, name);
        if cursor.module.release() >= corolit_ir::Release::LLVM_19 {
            cursor.body.set_flags(address, Flags::INBOUNDS | Flags::NUW);
        }
        address
    }

    /// `name` is that of the field's address.
    pub fn store(self, cursor: &mut Cursor<'_>, field: Field, value: Value, name: &str) {
        let address = self.address(cursor, field, name);
        cursor.store(value, address, cursor.module.abi_align(cursor.type_of(value)));
    }

    /// `name` is that of the field's address, and ends in `.addr`.
    pub fn load(self, cursor: &mut Cursor<'_>, field: Field, name: &str) -> Inst {
        let ty = self.type_of(field).expect("a field that is read has been planned");
        let address = self.address(cursor, field, name);
        cursor.load(ty, address, cursor.module.abi_align(ty), name.trim_end_matches(".addr"))
    }

    /// Records that the coroutine is done, as if at its final suspend.
    pub fn record_exception(self, cursor: &mut Cursor<'_>, shape: &Shape) {
        let last = shape.suspends.len() - 1;
        self.record_state(cursor, shape.suspends[last].is_final.then_some(last), true);
    }

    /// Records that the coroutine is at a suspend, is done, or both.
    pub fn record_state(self, cursor: &mut Cursor<'_>, index: Option<usize>, is_done: bool) {
        let module = cursor.module;
        if is_done {
            self.store(cursor, Field::Resume, module.zero(Type::PTR).into(), "ResumeFn.addr");
        }
        if let Some((index, ty)) = index.zip(self.type_of(Field::Index)) {
            self.store(cursor, Field::Index, module.int(ty, index as i128).into(), "index.addr");
        }
    }
}
