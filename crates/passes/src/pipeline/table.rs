//! The table of passes. To add a pass, add a row.

use super::pass::{Pass, PassInfo};
use crate::coro::elide::annotation::{self, Timing};
use crate::coro::{SplitOptions, elide};
use crate::{coro, ipo, scalar};

pub(super) static PASSES: &[PassInfo] = &[
    // Coroutines.
    PassInfo::new("coro-early", |_| Pass::module(|module, _| coro::early::run(module)))
        .shown_as("CoroEarlyPass")
        .required(),
    PassInfo::new("coro-split", |options| {
        let mut settings = match (options.has("pack"), options.has("lean")) {
            (true, _) => SplitOptions::PACK,
            (false, true) => SplitOptions::LEAN,
            (false, false) => SplitOptions::LIKE_LLVM,
        };
        if options.has("reuse-storage") {
            settings = settings.reusing_storage();
        }
        Pass::batch(move |module, functions, context| {
            coro::split::run(module, functions, settings, context)
        })
    })
    .with_options(&["lean", "pack", "reuse-storage"])
    .shown_as("CoroSplitPass")
    .required(),
    PassInfo::new("coro-cleanup", |_| Pass::module(|module, _| coro::cleanup::run(module)))
        .shown_as("CoroCleanupPass")
        .required(),
    // Heap elision.
    PassInfo::new("coro-expand-awaits", |_| Pass::call_graph(coro::awaits::run)),
    PassInfo::new("coro-annotation-elide", |options| {
        let timing = if options.has("defer") { Timing::Deferred } else { Timing::Now };
        Pass::call_graph(move |module, f, context| annotation::run(module, f, context, timing))
    })
    .with_options(&["defer"])
    .shown_as("CoroAnnotationElidePass"),
    PassInfo::new("coro-elide", |options| {
        let mode = if options.has("strict") { elide::Mode::Strict } else { elide::Mode::LikeLlvm };
        Pass::call_graph(move |module, f, context| elide::run(module, f, context, mode))
    })
    .with_options(&["strict"])
    .shown_as("CoroElidePass"),
    // Across functions.
    PassInfo::new("always-inline", |_| Pass::module(ipo::inline::always::run))
        .shown_as("AlwaysInlinerPass")
        .required(),
    PassInfo::new("inline", |_| Pass::call_graph(ipo::inline::run)).shown_as("InlinerPass"),
    PassInfo::new("function-attrs", |_| Pass::call_graph(ipo::attributes::of_body))
        .shown_as("PostOrderFunctionAttrsPass"),
    PassInfo::new("inferattrs", |_| Pass::module(ipo::attributes::of_library))
        .shown_as("InferFunctionAttrsPass"),
    PassInfo::new("globaldce", |_| Pass::module(ipo::globaldce::run)).shown_as("GlobalDCEPass"),
    // Within a function.
    PassInfo::new("dce", |_| Pass::function(scalar::dce::run)).shown_as("DCEPass"),
    PassInfo::new("early-cse", |_| Pass::function(scalar::early_cse::run))
        .with_options(&["memssa"])
        .shown_as("EarlyCSEPass"),
    PassInfo::new("instsimplify", |_| Pass::function(scalar::instsimplify::run))
        .shown_as("InstSimplifyPass"),
    PassInfo::new("jump-threading", |_| Pass::function(scalar::jump_threading::run))
        .shown_as("JumpThreadingPass"),
    PassInfo::new("mem2reg", |_| Pass::function(scalar::mem2reg::run)).shown_as("PromotePass"),
    PassInfo::new("sroa", |_| Pass::function(scalar::sroa::run))
        .with_options(&["modify-cfg", "preserve-cfg"])
        .shown_as("SROAPass"),
    PassInfo::new("simplifycfg", |options| {
        let settings = scalar::simplifycfg::Settings::new(options);
        Pass::function(move |module, function, body, context| {
            settings.run(module, function, body, context)
        })
    })
    .with_options(scalar::simplifycfg::OPTIONS)
    .shown_as("SimplifyCFGPass"),
];

/// The pipelines that `default<LEVEL>` stands for.
pub(super) static LEVELS: &[(&str, &str)] = &[
    ("O0", "always-inline,coro-cond(coro-early,cgscc(coro-split<lean>),coro-cleanup,globaldce)"),
    ("O1", OPTIMIZED),
    ("O2", OPTIMIZED),
    ("O3", OPTIMIZED),
    // What these ask for beyond that, the front end says in each function's attributes.
    ("Og", OPTIMIZED),
    ("Os", OPTIMIZED),
    ("Oz", OPTIMIZED),
];

/// Callees come first, so a coroutine takes in the frames of those that it starts before it is
/// split. Splitting sends the parts, and then the ramp, through the group again.
const OPTIMIZED: &str = "always-inline,inferattrs,coro-early,
    cgscc(
        sroa,early-cse,simplifycfg,coro-annotation-elide<defer>,
        inline,sroa,early-cse,simplifycfg<thread-switches>,
        inline,coro-expand-awaits,jump-threading,sroa,early-cse,simplifycfg<thread-switches>,
        coro-elide<strict>,
        instsimplify,simplifycfg<thread-switches>,function-attrs,coro-split<pack>
    ),
    coro-cleanup,globaldce,early-cse,simplifycfg";
