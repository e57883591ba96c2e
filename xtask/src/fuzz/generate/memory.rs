//! Locals, the pointers into them, and what is done through those.

use super::{Abi, Function};

/// The type of a parameter that is a copy of a local.
pub const COPY: &str = "ptr byval([4 x i32]) align 4";

/// A local that holds a pointer.
#[derive(Clone)]
pub struct Holder {
    place: String,
    /// How many of the pointers in scope live as long as it does.
    lasting: usize,
    /// Whether it is a lone pointer that is only loaded and stored.
    is_plain: bool,
}

impl Function<'_> {
    /// Some pointer to an `i32`.
    pub(super) fn pointer(&mut self) -> String {
        self.choices.pick_recent(&self.scope.pointers)
    }

    /// Some pointer to four `i32`.
    pub(super) fn whole_local(&mut self) -> String {
        self.choices.pick(&self.scope.locals)
    }

    /// Makes sure that no pointer is in `@kept`.
    pub(super) fn withdraw(&mut self) {
        self.add("call void @keep(ptr null)");
    }

    /// An address that escaped before `coro.begin` is good only until it may have escaped again.
    pub(super) fn prepare_hand_over(&mut self) {
        if self.scope.has_early_copy {
            self.withdraw();
        }
    }

    /// Has a callee print and change what is at an address.
    fn bump(&mut self, pointer: &str) {
        self.prepare_hand_over();
        emit!(self, "call void @bump(ptr {pointer})");
    }

    /// Stores the address of a new local where the function itself will find it again.
    pub(super) fn stash(&mut self) {
        let local = self.alloca("stashed", "i32", 4);
        let serial = self.serial();
        emit!(self, "store i32 {serial}, ptr {local}");
        emit!(self, "store ptr {local}, ptr @stash");
        self.scope.stashed = Some(local);
    }

    /// Reads through that address, unless another coroutine has put its own there since.
    pub(super) fn use_stashed(&mut self) {
        let Some(local) = self.scope.stashed.clone() else { return };
        let found = define!(self, "load ptr, ptr @stash");
        let is_own = define!(self, "icmp eq ptr {found}, {local}");
        let pointer = define!(self, "select i1 {is_own}, ptr {found}, ptr @shared");
        let value = define!(self, "load i32, ptr {pointer}");
        emit!(self, "call void @show(i32 {value})");
    }

    /// Brings four initialised `i32` into scope.
    pub(super) fn adopt(&mut self, local: &str) {
        self.describe("declare", "ptr", local);
        self.scope.locals.push(local.to_owned());
        self.scope.pointers.push(local.to_owned());
    }

    fn some_alignment(&mut self) -> usize {
        self.choices.pick(&[4, 4, 4, 16, 64])
    }

    /// The store claims the alignment, so that the oracle checks it.
    fn initialize(&mut self, local: &str, align: usize) {
        let value = format!("[i32 {}, i32 1, i32 2, i32 3]", self.serial());
        emit!(self, "store [4 x i32] {value}, ptr {local}, align {align}");
        self.adopt(local);
    }

    pub(super) fn local(&mut self) {
        let align = self.some_alignment();
        let local = self.alloca("local", "[4 x i32]", align);
        self.initialize(&local, align);
    }

    /// Starts the lifetime of a local, which may have had one before.
    pub(super) fn marked_local(&mut self) -> String {
        let reused = if self.choices.one_in(2) { self.ended.pop() } else { None };
        let align = if reused.is_some() { 4 } else { self.some_alignment() };
        let local = reused.unwrap_or_else(|| self.alloca("marked", "[4 x i32]", align));
        emit!(self, "call void @llvm.lifetime.start.p0(ptr {local})");
        self.initialize(&local, align);
        local
    }

    pub(super) fn end_lifetime(&mut self, local: &str) {
        emit!(self, "call void @llvm.lifetime.end.p0(ptr {local})");
    }

    pub(super) fn scoped_local(&mut self) {
        self.nested(|this| {
            let local = this.marked_local();
            this.use_and_withdraw(&local);
            if this.choices.one_in(6) {
                let condition = this.toss();
                this.unless(&condition, |this| this.end_lifetime(&local));
            } else {
                this.end_lifetime(&local);
            }
            this.ended.push(local);
        });
    }

    fn use_and_withdraw(&mut self, local: &str) {
        self.statements();
        if self.choices.one_in(2) {
            self.bump(local);
        }
        self.withdraw();
    }

    /// A local whose size is known only at run time.
    pub(super) fn dynamic_local(&mut self) {
        let extra = define!(self, "and i32 {}, 12", self.number());
        let (size, align) = (define!(self, "add i32 {extra}, 16"), self.some_alignment());
        self.nested(|this| match this.own.filter(|_| !this.scope.awaits_frame) {
            Some(own) if this.choices.one_in(2) => {
                // Only this ABI has an allocator for a block that lives across a suspend, and
                // `malloc` aligns no further.
                this.scope.may_suspend &= own.abi == Abi::Retcon;
                let align = if this.scope.may_suspend { align.min(16) } else { align };
                let block = define!(
                    this,
                    "call token @llvm.coro.alloca.alloc.i32(i32 {size}, i32 {align})"
                );
                let local = define!(this, "call ptr @llvm.coro.alloca.get(token {block})");
                this.scope.blocks.push(block);
                this.initialize(&local, align);
                this.use_and_withdraw(&local);
                this.free_blocks(this.scope.blocks.len() - 1);
            }
            _ => {
                this.scope.may_suspend = false;
                let mark = this.define("call ptr @llvm.stacksave.p0()");
                let local = define!(this, "alloca i8, i32 {size}, align {align}");
                this.initialize(&local, align);
                this.use_and_withdraw(&local);
                emit!(this, "call void @llvm.stackrestore.p0(ptr {mark})");
            }
        });
    }

    /// Frees all blocks of `coro.alloca.alloc` but the first few.
    pub(super) fn free_blocks(&mut self, kept: usize) {
        for block in self.scope.blocks.split_off(kept).iter().rev() {
            emit!(self, "call void @llvm.coro.alloca.free(token {block})");
        }
    }

    pub(super) fn touch_memory(&mut self) {
        match self.choices.below(18) {
            0..=4 => self.access(),
            5..=6 => emit!(self, "call void @keep(ptr {})", self.pointer()),
            7..=8 => self.add("call void @poke()"),
            9..=11 => self.alias(),
            12..=13 => self.use_holder(),
            14..=15 => self.use_variable(),
            _ => self.access_bytes(),
        }
    }

    /// Reads or writes one `i32`, and lets no address escape.
    pub(super) fn access(&mut self) {
        let pointer = self.pointer();
        match self.choices.below(4) {
            0..=1 => self.show_loaded(&pointer),
            2 => emit!(self, "store i32 {}, ptr {pointer}", self.number()),
            _ => self.bump(&pointer),
        }
    }

    fn show_loaded(&mut self, pointer: &str) {
        let value = define!(self, "load i32, ptr {pointer}");
        emit!(self, "call void @show(i32 {value})");
        self.remember(value);
    }

    /// Touches a local in pieces that need not line up with its elements.
    fn access_bytes(&mut self) {
        let size = self.choices.pick(&[16, 8, 4, 2, 1]);
        let place = |this: &mut Self| {
            let offset = this.choices.below(16 / size) * size;
            define!(this, "getelementptr i8, ptr {}, i64 {offset}", this.whole_local())
        };
        let to = place(self);
        match self.choices.below(5) {
            0 => {
                let from = place(self);
                emit!(
                    self,
                    "call void @llvm.memcpy.p0.p0.i64(ptr {to}, ptr {from}, i64 {size}, i1 0)"
                );
            }
            1 => {
                let from = if self.choices.one_in(2) { "@table".to_owned() } else { place(self) };
                emit!(
                    self,
                    "call void @llvm.memmove.p0.p0.i64(ptr {to}, ptr {from}, i64 {size}, i1 0)"
                );
            }
            2 => {
                emit!(self, "call void @llvm.memset.p0.i64(ptr {to}, i8 {size}, i64 {size}, i1 0)")
            }
            3 => emit!(self, "store i{} {}, ptr {to}, align 1", 8 * size, self.serial() % 100),
            _ => {
                let value = define!(self, "load i{}, ptr {}, align 1", 8 * size, place(self));
                emit!(self, "store i{} {value}, ptr {to}, align 1", 8 * size);
            }
        }
    }

    pub(super) fn alias(&mut self) {
        let local = self.whole_local();
        let alias = match self.choices.below(6) {
            0..=1 => define!(self, "getelementptr i32, ptr {local}, i32 {}", self.choices.below(4)),
            2 => {
                let index = define!(self, "and i32 {}, 3", self.number());
                define!(self, "getelementptr inbounds [4 x i32], ptr {local}, i32 0, i32 {index}")
            }
            3..=4 => {
                define!(self, "select i1 {}, ptr {}, ptr {local}", self.toss(), self.pointer())
            }
            _ => define!(self, "select i1 {}, ptr @shared, ptr {local}", self.toss()),
        };
        self.scope.pointers.push(alias);
    }

    pub(super) fn use_variable(&mut self) {
        let is_new = self.scope.variables.is_empty() || self.choices.one_in(4);
        if is_new {
            let variable = self.alloca("variable", "i32", 4);
            self.describe("declare", "ptr", &variable);
            emit!(self, "store i32 {}, ptr {variable}", self.number());
            return self.scope.variables.push(variable);
        }
        let variable = self.choices.pick(&self.scope.variables);
        self.show_loaded(&variable);
        if self.choices.one_in(2) {
            emit!(self, "store i32 {}, ptr {variable}", self.number());
        }
    }

    fn add_holder(&mut self) {
        let is_plain = self.choices.one_in(2);
        let mut place = self.alloca("holder", if is_plain { "ptr" } else { "[2 x ptr]" }, 8);
        self.prepare_hand_over();
        if !is_plain {
            place = define!(self, "getelementptr ptr, ptr {place}, i32 {}", self.choices.below(2));
        }
        emit!(self, "store ptr {}, ptr {place}", self.pointer());
        self.scope.holders.push(Holder { place, lasting: self.scope.pointers.len(), is_plain });
    }

    /// Keeps a pointer in another local, or uses one that is kept there.
    fn use_holder(&mut self) {
        if self.scope.holders.is_empty() || self.choices.one_in(4) {
            return self.add_holder();
        }
        let Holder { place: holder, lasting, is_plain } = self.choices.pick(&self.scope.holders);
        self.prepare_hand_over();
        match self.choices.below(5) {
            0 => {
                let pointer = self.choices.pick(&self.scope.pointers[..lasting]);
                emit!(self, "store ptr {pointer}, ptr {holder}");
            }
            1 if !is_plain => emit!(self, "call void @bump_held(ptr {holder})"),
            2 if !is_plain => {
                let copy = self.alloca("holder", "ptr", 8);
                emit!(
                    self,
                    "call void @llvm.memcpy.p0.p0.i64(ptr {copy}, ptr {holder}, i64 8, i1 0)"
                );
                self.scope.holders.push(Holder { place: copy, lasting, is_plain });
            }
            _ => {
                let pointer = define!(self, "load ptr, ptr {holder}");
                self.bump(&pointer);
                self.scope.pointers.push(pointer);
            }
        }
    }
}
