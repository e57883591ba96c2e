//! Typed views of the calls of `llvm.coro.*` and `llvm.lifetime.*`, as in LLVM's `CoroInstr.h`.
//!
//! A view is the call's id and nothing else, so it stays good while the operands change. The
//! verifier has checked the number and the types of the arguments.

use corolit_ir::{
    Align, AttrSet, Block, Body, Const, Global, Inst, Intrinsic, Module, Op, Place, Type, Value,
};
use smallvec::SmallVec;

/// Defines a view of some intrinsics, with a getter for each argument by its position, and
/// optionally a setter.
macro_rules! view {
    ($(#[$meta:meta])* $name:ident for $($intrinsic:ident)|+ {
        $($(#[$arg_meta:meta])* $position:literal => $get:ident $(/ $set:ident)?),* $(,)?
    }) => {
        $(#[$meta])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub(crate) struct $name(pub Inst);

        impl View for $name {
            const INTRINSICS: &[Intrinsic] = &[$(Intrinsic::$intrinsic),+];

            fn new_unchecked(call: Inst) -> Self {
                Self(call)
            }
        }

        impl From<$name> for Value {
            fn from(view: $name) -> Self {
                view.0.into()
            }
        }

        impl $name {$(
            $(#[$arg_meta])*
            pub fn $get(self, body: &Body) -> Value {
                body.call_args(self.0)[$position]
            }

            $(pub fn $set(self, body: &mut Body, value: impl Into<Value>) {
                set_argument(body, self.0, $position, value);
            })?
        )*}
    };
}

/// How to find the calls that a view is for.
pub(crate) trait View: Copy {
    const INTRINSICS: &[Intrinsic];

    fn new_unchecked(call: Inst) -> Self;

    /// The view of a value, if it is such a call.
    fn of(module: &Module, body: &Body, value: impl Into<Value>) -> Option<Self> {
        let call = value.into().as_inst()?;
        let intrinsic = body.intrinsic(module, call)?;
        Self::INTRINSICS.contains(&intrinsic).then(|| Self::new_unchecked(call))
    }

    /// Each such call in a body, in order.
    fn all(module: &Module, body: &Body) -> Vec<Self> {
        if !Self::INTRINSICS.iter().any(|&intrinsic| module.may_call(intrinsic)) {
            return Vec::new();
        }
        body.all_insts().filter_map(|inst| Self::of(module, body, inst)).collect()
    }
}

view! {
    /// Identifies a switch-resumed coroutine, or one start of it where its ramp was inlined.
    CoroId for CoroId {
        0 => align,
        1 => promise / set_promise,
        2 => coroutine / set_coroutine,
        /// Null until the split, and then the table of the resume, destroy and cleanup functions.
        3 => parts / set_parts,
    }
}

impl CoroId {
    pub fn is_presplit(self, module: &Module, body: &Body) -> bool {
        module.as_global(self.parts(body)).is_none()
    }

    /// What the frame's memory is aligned to. `None` if it is as aligned as the frame needs.
    pub fn promised_align(self, module: &Module, body: &Body) -> Option<Align> {
        as_align(module, self.align(body))
    }

    pub fn promise_alloca(self, module: &Module, body: &Body) -> Option<Inst> {
        let promise = body.strip_pointer_casts(module, self.promise(body)).as_inst()?;
        matches!(body.op(promise), Op::Alloca(..)).then_some(promise)
    }
}

view! {
    /// Identifies a returned-continuation coroutine.
    CoroIdRetcon for CoroIdRetcon | CoroIdRetconOnce {
        0 => buffer_size,
        1 => buffer_align,
        2 => buffer,
        /// A function with the type, the convention and the attributes of every continuation.
        3 => prototype,
        4 => allocator,
        5 => deallocator,
    }
}

view! {
    /// Identifies an async coroutine.
    CoroIdAsync for CoroIdAsync {
        /// The bytes of the context that come before the frame.
        0 => header_size,
        1 => context_align,
        /// Which parameter of the coroutine is the context.
        2 => context_position,
        /// The global from which callers read how large a context must be.
        3 => function_pointer,
    }
}

/// The contents of the global that describes an async function to its callers.
pub(crate) struct AsyncFunctionPointer {
    ty: Type,
    function: Const,
    pub context_size: Const,
}

impl AsyncFunctionPointer {
    /// `None` unless it has the usual form.
    pub fn of(module: &Module, global: Global) -> Option<Self> {
        let contents = module[global].operands().next()?;
        let ty = module.const_type(contents);
        let function = module.const_element(contents, 0)?;
        let context_size = module.const_element(contents, 1)?;
        let has_size = module.int_bits(module.const_type(context_size)).is_some();
        (has_size && module.element_count(ty) == Some(2)).then_some(Self {
            ty,
            function,
            context_size,
        })
    }

    pub fn with_context_size(&self, module: &Module, size: Const) -> Const {
        module.aggregate(self.ty, &[self.function, size])
    }
}

view! {
    /// Makes the frame in `memory`. Its result is the handle, which is the frame's address.
    CoroBegin for CoroBegin { 0 => id, 1 => memory / set_memory }
}

view! {
    /// Gives the memory to deallocate, or null if the frame was not allocated.
    CoroFree for CoroFree { 0 => id, 1 => handle }
}

view! {
    /// A suspend of a switch-resumed coroutine. Its result is a [`SuspendResult`].
    CoroSuspend for CoroSuspend { 0 => save_token / set_save_token, 1 => final_flag }
}

impl CoroSuspend {
    pub fn is_final(self, module: &Module, body: &Body) -> bool {
        !module.is_zero(self.final_flag(body))
    }

    /// Its `coro.save`, from which on the coroutine counts as suspended.
    pub fn save(self, module: &Module, body: &Body) -> Option<Inst> {
        let save = self.save_token(body).as_inst()?;
        (body.intrinsic(module, save) == Some(Intrinsic::CoroSave)).then_some(save)
    }
}

/// Why control goes on after a `coro.suspend`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum SuspendResult {
    /// To return to whoever called or resumed the coroutine.
    Suspended = -1,
    Resumed = 0,
    Destroyed = 1,
}

/// Where control goes for each [`SuspendResult`].
#[derive(Clone, Copy)]
pub(crate) struct SuspendTargets {
    pub suspended: Block,
    pub resumed: Block,
    pub destroyed: Block,
}

view! {
    /// A suspend of an async coroutine. The arguments after these are a [`TailCall`].
    CoroSuspendAsync for CoroSuspendAsync {
        0 => positions,
        /// The `coro.async.resume` that stands for the continuation.
        1 => resume_function,
        /// A function from the context that the continuation receives to the coroutine's own.
        2 => projection,
    }
}

impl CoroSuspendAsync {
    /// Which parameter of the continuation is the context.
    pub fn context_position(self, module: &Module, body: &Body) -> usize {
        module.as_u64(self.positions(body)).unwrap_or(0) as usize & 0xFF
    }

    /// Which is `swiftself`, or 0 for none.
    pub fn self_position(self, module: &Module, body: &Body) -> usize {
        module.as_u64(self.positions(body)).unwrap_or(0) as usize >> 8
    }

    pub fn tail_call(self, module: &Module, body: &Body) -> Option<TailCall> {
        TailCall::from_arguments(module, body, &body.call_args(self.0)[3..])
    }
}

view! {
    /// Where a resumed coroutine returns or unwinds to its caller. The ramp goes on past it.
    CoroEnd for CoroEnd | CoroEndAsync { 1 => unwind_flag }
}

impl CoroEnd {
    /// Whether it lies on the path of an exception.
    pub fn is_unwind(self, module: &Module, body: &Body) -> bool {
        !module.is_zero(self.unwind_flag(body))
    }

    /// The pad of the funclet that it is in.
    pub fn funclet(self, module: &Module, body: &Body) -> Option<Value> {
        let (_, operands) =
            body.call_bundles(module, self.0).find(|(tag, _)| *tag == b"funclet")?;
        operands.first().copied()
    }

    /// The `coro.end.results` that lists what a `retcon.once` continuation returns.
    pub fn results(self, body: &Body) -> Option<Inst> {
        body.call_args(self.0).get(2)?.as_inst()
    }

    /// Whether it is a `coro.end.async` that names a function to go on with.
    pub fn has_tail_call(self, module: &Module, body: &Body) -> bool {
        body.intrinsic(module, self.0) == Some(Intrinsic::CoroEndAsync)
            && body.call_args(self.0).len() > 2
    }

    pub fn tail_call(self, module: &Module, body: &Body) -> Option<TailCall> {
        TailCall::from_arguments(module, body, &body.call_args(self.0)[2..])
    }
}

/// The call with which an async coroutine leaves, as a suspend or an end lists it.
pub(crate) struct TailCall {
    pub callee: Global,
    pub args: Vec<Value>,
}

impl TailCall {
    /// `None` unless the first is a function that takes the others.
    fn from_arguments(module: &Module, body: &Body, listed: &[Value]) -> Option<Self> {
        let (&callee, args) = listed.split_first()?;
        let callee = as_function(module, callee)?;
        let params = &module.signature(module[callee].ty).params;
        let args = args.get(..params.len())?;
        let fits =
            args.iter().zip(params.iter()).all(|(&arg, &ty)| body.type_of(module, arg) == ty);
        fits.then(|| Self { callee, args: args.to_vec() })
    }
}

view! {
    /// Calls `wrapper(awaiter, handle)`, and for `.handle` resumes the coroutine that it returns.
    CoroAwaitSuspend for CoroAwaitSuspendVoid | CoroAwaitSuspendBool | CoroAwaitSuspendHandle {
        0 => awaiter / set_awaiter,
        1 => handle,
        2 => wrapper / set_wrapper,
    }
}

impl CoroAwaitSuspend {
    pub fn transfers_control(self, module: &Module, body: &Body) -> bool {
        body.intrinsic(module, self.0) == Some(Intrinsic::CoroAwaitSuspendHandle)
    }

    /// Replaces it with the call of its wrapper. For `.handle`, nothing resumes the result yet.
    pub fn replace_with_call(self, module: &Module, body: &mut Body) -> Inst {
        let result =
            if self.transfers_control(module, body) { Type::PTR } else { body.result_type(self.0) };
        // Any bundles, and the targets of an `invoke`, follow the arguments.
        let rest = &body.operands(self.0)[1 + body.call_args(self.0).len()..];
        let operands =
            [&[self.wrapper(body), self.awaiter(body), self.handle(body)], rest].concat();
        let call = body.create(body.op(self.0), result, &operands);
        body.edit_call(call, |call| {
            call.ty = module.function_type(result, &[Type::PTR; 2], false);
            call.arg_count = 2;
            call.attrs =
                module.edit_attributes(call.attrs, |all| all.set_param(2, AttrSet::default()));
        });
        body.place(call, Place::Before(self.0));
        body.set_location(call, body.location(self.0));
        body.replace(self.0, call);
        call
    }
}

view! {
    /// An operation on the handle of any switch-resumed coroutine.
    HandleOperation for CoroResume | CoroDestroy | CoroDone | CoroDead { 0 => handle }
}

view! {
    /// The resume or the destroy function of a handle. `coro-early` makes these.
    CoroSubfnAddr for CoroSubfnAddr { 0 => handle, 1 => index }
}

impl CoroSubfnAddr {
    pub fn subfn(self, module: &Module, body: &Body) -> Option<Subfn> {
        match module.as_u64(self.index(body))? {
            0 => Some(Subfn::Resume),
            1 => Some(Subfn::Destroy),
            _ => None,
        }
    }
}

/// The functions that a switch-resumed frame starts with, by their indices.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Subfn {
    Resume = 0,
    Destroy = 1,
}

view! {
    /// Goes from a handle to its promise, or back.
    CoroPromise for CoroPromise { 0 => pointer, 1 => align, 2 => goes_to_handle }
}

view! {
    /// Gets memory of run-time size, which `coro.alloca.get` and `.free` name by its token.
    CoroAllocaAlloc for CoroAllocaAlloc { 0 => size, 1 => align }
}

view! {
    /// Keeps a coroutine from being inlined until it is split.
    CoroPrepare for CoroPrepareRetcon | CoroPrepareAsync { 0 => function }
}

view! {
    /// Gives one async function pointer the context size of another.
    CoroAsyncSizeReplace for CoroAsyncSizeReplace { 0 => target, 1 => source }
}

view! {
    /// The start or the end of an alloca's life. Until LLVM 22, a size comes before the pointer.
    LifetimeMarker for LifetimeStart | LifetimeEnd {}
}

impl LifetimeMarker {
    pub fn pointer(self, body: &Body) -> Option<Value> {
        body.call_args(self.0).last().copied()
    }

    pub fn set_pointer(self, body: &mut Body, pointer: Value) {
        set_argument(body, self.0, body.call_args(self.0).len() - 1, pointer);
    }
}

fn set_argument(body: &mut Body, call: Inst, position: usize, value: impl Into<Value>) {
    // The callee is the first operand.
    body.set_operand(call, position + 1, value);
}

/// An argument that is a constant power of two.
pub(crate) fn as_align(module: &Module, value: Value) -> Option<Align> {
    Align::new(module.as_u64(value)?)
}

/// An argument that names a function.
pub(crate) fn as_function(module: &Module, value: Value) -> Option<Global> {
    module.as_global(value).filter(|&global| module.as_function(global).is_some())
}

/// Whether a value is the id of a coroutine that is not split yet, and not of an inlined ramp.
pub(crate) fn is_presplit_id(module: &Module, body: &Body, value: impl Into<Value>) -> bool {
    let Value::Inst(id) = value.into() else { return false };
    match body.intrinsic(module, id) {
        Some(Intrinsic::CoroId) => CoroId(id).is_presplit(module, body),
        Some(Intrinsic::CoroIdRetcon | Intrinsic::CoroIdRetconOnce | Intrinsic::CoroIdAsync) => {
            true
        }
        _ => false,
    }
}

/// Calls of intrinsics, in the order of the body.
pub(crate) type IntrinsicCalls = SmallVec<[(Inst, Intrinsic); 32]>;

pub(crate) fn intrinsic_calls(module: &Module, body: &Body) -> IntrinsicCalls {
    let mut calls = IntrinsicCalls::new();
    for inst in body.all_insts() {
        if let Some(intrinsic) = body.intrinsic(module, inst) {
            calls.push((inst, intrinsic));
        }
    }
    calls
}

/// The calls of one intrinsic, in order.
pub(crate) fn calls_of(module: &Module, body: &Body, intrinsic: Intrinsic) -> Vec<Inst> {
    if !module.may_call(intrinsic) {
        return Vec::new();
    }
    body.all_insts().filter(|&inst| body.intrinsic(module, inst) == Some(intrinsic)).collect()
}

/// The calls of one intrinsic that take `token`.
pub(crate) fn users_of(module: &Module, body: &Body, token: Inst, wanted: Intrinsic) -> Vec<Inst> {
    body.users(token).filter(|&user| body.intrinsic(module, user) == Some(wanted)).collect()
}
