//! Statements, and those that nest: branches and loops.

use super::Function;

pub const MAX_DEPTH: usize = 3;

impl Function<'_> {
    /// Statements with a budget of their own, so that most programs are small and a few are not.
    pub(super) fn section(&mut self) {
        self.budget = self.choices.pick(&[2, 2, 4, 4, 6, 10, 24]);
        self.statements();
    }

    pub(super) fn statements(&mut self) {
        let odds = 6_usize.saturating_sub(self.scope.depth).max(2);
        while self.budget > 0 && self.choices.below(odds) > 0 {
            self.budget -= 1;
            self.statement();
        }
    }

    fn statement(&mut self) {
        let (may_nest, may_suspend) = (self.scope.depth < MAX_DEPTH, self.scope.may_suspend);
        match self.choices.below(40) {
            0..=2 => self.show(),
            3..=6 if may_suspend => self.suspend(),
            7..=10 => self.compute(),
            11..=20 => self.touch_memory(),
            21..=22 if may_nest => self.branch(),
            23 if may_nest => self.select_case(),
            24..=25 if may_nest => self.repeat(),
            26 if may_nest => self.tangle(),
            27..=28 if may_nest => self.scoped_local(),
            29 if may_nest => self.dynamic_local(),
            30 if may_nest => self.catch(),
            31 if may_suspend => self.exit_early(),
            32..=33 if may_nest && !self.program.coroutines.is_empty() => {
                let callee = self.choices.pick(&self.program.coroutines);
                self.drive(callee);
            }
            34..=35 => self.call_helper(),
            36 => self.use_error_slot(),
            37..=38 => self.step_inner(),
            39 if may_nest => self.shared_cleanup(),
            _ => self.touch_memory(),
        }
    }

    /// Writes an arm that goes on to `next`, and gives its entries for the phis there.
    pub(super) fn arm(&mut self, next: &str) -> [String; 2] {
        self.nested(|this| {
            this.statements();
            let (number, pointer) = (this.number(), this.pointer());
            let block = this.jump(next);
            [number, pointer].map(|value| format!("[ {value}, {block} ]"))
        })
    }

    pub(super) fn join(&mut self, block: &str, arms: &[[String; 2]]) {
        self.start(block);
        self.merge(arms);
    }

    fn merge(&mut self, arms: &[[String; 2]]) {
        let [number, pointer] = [(0, "i32"), (1, "ptr")].map(|(index, ty)| {
            let entries: Vec<&str> = arms.iter().map(|arm| &*arm[index]).collect();
            define!(self, "phi {ty} {}", entries.join(", "))
        });
        self.remember(number);
        self.scope.pointers.push(pointer);
    }

    fn branch(&mut self) {
        let [yes, no, join] = ["then", "else", "join"].map(|stem| self.name(stem));
        emit!(self, "br i1 {}, label {yes}, label {no}", self.condition());
        let arms = [yes, no].map(|block| {
            self.start(&block);
            self.arm(&join)
        });
        self.join(&join, &arms);
    }

    /// Two ways that join, and part again by the number that each has brought, as Clang's cleanups do.
    fn shared_cleanup(&mut self) {
        let [yes, no, join] = ["then", "else", "cleanup"].map(|stem| self.name(stem));
        emit!(self, "br i1 {}, label {yes}, label {no}", self.condition());
        let mut destinations = Vec::new();
        let arms = [yes, no].map(|block| {
            self.start(&block);
            let entries = self.arm(&join);
            let destination = if self.choices.one_in(4) {
                "%a".to_owned()
            } else {
                destinations.len().to_string()
            };
            destinations.push(format!("[ {destination}, {} ]", self.block));
            entries
        });
        self.start(&join);
        let destination = define!(self, "phi i32 {}", destinations.join(", "));
        self.merge(&arms);
        self.compute();
        let skips = define!(self, "icmp eq i32 {destination}, 0");
        self.unless(&skips, Self::statements);
    }

    /// A `switch`, in which two cases may share an edge's target.
    fn select_case(&mut self) {
        let [first, second, other, join] =
            ["case", "case", "other", "join"].map(|it| self.name(it));
        let number = define!(self, "and i32 {}, 3", self.number());
        let third = self.choices.pick(&[&first, &second, &other]);
        emit!(
            self,
            "switch i32 {number}, label {other} \
             [ i32 0, label {first} i32 1, label {second} i32 2, label {third} ]"
        );
        let arms = [first, second, other].map(|block| {
            self.start(&block);
            self.arm(&join)
        });
        self.join(&join, &arms);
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
}
