//! Someone writes comments, checks and IR at random places of a generated test that is stale. After
//! a bless each line is still there, or the file is untouched.

use std::fs;
use std::path::Path;
use std::process::{Command, Output};

const MODULE: &str = "\
; RUN: opt -S -passes=instsimplify %s | FileCheck %s --check-prefixes=CHECK,SPARE
; RUN: opt -S -passes=dce %s | FileCheck %s --check-prefixes=CHECK,DCE

@g = global i32 0

define i32 @same(ptr %p) #0 {
entry:
  %v = load i32, ptr %p, align 4, !range !0
  br label %exit

exit:
  store i32 100, ptr @g
  ret i32 %v
}

define i32 @differs(i32 %x) {
  %y = add i32 %x, 0
  ret i32 %y
}

attributes #0 = { nounwind }
!0 = !{i32 0, i32 9}
";
const TEXT: &str = "; RUN: echo -e 'one\\n\\nvalue 100\\nlast' | FileCheck %s\n";

/// Each test, and the flags that give it its first checks.
const SHAPES: [(&str, &[&str]); 6] = [
    (MODULE, &[]),
    (MODULE, &["--version=1"]),
    (MODULE, &["--version=7", "--check-globals=all"]),
    (MODULE, &["--include-generated-funcs"]),
    (MODULE, &["--filter=store"]),
    (TEXT, &[]),
];

/// What people write, where `#` makes it unique. Some of the checks hold, and some do not.
const INSERTIONS: [&str; 13] = [
    "; A remark, number #.",
    "  ; An indented remark about @same and [[X]], number #.",
    "; CHECK-NOT: absent#",
    "; CHECK-NOT: @absent#",
    "; CHECK-NOT: {{store|value|absent#}}",
    "; CHECK: absent#",
    "; CHECK: {{.*|absent#}}",
    "; CHECK-NEXT: absent#",
    "; CHECK-DAG: {{.*|absent#}}",
    "; CHECK-LABEL: @absent#(",
    "declare void @declared#()",
    "    %added# = add i32 1, 2",
    "define void @added#() {\n; CHECK-LABEL: @added#(\n; CHECK-NEXT: ret void{{.*|#}}\n  ret void ; #\n}",
];
const TESTS_PER_SHAPE: usize = 40;

fn corolit(folder: &Path, args: &[&str]) -> Output {
    Command::new(env!("CARGO_BIN_EXE_corolit")).args(args).current_dir(folder).output().unwrap()
}

/// `text` with a few insertions, and the lines that those have.
fn scribble(text: &str, random: &mut fastrand::Rng) -> (String, Vec<String>) {
    let mut lines: Vec<String> = text.lines().map(str::to_owned).collect();
    let mut written = Vec::new();
    for number in 0..random.usize(1..4) {
        let insertion = random.choice(INSERTIONS).unwrap().replace('#', &number.to_string());
        written.extend(insertion.lines().map(str::to_owned));
        lines.insert(random.usize(..=lines.len()), insertion);
    }
    (lines.join("\n") + "\n", written)
}

#[test]
fn what_was_written_by_hand_is_still_there() {
    let suite = tempfile::tempdir().unwrap();
    let folder = suite.path();
    fs::write(folder.join("lit.toml"), "prefer-own-tools = true\n").unwrap();
    let mut random = fastrand::Rng::with_seed(14);
    let mut tests = Vec::new();
    for (text, flags) in SHAPES {
        fs::write(folder.join("seed.txt"), text).unwrap();
        assert!(corolit(folder, &[&["update", "seed.txt"], flags].concat()).status.success());
        let generated = fs::read_to_string(folder.join("seed.txt")).unwrap();
        let make_stale = |line: &str| match line.contains("CHECK") && !line.contains("RUN") {
            true => line.replace("100", "200") + "\n",
            false => format!("{line}\n"),
        };
        for count in 0..TESTS_PER_SHAPE {
            let generated =
                if count % 2 == 0 { generated.clone() } else { as_the_scripts(&generated) };
            let stale: String = generated.lines().map(make_stale).collect();
            let (before, written) = scribble(&stale, &mut random);
            let name = format!("{}.ll", tests.len());
            fs::write(folder.join(&name), &before).unwrap();
            tests.push((name, before, written));
        }
    }

    let report = String::from_utf8(corolit(folder, &["lit", "--bless", "."]).stdout).unwrap();
    let mut blessed = 0;
    for (name, before, written) in &tests {
        let after = fs::read_to_string(folder.join(name)).unwrap();
        let has_passed =
            report.lines().any(|it| it.starts_with("PASS") && it.contains(&format!(":: {name} ")));
        assert_eq!(has_passed, after != *before, "{name}:\n{after}");
        let code = before.lines().filter(|line| !line.starts_with(';') && !line.is_empty());
        for line in written.iter().map(String::as_str).chain(code) {
            assert!(
                after.lines().any(|it| it == line),
                "lost '{line}' of:\n{before}\nnow:\n{after}"
            );
        }
        blessed += usize::from(has_passed);
    }
    // Refusing everything would keep every line too.
    assert!(blessed > tests.len() / 5, "only {blessed} of {} were blessed", tests.len());
}

/// The same test under the header of LLVM's script, which has its own style.
fn as_the_scripts(test: &str) -> String {
    if test.contains("--generic") {
        return test.to_owned();
    }
    test.replace("corolit update", "utils/update_test_checks.py")
}
