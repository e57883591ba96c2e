//! What is printed after a run: the slowest tests, the tests by verdict, and the counts.

use std::collections::BTreeMap;
use std::fmt::Write;
use std::iter::repeat_n;
use std::path::{Component, Path, PathBuf};

use corolit_tool::Invocation;

use super::{Results, Row};
use crate::Test;
use crate::flags::OutputFlags;
use crate::outcome::Code;

pub(crate) fn summary(
    results: &Results<'_>,
    flags: &OutputFlags,
    invocation: &Invocation<'_>,
) -> String {
    let mut text = String::new();
    if flags.time_tests {
        write_times(
            &mut text,
            results.rows().filter(|(_, outcome)| outcome.timing.is_some()).collect(),
        );
    }
    let mut groups: BTreeMap<_, Vec<Row<'_>>> = BTreeMap::new();
    for row @ (_, outcome) in results.rows() {
        groups.entry((outcome.code.rank(), &outcome.code.label)).or_default().push(row);
    }
    let has_failure = |rows: &[Row<'_>]| rows.iter().any(|(_, outcome)| outcome.code.is_failure);
    for ((_, label), rows) in &groups {
        if has_failure(rows) || is_listed(&rows[0].1.code, flags) {
            write_list(&mut text, label, rows, flags, &invocation.cwd);
        }
    }
    let fixed: Vec<Row<'_>> =
        results.rows().filter(|(_, it)| it.was_updated && it.code == Code::PASS).collect();
    if flags.show_fixed && !fixed.is_empty() {
        write_list(&mut text, "Passed After Update", &fixed, flags, &invocation.cwd);
    }
    if (flags.terse_summary || flags.quiet) && !flags.no_terse_summary {
        groups.retain(|_, rows| has_failure(rows));
    } else {
        let _ = writeln!(text, "\nTesting Time: {:.2}s", results.elapsed.as_secs_f64());
    }
    let total = results.rows.len();
    let _ = writeln!(text, "\nTotal Discovered Tests: {total}");
    let label_width = groups.keys().map(|(_, label)| label.len()).max().unwrap_or(0);
    let count_width = groups.values().map(|rows| rows.len().to_string().len()).max().unwrap_or(0);
    for ((_, label), rows) in &groups {
        let (count, share) = (rows.len(), 100.0 * rows.len() as f64 / total as f64);
        let _ = writeln!(text, "  {label:label_width$}: {count:count_width$} ({share:.2}%)");
    }
    text
}

fn write_list(text: &mut String, label: &str, rows: &[Row<'_>], flags: &OutputFlags, cwd: &Path) {
    let _ = writeln!(text, "********************\n{label} Tests ({}):", rows.len());
    text.extend(rows.iter().map(|(test, _)| format!("  {}\n", shown_name(test, flags, cwd))));
    text.push('\n');
}

fn shown_name(test: &Test, flags: &OutputFlags, cwd: &Path) -> String {
    if !flags.relative_paths {
        return test.name();
    }
    let path = test.source_path();
    let shared = path.components().zip(cwd.components()).take_while(|(a, b)| a == b).count();
    let up = repeat_n(Component::ParentDir, cwd.components().count() - shared);
    PathBuf::from_iter(up.chain(path.components().skip(shared))).display().to_string()
}

fn is_listed(code: &Code, flags: &OutputFlags) -> bool {
    match &*code.name {
        "EXCLUDED" => flags.show_excluded,
        "SKIPPED" => flags.show_skipped,
        "UNSUPPORTED" => flags.show_unsupported,
        "PASS" => flags.show_pass,
        "FLAKYPASS" => flags.show_flakypass,
        "XFAIL" => flags.show_xfail,
        "XPASS" => flags.show_xpass,
        _ => false,
    }
}

fn write_times(text: &mut String, mut rows: Vec<Row<'_>>) {
    const BARS: usize = 10;
    const WIDTH: usize = 40;

    rows.sort_by(|(_, a), (_, b)| b.seconds().total_cmp(&a.seconds()));
    let Some((_, slowest)) = rows.first() else { return };
    let rule = "-".repeat(74);
    let _ = writeln!(text, "Slowest Tests:\n{rule}");
    text.extend(
        rows.iter()
            .take(20)
            .map(|(test, outcome)| format!("{:.2}s: {}\n", outcome.seconds(), test.name())),
    );

    let step = (slowest.seconds() * 1000.0 / BARS as f64).floor() / 1000.0 + 0.001;
    let mut counts = [0; BARS];
    for (_, outcome) in &rows {
        counts[((outcome.seconds() / step) as usize).min(BARS - 1)] += 1;
    }
    let _ = writeln!(
        text,
        "\nTests Times:\n{rule}\n[    Range    ] :: [{:^WIDTH$}] :: [Count]\n{rule}",
        "Percentage"
    );
    for (index, count) in counts.into_iter().enumerate().rev() {
        let (from, to, total) = (index as f64 * step, (index + 1) as f64 * step, rows.len());
        let _ = writeln!(
            text,
            "[{from:.3}s,{to:.3}s) :: [{:WIDTH$}] :: [{count}/{total}]",
            "*".repeat(WIDTH * count / total)
        );
    }
    let _ = writeln!(text, "{rule}");
}
