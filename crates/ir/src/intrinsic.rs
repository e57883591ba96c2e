//! The intrinsics that are known by name.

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
        CoroBeginCustomAbi = "coro.begin.custom.abi", CoroDestroy = "coro.destroy",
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
    }
}

impl Intrinsic {
    /// The intrinsic with the longest name that leads `name`, up to a dot.
    pub(crate) fn from_name(name: &[u8]) -> Option<Self> {
        let mut name = name.strip_prefix(b"llvm.")?;
        loop {
            if let Some(intrinsic) = Self::from_keyword(name) {
                return Some(intrinsic);
            }
            name = &name[..memchr::memrchr(b'.', name)?];
        }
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
