//! Turns the directives of a check file into checks, and holds them to the rules about their order.

use crate::DirectiveKind::{self, Dag, Empty, Label, Next, Not, Plain, Same};
use crate::check::{Check, Origin};
use crate::cursor::Cursor;
use crate::directive::{Found, Scanner};
use crate::pattern::{Capture, Part, Patterns};
use crate::problem::Problem;
use crate::source::Source;
use crate::{Error, Options, PackedSpan, Span};

pub(crate) struct Reader<'a> {
    source: &'a Source,
    options: &'a Options,
    prefixes: Vec<&'a str>,
    is_used: Vec<bool>,
    pub patterns: Patterns,
    pub checks: Vec<Check>,
}

impl<'a> Reader<'a> {
    pub fn new(source: &'a Source, options: &'a Options) -> Self {
        // Growing would copy everything to fresh pages, while spare room is never touched.
        let checks = Vec::with_capacity(source.text.len() / 32);
        let mut patterns = Patterns::default();
        patterns.parts.reserve(source.text.len() / 8);
        let prefixes = options.checks();
        Self { source, options, is_used: vec![false; prefixes.len()], prefixes, patterns, checks }
    }

    /// Adds a check even after a mistake, with the parts that came before that.
    pub fn implicit_not(&mut self, text: Span) -> Result<(), Problem> {
        let first_part = self.patterns.parts.len();
        let result = self.add(Not, Origin::ImplicitNot, false, text.clone(), "IMPLICIT-CHECK");
        if result.is_err() {
            if self.patterns.parts.len() == first_part {
                self.patterns.parts.push(Part::Impossible);
            }
            self.push(Not, Origin::ImplicitNot, false, text, first_part);
        }
        result
    }

    pub fn directives(&mut self) -> Result<(), Problem> {
        let has_implicit = !self.checks.is_empty();
        let mut scanner = Scanner::new(self.source.file(), self.options);
        let mut has_positive = false;
        for found in &mut scanner {
            let Found { prefix: index, kind, literal, start, pattern } = found?;
            let prefix = self.prefixes[index];
            self.is_used[index] = true;
            let first_part = self.patterns.parts.len();
            self.add(kind, Origin::Prefix(index as u16), literal, pattern, prefix)?;
            if kind == Label && self.patterns.parts[first_part..].iter().any(is_barred_from_labels)
            {
                let message = format!("found '{prefix}-LABEL:' with variable definition or use");
                return Err(Problem::at(start, message));
            }
            if matches!(kind, Next | Same | Empty) && !has_positive {
                let suffix = kind.suffix();
                let message = format!("found '{prefix}{suffix}' without previous '{prefix}: line");
                return Err(Problem::at(start, message));
            }
            has_positive |= !matches!(kind, Dag | Not);
        }
        if has_implicit || self.checks.last().is_some_and(|last| matches!(last.kind, Dag | Not)) {
            let (end, first_part) = (scanner.offset, self.patterns.parts.len());
            self.push(Plain, Origin::EndOfFile, false, end..end, first_part);
        }
        Ok(())
    }

    #[inline]
    fn add(
        &mut self,
        kind: DirectiveKind,
        origin: Origin,
        literal: bool,
        text: Span,
        prefix: &str,
    ) -> Result<(), Problem> {
        let mut text = Cursor::new(&self.source.text, text);
        if !self.options.keeps_outer_blanks() {
            text.trim_end();
        }
        if text.is_empty() != (kind == Empty) {
            let what = match text.is_empty() {
                true => "empty check string",
                false => "non-empty check string for empty check",
            };
            return Err(Problem::at(text.offset, format!("found {what} with prefix '{prefix}:'")));
        }
        let first_part = self.patterns.parts.len();
        if !literal || kind == Empty {
            let line = || self.source.line_in_file(text.offset);
            self.patterns.parse(text, kind, &line, self.options)?;
        }
        self.push(kind, origin, literal, text.span(), first_part);
        Ok(())
    }

    #[inline]
    fn push(
        &mut self,
        kind: DirectiveKind,
        origin: Origin,
        literal: bool,
        text: Span,
        first_part: usize,
    ) {
        let parts = PackedSpan::from(first_part..self.patterns.parts.len());
        self.checks.push(Check { kind, origin, literal, text: text.into(), parts });
    }

    pub fn require_prefixes(&self) -> Result<(), Error> {
        let options = self.options;
        let prefixes = self.prefixes.iter().zip(&self.is_used);
        let mut unused: Vec<&str> = prefixes.filter(|(_, used)| !**used).map(|it| *it.0).collect();
        let is_allowed = options.allow_unused_prefixes && unused.len() < self.prefixes.len();
        let implicit_suffices =
            options.check_prefixes.is_empty() && !options.implicit_check_not.is_empty();
        if unused.is_empty() || is_allowed || implicit_suffices {
            return Ok(());
        }
        unused.sort_unstable();
        let (plural, list) = (if unused.len() > 1 { "es" } else { "" }, unused.join(":', '"));
        Err(Error::general(format!("no check strings found with prefix{plural} '{list}:'")))
    }
}

fn is_barred_from_labels(part: &Part) -> bool {
    matches!(
        part,
        Part::Use { .. }
            | Part::Computed { .. }
            | Part::Regex { capture: Some(Capture::String(_)), .. }
    )
}
