//! The debug records of a local that is promoted.

use corolit_ir::{Body, DebugRecord, Inst, Module, Op, RecordKind, Value};

/// Replaces the records that put a variable in `local` by records of each value that it gets.
pub(super) fn describe_values(
    module: &Module,
    body: &mut Body,
    local: Inst,
    definitions: impl Iterator<Item = Inst> + Clone,
) {
    for record in body.records_of(local) {
        let declared = body.record(record).clone();
        if declared.kind != RecordKind::Declare {
            continue;
        }
        body.remove_record(record);
        let ops = declared.expression.as_node().into_iter().flat_map(|it| module.node_operands(it));
        let ops: Vec<_> = ops.take(2).map(|op| module.md_text(op)).collect();
        // Any other expression means something else of a value than of its address.
        let is_kept =
            matches!(ops[..], [] | [Some(b"DW_OP_LLVM_fragment"), _] | [Some(b"DW_OP_deref")]);
        for definition in definitions.clone() {
            let (value, anchor) = if let Some(store) = body.as_store(definition) {
                (store.value, Some(definition))
            } else if body.op(definition) == Op::Phi {
                (Value::Inst(definition), body.first_insertion_point(body.block_of(definition)))
            } else {
                continue;
            };
            let value =
                if is_kept { value } else { module.poison(body.type_of(module, value)).into() };
            let DebugRecord { variable, expression, location, .. } = declared;
            let record = DebugRecord::new(RecordKind::Value, value, variable, expression, location);
            if let Some(anchor) = anchor {
                body.add_record(record, anchor);
            }
        }
    }
}
