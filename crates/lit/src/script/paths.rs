//! lit's own substitutions: `%s`, `%t` and their relatives.
//!
//! They apply in one pass, so a `%` in a path is never taken for another substitution.

use std::fs;
use std::path::{Path, PathBuf};

use super::substitute::PERCENT;
use crate::Test;
use crate::pattern::check_size;

/// The default is for no test, and substitutes nothing.
#[derive(Default)]
pub(super) struct Paths {
    source: PathBuf,
    temp_base: PathBuf,
    /// Whether to keep a path one word whatever is in it. lit leaves that to the test.
    protects: bool,
}

impl Paths {
    pub fn new(test: &Test) -> Self {
        Self {
            source: test.source_path(),
            temp_base: test.temp_base(),
            protects: test.config.is_native(),
        }
    }

    pub fn apply(&self, line: &str) -> Result<String, String> {
        let mut expanded = String::with_capacity(line.len() + 128);
        let (mut rest, mut quoting) = (line, Quoting::None);
        while let Some((before, after)) = rest.split_once('%') {
            expanded.push_str(before);
            quoting = quoting.after(before);
            if after.starts_with('T') {
                return Err("lit no longer has %T: make a folder with 'mkdir -p %t.dir'".into());
            }
            let (length, value) = self.lookup(after).unwrap_or((0, "%".into()));
            let is_file_name = expanded.ends_with("%{readfile:");
            let value = if self.protects && length > 0 && !is_file_name {
                quoting.protect(value)
            } else {
                value
            };
            expanded += &if length > 0 { value.replace('%', PERCENT) } else { value };
            rest = &after[length..];
            check_size(expanded.len())?;
        }
        Ok(expanded + rest)
    }

    /// The length and the value of the substitution that `text`, which follows a `%`, starts with.
    fn lookup(&self, text: &str) -> Option<(usize, String)> {
        if self.source.as_os_str().is_empty() {
            return None;
        }
        let shown = |path: &Path| path.to_string_lossy().into_owned();
        let file_name = || shown(self.source.file_name().unwrap_or_default().as_ref());
        if text.starts_with("basename_t") {
            return Some(("basename_t".len(), file_name()));
        }
        // lit doubles the backslashes of a Windows path for this one.
        if text.starts_with("/et") {
            return Some(("/et".len(), shown(&self.path("t")?)));
        }
        let Some(braced) = text.strip_prefix('{') else {
            let modifier = usize::from(text.starts_with(['/', ':']));
            let path = shown(&self.path(text.get(modifier..=modifier)?)?);
            let skipped = usize::from(text.starts_with(':') && path.starts_with('/'));
            return Some((modifier + 1, path[skipped..].to_owned()));
        };
        let name = &braced[..braced.bytes().take(32).position(|byte| byte == b'}')?];
        let value = match name {
            "pathsep" => ":".into(),
            "fs-src-root" | "fs-tmp-root" | "fs-sep" => "/".into(),
            "s:basename" | "t:stem" => file_name(),
            _ => match name.strip_prefix('/').unwrap_or(name).split_once(':')? {
                (letter, "real") => shown(&real(&self.path(letter)?)),
                (letter, "regex_replacement") if name.starts_with('/') => {
                    shown(&self.path(letter)?).replace('&', r"\&").replace('@', r"\@")
                }
                _ => return None,
            },
        };
        Some((name.len() + 2, value))
    }

    fn path(&self, letter: &str) -> Option<PathBuf> {
        match letter {
            "s" => Some(self.source.clone()),
            "S" | "p" => self.source.parent().map(Path::to_path_buf),
            "t" => Some(self.temp_base.with_added_extension("tmp")),
            _ => None,
        }
    }
}

/// Resolves the links in the part of `path` that exists.
fn real(path: &Path) -> PathBuf {
    fs::canonicalize(path).unwrap_or_else(|_| match (path.parent(), path.file_name()) {
        (Some(parent), Some(name)) => real(parent).join(name),
        _ => path.to_path_buf(),
    })
}

/// The quotes that are open at some point of a line.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Quoting {
    None,
    Single,
    Double,
}

impl Quoting {
    fn after(mut self, text: &str) -> Self {
        let mut bytes = text.bytes();
        while let Some(byte) = bytes.next() {
            match (self, byte) {
                (Self::None, b'\'') => self = Self::Single,
                (Self::None, b'"') => self = Self::Double,
                (Self::Single, b'\'') | (Self::Double, b'"') => self = Self::None,
                (Self::None | Self::Double, b'\\') => drop(bytes.next()),
                _ => {}
            }
        }
        self
    }

    fn protect(self, text: String) -> String {
        let quoted = corolit_shell::quote(&text);
        match self {
            _ if quoted.len() == text.len() => text,
            Self::None => quoted.into_owned(),
            Self::Single => format!("'{quoted}'"),
            Self::Double if !text.contains(['"', '$', '\\', '`']) => text,
            Self::Double => format!("\"{quoted}\""),
        }
    }
}
