//! One run of the source, and the same run of the result.

use std::fmt::Write;

use corolit_ir::{Global, Type};
use corolit_tool::Cancellation;
use rustc_hash::FxHashSet;

use super::conventions::Conventions;
use super::driver::{Driver, Move};
use super::event::Event;
use super::world::World;
use crate::machine::{Limits, Machine};
use crate::memory::{Kind, Life, Site};
use crate::program::Program;
use crate::stop::{Result, Stop};
use crate::value::Val;

/// How many events lead up to a difference in its story.
const EVENTS_SHOWN: usize = 16;
/// A result that takes this many times the source's steps, and then some, is taken never to end.
const SLOWDOWN: u64 = 50;
const SPARE_STEPS: u64 = 1_000_000;
/// How many resumes in a row may reach no new suspend before the search for one is given up.
const PATIENCE: u32 = 1100;

/// What one trial does.
#[derive(Clone, Copy)]
pub struct Trial<'a> {
    pub conventions: &'a Conventions,
    pub cancellation: &'a Cancellation,
    pub limits: Limits,
    pub seed: u64,
    /// How often to resume before destroying. Without it, the function is run as `main`.
    pub resumes: Option<u32>,
}

/// What the source did, as far as its behaviour is defined.
#[derive(Default)]
pub struct Record {
    pub events: Vec<Event>,
    pub reached: Vec<Site>,
    /// The functions whose coroutines began.
    pub begun: FxHashSet<Global>,
    /// How often the coroutine could be resumed.
    pub resumes: u32,
    /// Why the record ends early.
    pub cut_short: Option<String>,
    moves: Vec<Move>,
    output: Vec<u8>,
    output_has_layout: bool,
    steps: u64,
    leaves_nothing: bool,
}

pub enum Outcome {
    Same,
    Different(String),
    Undecided(String),
}

/// How much of a run is settled, in counts.
#[derive(Clone, Copy, Default)]
struct Progress {
    events: usize,
    printed: usize,
    suspends: usize,
}

impl Progress {
    fn of(machine: &mut Machine) -> Self {
        Self {
            events: machine.world().events.len(),
            printed: machine.runtime.printed,
            suspends: machine.coroutines.reached.len(),
        }
    }
}

impl Trial<'_> {
    /// Resumes the source's coroutine for as long as that may reach a new suspend. Returns each
    /// suspend with the number of resumes that first led to it.
    pub fn explore(&self, source: &Program, function: Global) -> Vec<(Site, u32)> {
        let (mut found, mut output) = (Vec::new(), Vec::new());
        let mut machine = Machine::new(source, self.limits, self.cancellation, &mut output);
        machine.world = Some(World::new(self.seed, self.conventions, None));
        let mut missing = source.suspends_of(function).len();
        let mut outcome = machine.load_globals();
        let mut driver = Driver::new(&mut machine, function);
        outcome = outcome.and_then(|()| driver.start());
        for resumes in 0.. {
            for &site in &driver.machine.coroutines.reached[found.len()..] {
                missing -= usize::from(site.0 == function);
                found.push((site, resumes));
            }
            let last_news = found.last().map_or(0, |&(_, resumes)| resumes);
            if outcome.is_err() || missing == 0 || resumes - last_news > PATIENCE {
                break;
            }
            let Some(next) = driver.choose(false) else { break };
            driver.machine.limits.max_steps =
                driver.machine.steps.saturating_add(self.limits.max_steps);
            outcome = driver.make(&next);
        }
        found
    }

    pub fn record(&self, source: &Program, function: Global) -> Record {
        let (mut record, mut output, mut settled) =
            (Record::default(), Vec::new(), Progress::default());
        let mut machine = Machine::new(source, self.limits, self.cancellation, &mut output);
        machine.world = Some(World::new(self.seed, self.conventions, None));
        let outcome = machine.load_globals().and_then(|()| {
            let Some(resumes) = self.resumes else { return run_main(&mut machine, function) };
            let mut driver = Driver::new(&mut machine, function);
            driver.start()?;
            for destroys in std::iter::repeat_n(false, resumes as usize).chain([true]) {
                settled = Progress::of(driver.machine);
                let Some(next) = driver.choose(destroys) else { break };
                driver.machine.limits.max_steps =
                    driver.machine.steps.saturating_add(self.limits.max_steps);
                record.resumes += u32::from(!destroys);
                for next in driver.inspection().into_iter().chain([next]) {
                    record.moves.push(next.clone());
                    driver.make(&next)?;
                }
            }
            Ok(())
        });
        match conclude(&mut machine, outcome) {
            Ok(()) => settled = Progress::of(&mut machine),
            // Undefined behaviour excuses all that the same call did before it.
            Err(stop) => record.cut_short = Some(machine.explain(&stop)),
        }
        let is_finished = machine.coroutines.all.iter().all(|coroutine| coroutine.is_finished());
        record.leaves_nothing = is_finished && leak(&machine).is_none();
        record.begun = machine.coroutines.all.iter().map(|it| it.function).collect();
        (record.steps, record.output_has_layout) = (machine.steps, machine.runtime.printed_layout);
        record.events = machine.world().events.drain(..settled.events).collect();
        record.reached = machine.coroutines.reached.drain(..settled.suspends).collect();
        record.output = output.drain(..settled.printed).collect();
        record
    }

    /// Runs `function` of `result` as the source was run, and compares.
    pub fn replay(&self, record: &Record, result: &Program, function: Global) -> Outcome {
        let max_steps = record.steps.saturating_mul(SLOWDOWN).saturating_add(SPARE_STEPS);
        let (limits, mut output) = (Limits { max_steps, ..self.limits }, Vec::new());
        let mut machine = Machine::new(result, limits, self.cancellation, &mut output);
        machine.world = Some(World::new(self.seed, self.conventions, Some(&record.events)));
        let outcome = machine.load_globals().and_then(|()| {
            if self.resumes.is_none() {
                return run_main(&mut machine, function);
            }
            let mut driver = Driver::new(&mut machine, function);
            driver.start()?;
            record.moves.iter().try_for_each(|next| driver.make(next))
        });
        let outcome = conclude(&mut machine, outcome);
        let (seen, expected) = (std::mem::take(&mut machine.world().events), &record.events);
        let agreed =
            expected.iter().zip(&seen).take_while(|(own, other)| own.allows(other)).count();
        let is_partial = record.cut_short.is_some();
        let instead = match outcome {
            _ if is_partial && agreed == expected.len() => None,
            Err(stop @ Stop::Unable(_)) => return Outcome::Undecided(machine.explain(&stop)),
            Err(Stop::OffTrace) => Some(match machine.site() {
                Some(site) => format!("{}\n  at {}", seen[agreed], result.describe(site)),
                None => seen[agreed].to_string(),
            }),
            Err(Stop::OutOfSteps) => Some("goes on without end".to_owned()),
            Err(stop) => Some(machine.explain(&stop)),
            Ok(()) if agreed < expected.len() => Some("nothing more".to_owned()),
            Ok(()) => leak(&machine)
                .filter(|_| record.leaves_nothing)
                .map(|site| format!("leaks the memory allocated at {}", result.describe(site))),
        };
        record.compare_output(output, instead.is_some()).unwrap_or_else(|| match instead {
            Some(instead) => Outcome::Different(story(expected, agreed, &instead)),
            None => Outcome::Same,
        })
    }
}

impl Record {
    /// The outcome, if what the result printed decides it.
    fn compare_output(&self, mut output: Vec<u8>, stopped_early: bool) -> Option<Outcome> {
        if self.cut_short.is_some() {
            output.truncate(self.output.len());
        }
        if output == self.output || stopped_early && self.output.starts_with(&output) {
            return None;
        }
        let story = output_story(&self.output, &output);
        Some(match self.output_has_layout {
            true => Outcome::Undecided(format!("it prints addresses or frame sizes\n{story}")),
            false => Outcome::Different(story),
        })
    }
}

fn run_main(machine: &mut Machine, main: Global) -> Result {
    Err(Stop::Exit(machine.run_main(main, &[b"main"])?))
}

/// Makes an event of an ending that is defined.
fn conclude(machine: &mut Machine, outcome: Result) -> Result {
    let event = match outcome {
        Err(Stop::Exit(status)) => machine.observe("exits".into(), &[(Val::int(status), Type::I8)]),
        Err(Stop::Abort(_) | Stop::Uncaught) => machine.observe("aborts".into(), &[]),
        _ => return outcome,
    };
    machine.record(event)
}

fn leak(machine: &Machine) -> Option<Site> {
    machine.memory.objects().find(|it| (it.kind, it.life) == (Kind::Heap, Life::Live))?.made_at
}

fn story(expected: &[Event], agreed: usize, instead: &str) -> String {
    let mut text = String::new();
    for (index, event) in expected[..agreed].iter().enumerate() {
        if index == 0 || index + EVENTS_SHOWN >= agreed {
            let _ = writeln!(text, "both:   {event}");
        } else if index == 1 {
            text.push_str("both:   ...\n");
        }
    }
    let next = expected.get(agreed).map_or("nothing more".to_owned(), Event::to_string);
    format!("{text}before: {next}\nafter:  {instead}")
}

fn output_story(before: &[u8], after: &[u8]) -> String {
    let lines = |text| <[u8]>::split_inclusive(text, |&byte| byte == b'\n');
    let index = lines(before).zip(lines(after)).take_while(|(own, other)| own == other).count();
    let show = |text| match lines(text).nth(index) {
        Some(line) => format!("prints \"{}\"", line.escape_ascii()),
        None => "prints nothing more".to_owned(),
    };
    format!(
        "at line {} of the output\nbefore: {}\nafter:  {}",
        index + 1,
        show(before),
        show(after)
    )
}
