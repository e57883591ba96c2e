//! Gets the result of a pipeline, from corolit's `opt` or from another.

use std::path::Path;
use std::sync::Arc;

use corolit_shell::{Dialect, Options, Programs, Shell, parse, quote};
use corolit_tool::{Invocation, describe_io_error};

use super::{OwnOpt, Splits};

/// The text of a module after some passes, or what the tool said when it failed.
type Lowered = Result<Vec<u8>, String>;

/// Runs corolit's own passes.
pub fn call(
    invocation: &Invocation,
    opt: OwnOpt,
    splits: &Arc<Splits>,
    passes: &str,
    source: &[u8],
) -> Lowered {
    let (mut text, mut errors) = (Vec::new(), Vec::new());
    let mut call = Invocation::new("corolit opt", ["-S".to_owned(), format!("-passes={passes}")]);
    (call.toolbox, call.cancellation) =
        (invocation.toolbox.clone(), invocation.cancellation.clone());
    call.stdin = Box::new(source);
    (call.stdout, call.stderr) = (Box::new(&mut text), Box::new(&mut errors));
    let status = opt(&mut call, splits.clone());
    drop(call);
    if status == 0 { Ok(text) } else { Err(String::from_utf8_lossy(&errors).into_owned()) }
}

/// Runs another program's.
pub fn spawn(invocation: &Invocation, opt: &Path, passes: &str, source: &[u8]) -> Lowered {
    let input = tempfile::NamedTempFile::new()
        .and_then(|input| std::fs::write(&input, source).map(|()| input))
        .map_err(|error| format!("cannot write a temporary file: {}", describe_io_error(&error)))?;
    let (opt, path) = (opt.to_string_lossy(), input.path().to_string_lossy());
    let line =
        format!("{} -S {} < {}", quote(&opt), quote(&format!("-passes={passes}")), quote(&path));
    let list = parse(&line, Dialect::Lit).map_err(|error| error.to_string())?;

    let mut options = Options::default();
    options.programs = Arc::new(Programs::new(invocation.toolbox.clone()));
    options.cancellation = invocation.cancellation.clone();
    let mut shell = Shell::new(options, invocation.cwd.clone(), invocation.env.clone());
    let output = shell.capture(&list.pipelines[0].commands).map_err(|error| error.to_string())?;
    if output.exit.is_success() {
        return Ok(output.stdout);
    }
    Err(format!(
        "{opt} ended with status {}\n{}",
        output.exit,
        String::from_utf8_lossy(&output.stderr)
    ))
}
