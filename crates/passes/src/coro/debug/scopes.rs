//! Gives each new function a subprogram of its own, and copies of the scopes within it. In LLVM,
//! `CloneFunctionInto` does this.

use corolit_ir::{Body, DebugRecord, Global, Md, Module, Node, RecordKind, Release, Value};
use rustc_hash::FxHashMap;

use super::PendingNodes;
use super::nodes::{Location, Subprogram};

/// What the subprogram of one part is made from.
pub(in crate::coro) struct PartScopes {
    pub coroutine: Global,
    pub part: Global,
    /// The location at which the part starts, if it has just one.
    pub first: Option<Node>,
    pub frame_variable: Option<Node>,
}

impl PartScopes {
    /// Moves the part's locations and variables from the coroutine's subprogram to a copy of it,
    /// which is returned.
    pub fn give_to(
        &self,
        module: &Module,
        body: &mut Body,
        pending: &mut PendingNodes,
    ) -> Option<Node> {
        let original = Subprogram::of(module, self.coroutine)?;
        let own = module.add_node(original.with(module, &[]));
        let mut copier =
            ScopeCopier { module, copies: FxHashMap::from_iter([(original.0, own)]), pending };
        copier.move_body(body);

        let is_local =
            |&node: &Node| matches!(module.node_kind(node), b"DILocalVariable" | b"DILabel");
        let locals = original.retained_nodes(module).filter_map(Md::as_node).filter(is_local);
        let locals = locals.chain(self.frame_variable).map(|local| copier.node(local).into());
        let retained = module.list_node(None, locals);

        let name = ("linkageName", module.md_string(module.global_name(self.part)));
        let declaration = match original.declaration(module) {
            Some(declaration) => module.add_node(declaration.with(module, &[name])).into(),
            None => Md::Null,
        };
        let mut changes =
            vec![name, ("declaration", declaration), ("retainedNodes", retained.into())];
        if let Some(first) = self.first.map(Location)
            && first.file(module) == Some(original.file(module))
        {
            changes.push(("scopeLine", first.line(module)));
        }
        pending.push((own, original.with(module, &changes)));
        Some(own)
    }
}

/// Marks the place where a coroutine goes on after suspend `number`, for a debugger to stop at or
/// to name. `None` without debug information, or where the release has no such label.
pub(in crate::coro) fn resume_label(
    module: &Module,
    coroutine: Global,
    number: usize,
    location: Option<Node>,
) -> Option<DebugRecord> {
    let location = Location(location?).outermost(module);
    let subprogram = Subprogram::of(module, coroutine)?;
    if module.release() < Release::LLVM_21 || !subprogram.has_full_debug(module) {
        return None;
    }
    let fields = [
        ("scope", subprogram.0.into()),
        ("name", module.md_string(format!("__coro_resume_{number}"))),
        ("file", subprogram.file(module)),
        ("line", location.line(module)),
        ("column", location.column(module)),
        ("isArtificial", module.md_word("true")),
        ("coroSuspendIdx", module.md_number(number as u64)),
    ];
    let label = module.keyed_node("DILabel", &fields).into();
    let nothing = Value::Metadata(Md::Null);
    let mut record =
        DebugRecord::new(RecordKind::Label, nothing, label, Md::Null, Some(location.0));
    record.values.clear();
    Some(record)
}

/// Copies the nodes that lie within one subprogram, so that they lie within another.
struct ScopeCopier<'a> {
    module: &'a Module,
    copies: FxHashMap<Node, Node>,
    pending: &'a mut PendingNodes,
}

impl ScopeCopier<'_> {
    fn move_body(&mut self, body: &mut Body) {
        let module = self.module;
        for inst in body.all_insts().collect::<Vec<_>>() {
            body.set_location(inst, body.location(inst).map(|location| self.node(location)));
            for kind in ["llvm.loop", "DIAssignID"] {
                let attachments = body.attachments(inst);
                if let Some(node) = module.attachment(attachments, kind) {
                    body.set_attachments(
                        inst,
                        module.with_attachment(attachments, kind, Some(self.node(node))),
                    );
                }
            }
            for id in body.records_before(inst).to_vec() {
                let mut record = body.record(id).clone();
                record.variable = self.md(record.variable);
                record.location = record.location.map(|location| self.node(location));
                record.assignment = record.assignment.map(|(id, address)| (self.md(id), address));
                body.set_record(id, record);
            }
        }
    }

    fn md(&mut self, md: Md) -> Md {
        md.as_node().map_or(md, |node| self.node(node).into())
    }

    /// The node itself, unless it lies within the subprogram.
    fn node(&mut self, node: Node) -> Node {
        if let Some(&copy) = self.copies.get(&node) {
            return copy;
        }
        let module = self.module;
        // A loop or an assignment is known by its node, so each function needs its own.
        let is_identity = match module.node_kind(node) {
            b"DILocation" | b"DILexicalBlock" | b"DILexicalBlockFile" => false,
            b"DILocalVariable" | b"DILabel" => false,
            b"" | b"DIAssignID" if module.node(node).distinct => true,
            _ => return node,
        };
        let mut data = module.node(node).clone();
        // A loop's node refers to itself, so its copy must exist first.
        let mut copy = if is_identity { module.add_node(data.clone()) } else { node };
        self.copies.insert(node, copy);
        for field in &mut data.fields {
            let may_be_scope =
                field.key.is_none_or(|key| matches!(module.text(key), b"scope" | b"inlinedAt"));
            // The instructions name a loop's access groups too, and keep the original ones.
            let is_list = |inner| inner != node && module.node(inner).kind.is_none();
            if may_be_scope && !field.value.as_node().is_some_and(is_list) {
                field.value = self.md(field.value);
            }
        }
        if is_identity {
            self.pending.push((copy, data));
        } else if data != *module.node(node) {
            copy = module.add_node(data);
            self.copies.insert(node, copy);
        }
        copy
    }
}

/// Describes a `void (ptr)` that no source has, if the module has debug information.
pub(in crate::coro) fn describe_artificial(module: &mut Module, function: Global) {
    let Some(&unit) = module.named_metadata("llvm.dbg.cu").first() else { return };
    let name = module.md_string(module.global_name(function));
    let types = module.list_node(None, [Md::Null; 2]);
    let fields = [
        ("name", name),
        ("linkageName", name),
        ("file", module.field(unit, "file")),
        ("type", module.keyed_node("DISubroutineType", &[("types", types.into())]).into()),
        ("flags", module.md_word("DIFlagArtificial")),
        ("spFlags", module.md_word("DISPFlagDefinition")),
        ("unit", unit.into()),
    ];
    let mut data = module.node(module.keyed_node("DISubprogram", &fields)).clone();
    data.distinct = true;
    let subprogram = module.add_node(data);
    module[function].attachments =
        module.with_attachment(module[function].attachments, "dbg", Some(subprogram));
}
