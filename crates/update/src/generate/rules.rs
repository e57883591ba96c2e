//! The rewrites of single lines that come before values get their variables.
//!
//! Only regexes that the user gave are compiled up front, so a plain run compiles none.

use std::borrow::Cow;
use std::sync::LazyLock;

use regex::{Captures, Regex};

use super::Style;
use crate::settings::{Filter, Settings};

/// The user's regexes, compiled.
pub struct Rules {
    pub style: Style,
    filters: Vec<(Filter, Regex)>,
    replacements: Vec<Regex>,
    wanted_globals: Vec<Regex>,
    hex_globals: Vec<Regex>,
}

fn compile(regex: &str) -> Result<Regex, String> {
    Regex::new(regex).map_err(|error| format!("bad regular expression: {error}"))
}

fn builtin(regex: &str) -> Regex {
    Regex::new(regex).expect("built-in regexes are valid")
}

impl Rules {
    pub fn new(settings: &Settings, style: Style) -> Result<Self, String> {
        let definitions = |names: &[String]| -> Result<Vec<Regex>, String> {
            names.iter().map(|name| compile(&format!("^[@!]{name} = "))).collect()
        };
        let filters = settings.filters.0.iter().map(|(kind, regex)| Ok((*kind, compile(regex)?)));
        let replacements = settings.replace_value_regex.iter().map(|regex| compile(regex));
        Ok(Self {
            style,
            filters: filters.collect::<Result<_, String>>()?,
            replacements: replacements.collect::<Result<_, _>>()?,
            wanted_globals: definitions(&settings.global_value_regex)?,
            hex_globals: definitions(&settings.global_hex_value_regex)?,
        })
    }

    /// Whether filters leave gaps, so that no line can be said to come next.
    pub fn leaves_gaps(&self) -> bool {
        self.filters.iter().any(|(kind, _)| *kind != Filter::DropRest)
    }

    /// The lines that the filters let through. The first filter that matches a line decides.
    pub fn filter<'a>(&self, lines: &[&'a str]) -> Vec<&'a str> {
        let verdict = |line: &str, ends: bool| {
            let mut filters = self.filters.iter();
            filters
                .find(|(kind, regex)| (*kind == Filter::DropRest) == ends && regex.is_match(line))
                .map(|(kind, _)| *kind)
        };
        let last = lines.iter().position(|line| verdict(line, true).is_some());
        let keeps_unmatched = self.filters.iter().all(|(kind, _)| *kind != Filter::Keep);
        let is_kept =
            |line: &&str| verdict(line, false).map_or(keeps_unmatched, |kind| kind == Filter::Keep);
        lines[..last.map_or(lines.len(), |last| last + 1)].iter().copied().filter(is_kept).collect()
    }

    /// A line of output as a pattern that matches it.
    pub fn pattern(&self, line: &str) -> String {
        let mut line = if self.style == Style::Script { line.to_owned() } else { escape(line) };
        for regex in &self.replacements {
            let replace = |found: &Captures| format!("{{{{{}}}}}", pin_groups(regex, found));
            line = regex.replace_all(&line, replace).into_owned();
        }
        line
    }

    /// `line` without its comment.
    pub fn code<'a>(&self, line: &'a str) -> &'a str {
        let mut is_quoted = false;
        let comment = line.bytes().position(|byte| {
            is_quoted ^= byte == b'"' && self.style == Style::Strict;
            byte == b';' && !is_quoted
        });
        line[..comment.unwrap_or(line.len())].trim_end()
    }

    pub fn wants_global(&self, line: &str) -> bool {
        self.wanted_globals.is_empty() || self.wanted_globals.iter().any(|name| name.is_match(line))
    }

    /// Respells the integers of a global that was asked for in hexadecimal.
    pub fn with_hex<'a>(&self, line: &'a str) -> Cow<'a, str> {
        static INTEGER: LazyLock<Regex> = LazyLock::new(|| builtin(r"(?-u:\b)(i[0-9]+) ([0-9]+)"));
        if !self.hex_globals.iter().any(|name| name.is_match(line)) {
            return line.into();
        }
        INTEGER.replace_all(line, |found: &Captures| match found[2].parse::<u128>() {
            Ok(value) => format!("{} [[#{value:#x}]]", &found[1]),
            Err(_) => found[0].to_owned(),
        })
    }
}

/// The source of `regex`, with each group replaced by the text that it matched.
fn pin_groups(regex: &Regex, found: &Captures) -> String {
    let (mut pinned, mut rest) = (String::new(), regex.as_str());
    for text in found.iter().skip(1).flatten() {
        let Some((before, group)) = rest.split_once('(') else { break };
        let Some((_, after)) = group.split_once(')') else { break };
        pinned += before;
        pinned += &regex::escape(text.as_str());
        rest = after;
    }
    pinned + rest
}

/// Keeps FileCheck from reading `{{` and `[[` in output as its own syntax.
fn escape(line: &str) -> String {
    let mut escaped = String::with_capacity(line.len());
    let mut rest = line;
    while let Some(start) = [rest.find("{{"), rest.find("[[")].into_iter().flatten().min() {
        // Brackets on either side join in, lest they pair up with those of the escape.
        let before = rest[..start].trim_end_matches(['{', '[']);
        let after = rest[start..].trim_start_matches(['{', '[']);
        let brackets = &rest[before.len()..rest.len() - after.len()];
        escaped.extend([before, "{{", &regex::escape(brackets), "}}"]);
        rest = after;
    }
    escaped + rest
}

/// Collapses each run of blanks after the indentation.
pub fn collapse_blanks(line: &str) -> String {
    let text = line.trim_start_matches([' ', '\t']);
    let words: Vec<&str> = text.split([' ', '\t']).filter(|word| !word.is_empty()).collect();
    line[..line.len() - text.len()].to_owned() + &words.join(" ")
}

/// Hides the parts of metadata that change from one machine or compiler build to the next.
pub fn without_build_details(mut line: String) -> String {
    static PRODUCER: LazyLock<Regex> = LazyLock::new(|| {
        builtin(r#""(?:.+ )?([0-9A-Za-z_]+ version )[0-9.]+[^" ]*(?: \([^)]+\))?"#)
    });
    static FILE: LazyLock<Regex> =
        LazyLock::new(|| builtin(r#"(!DIFile\(filename: ")(?:.+/)?([^/]+", directory: )"[^"]+""#));
    if line.contains(" version ") {
        line = PRODUCER.replace_all(&line, "\"{{.*}}${1}{{.*}}").into_owned();
    }
    if line.contains("!DIFile(") {
        line = FILE.replace_all(&line, "${1}{{.*}}${2}{{.*}}").into_owned();
    }
    line
}
