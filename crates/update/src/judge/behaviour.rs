//! Asks `corolit verify` whether a result behaves as its source did.

use corolit_tool::Invocation;

use crate::commands::temporary_file_error;
use crate::test::Test;

/// How far each coroutine was judged, in the oracle's words. The error has a counterexample.
pub fn compare(test: &Test<'_>, source: &str, result: &str) -> Result<Vec<String>, String> {
    let Some(verify) = test.toolbox.subcommand("verify") else {
        return Ok(vec!["not judged (this build has no `corolit verify`)".to_owned()]);
    };
    let write_both = |folder: tempfile::TempDir| {
        std::fs::write(folder.path().join("input.ll"), source)?;
        std::fs::write(folder.path().join("output.ll"), result).map(|()| folder)
    };
    let folder = tempfile::tempdir().and_then(write_both).map_err(temporary_file_error)?;
    let (mut report, mut errors) = (Vec::new(), Vec::new());
    let status = {
        let mut call = Invocation::new("corolit verify", ["input.ll", "--against", "output.ll"]);
        call.cwd = folder.path().to_owned();
        call.toolbox = test.toolbox.clone();
        call.cancellation = test.executor.cancellation().clone();
        call.stdout = Box::new(&mut report);
        call.stderr = Box::new(&mut errors);
        verify(&mut call)
    };
    let text = String::from_utf8_lossy(&[report, errors].concat()).trim_end().to_owned();
    let (coroutines, summary): (Vec<&str>, Vec<&str>) =
        text.lines().map(str::trim).partition(|line| is_about_coroutine(line));
    let summary =
        summary.first().map_or("", |line| line.trim_start_matches("input.ll: output.ll: "));
    let mut notes: Vec<String> = coroutines.into_iter().map(str::to_owned).collect();
    match status {
        1 => return Err(format!("the output behaves differently from the input\n{text}")),
        0 if notes.is_empty() => notes.push(format!("tested ({summary})")),
        0 => {}
        _ if notes.iter().any(|note| note.contains(": not judged")) => {}
        _ => notes.push(format!("not judged ({summary})")),
    }
    Ok(notes)
}

/// Whether a line is like `@f: proved`.
fn is_about_coroutine(line: &str) -> bool {
    line.starts_with('@')
        && [": proved", ": tested", ": not judged"].iter().any(|word| line.contains(word))
}
