//! A regex as a nondeterministic automaton, with the facts that let a search skip ahead.

use std::hash::{Hash, Hasher};

use smallvec::SmallVec;

use super::anchor::{Anchor, LineAnchors};
use super::byte_set::ByteSet;
use super::literal::find_literal;
use super::node::Node;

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
    /// Goes on to the next instruction and, as a second choice, to `other`.
    Fork {
        other: usize,
        slot: usize,
    },
    Jump(usize),
}

impl Instruction {
    pub fn is_save(&self) -> bool {
        matches!(self, Self::Save { .. })
    }
}

/// Two programs are equal only if they are the same one, as each regex is compiled once.
#[derive(Debug, Default)]
pub(crate) struct Program {
    pub(super) code: Vec<Instruction>,
    /// The same program, if it is that simple.
    pub(super) run: Option<Run>,
    /// The slots in use. Slot 0 stands for the end of the program.
    pub(super) slots: usize,
    /// A bit for each group that is referred back to.
    pub(super) references: u32,
    pub(super) spans_lines: bool,
    /// Those of the whole regex, in its first program.
    pub(super) line_anchors: LineAnchors,
    /// Whether the regex has a word anchor or repeats one, so that the limits on anchors matter.
    pub(super) counts_anchors: bool,
    /// What every match starts with.
    prefix: SmallVec<[u8; 16]>,
    /// The bytes that a match can start with, unless it can be empty.
    first: Option<ByteSet>,
    /// The same bytes, if there are few enough for `memchr`.
    few_first: SmallVec<[u8; 4]>,
}

impl PartialEq for Program {
    fn eq(&self, other: &Self) -> bool {
        std::ptr::eq(self, other)
    }
}

impl Eq for Program {}

impl Hash for Program {
    fn hash<H: Hasher>(&self, state: &mut H) {
        std::ptr::hash(self, state);
    }
}

impl Program {
    pub(super) fn new(nodes: &[Node], counts_anchors: bool) -> Self {
        let mut program = Self { slots: 1, counts_anchors, ..Self::default() };
        nodes.iter().for_each(|node| program.emit(node));
        let is_plain = !program.spans_lines && !program.counts_anchors;
        program.run = is_plain.then(|| Run::new(&program.code)).flatten();
        let only_byte = |node: &Node| if let Node::Byte(set) = node { set.only() } else { None };
        let consuming = nodes.iter().filter(|node| !matches!(node, Node::Save { .. }));
        program.prefix = consuming.map_while(only_byte).collect();
        let mut first = ByteSet::default();
        if nodes.iter().any(|node| node.add_first_bytes(&mut first)) {
            program.first = Some(first);
            program.few_first = first.members().take(4).collect();
        }
        program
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

    fn emit(&mut self, node: &Node) {
        match *node {
            Node::Byte(set) => {
                self.spans_lines |= set.contains(b'\n');
                self.code.push(Instruction::Byte(set));
            }
            Node::Anchor(anchor) => self.code.push(Instruction::Anchor(anchor)),
            Node::BackReference(group) => {
                self.references |= 1 << group;
                self.code.push(Instruction::BackReference(group));
            }
            Node::Save { group, is_end } => self.code.push(Instruction::Save { group, is_end }),
            Node::Sequence(ref nodes) => nodes.iter().for_each(|node| self.emit(node)),
            Node::Choice(ref branches) => self.emit_choice(branches),
            Node::Repeat { ref node, min, max } => {
                (0..min).for_each(|_| self.emit(node));
                match max {
                    Some(max) => self.emit_up_to(node, max - min),
                    None => self.emit_star(node),
                }
            }
        }
    }

    fn emit_choice(&mut self, branches: &[Node]) {
        let Some((last, earlier)) = branches.split_last() else { return };
        let mut exits = Vec::new();
        for branch in earlier {
            let fork = self.placeholder();
            self.emit(branch);
            exits.push(self.placeholder());
            self.fork_to_here(fork);
        }
        self.emit(last);
        for exit in exits {
            self.code[exit] = Instruction::Jump(self.code.len());
        }
    }

    fn emit_up_to(&mut self, node: &Node, count: usize) {
        let mut forks = Vec::new();
        for _ in 0..count {
            forks.push(self.placeholder());
            self.emit(node);
        }
        forks.into_iter().for_each(|fork| self.fork_to_here(fork));
    }

    fn emit_star(&mut self, node: &Node) {
        if let Node::Byte(set) = node {
            self.spans_lines |= set.contains(b'\n');
            self.code.push(Instruction::Star { set: *set, slot: self.slots });
            self.slots += 1;
        } else {
            let fork = self.placeholder();
            self.emit(node);
            self.code.push(Instruction::Jump(fork));
            self.fork_to_here(fork);
        }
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

/// A regex that is a fixed row of bytes and anchors, then at most one starred set of bytes. None
/// of its sets holds a newline.
#[derive(Debug, Default)]
pub(super) struct Run {
    pub head: SmallVec<[Step; 1]>,
    pub tail: Tail,
}

#[derive(Debug)]
pub(super) enum Step {
    Byte(ByteSet),
    Anchor(Anchor),
}

#[derive(Debug, Default)]
pub(super) enum Tail {
    #[default]
    None,
    RestOfLine,
    Star(ByteSet),
}

impl Run {
    pub fn new(code: &[Instruction]) -> Option<Self> {
        let mut run = Self::default();
        for instruction in code {
            match (instruction, &run.tail) {
                (Instruction::Save { .. }, _) => {}
                (&Instruction::Byte(set), Tail::None) => run.head.push(Step::Byte(set)),
                (&Instruction::Anchor(anchor), Tail::None) => run.head.push(Step::Anchor(anchor)),
                (&Instruction::Star { set, .. }, Tail::None) => {
                    run.tail = if set == ByteSet::ANY { Tail::RestOfLine } else { Tail::Star(set) };
                }
                _ => return None,
            }
        }
        Some(run)
    }

    /// The ends of its shortest and its longest match at `at`.
    #[inline]
    pub fn ends(&self, text: &[u8], mut at: usize) -> Option<(usize, usize)> {
        for step in &self.head {
            match step {
                Step::Byte(set) if set.contains(*text.get(at)?) => at += 1,
                Step::Anchor(anchor) if anchor.holds(text, at) => {}
                _ => return None,
            }
        }
        let length = match &self.tail {
            Tail::None => Some(0),
            Tail::RestOfLine => memchr::memchr(b'\n', &text[at..]),
            Tail::Star(set) => text[at..].iter().position(|&byte| !set.contains(byte)),
        };
        Some((at, length.map_or(text.len(), |length| at + length)))
    }
}
