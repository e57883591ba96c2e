//! What the launcher makes of each answer of `opt` and `verify`. Both are stand-ins, as is Clang.

use std::fs;
use std::os::unix::fs::PermissionsExt;

use corolit_tool::{Invocation, Status, Tool, Toolbox};

/// Its front end and its back end both copy the input to the output.
const CLANG: &str = r#"#!/bin/sh
if [ "$1" = '-###' ]; then
  printf 'clang version 22.1.8\n "%s" "-cc1" "-emit-obj" "-o" "a.o" "-x" "c++" "/dev/stdin"\n' "$0" >&2
  exit
fi
for word; do [ "$previous" = -o ] && output=$word; previous=$word; done
cat "$word" >"$output"
"#;

static TOOLS: &[Tool] = &[Tool::new("opt", opt, no_flags), Tool::new("verify", verify, no_flags)];

fn no_flags() -> clap::Command {
    clap::Command::new("stand-in")
}

fn input_of(invocation: &mut Invocation<'_>) -> String {
    String::from_utf8(invocation.read_input("-".as_ref()).unwrap()).unwrap()
}

fn opt(invocation: &mut Invocation<'_>) -> Status {
    if input_of(invocation).contains("refused") {
        return invocation.fail(1, "the reason");
    }
    invocation.finish(b"lowered", 0)
}

fn verify(invocation: &mut Invocation<'_>) -> Status {
    match input_of(invocation).rsplit(' ').next() {
        Some("wrong") => invocation.finish(b"the difference", 1),
        Some("undecided") => invocation.finish(b"the obstacle", 3),
        _ => 0,
    }
}

struct Outcome {
    status: Status,
    object: Option<String>,
    diagnostics: String,
}

fn compile(clang: &std::path::Path, verdict: &str) -> Outcome {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("a.o"), "old").unwrap();
    let (source, mut stderr) = (format!("@llvm.coro.id() {verdict}"), Vec::new());
    let mut invocation = Invocation::new("cc", ["--prove", clang.to_str().unwrap(), "-c"]);
    invocation.cwd = folder.path().to_owned();
    invocation.env = std::env::vars_os().collect();
    invocation.toolbox = Toolbox::new(TOOLS, None);
    invocation.stdin = Box::new(source.as_bytes());
    invocation.stderr = Box::new(&mut stderr);
    let status = corolit_cc::run(&mut invocation);
    drop(invocation);
    let object = fs::read_to_string(folder.path().join("a.o")).ok();
    Outcome { status, object, diagnostics: String::from_utf8(stderr).unwrap() }
}

#[test]
fn only_a_wrong_split_fails_the_build() {
    let folder = tempfile::tempdir().unwrap();
    let clang = folder.path().join("clang");
    fs::write(&clang, CLANG).unwrap();
    fs::set_permissions(&clang, fs::Permissions::from_mode(0o755)).unwrap();

    for (verdict, status, object, ending) in [
        ("right", 0, Some("lowered"), ""),
        (
            "undecided",
            0,
            Some("lowered"),
            "warning: the split of a coroutine is not proved [cc]\nthe obstacle",
        ),
        ("wrong", 1, None, "error: a coroutine is lowered wrongly [cc]\nthe difference"),
        ("refused", 0, Some("@llvm.coro.id() refused"), "error: the reason\n"),
    ] {
        let outcome = compile(&clang, verdict);
        assert_eq!((outcome.status, outcome.object.as_deref()), (status, object), "{verdict}");
        assert!(outcome.diagnostics.ends_with(ending), "{}", outcome.diagnostics);
        assert_eq!(outcome.diagnostics.is_empty(), ending.is_empty());
    }
}
