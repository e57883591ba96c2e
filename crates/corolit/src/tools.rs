//! The table of tools.

use clap::CommandFactory;
use corolit_lit::{init, libtest};
use corolit_passes::opt;
use corolit_shell::tools::{count, not, split_file};
use corolit_tool::Tool;
use corolit_update::EXTENSIONS;

use crate::{completions, links, verify};

pub static TOOLS: &[Tool] = &[
    // Running tests.
    Tool::new("lit", |it| EXTENSIONS.run(it), corolit_lit::Flags::command)
        .linked(&["lit", "llvm-lit"], |it| EXTENSIONS.run_as_lit(it)),
    Tool::new("libtest", libtest::run, libtest::Flags::command),
    Tool::new("init", init::run, init::Flags::command),
    Tool::new("not", not::run, not::Flags::command).linked(&["not"], not::run),
    Tool::new("count", count::run, count::Flags::command).linked(&["count"], count::run),
    Tool::new("split-file", split_file::run, split_file::Flags::command)
        .linked(&["split-file"], split_file::run),
    // Matching output.
    Tool::new("filecheck", corolit_filecheck::run, corolit_filecheck::command)
        .linked(&["FileCheck", "filecheck"], corolit_filecheck::run_as_link),
    // Writing tests.
    Tool::new("update", corolit_update::update::run, corolit_update::update::Flags::command)
        .linked(&["update_test_checks.py"], corolit_update::script::run),
    Tool::new("lint", corolit_update::lint::run, corolit_update::lint::Flags::command),
    // Lowering.
    Tool::new("opt", opt::run, opt::Flags::command).linked(&["opt"], opt::run),
    Tool::new("cc", corolit_cc::run, corolit_cc::Flags::command),
    // Interpreting.
    Tool::new("run", corolit_interp::run::run, corolit_interp::run::Flags::command)
        .linked(&["lli"], corolit_interp::run::run),
    Tool::new("verify", verify::run, corolit_interp::verify::Flags::command),
    // Installing.
    Tool::new("links", links::run, links::Flags::command),
    Tool::new("completions", completions::run, completions::Flags::command),
];
