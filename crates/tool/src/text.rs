//! From the bytes of a file to the text that tools read.

use std::borrow::Cow;
use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStringExt;

use encoding_rs::{Encoding, UTF_8};

/// The same text in UTF-8, if a byte order mark says that it is in UTF-16. The mark stays.
///
/// Any other bytes are left as they are, since tests hold bytes that are no text on purpose.
pub fn to_utf8(bytes: Vec<u8>) -> Vec<u8> {
    match Encoding::for_bom(&bytes) {
        Some((encoding, _)) if encoding != UTF_8 => {
            encoding.decode_without_bom_handling(&bytes).0.into_owned().into_bytes()
        }
        _ => bytes,
    }
}

/// The reverse of [`to_utf8`]: saves `text` in the encoding of the file `original`.
pub fn encode_like(original: &[u8], text: Vec<u8>) -> Vec<u8> {
    let to_bytes = match Encoding::for_bom(original) {
        Some((encoding, _)) if encoding == encoding_rs::UTF_16LE => u16::to_le_bytes,
        Some((encoding, _)) if encoding == encoding_rs::UTF_16BE => u16::to_be_bytes,
        _ => return text,
    };
    String::from_utf8_lossy(&text).encode_utf16().flat_map(to_bytes).collect()
}

/// Where the characters start that stand for bytes. Unicode leaves these for private use.
const BYTE_ESCAPES: u32 = 0x10_ff00;

/// Any bytes as a string from which [`unescape_bytes`] gives them back. This lets a file name that
/// is not UTF-8 pass through substitutions, the shell's parser and JSON.
pub fn escape_bytes(bytes: &[u8]) -> Cow<'_, str> {
    if let Ok(text) = str::from_utf8(bytes) {
        return Cow::Borrowed(text);
    }
    let mut text = String::with_capacity(bytes.len());
    for chunk in bytes.utf8_chunks() {
        text.push_str(chunk.valid());
        let escapes = chunk.invalid().iter().map(|&byte| BYTE_ESCAPES + u32::from(byte));
        text.extend(escapes.filter_map(char::from_u32));
    }
    Cow::Owned(text)
}

/// [`escape_bytes`] for a path, an argument or a variable.
pub fn escape_os<Text: AsRef<OsStr> + ?Sized>(text: &Text) -> Cow<'_, str> {
    escape_bytes(text.as_ref().as_encoded_bytes())
}

/// The reverse of [`escape_bytes`].
pub fn unescape_bytes(text: &str) -> Vec<u8> {
    if text.is_ascii() {
        return text.into();
    }
    let mut bytes = Vec::with_capacity(text.len());
    for character in text.chars() {
        match u32::from(character).checked_sub(BYTE_ESCAPES) {
            Some(byte @ 0x80..=0xff) => bytes.push(byte as u8),
            _ => bytes.extend(character.encode_utf8(&mut [0; 4]).bytes()),
        }
    }
    bytes
}

/// The reverse of [`escape_os`].
pub fn unescape_os(text: &str) -> OsString {
    OsString::from_vec(unescape_bytes(text))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn text_is_saved_as_it_came() {
        for (file, text) in [
            (&b"\xff\xfe\xe9\0"[..], "\u{feff}é".as_bytes()),
            (b"\xfe\xff\0\xe9", "\u{feff}é".as_bytes()),
            (b"caf\xe9", b"caf\xe9"),
        ] {
            assert_eq!(to_utf8(file.to_vec()), text);
            assert_eq!(unescape_bytes(&escape_bytes(file)), file);
            assert_eq!(encode_like(file, text.to_vec()), file);
        }
    }
}
