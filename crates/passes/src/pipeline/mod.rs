//! Pipelines of passes, and the order in which they meet a module's functions.

mod order;
mod parse;
mod table;

use corolit_ir::{AttrKind, Error, Global, Intrinsic, Module};

use crate::Context;
pub(crate) use table::Options;
use table::{Pass, Trigger};

/// A sequence of passes.
#[derive(Default)]
pub struct Pipeline(Vec<Step>);

enum Step {
    Pass(&'static str, Pass),
    Verify,
    /// Takes each function through all the steps, callees first.
    BottomUp(Vec<Step>),
    /// Skipped in a module that declares no coroutine intrinsic.
    IfCoroutines(Vec<Step>),
}

impl Step {
    fn needs_module(&self) -> bool {
        matches!(self, Self::Pass(_, Pass::Module(_)) | Self::IfCoroutines(_))
    }

    fn is_function_pass(&self) -> bool {
        matches!(self, Self::Pass(_, Pass::Function(_)))
    }
}

impl Pipeline {
    /// Reads a pipeline as LLVM's `-passes=` spells it.
    pub fn parse(text: &str) -> Result<Self, Error> {
        if text.trim().is_empty() { Ok(Self::default()) } else { parse::parse(text).map(Self) }
    }

    /// Whether it has a pass that may change a module.
    pub fn transforms(&self) -> bool {
        self.0.iter().any(|step| !matches!(step, Step::Verify))
    }

    /// Runs the passes on a verified module with opaque pointers. After an error, the module may
    /// be half transformed.
    pub fn run(&self, module: &mut Module, context: &mut Context) -> Result<(), Error> {
        if module.dialect.typed_pointers && self.transforms() {
            return Err(Error::new(None, "passes need a module that is read with opaque pointers"));
        }
        if self.transforms() {
            module.check_data_layout()?;
        }
        run_steps(&self.0, module, None, context)
    }
}

/// Runs `steps` on one function, or on the whole module.
fn run_steps(
    steps: &[Step],
    module: &mut Module,
    only: Option<Global>,
    context: &mut Context,
) -> Result<(), Error> {
    // A body goes through neighbouring function passes in one go, while it is in the cache.
    for run in steps.chunk_by(|a, b| a.is_function_pass() && b.is_function_pass()) {
        context.check_cancellation()?;
        match (&run[0], only) {
            (_, Some(function)) if module.body(function).is_none() => break,
            (Step::Verify, _) => verify(module, only)?,
            (Step::Pass(_, Pass::Function(_)), _) => run_on_bodies(run, module, only, context)?,
            // Ordering the functions would cost more than the rest of such a pass.
            (Step::Pass(_, Pass::CallGraph(_, Trigger::Attribute(kind))), None)
                if !module.mentions_attr(*kind) => {}
            (Step::Pass(_, Pass::CallGraph(..)), None) => run_bottom_up(run, module, context)?,
            (Step::Pass(name, Pass::CallGraph(pass, _)), Some(function)) => {
                context.enter(module, only);
                pass(module, function, context)?;
                verify_changed(name, module, &[function], context)?;
            }
            (Step::Pass(name, Pass::Batch(pass)), _) => {
                let functions = only.map_or_else(|| order::bottom_up(module), |one| vec![one]);
                pass(module, &functions, context)?;
                verify_changed(name, module, &functions, context)?;
                if only.is_none() {
                    context.added_functions.clear();
                }
            }
            (Step::Pass(name, Pass::Module(pass)), _) => {
                context.enter(module, None);
                pass(module, context)?;
                if context.verify_each {
                    module.verify().map_err(blame(name))?;
                }
            }
            (Step::BottomUp(inner), None) if inner.len() > 1 => {
                run_bottom_up(inner, module, context)?
            }
            (Step::BottomUp(inner), _) => run_steps(inner, module, only, context)?,
            (Step::IfCoroutines(inner), _) => {
                let is_coroutine = |f| module.intrinsic(f).is_some_and(Intrinsic::is_coroutine);
                if module.globals().any(is_coroutine) {
                    run_steps(inner, module, only, context)?;
                }
            }
        }
    }
    Ok(())
}

fn run_bottom_up(steps: &[Step], module: &mut Module, context: &mut Context) -> Result<(), Error> {
    let mut pending = order::bottom_up(module);
    pending.reverse();
    while let Some(function) = pending.pop() {
        run_steps(steps, module, Some(function), context)?;
        if !context.added_functions.is_empty() {
            pending.push(function);
            pending.extend(context.added_functions.drain(..).filter(|&added| added != function));
        }
    }
    Ok(())
}

fn run_on_bodies(
    steps: &[Step],
    module: &mut Module,
    only: Option<Global>,
    context: &Context,
) -> Result<(), Error> {
    let mut functions = only.map_or_else(|| module.functions().collect(), |one| vec![one]);
    functions.retain(|&function| !module.function_has(function, AttrKind::OptNone));
    let results = module.edit_bodies(&functions, |module, function, body| {
        for step in steps {
            let Step::Pass(name, Pass::Function(pass)) = step else { continue };
            pass(module, function, body);
            if context.verify_each {
                module.verify_body(function, body).map_err(blame(name))?;
            }
        }
        Ok(())
    });
    results.into_iter().collect()
}

fn verify(module: &Module, only: Option<Global>) -> Result<(), Error> {
    let Some(function) = only else { return module.verify() };
    module.body(function).map_or(Ok(()), |body| module.verify_body(function, body))
}

/// Under `-verify-each`, checks the functions that `pass` has run on, and those that it has added.
fn verify_changed(
    pass: &str,
    module: &Module,
    functions: &[Global],
    context: &Context,
) -> Result<(), Error> {
    if !context.verify_each {
        return Ok(());
    }
    let mut changed = context.added_functions.iter().chain(functions);
    changed.try_for_each(|&function| verify(module, Some(function))).map_err(blame(pass))
}

fn blame(pass: &str) -> impl Fn(Error) -> Error {
    move |fault| Error::new(fault.offset(), format!("'{pass}' made invalid IR: {fault}"))
}
