//! Test files as lines, with what it takes to save them again the way they were saved.

use std::path::Path;

use corolit_tool::{describe_io_error, encode_like, replace_file, to_utf8};

use crate::settings::Header;

const BYTE_ORDER_MARK: &[u8] = b"\xEF\xBB\xBF";

/// The text of a test, and its encoding.
pub struct TestFile {
    pub bytes: Vec<u8>,
    pub text: String,
    has_byte_order_mark: bool,
    /// Whether each byte stands for one character, which keeps any 8-bit encoding intact.
    is_bytewise: bool,
    has_crlf: bool,
}

impl TestFile {
    pub fn read(path: &Path) -> Result<Self, String> {
        let bytes = std::fs::read(path).map_err(|error| describe_io_error(&error))?;
        let utf8 = to_utf8(bytes.clone());
        if utf8.contains(&b'\r') && !utf8.contains(&b'\n') {
            return Err("its lines end in CR alone; save it with LF or CRLF".to_owned());
        }
        let body = utf8.strip_prefix(BYTE_ORDER_MARK);
        let has_byte_order_mark = body.is_some();
        let body = body.unwrap_or(&utf8);
        let first_line = body.split(|&byte| byte == b'\n').next().unwrap_or_default();
        let mut file = Self {
            bytes: Vec::new(),
            text: String::new(),
            has_byte_order_mark,
            is_bytewise: str::from_utf8(body).is_err(),
            has_crlf: first_line.ends_with(b"\r"),
        };
        file.text = file.decode(body);
        Ok(Self { bytes, ..file })
    }

    /// Reads other bytes, such as a tool's output, in this file's encoding.
    pub fn decode(&self, bytes: &[u8]) -> String {
        match self.is_bytewise {
            true => bytes.iter().copied().map(char::from).collect(),
            false => String::from_utf8_lossy(bytes).into_owned(),
        }
    }

    /// Makes [`Self::encode`] end lines with a line feed alone.
    pub fn forget_line_endings(&mut self) {
        self.has_crlf = false;
    }

    /// The bytes of a file of `lines`, saved as this one was.
    pub fn encode(&self, lines: &[String]) -> Vec<u8> {
        let mut bytes = if self.has_byte_order_mark { BYTE_ORDER_MARK.to_vec() } else { vec![] };
        for line in lines {
            match self.is_bytewise {
                true => bytes.extend(line.chars().map(|c| u8::try_from(c).unwrap_or(b'?'))),
                false => bytes.extend(line.as_bytes()),
            }
            bytes.extend(if self.has_crlf { &b"\r\n"[..] } else { b"\n" });
        }
        encode_like(&self.bytes, bytes)
    }

    pub fn header(&self) -> Option<Header<'_>> {
        Header::find(&self.text)
    }

    /// Whether the author asked generators to keep out.
    pub fn forbids_generation(&self) -> bool {
        self.text.contains("NOTE: Do not autogenerate")
    }
}

/// Replaces the test at `path` in one step.
pub fn save(path: &Path, bytes: &[u8]) -> Result<(), String> {
    replace_file(path, bytes)
        .map_err(|error| format!("cannot write it: {}", describe_io_error(&error)))
}
