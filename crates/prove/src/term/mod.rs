//! Values, as hash-consed terms over symbols. Both sides share one table, so a value that is
//! computed again, or somewhere else, is the same term.
//!
//! A term keeps the shape in which it was computed, and also knows its *normal form*, in which
//! constants are folded. Comparisons go by the normal form. Joins need the shape: `0 + 1` and
//! `x + 1` have `y + 1` in common, where `1` and `x + 1` have nothing.

mod simplify;

use std::rc::Rc;

use corolit_ir::{BinaryOp, CastOp, Flags, Inst, IntPredicate};
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

use crate::function::Register;
use crate::memory::{Address, Object};
use crate::vocabulary::{Name, Padding};

/// How far a walk goes down into a term. What lies deeper counts as unknown.
pub const MAX_DEPTH: u32 = 48;

/// Terms are ordered by age.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Term(u32);

impl Term {
    /// `undef`, `poison`, or bytes that were never written. The result may have anything for it.
    pub const UNDEFINED: Self = Self(0);
}

pub type Operands = SmallVec<[Term; 3]>;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Node {
    Undefined,
    /// Some value. It equals no other term, as far as anyone knows.
    Symbol,
    /// An argument of the ramp.
    Argument(u32),
    Int {
        bits: u32,
        value: u128,
    },
    Null(Name),
    Global {
        name: Name,
        identity: Identity,
    },
    /// The address of memory whose contents are tracked.
    Object(Object),
    Choice(Choice),
    /// Bytes of the result that equal those of a local of the source, whatever they are.
    Mirror(Register),
    Apply(Operator, Operands),
}

/// What is known of the address of a global.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Identity {
    MayBeNull,
    NotNull,
    /// A function that the module has to itself, so that it differs from any other such.
    OwnFunction,
}

/// A constant of the source that the lowering chooses.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Choice {
    FrameSize,
    FrameAlign,
    /// What an `llvm.coro.async.resume` stands for.
    Continuation(Inst),
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Operator {
    /// A pointer plus some bytes.
    Offset(i64),
    /// A pointer plus an index times some bytes.
    Index(i64),
    Binary(BinaryOp),
    Compare(IntPredicate),
    Cast {
        op: CastOp,
        to: Name,
        bits: Option<u32>,
    },
    Select,
    Aggregate(Name),
    Extract(u32),
    Insert(u32),
    /// The bytes of a value of some type.
    Encode(Name, Padding),
    /// The value of some type that some bytes hold.
    Decode(Name),
    Slice {
        skip: u64,
        len: u64,
    },
    /// Pieces of these lengths, one after the other.
    Concat(Rc<[u64]>),
    /// What the result has loaded from a cell. The operands are its address, the moment of the
    /// load, and the homes of the locals that it may lead into.
    Held,
    /// The stack pointer from before a block was taken.
    StackBefore,
    /// Any other function of its operands.
    Other(Name),
    /// An operator that gives poison where its flags do not hold.
    Flagged(Flags, Box<Operator>),
}

impl Operator {
    pub fn with_flags(self, flags: Flags) -> Self {
        if flags.is_empty() { self } else { Self::Flagged(flags, Box::new(self)) }
    }

    pub fn split_flags(&self) -> (Flags, &Self) {
        match self {
            Self::Flagged(flags, operator) => (*flags, operator),
            _ => (Flags::empty(), self),
        }
    }
}

/// That a local of the source is at some address of the result.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Placement {
    pub local: Register,
    pub home: Address,
}

/// Memory whose address may have gone into a term.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Origin {
    Object(Object),
    /// The term is a symbol that both sides hold. It means the same on both only while the local
    /// is at that address.
    Placed(Placement),
    /// Stack that was allocated at run time, or a saved stack pointer.
    DynamicStack,
    /// No memory, but the size or the alignment of the frame, while that is not known.
    Layout,
}

impl Origin {
    /// Whether the memory ends with the activation of the result.
    pub fn is_on_stack(self) -> bool {
        match self {
            Self::Object(object) => matches!(object, Object::Slot(_)),
            Self::Placed(placement) => matches!(placement.home.object, Object::Slot(_)),
            Self::DynamicStack => true,
            Self::Layout => false,
        }
    }
}

/// What is sure of the pointer that a symbol stands for.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub struct Provenance {
    /// It comes from a dynamic alloca, or from `llvm.coro.alloca.alloc`.
    pub is_dynamic_block: bool,
    /// It is a saved stack pointer above which nothing had escaped.
    pub is_stack_base: bool,
    /// It comes from `malloc` or `new`.
    pub is_from_malloc: bool,
}

/// Two terms that are equal in value, of which one is to take the place of the other.
pub struct Substitution {
    pub old: Term,
    pub new: Term,
    /// What has become of each term so far, at each depth.
    pub done: FxHashMap<(Term, u32), Term>,
}

struct Entry {
    node: Node,
    normal: Term,
    /// `UNDEFINED` if it has no symbol.
    newest_symbol: Term,
    /// Sorted.
    origins: Rc<[Origin]>,
}

pub struct Terms {
    entries: Vec<Entry>,
    by_node: FxHashMap<Node, Term>,
    no_origins: Rc<[Origin]>,
    provenances: FxHashMap<Term, Provenance>,
}

impl Terms {
    pub fn new() -> Self {
        let mut terms = Self {
            entries: Vec::new(),
            by_node: FxHashMap::default(),
            no_origins: Rc::new([]),
            provenances: FxHashMap::default(),
        };
        terms.leaf(Node::Undefined);
        terms
    }

    /// The term that will be made next. All that exist are older.
    pub fn next(&self) -> Term {
        Term(self.entries.len() as u32)
    }

    pub fn symbol(&mut self) -> Term {
        self.symbol_with(Vec::new(), Provenance::default())
    }

    pub fn symbol_with(&mut self, origins: Vec<Origin>, provenance: Provenance) -> Term {
        let (term, origins) = (self.next(), self.origin_set(origins));
        self.entries.push(Entry { node: Node::Symbol, normal: term, newest_symbol: term, origins });
        if provenance != Provenance::default() {
            self.provenances.insert(term, provenance);
        }
        term
    }

    /// A term without operands.
    pub fn leaf(&mut self, node: Node) -> Term {
        if let Some(&term) = self.by_node.get(&node) {
            return term;
        }
        let origins = match node {
            Node::Object(object) => vec![Origin::Object(object)],
            Node::Choice(Choice::FrameSize | Choice::FrameAlign) => vec![Origin::Layout],
            _ => Vec::new(),
        };
        self.add(node, Term::UNDEFINED, origins)
    }

    pub fn int(&mut self, bits: u32, value: u128) -> Term {
        self.leaf(Node::Int { bits, value: value & u128::MAX >> (128 - bits) })
    }

    pub fn bool(&mut self, value: bool) -> Term {
        self.int(1, value.into())
    }

    pub fn object(&mut self, object: Object) -> Term {
        self.leaf(Node::Object(object))
    }

    pub fn address(&mut self, Address { object, offset }: Address) -> Term {
        let start = self.object(object);
        if offset == 0 { start } else { self.apply(Operator::Offset(offset), &[start]) }
    }

    pub fn apply(&mut self, operator: Operator, operands: &[Term]) -> Term {
        let node = Node::Apply(operator.clone(), operands.into());
        if let Some(&term) = self.by_node.get(&node) {
            return term;
        }
        let newest_symbol = operands.iter().map(|&it| self.entry(it).newest_symbol).max();
        let origins = operands.iter().flat_map(|&it| self.origins(it)).copied().collect();
        let term = self.add(node, newest_symbol.unwrap_or(Term::UNDEFINED), origins);

        let normal_operands: Operands = operands.iter().map(|&it| self.normal(it)).collect();
        let simpler = match normal_operands[..] == *operands {
            true => self.simplify(&operator, operands).unwrap_or(term),
            false => self.apply(operator, &normal_operands),
        };
        self.entries[term.0 as usize].normal = self.normal(simpler);
        term
    }

    fn add(&mut self, node: Node, newest_symbol: Term, origins: Vec<Origin>) -> Term {
        let (term, origins) = (self.next(), self.origin_set(origins));
        self.by_node.insert(node.clone(), term);
        self.entries.push(Entry { node, normal: term, newest_symbol, origins });
        term
    }

    fn origin_set(&self, mut origins: Vec<Origin>) -> Rc<[Origin]> {
        origins.sort_unstable();
        origins.dedup();
        if origins.is_empty() { self.no_origins.clone() } else { origins.into() }
    }

    fn entry(&self, term: Term) -> &Entry {
        &self.entries[term.0 as usize]
    }

    pub fn node(&self, term: Term) -> &Node {
        &self.entry(term).node
    }

    pub fn normal(&self, term: Term) -> Term {
        self.entry(term).normal
    }

    pub fn normal_node(&self, term: Term) -> &Node {
        self.node(self.normal(term))
    }

    pub fn origins(&self, term: Term) -> &[Origin] {
        &self.entry(term).origins
    }

    pub fn provenance(&self, term: Term) -> Provenance {
        self.provenances.get(&self.normal(term)).copied().unwrap_or_default()
    }

    pub fn newest_symbol(&self, term: Term) -> Option<Term> {
        Some(self.entry(term).newest_symbol).filter(|&symbol| symbol != Term::UNDEFINED)
    }

    pub fn has_symbol_since(&self, term: Term, oldest: Term) -> bool {
        self.entry(term).newest_symbol >= oldest
    }

    pub fn mentions_local(&self, term: Term) -> bool {
        self.origins(term).iter().any(|it| matches!(it, Origin::Object(Object::Local(_))))
    }

    /// Whether a local can be reached through a term. It cannot through a comparison of its address.
    pub fn leads_to(&self, term: Term, local: Register) -> bool {
        let is_local = |origin: &Origin| match *origin {
            Origin::Object(object) => object == Object::Local(local),
            Origin::Placed(placement) => placement.local == local,
            _ => false,
        };
        let (mut seen, mut is_found) = (FxHashSet::default(), false);
        self.walk(term, |part| match self.node(part) {
            _ if is_found || !self.origins(part).iter().any(is_local) => false,
            Node::Apply(Operator::Compare(_), _) => false,
            Node::Apply(..) => seen.insert(part),
            _ => {
                is_found = true;
                false
            }
        });
        is_found
    }

    pub fn as_int(&self, term: Term) -> Option<u128> {
        match *self.normal_node(term) {
            Node::Int { value, .. } => Some(value),
            _ => None,
        }
    }

    /// The object and the offset, if both are known.
    pub fn as_address(&self, term: Term) -> Option<Address> {
        match self.normal_node(term) {
            &Node::Object(object) => Some(Address::of(object)),
            Node::Apply(Operator::Offset(offset), base) => match *self.node(base[0]) {
                Node::Object(object) => Some(Address { object, offset: *offset }),
                _ => None,
            },
            _ => None,
        }
    }

    pub fn operands_of(&self, term: Term, wanted: &Operator) -> Option<&[Term]> {
        match self.node(term) {
            Node::Apply(operator, operands) if operator == wanted => Some(operands),
            _ => None,
        }
    }

    /// The operand of a `ptrtoint`.
    pub fn pointer_in(&self, number: Term) -> Option<Term> {
        match self.node(number) {
            Node::Apply(Operator::Cast { op: CastOp::PtrToInt, .. }, pointer) => Some(pointer[0]),
            _ => None,
        }
    }

    /// The pointer without the offsets that were added to it.
    pub fn base(&self, pointer: Term) -> Term {
        let mut base = self.normal(pointer);
        for _ in 0..MAX_DEPTH {
            let Node::Apply(operator, operands) = self.node(base) else { break };
            if !matches!(operator.split_flags().1, Operator::Offset(_) | Operator::Index(_)) {
                break;
            }
            base = operands[0];
        }
        base
    }

    /// Calls `visit` with a term and, wherever that returns `true`, with its operands.
    pub fn walk(&self, term: Term, mut visit: impl FnMut(Term) -> bool) {
        let mut pending: SmallVec<[Term; 8]> = SmallVec::from_slice(&[term]);
        while let Some(term) = pending.pop() {
            if let (true, Node::Apply(_, operands)) = (visit(term), self.node(term)) {
                pending.extend_from_slice(operands);
            }
        }
    }

    /// Makes a change near the top of a term. It does no harm that the old part stays further down.
    pub fn substitute(&mut self, term: Term, change: &mut Substitution, depth: u32) -> Term {
        if self.normal(term) == self.normal(change.old) {
            return change.new;
        } else if let Some(&new) = change.done.get(&(term, depth)) {
            return new;
        }
        let (Node::Apply(operator, mut operands), 1..) = (self.node(term).clone(), depth) else {
            return term;
        };
        for operand in &mut operands {
            *operand = self.substitute(*operand, change, depth - 1);
        }
        let new = self.apply(operator, &operands);
        change.done.insert((term, depth), new);
        new
    }
}
