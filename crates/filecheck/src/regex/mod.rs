//! POSIX extended regular expressions, over bytes.
//!
//! Each distinct regex of a check file is compiled once, apart from the patterns that use it. A
//! pattern is matched as a row of [`Piece`]s, so a variable's new value costs no compilation.

mod byte_set;
mod literal;
mod memo;
mod parse;
mod program;
mod search;

pub(crate) use literal::find_literal;
use parse::Node;
pub(crate) use program::Program;
pub(crate) use search::{Piece, Searcher, Stop};

/// The highest group that may be referred back to.
pub(crate) const MAX_BACK_REFERENCE: usize = 9;

#[derive(Debug)]
pub(crate) struct Regex {
    pub text: Box<[u8]>,
    /// Whether it counts as being in parentheses.
    pub is_group: bool,
    /// The groups that it opens itself.
    pub inner_groups: usize,
    /// The parts that each take their longest match, from left to right. A group has one.
    pub programs: Vec<Program>,
}

impl Regex {
    pub fn new(text: &[u8], is_group: bool, ignore_case: bool) -> Result<Self, &'static str> {
        let (node, inner_groups) = parse::parse(text, ignore_case)?;
        let programs: Result<_, _> = match &node {
            Node::Sequence(nodes) if !is_group => {
                nodes.split_inclusive(Node::varies_in_length).map(Program::new).collect()
            }
            _ => Program::new(&[node]).map(|program| vec![program]),
        };
        Ok(Self { text: text.into(), is_group, inner_groups, programs: programs? })
    }
}
