//! Small suites, each with the results and the exit status that lit 22.1.8 gave for it.

use std::collections::BTreeMap;
use std::process::Command;
use std::{env, fs};

use serde_json::{Value, json};

#[test]
fn every_suite_gets_the_results_that_lit_gives() {
    if Command::new("python3").arg("--version").output().is_err() {
        return eprintln!("skipped: these suites need python3");
    }
    let tools = tempfile::tempdir().unwrap();
    let linked =
        Command::new(env!("CARGO_BIN_EXE_corolit")).arg("links").arg(tools.path()).status();
    assert!(linked.unwrap().success());
    let path = format!("{}:{}", tools.path().display(), env::var("PATH").unwrap());

    for line in include_str!("data/lit.jsonl").lines() {
        let case: Value = serde_json::from_str(line).unwrap();
        let folder = tempfile::tempdir().unwrap();
        for (name, text) in case["files"].as_object().unwrap() {
            let file = folder.path().join(name);
            fs::create_dir_all(file.parent().unwrap()).unwrap();
            fs::write(file, text.as_str().unwrap()).unwrap();
        }
        let here = json!(["."]);
        let lists = [&case["args"], case.get("paths").unwrap_or(&here)];
        let args = lists.into_iter().flat_map(Value::as_array).flatten().flat_map(Value::as_str);
        let mut lit = Command::new(tools.path().join("lit"));
        let output = lit.args(args).current_dir(&folder).env("PATH", &path).output().unwrap();

        let stdout = String::from_utf8_lossy(&output.stdout);
        let lines =
            stdout.lines().filter_map(|line| line.split_once(" (")?.0.split_once(": suite :: "));
        let results: BTreeMap<&str, &str> = lines.map(|(code, name)| (name, code)).collect();
        let expected = json!([case["results"], case["exit"]]);
        assert_eq!(json!([results, output.status.code()]), expected, "{}", case["name"]);
    }
}
