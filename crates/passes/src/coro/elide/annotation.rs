//! `coro-annotation-elide`: gives a coroutine's frame a place in its caller's, where the front end
//! has promised with `coro_elide_safe` that the caller outlives it.
//!
//! The call goes to `f.noalloc`, a variant of the ramp that takes the frame as its last argument.

use corolit_ir::{
    Attachments, Attr, AttrKind, Body, Call, Cursor, Dominators, Error, Global, GlobalData,
    GlobalKind, Inst, Intrinsic, Linkage, Md, Module, Node, Place, Tail, Type, Value,
};

use super::instance::{Instance, Layout, describe};
use crate::Context;
use crate::coro::edit::fold_branches;
use crate::ipo::inline::inline_call;
use crate::scalar::instsimplify;

const PASS: &str = "coro-annotation-elide";

pub(crate) fn run(module: &mut Module, caller: Global, context: &mut Context) -> Result<(), Error> {
    if !module.is_presplit_coroutine(caller) || module.function_has(caller, AttrKind::OptNone) {
        return Ok(());
    }
    module.edit_body(caller, |module, body| {
        let calls = marked_calls(module, body);
        if !calls.is_empty() {
            super::drop_tail_markers(body, None);
        }
        for (call, ramp) in calls {
            let Some(variant) = noalloc_variant(module, ramp) else {
                let [ramp, caller] =
                    [ramp, caller].map(|it| String::from_utf8_lossy(module.global_name(it)));
                context.missed(PASS, || {
                    format!("'{ramp}' not elided in '{caller}': it has no split ramp to copy")
                });
                continue;
            };
            let position = body.call_args(call).len();
            let layout = Layout::of_parameter(module, variant, position);
            let (_, frame) = layout.allocate(module, body, false);
            let mut operands = body.operands(call).to_vec();
            operands[0] = module.address_of(variant).into();
            operands.insert(1 + position, frame);
            body.set_operands(call, &operands);
            let may_inline = !body.call_has(module, call, AttrKind::NoInline);
            body.edit_call(call, |call| {
                (call.ty, call.arg_count, call.tail) =
                    (module[variant].ty, call.arg_count + 1, None);
                call.attrs = module.edit_attributes(call.attrs, |all| {
                    all.function = module.without_attrs(all.function, &[AttrKind::CoroElideSafe]);
                });
            });
            // The frame is elided whether or not the variant can be inlined.
            let _ = may_inline && inline_call(module, caller, body, call).is_ok();
            context.remark(PASS, || describe(module, [ramp, caller], "elided", layout));
        }
    });
    Ok(())
}

/// The marked calls and their callees. A call before the caller's own frame exists is left out.
fn marked_calls(module: &Module, body: &Body) -> Vec<(Inst, Global)> {
    let is_marked = |&call: &Inst| {
        body.op(call).as_call().is_some_and(|it| it.tail != Some(Tail::Must))
            && body.call_has(module, call, AttrKind::CoroElideSafe)
    };
    let mut calls: Vec<Inst> = body.all_insts().filter(is_marked).collect();
    let is_own_begin = |&inst: &Inst| {
        let id = || body.call_args(inst).first()?.as_inst();
        body.intrinsic(module, inst) == Some(Intrinsic::CoroBegin)
            && id().is_none_or(|id| Instance::of(module, body, id).is_none())
    };
    if let Some(begin) = body.all_insts().find(is_own_begin).filter(|_| !calls.is_empty()) {
        let dominators = Dominators::new(body);
        calls.retain(|&call| dominators.precedes(body, begin, call));
    }
    calls.into_iter().filter_map(|call| Some((call, body.direct_callee(module, call)?))).collect()
}

/// `ramp.noalloc`, which is made if the module lacks it.
pub(crate) fn noalloc_variant(module: &mut Module, ramp: Global) -> Option<Global> {
    let signature = module.signature(module[ramp].ty).clone();
    let params = [&signature.params[..], &[Type::PTR]].concat();
    let ty = module.function_type(signature.result, &params, false);
    let (name, last) = ([module.global_name(ramp), b".noalloc"].concat(), params.len() - 1);
    if signature.variadic {
        return None;
    }
    if let Some(known) = module.find_global(&name) {
        let fits = module[known].ty == ty && module.as_function(known).is_some();
        return (fits && Layout::of_parameter(module, known, last).size > 0).then_some(known);
    }
    let layout = own_instance(module, module.body(ramp)?, ramp)?.layout;
    let mut function = module.function(ramp).clone();
    (function.prefix, function.prologue) = (None, None);
    function.attrs = module.edit_attributes(function.attrs, |all| {
        let frame = [
            Attr::Flag(AttrKind::NoUndef),
            Attr::Flag(AttrKind::NonNull),
            Attr::Int(AttrKind::Align, layout.align.bytes()),
            Attr::Int(AttrKind::Dereferenceable, layout.size),
        ];
        all.set_param(last, module.attr_set(frame));
        all.result = module.without_attrs(all.result, &[AttrKind::NoAlias]);
    });
    let mut details = Call::new(module[ramp].ty, last);
    details.convention = function.convention;
    let mut data = GlobalData::new(ty, GlobalKind::Function(function));
    (data.linkage, data.dso_local) = (Linkage::Internal, true);
    data.address_space = module[ramp].address_space;
    let subprogram = copy_subprogram(module, ramp, &name);
    data.attachments = module.with_attachment(Attachments::EMPTY, "dbg", subprogram);
    let variant = module.add_global(name, data);

    // The variant starts as a call of the ramp, and inlining makes the copy.
    let mut body = Body::new(&params);
    let (entry, args) = (body.add_block("entry", None), body.args().collect::<Vec<Value>>());
    let mut cursor = Cursor::new(module, &mut body, Place::End(entry));
    let at = |scope: Node| [("line", Md::Number(0)), ("scope", scope.into())];
    cursor.location = subprogram.map(|scope| module.keyed_node("DILocation", &at(scope)));
    let call = cursor.call(details, module.address_of(ramp).into(), &args[..last], "");
    cursor.ret((signature.result != Type::VOID).then_some(call.into()));
    let copied = inline_call(module, variant, &mut body, call).ok();
    let Some(instance) = copied.and_then(|()| own_instance(module, &body, ramp)) else {
        module.remove_global(variant);
        return None;
    };
    instance.place_frame(module, &mut body, args[last]);
    body.erase_with_poison(module, instance.id);
    instsimplify::run(module, variant, &mut body);
    fold_branches(module, &mut body);
    module.set_body(variant, body);
    Some(variant)
}

/// The one start of `ramp` in a body, if its frame can be put elsewhere.
fn own_instance(module: &Module, body: &Body, ramp: Global) -> Option<Instance> {
    let instances = body.all_insts().filter_map(|inst| Instance::of(module, body, inst));
    let mut own = instances.filter(|instance| instance.coroutine == ramp);
    own.next().filter(|it| own.next().is_none() && !it.allocs.is_empty() && it.layout.size > 0)
}

fn copy_subprogram(module: &Module, ramp: Global, name: &[u8]) -> Option<Node> {
    let original = module.node(module.attachment(module[ramp].attachments, "dbg")?);
    let changes = [
        ("linkageName", module.md_string(name)),
        ("retainedNodes", Md::Null),
        ("declaration", Md::Null),
    ];
    Some(module.add_node(module.with_fields(original, &changes)))
}
