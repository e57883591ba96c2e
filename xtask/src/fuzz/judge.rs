//! Runs a program through pipelines, and asks the oracle about each result.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::Path;
use std::process::Command;
use std::sync::Arc;

use anyhow::{Context as _, Result, ensure};
use corolit_interp::verify::{self, Baseline, Splits};
use corolit_ir::{ErrorKind, Module, ReadOptions};
use corolit_passes::{Context, Pipeline, opt};
use corolit_tool::{Invocation, Status, ToolFn};

use super::pipelines::Passes;
use super::proofs;

#[derive(Clone, Copy)]
pub enum Judge<'a> {
    /// Runs the source once, and never prints a module.
    InMemory,
    /// The same, without the prover.
    InterpreterAlone,
    /// `corolit verify`, with our `opt` or another.
    Tools(Option<&'a str>),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    /// The generator or the interpreter is at fault.
    BadProgram,
    Refused,
    /// The result behaves the same, but a split is not proved.
    Unproved,
    /// A panic, a crash, an internal error, or a result that is not valid.
    Broken,
    Different,
}

pub struct Finding {
    pub kind: Kind,
    pub passes: Passes,
    pub report: String,
}

type Verdict<T = ()> = Result<T, (Kind, String)>;

impl Judge<'_> {
    pub fn with_tools(self) -> Self {
        if let Self::Tools(_) = self { self } else { Self::Tools(None) }
    }

    /// The first failure, or else the first refusal, or else the first split that is not proved.
    /// `note` is told of each proof, with its obstacle if it has one.
    pub fn find(
        self,
        program: &str,
        pipelines: &[Passes],
        mut note: impl FnMut(Option<&str>),
    ) -> Option<Finding> {
        let (mut baseline, mut refusal, mut unproved) = (None, None, None);
        for passes in pipelines {
            let splits = Arc::new(Splits::default());
            let outcome = self.try_pipeline(program, passes, &mut baseline, &splits);
            for (name, proof) in splits.take() {
                note(proof.as_ref().err().map(|obstacle| obstacle.reason.as_str()));
                if let (Err(obstacle), None) = (proof, &unproved) {
                    let (source, result) = (obstacle.source.text, obstacle.result.text);
                    let report = format!(
                        "{}\nin {name}: {source}\nin {}: {result}",
                        obstacle.reason, obstacle.result.function
                    );
                    unproved =
                        Some(Finding { kind: Kind::Unproved, passes: passes.clone(), report });
                }
            }
            match outcome {
                Ok(()) => {}
                Err(finding) if finding.kind == Kind::Refused => {
                    refusal = refusal.or(Some(finding))
                }
                Err(finding) => return Some(finding),
            }
        }
        refusal.or(unproved)
    }

    /// Judges the first pass alone, and then with the rest.
    fn try_pipeline(
        self,
        program: &str,
        passes: &[String],
        baseline: &mut Option<Baseline>,
        splits: &Arc<Splits>,
    ) -> Result<(), Finding> {
        let mut module = None;
        for stage in [0..1, 1..passes.len()].into_iter().filter(|stage| !stage.is_empty()) {
            let so_far = &passes[..stage.end];
            let verdict = catch_unwind(AssertUnwindSafe(|| match self {
                Self::Tools(opt) => with_tools(program, &so_far.join(","), opt),
                Self::InterpreterAlone => {
                    in_memory(program, &passes[stage].join(","), &mut module, baseline, None)
                }
                Self::InMemory => in_memory(
                    program,
                    &passes[stage].join(","),
                    &mut module,
                    baseline,
                    Some(splits.clone()),
                ),
            }));
            let verdict = verdict.unwrap_or(Err((Kind::Broken, "a panic".into())));
            verdict.map_err(|(kind, report)| Finding { kind, passes: so_far.to_vec(), report })?;
        }
        Ok(())
    }
}

/// Takes `module` through more passes. It and the baseline are made when they are first needed.
fn in_memory(
    program: &str,
    passes: &str,
    module: &mut Option<Module>,
    baseline: &mut Option<Baseline>,
    splits: Option<Arc<Splits>>,
) -> Verdict {
    let blame = |kind| move |error: corolit_ir::Error| (kind, error.to_string());
    let module = match module {
        Some(module) => module,
        None => {
            let read = Module::read(program.as_bytes(), &ReadOptions::default());
            module.insert(read.map_err(blame(Kind::BadProgram))?)
        }
    };
    let baseline = match baseline {
        Some(baseline) => baseline,
        None => {
            module.verify().map_err(blame(Kind::BadProgram))?;
            baseline.insert(Baseline::of(module).map_err(|why| (Kind::BadProgram, why))?)
        }
    };
    let pipeline = Pipeline::parse_with(passes, &splits.map(proofs::registry).unwrap_or_default())
        .map_err(blame(Kind::Broken))?;
    pipeline.run(module, &mut Context::default()).map_err(|error| match error.kind() {
        ErrorKind::Internal => blame(Kind::Broken)(error),
        _ => blame(Kind::Refused)(error),
    })?;
    module.verify().map_err(blame(Kind::Broken))?;
    baseline.compare(module).map_err(|story| (Kind::Different, story))
}

fn with_tools(program: &str, passes: &str, opt: Option<&str>) -> Verdict {
    let mut args = vec!["-", "--passes", passes];
    args.extend(opt.into_iter().flat_map(|opt| ["--opt", opt]));
    let verify: ToolFn =
        |it| verify::run(it, |it, splits| opt::run_with(it, &proofs::registry(splits)));
    let (status, output, errors) = call(verify, &args, program);
    match status {
        0 => Ok(()),
        1 => Err((Kind::Different, output)),
        2 if opt.is_none() => match in_memory(program, passes, &mut None, &mut None, None) {
            Err(refusal @ (Kind::Refused | Kind::BadProgram, _)) => Err(refusal),
            _ => Err((Kind::Broken, errors)),
        },
        2 => Err((Kind::Broken, errors)),
        _ => Err((Kind::BadProgram, output)),
    }
}

/// The status, the output and the errors of a tool.
fn call(tool: ToolFn, args: &[&str], input: &str) -> (Status, String, String) {
    let (mut output, mut errors) = (Vec::new(), Vec::new());
    let mut invocation = Invocation::new("fuzz", args);
    invocation.cwd = std::env::current_dir().unwrap_or_default();
    std::env::vars_os().for_each(|(name, value)| invocation.env.set(name, value));
    invocation.stdin = Box::new(input.as_bytes());
    (invocation.stdout, invocation.stderr) = (Box::new(&mut output), Box::new(&mut errors));
    let status = tool(&mut invocation);
    drop(invocation);
    let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
    (status, text(&output), text(&errors))
}

/// Checks that the lowered program prints on this machine what the unsplit one does when interpreted.
pub fn natively(clang: &Path, program: &str) -> Result<()> {
    let folder = tempfile::tempdir()?;
    let (source, binary) = (folder.path().join("lowered.ll"), folder.path().join("program"));
    std::fs::write(&source, call(opt::run, &["-S", "-passes=default<O0>"], program).1)?;
    let built = Command::new(clang).arg("-w").arg(&source).arg("-o").arg(&binary).status();
    ensure!(built.context("cannot run Clang")?.success(), "Clang rejects the lowered program");
    let native = Command::new(&binary).output()?;
    let interpreted = call(corolit_interp::run::run, &[], program).1;
    ensure!(native.status.success(), "the native run ends with {}", native.status);
    ensure!(native.stdout == interpreted.as_bytes(), "the native run prints something else");
    Ok(())
}
