//! `__coro_frame`: an artificial variable through which a debugger can print the whole frame.

use corolit_ir::{
    Body, DebugRecord, Md, Module, Node, NodeData, RecordKind, Type, TypeKind, Value,
};
use rustc_hash::FxHashMap;

use crate::coro::frame::Frame;
use crate::coro::shape::Shape;

pub(in crate::coro) struct Description {
    pub variable: Node,
    /// The contents of the nodes that had to be referred to before they were complete.
    pub nodes: Vec<(Node, NodeData)>,
}

/// Declares the variable, in a C++ coroutine with full debug information.
pub(in crate::coro) fn declare_frame(
    module: &Module,
    body: &mut Body,
    shape: &Shape,
    frame: &Frame,
) -> Option<Description> {
    let subprogram = module.attachment(module[shape.function].attachments, "dbg")?;
    let unit = module.field(subprogram, "unit").as_node().filter(|_| shape.is_switch())?;
    let of_unit = |key| module.md_text(module.field(unit, key));
    if !of_unit("language")?.starts_with(b"DW_LANG_C_plus_plus")
        || of_unit("emissionKind")? != b"FullDebug"
    {
        return None;
    }
    let (file, line) = (module.field(subprogram, "file"), module.field(subprogram, "line"));
    let name = [module.global_name(shape.function), b".coro_frame_ty"].concat();
    let mut describer =
        Describer { module, file, line, described: FxHashMap::default(), pending: Vec::new() };
    let whole = describer.reserve();

    let mut order: Vec<usize> = (0..frame.plan.residents.len()).collect();
    order.sort_by_key(|&index| frame.plan.offsets[index]);
    let (mut members, mut unnamed) = (Vec::new(), 0);
    for index in order {
        let resident = &frame.plan.residents[index];
        let value = frame.home(index).map(Value::from).or(resident.value);
        let records = value.map_or(Vec::new(), |value| body.records_of(value));
        let is_whole = |record: &&DebugRecord| {
            record.expression.as_node().is_some_and(|node| module.node(node).fields.is_empty())
        };
        let variable = records
            .iter()
            .map(|&id| body.record(id))
            .find(is_whole)
            .and_then(|record| record.variable.as_node());
        let (name, ty) = match (Some(index).filter(|_| index < frame.locals.start), variable) {
            (Some(2), _) => (
                module.md_string("__coro_index"),
                describer.basic("__coro_index", resident.item.size * 8, "DW_ATE_unsigned_char"),
            ),
            (Some(which), _) => (
                module.md_string(["__resume_fn", "__destroy_fn"][which]),
                describer.pointer(Md::Null, resident.ty),
            ),
            (_, Some(variable)) => (module.field(variable, "name"), module.field(variable, "type")),
            _ => {
                unnamed += 1;
                (
                    module.md_string(format!("{}_{}", type_name(module, resident.ty), unnamed - 1)),
                    describer.describe(resident.ty, whole),
                )
            }
        };
        members.push(describer.member(name, whole, ty, resident.ty, frame.plan.offsets[index]));
    }
    describer.define(whole, &name, Md::Null, frame.plan.size, frame.plan.align.bytes(), members);

    let variable = module.keyed_node(
        "DILocalVariable",
        &[
            ("name", module.md_string("__coro_frame")),
            ("scope", subprogram.into()),
            ("file", file),
            ("line", line),
            ("type", whole.into()),
            ("flags", module.md_word("DIFlagArtificial")),
        ],
    );
    let location = module.keyed_node(
        "DILocation",
        &[("line", line), ("column", Md::Number(1)), ("scope", subprogram.into())],
    );

    let expression = module.list_node(Some("DIExpression"), []);
    let record = DebugRecord::new(
        RecordKind::Declare,
        shape.begin().into(),
        variable.into(),
        expression.into(),
        Some(location),
    );
    body.add_record(record, body.first_non_phi(frame.seams.addresses));

    let retained = module.field(subprogram, "retainedNodes").as_node();
    let retained = retained.into_iter().flat_map(|list| module.node_operands(list));
    let retained = module.list_node(None, retained.chain([variable.into()])).into();
    let mut nodes = describer.pending;
    nodes.push((
        subprogram,
        module.with_fields(module.node(subprogram), &[("retainedNodes", retained)]),
    ));
    Some(Description { variable, nodes })
}

/// What a debugger shows for a type that has no name in the source.
fn type_name(module: &Module, ty: Type) -> String {
    match *module.type_kind(ty) {
        TypeKind::Int(bits) => format!("__int_{bits}"),
        TypeKind::Float(kind) => format!("__{}_", kind.keyword()),
        TypeKind::Ptr { .. } => "PointerType".to_owned(),
        TypeKind::Named { name, .. } => {
            String::from_utf8_lossy(module.text(name)).replace(['.', ':'], "_")
        }
        TypeKind::Struct { .. } => "__LiteralStructType_".to_owned(),
        _ if module.store_size(ty) <= 1 => "UnknownType".to_owned(),
        _ => String::new(),
    }
}

struct Describer<'a> {
    module: &'a Module,
    file: Md,
    line: Md,
    described: FxHashMap<Type, Md>,
    pending: Vec<(Node, NodeData)>,
}

impl Describer<'_> {
    /// A node for a structure, which its members must refer to before it is complete.
    fn reserve(&self) -> Node {
        let mut empty = NodeData::default();
        empty.distinct = true;
        self.module.add_node(empty)
    }

    fn define(
        &mut self,
        node: Node,
        name: &[u8],
        scope: Md,
        size: u64,
        align: u64,
        members: Vec<Md>,
    ) {
        let module = self.module;
        let contents = module.keyed_node(
            "DICompositeType",
            &[
                ("tag", module.md_word("DW_TAG_structure_type")),
                ("name", module.md_string(name)),
                ("scope", scope),
                ("file", self.file),
                ("line", self.line),
                ("size", module.md_number(size.saturating_mul(8))),
                ("align", module.md_number(align * 8)),
                ("flags", module.md_word("DIFlagArtificial")),
                ("elements", module.list_node(None, members).into()),
            ],
        );
        self.pending.push((node, module.node(contents).clone()));
    }

    fn member(&self, name: Md, parent: Node, base: Md, ty: Type, offset: u64) -> Md {
        let module = self.module;
        let offset =
            if offset == 0 { Md::Null } else { module.md_number(offset.saturating_mul(8)) };
        let node = module.keyed_node(
            "DIDerivedType",
            &[
                ("tag", module.md_word("DW_TAG_member")),
                ("name", name),
                ("scope", parent.into()),
                ("file", self.file),
                ("line", self.line),
                ("baseType", if base == Md::Null { module.md_word("null") } else { base }),
                ("size", module.md_number(module.size_in_bits(ty))),
                ("align", module.md_number(module.abi_align(ty).bytes() * 8)),
                ("offset", offset),
                ("flags", module.md_word("DIFlagArtificial")),
            ],
        );
        node.into()
    }

    fn basic(&self, name: &str, bits: u64, encoding: &str) -> Md {
        let module = self.module;
        let fields = [
            ("name", module.md_string(name)),
            ("size", module.md_number(bits)),
            ("encoding", module.md_word(encoding)),
            ("flags", module.md_word("DIFlagArtificial")),
        ];
        module.keyed_node("DIBasicType", &fields).into()
    }

    fn pointer(&self, name: Md, ty: Type) -> Md {
        let module = self.module;
        let size = module.md_number(module.size_in_bits(ty));
        let fields = [
            ("tag", module.md_word("DW_TAG_pointer_type")),
            ("name", name),
            ("baseType", module.md_word("null")),
            ("size", size),
        ];
        module.keyed_node("DIDerivedType", &fields).into()
    }

    fn describe(&mut self, ty: Type, scope: Node) -> Md {
        if let Some(&known) = self.described.get(&ty) {
            return known;
        }
        let (module, name) = (self.module, type_name(self.module, ty));
        let (size, align) = (module.store_size(ty), module.abi_align(ty).bytes());
        let description = match module.structural_kind(ty).clone() {
            TypeKind::Int(_) => self.basic(&name, size * 8, "DW_ATE_signed"),
            TypeKind::Float(_) => self.basic(&name, size * 8, "DW_ATE_float"),
            TypeKind::Ptr { .. } => self.pointer(module.md_string(&name), ty),
            TypeKind::Struct { fields, .. } => {
                let (node, offsets) = (self.reserve(), module.field_offsets(ty).to_vec());
                let members = fields.iter().zip(offsets).map(|(&field, offset)| {
                    let base = self.describe(field, node);
                    self.member(
                        self.module.md_string(type_name(self.module, field)),
                        node,
                        base,
                        field,
                        offset,
                    )
                });
                let members = members.collect();
                self.define(
                    node,
                    name.as_bytes(),
                    scope.into(),
                    size,
                    self.module.preferred_align(ty).bytes(),
                    members,
                );
                node.into()
            }
            _ if size <= 1 => self.basic(&name, 8, "DW_ATE_unsigned_char"),
            _ => {
                let range = module.keyed_node(
                    "DISubrange",
                    &[("count", module.md_number(size)), ("lowerBound", Md::Number(0))],
                );
                let bytes = module.keyed_node(
                    "DICompositeType",
                    &[
                        ("tag", module.md_word("DW_TAG_array_type")),
                        ("baseType", self.basic("UnknownType", 8, "DW_ATE_unsigned_char")),
                        ("size", module.md_number(size.saturating_mul(8))),
                        ("align", module.md_number(align)),
                        ("elements", module.list_node(None, [range.into()]).into()),
                    ],
                );
                bytes.into()
            }
        };
        *self.described.entry(ty).or_insert(description)
    }
}
