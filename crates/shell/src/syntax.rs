//! What a parsed line is made of.

use std::borrow::Cow;
use std::fmt;

/// Which syntax a line is written in.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Dialect {
    /// That of lit's internal shell, where `$` and parentheses are plain text.
    #[default]
    Lit,
    /// lit's, with `A=1 cmd`, `$A`, `$(...)`, backticks, `(...)`, `{ ...; }`, `unset`, `|&` and `>&2`.
    Extended,
}

/// Pipelines joined by `;`, `&&` and `||`, which bind equally and from the left.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct List {
    /// The pipelines, in order. A blank line has none.
    pub pipelines: Vec<Pipeline>,
}

/// When a pipeline runs, given how the one before it ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Connector {
    /// First in its list, or after `;`.
    Always,
    /// After `&&`.
    IfSucceeded,
    /// After `||`.
    IfFailed,
}

/// Commands joined by `|`.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Pipeline {
    /// The operator before it.
    pub connector: Connector,
    /// At least one command.
    pub commands: Vec<Command>,
}

/// A program with its arguments, or a group.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Command {
    /// The `NAME=value` words before the program.
    pub assignments: Vec<(String, Word)>,
    /// The program and its arguments, with any `not` or `env` before them.
    pub words: Vec<Word>,
    /// The redirections, in the order that they apply.
    pub redirects: Vec<Redirect>,
    /// What is between the parentheses or the braces, if this is no program.
    pub group: Option<Group>,
}

/// Pipelines that count as one command.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Group {
    /// `(...)`, whose changes to the folder and the variables end with it.
    Subshell(List),
    /// `{ ...; }`, whose changes last, unless it is part of a pipeline.
    Braces(List),
}

/// A word or an operator, in lit's syntax.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Token {
    /// A word.
    Word(Word),
    /// An operator such as `|` or `>>`, and the descriptor before it.
    Operator(&'static str, Option<u32>),
}

/// A redirection, such as `2>> log`.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Redirect {
    /// The number before the operator.
    pub descriptor: Option<u32>,
    /// The operator.
    pub kind: RedirectKind,
    /// The word after the operator.
    pub target: Word,
}

/// A redirection's operator.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum RedirectKind {
    /// `<`
    Read,
    /// `>`
    Write,
    /// `>>`
    Append,
    /// `>&`
    Duplicate,
    /// `&>`
    WriteBoth,
    /// `<&`, which parses and is then refused.
    DuplicateInput,
}

impl RedirectKind {
    /// How it is written.
    pub fn spelling(self) -> &'static str {
        match self {
            Self::Read => "<",
            Self::Write => ">",
            Self::Append => ">>",
            Self::Duplicate => ">&",
            Self::WriteBoth => "&>",
            Self::DuplicateInput => "<&",
        }
    }
}

/// One word, before variables and globs are expanded. It displays without its quotes.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Word {
    pub(crate) parts: Vec<Part>,
    /// Whether it has a `*` or `?` outside quotes.
    pub(crate) is_glob: bool,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Part {
    Text(String),
    Variable { name: String, quoted: bool },
    Output { list: List, quoted: bool },
}

impl Word {
    /// A word that stands for `text` and nothing else.
    pub fn literal(text: impl Into<String>) -> Self {
        Self { parts: vec![Part::Text(text.into())], is_glob: false }
    }

    /// The text without its quotes, unless it depends on a variable or a command.
    pub fn text(&self) -> Option<&str> {
        match self.parts.as_slice() {
            [] => Some(""),
            [Part::Text(text)] => Some(text),
            _ => None,
        }
    }

    /// Whether it has a `*` or `?` outside quotes.
    pub fn is_glob(&self) -> bool {
        self.is_glob
    }

    pub(crate) fn runs_a_command(&self) -> bool {
        self.parts.iter().any(|part| matches!(part, Part::Output { .. }))
    }

    pub(crate) fn push_str(&mut self, more: &str) {
        match self.parts.last_mut() {
            Some(Part::Text(text)) => text.push_str(more),
            _ => self.parts.push(Part::Text(more.to_owned())),
        }
    }

    pub(crate) fn push(&mut self, more: char) {
        self.push_str(more.encode_utf8(&mut [0; 4]));
    }
}

impl fmt::Display for Word {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.parts.iter().try_for_each(|part| match part {
            Part::Text(text) => f.write_str(text),
            Part::Variable { name, .. } => write!(f, "${{{name}}}"),
            Part::Output { .. } => f.write_str("$(...)"),
        })
    }
}

/// Spells `text` so that this shell, or a POSIX one, reads it back as one word.
pub fn quote(text: &str) -> Cow<'_, str> {
    let is_plain = |c: char| c.is_alphanumeric() || "_@%+=:,./-".contains(c);
    if !text.is_empty() && text.chars().all(is_plain) {
        return Cow::Borrowed(text);
    }
    Cow::Owned(format!("'{}'", text.replace('\'', r#"'"'"'"#)))
}
