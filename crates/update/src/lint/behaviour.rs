//! Rules that run commands, to learn why a test has the result that it has.

use corolit_lit::Expectation;
use corolit_shell::{Command, Error, Exit, Shell};

use super::{Report, Rule};
use crate::commands::{Probe, arguments_of, is_reached, names, output_of, words};
use crate::test::{RunLine, Test};

/// FileCheck's status when it cannot make sense of its checks.
const BAD_CHECKS: Exit = Exit::Code(2);
/// A POSIX shell's status for a program that it cannot find.
const NOT_FOUND: Exit = Exit::Code(127);

pub fn check(test: &Test, lines: &[RunLine], allowed: &[Rule]) -> Vec<Report> {
    let probes = lines.iter().flat_map(|line| {
        line.list.pipelines.iter().filter_map(|pipeline| Probe::new(line.line, pipeline))
    });
    let probes: Vec<Probe> = probes.collect();
    let is_xfail = test.expectation() == Ok(Expectation::Failure);
    let mut reports = Vec::new();
    if is_xfail || probes.iter().any(is_blind_negation) {
        reports = replay(lines, is_xfail, &mut test.shell());
    }
    if !is_xfail && !allowed.contains(&Rule::PassesUnchanged) {
        reports.extend(passes_unchanged(test, &probes));
    }
    reports
}

/// Whether this is a `not FileCheck` that any failure satisfies, since its report goes unread.
fn is_blind_negation(probe: &Probe) -> bool {
    let keeps_report = probe.checker.redirects.iter().any(|r| r.descriptor == Some(2));
    probe.negation.is_some() && !keeps_report
}

/// Runs the script up to its first failure, watching for results that have the wrong cause.
fn replay(lines: &[RunLine], is_xfail: bool, shell: &mut Shell) -> Vec<Report> {
    let mut reports = Vec::new();
    for RunLine { line, list, .. } in lines {
        let mut succeeded = true;
        for pipeline in &list.pipelines {
            if !is_reached(pipeline, succeeded) {
                continue;
            }
            let mut commands = pipeline.commands.clone();
            let negation = Probe::new(*line, pipeline).filter(is_blind_negation);
            let negation = negation.and_then(|probe| probe.negation);
            if let Some((at, checker)) = negation.zip(commands.last_mut()) {
                checker.words.remove(at);
            }
            let (exit, errors) = match shell.capture(&commands) {
                Ok(output) => (output.exit, String::from_utf8_lossy(&output.stderr).into_owned()),
                Err(Error::Refused(cause)) if cause.contains("not found") => (NOT_FOUND, cause),
                Err(_) => return reports,
            };
            let cause = errors.lines().next().unwrap_or_default();
            let cause = cause.split_once("error: ").map_or(cause, |(_, cause)| cause);
            if exit == NOT_FOUND && is_xfail {
                let problem = format!("this XFAIL test fails for want of a tool: {cause}");
                let fix = "correct the tool's name, or ask for it with REQUIRES";
                reports.push(Rule::XfailMissingTool.at(*line, problem, fix));
            }
            if exit == BAD_CHECKS && negation.is_some() {
                let problem =
                    format!("`not FileCheck` succeeds before it matches anything: {cause}");
                let fix =
                    "correct the checks, or check FileCheck's message with `2>&1 | FileCheck`";
                reports.push(Rule::InvalidPattern.at(*line, problem, fix));
            }
            succeeded = exit != NOT_FOUND && exit.is_success() != negation.is_some();
        }
        if !succeeded {
            break;
        }
    }
    reports
}

/// Reports a test whose passes change its input, though no check would notice if they did not.
///
/// A test whose passes change nothing is left alone: that is what it is there to show.
fn passes_unchanged(test: &Test, probes: &[Probe]) -> Option<Report> {
    let idle: Option<Vec<Command>> =
        probes.iter().map(|probe| without_passes(probe, test)).collect();
    let idle = idle.filter(|idle| !idle.is_empty())?;
    let mut shell = test.shell();
    let mut inputs = Vec::new();
    for (probe, idle) in probes.iter().zip(idle) {
        let input = output_of(&mut shell, &[idle]).ok()?;
        let result = probe.check(&mut shell, &test.path, &test.path, &input);
        if !result.is_ok_and(|result| result.exit.is_success()) {
            return None;
        }
        inputs.push(input);
    }
    let changing = probes.iter().zip(inputs).find(|(probe, input)| {
        probe.input(&mut shell).is_ok_and(|output| code(&output).ne(code(input)))
    });
    changing.map(|(probe, _)| {
        let problem = "the passes change the input, but every check passes without them too";
        let fix = "check for something that the passes make or remove, or run `corolit update`";
        Rule::PassesUnchanged.at(probe.line, problem, fix)
    })
}

/// The probe's `opt` command as one that only reads and prints, if it is that simple.
fn without_passes(probe: &Probe, test: &Test) -> Option<Command> {
    let [command] = probe.producer else { return None };
    let mut operands = command.words.iter().chain(command.redirects.iter().map(|r| &r.target));
    let reads_test = operands.any(|word| names(word, &test.path));
    if !reads_test || !probe.asserts(&test.path) || arguments_of("opt", command).is_none() {
        return None;
    }
    let mut idle = command.clone();
    let mut is_value = false;
    let mut texts = words(command).into_iter();
    idle.words.retain(|_| {
        let text = texts.next().unwrap_or_default();
        let flag = text.strip_prefix('-').unwrap_or_default().trim_start_matches('-');
        let name = flag.split('=').next().unwrap_or(flag);
        let is_passes = matches!(name, "passes" | "p" | "O0" | "O1" | "O2" | "O3" | "Os" | "Oz");
        !std::mem::replace(&mut is_value, matches!(flag, "passes" | "p")) && !is_passes
    });
    (idle.words.len() < command.words.len()).then_some(idle)
}

/// The lines of a module without their comments, where the order of predecessors may drift.
fn code(module: &[u8]) -> impl Iterator<Item = &[u8]> {
    let lines = module.split(|&byte| byte == b'\n');
    lines.filter_map(|line| line.split(|&byte| byte == b';').next())
}
