//! The intrinsics that make a function a coroutine, found and validated.

use corolit_ir::{Body, Error, Global, Inst, Intrinsic, Module, Op, Value};
use smallvec::SmallVec;

/// One suspend point.
#[derive(Clone, Copy)]
pub(super) struct Suspend {
    pub inst: Inst,
    /// From here on the coroutine may be resumed or destroyed. The suspend itself, if it has no save.
    pub save: Inst,
    pub is_final: bool,
}

pub(super) struct Shape {
    pub function: Global,
    pub id: Inst,
    /// Which `llvm.coro.id*` it is, and so which ABI.
    pub kind: Intrinsic,
    pub begins: Vec<Inst>,
    /// The final one comes last.
    pub suspends: Vec<Suspend>,
    pub ends: Vec<Inst>,
}

pub(super) type Calls = SmallVec<[(Inst, Intrinsic); 32]>;

/// The calls of any intrinsic, in order.
pub(super) fn intrinsic_calls(module: &Module, body: &Body) -> Calls {
    let mut calls = Calls::new();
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

/// The calls of one intrinsic that take `id` as their token.
pub(crate) fn users_of(module: &Module, body: &Body, id: Inst, intrinsic: Intrinsic) -> Vec<Inst> {
    body.users(id).filter(|&user| body.intrinsic(module, user) == Some(intrinsic)).collect()
}

/// Whether an id is of a coroutine that is not split yet, and not of a ramp that was inlined.
pub(super) fn is_presplit_id(module: &Module, body: &Body, inst: Inst) -> bool {
    use Intrinsic::*;
    match body.intrinsic(module, inst) {
        Some(CoroId) => {
            body.call_args(inst).get(3).is_some_and(|&parts| module.as_global(parts).is_none())
        }
        Some(CoroIdRetcon | CoroIdRetconOnce | CoroIdAsync) => true,
        _ => false,
    }
}

/// Whether a `coro.end` lies on the path of an exception.
pub(super) fn is_unwind_end(module: &Module, body: &Body, end: Inst) -> bool {
    !module.is_zero(body.call_args(end)[1])
}

/// The calls of `llvm.coro.*`, in order. Fails on one that the passes could not take apart.
pub(super) fn checked_calls(
    module: &Module,
    function: Global,
    body: &Body,
) -> Result<Calls, Error> {
    use Intrinsic::*;
    let is_coroutine_intrinsic = |constant| {
        let intrinsic = module.as_global(constant).and_then(|global| module.intrinsic(global));
        intrinsic.is_some_and(Intrinsic::is_coroutine)
    };
    if !body.constant_operands().any(is_coroutine_intrinsic) {
        return Ok(Calls::new());
    }
    let mut calls = intrinsic_calls(module, body);
    calls.retain(|(_, intrinsic)| intrinsic.is_coroutine());
    for &(inst, intrinsic) in &calls {
        // One letter an argument: a pointer, a token, a constant integer or any integer.
        let expected = match intrinsic {
            CoroId => "cppp",
            CoroIdRetcon | CoroIdRetconOnce => "ccpppp",
            CoroIdAsync => "cccp",
            CoroBegin | CoroFree => "tp",
            CoroSuspend => "tc",
            CoroSuspendAsync => "cppp",
            CoroEnd | CoroEndAsync | CoroSubfnAddr => "pc",
            CoroPromise => "pcc",
            CoroAllocaAlloc => "ic",
            CoroAlloc | CoroAllocaGet | CoroAllocaFree => "t",
            CoroAwaitSuspendBool | CoroAwaitSuspendHandle | CoroAwaitSuspendVoid => "ppp",
            CoroAsyncSizeReplace => "pp",
            CoroResume | CoroDestroy | CoroDone | CoroPrepareAsync | CoroPrepareRetcon => "p",
            _ => "",
        };
        let fits = |(letter, &arg): (u8, &Value)| match (letter, body.type_of(module, arg)) {
            (b'p', ty) => module.is_pointer(ty),
            (b't', ty) => ty == corolit_ir::Type::TOKEN,
            (b'c', _) => module.as_u64(arg).is_some(),
            (_, ty) => module.int_bits(ty).is_some(),
        };
        let args = body.call_args(inst);
        let cause = if args.len() < expected.len() || !expected.bytes().zip(args).all(fits) {
            "the arguments do not fit this intrinsic"
        } else if intrinsic == CoroBeginCustomAbi {
            "custom coroutine ABIs are not supported"
        } else if !matches!(body.op(inst), Op::Call(_)) && !is_invokable(intrinsic) {
            "this intrinsic can only be called, not invoked"
        } else {
            continue;
        };
        return Err(module.error_at(function, body, inst, cause));
    }
    Ok(calls)
}

fn is_invokable(intrinsic: Intrinsic) -> bool {
    use Intrinsic::*;
    matches!(
        intrinsic,
        CoroResume
            | CoroDestroy
            | CoroAwaitSuspendBool
            | CoroAwaitSuspendHandle
            | CoroAwaitSuspendVoid
    )
}

impl Shape {
    /// `None` if nothing is left of the coroutine, as when its `coro.begin` was unreachable.
    pub fn find(
        module: &Module,
        function: Global,
        body: &Body,
        calls: &Calls,
    ) -> Result<Option<Self>, Error> {
        use Intrinsic::*;
        let fail = |inst, cause| Err(module.error_at(function, body, inst, cause));
        let (mut id, mut begins, mut suspends, mut ends) =
            (None, Vec::new(), Vec::new(), Vec::new());
        for &(inst, intrinsic) in calls {
            match intrinsic {
                CoroBegin => {
                    let own = body.call_args(inst)[0]
                        .as_inst()
                        .filter(|&id| is_presplit_id(module, body, id));
                    let Some(own) = own else { continue };
                    if *id.get_or_insert(own) != own {
                        return fail(
                            inst,
                            "a function can be only one coroutine, but this begins a second",
                        );
                    }
                    begins.push(inst);
                }
                CoroSuspend => {
                    let args = body.call_args(inst);
                    let save = args[0]
                        .as_inst()
                        .filter(|&save| body.intrinsic(module, save) == Some(CoroSave));
                    if save.is_some_and(|save| body.uses(save).count() > 1) {
                        return fail(inst, "a coro.save can belong to only one suspend");
                    }
                    suspends.push(Suspend {
                        inst,
                        save: save.unwrap_or(inst),
                        is_final: !module.is_zero(args[1]),
                    });
                }
                CoroSuspendRetcon | CoroSuspendAsync => {
                    suspends.push(Suspend { inst, save: inst, is_final: false })
                }
                CoroEnd | CoroEndAsync => ends.push(inst),
                _ => {}
            }
        }
        let Some(id) = id else {
            return match suspends.first() {
                Some(suspend) => fail(suspend.inst, "a suspend needs a coro.id and a coro.begin"),
                None => Ok(None),
            };
        };
        let kind = body.intrinsic(module, id).expect("an id is an intrinsic");
        let own_suspend = match kind {
            CoroId => CoroSuspend,
            CoroIdAsync => CoroSuspendAsync,
            _ => CoroSuspendRetcon,
        };
        if let Some(other) =
            suspends.iter().find(|s| body.intrinsic(module, s.inst) != Some(own_suspend))
        {
            return fail(other.inst, "this suspend is of another ABI than the coroutine's id");
        }
        let mut finals = (0..suspends.len()).filter(|&index| suspends[index].is_final);
        match (finals.next(), finals.next(), suspends.len()) {
            (_, Some(second), _) => {
                return fail(suspends[second].inst, "a coroutine can have only one final suspend");
            }
            (Some(only), None, count) => suspends.swap(only, count - 1),
            _ => {}
        }
        Ok(Some(Self { function, id, kind, begins, suspends, ends }))
    }

    /// The `coro.begin` of a normalized coroutine, which stands for the frame's address.
    pub fn begin(&self) -> Inst {
        self.begins[0]
    }

    /// The calls after which the frame may be gone.
    pub fn releases(&self, module: &Module, body: &Body) -> Vec<Inst> {
        [users_of(module, body, self.id, Intrinsic::CoroFree), self.ends.clone()].concat()
    }

    pub fn is_switch(&self) -> bool {
        self.kind == Intrinsic::CoroId
    }

    /// The alloca of a switch-resumed coroutine's promise.
    pub fn promise(&self, module: &Module, body: &Body) -> Option<Inst> {
        let promise = body.strip_pointer_casts(module, body.call_args(self.id)[1]).as_inst();
        promise.filter(|&alloca| self.is_switch() && matches!(body.op(alloca), Op::Alloca(..)))
    }
}
