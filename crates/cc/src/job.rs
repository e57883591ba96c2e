//! The `clang -cc1` command that compiles a C++ file to an object, and the commands that each do a
//! part of that.

use std::ffi::{OsStr, OsString};

/// Flags, each with a value, that name a file which only the run of the front end is to write.
const FRONT_END_OUTPUTS: [&str; 3] =
    ["-dependency-file", "-serialize-diagnostic-file", "-header-include-file"];

/// How the flags start that bring in code which the preprocessor does not show.
const PRECOMPILED: [&str; 4] =
    ["-include-pch", "-fmodule-file", "-fmodules", "-fprebuilt-module-path"];

pub(crate) struct Job {
    /// The program, `-cc1`, and the flags other than those of the action, the output and the input.
    common: Vec<OsString>,
    output: OsString,
    language: OsString,
    source: OsString,
}

impl Job {
    /// `None` unless the words are such a command, and leave the lowering of coroutines to it.
    pub fn new(mut words: Vec<OsString>) -> Option<Self> {
        if words.get(1)? != "-cc1" {
            return None;
        }
        words.remove(words.iter().position(|word| word == "-emit-obj")?);
        let input = words.iter().rposition(|word| word == "-x")?;
        let [_, language, source] = take(&mut words, input)?;
        let output = words.iter().rposition(|word| word == "-o")?;
        let [_, output] = take(&mut words, output)?;
        let job = Self { common: words, output, language, source };

        let is_cxx = job.language == "c++" || job.language == "c++-cpp-output";
        // With LTO, lowering now would lose elision across files. `-Xclang` can ask for the others.
        let does_more =
            ["-flto", "-emit-", "-disable-llvm-passes"].iter().any(|it| job.has_prefix(it));
        (is_cxx && !does_more).then_some(job)
    }

    pub fn has(&self, flag: &str) -> bool {
        self.common.iter().any(|word| word == flag)
    }

    fn has_prefix(&self, prefix: &str) -> bool {
        self.last_value(prefix).is_some()
    }

    /// What follows `prefix` in the last flag that starts with it.
    pub fn last_value(&self, prefix: &str) -> Option<&str> {
        self.common.iter().rev().find_map(|word| word.to_str()?.strip_prefix(prefix))
    }

    pub fn source(&self) -> &OsStr {
        &self.source
    }

    pub fn output(&self) -> &OsStr {
        &self.output
    }

    /// The level of `default<...>` that goes with the job's `-O` flag.
    pub fn level(&self) -> &'static str {
        let level_of = |word: &OsString| match word.to_str()?.strip_prefix("-O")? {
            "0" => Some("O0"),
            "" | "1" => Some("O1"),
            "2" => Some("O2"),
            "s" => Some("Os"),
            "z" => Some("Oz"),
            "g" => Some("Og"),
            other => (other == "fast" || other.parse::<u32>().is_ok()).then_some("O3"),
        };
        self.common.iter().rev().find_map(level_of).unwrap_or("O0")
    }

    pub fn uses_precompiled_code(&self) -> bool {
        PRECOMPILED.iter().any(|prefix| self.has_prefix(prefix))
    }

    pub fn is_instrumented(&self) -> bool {
        ["-fsanitize", "-fprofile-", "-coverage-"].iter().any(|prefix| self.has_prefix(prefix))
    }

    /// Compiles the source to the object, after [`Self::front_end`] has given its warnings.
    pub fn whole_again(&self) -> Vec<OsString> {
        let mut words = self.without_front_end_outputs();
        words.extend(["-w".into(), "-emit-obj".into(), "-o".into(), self.output.clone()]);
        words.extend(["-x".into(), self.language.clone(), self.source.clone()]);
        words
    }

    /// Prints the preprocessed source, and writes no file.
    pub fn preprocessor(&self) -> Vec<OsString> {
        let mut words = self.without_front_end_outputs();
        words.extend(["-E", "-P", "-w", "-o", "-", "-x"].map(OsString::from));
        words.extend([self.language.clone(), self.source.clone()]);
        words
    }

    /// Writes the IR before any pass to `output`, and gives the diagnostics and the dependency file.
    pub fn front_end(&self, output: &str) -> Vec<OsString> {
        let mut words = self.common.clone();
        // The order of uses steers some of LLVM's choices, so the text has to keep it.
        words.extend(
            ["-emit-llvm", "-emit-llvm-uselists", "-disable-llvm-passes"].map(OsString::from),
        );
        words.extend(["-fno-temp-file", "-o", output, "-x"].map(OsString::from));
        words.extend([self.language.clone(), self.source.clone()]);
        words
    }

    /// Optimises the IR at `input`, and writes the object.
    pub fn back_end(&self, input: &OsStr, more: &[String]) -> Vec<OsString> {
        let mut words = self.without_front_end_outputs();
        // LLVM reads no text without the names in it.
        words.retain(|word| word != "-discard-value-names");
        words.extend(more.iter().map(OsString::from));
        words.extend(["-emit-obj".into(), "-o".into(), self.output.clone()]);
        words.extend(["-x".into(), "ir".into(), input.to_owned()]);
        words
    }

    fn without_front_end_outputs(&self) -> Vec<OsString> {
        let mut words = self.common.clone();
        while let Some(at) =
            words.iter().position(|word| FRONT_END_OUTPUTS.iter().any(|it| word == it))
        {
            words.drain(at..words.len().min(at + 2));
        }
        words
    }
}

/// Removes `N` words from `start` on.
fn take<const N: usize>(words: &mut Vec<OsString>, start: usize) -> Option<[OsString; N]> {
    let end = words.len().min(start + N);
    words.drain(start..end).collect::<Vec<_>>().try_into().ok()
}
