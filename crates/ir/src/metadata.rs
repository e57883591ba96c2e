//! Metadata, as generic nodes of named fields. Debug information has no types of its own here.

use crate::schema::schema_of;
use crate::{Const, Module, Symbol};

id! {
    /// A metadata node.
    pub Node
}

/// A metadata operand, or the value of a field.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Md {
    /// `null`
    Null,
    /// `!0`
    Node(Node),
    /// `!"text"`, or `"text"` in a field.
    String(Symbol),
    /// `i32 1`
    Const(Const),
    /// A small number in a field.
    Number(u32),
    /// Any other bare text in a field: `DW_TAG_member`, `DIFlagA | DIFlagB`, `true`, `-1`.
    Word(Symbol),
}

impl Md {
    /// The node, if this is one.
    pub fn as_node(self) -> Option<Node> {
        match self {
            Self::Node(node) => Some(node),
            _ => None,
        }
    }
}

impl From<Node> for Md {
    fn from(node: Node) -> Self {
        Self::Node(node)
    }
}

/// One operand of a node. Those of tuples and of `DIExpression` have no key.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Field {
    /// The text before the colon.
    pub key: Option<Symbol>,
    /// The value.
    pub value: Md,
}

/// The contents of a node.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct NodeData {
    /// A name such as `DILocation`, or `None` for a tuple.
    pub kind: Option<Symbol>,
    /// Whether the node has an identity apart from its contents.
    pub distinct: bool,
    /// The operands.
    pub fields: Box<[Field]>,
}

id! {
    /// The metadata attached to an instruction or a global: pairs of a kind and a node.
    pub Attachments
}

impl Attachments {
    /// Nothing attached.
    pub const EMPTY: Self = Self::at(0);
}

/// Metadata nodes.
impl Module {
    /// The contents of a node.
    #[inline]
    pub fn node(&self, node: Node) -> &NodeData {
        &self.nodes[node]
    }

    /// Changes a node for all that refer to it. This is how a cycle of nodes is closed.
    pub fn set_node(&mut self, node: Node, data: NodeData) {
        *self.nodes.get_mut(node) = data;
    }

    /// Adds a node. Equal nodes that are added this way are one node, unless they are distinct.
    pub fn add_node(&self, data: NodeData) -> Node {
        if data.distinct { self.nodes.push_distinct(data) } else { self.nodes.intern(data) }
    }

    /// `!{operands...}`, or with a kind `!DIExpression(operands...)`.
    pub fn list_node(&self, kind: Option<&str>, operands: impl IntoIterator<Item = Md>) -> Node {
        let fields = operands.into_iter().map(|value| Field { key: None, value }).collect();
        self.add_node(NodeData {
            kind: kind.map(|kind| self.symbol(kind)),
            distinct: false,
            fields,
        })
    }

    /// `!Kind(key: value, ...)`. Fields that are [`Md::Null`] are left out.
    pub fn keyed_node(&self, kind: &str, fields: &[(&str, Md)]) -> Node {
        let empty = NodeData { kind: Some(self.symbol(kind)), ..NodeData::default() };
        self.add_node(self.with_fields(&empty, fields))
    }

    /// A copy of `data` with some fields set, or removed where the value is [`Md::Null`].
    pub fn with_fields(&self, data: &NodeData, changes: &[(&str, Md)]) -> NodeData {
        let mut fields = data.fields.to_vec();
        for &(key, value) in changes {
            let key = Some(self.symbol(key));
            match fields.iter().position(|field| field.key == key) {
                Some(index) if value == Md::Null => drop(fields.remove(index)),
                Some(index) => fields[index].value = value,
                None if value == Md::Null => {}
                None => fields.push(Field { key, value }),
            }
        }
        let schema = data.kind.map_or(&[][..], |kind| schema_of(self.text(kind)));
        NodeData { fields: self.canonical_fields(schema, &fields), ..*data }
    }

    /// The kind of a node, such as `DILocation`. Empty for a tuple.
    pub fn node_kind(&self, node: Node) -> &[u8] {
        self.node(node).kind.map_or(&[], |kind| self.text(kind))
    }

    /// The values of a node's fields, in order.
    pub fn node_operands(&self, node: Node) -> impl DoubleEndedIterator<Item = Md> {
        self.node(node).fields.iter().map(|field| field.value)
    }

    /// The value of a field, or [`Md::Null`] if the node has none.
    pub fn field(&self, node: Node, key: &str) -> Md {
        let is_wanted = |field: &&Field| field.key.is_some_and(|k| self.text(k) == key.as_bytes());
        self.node(node).fields.iter().find(is_wanted).map_or(Md::Null, |field| field.value)
    }

    /// A number as the value of a field.
    pub fn md_number(&self, number: u64) -> Md {
        u32::try_from(number).map_or_else(|_| self.md_word(&number.to_string()), Md::Number)
    }

    /// Bare text as the value of a field.
    pub fn md_word(&self, word: &str) -> Md {
        Md::Word(self.symbol(word))
    }

    /// A string as metadata.
    pub fn md_string(&self, text: impl AsRef<[u8]>) -> Md {
        Md::String(self.symbol(text))
    }

    /// The text of a string or a word.
    pub fn md_text(&self, md: Md) -> Option<&[u8]> {
        match md {
            Md::String(text) | Md::Word(text) => Some(self.text(text)),
            _ => None,
        }
    }

    /// The nodes of `!name = !{...}`.
    pub fn named_metadata(&self, name: &str) -> &[Node] {
        let entry = self.named_metadata.iter().find(|entry| self.text(entry.0) == name.as_bytes());
        entry.map_or(&[], |entry| &entry.1)
    }

    /// Whether a module flag is a number other than zero.
    pub fn has_flag(&self, name: &str) -> bool {
        matches!(self.module_flag(name), Some(Md::Const(value)) if !self.is_zero(value))
    }

    /// The value of a module flag.
    pub fn module_flag(&self, name: &str) -> Option<Md> {
        self.named_metadata("llvm.module.flags").iter().find_map(|&flag| {
            let [_, key, value] = *self.node(flag).fields else { return None };
            (self.md_text(key.value)? == name.as_bytes()).then_some(value.value)
        })
    }
}

/// Attached metadata.
impl Module {
    /// Interns a list of attachments.
    pub fn attach(&self, attachments: &[(Symbol, Node)]) -> Attachments {
        match attachments {
            [] => Attachments::EMPTY,
            _ => self.attachments.intern_ref(attachments),
        }
    }

    /// Each kind and its node.
    pub fn attachments(&self, attachments: Attachments) -> &[(Symbol, Node)] {
        &self.attachments[attachments]
    }

    /// The node attached as `!kind`.
    pub fn attachment(&self, attachments: Attachments, kind: &str) -> Option<Node> {
        let mut all = self.attachments(attachments).iter();
        all.find(|(key, _)| self.text(*key) == kind.as_bytes()).map(|&(_, node)| node)
    }

    /// The attachments with `!kind` set, or removed.
    pub fn with_attachment(&self, old: Attachments, kind: &str, node: Option<Node>) -> Attachments {
        let kind = self.symbol(kind);
        let mut all = self.attachments(old).to_vec();
        let index = all.iter().position(|&(key, _)| key == kind).unwrap_or(all.len());
        all.retain(|&(key, _)| key != kind);
        all.splice(index..index, node.map(|node| (kind, node)));
        self.attach(&all)
    }
}
