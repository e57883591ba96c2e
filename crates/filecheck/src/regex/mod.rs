//! POSIX extended regular expressions, over bytes.
//!
//! Each distinct regex of a check file is compiled once, apart from the patterns that use it. A
//! pattern is matched as a row of [`Piece`]s, so a variable's new value costs no compilation.
//!
//! `search` finds the places where a match may start. From there `backtrack` matches the simple
//! rows that most tests have, and `simulate` matches any row.

mod anchor;
mod backtrack;
mod byte_set;
mod literal;
mod memo;
mod names;
mod node;
mod parse;
mod piece;
mod program;
mod recheck;
mod search;
mod simulate;

pub(crate) use literal::find_literal;
use node::Node;
pub(crate) use parse::TOO_DEEP;
pub(crate) use piece::Piece;
use program::Program;
pub(crate) use search::Searcher;
pub(crate) use simulate::Stop;

/// The highest group that a variable may refer back to, as in LLVM 23. A `\N` has one digit.
pub(crate) const MAX_BACK_REFERENCE: usize = 20;
/// Bounds multiply when they nest, as in `((a{255}){255}){255}`.
const MAX_INSTRUCTIONS: usize = 1 << 17;
pub(crate) const TOO_LARGE: &str = "too large: it expands to more than 131072 steps";

#[derive(Debug)]
pub(crate) struct Regex {
    pub text: Box<[u8]>,
    /// Whether it counts as being in parentheses, which are its group 0.
    pub is_group: bool,
    /// The groups that it opens itself.
    pub inner_groups: usize,
    /// The parts that each take their longest match, from left to right.
    pub programs: Vec<Program>,
    /// Whether it ends in a `{` that a digit after it would turn into the start of a bound.
    pub ends_in_brace: bool,
    references: Vec<parse::Reference>,
}

impl Regex {
    /// An empty `text` is valid only as a group: `[[X:]]` captures nothing.
    pub fn new(text: &[u8], is_group: bool, ignore_case: bool) -> Result<Self, &'static str> {
        let tree = match text {
            [] if is_group => parse::Tree::default(),
            _ => parse::parse(text, ignore_case)?,
        };
        let root = if is_group { Node::group(0, tree.root) } else { tree.root };
        if root.size() > MAX_INSTRUCTIONS {
            return Err(TOO_LARGE);
        }
        let compile = |part: Vec<Node>| Program::new(&part, tree.counts_anchors);
        let mut programs: Vec<_> = root.parts().into_iter().map(compile).collect();
        programs[0].line_anchors = tree.line_anchors;
        Ok(Self {
            text: text.into(),
            is_group,
            inner_groups: tree.groups,
            programs,
            ends_in_brace: tree.ends_in_brace && !is_group,
            references: tree.references,
        })
    }

    pub fn refers_back(&self) -> bool {
        !self.references.is_empty()
    }

    /// Whether it refers back to a group from inside that group, and so can never match. A `\1`
    /// counts the groups of the whole pattern, in which this regex's group 0 is `group_base`.
    pub fn refers_to_open_group(&self, group_base: usize) -> bool {
        self.references.iter().any(|reference| match reference.group.checked_sub(group_base) {
            Some(0) => self.is_group,
            Some(own) => reference.inside.contains(&own),
            None => false,
        })
    }
}
