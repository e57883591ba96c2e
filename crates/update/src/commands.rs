//! Reads meaning into the commands of RUN lines: which is FileCheck, and what feeds it.

use std::path::{Path, PathBuf};

use corolit_shell::{Command, Connector, Output, Pipeline, RedirectKind, Shell, Word};
use corolit_tool::{describe_io_error, escape_os, unescape_os};
use tempfile::NamedTempFile;

/// The words of a command, without their quotes.
pub fn words(command: &Command) -> Vec<String> {
    command.words.iter().map(Word::to_string).collect()
}

/// Where the arguments start, if `command` runs `tool`: by name, by path, with a version, as a
/// subcommand of corolit, or under a wrapper such as `env`, `not` or `timeout 60`.
pub fn arguments_of(tool: &str, command: &Command) -> Option<usize> {
    let words = words(command);
    let name = |word: &str| word.rsplit('/').next().unwrap_or(word).to_lowercase();
    let is_wrapping = |at: usize| {
        matches!(
            name(&words[at]).as_str(),
            "env" | "not" | "!" | "corolit" | "timeout" | "nice" | "stdbuf" | "time"
        ) || words[at].starts_with(|c: char| c.is_ascii_digit())
            || (at > 0 && (words[at].starts_with('-') || words[at - 1] == "-u"))
            || words[at].contains('=')
    };
    let program = (0..words.len()).find(|&at| !is_wrapping(at))?;
    is_build_of(&tool.to_lowercase(), &name(&words[program])).then_some(program + 1)
}

/// Whether `binary` is `tool`, perhaps with a version as in `opt-22`.
pub fn is_build_of(tool: &str, binary: &str) -> bool {
    let name = binary.rsplit(['/', '\\']).next().unwrap_or(binary).trim_end_matches(".exe");
    let is_version = |rest: &str| rest.strip_prefix('-').is_some_and(|n| n.parse::<u32>().is_ok());
    name.strip_prefix(tool).is_some_and(|rest| rest.is_empty() || is_version(rest))
}

/// The values of the flag `--NAME` and its plural, split at commas.
pub fn listed<'a>(words: impl IntoIterator<Item = &'a str>, name: &str) -> Vec<String> {
    let mut values = Vec::new();
    let mut words = words.into_iter();
    while let Some(word) = words.next() {
        let flag = word.strip_prefix('-').map(|flag| flag.trim_start_matches('-'));
        let Some(rest) = flag.and_then(|flag| flag.strip_prefix(name)) else { continue };
        let value = match rest.strip_prefix("es").unwrap_or(rest) {
            "" => words.next(),
            rest => rest.strip_prefix('='),
        };
        values.extend(value.into_iter().flat_map(|list| list.split(',')).map(str::to_owned));
    }
    values
}

/// The prefixes that a FileCheck command with these words looks for.
pub fn check_prefixes(words: &[String]) -> Vec<String> {
    let prefixes = listed(words.iter().map(String::as_str), "check-prefix");
    if prefixes.is_empty() { vec!["CHECK".to_owned()] } else { prefixes }
}

/// The file that `<` gives a command.
pub fn redirected_input(command: &Command) -> Option<String> {
    let redirect = command.redirects.iter().rfind(|redirect| redirect.kind == RedirectKind::Read);
    redirect.map(|redirect| redirect.target.to_string())
}

/// Whether a pipeline runs, given whether the one before it succeeded.
pub fn is_reached(pipeline: &Pipeline, succeeded: bool) -> bool {
    match pipeline.connector {
        Connector::IfSucceeded => succeeded,
        Connector::IfFailed => !succeeded,
        _ => true,
    }
}

/// What `commands` print, if they succeed.
pub fn output_of(shell: &mut Shell, commands: &[Command]) -> Result<Vec<u8>, String> {
    let output = shell.capture(commands).map_err(|error| error.to_string())?;
    if output.exit.is_success() { Ok(output.stdout) } else { Err(describe_failure(&output)) }
}

pub fn describe_failure(output: &Output) -> String {
    let errors = String::from_utf8_lossy(&output.stderr);
    format!("the command ended with status {}\n{errors}", output.exit).trim_end().to_owned()
}

/// The contents of a file, by a path as the shell means it.
pub fn read(shell: &mut Shell, file: &str) -> Result<Vec<u8>, String> {
    let mut cat = Command::default();
    cat.words = vec![Word::literal("cat"), Word::literal(file)];
    output_of(shell, &[cat])
}

/// A file that holds `contents` until it is dropped.
pub fn temporary_file(contents: &[u8]) -> Result<NamedTempFile, String> {
    let created =
        NamedTempFile::new().and_then(|file| std::fs::write(&file, contents).map(|()| file));
    created.map_err(temporary_file_error)
}

pub fn temporary_file_error(error: std::io::Error) -> String {
    format!("cannot write a temporary file: {}", describe_io_error(&error))
}

/// A pipeline that ends in FileCheck.
pub struct Probe<'a> {
    pub line: usize,
    /// The commands before FileCheck. There are none if it reads a file.
    pub producer: &'a [Command],
    pub checker: &'a Command,
    pub prefixes: Vec<String>,
    /// Where `not` stands before FileCheck.
    pub negation: Option<usize>,
}

impl<'a> Probe<'a> {
    pub fn new(line: usize, pipeline: &'a Pipeline) -> Option<Self> {
        let (checker, producer) = pipeline.commands.split_last()?;
        let words = words(checker);
        let (lead, arguments) = words.split_at(arguments_of("FileCheck", checker)?);
        let negation = lead.iter().position(|word| word == "!" || is_build_of("not", word));
        Some(Self { line, producer, checker, prefixes: check_prefixes(arguments), negation })
    }

    /// Whether FileCheck forgets variables at each label, unless their names start with `$`.
    pub fn has_variable_scope(&self) -> bool {
        let is_flag = |word: &String| {
            let flag = word.trim_start_matches('-').strip_prefix("enable-var-scope");
            flag.is_some_and(|value| !matches!(value, "=0" | "=false"))
        };
        words(self.checker).iter().any(is_flag)
    }

    /// The file that FileCheck reads in place of a pipe.
    pub fn input_file(&self) -> Option<String> {
        let named = listed(words(self.checker).iter().map(String::as_str), "input-file").pop();
        named.or_else(|| redirected_input(self.checker))
    }

    /// FileCheck's words, without those that name its input.
    fn words_without_input(&self) -> Vec<Word> {
        let (mut kept, mut words) = (Vec::new(), self.checker.words.iter());
        while let Some(word) = words.next() {
            match word.to_string().trim_start_matches('-').strip_prefix("input-file") {
                Some("") => _ = words.next(),
                Some(_) => {}
                None => kept.push(word.clone()),
            }
        }
        kept
    }

    /// Whether this expects the checks in `test` to pass.
    pub fn asserts(&self, test: &Path) -> bool {
        self.negation.is_none() && self.words_without_input().iter().any(|word| names(word, test))
    }

    /// Runs the producer, and returns what FileCheck would read.
    pub fn input(&self, shell: &mut Shell) -> Result<Vec<u8>, String> {
        let piped = match self.producer {
            [] => Vec::new(),
            commands => output_of(shell, commands)?,
        };
        self.input_file().map_or(Ok(piped), |file| read(shell, &file))
    }

    /// Runs FileCheck on `input`, with the file `checks` in place of `test`.
    pub fn check(
        &self,
        shell: &mut Shell,
        test: &Path,
        checks: &Path,
        input: &[u8],
    ) -> Result<Output, String> {
        let file = temporary_file(input)?;
        let mut command = self.checker.clone();
        command.redirects.clear();
        command.words = self.words_without_input();
        for word in command.words.iter_mut().filter(|word| names(word, test)) {
            *word = Word::literal(escape_os(checks));
        }
        command.words.push(Word::literal(format!("--input-file={}", file.path().display())));
        shell.capture(&[command]).map_err(|error| error.to_string())
    }
}

/// Whether `word` is a path to `file`.
pub fn names(word: &Word, file: &Path) -> bool {
    word.text()
        .map(|text| PathBuf::from(unescape_os(text)))
        .filter(|path| path.is_absolute())
        .is_some_and(|path| {
            path == file
                || path.canonicalize().is_ok_and(|real| file.canonicalize().ok() == Some(real))
        })
}
