//! The names that a bracket expression can hold.

use super::byte_set::ByteSet;

/// The members of a class, as in `[[:alpha:]]`.
pub(super) fn named_class(name: &[u8]) -> Option<ByteSet> {
    let is_member: fn(&u8) -> bool = match name {
        b"alnum" => u8::is_ascii_alphanumeric,
        b"alpha" => u8::is_ascii_alphabetic,
        b"blank" => |byte| matches!(byte, b' ' | b'\t'),
        b"cntrl" => |byte| matches!(byte, 1..32 | 127),
        b"digit" => u8::is_ascii_digit,
        b"graph" => u8::is_ascii_graphic,
        b"lower" => u8::is_ascii_lowercase,
        b"print" => |byte| matches!(byte, b' '..=b'~'),
        b"punct" => u8::is_ascii_punctuation,
        b"space" => |byte| matches!(byte, b' ' | b'\t'..=b'\r'),
        b"upper" => u8::is_ascii_uppercase,
        b"xdigit" => u8::is_ascii_hexdigit,
        _ => return None,
    };
    Some(ByteSet::of((0..128).filter(is_member)))
}

/// The names of POSIX's portable character set, as in `[[.hyphen.]]`.
pub(super) fn named_byte(name: &str) -> Option<u8> {
    // Each run names consecutive bytes, with `/` between the names of one byte.
    const RUNS: [(u8, &str); 3] = [
        (
            0,
            "NUL SOH STX ETX EOT ENQ ACK BEL/alert BS/backspace HT/tab LF/newline VT/vertical-tab \
             FF/form-feed CR/carriage-return SO SI DLE DC1 DC2 DC3 DC4 NAK SYN ETB CAN EM SUB ESC \
             IS4/FS IS3/GS IS2/RS IS1/US space exclamation-mark quotation-mark number-sign \
             dollar-sign percent-sign ampersand apostrophe left-parenthesis right-parenthesis \
             asterisk plus-sign comma hyphen/hyphen-minus period/full-stop slash/solidus zero one \
             two three four five six seven eight nine colon semicolon less-than-sign equals-sign \
             greater-than-sign question-mark commercial-at",
        ),
        (
            b'[',
            "left-square-bracket backslash/reverse-solidus right-square-bracket \
             circumflex/circumflex-accent underscore/low-line grave-accent",
        ),
        (
            b'{',
            "left-brace/left-curly-bracket vertical-line right-brace/right-curly-bracket tilde DEL",
        ),
    ];
    let mut named = RUNS.iter().flat_map(|(first, names)| (*first..).zip(names.split(' ')));
    named.find(|(_, names)| names.split('/').any(|known| known == name)).map(|(byte, _)| byte)
}
