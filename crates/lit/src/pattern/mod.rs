//! Regular expressions as Python spells them, which is how lit's users write them.
//!
//! A large suite has hundreds of patterns and a line matches few. So a pattern is compiled only
//! when a line holds the text that every match must contain, and a plain one is never compiled.

mod syntax;
mod template;

use std::borrow::Cow;
use std::sync::OnceLock;

use fancy_regex::{Captures, Regex};

use self::syntax::{longest_literal, translate};
use self::template::fill;

/// The longest that a line may grow by substitution.
const MAX_LINE: usize = 4 << 20;

/// Refuses a line of this many bytes, if that is too many.
pub(crate) fn check_size(bytes: usize) -> Result<(), String> {
    if bytes > MAX_LINE {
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
            check_size(replaced.len())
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
