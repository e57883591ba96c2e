//! Reading a pattern in Python's syntax, without compiling it.

/// The length of the `m,n}` that makes a `{` before `rest` a repetition. Other braces are text.
fn repetition(rest: &str) -> Option<usize> {
    let length = rest.find(|c: char| !c.is_ascii_digit() && c != ',')?;
    (length > 0 && rest[length..].starts_with('}')).then_some(length + 1)
}

/// The length of a character class whose `[` has been read, with its `]`.
fn class_length(rest: &str) -> usize {
    let first = usize::from(rest.starts_with('^'));
    let mut is_escaped = false;
    let end = rest.bytes().enumerate().position(|(index, byte)| {
        let is_end = byte == b']' && !is_escaped && index > first;
        is_escaped = byte == b'\\' && !is_escaped;
        is_end
    });
    end.map_or(rest.len(), |end| end + 1)
}

/// Text that every match of `source` contains, and whether that is all there is to the pattern.
pub(super) fn longest_literal(source: &str) -> (String, bool) {
    let (mut runs, mut run, mut depth) = (Vec::new(), String::new(), 0_usize);
    let mut chars = source.chars();
    while let Some(c) = chars.next() {
        let rest = chars.as_str();
        let mut skipped = 0;
        let literal = match c {
            '\\' => match chars.next() {
                Some(escaped) if !escaped.is_ascii_alphanumeric() => Some(escaped),
                Some('b' | 'B' | 'd' | 'D' | 's' | 'S' | 'w' | 'W' | 'A' | 'Z') => None,
                _ => return (String::new(), false),
            },
            '|' if depth == 0 => return (String::new(), false),
            // Flags change what literal text matches.
            '(' if rest
                .strip_prefix('?')
                .is_some_and(|kind| kind.starts_with(char::is_lowercase)) =>
            {
                return (String::new(), false);
            }
            '(' | ')' => {
                depth = if c == '(' { depth + 1 } else { depth.saturating_sub(1) };
                None
            }
            '[' => {
                skipped = class_length(rest);
                None
            }
            '{' if repetition(rest).is_none() => Some(c),
            '?' | '*' | '{' => {
                skipped = repetition(rest).filter(|_| c == '{').unwrap_or(0);
                run.pop();
                None
            }
            '.' | '^' | '$' | '+' | '|' => None,
            _ => Some(c),
        };
        chars = chars.as_str()[skipped..].chars();
        match literal.filter(|_| depth == 0) {
            Some(literal) => run.push(literal),
            None => runs.push(std::mem::take(&mut run)),
        }
    }
    let is_plain = runs.is_empty();
    runs.push(run);
    (runs.into_iter().max_by_key(String::len).unwrap_or_default(), is_plain)
}

/// Respells what Python and the regex library read differently.
pub(super) fn translate(source: &str) -> String {
    let mut translated = String::new();
    let mut chars = source.chars();
    // The length of what is left after the class that is being read.
    let mut after_class = usize::MAX;
    while let Some(c) = chars.next() {
        let rest = chars.as_str();
        let is_in_class = rest.len() > after_class;
        if !is_in_class {
            after_class = if c == '[' { rest.len() - class_length(rest) } else { usize::MAX };
        }
        match c {
            '\\' => match chars.next() {
                Some('Z') => translated.push_str(r"\z"),
                Some(plain) if !plain.is_ascii_alphanumeric() => {
                    translated += &format!(r"\x{{{:x}}}", u32::from(plain))
                }
                escaped => translated.extend(['\\'].into_iter().chain(escaped)),
            },
            '[' | ']' | '&' | '~' if is_in_class => translated.extend(['\\', c]),
            '{' if repetition(rest).is_none() => translated.push_str(r"\{"),
            '{' if rest.starts_with(',') && !is_in_class => translated.push_str("{0"),
            _ => translated.push(c),
        }
    }
    translated
}
