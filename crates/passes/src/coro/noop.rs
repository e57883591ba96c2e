//! What `llvm.coro.noop` gives: a constant frame whose resume and destroy functions do nothing.

use corolit_ir::{
    Attr, Attributes, Body, Const, Cursor, Function, Global, GlobalData, GlobalKind, Linkage, Md,
    Module, Place, Release, Type, Variable,
};

use super::{debug, handle};
use crate::target::Target;

const NAME: &str = "NoopCoro.Frame.Const";

/// The module's one such frame, which is made if it has none.
pub(super) fn frame(module: &mut Module) -> Const {
    if let Some(frame) = module.find_global(NAME) {
        return module.address_of(frame);
    }
    let function = add_empty_function(module);
    let ty =
        module.named_struct_type(b"NoopCoro.Frame", &[handle::function_pointer(module); 2], false);
    let mut variable = Variable::constant(module.aggregate(ty, &[module.address_of(function); 2]));
    if module.release() >= Release::LLVM_21 {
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

fn add_empty_function(module: &mut Module) -> Global {
    let call = handle::subfn_call(module);
    let mut attributes = Attributes::default();
    attributes.function = module.attr_set(branch_protection(module));
    let mut function = Function::default();
    function.convention = call.convention;
    function.attrs = module.attr_list(attributes);
    let mut data = GlobalData::new(call.ty, GlobalKind::Function(function));
    data.linkage = Linkage::Private;
    data.address_space = Target::of(module).program_address_space();
    let function = module.add_global("__NoopCoro_ResumeDestroy", data);

    let mut body = Body::new(&[Type::PTR]);
    let entry = body.add_block("entry", None);
    Cursor::new(module, &mut body, Place::End(entry)).ret(None);
    module.set_body(function, body);
    debug::describe_artificial(module, function);
    function
}

/// The hardening that the module asks of every function, which one that is called indirectly needs.
fn branch_protection(module: &Module) -> Vec<Attr> {
    let is_set = |flag| match module.module_flag(flag) {
        Some(Md::Const(value)) => !module.is_zero(value),
        _ => false,
    };
    let mut attrs = Vec::new();
    let mut add = |key, value| attrs.push(Attr::String(module.symbol(key), module.symbol(value)));
    for flag in ["branch-target-enforcement", "branch-protection-pauth-lr", "guarded-control-stack"]
    {
        if is_set(flag) {
            add(flag, "");
        }
    }
    if is_set("sign-return-address") {
        let scope = if is_set("sign-return-address-all") { "all" } else { "non-leaf" };
        let key = if is_set("sign-return-address-with-bkey") { "b_key" } else { "a_key" };
        add("sign-return-address", scope);
        add("sign-return-address-key", key);
    }
    attrs
}
