//! The table of passes. To add a pass, add a row.

use corolit_ir::{AttrKind, Body, Error, Global, Module};

use crate::coro::elide::{self, Callees};
use crate::coro::split::{Form, Settings};
use crate::{Context, coro, ipo, scalar};

pub(super) static PASSES: &[Row] = &[
    // Coroutines.
    Row::new("coro-early", |_| Pass::module(|module, _| coro::early::run(module))),
    Row::new("coro-split", |options| {
        let packing = match (options.has("pack"), options.has("reuse-storage")) {
            (true, _) => coro::Packing::Tight,
            (_, true) => coro::Packing::ReuseStorage,
            _ => coro::Packing::None,
        };
        let is_lean = options.has("lean") || options.has("pack");
        let settings = Settings { packing, form: if is_lean { Form::Lean } else { Form::AsLlvm } };
        Pass::Batch(Box::new(move |module, functions, context| {
            coro::split::run(module, functions, settings, context)
        }))
    })
    .with_options(&["lean", "pack", "reuse-storage"]),
    Row::new("coro-cleanup", |_| Pass::module(|module, _| coro::cleanup::run(module))),
    // Heap elision.
    Row::new("coro-annotation-elide", |_| Pass::call_graph(elide::annotation::run)),
    Row::new("coro-elide", |options| {
        let callees = if options.has("strict") { Callees::MayKeep } else { Callees::Borrow };
        Pass::call_graph(move |module, f, context| elide::run(module, f, context, callees))
    })
    .with_options(&["strict"]),
    // Across functions.
    Row::new("always-inline", |_| {
        Pass::CallGraph(Box::new(ipo::inline::always), Trigger::Attribute(AttrKind::AlwaysInline))
    }),
    Row::new("inline", |_| Pass::call_graph(ipo::inline::run)),
    Row::new("function-attrs", |_| Pass::call_graph(ipo::attributes::of_body)),
    Row::new("inferattrs", |_| Pass::module(ipo::attributes::of_library)),
    Row::new("globaldce", |_| Pass::module(ipo::globaldce::run)),
    // Within a function.
    Row::new("dce", |_| Pass::function(scalar::dce::run)),
    Row::new("early-cse", |_| Pass::function(scalar::early_cse::run)).with_options(&["memssa"]),
    Row::new("instsimplify", |_| Pass::function(scalar::instsimplify::run)),
    Row::new("mem2reg", |_| Pass::function(scalar::mem2reg::run)),
    Row::new("sroa", |_| Pass::function(scalar::sroa::run))
        .with_options(&["modify-cfg", "preserve-cfg"]),
    Row::new("simplifycfg", |options| {
        let settings = scalar::simplifycfg::Settings::new(options);
        Pass::function(move |module, function, body| settings.run(module, function, body))
    })
    .with_options(scalar::simplifycfg::OPTIONS),
];

/// The pipelines that `default<LEVEL>` stands for.
pub(super) static LEVELS: &[(&str, &str)] = &[
    ("O0", "always-inline,coro-cond(coro-early,cgscc(coro-split<lean>),coro-cleanup,globaldce)"),
    ("O1", OPTIMIZED),
    ("O2", OPTIMIZED),
    ("O3", OPTIMIZED),
];

/// Callees come first, so a coroutine takes in the frames of those that it starts before it is
/// split. Splitting sends the parts, and then the ramp, through the group again.
const OPTIMIZED: &str = "inferattrs,coro-early,
    cgscc(
        sroa,early-cse,simplifycfg,coro-annotation-elide,
        inline,sroa,early-cse,simplifycfg<thread-switches>,
        inline,sroa,early-cse,coro-elide<strict>,
        instsimplify,simplifycfg<thread-switches>,function-attrs,coro-split<pack>
    ),
    coro-cleanup,globaldce,early-cse,simplifycfg";

pub(super) struct Row {
    pub name: &'static str,
    /// What may stand in `name<a;b>`. Each may have `no-` before it, or if it ends in `=`, a
    /// number after it.
    pub options: &'static [&'static str],
    pub build: fn(Options<'_>) -> Pass,
}

impl Row {
    const fn new(name: &'static str, build: fn(Options<'_>) -> Pass) -> Self {
        Self { name, options: &[], build }
    }

    const fn with_options(self, options: &'static [&'static str]) -> Self {
        Self { options, ..self }
    }
}

/// The text in `name<...>`, once it has been checked against the pass's row.
#[derive(Clone, Copy, Default)]
pub(crate) struct Options<'a>(pub(super) &'a str);

impl Options<'_> {
    /// Whether the last of `name` and `no-name` is `name`, if either is given.
    pub fn get(self, name: &str) -> Option<bool> {
        let last = self.0.rsplit(';').find(|word| word.trim_start_matches("no-") == name);
        last.map(|word| word == name)
    }

    /// Whether `name` is turned on.
    pub fn has(self, name: &str) -> bool {
        self.get(name) == Some(true)
    }
}

type ModulePass = dyn Fn(&mut Module, &mut Context) -> Result<(), Error> + Send + Sync;
type CallGraphPass = dyn Fn(&mut Module, Global, &mut Context) -> Result<(), Error> + Send + Sync;
type BatchPass = dyn Fn(&mut Module, &[Global], &mut Context) -> Result<(), Error> + Send + Sync;
pub(super) type FunctionPass = dyn Fn(&Module, Global, &mut Body) + Send + Sync;

pub(super) enum Pass {
    Module(Box<ModulePass>),
    /// Gets each defined function, callees first.
    CallGraph(Box<CallGraphPass>, Trigger),
    /// The same, but gets all at once where no other pass shares its group.
    Batch(Box<BatchPass>),
    /// Gets each body that is not `optnone`, on any thread. It cannot see other bodies.
    Function(Box<FunctionPass>),
}

/// What gives a call-graph pass work.
#[derive(Clone, Copy)]
pub(super) enum Trigger {
    Always,
    /// A request in the IR. LLVM has such a pass work on the module, so it starts no group.
    Attribute(AttrKind),
}

impl Pass {
    pub fn module(
        run: impl Fn(&mut Module, &mut Context) -> Result<(), Error> + Send + Sync + 'static,
    ) -> Self {
        Self::Module(Box::new(run))
    }

    fn call_graph(
        run: impl Fn(&mut Module, Global, &mut Context) -> Result<(), Error> + Send + Sync + 'static,
    ) -> Self {
        Self::CallGraph(Box::new(run), Trigger::Always)
    }

    fn function(run: impl Fn(&Module, Global, &mut Body) + Send + Sync + 'static) -> Self {
        Self::Function(Box::new(run))
    }
}
