//! What the text of a body refers to that is printed elsewhere in the module.
//!
//! Bodies are searched side by side. Only their short lists are then numbered in order.

use crate::types::COMMON_TYPES;
use crate::{
    Attachments, AttrList, AttrSet, Body, Const, DebugRecord, Id, Inst, Md, Module, Node, Op, Type,
    Value,
};

/// How far back to look for a repeat. A body names the same few types again and again.
const RECENT: usize = 4;

/// Something in which a named structure may be found.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Typed {
    Type(Type),
    Const(Const),
    Attributes(AttrList),
}

/// Each list is in LLVM's order of numbering, and may have repeats.
#[derive(Clone, Default)]
pub(super) struct Mentions {
    pub typed: Vec<Typed>,
    pub groups: Vec<AttrSet>,
    pub nodes: Vec<Node>,
}

impl Mentions {
    pub fn of(module: &Module, body: &Body) -> Self {
        let mut mentions = Self::default();
        for inst in body.all_insts() {
            mentions.add_types(module, body, inst);
            mentions.add_nodes(module, body, inst);
            if let Some(call) = body.op(inst).as_call().filter(|it| it.attrs != AttrList::EMPTY) {
                mentions.typed.push(Typed::Attributes(call.attrs));
                mentions.groups.push(module.attributes(call.attrs).function);
            }
        }
        mentions
    }

    fn add_types(&mut self, module: &Module, body: &Body, inst: Inst) {
        self.add_type(body.result_type(inst));
        body.operands(inst).iter().for_each(|&value| self.add_constant(module, value));
        for &value in records(body, inst).flat_map(|record| &record.values) {
            match value {
                Value::Inst(erased) if !body.contains(erased) => {
                    self.add_type(body.result_type(erased));
                }
                _ => self.add_constant(module, value),
            }
        }
        match body.op(inst) {
            Op::Gep(ty) | Op::Alloca(ty, _) => self.add_type(ty),
            Op::Call(call) | Op::Invoke(call) | Op::CallBr(call) => self.add_type(call.ty),
            _ => {}
        }
    }

    fn add_type(&mut self, ty: Type) {
        let is_recent = || self.typed.iter().rev().take(RECENT).any(|&it| it == Typed::Type(ty));
        if ty.index() >= COMMON_TYPES && !is_recent() {
            self.typed.push(Typed::Type(ty));
        }
    }

    fn add_constant(&mut self, module: &Module, value: Value) {
        match value.as_const() {
            Some(leaf) if module.const_operands(leaf).is_empty() => {
                self.add_type(module.const_type(leaf));
            }
            other => self.typed.extend(other.map(Typed::Const)),
        }
    }

    fn add_nodes(&mut self, module: &Module, body: &Body, inst: Inst) {
        let as_node = |value: &Value| match *value {
            Value::Metadata(md) => md.as_node(),
            _ => None,
        };
        for record in records(body, inst) {
            let (id, address) = record.assignment.unwrap_or((Md::Null, Md::Null));
            let fields = [record.variable, record.expression, id, address];
            self.nodes.extend(record.values.iter().filter_map(as_node));
            self.nodes.extend(fields.into_iter().filter_map(Md::as_node).chain(record.location));
        }
        if body.op(inst).as_call().is_some() {
            self.nodes.extend(body.operands(inst).iter().filter_map(as_node));
        }
        self.nodes.extend(body.location(inst));
        if body.attachments(inst) != Attachments::EMPTY {
            self.nodes.extend(module.attachments(body.attachments(inst)).iter().map(|it| it.1));
        }
    }
}

fn records(body: &Body, inst: Inst) -> impl Iterator<Item = &DebugRecord> {
    body.records_before(inst).iter().map(|&record| body.record(record))
}
