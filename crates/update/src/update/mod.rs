//! `corolit update` and `corolit lit --bless`: regenerate checks as the suite runs its tests, and
//! prove them before they stay.
//!
//! Workers first make a `proposal` for each test, which changes no file. Those that are accepted
//! are then written and tried by `apply`.

mod apply;
mod backup;
mod foreign;
mod observe;
mod proposal;
mod refusal;
mod review;

use std::io;
use std::path::PathBuf;

use clap::Parser;
use corolit_lit::{Blessing, Session, SessionFlags, quarantine};
use corolit_tool::{Invocation, Status};
use serde::Serialize;
use serde::de::DeserializeOwned;

use self::backup::Backup;
use self::proposal::{Change, Policy, Proposal};
use self::refusal::Refusal;
use self::review::{Answer, ask, show_diff};
use crate::generate::Replace;
use crate::judge::Scrutiny;
use crate::settings::Settings;
use crate::test::{self, Test, shown_path};
use crate::text::TestFile;

/// Regenerate the CHECK lines of tests
#[derive(Parser)]
#[command(
    args_override_self = true,
    after_help = "Example:\n  corolit update --review test/Coroutines"
)]
pub struct Flags {
    #[command(flatten)]
    options: Options,
    #[command(flatten)]
    session: SessionFlags,
    /// Tests, or folders of them, in the sources or in a build
    #[arg(required = true, help_heading = None)]
    paths: Vec<PathBuf>,
}

#[derive(clap::Args, Default)]
struct Options {
    /// Replace generated checks only (always, for tests found in a folder)
    #[arg(short = 'u', long, alias = "update-only")]
    only_generated: bool,
    /// Change nothing, and fail if a test is stale
    #[arg(long)]
    check: bool,
    /// Change nothing, and show the changes
    #[arg(long)]
    diff: bool,
    /// Show the changes to each test, and ask before writing them
    #[arg(long, conflicts_with_all = ["check", "diff"])]
    review: bool,
    /// Compare the behaviour of every IR test, and not only of those with an unsplit coroutine
    #[arg(long)]
    compare_behaviour: bool,
    /// Write checks even for output that is judged wrong
    #[arg(long)]
    force: bool,
    /// Whether the tests are those that have failed in a run.
    #[arg(skip)]
    is_blessing: bool,
    #[command(flatten, next_help_heading = "Shape of the checks")]
    settings: Settings,
}

/// Runs the tool.
pub fn run(invocation: &mut Invocation<'_>) -> Status {
    let opened = invocation.parse_flags::<Flags>(test::UNABLE).and_then(|flags| {
        Ok((test::open(invocation, &flags.session, &flags.paths)?, flags.options))
    });
    match opened {
        Ok(((session, indices), options)) => update(invocation, &session, &indices, &options),
        Err(status) => status,
    }
}

pub(crate) fn bless(
    invocation: &mut Invocation<'_>,
    session: &Session,
    blessing: &Blessing<'_>,
) -> bool {
    let options = Options {
        compare_behaviour: blessing.compares_behaviour,
        is_blessing: true,
        ..Options::default()
    };
    update(invocation, session, blessing.tests, &options) == 0
}

pub(crate) fn is_generated(test: &corolit_lit::Test) -> bool {
    TestFile::read(&test.source_path()).is_ok_and(|file| file.header().is_some())
}

fn update(
    invocation: &mut Invocation<'_>,
    session: &Session,
    indices: &[usize],
    options: &Options,
) -> Status {
    let mut updater = Updater { invocation, session, options, has_failed: false };
    let written = updater.update_all(indices);
    let has_failed = updater.has_failed || written.is_err();
    if session.is_cancelled() {
        return invocation.fail(1, "interrupted");
    }
    invocation.finish_writing(written, has_failed.into())
}

struct Updater<'run, 'io> {
    invocation: &'run mut Invocation<'io>,
    session: &'run Session,
    options: &'run Options,
    has_failed: bool,
}

impl Updater<'_, '_> {
    fn update_all(&mut self, indices: &[usize]) -> io::Result<()> {
        let proposals = self
            .in_workers(indices, |_, test, policy, backup| Ok(Proposal::new(test, policy, backup)));
        let mut accepted = Vec::new();
        for (&index, proposal) in indices.iter().zip(proposals) {
            if self.session.is_cancelled() {
                return Ok(());
            }
            let Some(change) = self.report(index, proposal)? else { continue };
            match self.decide(index, &change)? {
                // A person may stop at any question, and expects the answers so far to count.
                Answer::Accept if self.options.review => self.apply(&[(index, change)])?,
                Answer::Accept => accepted.push((index, change)),
                Answer::Quit => break,
                Answer::Skip | Answer::Reject => {}
            }
        }
        self.apply(&accepted)
    }

    /// Has `work` done for each test. A test whose worker is lost is restored.
    fn in_workers<T: Serialize + DeserializeOwned>(
        &self,
        indices: &[usize],
        work: impl Fn(usize, &Test<'_>, Policy<'_>, &Backup) -> Result<T, Refusal>,
    ) -> Vec<Result<T, Refusal>> {
        let session = self.session;
        let answers = session.map(indices, |executor, index| {
            let test = Test::new(&session.tests()[index], executor, &self.invocation.toolbox);
            work(index, &test, self.policy(index), &Backup::of(session, index))
        });
        let answers: Vec<Result<_, String>> = match answers {
            Ok(answers) => {
                answers.into_iter().map(|it| it.map_err(|loss| loss.to_string())).collect()
            }
            Err(error) => indices.iter().map(|_| Err(error.to_string())).collect(),
        };
        let settle = |(&index, answer): (&usize, Result<_, String>)| {
            answer.or_else(|cause| Backup::of(session, index).restore().and(Err(cause)))?
        };
        indices.iter().zip(answers).map(settle).collect()
    }

    fn policy(&self, index: usize) -> Policy<'_> {
        let (options, test) = (self.options, &self.session.tests()[index]);
        let is_named = self.session.is_named(test);
        Policy {
            settings: &options.settings,
            replace: if is_named && !options.only_generated {
                Replace::All
            } else {
                Replace::Generated
            },
            scrutiny: if options.compare_behaviour { Scrutiny::All } else { Scrutiny::Coroutines },
            is_forced: options.force,
            is_singled_out: is_named || (options.is_blessing && test.source_path().is_file()),
        }
    }

    /// Prints what there is to say of a proposal, and returns its change.
    fn report(
        &mut self,
        index: usize,
        proposal: Result<Proposal, Refusal>,
    ) -> io::Result<Option<Change>> {
        let shown = self.shown(index);
        let Proposal { notes, outcome } = proposal
            .unwrap_or_else(|refusal| Proposal { notes: Vec::new(), outcome: Err(refusal) });
        for note in notes {
            write!(self.invocation.stderr, "{}", quarantine(&format!("{shown}: note: {note}\n")))?;
        }
        outcome.or_else(|refusal| self.refuse(index, &refusal).map(|()| None))
    }

    fn decide(&mut self, index: usize, change: &Change) -> io::Result<Answer> {
        let options = self.options;
        if options.diff || options.review {
            let shown = self.shown(index);
            show_diff(self.invocation, &shown, change)?;
        }
        if options.check {
            self.has_failed = true;
            return self.say(index, "stale").map(|()| Answer::Skip);
        }
        if !options.review {
            return Ok(if options.diff { Answer::Skip } else { Answer::Accept });
        }
        let answer = self.session.prompt(|| ask(self.invocation))?;
        match answer {
            Answer::Skip => self.say(index, "skipped")?,
            Answer::Reject => {
                self.has_failed = true;
                self.say(index, "rejected")?;
            }
            Answer::Accept | Answer::Quit => {}
        }
        Ok(answer)
    }

    /// `changes` is in order of index.
    fn apply(&mut self, changes: &[(usize, Change)]) -> io::Result<()> {
        let indices: Vec<usize> = changes.iter().map(|(index, _)| *index).collect();
        let outcomes = self.in_workers(&indices, |index, test, policy, backup| {
            let (_, change) = &changes[indices.partition_point(|&other| other < index)];
            apply::apply(test, change, policy, backup)
        });
        for (&index, outcome) in indices.iter().zip(outcomes) {
            match outcome {
                Ok(()) => self.say(index, "updated")?,
                Err(_) if self.session.is_cancelled() => {}
                Err(refusal) => self.refuse(index, &refusal)?,
            }
        }
        Ok(())
    }

    fn refuse(&mut self, index: usize, Refusal { line, cause }: &Refusal) -> io::Result<()> {
        self.has_failed = true;
        let line = line.map(|line| format!(":{line}")).unwrap_or_default();
        let message = format!("{}{line}: error: {cause}\n", self.shown(index));
        write!(self.invocation.stderr, "{}", quarantine(&message))
    }

    fn say(&mut self, index: usize, word: &str) -> io::Result<()> {
        let shown = self.shown(index);
        writeln!(self.invocation.stdout, "{shown}: {word}")
    }

    fn shown(&self, index: usize) -> String {
        shown_path(&self.session.tests()[index], &self.invocation.cwd)
    }
}
