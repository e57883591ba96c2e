//! From the bytes of a file to the text that tools read.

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
            assert_eq!(encode_like(file, text.to_vec()), file);
        }
    }
}
