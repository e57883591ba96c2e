//! The JSON reports: lit's own, ResultDB's, and a trace of the workers.

use std::time::Duration;

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value, json};

use super::Row;
use crate::flags::Release;
use crate::outcome::{Code, Metrics};

fn was_run((_, outcome): &&Row<'_>) -> bool {
    outcome.code != Code::EXCLUDED && outcome.code != Code::SKIPPED
}

fn document(tests: impl Iterator<Item = Value>, elapsed: Duration) -> String {
    let mut document =
        json!({ "__version__": Release::default().version(), "elapsed": elapsed.as_secs_f64() });
    document["tests"] = tests.collect();
    format!("{document:#}\n")
}

pub(super) fn results(rows: &[Row<'_>], elapsed: Duration) -> String {
    let mut entries = Vec::new();
    for (test, outcome) in rows.iter().filter(was_run) {
        let details = outcome.details.as_deref();
        for part in details.iter().flat_map(|details| &details.micro_results) {
            let name = format!("{}:{}", test.name(), part.name);
            entries.push(entry(&name, &part.code, &part.output, part.seconds, Some(&part.metrics)));
        }
        let metrics = details.map(|details| &details.metrics);
        entries.push(entry(
            &test.name(),
            &outcome.code,
            &outcome.output,
            Some(outcome.seconds()),
            metrics,
        ));
    }
    document(entries.into_iter(), elapsed)
}

fn entry(
    name: &str,
    code: &Code,
    output: &str,
    seconds: Option<f64>,
    metrics: Option<&Metrics>,
) -> Value {
    let mut entry =
        json!({ "name": name, "code": code.name, "output": output, "elapsed": seconds });
    for (name, metric) in metrics.into_iter().flatten() {
        entry["metrics"][name] = metric.value.clone();
    }
    entry
}

pub(super) fn result_db(rows: &[Row<'_>], elapsed: Duration) -> String {
    let tests = rows.iter().filter(was_run).map(|(test, outcome)| {
        let status = match &*outcome.code.name {
            "FAIL" | "XFAIL" => "FAIL",
            "UNRESOLVED" | "TIMEOUT" => "ABORT",
            _ if outcome.code.is_skip() => "SKIP",
            _ => "PASS",
        };
        let start = outcome.timing.map(|timing| humantime::format_rfc3339_micros(timing.start));
        let artifact = json!({ "contents": BASE64_STANDARD.encode(&outcome.output) });
        json!({
            "testId": test.name(),
            "status": status,
            "expected": !outcome.code.is_failure,
            "start_time": start.map(|start| start.to_string()),
            "duration": format!("{:.9}s", outcome.seconds()),
            "summary_html": "<p><text-artifact artifact-id=\"artifact-content-in-request\"></p>",
            "artifacts": { "artifact-content-in-request": artifact },
        })
    });
    document(tests, elapsed)
}

pub(super) fn trace(rows: &[Row<'_>], _: Duration) -> String {
    let timed = || rows.iter().filter_map(|(test, outcome)| Some((test, outcome.timing?)));
    let origin = timed().map(|(_, timing)| timing.start).min();
    let events = timed().map(|(test, timing)| {
        let start = origin.and_then(|origin| timing.start.duration_since(origin).ok());
        json!({
            "name": test.name(),
            "ph": "X",
            "pid": timing.worker + 1,
            "tid": 1,
            "ts": start.unwrap_or_default().as_micros(),
            "dur": timing.elapsed.as_micros(),
        })
    });
    format!("{:#}\n", json!({ "traceEvents": events.collect::<Value>() }))
}
