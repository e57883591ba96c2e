//! Runs the steps of a pipeline, and decides the order in which passes meet functions.

use std::io;

use corolit_ir::{AttrKind, Error, Global, Module};

use super::pass::Scope;
use super::step::{NamedPass, Step};
use super::watch::{Unit, Watch, Watcher};
use crate::Context;
use crate::ipo::call_graph;

pub(super) fn run(
    steps: &[Step],
    module: &mut Module,
    context: &mut Context,
    watch: &Watch,
    log: Option<&mut dyn io::Write>,
) -> Result<(), Error> {
    let is_watched = watch.is_on() || context.wants_remarks() || !context.debug_only.is_empty();
    let was_parallel = module.parallel;
    module.parallel &= !is_watched;
    let watcher = is_watched.then(|| Watcher::start(watch, module, context));
    let mut runner = Runner { module, context, watcher, log };
    let outcome = runner.run_steps(steps, None);
    if let Some(watcher) = runner.watcher.take() {
        watcher.finish(runner.context);
    }
    runner.module.parallel = was_parallel;
    outcome
}

struct Runner<'a, 'log> {
    module: &'a mut Module,
    context: &'a mut Context,
    /// `None` if nobody sees the passes one by one, so that they may run side by side.
    watcher: Option<Watcher<'a>>,
    log: Option<&'log mut dyn io::Write>,
}

/// What a pass said before it failed, or even panicked, is the most wanted of all.
impl Drop for Runner<'_, '_> {
    fn drop(&mut self) {
        self.flush_messages();
    }
}

impl Runner<'_, '_> {
    /// Runs `steps` on one function, or on the whole module.
    fn run_steps(&mut self, steps: &[Step], only: Option<Global>) -> Result<(), Error> {
        for step in steps {
            self.context.check_cancellation()?;
            if only.is_some_and(|function| self.module.body(function).is_none()) {
                break;
            }
            match (step, only) {
                (Step::Verify, _) => self.verify(only)?,
                (Step::Functions(passes), _) => self.run_on_bodies(passes, only)?,
                (Step::Pass(named), Some(function)) => {
                    self.run_pass(named, Unit::Scc(&[function]))?
                }
                (Step::Pass(named), None) => match named.pass.0 {
                    Scope::CallGraph { takes_many: true, .. } => {
                        self.run_pass(named, Unit::Scc(&call_graph::bottom_up(self.module)))?;
                        self.context.added_functions.clear();
                    }
                    Scope::CallGraph { .. } => self.run_bottom_up(std::slice::from_ref(step))?,
                    _ => self.run_pass(named, Unit::Module)?,
                },
                (Step::BottomUp(inner), None) if inner.len() > 1 => self.run_bottom_up(inner)?,
                (Step::BottomUp(inner), _) => self.run_steps(inner, only)?,
                (Step::IfCoroutines(inner), _) => {
                    if declares_coroutine_intrinsic(self.module) {
                        self.run_steps(inner, only)?;
                    }
                }
            }
        }
        Ok(())
    }

    fn run_bottom_up(&mut self, steps: &[Step]) -> Result<(), Error> {
        let mut pending = call_graph::bottom_up(self.module);
        pending.reverse();
        while let Some(function) = pending.pop() {
            self.run_steps(steps, Some(function))?;
            let added = &mut self.context.added_functions;
            if !added.is_empty() {
                pending.push(function);
                pending.extend(added.drain(..).filter(|&added| added != function));
            }
        }
        Ok(())
    }

    fn run_on_bodies(&mut self, passes: &[NamedPass], only: Option<Global>) -> Result<(), Error> {
        let mut functions = match only {
            Some(function) => vec![function],
            None => self.module.bodies().map(|(function, _)| function).collect(),
        };
        functions.retain(|&function| !self.module.function_has(function, AttrKind::OptNone));
        if self.watcher.is_some() {
            for function in functions {
                self.context.check_cancellation()?;
                for named in passes {
                    self.run_pass(named, Unit::Function(function))?;
                }
            }
            return Ok(());
        }
        let context = &*self.context;
        let outcomes = self.module.edit_bodies(&functions, |module, function, body| {
            for named in passes {
                let Scope::Function(run) = &named.pass.0 else { continue };
                run(module, function, body, context)?;
                if context.verify_each {
                    module.verify_body(function, body).map_err(|fault| blame(named, &fault))?;
                }
            }
            Ok(())
        });
        outcomes.into_iter().collect()
    }

    fn run_pass(&mut self, named: &NamedPass, unit: Unit<'_>) -> Result<(), Error> {
        let known = self.context.added_functions.len();
        if let Some(watcher) = &mut self.watcher {
            let may_run = watcher.before_pass(&named.info, unit, self.module, self.context);
            self.flush_messages();
            if !may_run {
                return Ok(());
            }
        }
        self.apply(named, unit)?;
        if let Some(watcher) = &mut self.watcher {
            let added = &self.context.added_functions[known..];
            watcher.after_pass(&named.info, unit, added, self.module, self.context);
            self.flush_messages();
        }
        if self.context.verify_each {
            self.verify_changes(unit).map_err(|fault| blame(named, &fault))?;
        }
        Ok(())
    }

    fn apply(&mut self, named: &NamedPass, unit: Unit<'_>) -> Result<(), Error> {
        let functions = unit.functions();
        self.context.enter(self.module, functions.first().copied());
        match &named.pass.0 {
            Scope::Module(run) => run(self.module, self.context),
            Scope::CallGraph { run, .. } => run(self.module, functions, self.context),
            Scope::Function(run) => {
                let context = &*self.context;
                let edit =
                    |module: &Module, function, body: &mut _| run(module, function, body, context);
                self.module.edit_bodies(functions, edit).into_iter().collect()
            }
        }
    }

    fn verify(&self, only: Option<Global>) -> Result<(), Error> {
        let Some(function) = only else { return self.module.verify() };
        self.module.body(function).map_or(Ok(()), |body| self.module.verify_body(function, body))
    }

    /// Checks what a pass has run on, and the functions that it has added.
    fn verify_changes(&self, unit: Unit<'_>) -> Result<(), Error> {
        if matches!(unit, Unit::Module) {
            return self.module.verify();
        }
        let mut changed = self.context.added_functions.iter().chain(unit.functions());
        changed.try_for_each(|&function| self.verify(Some(function)))
    }

    fn flush_messages(&mut self) {
        if let Some(log) = &mut self.log {
            // There is nowhere left to report a failure to report.
            let _ = log.write_all(self.context.take_messages().as_bytes());
        }
    }
}

fn declares_coroutine_intrinsic(module: &Module) -> bool {
    module.functions().any(|function| module.global_name(function).starts_with(b"llvm.coro."))
}

fn blame(named: &NamedPass, fault: &Error) -> Error {
    Error::new(fault.offset(), format!("'{}' made invalid IR: {fault}", named.info.name)).internal()
}
