//! The table through which one tool finds another without depending on its crate.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use crate::{Invocation, Status};

/// The entry point of a tool.
pub type ToolFn = fn(&mut Invocation<'_>) -> Status;

/// One tool, with the names that it answers to.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Tool {
    /// Its name after `corolit`.
    pub subcommand: &'static str,
    /// Runs it as a subcommand.
    pub run: ToolFn,
    /// Its flags, for help and shell completions.
    pub command: fn() -> clap::Command,
    /// The names of links that call it.
    pub link_names: &'static [&'static str],
    /// Runs it under a link name, where it behaves as LLVM's tool does.
    pub run_as_link: ToolFn,
}

impl Tool {
    /// A tool that is only a subcommand.
    pub const fn new(
        subcommand: &'static str,
        run: ToolFn,
        command: fn() -> clap::Command,
    ) -> Self {
        Self { subcommand, run, command, link_names: &[], run_as_link: run }
    }

    /// The same tool, answering to link names too.
    #[must_use]
    pub const fn linked(self, link_names: &'static [&'static str], run_as_link: ToolFn) -> Self {
        Self { link_names, run_as_link, ..self }
    }
}

/// The tools of one program.
#[derive(Clone, Debug, Default)]
pub struct Toolbox {
    tools: &'static [Tool],
    executable: Option<Arc<Path>>,
}

impl Toolbox {
    /// A toolbox of `tools`, which the program at `executable` also provides.
    pub fn new(tools: &'static [Tool], executable: Option<PathBuf>) -> Self {
        Self { tools, executable: executable.map(Arc::from) }
    }

    /// Every tool.
    pub fn tools(&self) -> &'static [Tool] {
        self.tools
    }

    /// The program that provides these tools to other processes.
    pub fn executable(&self) -> Option<&Path> {
        self.executable.as_deref()
    }

    /// The tool that `corolit NAME` runs.
    pub fn subcommand(&self, name: &str) -> Option<ToolFn> {
        self.tools.iter().find(|tool| tool.subcommand == name).map(|tool| tool.run)
    }

    /// The tool that a link called `name` runs.
    pub fn link(&self, name: &str) -> Option<ToolFn> {
        self.tools.iter().find(|tool| tool.link_names.contains(&name)).map(|tool| tool.run_as_link)
    }

    /// The entry point of the program called by `name`: a link's tool, or else the dispatcher
    /// of subcommands.
    pub fn program(&self, name: &str) -> ToolFn {
        self.link(name).unwrap_or(dispatch)
    }

    /// The flags of the whole program, with each tool as a subcommand.
    pub fn command(&self) -> clap::Command {
        clap::Command::new("corolit")
            .version(env!("CARGO_PKG_VERSION"))
            .about("Coroutine lowering for LLVM IR, and the tools to test it")
            .after_help("Example:\n  corolit init my-suite && corolit lit my-suite")
            .arg_required_else_help(true)
            .subcommand_required(true)
            .subcommands(self.tools.iter().map(|tool| (tool.command)().name(tool.subcommand)))
    }
}

fn dispatch(invocation: &mut Invocation<'_>) -> Status {
    let first = invocation.args.first().and_then(|first| first.to_str()).unwrap_or_default();
    // ccache looks each word of `CCACHE_PREFIX='corolit cc'` up on PATH, and passes `/usr/bin/cc`.
    let name = if first.ends_with("/cc") { "cc" } else { first };
    if let Some(run) = invocation.toolbox.subcommand(name) {
        invocation.name = format!("corolit {name}");
        invocation.args.remove(0);
        return run(invocation);
    }
    // What is left is a request for help or the version, or a mistake.
    let command = invocation.toolbox.command().no_binary_name(true);
    match command.try_get_matches_from(&invocation.args) {
        Ok(_) => invocation.fail(2, "the tool's name must come first"),
        Err(error) => invocation.explain_usage(&error, 2),
    }
}
