//! Calls of the intrinsics that manage memory, in the module's own spelling.

use corolit_ir::{Body, Cursor, Global, Inst, Intrinsic, Module, Place, Release, Type, Value};

/// Adds `llvm.lifetime.start` or `llvm.lifetime.end` for the whole of a static `alloca`.
pub(crate) fn mark_lifetime(
    module: &mut Module,
    body: &mut Body,
    place: Place,
    marker: Intrinsic,
    alloca: Inst,
) -> Inst {
    let pointer = body.result_type(alloca);
    let space = module.address_space(pointer).unwrap_or(0);
    let name = |marker: Intrinsic| format!("llvm.{}.p{space}", marker.keyword());
    // LLVM 22 dropped the size, but still reads it.
    let known = [Intrinsic::LifetimeStart, Intrinsic::LifetimeEnd].map(name);
    let known = known.iter().find_map(|name| module.find_global(name)).map(|f| module[f].ty);
    let ty = known.unwrap_or(module.function_type(Type::VOID, &[Type::I64, pointer], false));
    let function = module.declare_function(&name(marker), ty);
    let size = body.alloca_size(module, alloca).map_or(-1, i128::from);
    let args = [module.int(Type::I64, size).into(), alloca.into()];
    let skipped = usize::from(module.signature(module[function].ty).params.len() == 1);
    Cursor::new(module, body, place).call_function(function, &args[skipped..], "")
}

/// Adds a copy of `size` bytes.
pub(crate) fn copy_bytes(
    module: &Module,
    body: &mut Body,
    place: Place,
    [to, from]: [Value; 2],
    size: u64,
) -> Inst {
    let types = [to, from].map(|pointer| body.type_of(module, pointer));
    let [to_space, from_space] = types.map(|ty| module.address_space(ty).unwrap_or(0));
    let ty = module.function_type(Type::VOID, &[types[0], types[1], Type::I64, Type::I1], false);
    let memcpy = module.require_function(&format!("llvm.memcpy.p{to_space}.p{from_space}.i64"), ty);
    let args = [to, from, module.int(Type::I64, size.into()).into(), module.bool(false).into()];
    Cursor::new(module, body, place).call_function(memcpy, &args, "")
}

/// Declares `llvm.stacksave` and `llvm.stackrestore`.
pub(crate) fn stack_intrinsics(module: &Module) -> [Global; 2] {
    let space = module.data_layout().alloca_address_space;
    let pointer = module.ptr_type(space);
    let suffix =
        if module.release() < Release::LLVM_18 { String::new() } else { format!(".p{space}") };
    let save = module.function_type(pointer, &[], false);
    let restore = module.function_type(Type::VOID, &[pointer], false);
    [("save", save), ("restore", restore)]
        .map(|(verb, ty)| module.require_function(&format!("llvm.stack{verb}{suffix}"), ty))
}
