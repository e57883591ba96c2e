//! A printed module, cut into the pieces that get checks. It reads lines and knows no IR.

use indexmap::IndexMap;

use super::Style;
use super::rules::{Rules, collapse_blanks};
use super::tbaa::{self, AccessTypes};
use super::values::is_name_char;
use crate::settings::Settings;

/// Stands in a body for a line that has only a comment. That gets no check, and is not empty.
pub const COMMENT_LINE: &str = " ";

/// A function definition. Whatever the settings leave unchecked is empty.
#[derive(PartialEq)]
pub struct Function {
    pub attributes: String,
    /// What stands between `define ` and `@`.
    pub result: String,
    /// From the opening parenthesis on.
    pub signature: String,
    /// An empty line parts blocks.
    pub body: Vec<String>,
}

/// A kind of module-level definition.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Section {
    Frames,
    Variables,
    Attributes,
    Metadata,
}

impl Section {
    fn of(line: &str) -> Option<Self> {
        let (name, value) = line.split_once(" = ")?;
        let is_numbered = |sigil| name.strip_prefix(sigil).is_some_and(super::values::is_number);
        let is_variable = |name: &str| name.chars().all(|c| is_name_char(c) || "\"\\".contains(c));
        if name.strip_prefix('@').is_some_and(is_variable) {
            Some(Self::Variables)
        } else if is_numbered("attributes #") {
            Some(Self::Attributes)
        } else if is_numbered("!") && value.trim_start_matches("distinct ").starts_with('!') {
            Some(Self::Metadata)
        } else {
            frame_type(line).map(|_| Self::Frames)
        }
    }
}

/// A module-level definition.
#[derive(PartialEq)]
pub struct Definition<'a> {
    pub section: Section,
    /// Runs share a definition only if it is at the same place, as in LLVM's script.
    offset: usize,
    pub line: &'a str,
}

/// The pieces of one output.
#[derive(Default)]
pub struct Output<'a> {
    pub functions: IndexMap<String, Function>,
    definitions: Vec<Definition<'a>>,
    /// Empty before version 6.
    pub access_types: AccessTypes<'a>,
}

impl<'a> Output<'a> {
    pub fn parse(text: &'a str, settings: &Settings, rules: &Rules) -> Self {
        let mut output = Self::default();
        let (mut lines, mut previous) = (text.lines(), "");
        while let Some(line) = lines.next() {
            if let Some(head) = Head::parse(line).filter(|_| line.ends_with('{')) {
                let body: Vec<&str> = lines.by_ref().take_while(|line| *line != "}").collect();
                if !head.name.starts_with('"') || rules.style == Style::Strict {
                    let function = Function::new(&head, previous, &body, settings, rules);
                    output.functions.insert(rules.pattern(head.name), function);
                }
            } else if let Some(section) = Section::of(line) {
                let is_placed = section != Section::Frames && rules.style != Style::Strict;
                let offset =
                    if is_placed { line.as_ptr().addr() - text.as_ptr().addr() } else { 0 };
                output.definitions.push(Definition { section, offset, line });
            }
            previous = line;
        }
        if settings.version() >= 6 {
            output.access_types =
                tbaa::access_types(output.section(Section::Metadata).map(|it| it.line));
        }
        output
    }

    pub fn section(&self, section: Section) -> impl Iterator<Item = &Definition<'a>> {
        self.definitions.iter().filter(move |definition| definition.section == section)
    }
}

impl Function {
    fn new(head: &Head, comment: &str, body: &[&str], settings: &Settings, rules: &Rules) -> Self {
        let is_plain =
            |list: &&str| list.chars().all(|c| c.is_alphanumeric() || "_ ():,".contains(c));
        let attributes = comment.strip_prefix("; Function Attrs: ").filter(is_plain);
        let clean = |line: &str| {
            let line = collapse_blanks(line);
            let line = if settings.scrub_attributes { without_groups(&line) } else { &line };
            match rules.code(line) {
                "" if !line.is_empty() && settings.version() >= 7 => COMMENT_LINE.to_owned(),
                code => rules.pattern(code),
            }
        };
        Self {
            attributes: attributes.filter(|_| settings.check_attributes).unwrap_or("").to_owned(),
            result: if settings.version() >= 2 { head.result.to_owned() } else { String::new() },
            signature: clean(if settings.checks_signature() { head.signature } else { "(" }),
            body: rules.filter(body).into_iter().map(clean).collect(),
        }
    }
}

/// `line` without the attribute groups at its end.
fn without_groups(mut line: &str) -> &str {
    while let Some((rest, _)) = line.rsplit_once('#').filter(|(_, n)| super::values::is_number(n)) {
        line = rest.trim_end();
    }
    line
}

/// The first line of a function definition.
struct Head<'a> {
    result: &'a str,
    /// With its quotes, if it has any.
    name: &'a str,
    signature: &'a str,
}

impl<'a> Head<'a> {
    fn parse(line: &'a str) -> Option<Self> {
        let rest = line.trim_start().strip_prefix("define")?.strip_prefix([' ', '\t'])?;
        let (result, rest) = rest.trim_start().split_once('@')?;
        let length = match rest.strip_prefix('"') {
            Some(quoted) => quoted.find('"')? + 2,
            None => rest.find(|c| !is_name_char(c))?,
        };
        let (name, signature) = (&rest[..length], rest[length..].trim_start());
        signature.starts_with('(').then_some(Self { result, name, signature })
    }
}

/// The function that a line starts to define, spelled as a tool would print it.
pub fn defined_function(line: &str) -> Option<&str> {
    let name = Head::parse(line)?.name;
    let bare = name.trim_matches('"');
    Some(if bare.chars().all(|c| c.is_ascii() && c != '$' && is_name_char(c)) {
        bare
    } else {
        name
    })
}

/// The coroutine frame type that a line defines.
pub fn frame_type(line: &str) -> Option<&str> {
    let (name, _) = line.strip_prefix('%')?.split_once(" = type ")?;
    name.trim_end_matches('"').ends_with(".Frame").then_some(name)
}
