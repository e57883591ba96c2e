//! The beginning, the suspends and the end of a coroutine, in each ABI.

use super::memory::COPY;
use super::{Abi, Coroutine, Function, Inner};

/// What a coroutine may still touch once its frame is gone.
struct LastWords {
    /// Into locals other than the promise, and never loaded from memory.
    pointers: Vec<String>,
    /// A local whose lifetime has yet to end.
    marked: Option<String>,
}

impl Function<'_> {
    pub(super) fn coroutine(mut self, own: Coroutine) -> (String, String) {
        self.own = Some(own);
        let name = format!("@co{}", own.index);
        let last_words = self.ramp(own, &name);
        let at_end = self.scope.clone();
        self.body(own);
        self.scope = at_end;
        self.end(own, last_words);

        let (result, first) = match own.abi {
            Abi::Switch => ("ptr", "ptr %finished"),
            Abi::Retcon | Abi::Once => ("{ ptr, i32 }", "ptr %buffer"),
            Abi::Async => ("swifttailcc void", "ptr swiftasync %context"),
        };
        let copy = if own.takes_copy { format!(", {COPY} %copy") } else { String::new() };
        let error = if own.reports_errors { ", ptr swifterror %error" } else { "" };
        let inner = if own.inner.is_some() { Inner::PARAMETERS } else { "" };
        let inlining = self.choices.pick(&["", "", " noinline"]);
        let rest =
            format!("({first}, i32 %a, i32 %b{copy}{inner}{error}) presplitcoroutine{inlining}");
        let (name, mut text) = self.finish(result, &name, &rest);
        if own.abi == Abi::Async {
            text += &format!("{name}.info = global <{{ i32, i32 }}> <{{ i32 0, i32 16 }}>\n");
        }
        (name, text)
    }

    /// The code around `coro.begin`, up to where the coroutine may first suspend.
    fn ramp(&mut self, own: Coroutine, name: &str) -> LastWords {
        if own.takes_copy {
            self.adopt("%copy");
        }
        if own.reports_errors {
            self.scope.error_slots.push("%error".to_owned());
        }
        let marked = self.choices.one_in(3).then(|| self.marked_local());
        for _ in 0..=self.choices.below(3) {
            self.local();
        }
        while self.choices.one_in(3) {
            self.alias();
        }
        let last_words = LastWords { pointers: self.scope.pointers.clone(), marked };

        let promise = (own.abi == Abi::Switch).then(|| self.promise(own.promise_align));
        let (early, late) =
            if self.choices.one_in(2) { (&promise, &None) } else { (&None, &promise) };
        early.iter().for_each(|promise| self.adopt(promise));
        if self.choices.one_in(16) {
            self.stash();
        }
        self.scope.awaits_frame = true;
        self.section();
        self.begin(own, name, promise.as_deref());
        (self.scope.awaits_frame, self.scope.has_early_copy) = (false, true);
        late.iter().for_each(|promise| self.adopt(promise));
        self.section();
        // What escaped before the frame existed points at the stack.
        self.withdraw();
        self.scope.has_early_copy = false;
        last_words
    }

    fn body(&mut self, own: Coroutine) {
        if let Some(count) = own.exact_suspends {
            for _ in 0..count {
                self.suspend_switched("none", false);
                self.section();
            }
            self.jump("%cleanup");
            return;
        }
        if own.throws {
            self.suspend_switched("none", false);
            self.section();
            self.use_variable();
        }
        let at_start = self.scope.clone();
        self.scope.may_suspend = own.abi != Abi::Once;
        self.section();
        if own.abi == Abi::Once || !self.choices.one_in(8) {
            self.suspend();
        }
        self.section();
        self.use_stashed();
        for pointer in self.scope.pointers.clone() {
            if self.choices.one_in(2) {
                emit!(self, "call void @bump(ptr {pointer})");
            }
        }
        if own.throws {
            self.last_exception();
            // An exception leads to the final suspend too, past what has been defined since.
            self.scope = at_start;
        }
        if own.waits_at_end {
            self.suspend_switched("none", true);
            self.add("unreachable");
        } else {
            self.jump("%cleanup");
        }
    }

    /// Lets an exception skip the last of the body, or all ways to the final suspend.
    fn last_exception(&mut self) {
        let is_certain = self.choices.one_in(4);
        let call = if is_certain { "i32 @throw()".to_owned() } else { self.throwing_call() };
        self.let_exception_escape(&call);
        if is_certain && self.choices.one_in(2) {
            self.add("unreachable");
            let dead = self.name("dead");
            return self.start(&dead);
        }
        self.use_variable();
        self.section();
    }

    fn promise(&mut self, align: usize) -> String {
        let promise = self.alloca("promise", "[4 x i32]", align);
        emit!(self, "store [4 x i32] zeroinitializer, ptr {promise}, align {align}");
        promise
    }

    fn begin(&mut self, own: Coroutine, name: &str, promise: Option<&str>) {
        let retcon = |variant, prototype| {
            let (size, allocator) = (own.buffer, "ptr @malloc, ptr @free");
            let kind = if own.reports_errors { "error_prototype" } else { "prototype" };
            format!(
                "{variant}(i32 {size}, i32 8, ptr %buffer, ptr @{prototype}_{kind}, {allocator})"
            )
        };
        let id = match own.abi {
            Abi::Switch => {
                format!("(i32 16, ptr {}, ptr null, ptr null)", promise.unwrap_or("null"))
            }
            Abi::Retcon => retcon(".retcon", "retcon"),
            Abi::Once => retcon(".retcon.once", "once"),
            Abi::Async => format!(".async(i32 16, i32 16, i32 0, ptr {name}.info)"),
        };
        emit!(self, "%id = call token @llvm.coro.id{id}");
        let memory = if own.abi == Abi::Switch { self.allocate(own) } else { "null".to_owned() };
        emit!(self, "%handle = call ptr @llvm.coro.begin(token %id, ptr {memory})");
    }

    fn allocate(&mut self, own: Coroutine) -> String {
        let entry = self.block.clone();
        self.add("%needs.heap = call i1 @llvm.coro.alloc(token %id)");
        self.add("br i1 %needs.heap, label %allocate, label %begin");
        self.start("%allocate");
        self.add("%size = call i64 @llvm.coro.size.i64()");
        // The promise is at a fixed offset, so only the allocator can align it.
        if own.promise_align > 16 || self.choices.one_in(6) {
            self.add("%align = call i64 @llvm.coro.align.i64()");
            self.add("%heap = call ptr @aligned_alloc(i64 %align, i64 %size)");
        } else {
            self.add("%heap = call ptr @malloc(i64 %size)");
        }
        self.jump("%begin");
        self.start("%begin");
        define!(self, "phi ptr [ null, {entry} ], [ %heap, %allocate ]")
    }

    fn end_switched(&mut self, own: Coroutine, last_words: LastWords) {
        let values = self.scope.values.clone();
        if !own.waits_at_end {
            self.add("store i1 true, ptr %finished");
        }
        self.scope.pointers = last_words.pointers;
        if self.scope.stashed.is_none() && self.choices.one_in(16) {
            self.stash();
        }
        self.add("%dead = call ptr @llvm.coro.free(token %id, ptr %handle)");
        self.add("call void @free(ptr %dead)");
        self.use_stashed();
        while self.choices.one_in(3) {
            self.access();
            self.show();
        }
        if let Some(local) = last_words.marked {
            self.end_lifetime(&local);
        }
        self.jump("%out");
        self.start("%out");
        self.add("call void @llvm.coro.end(ptr %handle, i1 false, token none)");
        if self.choices.one_in(4) {
            self.scope.values = values;
            self.show();
        }
        self.add("ret ptr %handle");
    }

    fn end(&mut self, own: Coroutine, last_words: LastWords) {
        self.start("%cleanup");
        self.withdraw();
        if let Some(inner) = own.inner {
            self.release_inner(inner);
            self.withdraw();
        }
        match own.abi {
            Abi::Switch => return self.end_switched(own, last_words),
            Abi::Async => {
                self.add("store ptr null, ptr %context");
                self.add("call void (ptr, i1, ...) @llvm.coro.end.async(ptr %handle, i1 false)");
            }
            Abi::Retcon | Abi::Once => {
                // The frame's own address lives across the suspends too.
                if self.choices.one_in(2) {
                    let frame = self.choices.pick(&["%buffer", "%handle"]);
                    emit!(self, "call void @keep(ptr {frame})");
                    self.withdraw();
                }
                self.add("call void @llvm.coro.end(ptr %handle, i1 false, token none)");
            }
        }
        self.add("unreachable");
    }

    /// Goes to the common cleanup, with a few last statements.
    pub(super) fn clean_up(&mut self) {
        (self.scope.may_suspend, self.scope.depth) = (false, self.scope.depth + 2);
        self.statements();
        self.free_blocks(0);
        self.jump("%cleanup");
    }

    /// Leaves the coroutine on some path, by an exception or through its cleanup.
    pub(super) fn exit_early(&mut self) {
        match self.own {
            Some(own) if own.throws => {
                let call = self.throwing_call();
                self.let_exception_escape(&call);
            }
            Some(own) if !own.waits_at_end => {
                let condition = self.toss();
                self.leave_if(&condition, Self::clean_up);
            }
            _ => self.show(),
        }
    }

    pub(super) fn suspend(&mut self) {
        let Some(own) = self.own else { return };
        let stops = match own.abi {
            Abi::Switch => return self.await_something(own),
            Abi::Retcon | Abi::Once if own.reports_errors => {
                self.use_error_slot();
                let received = define!(
                    self,
                    "call {{ i1, ptr }} (...) @llvm.coro.suspend.retcon.sl_i1p0s(i32 {})",
                    self.number()
                );
                self.use_error_slot();
                define!(self, "extractvalue {{ i1, ptr }} {received}, 0")
            }
            Abi::Retcon | Abi::Once => {
                define!(self, "call i1 (...) @llvm.coro.suspend.retcon.i1(i32 {})", self.number())
            }
            Abi::Async => {
                let next = self.define("call ptr @llvm.coro.async.resume()");
                let received = define!(
                    self,
                    "call {{ ptr, i1 }} (i32, ptr, ptr, ...) @llvm.coro.suspend.async.sl_p0i1s(i32 0, \
                     ptr {next}, ptr @same_context, ptr @park, ptr {next}, ptr %context)"
                );
                define!(self, "extractvalue {{ ptr, i1 }} {received}, 1")
            }
        };
        self.leave_if(&stops, Self::clean_up);
    }

    fn await_something(&mut self, own: Coroutine) {
        let mut awaits = vec![
            ("void", "void", "plainly"),
            ("void", "void", "reading"),
            ("i1", "bool", "if_odd"),
            ("void", "handle", "plain_transfer"),
            ("void", "void", "later"),
            ("void", "void", "keep"),
            ("i1", "bool", "maybe"),
            ("void", "handle", "transfer"),
        ];
        // These resume it at once, and so would throw into its own await.
        if !own.throws {
            awaits.extend([("void", "void", "now"), ("void", "handle", "self")]);
        }
        if !own.waits_at_end {
            awaits.push(("void", "void", "destroy"));
        }
        if !self.choices.one_in(2) {
            return self.suspend_switched("none", false);
        }
        let (ty, kind, wrapper) = self.choices.pick(&awaits);
        let (awaiter, save) = (self.pointer(), self.define("call token @llvm.coro.save(ptr null)"));
        let call = format!(
            "call {ty} @llvm.coro.await.suspend.{kind}(ptr {awaiter}, ptr %handle, ptr @await_{wrapper})"
        );
        if kind == "bool" {
            let suspends = self.define(&call);
            let is_ready = define!(self, "xor i1 {suspends}, true");
            self.unless(&is_ready, |this| this.suspend_switched(&save, false));
        } else {
            self.add(&call);
            self.suspend_switched(&save, false);
        }
    }

    fn suspend_switched(&mut self, save: &str, is_final: bool) {
        let [resumed, destroyed] = ["resumed", "destroyed"].map(|stem| self.name(stem));
        let how = define!(self, "call i8 @llvm.coro.suspend(token {save}, i1 {is_final})");
        // This runs on the way back to the caller too.
        while !is_final && self.choices.one_in(8) {
            self.compute();
            self.show();
        }
        emit!(
            self,
            "switch i8 {how}, label %out [ i8 0, label {resumed} i8 1, label {destroyed} ]"
        );
        self.start(&destroyed);
        self.nested(|this| {
            if is_final && this.own.is_some_and(|own| own.throws) {
                this.use_variable();
                this.access();
                this.show();
            }
            this.clean_up();
        });
        self.start(&resumed);
    }
}
