//! `coro-expand-awaits`: shows the coroutine what `await_suspend` does with its awaiter. LLVM has no
//! counterpart.
//!
//! The front end hides that code in a wrapper, since it may hand the coroutine to another thread. But
//! the awaiter's address then escapes, and with it the handle of a task that is its own awaiter: no
//! pass can tell that the handle which is destroyed later is still the same.
//!
//! A wrapper that only loads and stores cannot hand anything over, and is inlined:
//!
//! ```text
//! call void @llvm.coro.await.suspend.handle(ptr %task, ptr %h, ptr @wrapper)
//!
//!     =>   %child = load ptr, ptr %task
//!          store ptr %h, ptr %child.continuation
//!          call void @llvm.coro.await.suspend.handle(ptr %child, ptr %h, ptr @__coro_transfer)
//! ```
//!
//! Any other that only reads its awaiter is given a copy.

use corolit_ir::{
    Attr, AttrKind, AttrList, Body, Cursor, Error, Flags, Function, Global, GlobalData, GlobalKind,
    Inst, Intrinsic, Linkage, Module, Op, Place, Type, Value,
};

use crate::analysis::pointer_uses::{PointerUses, UseKind};
use crate::context::Context;
use crate::intrinsics::{CoroAwaitSuspend, View, as_function};
use crate::ipo::inline::inline_call;
use crate::ipo::is_exact;
use crate::target::Target;
use crate::utils::memory::{copy_bytes, mark_lifetime};

/// The most instructions of a wrapper that is inlined.
const MAX_WRAPPER: usize = 48;

/// The most bytes of an awaiter that is copied.
const MAX_AWAITER: u64 = 64;

pub(crate) fn run(
    module: &mut Module,
    coroutine: Global,
    context: &mut Context,
) -> Result<(), Error> {
    if !module.is_presplit_coroutine(coroutine) || module.function_has(coroutine, AttrKind::OptNone)
    {
        return Ok(());
    }
    module.edit_body(coroutine, |module, body| {
        // From the end, so that no instruction moves to a new block more than once.
        for call in CoroAwaitSuspend::all(module, body).into_iter().rev() {
            context.check_cancellation()?;
            let Some(wrapper) = known_wrapper(module, body, call) else { continue };
            if is_plain(module, wrapper) {
                expand(module, coroutine, body, call, wrapper);
            } else if only_reads_awaiter(module, wrapper) {
                pass_copy(module, body, call);
            }
        }
        Ok(())
    })
}

/// Whether a wrapper does nothing but return its first argument, as the coroutine to go on with.
pub(super) fn is_transfer(module: &Module, wrapper: Value) -> bool {
    let function = as_function(module, wrapper).filter(|&function| is_exact(module, function));
    function.and_then(|function| module.body(function)).is_some_and(|body| {
        let first = body.first_non_phi(body.entry());
        body.op(first) == Op::Ret && body.operands(first) == [Value::Arg(0)]
    })
}

fn known_wrapper(module: &Module, body: &Body, call: CoroAwaitSuspend) -> Option<Global> {
    let wrapper = as_function(module, call.wrapper(body))?;
    let result =
        if call.transfers_control(module, body) { Type::PTR } else { body.result_type(call.0) };
    let is_known = module[wrapper].ty == module.function_type(result, &[Type::PTR; 2], false)
        && module.body(wrapper).is_some()
        && is_exact(module, wrapper)
        && !is_transfer(module, call.wrapper(body));
    is_known.then_some(wrapper)
}

/// Whether a wrapper is small, and can neither resume its coroutine nor tell anyone that they may.
fn is_plain(module: &Module, wrapper: Global) -> bool {
    let Some(body) = module.body(wrapper) else { return false };
    let is_plain = |inst: Inst| match body.op(inst) {
        Op::Load(access) | Op::Store(access) => {
            access.ordering.is_none() && !body.flags(inst).contains(Flags::VOLATILE)
        }
        Op::Alloca(..) | Op::Fence(_) | Op::CmpXchg(..) | Op::AtomicRmw(..) | Op::VaArg => false,
        Op::Call(_) => matches!(
            body.intrinsic(module, inst),
            Some(Intrinsic::Assume | Intrinsic::Expect | Intrinsic::Memcpy)
        ),
        op => op.as_call().is_none(),
    };
    !module.function_has(wrapper, AttrKind::NoInline)
        && body.all_insts().nth(MAX_WRAPPER).is_none()
        && body.all_insts().all(is_plain)
}

fn expand(
    module: &mut Module,
    coroutine: Global,
    body: &mut Body,
    call: CoroAwaitSuspend,
    wrapper: Global,
) {
    let direct = if call.transfers_control(module, body) {
        let args = [call.awaiter(body), call.handle(body)];
        let next =
            Cursor::new(module, body, Place::Before(call.0)).call_function(wrapper, &args, "");
        let transfer = transfer_function(module);
        call.set_awaiter(body, next);
        call.set_wrapper(body, module.address_of(transfer));
        // They were the awaiter's.
        body.edit_call(call.0, |call| {
            call.attrs =
                module.edit_attributes(call.attrs, |all| all.set_param(0, Default::default()));
        });
        next
    } else {
        call.replace_with_call(module, body)
    };
    // If it cannot be inlined, the call is still what the split would have made.
    let _ = inline_call(module, coroutine, body, direct);
}

fn transfer_function(module: &mut Module) -> Global {
    const NAME: &str = "__coro_transfer";
    if let Some(known) = module.find_global(NAME)
        && is_transfer(module, module.address_of(known).into())
    {
        return known;
    }
    let mut function = Function::default();
    function.attrs = module.edit_attributes(AttrList::EMPTY, |all| {
        all.function = module.attr_set([Attr::Flag(AttrKind::NoUnwind)]);
    });
    let mut data = GlobalData::new(
        module.function_type(Type::PTR, &[Type::PTR; 2], false),
        GlobalKind::Function(function),
    );
    data.linkage = Linkage::Private;
    data.address_space = Target::of(module).program_address_space();
    let transfer = module.add_global(NAME, data);
    let mut body = Body::new(&[Type::PTR; 2]);
    let entry = body.add_block("entry", None);
    Cursor::new(module, &mut body, Place::End(entry)).ret(Some(Value::Arg(0)));
    module.set_body(transfer, body);
    transfer
}

fn only_reads_awaiter(module: &Module, wrapper: Global) -> bool {
    module.body(wrapper).is_some_and(|body| {
        let uses = PointerUses::of(module, body, Value::Arg(0));
        uses.captures(module, body).next().is_none()
            && uses.uses.iter().all(|used| used.kind == UseKind::Read)
    })
}

/// Does nothing unless the awaiter is a small local that nobody else could change during the call.
fn pass_copy(module: &mut Module, body: &mut Body, call: CoroAwaitSuspend) {
    let Value::Inst(awaiter) = call.awaiter(body) else { return };
    let Some(size) = body.alloca_size(module, awaiter).filter(|&size| size <= MAX_AWAITER) else {
        return;
    };
    let uses = PointerUses::of(module, body, awaiter);
    if uses.captures(module, body).any(|capture| capture != call.0) {
        return;
    }
    let copy = body.duplicate(awaiter);
    body.place(copy, Place::Start(body.entry()));
    mark_lifetime(module, body, Place::Before(call.0), Intrinsic::LifetimeStart, copy);
    copy_bytes(module, body, Place::Before(call.0), [copy.into(), awaiter.into()], size);
    call.set_awaiter(body, copy);
    body.edit_call(call.0, |call| {
        call.attrs = module.edit_attributes(call.attrs, |all| {
            if !module.has_attr(all.param(0), AttrKind::Captures) {
                all.set_param(
                    0,
                    module.with_attrs(all.param(0), [Attr::Flag(AttrKind::NoCapture)]),
                );
            }
        });
    });
}
