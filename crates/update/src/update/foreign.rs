//! Tests whose checks another script writes: `update_llc_test_checks.py` and its like, or a release
//! of `update_test_checks.py` that is newer than this program. The checkout's own script is run.

use std::os::unix::fs::MetadataExt;
use std::path::{Component, Path, PathBuf};

use corolit_shell::{Command, Word};
use corolit_tool::escape_os;
use rustc_hash::FxHashSet;

use crate::commands::output_of;
use crate::test::Test;

/// Where a header's path may start, below a folder above the test. Old headers name only the file.
const BASES: [&str; 2] = ["", "llvm"];

/// The script that a header names, under the nearest folder above `test` that has it.
pub fn find_script(test: &Path, generator: &str) -> Option<PathBuf> {
    let named = Path::new(generator.split_whitespace().next()?);
    if !named.components().all(|part| matches!(part, Component::Normal(_) | Component::CurDir)) {
        return None;
    }
    let in_utils = (named.components().count() == 1).then(|| Path::new("utils").join(named));
    let names: Vec<&Path> = [Some(named), in_utils.as_deref()].into_iter().flatten().collect();
    let bases = test.ancestors().skip(1).flat_map(|folder| BASES.map(|base| folder.join(base)));
    bases.flat_map(|base| names.iter().map(move |name| base.join(name))).find(|path| path.is_file())
}

/// Has the script rewrite the test in place, with the suite's tools and limits.
pub fn run_script(test: &Test<'_>, script: &Path) -> Result<(), String> {
    let is_executable = script.metadata().is_ok_and(|file| file.mode() & 0o111 != 0);
    let python = (!is_executable).then_some(Path::new("python3"));
    let mut command = Command::default();
    command.words = python
        .into_iter()
        .chain([script, &test.path])
        .map(|it| Word::literal(escape_os(it)))
        .collect();
    let output = output_of(&mut test.shell(), &[command]);
    output.map(drop).map_err(|cause| format!("{} failed: {cause}", script.display()))
}

/// The number of the first line of `before` that no generator writes, and that `after` lacks.
pub fn lost_line(before: &str, after: &str) -> Option<usize> {
    let squeezed = |line: &str| line.split_whitespace().collect::<String>();
    let kept: FxHashSet<String> = after.lines().map(squeezed).collect();
    let is_lost = |line: &str| is_someones_work(line) && !kept.contains(&squeezed(line));
    before.lines().position(is_lost).map(|index| index + 1)
}

/// Generators write their notes, and checks that must match in order.
fn is_someones_work(line: &str) -> bool {
    let text = line.trim_start_matches(|c: char| !c.is_alphanumeric());
    let is_comment = line[..line.len() - text.len()].contains([';', '#', '/', '@', '!', '*']);
    match text.split_once(':').filter(|_| is_comment) {
        Some((name, _)) if !name.contains(' ') => {
            name.ends_with("-NOT")
                || name.ends_with("-DAG")
                || name.contains("-COUNT-")
                || name == "RUN"
        }
        _ => !text.is_empty(),
    }
}
