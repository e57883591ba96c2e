//! `inferattrs` and `function-attrs`: `nounwind` and `nocapture`, which decide whether a handle
//! can outlive its caller and whether a local must go in a frame. LLVM's are
//! `InferFunctionAttrsPass` and `PostOrderFunctionAttrsPass`.
//!
//! ```text
//! define i8 @peek(ptr %p) {            define i8 @peek(ptr nocapture %p) nounwind {
//!   %v = load i8, ptr %p        =>       %v = load i8, ptr %p
//!   ret i8 %v                            ret i8 %v
//! }                                    }
//! ```

use corolit_ir::{Attr, AttrKind, Body, Error, Global, Inst, Module, Op, Value};

use super::{is_exact, wrappers};
use crate::Context;
use crate::analysis::exceptions::may_throw;
use crate::analysis::pointer_uses::PointerUses;

/// Functions of the C library that run none of the program's code.
const NEVER_UNWIND: &str = "abort aligned_alloc calloc fflush fprintf fputc fputs free fwrite \
    malloc memchr memcmp memcpy memmove memset printf putchar puts realloc snprintf sprintf \
    strchr strcmp strcpy strlen strncmp";

/// `inferattrs`: marks the declarations of those functions, and gives await wrappers a target.
pub(crate) fn of_library(module: &mut Module, _: &mut Context) -> Result<(), Error> {
    wrappers::inherit_targets(module);
    for name in NEVER_UNWIND.split(' ') {
        if let Some(function) = module.find_global(name)
            && module.as_function(function).is_some()
            && module.is_declaration(function)
            && !is_not_builtin(module, function, name)
        {
            add(module, function, true, &[]);
        }
    }
    Ok(())
}

/// Whether `-fno-builtin` or the like says that the name means nothing special.
fn is_not_builtin(module: &Module, function: Global, name: &str) -> bool {
    let attrs = module.function_attributes(function).function;
    module.has_attr(attrs, AttrKind::NoBuiltin)
        || module.string_attr(attrs, "no-builtins").is_some()
        || module.string_attr(attrs, &format!("no-builtin-{name}")).is_some()
}

/// `function-attrs`: marks a definition by what its code does.
pub(crate) fn of_body(
    module: &mut Module,
    function: Global,
    context: &mut Context,
) -> Result<(), Error> {
    if module.is_presplit_coroutine(function) {
        module.edit_body(function, |module, body| wrappers::mark_borrowed_awaiters(module, body));
        return Ok(());
    }
    let is_opaque = [AttrKind::OptNone, AttrKind::Naked].map(|k| module.function_has(function, k));
    let Some(body) = module.body(function) else { return Ok(()) };
    if !is_exact(module, function) || is_opaque.contains(&true) {
        return Ok(());
    }
    // With asynchronous exceptions, any access to memory may throw.
    let unwinds = module.has_flag("eh-asynch")
        || body.all_insts().any(|inst| {
            lets_search_pass(module, body, inst)
                && body.direct_callee(module, inst) != Some(function)
        });
    let is_borrowed = |&index: &usize| {
        let (arg, attrs) = (Value::Arg(index as u32), module.function_attributes(function));
        module.is_pointer(body.type_of(module, arg))
            && !module.has_attr(attrs.param(index), AttrKind::Captures)
            && PointerUses::of(module, body, arg).captures(module, body).next().is_none()
    };
    let borrowed: Vec<usize> = (0..body.args().len()).filter(is_borrowed).collect();
    let is_news = !unwinds && !module.function_has(function, AttrKind::NoUnwind);
    context.count("function-attrs", "Number of functions marked nounwind", is_news.into());
    add(module, function, !unwinds, &borrowed);
    Ok(())
}

/// Whether the unwinder's search for a handler may go from `inst` on to the caller. It passes over
/// cleanups, even one that never resumes, and without a handler further up no cleanup runs at all.
fn lets_search_pass(module: &Module, body: &Body, inst: Inst) -> bool {
    let catches_all = |&clause: &Value| match module.element_count(body.type_of(module, clause)) {
        Some(allowed) => allowed == 0,
        None => module.is_zero(clause),
    };
    // An intrinsic that is not known here is trusted only if it is declared `nounwind`.
    let may_start = may_throw(module, body, inst)
        || (body.may_unwind(module, inst) && body.direct_callee(module, inst).is_some());
    may_start
        && body.unwind_target(inst).is_none_or(|block| {
            let pad = body.first_non_phi(block);
            match body.op(pad) {
                Op::LandingPad => !body.operands(pad).iter().any(catches_all),
                // Where the search goes on from a `catchswitch` is judged there.
                Op::CatchSwitch(_) => false,
                _ => true,
            }
        })
}

fn add(module: &mut Module, function: Global, is_nounwind: bool, borrowed: &[usize]) {
    let attrs = module.edit_attributes(module.function(function).attrs, |all| {
        let nounwind = is_nounwind.then_some(Attr::Flag(AttrKind::NoUnwind));
        all.function = module.with_attrs(all.function, nounwind);
        for &index in borrowed {
            let param = module.with_attrs(all.param(index), [Attr::Flag(AttrKind::NoCapture)]);
            all.set_param(index, param);
        }
    });
    module.function_mut(function).attrs = attrs;
}
