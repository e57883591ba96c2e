//! `@f.noalloc`: a variant of a ramp that is handed its frame as a last argument, and allocates none.
//! LLVM makes it in `createNoAllocVariant`.

use corolit_ir::{
    Attachments, Attr, AttrKind, Body, Cursor, Global, GlobalData, GlobalKind, Linkage, Module,
    Place, Type, Value,
};
use rustc_hash::FxHashSet;

use super::instance::{Instance, Layout};
use crate::context::Context;
use crate::coro::debug::Subprogram;
use crate::intrinsics::{CoroId, View};
use crate::ipo::inline::inline_call;
use crate::scalar::instsimplify;
use crate::utils::branches::fold_constant_branches;

/// Whether a `coro_elide_safe` call names the function.
pub(in crate::coro) fn is_wanted(module: &Module, function: Global, context: &mut Context) -> bool {
    context.elide_safe_callees.get_or_insert_with(|| marked_callees(module)).contains(&function)
}

fn marked_callees(module: &Module) -> FxHashSet<Global> {
    if !module.mentions_attr(AttrKind::CoroElideSafe) {
        return FxHashSet::default();
    }
    let callees = module.map_each(module.bodies().collect(), |(_, body): (Global, &Body)| {
        let calls = body.all_insts().filter(|&inst| body.op(inst).as_call().is_some());
        let marked = calls.filter(|&call| body.call_has(module, call, AttrKind::CoroElideSafe));
        marked.filter_map(|call| body.direct_callee(module, call)).collect::<Vec<_>>()
    });
    callees.into_iter().flatten().collect()
}

/// The variant of a ramp, which is made if the module lacks it.
pub(in crate::coro) fn variant_of(module: &mut Module, ramp: Global) -> Option<Global> {
    let signature = module.signature(module[ramp].ty).clone();
    // A call of the variant would miss a definition that the linker or the loader puts in its place.
    if signature.variadic || module.is_interposable(ramp) {
        return None;
    }
    let frame_position = signature.params.len();
    let params = [&signature.params[..], &[Type::PTR]].concat();
    let ty = module.function_type(signature.result, &params, false);
    let name = [module.global_name(ramp), b".noalloc"].concat();
    if let Some(known) = module.find_global(&name) {
        let fits = module[known].ty == ty
            && module.as_function(known).is_some()
            && Layout::of_parameter(module, known, frame_position).size > 0;
        return fits.then_some(known);
    }

    let layout = own_instance(module, module.body(ramp)?, ramp)?.layout;
    let variant = declare(module, ramp, &name, ty, layout);
    match define(module, ramp, variant, &params) {
        Some(body) => {
            module.set_body(variant, body);
            Some(variant)
        }
        None => {
            module.remove_global(variant);
            None
        }
    }
}

fn declare(module: &mut Module, ramp: Global, name: &[u8], ty: Type, layout: Layout) -> Global {
    let frame = [
        Attr::Flag(AttrKind::NoUndef),
        Attr::Flag(AttrKind::NonNull),
        Attr::Int(AttrKind::Align, layout.align.bytes()),
        Attr::Int(AttrKind::Dereferenceable, layout.size),
    ];
    let mut function = module.function(ramp).clone();
    function.prefix = None;
    function.prologue = None;
    function.attrs = module.edit_attributes(function.attrs, |all| {
        all.set_param(module.signature(ty).params.len() - 1, module.attr_set(frame));
        all.result = module.without_attrs(all.result, &[AttrKind::NoAlias]);
    });
    let mut data = GlobalData::new(ty, GlobalKind::Function(function));
    data.linkage = Linkage::Internal;
    data.dso_local = true;
    data.address_space = module[ramp].address_space;
    data.partition = module[ramp].partition;
    let subprogram = Subprogram::of(module, ramp).map(|it| it.copy_for_wrapper(module, name).0);
    data.attachments = module.with_attachment(Attachments::EMPTY, "dbg", subprogram);
    module.add_global(name, data)
}

/// The variant starts as a call of the ramp, and inlining makes the copy.
fn define(module: &mut Module, ramp: Global, variant: Global, params: &[Type]) -> Option<Body> {
    let mut body = Body::new(params);
    let entry = body.add_block("entry", None);
    let args: Vec<Value> = body.args().collect();
    let (&frame, args) = args.split_last()?;
    let mut cursor = Cursor::new(module, &mut body, Place::End(entry));
    cursor.location = Subprogram::of(module, variant).map(|it| it.no_line(module).0);
    let call = cursor.call_function(ramp, args, "");
    cursor.ret((cursor.type_of(call) != Type::VOID).then_some(call.into()));
    inline_call(module, variant, &mut body, call).ok()?;

    let instance = own_instance(module, &body, ramp)?;
    instance.place_frame(module, &mut body, frame);
    body.erase_with_poison(module, instance.id.0);
    instsimplify::simplify_body(module, variant, &mut body);
    fold_constant_branches(module, &mut body);
    Some(body)
}

/// The one start of `ramp` in a body, if its frame can be put elsewhere.
fn own_instance(module: &Module, body: &Body, ramp: Global) -> Option<Instance> {
    let instances =
        CoroId::all(module, body).into_iter().filter_map(|id| Instance::of(module, body, id));
    let mut own = instances.filter(|instance| instance.coroutine == ramp);
    let (Some(only), None) = (own.next(), own.next()) else { return None };
    (!only.allocs.is_empty() && only.layout.size > 0).then_some(only)
}
