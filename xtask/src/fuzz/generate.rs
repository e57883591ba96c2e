//! Generates programs that end, print what they compute, and have no undefined behaviour.
//!
//! A program is some helpers, a few coroutines, each of which may drive those before it, and a
//! `main`. Locals are arrays of four `i32`. At most one pointer has escaped at a time, into
//! `@kept`, where anyone may write through it; it is withdrawn before its target goes away.

/// Adds an instruction.
macro_rules! emit {
    ($function:expr, $($text:tt)*) => {{ let text = format!($($text)*); $function.add(&text) }};
}

/// Adds an instruction, and gives the name of its result.
macro_rules! define {
    ($function:expr, $($text:tt)*) => {{ let text = format!($($text)*); $function.define(&text) }};
}

mod caller;
mod control;
mod coroutine;
mod exceptions;
mod function;
mod helper;
mod memory;
mod nesting;
mod numbers;
mod support;
mod swifterror;

use super::choices::Choices;
use function::Function;
use nesting::Inner;

const LAYOUT: &str = "target datalayout = \"e-i64:64-i128:128-n8:16:32:64-S128\"\n";

#[derive(Clone, Copy, PartialEq, Eq)]
enum Abi {
    Switch,
    Retcon,
    Once,
    Async,
}

/// What a caller needs to know of a coroutine.
#[derive(Clone, Copy)]
struct Coroutine {
    index: usize,
    abi: Abi,
    /// It has a final suspend and no early exit, so its caller always destroys it.
    waits_at_end: bool,
    /// It suspends just so many times, and then frees itself.
    exact_suspends: Option<usize>,
    inner: Option<Inner>,
    /// An exception may leave its resume function.
    throws: bool,
    /// It also takes a local, passed `byval`.
    takes_copy: bool,
    /// It and its continuations take a `swifterror` slot, after all else. Only in the retcon ABIs.
    reports_errors: bool,
    /// The size of its buffer, in the retcon ABIs.
    buffer: usize,
    promise_align: usize,
}

/// What a caller needs to know of a plain function.
#[derive(Clone, Copy)]
struct Helper {
    index: usize,
    throws: bool,
    /// Its pointer is a local, passed `byval`.
    takes_copy: bool,
}

/// The part of a program that has been written.
#[derive(Default)]
struct Program {
    helpers: Vec<Helper>,
    coroutines: Vec<Coroutine>,
    /// The name and the text of each function.
    definitions: Vec<(String, String)>,
    has_debug_info: bool,
    has_funclets: bool,
}

pub fn program(choices: &mut Choices) -> String {
    let (has_debug_info, has_funclets) = (choices.one_in(8), choices.one_in(4));
    let mut program = Program { has_debug_info, has_funclets, ..Program::default() };
    for index in 0..choices.below(3) {
        let helper = Helper { index, throws: choices.one_in(3), takes_copy: choices.one_in(4) };
        let definition = Function::new(choices, &program).helper(helper);
        program.definitions.push(definition);
        program.helpers.push(helper);
    }
    for _ in 0..choices.pick(&[1, 1, 2, 2, 3]) {
        let coroutine = Coroutine::choose(choices, &program.coroutines);
        let definition = Function::new(choices, &program).coroutine(coroutine);
        program.definitions.push(definition);
        program.coroutines.push(coroutine);
    }
    let (_, mut text) = Function::new(choices, &program).user();
    for (name, definition) in program.definitions.iter().rev() {
        if text.contains(name) {
            text.insert_str(0, definition);
        }
    }
    text.insert_str(0, LAYOUT);
    text += "define i32 @main() {\n  call void @user(i32 3, i32 5)\n";
    if text.contains("@abandoned") {
        text += "  call void @destroy_abandoned()\n";
    }
    text += "  ret i32 0\n}\n";
    support::complete(text, program.has_debug_info)
}

/// Whether a program can be linked with an Itanium runtime, which knows nothing of funclets.
pub fn runs_natively(program: &str) -> bool {
    !program.contains(exceptions::FUNCLETS)
}

impl Coroutine {
    fn choose(choices: &mut Choices, earlier: &[Self]) -> Self {
        use Abi::*;
        let abi = choices.pick(&[Switch, Switch, Switch, Switch, Retcon, Once, Async]);
        let waits_at_end = abi == Switch && !choices.one_in(3);
        let is_counted = abi == Switch && !waits_at_end && choices.one_in(2);
        Self {
            index: earlier.len(),
            abi,
            waits_at_end,
            exact_suspends: is_counted.then(|| 1 + choices.below(3)),
            inner: if abi == Switch { Inner::choose(choices, earlier) } else { None },
            throws: waits_at_end && choices.one_in(3),
            takes_copy: abi != Async && choices.one_in(4),
            reports_errors: matches!(abi, Retcon | Once) && choices.one_in(3),
            buffer: choices.pick(&[8, 64, 1024]),
            promise_align: choices.pick(&[4, 4, 8, 16, 64]),
        }
    }
}
