//! Describes variables that live in the frame by the frame's address, which is always at hand.

use corolit_ir::{
    Block, Body, CastOp, Cursor, DebugRecord, Inst, Md, Module, Op, Place, RecordKind, Type, Value,
};

/// The record, of `base` with `steps` applied before its own expression.
fn rebased(module: &Module, record: &DebugRecord, base: Value, steps: &[Md]) -> DebugRecord {
    let mut record = record.clone();
    let own = record.expression.as_node().into_iter().flat_map(|node| module.node_operands(node));
    record.expression =
        module.list_node(Some("DIExpression"), steps.iter().copied().chain(own)).into();
    record.values[0] = base;
    record
}

fn plus(module: &Module, offset: u64) -> Vec<Md> {
    if offset == 0 {
        Vec::new()
    } else {
        vec![module.md_word("DW_OP_plus_uconst"), module.md_number(offset)]
    }
}

/// Points the records of a spilled value at its slot, where the value itself may be gone.
pub(in crate::coro) fn locate_spill(
    module: &Module,
    body: &mut Body,
    value: Value,
    frame: Inst,
    offset: u64,
) {
    let home = value.as_inst().map_or(body.entry(), |inst| body.block_of(inst));
    // A variable that is read once and then forgotten, such as `this`, lives on as the spill.
    let source = value
        .as_inst()
        .filter(|&inst| matches!(body.op(inst), Op::Load(_)))
        .map(|load| body.operand(load, 0));
    for id in source
        .filter(|&slot| is_set_once(body, slot))
        .map_or(Vec::new(), |slot| body.records_of(slot))
    {
        if body.record(id).kind == RecordKind::Declare {
            body.set_record(
                id,
                rebased(module, body.record(id), frame.into(), &plus(module, offset)),
            );
        }
    }
    for id in body.records_of(value) {
        let (record, anchor) =
            (body.record(id), body.record_anchor(id).expect("the record is in place"));
        let is_fresh = record.kind != RecordKind::Declare && body.block_of(anchor) == home;
        if record.is_list || record.values[0] != value || is_fresh {
            continue;
        }
        let steps = [plus(module, offset), vec![module.md_word("DW_OP_deref")]].concat();
        body.set_record(id, rebased(module, record, frame.into(), &steps));
    }
}

/// Whether `slot` is an alloca that is stored once, and otherwise only loaded.
fn is_set_once(body: &Body, slot: Value) -> bool {
    let mut others = body.uses(slot).filter(|used| !matches!(body.op(used.user), Op::Load(_)));
    slot.as_inst().is_some_and(|inst| matches!(body.op(inst), Op::Alloca(..)))
        && others
            .next()
            .is_some_and(|used| used.index == 1 && matches!(body.op(used.user), Op::Store(_)))
        && others.next().is_none()
}

/// Rewrites addresses in the frame as offsets from it. Declarations move to `addresses`, the
/// block that every part repeats, so that a variable is known after any resume.
pub(in crate::coro) fn locate_in_frame(
    module: &Module,
    body: &mut Body,
    frame: Inst,
    addresses: Block,
) {
    // Each goes to the front, so spills end up first and then locals from last to first, as in LLVM.
    let mut records: Vec<_> = body.all_records().collect();
    let is_spill = |record: &DebugRecord| {
        record.values.first() == Some(&frame.into())
            && record.expression.as_node().is_some_and(|node| !module.node(node).fields.is_empty())
    };
    records.sort_by_key(|&id| is_spill(body.record(id)));
    for id in records {
        if let Some(next) =
            declared_slot(module, body, body.record(id)).and_then(|slot| body.next(slot))
        {
            body.move_record_to_front(id, next);
        }
        let record = body.record(id);
        let Some(mut base) =
            record.values.first().and_then(|value| value.as_inst()).filter(|_| !record.is_list)
        else {
            continue;
        };
        let mut steps = Vec::new();
        while base != frame && body.contains(base) {
            let step = match body.op(base) {
                Op::Gep(_) => body
                    .constant_gep_offset(module, base)
                    .and_then(|offset| Some(plus(module, offset.try_into().ok()?))),
                Op::Load(_) if record.kind == RecordKind::Declare => {
                    Some(vec![module.md_word("DW_OP_deref")])
                }
                Op::Cast(CastOp::BitCast) => Some(Vec::new()),
                _ => None,
            };
            let (Some(step), Some(inner)) =
                (step, body.operands(base).first().and_then(|inner| inner.as_inst()))
            else {
                break;
            };
            (steps, base) = ([step, steps].concat(), inner);
        }
        if base != frame {
            continue;
        }
        let moved = rebased(module, record, frame.into(), &steps);
        if moved.kind == RecordKind::Declare {
            body.set_record(id, moved);
            body.move_record_to_front(id, body.first_non_phi(addresses));
        } else {
            body.set_record(id, moved);
        }
    }
}

/// Keeps the frame's address on the stack. Unoptimized code has it in no register for long.
pub(in crate::coro) fn keep_frame_pointer(module: &Module, body: &mut Body, frame: Value) {
    let mut records = body.records_of(frame);
    records.retain(|&id| !body.record(id).is_list && body.record(id).values[0] == frame);
    if records.is_empty() {
        return;
    }
    let (start, name, align) =
        (Place::Start(body.entry()), body.name_with(frame, ".debug"), module.abi_align(Type::PTR));
    let mut cursor = Cursor::new(module, body, start);
    let slot = cursor.alloca(Type::PTR, align, name);
    let store = cursor.store(frame, slot, align);
    for id in records.into_iter().rev() {
        body.set_record(
            id,
            rebased(module, body.record(id), slot.into(), &[module.md_word("DW_OP_deref")]),
        );
        if body.record(id).kind == RecordKind::Declare {
            body.move_record_to_front(id, store);
        }
    }
}

/// The alloca that a record declares a variable to be in.
pub(in crate::coro) fn declared_slot(
    module: &Module,
    body: &Body,
    record: &DebugRecord,
) -> Option<Inst> {
    let slot = record.values.first()?.as_inst().filter(|_| record.kind == RecordKind::Declare)?;
    (body.contains(slot) && body.alloca_size(module, slot).is_some()).then_some(slot)
}
