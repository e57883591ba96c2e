//! A regex as a nondeterministic automaton, with the facts that let a search skip ahead.

use smallvec::SmallVec;

use super::byte_set::ByteSet;
use super::literal::find_literal;
use super::parse::{Anchor, Node};

/// Bounds multiply when they nest, as in `((a{255}){255}){255}`.
const MAX_INSTRUCTIONS: usize = 1 << 17;

/// An instruction that paths can share has a `slot`, under which a search remembers its visits.
#[derive(Debug)]
pub(super) enum Instruction {
    Byte(ByteSet),
    Star {
        set: ByteSet,
        slot: usize,
    },
    Anchor(Anchor),
    BackReference(usize),
    /// Records the start of a group, or its end.
    Save {
        group: usize,
        is_end: bool,
    },
    /// Goes on both to the next instruction and to `other`.
    Fork {
        other: usize,
        slot: usize,
    },
    Jump(usize),
}

#[derive(Debug, Default)]
pub(crate) struct Program {
    pub(super) code: Vec<Instruction>,
    /// The slots in use. Slot 0 stands for the end of the program.
    pub(super) slots: usize,
    /// A bit for each group that is referred back to.
    pub(super) references: u32,
    pub(super) spans_lines: bool,
    /// What every match starts with.
    prefix: SmallVec<[u8; 16]>,
    /// The bytes that a match can start with, unless it can be empty.
    first: Option<ByteSet>,
    /// The same bytes, if there are few enough for `memchr`.
    few_first: SmallVec<[u8; 4]>,
}

impl Program {
    pub(super) fn new(nodes: &[Node]) -> Result<Self, &'static str> {
        let mut program = Self { slots: 1, ..Self::default() };
        nodes.iter().try_for_each(|node| program.emit(node))?;
        let only_byte = |node: &Node| {
            let Node::Byte(set) = node else { return None };
            let mut members = set.members();
            members.next().filter(|_| members.next().is_none())
        };
        program.prefix = nodes.iter().map_while(only_byte).collect();
        let mut first = ByteSet::default();
        if nodes.iter().any(|node| add_first_bytes(node, &mut first)) {
            program.first = Some(first);
            program.few_first = first.members().take(4).collect();
        }
        Ok(program)
    }

    /// The first place in `text` where a match might start.
    pub(super) fn first_candidate(&self, text: &[u8]) -> Option<usize> {
        let Some(first) = &self.first else {
            return Some(0);
        };
        match *self.few_first {
            _ if self.prefix.len() > 1 => find_literal(text, &self.prefix, false),
            [a] => memchr::memchr(a, text),
            [a, b] => memchr::memchr2(a, b, text),
            [a, b, c] => memchr::memchr3(a, b, c, text),
            _ => text.iter().position(|&byte| first.contains(byte)),
        }
    }

    fn emit(&mut self, node: &Node) -> Result<(), &'static str> {
        if self.code.len() > MAX_INSTRUCTIONS {
            return Err("too large: it expands to more than 131072 steps");
        }
        match node {
            Node::Byte(set) => {
                self.spans_lines |= set.contains(b'\n');
                self.code.push(Instruction::Byte(*set));
            }
            Node::Anchor(anchor) => self.code.push(Instruction::Anchor(*anchor)),
            Node::BackReference(group) => {
                self.references |= 1 << group;
                self.code.push(Instruction::BackReference(*group));
            }
            Node::Group(group, inner) => {
                self.code.push(Instruction::Save { group: *group, is_end: false });
                self.emit(inner)?;
                self.code.push(Instruction::Save { group: *group, is_end: true });
            }
            Node::Sequence(nodes) => nodes.iter().try_for_each(|node| self.emit(node))?,
            Node::Choice(branches) => {
                let mut exits = Vec::new();
                for branch in &branches[..branches.len() - 1] {
                    let fork = self.placeholder();
                    self.emit(branch)?;
                    exits.push(self.placeholder());
                    self.fork_to_here(fork);
                }
                self.emit(&branches[branches.len() - 1])?;
                for exit in exits {
                    self.code[exit] = Instruction::Jump(self.code.len());
                }
            }
            Node::Repeat { node, min, max } => {
                (0..*min).try_for_each(|_| self.emit(node))?;
                match max {
                    Some(max) => self.emit_up_to(node, max - min)?,
                    None => self.emit_star(node)?,
                }
            }
        }
        Ok(())
    }

    fn emit_up_to(&mut self, node: &Node, count: u32) -> Result<(), &'static str> {
        let mut forks = Vec::new();
        for _ in 0..count {
            forks.push(self.placeholder());
            self.emit(node)?;
        }
        forks.into_iter().for_each(|fork| self.fork_to_here(fork));
        Ok(())
    }

    fn emit_star(&mut self, node: &Node) -> Result<(), &'static str> {
        if let Node::Byte(set) = node {
            self.spans_lines |= set.contains(b'\n');
            self.code.push(Instruction::Star { set: *set, slot: self.slots });
            self.slots += 1;
        } else {
            let fork = self.placeholder();
            self.emit(node)?;
            self.code.push(Instruction::Jump(fork));
            self.fork_to_here(fork);
        }
        Ok(())
    }

    fn placeholder(&mut self) -> usize {
        self.code.push(Instruction::Jump(0));
        self.code.len() - 1
    }

    fn fork_to_here(&mut self, placeholder: usize) {
        self.code[placeholder] = Instruction::Fork { other: self.code.len(), slot: self.slots };
        self.slots += 1;
    }
}

/// Adds the bytes that `node` can start with, and says whether it must consume one.
fn add_first_bytes(node: &Node, first: &mut ByteSet) -> bool {
    match node {
        Node::Byte(set) => {
            *first = first.union(*set);
            true
        }
        Node::Anchor(_) => false,
        Node::BackReference(_) => {
            *first = ByteSet::of(0..=u8::MAX);
            false
        }
        Node::Group(_, inner) => add_first_bytes(inner, first),
        Node::Repeat { node, min, .. } => add_first_bytes(node, first) && *min > 0,
        Node::Sequence(nodes) => nodes.iter().any(|node| add_first_bytes(node, first)),
        Node::Choice(nodes) => {
            nodes.iter().filter(|node| !add_first_bytes(node, first)).count() == 0
        }
    }
}
