//! A pass that lives outside corolit: `trace-suspends` calls a hook before each suspend.
//!
//! ```text
//! %save = call token @llvm.coro.save(ptr %h)       call void @on_suspend(i32 0)
//! %r = call i8 @llvm.coro.suspend(token %save) =>  %save = call token @llvm.coro.save(ptr %h)
//!                                                  %r = call i8 @llvm.coro.suspend(token %save)
//! ```
//!
//! `main.rs` makes an `opt` that knows the pass, `test/` is its lit suite, and `tests/library.rs`
//! runs it without any tool.

use corolit_ir::{Body, Cursor, Error, Global, Inst, Intrinsic, Module, Place, Type};
use corolit_passes::{Context, Pass, PassInfo, Registry};

const NAME: &str = "trace-suspends";

/// corolit's passes, and `trace-suspends<first=N>`, which numbers each function's suspends from N.
pub fn registry() -> Registry {
    let pass = PassInfo::new(NAME, |options| {
        let first = options.number("first").unwrap_or(0);
        Pass::function(move |module, function, body, context| {
            trace_suspends(module, function, body, context, first)
        })
    });
    let mut registry = Registry::default();
    registry.register(pass.with_options(&["first="])).expect("the name is free");
    registry
}

fn trace_suspends(
    module: &Module,
    function: Global,
    body: &mut Body,
    context: &Context,
    first: i64,
) -> Result<(), Error> {
    let is_suspend = |&inst: &Inst| body.intrinsic(module, inst) == Some(Intrinsic::CoroSuspend);
    let suspends: Vec<Inst> = body.all_insts().filter(is_suspend).collect();
    if suspends.is_empty() {
        return Ok(());
    }
    let hook_type = module.function_type(Type::VOID, &[Type::I32], false);
    let hook = module.require_function("on_suspend", hook_type);
    for (&suspend, number) in suspends.iter().zip(i128::from(first)..) {
        // From its save on, another thread may resume the coroutine, so the hook comes before that.
        let save = body.call_args(suspend).first().and_then(|token| token.as_inst());
        let mut cursor = Cursor::new(module, body, Place::Before(save.unwrap_or(suspend)));
        cursor.call_function(hook, &[module.int(Type::I32, number).into()], "");
    }
    context.count(NAME, "Number of suspends traced", suspends.len());
    context.remark(NAME, || {
        format!("traced {} suspends in {}", suspends.len(), module.display_global(function))
    });
    Ok(())
}
