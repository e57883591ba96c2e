//! Gets the result of a pipeline, from corolit's `opt` or from another.

use std::path::Path;
use std::sync::Arc;

use corolit_shell::{Dialect, Options, Programs, Shell, parse, quote};
use corolit_tool::{Invocation, describe_io_error};

/// The text of `source` after `passes`, or what the tool said when it failed.
pub fn lower(
    invocation: &Invocation,
    opt: Option<&Path>,
    passes: &str,
    source: &[u8],
) -> Result<Vec<u8>, String> {
    let args = ["-S".to_owned(), format!("-passes={passes}")];
    let (succeeded, text, errors) = match opt {
        Some(opt) => spawn(invocation, opt, &args, source)?,
        None => {
            let opt = invocation.toolbox.subcommand("opt").ok_or("this build has no `opt`")?;
            let (mut text, mut errors) = (Vec::new(), Vec::new());
            let mut call = Invocation::new("corolit opt", args);
            (call.toolbox, call.cancellation) =
                (invocation.toolbox.clone(), invocation.cancellation.clone());
            call.stdin = Box::new(source);
            (call.stdout, call.stderr) = (Box::new(&mut text), Box::new(&mut errors));
            let status = opt(&mut call);
            drop(call);
            (status == 0, text, errors)
        }
    };
    if succeeded { Ok(text) } else { Err(String::from_utf8_lossy(&errors).into_owned()) }
}

fn spawn(
    invocation: &Invocation,
    opt: &Path,
    args: &[String],
    source: &[u8],
) -> Result<(bool, Vec<u8>, Vec<u8>), String> {
    let input = tempfile::NamedTempFile::new()
        .and_then(|input| std::fs::write(&input, source).map(|()| input))
        .map_err(|error| format!("cannot write a temporary file: {}", describe_io_error(&error)))?;
    let (opt, path) = (opt.to_string_lossy(), input.path().to_string_lossy());
    let line = format!("{} {} {} < {}", quote(&opt), args[0], quote(&args[1]), quote(&path));
    let list = parse(&line, Dialect::Lit).map_err(|error| error.to_string())?;

    let mut options = Options::default();
    options.programs = Arc::new(Programs::new(invocation.toolbox.clone()));
    options.cancellation = invocation.cancellation.clone();
    let mut shell = Shell::new(options, invocation.cwd.clone(), invocation.env.clone());
    let output = shell.capture(&list.pipelines[0].commands).map_err(|error| error.to_string())?;
    let errors =
        [format!("{opt} ended with status {}\n", output.exit).into(), output.stderr].concat();
    Ok((output.exit.is_success(), output.stdout, errors))
}
