//! Gives each new function a subprogram of its own, and copies of the scopes within it.

use corolit_ir::{DebugRecord, Global, Md, Module, Node, NodeData, RecordKind, Value};
use rustc_hash::FxHashMap;

use crate::coro::additions::NewFunction;

/// Moves a part's locations and variables from the coroutine's subprogram to a copy of it.
/// `first` is the location at which the part starts, if it has just one.
pub(in crate::coro) fn give_own_scopes(
    module: &Module,
    coroutine: Global,
    part: &mut NewFunction,
    first: Option<Node>,
    frame_variable: Option<Node>,
) {
    let Some(original) = module.attachment(module[coroutine].attachments, "dbg") else { return };
    let own = module.add_node(NodeData::clone(module.node(original)));
    let copies = FxHashMap::from_iter([(original, own)]);
    let (mut copier, body) = (Copier { module, copies, pending: &mut part.nodes }, &mut part.body);
    for inst in body.all_insts().collect::<Vec<_>>() {
        body.set_location(inst, body.location(inst).map(|location| copier.node(location)));
        for kind in ["llvm.loop", "DIAssignID"] {
            if let Some(node) = module.attachment(body.attachments(inst), kind) {
                let copy = copier.node(node);
                body.set_attachments(
                    inst,
                    module.with_attachment(body.attachments(inst), kind, Some(copy)),
                );
            }
        }
        for id in body.records_before(inst).to_vec() {
            let mut record = body.record(id).clone();
            (record.variable, record.location) =
                (copier.md(record.variable), record.location.map(|location| copier.node(location)));
            record.assignment = record.assignment.map(|(id, address)| (copier.md(id), address));
            body.set_record(id, record);
        }
    }
    let is_local = |&node: &Node| matches!(module.node_kind(node), b"DILocalVariable" | b"DILabel");
    let retained = module.field(original, "retainedNodes").as_node();
    let locals = retained.into_iter().flat_map(|list| module.node_operands(list));
    let locals = locals.filter_map(Md::as_node).filter(is_local).chain(frame_variable);
    let retained = module.list_node(None, locals.map(|local| copier.node(local).into())).into();

    let name = ("linkageName", module.md_string(module.global_name(part.function)));
    let declaration = module.field(original, "declaration").as_node();
    let declaration = declaration.map_or(Md::Null, |node| {
        module.add_node(module.with_fields(module.node(node), &[name])).into()
    });
    let mut changes = vec![name, ("declaration", declaration), ("retainedNodes", retained)];
    let is_in_own_file = |&location: &Node| {
        let scope = module.field(location, "scope").as_node();
        scope.is_some_and(|scope| module.field(scope, "file") == module.field(original, "file"))
    };
    changes.extend(first.filter(is_in_own_file).map(|at| ("scopeLine", module.field(at, "line"))));
    part.nodes.push((own, module.with_fields(module.node(original), &changes)));
    part.subprogram = Some(own);
}

/// Marks the place where a coroutine goes on after suspend `number`, for a debugger to stop at or
/// to name. `None` without debug information, or where the dialect has no such label.
pub(in crate::coro) fn resume_label(
    module: &Module,
    coroutine: Global,
    number: usize,
    location: Option<Node>,
) -> Option<DebugRecord> {
    let subprogram = module.attachment(module[coroutine].attachments, "dbg")?;
    let unit = module
        .field(subprogram, "unit")
        .as_node()
        .filter(|_| module.release() >= corolit_ir::Release::LLVM_21)?;
    module.md_text(module.field(unit, "emissionKind")).filter(|kind| kind == b"FullDebug")?;
    let callers = |&at: &Node| module.field(at, "inlinedAt").as_node();
    let location = std::iter::successors(location, callers).last()?;
    let fields = [
        ("scope", subprogram.into()),
        ("name", module.md_string(format!("__coro_resume_{number}"))),
        ("file", module.field(subprogram, "file")),
        (
            "line",
            Some(module.field(location, "line"))
                .filter(|&it| it != Md::Null)
                .unwrap_or(Md::Number(0)),
        ),
        ("column", module.field(location, "column")),
        ("isArtificial", module.md_word("true")),
        ("coroSuspendIdx", module.md_number(number as u64)),
    ];
    let label = module.keyed_node("DILabel", &fields).into();
    let nothing = Value::Metadata(Md::Null);
    let mut record = DebugRecord::new(RecordKind::Label, nothing, label, Md::Null, Some(location));
    record.values.clear();
    Some(record)
}

struct Copier<'a> {
    module: &'a Module,
    copies: FxHashMap<Node, Node>,
    /// The contents of the copies that refer to themselves.
    pending: &'a mut Vec<(Node, NodeData)>,
}

impl Copier<'_> {
    fn md(&mut self, md: Md) -> Md {
        md.as_node().map_or(md, |node| self.node(node).into())
    }

    /// The node itself, unless it lies within the subprogram.
    fn node(&mut self, node: Node) -> Node {
        if let Some(&copy) = self.copies.get(&node) {
            return copy;
        }
        let mut data = self.module.node(node).clone();
        let is_identity = match self.module.node_kind(node) {
            b"DILocation"
            | b"DILexicalBlock"
            | b"DILexicalBlockFile"
            | b"DILocalVariable"
            | b"DILabel" => false,
            b"" | b"DIAssignID" if data.distinct => true,
            _ => return node,
        };
        // A loop's node refers to itself, so its copy must exist first.
        let mut copy = if is_identity { self.module.add_node(data.clone()) } else { node };
        self.copies.insert(node, copy);
        for field in &mut data.fields {
            let is_followed = field
                .key
                .is_none_or(|key| matches!(self.module.text(key), b"scope" | b"inlinedAt"));
            let is_access_group = field
                .value
                .as_node()
                .is_some_and(|inner| inner != node && self.module.node(inner).kind.is_none());
            if is_followed && !is_access_group {
                field.value = self.md(field.value);
            }
        }
        if is_identity {
            self.pending.push((copy, data));
        } else if data != *self.module.node(node) {
            copy = self.module.add_node(data);
            self.copies.insert(node, copy);
        }
        copy
    }
}

/// Describes a `void (ptr)` that no source has, if the module has debug information.
pub(in crate::coro) fn describe_artificial(module: &mut Module, function: Global) {
    let Some(&unit) = module.named_metadata("llvm.dbg.cu").first() else { return };
    let (name, types) =
        (module.md_string(module.global_name(function)), module.list_node(None, [Md::Null; 2]));
    let mut data = module
        .node(module.keyed_node(
            "DISubprogram",
            &[
                ("name", name),
                ("linkageName", name),
                ("file", module.field(unit, "file")),
                ("type", module.keyed_node("DISubroutineType", &[("types", types.into())]).into()),
                ("flags", module.md_word("DIFlagArtificial")),
                ("spFlags", module.md_word("DISPFlagDefinition")),
                ("unit", unit.into()),
            ],
        ))
        .clone();
    data.distinct = true;
    module[function].attachments =
        module.with_attachment(module[function].attachments, "dbg", Some(module.add_node(data)));
}
