//! The record of what a script ran and what came of it, in lit's layout. Its size is bounded.

use std::ffi::OsString;
use std::fmt::Write;
use std::mem;

use crate::{Exit, quote};

/// Past this size the older half goes: the failure is at the end.
const LIMIT: usize = 4 << 20;

#[derive(Default)]
pub(crate) struct Transcript(String);

impl Transcript {
    pub fn note(&mut self, text: &str) {
        if self.0.len() > LIMIT {
            let cut = self.0.ceil_char_boundary(self.0.len() - LIMIT / 2);
            self.0.replace_range(..cut, "[... earlier output left out ...]\n");
        }
        self.0.push_str(text);
        self.0.push('\n');
    }

    pub fn command(&mut self, args: &[OsString], stdout: &[u8], stderr: &[u8], exit: Option<Exit>) {
        let mut line = String::from("# executed command:");
        for arg in args {
            line.push(' ');
            line.push_str(&quote(&arg.to_string_lossy()));
        }
        self.note(&line);
        self.stream("stdout", stdout);
        self.stream("stderr", stderr);
        match exit {
            Some(exit) if exit.is_success() => {}
            Some(exit) => {
                if stdout.is_empty() && stderr.is_empty() {
                    self.note("# note: command had no output on stdout or stderr");
                }
                self.note(&format!("# error: command failed with exit status: {exit}"));
            }
            None => self.note("# error: command was stopped"),
        }
    }

    fn stream(&mut self, name: &str, bytes: &[u8]) {
        if bytes.trim_ascii().is_empty() {
            return;
        }
        let _ = writeln!(self.0, "# .---command {name}------------");
        for line in String::from_utf8_lossy(bytes).lines() {
            let _ = writeln!(self.0, "# | {line}");
        }
        self.note("# `-----------------------------");
    }

    pub fn take(&mut self) -> String {
        mem::take(&mut self.0)
    }
}
