//! Classes of bytes, and a search for one that takes sixteen bytes at a time.

/// The position of the first byte that is wanted. `is_wanted` must have no branches, for the
/// compiler to make vector instructions of it. Over a few bytes, a plain loop is faster.
#[inline(always)]
pub(crate) fn position(text: &[u8], is_wanted: impl Fn(u8) -> bool) -> Option<usize> {
    let mut start = 0;
    while let Some(chunk) = text[start..].first_chunk::<16>() {
        let found = u128::from_le_bytes(chunk.map(|byte| if is_wanted(byte) { 0xFF } else { 0 }));
        if found != 0 {
            return Some(start + found.trailing_zeros() as usize / 8);
        }
        start += chunk.len();
    }
    text[start..].iter().position(|&byte| is_wanted(byte)).map(|index| start + index)
}

/// A table of the letters, the digits and `others`.
pub(crate) const fn alphanumerics_and(others: &[u8]) -> [bool; 256] {
    let (mut table, mut byte, mut rest) = ([false; 256], 0_u8, others);
    while byte.is_ascii() {
        table[byte as usize] = byte.is_ascii_alphanumeric();
        byte += 1;
    }
    while let [other, more @ ..] = rest {
        (table[*other as usize], rest) = (true, more);
    }
    table
}

/// Whether a byte may stand in a name without quotes.
#[inline]
pub(crate) fn is_name_byte(byte: u8) -> bool {
    static TABLE: [bool; 256] = alphanumerics_and(b"-._$");
    TABLE[usize::from(byte)]
}

#[cfg(test)]
mod tests {
    #[test]
    fn finds_the_first_in_any_chunk_and_in_the_rest() {
        for length in 0..40 {
            for first in 0..=length {
                let text: Vec<u8> = (0..length).map(|index| u8::from(index >= first)).collect();
                let expected = Some(first).filter(|&first| first < length);
                assert_eq!(super::position(&text, |byte| byte == 1), expected);
            }
        }
    }
}
