//! Invokes and their handlers: landing pads in some programs, and funclets in the others.

use super::Function;
use super::control::MAX_DEPTH;

pub const LANDING_PADS: &str = "@__gxx_personality_v0";
pub const FUNCLETS: &str = "@__CxxFrameHandler3";

impl Function<'_> {
    /// Two invokes that share a handler.
    pub(super) fn catch(&mut self) {
        let [pad, join] = ["pad", "join"].map(|stem| self.name(stem));
        let mut entries = Vec::new();
        let normal = self.nested(|this| {
            for _ in 0..2 {
                let result = if this.program.has_funclets && this.choices.one_in(3) {
                    this.invoke_with_cleanup(&pad, &mut entries)
                } else {
                    entries.push(this.phi_entry());
                    this.invoke(&pad)
                };
                this.remember(result);
                this.statements();
            }
            this.arm(&join)
        });
        self.start(&pad);
        let caught = self.nested(|this| {
            let number = define!(this, "phi i32 {}", entries.join(", "));
            this.scope.values.push((number.clone(), 0));
            this.swallow_exception();
            this.remember(number);
            this.arm(&join)
        });
        self.join(&join, &[normal, caught]);
    }

    /// Some number, as what a phi gets from this block.
    fn phi_entry(&mut self) -> String {
        format!("[ {}, {} ]", self.number(), self.block)
    }

    /// Invokes something that gives an `i32`, and goes on where it returns.
    fn invoke(&mut self, pad: &str) -> String {
        let call = self.throwing_call();
        self.invoke_this(&call, pad)
    }

    fn invoke_this(&mut self, call: &str, pad: &str) -> String {
        let (bundle, next) = (self.bundle(), self.name("ok"));
        let result = define!(self, "invoke {call}{bundle} to label {next} unwind label {pad}");
        self.start(&next);
        result
    }

    /// Like [`Self::invoke`], with a cleanup funclet on the way to `pad`, which may throw too.
    fn invoke_with_cleanup(&mut self, pad: &str, entries: &mut Vec<String>) -> String {
        let [cleanup, next] = ["unwinding", "next"].map(|stem| self.name(stem));
        let result = self.invoke(&cleanup);
        self.jump(&next);
        self.start(&cleanup);
        self.nested(|this| {
            this.funclet("cleanuppad within none []", |this, token| {
                if this.choices.one_in(3) {
                    entries.push(this.phi_entry());
                    this.invoke(pad);
                }
                entries.push(this.phi_entry());
                emit!(this, "cleanupret from {token} unwind label {pad}");
            });
        });
        self.start(&next);
        result
    }

    /// Starts a pad, catches whatever comes, and goes on after the handler.
    pub(super) fn swallow_exception(&mut self) {
        if !self.program.has_funclets {
            let pad = self.define("landingpad { ptr, i32 } catch ptr null");
            let exception = define!(self, "extractvalue {{ ptr, i32 }} {pad}, 0");
            emit!(self, "call ptr @__cxa_begin_catch(ptr {exception})");
            return self.add("call void @__cxa_end_catch()");
        }
        let [dispatch, handler, next] = ["dispatch", "handler", "caught"].map(|it| self.name(it));
        if self.choices.one_in(2) {
            self.funclet("cleanuppad within none []", |this, token| {
                emit!(this, "cleanupret from {token} unwind label {dispatch}");
            });
            self.start(&dispatch);
        }
        let switch = define!(self, "catchswitch within none [label {handler}] unwind to caller");
        self.start(&handler);
        self.funclet(
            &format!("catchpad within {switch} [ptr null, i32 64, ptr null]"),
            |this, token| {
                emit!(this, "catchret from {token} to label {next}");
            },
        );
        self.start(&next);
    }

    /// An invoke whose exception ends the coroutine, and goes on to whoever resumed it.
    pub(super) fn let_exception_escape(&mut self, call: &str) {
        let [pad, next] = ["escape", "next"].map(|stem| self.name(stem));
        self.invoke_this(call, &pad);
        self.jump(&next);
        self.start(&pad);
        let end = |this: &mut Self| {
            if this.choices.one_in(2) {
                this.use_variable();
                this.access();
            }
            this.withdraw();
            this.add("call void @llvm.coro.end(ptr null, i1 true, token none)");
        };
        self.nested(|this| {
            if this.program.has_funclets {
                return this.funclet("cleanuppad within none []", |this, token| {
                    end(this);
                    emit!(this, "cleanupret from {token} unwind to caller");
                });
            }
            let exception = this.define("landingpad { ptr, i32 } cleanup");
            end(this);
            emit!(this, "resume {{ ptr, i32 }} {exception}");
        });
        self.start(&next);
    }

    /// A pad, statements that neither nest nor suspend, and the way out, which gets the token.
    fn funclet(&mut self, pad: &str, leave: impl FnOnce(&mut Self, &str)) {
        let token = self.define(pad);
        let outer = (self.scope.depth, self.scope.may_suspend);
        (self.scope.depth, self.scope.may_suspend) = (MAX_DEPTH, false);
        self.scope.funclet = Some(token.clone());
        self.budget += 2;
        self.statements();
        leave(self, &token);
        self.scope.funclet = None;
        (self.scope.depth, self.scope.may_suspend) = outer;
    }
}
