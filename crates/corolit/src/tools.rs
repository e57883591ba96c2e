//! The table of tools.

use clap::CommandFactory;
use corolit_tool::Tool;

use crate::{completions, links};

pub static TOOLS: &[Tool] = &[
    // Running tests.

    // Matching output.
    Tool::new("filecheck", corolit_filecheck::run, corolit_filecheck::command)
        .linked(&["FileCheck", "filecheck"], corolit_filecheck::run_as_link),

    // Writing tests.

    // Lowering.

    // Interpreting.

    // Installing.
    Tool::new("links", links::run, links::Flags::command),
    Tool::new("completions", completions::run, completions::Flags::command),
];
