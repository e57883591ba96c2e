//! Runs a test's commands, and collects the output where FileCheck would read it.

use corolit_shell::Shell;
use corolit_tool::unescape_os;

use super::refusal::{Refusal, at};
use crate::commands::{Probe, is_reached, output_of};
use crate::judge::{Lineage, Origin, can_read, is_module};
use crate::test::{RunLine, Test};

/// What FileCheck was about to check against the test, on one RUN line.
pub struct Observation<'a> {
    pub probe: Probe<'a>,
    pub output: Vec<u8>,
    pub origin: Origin,
    pub is_module: bool,
}

pub fn observe<'a>(
    test: &Test<'_>,
    lines: &'a [RunLine],
    shell: &mut Shell,
) -> Result<Vec<Observation<'a>>, Refusal> {
    let mut lineage = Lineage::new(&test.path);
    let mut observations = Vec::new();
    for RunLine { line, list, .. } in lines {
        let mut last = Ok(());
        for pipeline in &list.pipelines {
            if !is_reached(pipeline, last.is_ok()) {
                continue;
            }
            let Some(probe) = Probe::new(*line, pipeline) else {
                let pending = lineage.before(&pipeline.commands, shell.cwd());
                last = output_of(shell, &pipeline.commands).map(drop);
                lineage.after(pending);
                continue;
            };
            let seen = observe_probe(probe, &mut lineage, shell).map_err(at(*line))?;
            observations.extend(Some(seen).filter(|seen| seen.probe.asserts(&test.path)));
            last = Ok(());
        }
        last.map_err(at(*line))?;
    }
    Ok(observations)
}

fn observe_probe<'a>(
    probe: Probe<'a>,
    lineage: &mut Lineage<'_>,
    shell: &mut Shell,
) -> Result<Observation<'a>, String> {
    let pending = lineage.before(probe.producer, shell.cwd());
    let output = probe.input(shell)?;
    let mut origin = lineage.after(pending);
    if let Some(file) = probe.input_file() {
        origin = lineage.origin_of(&shell.cwd().join(unescape_os(&file)));
    }
    let is_module = is_module(&String::from_utf8_lossy(&output));
    // If the test is C++, or a template for `sed`, then the first IR is in the pipe.
    if is_module && probe.producer.len() > 1 && !origin.modules.iter().any(|it| can_read(it)) {
        let first = output_of(shell, &probe.producer[..1])?;
        let first = String::from_utf8_lossy(&first).into_owned();
        if can_read(&first) {
            origin.modules = vec![first];
        }
    }
    Ok(Observation { probe, output, origin, is_module })
}
