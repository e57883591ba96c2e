//! The words of a command: those of `FILECHECK_OPTS`, then the arguments, with `@file` expanded.

use std::ffi::{OsStr, OsString};

use corolit_tool::Invocation;

/// Response files can name each other, so the total is limited, which also ends any cycle.
const MAX_RESPONSE_FILES: usize = 1000;

pub(super) fn words(invocation: &Invocation<'_>) -> Result<Vec<Vec<u8>>, String> {
    let options = invocation.env.get("FILECHECK_OPTS").map(OsStr::as_encoded_bytes);
    let mut pending = split(options.unwrap_or_default());
    pending.extend(invocation.args.iter().map(|arg| arg.as_encoded_bytes().to_vec()));
    pending.reverse();
    let (mut words, mut expanded) = (Vec::with_capacity(pending.len()), 0);
    while let Some(word) = pending.pop() {
        let read = |path| std::fs::read(invocation.resolve(os_string(path))).ok();
        let Some(contents) = word.strip_prefix(b"@").and_then(read) else {
            words.push(word);
            continue;
        };
        expanded += 1;
        if expanded > MAX_RESPONSE_FILES {
            return Err(format!("recursive expansion of: '{}'", os_string(&word[1..]).display()));
        }
        pending.extend(split(&contents).into_iter().rev());
    }
    Ok(words)
}

pub(super) fn os_string(bytes: &[u8]) -> OsString {
    #[cfg(unix)]
    return <OsStr as std::os::unix::ffi::OsStrExt>::from_bytes(bytes).to_owned();
    #[cfg(not(unix))]
    return String::from_utf8_lossy(bytes).into_owned().into();
}

/// Splits at white space. Quotes group, and a backslash escapes even between quotes.
fn split(text: &[u8]) -> Vec<Vec<u8>> {
    let (mut words, mut word, mut quote) = (Vec::new(), Vec::new(), None);
    let mut bytes = text.iter().copied();
    while let Some(byte) = bytes.next() {
        match byte {
            b'\\' => word.push(bytes.next().unwrap_or(byte)),
            _ if quote == Some(byte) => quote = None,
            _ if quote.is_some() => word.push(byte),
            b'"' | b'\'' => quote = Some(byte),
            _ if byte.is_ascii_whitespace() => words.push(std::mem::take(&mut word)),
            _ => word.push(byte),
        }
    }
    words.push(word);
    words.retain(|word| !word.is_empty());
    words
}
