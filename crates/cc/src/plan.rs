//! What Clang's driver would do for a command, as it tells with `-###`.

use std::ffi::OsString;
use std::os::unix::ffi::OsStringExt;

use corolit_tool::Invocation;

use crate::job::Job;
use crate::process;

/// The compilation of one C++ file to an object.
pub(crate) struct Plan {
    pub job: Job,
    /// All that the driver printed before the job: its version, and its warnings.
    preamble: String,
}

impl Plan {
    /// `None` for any other command, and for one that the driver refuses or that is not Clang's.
    pub fn ask(invocation: &Invocation<'_>, command: &[OsString]) -> Option<Self> {
        let (compiler, args) = command.split_first()?;
        let may_compile = |arg: &OsString| {
            matches!(arg.as_encoded_bytes(), b"-c" | b"/c" | b"--compile" | [b'@', ..])
        };
        if !args.iter().any(may_compile) || args.iter().any(|arg| arg == "-###") {
            return None;
        }
        let mut question = vec![compiler.clone(), "-###".into()];
        // The driver cannot see the terminal through our pipe. The user's own flags come later, and win.
        if invocation.terminals.stderr && invocation.wants_color(true) {
            question.push("-fcolor-diagnostics".into());
        }
        question.extend_from_slice(args);
        Self::parse(&process::query(invocation, &question)?.stderr)
    }

    fn parse(answer: &[u8]) -> Option<Self> {
        let start = memchr::memmem::find(answer, b"\n \"")? + 1;
        let (words, rest) = quoted_words(&answer[start..])?;
        let preamble = String::from_utf8_lossy(&answer[..start]).into_owned();
        // Under `-###`, an error may leave the driver's status at 0.
        if !rest.trim_ascii().is_empty() || preamble.contains("error: ") {
            return None;
        }
        Some(Self { job: Job::new(words)?, preamble })
    }

    /// What the driver would have printed on its own.
    pub fn diagnostics(&self) -> String {
        let is_shown = |line: &&str| {
            self.job.has("-v") || line.contains("warning: ") || line.contains("note: ")
        };
        self.preamble.split_inclusive('\n').filter(is_shown).collect()
    }

    /// The release of LLVM that the compiler is built on. Apple numbers its Clangs in its own way.
    pub fn release(&self) -> Option<u32> {
        let line = self.preamble.lines().find(|line| line.contains("clang version "))?;
        let (vendor, version) = line.split_once("clang version ")?;
        if vendor.contains("Apple") { None } else { version.split('.').next()?.parse().ok() }
    }
}

/// Reads ` "word" "word"...`, and gives what follows too.
fn quoted_words(mut text: &[u8]) -> Option<(Vec<OsString>, &[u8])> {
    let mut words = Vec::new();
    while let Some(quoted) = text.strip_prefix(b" \"") {
        let (mut word, mut bytes) = (Vec::new(), quoted.iter());
        loop {
            match *bytes.next()? {
                b'"' => break,
                b'\\' => word.push(*bytes.next()?),
                byte => word.push(byte),
            }
        }
        words.push(OsString::from_vec(word));
        text = bytes.as_slice();
    }
    Some((words, text))
}

#[cfg(test)]
mod tests {
    use super::*;

    const BANNER: &str = "Debian clang version 22.1.8\nclang: warning: unused\n (in-process)\n";

    fn plan(jobs: &str) -> Option<Plan> {
        Plan::parse(format!("{BANNER}{jobs}\n").as_bytes())
    }

    #[test]
    fn one_compilation_is_understood() {
        let plan = plan(r#" "clang" "-cc1" "-emit-obj" "-Os" "-o" "a \"b\".o" "-x" "c++" "a.cpp""#)
            .unwrap();
        assert_eq!((plan.release(), plan.job.level()), (Some(22), "Os"));
        assert_eq!(plan.job.output(), "a \"b\".o");
        assert_eq!(plan.diagnostics(), "clang: warning: unused\n");
    }

    #[test]
    fn anything_else_is_left_to_the_compiler() {
        for jobs in [
            r#" "clang" "-cc1" "-emit-obj" "-o" "a.o" "-x" "c" "a.c""#,
            r#" "clang" "-cc1" "-S" "-o" "a.s" "-x" "c++" "a.cpp""#,
            r#" "clang" "-cc1" "-emit-obj" "-flto=thin" "-o" "a.o" "-x" "c++" "a.cpp""#,
            " \"clang\" \"-cc1\" \"-emit-obj\" \"-o\" \"a.o\" \"-x\" \"c++\" \"a.cpp\"\n \"ld\" \"a.o\"",
        ] {
            assert!(plan(jobs).is_none(), "{jobs}");
        }
    }
}
