//! The contents of the memory that one side has to itself, as terms for ranges of bytes.

use std::collections::BTreeMap;
use std::ops::Range;

use smallvec::SmallVec;

use crate::function::Register;
use crate::term::{Node, Operands, Operator, Term, Terms};
use crate::vocabulary::Name;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Object {
    /// A local of the source.
    Local(Register),
    /// A local of the running function of the result.
    Slot(Register),
    /// What the handle points to: the frame, a retcon buffer or an async context.
    Frame,
    /// A retcon frame that does not fit its buffer.
    Allocation,
    /// The first address in the frame, from `offset` on, that has this alignment.
    Realigned { area: Area, offset: i64, align: u64 },
}

/// Where the fields of a frame are.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Area {
    Frame,
    Allocation,
}

impl From<Area> for Object {
    fn from(area: Area) -> Self {
        match area {
            Area::Frame => Self::Frame,
            Area::Allocation => Self::Allocation,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Address {
    pub object: Object,
    pub offset: i64,
}

impl Address {
    pub fn of(object: Object) -> Self {
        Self { object, offset: 0 }
    }

    pub fn plus(self, bytes: i64) -> Self {
        Self { offset: self.offset.saturating_add(bytes), ..self }
    }

    pub fn span(self, len: u64) -> Span {
        Span { start: self, len }
    }

    pub fn is_in_frame(self) -> bool {
        !matches!(self.object, Object::Local(_) | Object::Slot(_))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Span {
    pub start: Address,
    pub len: u64,
}

impl Span {
    pub fn end(self) -> Address {
        Address { offset: self.start.offset.saturating_add_unsigned(self.len), ..self.start }
    }

    pub fn overlaps(self, other: Self) -> bool {
        self.start.max(other.start) < self.end().min(other.end())
    }
}

/// Some bytes, and a term for exactly those.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Piece {
    pub len: u64,
    pub bytes: Term,
}

pub type Pieces = SmallVec<[Piece; 2]>;

impl Piece {
    pub fn slice(self, terms: &mut Terms, skip: u64, len: u64) -> Self {
        let bytes = match terms.node(self.bytes) {
            _ if len == self.len => self.bytes,
            Node::Undefined => Term::UNDEFINED,
            Node::Apply(Operator::Slice { skip: outer, .. }, whole) => {
                let (skip, whole) = (outer + skip, whole[0]);
                terms.apply(Operator::Slice { skip, len }, &[whole])
            }
            _ => terms.apply(Operator::Slice { skip, len }, &[self.bytes]),
        };
        Self { len, bytes }
    }
}

/// Pieces that do not overlap, by their starts. Nothing is known of the bytes between them.
#[derive(Clone, Default, PartialEq, Eq)]
pub struct Memory {
    pub pieces: BTreeMap<Address, Piece>,
}

impl Memory {
    /// The whole pieces that have a byte in a span, in order.
    pub fn overlapping(&self, span: Span) -> impl Iterator<Item = (Address, Piece)> {
        let before = self.pieces.range(..span.start).next_back();
        let within = self.pieces.range(span.start..span.end());
        let all = before.into_iter().chain(within).map(|(&start, &piece)| (start, piece));
        all.filter(move |(start, piece)| start.span(piece.len).overlaps(span))
    }

    /// Exactly the bytes of a span. Those that are not known are undefined.
    pub fn read(&self, terms: &mut Terms, span: Span) -> Pieces {
        let (mut pieces, mut at, end) = (Pieces::new(), span.start.offset, span.end().offset);
        let gap = |len: i64| (len > 0).then_some(Piece { len: len as u64, bytes: Term::UNDEFINED });
        for (start, piece) in self.overlapping(span) {
            pieces.extend(gap(start.offset - at));
            let first = at.max(start.offset);
            at = end.min(start.span(piece.len).end().offset);
            pieces.push(piece.slice(terms, (first - start.offset) as u64, (at - first) as u64));
        }
        pieces.extend(gap(end - at));
        pieces
    }

    pub fn write(&mut self, terms: &mut Terms, mut at: Address, pieces: &[Piece]) {
        self.clear(terms, at.span(pieces.iter().map(|piece| piece.len).sum()));
        for &piece in pieces {
            if piece.len > 0 && piece.bytes != Term::UNDEFINED {
                self.pieces.insert(at, piece);
            }
            at = at.plus(piece.len as i64);
        }
    }

    pub fn clear(&mut self, terms: &mut Terms, span: Span) {
        let overlapping: SmallVec<[_; 2]> = self.overlapping(span).collect();
        for (start, piece) in overlapping {
            self.pieces.remove(&start);
            if let head @ 1.. = span.start.offset - start.offset {
                self.pieces.insert(start, piece.slice(terms, 0, head as u64));
            }
            if let tail @ 1.. = start.span(piece.len).end().offset - span.end().offset {
                let tail = piece.slice(terms, piece.len - tail as u64, tail as u64);
                self.pieces.insert(span.end(), tail);
            }
        }
    }
}

/// The bytes of some pieces, one after the other.
pub fn concat(terms: &mut Terms, pieces: &[Piece]) -> Term {
    if let [only] = pieces {
        return only.bytes;
    }
    let operands: Operands = pieces.iter().map(|piece| piece.bytes).collect();
    terms.apply(Operator::Concat(pieces.iter().map(|piece| piece.len).collect()), &operands)
}

/// The ranges of the pieces that some bytes were put together from, if there are several.
pub fn seams(terms: &Terms, bytes: Term) -> Option<Vec<Range<u64>>> {
    let Node::Apply(Operator::Concat(lens), _) = terms.normal_node(bytes) else { return None };
    let mut end = 0;
    let range = |&len: &u64| {
        end += len;
        end - len..end
    };
    Some(lens.iter().map(range).collect())
}

/// The value of type `ty` that some pieces hold.
pub fn decode(terms: &mut Terms, ty: Name, pieces: &[Piece]) -> Term {
    let bytes = concat(terms, pieces);
    match terms.node(bytes) {
        Node::Undefined => Term::UNDEFINED,
        Node::Apply(Operator::Encode(stored, _), value) if *stored == ty => value[0],
        _ => terms.apply(Operator::Decode(ty), &[bytes]),
    }
}
