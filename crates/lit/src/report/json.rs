//! The JSON reports: lit's own, ResultDB's, and a trace of the workers.

use std::time::Duration;

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value, json};

use super::Row;
use crate::flags::LIT_VERSION;
use crate::outcome::Code;

fn was_run((_, outcome): &&Row<'_>) -> bool {
    outcome.timing.is_some() && outcome.code != Code::EXCLUDED
}

fn document(tests: impl Iterator<Item = Value>, elapsed: Duration) -> String {
    let mut document = json!({ "__version__": LIT_VERSION, "elapsed": elapsed.as_secs_f64() });
    document["tests"] = tests.collect();
    format!("{document:#}\n")
}

pub(super) fn results(rows: &[Row<'_>], elapsed: Duration) -> String {
    let tests = rows.iter().filter(was_run).map(|(test, outcome)| {
        let mut entry = json!({ "name": test.name(), "code": outcome.code.name, "output": outcome.output, "elapsed": outcome.seconds() });
        if let Some(metrics) = &outcome.metrics {
            entry["metrics"] = json!(metrics);
        }
        entry
    });
    document(tests, elapsed)
}

pub(super) fn result_db(rows: &[Row<'_>], elapsed: Duration) -> String {
    let tests = rows.iter().filter(was_run).map(|(test, outcome)| {
        let status = match &*outcome.code.name {
            "FAIL" | "XFAIL" => "FAIL",
            "UNRESOLVED" | "TIMEOUT" => "ABORT",
            _ if outcome.code.is_skip() => "SKIP",
            _ => "PASS",
        };
        json!({
            "testId": test.name(),
            "status": status,
            "expected": !outcome.code.is_failure,
            "start_time": outcome.timing.map(|timing| humantime::format_rfc3339_micros(timing.start).to_string()),
            "duration": format!("{:.9}s", outcome.seconds()),
            "summary_html": "<p><text-artifact artifact-id=\"artifact-content-in-request\"></p>",
            "artifacts": { "artifact-content-in-request": { "contents": BASE64_STANDARD.encode(&outcome.output) } },
        })
    });
    document(tests, elapsed)
}

pub(super) fn trace(rows: &[Row<'_>], _: Duration) -> String {
    let timed = || rows.iter().filter_map(|(test, outcome)| Some((test, outcome.timing?)));
    let origin = timed().map(|(_, timing)| timing.start).min();
    let events = timed().map(|(test, timing)| {
        let start = origin.and_then(|origin| timing.start.duration_since(origin).ok()).unwrap_or_default();
        json!({ "name": test.name(), "ph": "X", "pid": timing.worker + 1, "tid": 1, "ts": start.as_micros(), "dur": timing.elapsed.as_micros() })
    });
    format!("{:#}\n", json!({ "traceEvents": events.collect::<Value>() }))
}
