//! Where flags come from: the command line, `@FILE`s, and the variables of lit and of Bazel.

use std::ffi::OsString;
use std::path::Path;
use std::{fs, mem};

use corolit_tool::{Environment, Invocation, Status, escape_bytes, to_utf8, unescape_os};

use super::Flags;
use crate::Error;

impl Flags {
    /// Reads the arguments, the files that they name with `@`, and the environment.
    pub(crate) fn read(invocation: &mut Invocation<'_>) -> Result<Self, Status> {
        let args = with_response_files(mem::take(&mut invocation.args), &invocation.cwd);
        let args = args.and_then(|args| with_environment(args, &invocation.env));
        invocation.args = args.map_err(|error| invocation.fail(2, error))?;
        let mut flags = invocation.parse_flags::<Self>(2)?;
        if flags.output.quiet {
            flags.config.diagnostic_level.get_or_insert("error".into());
        }
        flags.config.execution = flags.execution.clone();
        flags.config.order = flags.selection.order();
        Ok(flags)
    }
}

/// lit is no LLVM-style tool: its `@FILE` has one argument on each line, and must exist.
fn with_response_files(args: Vec<OsString>, cwd: &Path) -> Result<Vec<OsString>, Error> {
    let mut all = Vec::new();
    for arg in args {
        match arg.to_str().and_then(|arg| arg.strip_prefix('@')).map(Path::new) {
            Some(file) => {
                let bytes =
                    fs::read(cwd.join(file)).map_err(|error| Error::io("read", file, &error))?;
                let bytes = to_utf8(bytes);
                let text = escape_bytes(&bytes);
                let lines =
                    text.trim_start_matches('\u{feff}').lines().filter(|line| !line.is_empty());
                all.extend(lines.map(unescape_os));
            }
            None => all.push(arg),
        }
    }
    Ok(all)
}

/// The whole command line: what variables stand for, then `args`, then `LIT_OPTS`. Later flags win.
fn with_environment(args: Vec<OsString>, env: &Environment) -> Result<Vec<OsString>, Error> {
    let mut variables = vec![
        ("LIT_FILTER", "filter"),
        ("LIT_FILTER_OUT", "filter-out"),
        ("LIT_XFAIL", "xfail"),
        ("LIT_XFAIL_NOT", "xfail-not"),
        ("LIT_UNSUPPORTED", "unsupported"),
        ("LIT_UNSUPPORTED_NOT", "unsupported-not"),
        ("LIT_NUM_SHARDS", "num-shards"),
        ("LIT_RUN_SHARD", "run-shard"),
        ("LIT_MAX_WORKERS", "workers"),
    ];
    let mut all = Vec::new();
    if args.iter().any(|arg| arg == "--bazel") {
        variables.extend([
            ("TESTBRIDGE_TEST_ONLY", "filter"),
            ("TEST_TOTAL_SHARDS", "num-shards"),
            ("XML_OUTPUT_FILE", "xunit-xml-output"),
            ("TEST_TMPDIR", "exec-root"),
        ]);
        let index =
            env.get("TEST_SHARD_INDEX").and_then(|index| index.to_str()?.parse::<u32>().ok());
        all.extend(index.map(|index| format!("--run-shard={}", u64::from(index) + 1).into()));
    }
    for (variable, flag) in variables {
        if let Some(value) = env.get(variable).filter(|value| !value.is_empty()) {
            all.push(OsString::from_iter([format!("--{flag}=").as_ref(), value]));
        }
    }
    let options = env.get("LIT_OPTS").unwrap_or_default().to_string_lossy();
    let options = shlex::split(&options)
        .ok_or_else(|| Error("LIT_OPTS has a quote that is not closed".into()))?;
    all.extend(args.into_iter().chain(options.into_iter().map(OsString::from)));
    Ok(all)
}
