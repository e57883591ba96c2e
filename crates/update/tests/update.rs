//! `corolit update` on small suites, with `sed` in the role of `opt` and a mock oracle.

use std::fs;
use std::path::PathBuf;

use corolit_tool::{Invocation, Status, Tool, ToolFn, Toolbox};
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

/// Calls two modules different if exactly one of them subtracts, and gives up on division.
fn mock_verify(invocation: &mut Invocation<'_>) -> Status {
    let read = |index: usize| fs::read_to_string(invocation.resolve(&invocation.args[index]));
    let (before, after) = (read(0).unwrap(), read(2).unwrap());
    let subtracts = |module: &str| module.contains("%y = sub");
    let (status, report) = match subtracts(&before) == subtracts(&after) {
        _ if after.contains("udiv") => (3, "division is beyond me"),
        true => (0, ""),
        false => (1, "@f(1) returned 2, and now returns 0"),
    };
    writeln!(invocation.stdout, "{report}").unwrap();
    status
}

static TOOLS: &[Tool] = &[
    Tool::new("verify", mock_verify, || clap::Command::new("verify")),
    Tool::new("filecheck", FILECHECK, || clap::Command::new("filecheck"))
        .linked(&["FileCheck"], FILECHECK),
];
const FILECHECK: ToolFn = corolit_filecheck::run;

struct Suite {
    folder: tempfile::TempDir,
}

impl Suite {
    fn with_test(text: impl AsRef<[u8]>) -> Self {
        let suite = Self { folder: tempfile::tempdir().unwrap() };
        fs::write(suite.path("lit.toml"), "prefer-own-tools = true\n").unwrap();
        fs::write(suite.path("t.ll"), text).unwrap();
        suite
    }

    fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    fn text(&self) -> String {
        fs::read_to_string(self.path("t.ll")).unwrap()
    }

    fn call(&self, tool: ToolFn, args: &str, input: &str) -> (Status, String) {
        let (mut output, mut errors) = (Vec::new(), Vec::new());
        let mut invocation = Invocation::new("tool", args.split(' '));
        invocation.cwd = self.folder.path().to_owned();
        invocation.env.set("PATH", "/usr/bin:/bin");
        invocation.toolbox = Toolbox::new(TOOLS, std::env::current_exe().ok());
        invocation.stdin = Box::new(input.as_bytes());
        invocation.stdout = Box::new(&mut output);
        invocation.stderr = Box::new(&mut errors);
        let status = tool(&mut invocation);
        drop(invocation);
        (status, String::from_utf8_lossy(&[output, errors].concat()).into_owned())
    }

    fn update(&self, args: &str) -> (Status, String) {
        self.call(corolit_update::update::run, &format!("--tool sed {args}"), "")
    }
}

fn updated() -> (Status, String) {
    (0, "t.ll: updated\n".to_owned())
}

/// A test whose "pass" is the `sed` command `edit`.
fn test_with(edit: &str) -> String {
    format!(
        "; RUN: sed -e '/^;/d' -e '{edit}' %s | FileCheck %s\n\
         define i32 @f(i32 %x) {{\n  %y = add i32 %x, 1\n  ret i32 %y\n}}\n"
    )
}

#[test]
fn blessing_refuses_a_wrong_lowering_unless_forced() {
    let suite = Suite::with_test(test_with("s/none/none/"));
    assert_eq!(suite.update("t.ll"), updated());
    let broken = suite.text().replace("s/none/none/", "s/add/sub/");
    fs::write(suite.path("t.ll"), &broken).unwrap();

    let (status, report) = suite.update("--only-generated --compare-behaviour t.ll");
    assert_eq!(status, 1);
    assert!(report.starts_with("t.ll:2: error: refusing to update"), "{report}");
    assert!(report.contains("@f(1) returned 2, and now returns 0"), "{report}");
    assert_eq!(suite.text(), broken);

    assert_eq!(suite.update("--force --compare-behaviour t.ll").0, 0);
    assert!(suite.text().contains("[[Y:%.*]] = sub i32 [[X]], 1"));
}

#[test]
fn an_undecided_oracle_is_quoted_and_stops_nothing() {
    let (status, report) =
        Suite::with_test(test_with("s/add/udiv/")).update("--compare-behaviour t.ll");
    assert_eq!(status, 0);
    assert!(report.contains("updated") && report.contains("not judged (division is beyond me)"));
}

#[test]
fn only_an_accepted_change_is_written() {
    let test = test_with("s/add/mul/");
    let suite = Suite::with_test(&test);
    let review = |answer| suite.call(corolit_update::update::run, "--review t.ll", answer).0;
    assert_eq!(suite.update("--check t.ll"), (1, "t.ll: stale\n".to_owned()));
    assert!(suite.update("--diff t.ll").1.contains("+; CHECK-LABEL: define i32 @f("));
    assert!(suite.update("--only-generated t.ll").1.contains("hand-written"));
    assert_eq!([review("s\n"), review("?\nr\n"), review("")], [0, 1, 0]);
    assert_eq!(suite.text(), test);
    assert_eq!(review("a\n"), 0);
    assert!(suite.text().contains("= mul i32 [[X]]"));
}

#[test]
fn a_failing_command_leaves_the_file_alone() {
    let test = test_with("s/unfinished");
    let suite = Suite::with_test(&test);
    let (status, report) = suite.update("t.ll");
    assert_eq!((status, suite.text()), (1, test));
    assert!(report.starts_with("t.ll:1: error: the command ended with status 1"), "{report}");
}

#[test]
fn line_endings_and_encoding_are_kept() {
    let text = test_with("s/\\r//").replace('\n', "\r\n");
    let suite = Suite::with_test([text.as_bytes(), b"; caf\xE9\r\n"].concat());
    assert_eq!(suite.call(corolit_update::update::run, "t.ll", ""), updated());
    let bytes = fs::read(suite.path("t.ll")).unwrap();
    assert!(bytes.ends_with(b"; caf\xE9\r\n"));
    assert!(bytes.split_inclusive(|&byte| byte == b'\n').all(|line| line.ends_with(b"\r\n")));
}

#[test]
fn a_test_that_no_tool_could_read_is_refused_with_the_cause() {
    let text = test_with("s/add/mul/").replace('\n', "\r");
    let suite = Suite::with_test(&text);
    for tool in [corolit_update::update::run, corolit_update::script::run] {
        let (status, report) = suite.call(tool, "--tool sed t.ll", "");
        assert!(status == 1 && report.contains("CR alone"), "{report}");
        assert_eq!(suite.text(), text);
    }
}

#[test]
fn a_test_in_utf_16_stays_so() {
    let utf16 = |text: &str| text.encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<u8>>();
    let suite = Suite::with_test(utf16("\u{feff}; RUN: echo café | FileCheck %s\n"));
    assert_eq!(suite.update("t.ll"), updated());
    let bytes = fs::read(suite.path("t.ll")).unwrap();
    assert!(bytes.starts_with(&utf16("\u{feff}; NOTE")) && bytes.ends_with(&utf16(" café\n")));
}

#[test]
fn counted_and_literal_checks_are_replaced_too() {
    let old = "; CHECK-COUNT-1: add\n; CHECK-NEXT{LITERAL}: ret\n  ret";
    let suite = Suite::with_test(test_with("s/none/none/").replace("  ret", old));
    assert_eq!(suite.update("t.ll"), updated());
    assert!(!suite.text().contains("COUNT") && !suite.text().contains("LITERAL"));
}

const OPCODES: [&str; 6] = ["add", "mul", "and", "or", "xor", "shl"];
/// Names that are apt to share a variable.
const NAMES: [&str; 10] = ["0", "1", "tmp1", "a.b", "a_b", "A_B", ".x", "dotx", "v$1", "bb2"];

#[derive(Clone, Debug)]
struct Instruction {
    opcode: usize,
    constant: i32,
    operand: usize,
    ends_block: bool,
}

fn module(functions: &[Vec<Instruction>]) -> String {
    let mut text = String::new();
    for (index, body) in functions.iter().enumerate() {
        text += &format!("define i32 @f{index}(i32 %{}) {{\nentry:\n", NAMES[0]);
        for (at, Instruction { opcode, constant, operand, ends_block }) in body.iter().enumerate() {
            let (result, operand) = (NAMES[at + 1], NAMES[operand % (at + 1)]);
            text += &format!("  %{result} = {} i32 %{operand}, {constant}\n", OPCODES[*opcode]);
            if *ends_block {
                text += &format!("  br label %{0}\n\n{0}:\n", at + 2);
            }
        }
        text += &format!("  ret i32 %{}\n}}\n\n", NAMES[body.len()]);
    }
    text
}

fn instruction() -> impl Strategy<Value = Instruction> {
    (0..OPCODES.len(), -3..12, 0..NAMES.len(), prop::bool::weighted(0.2)).prop_map(
        |(opcode, constant, operand, ends_block)| Instruction {
            opcode,
            constant,
            operand,
            ends_block,
        },
    )
}

proptest! {
    #![proptest_config(Config { cases: 32, rng_seed: RngSeed::Fixed(8), failure_persistence: None, ..Config::default() })]

    #[test]
    fn checks_pass_are_stable_and_notice_any_one_change(
        functions in prop::collection::vec(prop::collection::vec(instruction(), 1..NAMES.len()), 1..3),
        version in 1..=7,
    ) {
        let printed = module(&functions);
        let suite = Suite::with_test(format!("; RUN: sed '/^;/d' %s | FileCheck %s\n{printed}"));
        let passes = |output: &str| suite.call(FILECHECK, "t.ll", output).0 == 0;
        prop_assert_eq!(suite.update(&format!("--version {version} t.ll")), updated());
        prop_assert!(passes(&printed));
        let once = suite.text();
        prop_assert_eq!(suite.update("t.ll"), (0, String::new()));
        prop_assert_eq!(suite.text(), once);

        let changes: [fn(&mut Instruction); 3] = [
            |instruction| instruction.opcode = (instruction.opcode + 1) % OPCODES.len(),
            |instruction| instruction.constant += 1,
            |instruction| instruction.constant = instruction.constant * 10 + 1,
        ];
        for (function, body) in functions.iter().enumerate() {
            for (at, change) in (0..body.len()).flat_map(|at| changes.map(|change| (at, change))) {
                let mut changed = functions.clone();
                change(&mut changed[function][at]);
                prop_assert!(!passes(&module(&changed)), "unnoticed:\n{}", module(&changed));
            }
        }
    }
}
