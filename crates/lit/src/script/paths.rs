//! lit's own substitutions: `%s`, `%t` and their relatives.
//!
//! They apply in one pass, so a `%` in a path is never taken for another substitution.

use std::fs;
use std::path::{Path, PathBuf};

use corolit_tool::escape_os;

use crate::flags::Release;
use crate::pattern::check_size;

/// Stands for a `%` that is plain text until expansion ends. Unicode keeps it for such uses.
pub(super) const PERCENT: &str = "\u{fdd0}";

/// Turns each `%%` into a [`PERCENT`].
pub(super) fn hide_percents(text: &str) -> String {
    text.replace("%%", PERCENT)
}

/// The default is for no test, and substitutes nothing.
#[derive(Default)]
pub(crate) struct Paths {
    pub source: PathBuf,
    /// `%t` without its `.tmp`.
    pub temp_base: PathBuf,
    /// Whether to keep a path one word whatever is in it. lit leaves that to the test.
    pub protects: bool,
    pub release: Release,
}

impl Paths {
    /// Each substitution with its value, for a format that applies them by itself.
    pub fn table(&self) -> Vec<(String, String)> {
        const WORDS: &str =
            "{pathsep} basename_t {s:basename} {t:stem} {fs-src-root} {fs-tmp-root} {fs-sep} /et";
        const FORMS: [&str; 6] =
            ["X", "/X", "{X:real}", "{/X:real}", "{/X:regex_replacement}", ":X"];
        let paths =
            ["s", "S", "p", "t", "T"].map(|letter| FORMS.map(|form| form.replace('X', letter)));
        let names = WORDS.split(' ').chain(paths.iter().flatten().map(String::as_str));
        names.filter_map(|name| Some((format!("%{name}"), self.lookup(name)?.1))).collect()
    }

    pub fn apply(&self, line: &str) -> Result<String, String> {
        let mut expanded = String::with_capacity(line.len() + 128);
        let (mut rest, mut quoting) = (line, Quoting::None);
        while let Some((before, after)) = rest.split_once('%') {
            expanded.push_str(before);
            quoting = quoting.after(before);
            if after.starts_with('T') && self.release != Release::Lit21 {
                return Err("lit 22 has removed %T: pass --lit-version 21, or make a folder with \
                            'mkdir -p %t.dir'"
                    .into());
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
        let shown = |path: &Path| escape_os(path).into_owned();
        let file_name = |path: &Path| shown(path.file_name().unwrap_or_default().as_ref());
        if text.starts_with("basename_t") {
            return Some(("basename_t".len(), file_name(&self.temp_base)));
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
            "s:basename" => file_name(&self.source),
            "t:stem" => file_name(&self.temp_base),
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
            "T" if self.release == Release::Lit21 => self.temp_base.parent().map(Path::to_path_buf),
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
