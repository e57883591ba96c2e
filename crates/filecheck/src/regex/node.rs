//! The tree of a regex, and how it falls into parts that each take their longest match.

use super::anchor::Anchor;
use super::byte_set::ByteSet;

/// A larger repetition stays one part, so that the parts of a regex stay few.
const MAX_UNROLLED_SIZE: usize = 512;

#[derive(Clone, Debug)]
pub(super) enum Node {
    Byte(ByteSet),
    Anchor(Anchor),
    BackReference(usize),
    /// The start of a group, or its end.
    Save {
        group: usize,
        is_end: bool,
    },
    Repeat {
        node: Box<Node>,
        min: usize,
        max: Option<usize>,
    },
    Sequence(Vec<Node>),
    Choice(Vec<Node>),
}

impl Default for Node {
    fn default() -> Self {
        Self::Sequence(Vec::new())
    }
}

impl Node {
    pub fn group(group: usize, inner: Self) -> Self {
        let save = |is_end| Self::Save { group, is_end };
        Self::Sequence(vec![save(false), inner, save(true)])
    }

    /// How many instructions it compiles to, at most.
    pub fn size(&self) -> usize {
        let sum = |nodes: &[Self]| nodes.iter().map(Self::size).fold(0, usize::saturating_add);
        match self {
            Self::Repeat { node, min, max } => {
                let (copies, jumps) = max.map_or((min + 1, 2), |max| (max, max - min));
                node.size().saturating_mul(copies).saturating_add(jumps)
            }
            Self::Sequence(nodes) => sum(nodes),
            Self::Choice(nodes) => sum(nodes).saturating_add(2 * (nodes.len() - 1)),
            _ => 1,
        }
    }

    /// The length of every match, if they all have the same.
    fn length(&self) -> Option<usize> {
        match self {
            Self::Byte(_) => Some(1),
            Self::Anchor(_) | Self::Save { .. } => Some(0),
            Self::BackReference(_) => None,
            Self::Repeat { node, min, max } => {
                (*max == Some(*min)).then(|| node.length())?.map(|length| length * min)
            }
            Self::Sequence(nodes) => nodes.iter().map(Self::length).sum(),
            Self::Choice(nodes) => {
                nodes.iter().map(Self::length).reduce(|a, b| a.filter(|_| a == b))?
            }
        }
    }

    /// Cuts the regex after each node whose length varies. As in LLVM, parentheses hold nothing
    /// together: in `(a*(ab)?)` it is `a*` that comes first and takes all that it can.
    pub fn parts(self) -> Vec<Vec<Self>> {
        let mut row = Vec::new();
        self.flatten(&mut row);
        let (mut parts, mut is_complete) = (Vec::<Vec<Self>>::new(), true);
        for node in row {
            if is_complete && !matches!(node, Self::Save { is_end: true, .. }) {
                parts.push(Vec::new());
                is_complete = false;
            }
            is_complete |= node.length().is_none();
            parts.last_mut().expect("no group ends before it starts").push(node);
        }
        parts
    }

    fn flatten(self, row: &mut Vec<Self>) {
        let is_small = self.size() <= MAX_UNROLLED_SIZE;
        match self {
            Self::Sequence(nodes) => nodes.into_iter().for_each(|node| node.flatten(row)),
            Self::Repeat { node, min: min @ 1.., max } if is_small && node.length().is_none() => {
                // LLVM's order: `x{2,3}` is `x x? x`, and `x{2,}` is `x x+`.
                (1..min).for_each(|_| node.clone().flatten(row));
                let Some(max) = max else { return row.push(Self::Repeat { node, min: 1, max }) };
                let optional = Self::Repeat { node: node.clone(), min: 0, max: Some(1) };
                row.extend(std::iter::repeat_n(optional, max - min));
                node.flatten(row);
            }
            node => row.push(node),
        }
    }

    /// Adds the bytes that it can start with, and says whether it must consume one.
    pub fn add_first_bytes(&self, first: &mut ByteSet) -> bool {
        match self {
            Self::Byte(set) => {
                *first = first.union(*set);
                true
            }
            Self::Anchor(_) | Self::Save { .. } => false,
            Self::BackReference(_) => {
                *first = ByteSet::of(0..=u8::MAX);
                false
            }
            Self::Repeat { node, min, .. } => node.add_first_bytes(first) && *min > 0,
            Self::Sequence(nodes) => nodes.iter().any(|node| node.add_first_bytes(first)),
            Self::Choice(nodes) => {
                nodes.iter().filter(|node| !node.add_first_bytes(first)).count() == 0
            }
        }
    }
}
