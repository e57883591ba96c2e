//! Rules about words: comments that were meant as directives, and that no tool reads.

use indexmap::IndexSet;

use super::{Report, Rule};
use crate::check_line::{LIT_KEYWORDS, SUFFIXES, without_count};
use crate::commands::{Probe, arguments_of, check_prefixes, listed, words};
use crate::parts::preamble_length;
use crate::test::RunLine;

/// Words by which authors switch a directive off on purpose.
const PARKED: [&str; 6] = ["TODO", "FIXME", "XXX", "COM", "DISABLED", "NOTE"];
/// Features that suites often define, though perhaps not on this machine.
const USUAL_FEATURES: [&str; 8] = [
    "asserts",
    "shell",
    "system-linux",
    "system-darwin",
    "system-windows",
    "x86-registered-target",
    "aarch64-registered-target",
    "default_triple",
];

/// A comment, cut after its first word.
struct Comment<'a> {
    line: usize,
    word: &'a str,
    rest: &'a str,
    /// Whether a marker opens it. Without one it may be code, such as a label.
    has_marker: bool,
}

impl<'a> Comment<'a> {
    fn parse(line: usize, text: &'a str) -> Option<Self> {
        let body = text.trim_start().trim_start_matches([';', '#', '/', '*', '!']).trim_start();
        let end = body.find(|c: char| !c.is_ascii_alphanumeric() && c != '-' && c != '_');
        let (word, rest) = body.split_at(end.unwrap_or(body.len()));
        let rest = rest.strip_prefix("{LITERAL}").unwrap_or(rest);
        let has_marker = body.len() < text.trim_start().len();
        let comment = Self { line, word, rest, has_marker };
        word.starts_with(|c: char| c.is_ascii_alphabetic()).then_some(comment)
    }

    /// Whether it is a label of IR or assembly: no marker, and nothing after the colon but a comment.
    fn is_label(&self) -> bool {
        let after = self.rest.strip_prefix(':').map(str::trim_start);
        !self.has_marker && after.is_some_and(|it| it.is_empty() || it.starts_with([';', '#', '/']))
    }

    fn has_colon(&self) -> bool {
        self.rest.starts_with(':')
    }
}

pub fn check(text: &str, lines: &[RunLine], features: &[String]) -> Vec<Report> {
    // What follows a `split-file` separator may be another test, with RUN lines of its own.
    let own = text.lines().take(preamble_length(text));
    let comments = (1..).zip(own).filter_map(|(at, line)| Comment::parse(at, line));
    let comments: Vec<_> =
        comments.filter(|comment| !comment.is_label() || comment.word.contains('-')).collect();
    let prefixes = prefixes(text, lines);
    let mut reports = Vec::new();
    for comment in comments.iter().filter(|comment| !prefixes.contains(comment.word)) {
        reports.extend(misspelt_keyword(comment));
        reports.extend(misspelt_features(comment, features));
    }
    if !prefixes.is_empty() && !tests_filecheck_itself(lines) {
        let mut reported = IndexSet::new();
        for comment in &comments {
            reports.extend(broken_directive(comment, &prefixes).or_else(|| {
                let prefix = unused_prefix(comment, &prefixes).filter(|p| reported.insert(*p))?;
                Some(report_unused(comment.line, prefix, &prefixes))
            }));
        }
    }
    reports
}

/// Every prefix in use, also in a branch of `%if` that this machine does not take.
fn prefixes(text: &str, lines: &[RunLine]) -> IndexSet<String> {
    let mut prefixes = IndexSet::new();
    let written = text.lines().filter_map(|line| Some(line.split_once("RUN:")?.1));
    let written: Vec<&str> =
        written.flat_map(str::split_whitespace).filter(|w| *w != "\\").collect();
    for command in written.split(|word| ["|", "%}"].contains(word)) {
        let named = listed(command.iter().copied(), "check-prefix");
        if named.is_empty() && command.starts_with(&["FileCheck"]) && lines.is_empty() {
            prefixes.insert("CHECK".to_owned());
        }
        prefixes.extend(named.into_iter().map(|name| name.trim_matches(['"', '\'']).to_owned()));
    }
    let pipelines = lines.iter().flat_map(|line| &line.list.pipelines);
    for command in pipelines.flat_map(|pipeline| &pipeline.commands) {
        if arguments_of("FileCheck", command).is_some() {
            prefixes.extend(check_prefixes(&words(command)));
        }
    }
    if written.contains(&"%if") && written.contains(&"FileCheck") {
        prefixes.insert("CHECK".to_owned());
    }
    prefixes
}

/// Whether FileCheck's own verdict or report is under test, so that odd directives are the point.
fn tests_filecheck_itself(lines: &[RunLine]) -> bool {
    lines.iter().flat_map(|line| &line.list.pipelines).any(|pipeline| {
        let probe = Probe::new(0, pipeline);
        let producer = probe.as_ref().map_or(&[][..], |probe| probe.producer);
        probe.is_some_and(|probe| probe.negation.is_some())
            || producer.iter().any(|command| arguments_of("FileCheck", command).is_some())
    })
}

/// The prefix of a well-formed directive name.
fn prefix_of(word: &str) -> &str {
    SUFFIXES.iter().find_map(|suffix| word.strip_suffix(suffix)).unwrap_or(without_count(word))
}

fn broken_directive(comment: &Comment, prefixes: &IndexSet<String>) -> Option<Report> {
    if prefixes.contains(comment.word) || prefixes.contains(prefix_of(comment.word)) {
        blank_for_hyphen(comment, prefixes).or_else(|| missing_colon(comment))
    } else {
        blank_for_hyphen(comment, prefixes)
            .or_else(|| wrong_case(comment, prefixes))
            .or_else(|| misspelt_directive(comment, prefixes))
    }
}

fn no_directive(line: usize, written: &str, meant: &str) -> Report {
    let problem = format!("`{written}` is no directive, so FileCheck skips it");
    Rule::MisspeltDirective.at(line, problem, format!("did you mean `{meant}:`?"))
}

/// Finds `CHECK NEXT:`, `CHECK -NEXT:` and `CHECK- NEXT:`.
fn blank_for_hyphen(comment: &Comment, prefixes: &IndexSet<String>) -> Option<Report> {
    let prefix = prefixes.get(comment.word.trim_end_matches('-'))?;
    let (tail, _) =
        comment.rest.split_once(':').filter(|_| comment.rest.starts_with([' ', '\t']))?;
    let suffix = format!("-{}", tail.trim_start_matches([' ', '\t', '-']));
    let is_suffix = SUFFIXES.contains(&&*suffix) || without_count(&suffix).is_empty();
    is_suffix.then(|| {
        no_directive(comment.line, &format!("{}{tail}", comment.word), &format!("{prefix}{suffix}"))
    })
}

/// Finds `CHECk:` and `check-NEXT:`. `Check:` may open a sentence.
fn wrong_case(comment: &Comment, prefixes: &IndexSet<String>) -> Option<Report> {
    let Comment { line, word, rest, has_marker } = *comment;
    let written = prefix_of(word);
    let prefix = prefixes.iter().find(|known| known.eq_ignore_ascii_case(written))?;
    let text = rest.strip_prefix(':')?.trim();
    let is_like_pattern =
        text.contains(['%', '@', '=']) || text.contains("[[") || text.contains("{{");
    let is_sentence = text.is_empty() || text.ends_with('.') || text.split_whitespace().count() > 3;
    let is_plain_word = !written[1..].contains(|c: char| c.is_ascii_uppercase());
    let is_prose =
        is_plain_word && written == word && (!has_marker || (is_sentence && !is_like_pattern));
    (!is_prose).then(|| no_directive(line, word, &format!("{prefix}{}", &word[written.len()..])))
}

fn missing_colon(comment: &Comment) -> Option<Report> {
    let Comment { line, word, rest, .. } = *comment;
    let has_suffix = prefix_of(word) != word;
    let is_like_pattern = rest.trim_start().starts_with([':', ';'])
        || rest.contains(['%', '@', '='])
        || ["[[", "{{"].iter().any(|opening| rest.contains(opening));
    let is_sentence = !is_like_pattern && rest.trim_end().ends_with('.');
    let is_mention = is_sentence
        || rest.starts_with([',', '.', '\'', '/', ')'])
        || rest.trim_start().starts_with('=');
    let is_meant = !is_mention && (has_suffix || (is_like_pattern && is_shouted(word)));
    let problem = format!("`{word}` has no colon, so FileCheck skips it");
    let report = Rule::MissingColon.at(line, problem, format!("write `{word}:`"));
    (is_meant && !comment.has_colon()).then_some(report)
}

fn misspelt_directive(comment: &Comment, prefixes: &IndexSet<String>) -> Option<Report> {
    let Comment { line, word, .. } = *comment;
    let upper = word.to_uppercase().replace('_', "-");
    let meant = prefixes.iter().filter(|_| comment.has_colon()).find_map(|prefix| {
        let tail = upper.strip_prefix(&prefix.to_uppercase().replace('_', "-"))?;
        let suffix = SUFFIXES.iter().find(|&&suffix| tail == suffix || is_typo(tail, suffix))?;
        (prefix_of(word) == word).then(|| format!("{prefix}{suffix}"))
    })?;
    Some(no_directive(line, word, &meant))
}

/// The prefix of what is plainly a directive, given that no RUN line has that prefix.
fn unused_prefix<'a>(comment: &Comment<'a>, prefixes: &IndexSet<String>) -> Option<&'a str> {
    let (word, prefix) = (comment.word, prefix_of(comment.word));
    let is_directive = prefix != word
        || word == "CHECK"
        || word.starts_with("CHECK-")
        || prefixes.iter().any(|known| known.len() > 4 && is_shouted(word) && is_typo(word, known));
    let is_known = prefixes.contains(word) || prefixes.contains(prefix);
    let is_parked = prefix.split(['-', '_']).any(|part| PARKED.contains(&part));
    (comment.has_colon() && is_directive && !is_known && !is_parked).then_some(prefix)
}

fn report_unused(line: usize, prefix: &str, prefixes: &IndexSet<String>) -> Report {
    let fix = match prefixes.iter().find(|known| is_typo(prefix, known)) {
        Some(known) => format!("did you mean `{known}`?"),
        None => format!("add {prefix} to --check-prefixes, or delete its checks"),
    };
    Rule::UnusedPrefix.at(line, format!("no RUN line uses the prefix `{prefix}`"), fix)
}

fn misspelt_keyword(comment: &Comment) -> Option<Report> {
    let Comment { line, word, rest, .. } = *comment;
    let upper = word.to_uppercase();
    let keyword =
        LIT_KEYWORDS.iter().find(|&&keyword| upper == keyword || is_typo(&upper, keyword))?;
    // lit finds a keyword at the end of a longer word too.
    let is_read = comment.has_colon() && LIT_KEYWORDS.iter().any(|keyword| word.ends_with(keyword));
    let is_command = rest.contains("%s") || rest.contains("%t") || rest.contains("| FileCheck");
    let is_meant = match *keyword {
        "RUN" => is_command && (comment.has_colon() || word == "RUN"),
        "DEFINE" | "REDEFINE" => is_shouted(word) && rest.contains("%{"),
        _ => {
            is_shouted(word) && rest.trim_start().strip_prefix(':').is_some_and(is_like_conditions)
        }
    };
    let problem =
        format!("lit does not read `{word}{}`", if comment.has_colon() { ":" } else { " " });
    let report = Rule::MisspeltKeyword.at(line, problem, format!("did you mean `{keyword}:`?"));
    (is_meant && !is_read && !is_switched_off(&upper, keyword)).then_some(report)
}

/// Whether `word` is how authors park a keyword on purpose: `XUN`, `RUNX`, `RUN_`, `RUN2` or `UN`.
fn is_switched_off(word: &str, keyword: &str) -> bool {
    let marks = |text: &str| text.matches(|c: char| c == 'X' || !c.is_ascii_alphabetic()).count();
    marks(word) > marks(keyword) || word == "UN"
}

/// Whether `text` could follow `REQUIRES:` or `XFAIL:`, where no two words stand side by side.
fn is_like_conditions(text: &str) -> bool {
    let mut terms =
        text.split([',', '&', '|']).map(|term| term.trim_matches([' ', '\t', '!', '(', ')']));
    !text.trim().is_empty() && terms.all(|term| !term.contains([' ', '\t', '%', '@']))
}

fn misspelt_features(comment: &Comment, available: &[String]) -> Vec<Report> {
    if !matches!(comment.word, "REQUIRES" | "UNSUPPORTED" | "XFAIL") || !comment.has_colon() {
        return Vec::new();
    }
    let known = || available.iter().map(String::as_str).chain(USUAL_FEATURES);
    // `llvm-21` beside `llvm-22` is another feature, not a slip.
    let letters = |name: &str| name.replace(|c: char| c.is_ascii_digit(), "");
    let names = comment.rest[1..].split([' ', '\t', ',', '&', '|', '!', '(', ')']);
    let unknown = names.filter(|name| name.len() > 4 && known().all(|known| known != *name));
    let report = |name: &str| {
        let meant =
            known().find(|known| is_typo(name, known) && letters(name) != letters(known))?;
        let problem = format!("there is no feature `{name}`");
        Some(Rule::MisspeltFeature.at(comment.line, problem, format!("did you mean `{meant}`?")))
    };
    unknown.filter_map(report).collect()
}

fn is_shouted(word: &str) -> bool {
    !word.contains(|c: char| c.is_ascii_lowercase())
}

/// Whether one slip turns `meant` into `word`: a letter lost, added or changed, or two swapped.
fn is_typo(word: &str, meant: &str) -> bool {
    strsim::osa_distance(word, meant) == 1
}
