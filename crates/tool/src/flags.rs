//! Command-line flags, in the usual style and in LLVM's.

use std::ffi::OsString;

use clap::{Arg, ArgAction, Command, Parser};

use crate::{Invocation, Status};

impl Invocation<'_> {
    /// Parses the arguments. After help or an error has been printed, the result is the status
    /// to exit with: 0, or `usage_status`.
    pub fn parse_flags<Flags: Parser>(&mut self, usage_status: Status) -> Result<Flags, Status> {
        self.parse_with(Flags::command(), self.args.clone(), usage_status)
    }

    /// Like [`Self::parse_flags`], but as in LLVM's tools a long flag may have a single dash.
    pub fn parse_llvm_flags<Flags: Parser>(
        &mut self,
        usage_status: Status,
    ) -> Result<Flags, Status> {
        let command = Flags::command();
        let args = with_double_dashes(&command, &self.args);
        self.parse_with(command, args, usage_status)
    }

    fn parse_with<Flags: Parser>(
        &mut self,
        command: Command,
        args: Vec<OsString>,
        usage_status: Status,
    ) -> Result<Flags, Status> {
        let matches = with_version(command)
            .no_binary_name(true)
            .bin_name(&self.name)
            .try_get_matches_from(args);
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

/// Respells `-flag` as `--flag` where it names a long flag, and is not the value of another.
fn with_double_dashes(command: &Command, args: &[OsString]) -> Vec<OsString> {
    let find = |name: &str| {
        command.get_arguments().find(|flag| {
            flag.get_long() == Some(name)
                || flag.get_all_aliases().is_some_and(|aliases| aliases.contains(&name))
                || flag.get_short().is_some_and(|short| name.chars().eq([short]))
        })
    };
    let mut respelled = Vec::with_capacity(args.len());
    let mut args = args.iter();
    while let Some(arg) = args.next() {
        let text = arg.to_string_lossy();
        let Some(flag) = text.strip_prefix('-').filter(|_| text != "--") else {
            respelled.push(arg.clone());
            if text == "--" {
                respelled.extend(args.by_ref().cloned());
            }
            continue;
        };
        let name = flag.trim_start_matches('-').split('=').next().unwrap_or_default();
        let known = find(name);
        let is_long = name.len() > 1 && (known.is_some() || matches!(name, "help" | "version"));
        let mut word = OsString::from(if is_long && !flag.starts_with('-') { "-" } else { "" });
        word.push(arg);
        respelled.push(word);
        let wants_value = known
            .is_some_and(|flag| flag.get_action().takes_values() && !flag.is_require_equals_set());
        if wants_value && !flag.contains('=') {
            respelled.extend(args.next().cloned());
        }
    }
    respelled
}

#[cfg(test)]
mod tests {
    use super::*;
    use clap::CommandFactory;

    #[derive(Parser)]
    struct Flags {
        #[arg(long)]
        passes: Option<String>,
        #[arg(long)]
        quiet: bool,
        #[arg(short)]
        output: Option<String>,
    }

    fn respell(line: &str) -> String {
        let args: Vec<OsString> = line.split(' ').map(OsString::from).collect();
        with_double_dashes(&Flags::command(), &args).join(" ".as_ref()).into_string().unwrap()
    }

    #[test]
    fn long_flags_may_have_one_dash() {
        assert_eq!(respell("-passes=dce -quiet --quiet -"), "--passes=dce --quiet --quiet -");
    }

    #[test]
    fn values_are_left_alone() {
        assert_eq!(respell("-passes -quiet -o -quiet"), "--passes -quiet -o -quiet");
        assert_eq!(respell("-- -quiet"), "-- -quiet");
    }
}
