//! `cargo xtask tidy`: the invariants of the architecture, and the rules for files, as far as a
//! script can check them.

mod layers;

use std::collections::BTreeSet;
use std::fs;

use anyhow::{Context, Result};
use walkdir::WalkDir;

use crate::workspace;

const MAX_LINES: usize = 700;

/// The crate whose modules are in layers too.
const PASSES: &str = "crates/passes/src/";

/// The project's crates that each crate may use. `passes` and `interp` never meet, so the oracle
/// cannot share the mistakes of what it judges; the harness knows nothing of IR.
const LAYERS: &[(&str, &[&str])] = &[
    ("tool", &[]),
    ("ir", &["tool"]),
    ("passes", &["ir", "tool"]),
    ("prove", &["ir"]),
    ("interp", &["ir", "prove", "shell", "tool"]),
    ("cc", &["tool"]),
    ("filecheck", &["tool"]),
    ("shell", &["tool"]),
    ("lit", &["shell", "tool"]),
];

/// What a tool must get from its `Invocation`, so that it can run on a thread of the runner.
const PROCESS_STATE: [&str; 16] = [
    "env::args",
    "env::current_dir",
    "env::set_",
    "env::temp_dir",
    "env::var",
    "io::stderr(",
    "io::stdin(",
    "io::stdout(",
    "process::abort",
    "process::exit",
    "process::Command",
    "std::process::{",
    "print!(",
    "println!(",
    "dbg!(",
    "static mut ",
];

const MAY_TOUCH_THE_PROCESS: &[&str] = &[
    "crates/corolit/",
    "crates/cc/src/process.rs",
    "crates/example/src/main.rs",
    "crates/shell/src/process.rs",
    "crates/lit/src/python/mod.rs",
];

pub fn run() -> Result<bool> {
    let root = workspace::root();
    let mut faults = Vec::new();
    let mut passes = layers::Crate::default();
    for folder in ["crates", "test", "xtask"] {
        let entries = WalkDir::new(root.join(folder)).sort_by_file_name().into_iter();
        for entry in entries.filter_entry(|entry| entry.file_name() != "Output") {
            let entry = entry?;
            if entry.file_type().is_file() {
                let path = entry.path().strip_prefix(root)?.to_string_lossy();
                let text = fs::read(entry.path()).with_context(|| format!("cannot read {path}"))?;
                let text = String::from_utf8_lossy(&text);
                if let Some(file) = path.strip_prefix(PASSES) {
                    passes.add(file, &text);
                }
                let found = check_file(&path, &text);
                faults.extend(
                    found.into_iter().map(|(line, fault)| format!("{path}:{line}: {fault}")),
                );
            }
        }
    }
    faults.extend(passes.faults().into_iter().map(|fault| format!("{PASSES}{fault}")));
    faults.iter().for_each(|fault| println!("{fault}"));
    Ok(faults.is_empty())
}

/// A line, and what is wrong there.
type Fault = (usize, String);

fn check_file(path: &str, text: &str) -> Vec<Fault> {
    if path.starts_with("test/") {
        return Vec::from_iter(undescribed_test(path, text));
    }
    [shape_of_module(path, text), uses_of_process(path, text), forbidden_crates(path, text)]
        .concat()
}

fn undescribed_test(path: &str, text: &str) -> Option<Fault> {
    let is_test = [".ll", ".test", ".txt"].iter().any(|suffix| path.ends_with(suffix))
        && !path.contains("/Inputs/")
        && !path.contains("/.");
    (is_test && !opens_with_a_description(text))
        .then(|| (1, "a test opens with a comment on the behaviour that it pins down".into()))
}

fn shape_of_module(path: &str, text: &str) -> Vec<Fault> {
    let opening = match path.rsplit_once('.') {
        Some((_, "rs")) => "//!",
        Some((_, "py")) => "\"\"\"",
        _ => return Vec::new(),
    };
    let mut faults = Vec::new();
    if !text.starts_with(opening) {
        faults.push((1, "a module opens with a few lines on what it is for".into()));
    }
    if text.lines().count() > MAX_LINES {
        faults.push((MAX_LINES, format!("split this file: it has more than {MAX_LINES} lines")));
    }
    faults
}

fn uses_of_process(path: &str, text: &str) -> Vec<Fault> {
    let is_library = path.starts_with("crates/")
        && path.contains("/src/")
        && path.ends_with(".rs")
        && !path.ends_with("tests.rs");
    if !is_library || MAY_TOUCH_THE_PROCESS.iter().any(|start| path.starts_with(start)) {
        return Vec::new();
    }
    let fault = |(line, number): (&str, usize)| {
        let name = PROCESS_STATE.iter().find(|name| line.contains(**name))?;
        Some((number, format!("`{name}` touches the process: use the Invocation")))
    };
    let lines = text.lines().map(str::trim_start).take_while(|line| *line != "mod tests {");
    lines.zip(1..).filter(|(line, _)| !line.starts_with("//")).filter_map(fault).collect()
}

fn forbidden_crates(path: &str, manifest: &str) -> Vec<Fault> {
    let layer = LAYERS.iter().find(|(name, _)| path == format!("crates/{name}/Cargo.toml"));
    let Some((name, allowed)) = layer else { return Vec::new() };
    let forbidden = own_dependencies(manifest).into_iter().filter(|it| !allowed.contains(&&**it));
    forbidden.map(|used| (1, format!("`{name}` must not depend on `{used}`"))).collect()
}

/// Whether prose comes before the first directive. The updater's own note may stand above it.
fn opens_with_a_description(text: &str) -> bool {
    let first =
        text.lines().find(|line| !line.contains("NOTE: Assertions have been autogenerated"));
    let first = first.unwrap_or_default();
    let is_directive = ["RUN:", "REQUIRES:", "UNSUPPORTED:", "XFAIL:", "DEFINE:"]
        .iter()
        .any(|word| first.contains(word));
    first.contains(char::is_alphabetic) && !is_directive
}

fn own_dependencies(manifest: &str) -> BTreeSet<String> {
    // Cargo has already refused a manifest that is not TOML.
    let manifest: toml::Table = manifest.parse().unwrap_or_default();
    let names = manifest
        .get("dependencies")
        .and_then(toml::Value::as_table)
        .into_iter()
        .flat_map(toml::Table::keys);
    names.filter_map(|name| name.strip_prefix("corolit-").map(String::from)).collect()
}

#[cfg(test)]
mod tests {
    use super::check_file;

    #[test]
    fn each_rule_can_fail() {
        for (path, good, bad) in [
            ("test/a.ll", "; Frames shrink.\n; RUN: opt", "; RUN: opt".to_owned()),
            ("crates/ir/src/a.rs", "//! A.", "use a;".to_owned()),
            ("crates/ir/src/a.rs", "//! A.", "//! A.\n".repeat(701)),
            ("crates/ir/src/a.rs", "//! println!()", "//! A.\nprintln!();".to_owned()),
            (
                "crates/interp/Cargo.toml",
                "dependencies.corolit-ir = '1'",
                "dependencies.corolit-passes = '1'".to_owned(),
            ),
        ] {
            assert_eq!(check_file(path, good), []);
            assert_eq!(check_file(path, &bad).len(), 1, "{bad}");
        }
    }
}
