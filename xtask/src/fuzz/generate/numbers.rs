//! Arithmetic and conditions. No result is ever poison.

use super::Function;

/// Each type that values have, with how to make one from the `i32` `$`, and the way back.
const TYPES: [(&str, &str); 10] = [
    ("freeze i32 $", ""),
    ("trunc i32 $ to i8", "sext i8 $ to i32"),
    ("icmp ugt i32 $, 9", "zext i1 $ to i32"),
    ("sext i32 $ to i64", "trunc i64 $ to i32"),
    ("trunc i32 $ to i24", "zext i24 $ to i32"),
    ("zext i32 $ to i128", "trunc i128 $ to i32"),
    ("sitofp i32 $ to double", "fptosi double $ to i32"),
    ("insertelement <4 x i32> zeroinitializer, i32 $, i32 2", "extractelement <4 x i32> $, i32 2"),
    ("insertelement <8 x i32> zeroinitializer, i32 $, i32 5", "extractelement <8 x i32> $, i32 5"),
    ("insertvalue { i8, i32 } poison, i32 $, 1", "extractvalue { i8, i32 } $, 1"),
];

/// Those that identities and folding have special cases for.
const CONSTANTS: [i32; 7] = [0, 1, -1, 2, 7, i32::MAX, i32::MIN];
const PREDICATES: [&str; 10] = ["eq", "ne", "ult", "ule", "ugt", "uge", "slt", "sle", "sgt", "sge"];

impl Function<'_> {
    /// Some `i32`.
    pub(super) fn number(&mut self) -> String {
        if self.choices.one_in(6) {
            return self.choices.pick(&CONSTANTS).to_string();
        }
        match self.choices.pick_recent(&self.scope.values) {
            (value, 0) => value,
            (value, ty) => self.define(&TYPES[ty].1.replace('$', &value)),
        }
    }

    /// Brings an `i32` into scope.
    pub(super) fn remember(&mut self, number: String) {
        self.describe("value", "i32", &number);
        self.scope.values.push((number, 0));
    }

    pub(super) fn show(&mut self) {
        emit!(self, "call void @show(i32 {})", self.number());
    }

    /// A condition that no pass can foresee, and that is false once the program has run a while.
    pub(super) fn toss(&mut self) -> String {
        self.define("call i1 @toss()")
    }

    pub(super) fn condition(&mut self) -> String {
        match self.choices.below(8) {
            0..=3 => self.toss(),
            4 => define!(self, "icmp eq ptr {}, {}", self.pointer(), self.pointer()),
            5 => {
                let op = self.choices.pick(&["and", "or", "xor"]);
                define!(self, "{op} i1 {}, {}", self.comparison(), self.comparison())
            }
            _ => self.comparison(),
        }
    }

    fn comparison(&mut self) -> String {
        let predicate = self.choices.pick(&PREDICATES);
        define!(self, "icmp {predicate} i32 {}, {}", self.number(), self.number())
    }

    pub(super) fn compute(&mut self) {
        let left = self.number();
        let number = match self.choices.below(8) {
            0..=3 => {
                let op = self.choices.pick(&["add", "sub", "xor", "mul", "and", "or"]);
                define!(self, "{op} i32 {left}, {}", self.number())
            }
            4 => {
                let op = self.choices.pick(&["shl", "lshr", "ashr"]);
                define!(self, "{op} i32 {left}, {}", self.choices.pick(&[0, 1, 5, 31]))
            }
            5 => {
                let op = self.choices.pick(&["udiv", "urem", "sdiv", "srem"]);
                define!(self, "{op} i32 {left}, {}", self.choices.pick(&[1, 2, 7, -3]))
            }
            6 => define!(self, "select i1 {}, i32 {left}, i32 {}", self.condition(), self.number()),
            _ => return self.divide_unless_zero(&left),
        };
        if self.choices.one_in(2) {
            let ty = self.choices.below(TYPES.len());
            let value = self.define(&TYPES[ty].0.replace('$', &number));
            self.scope.values.push((value, ty));
        } else {
            self.remember(number);
        }
    }

    /// A division that must stay behind its guard.
    fn divide_unless_zero(&mut self, left: &str) {
        let [divide, join] = ["divide", "join"].map(|stem| self.name(stem));
        let (right, guard) = (self.number(), self.block.clone());
        let is_zero = define!(self, "icmp eq i32 {right}, 0");
        emit!(self, "br i1 {is_zero}, label {join}, label {divide}");
        self.start(&divide);
        let quotient = define!(self, "udiv i32 {left}, {right}");
        self.jump(&join);
        self.start(&join);
        let number = define!(self, "phi i32 [ 0, {guard} ], [ {quotient}, {divide} ]");
        self.remember(number);
    }
}
