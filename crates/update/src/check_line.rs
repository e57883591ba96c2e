//! Recognizes the checks that a test already has.

pub const SUFFIXES: [&str; 6] = ["-NEXT", "-SAME", "-NOT", "-DAG", "-LABEL", "-EMPTY"];
/// The words that lit reads before a colon, wherever they stand in a line.
pub const LIT_KEYWORDS: [&str; 7] =
    ["RUN", "REQUIRES", "UNSUPPORTED", "XFAIL", "DEFINE", "REDEFINE", "ALLOW_RETRIES"];

/// A comment line that is a FileCheck directive.
pub struct CheckLine<'a> {
    pub prefix: &'a str,
    /// `-NEXT` and the like, or nothing.
    pub suffix: &'a str,
    pub pattern: &'a str,
    /// Whether it has a count or `{LITERAL}`. LLVM's script takes those for plain comments.
    pub is_modified: bool,
}

impl<'a> CheckLine<'a> {
    /// Reads `line` as a directive of one of `prefixes`, in a comment that `marker` opens.
    pub fn parse(line: &'a str, marker: &str, prefixes: &[&str]) -> Option<Self> {
        let (name, pattern) = line.trim_start().strip_prefix(marker)?.split_once(':')?;
        let written = name.trim_start();
        let name = without_count(written.strip_suffix("{LITERAL}").unwrap_or(written));
        SUFFIXES.into_iter().chain([""]).find_map(|suffix| {
            let prefix = name.strip_suffix(suffix).filter(|prefix| prefixes.contains(prefix))?;
            Some(Self { prefix, suffix, pattern: pattern.trim(), is_modified: name != written })
        })
    }
}

/// The name of a directive without any `-COUNT-n`.
pub fn without_count(name: &str) -> &str {
    let counted = name.rsplit_once("-COUNT-").filter(|(_, count)| count.parse::<u32>().is_ok());
    counted.map_or(name, |(prefix, _)| prefix)
}
