//! The flags that shape generated checks.
//!
//! Settings come in layers: the command line, the header's `UTC_ARGS`, then any in mid-file.

mod filters;
mod header;
mod words;

use clap::{ArgAction, Args, Parser, ValueEnum};

pub use filters::Filter;
use filters::Filters;
pub use header::{COROLIT, Header, SCRIPT};
pub use words::words;

/// The newest format of checks that we can write.
const LATEST_VERSION: u32 = 7;
/// The format of a new test, as in LLVM's script.
const DEFAULT_VERSION: u32 = 6;
const ARGS_KEY: &str = "UTC_ARGS:";

/// Which module-level definitions get checks.
#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
pub enum Globals {
    /// No definition.
    None,
    /// The metadata that checked functions refer to.
    Smart,
    /// Variables, attribute groups and metadata.
    All,
}

/// One layer of settings, or several laid over each other.
#[derive(Args, Clone, Debug, Default)]
#[command(about = None, long_about = None)]
pub struct Settings {
    /// The tool whose RUN lines give the output [default: opt]
    #[arg(long, value_name = "NAME")]
    pub tool: Option<String>,
    /// Update this function alone
    #[arg(long, value_name = "NAME")]
    pub function: Option<String>,
    /// Match value names literally
    #[arg(short, long)]
    pub preserve_names: bool,
    /// Check arguments too (always, from version 2)
    #[arg(long)]
    pub function_signature: bool,
    /// Leave out attribute groups at the ends of lines
    #[arg(long)]
    pub scrub_attributes: bool,
    /// Check the "Function Attrs" comments
    #[arg(long)]
    pub check_attributes: bool,
    /// Check module-level definitions [default: smart from version 4, else none]
    #[arg(long, num_args = 0..=1, default_missing_value = "all", value_name = "WHICH")]
    pub check_globals: Option<Globals>,
    /// Name variables afresh, ignoring the existing checks
    #[arg(long)]
    pub reset_variable_names: bool,
    #[command(flatten)]
    pub filters: Filters,
    /// Check every function of the output, at the end of the file
    #[arg(long)]
    pub include_generated_funcs: bool,
    /// Check the layout of coroutine frames (not in LLVM's script)
    #[arg(long)]
    pub check_frame_types: bool,
    /// Check each line of any output (not in LLVM's script)
    #[arg(long)]
    pub generic: bool,
    /// Generate checks from here on
    #[arg(long, overrides_with = "disable")]
    enable: bool,
    /// Leave the file alone from here on
    #[arg(long)]
    pub disable: bool,
    /// Write text that matches a regex as that regex
    #[arg(long, num_args = 1.., action = ArgAction::Set, value_name = "REGEX")]
    pub replace_value_regex: Vec<String>,
    /// Put this before names like %tmp1, which would clash with that of %1
    #[arg(long, value_name = "PREFIX")]
    pub prefix_filecheck_ir_name: Option<String>,
    /// Check only the globals with such a name
    #[arg(long, num_args = 1.., action = ArgAction::Set, value_name = "REGEX")]
    pub global_value_regex: Vec<String>,
    /// Write the integers of globals with such a name in hexadecimal
    #[arg(long, num_args = 1.., action = ArgAction::Set, value_name = "REGEX")]
    pub global_hex_value_regex: Vec<String>,
    /// Do not list the prefixes that got no checks
    #[arg(long)]
    pub no_generate_body_for_unused_prefixes: bool,
    /// The format of the checks [default: 6 for a new test]
    #[arg(id = "format", long = "version", value_name = "1..7")]
    pub version: Option<u32>,
}

/// What `UTC_ARGS` may hold. Old releases of LLVM's script also stored flags there that shape
/// nothing. Those are dropped.
#[derive(Parser)]
#[command(no_binary_name = true, args_override_self = true, infer_long_args = true)]
struct StoredFlags {
    #[command(flatten)]
    settings: Settings,
    #[arg(long = "force-update", aliases = ["update-only", "verbose"], short = 'u', short_alias = 'v')]
    _ignored_switch: bool,
    #[arg(long = "opt-binary", alias = "tool-binary")]
    _ignored_program: Option<String>,
}

impl Settings {
    /// The format of the checks.
    pub fn version(&self) -> u32 {
        self.version.unwrap_or(1)
    }

    /// The tool whose RUN lines count.
    pub fn tool(&self) -> &str {
        self.tool.as_deref().unwrap_or("opt")
    }

    /// Whether labels cover the arguments.
    pub fn checks_signature(&self) -> bool {
        self.function_signature || self.version() >= 2
    }

    /// Which module-level definitions get checks.
    pub fn globals(&self) -> Globals {
        self.check_globals.unwrap_or(self.default_globals())
    }

    fn default_globals(&self) -> Globals {
        if self.version() >= 4 { Globals::Smart } else { Globals::None }
    }

    /// These settings under those in a test's header, if it has one.
    pub fn under(&self, header: Option<Header<'_>>) -> Result<Self, String> {
        let mut settings = self.clone();
        if header.is_none() {
            settings.version.get_or_insert(DEFAULT_VERSION);
        }
        settings.apply_line(header.map_or("", |header| header.line))?;
        Ok(settings)
    }

    /// Lays the `UTC_ARGS` of a line, if it has any, over these settings.
    pub fn apply_line(&mut self, line: &str) -> Result<(), String> {
        if let Some((_, flags)) = line.split_once(ARGS_KEY) {
            let layer = StoredFlags::try_parse_from(words(flags)).map_err(|error| {
                let text = error.to_string();
                let cause = text.lines().next().unwrap_or_default().trim_start_matches("error: ");
                format!("bad UTC_ARGS: {cause}")
            })?;
            self.overlay(layer.settings);
        }
        match self.version() {
            1..=LATEST_VERSION => Ok(()),
            other => Err(format!("--version {other} is not one of 1 to {LATEST_VERSION}")),
        }
    }

    fn overlay(&mut self, top: Self) {
        self.tool = top.tool.or(self.tool.take());
        self.function = top.function.or(self.function.take());
        self.check_globals = top.check_globals.or(self.check_globals);
        self.version = top.version.or(self.version);
        self.prefix_filecheck_ir_name =
            top.prefix_filecheck_ir_name.or(self.prefix_filecheck_ir_name.take());
        self.preserve_names |= top.preserve_names;
        self.function_signature |= top.function_signature;
        self.scrub_attributes |= top.scrub_attributes;
        self.check_attributes |= top.check_attributes;
        self.reset_variable_names |= top.reset_variable_names;
        self.include_generated_funcs |= top.include_generated_funcs;
        self.check_frame_types |= top.check_frame_types;
        self.generic |= top.generic;
        self.no_generate_body_for_unused_prefixes |= top.no_generate_body_for_unused_prefixes;
        self.disable = top.disable || (self.disable && !top.enable);
        self.filters.0.extend(top.filters.0);
        for (list, top) in [
            (&mut self.replace_value_regex, top.replace_value_regex),
            (&mut self.global_value_regex, top.global_value_regex),
            (&mut self.global_hex_value_regex, top.global_hex_value_regex),
        ] {
            if !top.is_empty() {
                *list = top;
            }
        }
    }
}
