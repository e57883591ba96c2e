//! The quoting of `UTC_ARGS`. It is not quite a shell's: `#` opens no comment, and `"\$"` keeps its
//! backslash, which matters to regexes.

/// Quotes a value so that [`words`] gives it back.
pub fn quote(value: &str) -> String {
    let plain = format!("\"{value}\"");
    match words(&plain) == [value] {
        true => plain,
        false => format!("\"{}\"", value.replace('\\', r"\\").replace('"', "\\\"")),
    }
}

/// Splits text into words. Quotes group, and a backslash escapes.
pub fn words(text: &str) -> Vec<String> {
    let (mut words, mut word, mut quote) = (Vec::new(), None::<String>, None);
    let mut chars = text.chars().peekable();
    while let Some(c) = chars.next() {
        match (quote, c) {
            (None, ' ' | '\t') => words.extend(word.take()),
            (None, '"' | '\'') => {
                word.get_or_insert_default();
                quote = Some(c);
            }
            (Some(open), _) if open == c => quote = None,
            (None, '\\') => word.get_or_insert_default().extend(chars.next()),
            (Some('"'), '\\') => {
                let escaped = chars.next_if(|next| matches!(next, '"' | '\\'));
                word.get_or_insert_default().push(escaped.unwrap_or(c));
            }
            _ => word.get_or_insert_default().push(c),
        }
    }
    words.extend(word);
    words
}
