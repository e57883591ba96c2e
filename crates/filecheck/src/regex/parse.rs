//! The syntax of POSIX extended regular expressions, accepting and refusing what LLVM does.

use super::anchor::{Anchor, LineAnchors};
use super::byte_set::ByteSet;
use super::names::{named_byte, named_class};
use super::node::Node;
use crate::cursor::Cursor;

const MAX_NESTING: usize = 250;
const MAX_REPEAT: usize = 255;

pub(crate) const TOO_DEEP: &str = "parentheses are nested more than 250 deep";
const BAD_BRACKETS: &str = "brackets ([ ]) not balanced";
const BAD_CLASS: &str = "invalid character class";
const BAD_COLLATION: &str = "invalid collating element";
const BAD_COUNT: &str = "invalid repetition count(s)";
const BAD_PARENTHESES: &str = "parentheses not balanced";
const BAD_RANGE: &str = "invalid character range";
const BAD_REFERENCE: &str = "invalid backreference number";
const BAD_REPEAT: &str = "repetition-operator operand invalid";

type Parsed<T> = Result<T, &'static str>;

/// A regex, and what was seen in it on the way.
#[derive(Default)]
pub(super) struct Tree {
    pub root: Node,
    pub groups: usize,
    pub references: Vec<Reference>,
    pub line_anchors: LineAnchors,
    /// Whether it has a word anchor, or an anchor in a repetition.
    pub counts_anchors: bool,
    pub ends_in_brace: bool,
}

/// A back-reference.
#[derive(Debug)]
pub(super) struct Reference {
    pub group: usize,
    /// The groups that it stands in.
    pub inside: Vec<usize>,
}

pub(super) fn parse(text: &[u8], ignore_case: bool) -> Parsed<Tree> {
    let cursor = Cursor::new(text, 0..text.len());
    let mut parser = Parser { cursor, ignore_case, open: Vec::new(), tree: Tree::default() };
    let root = parser.choice()?;
    Ok(Tree { root, ..parser.tree })
}

struct Parser<'a> {
    cursor: Cursor<'a>,
    ignore_case: bool,
    /// The groups that have started and not ended.
    open: Vec<usize>,
    tree: Tree,
}

impl Parser<'_> {
    fn next(&mut self) -> Option<u8> {
        self.cursor.peek().inspect(|_| _ = self.cursor.take(1))
    }

    fn choice(&mut self) -> Parsed<Node> {
        let mut branches = vec![self.branch()?];
        while self.cursor.eat("|") {
            branches.push(self.branch()?);
        }
        Ok(if branches.len() == 1 { branches.remove(0) } else { Node::Choice(branches) })
    }

    fn branch(&mut self) -> Parsed<Node> {
        let mut nodes = Vec::new();
        while let Some(byte) = self.cursor.peek()
            && byte != b'|'
            && (byte != b')' || self.open.is_empty())
        {
            self.cursor.take(1);
            let anchors_before = self.tree.line_anchors;
            let atom = self.atom(byte)?;
            if !self.at_repetition() {
                nodes.push(atom);
                continue;
            }
            self.tree.counts_anchors |= self.tree.line_anchors != anchors_before;
            let (min, max) = self.repetition(&atom)?;
            // `x{0}` counts for nothing, so a branch must have more than that.
            nodes.extend((max != Some(0)).then(|| Node::Repeat { node: atom.into(), min, max }));
        }
        if nodes.is_empty() { Err("empty (sub)expression") } else { Ok(Node::Sequence(nodes)) }
    }

    fn atom(&mut self, first: u8) -> Parsed<Node> {
        Ok(match first {
            b'(' => self.group()?,
            b')' => return Err(BAD_PARENTHESES),
            b'*' | b'+' | b'?' => return Err(BAD_REPEAT),
            b'{' if matches!(self.cursor.peek(), Some(b'0'..=b'9')) => return Err(BAD_REPEAT),
            b'{' if self.cursor.is_empty() => {
                self.tree.ends_in_brace = true;
                Node::Byte(ByteSet::of([first]))
            }
            b'^' => self.anchor(Anchor::LineStart),
            b'$' => self.anchor(Anchor::LineEnd),
            b'.' => Node::Byte(ByteSet::ANY),
            b'[' if self.cursor.eat("[:<:]]") => self.anchor(Anchor::WordStart),
            b'[' if self.cursor.eat("[:>:]]") => self.anchor(Anchor::WordEnd),
            b'[' => Node::Byte(self.bracket()?),
            b'\\' => match self.next().ok_or("trailing backslash (\\)")? {
                digit @ b'1'..=b'9' => self.back_reference(usize::from(digit - b'0'))?,
                byte => Node::Byte(self.folded(ByteSet::of([byte]))),
            },
            byte => Node::Byte(self.folded(ByteSet::of([byte]))),
        })
    }

    fn anchor(&mut self, anchor: Anchor) -> Node {
        match anchor {
            Anchor::LineStart => self.tree.line_anchors.starts += 1,
            Anchor::LineEnd => self.tree.line_anchors.ends += 1,
            Anchor::WordStart | Anchor::WordEnd => self.tree.counts_anchors = true,
        }
        Node::Anchor(anchor)
    }

    fn back_reference(&mut self, group: usize) -> Parsed<Node> {
        if group > self.tree.groups || self.open.contains(&group) {
            return Err(BAD_REFERENCE);
        }
        let inside = self.open.iter().copied().take_while(|&open| open < group).collect();
        self.tree.references.push(Reference { group, inside });
        Ok(Node::BackReference(group))
    }

    fn folded(&self, set: ByteSet) -> ByteSet {
        if self.ignore_case { set.with_both_cases() } else { set }
    }

    fn group(&mut self) -> Parsed<Node> {
        if self.open.len() == MAX_NESTING {
            return Err(TOO_DEEP);
        }
        self.tree.groups += 1;
        let number = self.tree.groups;
        self.open.push(number);
        let inner = match self.cursor.peek().ok_or(BAD_PARENTHESES)? {
            b')' => Node::default(),
            _ => self.choice()?,
        };
        self.open.pop();
        self.cursor.eat(")").then(|| Node::group(number, inner)).ok_or(BAD_PARENTHESES)
    }

    fn at_repetition(&self) -> bool {
        matches!(self.cursor.rest, [b'*' | b'+' | b'?', ..] | [b'{', b'0'..=b'9', ..])
    }

    /// The least and the most times that `atom` repeats.
    fn repetition(&mut self, atom: &Node) -> Parsed<(usize, Option<usize>)> {
        if matches!(atom, Node::Anchor(Anchor::LineStart)) {
            return Err(BAD_REPEAT);
        }
        let bounds = match self.next() {
            Some(b'*') => (0, None),
            Some(b'+') => (1, None),
            Some(b'?') => (0, Some(1)),
            _ => self.bounds()?,
        };
        if self.at_repetition() { Err(BAD_REPEAT) } else { Ok(bounds) }
    }

    fn bounds(&mut self) -> Parsed<(usize, Option<usize>)> {
        let min = self.count()?;
        let max = match (self.cursor.eat(","), self.cursor.peek()) {
            (false, _) => Some(min),
            (true, Some(b'0'..=b'9')) => Some(self.count()?),
            (true, _) => None,
        };
        if max.is_some_and(|max| max < min) {
            return Err(BAD_COUNT);
        }
        match self.cursor.position(b'}') {
            Some(0) => self.cursor.take(1),
            Some(_) => return Err(BAD_COUNT),
            None => return Err("braces not balanced"),
        };
        Ok((min, max))
    }

    fn count(&mut self) -> Parsed<usize> {
        self.cursor.take_number().filter(|&count| count <= MAX_REPEAT).ok_or(BAD_COUNT)
    }

    fn bracket(&mut self) -> Parsed<ByteSet> {
        let is_negated = self.cursor.eat("^");
        let mut set = ByteSet::default();
        if matches!(self.cursor.peek(), Some(b']' | b'-')) {
            set = ByteSet::of(self.next());
        }
        while !matches!(self.cursor.rest, [] | [b']', ..] | [b'-', b']', ..]) {
            set = set.union(self.bracket_term()?);
        }
        if self.cursor.eat("-") {
            set = set.union(ByteSet::of([b'-']));
        }
        set = self.folded(set);
        self.cursor
            .eat("]")
            .then(|| if is_negated { set.negated() } else { set })
            .ok_or(BAD_BRACKETS)
    }

    fn bracket_term(&mut self) -> Parsed<ByteSet> {
        if self.cursor.eat("[:") {
            self.cursor.peek().ok_or(BAD_BRACKETS)?;
            let name = self.cursor.take_while(|byte| byte.is_ascii_alphabetic());
            let set = named_class(name.rest).ok_or(BAD_CLASS)?;
            self.cursor.peek().ok_or(BAD_BRACKETS)?;
            return self.cursor.eat(":]").then_some(set).ok_or(BAD_CLASS);
        }
        if self.cursor.eat("[=") {
            if matches!(self.cursor.peek(), Some(b'-' | b']')) {
                return Err(BAD_COLLATION);
            }
            return Ok(ByteSet::of([self.collating_element(b"=]")?]));
        }
        if self.cursor.peek() == Some(b'-') {
            return Err(BAD_RANGE);
        }
        let first = self.bracket_symbol()?;
        let is_range = matches!(self.cursor.rest, [b'-', next, ..] if *next != b']');
        let last = if is_range && self.cursor.eat("-") { self.bracket_symbol()? } else { first };
        // The ends of a range compare as signed bytes.
        let (first, last) = (first.cast_signed(), last.cast_signed());
        (first <= last).then(|| ByteSet::of((first..=last).map(i8::cast_unsigned))).ok_or(BAD_RANGE)
    }

    fn bracket_symbol(&mut self) -> Parsed<u8> {
        match self.cursor.eat("[.") {
            true => self.collating_element(b".]"),
            false => self.next().ok_or(BAD_BRACKETS),
        }
    }

    fn collating_element(&mut self, end: &[u8]) -> Parsed<u8> {
        let length = memchr::memmem::find(self.cursor.rest, end).ok_or(BAD_BRACKETS)?;
        let name = self.cursor.take(length);
        self.cursor.take(end.len());
        match name.rest {
            [byte] => Ok(*byte),
            _ => named_byte(&name.show()).ok_or(BAD_COLLATION),
        }
    }
}
