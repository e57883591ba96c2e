//! `__coro_frame`: an artificial variable through which a debugger can print the whole frame. LLVM
//! does this in `buildFrameDebugInfo`, and gdb's and lldb's scripts know its names.

use corolit_ir::{
    Body, DebugRecord, Md, Module, Node, NodeData, RecordKind, Type, TypeKind, Value,
};
use rustc_hash::FxHashMap;

use super::PendingNodes;
use super::expression::Expression;
use super::nodes::{LocalVariable, Subprogram};
use crate::coro::frame::field::Contents;
use crate::coro::rewrite::frame::Frame;
use crate::coro::shape::Shape;

/// Declares the variable, in a C++ coroutine with full debug information.
pub(in crate::coro) fn declare_frame(
    module: &Module,
    body: &mut Body,
    shape: &Shape,
    frame: &Frame,
    pending: &mut PendingNodes,
) -> Option<Node> {
    let subprogram = Subprogram::of(module, shape.function)?;
    if !subprogram.is_cxx(module) || !subprogram.has_full_debug(module) {
        return None;
    }
    let (file, line) = (subprogram.file(module), subprogram.line(module));
    let mut describer = Describer { module, file, line, described: FxHashMap::default(), pending };
    let ty = describer.reserve();
    let members = describer.frame_members(body, frame, ty);
    let name = [module.global_name(shape.function), b".coro_frame_ty"].concat();
    describer.define(ty, &name, Md::Null, frame.plan.size, frame.plan.align.bytes(), members);

    let fields = [
        ("name", module.md_string("__coro_frame")),
        ("scope", subprogram.0.into()),
        ("file", file),
        ("line", line),
        ("type", ty.into()),
        ("flags", module.md_word("DIFlagArtificial")),
    ];
    let variable = module.keyed_node("DILocalVariable", &fields);
    let record = DebugRecord::new(
        RecordKind::Declare,
        shape.begin().into(),
        variable.into(),
        Expression::default().to_md(module),
        Some(subprogram.start(module).0),
    );
    body.add_record(record, body.first_non_phi(frame.blocks.addresses));

    let retained =
        module.list_node(None, subprogram.retained_nodes(module).chain([variable.into()]));
    pending.push((subprogram.0, subprogram.with(module, &[("retainedNodes", retained.into())])));
    Some(variable)
}

/// The variable that a value is, or is the address of, as a whole.
fn variable_of(module: &Module, body: &Body, value: Value) -> Option<LocalVariable> {
    let mut records = body.records_of(value).into_iter().map(|id| body.record(id));
    let whole = records.find(|record| Expression::of(module, record).is_empty())?;
    whole.variable.as_node().map(LocalVariable)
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
    pending: &'a mut PendingNodes,
}

impl Describer<'_> {
    fn frame_members(&mut self, body: &Body, frame: &Frame, parent: Node) -> Vec<Md> {
        let (module, plan) = (self.module, &frame.plan);
        // The records of a local have moved to its address in the frame.
        let mut values: Vec<Option<Value>> =
            plan.fields.iter().map(|field| field.contents.value()).collect();
        for local in &frame.locals {
            values[local.field] = Some(local.address.into());
        }
        let mut order: Vec<usize> = (0..plan.fields.len()).collect();
        order.sort_by_key(|&index| plan.offsets[index]);
        let mut members = Vec::new();
        let mut unnamed = 0;
        for index in order {
            let field = &plan.fields[index];
            let variable = values[index].and_then(|value| variable_of(module, body, value));
            let (name, ty) = match (field.contents, variable) {
                (Contents::ResumeFunction, _) => {
                    (module.md_string("__resume_fn"), self.pointer(Md::Null, field.ty))
                }
                (Contents::DestroyFunction, _) => {
                    (module.md_string("__destroy_fn"), self.pointer(Md::Null, field.ty))
                }
                (Contents::Index, _) => {
                    let ty = self.basic("__coro_index", field.size * 8, "DW_ATE_unsigned_char");
                    (module.md_string("__coro_index"), ty)
                }
                (_, Some(variable)) => (variable.name(module), variable.ty(module)),
                (_, None) => {
                    let name = format!("{}_{unnamed}", type_name(module, field.ty));
                    unnamed += 1;
                    (module.md_string(name), self.describe(field.ty, parent))
                }
            };
            members.push(self.member(name, parent, ty, field.ty, plan.offsets[index]));
        }
        members
    }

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
                let node = self.reserve();
                let mut members = Vec::new();
                for (&field, &offset) in fields.iter().zip(module.field_offsets(ty)) {
                    let base = self.describe(field, node);
                    let name = module.md_string(type_name(module, field));
                    members.push(self.member(name, node, base, field, offset));
                }
                let align = module.preferred_align(ty).bytes();
                self.define(node, name.as_bytes(), scope.into(), size, align, members);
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
