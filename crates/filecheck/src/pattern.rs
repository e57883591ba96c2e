//! Reads patterns: fixed text with `{{regex}}`, `[[string]]` and `[[#numeric]]` blocks.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::cursor::Cursor;
use crate::numeric::{Block, parse_block};
use crate::problem::Problem;
use crate::regex::{MAX_BACK_REFERENCE, Regex, TOO_DEEP, TOO_LARGE};
use crate::variables::{VariableId, Variables, is_pseudo, name_length, take_name};
use crate::whitespace::is_blank;
use crate::{DirectiveKind, Options, PackedSpan};

/// The search recurses once for each piece.
const MAX_PIECES: usize = 4096;

#[derive(Clone, Copy, Debug)]
pub(crate) enum Capture {
    String(VariableId),
    Number(VariableId),
}

#[derive(Debug)]
pub(crate) enum Part {
    Text(PackedSpan),
    /// The regex's own group `n` is group `group_base + n` of the pattern.
    Regex {
        id: u32,
        group_base: u8,
        capture: Option<Capture>,
    },
    /// A string variable that an earlier directive defines.
    Use {
        variable: VariableId,
        name: PackedSpan,
    },
    /// A string variable that this pattern defines.
    BackReference(usize),
    /// A numeric block that has an expression. If it defines a variable too, it is a `group`.
    Computed {
        block: Box<Block>,
        group: u8,
    },
    /// Stands for a mistake that LLVM does not report, but that lets nothing match.
    Impossible,
}

impl Part {
    /// The variable that it defines.
    pub fn capture(&self) -> Option<Capture> {
        match self {
            Self::Regex { capture, .. } => *capture,
            Self::Computed { block, .. } => block.defines.map(Capture::Number),
            _ => None,
        }
    }
}

/// Whether a pattern uses a variable that it also defines, so that each match changes it.
pub(crate) fn feeds_itself(parts: &[Part]) -> bool {
    parts.iter().filter_map(Part::capture).any(|capture| {
        parts.iter().any(|part| match (part, capture) {
            (Part::Use { variable, .. }, Capture::String(defined)) => *variable == defined,
            (Part::Computed { block, .. }, Capture::Number(defined)) => block.uses(defined),
            _ => false,
        })
    })
}

/// What all the patterns of a check file share.
#[derive(Debug, Default)]
pub(crate) struct Patterns {
    pub parts: Vec<Part>,
    regexes: Vec<Regex>,
    pub variables: Variables,
    /// Indexed by whether the regex is a group.
    regex_ids: [FxHashMap<Box<[u8]>, u32>; 2],
}

impl Patterns {
    /// Adds the parts of a pattern, or those before its first mistake. Fixed text needs no parts.
    #[inline]
    pub fn parse(
        &mut self,
        text: Cursor<'_>,
        kind: DirectiveKind,
        line: &dyn Fn() -> Option<usize>,
        options: &Options,
    ) -> Result<(), Problem> {
        let is_full_line = options.match_full_lines && kind != DirectiveKind::Not;
        if kind != DirectiveKind::Empty && !is_full_line && next_block(text.rest).is_none() {
            return Ok(());
        }
        let defined = SmallVec::new();
        let mut parser = Parser { patterns: self, options, line, groups: 0, pieces: 0, defined };
        match kind {
            DirectiveKind::Empty => parser.regex(b"\n$", text.offset, None),
            _ if is_full_line => parser.full_line(text),
            _ => parser.parts(text),
        }
    }

    pub fn regex(&self, id: u32) -> &Regex {
        &self.regexes[id as usize]
    }

    /// Whether any of `parts` is a regex with a `\1`.
    pub fn refers_back(&self, parts: &[Part]) -> bool {
        parts
            .iter()
            .any(|part| matches!(*part, Part::Regex { id, .. } if self.regex(id).refers_back()))
    }

    /// Whether a pattern uses a variable again that comes after its ninth group.
    pub fn needs_llvm_23(&self) -> bool {
        self.parts.iter().any(|part| matches!(part, Part::BackReference(10..)))
    }

    /// How many pieces a part becomes.
    pub fn piece_count(&self, part: &Part) -> usize {
        if let Part::Regex { id, .. } = *part { self.regex(id).programs.len() } else { 1 }
    }

    /// The id of a regex, which is compiled when it is first seen.
    fn intern(&mut self, text: &[u8], is_group: bool, ignore_case: bool) -> Result<u32, &str> {
        let ids = &mut self.regex_ids[usize::from(is_group)];
        if let Some(&id) = ids.get(text) {
            return Ok(id);
        }
        let id = self.regexes.len() as u32;
        self.regexes.push(Regex::new(text, is_group, ignore_case)?);
        ids.insert(text.into(), id);
        Ok(id)
    }
}

/// The number of a group, as far as it matters: only the first few can be referred to.
fn saturate(group: usize) -> u8 {
    u8::try_from(group).unwrap_or(u8::MAX)
}

/// Where the next `{{` or `[[` is.
fn next_block(text: &[u8]) -> Option<usize> {
    memchr::memchr2_iter(b'{', b'[', text).find(|&at| text.get(at + 1) == Some(&text[at]))
}

struct Parser<'a> {
    patterns: &'a mut Patterns,
    options: &'a Options,
    /// Counting lines is left until a pattern needs it.
    line: &'a dyn Fn() -> Option<usize>,
    groups: usize,
    pieces: usize,
    /// The string variables of this pattern, with their groups.
    defined: SmallVec<[(VariableId, usize); 4]>,
}

impl Parser<'_> {
    fn full_line(&mut self, text: Cursor<'_>) -> Result<(), Problem> {
        let [before, after] =
            if self.options.strict_whitespace { ["^", "$"] } else { ["^ *", " *$"] };
        self.regex(before.as_bytes(), text.offset, None)?;
        self.parts(text)?;
        self.regex(after.as_bytes(), text.offset, None)
    }

    fn parts(&mut self, mut text: Cursor<'_>) -> Result<(), Problem> {
        let start = text.offset;
        while !text.is_empty() {
            self.part(&mut text)?;
            self.pieces += 1;
            if self.pieces > MAX_PIECES {
                let message = format!("pattern has more than {MAX_PIECES} parts");
                return Err(Problem::at(start, message).past_limit());
            }
        }
        Ok(())
    }

    fn part(&mut self, text: &mut Cursor<'_>) -> Result<(), Problem> {
        match text.rest {
            [b'{', b'{', ..] => self.regex_block(text),
            [b'[', b'[', rest @ ..] if rest.first() != Some(&b'[') => self.variable_block(text),
            _ => {
                let length = next_block(&text.rest[1..]).map_or(text.rest.len(), |at| at + 1);
                self.patterns.parts.push(Part::Text(text.take(length).span().into()));
                Ok(())
            }
        }
    }

    /// Reads `{{...}}`.
    fn regex_block(&mut self, text: &mut Cursor<'_>) -> Result<(), Problem> {
        let start = text.take(2).offset;
        let unclosed = || Problem::at(start, "found start of regex string with no end '}}'");
        let length = text.rest.windows(2).position(|pair| pair == b"}}").ok_or_else(unclosed)?;
        // LLVM parenthesizes a block if there is a `|` in it or anywhere after it.
        let is_group = length > 0 && text.rest.contains(&b'|');
        let regex = text.take(length);
        text.take(2);
        self.add_regex(regex.rest, regex.offset, None, is_group)
    }

    /// Reads `[[...]]`.
    fn variable_block(&mut self, text: &mut Cursor<'_>) -> Result<(), Problem> {
        let start = text.take(2).offset;
        let mut block = *text;
        let name = text.take(name_length(text.rest));
        let unclosed = || Problem::at(start, "Invalid substitution block, no ]] found");
        let mut rest = text.take(block_length(*text)?.ok_or_else(unclosed)?);
        text.take(2);
        let is_string = !name.is_empty() && !is_pseudo(name);
        if is_string && rest.is_empty() {
            self.use_string(name)
        } else if is_string && rest.eat(":") {
            self.define_string(name, rest)
        } else if name.is_empty() && rest.eat("#") {
            self.numeric(rest, false)
        } else {
            self.line_or_mistake(block.take(name.rest.len() + rest.rest.len()))
        }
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
        let patterns = &mut *self.patterns;
        let id = match patterns.intern(text, is_group, self.options.ignore_case) {
            Ok(id) => id,
            Err(cause) => {
                let mut problem = Problem::at(at, format!("invalid regex: {cause}"));
                problem.is_limit = [TOO_DEEP, TOO_LARGE].contains(&cause);
                // The group stays open in what there is of the pattern.
                patterns.parts.extend(is_group.then_some(Part::Impossible));
                return Err(problem);
            }
        };
        let regex = patterns.regex(id);
        let group_base = self.groups + usize::from(is_group);
        let is_impossible = regex.refers_to_open_group(group_base);
        self.groups = group_base + regex.inner_groups;
        self.pieces += regex.programs.len() - 1;
        patterns.parts.push(Part::Regex { id, group_base: saturate(group_base), capture });
        if is_impossible {
            patterns.parts.push(Part::Impossible);
        }
        Ok(())
    }

    fn define_string(&mut self, name: Cursor<'_>, regex: Cursor<'_>) -> Result<(), Problem> {
        let variable = self.patterns.variables.define_string(name)?;
        self.defined.push((variable, self.groups + 1));
        self.regex(regex.rest, regex.offset, Some(Capture::String(variable)))
    }

    /// Reads a block without a `#` that neither defines nor uses a string: `[[@LINE+1]]`, at best.
    fn line_or_mistake(&mut self, block: Cursor<'_>) -> Result<(), Problem> {
        let colon = block.position(b':');
        let head = &block.rest[..colon.unwrap_or(block.rest.len())];
        if let Some(blank) = head.iter().position(|&byte| is_blank(byte)) {
            return Err(Problem::at(block.offset + blank, "unexpected whitespace"));
        }
        let name = take_name(&mut { block })?;
        let role = match colon {
            None if is_pseudo(name) => return self.numeric(block, true),
            None => "use",
            Some(_) => "definition",
        };
        Err(Problem::at(name.offset, format!("invalid name in string variable {role}")))
    }

    fn use_string(&mut self, name: Cursor<'_>) -> Result<(), Problem> {
        let (variable, _) = self.patterns.variables.intern(name);
        let part = match self.defined.iter().rfind(|(defined, _)| *defined == variable) {
            None => Part::Use { variable, name: name.span().into() },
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
        self.patterns
            .parts
            .push(Part::Computed { block: Box::new(block), group: saturate(self.groups) });
        Ok(())
    }
}

/// The distance to the `]]` that ends a block, past any brackets and escapes of its regex.
#[inline]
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
