//! The beginning, the suspends and the end of a coroutine, in each ABI.

use super::{Abi, Coroutine, Function};

impl Function<'_> {
    pub(super) fn coroutine(mut self, own: Coroutine) -> String {
        let name = format!("@co{}", own.index);
        let promise = (own.abi == Abi::Switch).then(|| self.promise());
        for _ in 0..=self.choices.below(3) {
            self.local(false);
        }
        // Only these are touched once the frame is gone.
        let first_locals = self.scope.locals.clone();
        // The promise moves at `coro.begin`, so its address must not have escaped by then.
        self.scope.keeps_addresses = promise.is_some() && self.choices.one_in(2);
        if self.scope.keeps_addresses {
            self.bring_into_scope(promise.as_deref());
        }
        self.statements();
        self.begin(own, &name, promise.as_deref());
        if !std::mem::take(&mut self.scope.keeps_addresses) {
            self.bring_into_scope(promise.as_deref());
        }
        self.statements();
        // What escaped before the frame existed points at the stack.
        self.add("call void @keep(ptr null)");
        let mut at_end = self.scope.clone();

        self.scope.may_drive = true;
        if own.throws {
            self.suspend_switched("none", false);
        }
        self.scope.may_suspend = own.abi != Abi::Once;
        self.statements();
        if own.abi == Abi::Once || !self.choices.one_in(8) {
            self.suspend();
        }
        self.statements();
        for pointer in self.scope.pointers.clone() {
            if self.choices.one_in(2) {
                emit!(self, "call void @bump(ptr {pointer})");
            }
        }
        if own.throws {
            // An exception leads to the final suspend too, past what has been defined since.
            self.scope = at_end.clone();
        }
        if own.waits_at_end {
            self.suspend_switched("none", true);
            self.add("unreachable");
        } else {
            self.jump("%cleanup");
        }

        at_end.locals = first_locals;
        self.scope = at_end;
        self.end(own);
        let (result, first) = match own.abi {
            Abi::Switch => ("ptr", "ptr %finished"),
            Abi::Retcon | Abi::Once => ("{ ptr, i32 }", "ptr %buffer"),
            Abi::Async => ("swifttailcc void", "ptr swiftasync %context"),
        };
        let inlining = self.choices.pick(&["", "", " noinline"]);
        let text = self.finish(&format!(
            "{result} {name}({first}, i32 %a, i32 %b) presplitcoroutine{inlining}"
        ));
        match own.abi {
            Abi::Async => {
                format!("{name}.info = global <{{ i32, i32 }}> <{{ i32 0, i32 16 }}>\n{text}")
            }
            _ => text,
        }
    }

    fn promise(&mut self) -> String {
        let promise = self.alloca("promise", "[4 x i32]", 4);
        emit!(self, "store [4 x i32] zeroinitializer, ptr {promise}");
        promise
    }

    fn bring_into_scope(&mut self, local: Option<&str>) {
        self.scope.locals.extend(local.map(str::to_owned));
        self.scope.pointers.extend(local.map(str::to_owned));
    }

    fn begin(&mut self, own: Coroutine, name: &str, promise: Option<&str>) {
        let retcon = |variant, prototype| {
            let (size, allocator) = (own.buffer, "ptr @malloc, ptr @free");
            format!(
                "{variant}(i32 {size}, i32 8, ptr %buffer, ptr @{prototype}_prototype, {allocator})"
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
        let mut memory = "null".to_owned();
        if own.abi == Abi::Switch {
            let entry = self.block.clone();
            self.add("%needs.heap = call i1 @llvm.coro.alloc(token %id)");
            self.add("br i1 %needs.heap, label %allocate, label %begin");
            self.start("%allocate");
            self.add("%size = call i64 @llvm.coro.size.i64()");
            self.add("%heap = call ptr @malloc(i64 %size)");
            self.jump("%begin");
            self.start("%begin");
            memory = define!(self, "phi ptr [ null, {entry} ], [ %heap, %allocate ]");
        }
        emit!(self, "%handle = call ptr @llvm.coro.begin(token %id, ptr {memory})");
    }

    fn end(&mut self, own: Coroutine) {
        self.start("%cleanup");
        self.add("call void @keep(ptr null)");
        match own.abi {
            Abi::Switch => {
                if !own.waits_at_end {
                    self.add("store i1 true, ptr %finished");
                }
                self.add("%dead = call ptr @llvm.coro.free(token %id, ptr %handle)");
                self.add("call void @free(ptr %dead)");
                while self.choices.one_in(3) {
                    let local = self.choices.pick(&self.scope.locals);
                    let value = define!(self, "load i32, ptr {local}");
                    self.scope.values.push((value.clone(), 0));
                    emit!(self, "call void @show(i32 {value})");
                    self.show();
                }
                self.jump("%out");
                self.start("%out");
                self.add("call void @llvm.coro.end(ptr %handle, i1 false, token none)");
                return self.add("ret ptr %handle");
            }
            Abi::Async => {
                self.add("store ptr null, ptr %context");
                self.add("call void (ptr, i1, ...) @llvm.coro.end.async(ptr %handle, i1 false)");
            }
            Abi::Retcon | Abi::Once => {
                // The frame's own address lives across the suspends too.
                if self.choices.one_in(2) {
                    let frame = self.choices.pick(&["%buffer", "%handle"]);
                    emit!(self, "call void @keep(ptr {frame})");
                    self.add("call void @keep(ptr null)");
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
        self.jump("%cleanup");
    }

    pub(super) fn suspend(&mut self) {
        let Some(own) = self.own else { return };
        let stops = match own.abi {
            Abi::Switch => return self.await_something(own),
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
        // The last two resume it at once, and so would throw into its own await.
        let awaits = [
            ("void", "void", "later"),
            ("i1", "bool", "maybe"),
            ("void", "handle", "transfer"),
            ("void", "void", "now"),
            ("void", "handle", "self"),
        ];
        if !self.choices.one_in(2) {
            return self.suspend_switched("none", false);
        }
        let (ty, kind, wrapper) = self.choices.pick(&awaits[..if own.throws { 3 } else { 5 }]);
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
        emit!(
            self,
            "switch i8 {how}, label %out [ i8 0, label {resumed} i8 1, label {destroyed} ]"
        );
        self.start(&destroyed);
        self.nested(Self::clean_up);
        self.start(&resumed);
    }
}
