//! Hostile, large and damaged check files get a verdict or an error: never a panic or a hang.

use corolit_filecheck::{CheckFile, FailureKind, Options};
use fastrand::Rng;

fn refusal(checks: impl Into<Vec<u8>>) -> String {
    CheckFile::parse("checks", checks, &Options::default()).unwrap_err().message().to_owned()
}

fn failures(checks: &str, input: &str) -> Vec<(FailureKind, Option<usize>)> {
    let file = CheckFile::parse("checks", checks, &Options::default()).unwrap();
    file.check("input", input).failures().iter().map(|it| (it.kind, it.line)).collect()
}

#[test]
fn patterns_past_a_limit_are_refused() {
    let deep = "(".repeat(100_000);
    assert!(refusal(format!("CHECK: {{{{{deep}}}}}")).contains("nested more than 250"));
    assert!(refusal(format!("CHECK: [[#{deep}]]")).contains("nested more than 250"));
    assert!(refusal("CHECK: {{(((a{255}){255}){255})}}").contains("too large"));
    assert!(refusal(format!("CHECK: {}", "{{a}}".repeat(5000))).contains("more than 4096 parts"));
}

#[test]
fn ambiguous_regexes_do_not_backtrack() {
    let found = failures("CHECK: {{(a*)*(a|aa)+.*.*[bc]}}", &"a".repeat(50_000));
    assert_eq!(found, [(FailureKind::NotFound, Some(1))]);
}

#[test]
fn back_references_have_a_work_limit() {
    let checks = "CHECK: [[A:a*]][[B:a*]][[C:a*]][[A]][[B]][[C]]{{[bc]}}";
    assert_eq!(failures(checks, &"a".repeat(500)), [(FailureKind::InvalidPattern, Some(1))]);
}

#[test]
fn an_indexed_dag_group_matches_each_line_once() {
    let input: String = (0..200).map(|n| format!("%{n} = load slot {n};\n")).collect();
    let check = |n: usize| format!("CHECK-DAG: {}load slot {n};\n", ["", "{{%.*}} = "][n % 2]);
    let checks: String = (0..200).rev().map(check).collect();
    assert_eq!(failures(&checks, &input), []);
    assert_eq!(failures(&(checks + &check(7)), &input), [(FailureKind::NotFound, Some(201))]);
}

#[test]
fn identical_dag_checks_each_take_a_match() {
    for pattern in ["nop", "[[X:%.*]] = nop", "{{n.p}}"] {
        let (check, input) = (format!("CHECK-DAG: {pattern}\n"), "%a = nop\n".repeat(20_000));
        assert_eq!(failures(&check.repeat(20_000), &input), []);
        assert_eq!(
            failures(&check.repeat(20_001), &input),
            [(FailureKind::NotFound, Some(20_001))]
        );
    }
}

#[test]
fn a_dag_check_resumes_only_if_its_variables_are_unchanged() {
    let uses = "CHECK-DAG: use [[X]]\n".repeat(30);
    let checks = format!("CHECK-DAG: first [[X:.]]\n{uses}CHECK-DAG: second [[X:.]]\n{uses}");
    let input = ["use b\n".repeat(30), "use a\n".repeat(30), "first a\nsecond b\n".into()].concat();
    assert_eq!(failures(&checks, &input), []);
}

#[test]
fn simple_regexes_do_not_backtrack_for_ever() {
    let found =
        failures(&format!("CHECK: {}{{{{[bc]}}}}", "{{.*}}a".repeat(20)), &"a".repeat(5000));
    assert_eq!(found, [(FailureKind::NotFound, Some(1))]);
}

#[test]
fn an_empty_match_meets_any_count_at_once() {
    assert_eq!(failures("CHECK-COUNT-2000000000: [[X:a*]]", "aab"), []);
}

/// Calls `test` as often as `COROLIT_FUZZ_CASES` says.
fn fuzz(mut test: impl FnMut(&mut Rng)) {
    let rounds = std::env::var("COROLIT_FUZZ_CASES").map_or(2000, |count| count.parse().unwrap());
    let mut rng = Rng::with_seed(1);
    (0..rounds).for_each(|_| test(&mut rng));
}

/// `text` after a few edits, each with a byte, a word of `noise` or a part of the text itself.
fn damage(rng: &mut Rng, text: &[u8], noise: &str) -> Vec<u8> {
    let mut text = text.to_vec();
    for _ in 0..rng.usize(1..=3) {
        let (at, other) = (rng.usize(..=text.len()), rng.usize(..=text.len()));
        let inserted = match rng.u32(..8) {
            0 => vec![rng.u8(..)],
            1 => text[at.min(other)..at.max(other)].to_vec(),
            _ => rng.choice(noise.split('¦').collect::<Vec<_>>()).unwrap().into(),
        };
        text.splice(at..text.len().min(at + rng.usize(..3)), inserted);
    }
    text
}

/// Checks with random options, and prints whatever comes of it.
fn assert_is_reported_whole(rng: &mut Rng, checks: Vec<u8>, input: Vec<u8>) {
    let mut options = Options::default();
    for option in [
        &mut options.ignore_case,
        &mut options.match_full_lines,
        &mut options.strict_whitespace,
        &mut options.enable_var_scope,
    ] {
        *option = rng.u32(..6) == 0;
    }
    match CheckFile::parse("checks", checks, &options) {
        Err(error) => assert!(error.to_string().contains(error.message().trim_end())),
        Ok(file) => {
            let outcome = file.check("input", input);
            assert_eq!(outcome.passed(), outcome.failures().is_empty());
            assert_eq!(outcome.passed(), outcome.short_report(false).is_empty());
            assert_eq!(outcome.passed(), outcome.llvm_report(false).is_empty());
        }
    }
}

#[test]
fn damaged_check_files_are_reported_whole() {
    const NOISE: &str = "[¦]¦[[¦]]¦{{¦}}¦(¦)¦|¦*¦+¦\\¦#¦:¦,¦%¦^¦$¦@LINE¦-¦1¦ ¦\n¦\r¦\0¦¦-NOT¦-DAG¦\
        -NEXT¦-COUNT-9¦[[X]]¦[[X:.*]]¦[[#N:]]¦[[#N+1]]¦%.9x,¦mul(¦\nCHECK-EMPTY:\n¦\nCHECK-LABEL: ";
    let recorded = |line| {
        let case: serde_json::Value = serde_json::from_str(line).unwrap();
        ["check", "input"].map(|key| case[key].as_str().unwrap().as_bytes().to_vec())
    };
    let cases: Vec<_> = include_str!("recorded.jsonl").lines().map(recorded).collect();
    fuzz(|rng| {
        let [checks, input] = rng.choice(&cases).unwrap();
        let checks = damage(rng, checks, NOISE);
        let input = if rng.bool() { damage(rng, input, NOISE) } else { input.clone() };
        assert_is_reported_whole(rng, checks, input);
    });
}

#[test]
fn damaged_regexes_are_reported_whole() {
    const NOISE: &str = "a¦.¦(¦)¦()¦(a|ab)¦|¦*¦+¦?¦{2}¦{0}¦{0,9}¦{2,}¦{255}¦{¦\\¦\\1¦\\2¦^¦$¦[¦]¦[^¦-¦\
        [:¦[.¦[=¦[[:<:]]¦[[:>:]]¦[[:space:]]¦";
    const REGEXES: [&str; 6] = [
        "%.*",
        "(a|ab)*(b|1)+ ?",
        "([a-c]+)(.?) \\1\\2",
        "^[^]x-]{1,3}[[:digit:][.hyphen.][=a=]]$",
        "((a*)+|[[:<:]]b{2,})[[:>:]]",
        "(^a|b$)[[:space:]]*\\1",
    ];
    fuzz(|rng| {
        let regex = rng.choice(REGEXES).unwrap();
        let regex = damage(rng, regex.as_bytes(), NOISE);
        let blocks = [("{{", "}}"), ("[[X:", "]]"), ("{{(a?)}}[[X:", "]]{{.?}}[[X]]")];
        let (open, close) = rng.choice(blocks).unwrap();
        let checks = [b"CHECK: ", open.as_bytes(), &regex, close.as_bytes(), b"\n"].concat();
        assert_is_reported_whole(rng, checks, b"%a = aabab1 ab ab\nx-1\n\nbb\nb".to_vec());
    });
}
