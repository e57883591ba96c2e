//! A check file that has been read and found valid.

use corolit_tool::Cancellation;

use crate::defines::{self, Defines};
use crate::directive::{Found, Scanner};
use crate::error::Problem;
use crate::matcher::{self, Verbosity};
use crate::pattern::{Capture, Part, Patterns};
use crate::source::{Cursor, Source};
use crate::{DirectiveKind, Error, Options, Outcome, Span};

const IMPLICIT_NOT_FLAG: &[u8] = b"-implicit-check-not='";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Origin {
    /// A directive, with the index of its prefix.
    Prefix(u32),
    ImplicitNot,
    /// Matches at the end of the input, to close a last group of `NOT` and `DAG` checks.
    EndOfFile,
}

#[derive(Debug)]
pub(crate) struct Check {
    pub kind: DirectiveKind,
    pub origin: Origin,
    pub literal: bool,
    /// The pattern as written.
    pub text: Span,
    /// Indices into the shared parts: none if the pattern is fixed text.
    pub parts: Span,
}

/// The checks of one file, ready to be matched against any number of inputs.
#[derive(Debug)]
pub struct CheckFile {
    pub(crate) source: Source,
    pub(crate) options: Options,
    pub(crate) patterns: Patterns,
    pub(crate) defines: Defines,
    /// The implicit `NOT` checks, then the directives in order.
    pub(crate) checks: Vec<Check>,
}

impl CheckFile {
    /// Reads the directives in `text`. `name` is what reports call the file.
    pub fn parse(name: &str, text: impl Into<Vec<u8>>, options: &Options) -> Result<Self, Error> {
        options.validate_prefixes()?;
        let text = text.into();
        if is_utf16(&text) {
            let message = format!("check file '{name}' is encoded as UTF-16; save it as UTF-8");
            return Err(Error::general(message));
        }
        let mut source = Source::new(name, text, options.strict_whitespace);
        let definitions = defines::append(&mut source, &options.defines);
        let append_implicit = |pattern: &Vec<u8>| {
            let flag = [IMPLICIT_NOT_FLAG, pattern, b"'"].concat();
            let start = source.append("command line", &flag) + IMPLICIT_NOT_FLAG.len();
            start..start + pattern.len()
        };
        let implicit: Vec<Span> = options.implicit_check_not.iter().map(append_implicit).collect();

        let mut patterns = Patterns::default();
        let defines = Defines::parse(&source.text, &definitions, &mut patterns.variables)
            .map_err(|problems| Error::located(&source, &problems))?;
        // Growing would copy the checks to fresh pages, while spare room is never touched.
        let lines = memchr::memchr_iter(b'\n', &source.text).count().min(source.text.len() / 16);
        let (prefixes, checks) = (options.checks(), Vec::with_capacity(lines + 1));
        let unused = prefixes.iter().copied().map(Some).collect();
        let mut reader = Reader { source: &source, options, prefixes, unused, patterns, checks };
        reader.read(implicit).map_err(|problem| Error::located(&source, &[problem]))?;
        reader.require_prefixes()?;
        let Reader { patterns, checks, .. } = reader;
        Ok(Self { source, options: options.clone(), patterns, defines, checks })
    }

    /// Matches the checks against `input`, which may be empty. `name` is what reports call it.
    pub fn check(&self, name: &str, input: impl Into<Vec<u8>>) -> Outcome<'_> {
        self.check_with(name, input.into(), Verbosity::Failures, &Cancellation::default())
    }

    pub(crate) fn check_with(
        &self,
        name: &str,
        input: Vec<u8>,
        verbosity: Verbosity,
        cancellation: &Cancellation,
    ) -> Outcome<'_> {
        let input = Source::new(name, input, self.options.strict_whitespace);
        let events = matcher::run(self, &input.text, verbosity, cancellation);
        Outcome { file: self, input, events, verbosity }
    }

    pub(crate) fn text(&self, span: &Span) -> &[u8] {
        &self.source.text[span.clone()]
    }

    pub(crate) fn parts(&self, check: &Check) -> &[Part] {
        &self.patterns.parts[check.parts.clone()]
    }

    /// What messages call a check: `CHECK-NEXT`, say.
    pub(crate) fn describe(&self, check: &Check) -> String {
        let prefix = match check.origin {
            Origin::Prefix(index) => self.options.checks()[index as usize],
            Origin::ImplicitNot => "IMPLICIT-CHECK",
            Origin::EndOfFile => "implicit EOF",
        };
        format!("{prefix}{}{}", check.kind.suffix(), if check.literal { "{LITERAL}" } else { "" })
    }
}

fn is_utf16(text: &[u8]) -> bool {
    matches!(
        text,
        [0xff, 0xfe, ..]
            | [0xfe, 0xff, ..]
            | [1..=127, 0, 1..=127, 0, 1..=127, 0, ..]
            | [0, 1..=127, 0, 1..=127, 0, 1..=127, ..]
    )
}

struct Reader<'a> {
    source: &'a Source,
    options: &'a Options,
    prefixes: Vec<&'a str>,
    unused: Vec<Option<&'a str>>,
    patterns: Patterns,
    checks: Vec<Check>,
}

impl Reader<'_> {
    fn read(&mut self, implicit: Vec<Span>) -> Result<(), Problem> {
        use DirectiveKind::{Dag, Empty, Label, Next, Not, Plain, Same};
        let has_implicit = !implicit.is_empty();
        for text in implicit {
            self.add(Not, Origin::ImplicitNot, false, text, "IMPLICIT-CHECK")?;
        }
        let mut scanner = Scanner::new(self.source.file(), self.options);
        let mut has_positive = false;
        for found in &mut scanner {
            let Found { prefix: index, kind, literal, start, pattern } = found?;
            let prefix = self.prefixes[index];
            self.unused[index] = None;
            let first_part = self.patterns.parts.len();
            self.add(kind, Origin::Prefix(index as u32), literal, pattern, prefix)?;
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
            let (origin, text) = (Origin::EndOfFile, scanner.offset..scanner.offset);
            self.checks.push(Check { kind: Plain, origin, literal: false, text, parts: 0..0 });
        }
        Ok(())
    }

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
        if text.is_empty() != (kind == DirectiveKind::Empty) {
            let what = match text.is_empty() {
                true => "empty check string",
                false => "non-empty check string for empty check",
            };
            return Err(Problem::at(text.offset, format!("found {what} with prefix '{prefix}:'")));
        }
        let parts = if literal && kind != DirectiveKind::Empty {
            0..0
        } else {
            let line = &mut || self.source.line_in_file(text.offset);
            self.patterns.parse(text, kind, line, self.options)?
        };
        self.checks.push(Check { kind, origin, literal, text: text.span(), parts });
        Ok(())
    }

    fn require_prefixes(&self) -> Result<(), Error> {
        let options = self.options;
        let mut unused: Vec<&str> = self.unused.iter().flatten().copied().collect();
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
