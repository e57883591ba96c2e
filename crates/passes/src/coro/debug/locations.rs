//! Describes the variables that live in the frame by the frame's address, which is always at hand.
//! LLVM does this in `coro::salvageDebugInfo`.
//!
//! ```text
//! #dbg_declare(ptr %x, !x, !DIExpression())   =>   #dbg_declare(ptr %h, !x, DW_OP_plus_uconst 16)
//! ```

use corolit_ir::{
    AttrKind, Block, Body, DebugRecord, Global, Inst, Intrinsic, Module, Op, Place, Record,
    RecordKind, Type, Value,
};

use super::expression::{Expression, Loads, rebase_record};
use super::nodes::Location;
use crate::coro::analysis::crossing::home_of;
use crate::coro::frame::field::Contents;
use crate::coro::rewrite::frame::Frame;
use crate::target::Target;
use crate::utils::demote::StackSlot;

/// Rewrites addresses in the frame as offsets from it. Declarations move to the block of addresses,
/// which every part repeats, so that a variable is known after any resume.
pub(in crate::coro) fn locate_in_frame(
    module: &Module,
    body: &mut Body,
    begin: Inst,
    frame: &Frame,
) {
    if !body.has_records() {
        return;
    }
    for (field, &offset) in frame.plan.fields.iter().zip(&frame.plan.offsets) {
        // A slot that is shared or realigned is not at one offset for good.
        if let Contents::Spill(value) = field.contents
            && field.realignment.is_none()
            && frame.options.pins_variables
        {
            locate_spill(module, body, value, begin, &Expression::plus(module, offset));
        }
    }

    // Spills end up first, and then locals from last to first, as in LLVM.
    let mut records: Vec<Record> = body.all_records().collect();
    let is_of_spill = |record: &DebugRecord| {
        record.values.first() == Some(&begin.into()) && !Expression::of(module, record).is_empty()
    };
    records.sort_by_cached_key(|&id| is_of_spill(body.record(id)));
    let mut of_frame = Vec::new();
    for id in records {
        let is_declaration = body.record(id).kind == RecordKind::Declare;
        let loads =
            if is_declaration || frame.options.mimics_llvm { Loads::Follow } else { Loads::Stop };
        for (index, value) in locators(body.record(id)) {
            let is_root = |value: Value| {
                let intrinsic = value.as_inst().and_then(|inst| body.intrinsic(module, inst));
                value == begin.into() || intrinsic == Some(Intrinsic::CoroSuspend)
            };
            if let Some((root, steps)) = Expression::salvage(module, body, value, loads, is_root) {
                rebase_record(module, body, id, index, root, &steps);
            }
        }
        match body.record(id).values.first() {
            Some(&Value::Inst(base)) if is_declaration && base == begin => of_frame.push(id),
            Some(&Value::Inst(base)) if is_declaration => declare_after(body, id, base),
            _ => {}
        }
    }
    of_frame.reverse();
    body.move_records_to_front(&of_frame, body.first_non_phi(frame.blocks.addresses));
}

/// The values that locate a record's variable, by their indices: all but an assignment's address.
fn locators(record: &DebugRecord) -> Vec<(usize, Value)> {
    let count = record.values.len() - usize::from(record.assignment.is_some());
    record.values[..count].iter().copied().enumerate().collect()
}

/// Moves a declaration to right after the alloca or the `invoke` that gives its address.
fn declare_after(body: &mut Body, declaration: Record, address: Inst) {
    if !body.contains(address) {
        return;
    }
    let anchor = match body.op(address) {
        Op::Alloca(..) => body.next(address),
        Op::Invoke(_) => {
            let normal = body.successors(body.block_of(address)).next();
            let normal = normal.filter(|&normal| body.single_predecessor(normal).is_some());
            normal.and_then(|normal| body.first_insertion_point(normal))
        }
        _ => None,
    };
    if let Some(anchor) = anchor {
        body.move_record_to_front(declaration, anchor);
    }
}

/// Points the records of a spilled value at its field, where the value itself may be gone.
fn locate_spill(module: &Module, body: &mut Body, value: Value, begin: Inst, field: &Expression) {
    // A variable that is read once and then forgotten, such as `this`, lives on as the spill.
    if let Value::Inst(load) = value
        && let (Op::Load(_), &[slot]) = (body.op(load), body.operands(load))
        && is_set_once(body, slot)
    {
        for id in body.records_of(slot) {
            if body.record(id).kind == RecordKind::Declare {
                rebase_record(module, body, id, 0, begin.into(), field);
            }
        }
    }
    for id in body.records_of(value) {
        let record = body.record(id);
        let anchor = body.record_anchor(id).expect("the record is in place");
        let is_at_hand =
            record.kind != RecordKind::Declare && body.block_of(anchor) == home_of(body, value);
        if !record.is_list && record.values[0] == value && !is_at_hand {
            rebase_record(
                module,
                body,
                id,
                0,
                begin.into(),
                &field.then(&Expression::deref(module)),
            );
        }
    }
}

/// Whether `slot` is an alloca that is stored once, and otherwise only loaded.
fn is_set_once(body: &Body, slot: Value) -> bool {
    let mut others = body.users(slot).filter(|&user| !matches!(body.op(user), Op::Load(_)));
    let (Some(only), None) = (others.next(), others.next()) else { return false };
    slot.as_inst().is_some_and(|inst| matches!(body.op(inst), Op::Alloca(..)))
        && matches!((body.op(only), body.operands(only)), (Op::Store(_), &[_, to]) if to == slot)
}

/// In the ramp, declares the variables of the frame where and when it comes into being.
pub(in crate::coro) fn declare_at_begin(
    module: &Module,
    body: &mut Body,
    begin: Inst,
    addresses: Block,
) {
    if !body.has_records() {
        return;
    }
    let is_own =
        |location: Option<_>| location.is_some_and(|it| Location(it).inlined_at(module).is_none());
    let declarations = body.records_before(body.first_non_phi(addresses)).to_vec();
    for &id in &declarations {
        let mut record = body.record(id).clone();
        if is_own(record.location) && is_own(body.location(begin)) {
            record.location = body.location(begin);
            body.set_record(id, record);
        }
    }
    body.move_records_to_front(
        &declarations,
        body.next(begin).expect("a call is not a terminator"),
    );
}

/// Describes the variables of an async function by its context. A continuation uses the value that
/// the context's register had on entry, which Swift's convention lets a debugger find.
pub(in crate::coro) fn locate_in_context(
    module: &Module,
    function: Global,
    body: &mut Body,
    frame: Value,
    is_continuation: bool,
) {
    let is_context = |value| {
        let attributes = module.function_attributes(function);
        matches!(value, Value::Arg(index) if module.has_attr(attributes.param(index as usize), AttrKind::SwiftAsync))
    };
    let Some((context, steps)) =
        Expression::salvage(module, body, frame, Loads::Follow, is_context)
    else {
        return;
    };
    let mut from_entry = steps.clone();
    if is_continuation && Target::of(module).has_entry_values() {
        from_entry = Expression::entry_value(module).then(&steps);
    }
    let mut records = body.records_of(frame);
    for &id in &records {
        let steps = if body.record(id).is_list { &steps } else { &from_entry };
        for (index, value) in locators(body.record(id)) {
            if value == frame {
                rebase_record(module, body, id, index, context, steps);
            }
        }
    }
    records.retain(|&id| body.record(id).kind == RecordKind::Declare);
    body.move_records_to_front(&records, body.first_non_phi(body.entry()));
}

/// Keeps the frame's address on the stack. Unoptimized code has it in no register for long.
pub(in crate::coro) fn keep_frame_pointer(module: &Module, body: &mut Body, frame: Value) {
    let mut records = body.records_of(frame);
    records.retain(|&id| !body.record(id).is_list && body.record(id).values[0] == frame);
    if records.is_empty() {
        return;
    }
    let slot = StackSlot::new(module, body, Type::PTR, body.name_with(frame, ".debug"));
    let store = slot.store(module, body, Place::After(slot.alloca), frame);
    for &id in &records {
        rebase_record(module, body, id, 0, slot.alloca.into(), &Expression::deref(module));
    }
    records.retain(|&id| body.record(id).kind == RecordKind::Declare);
    body.move_records_to_front(&records, store);
}

/// Makes each declaration at the frame's address a `#dbg_value` of that memory. LLVM's code generator
/// follows those from one register to the next, and loses a declaration at a parameter.
pub(in crate::coro) fn follow_frame_pointer(module: &Module, body: &mut Body, frame: Value) {
    for id in body.records_of(frame) {
        let mut record = body.record(id).clone();
        if record.kind == RecordKind::Declare && !record.is_list {
            record.kind = RecordKind::Value;
            record.expression =
                Expression::of(module, &record).with_final_deref(module).to_md(module);
            body.set_record(id, record);
        }
    }
}

/// The alloca that a record declares a variable to be in.
pub(in crate::coro) fn declared_slot(
    module: &Module,
    body: &Body,
    record: &DebugRecord,
) -> Option<Inst> {
    let slot = record.values.first()?.as_inst()?;
    let is_slot = body.contains(slot) && body.alloca_size(module, slot).is_some();
    (record.kind == RecordKind::Declare && is_slot).then_some(slot)
}
