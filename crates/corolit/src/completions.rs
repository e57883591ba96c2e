//! `corolit completions`: tab completion for shells.

use clap::Parser;
use clap_complete::Shell;
use corolit_tool::{Invocation, Status};

/// Print a shell's completion script
#[derive(Parser)]
#[command(after_help = "Example:\n  source <(corolit completions bash)")]
pub struct Flags {
    /// The shell to complete for
    shell: Shell,
}

pub fn run(invocation: &mut Invocation<'_>) -> Status {
    let flags = match invocation.parse_flags::<Flags>(2) {
        Ok(flags) => flags,
        Err(status) => return status,
    };
    let mut script = Vec::new();
    clap_complete::generate(flags.shell, &mut invocation.toolbox.command(), "corolit", &mut script);
    invocation.finish(&script, 0)
}
