//! Hostile, large and damaged check files get a verdict or an error: never a panic or a hang.

use corolit_filecheck::{CheckFile, FailureKind, Options};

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
    assert!(refusal(*b"\xff\xfeC\0H\0").contains("UTF-16"));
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
fn damaged_files_are_reported_whole() {
    const CHECKS: &[u8] = b"CHECK-LABEL: f\nCHECK-NEXT: [[X:[a-c]+]] {{(x|y){1,2} }}[[X]]\n\
        CHECK-NOT: [[X]]z\nCHECK-DAG: [[#%.2x,N:]]\nCHECK-SAME: [[#add(N,1)]] [[@LINE-1]]\nCHECK-EMPTY:\n";
    const NOISE: &[u8] = b"[]{}()|*+\\#:,%^$-1 \n\r\0\xff";
    let rounds = std::env::var("COROLIT_FUZZ_CASES").map_or(2000, |count| count.parse().unwrap());
    let mut state = 1_u64;
    let mut below = |bound: usize| {
        state = state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
        (state >> 33) as usize % bound
    };
    for _ in 0..rounds {
        let mut texts = [CHECKS.to_vec(), b"f\nab xy ab\n0f 10 4\n\n".to_vec()];
        for _ in 0..3 {
            let text = &mut texts[below(4) / 3];
            let at = below(text.len());
            text.splice(at..at + below(2), [NOISE[below(NOISE.len())]]);
        }
        let [checks, input] = texts;
        if let Ok(file) = CheckFile::parse("checks", checks, &Options::default()) {
            let outcome = file.check("input", input);
            assert_eq!(outcome.passed(), outcome.short_report(false).is_empty());
            assert_eq!(outcome.passed(), outcome.llvm_report(false).is_empty());
        }
    }
}
