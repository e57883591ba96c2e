//! Compares our FileCheck, in process, with a real one on seeded random cases: generated ones, and
//! mutations of real tests. They must agree on the exit status and on the first error's place.

mod corpus;
mod generate;
mod mutate;
mod numeric;
mod regex;

use std::ffi::OsString;
use std::fmt;
use std::fs::File;
use std::io::{self, Seek, Write};
use std::path::Path;
use std::process::{Command, Stdio};

use corolit_tool::Invocation;
use fastrand::Rng;

const SHOWN_DIFFERENCES: usize = 40;
const PROGRESS_EVERY: usize = 10_000;
/// One case in this many is a real test, if there are any.
const REAL_TEST_ODDS: u32 = 6;

/// One run of FileCheck.
#[derive(Clone, Default)]
struct Case {
    checks: Vec<u8>,
    input: Vec<u8>,
    flags: Vec<String>,
    /// The value of `FILECHECK_OPTS`.
    options: String,
}

impl Case {
    fn args(&self) -> Vec<OsString> {
        ["checks"]
            .into_iter()
            .chain(self.flags.iter().map(String::as_str))
            .map(Into::into)
            .collect()
    }

    fn environment(&self) -> [(&str, &str); 3] {
        [("FILECHECK_OPTS", &self.options), ("TERM", "xterm"), ("LLVM_DISABLE_SYMBOLIZATION", "1")]
    }
}

impl fmt::Display for Case {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "  flags  {:?} FILECHECK_OPTS={:?}", self.flags, self.options)?;
        write!(f, "  checks {}\n  input  {}", self.checks.escape_ascii(), self.input.escape_ascii())
    }
}

/// What a FileCheck made of a case.
#[derive(PartialEq)]
struct Answer {
    status: u8,
    report: String,
}

impl Answer {
    fn without_dump(&self) -> (u8, Option<&str>) {
        (self.status, self.report.split("\nInput was:\n").next())
    }

    /// The exit status, and the file and line of the first error in a check.
    fn verdict(&self) -> (u8, Option<Vec<&str>>) {
        let error = self
            .report
            .lines()
            .find(|line| line.contains("error:") && !line.contains("Global defines"));
        (self.status, error.map(|line| line.split(':').take(2).collect()))
    }
}

#[derive(Default)]
struct Tally {
    /// By the real tool's exit status.
    statuses: [usize; 3],
    unanswered: usize,
    disagreements: usize,
    rewordings: usize,
}

impl Tally {
    fn add(&mut self, number: usize, case: &Case, ours: &Answer, real: Option<&Answer>) {
        let Some(real) = real else {
            self.unanswered += 1;
            if self.unanswered <= SHOWN_DIFFERENCES {
                println!("case {number} gets no answer: exit {}\n{case}", ours.status);
            }
            return;
        };
        self.statuses[usize::from(real.status)] += 1;
        // After a lone carriage return, the real tool's dump puts marks in the wrong columns.
        let has_lone_return =
            case.input.split(|&byte| byte == b'\r').skip(1).any(|after| !after.starts_with(b"\n"));
        if ours == real || (has_lone_return && ours.without_dump() == real.without_dump()) {
            return;
        }
        let (count, what) = match ours.verdict() == real.verdict() {
            true => (&mut self.rewordings, "differs in text"),
            false => (&mut self.disagreements, "disagrees"),
        };
        *count += 1;
        if *count <= SHOWN_DIFFERENCES {
            println!("case {number} {what}: exit {}, real {}\n{case}", ours.status, real.status);
            let mut lines = ours.report.lines().chain([""]).zip(real.report.lines().chain([""]));
            let (ours, real) = lines.find(|(ours, real)| ours != real).unwrap_or_default();
            println!("  ours {ours:?}\n  real {real:?}");
        }
    }
}

impl fmt::Display for Tally {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { statuses: [passed, failed, refused], unanswered, disagreements, rewordings } =
            self;
        write!(
            f,
            "{} cases ({passed} pass, {failed} fail, {refused} are refused, {unanswered} crash or \
             stall the real tool): {disagreements} disagree, {rewordings} more differ in text",
            passed + failed + refused + unanswered
        )
    }
}

/// Runs `count` cases against the program `real`, mutating the `opt` tests under `tests` if it is
/// given. Prints the first differences and a summary, and says whether the two always agreed.
pub fn compare(real: &Path, seed: u64, count: usize, tests: Option<&Path>) -> io::Result<bool> {
    let opt = real.with_file_name("opt");
    let corpus = tests.map(|tests| corpus::read(tests, &opt)).transpose()?.unwrap_or_default();
    let folder = tempfile::tempdir()?;
    let mut checks = File::create(folder.path().join("checks"))?;
    let mut input = tempfile::tempfile()?;
    let (mut rng, mut tally) = (Rng::with_seed(seed), Tally::default());
    for number in 1..=count {
        let case = next_case(&mut rng, &corpus);
        overwrite(&mut checks, &case.checks)?;
        overwrite(&mut input, &case.input)?;
        let theirs = run_real(real, &case, folder.path(), input.try_clone()?)?;
        tally.add(number, &case, &run_ours(&case, folder.path()), theirs.as_ref());
        if number.is_multiple_of(PROGRESS_EVERY) || number == count {
            println!("{tally}");
        }
    }
    Ok(tally.disagreements == 0)
}

fn next_case(rng: &mut Rng, corpus: &[Case]) -> Case {
    let is_real = !corpus.is_empty() && rng.u32(..REAL_TEST_ODDS) == 0;
    let mut case = if is_real { pick(rng, corpus).clone() } else { generate::case(rng) };
    mutate::perturb(rng, &mut case);
    case
}

fn overwrite(file: &mut File, contents: &[u8]) -> io::Result<()> {
    file.rewind()?;
    file.write_all(contents)?;
    file.set_len(contents.len() as u64)?;
    file.rewind()
}

fn run_ours(case: &Case, folder: &Path) -> Answer {
    let mut report = Vec::new();
    let mut invocation = Invocation::new("FileCheck", case.args());
    invocation.cwd = folder.into();
    invocation.env = case.environment().into_iter().collect();
    invocation.stdin = Box::new(&case.input[..]);
    invocation.stderr = Box::new(&mut report);
    let status = corolit_filecheck::run_as_link(&mut invocation);
    drop(invocation);
    Answer { status, report: String::from_utf8_lossy(&report).into_owned() }
}

/// The real tool's answer, unless it crashes or stalls.
fn run_real(real: &Path, case: &Case, folder: &Path, input: File) -> io::Result<Option<Answer>> {
    let mut command = Command::new(real);
    command.args(case.args()).current_dir(folder).env_clear().envs(case.environment());
    let child = command.stdin(input).stdout(Stdio::null()).stderr(Stdio::piped()).spawn()?;
    // Some back-references take it for ever. If this fails, it has finished already.
    #[cfg(target_os = "linux")]
    {
        use rustix::process::{Pid, Resource, Rlimit, prlimit};
        let one_second = Rlimit { current: Some(1), maximum: Some(1) };
        let _ = prlimit(Some(Pid::from_child(&child)), Resource::Cpu, one_second);
    }
    let output = child.wait_with_output()?;
    // It calls itself by its path.
    let report =
        String::from_utf8_lossy(&output.stderr).replace(&*real.to_string_lossy(), "FileCheck");
    let status = output.status.code().and_then(|code| u8::try_from(code).ok());
    Ok(status.filter(|&status| status <= 2).map(|status| Answer { status, report }))
}

fn pick<'a, T>(rng: &mut Rng, choices: &'a [T]) -> &'a T {
    &choices[rng.usize(..choices.len())]
}

/// One of the entries of a list that `¦` separates.
fn pick_from<'a>(rng: &mut Rng, list: &'a str) -> &'a str {
    let index = rng.usize(..list.split('¦').count());
    list.split('¦').nth(index).unwrap_or_default()
}

fn one_in(rng: &mut Rng, odds: u32) -> bool {
    rng.u32(..odds) == 0
}

/// Part of a pattern, and text that it is likely to match.
#[derive(Default)]
struct Fragment {
    pattern: String,
    sample: String,
}

impl Fragment {
    fn new(pattern: impl Into<String>, sample: impl Into<String>) -> Self {
        Self { pattern: pattern.into(), sample: sample.into() }
    }

    fn push(&mut self, next: Self) {
        self.pattern += &next.pattern;
        self.sample += &next.sample;
    }
}

#[cfg(test)]
mod tests {
    use std::collections::HashSet;

    use super::*;

    #[test]
    fn cases_reach_every_flag_and_directive() {
        let mut rng = Rng::with_seed(1);
        let (mut flags, mut checks) = (HashSet::new(), String::new());
        for case in (0..3000).map(|_| next_case(&mut rng, &[])) {
            let name = |flag: &String| flag.trim_matches('-').split('=').next().map(str::to_owned);
            flags.extend(case.flags.iter().filter_map(name));
            checks += &String::from_utf8_lossy(&case.checks);
        }
        for flag in corolit_filecheck::command().get_arguments().filter(|it| !it.is_positional()) {
            let name = flag.get_id().as_str();
            assert!(name == "version" || flags.contains(if name == "D" { "DX" } else { name }));
        }
        let words = "CHECK: -NEXT: -SAME: -EMPTY: -NOT: -DAG: -LABEL: -COUNT-2: {LITERAL}: COM: \
                     @LINE add( sub( mul( div( min( max( %#x %.3d == \\1 [[:space:]]";
        assert_eq!(words.split(' ').find(|word| !checks.contains(word)), None);
    }
}
