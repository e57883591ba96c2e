//! Test files as lines, with what it takes to save them again the way they were saved.

use std::path::Path;

use corolit_tool::{describe_io_error, replace_file};

use crate::settings;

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
        if let [0xff, 0xfe, ..] | [0xfe, 0xff, ..] | [_, 0, _, 0, ..] | [0, _, 0, _, ..] = bytes[..]
        {
            return Err("it is encoded as UTF-16; save it as UTF-8".to_owned());
        }
        if bytes.contains(&b'\r') && !bytes.contains(&b'\n') {
            return Err("its lines end in CR alone; save it with LF or CRLF".to_owned());
        }
        let body = bytes.strip_prefix(BYTE_ORDER_MARK);
        let has_byte_order_mark = body.is_some();
        let body = body.unwrap_or(&bytes);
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
        bytes
    }

    pub fn first_line(&self) -> &str {
        self.text.lines().next().unwrap_or_default()
    }

    /// The generator that the header names.
    pub fn generator(&self) -> Option<&str> {
        settings::generator(self.first_line())
    }

    /// Whether the header, if there is one, is that of a generator whose format we write.
    pub fn is_in_our_format(&self) -> bool {
        self.generator()
            .is_none_or(|name| name.contains("update_test_checks") || name == settings::COROLIT)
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
