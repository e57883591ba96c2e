//! Finds the names in a line of IR that checks match with variables.

use std::ops::Range;

/// The namespace of a value.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Sigil {
    Local,
    Global,
    Attributes,
    Metadata,
}

/// One mention of a value.
pub struct Value<'a> {
    /// Covers `before`, the name and `after`.
    pub span: Range<usize>,
    pub sigil: Sigil,
    pub name: &'a str,
    /// What the variable of a numbered value is called, before the number.
    pub stem: &'static str,
    pub before: &'static str,
    pub after: &'static str,
}

impl Value<'_> {
    pub fn is_named_global(&self) -> bool {
        self.sigil == Sigil::Global && !is_number(self.name)
    }
}

/// The attachments that lend their name to the node they point at.
const ATTACHMENTS: [(&str, &str); 8] = [
    ("!dbg ", "DBG"),
    ("!DIAssignID ", "DIASSIGNID"),
    ("!prof ", "PROF"),
    ("!tbaa ", "TBAA"),
    ("!tbaa.struct ", "TBAA_STRUCT"),
    ("!range ", "RNG"),
    ("!llvm.loop ", "LOOP"),
    ("!llvm.access.group ", "ACC_GRP"),
];

pub fn is_name_char(c: char) -> bool {
    c.is_alphanumeric() || matches!(c, '_' | '$' | '.' | '-')
}

pub fn is_number(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit())
}

fn leading_name(text: &str) -> (&str, &str) {
    text.split_at(text.find(|c| !is_name_char(c)).unwrap_or(text.len()))
}

/// The values that `line` mentions. Without `labels`, a block counts only where it is an operand.
pub fn scan(line: &str, labels: bool) -> Vec<Value<'_>> {
    let mut values = Vec::new();
    let (name, rest) = leading_name(line);
    if labels && !name.is_empty() && rest == ":" {
        let (span, sigil) = (0..line.len(), Sigil::Local);
        return vec![Value { span, sigil, name, stem: "BB", before: "", after: ":" }];
    }
    for (at, mark) in line.match_indices(['%', '@', '#', '!']) {
        let (name, rest) = leading_name(&line[at + 1..]);
        let is_whole = rest.is_empty() || rest.starts_with([',', ' ', '\t', '(', ')', '}']);
        // LLVM's script gives a named global a variable only right after another value.
        let follows_value = values.last().is_some_and(|last: &Value| last.span.end + 1 == at);
        let may_be_named = mark == "%" || (mark == "@" && follows_value);
        if !is_whole || name.is_empty() || !(may_be_named || is_number(name)) {
            continue;
        }
        let lead = &line[..at];
        let (sigil, stem, before) = match mark {
            "%" if labels && lead.ends_with("label ") => (Sigil::Local, "BB", "label %"),
            "%" => (Sigil::Local, "TMP", "%"),
            "@" => (Sigil::Global, "GLOB", "@"),
            "#" => (Sigil::Attributes, "ATTR", "#"),
            _ => {
                let attachment = ATTACHMENTS.iter().find(|(kind, _)| lead.ends_with(kind));
                (Sigil::Metadata, attachment.map_or("META", |(_, stem)| stem), "!")
            }
        };
        let span = at + 1 - before.len()..at + 1 + name.len();
        // In `%label %x`, the word belongs to the first value.
        if values.last().is_none_or(|last: &Value| last.span.end <= span.start) {
            values.push(Value { span, sigil, name, stem, before, after: "" });
        }
    }
    values
}

/// `line` with each of `values` replaced.
pub fn replace<'a, V: std::borrow::Borrow<Value<'a>>>(
    line: &str,
    values: impl IntoIterator<Item = V>,
    mut replacement: impl FnMut(&Value<'a>) -> String,
) -> String {
    let (mut result, mut done) = (String::with_capacity(line.len() * 2), 0);
    for value in values {
        let value = value.borrow();
        result += &line[done..value.span.start];
        result += &replacement(value);
        done = value.span.end;
    }
    result + &line[done..]
}
