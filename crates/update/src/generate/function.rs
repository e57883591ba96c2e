//! The check lines of one function under one prefix.

use super::Style;
use super::output::{COMMENT_LINE, Function};
use super::rules::Rules;
use super::values::is_number;
use super::variables::Scope;
use crate::settings::{Globals, Settings};

/// The checks of the attributes and the signature.
pub fn label(
    prefix: &str,
    name: &str,
    function: &Function,
    scope: &mut Scope,
    settings: &Settings,
) -> Vec<String> {
    let mut lines = Vec::new();
    if !function.attributes.is_empty() {
        lines.push(format!("; {prefix}: Function Attrs: {}", function.attributes));
    }
    let lead = match settings.version() {
        1 if settings.function_signature => "define {{[^@]+}}".to_owned(),
        1 => String::new(),
        _ => format!("define {}", function.result),
    };
    let signature = match settings.version() >= 4 && settings.globals() == Globals::None {
        true => without_attachments(&function.signature),
        false => function.signature.clone(),
    };
    let signature = scope.patterns(&[signature], &[]).concat();
    // A label cannot define variables, so they go on a line of their own.
    let (on_label, rest) = signature.split_at(match signature.contains("[[") {
        true => usize::from(settings.version() >= 3),
        false => signature.len(),
    });
    lines.push(format!("; {prefix}-LABEL: {lead}@{name}{on_label}"));
    if !rest.is_empty() {
        lines.push(format!("; {prefix}-SAME: {rest}"));
    }
    lines
}

/// The checks of the body, given a pattern for each of its lines.
pub fn body(
    prefix: &str,
    patterns: Vec<String>,
    rules: &Rules,
    settings: &Settings,
) -> Vec<String> {
    let next = if rules.leaves_gaps() { "" } else { "-NEXT" };
    let (mut lines, mut follows_gap) = (Vec::new(), false);
    let checks_blank_lines = settings.version() >= 7 && !rules.leaves_gaps();
    for pattern in &patterns {
        let is_anchored = rules.style == Style::Strict && ends_in_constant(pattern);
        let end = if is_anchored { "{{$}}" } else { "" };
        if pattern.is_empty() && checks_blank_lines && !follows_gap {
            lines.push(format!("; {prefix}-EMPTY:"));
        } else if pattern.is_empty() || pattern == COMMENT_LINE {
            follows_gap = true;
        } else if std::mem::take(&mut follows_gap) {
            lines.push(format!("; {prefix}:       {pattern}{end}"));
        } else {
            lines.push(format!("; {prefix}{next}:  {pattern}{end}"));
        }
    }
    if !patterns.is_empty() {
        lines.push(";".to_owned());
    }
    lines
}

/// A signature with a wildcard in place of its metadata attachments.
fn without_attachments(signature: &str) -> String {
    let mut rest = signature.strip_suffix(" {").unwrap_or(signature);
    let length = rest.len();
    while let Some((before, node)) = rest.rsplit_once(" !")
        && let Some((before, _kind)) = before.rsplit_once(" !")
        && is_number(node)
    {
        rest = before;
    }
    if rest.len() == length { signature.to_owned() } else { format!("{rest} {{{{.*}}}}{{") }
}

/// Whether more digits could follow unnoticed: `ret i32 1` matches `ret i32 10` too.
fn ends_in_constant(pattern: &str) -> bool {
    let Some((rest, last)) = pattern.rsplit_once(' ') else { return false };
    // Alignments are powers of two, and only `1` starts another that is at all likely.
    let is_alignment = rest.ends_with("align") && last != "1";
    last.trim_start_matches('-').starts_with(|c: char| c.is_ascii_digit())
        && last.ends_with(|c: char| c.is_ascii_hexdigit())
        && !is_alignment
}
