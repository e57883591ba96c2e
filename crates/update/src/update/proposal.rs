//! Works out what one test should become, and leaves its file as it was.

use std::path::Path;

use corolit_lit::Expectation;
use corolit_shell::Shell;
use serde::{Deserialize, Serialize};

use super::backup::Backup;
use super::foreign;
use super::observe::{Observation, observe};
use super::refusal::{Refusal, at};
use crate::commands::{describe_failure, temporary_file};
use crate::generate::{
    Conflict, Generated, Replace, Request, Run, Style, defined_function, frame_type, generate,
};
use crate::judge::{Scrutiny, has_unsplit_coroutine, judge};
use crate::settings::{COROLIT, Header, Settings};
use crate::test::Test;
use crate::text::TestFile;

/// What is asked of the update of one test.
#[derive(Clone, Copy)]
pub struct Policy<'a> {
    pub settings: &'a Settings,
    pub replace: Replace,
    pub scrutiny: Scrutiny,
    /// Whether to write checks for output that is judged wrong.
    pub is_forced: bool,
    /// Whether the user expects this test to change, and so should hear why it does not.
    pub is_singled_out: bool,
}

/// New contents for a test, whose checks have passed.
#[derive(Deserialize, Serialize)]
pub struct Change {
    pub before: Vec<u8>,
    pub after: Vec<u8>,
    /// Whether the whole test has passed with them.
    pub is_proven: bool,
}

/// What to do with a test, and what to tell its author.
#[derive(Deserialize, Serialize)]
pub struct Proposal {
    pub notes: Vec<String>,
    pub outcome: Result<Option<Change>, Refusal>,
}

impl Proposal {
    pub fn new(test: &Test<'_>, policy: Policy<'_>, backup: &Backup) -> Self {
        let mut proposer = Proposer { test, policy, backup, notes: Vec::new() };
        let outcome = proposer.propose();
        Self { notes: proposer.notes, outcome }
    }
}

struct Proposer<'a> {
    test: &'a Test<'a>,
    policy: Policy<'a>,
    backup: &'a Backup,
    notes: Vec<String>,
}

impl Proposer<'_> {
    fn propose(&mut self) -> Result<Option<Change>, Refusal> {
        let Policy { replace, is_singled_out, .. } = self.policy;
        // A test of a custom format need not be a file.
        if replace == Replace::Generated && !is_singled_out && !self.test.path.is_file() {
            return Ok(None);
        }
        let file = TestFile::read(&self.test.path)?;
        let header = file.header();
        if file.forbids_generation() || (header.is_none() && replace == Replace::Generated) {
            let reason = if file.forbids_generation() {
                "it asks not to be generated"
            } else {
                "its checks are hand-written"
            };
            self.notes.extend(is_singled_out.then(|| format!("left alone: {reason}")));
            return Ok(None);
        }
        match self.test.expectation()? {
            Expectation::Pass => {}
            Expectation::Failure => return self.leave_alone("it is expected to fail"),
            Expectation::Unsupported => return self.leave_alone("it is unsupported here"),
        }
        let settings = self.policy.settings.under(header);
        let is_ours = |header: &Header<'_>| {
            header.names_our_format() && !header.is_newer() && settings.is_ok()
        };
        if let Some(header) = header.filter(|header| !is_ours(header)) {
            if let Some(script) = foreign::find_script(&self.test.path, header.generator) {
                return self.ask_script(&file, &script);
            }
            if !header.names_our_format() {
                return self.leave_alone(&format!("no folder above it has {}", header.generator));
            }
        }
        let settings = settings.map_err(at(header.map_or(1, |header| header.index + 1)))?;
        self.regenerate(&file, settings)
    }

    fn leave_alone(&mut self, reason: &str) -> Result<Option<Change>, Refusal> {
        self.notes.push(format!("left alone: {reason}"));
        Ok(None)
    }

    fn regenerate(
        &mut self,
        file: &TestFile,
        settings: Settings,
    ) -> Result<Option<Change>, Refusal> {
        let lines = self.test.run_lines()?;
        let mut shell = self.test.shell();
        let observations = observe(self.test, &lines, &mut shell)?;
        let generated = self.fresh_checks(file, &observations, settings);
        let after = generated.as_ref().map(|generated| file.encode(&generated.lines));
        if after.as_ref().is_ok_and(|after| *after == file.bytes) {
            return Ok(None);
        }
        // Wrong output is the likeliest cause of any other refusal, so it is reported first.
        self.judge_all(&observations)?;
        let generated = generated?;
        if let Some(line) = generated.displaced {
            if has_same_lines(&generated.lines, &file.text) {
                return Ok(None);
            }
            return Err(at(line)(format!(
                "a hand-written check stands between generated ones, which have changed\n  help: {}",
                "move it before or after them, or name the test to `corolit update` to replace it"
            )));
        }
        let after = file.encode(&generated.lines);
        for seen in &observations {
            try_checks(self.test, &after, seen, &mut shell).map_err(at(seen.probe.line))?;
        }
        Ok(Some(Change { before: file.bytes.clone(), after, is_proven: false }))
    }

    fn fresh_checks(
        &self,
        file: &TestFile,
        observations: &[Observation<'_>],
        mut settings: Settings,
    ) -> Result<Generated, Refusal> {
        if observations.is_empty() {
            return Err("no RUN line gives this file to FileCheck".to_owned().into());
        }
        let header = file.header();
        if header.is_none() {
            settings.generic |= !observations.iter().any(|seen| seen.is_module);
        }
        // Beside modules, other output (a program's, say) keeps its hand-written checks.
        let checked = observations.iter().filter(|seen| settings.generic || seen.is_module);
        let run = |Observation { probe, output, .. }: &Observation<'_>| Run {
            line: probe.line,
            prefixes: probe.prefixes.clone(),
            output: file.decode(output),
            has_variable_scope: probe.has_variable_scope(),
        };
        let runs: Vec<Run> = checked.map(run).collect();
        if runs.is_empty() {
            return Err("no RUN line prints LLVM IR; --generic checks other output"
                .to_owned()
                .into());
        }
        let generator = header.map_or(COROLIT, |header| header.generator);
        let style = if generator == COROLIT { Style::Strict } else { Style::Mended };
        if style == Style::Strict && !settings.generic {
            cover_what_passes_made(&mut settings, &file.text, &runs);
        }
        let (path, text, replace) = (&*self.test.path, &*file.text, self.policy.replace);
        let generated = generate(&Request {
            path,
            text,
            header,
            runs: &runs,
            settings: &settings,
            generator,
            style,
            replace,
        })?;
        match generated.conflicts.first() {
            Some(conflict) => Err(at(conflict.groups[0][0])(describe(&generated.conflicts))),
            None => Ok(generated),
        }
    }

    fn judge_all(&mut self, observations: &[Observation<'_>]) -> Result<(), Refusal> {
        let has_module = observations.iter().any(|seen| seen.is_module);
        for seen in observations.iter().filter(|seen| seen.is_module || !has_module) {
            let (line, output) = (seen.probe.line, String::from_utf8_lossy(&seen.output));
            let notes = match judge(self.test, &seen.origin, &output, self.policy.scrutiny) {
                Ok(notes) => notes,
                Err(fault) if self.policy.is_forced => vec![fault],
                Err(fault) => {
                    let help = "`corolit update --force` overrules this";
                    return Err(at(line)(format!("refusing to update: {fault}\n  help: {help}")));
                }
            };
            self.notes.extend(notes.into_iter().map(|note| format!("line {line}: {note}")));
        }
        Ok(())
    }

    /// Lets a script rewrite the test, and then takes that back: the change is only proposed.
    fn ask_script(&mut self, file: &TestFile, script: &Path) -> Result<Option<Change>, Refusal> {
        self.backup.take()?;
        let outcome = self.try_script(file, script);
        self.backup.restore()?;
        outcome
    }

    fn try_script(&mut self, file: &TestFile, script: &Path) -> Result<Option<Change>, Refusal> {
        let test = self.test;
        foreign::run_script(test, script)?;
        let rewritten = TestFile::read(&test.path)?;
        if let Some(line) = foreign::lost_line(&file.text, &rewritten.text)
            && self.policy.replace == Replace::Generated
        {
            let help = "name the test to `corolit update` to allow that";
            return Err(at(line)(format!(
                "{} would delete this line\n  help: {help}",
                script.display()
            )));
        }
        let fails = |report| format!("the test does not pass after {}: {report}", script.display());
        test.executor.require_pass(test.in_suite).map_err(fails)?;
        if rewritten.bytes == file.bytes {
            return Ok(None);
        }
        // The script may understand RUN lines that our shell does not.
        let lines = test.run_lines().unwrap_or_default();
        match observe(test, &lines, &mut test.shell()) {
            Ok(observations) if !observations.is_empty() => self.judge_all(&observations)?,
            _ if has_unsplit_coroutine(&file.text) => {
                self.notes.push("not judged (corolit cannot tell what FileCheck reads)".to_owned());
            }
            _ => {}
        }
        Ok(Some(Change { before: file.bytes.clone(), after: rewritten.bytes, is_proven: true }))
    }
}

fn has_same_lines(new: &[String], old: &str) -> bool {
    let mut sides: [Vec<&str>; 2] =
        [new.iter().map(String::as_str).collect(), old.lines().collect()];
    sides.iter_mut().for_each(|lines| lines.sort_unstable());
    sides[0] == sides[1]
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

fn try_checks(
    test: &Test<'_>,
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
