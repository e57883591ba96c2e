//! The intrinsics that are known by name, and the one table of what they may do.

use crate::{AttrKind, MemoryEffects, ModRef};

keywords! {
    /// An intrinsic, by its name without `llvm.` and without the suffixes for its types.
    Intrinsic {
        CoroAlign = "coro.align", CoroAlloc = "coro.alloc", CoroAllocaAlloc = "coro.alloca.alloc",
        CoroAllocaFree = "coro.alloca.free", CoroAllocaGet = "coro.alloca.get",
        CoroAsyncContextAlloc = "coro.async.context.alloc",
        CoroAsyncContextDealloc = "coro.async.context.dealloc",
        CoroAsyncResume = "coro.async.resume", CoroAsyncSizeReplace = "coro.async.size.replace",
        CoroAwaitSuspendBool = "coro.await.suspend.bool",
        CoroAwaitSuspendHandle = "coro.await.suspend.handle",
        CoroAwaitSuspendVoid = "coro.await.suspend.void", CoroBegin = "coro.begin",
        CoroBeginCustomAbi = "coro.begin.custom.abi", CoroDead = "coro.dead",
        CoroDestroy = "coro.destroy",
        CoroDone = "coro.done", CoroEnd = "coro.end", CoroEndAsync = "coro.end.async",
        CoroEndResults = "coro.end.results", CoroFrame = "coro.frame", CoroFree = "coro.free",
        CoroId = "coro.id", CoroIdAsync = "coro.id.async", CoroIdRetcon = "coro.id.retcon",
        CoroIdRetconOnce = "coro.id.retcon.once", CoroIsInRamp = "coro.is_in_ramp",
        CoroNoop = "coro.noop", CoroPrepareAsync = "coro.prepare.async",
        CoroPrepareRetcon = "coro.prepare.retcon", CoroPromise = "coro.promise",
        CoroResume = "coro.resume", CoroSave = "coro.save", CoroSize = "coro.size",
        CoroSubfnAddr = "coro.subfn.addr", CoroSuspend = "coro.suspend",
        CoroSuspendAsync = "coro.suspend.async", CoroSuspendRetcon = "coro.suspend.retcon",

        Assume = "assume", DbgAddr = "dbg.addr", DbgAssign = "dbg.assign",
        DbgDeclare = "dbg.declare", DbgLabel = "dbg.label", DbgValue = "dbg.value",
        DoNothing = "donothing", EhTypeIdFor = "eh.typeid.for", Expect = "expect",
        FakeUse = "fake.use", InvariantEnd = "invariant.end", InvariantStart = "invariant.start",
        IsConstant = "is.constant", LifetimeEnd = "lifetime.end", LifetimeStart = "lifetime.start",
        Memcpy = "memcpy", Memmove = "memmove", Memset = "memset",
        NoAliasScopeDecl = "experimental.noalias.scope.decl", ObjectSize = "objectsize",
        StackRestore = "stackrestore", StackSave = "stacksave",
        ThreadLocalAddress = "threadlocal.address", Trap = "trap", VaStart = "va_start",

        Deoptimize = "experimental.deoptimize", GcStatepoint = "experimental.gc.statepoint",
        Guard = "experimental.guard", Patchpoint = "experimental.patchpoint",
        WasmRethrow = "wasm.rethrow", WasmThrow = "wasm.throw",
    }
}

/// The function attributes that LLVM gives an intrinsic, whatever its declaration says.
pub(crate) struct Properties {
    pub flags: &'static [AttrKind],
    pub memory: MemoryEffects,
}

impl Intrinsic {
    /// The intrinsic that a function of this name is.
    pub(crate) fn from_name(name: &[u8]) -> Option<Self> {
        let name = name.strip_prefix(b"llvm.")?;
        let mut stem = name;
        loop {
            if let Some(intrinsic) = Self::from_keyword(stem) {
                return intrinsic.takes_suffix(&name[stem.len()..]).then_some(intrinsic);
            }
            stem = &stem[..memchr::memrchr(b'.', stem)?];
        }
    }

    /// Whether `suffix` selects an overload. Otherwise it makes the name of another intrinsic.
    fn takes_suffix(self, suffix: &[u8]) -> bool {
        use Intrinsic::*;
        match (self, suffix) {
            (_, [] | [b'.', b'i' | b'p', b'0'..=b'9', ..]) => true,
            (CoroSuspendAsync | CoroSuspendRetcon, _) => true,
            (Memcpy | Memmove | Memset, _) => suffix.starts_with(b".inline"),
            _ => !self.is_coroutine(),
        }
    }

    #[inline]
    pub(crate) fn properties(self) -> Properties {
        use AttrKind::{Cold, Convergent, NoCallback, NoFree, NoMerge, NoReturn};
        use AttrKind::{NoSync, NoUnwind, Speculatable, WillReturn};
        use Intrinsic::*;
        const LEAF: &[AttrKind] = &[NoCallback, NoFree, NoSync, NoUnwind, WillReturn];
        const PURE: &[AttrKind] = &[NoCallback, NoFree, NoSync, NoUnwind, Speculatable, WillReturn];
        const QUERY: &[AttrKind] = &[Convergent, NoCallback, NoFree, NoSync, NoUnwind, WillReturn];
        const COPY: &[AttrKind] = &[NoCallback, NoFree, NoUnwind, WillReturn];
        let (none, any) = (MemoryEffects::NONE, MemoryEffects::ANY);
        let (arguments, inaccessible) =
            (MemoryEffects::on_arguments, MemoryEffects::on_inaccessible);

        let (flags, memory): (&[AttrKind], _) = match self {
            CoroAwaitSuspendBool | CoroAwaitSuspendHandle | CoroAwaitSuspendVoid => (&[], any),
            CoroDestroy | CoroResume => (&[], any),
            CoroAlign | CoroDead | CoroFrame | CoroIsInRamp | CoroNoop => (&[NoUnwind], none),
            CoroPrepareAsync | CoroPrepareRetcon | CoroPromise | CoroSize => (&[NoUnwind], none),
            CoroId | CoroSubfnAddr => (LEAF, arguments(ModRef::READ)),
            CoroFree => (&[NoUnwind], arguments(ModRef::READ)),
            CoroDone => (&[NoUnwind], arguments(ModRef::all())),
            CoroAsyncResume | CoroSave | CoroSuspendAsync => (&[NoMerge, NoUnwind], any),
            CoroAlloc | CoroBegin | CoroBeginCustomAbi | CoroSuspend => (&[NoUnwind], any),
            CoroAllocaAlloc | CoroAllocaFree | CoroAllocaGet => (&[NoUnwind], any),
            CoroAsyncContextAlloc | CoroAsyncContextDealloc => (&[NoUnwind], any),
            CoroAsyncSizeReplace | CoroEnd | CoroEndAsync | CoroEndResults => (&[NoUnwind], any),
            CoroIdAsync | CoroIdRetcon | CoroIdRetconOnce | CoroSuspendRetcon => (&[NoUnwind], any),

            Assume => (LEAF, inaccessible(ModRef::WRITE)),
            DbgAddr | DbgAssign | DbgDeclare | DbgLabel | DbgValue => (PURE, none),
            ObjectSize | ThreadLocalAddress => (PURE, none),
            DoNothing | Expect => (LEAF, none),
            EhTypeIdFor => (&[NoUnwind], none),
            FakeUse | NoAliasScopeDecl => (LEAF, inaccessible(ModRef::all())),
            InvariantEnd | InvariantStart => (LEAF, arguments(ModRef::all())),
            IsConstant => (QUERY, none),
            LifetimeEnd | LifetimeStart => (LEAF, arguments(ModRef::all())),
            Memcpy | Memmove => (COPY, arguments(ModRef::all())),
            Memset => (COPY, arguments(ModRef::WRITE)),
            StackRestore | StackSave | VaStart => (LEAF, any),
            Trap => (&[Cold, NoReturn, NoUnwind], inaccessible(ModRef::WRITE)),

            Deoptimize | GcStatepoint | Guard | Patchpoint => (&[], any),
            WasmRethrow | WasmThrow => (&[NoReturn], any),
        };
        Properties { flags, memory }
    }

    /// Whether an exception may come out of it.
    pub fn may_throw(self) -> bool {
        !self.properties().flags.contains(&AttrKind::NoUnwind)
    }

    /// Whether control is sure to go on after it.
    pub fn will_return(self) -> bool {
        self == Self::EhTypeIdFor || self.properties().flags.contains(&AttrKind::WillReturn)
    }

    /// Whether it keeps no copy of any pointer that it is given.
    pub(crate) fn captures_nothing(self) -> bool {
        use Intrinsic::*;
        matches!(self, CoroDead | CoroDone | CoroSubfnAddr | InvariantEnd | InvariantStart)
            || matches!(self, LifetimeEnd | LifetimeStart | Memcpy | Memmove | Memset | ObjectSize)
    }

    /// Whether it is one of `llvm.coro.*`.
    pub fn is_coroutine(self) -> bool {
        self <= Self::CoroSuspendRetcon
    }

    /// Whether it is a suspend point, of any ABI.
    pub fn is_suspend(self) -> bool {
        matches!(self, Self::CoroSuspend | Self::CoroSuspendAsync | Self::CoroSuspendRetcon)
    }

    /// Whether it is `llvm.lifetime.start` or `llvm.lifetime.end`. The pointer comes last.
    pub fn is_lifetime_marker(self) -> bool {
        matches!(self, Self::LifetimeStart | Self::LifetimeEnd)
    }
}
