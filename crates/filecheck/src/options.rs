//! The settings that decide what a check file means.

use crate::Error;

const MAX_PREFIXES: usize = 10_000;

/// How to read and match a check file. Each field is the FileCheck flag of that name.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Options {
    /// The prefixes of directives. None means `CHECK`.
    pub check_prefixes: Vec<String>,
    /// The prefixes of comments. None means `COM` and `RUN`.
    pub comment_prefixes: Vec<String>,
    /// Patterns that must not occur between any two matches.
    pub implicit_check_not: Vec<Vec<u8>>,
    /// What follows each `-D`: `NAME=text` or `#NAME=expression`.
    pub defines: Vec<Vec<u8>>,
    /// Whether a prefix may have no directive.
    pub allow_unused_prefixes: bool,
    /// Whether the matches of one `CHECK-DAG` group may overlap.
    pub allow_deprecated_dag_overlap: bool,
    /// Whether `CHECK-LABEL` forgets the variables whose names do not start with `$`.
    pub enable_var_scope: bool,
    /// Whether ASCII letters match in either case.
    pub ignore_case: bool,
    /// Whether a positive match must cover its whole line.
    pub match_full_lines: bool,
    /// Whether runs of spaces and tabs are matched as written, and not as one space.
    pub strict_whitespace: bool,
}

impl Options {
    pub(crate) fn checks(&self) -> Vec<&str> {
        or_default(&self.check_prefixes, &["CHECK"])
    }

    pub(crate) fn comments(&self) -> Vec<&str> {
        or_default(&self.comment_prefixes, &["COM", "RUN"])
    }

    /// Whether the blanks around a pattern are part of it.
    pub(crate) fn keeps_outer_blanks(&self) -> bool {
        self.strict_whitespace && self.match_full_lines
    }

    pub(crate) fn validate_prefixes(&self) -> Result<(), Error> {
        if self.check_prefixes.len() + self.comment_prefixes.len() > MAX_PREFIXES {
            return Err(Error::past_limit(format!(
                "more than {MAX_PREFIXES} prefixes are supplied"
            )));
        }
        let groups = [
            ("check", &self.check_prefixes, self.checks()),
            ("comment", &self.comment_prefixes, self.comments()),
        ];
        let defaults = groups.iter().filter(|(_, supplied, _)| supplied.is_empty());
        let mut seen: Vec<&str> = defaults.flat_map(|(.., used)| used).copied().collect();
        for (role, supplied, _) in &groups {
            for prefix in *supplied {
                let rule = if prefix.is_empty() {
                    "not be the empty string".to_owned()
                } else if !prefix.bytes().all(is_word_byte) {
                    format!(
                        "start with a letter and contain only alphanumeric characters, hyphens, \
                         and underscores: '{prefix}'"
                    )
                } else if seen.contains(&prefix.as_str()) {
                    format!("be unique among check and comment prefixes: '{prefix}'")
                } else {
                    seen.push(prefix);
                    continue;
                };
                return Err(Error::general(format!("supplied {role} prefix must {rule}")));
            }
        }
        Ok(())
    }
}

/// Whether a prefix may have this byte.
#[inline]
pub(crate) fn is_word_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'-' || byte == b'_'
}

fn or_default<'a>(supplied: &'a [String], default: &[&'a str]) -> Vec<&'a str> {
    match supplied {
        [] => default.to_vec(),
        _ => supplied.iter().map(String::as_str).collect(),
    }
}
