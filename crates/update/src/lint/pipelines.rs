//! Rules about how RUN lines are put together, which need not run them.

use corolit_filecheck::{CheckFile, Options};
use corolit_shell::{Command, RedirectKind};

use super::{Report, Rule};
use crate::commands::{Probe, arguments_of, words};
use crate::test::{RunLine, Test};

pub fn check(text: &str, test: &Test, lines: &[RunLine]) -> Vec<Report> {
    let mut reports = split_substitutions(text, test, lines);
    for line in lines {
        let probes = line.list.pipelines.iter().filter_map(|p| Probe::new(line.line, p));
        reports
            .extend(probes.filter_map(|probe| no_input(&probe).or_else(|| malformed_flag(&probe))));
    }
    reports
}

fn no_input(probe: &Probe) -> Option<Report> {
    let asks_about_itself = |word: &String| word.ends_with("-help") || word.ends_with("-version");
    if probe.input_file().is_some() || words(probe.checker).iter().any(asks_about_itself) {
        return None;
    }
    let (problem, fix) = match probe.producer.last() {
        None => ("nothing is piped into FileCheck", "put `|` before it, or give it --input-file"),
        Some(last) if prints_nothing(last) => (
            "the command before FileCheck sends its output elsewhere",
            "let it print, or add `2>&1` to check its messages",
        ),
        Some(_) => return None,
    };
    Some(Rule::NoInput.at(probe.line, problem, fix))
}

/// LLVM's FileCheck complains about a malformed `--implicit-check-not`, and then passes.
fn malformed_flag(probe: &Probe) -> Option<Report> {
    let is_under_test = probe.negation.is_some()
        || probe.checker.redirects.iter().any(|it| it.descriptor == Some(2));
    let words = words(probe.checker);
    let mut options = Options::default();
    for (at, word) in words.iter().enumerate() {
        let Some(flag) = word.strip_prefix('-').map(|flag| flag.trim_start_matches('-')) else {
            continue;
        };
        options.defines.extend(flag.strip_prefix('D').map(Vec::from));
        let pattern = flag.strip_prefix("implicit-check-not").and_then(|rest| match rest {
            "" => words.get(at + 1).map(String::as_str),
            _ => rest.strip_prefix('='),
        });
        options.implicit_check_not.extend(pattern.map(Vec::from));
    }
    if is_under_test || options.implicit_check_not.is_empty() {
        return None;
    }
    let error = CheckFile::parse("", "CHECK: any", &options).err()?;
    let problem = format!("this --implicit-check-not is malformed: {}", error.message());
    Some(Rule::InvalidPattern.at(
        probe.line,
        problem,
        "correct the pattern, which now forbids too little",
    ))
}

fn prints_nothing(command: &Command) -> bool {
    let redirects = || command.redirects.iter();
    if redirects().any(|redirect| redirect.kind == RedirectKind::Duplicate) {
        return false;
    }
    let is_redirected = redirects().any(|redirect| {
        !matches!(redirect.kind, RedirectKind::Read) && redirect.descriptor.unwrap_or(1) == 1
    });
    // With `-o`, opt still prints if a flag or a pass of its asks it to.
    let words = words(command);
    let has_file = words.windows(2).any(|pair| pair[0] == "-o" && pair[1] != "-");
    let may_print = words.iter().any(|word| {
        word.starts_with('-')
            && (word.contains("print") || word.contains("debug") || word.ends_with("=-"))
    });
    is_redirected || (arguments_of("opt", command).is_some() && has_file && !may_print)
}

/// Finds words like `%size`, where lit saw `%s`: the expansion has the path, then `ize`.
fn split_substitutions(text: &str, test: &Test, lines: &[RunLine]) -> Vec<Report> {
    let folder = test.path.parent().unwrap_or(&test.path);
    let mut reports = Vec::new();
    for (number, line) in (1..).zip(text.lines()) {
        let Some((_, command)) = line.split_once("RUN:") else { continue };
        for piece in command.replace("%%", "").split('%').skip(1) {
            let name = piece.split(|c: char| !c.is_ascii_alphanumeric() && c != '_').next();
            let Some((short, rest)) = name.and_then(|name| name.split_at_checked(1)) else {
                continue;
            };
            let path = match short {
                "s" => test.path.as_path(),
                "S" | "p" => folder,
                _ => continue,
            };
            let glued = format!("{}{rest}", path.display());
            if !rest.is_empty() && lines.iter().any(|line| line.text.contains(&glued)) {
                let problem = format!("`%{short}{rest}` is read as `%{short}` and `{rest}`");
                let fix =
                    format!("write `%%{short}{rest}` for the text, or define the substitution");
                reports.push(Rule::SplitSubstitution.at(number, problem, fix));
            }
        }
    }
    reports
}
