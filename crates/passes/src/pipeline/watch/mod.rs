//! Watching passes run, with LLVM's flags and in its formats.

mod dumps;
mod reports;

use std::time::Instant;

use corolit_ir::{Error, Global, Module};

use super::pass::PassInfo;
use super::registry::Registry;
use crate::Context;
use dumps::{Changes, Dumps};
use reports::Times;
pub(crate) use reports::statistics_report;

/// What to show of a run of a pipeline. By default it is nothing, which costs nothing.
#[derive(Clone, Debug, Default, clap::Args)]
#[command(about = None, long_about = None, next_help_heading = "Watching passes, on standard error")]
#[group(skip)]
#[non_exhaustive]
pub struct Watch {
    /// Print the IR before these passes
    #[arg(long, value_name = "PASSES", value_delimiter = ',')]
    pub print_before: Vec<String>,
    /// Print the IR after these passes
    #[arg(long, value_name = "PASSES", value_delimiter = ',')]
    pub print_after: Vec<String>,
    /// Print the IR before each pass
    #[arg(long)]
    pub print_before_all: bool,
    /// Print the IR after each pass
    #[arg(long)]
    pub print_after_all: bool,
    /// Print the IR after each pass that changes it
    #[arg(long, value_name = "STYLE", require_equals = true, num_args = 0..=1)]
    #[arg(default_missing_value = "verbose")]
    pub print_changed: Option<ChangeStyle>,
    /// Print the whole module where only a function would be printed
    #[arg(long)]
    pub print_module_scope: bool,
    /// Print only these functions
    #[arg(long, value_name = "NAMES", value_delimiter = ',')]
    pub filter_print_funcs: Vec<String>,
    /// Report the time that each pass took
    #[arg(long)]
    pub time_passes: bool,
    /// Run only the first N passes that are optional, or all with -1, and list them
    #[arg(long, value_name = "N", allow_negative_numbers = true)]
    pub opt_bisect_limit: Option<i64>,
}

/// How changes are shown.
#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
#[non_exhaustive]
pub enum ChangeStyle {
    /// The module at the start, each change, and a line for each pass that changes nothing
    Verbose,
    /// Only the changes
    Quiet,
    /// Like verbose, with a sign before each line
    Diff,
    /// Like quiet, with a sign before each line
    DiffQuiet,
}

impl Watch {
    /// Fails if it names a pass that `registry` lacks, which would silently show nothing.
    pub fn check(&self, registry: &Registry) -> Result<(), Error> {
        let names = self.print_before.iter().chain(&self.print_after);
        names.filter(|name| *name != "verify").try_for_each(|name| registry.find(name).map(drop))
    }

    pub(super) fn is_on(&self) -> bool {
        !self.print_before.is_empty()
            || !self.print_after.is_empty()
            || self.print_before_all
            || self.print_after_all
            || self.print_changed.is_some()
            || self.time_passes
            || self.opt_bisect_limit.is_some()
    }
}

/// What a pass runs on.
#[derive(Clone, Copy)]
pub(super) enum Unit<'a> {
    Module,
    /// The functions of a call-graph pass. LLVM gives it a strongly connected component.
    Scc(&'a [Global]),
    Function(Global),
}

impl Unit<'_> {
    /// Empty for the module.
    pub fn functions(&self) -> &[Global] {
        match self {
            Self::Module => &[],
            Self::Scc(functions) => functions,
            Self::Function(function) => std::slice::from_ref(function),
        }
    }

    /// Each function alone, or the module. A pass that takes many at once is shown for each.
    fn parts(self) -> Vec<Self> {
        match self {
            Self::Scc(functions) => functions.chunks(1).map(Self::Scc).collect(),
            _ => vec![self],
        }
    }

    fn name(self, module: &Module) -> String {
        let name = |&function: &Global| String::from_utf8_lossy(module.global_name(function));
        let names = self.functions().iter().map(name).collect::<Vec<_>>().join(", ");
        match self {
            Self::Module => "[module]".to_owned(),
            Self::Scc(_) => format!("({names})"),
            Self::Function(_) => names,
        }
    }
}

/// The state of watching one run.
pub(super) struct Watcher<'a> {
    watch: &'a Watch,
    changes: Option<Changes>,
    times: Times,
    /// When the pass that is running started.
    started: Instant,
    /// How many optional passes have come up.
    bisect_count: i64,
}

impl<'a> Watcher<'a> {
    pub fn start(watch: &'a Watch, module: &Module, context: &Context) -> Self {
        let changes = watch.print_changed.map(|style| Changes::start(style, module, context));
        Self { watch, changes, times: Times::default(), started: Instant::now(), bisect_count: 0 }
    }

    /// Returns whether the pass may run.
    pub fn before_pass(
        &mut self,
        pass: &PassInfo,
        unit: Unit<'_>,
        module: &Module,
        context: &Context,
    ) -> bool {
        if !self.passes_bisection(pass, unit, module, context) {
            return false;
        }
        let watch = self.watch;
        let dumps = Dumps { watch, module, context, pass };
        if watch.print_before_all || watch.print_before.iter().any(|name| name == pass.name) {
            unit.parts().into_iter().for_each(|part| dumps.print("Before", part));
        }
        if let Some(changes) = &mut self.changes {
            changes.remember(&dumps, &unit.parts());
        }
        self.started = Instant::now();
        true
    }

    /// `added` are the functions that the pass has made.
    pub fn after_pass(
        &mut self,
        pass: &PassInfo,
        unit: Unit<'_>,
        added: &[Global],
        module: &Module,
        context: &Context,
    ) {
        self.times.add(pass, self.started.elapsed());
        let watch = self.watch;
        let dumps = Dumps { watch, module, context, pass };
        let parts = [unit.parts(), Unit::Scc(added).parts()].concat();
        if watch.print_after_all || watch.print_after.iter().any(|name| name == pass.name) {
            parts.iter().for_each(|&part| dumps.print("After", part));
        }
        if let Some(changes) = &mut self.changes {
            changes.compare(&dumps, &parts);
        }
    }

    pub fn finish(self, context: &Context) {
        if self.watch.time_passes {
            context.debug(self.times.report());
        }
    }

    fn passes_bisection(
        &mut self,
        pass: &PassInfo,
        unit: Unit<'_>,
        module: &Module,
        context: &Context,
    ) -> bool {
        let Some(limit) = self.watch.opt_bisect_limit else { return true };
        if pass.is_required {
            return true;
        }
        self.bisect_count += 1;
        let may_run = limit < 0 || self.bisect_count <= limit;
        let verdict = if may_run { "running" } else { "NOT running" };
        let (number, unit) = (self.bisect_count, unit.name(module));
        context.debug(format!("BISECT: {verdict} pass ({number}) {} on {unit}", pass.name));
        may_run
    }
}
