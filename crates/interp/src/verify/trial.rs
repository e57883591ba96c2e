//! One run of the source, and the same run of the result.

use std::fmt::Write;
use std::ops::Range;

use corolit_ir::{Global, Type};
use corolit_tool::Cancellation;
use rustc_hash::FxHashSet;

use super::conventions::Conventions;
use super::driver::{Driver, Move};
use super::event::Event;
use super::invention::Words;
use super::world::{Doubt, Progress, World};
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
    /// How often to resume before destroying. Without it, the module is run as a program.
    pub resumes: Option<u32>,
    /// Which of the [ways to await](Driver::ways_to_await) the coroutine to take first.
    pub way_to_await: Option<usize>,
    /// The calls of coroutines whose frames the source does not allocate.
    pub elided: &'a [Site],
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
    pub ways_to_await: usize,
    pub elidable: Vec<Site>,
    /// Why the record ends early.
    pub cut_short: Option<String>,
    /// Whether that is for want of steps or of stack.
    pub is_exhausted: bool,
    /// Whether the first call, or the program, ran to its end.
    pub has_returned: bool,
    moves: Vec<Move>,
    words: Words,
    doubt: Option<Doubt>,
    output: Vec<u8>,
    open_output: Vec<Range<usize>>,
    steps: u64,
    leaves_nothing: bool,
}

pub enum Outcome {
    Same,
    Different(String),
    Undecided(String),
}

impl<'a> Trial<'a> {
    /// One that runs a module as a program.
    pub fn new(
        conventions: &'a Conventions,
        cancellation: &'a Cancellation,
        limits: Limits,
        seed: u64,
    ) -> Self {
        Self {
            conventions,
            cancellation,
            limits,
            seed,
            resumes: None,
            way_to_await: None,
            elided: &[],
        }
    }

    fn world(&self, expected: Option<&'a [Event]>) -> Option<World<'a>> {
        Some(World { elided: self.elided, ..World::new(self.seed, self.conventions, expected) })
    }

    /// Makes a move, with as many steps for it as for the first call.
    fn make(&self, driver: &mut Driver, next: &Move) -> Result {
        driver.machine.limits.max_steps =
            driver.machine.steps.saturating_add(self.limits.max_steps);
        driver.make(next)
    }

    /// Resumes the source's coroutine for as long as that may reach a new suspend. Returns each
    /// suspend with the number of resumes that first led to it.
    pub fn explore(&self, source: &Program, function: Global) -> Vec<(Site, u32)> {
        let (mut found, mut output) = (Vec::new(), Vec::new());
        let mut machine = Machine::new(source, self.limits, self.cancellation, &mut output);
        machine.world = self.world(None);
        let mut missing = source.suspends_of(function).len();
        let mut outcome = machine.load_globals();
        let mut driver = Driver::new(&mut machine, function);
        outcome = outcome.and_then(|()| driver.start());
        if let Some(next) =
            self.way_to_await.and_then(|index| driver.ways_to_await().into_iter().nth(index))
        {
            outcome = outcome.and_then(|()| driver.make(&next));
        }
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
            outcome = self.make(&mut driver, &next);
        }
        found
    }

    /// Runs the source. A program needs no `function`: it may consist of its constructors.
    pub fn record(&self, source: &Program, function: Option<Global>) -> Record {
        let (mut record, mut output) = (Record::default(), Vec::new());
        let mut machine = Machine::new(source, self.limits, self.cancellation, &mut output);
        machine.world = self.world(None);
        let outcome = machine.load_globals().and_then(|()| match self.resumes.zip(function) {
            Some((resumes, function)) => {
                self.drive(Driver::new(&mut machine, function), resumes, &mut record)
            }
            None => run_main(&mut machine, function),
        });
        record.is_exhausted = matches!(outcome, Err(Stop::OutOfSteps | Stop::StackOverflow));
        record.cut_short = conclude(&mut machine, outcome).err().map(|stop| machine.explain(&stop));
        let world = machine.world.take().expect("the machine runs for the oracle");
        record.has_returned |= record.cut_short.is_none() || world.before_callbacks.is_some();
        let is_finished = machine.coroutines.all.iter().all(|coroutine| coroutine.is_finished());
        record.leaves_nothing = is_finished && leak(&machine).is_none();
        record.begun = machine.coroutines.all.iter().map(|it| it.function).collect();
        (record.steps, record.open_output) = (machine.steps, machine.runtime.open_output);
        (record.events, record.reached) = (world.events, machine.coroutines.reached);
        (record.words, record.doubt, record.elidable) = (world.words, world.doubt, world.elidable);
        record.output = output;
        // A fault excuses what is sure to lead to it, but no call that might not have returned.
        while record.cut_short.is_some() && record.events.pop_if(|it| it.is_excusable).is_some() {}
        record
    }

    fn drive(&self, mut driver: Driver, resumes: u32, record: &mut Record) -> Result {
        driver.start()?;
        record.has_returned = true;
        let ways = driver.ways_to_await();
        record.ways_to_await = ways.len();
        if let Some(next) = self.way_to_await.and_then(|index| ways.get(index)) {
            record.moves.push(next.clone());
            driver.make(next)?;
        }
        for destroys in std::iter::repeat_n(false, resumes as usize).chain([true]) {
            let Some(next) = driver.choose(destroys) else { break };
            record.resumes += u32::from(!destroys);
            for next in driver.inspection().into_iter().chain([next]) {
                record.moves.push(next.clone());
                self.make(&mut driver, &next)?;
            }
        }
        Ok(())
    }

    /// Runs `function` of `result` as the source was run, and compares.
    pub fn replay(&self, record: &Record, result: &Program, function: Option<Global>) -> Outcome {
        let is_partial = record.cut_short.is_some();
        // Past the end of a partial record, nothing is known to be wrong, however long it takes.
        let slowdown = if is_partial { 1 } else { SLOWDOWN };
        let max_steps =
            record.steps.saturating_mul(slowdown).saturating_add(SPARE_STEPS / SLOWDOWN * slowdown);
        let (limits, mut output) = (Limits { max_steps, ..self.limits }, Vec::new());
        let mut machine = Machine::new(result, limits, self.cancellation, &mut output);
        machine.world = self.world(Some(&record.events));
        machine.world().words.clone_from(&record.words);
        let outcome = machine.load_globals().and_then(|()| {
            let Some(function) = function.filter(|_| self.resumes.is_some()) else {
                return run_main(&mut machine, function);
            };
            let mut driver = Driver::new(&mut machine, function);
            driver.start()?;
            record.moves.iter().try_for_each(|next| driver.make(next))
        });
        let outcome = conclude(&mut machine, outcome);
        let (seen, expected) = (std::mem::take(&mut machine.world().events), &record.events);
        let agreed =
            expected.iter().zip(&seen).take_while(|(own, other)| own.allows(other)).count();
        let has_printed_all = machine.runtime.printed >= record.output.len();
        let instead = match outcome {
            _ if is_partial && agreed == expected.len() && has_printed_all => None,
            Err(Stop::OutOfSteps | Stop::Endless) if is_partial => None,
            Err(stop @ Stop::Unable(_)) => return Outcome::Undecided(machine.explain(&stop)),
            Err(Stop::OffTrace) => Some(match machine.site() {
                Some(site) => format!("{}\n  at {}", seen[agreed], result.describe(site)),
                None => seen[agreed].to_string(),
            }),
            Err(Stop::OutOfSteps | Stop::Endless) => Some("goes on without end".to_owned()),
            Err(stop) => Some(machine.explain(&stop)),
            Ok(()) if agreed < expected.len() => Some("nothing more".to_owned()),
            Ok(()) => leak(&machine)
                .filter(|_| record.leaves_nothing)
                .map(|site| format!("leaks the memory allocated at {}", result.describe(site))),
        };
        let by_output = record.compare_output(&output, is_partial || instead.is_some());
        match (by_output, instead) {
            (different @ Outcome::Different(_), _) => different,
            (_, Some(instead)) => {
                record.unless_in_doubt(story(expected, agreed, &instead), |it| it.events <= agreed)
            }
            (outcome, None) => outcome,
        }
    }
}

impl Record {
    fn unless_in_doubt(&self, story: String, has_begun: impl Fn(Progress) -> bool) -> Outcome {
        match self.doubt.as_ref().filter(|doubt| has_begun(doubt.since)) {
            Some(doubt) => Outcome::Undecided(format!("the runs differ, but {}", doubt.reason)),
            None => Outcome::Different(story),
        }
    }

    /// Compares line by line. A line with an address in it, or the like, may differ.
    fn compare_output(&self, output: &[u8], may_end_early: bool) -> Outcome {
        let lines = |text| <[u8]>::split_inclusive(text, |&byte| byte == b'\n');
        let (mut before, mut after) = (lines(&self.output), lines(output));
        let (mut start, mut outcome) = (0, Outcome::Same);
        for number in 1.. {
            let (own, other) =
                (before.next().unwrap_or_default(), after.next().unwrap_or_default());
            let end = start + own.len();
            let is_cut = may_end_early && own.starts_with(other) && own != other
                || self.cut_short.is_some() && other.starts_with(own) && own != other;
            if is_cut || own.is_empty() && other.is_empty() {
                break;
            } else if own != other {
                let story = format!(
                    "at line {number} of the output\nbefore: {}\nafter:  {}",
                    printing(own),
                    printing(other)
                );
                if !self.open_output.iter().any(|open| open.start < end && start < open.end) {
                    return self.unless_in_doubt(story, |it| it.printed <= end);
                }
                outcome = Outcome::Undecided(format!(
                    "it prints addresses, or numbers that are not specified\n{story}"
                ));
            }
            start = end;
        }
        outcome
    }
}

fn run_main(machine: &mut Machine, main: Option<Global>) -> Result {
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

fn printing(line: &[u8]) -> String {
    match line {
        [] => "prints nothing more".to_owned(),
        _ => format!("prints \"{}\"", line.escape_ascii()),
    }
}
