//! From a test and the outputs of its RUN lines to the test with fresh checks.
//!
//! Nothing here runs a command or touches a file. The steps are: cut each output into functions
//! and definitions (`output`), find what the runs of each prefix agree on (`agreement`), turn
//! that into patterns (`variables`, `function`, `checks`), and put those into the test (`layout`)
//! in place of its old checks (`old_checks`).

mod agreement;
mod checks;
mod function;
mod generic;
mod layout;
mod old_checks;
mod output;
mod rules;
mod stable;
mod tbaa;
mod values;
mod variables;

pub use agreement::Conflict;
pub use output::{defined_function, frame_type};

use std::path::Path;

use crate::settings::{Header, Settings};

/// One RUN line that feeds FileCheck.
pub struct Run {
    pub line: usize,
    pub prefixes: Vec<String>,
    pub output: String,
    /// Whether its FileCheck has `--enable-var-scope`.
    pub has_variable_scope: bool,
}

/// How closely to follow LLVM's script where it does harm.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Style {
    /// The script's bytes.
    Script,
    /// The script's bytes, unless its checks could not pass or it would delete a comment.
    Mended,
    /// Also tighter checks than the script's, for files that the script does not maintain.
    Strict,
}

/// Which of a test's checks give way to the new ones.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Replace {
    /// Those that a generator wrote. Every other line stays as it is.
    Generated,
    /// Also those that were written by hand for a function that now gets generated ones.
    All,
}

/// A test whose checks are to be regenerated.
pub struct Request<'a> {
    pub path: &'a Path,
    pub text: &'a str,
    pub header: Option<Header<'a>>,
    pub runs: &'a [Run],
    pub settings: &'a Settings,
    /// The generator for the new header to name.
    pub generator: &'a str,
    pub style: Style,
    pub replace: Replace,
}

/// A test with fresh checks.
#[derive(Default)]
pub struct Generated {
    pub lines: Vec<String>,
    pub warnings: Vec<String>,
    /// What got no checks because runs disagree.
    pub conflicts: Vec<Conflict>,
    /// The line of a hand-written check that stood between generated ones, and so has lost its place.
    pub displaced: Option<usize>,
}

/// Regenerates the checks of a test.
pub fn generate(request: &Request<'_>) -> Result<Generated, String> {
    let Request { runs, settings, .. } = *request;
    let rules = rules::Rules::new(settings, request.style)?;
    if settings.generic {
        return Ok(generic::generate(request, &rules));
    }
    let outputs: Vec<_> =
        runs.iter().map(|run| output::Output::parse(&run.output, settings, &rules)).collect();
    let agreement = agreement::Agreement::new(runs, &outputs);
    let old = old_checks::OldChecks::find(request, &agreement);
    let mut writer = checks::Writer::new(request.text, &agreement, &rules, settings);
    layout::fill(request, &old, &mut writer)?;
    let mut conflicts = agreement.conflicts();
    conflicts.retain(|conflict| !old.is_checked_by_hand(conflict.subject.trim_start_matches('@')));
    let mut warnings = agreement.warnings(&conflicts);
    warnings.extend(writer.warnings);
    Ok(Generated { lines: writer.lines, warnings, conflicts, displaced: old.displaced })
}

/// Each prefix of `runs`, once, in order of first use.
fn all_prefixes(runs: &[Run]) -> Vec<&str> {
    let all = runs.iter().flat_map(|run| &run.prefixes).map(String::as_str);
    all.collect::<indexmap::IndexSet<_>>().into_iter().collect()
}
