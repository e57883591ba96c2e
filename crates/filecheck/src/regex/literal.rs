//! Finding fixed text.

use memchr::{memchr2_iter, memmem};

/// Most matches are on the next line, nearer than the cost of preparing a fast search.
const NEARBY: usize = 96;

pub(super) fn starts_with(text: &[u8], literal: &[u8], ignore_case: bool) -> bool {
    text.get(..literal.len()).is_some_and(|start| match ignore_case {
        true => start.eq_ignore_ascii_case(literal),
        false => start.first() == literal.first() && start == literal,
    })
}

pub(crate) fn find_literal(text: &[u8], literal: &[u8], ignore_case: bool) -> Option<usize> {
    let Some(&first) = literal.first() else {
        return Some(0);
    };
    let matches_at = |&at: &usize| starts_with(&text[at..], literal, ignore_case);
    if ignore_case {
        let (lower, upper) = (first.to_ascii_lowercase(), first.to_ascii_uppercase());
        return memchr2_iter(lower, upper, text).find(matches_at);
    }
    let nearby = text.len().min(NEARBY);
    let near = (0..nearby).filter(|&at| text[at] == first).find(matches_at);
    near.or_else(|| memmem::find(&text[nearby..], literal).map(|at| nearby + at))
}
