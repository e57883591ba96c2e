//! Line-by-line checks for output of any kind. They go at the end of the test, or before its first
//! `split-file` part.

use std::path::Path;

use corolit_filecheck::DirectiveKind::{Empty, Next, Not, Plain};

use super::rules::Rules;
use super::{Conflict, Generated, Replace, Request, Run, all_prefixes};
use crate::check_line::{CheckLine, LIT_KEYWORDS, check_lines};
use crate::parts::preamble_length;

/// The blanks after the colon of a check that starts a run of lines, and of one that is next.
/// From version 6 they tell a generated `NEXT` from one that was written by hand.
fn gaps(version: u32) -> (usize, usize) {
    if version >= 6 { (7, 2) } else { (6, 1) }
}

pub fn generate(request: &Request<'_>, rules: &Rules) -> Generated {
    let text = request.text;
    let opening = text.lines().find_map(|line| Some(line.split_once("RUN:")?.0.trim()));
    let marker = opening.unwrap_or_default();
    let comment = |text: &str| format!("{marker} {text}").trim_start().to_owned();
    let mut lines: Vec<String> = text.lines().map(str::to_owned).collect();
    let header = comment(&request.settings.header(request.generator));
    let checks = check_lines(text, marker, &all_prefixes(request.runs));
    let is_replaced = select_old_checks(request, &lines, &checks);

    let is_kept_check = |at: &usize| checks[*at].is_some() && !is_replaced[*at];
    let preamble = preamble_length(text);
    let first = (0..preamble).find(|&at| is_replaced[at]).unwrap_or(preamble);
    let last = (first..preamble).rfind(|&at| is_replaced[at]).unwrap_or(first);
    // Hand-written checks that follow the generated ones must go on doing so.
    let place = if (last..preamble).any(|at| is_kept_check(&at)) { first } else { preamble };
    let mut result = Generated {
        displaced: (first..last).find(is_kept_check).map(|at| at + 1),
        ..Generated::default()
    };

    match request.header {
        Some(old) => lines[old.index] = header,
        None if text.starts_with("#!") => lines[0] += &format!("\n{header}"),
        None => result.lines.push(header),
    }
    let kept = |range: std::ops::Range<usize>| {
        range.filter(|&at| !is_replaced[at]).map(|at| lines[at].clone())
    };
    result.lines.extend(kept(0..place));
    while result.lines.pop_if(|line| line.is_empty()).is_some() {}
    write_checks(request, rules, &comment, &mut result);
    result.lines.extend(kept(place..lines.len()));
    result
}

/// For each line, whether it gives way to the new checks.
fn select_old_checks(
    request: &Request<'_>,
    lines: &[String],
    checks: &[Option<CheckLine<'_>>],
) -> Vec<bool> {
    let preamble = preamble_length(request.text);
    let mut is_replaced = vec![false; lines.len()];
    let mut open_prefix = None;
    let (mut next_gap, opening_gaps) = (1, [gaps(1), gaps(6)]);
    for (at, line) in lines.iter().enumerate() {
        let Some(check) = checks[at] else {
            open_prefix = open_prefix.filter(|_| !line.is_empty());
            continue;
        };
        let is_generated = match check.kind {
            _ if check.is_modified => false,
            Plain => check.gap >= gaps(1).0 || check.pattern == "{{.*}}",
            Not => check.pattern == "{{.}}" && at > 0 && lines[at - 1].is_empty(),
            Next => open_prefix == Some(check.prefix) && check.gap >= next_gap,
            Empty => open_prefix == Some(check.prefix),
            _ => false,
        };
        if is_generated {
            open_prefix = Some(check.prefix);
            // The header may have been raised to a later version since.
            let spelling = opening_gaps
                .iter()
                .find(|(opening, _)| check.kind == Plain && check.gap == *opening);
            next_gap = spelling.map_or(next_gap, |(_, next)| *next);
        }
        is_replaced[at] = is_generated || (request.replace == Replace::All && at < preamble);
    }
    // The first release wrote checks at the very end, even in a part. Anything else there is data.
    let has_none_before = request.header.is_some() && !is_replaced[..preamble].contains(&true);
    let is_text = |&at: &usize| !is_replaced[at] && !lines[at].is_empty();
    let data_end = (preamble..lines.len())
        .rfind(is_text)
        .filter(|_| has_none_before)
        .map_or(lines.len(), |at| at + 1);
    is_replaced[preamble..data_end].fill(false);
    // The blank line before a run of generated checks is part of it.
    for at in 1..lines.len() {
        if is_replaced[at] && lines[at - 1].is_empty() && checks[at].is_some() {
            is_replaced[at - 1] = true;
        }
    }
    is_replaced
}

fn write_checks(
    request: &Request<'_>,
    rules: &Rules,
    comment: &dyn Fn(&str) -> String,
    result: &mut Generated,
) {
    let Request { path, runs, .. } = *request;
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
            let checks = checks(&run.output, path, rules, request.settings.version()).into_iter();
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
    let unused = all_prefixes(runs).into_iter().filter(|prefix| !written.contains(prefix));
    result.lines.extend(unused.map(|prefix| comment(&format!("{prefix}: {{{{.*}}}}"))));
}

/// The directives for one output, each without its prefix.
fn checks(output: &str, test: &Path, rules: &Rules, version: u32) -> Vec<String> {
    let (opening, next) = gaps(version);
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
            (_, false, true) => checks.push(format!("-NEXT:{:next$}{pattern}{end}", "")),
            (_, false, false) => {
                checks.push(format!(":{:opening$}{pattern}{end}", ""));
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
