//! The ways in which a coroutine can be split, each a module behind one trait.

mod asynchronous;
mod continuation;
mod retcon;
mod switch;

use corolit_ir::{Body, CastOp, Cursor, Error, Global, Inst, Intrinsic, Module, Op, Type, Value};

use super::additions::Additions;
use super::clone::cut_at;
use super::frame::{Frame, Packing, Resident};
use super::shape::Shape;

pub(super) trait Abi {
    /// Lowers what the analyses should see as ordinary code.
    fn prepare(&mut self, _module: &Module, _body: &mut Body, _shape: &mut Shape) {}

    /// The functions that allocate and free memory for the coroutine, if it has any.
    fn heap(&self) -> Option<[Global; 2]> {
        None
    }

    /// What the ABI itself keeps in the frame.
    fn own_fields(
        &self,
        _module: &Module,
        _body: &Body,
        _shape: &Shape,
        _packing: Packing,
    ) -> Vec<Resident> {
        Vec::new()
    }

    /// Fixes offsets, and limits alignments to what the frame's memory will have.
    fn constrain(&self, module: &Module, body: &Body, shape: &Shape, residents: &mut [Resident]);

    /// Makes the parts, and leaves `body` as the ramp.
    fn split(
        &self,
        module: &Module,
        body: &mut Body,
        shape: &Shape,
        frame: &mut Frame,
    ) -> Result<Additions, Error>;
}

/// The ABI that a coroutine's id asks for, once the coroutine has been checked against it.
pub(super) fn of(module: &Module, body: &Body, shape: &Shape) -> Result<Box<dyn Abi>, Error> {
    let abi: Result<Box<dyn Abi>, (Inst, &str)> = match shape.kind {
        Intrinsic::CoroId => Ok(Box::new(switch::Switch::default())),
        Intrinsic::CoroIdAsync => {
            asynchronous::Async::new(module, body, shape).map(|abi| Box::new(abi) as _)
        }
        _ => retcon::Retcon::new(module, body, shape).map(|abi| Box::new(abi) as _),
    };
    abi.map_err(|(inst, cause)| module.error_at(shape.function, body, inst, cause))
}

/// Calls an allocator, whose parameter may be of any width.
pub(super) fn allocate(cursor: &mut Cursor<'_>, allocator: Global, size: Value) -> Inst {
    let (module, from) = (cursor.module, cursor.type_of(size));
    let to = module.signature(module[allocator].ty).params[0];
    let size = match module.as_u64(size) {
        Some(constant) => module.int(to, constant.into()).into(),
        None if from == to => size,
        None if module.int_bits(from) < module.int_bits(to) => {
            cursor.cast(CastOp::ZExt, size, to, "").into()
        }
        None => cursor.cast(CastOp::Trunc, size, to, "").into(),
    };
    cursor.call_function(allocator, &[size], "")
}

/// Leaves the funclet that an unwinding `coro.end` is in, if it is in one, and deletes the end.
fn lower_unwind_end(module: &Module, body: &mut Body, end: Inst) {
    let pad = body
        .call_bundles(module, end)
        .find(|(tag, _)| *tag == b"funclet")
        .and_then(|(_, pad)| pad.first().copied());
    if body.is_used(end) {
        body.replace_all_uses(end, module.bool(true));
    }
    match pad {
        Some(pad) => drop(cut_at(module, body, end).emit(Op::CleanupRet, Type::VOID, &[pad], "")),
        None => body.erase(end),
    }
}
