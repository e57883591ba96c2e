//! FileCheck's flags.
//!
//! One table gives both the parser and clap's help and completions. The parser is not clap's
//! because tests match on LLVM's complaints, and because building a `clap::Command` would take
//! longer than most checks do.

use std::path::PathBuf;

use clap::{Arg, ArgAction, Command};
use corolit_tool::Invocation;

use super::words::{os_string, words};
use crate::Options;
use crate::matcher::Verbosity;
use crate::report::dump::Filter;

/// When to dump the input. Of several requests the greatest wins.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Dump {
    Never,
    Fail,
    Always,
    Help,
}

#[derive(Default)]
pub(super) struct Flags {
    pub options: Options,
    pub check_file: Option<PathBuf>,
    pub input_file: Option<PathBuf>,
    pub allow_empty: bool,
    pub color: Option<bool>,
    pub dump: Option<Dump>,
    pub dump_filter: Option<Filter>,
    pub dump_context: Option<usize>,
    pub help: bool,
    pub version: bool,
    verbose: bool,
    very_verbose: bool,
}

enum Action {
    Switch(fn(&mut Flags) -> &mut bool),
    /// The name of the value in help, and what to do with the value.
    Store(&'static str, fn(&mut Flags, &[u8])),
    Parse(&'static str, fn(&mut Flags, &str) -> Result<(), String>),
}
use Action::{Parse, Store, Switch};

/// The name, the help (none for a hidden flag) and the action of each flag.
#[rustfmt::skip]
const FLAGS: &[(&str, &str, Action)] = &[
    ("check-prefix", "Use this prefix in place of CHECK; may be repeated",
        Store("PREFIX", |f, value| f.options.check_prefixes.push(lossy(value)))),
    ("check-prefixes", "Use these comma-separated prefixes",
        Store("PREFIXES", |f, value| f.options.check_prefixes.extend(list(value)))),
    ("comment-prefixes", "Use these comment prefixes in place of COM and RUN",
        Store("PREFIXES", |f, value| f.options.comment_prefixes.extend(list(value)))),
    ("input-file", "Check this file in place of standard input",
        Store("FILE", |f, value| f.input_file = Some(os_string(value).into()))),
    ("implicit-check-not", "Forbid this pattern wherever no positive check matches",
        Store("PATTERN", |f, value| f.options.implicit_check_not.push(value.to_vec()))),
    ("D", "Define a string variable, or with #NAME=EXPRESSION a numeric one",
        Store("NAME=VALUE", |f, value| f.options.defines.push(value.to_vec()))),
    ("allow-empty", "Accept an empty input", Switch(|f| &mut f.allow_empty)),
    ("allow-unused-prefixes", "Accept a prefix that no directive uses",
        Switch(|f| &mut f.options.allow_unused_prefixes)),
    ("allow-deprecated-dag-overlap", "Let the matches of one CHECK-DAG group overlap",
        Switch(|f| &mut f.options.allow_deprecated_dag_overlap)),
    ("enable-var-scope", "At each CHECK-LABEL, forget the variables that do not start with $",
        Switch(|f| &mut f.options.enable_var_scope)),
    ("ignore-case", "Match ASCII letters in either case", Switch(|f| &mut f.options.ignore_case)),
    ("match-full-lines", "Make each positive match cover a whole line",
        Switch(|f| &mut f.options.match_full_lines)),
    ("strict-whitespace", "Match spaces and tabs as written",
        Switch(|f| &mut f.options.strict_whitespace)),
    ("dump-input", "When to print the annotated input: always, fail, never, or help for a legend",
        Parse("WHEN", Flags::set_dump)),
    ("dump-input-filter", "Which lines to print: all, annotation-full, annotation or error",
        Parse("LINES", Flags::set_dump_filter)),
    ("dump-input-context", "How many lines to print around those [default: 5]",
        Parse("N", Flags::set_dump_context)),
    ("color", "Use colors even without a terminal", Switch(|f| f.color.insert(true))),
    ("v", "Report matches too", Switch(|f| &mut f.verbose)),
    ("vv", "Report matches, discarded matches and absent CHECK-NOT patterns",
        Switch(|f| &mut f.very_verbose)),
    ("version", "Print the version", Switch(|f| &mut f.version)),
    ("help", "", Switch(|f| &mut f.help)),
    ("h", "", Switch(|f| &mut f.help)),
    ("help-hidden", "", Switch(|f| &mut f.help)),
    ("help-list", "", Switch(|f| &mut f.help)),
    ("help-list-hidden", "", Switch(|f| &mut f.help)),
];

/// The flags of the tool, for help and shell completions.
pub fn command() -> Command {
    let args = FLAGS.iter().filter(|(_, help, _)| !help.is_empty()).map(|(name, help, action)| {
        let arg = match name.as_bytes() {
            [letter] => Arg::new(name).short(char::from(*letter)),
            _ => Arg::new(name).long(name),
        };
        match action {
            Switch(_) => arg.help(help).action(ArgAction::SetTrue),
            Store(value, _) | Parse(value, _) => {
                arg.help(help).value_name(value).action(ArgAction::Append)
            }
        }
    });
    Command::new("filecheck")
        .about("Match the CHECK lines of a file against an input")
        .arg(Arg::new("check-file").required(true).help("The file that holds the CHECK lines"))
        .args(args)
        .after_help(
            "Flags are read from FILECHECK_OPTS too.\n\n\
             Example:\n  corolit opt -S -passes=coro-split test.ll | corolit filecheck test.ll",
        )
}

impl Flags {
    /// The flags, or else a complaint about each bad one.
    pub fn parse(invocation: &Invocation<'_>) -> Result<Self, String> {
        let tool = &invocation.name;
        let words = words(invocation).map_err(|cause| format!("{tool}: {cause}\n"))?;
        let mut words = words.iter().map(Vec::as_slice);
        let (mut flags, mut complaints, mut files) = (Self::default(), String::new(), Vec::new());
        while let Some(word) = words.next() {
            match word {
                b"--" => files.extend(words.by_ref()),
                [b'-', _, ..] => {
                    if let Err(complaint) = flags.apply(word, &mut words, tool) {
                        complaints += &format!("{tool}: {complaint}\n");
                    }
                }
                _ => files.push(word),
            }
        }
        if files.len() > 1 {
            complaints += &format!(
                "{tool}: Too many positional arguments specified!\n\
                 Can specify at most 1 positional arguments: See: {tool} --help\n"
            );
        }
        flags.check_file = files.pop().filter(|it| !it.is_empty()).map(|it| os_string(it).into());
        if complaints.is_empty() || flags.help || flags.version {
            Ok(flags)
        } else {
            Err(complaints)
        }
    }

    fn apply<'a>(
        &mut self,
        word: &'a [u8],
        following: &mut impl Iterator<Item = &'a [u8]>,
        tool: &str,
    ) -> Result<(), String> {
        let flag = word.strip_prefix(b"--").unwrap_or(&word[1..]);
        let (name, value) = match (flag, memchr::memchr(b'=', flag)) {
            ([b'D', _, ..], _) => (&flag[..1], Some(&flag[1..])),
            (_, Some(equals)) => (&flag[..equals], Some(&flag[equals + 1..])),
            (_, None) => (flag, None),
        };
        let Some((name, _, action)) = FLAGS.iter().find(|(known, ..)| known.as_bytes() == name)
        else {
            return Err(format!(
                "Unknown command line argument '{}'.  Try: '{tool} --help'",
                lossy(word)
            ));
        };
        let mut required = || {
            let separate = || if *name == "D" { None } else { following.next() };
            value.or_else(separate).ok_or_else(|| "requires a value!".to_owned())
        };
        let result = match action {
            Switch(field) => boolean(value).map(|value| *field(self) = value),
            Store(_, store) => required().map(|value| store(self, value)),
            Parse(_, parse) => required().and_then(|value| parse(self, &lossy(value))),
        };
        let dashes = if name.len() == 1 { "-" } else { "--" };
        result.map_err(|cause| format!("for the {dashes}{name} option: {cause}"))
    }

    fn set_dump(&mut self, value: &str) -> Result<(), String> {
        self.dump = self.dump.max(Some(match value {
            "never" => Dump::Never,
            "fail" => Dump::Fail,
            "always" => Dump::Always,
            "help" => Dump::Help,
            _ => return Err(unknown_value(value)),
        }));
        Ok(())
    }

    fn set_dump_filter(&mut self, value: &str) -> Result<(), String> {
        self.dump_filter = self.dump_filter.max(Some(match value {
            "error" => Filter::Error,
            "annotation" => Filter::Annotation,
            "annotation-full" => Filter::AnnotationFull,
            "all" => Filter::All,
            _ => return Err(unknown_value(value)),
        }));
        Ok(())
    }

    fn set_dump_context(&mut self, value: &str) -> Result<(), String> {
        let lines = value.parse::<u32>().ok().filter(|_| !value.starts_with('+'));
        let lines = lines.ok_or_else(|| format!("'{value}' value invalid for uint argument!"))?;
        self.dump_context = self.dump_context.max(Some(lines as usize));
        Ok(())
    }

    pub fn verbosity(&self) -> Verbosity {
        match (self.very_verbose, self.verbose) {
            (true, _) => Verbosity::Everything,
            (false, true) => Verbosity::Matches,
            (false, false) => Verbosity::Failures,
        }
    }

    pub fn asks_for_llvm_format(&self) -> bool {
        let shapes_dump = self.dump_filter.is_some() || self.dump_context.is_some();
        self.dump.is_some() || shapes_dump || self.verbosity() > Verbosity::Failures
    }
}

fn boolean(value: Option<&[u8]>) -> Result<bool, String> {
    match value.unwrap_or_default() {
        b"" | b"1" | b"true" | b"True" | b"TRUE" => Ok(true),
        b"0" | b"false" | b"False" | b"FALSE" => Ok(false),
        other => {
            Err(format!("'{}' is invalid value for boolean argument! Try 0 or 1", lossy(other)))
        }
    }
}

fn unknown_value(value: &str) -> String {
    format!("Cannot find option named '{value}'!")
}

fn lossy(value: &[u8]) -> String {
    String::from_utf8_lossy(value).into_owned()
}

fn list(value: &[u8]) -> impl Iterator<Item = String> {
    value.split(|&byte| byte == b',').map(lossy)
}
