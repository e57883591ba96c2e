//! Finding fixed text.

use memchr::{memchr2_iter, memmem};

/// Most matches are on the next line, nearer than the cost of preparing a fast search.
const NEARBY: usize = 96;
/// Shorter text is compared faster without a call to `memcmp`.
const SHORT: usize = 16;

#[inline]
pub(super) fn starts_with(text: &[u8], literal: &[u8], ignore_case: bool) -> bool {
    match text.get(..literal.len()) {
        None => false,
        Some(start) if ignore_case => equals_in_either_case(start, literal),
        Some(start) if literal.len() <= SHORT => memchr::arch::all::is_equal(start, literal),
        Some(start) => start[0] == literal[0] && start == literal,
    }
}

/// Out of line, so that the common case is small enough to inline.
#[inline(never)]
fn equals_in_either_case(text: &[u8], literal: &[u8]) -> bool {
    text.eq_ignore_ascii_case(literal)
}

#[inline]
pub(crate) fn find_literal(text: &[u8], literal: &[u8], ignore_case: bool) -> Option<usize> {
    let Some(&first) = literal.first() else {
        return Some(0);
    };
    if ignore_case {
        return find_in_either_case(text, literal);
    }
    let nearby = &text[..text.len().min(NEARBY)];
    for (at, &byte) in nearby.iter().enumerate() {
        if byte == first && starts_with(&text[at..], literal, false) {
            return Some(at);
        }
    }
    find_far(&text[nearby.len()..], literal).map(|at| nearby.len() + at)
}

/// Out of line, so that the callers need no room on the stack for a searcher.
#[inline(never)]
fn find_far(text: &[u8], literal: &[u8]) -> Option<usize> {
    memmem::find(text, literal)
}

fn find_in_either_case(text: &[u8], literal: &[u8]) -> Option<usize> {
    let (lower, upper) = (literal[0].to_ascii_lowercase(), literal[0].to_ascii_uppercase());
    memchr2_iter(lower, upper, text).find(|&at| starts_with(&text[at..], literal, true))
}
