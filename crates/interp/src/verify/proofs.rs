//! Asks the prover about each coroutine of a module.

use std::fmt::Write;
use std::sync::{Mutex, MutexGuard, PoisonError};

use corolit_ir::{Body, Global, Module};
use corolit_prove::{Definition, Obstacle, Site, prove};
use rustc_hash::FxHashMap;

use crate::program::Program;

/// Proves each split that a pipeline makes, as it makes it. Whoever runs the pipeline calls
/// [`Self::before`] and [`Self::after`] around the pass.
#[derive(Default)]
pub struct Splits(Mutex<Log>);

#[derive(Default)]
struct Log {
    /// The coroutines that the running pass has been given, as they were.
    unsplit: Vec<(Global, Body)>,
    /// By the name of the coroutine.
    outcomes: FxHashMap<String, Result<(), Box<Obstacle>>>,
}

pub enum Proof {
    Complete,
    /// The pipeline has deleted the coroutine, as nothing used it.
    Needless,
    /// With where and why.
    Stopped(String),
}

impl Splits {
    /// Notes the coroutines among the functions that are about to be split.
    pub fn before(&self, module: &Module, functions: &[Global]) {
        let coroutines = functions.iter().filter(|&&it| module.is_presplit_coroutine(it));
        let copies = coroutines.filter_map(|&it| Some((it, module.body(it)?.clone())));
        self.log().unsplit = copies.collect();
    }

    /// Proves what has become of them.
    pub fn after(&self, module: &Module) {
        let mut log = self.log();
        for (function, body) in std::mem::take(&mut log.unsplit) {
            if let Some(ramp) = Definition::of(module, function) {
                let outcome = prove(Definition { body: &body, ..ramp }, ramp);
                log.outcomes.insert(module.display_global(function), outcome);
            }
        }
    }

    /// Takes the outcome of each proof so far, with the name of its coroutine.
    pub fn take(&self) -> FxHashMap<String, Result<(), Box<Obstacle>>> {
        std::mem::take(&mut self.log().outcomes)
    }

    fn log(&self) -> MutexGuard<'_, Log> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// The proof of each unsplit coroutine of the source: that of its split within the pipeline if there
/// was one, and else one from the source straight to the result.
pub fn of_module(source: &Program, result: &Program, splits: &Splits) -> Vec<(Global, Proof)> {
    let mut outcomes = splits.take();
    let mut proof = |function, body| {
        let ramp = result.defined(source.module.global_name(function));
        let ramp = ramp.and_then(|ramp| Definition::of(result.module, ramp));
        let (outcome, result) =
            match (outcomes.remove(&source.module.display_global(function)), ramp) {
                (Some(outcome), _) => (outcome, None),
                (None, Some(ramp)) => (
                    prove(Definition { module: source.module, function, body }, ramp),
                    Some(result),
                ),
                (None, None) if source.module[function].linkage.is_discardable() => {
                    return Proof::Needless;
                }
                (None, None) => return Proof::Stopped("the result does not define it".to_owned()),
            };
        outcome
            .map_or_else(|it| Proof::Stopped(describe(&it, source, result)), |()| Proof::Complete)
    };
    let coroutines = source.module.bodies().filter(|&(function, _)| source.is_unsplit(function));
    coroutines.map(|(function, body)| (function, proof(function, body))).collect()
}

/// Without a `result`, the code that was proved has never been text, and so has no lines.
fn describe(obstacle: &Obstacle, source: &Program, result: Option<&Program>) -> String {
    let place = |site: &Site, program: Option<&Program>| match program.zip(site.offset) {
        Some((program, offset)) => {
            format!("{} in {}: {}", program.line(offset), site.function, site.text)
        }
        None => format!("in {}: {}", site.function, site.text),
    };
    let mut text = obstacle.reason.clone();
    if let Some(value) = &obstacle.value {
        let _ = write!(text, "\n  value:   {value}");
    }
    let suspend = obstacle.suspend.as_ref().map(|suspend| place(suspend, Some(source)));
    let _ = write!(text, "\n  suspend: {}", suspend.as_deref().unwrap_or("none yet"));
    let _ = write!(text, "\n  before:  {}", place(&obstacle.source, Some(source)));
    let _ = write!(text, "\n  after:   {}", place(&obstacle.result, result));
    text
}
