//! Gives each new function a subprogram of its own, and copies of the scopes within it.

use corolit_ir::{Body, Global, Md, Module, Node, NodeData};
use rustc_hash::FxHashMap;

/// Moves a part's locations and variables from the coroutine's subprogram to a copy of it.
pub(in crate::coro) fn give_own_scopes(
    module: &mut Module,
    coroutine: Global,
    part: Global,
    body: &mut Body,
) {
    let Some(original) = module.attachment(module[coroutine].attachments, "dbg") else { return };
    let own = module.add_node(NodeData::clone(module.node(original)));
    let mut copier = Copier { module, copies: FxHashMap::from_iter([(original, own)]) };
    for inst in body.all_insts().collect::<Vec<_>>() {
        body.set_location(inst, body.location(inst).map(|location| copier.node(location)));
        for kind in ["llvm.loop", "DIAssignID"] {
            if let Some(node) = copier.module.attachment(body.attachments(inst), kind) {
                let copy = copier.node(node);
                body.set_attachments(
                    inst,
                    copier.module.with_attachment(body.attachments(inst), kind, Some(copy)),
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
    let retained =
        copier.module.field(original, "retainedNodes").as_node().map_or(Md::Null, |list| {
            let is_local = |md: &Md| {
                md.as_node().is_some_and(|node| {
                    matches!(copier.module.node_kind(node), b"DILocalVariable" | b"DILabel")
                })
            };
            let locals: Vec<Md> = copier.module.node_operands(list).filter(is_local).collect();
            let copies: Vec<Md> = locals.into_iter().map(|local| copier.md(local)).collect();
            copier.module.list_node(None, copies).into()
        });

    let name = ("linkageName", module.md_string(module.global_name(part)));
    let declaration = module.field(original, "declaration").as_node();
    let declaration = declaration.map_or(Md::Null, |node| {
        module.add_node(module.with_fields(module.node(node), &[name])).into()
    });
    let changes = [name, ("declaration", declaration), ("retainedNodes", retained)];
    module.set_node(own, module.with_fields(module.node(original), &changes));
    module[part].attachments = module.with_attachment(module[part].attachments, "dbg", Some(own));
}

struct Copier<'a> {
    module: &'a mut Module,
    copies: FxHashMap<Node, Node>,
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
            self.module.set_node(copy, data);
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
