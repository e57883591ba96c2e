//! A coroutine that is handed another, as in `square(iota(n))`. Either it destroys that one, or
//! their caller does.

use super::{Abi, Choices, Coroutine, Function};

/// The coroutine that another takes as `%inner`.
#[derive(Clone, Copy)]
pub struct Inner {
    index: usize,
    owner: Owner,
}

/// Who destroys it.
#[derive(Clone, Copy, PartialEq)]
enum Owner {
    Outer,
    Caller,
    /// The outer one if `%owns` is true, which no pass can know.
    Either,
}

impl Inner {
    pub const PARAMETERS: &str = ", ptr %inner, i1 %owns";

    pub fn choose(choices: &mut Choices, earlier: &[Coroutine]) -> Option<Self> {
        let is_simple = |it: &&Coroutine| it.abi == Abi::Switch && it.waits_at_end && !it.throws;
        let index = earlier.iter().rfind(is_simple)?.index;
        let owner = choices.pick(&[Owner::Outer, Owner::Outer, Owner::Caller, Owner::Either]);
        choices.one_in(2).then_some(Self { index, owner })
    }
}

impl Function<'_> {
    /// Starts the inner coroutine, has `drive` run the outer one with the further arguments that it
    /// is given, and gets rid of the inner one if that is left.
    pub(super) fn with_inner(&mut self, inner: Inner, drive: &dyn Fn(&mut Self, &str)) {
        let callee = self.program.coroutines[inner.index];
        self.with_arguments(callee, &|this, args| {
            let handle = define!(this, "call ptr @co{}(ptr null, {args})", inner.index);
            let owns = match inner.owner {
                Owner::Outer => "true".to_owned(),
                Owner::Caller => "false".to_owned(),
                Owner::Either => this.toss(),
            };
            drive(this, &format!(", ptr {handle}, i1 {owns}"));
            this.unless(&owns, |this| {
                this.resume_unless_done(&handle);
                emit!(this, "call void @llvm.coro.destroy(ptr {handle})");
            });
        });
    }

    pub(super) fn step_inner(&mut self) {
        match self.own.and_then(|own| own.inner) {
            Some(_) => self.resume_unless_done("%inner"),
            None => self.show(),
        }
    }

    pub(super) fn release_inner(&mut self, inner: Inner) {
        const DESTROY: &str = "call void @llvm.coro.destroy(ptr %inner)";
        match inner.owner {
            Owner::Outer => self.add(DESTROY),
            Owner::Caller => {}
            Owner::Either => {
                let borrows = self.define("xor i1 %owns, true");
                self.unless(&borrows, |this| this.add(DESTROY));
            }
        }
    }

    fn resume_unless_done(&mut self, handle: &str) {
        let is_done = define!(self, "call i1 @llvm.coro.done(ptr {handle})");
        self.unless(&is_done, |this| emit!(this, "call void @llvm.coro.resume(ptr {handle})"));
    }
}
