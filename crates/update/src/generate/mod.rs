//! From a test and the outputs of its RUN lines to the test with fresh checks.
//!
//! Nothing here runs a command or touches a file. The steps are: cut each output into functions
//! and definitions (`output`), find what the runs of each prefix agree on (`agreement`), turn
//! that into patterns (`variables`, `function`, `checks`), and put those into the test (`layout`).

mod agreement;
mod checks;
mod function;
mod generic;
mod layout;
mod output;
mod rules;
mod stable;
mod values;
mod variables;

pub use agreement::Conflict;
pub use output::{defined_function, frame_type};

use std::path::Path;

use crate::settings::Settings;

/// One RUN line that feeds FileCheck.
pub struct Run {
    pub line: usize,
    pub prefixes: Vec<String>,
    pub output: String,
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

/// A test with fresh checks.
#[derive(Default)]
pub struct Generated {
    pub lines: Vec<String>,
    pub warnings: Vec<String>,
    /// What got no checks because runs disagree.
    pub conflicts: Vec<Conflict>,
}

/// Regenerates the checks of `test`, under a header that names `generator`.
pub fn generate(
    path: &Path,
    test: &str,
    runs: &[Run],
    settings: &Settings,
    generator: &str,
    style: Style,
) -> Result<Generated, String> {
    let rules = rules::Rules::new(settings, style)?;
    let header = settings.header(generator);
    if settings.generic {
        return Ok(generic::generate(path, test, runs, &rules, &header));
    }
    let outputs: Vec<_> =
        runs.iter().map(|run| output::Output::parse(&run.output, settings, &rules)).collect();
    let agreement = agreement::Agreement::new(runs, &outputs);
    let mut writer = checks::Writer::new(test, &agreement, &rules, settings);
    writer.lines.push(format!("; {header}"));
    layout::fill(test, settings, &mut writer)?;
    let mut warnings = agreement.warnings();
    warnings.extend(writer.warnings);
    Ok(Generated { lines: writer.lines, warnings, conflicts: agreement.conflicts() })
}

/// Each prefix of `runs`, once, in order of first use.
fn all_prefixes(runs: &[Run]) -> Vec<&str> {
    let all = runs.iter().flat_map(|run| &run.prefixes).map(String::as_str);
    all.collect::<indexmap::IndexSet<_>>().into_iter().collect()
}
