//! A check file that has been read and found valid.

use corolit_tool::to_utf8;

use crate::check::{Check, Origin};
use crate::defines::{self, Defines};
use crate::pattern::{Part, Patterns};
use crate::reader::Reader;
use crate::source::Source;
use crate::{Error, Options, PackedSpan, Span};

const IMPLICIT_NOT_FLAG: &[u8] = b"-implicit-check-not='";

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
        Self::parse_with(name, text.into(), options, &mut Err)
    }

    /// If `tolerate` accepts the error in an implicit check, the valid start of its pattern stands
    /// for it, as in LLVM.
    pub(crate) fn parse_with(
        name: &str,
        text: Vec<u8>,
        options: &Options,
        tolerate: &mut dyn FnMut(Error) -> Result<(), Error>,
    ) -> Result<Self, Error> {
        options.validate_prefixes()?;
        let mut source = Source::new(name, to_utf8(text), options.strict_whitespace);
        let definitions = defines::append(&mut source, &options.defines);
        let append_implicit = |pattern: &Vec<u8>| {
            let flag = [IMPLICIT_NOT_FLAG, pattern, b"'"].concat();
            let start = source.append("command line", &flag) + IMPLICIT_NOT_FLAG.len();
            start..start + pattern.len()
        };
        let implicit: Vec<Span> = options.implicit_check_not.iter().map(append_implicit).collect();
        if source.text.len() > PackedSpan::MAX_END {
            return Err(Error::past_limit(format!("check file '{name}' is larger than 1 GiB")));
        }

        let mut reader = Reader::new(&source, options);
        let defines = Defines::parse(&source.text, &definitions, &mut reader.patterns.variables)
            .map_err(|problems| Error::located(&source, &problems))?;
        let locate = |problem| Error::located(&source, &[problem]);
        for text in implicit {
            reader.implicit_not(text).or_else(|problem| tolerate(locate(problem)))?;
        }
        reader.directives().map_err(locate)?;
        reader.require_prefixes()?;
        let Reader { patterns, checks, .. } = reader;
        Ok(Self { source, options: options.clone(), patterns, defines, checks })
    }

    #[inline]
    pub(crate) fn text(&self, span: impl Into<Span>) -> &[u8] {
        &self.source.text[span.into()]
    }

    #[inline]
    pub(crate) fn parts(&self, check: &Check) -> &[Part] {
        &self.patterns.parts[Span::from(check.parts)]
    }

    /// What messages call a check: `CHECK-NEXT`, say.
    pub(crate) fn describe(&self, check: &Check) -> String {
        let prefix = match check.origin {
            Origin::Prefix(index) => self.options.checks()[usize::from(index)],
            Origin::ImplicitNot => "IMPLICIT-CHECK",
            Origin::EndOfFile => "implicit EOF",
        };
        format!("{prefix}{}{}", check.kind.suffix(), if check.literal { "{LITERAL}" } else { "" })
    }
}
