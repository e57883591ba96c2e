//! The `not`, `not --crash` and `!` before a command, which need no process of their own.
//!
//! A tool of ours that gives up at one of its limits has not found what a negation asks for.

use std::ffi::{OsStr, OsString};

use corolit_tool::{Environment, LIMIT_FILE_VARIABLE};
use tempfile::NamedTempFile;

use crate::Exit;

pub(crate) const LIMIT_IS_NO_FAILURE: &str =
    "the command stopped at a limit of corolit's, which does not satisfy a 'not'";

/// The file through which another process says that a tool of ours has hit a limit.
pub(crate) struct LimitFile(NamedTempFile);

impl LimitFile {
    /// Makes the file, and names it in `env`. Without a folder to make it in, there is none.
    pub fn announce(env: &mut Environment) -> Option<Self> {
        let file = NamedTempFile::new_in(env.get("TMPDIR").unwrap_or("/tmp".as_ref())).ok()?;
        env.set(LIMIT_FILE_VARIABLE, file.path());
        Some(Self(file))
    }

    /// Whether a tool has written to it.
    pub fn is_marked(&self) -> bool {
        self.0.as_file().metadata().is_ok_and(|file| file.len() > 0)
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Negation {
    /// Wants a failure that is not a crash.
    Not,
    /// Wants a crash.
    NotCrash,
    /// Wants either.
    Bang,
}

impl Negation {
    /// The negation that `name` starts, and the command that is left of `rest`.
    pub fn read<'a>(name: &OsStr, rest: &'a [OsString]) -> (Self, &'a [OsString]) {
        match rest {
            _ if name == "!" => (Self::Bang, rest),
            [flag, command @ ..] if flag == "--crash" => (Self::NotCrash, command),
            _ => (Self::Not, rest),
        }
    }

    pub fn is_met_by(self, exit: Exit) -> bool {
        match exit {
            Exit::Signal(_) => self != Self::Not,
            Exit::Code(code) => code != 0 && self != Self::NotCrash,
        }
    }
}

/// The negations of one command, outermost first.
#[derive(Default)]
pub(crate) struct Negations(Vec<Negation>);

impl Negations {
    pub fn push(&mut self, negation: Negation) {
        self.0.push(negation);
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn expect_a_crash(&self) -> bool {
        self.0.contains(&Negation::NotCrash)
    }

    pub fn apply(&self, exit: Exit) -> Exit {
        // However many `not`s there are, they do not hide a crash.
        let is_crash = matches!(exit, Exit::Signal(_));
        if is_crash && self.0.contains(&Negation::Not) && !self.expect_a_crash() {
            return exit;
        }
        self.0.iter().rev().fold(exit, |exit, it| Exit::Code(i32::from(!it.is_met_by(exit))))
    }
}
