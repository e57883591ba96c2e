//! `inferattrs` and `function-attrs`: `nounwind` and `nocapture`, which decide whether a handle
//! can outlive its caller and whether a local must go in a frame.

use corolit_ir::{Attr, AttrKind, Error, Global, Module, Value};

use super::{is_exact, wrappers};
use crate::Context;
use crate::escape::Escapes;
use crate::exceptions::may_leave_function;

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
            && !module.function_has(function, AttrKind::NoBuiltin)
        {
            add(module, function, true, &[]);
        }
    }
    Ok(())
}

/// `function-attrs`: marks a definition by what its code does.
pub(crate) fn of_body(module: &mut Module, function: Global, _: &mut Context) -> Result<(), Error> {
    if module.is_presplit_coroutine(function) {
        module.edit_body(function, |module, body| wrappers::mark_borrowed_awaiters(module, body));
        return Ok(());
    }
    let is_opaque = [AttrKind::OptNone, AttrKind::Naked].map(|k| module.function_has(function, k));
    let Some(body) = module.body(function) else { return Ok(()) };
    if !is_exact(module, function) || is_opaque.contains(&true) {
        return Ok(());
    }
    let unwinds = body.all_insts().any(|inst| {
        may_leave_function(module, body, inst) && body.direct_callee(module, inst) != Some(function)
    });
    let is_borrowed = |&index: &usize| {
        let (arg, attrs) = (Value::Arg(index as u32), module.function_attributes(function));
        module.is_pointer(body.type_of(module, arg))
            && !module.has_attr(attrs.param(index), AttrKind::Captures)
            && Escapes::of(module, body, [arg]).sites.is_empty()
    };
    let borrowed: Vec<usize> = (0..body.args().len()).filter(is_borrowed).collect();
    add(module, function, !unwinds, &borrowed);
    Ok(())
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
