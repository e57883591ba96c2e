//! FileCheck's flags.
//!
//! One table gives both the flags and clap's help and completions. clap does not parse them,
//! because tests match on LLVM's complaints, and because building a `clap::Command` would take
//! longer than most checks do.

use std::ffi::OsStr;
use std::path::PathBuf;

use clap::{Arg, ArgAction, Command};
use corolit_tool::{
    Argument, Arity, Invocation, expand_response_files, llvm_arguments, split_words,
};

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
    Store(&'static str, fn(&mut Flags, &OsStr)),
    Parse(&'static str, fn(&mut Flags, &str) -> Result<(), String>),
}
use Action::{Parse, Store, Switch};

/// A flag's name, its help (none if it is hidden), and its action.
type Flag = (&'static str, &'static str, Action);

#[rustfmt::skip]
const FLAGS: &[Flag] = &[
    ("check-prefix", "Use this prefix in place of CHECK; may be repeated",
        Store("PREFIX", |f, value| f.options.check_prefixes.push(lossy(value)))),
    ("check-prefixes", "Use these comma-separated prefixes",
        Store("PREFIXES", |f, value| f.options.check_prefixes.extend(list(value)))),
    ("comment-prefixes", "Use these comment prefixes in place of COM and RUN",
        Store("PREFIXES", |f, value| f.options.comment_prefixes.extend(list(value)))),
    ("input-file", "Check this file in place of standard input",
        Store("FILE", |f, value| f.input_file = Some(value.into()))),
    ("implicit-check-not", "Forbid this pattern wherever no positive check matches",
        Store("PATTERN", |f, value| f.options.implicit_check_not.push(value.as_encoded_bytes().to_vec()))),
    ("D", "Define a string variable, or with #NAME=EXPRESSION a numeric one",
        Store("NAME=VALUE", |f, value| f.options.defines.push(value.as_encoded_bytes().to_vec()))),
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
        let options = invocation.env.get("FILECHECK_OPTS").unwrap_or_default();
        let mut words = split_words(options.as_encoded_bytes());
        words.extend_from_slice(&invocation.args);
        let words = expand_response_files(words, &invocation.cwd)
            .map_err(|cause| format!("{tool}: {cause}\n"))?;
        let (mut flags, mut complaints, mut files) = (Self::default(), String::new(), Vec::new());
        for argument in llvm_arguments(&words, find) {
            if let Argument::Positional(file) = argument {
                files.push(file);
            } else if let Err(complaint) = flags.apply(argument, tool) {
                complaints += &format!("{tool}: {complaint}\n");
            }
        }
        if files.len() > 1 {
            complaints += &format!(
                "{tool}: Too many positional arguments specified!\n\
                 Can specify at most 1 positional arguments: See: {tool} --help\n"
            );
        }
        flags.check_file = files.pop().filter(|it| !it.is_empty()).map(PathBuf::from);
        if complaints.is_empty() || flags.help || flags.version {
            Ok(flags)
        } else {
            Err(complaints)
        }
    }

    fn apply(&mut self, argument: Argument<'_, &Flag>, tool: &str) -> Result<(), String> {
        let complaint = |name: &str, cause: String| {
            let dashes = if name.len() == 1 { "-" } else { "--" };
            format!("for the {dashes}{name} option: {cause}")
        };
        match argument {
            Argument::Switch((_, _, Switch(field)), is_on) => *field(self) = is_on,
            Argument::Value((_, _, Store(_, store)), value) => store(self, value),
            Argument::Value((name, _, Parse(_, parse)), value) => {
                parse(self, &lossy(value)).map_err(|cause| complaint(name, cause))?;
            }
            Argument::Misused((name, ..), cause) => return Err(complaint(name, cause)),
            Argument::Unknown(word) => {
                let word = word.display();
                return Err(format!(
                    "Unknown command line argument '{word}'.  Try: '{tool} --help'"
                ));
            }
            _ => unreachable!("a flag is read with the arity of its action"),
        }
        Ok(())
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

fn find(name: &str) -> Option<(&'static Flag, Arity)> {
    let flag = FLAGS.iter().find(|(known, ..)| *known == name)?;
    let arity = match flag {
        (_, _, Switch(_)) => Arity::Switch,
        ("D", ..) => Arity::Prefix,
        _ => Arity::Value,
    };
    Some((flag, arity))
}

fn unknown_value(value: &str) -> String {
    format!("Cannot find option named '{value}'!")
}

fn lossy(value: &OsStr) -> String {
    value.to_string_lossy().into_owned()
}

fn list(value: &OsStr) -> Vec<String> {
    value.to_string_lossy().split(',').map(str::to_owned).collect()
}
