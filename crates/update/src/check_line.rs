//! Recognizes the checks that a test already has.

use corolit_filecheck::{DirectiveKind, Options, directives};

pub const SUFFIXES: [&str; 6] = ["-NEXT", "-SAME", "-NOT", "-DAG", "-LABEL", "-EMPTY"];
/// The words that lit reads before a colon, wherever they stand in a line.
pub const LIT_KEYWORDS: [&str; 7] =
    ["RUN", "REQUIRES", "UNSUPPORTED", "XFAIL", "DEFINE", "REDEFINE", "ALLOW_RETRIES"];

/// A comment line that is a FileCheck directive and nothing else.
#[derive(Clone, Copy)]
pub struct CheckLine<'a> {
    pub prefix: &'a str,
    pub kind: DirectiveKind,
    pub pattern: &'a str,
    /// How many blanks follow the colon.
    pub gap: usize,
    /// Whether it has a count or `{LITERAL}`. LLVM's script takes those for plain comments.
    pub is_modified: bool,
}

/// For each line of `text`, its directive of one of `prefixes`, if it has one in a comment that
/// `marker` opens.
pub fn check_lines<'a>(
    text: &'a str,
    marker: &str,
    prefixes: &[&str],
) -> Vec<Option<CheckLine<'a>>> {
    let lines: Vec<&str> = text.lines().collect();
    let mut checks = vec![None; lines.len()];
    if prefixes.is_empty() {
        return checks;
    }
    let mut options = Options::default();
    options.check_prefixes = prefixes.iter().map(|&prefix| prefix.to_owned()).collect();
    for directive in directives(text.as_bytes(), &options) {
        let comment =
            lines[directive.line - 1].trim_start().strip_prefix(marker).map(str::trim_start);
        if let Some((name, rest)) = comment.and_then(|comment| comment.split_once(':'))
            && name.starts_with(directive.prefix)
            && !name.trim_end_matches("{LITERAL}").contains(char::is_whitespace)
        {
            checks[directive.line - 1] = Some(CheckLine {
                prefix: &name[..directive.prefix.len()],
                kind: directive.kind,
                pattern: rest.trim(),
                gap: rest.len() - rest.trim_start().len(),
                is_modified: directive.literal || name.contains("-COUNT-"),
            });
        }
    }
    checks
}

/// The name of a directive without any `-COUNT-n`.
pub fn without_count(name: &str) -> &str {
    let counted = name.rsplit_once("-COUNT-").filter(|(_, count)| count.parse::<u32>().is_ok());
    counted.map_or(name, |(prefix, _)| prefix)
}
