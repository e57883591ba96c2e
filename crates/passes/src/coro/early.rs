//! `coro-early`: lowers the intrinsics that work on any coroutine's handle, and marks coroutines.

use corolit_ir::{
    Align, Attr, AttrKind, Attributes, Body, Const, Cursor, Error, Function, Global, GlobalData,
    GlobalKind, Inst, IntPredicate, Intrinsic, Linkage, Module, Place, Type, Variable,
};

use super::debug;
use super::edit::{byte_offset, declare_subfn_addr, drop_attributes, part_call};
use super::shape::{calls_of, checked_calls, is_presplit_id};

/// What lowering a body leaves to do to the module.
#[derive(Default)]
struct Findings {
    is_coroutine: bool,
    suspends: bool,
    noops: Vec<Inst>,
}

pub(crate) fn run(module: &mut Module) -> Result<(), Error> {
    let functions: Vec<Global> = module.bodies().map(|(function, _)| function).collect();
    let findings = module.edit_bodies(&functions, |module, function, body| {
        let mut findings = Findings::default();
        for (inst, intrinsic) in checked_calls(module, function, body)? {
            lower(module, body, inst, intrinsic, &mut findings);
        }
        if findings.is_coroutine {
            name_coroutine(module, function, body);
        }
        Ok(findings)
    });
    for (function, findings) in functions.into_iter().zip(findings) {
        let Findings { is_coroutine, suspends, noops } = findings?;
        if is_coroutine {
            module.set_presplit_coroutine(function, true);
        }
        if suspends {
            drop_attributes(module, function, &[AttrKind::NoAlias]);
        }
        for noop in noops {
            let frame = noop_frame(module);
            module.edit_body(function, |_, body| body.replace(noop, frame));
        }
    }
    Ok(())
}

fn lower(
    module: &Module,
    body: &mut Body,
    inst: Inst,
    intrinsic: Intrinsic,
    findings: &mut Findings,
) {
    let pointer_size = module.alloc_size(Type::PTR);
    match intrinsic {
        Intrinsic::CoroResume | Intrinsic::CoroDestroy => {
            let (subfn_addr, handle) = (declare_subfn_addr(module), body.call_args(inst)[0]);
            let which = module.int(Type::I8, (intrinsic == Intrinsic::CoroDestroy).into());
            let callee = Cursor::new(module, body, Place::Before(inst)).call_function(
                subfn_addr,
                &[handle, which.into()],
                "",
            );
            body.set_operand(inst, 0, callee);
            body.edit_call(inst, |call| call.convention = part_call(module).convention);
        }
        Intrinsic::CoroDone => {
            let handle = body.call_args(inst)[0];
            let mut cursor = Cursor::new(module, body, Place::Before(inst));
            let resume = cursor.load(Type::PTR, handle, module.abi_align(Type::PTR), "");
            let is_done = cursor.icmp(IntPredicate::Eq, resume, module.zero(Type::PTR), "");
            body.replace(inst, is_done);
        }
        Intrinsic::CoroPromise => {
            let &[pointer, align, from_promise, ..] = body.call_args(inst) else { return };
            let offset = module
                .as_u64(align)
                .and_then(Align::new)
                .unwrap_or_default()
                .round_up(2 * pointer_size) as i64;
            let offset = if module.is_zero(from_promise) { offset } else { -offset };
            let address = byte_offset(
                &mut Cursor::new(module, body, Place::Before(inst)),
                pointer,
                offset,
                "",
            );
            body.replace(inst, address);
        }
        Intrinsic::CoroNoop => findings.noops.push(inst),
        Intrinsic::CoroSuspend => findings.suspends = true,
        _ => findings.is_coroutine |= is_presplit_id(module, body, inst) && body.is_used(inst),
    }
}

/// Makes a coroutine's `coro.id` name it, so that the id is still known once the ramp is inlined.
pub(super) fn name_coroutine(module: &Module, function: Global, body: &mut Body) {
    for id in calls_of(module, body, Intrinsic::CoroId) {
        if is_presplit_id(module, body, id) && module[function].address_space == 0 {
            body.set_operand(id, 3, module.address_of(function));
        }
    }
}

/// The frame of the coroutine that does nothing when it is resumed or destroyed.
fn noop_frame(module: &mut Module) -> Const {
    const NAME: &str = "NoopCoro.Frame.Const";
    if let Some(frame) = module.find_global(NAME) {
        return module.address_of(frame);
    }
    let (call, mut function, mut attributes) =
        (part_call(module), Function::default(), Attributes::default());
    attributes.function = module.attr_set(branch_protection(module));
    (function.convention, function.attrs) = (call.convention, module.attr_list(attributes));
    let mut data = GlobalData::new(call.ty, GlobalKind::Function(function));
    data.linkage = Linkage::Private;
    let nothing = module.add_global("__NoopCoro_ResumeDestroy", data);
    let mut body = Body::new(&[Type::PTR]);
    let entry = body.add_block("entry", None);
    Cursor::new(module, &mut body, Place::End(entry)).ret(None);
    module.set_body(nothing, body);
    debug::describe_artificial(module, nothing);

    let ty = module.named_struct_type(b"NoopCoro.Frame", &[Type::PTR; 2], false);
    let contents = module.aggregate(ty, &[module.address_of(nothing); 2]);
    let mut variable = Variable::constant(contents);
    if module.release() >= corolit_ir::Release::LLVM_21 {
        // Every module has its own copy, which is no violation of the one-definition rule.
        for keyword in ["no_sanitize_address", "no_sanitize_hwaddress"] {
            variable.add_property(module.symbol(keyword));
        }
    }
    let mut data = GlobalData::new(ty, GlobalKind::Variable(variable));
    data.linkage = Linkage::Private;
    let frame = module.add_global(NAME, data);
    module.address_of(frame)
}

/// The hardening that the module asks of every function, which one that is called indirectly needs.
fn branch_protection(module: &Module) -> Vec<Attr> {
    let is_set = |flag| matches!(module.module_flag(flag), Some(corolit_ir::Md::Const(value)) if !module.is_zero(value));
    let mut attrs = Vec::new();
    let mut add = |key, value| attrs.push(Attr::String(module.symbol(key), module.symbol(value)));
    for flag in ["branch-target-enforcement", "branch-protection-pauth-lr", "guarded-control-stack"]
    {
        if is_set(flag) {
            add(flag, "");
        }
    }
    if is_set("sign-return-address") {
        add(
            "sign-return-address",
            if is_set("sign-return-address-all") { "all" } else { "non-leaf" },
        );
        add(
            "sign-return-address-key",
            if is_set("sign-return-address-with-bkey") { "b_key" } else { "a_key" },
        );
    }
    attrs
}
