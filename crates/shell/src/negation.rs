//! The `not`, `not --crash` and `!` before a command, which need no process of their own.

use std::ffi::{OsStr, OsString};

use crate::Exit;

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
