//! What the module-level names in a text stand for.

use std::borrow::Cow;
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, AtomicU8};

use rustc_hash::FxHashMap;

use super::lexer::{Token, unescape};
use crate::{AttrSet, Global, Id, Node, Symbol, Type};

/// A name or a number, after its sigil.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) enum Key<'t> {
    Name(Cow<'t, [u8]>),
    Number(u32),
}

impl<'t> Key<'t> {
    #[inline]
    pub fn of(token: Token<'t>) -> Self {
        match token.number() {
            Some(number) => Self::Number(number),
            None if token.is_quoted => Self::Name(unescape(token.text)),
            None => Self::Name(token.text.into()),
        }
    }

    /// Empty for a number.
    pub fn name(&self) -> &[u8] {
        match self {
            Self::Name(name) => name,
            Self::Number(_) => &[],
        }
    }
}

impl std::fmt::Display for Key<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Name(name) => f.write_str(&String::from_utf8_lossy(name)),
            Self::Number(number) => write!(f, "{number}"),
        }
    }
}

/// A `blockaddress` constant, whose block is looked up once all bodies are read.
pub(super) struct BlockRequest<'t> {
    pub function: Global,
    pub key: Symbol,
    pub label: Key<'t>,
    pub offset: u32,
}

#[derive(Default)]
pub(super) struct Scope<'t> {
    pub text: &'t [u8],
    pub types: FxHashMap<Key<'t>, Type>,
    pub globals: FxHashMap<Key<'t>, Global>,
    /// The number that `@""` stands for.
    pub next_global_number: u32,
    /// How many nodes are defined in order from `!0` on, as LLVM writes them. Those need no table.
    pub nodes_in_order: u32,
    pub other_nodes: FxHashMap<u32, Node>,
    pub attribute_groups: FxHashMap<u32, AttrSet>,
    pub saw_typed_pointer: AtomicBool,
    pub saw_opaque_pointer: AtomicBool,
    /// The number of the first release that has all the syntax so far.
    pub earliest_release: AtomicU8,
    pub block_requests: Mutex<Vec<BlockRequest<'t>>>,
}

impl Scope<'_> {
    /// The node that `!number` stands for.
    #[inline]
    pub fn node(&self, number: u32) -> Option<Node> {
        match number < self.nodes_in_order {
            true => Some(Node::from_index(number as usize)),
            false => self.other_nodes.get(&number).copied(),
        }
    }
}
