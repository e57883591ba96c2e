//! Command-line flags, in the usual style and in LLVM's.

use std::ffi::{OsStr, OsString};

use clap::{Arg, ArgAction, Command, Parser};

use crate::{Argument, Arity, Invocation, Status, expand_response_files, llvm_arguments};

impl Invocation<'_> {
    /// Parses the arguments. After help or an error has been printed, the result is the status
    /// to exit with: 0, or `usage_status`.
    pub fn parse_flags<Flags: Parser>(&mut self, usage_status: Status) -> Result<Flags, Status> {
        self.parse_with(with_version(Flags::command()), self.args.clone(), usage_status)
    }

    /// Like [`Self::parse_flags`], in the grammar of [`llvm_arguments`], and with `@FILE`.
    /// Of a flag that is repeated, and is no list, the last counts.
    pub fn parse_llvm_flags<Flags: Parser>(
        &mut self,
        usage_status: Status,
    ) -> Result<Flags, Status> {
        let command = with_version(Flags::command()).args_override_self(true);
        let args = expand_response_files(self.args.clone(), &self.cwd)
            .and_then(|words| respell_for_clap(&command, &words))
            .map_err(|cause| self.fail(usage_status, cause))?;
        self.parse_with(command, args, usage_status)
    }

    fn parse_with<Flags: Parser>(
        &mut self,
        command: Command,
        args: Vec<OsString>,
        usage_status: Status,
    ) -> Result<Flags, Status> {
        let matches = command.no_binary_name(true).bin_name(&self.name).try_get_matches_from(args);
        matches
            .and_then(|mut matches| Flags::from_arg_matches_mut(&mut matches))
            .map_err(|error| self.explain_usage(&error, usage_status))
    }
}

/// Gives a tool the program's `--version`, unless it has a flag of that name.
fn with_version(command: Command) -> Command {
    let is_taken = |flag: &Arg| flag.get_id() == "version" || flag.get_long() == Some("version");
    if command.get_version().is_some() || command.get_arguments().any(is_taken) {
        return command;
    }
    let flag = Arg::new("version").long("version").action(ArgAction::Version).help("Print version");
    command
        .display_name("corolit")
        .version(env!("CARGO_PKG_VERSION"))
        .disable_version_flag(true)
        .arg(flag)
}

/// The same command line as clap reads it: `--flag=value`, and no switch that is turned off.
fn respell_for_clap(command: &Command, words: &[OsString]) -> Result<Vec<OsString>, String> {
    let (words, passed_on) = words.split_at(start_of_trailing_arguments(command, words));
    let mut flags: Vec<OsString> = Vec::with_capacity(words.len());
    let mut positionals = vec![OsString::from("--")];
    for argument in llvm_arguments(words, |name| find_flag(command, name)) {
        match argument {
            Argument::Positional(word) => positionals.push(word.into()),
            Argument::Switch(flag, true) => flags.push(flag.into()),
            Argument::Switch(flag, false) => flags.retain(|earlier| *earlier != *flag),
            Argument::Value(flag, value) => {
                flags.push(OsString::from_iter([OsStr::new(&flag), OsStr::new("="), value]));
            }
            Argument::Misused(flag, cause) => {
                return Err(format!("for the {flag} option: {cause}"));
            }
            // With two dashes clap suggests a name, and does not take `-opaque` for `-o paque`.
            Argument::Unknown(word) if word.len() > 2 && word.as_encoded_bytes()[1] != b'-' => {
                flags.push(OsString::from_iter([OsStr::new("-"), word]));
            }
            Argument::Unknown(word) => flags.push(word.into()),
        }
    }
    Ok([&flags, &positionals, passed_on].concat())
}

/// Where the words start that the tool passes on to a program, as `lli` does, if it has any.
fn start_of_trailing_arguments(command: &Command, words: &[OsString]) -> usize {
    let Some(own) = command.get_positionals().position(Arg::is_trailing_var_arg_set) else {
        return words.len();
    };
    let has_begun = |&last: &usize| {
        let arguments = llvm_arguments(&words[..=last], |name| find_flag(command, name));
        let is_operand = |it: &&_| matches!(it, Argument::Positional(_) | Argument::Unknown(_));
        arguments.iter().filter(is_operand).count() > own
    };
    (0..words.len()).find(has_begun).unwrap_or(words.len())
}

/// The spelling that clap knows the flag `name` by, and how it takes its value.
fn find_flag(command: &Command, name: &str) -> Option<(String, Arity)> {
    if matches!(name, "help" | "version") {
        return Some((format!("--{name}"), Arity::Switch));
    }
    let is_short = |flag: &Arg| flag.get_short().is_some_and(|short| name.chars().eq([short]));
    let flag = command.get_arguments().find(|flag| {
        flag.get_long() == Some(name)
            || flag.get_all_aliases().is_some_and(|aliases| aliases.contains(&name))
            || is_short(flag)
    })?;
    let arity = if !flag.get_action().takes_values() {
        Arity::Switch
    } else if flag.is_require_equals_set() {
        Arity::OptionalValue
    } else if is_short(flag) && name.starts_with(char::is_uppercase) {
        // As in `-O2` and `-DNAME`.
        Arity::Prefix
    } else {
        Arity::Value
    };
    let spelling = flag.get_long().map_or_else(|| format!("-{name}"), |long| format!("--{long}"));
    Some((spelling, arity))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[derive(Debug, Default, Parser, PartialEq)]
    struct Flags {
        #[arg(long)]
        passes: Option<String>,
        #[arg(long)]
        quiet: bool,
        #[arg(short)]
        output: Option<String>,
        #[arg(short = 'O')]
        level: Option<String>,
        file: Option<String>,
        #[arg(trailing_var_arg = true, allow_hyphen_values = true)]
        rest: Vec<String>,
    }

    fn parse(line: &str) -> Option<Flags> {
        Invocation::new("tool", line.split(' ')).parse_llvm_flags(1).ok()
    }

    #[test]
    fn flags_have_one_dash_or_two() {
        let flags = parse("-passes=dce -quiet --quiet -O2 -").unwrap();
        assert_eq!((flags.passes.unwrap(), flags.level.unwrap()), ("dce".into(), "2".into()));
        assert_eq!((flags.quiet, flags.file.unwrap()), (true, "-".into()));
        assert_eq!(parse("-opaque"), None);
    }

    #[test]
    fn switches_take_a_truth_value() {
        assert!(parse("-quiet=true").unwrap().quiet);
        assert!(!parse("--quiet -quiet=0").unwrap().quiet);
        assert_eq!(parse("-quiet=maybe"), None);
    }

    #[test]
    fn values_and_trailing_arguments_are_left_alone() {
        let flags = parse("-passes -quiet -o -quiet file -x -quiet").unwrap();
        assert_eq!([flags.passes.unwrap(), flags.output.unwrap()], ["-quiet", "-quiet"]);
        assert_eq!((flags.quiet, flags.rest), (false, vec!["-x".into(), "-quiet".into()]));
    }

    #[test]
    fn a_response_file_holds_words() {
        let folder = tempfile::tempdir().unwrap();
        let file = folder.path().join("flags");
        std::fs::write(&file, "\u{feff}-quiet\r\n-passes 'a b'\r\n").unwrap();
        let flags = parse(&format!("@{} @absent", file.display())).unwrap();
        assert_eq!((flags.quiet, flags.passes.unwrap()), (true, "a b".into()));
        assert_eq!(flags.file.unwrap(), "@absent");

        std::fs::write(&file, format!("@{}", file.display())).unwrap();
        assert_eq!(parse(&format!("@{}", file.display())), None);
    }
}
