//! Starts a coroutine, resumes it a few times, and gets rid of it.

use super::memory::COPY;
use super::{Abi, Coroutine, Function};

impl Function<'_> {
    /// The function that `main` calls. It drives the last coroutine at least once.
    pub(super) fn user(mut self) -> (String, String) {
        self.local();
        let last = self.program.coroutines[self.program.coroutines.len() - 1];
        self.drive(last);
        if self.choices.one_in(4) {
            self.section();
        }
        self.add("ret void");
        self.finish("void", "@user", "(i32 %a, i32 %b) noinline")
    }

    pub(super) fn drive(&mut self, callee: Coroutine) {
        let name = format!("@co{}", callee.index);
        self.with_arguments(callee, &|this, args| match callee.abi {
            Abi::Switch => this.drive_switched(callee, &name, args),
            Abi::Async => this.drive_async(&name, args),
            Abi::Retcon | Abi::Once => this.drive_retcon(callee, &name, args),
        });
    }

    /// Gives `run` the arguments of a coroutine that follow its first.
    pub(super) fn with_arguments(&mut self, callee: Coroutine, run: &dyn Fn(&mut Self, &str)) {
        let mut args = format!("i32 {}, i32 {}", self.number(), self.number());
        if callee.takes_copy {
            args += &format!(", {COPY} {}", self.whole_local());
        }
        match callee.inner {
            Some(inner) => {
                self.with_inner(inner, &|this, more| run(this, &format!("{args}{more}")))
            }
            None => run(self, &args),
        }
    }

    /// Makes some steps that resume, and then one that stops.
    fn schedule(&mut self, step: impl Fn(&mut Self, bool)) {
        let resumes = self.choices.below(if self.own.is_some() { 3 } else { 7 });
        for stops in std::iter::repeat_n(false, resumes).chain([true]) {
            match self.choices.below(4) {
                1 => self.add("call void @poke()"),
                2 if self.scope.may_suspend => self.suspend(),
                3 => self.touch_memory(),
                _ => {}
            }
            step(self, stops);
        }
    }

    fn drive_switched(&mut self, callee: Coroutine, name: &str, args: &str) {
        let is_enclosed = self.own.is_some() && self.choices.one_in(3);
        let mark = if is_enclosed { " coro_elide_safe" } else { "" };
        if callee.waits_at_end {
            let handle = define!(self, "call ptr {name}(ptr null, {args}){mark}");
            return self.schedule(|this, stops| this.step_switched(callee, &handle, stops));
        }
        if let Some(count) = callee.exact_suspends {
            let handle = define!(self, "call ptr {name}(ptr @finished, {args}){mark}");
            return self.resume_without_asking(&handle, count);
        }
        let flag = self.alloca("finished", "i1", 1);
        emit!(self, "store i1 false, ptr {flag}");
        let handle = define!(self, "call ptr {name}(ptr {flag}, {args}){mark}");
        self.schedule(|this, stops| {
            let is_finished = define!(this, "load i1, ptr {flag}");
            this.unless(&is_finished, |this| this.step_switched(callee, &handle, stops));
        });
    }

    /// Resumes a coroutine to its end, or now and then stops short of that.
    fn resume_without_asking(&mut self, handle: &str, suspends: usize) {
        for _ in 0..suspends {
            if self.choices.one_in(8) {
                return emit!(self, "call void @llvm.coro.destroy(ptr {handle})");
            }
            if self.own.is_none() && self.choices.one_in(8) {
                self.abandon_on_some_path(handle);
            }
            if self.choices.one_in(3) {
                self.touch_memory();
            }
            emit!(self, "call void @llvm.coro.resume(ptr {handle})");
        }
    }

    /// Returns to `main`, which destroys the coroutine.
    fn abandon_on_some_path(&mut self, handle: &str) {
        let condition = self.toss();
        self.leave_if(&condition, |this| {
            emit!(this, "store ptr {handle}, ptr @abandoned");
            this.withdraw();
            this.add("ret void");
        });
    }

    fn step_switched(&mut self, callee: Coroutine, handle: &str, stops: bool) {
        if self.choices.one_in(2) {
            let align = callee.promise_align;
            let promise =
                define!(self, "call ptr @llvm.coro.promise(ptr {handle}, i32 {align}, i1 false)");
            emit!(self, "call void @bump(ptr {promise})");
        }
        let may_publish = self.own.is_none() && callee.waits_at_end;
        if stops && may_publish && self.choices.one_in(4) {
            self.abandon_on_some_path(handle);
        }
        if stops {
            return emit!(self, "call void @llvm.coro.destroy(ptr {handle})");
        }
        let is_done = define!(self, "call i1 @llvm.coro.done(ptr {handle})");
        self.unless(&is_done, |this| {
            if callee.throws {
                let [next, pad] = ["ok", "pad"].map(|stem| this.name(stem));
                emit!(
                    this,
                    "invoke void @llvm.coro.resume(ptr {handle}) to label {next} unwind label {pad}"
                );
                this.start(&pad);
                this.swallow_exception();
                this.jump(&next);
                this.start(&next);
            } else if may_publish && this.choices.one_in(6) {
                emit!(this, "store ptr {handle}, ptr @published");
                // A tail call may not reach this function's locals.
                this.withdraw();
                // Plain `coro-elide` takes a callee to keep no handle, as LLVM does, and this one does.
                let tail = if callee.inner.is_some() { "" } else { "tail " };
                emit!(this, "{tail}call void @resume_published()");
            } else {
                emit!(this, "call void @llvm.coro.resume(ptr {handle})");
            }
        });
    }

    /// Steps with the continuation in `slot`, for as long as there is one.
    fn follow(&mut self, slot: &str, step: impl Fn(&mut Self, &str, bool)) {
        self.schedule(|this, stops| {
            let next = define!(this, "load ptr, ptr {slot}");
            let is_finished = define!(this, "icmp eq ptr {next}, null");
            this.unless(&is_finished, |this| step(this, &next, stops));
        });
    }

    fn drive_retcon(&mut self, callee: Coroutine, name: &str, args: &str) {
        let buffer = self.alloca("buffer", &format!("[{} x i8]", callee.buffer), 8);
        let slot = self.alloca("next", "ptr", 8);
        let error_slot = callee.reports_errors.then(|| self.error_slot());
        let last =
            error_slot.as_ref().map(|it| format!(", ptr swifterror {it}")).unwrap_or_default();
        let show_error = |this: &mut Self| error_slot.iter().for_each(|it| this.show_error(it));
        let call = |this: &mut Self, function: &str, args: &str| {
            let pair = define!(this, "call {{ ptr, i32 }} {function}(ptr {buffer}, {args}{last})");
            show_error(this);
            let next = define!(this, "extractvalue {{ ptr, i32 }} {pair}, 0");
            emit!(this, "store ptr {next}, ptr {slot}");
            let is_finished = define!(this, "icmp eq ptr {next}, null");
            this.unless(&is_finished, |this| {
                let value = define!(this, "extractvalue {{ ptr, i32 }} {pair}, 1");
                emit!(this, "call void @show(i32 {value})");
            });
        };
        let function = define!(self, "call ptr @llvm.coro.prepare.retcon(ptr {name})");
        call(self, &function, args);
        self.follow(&slot, |this, next, stops| {
            if callee.reports_errors {
                this.use_error_slot();
            }
            if callee.abi == Abi::Retcon {
                return call(this, next, &format!("i1 {stops}"));
            }
            emit!(this, "call void {next}(ptr {buffer}, i1 {stops}{last})");
            show_error(this);
            emit!(this, "store ptr null, ptr {slot}");
        });
    }

    fn drive_async(&mut self, name: &str, args: &str) {
        let size =
            define!(self, "load volatile i32, ptr getelementptr (i8, ptr {name}.info, i64 4)");
        let size = define!(self, "zext i32 {size} to i64");
        let context = define!(self, "call ptr @malloc(i64 {size})");
        let function = define!(self, "call ptr @llvm.coro.prepare.async(ptr {name})");
        emit!(self, "call swifttailcc void {function}(ptr swiftasync {context}, {args})");
        self.follow(&context, |this, next, stops| {
            emit!(this, "call swifttailcc void {next}(ptr swiftasync {context}, i1 {stops})");
        });
        emit!(self, "call void @free(ptr {context})");
    }
}
