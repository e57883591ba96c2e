//! Chooses the trials for a pair of modules, and sums up how they went.

use std::fmt::Write;

use corolit_ir::{Const, Global, Module};
use corolit_shell::quote;
use corolit_tool::Cancellation;
use rustc_hash::{FxHashMap, FxHashSet};

use super::conventions::Conventions;
use super::trial::{Outcome, Record, Trial};
use crate::machine::Limits;
use crate::memory::Site;
use crate::program::Program;

/// The steps of one trial without `main`. Seeded arguments often make a loop endless, so each trial
/// that uses them up halves them for the next.
const DRIVEN_STEPS: u64 = 50_000;
const FEWEST_DRIVEN_STEPS: u64 = 3_000;
const SUSPENDS_SHOWN: usize = 8;
/// A coroutine is destroyed after each number of resumes up to this one, and later only at a
/// suspend that no run has reached before.
const EARLY_RESUMES: u32 = 8;
/// How often a coroutine is resumed to see whether it needs to be awaited.
const LAZY_RESUMES: u32 = 32;
/// Up to this many calls of coroutines, every choice of which to elide is tried.
const MAX_ELIDABLE_CALLS: usize = 6;

/// Which trials to make.
#[derive(clap::Args)]
pub struct Bounds {
    /// Drive only this function, even if there is a `main`
    #[arg(long, value_name = "NAME")]
    pub function: Option<String>,
    /// The first seed for arguments and for the results of external calls
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,
    /// How many seeds to drive each function with
    #[arg(long, value_name = "N", default_value_t = 16)]
    seeds: u64,
    /// The most resumes before a destroy [default: go on while new suspends are reached]
    #[arg(long, value_name = "N")]
    resumes: Option<u32>,
    #[command(flatten)]
    limits: Limits,
}

pub struct Judgement {
    pub verdict: Verdict,
    /// Each unsplit coroutine of the source. Empty if there is a difference.
    pub coroutines: Vec<(Global, Coverage)>,
}

/// How well one coroutine has been judged.
pub enum Coverage {
    Tested { runs: usize, reached: usize, suspends: usize },
    NotJudged(String),
}

impl std::fmt::Display for Coverage {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Tested { runs, reached, suspends } => {
                let plural = if *runs == 1 { "" } else { "s" };
                write!(f, "tested ({runs} run{plural} reached {reached} of {suspends} suspends)")
            }
            Self::NotJudged(reason) => write!(f, "not judged ({reason})"),
        }
    }
}

pub enum Verdict {
    /// With what was covered.
    Same(String),
    /// With the story, and the flags that narrow a run down to it.
    Different {
        story: String,
        flags: String,
    },
    Undecided(String),
}

#[derive(Default)]
struct Tally {
    runs: usize,
    has_any_returned: bool,
    reached: FxHashSet<Site>,
    /// In how many runs each coroutine began.
    begun: FxHashMap<Global, usize>,
    /// Why the source could not be followed to its end: the first reason, and the first in a run
    /// that was about each coroutine.
    source_obstacle: Option<String>,
    obstacles: FxHashMap<Global, String>,
    result_obstacle: Option<String>,
    /// The last declared function that a program called, if it got made-up answers.
    last_call: Option<String>,
}

/// A pair of modules, and how their trials have gone so far.
struct Case<'a> {
    source: &'a Program<'a>,
    result: &'a Program<'a>,
    bounds: &'a Bounds,
    /// The first trial, from which the others differ in their seed and their schedule.
    trial: Trial<'a>,
    tally: Tally,
}

/// `proved` are the coroutines that need no runs of their own where there is a `main`.
pub fn judge(
    source: &Program,
    result: &Program,
    bounds: &Bounds,
    proved: &FxHashSet<Global>,
    cancellation: &Cancellation,
) -> Judgement {
    let conventions = &Conventions::of(source);
    let trial = Trial::new(conventions, cancellation, bounds.limits, bounds.seed);
    let mut case = Case { source, result, bounds, trial, tally: Tally::default() };
    let main =
        source.defined("main").filter(|&it| bounds.function.is_none() && !source.is_unsplit(it));
    let early_verdict = match &bounds.function {
        Some(name) => source.defined(name).and_then(|function| case.drive(function)),
        None => case.run_program(main).or_else(|| {
            let mut functions = entry_points(source);
            if main.is_some() {
                let is_reached = |it| {
                    source.suspends_of(it).iter().all(|site| case.tally.reached.contains(site))
                };
                functions.retain(|&it| {
                    source.is_unsplit(it) && !proved.contains(&it) && !is_reached(it)
                });
            }
            functions.into_iter().find_map(|function| case.drive(function))
        }),
    };
    if cancellation.is_cancelled() {
        let verdict = Verdict::Undecided("cancelled".to_owned());
        return Judgement { verdict, coroutines: Vec::new() };
    }
    if let Some(verdict) = early_verdict {
        return Judgement { verdict, coroutines: Vec::new() };
    }
    let coroutines = case.tally.coverage(source);
    Judgement { verdict: case.tally.verdict(source, main.is_some()), coroutines }
}

/// Each kind of trial gives a verdict only if it finds a difference.
impl Case<'_> {
    /// Runs the constructors, `main`, and whatever functions they hand out.
    fn run_program(&mut self, main: Option<Global>) -> Option<Verdict> {
        let lowered = match main {
            Some(main) => Some(self.lowered(main)?),
            None if constructors(self.source) == 0 => return None,
            None => None,
        };
        let record = self.trial.record(self.source, main);
        let mut calls = record.events.iter().filter_map(|event| event.what.strip_prefix("calls @"));
        self.tally.last_call = calls.next_back().map(str::to_owned);
        let story = self.attempt(self.trial, &record, main, lowered)?;
        Some(Verdict::Different { story, flags: String::new() })
    }

    /// Calls a function with each seed, and a coroutine on each schedule too.
    fn drive(&mut self, function: Global) -> Option<Verdict> {
        let (lowered, bounds, mut trial) = (self.lowered(function)?, self.bounds, self.trial);
        if constructors(self.source) != constructors(self.result) {
            let reason = "the result has done the work of a constructor ahead of time";
            self.tally.source_obstacle.get_or_insert(reason.to_owned());
            return None;
        }
        let mut max_steps = trial.limits.max_steps.min(DRIVEN_STEPS);
        let seeds = bounds.seed..bounds.seed.saturating_add(bounds.seeds);
        for seed in seeds.take_while(|_| !trial.cancellation.is_cancelled()) {
            (trial.seed, trial.limits.max_steps) = (seed, max_steps);
            trial.way_to_await = self.way_to_await(function, trial);
            let schedules = self.schedules(function, trial).into_iter();
            for resumes in schedules.take_while(|_| !trial.cancellation.is_cancelled()) {
                let trial = Trial { resumes: Some(resumes), ..trial };
                let record = trial.record(self.source, Some(function));
                if record.is_exhausted {
                    max_steps = (max_steps / 2).max(FEWEST_DRIVEN_STEPS).min(max_steps);
                }
                if record.resumes < resumes {
                    break;
                }
                if let Some(story) = self.attempt(trial, &record, Some(function), Some(lowered)) {
                    let name = String::from_utf8_lossy(self.source.module.global_name(function));
                    let name = quote(&name);
                    let flags =
                        format!(" --function={name} --seed={seed} --seeds=1 --resumes={resumes}");
                    return Some(Verdict::Different { story, flags });
                }
            }
        }
        None
    }

    /// Replays a record and counts the trial. Returns its story if it shows a difference.
    fn attempt(
        &mut self,
        trial: Trial,
        record: &Record,
        function: Option<Global>,
        lowered: Option<Global>,
    ) -> Option<String> {
        let outcome = match trial.replay(record, self.result, lowered) {
            Outcome::Different(story) if trial.conventions.has_own_allocator => {
                self.unless_elided(trial, record, story, |trial| {
                    trial.replay(&trial.record(self.source, function), self.result, lowered)
                })
            }
            outcome => outcome,
        };
        self.tally.add(record, outcome, function.filter(|&it| self.source.is_unsplit(it)))
    }

    /// A program with its own allocator can tell which frames are elided, and that is the lowering's
    /// choice. So a difference counts only if it stays under every such choice.
    fn unless_elided(
        &self,
        trial: Trial,
        record: &Record,
        story: String,
        again: impl Fn(Trial) -> Outcome,
    ) -> Outcome {
        let calls = &record.elidable;
        let choices: Vec<Vec<Site>> = match calls.len() {
            count @ ..=MAX_ELIDABLE_CALLS => {
                let chosen = |set: u32| {
                    (0..count).filter(|it| set >> it & 1 == 1).map(|it| calls[it]).collect()
                };
                (1..1 << count).rev().map(chosen).collect()
            }
            _ => vec![calls.clone()],
        };
        let mut choices = choices.iter().take_while(|_| !trial.cancellation.is_cancelled());
        if choices.any(|elided| matches!(again(Trial { elided, ..trial }), Outcome::Same)) {
            Outcome::Same
        } else if calls.len() > MAX_ELIDABLE_CALLS && !story.contains("undefined behaviour") {
            Outcome::Undecided(format!(
                "the runs differ, but the program can tell which frames are elided\n{story}"
            ))
        } else {
            Outcome::Different(story)
        }
    }

    /// A lazy task fails at its end unless something awaits it. Finds the word of its promise that
    /// mends that.
    fn way_to_await(&self, function: Global, trial: Trial) -> Option<usize> {
        if !self.source.is_unsplit(function) {
            return None;
        }
        let record = |way_to_await| {
            Trial { resumes: Some(LAZY_RESUMES), way_to_await, ..trial }
                .record(self.source, Some(function))
        };
        let alone = Some(record(None)).filter(|it| it.cut_short.is_some())?;
        // Awaiting is an event itself.
        (0..alone.ways_to_await)
            .find(|&way| record(Some(way)).events.len() > alone.events.len() + 1)
    }

    /// The numbers of resumes after which to destroy a coroutine.
    fn schedules(&self, function: Global, trial: Trial) -> Vec<u32> {
        if !self.source.is_unsplit(function) {
            return vec![0];
        }
        if let Some(most) = self.bounds.resumes {
            return (0..=most.min(EARLY_RESUMES))
                .chain((most > EARLY_RESUMES).then_some(most))
                .collect();
        }
        let mut schedules: Vec<u32> = (0..=EARLY_RESUMES).collect();
        for (site, resumes) in trial.explore(self.source, function) {
            if !self.tally.reached.contains(&site) {
                schedules.extend([resumes, resumes + 1]);
            }
        }
        schedules.sort_unstable();
        schedules.dedup();
        schedules
    }

    fn lowered(&mut self, function: Global) -> Option<Global> {
        let found = counterpart(self.source, function, self.result);
        if found.is_none() {
            let name = self.source.module.display_global(function);
            self.tally.source_obstacle.get_or_insert(format!("the result has no {name} to call"));
        }
        found
    }
}

/// The result's function of the same name and type.
fn counterpart(source: &Program, function: Global, result: &Program) -> Option<Global> {
    let type_of = |module: &Module, function: Global| module.display_type(module[function].ty);
    let found = result.defined(source.module.global_name(function));
    found.filter(|&it| type_of(result.module, it) == type_of(source.module, function))
}

/// The functions that anyone may call in any way. Others may be fitted to their callers.
fn entry_points(source: &Program) -> Vec<Global> {
    let module = source.module;
    let operands =
        module.bodies().flat_map(|(_, body)| body.all_insts().flat_map(|i| body.operands(i)));
    let used: FxHashSet<Global> =
        operands.filter_map(|&operand| module.as_global(operand)).collect();
    let listed = listed_functions(module);
    let is_open = |f: &Global| {
        !module[*f].linkage.is_local()
            || listed.contains(f)
            || source.is_unsplit(*f) && !used.contains(f)
    };
    module.bodies().map(|(function, _)| function).filter(is_open).collect()
}

/// The functions in the tables that other modules, or the linker, can see.
fn listed_functions(module: &Module) -> FxHashSet<Global> {
    let is_visible = |&it: &Global| {
        let is_hook = matches!(module.global_name(it), b"llvm.global_ctors" | b"llvm.global_dtors");
        module.as_function(it).is_none() && !module[it].linkage.is_discardable() && !is_hook
    };
    let mut pending: Vec<Const> =
        module.globals().filter(is_visible).flat_map(|it| module[it].operands()).collect();
    let (mut seen, mut listed) = (FxHashSet::default(), FxHashSet::default());
    while let Some(constant) = pending.pop() {
        match module.as_global(constant) {
            _ if !seen.insert(constant) => {}
            Some(function) if module.as_function(function).is_some() => listed.extend([function]),
            Some(table) => pending.extend(module[table].operands()),
            None => pending.extend(module.const_operands(constant)),
        }
    }
    listed
}

fn constructors(program: &Program) -> u64 {
    let list = program.module.find_global("llvm.global_ctors");
    list.and_then(|list| program.module.element_count(program.module[list].ty)).unwrap_or(0)
}

impl Tally {
    /// Counts a trial, and returns its story if it shows a difference.
    fn add(
        &mut self,
        record: &Record,
        outcome: Outcome,
        coroutine: Option<Global>,
    ) -> Option<String> {
        if let Some(reason) = &record.cut_short {
            let reason = format!("the source stops: {reason}");
            for &function in record.begun.iter().chain(&coroutine) {
                self.obstacles.entry(function).or_insert_with(|| reason.clone());
            }
            self.source_obstacle.get_or_insert(reason);
        }
        match outcome {
            Outcome::Different(story) => return Some(story),
            Outcome::Undecided(reason) => drop(self.result_obstacle.get_or_insert(reason)),
            Outcome::Same if record.has_returned || !record.reached.is_empty() => {
                self.runs += 1;
                record.begun.iter().for_each(|&it| *self.begun.entry(it).or_default() += 1);
                self.reached.extend(&record.reached);
                self.has_any_returned |= record.has_returned;
            }
            Outcome::Same => {}
        }
        None
    }

    fn coverage(&self, source: &Program) -> Vec<(Global, Coverage)> {
        let mut counts: FxHashMap<Global, (usize, usize)> = FxHashMap::default();
        for site in source.suspends() {
            let (reached, suspends) = counts.entry(site.0).or_default();
            *reached += usize::from(self.reached.contains(&site));
            *suspends += 1;
        }
        let coverage = |function| {
            let obstacle = self
                .obstacles
                .get(&function)
                .or(self.result_obstacle.as_ref())
                .or(self.source_obstacle.as_ref());
            let reason = obstacle.and_then(|it| it.lines().next()).unwrap_or("no run reaches it");
            let (reached, suspends) = counts.get(&function).copied().unwrap_or_default();
            match self.begun.get(&function) {
                Some(&runs) => (function, Coverage::Tested { runs, reached, suspends }),
                None => (function, Coverage::NotJudged(reason.to_owned())),
            }
        };
        let functions = source.module.bodies().map(|(function, _)| function);
        functions.filter(|&function| source.is_unsplit(function)).map(coverage).collect()
    }

    fn verdict(self, source: &Program, has_main: bool) -> Verdict {
        let suspends = source.suspends();
        let is_idle = if has_main { self.begun.is_empty() } else { self.reached.is_empty() };
        if let Some(reason) = self.result_obstacle {
            return Verdict::Undecided(reason);
        } else if !self.has_any_returned || is_idle && !suspends.is_empty() {
            let otherwise = match self.last_call {
                _ if self.runs == 0 => "nothing can be run".to_owned(),
                Some(name) => format!(
                    "no run reaches a suspend: the program gets made-up answers from functions that it only declares, and ends after @{name}"
                ),
                None => "no run reaches a suspend".to_owned(),
            };
            let of_coroutine =
                suspends.iter().find_map(|site| self.obstacles.get(&site.0)).cloned();
            return Verdict::Undecided(of_coroutine.or(self.source_obstacle).unwrap_or(otherwise));
        }
        let (runs, reached, all) = (self.runs, self.reached.len(), suspends.len());
        let plural = if runs == 1 { "" } else { "s" };
        let mut text = format!("in {runs} run{plural}, which reached {reached} of {all} suspends");
        for &site in
            suspends.iter().filter(|site| !self.reached.contains(site)).take(SUSPENDS_SHOWN)
        {
            let _ = write!(text, "\nnot judged: the suspend at {}", source.place(site));
        }
        Verdict::Same(text)
    }
}
