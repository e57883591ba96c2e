//! Line-by-line checks for output of any kind, written at the end of the test.

use std::path::Path;

use super::rules::Rules;
use super::{Conflict, Generated, Run, all_prefixes};
use crate::check_line::{CheckLine, LIT_KEYWORDS};
use crate::settings;

pub fn generate(path: &Path, test: &str, runs: &[Run], rules: &Rules, header: &str) -> Generated {
    let opening = test.lines().find_map(|line| Some(line.split_once("RUN:")?.0.trim()));
    let marker = opening.unwrap_or_default();
    let comment = |text: &str| format!("{marker} {text}").trim_start().to_owned();
    let prefixes = all_prefixes(runs);
    let kept = test.lines().filter(|line| {
        settings::generator(line).is_none() && CheckLine::parse(line, marker, &prefixes).is_none()
    });
    let mut result = Generated::default();
    result.lines.push(comment(header));
    result.lines.extend(kept.map(str::to_owned));
    while result.lines.pop_if(|line| line.is_empty()).is_some() {}

    let sharing = |prefix: &str| -> Vec<&Run> {
        runs.iter().filter(|run| run.prefixes.iter().any(|other| other == prefix)).collect()
    };
    let mut written: Vec<&str> = Vec::new();
    for run in runs {
        if run.prefixes.iter().any(|prefix| written.contains(&prefix.as_str())) {
            continue;
        }
        let is_agreed = |prefix: &&String| sharing(prefix).iter().all(|r| r.output == run.output);
        if let Some(prefix) = run.prefixes.iter().find(is_agreed) {
            result.lines.push(String::new());
            let checks = checks(&run.output, path, rules).into_iter();
            result.lines.extend(checks.map(|check| comment(&format!("{prefix}{check}"))));
            written.push(prefix);
        } else if let Some(prefix) = run.prefixes.last()
            && result.conflicts.iter().all(|conflict| conflict.prefix != *prefix)
        {
            let outputs = sharing(prefix).into_iter().map(|run| (run.line, &run.output));
            let subject = "their output".to_owned();
            result.conflicts.push(Conflict::among(subject, prefix, outputs, |a, b| a == b));
        }
    }
    let unused = prefixes.iter().filter(|prefix| !written.contains(prefix));
    result.lines.extend(unused.map(|prefix| comment(&format!("{prefix}: {{{{.*}}}}"))));
    result
}

/// The directives for one output, each without its prefix.
fn checks(output: &str, test: &Path, rules: &Rules) -> Vec<String> {
    let mut checks = Vec::new();
    let mut is_next = false;
    for line in rules.filter(&output.trim_end().lines().collect::<Vec<_>>()) {
        let mut pattern = without_places(&rules.pattern(line.trim()), test);
        // Output must not spell what lit would read.
        for keyword in LIT_KEYWORDS {
            pattern = pattern.replace(&format!("{keyword}:"), &format!("{keyword}{{{{:}}}}"));
        }
        pattern = pattern.replace("END.", "END{{\\.}}");
        let end = if pattern.ends_with(|c: char| c.is_ascii_digit()) { "{{$}}" } else { "" };
        match (line.is_empty(), pattern.is_empty(), is_next) {
            (true, _, true) => checks.push("-EMPTY:".to_owned()),
            (_, true, _) => is_next = false,
            (_, false, true) => checks.push(format!("-NEXT: {pattern}{end}")),
            (_, false, false) => {
                checks.push(format!(":      {pattern}{end}"));
                is_next = !rules.leaves_gaps();
            }
        }
    }
    if checks.is_empty() {
        checks.push("-NOT: {{.}}".to_owned());
    }
    checks
}

/// Hides the test's folder, which differs between machines, and line numbers in the test, which
/// the header shifts.
fn without_places(pattern: &str, test: &Path) -> String {
    let place = format!("{}:", test.display());
    let mut pieces = pattern.split(&place);
    let mut hidden = pieces.next().unwrap_or_default().to_owned();
    for piece in pieces {
        let rest = piece.trim_start_matches(|c: char| c.is_ascii_digit());
        hidden.extend([place.as_str(), if rest == piece { "" } else { "{{[0-9]+}}" }, rest]);
    }
    match test.parent().filter(|folder| folder.parent().is_some()) {
        Some(folder) => hidden.replace(&*folder.to_string_lossy(), "{{.*}}"),
        None => hidden,
    }
}
