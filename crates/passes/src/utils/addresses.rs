//! Code that computes addresses, and that moves an object and the pointers into it.

use corolit_ir::{
    Align, BinaryOp, Body, CastOp, Cursor, Flags, Inst, IntPredicate, Module, Op, Place, Type,
    Value,
};

use super::memory::copy_bytes;

/// A larger object is copied by `llvm.memcpy`, and not by one load and one store.
const MAX_LOADED_BYTES: u64 = 64;

/// `base` plus a constant number of bytes.
pub(crate) fn byte_offset(cursor: &mut Cursor<'_>, base: Value, offset: i64, name: &str) -> Inst {
    let ty = if i32::try_from(offset).is_ok() { Type::I32 } else { Type::I64 };
    let offset = cursor.module.int(ty, offset.into());
    cursor.gep(Type::I8, Flags::INBOUNDS, &[base, offset.into()], name)
}

/// A pointer's address, as an integer.
pub(crate) fn address_bits(cursor: &mut Cursor<'_>, pointer: Value) -> Inst {
    let module = cursor.module;
    let space = module.address_space(cursor.type_of(pointer)).unwrap_or(0);
    let ty = module.int_type(module.data_layout().pointer_bits(space));
    cursor.cast(CastOp::PtrToInt, pointer, ty, "")
}

/// The pointer as type `ty`, which may be of another address space.
pub(crate) fn pointer_as(cursor: &mut Cursor<'_>, pointer: Value, ty: Type) -> Value {
    if cursor.type_of(pointer) == ty {
        return pointer;
    }
    cursor.cast(CastOp::AddrSpaceCast, pointer, ty, "").into()
}

/// How many bytes `pointer` is past `start`. It wraps around if `pointer` comes first.
pub(crate) fn distance(cursor: &mut Cursor<'_>, start: Value, pointer: Value) -> Inst {
    let start = pointer_as(cursor, start, cursor.type_of(pointer));
    let address = address_bits(cursor, pointer);
    let start = address_bits(cursor, start);
    cursor.binary(BinaryOp::Sub, address, start, "")
}

pub(crate) fn is_below(cursor: &mut Cursor<'_>, distance: Inst, size: u64) -> Inst {
    let size = cursor.module.int(cursor.type_of(distance), size.into());
    cursor.icmp(IntPredicate::Ult, distance, size, "")
}

/// The old and the new address of an object.
#[derive(Clone, Copy)]
pub(crate) struct Move {
    pub from: Value,
    pub to: Value,
}

impl Move {
    /// Copies the contents. Returns the last instruction that does so.
    pub fn copy(self, module: &Module, body: &mut Body, at: Place, ty: Type, align: Align) -> Inst {
        let size = module.alloc_size(ty);
        // A load of any other type would lose padding, and the spare bits of odd integers.
        if size > MAX_LOADED_BYTES || !is_dense(module, ty) {
            return copy_bytes(module, body, at, [self.to, self.from], size);
        }
        let align = align.min(module.abi_align(ty));
        let mut cursor = Cursor::new(module, body, at);
        let contents = cursor.load(ty, self.from, align, "");
        cursor.store(contents, self.to, align)
    }

    /// `to + (pointer - from)`, for a pointer into the object.
    pub fn rebase(self, cursor: &mut Cursor<'_>, pointer: Value) -> Value {
        self.offset_and_rebased(cursor, pointer).1
    }

    /// The same if the pointer is less than `size` bytes past `from`, and else the pointer itself.
    pub fn rebase_if_within(self, cursor: &mut Cursor<'_>, pointer: Value, size: u64) -> Value {
        let (offset, rebased) = self.offset_and_rebased(cursor, pointer);
        let is_within = is_below(cursor, offset, size);
        cursor.select(is_within.into(), rebased, pointer, "").into()
    }

    fn offset_and_rebased(self, cursor: &mut Cursor<'_>, pointer: Value) -> (Inst, Value) {
        let ty = cursor.type_of(pointer);
        let from = pointer_as(cursor, self.from, ty);
        let to = pointer_as(cursor, self.to, ty);
        let offset = distance(cursor, from, pointer);
        (offset, cursor.gep(Type::I8, Flags::empty(), &[to, offset.into()], "").into())
    }
}

/// Whether every bit that a type takes in memory is part of its value.
fn is_dense(module: &Module, ty: Type) -> bool {
    match module.fields(ty) {
        Some(fields) => {
            let sum: u64 = fields.iter().map(|&field| module.alloc_size(field)).sum();
            sum == module.alloc_size(ty) && fields.iter().all(|&field| is_dense(module, field))
        }
        None if module.is_aggregate(ty) => {
            module.element_type(ty, 0).is_some_and(|element| is_dense(module, element))
        }
        None => module.size_in_bits(ty) == module.alloc_size(ty).saturating_mul(8),
    }
}

/// Deletes the casts and `getelementptr`s of a pointer that nothing uses.
pub(crate) fn erase_dead_casts(body: &mut Body, pointer: Value) {
    for user in body.users(pointer).collect::<Vec<_>>() {
        if matches!(body.op(user), Op::Cast(_) | Op::Gep(_)) && !body.is_used(user) {
            body.erase(user);
        }
    }
}
