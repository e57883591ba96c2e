//! Reads patterns: fixed text with `{{regex}}`, `[[string]]` and `[[#numeric]]` blocks.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::error::Problem;
use crate::numeric::{Block, parse_block};
use crate::regex::{MAX_BACK_REFERENCE, Regex};
use crate::source::{Cursor, is_blank};
use crate::variables::{VariableId, Variables, is_pseudo, take_name};
use crate::{DirectiveKind, Options, Span};

/// The search recurses once for each piece.
const MAX_PIECES: usize = 4096;

#[derive(Clone, Copy, Debug)]
pub(crate) enum Capture {
    String(VariableId),
    Number(VariableId),
}

#[derive(Debug)]
pub(crate) enum Part {
    Text(Span),
    /// `group` is the number of the last group that opened before the regex's own.
    Regex {
        id: usize,
        group: usize,
        capture: Option<Capture>,
    },
    /// A string variable that an earlier directive defines.
    Use {
        variable: VariableId,
        name: Span,
    },
    /// A string variable that this pattern defines.
    BackReference(usize),
    /// A numeric block that has an expression.
    Computed {
        block: Box<Block>,
        text: Span,
    },
}

/// What all the patterns of a check file share.
#[derive(Debug, Default)]
pub(crate) struct Patterns {
    pub parts: Vec<Part>,
    pub regexes: Vec<Regex>,
    pub variables: Variables,
    /// Indexed by whether the regex is a group.
    regex_ids: [FxHashMap<Box<[u8]>, usize>; 2],
}

impl Patterns {
    /// Adds the parts of a pattern, and returns their indices. Fixed text needs no parts.
    pub fn parse(
        &mut self,
        mut text: Cursor<'_>,
        kind: DirectiveKind,
        line: &mut dyn FnMut() -> Option<usize>,
        options: &Options,
    ) -> Result<Span, Problem> {
        let first = self.parts.len();
        let is_full_line = options.match_full_lines && kind != DirectiveKind::Not;
        if kind != DirectiveKind::Empty && !is_full_line && next_block(text.rest).is_none() {
            return Ok(first..first);
        }
        let (start, defined) = (text.offset, SmallVec::new());
        let mut parser = Parser { patterns: self, options, line, groups: 0, pieces: 0, defined };
        if kind == DirectiveKind::Empty {
            parser.regex(b"\n$", start, None)?;
            return Ok(first..self.parts.len());
        }
        let margins = if options.strict_whitespace { ["^", "$"] } else { ["^ *", " *$"] };
        if is_full_line {
            parser.regex(margins[0].as_bytes(), start, None)?;
        }
        while !text.is_empty() {
            parser.part(&mut text)?;
            parser.pieces += 1;
            if parser.pieces > MAX_PIECES {
                let message = format!("pattern has more than {MAX_PIECES} parts");
                return Err(Problem::at(start, message));
            }
        }
        if is_full_line {
            parser.regex(margins[1].as_bytes(), start, None)?;
        }
        Ok(first..self.parts.len())
    }
}

/// Where the next `{{` or `[[` is.
fn next_block(text: &[u8]) -> Option<usize> {
    memchr::memchr2_iter(b'{', b'[', text).find(|&at| text.get(at + 1) == Some(&text[at]))
}

struct Parser<'a> {
    patterns: &'a mut Patterns,
    options: &'a Options,
    /// Counting lines is left until a pattern needs it.
    line: &'a mut dyn FnMut() -> Option<usize>,
    groups: usize,
    pieces: usize,
    /// The string variables of this pattern, with their groups.
    defined: SmallVec<[(VariableId, usize); 4]>,
}

impl Parser<'_> {
    fn part(&mut self, text: &mut Cursor<'_>) -> Result<(), Problem> {
        let start = text.offset;
        if text.eat("{{") {
            let unclosed = || Problem::at(start, "found start of regex string with no end '}}'");
            let length =
                text.rest.windows(2).position(|pair| pair == b"}}").ok_or_else(unclosed)?;
            // LLVM parenthesizes a block if there is a `|` in it or anywhere after it.
            let is_group = length > 0 && text.rest.contains(&b'|');
            let regex = text.take(length);
            text.take(2);
            return self.add_regex(regex.rest, regex.offset, None, is_group);
        }
        if !text.rest.starts_with(b"[[[") && text.eat("[[") {
            let unclosed = || Problem::at(start, "Invalid substitution block, no ]] found");
            let mut block = text.take(block_length(*text)?.ok_or_else(unclosed)?);
            text.take(2);
            return if block.eat("#") { self.numeric(block, false) } else { self.string(block) };
        }
        let length = next_block(&text.rest[1..]).map_or(text.rest.len(), |at| at + 1);
        self.patterns.parts.push(Part::Text(text.take(length).span()));
        Ok(())
    }

    fn regex(&mut self, text: &[u8], at: usize, capture: Option<Capture>) -> Result<(), Problem> {
        self.add_regex(text, at, capture, capture.is_some())
    }

    fn add_regex(
        &mut self,
        text: &[u8],
        at: usize,
        capture: Option<Capture>,
        is_group: bool,
    ) -> Result<(), Problem> {
        let Patterns { regexes, regex_ids, parts, .. } = &mut *self.patterns;
        let ids = &mut regex_ids[usize::from(is_group)];
        let id = match ids.get(text) {
            Some(&id) => id,
            None => {
                // `[[X:]]` captures nothing, though an empty regex is an error.
                let source = if text.is_empty() && is_group { b"()" } else { text };
                let mut regex = Regex::new(source, is_group, self.options.ignore_case)
                    .map_err(|cause| Problem::at(at, format!("invalid regex: {cause}")))?;
                if text.is_empty() {
                    (regex.text, regex.inner_groups) = (Box::default(), 0);
                }
                ids.insert(text.into(), regexes.len());
                regexes.push(regex);
                regexes.len() - 1
            }
        };
        self.groups += usize::from(is_group);
        parts.push(Part::Regex { id, group: self.groups, capture });
        self.groups += regexes[id].inner_groups;
        self.pieces += regexes[id].programs.len() - 1;
        Ok(())
    }

    fn string(&mut self, block: Cursor<'_>) -> Result<(), Problem> {
        let colon = block.position(b':');
        let head = &block.rest[..colon.unwrap_or(block.rest.len())];
        if let Some(blank) = head.iter().position(|&byte| is_blank(byte)) {
            return Err(Problem::at(block.offset + blank, "unexpected whitespace"));
        }
        let mut rest = block;
        let name = take_name(&mut rest)?;
        if colon.is_some() {
            if is_pseudo(name) || !rest.eat(":") {
                return Err(Problem::at(name.offset, "invalid name in string variable definition"));
            }
            let variable = self.patterns.variables.define_string(name)?;
            self.defined.push((variable, self.groups + 1));
            return self.regex(rest.rest, rest.offset, Some(Capture::String(variable)));
        }
        if is_pseudo(name) {
            return self.numeric(block, true);
        }
        if !rest.is_empty() {
            return Err(Problem::at(name.offset, "invalid name in string variable use"));
        }
        let (variable, _) = self.patterns.variables.intern(name);
        let part = match self.defined.iter().rfind(|(defined, _)| *defined == variable) {
            None => Part::Use { variable, name: name.span() },
            Some(&(_, group @ ..=MAX_BACK_REFERENCE)) => Part::BackReference(group),
            Some(_) => {
                let limit = MAX_BACK_REFERENCE;
                let message = format!("Can't back-reference more than {limit} variables");
                return Err(Problem::at(name.offset, message));
            }
        };
        self.patterns.parts.push(part);
        Ok(())
    }

    fn numeric(&mut self, text: Cursor<'_>, is_legacy: bool) -> Result<(), Problem> {
        let block = parse_block(text, (self.line)(), is_legacy, &mut self.patterns.variables)?;
        if block.expression.is_none() {
            let capture = block.defines.map(Capture::Number);
            return self.regex(block.format.wildcard().as_bytes(), text.offset, capture);
        }
        self.groups += usize::from(block.defines.is_some());
        self.patterns.parts.push(Part::Computed { block: Box::new(block), text: text.span() });
        Ok(())
    }
}

/// The distance to the `]]` that ends a block, past any brackets and escapes of its regex.
fn block_length(text: Cursor<'_>) -> Result<Option<usize>, Problem> {
    let (mut at, mut depth) = (0, 0);
    while let Some(byte) = text.rest.get(at) {
        match byte {
            b'\\' => at += 1,
            b'[' => depth += 1,
            b']' if depth > 0 => depth -= 1,
            b']' if text.rest.get(at + 1) == Some(&b']') => return Ok(Some(at)),
            b']' => return Err(Problem::at(text.offset + at, UNBALANCED_BRACKET)),
            _ => {}
        }
        at += 1;
    }
    Ok(None)
}

/// The one mistake in a check file for which FileCheck exits with 1.
pub(crate) const UNBALANCED_BRACKET: &str = "missing closing \"]\" for regex variable";
