//! Guesses where a pattern that was not found was meant to match.

use crate::check::Check;
use crate::pattern::Part;
use crate::{CheckFile, Span};

const SEARCHED_BYTES: usize = 4096;
/// A score counts hundredths: 100 for each edit and 1 for each line skipped.
const EDIT: usize = 100;
const WORST_SCORE: usize = 50 * EDIT;

/// The offset in `region` of the text that is the fewest edits from the pattern.
pub(super) fn intended_match(
    file: &CheckFile,
    check: &Check,
    input: &[u8],
    region: &Span,
) -> Option<usize> {
    let (example, text) = (example(file, check), &input[region.clone()]);
    let (mut best, mut best_score, mut lines, mut row) = (0, WORST_SCORE, 0, Vec::new());
    for (at, byte) in text.iter().enumerate().take(SEARCHED_BYTES) {
        lines += usize::from(*byte == b'\n');
        if lines >= best_score {
            break;
        }
        if matches!(byte, b' ' | b'\t') {
            continue;
        }
        let candidate = &text[at..text.len().min(at + example.len())];
        let candidate = &candidate[..memchr::memchr(b'\n', candidate).unwrap_or(candidate.len())];
        let limit = (best_score - lines - 1) / EDIT;
        if let Some(edits) = distance_within(candidate, &example, limit, &mut row) {
            (best, best_score) = (at, edits * EDIT + lines);
        }
    }
    (best > 0).then_some(region.start + best)
}

/// The pattern as one regex, without the values of variables.
fn example(file: &CheckFile, check: &Check) -> Vec<u8> {
    if check.parts.is_empty() {
        return file.text(check.text).to_vec();
    }
    let mut example = Vec::new();
    for part in file.parts(check) {
        match part {
            Part::Text(span) => {
                for byte in file.text(*span) {
                    example.extend(b"()^$|*+?.[]\\{}\0".contains(byte).then_some(b'\\'));
                    example.push(*byte);
                }
            }
            Part::Regex { id, .. } => {
                let regex = file.patterns.regex(*id);
                let is_group = regex.is_group || check.kind == crate::DirectiveKind::Empty;
                example.extend(is_group.then_some(b'('));
                example.extend(&regex.text);
                example.extend(is_group.then_some(b')'));
            }
            Part::BackReference(group) => example.extend(format!("\\{group}").bytes()),
            Part::Computed { block, .. } if block.defines.is_some() => example.extend(b"()"),
            Part::Computed { .. } | Part::Use { .. } | Part::Impossible => {}
        }
    }
    example
}

/// The edit distance, if it is at most `limit`. Only that band of the table is filled.
fn distance_within(short: &[u8], long: &[u8], limit: usize, row: &mut Vec<usize>) -> Option<usize> {
    if long.len() - short.len() > limit {
        return None;
    }
    row.clear();
    row.extend(0..=long.len());
    for (done, byte) in short.iter().enumerate() {
        let (first, last) = (done.saturating_sub(limit), long.len().min(done + 1 + limit));
        let mut diagonal = std::mem::replace(&mut row[first], done + 1);
        let (mut left, mut least) = (done + 1, done + 1);
        for (cell, other) in row[first + 1..=last].iter_mut().zip(&long[first..]) {
            left = (diagonal + usize::from(byte != other)).min(left.min(*cell) + 1);
            diagonal = std::mem::replace(cell, left);
            least = least.min(left);
        }
        if least > limit {
            return None;
        }
    }
    Some(row[long.len()]).filter(|&edits| edits <= limit)
}
