//! Brings text into the form that is matched, in place. Every byte of both files passes through
//! here, so the loops are shaped for the compiler to vectorize.

const STRIDE: usize = 16;
/// Small enough to stay in the fastest cache.
const BLOCK: usize = 4096;

pub(crate) fn is_blank(byte: u8) -> bool {
    byte == b' ' || byte == b'\t'
}

/// Turns CRLF into LF.
pub(crate) fn drop_carriage_returns(text: &mut Vec<u8>) {
    let (mut read, mut write) = (0, 0);
    while let Some(length) = memchr::memchr(b'\r', &text[read..]) {
        let kept = length + usize::from(text.get(read + length + 1) != Some(&b'\n'));
        text.copy_within(read..read + kept, write);
        (read, write) = (read + length + 1, write + kept);
    }
    text.drain(write..read);
}

/// Turns each run of blanks into one space.
pub(crate) fn collapse_blanks(text: &mut Vec<u8>) {
    let mut block = Block { spaced: [0; _], is_repeat: [0; _], collapsed: [0; _] };
    let (mut written, mut previous) = (0, 0);
    for start in (0..text.len()).step_by(BLOCK) {
        let bytes = &text[start..text.len().min(start + BLOCK)];
        block.load(previous, bytes);
        previous = bytes[bytes.len() - 1];
        let collapsed = block.collapse(bytes.len());
        text[written..][..collapsed.len()].copy_from_slice(collapsed);
        written += collapsed.len();
    }
    text.truncate(written);
}

/// Part of the text. Each array has room to spare, so that it can be handled a stride at a time.
struct Block {
    /// The text with spaces for tabs.
    spaced: [u8; BLOCK + STRIDE],
    /// 1 for each blank that follows a blank, and for the byte after the end.
    is_repeat: [u8; BLOCK + STRIDE],
    collapsed: [u8; BLOCK + STRIDE],
}

impl Block {
    fn load(&mut self, previous: u8, bytes: &[u8]) {
        for (spaced, &byte) in self.spaced.iter_mut().zip(bytes) {
            *spaced = if byte == b'\t' { b' ' } else { byte };
        }
        let pairs = self.spaced[..bytes.len()].iter().zip(&self.spaced[1..]);
        for (is_repeat, (&before, &byte)) in self.is_repeat[1..].iter_mut().zip(pairs) {
            *is_repeat = u8::from((before == b' ') & (byte == b' '));
        }
        self.is_repeat[0] = u8::from(is_blank(previous) && is_blank(bytes[0]));
        self.is_repeat[bytes.len()] = 1;
    }

    fn collapse(&mut self, length: usize) -> &[u8] {
        let (mut read, mut write) = (0, 0);
        while read < length.min(BLOCK) {
            self.collapsed[write..][..STRIDE].copy_from_slice(&self.spaced[read..][..STRIDE]);
            let repeats =
                self.is_repeat[read..].first_chunk().copied().map_or(0, u128::from_le_bytes);
            if repeats == 0 {
                (read, write) = (read + STRIDE, write + STRIDE);
                continue;
            }
            let kept = repeats.trailing_zeros() as usize / 8;
            (read, write) = (read + kept + 1, write + kept);
            while read < length && self.is_repeat[read] == 1 {
                read += 1;
            }
        }
        &self.collapsed[..write]
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn blanks_collapse_at_every_alignment() {
        for padding in (0..40).chain(BLOCK - 40..BLOCK + 20) {
            let pad = "x".repeat(padding);
            let mut text = format!("{pad} \t a\tb\r\n\r c          \u{a0}\r\r\n  ").into_bytes();
            drop_carriage_returns(&mut text);
            collapse_blanks(&mut text);
            assert_eq!(text, format!("{pad} a b\n\r c \u{a0}\r\n ").as_bytes());
        }
    }

    #[test]
    fn a_run_of_blanks_may_span_blocks() {
        let mut text = format!("a{}b", " \t".repeat(2 * BLOCK)).into_bytes();
        collapse_blanks(&mut text);
        assert_eq!(text, b"a b");
    }
}
