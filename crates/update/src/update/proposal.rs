//! Works out what one test should become, without writing to it.

use corolit_shell::Shell;

use super::{Flags, oracle};
use crate::commands::{Probe, describe_failure, is_reached, output_of, temporary_file};
use crate::generate::{Conflict, Run, Style, defined_function, frame_type, generate};
use crate::settings::{COROLIT, Settings};
use crate::suite::{RunLine, Test};
use crate::text::TestFile;

/// New contents for a test, whose checks have passed.
pub struct Change {
    pub before: Vec<u8>,
    pub after: Vec<u8>,
}

/// Why a test cannot be updated.
pub struct Refusal {
    pub line: Option<usize>,
    pub cause: String,
}

impl From<String> for Refusal {
    fn from(cause: String) -> Self {
        Self { line: None, cause }
    }
}

fn at(line: usize) -> impl Fn(String) -> Refusal {
    move |cause| Refusal { line: Some(line), cause }
}

/// What to do with a test, and what to tell its author.
pub struct Proposal {
    pub notes: Vec<String>,
    pub outcome: Result<Option<Change>, Refusal>,
}

/// What FileCheck was about to read on one RUN line.
struct Observation<'a> {
    probe: Probe<'a>,
    output: Vec<u8>,
    /// The module that the output was made from, if the output is one too.
    source: Option<Vec<u8>>,
    is_module: bool,
}

impl Proposal {
    pub fn new(test: &Test, flags: &Flags) -> Self {
        let mut notes = Vec::new();
        let outcome = propose(test, flags, &mut notes);
        Self { notes, outcome }
    }
}

fn propose(test: &Test, flags: &Flags, notes: &mut Vec<String>) -> Result<Option<Change>, Refusal> {
    let file = TestFile::read(&test.path)?;
    if let Some(reason) = reason_to_skip(&file, flags.only_generated || !test.is_named) {
        notes.extend(test.is_named.then(|| format!("left alone: {reason}")));
        return Ok(None);
    }
    let settings = flags.settings.for_file(&file).map_err(at(1))?;
    if !test.is_supported()? {
        notes.push("left alone: it is unsupported here".to_owned());
        return Ok(None);
    }

    let lines = test.run_lines()?;
    let mut shell = test.shell();
    let observations = observe(test, &lines, &mut shell, settings.tool())?;
    let (after, prefixes) = regenerate(test, &file, &observations, settings)?;
    if after == file.bytes {
        return Ok(None);
    }

    let is_affected =
        |seen: &&Observation| seen.probe.prefixes.iter().any(|p| prefixes.contains(p));
    for seen in observations.iter().filter(is_affected) {
        let line = seen.probe.line;
        if let Some(source) = &seen.source {
            let doubt = consult(test, source, &seen.output, flags.force).map_err(at(line))?;
            notes.extend(doubt.map(|doubt| format!("line {line}: {doubt}")));
        }
        try_checks(test, &after, seen, &mut shell).map_err(at(line))?;
    }
    Ok(Some(Change { before: file.bytes, after }))
}

/// The test with fresh checks, and the prefixes that got them.
fn regenerate(
    test: &Test,
    file: &TestFile,
    observations: &[Observation],
    mut settings: Settings,
) -> Result<(Vec<u8>, Vec<String>), Refusal> {
    if observations.is_empty() {
        return Err("no RUN line gives this file to FileCheck".to_owned().into());
    }
    if file.generator().is_none() {
        settings.generic |= !observations.iter().any(|seen| seen.is_module);
    }
    // Beside modules, other output (a program's, say) keeps its hand-written checks.
    let checked = observations.iter().filter(|seen| settings.generic || seen.is_module);
    let run = |Observation { probe, output, .. }: &Observation| Run {
        line: probe.line,
        prefixes: probe.prefixes.clone(),
        output: file.decode(output),
    };
    let runs: Vec<Run> = checked.map(run).collect();
    if runs.is_empty() {
        return Err("no RUN line prints LLVM IR; --generic checks other output".to_owned().into());
    }
    let generator = file.generator().unwrap_or(COROLIT);
    let style = if generator == COROLIT { Style::Strict } else { Style::Mended };
    if style == Style::Strict && !settings.generic {
        cover_what_passes_made(&mut settings, &file.text, &runs);
    }
    let generated = generate(&test.path, &file.text, &runs, &settings, generator, style)?;
    if let Some(conflict) = generated.conflicts.first() {
        return Err(at(conflict.groups[0][0])(describe(&generated.conflicts)));
    }
    Ok((file.encode(&generated.lines), runs.into_iter().flat_map(|run| run.prefixes).collect()))
}

fn reason_to_skip(file: &TestFile, only_generated: bool) -> Option<&'static str> {
    if file.forbids_generation() {
        Some("it asks not to be generated")
    } else if !file.is_in_our_format() {
        Some("another generator wrote its checks")
    } else {
        (only_generated && file.generator().is_none()).then_some("its checks are hand-written")
    }
}

/// Runs the test's commands, and collects output where FileCheck would read it.
fn observe<'a>(
    test: &Test,
    lines: &'a [RunLine],
    shell: &mut Shell,
    tool: &str,
) -> Result<Vec<Observation<'a>>, Refusal> {
    let mut observations = Vec::new();
    for RunLine { line, list, .. } in lines {
        let mut last = Ok(());
        for pipeline in &list.pipelines {
            if !is_reached(pipeline, last.is_ok()) {
                continue;
            }
            last = match Probe::new(*line, pipeline) {
                Some(probe) => {
                    let output = probe.input(shell).map_err(at(*line))?;
                    let is_module = is_module(&output);
                    let source = is_module.then(|| oracle::source(&probe, lines, tool, shell));
                    if probe.asserts(&test.path) {
                        let source = source.flatten();
                        observations.push(Observation { probe, output, source, is_module });
                    }
                    Ok(())
                }
                None => output_of(shell, &pipeline.commands).map(drop),
            };
        }
        last.map_err(at(*line))?;
    }
    Ok(observations)
}

fn is_module(output: &[u8]) -> bool {
    let text = String::from_utf8_lossy(output);
    text.lines().any(|line| line.starts_with("define ") && defined_function(line).is_some())
        || text.starts_with("; ModuleID")
}

/// Turns on the checks for functions and frames that the input does not have.
fn cover_what_passes_made(settings: &mut Settings, test: &str, runs: &[Run]) {
    let given: Vec<&str> = test.lines().filter_map(defined_function).collect();
    let distinct: rustc_hash::FxHashSet<&str> = given.iter().copied().collect();
    let printed = || runs.iter().flat_map(|run| run.output.lines());
    settings.check_frame_types |= printed().any(|line| frame_type(line).is_some());
    // With `split-file` a name may be defined twice, and then neither place is the one for checks.
    settings.include_generated_funcs |= distinct.len() < given.len()
        || printed().filter_map(defined_function).any(|name| !distinct.contains(name));
}

fn describe(conflicts: &[Conflict]) -> String {
    let first = &conflicts[0];
    let prefix = &first.prefix;
    let alike = conflicts.iter().filter(|other| other.prefix == *prefix);
    let subjects: Vec<&str> = alike.map(|conflict| conflict.subject.as_str()).collect();
    let mut text =
        format!("RUN lines that share the prefix {prefix} disagree on {}", subjects.join(", "));
    for (index, lines) in first.groups.iter().enumerate() {
        for line in lines {
            let own = index + 1;
            text +=
                &format!("\n  help: on line {line}, use --check-prefixes={prefix},{prefix}{own}");
        }
    }
    text
}

/// Asks the oracle. What it could not settle is returned, to be said and not to stop the update.
fn consult(
    test: &Test,
    before: &[u8],
    after: &[u8],
    force: bool,
) -> Result<Option<String>, String> {
    const DIFFERS: &str = "the output behaves differently from the input";
    match oracle::compare(test, before, after)? {
        oracle::Verdict::Same => Ok(None),
        oracle::Verdict::Undecided(why) => Ok(Some(format!("behaviour not verified: {why}"))),
        oracle::Verdict::Different(proof) if force => Ok(Some(format!("{DIFFERS}\n{proof}"))),
        oracle::Verdict::Different(proof) => Err(format!(
            "refusing to update: {DIFFERS}\n{proof}\n  help: `corolit update --force` overrules this"
        )),
    }
}

fn try_checks(
    test: &Test,
    new: &[u8],
    seen: &Observation,
    shell: &mut Shell,
) -> Result<(), String> {
    let draft = temporary_file(new)?;
    let result = seen.probe.check(shell, &test.path, draft.path(), &seen.output)?;
    if result.exit.is_success() {
        return Ok(());
    }
    let report =
        describe_failure(&result).replace(&*draft.path().to_string_lossy(), "<new checks>");
    Err(format!("the new checks would not pass: {report}"))
}
