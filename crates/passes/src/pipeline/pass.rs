//! What a pass is: a function of a module, of one of its functions, or of one body.

use std::sync::Arc;

use corolit_ir::{Body, Error, Global, Module};

use crate::{Context, Options};

type ModulePass = dyn Fn(&mut Module, &mut Context) -> Result<(), Error> + Send + Sync;
type CallGraphPass =
    dyn Fn(&mut Module, &[Global], &mut Context) -> Result<(), Error> + Send + Sync;
type FunctionPass = dyn Fn(&Module, Global, &mut Body, &Context) -> Result<(), Error> + Send + Sync;

/// A pass with its options applied. It takes verified IR with opaque pointers, and must leave such.
pub struct Pass(pub(super) Scope);

/// What a pass gets to see and change at a time.
pub(super) enum Scope {
    Module(Box<ModulePass>),
    CallGraph { run: Box<CallGraphPass>, takes_many: bool },
    Function(Box<FunctionPass>),
}

impl Pass {
    /// A pass that gets the whole module.
    pub fn module(
        run: impl Fn(&mut Module, &mut Context) -> Result<(), Error> + Send + Sync + 'static,
    ) -> Self {
        Self(Scope::Module(Box::new(run)))
    }

    /// A pass that gets each defined function, callees first, and may change the module.
    pub fn call_graph(
        run: impl Fn(&mut Module, Global, &mut Context) -> Result<(), Error> + Send + Sync + 'static,
    ) -> Self {
        let run = move |module: &mut Module, functions: &[Global], context: &mut Context| {
            functions.iter().try_for_each(|&function| run(module, function, context))
        };
        Self(Scope::CallGraph { run: Box::new(run), takes_many: false })
    }

    /// Like [`Self::call_graph`], but it gets all the functions at once where no other pass shares
    /// its group, so that it can work on them side by side.
    pub fn batch(
        run: impl Fn(&mut Module, &[Global], &mut Context) -> Result<(), Error> + Send + Sync + 'static,
    ) -> Self {
        Self(Scope::CallGraph { run: Box::new(run), takes_many: true })
    }

    /// A pass that gets each body that is not `optnone`, on any thread. It cannot see other bodies.
    pub fn function(
        run: impl Fn(&Module, Global, &mut Body, &Context) -> Result<(), Error> + Send + Sync + 'static,
    ) -> Self {
        Self(Scope::Function(Box::new(run)))
    }

    pub(super) fn observed_by(self, observer: Arc<dyn Observer>) -> Self {
        let Scope::CallGraph { run, takes_many } = self.0 else { return self };
        let run = move |module: &mut Module, functions: &[Global], context: &mut Context| {
            observer.before(module, functions);
            run(module, functions, context).map(|()| observer.after(module))
        };
        Self(Scope::CallGraph { run: Box::new(run), takes_many })
    }
}

/// Sees the module on both sides of a call-graph pass, as a checker of that pass needs to.
pub trait Observer: Send + Sync {
    /// The pass is about to run on these functions.
    fn before(&self, module: &Module, functions: &[Global]);
    /// It has run, without an error.
    fn after(&self, module: &Module);
}

/// How a pass is named in a pipeline, and made from its options.
#[derive(Clone, Copy)]
pub struct PassInfo {
    pub(super) name: &'static str,
    pub(super) class_name: &'static str,
    pub(super) options: &'static [&'static str],
    pub(super) is_required: bool,
    pub(super) build: fn(Options<'_>) -> Pass,
}

impl PassInfo {
    /// An optional pass that takes no options.
    pub const fn new(name: &'static str, build: fn(Options<'_>) -> Pass) -> Self {
        Self { name, class_name: name, options: &[], is_required: false, build }
    }

    /// What may stand in `name<a;b>`. Each may have `no-` before it, or if it ends in `=`, a
    /// number after it.
    #[must_use]
    pub const fn with_options(self, options: &'static [&'static str]) -> Self {
        Self { options, ..self }
    }

    /// What the banners of dumps call the pass. LLVM's have the name of its C++ class.
    #[must_use]
    pub const fn shown_as(self, class_name: &'static str) -> Self {
        Self { class_name, ..self }
    }

    /// Marks a pass without which the module cannot be compiled. Bisection never skips it.
    #[must_use]
    pub const fn required(self) -> Self {
        Self { is_required: true, ..self }
    }
}
