//! Describes variables that live in the frame by the frame's address, which is always at hand.

use corolit_ir::{
    AttrKind, Block, Body, CastOp, Cursor, DebugRecord, Global, Inst, Intrinsic, Md, Module, Op,
    Place, Record, RecordKind, Type, Value,
};

use crate::coro::frame::{Frame, Packing};
use crate::coro::split::Form;

/// Makes value `index` of a record `base`, with `steps` applied to it before the rest.
fn rebase(module: &Module, body: &mut Body, id: Record, index: usize, base: Value, steps: &[Md]) {
    let mut record = body.record(id).clone();
    let argument = [module.md_word("DW_OP_LLVM_arg"), module.md_number(index as u64)];
    let mut expression = if record.is_list { Vec::new() } else { steps.to_vec() };
    for op in record.expression.as_node().into_iter().flat_map(|it| module.node_operands(it)) {
        expression.push(op);
        if record.is_list && expression.ends_with(&argument) {
            expression.extend(steps);
        }
    }
    join_offsets(module, &mut expression);
    record.expression = module.list_node(Some("DIExpression"), expression).into();
    record.values[index] = base;
    body.set_record(id, record);
}

/// Makes one addition of two in a row.
fn join_offsets(module: &Module, expression: &mut Vec<Md>) {
    let plus = module.md_word("DW_OP_plus_uconst");
    for at in (0..expression.len()).rev() {
        if let [first, Md::Number(a), second, Md::Number(b), ..] = expression[at..]
            && [first, second] == [plus; 2]
        {
            expression.splice(at + 1..at + 4, [module.md_number(u64::from(a) + u64::from(b))]);
        }
    }
}

/// Follows a value back to a root, through what an expression can do over. Returns the root, and
/// the steps from it.
fn trace(
    module: &Module,
    body: &Body,
    mut value: Value,
    through_loads: bool,
    is_root: impl Fn(Value) -> bool,
) -> Option<(Value, Vec<Md>)> {
    let mut steps = Vec::new();
    while !is_root(value) {
        let inst = value.as_inst().filter(|&inst| body.contains(inst))?;
        value = *body.operands(inst).first()?;
        let convert = |encoding| {
            let types = [body.type_of(module, value), body.result_type(inst)];
            let [from, to] = types.map(|ty| module.int_bits(ty).map(u64::from));
            let step = |bits| {
                let op = module.md_word("DW_OP_LLVM_convert");
                [op, module.md_number(bits), module.md_word(encoding)]
            };
            Some([step(from?), step(to?)].concat())
        };
        let step = match body.op(inst) {
            Op::Gep(_) => plus(module, body.constant_gep_offset(module, inst)?.try_into().ok()?),
            Op::Load(_) if through_loads => vec![module.md_word("DW_OP_deref")],
            Op::Cast(CastOp::BitCast) => Vec::new(),
            Op::Cast(CastOp::SExt) => convert("DW_ATE_signed")?,
            Op::Cast(CastOp::ZExt) => convert("DW_ATE_unsigned")?,
            _ => return None,
        };
        steps.splice(..0, step);
    }
    Some((value, steps))
}

/// The values that locate a record's variable: all but the address of an assignment.
fn locators(record: &DebugRecord) -> Vec<(usize, Value)> {
    let count = record.values.len() - usize::from(record.assignment.is_some());
    record.values[..count].iter().copied().enumerate().collect()
}

fn plus(module: &Module, offset: u64) -> Vec<Md> {
    if offset == 0 {
        Vec::new()
    } else {
        vec![module.md_word("DW_OP_plus_uconst"), module.md_number(offset)]
    }
}

/// Points the records of a spilled value at its slot, where the value itself may be gone.
fn locate_spill(module: &Module, body: &mut Body, value: Value, frame: Inst, offset: u64) {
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
            rebase(module, body, id, 0, frame.into(), &plus(module, offset));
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
        rebase(module, body, id, 0, frame.into(), &steps);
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
    begin: Inst,
    frame: &Frame,
) {
    if !body.has_records() {
        return;
    }
    // A slot that is shared or realigned is not at one offset for good.
    let spills = frame.plan.residents.iter().zip(&frame.plan.offsets).skip(frame.locals.end);
    for (resident, &offset) in spills.filter(|_| frame.settings.packing != Packing::Tight) {
        if let Some(value) = resident.value.filter(|_| resident.align == resident.item.align) {
            locate_spill(module, body, value, begin, offset);
        }
    }
    // Each goes to the front, so spills end up first and then locals from last to first, as in LLVM.
    let mut records: Vec<_> = body.all_records().collect();
    let is_spill = |record: &DebugRecord| {
        record.values.first() == Some(&begin.into())
            && record.expression.as_node().is_some_and(|node| !module.node(node).fields.is_empty())
    };
    records.sort_by_key(|&id| is_spill(body.record(id)));
    for id in records {
        let is_declaration = body.record(id).kind == RecordKind::Declare;
        // LLVM takes a loaded value for what its memory holds, though that may change.
        let through_loads = is_declaration || frame.settings.form == Form::AsLlvm;
        for (index, value) in locators(body.record(id)) {
            let is_root = |value: Value| {
                let intrinsic = value.as_inst().and_then(|inst| body.intrinsic(module, inst));
                value == begin.into() || intrinsic == Some(Intrinsic::CoroSuspend)
            };
            if let Some((root, steps)) = trace(module, body, value, through_loads, is_root) {
                rebase(module, body, id, index, root, &steps);
            }
        }
        let anchor = match body.record(id).values.first() {
            Some(&Value::Inst(base)) if is_declaration && body.contains(base) => {
                match body.op(base) {
                    _ if base == begin => Some(body.first_non_phi(frame.seams.addresses)),
                    Op::Alloca(..) => body.next(base),
                    Op::Invoke(_) => {
                        body.successors(body.block_of(base)).next().and_then(|normal| {
                            body.single_predecessor(normal).and(body.first_insertion_point(normal))
                        })
                    }
                    _ => None,
                }
            }
            _ => None,
        };
        anchor.into_iter().for_each(|anchor| body.move_record_to_front(id, anchor));
    }
}

/// In the ramp, declares the variables of the frame where and when it comes into being.
pub(in crate::coro) fn declare_at_begin(
    module: &Module,
    body: &mut Body,
    begin: Inst,
    addresses: Block,
) {
    let Some(next) = body.next(begin).filter(|_| body.has_records()) else { return };
    let is_own = |location: Option<_>| {
        location.is_some_and(|location| module.field(location, "inlinedAt") == Md::Null)
    };
    for id in body.records_before(body.first_non_phi(addresses)).to_vec().into_iter().rev() {
        let mut record = body.record(id).clone();
        if is_own(record.location) && is_own(body.location(begin)) {
            record.location = body.location(begin);
            body.set_record(id, record);
        }
        body.move_record_to_front(id, next);
    }
}

/// Describes the variables of an async function by its context, and in a continuation by the
/// value that the context's register had on entry, which Swift's convention lets a debugger find.
pub(in crate::coro) fn locate_in_context(
    module: &Module,
    function: Global,
    body: &mut Body,
    frame: Value,
    is_continuation: bool,
) {
    let is_context = |value| {
        let attributes = module.function_attributes(function);
        matches!(value, Value::Arg(index)
            if module.has_attr(attributes.param(index as usize), AttrKind::SwiftAsync))
    };
    let Some((context, steps)) = trace(module, body, frame, true, is_context) else {
        return;
    };
    let has_entry_values = is_continuation
        && ["x86_64", "aarch64", "arm64-", "arm64e"]
            .iter()
            .any(|it| module.triple().starts_with(it));
    let on_entry = [module.md_word("DW_OP_LLVM_entry_value"), module.md_number(1)];
    for id in body.records_of(frame).into_iter().rev() {
        let lead = if has_entry_values && !body.record(id).is_list { &on_entry[..] } else { &[] };
        for (index, _) in locators(body.record(id)).into_iter().filter(|it| it.1 == frame) {
            rebase(module, body, id, index, context, &[lead, &steps].concat());
        }
        if body.record(id).kind == RecordKind::Declare {
            body.move_record_to_front(id, body.first_non_phi(body.entry()));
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
        rebase(module, body, id, 0, slot.into(), &[module.md_word("DW_OP_deref")]);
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
