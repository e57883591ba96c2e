//! Which named types, attribute groups and metadata nodes are printed, and in what order.

use smallvec::SmallVec;

use super::mentions::Mentions;
use super::named_types::TypeFinder;
use crate::{
    Attachments, AttrSet, Body, Global, GlobalKind, IdMap, Intrinsic, Module, Node, Type, TypeKind,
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
        let mut bodies = IdMap::default();
        let search = |(function, body)| (function, Mentions::of(module, body));
        for (function, mentions) in module.map_each(module.bodies().collect(), search) {
            bodies[function] = mentions;
        }
        let find_types = || TypeFinder::find(module, &bodies);
        let (types, ()) = match module.parallel {
            true => rayon::join(find_types, || numbering.number(module, &bodies)),
            false => (find_types(), numbering.number(module, &bodies)),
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

    /// Enough to print one function, without a walk of the module. Groups and nodes are numbered
    /// from zero, and no node is looked into.
    pub fn of_function(module: &Module, function: Global, body: &Body) -> Self {
        let mut numbering = Self::default();
        let Mentions { groups, nodes, .. } = Mentions::of(module, body);
        numbering.add_group(module.function_attributes(function).function);
        groups.into_iter().for_each(|set| numbering.add_group(set));
        let attached = module.attachments(module[function].attachments).iter().map(|it| it.1);
        for node in attached.chain(nodes) {
            if numbering.node_numbers[node].is_none() && !is_inline(module, node) {
                numbering.node_numbers[node] = Some(numbering.nodes.len() as u32);
                numbering.nodes.push(node);
            }
        }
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

    fn number(&mut self, module: &Module, bodies: &IdMap<Global, Mentions>) {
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
            .for_each(|&node| walk.visit(self, node));
        for function in module.functions() {
            walk.attachments(self, module[function].attachments);
            bodies[function].nodes.iter().for_each(|&node| walk.visit(self, node));
            bodies[function].groups.iter().for_each(|&set| self.add_group(set));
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
                .for_each(|&(_, node)| self.visit(numbering, node));
        }
    }

    /// Numbers in preorder.
    fn visit(&mut self, numbering: &mut Numbering, root: Node) {
        self.pending.push(root);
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
