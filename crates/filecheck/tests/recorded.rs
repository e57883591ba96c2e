//! Small cases, with the exit status and the first failing line that FileCheck 22.1.8 gave.

use std::fs;

use corolit_tool::Invocation;
use serde_json::Value;

fn latin1(text: &Value) -> Vec<u8> {
    text.as_str().unwrap().chars().map(|character| u8::try_from(character).unwrap()).collect()
}

#[test]
fn both_reports_give_the_recorded_verdicts() {
    let folder = tempfile::tempdir().unwrap();
    for line in include_str!("recorded.jsonl").lines() {
        let case: Value = serde_json::from_str(line).unwrap();
        let input = latin1(&case["input"]);
        fs::write(folder.path().join("check.txt"), latin1(&case["check"])).unwrap();
        fs::write(folder.path().join("input"), &input).unwrap();
        for run in [corolit_filecheck::run_as_link, corolit_filecheck::run] {
            let args = case["args"].as_array().unwrap().iter().map(|arg| arg.as_str().unwrap());
            let mut stderr = Vec::new();
            let mut invocation =
                Invocation::new("FileCheck", ["check.txt"].into_iter().chain(args));
            invocation.cwd = folder.path().into();
            (invocation.stdin, invocation.stderr) = (Box::new(&input[..]), Box::new(&mut stderr));
            let status = run(&mut invocation);
            drop(invocation);

            let stderr = String::from_utf8_lossy(&stderr);
            assert_eq!(status, case["exit"], "{}\n{stderr}", case["name"]);
            if let Some(line) = case["line"].as_u64() {
                let error = stderr.lines().find(|line| line.contains("error:")).unwrap();
                assert!(
                    error.contains(&format!("check.txt:{line}:")),
                    "{}\n{stderr}",
                    case["name"]
                );
            }
        }
    }
}
