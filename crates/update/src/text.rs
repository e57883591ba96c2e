//! Test files as lines, with what it takes to save them again the way they were saved.

use crate::settings;

const BYTE_ORDER_MARK: &[u8] = b"\xEF\xBB\xBF";

/// The text of a test, and its encoding.
pub struct TestFile {
    pub text: String,
    has_byte_order_mark: bool,
    /// Whether each byte stands for one character, which keeps any 8-bit encoding intact.
    is_bytewise: bool,
    has_crlf: bool,
}

impl TestFile {
    pub fn new(bytes: &[u8]) -> Self {
        let body = bytes.strip_prefix(BYTE_ORDER_MARK);
        let has_byte_order_mark = body.is_some();
        let body = body.unwrap_or(bytes);
        let first_line = body.split(|&byte| byte == b'\n').next().unwrap_or_default();
        let mut file = Self {
            text: String::new(),
            has_byte_order_mark,
            is_bytewise: str::from_utf8(body).is_err(),
            has_crlf: first_line.ends_with(b"\r"),
        };
        file.text = file.decode(body);
        file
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

/// A comment line that is a FileCheck directive.
pub struct CheckLine<'a> {
    pub prefix: &'a str,
    /// `-NEXT` and the like, or nothing.
    pub suffix: &'a str,
    pub pattern: &'a str,
}

impl<'a> CheckLine<'a> {
    /// Reads `line` as a directive of one of `prefixes`, in a comment that `marker` opens.
    pub fn parse(line: &'a str, marker: &str, prefixes: &[&str]) -> Option<Self> {
        let (name, pattern) = line.trim_start().strip_prefix(marker)?.split_once(':')?;
        let name = name.trim_start();
        ["-NEXT", "-NOT", "-DAG", "-LABEL", "-SAME", "-EMPTY", ""].into_iter().find_map(|suffix| {
            let prefix = name.strip_suffix(suffix).filter(|prefix| prefixes.contains(prefix))?;
            Some(Self { prefix, suffix, pattern: pattern.trim() })
        })
    }
}

/// The values of the flag `--NAME` and its plural, split at commas.
pub fn listed<'a>(words: impl IntoIterator<Item = &'a str>, name: &str) -> Vec<String> {
    let mut values = Vec::new();
    let mut words = words.into_iter();
    while let Some(word) = words.next() {
        let flag = word.strip_prefix('-').map(|flag| flag.trim_start_matches('-'));
        let Some(rest) = flag.and_then(|flag| flag.strip_prefix(name)) else { continue };
        let value = match rest.strip_prefix("es").unwrap_or(rest) {
            "" => words.next(),
            rest => rest.strip_prefix('='),
        };
        values.extend(value.into_iter().flat_map(|list| list.split(',')).map(str::to_owned));
    }
    values
}

/// The prefixes that a FileCheck command with these words looks for.
pub fn check_prefixes(words: &[String]) -> Vec<String> {
    let prefixes = listed(words.iter().map(String::as_str), "check-prefix");
    if prefixes.is_empty() { vec!["CHECK".to_owned()] } else { prefixes }
}
