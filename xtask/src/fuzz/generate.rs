//! Generates programs that end, print what they compute, and have no undefined behaviour.
//!
//! A program is a few coroutines, each of which may drive those before it, and a `main`. Locals are
//! arrays of four `i32`. At most one pointer has escaped at a time, into `@kept`, where both the
//! coroutine and its caller write through it; it is withdrawn before its target goes away.

/// Adds an instruction.
macro_rules! emit {
    ($function:expr, $($text:tt)*) => {{ let text = format!($($text)*); $function.add(&text) }};
}

/// Adds an instruction, and gives the name of its result.
macro_rules! define {
    ($function:expr, $($text:tt)*) => {{ let text = format!($($text)*); $function.define(&text) }};
}

mod caller;
mod coroutine;
mod statements;

use super::choices::Choices;

const SUPPORT: &str = include_str!("support.ll");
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
    /// An exception may leave its resume function.
    throws: bool,
    /// The size of its buffer, in the retcon ABIs.
    buffer: usize,
}

/// What may be used at a point, because its definition dominates it.
#[derive(Clone, Default)]
struct Scope {
    /// Each with the index of its type.
    values: Vec<(String, usize)>,
    locals: Vec<String>,
    /// Each to one `i32` of a local.
    pointers: Vec<String>,
    may_suspend: bool,
    may_drive: bool,
    /// Whether no address may escape.
    keeps_addresses: bool,
    depth: usize,
}

/// The function that is being written.
struct Function<'a> {
    choices: &'a mut Choices,
    callees: &'a [Coroutine],
    own: Option<Coroutine>,
    scope: Scope,
    allocas: String,
    text: String,
    block: String,
    names: usize,
}

pub fn program(choices: &mut Choices) -> String {
    let (mut definitions, mut coroutines) = (Vec::new(), Vec::new());
    for index in 0..=choices.below(3) {
        use Abi::*;
        let abi = choices.pick(&[Switch, Switch, Switch, Switch, Retcon, Once, Async]);
        let waits_at_end = abi == Switch && !choices.one_in(3);
        let (throws, buffer) = (waits_at_end && choices.one_in(4), choices.pick(&[8, 64, 1024]));
        let coroutine = Coroutine { index, abi, waits_at_end, throws, buffer };
        definitions.push(Function::new(choices, &coroutines, Some(coroutine)).coroutine(coroutine));
        coroutines.push(coroutine);
    }
    let mut user = Function::new(choices, &coroutines, None);
    user.drive(coroutines[coroutines.len() - 1]);
    user.add("ret void");
    let mut text = user.finish("void @user(i32 %a, i32 %b) noinline");
    for (index, definition) in definitions.iter().enumerate().rev() {
        if text.contains(&format!("@co{index}")) {
            text.insert_str(0, definition);
        }
    }
    text.insert_str(0, LAYOUT);
    text += "define i32 @main() {\n  call void @user(i32 3, i32 5)\n";
    if text.contains("@abandoned") {
        text += "  call void @destroy_abandoned()\n";
    }
    with_support(text + "  ret i32 0\n}\n")
}

/// Adds each entity of `support.ll` that the text names, directly or not.
fn with_support(mut text: String) -> String {
    let mut entities: Vec<String> = Vec::new();
    for line in SUPPORT.split_inclusive('\n').skip(1) {
        match entities.last_mut() {
            Some(last)
                if !line.starts_with(['@'])
                    && !line.starts_with("define")
                    && !line.starts_with("declare") =>
            {
                *last += line
            }
            _ => entities.push(line.to_owned()),
        }
    }
    // An entity names only variables, declarations and the functions before it.
    let (functions, others): (Vec<_>, Vec<_>) =
        entities.iter().partition(|it| it.starts_with("define"));
    for entity in functions.into_iter().rev().chain(others) {
        let name = &entity[entity.find('@').unwrap_or(0)..];
        if text.contains(name.split(['(', ' ']).next().unwrap_or(name)) {
            text += entity;
        }
    }
    text
}

impl<'a> Function<'a> {
    fn new(choices: &'a mut Choices, callees: &'a [Coroutine], own: Option<Coroutine>) -> Self {
        let scope = Scope { values: vec![("%a".into(), 0), ("%b".into(), 0)], ..Scope::default() };
        let (allocas, text, block) = (String::new(), String::new(), "%entry".to_owned());
        Self { choices, callees, own, scope, allocas, text, block, names: 0 }
    }

    fn finish(self, header: &str) -> String {
        let unwinds = self.text.contains("landingpad");
        let personality = if unwinds { " personality ptr @__gxx_personality_v0" } else { "" };
        format!("define {header}{personality} {{\nentry:\n{}{}}}\n", self.allocas, self.text)
    }

    fn name(&mut self, stem: &str) -> String {
        self.names += 1;
        format!("%{stem}{}", self.names)
    }

    fn add(&mut self, instruction: &str) {
        self.text.extend(["  ", instruction, "\n"]);
    }

    fn define(&mut self, instruction: &str) -> String {
        let name = self.name("v");
        emit!(self, "{name} = {instruction}");
        name
    }

    fn alloca(&mut self, stem: &str, ty: &str, align: usize) -> String {
        let name = self.name(stem);
        self.allocas += &format!("  {name} = alloca {ty}, align {align}\n");
        name
    }

    fn start(&mut self, block: &str) {
        self.text.extend([&block[1..], ":\n"]);
        self.block = block.to_owned();
    }

    /// Ends the block with a jump, and returns its name.
    fn jump(&mut self, target: &str) -> String {
        emit!(self, "br label {target}");
        self.block.clone()
    }

    /// Writes code whose definitions do not outlast it.
    fn nested<R>(&mut self, write: impl FnOnce(&mut Self) -> R) -> R {
        let outer = self.scope.clone();
        self.scope.depth += 1;
        let result = write(self);
        self.scope = outer;
        result
    }

    /// Writes code that runs unless `condition` holds.
    fn unless(&mut self, condition: &str, write: impl FnOnce(&mut Self)) {
        let (body, join) = (self.name("unless"), self.name("join"));
        emit!(self, "br i1 {condition}, label {join}, label {body}");
        self.start(&body);
        self.nested(write);
        self.jump(&join);
        self.start(&join);
    }

    /// Writes code that ends its last block, and runs if `condition` holds.
    fn leave_if(&mut self, condition: &str, write: impl FnOnce(&mut Self)) {
        let (leave, stay) = (self.name("leave"), self.name("stay"));
        emit!(self, "br i1 {condition}, label {leave}, label {stay}");
        self.start(&leave);
        self.nested(write);
        self.start(&stay);
    }
}
