//! The runner's flags.

mod sources;

use std::ffi::OsString;
use std::num::NonZeroUsize;
use std::path::PathBuf;

use clap::{Args, Parser, ValueEnum};
use serde::Serialize;

/// A release of lit, for what has changed between them.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, ValueEnum)]
pub(crate) enum Release {
    /// Has %T, and the feature `shell`
    #[value(name = "21")]
    Lit21,
    /// Lets a run pass with an unexpected pass
    #[default]
    #[value(name = "22")]
    Lit22,
    /// Gives formats a fifth value from the functions that run a script
    #[value(name = "23")]
    Lit23,
}

impl Release {
    pub fn version(self) -> [u32; 3] {
        match self {
            Self::Lit21 => [21, 1, 8],
            Self::Lit22 => [22, 1, 8],
            Self::Lit23 => [23, 1, 8],
        }
    }
}

/// What the runner was called as.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Manner {
    /// `corolit lit`, which explains failures and passes no run that left tests out by accident.
    #[default]
    Own,
    /// `lit` or `llvm-lit`, which has lit's defaults and exit statuses.
    AsLit,
}

/// Find tests and run them in parallel
#[derive(Parser)]
#[command(
    name = "lit",
    version = concat!("22.1.8 (corolit ", env!("CARGO_PKG_VERSION"), ")"),
    args_override_self = true,
    infer_long_args = true,
    after_help = "Example:\n  corolit lit -sv test/ --filter=coro --timeout=60"
)]
pub struct Flags {
    /// A test, a folder of tests, or @FILE for the arguments in FILE
    #[arg(value_name = "TEST_PATH", required_unless_present = "within")]
    pub(crate) inputs: Vec<PathBuf>,
    /// How many tests to run at once [default: the number of cores]
    #[arg(short = 'j', long, visible_alias = "threads", value_name = "N")]
    pub(crate) workers: Option<NonZeroUsize>,
    /// Run the tests in DIR, and take each TEST_PATH for part of a test's name
    #[arg(long, value_name = "DIR")]
    pub(crate) within: Option<PathBuf>,
    /// Run again whenever a file of the suite, or a program on its PATH, changes
    #[arg(long)]
    pub(crate) watch: bool,
    /// Follow Bazel's test protocol: shards, filter, report file and temporary folder
    #[arg(long)]
    pub(crate) bazel: bool,
    #[command(flatten, next_help_heading = "Configuration")]
    pub(crate) config: ConfigFlags,
    #[command(flatten, next_help_heading = "Output")]
    pub(crate) output: OutputFlags,
    #[command(flatten, next_help_heading = "Execution")]
    pub(crate) execution: ExecutionFlags,
    #[command(flatten, next_help_heading = "Selection")]
    pub(crate) selection: SelectionFlags,
}

/// The runner's flags for finding a suite and running its commands, for other tools to take.
#[derive(Args, Clone)]
#[command(about = None, long_about = None, next_help_heading = "The suite, as for `corolit lit`")]
pub struct SessionFlags {
    /// How many tests to work on at once [default: the number of cores]
    #[arg(short = 'j', long, value_name = "N")]
    pub(crate) workers: Option<NonZeroUsize>,
    /// Stop a test's commands after this long. 0 is no limit
    #[arg(long, value_name = "SECONDS")]
    pub(crate) timeout: Option<u32>,
    #[command(flatten)]
    pub(crate) config: ConfigFlags,
}

#[derive(Clone, Parser)]
pub(crate) struct ConfigFlags {
    /// Follow this release of lit where releases differ
    #[arg(long, value_name = "RELEASE", default_value = "22")]
    pub lit_version: Release,
    /// What the names of configuration files start with
    #[arg(long, value_name = "NAME", default_value = "lit")]
    pub config_prefix: String,
    /// Define a parameter for Python configurations
    #[arg(short = 'D', long, value_name = "NAME=VAL")]
    pub param: Vec<String>,
    /// Use this build's configuration for tests that are named by their source paths
    #[arg(long, value_name = "FILE")]
    pub site_config: Vec<PathBuf>,
    /// Take parameters, and the build's suite for each source path, from this llvm-lit script
    #[arg(long, value_name = "SCRIPT")]
    pub llvm_lit: Option<PathBuf>,
    /// Run tests, and keep their temporary files, under DIR
    #[arg(long, value_name = "DIR")]
    pub exec_root: Option<PathBuf>,
    /// Search this folder for programs first
    #[arg(long)]
    pub path: Vec<PathBuf>,
    /// Start a process for each of corolit's own tools too
    #[arg(long)]
    pub isolate: bool,
    /// Run corolit's FileCheck, not, count and split-file in place of the suite's
    #[arg(long, conflicts_with = "isolate")]
    pub builtin_tools: bool,
    /// Start each outside program once, and fork it for each command (Linux)
    #[arg(long)]
    pub prefork: bool,
    /// Allow variables, $(...), backticks, groups and |& in a Python suite's internal shell
    #[arg(long)]
    pub shell_extensions: bool,
    /// Run programs under Valgrind
    #[arg(long)]
    pub vg: bool,
    /// Have Valgrind look for leaks
    #[arg(long)]
    pub vg_leak: bool,
    /// Pass ARG to Valgrind
    #[arg(long, value_name = "ARG", allow_hyphen_values = true)]
    pub vg_arg: Vec<String>,
    /// Give each test its own LLVM_PROFILE_FILE
    #[arg(long)]
    pub per_test_coverage: bool,
    /// The least severe message to print
    #[arg(long, value_name = "LEVEL", value_parser = ["error", "warning", "note"])]
    pub diagnostic_level: Option<String>,
    /// Say which Python configuration files are read
    #[arg(long)]
    pub debug: bool,
    /// Run each GoogleTest program in several shards (the default)
    #[arg(long, overrides_with = "no_gtest_sharding")]
    gtest_sharding: bool,
    /// Run each GoogleTest program as one test
    #[arg(long)]
    pub no_gtest_sharding: bool,
    // These two are copies, which a Python configuration can read.
    #[arg(skip)]
    pub execution: ExecutionFlags,
    #[arg(skip)]
    pub order: Order,
    #[arg(skip)]
    pub manner: Manner,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, ValueEnum)]
pub(crate) enum Which {
    Off,
    Failed,
    All,
}

#[derive(Args)]
pub(crate) struct OutputFlags {
    /// Which tests to show the commands and output of
    #[arg(long, value_name = "WHICH", overrides_with_all = ["verbose", "show_all"])]
    pub test_output: Option<Which>,
    /// Which tests to print a result line for
    #[arg(long, value_name = "WHICH")]
    pub print_result_after: Option<Which>,
    /// Leave the time and the counts of successes out of the summary
    #[arg(long, overrides_with = "no_terse_summary")]
    pub terse_summary: bool,
    /// Print the whole summary
    #[arg(long)]
    pub no_terse_summary: bool,
    /// Print only failures and a terse summary
    #[arg(short, long)]
    pub quiet: bool,
    /// Show a progress bar, and result lines only for failures
    #[arg(short, long)]
    pub succinct: bool,
    /// Show the output of tests that fail
    #[arg(short, long, alias = "echo-all-commands")]
    pub verbose: bool,
    /// Show the output of every test
    #[arg(short = 'a', long)]
    pub show_all: bool,
    /// In the summary, name tests by their paths from the current folder
    #[arg(short, long)]
    pub relative_paths: bool,
    /// Show a progress bar on a terminal
    #[arg(long, overrides_with = "no_progress_bar")]
    pub progress_bar: bool,
    /// Show no progress bar
    #[arg(long)]
    pub no_progress_bar: bool,
    /// Redraw the progress bar at most this often
    #[arg(long, value_name = "SECONDS")]
    pub min_output_interval: Option<f64>,
    /// List the tests that were excluded
    #[arg(long)]
    pub show_excluded: bool,
    /// List the tests that were skipped
    #[arg(long)]
    pub show_skipped: bool,
    /// List the tests that are unsupported
    #[arg(long)]
    pub show_unsupported: bool,
    /// List the tests that passed
    #[arg(long)]
    pub show_pass: bool,
    /// List the tests that passed on a retry
    #[arg(long)]
    pub show_flakypass: bool,
    /// List the tests that passed once they were updated
    #[arg(long)]
    pub show_fixed: bool,
    /// List the tests that failed as expected
    #[arg(long)]
    pub show_xfail: bool,
    /// List the tests that passed unexpectedly
    #[arg(long)]
    pub show_xpass: bool,
    /// Print the slowest tests, and a histogram of times
    #[arg(long, conflicts_with = "skip_test_time_recording")]
    pub time_tests: bool,
    /// Do not write .lit_test_times.txt
    #[arg(long)]
    pub skip_test_time_recording: bool,
    /// After a failure, print COMMAND and the test's name as the way to run it again
    #[arg(long, value_name = "COMMAND")]
    pub rerun_with: Option<String>,
    /// Print a GitHub Actions annotation for each failure
    #[arg(long)]
    pub github_annotations: bool,
    /// Write the results as JSON
    #[arg(short = 'o', long = "output", value_name = "PATH")]
    pub json_output: Option<PathBuf>,
    /// Write the results as JUnit XML
    #[arg(long, value_name = "PATH")]
    pub xunit_xml_output: Option<PathBuf>,
    /// Write the results as JSON for LUCI's ResultDB
    #[arg(long, value_name = "PATH")]
    pub resultdb_output: Option<PathBuf>,
    /// Write a timeline for Chrome's trace viewer
    #[arg(long, value_name = "PATH")]
    pub time_trace_output: Option<PathBuf>,
    /// Put only failures in report files
    #[arg(long)]
    pub report_failures_only: bool,
    /// Add a random part to the names of report files, and replace none
    #[arg(long)]
    pub use_unique_output_file_name: bool,
    /// List the suites, and run nothing
    #[arg(long)]
    pub show_suites: bool,
    /// List the tests, and run nothing
    #[arg(long)]
    pub show_tests: bool,
    /// List the features that tests name, and run nothing
    #[arg(long)]
    pub show_used_features: bool,
}

#[derive(Args, Clone, Default)]
pub(crate) struct ExecutionFlags {
    /// Take every supported test to pass
    #[arg(long)]
    pub no_execute: bool,
    /// Run only the RUN line at this line of each test
    #[arg(long, value_name = "LINE")]
    pub run_line: Option<usize>,
    /// Stop a test after this long. 0 is no limit
    #[arg(long, value_name = "SECONDS")]
    pub timeout: Option<u32>,
    /// Stop the run after this long
    #[arg(long, value_name = "SECONDS")]
    pub max_time: Option<u32>,
    /// Retry a failing test, unless it or its suite says how often
    #[arg(long, value_name = "N")]
    pub max_retries_per_test: Option<u32>,
    /// Stop the run after this many failures
    #[arg(long, value_name = "N")]
    pub max_failures: Option<NonZeroUsize>,
    /// Exit with 0 even if tests fail
    #[arg(long)]
    pub ignore_fail: bool,
    /// Update the tests that fail: with the suite's updaters, or by regenerating their CHECK lines
    #[arg(long, visible_alias = "bless")]
    pub update_tests: bool,
    /// Before updating any test, not only one with a coroutine, compare its behaviour
    #[arg(long, requires = "update_tests")]
    pub compare_behaviour: bool,
    /// Run `corolit lint` on the selected tests too
    #[arg(long)]
    pub lint: bool,
    /// Expect these tests to fail, with ; between them [env: LIT_XFAIL]
    #[arg(long, value_name = "LIST", value_delimiter = ';', action = clap::ArgAction::Set)]
    pub xfail: Vec<String>,
    /// Expect these tests to pass, whatever they say [env: LIT_XFAIL_NOT]
    #[arg(long, value_name = "LIST", value_delimiter = ';', action = clap::ArgAction::Set)]
    pub xfail_not: Vec<String>,
    /// Take these tests for unsupported, with ; between them [env: LIT_UNSUPPORTED]
    #[arg(long, value_name = "LIST", value_delimiter = ';', action = clap::ArgAction::Set)]
    pub unsupported: Vec<String>,
    /// Ignore the UNSUPPORTED lines of these tests [env: LIT_UNSUPPORTED_NOT]
    #[arg(long, value_name = "LIST", value_delimiter = ';', action = clap::ArgAction::Set)]
    pub unsupported_not: Vec<String>,
    /// Leave out the tests that are expected to fail
    #[arg(long)]
    pub exclude_xfail: bool,
}

#[derive(Clone, Copy, Default, Serialize, ValueEnum)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Order {
    /// By name
    Lexical,
    /// Shuffled
    Random,
    /// Earlier failures, and then the slowest, first
    #[default]
    Smart,
}

#[derive(Args)]
pub(crate) struct SelectionFlags {
    /// Run at most this many tests
    #[arg(long, value_name = "N")]
    pub max_tests: Option<NonZeroUsize>,
    /// The order to start tests in
    #[arg(long, default_value = "smart", overrides_with_all = ["shuffle", "incremental"])]
    order: Order,
    /// The same as --order=random
    #[arg(long)]
    shuffle: bool,
    /// The same as --order=smart
    #[arg(short, long)]
    incremental: bool,
    /// Run only the tests whose names match [env: LIT_FILTER]
    #[arg(long, value_name = "REGEX")]
    pub filter: Option<String>,
    /// Leave out the tests whose names match [env: LIT_FILTER_OUT]
    #[arg(long, value_name = "REGEX")]
    pub filter_out: Option<String>,
    /// Run only the tests that failed last time
    #[arg(long)]
    pub filter_failed: bool,
    /// Succeed when the filters, or one of the paths, leave no test
    #[arg(long)]
    pub allow_empty_runs: bool,
    /// Cut the tests into this many shards [env: LIT_NUM_SHARDS]
    #[arg(long, value_name = "M", requires = "run_shard")]
    pub num_shards: Option<NonZeroUsize>,
    /// Run this shard, from 1 [env: LIT_RUN_SHARD]
    #[arg(long, value_name = "N", requires = "num_shards")]
    pub run_shard: Option<NonZeroUsize>,
}

impl SelectionFlags {
    pub fn order(&self) -> Order {
        if self.shuffle { Order::Random } else { self.order }
    }
}

impl ConfigFlags {
    pub fn valgrind_command(&self) -> Vec<OsString> {
        let leaks = if self.vg_leak { "--leak-check=full" } else { "--leak-check=no" };
        let fixed = [
            "valgrind",
            "-q",
            "--tool=memcheck",
            "--trace-children=yes",
            "--error-exitcode=123",
            leaks,
        ];
        let words = fixed.into_iter().chain(self.vg_arg.iter().map(String::as_str));
        words.filter(|_| self.vg).map(OsString::from).collect()
    }
}
