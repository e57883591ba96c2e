//! Regular expressions as Python spells them, which is how lit's users write them.
//!
//! A large suite has hundreds of patterns and a line matches few. So a pattern is compiled only
//! when a line holds the text that every match must contain, and a plain one is never compiled.

use std::borrow::Cow;
use std::sync::OnceLock;

use fancy_regex::{Captures, Regex};

/// The longest that a line may grow by substitution.
const MAX_LINE: usize = 4 << 20;

pub(crate) fn check_length(line: &str) -> Result<(), String> {
    if line.len() > MAX_LINE {
        return Err(format!("substitutions make a line longer than {} MiB", MAX_LINE >> 20));
    }
    Ok(())
}

#[derive(Debug)]
pub(crate) struct Pattern {
    source: String,
    /// Text that is part of every match.
    needle: String,
    is_plain: bool,
    regex: OnceLock<Result<Regex, String>>,
}

impl Pattern {
    pub fn new(source: &str) -> Self {
        let (needle, is_plain) = longest_literal(source);
        Self { source: source.to_owned(), needle, is_plain, regex: OnceLock::new() }
    }

    /// A pattern that matches `text` and nothing else.
    pub fn literal(text: &str) -> Self {
        Self {
            source: text.to_owned(),
            needle: text.to_owned(),
            is_plain: true,
            regex: OnceLock::new(),
        }
    }

    pub fn source(&self) -> &str {
        &self.source
    }

    pub fn regex(&self) -> Result<&Regex, String> {
        let compile = || {
            Regex::new(&translate(&self.source))
                .map_err(|error| format!("'{}' is not a regular expression: {error}", self.source))
        };
        self.regex.get_or_init(compile).as_ref().map_err(String::clone)
    }

    pub fn is_found_in(&self, text: &str) -> Result<bool, String> {
        Ok(text.contains(&self.needle)
            && (self.is_plain
                || self.regex()?.is_match(text).map_err(|error| error.to_string())?))
    }

    /// Replaces every match by `template`, in which `\1` and `\g<name>` stand for groups.
    pub fn replace<'text>(
        &self,
        text: &'text str,
        template: &str,
    ) -> Result<Cow<'text, str>, String> {
        if !text.contains(&self.needle) {
            return Ok(Cow::Borrowed(text));
        }
        let (mut replaced, mut copied) = (String::new(), 0);
        let mut put = |start: usize, whole: &str, groups: Option<&Captures<'_>>| {
            replaced.push_str(&text[copied..start]);
            copied = start + whole.len();
            fill(template, whole, groups, &mut replaced)?;
            check_length(&replaced)
        };
        if self.is_plain {
            text.match_indices(&self.needle)
                .try_for_each(|(start, whole)| put(start, whole, None))?;
        } else {
            for groups in self.regex()?.captures_iter(text) {
                let groups = groups.map_err(|error| format!("'{}': {error}", self.source))?;
                if let Some(whole) = groups.get(0) {
                    put(whole.start(), whole.as_str(), Some(&groups))?;
                }
            }
        }
        Ok(Cow::Owned(replaced + &text[copied..]))
    }
}

/// The template that stands for exactly `text`.
pub(crate) fn literal_template(text: &str) -> String {
    text.replace('\\', r"\\")
}

fn fill(
    mut template: &str,
    whole: &str,
    groups: Option<&Captures<'_>>,
    out: &mut String,
) -> Result<(), String> {
    while let Some((before, after)) = template.split_once('\\') {
        out.push_str(before);
        let digits = after.bytes().take(2).take_while(u8::is_ascii_digit).count();
        let named = after.strip_prefix("g<").and_then(|rest| rest.split_once('>'));
        if let Some((name, rest)) = named.or((digits > 0).then(|| after.split_at(digits))) {
            let group = match (name.parse::<usize>(), groups) {
                (Ok(0), _) => Some(whole),
                (Ok(number), Some(groups)) if number < groups.len() => {
                    groups.get(number).map(|group| group.as_str())
                }
                (Err(_), Some(groups)) => groups.name(name).map(|group| group.as_str()),
                _ => {
                    return Err(format!(
                        "a substitution refers to group {name}, which its pattern lacks"
                    ));
                }
            };
            out.push_str(group.unwrap_or_default());
            template = rest;
        } else if let Some(index) = after.chars().next().and_then(|letter| "abfnrtv\\".find(letter))
        {
            out.push(b"\x07\x08\x0c\n\r\t\x0b\\"[index].into());
            template = &after[1..];
        } else {
            out.push('\\');
            template = after;
        }
    }
    out.push_str(template);
    Ok(())
}

/// The length of the `m,n}` that makes a `{` before `rest` a repetition. Other braces are text.
fn repetition(rest: &str) -> Option<usize> {
    let length = rest.find(|c: char| !c.is_ascii_digit() && c != ',')?;
    (length > 0 && rest[length..].starts_with('}')).then_some(length + 1)
}

/// The length of a character class whose `[` has been read, with its `]`.
fn class_length(rest: &str) -> usize {
    let first = usize::from(rest.starts_with('^'));
    let mut is_escaped = false;
    let end = rest.bytes().enumerate().position(|(index, byte)| {
        let is_end = byte == b']' && !is_escaped && index > first;
        is_escaped = byte == b'\\' && !is_escaped;
        is_end
    });
    end.map_or(rest.len(), |end| end + 1)
}

/// Text that every match of `source` contains, and whether that is all there is to the pattern.
fn longest_literal(source: &str) -> (String, bool) {
    let (mut runs, mut run, mut depth) = (Vec::new(), String::new(), 0_usize);
    let mut chars = source.chars();
    while let Some(c) = chars.next() {
        let rest = chars.as_str();
        let mut skipped = 0;
        let literal = match c {
            '\\' => match chars.next() {
                Some(escaped) if !escaped.is_ascii_alphanumeric() => Some(escaped),
                Some('b' | 'B' | 'd' | 'D' | 's' | 'S' | 'w' | 'W' | 'A' | 'Z') => None,
                _ => return (String::new(), false),
            },
            '|' if depth == 0 => return (String::new(), false),
            // Flags change what literal text matches.
            '(' if rest
                .strip_prefix('?')
                .is_some_and(|kind| kind.starts_with(char::is_lowercase)) =>
            {
                return (String::new(), false);
            }
            '(' | ')' => {
                depth = if c == '(' { depth + 1 } else { depth.saturating_sub(1) };
                None
            }
            '[' => {
                skipped = class_length(rest);
                None
            }
            '{' if repetition(rest).is_none() => Some(c),
            '?' | '*' | '{' => {
                skipped = repetition(rest).filter(|_| c == '{').unwrap_or(0);
                run.pop();
                None
            }
            '.' | '^' | '$' | '+' | '|' => None,
            _ => Some(c),
        };
        chars = chars.as_str()[skipped..].chars();
        match literal.filter(|_| depth == 0) {
            Some(literal) => run.push(literal),
            None => runs.push(std::mem::take(&mut run)),
        }
    }
    let is_plain = runs.is_empty();
    runs.push(run);
    (runs.into_iter().max_by_key(String::len).unwrap_or_default(), is_plain)
}

/// Respells what Python and the regex library read differently.
fn translate(source: &str) -> String {
    let mut translated = String::new();
    let mut chars = source.chars();
    // The length of what is left after the class that is being read.
    let mut after_class = usize::MAX;
    while let Some(c) = chars.next() {
        let rest = chars.as_str();
        let is_in_class = rest.len() > after_class;
        if !is_in_class {
            after_class = if c == '[' { rest.len() - class_length(rest) } else { usize::MAX };
        }
        match c {
            '\\' => match chars.next() {
                Some('Z') => translated.push_str(r"\z"),
                Some(plain) if !plain.is_ascii_alphanumeric() => {
                    translated += &format!(r"\x{{{:x}}}", u32::from(plain))
                }
                escaped => translated.extend(['\\'].into_iter().chain(escaped)),
            },
            '[' | ']' | '&' | '~' if is_in_class => translated.extend(['\\', c]),
            '{' if repetition(rest).is_none() => translated.push_str(r"\{"),
            '{' if rest.starts_with(',') && !is_in_class => translated.push_str("{0"),
            _ => translated.push(c),
        }
    }
    translated
}

#[cfg(test)]
mod tests {
    use super::*;

    fn replace(pattern: &str, template: &str, text: &str) -> String {
        Pattern::new(pattern).replace(text, template).unwrap().into_owned()
    }

    #[test]
    fn python_spellings() {
        assert_eq!(
            replace(r"(?<!(\.|\-|<))\bopt\b(?!\-)", "X", "opt a.opt <opt opt-x"),
            "X a.opt <opt opt-x"
        );
        assert_eq!(replace(r"%{v}\[(\d)\]", r"<\1\g<1>\\>", "%{v}[3]"), r"<33\>");
        assert_eq!(replace(r"\<a{,2}[[&]", "X", "<aa[ <&"), "X X");
    }

    #[test]
    fn the_shortcut_never_hides_a_match() {
        for (pattern, text) in [
            ("abc?", "ab"),
            ("ab{0,1}", "a"),
            ("long|x", "x"),
            ("(?i)abc", "ABC"),
            (r"\x41b", "Ab"),
            ("[abc]", "b"),
            ("(abc)?d", "d"),
        ] {
            assert_eq!(replace(pattern, "X", text), "X", "{pattern}");
        }
    }
}
