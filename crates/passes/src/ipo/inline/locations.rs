//! The metadata of inlined code: each source location learns where it was inlined.

use corolit_ir::{Attachments, Md, Module, Node, NodeData};
use rustc_hash::FxHashMap;

pub(super) struct Locations {
    /// The call's location, made distinct so that two calls on one line stay apart.
    site: Option<Node>,
    copies: FxHashMap<Node, Node>,
}

impl Locations {
    pub fn new(module: &Module, call: Option<Node>) -> Self {
        let site = call.map(|call| {
            let mut data = module.node(call).clone();
            data.distinct = true;
            module.add_node(data)
        });
        Self { site, copies: FxHashMap::default() }
    }

    /// A location of the callee, as seen in the caller. A call without a location leaves none.
    pub fn inlined(&mut self, module: &Module, location: Node) -> Option<Node> {
        let (mut outer, mut chain) = (self.site?, Vec::new());
        let mut next = Some(location);
        while let Some(link) = next {
            // Entering the link at once ends the walk even if the chain is a cycle.
            if let Some(&known) = self.copies.get(&link) {
                outer = known;
                break;
            }
            self.copies.insert(link, outer);
            chain.push(link);
            next = module.field(link, "inlinedAt").as_node();
        }
        for link in chain.into_iter().rev() {
            let copy = module.with_fields(module.node(link), &[("inlinedAt", outer.into())]);
            outer = module.add_node(copy);
            self.copies.insert(link, outer);
        }
        Some(outer)
    }

    /// The attachments of a copy. Those that hold within one call of the callee are dropped.
    pub fn attachments(&mut self, module: &mut Module, old: Attachments) -> Attachments {
        let mut all = module.attachments(old).to_vec();
        all.retain(|&(kind, _)| {
            !matches!(module.text(kind), b"alias.scope" | b"noalias" | b"DIAssignID")
        });
        for (kind, node) in &mut all {
            if module.text(*kind) == b"llvm.loop" {
                *node = self.loop_id(module, *node);
            }
        }
        module.attach(&all)
    }

    fn loop_id(&mut self, module: &mut Module, old: Node) -> Node {
        if let Some(&known) = self.copies.get(&old) {
            return known;
        }
        let mut data: NodeData = module.node(old).clone();
        data.distinct = true;
        let new = module.add_node(data.clone());
        let fields = data.fields.iter().copied().filter_map(|mut field| {
            field.value = match field.value {
                Md::Node(node) if node == old => new.into(),
                Md::Node(node) if module.node_kind(node) == b"DILocation" => {
                    self.inlined(module, node)?.into()
                }
                other => other,
            };
            Some(field)
        });
        data.fields = fields.collect();
        module.set_node(new, data);
        self.copies.insert(old, new);
        new
    }
}
