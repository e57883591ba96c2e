//! Which named types, attribute groups and metadata nodes are printed, and in what order.

use smallvec::SmallVec;

use crate::{
    Attachments, Attr, AttrList, AttrSet, Body, Const, ConstKind, Global, GlobalKind, IdMap,
    Intrinsic, Md, Module, Node, Op, Type, TypeKind, Value,
};

/// Nodes are numbered by LLVM's order of operands, which is not the order that it prints fields in.
/// This one order agrees with it for every common kind of node, bar the exceptions in `rank`.
const OPERAND_ORDER: [&str; 29] = [
    "file",
    "scope",
    "inlinedAt",
    "var",
    "expr",
    "type",
    "baseType",
    "types",
    "unit",
    "declaration",
    "retainedNodes",
    "containingType",
    "elements",
    "vtableHolder",
    "templateParams",
    "extraData",
    "thrownTypes",
    "discriminator",
    "enums",
    "retainedTypes",
    "globals",
    "imports",
    "macros",
    "entity",
    "value",
    "count",
    "lowerBound",
    "upperBound",
    "stride",
];

#[derive(Default)]
pub(super) struct Numbering {
    pub types: Vec<Type>,
    /// The numbers of types that have no name.
    pub type_numbers: IdMap<Type, Option<u32>>,
    pub global_numbers: IdMap<Global, u32>,
    pub groups: Vec<AttrSet>,
    pub group_numbers: IdMap<AttrSet, Option<u32>>,
    pub nodes: Vec<Node>,
    pub node_numbers: IdMap<Node, Option<u32>>,
}

impl Numbering {
    pub fn of(module: &Module) -> Self {
        let mut numbering = Self::default();
        let (types, ()) = match module.parallel {
            true => rayon::join(|| TypeFinder::find(module), || numbering.number(module)),
            false => (TypeFinder::find(module), numbering.number(module)),
        };
        let is_numbered =
            |ty: &Type| matches!(module.type_kind(*ty), TypeKind::Named { numbered: true, .. });
        let (numbered, named): (Vec<Type>, Vec<Type>) = types.into_iter().partition(is_numbered);
        for (number, &ty) in numbered.iter().enumerate() {
            numbering.type_numbers[ty] = Some(number as u32);
        }
        numbering.types = [numbered, named].concat();
        numbering
    }

    /// Debug records need no declarations.
    pub fn is_printed(&self, module: &Module, function: Global) -> bool {
        use Intrinsic::*;
        match module.intrinsic(function) {
            Some(DbgAddr | DbgAssign | DbgDeclare | DbgLabel | DbgValue) => {
                module.dialect.debug_intrinsics
            }
            _ => !module.function(function).is_implicit,
        }
    }

    fn number(&mut self, module: &Module) {
        let globals = in_printed_order(module);
        let unnamed = globals.iter().filter(|&&global| module.global_name(global).is_empty());
        unnamed.zip(0..).for_each(|(&global, number)| self.global_numbers[global] = number);

        let ranks: Vec<_> = OPERAND_ORDER.iter().map(|key| module.symbol(key)).collect();
        let mut walk = NodeWalk { module, ranks, pending: Vec::new() };
        for &global in &globals {
            match &module[global].kind {
                GlobalKind::Function(f) if self.is_printed(module, global) => {
                    self.add_group(module.attributes(f.attrs).function)
                }
                GlobalKind::Function(_) => {}
                GlobalKind::Variable(variable) => {
                    walk.attachments(self, module[global].attachments);
                    self.add_group(variable.attrs);
                }
                _ => walk.attachments(self, module[global].attachments),
            }
        }
        module
            .named_metadata
            .iter()
            .flat_map(|entry| &entry.1)
            .for_each(|&node| walk.visit(self, node.into()));
        for function in module.functions() {
            walk.attachments(self, module[function].attachments);
            if let Some(body) = module.body(function) {
                self.number_body(&mut walk, body);
            }
        }
    }

    fn number_body(&mut self, walk: &mut NodeWalk<'_>, body: &Body) {
        let as_metadata =
            |value: &Value| if let Value::Metadata(md) = *value { Some(md) } else { None };
        for inst in body.all_insts() {
            for record in body.records_before(inst).iter().map(|&record| body.record(record)) {
                let values = record.values.iter().filter_map(as_metadata);
                let rest = [
                    Some(record.variable),
                    Some(record.expression),
                    record.assignment.map(|a| a.0),
                    record.assignment.map(|a| a.1),
                    record.location.map(Md::Node),
                ];
                values.chain(rest.into_iter().flatten()).for_each(|md| walk.visit(self, md));
            }
            if let Some(call) = body.op(inst).as_call() {
                body.operands(inst)
                    .iter()
                    .filter_map(as_metadata)
                    .for_each(|md| walk.visit(self, md));
                self.add_group(walk.module.attributes(call.attrs).function);
            }
            if let Some(location) = body.location(inst) {
                walk.visit(self, location.into());
            }
            walk.attachments(self, body.attachments(inst));
        }
    }

    fn add_group(&mut self, set: AttrSet) {
        if set != AttrSet::EMPTY && self.group_numbers[set].is_none() {
            self.group_numbers[set] = Some(self.groups.len() as u32);
            self.groups.push(set);
        }
    }
}

/// Variables, then aliases, ifuncs and functions.
pub(super) fn in_printed_order(module: &Module) -> Vec<Global> {
    let mut globals: Vec<Global> = module.globals().collect();
    globals.sort_by_key(|&global| match module[global].kind {
        GlobalKind::Variable(_) => 0,
        GlobalKind::Alias(_) => 1,
        GlobalKind::IFunc(_) => 2,
        GlobalKind::Function(_) => 3,
    });
    globals
}

/// Whether a node is printed where it is used, and gets no number.
pub(super) fn is_inline(module: &Module, node: Node) -> bool {
    matches!(module.node_kind(node), b"DIExpression" | b"DIArgList")
        && module.node_operands(node).all(|operand| operand.as_node().is_none())
}

struct NodeWalk<'a> {
    module: &'a Module,
    ranks: Vec<crate::Symbol>,
    pending: Vec<Node>,
}

impl NodeWalk<'_> {
    #[inline]
    fn attachments(&mut self, numbering: &mut Numbering, attachments: Attachments) {
        if attachments != Attachments::EMPTY {
            self.module
                .attachments(attachments)
                .iter()
                .for_each(|&(_, node)| self.visit(numbering, node.into()));
        }
    }

    /// Numbers in preorder.
    fn visit(&mut self, numbering: &mut Numbering, root: Md) {
        self.pending.extend(root.as_node());
        while let Some(node) = self.pending.pop() {
            if numbering.node_numbers[node].is_some() || is_inline(self.module, node) {
                continue;
            }
            numbering.node_numbers[node] = Some(numbering.nodes.len() as u32);
            numbering.nodes.push(node);
            let fields = self.module.node(node).fields.iter();
            let mut next: SmallVec<[_; 8]> = fields
                .filter_map(|field| Some((field.key, field.value.as_node()?)))
                .filter(|&(_, operand)| numbering.node_numbers[operand].is_none())
                .collect();
            if next.len() > 1 && self.module.node(node).kind.is_some() {
                next.sort_by_key(|&(key, _)| self.rank(node, key));
            }
            self.pending.extend(next.iter().rev().map(|&(_, operand)| operand));
        }
    }

    fn rank(&self, node: Node, key: Option<crate::Symbol>) -> usize {
        let rank = self.ranks.iter().position(|&known| Some(known) == key).unwrap_or(usize::MAX);
        let scope_leads = || {
            matches!(
                self.module.node_kind(node),
                b"DILocalVariable" | b"DIGlobalVariable" | b"DILabel" | b"DIImportedEntity"
            )
        };
        if rank < 2 && scope_leads() { 1 - rank } else { rank }
    }
}

/// Finds the named structures that the module uses, in the order of first use.
struct TypeFinder<'a> {
    module: &'a Module,
    found: Vec<Type>,
    seen_types: IdMap<Type, bool>,
    seen_constants: IdMap<Const, bool>,
    seen_lists: IdMap<AttrList, bool>,
}

impl<'a> TypeFinder<'a> {
    fn find(module: &'a Module) -> Vec<Type> {
        if !module
            .types
            .iter()
            .any(|(ty, _)| matches!(module.type_kind(ty), TypeKind::Named { .. }))
        {
            return Vec::new();
        }
        let (seen_types, seen_constants, seen_lists) = Default::default();
        let mut finder = Self { module, found: Vec::new(), seen_types, seen_constants, seen_lists };
        for global in in_printed_order(module) {
            finder.ty(module[global].ty);
            if let Some(function) = module.as_function(global) {
                finder.attributes(function.attrs);
            }
            module[global].operands().for_each(|constant| finder.constant(constant));
            if let Some(body) = module.body(global) {
                finder.body(body);
            }
        }
        // Types that only metadata uses come last, in an order that is the same on any thread.
        let known = finder.found.len();
        for operand in module.nodes.iter().flat_map(|(_, data)| &data.fields) {
            if let Md::Const(constant) = operand.value {
                finder.constant(constant);
            }
        }
        finder.found[known..].sort_by_cached_key(|&ty| module.display_type(ty));
        finder.found
    }

    fn body(&mut self, body: &Body) {
        for inst in body.all_insts() {
            self.ty(body.result_type(inst));
            let records =
                body.records_before(inst).iter().flat_map(|&record| &body.record(record).values);
            for &value in body.operands(inst).iter().chain(records) {
                match value {
                    Value::Const(constant) => self.constant(constant),
                    Value::Inst(erased) if !body.contains(erased) => {
                        self.ty(body.result_type(erased))
                    }
                    _ => {}
                }
            }
            match body.op(inst) {
                Op::Gep(ty) | Op::Alloca(ty, _) => self.ty(ty),
                Op::Call(call) | Op::Invoke(call) | Op::CallBr(call) => {
                    self.ty(call.ty);
                    self.attributes(call.attrs);
                }
                _ => {}
            }
        }
    }

    fn attributes(&mut self, list: AttrList) {
        if !std::mem::replace(&mut self.seen_lists[list], true) {
            for attr in self.module.attributes(list).sets().flat_map(|set| self.module.attrs(set)) {
                if let Attr::Type(_, ty) = *attr {
                    self.ty(ty);
                }
            }
        }
    }

    fn constant(&mut self, constant: Const) {
        if std::mem::replace(&mut self.seen_constants[constant], true) {
            return;
        }
        self.ty(self.module.const_type(constant));
        if let ConstKind::Expr(expr) = self.module.const_kind(constant)
            && let Op::Gep(source) = expr.op
        {
            self.ty(source);
        }
        self.module.const_operands(constant).iter().for_each(|&operand| self.constant(operand));
    }

    #[inline]
    fn ty(&mut self, root: Type) {
        if self.seen_types[root] {
            return;
        }
        self.seen_types[root] = true;
        let mut pending = vec![root];
        while let Some(ty) = pending.pop() {
            if matches!(self.module.type_kind(ty), TypeKind::Named { .. }) {
                self.found.push(ty);
            }
            let is_new = |inner: &Type| !std::mem::replace(&mut self.seen_types[*inner], true);
            pending.extend(self.module.subtypes(ty).rev().filter(is_new));
        }
    }
}
