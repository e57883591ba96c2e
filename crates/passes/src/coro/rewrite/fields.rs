//! The code that finds a field, given the frame's address.
//!
//! ```text
//! getelementptr inbounds %f.Frame, ptr %h, i32 0, i32 2     until LLVM 22
//! getelementptr inbounds i8, ptr %h, i64 16                 from LLVM 23 on, and within a shared slot
//! ```

use corolit_ir::{BinaryOp, CastOp, Cursor, Flags, Inst, Module, Release, Type, Value};

use crate::coro::frame::field::Realignment;
use crate::coro::frame::plan::FramePlan;
use crate::utils::addresses::{address_bits, byte_offset};

/// Whether the module spells a frame as plain bytes, and not as a structure.
pub(in crate::coro) fn is_addressed_by_bytes(module: &Module) -> bool {
    module.release() >= Release::LLVM_23
}

/// The address of a field. Where that is the frame's own, it may be no instruction.
pub(in crate::coro) fn address_of_field(
    cursor: &mut Cursor<'_>,
    plan: &FramePlan,
    frame: Value,
    field: usize,
    name: impl AsRef<[u8]>,
) -> Value {
    let is_first = plan.offsets[field] == 0 && plan.fields[field].realignment.is_none();
    if is_first && is_addressed_by_bytes(cursor.module) {
        return frame;
    }
    let address = compute_address(cursor, plan, frame, field);
    cursor.body.set_name(address, name);
    address.into()
}

/// The address of a field, always as a new instruction.
pub(super) fn compute_address(
    cursor: &mut Cursor<'_>,
    plan: &FramePlan,
    frame: Value,
    field: usize,
) -> Inst {
    let module = cursor.module;
    let offset = plan.offsets[field];
    let address = match plan.members[field] {
        _ if is_addressed_by_bytes(module) => {
            let bits = module.data_layout().pointer_bits(0);
            let offset = module.int(module.int_type(bits), offset.into());
            cursor.gep(Type::I8, Flags::INBOUNDS, &[frame, offset.into()], "")
        }
        Some(member) if plan.size > 0 => {
            let zero = module.zero(Type::I32).into();
            let member = module.int(Type::I32, member.into()).into();
            cursor.gep(plan.ty, Flags::INBOUNDS, &[frame, zero, member], "")
        }
        _ => byte_offset(cursor, frame, offset as i64, ""),
    };
    match plan.fields[field].realignment {
        Some(realignment) => realign(cursor, address, realignment),
        None => address,
    }
}

fn realign(cursor: &mut Cursor<'_>, address: Inst, realignment: Realignment) -> Inst {
    let module = cursor.module;
    let bits = address_bits(cursor, address.into());
    let ty = cursor.type_of(bits);
    let align = i128::from(realignment.align.bytes());
    let slack = module.int(ty, i128::from(realignment.room_below) + align - 1);
    let raised = cursor.binary(BinaryOp::Add, bits, slack, "");
    let mut rounded = cursor.binary(BinaryOp::And, raised, module.int(ty, -align), "");
    if realignment.distance > 0 {
        let distance = module.int(ty, realignment.distance.into());
        rounded = cursor.binary(BinaryOp::Sub, rounded, distance, "");
    }
    cursor.cast(CastOp::IntToPtr, rounded, cursor.type_of(address), "")
}
