//! Arithmetic, memory and control flow.

use super::{Abi, Function};

const MAX_DEPTH: usize = 3;

/// Each type that values have, with how to make one from the `i32` `$`, and the way back.
const TYPES: [(&str, &str); 7] = [
    ("add i32 $, 1", ""),
    ("trunc i32 $ to i8", "sext i8 $ to i32"),
    ("icmp ugt i32 $, 9", "zext i1 $ to i32"),
    ("zext i32 $ to i128", "trunc i128 $ to i32"),
    ("sitofp i32 $ to double", "fptosi double $ to i32"),
    ("insertelement <4 x i32> zeroinitializer, i32 $, i32 2", "extractelement <4 x i32> $, i32 2"),
    ("insertvalue { i8, i32 } poison, i32 $, 1", "extractvalue { i8, i32 } $, 1"),
];

impl Function<'_> {
    pub(super) fn statements(&mut self) {
        while self.choices.below(5_usize.saturating_sub(self.scope.depth).max(2)) > 0 {
            self.statement();
        }
    }

    fn statement(&mut self) {
        let may_nest = self.scope.depth < MAX_DEPTH;
        match self.choices.below(24) {
            0..=2 => self.show(),
            3..=5 if self.scope.may_suspend => self.suspend(),
            6..=7 => self.compute(),
            8..=14 => self.touch_memory(),
            15 if may_nest => self.branch(),
            16 if may_nest => self.repeat(),
            17 if may_nest => self.tangle(),
            18..=19 if may_nest => self.scoped_local(),
            20 if may_nest => self.catch(),
            21 if self.scope.may_suspend => self.exit_early(),
            22 if self.scope.may_drive && may_nest && !self.callees.is_empty() => {
                let callee = self.choices.pick(self.callees);
                self.drive(callee);
            }
            _ => {
                let number = self.define("call i32 @number()");
                self.scope.values.push((number, 0));
            }
        }
    }

    /// Some `i32`.
    pub(super) fn number(&mut self) -> String {
        match self.choices.pick(&self.scope.values) {
            (value, 0) => value,
            (value, ty) => self.define(&TYPES[ty].1.replace('$', &value)),
        }
    }

    /// Some pointer to an `i32`.
    pub(super) fn pointer(&mut self) -> String {
        self.choices.pick(&self.scope.pointers)
    }

    pub(super) fn show(&mut self) {
        emit!(self, "call void @show(i32 {})", self.number());
    }

    pub(super) fn toss(&mut self) -> String {
        self.define("call i1 @toss()")
    }

    fn compute(&mut self) {
        let (op, ty) = (self.choices.pick(&["add", "xor", "mul"]), self.choices.below(TYPES.len()));
        let number = define!(self, "{op} i32 {}, {}", self.number(), self.number());
        let value = self.define(&TYPES[ty].0.replace('$', &number));
        self.scope.values.push((value, ty));
    }

    /// Adds a local, fully initialised.
    pub(super) fn local(&mut self, has_markers: bool) -> String {
        let align = self.choices.pick(&[4, 4, 4, 16, 64]);
        let local = self.alloca("local", "[4 x i32]", align);
        if has_markers {
            emit!(self, "call void @llvm.lifetime.start.p0(ptr {local})");
        }
        emit!(self, "store [4 x i32] [i32 {}, i32 1, i32 2, i32 3], ptr {local}", self.names);
        self.scope.locals.push(local.clone());
        self.scope.pointers.push(local.clone());
        local
    }

    fn scoped_local(&mut self) {
        self.nested(|this| {
            let local = this.local(true);
            this.statements();
            this.add("call void @keep(ptr null)");
            emit!(this, "call void @llvm.lifetime.end.p0(ptr {local})");
        });
    }

    fn touch_memory(&mut self) {
        let pointer = self.pointer();
        match self.choices.below(10) {
            0..=1 => {
                let value = define!(self, "load i32, ptr {pointer}");
                emit!(self, "call void @show(i32 {value})");
                self.scope.values.push((value, 0));
            }
            2 => emit!(self, "store i32 {}, ptr {pointer}", self.number()),
            3 => emit!(self, "call void @bump(ptr {pointer})"),
            4 if !self.scope.keeps_addresses => emit!(self, "call void @keep(ptr {pointer})"),
            5 => self.add("call void @poke()"),
            6 => {
                let [to, from] = [(); 2].map(|()| self.choices.pick(&self.scope.locals));
                emit!(self, "call void @llvm.memcpy.p0.p0.i64(ptr {to}, ptr {from}, i64 16, i1 0)");
            }
            _ => {
                let alias = self.alias(&pointer);
                self.scope.pointers.push(alias);
            }
        }
    }

    fn alias(&mut self, pointer: &str) -> String {
        let local = self.choices.pick(&self.scope.locals);
        match self.choices.below(4) {
            1 => {
                let index = define!(self, "and i32 {}, 3", self.number());
                define!(self, "getelementptr i32, ptr {local}, i32 {index}")
            }
            2 => define!(self, "select i1 {}, ptr {pointer}, ptr {local}", self.toss()),
            // Through memory, but not before the frame exists: no lowering could follow that.
            3 if self.scope.may_drive => {
                let slot = self.alloca("slot", "ptr", 8);
                emit!(self, "store ptr {pointer}, ptr {slot}");
                self.nested(
                    |this| if this.scope.may_suspend { this.suspend() } else { this.show() },
                );
                define!(self, "load ptr, ptr {slot}")
            }
            _ => define!(self, "getelementptr i32, ptr {local}, i32 {}", self.choices.below(4)),
        }
    }

    /// Writes an arm that goes on to `next`, and gives its entries for the phis there.
    fn arm(&mut self, next: &str) -> [String; 2] {
        self.nested(|this| {
            this.statements();
            let (number, pointer) = (this.number(), this.pointer());
            let block = this.jump(next);
            [number, pointer].map(|value| format!("[ {value}, {block} ]"))
        })
    }

    fn join(&mut self, block: &str, [left, right]: [[String; 2]; 2]) {
        self.start(block);
        let number = define!(self, "phi i32 {}, {}", left[0], right[0]);
        let pointer = define!(self, "phi ptr {}, {}", left[1], right[1]);
        self.scope.values.push((number, 0));
        self.scope.pointers.push(pointer);
    }

    fn branch(&mut self) {
        let [yes, no, join] = ["then", "else", "join"].map(|stem| self.name(stem));
        emit!(self, "br i1 {}, label {yes}, label {no}", self.toss());
        let arms = [yes, no].map(|block| {
            self.start(&block);
            self.arm(&join)
        });
        self.join(&join, arms);
    }

    /// A loop that carries a number and a pointer around.
    fn repeat(&mut self) {
        let [head, body, done] = ["head", "body", "done"].map(|stem| self.name(stem));
        let [number, pointer] = ["count", "cursor"].map(|stem| self.name(stem));
        let first = [self.number(), self.pointer()];
        let entry = self.jump(&head);
        self.scope.values.push((number.clone(), 0));
        self.scope.pointers.push(pointer.clone());
        self.start(&body);
        let back = self.arm(&head);
        self.start(&head);
        emit!(self, "{number} = phi i32 [ {}, {entry} ], {}", first[0], back[0]);
        emit!(self, "{pointer} = phi ptr [ {}, {entry} ], {}", first[1], back[1]);
        emit!(self, "br i1 {}, label {body}, label {done}", self.toss());
        self.start(&done);
    }

    /// A loop with two ways in.
    fn tangle(&mut self) {
        let [left, right, done] = ["left", "right", "done"].map(|stem| self.name(stem));
        emit!(self, "br i1 {}, label {left}, label {right}", self.toss());
        for (block, other) in [(&left, &right), (&right, &left)] {
            self.start(block);
            self.nested(Self::statements);
            emit!(self, "br i1 {}, label {other}, label {done}", self.toss());
        }
        self.start(&done);
    }

    /// Two invokes that share a landing pad.
    fn catch(&mut self) {
        let [first, second, pad, join] = ["ok", "ok", "pad", "join"].map(|stem| self.name(stem));
        let mut entries = Vec::new();
        let normal = self.nested(|this| {
            for next in [first, second] {
                entries.push(format!("[ {}, {} ]", this.number(), this.block));
                let result =
                    define!(this, "invoke i32 @may_throw() to label {next} unwind label {pad}");
                this.start(&next);
                this.scope.values.push((result, 0));
                this.statements();
            }
            this.arm(&join)
        });
        self.start(&pad);
        let caught = self.nested(|this| {
            let number = define!(this, "phi i32 {}", entries.join(", "));
            this.scope.values.push((number, 0));
            this.swallow_exception();
            this.arm(&join)
        });
        self.join(&join, [normal, caught]);
    }

    pub(super) fn swallow_exception(&mut self) {
        let pad = self.define("landingpad { ptr, i32 } catch ptr null");
        let exception = define!(self, "extractvalue {{ ptr, i32 }} {pad}, 0");
        emit!(self, "call ptr @__cxa_begin_catch(ptr {exception})");
        self.add("call void @__cxa_end_catch()");
    }

    fn exit_early(&mut self) {
        match self.own {
            Some(own) if own.throws => {
                let [next, pad] = ["ok", "escape"].map(|stem| self.name(stem));
                emit!(self, "invoke i32 @may_throw() to label {next} unwind label {pad}");
                self.start(&pad);
                let exception = self.define("landingpad { ptr, i32 } cleanup");
                self.add("call void @keep(ptr null)");
                self.add("call void @llvm.coro.end(ptr null, i1 true, token none)");
                emit!(self, "resume {{ ptr, i32 }} {exception}");
                self.start(&next);
            }
            Some(own) if !own.waits_at_end && own.abi != Abi::Once => {
                let condition = self.toss();
                self.leave_if(&condition, Self::clean_up);
            }
            _ => self.show(),
        }
    }
}
