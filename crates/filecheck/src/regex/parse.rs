//! The syntax of POSIX extended regular expressions, accepting and refusing what LLVM does.

use super::byte_set::ByteSet;
use crate::source::Cursor;

const MAX_NESTING: usize = 250;
const MAX_REPEAT: u32 = 255;

const BAD_BRACKETS: &str = "brackets ([ ]) not balanced";
const BAD_CLASS: &str = "invalid character class";
const BAD_COLLATION: &str = "invalid collating element";
const BAD_COUNT: &str = "invalid repetition count(s)";
const BAD_PARENTHESES: &str = "parentheses not balanced";
const BAD_RANGE: &str = "invalid character range";
const BAD_REFERENCE: &str = "invalid backreference number";
const BAD_REPEAT: &str = "repetition-operator operand invalid";

type Parsed<T> = Result<T, &'static str>;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Anchor {
    LineStart,
    LineEnd,
    WordStart,
    WordEnd,
}

#[derive(Debug)]
pub(super) enum Node {
    Byte(ByteSet),
    Anchor(Anchor),
    BackReference(usize),
    Group(usize, Box<Node>),
    Repeat { node: Box<Node>, min: u32, max: Option<u32> },
    Sequence(Vec<Node>),
    Choice(Vec<Node>),
}

impl Node {
    pub fn varies_in_length(&self) -> bool {
        !matches!(self, Self::Byte(_) | Self::Anchor(_))
    }
}

/// The tree, and the number of groups in it.
pub(super) fn parse(text: &[u8], ignore_case: bool) -> Parsed<(Node, usize)> {
    let cursor = Cursor::new(text, 0..text.len());
    let mut parser = Parser { cursor, ignore_case, groups: 0, open: Vec::new() };
    Ok((parser.choice()?, parser.groups))
}

struct Parser<'a> {
    cursor: Cursor<'a>,
    ignore_case: bool,
    groups: usize,
    open: Vec<usize>,
}

impl Parser<'_> {
    fn next(&mut self) -> Option<u8> {
        self.cursor.peek().inspect(|_| _ = self.cursor.take(1))
    }

    fn choice(&mut self) -> Parsed<Node> {
        let mut branches = Vec::new();
        loop {
            let mut nodes = Vec::new();
            while let Some(byte) = self.cursor.peek()
                && byte != b'|'
                && (byte != b')' || self.open.is_empty())
            {
                self.cursor.take(1);
                let atom = self.atom(byte)?;
                nodes.push(self.repeated(atom)?);
            }
            if nodes.is_empty() {
                return Err("empty (sub)expression");
            }
            branches.push(Node::Sequence(nodes));
            if !self.cursor.eat("|") {
                break;
            }
        }
        Ok(if branches.len() == 1 { branches.remove(0) } else { Node::Choice(branches) })
    }

    fn atom(&mut self, first: u8) -> Parsed<Node> {
        Ok(match first {
            b'(' => self.group()?,
            b')' => return Err(BAD_PARENTHESES),
            b'*' | b'+' | b'?' => return Err(BAD_REPEAT),
            b'{' if matches!(self.cursor.peek(), Some(b'0'..=b'9')) => return Err(BAD_REPEAT),
            b'^' => Node::Anchor(Anchor::LineStart),
            b'$' => Node::Anchor(Anchor::LineEnd),
            b'.' => Node::Byte(ByteSet::default().negated()),
            b'[' if self.cursor.eat("[:<:]]") => Node::Anchor(Anchor::WordStart),
            b'[' if self.cursor.eat("[:>:]]") => Node::Anchor(Anchor::WordEnd),
            b'[' => Node::Byte(self.bracket()?),
            b'\\' => match self.next().ok_or("trailing backslash (\\)")? {
                digit @ b'1'..=b'9' => self.back_reference(usize::from(digit - b'0'))?,
                byte => Node::Byte(self.folded(ByteSet::of([byte]))),
            },
            byte => Node::Byte(self.folded(ByteSet::of([byte]))),
        })
    }

    fn back_reference(&self, group: usize) -> Parsed<Node> {
        let exists = (1..=self.groups).contains(&group);
        let is_closed = exists && !self.open.contains(&group);
        is_closed.then_some(Node::BackReference(group)).ok_or(BAD_REFERENCE)
    }

    fn folded(&self, set: ByteSet) -> ByteSet {
        if self.ignore_case { set.with_both_cases() } else { set }
    }

    fn group(&mut self) -> Parsed<Node> {
        if self.open.len() == MAX_NESTING {
            return Err("parentheses are nested more than 250 deep");
        }
        self.groups += 1;
        let number = self.groups;
        self.open.push(number);
        let inner = match self.cursor.peek().ok_or(BAD_PARENTHESES)? {
            b')' => Node::Sequence(Vec::new()),
            _ => self.choice()?,
        };
        self.open.pop();
        self.cursor.eat(")").then(|| Node::Group(number, Box::new(inner))).ok_or(BAD_PARENTHESES)
    }

    fn at_repetition(&self) -> bool {
        matches!(self.cursor.rest, [b'*' | b'+' | b'?', ..] | [b'{', b'0'..=b'9', ..])
    }

    fn repeated(&mut self, atom: Node) -> Parsed<Node> {
        if !self.at_repetition() {
            return Ok(atom);
        }
        if matches!(atom, Node::Anchor(Anchor::LineStart)) {
            return Err(BAD_REPEAT);
        }
        let (min, max) = match self.next() {
            Some(b'*') => (0, None),
            Some(b'+') => (1, None),
            Some(b'?') => (0, Some(1)),
            _ => self.bounds()?,
        };
        match self.at_repetition() {
            true => Err(BAD_REPEAT),
            false => Ok(Node::Repeat { node: Box::new(atom), min, max }),
        }
    }

    fn bounds(&mut self) -> Parsed<(u32, Option<u32>)> {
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

    fn count(&mut self) -> Parsed<u32> {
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

fn named_class(name: &[u8]) -> Option<ByteSet> {
    let is_member: fn(&u8) -> bool = match name {
        b"alnum" => u8::is_ascii_alphanumeric,
        b"alpha" => u8::is_ascii_alphabetic,
        b"blank" => |byte| matches!(byte, b' ' | b'\t'),
        b"cntrl" => |byte| matches!(byte, 1..32 | 127),
        b"digit" => u8::is_ascii_digit,
        b"graph" => u8::is_ascii_graphic,
        b"lower" => u8::is_ascii_lowercase,
        b"print" => |byte| matches!(byte, b' '..=b'~'),
        b"punct" => u8::is_ascii_punctuation,
        b"space" => |byte| matches!(byte, b' ' | b'\t'..=b'\r'),
        b"upper" => u8::is_ascii_uppercase,
        b"xdigit" => u8::is_ascii_hexdigit,
        _ => return None,
    };
    Some(ByteSet::of((0..128).filter(is_member)))
}

/// The names of POSIX's portable character set, as in `[[.hyphen.]]`.
fn named_byte(name: &str) -> Option<u8> {
    // Each run names consecutive bytes, with `/` between the names of one byte.
    const RUNS: [(u8, &str); 3] = [
        (
            0,
            "NUL SOH STX ETX EOT ENQ ACK BEL/alert BS/backspace HT/tab LF/newline VT/vertical-tab \
             FF/form-feed CR/carriage-return SO SI DLE DC1 DC2 DC3 DC4 NAK SYN ETB CAN EM SUB ESC \
             IS4/FS IS3/GS IS2/RS IS1/US space exclamation-mark quotation-mark number-sign \
             dollar-sign percent-sign ampersand apostrophe left-parenthesis right-parenthesis \
             asterisk plus-sign comma hyphen/hyphen-minus period/full-stop slash/solidus zero one \
             two three four five six seven eight nine colon semicolon less-than-sign equals-sign \
             greater-than-sign question-mark commercial-at",
        ),
        (
            b'[',
            "left-square-bracket backslash/reverse-solidus right-square-bracket \
             circumflex/circumflex-accent underscore/low-line grave-accent",
        ),
        (
            b'{',
            "left-brace/left-curly-bracket vertical-line right-brace/right-curly-bracket tilde DEL",
        ),
    ];
    let mut named = RUNS.iter().flat_map(|(first, names)| (*first..).zip(names.split(' ')));
    named.find(|(_, names)| names.split('/').any(|known| known == name)).map(|(byte, _)| byte)
}
