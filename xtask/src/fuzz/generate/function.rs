//! The text of one function, and what is in scope as it is written.

use super::exceptions::{FUNCLETS, LANDING_PADS};
use super::memory::Holder;
use super::{Choices, Coroutine, Program};

/// The number of a function's first metadata node is this many times its own, counted from 1.
const NODES_PER_FUNCTION: usize = 10;

/// What may be used at a point, because its definition dominates it.
#[derive(Clone, Default)]
pub struct Scope {
    /// Each with the index of its type.
    pub values: Vec<(String, usize)>,
    pub locals: Vec<String>,
    /// Each to one `i32` of a local.
    pub pointers: Vec<String>,
    /// Locals that hold one `i32`, and are only loaded and stored.
    pub variables: Vec<String>,
    pub holders: Vec<Holder>,
    pub error_slots: Vec<String>,
    /// The token of the funclet that this code is in.
    pub funclet: Option<String>,
    /// The tokens of `coro.alloca.alloc` that have yet to be freed.
    pub blocks: Vec<String>,
    pub may_suspend: bool,
    /// Whether this is code before `coro.begin`.
    pub awaits_frame: bool,
    /// Whether `@kept` may hold an address from before `coro.begin`, in code after it.
    pub has_early_copy: bool,
    /// The local whose address is in `@stash`.
    pub stashed: Option<String>,
    pub depth: usize,
}

pub struct Function<'a> {
    pub choices: &'a mut Choices,
    pub program: &'a Program,
    pub own: Option<Coroutine>,
    pub scope: Scope,
    /// How many more statements the current section may have.
    pub budget: usize,
    /// Locals whose lifetime has ended, and may start again.
    pub ended: Vec<String>,
    pub block: String,
    allocas: String,
    text: String,
    names: usize,
}

impl<'a> Function<'a> {
    pub fn new(choices: &'a mut Choices, program: &'a Program) -> Self {
        Self {
            choices,
            program,
            own: None,
            scope: Scope { values: vec![("%a".into(), 0), ("%b".into(), 0)], ..Scope::default() },
            budget: 0,
            ended: Vec::new(),
            block: "%entry".to_owned(),
            allocas: String::new(),
            text: String::new(),
            names: 0,
        }
    }

    /// The name and the text. `before` and `after` are what surrounds the name in the header.
    pub fn finish(self, before: &str, name: &str, after: &str) -> (String, String) {
        let mut text = format!("define {before} {name}{after}");
        if self.text.contains("invoke ") {
            let personality = if self.program.has_funclets { FUNCLETS } else { LANDING_PADS };
            text.extend([" personality ptr ", personality]);
        }
        let nodes = self.debug_nodes();
        text.extend(nodes.map(|[subprogram, ..]| format!(" !dbg !{subprogram}")));
        text.extend([" {\nentry:\n", &self.allocas, &self.text, "}\n"]);
        if let Some([subprogram, location, variable]) = nodes {
            let (name, scope) = (&name[1..], format!("scope: !{subprogram}"));
            text += &format!(
                "!{subprogram} = distinct !DISubprogram(name: \"{name}\", linkageName: \"{name}\", \
                 file: !1, type: !3, spFlags: DISPFlagDefinition, unit: !0)\n\
                 !{location} = !DILocation(line: 1, {scope})\n\
                 !{variable} = !DILocalVariable(name: \"x\", {scope}, file: !1, type: !4)\n"
            );
        }
        (name.to_owned(), text)
    }

    /// The numbers of its subprogram, its one location and its one variable.
    fn debug_nodes(&self) -> Option<[usize; 3]> {
        let first = NODES_PER_FUNCTION * (1 + self.program.definitions.len());
        self.program.has_debug_info.then_some([first, first + 1, first + 2])
    }

    /// Adds a `#dbg_KIND` record, if the program has debug information.
    pub fn describe(&mut self, kind: &str, ty: &str, value: &str) {
        if let Some([_, location, variable]) = self.debug_nodes() {
            self.text += &format!(
                "    #dbg_{kind}({ty} {value}, !{variable}, !DIExpression(), !{location})\n"
            );
        }
    }

    /// Whether a pointer has been handed to `@keep`, or to a helper that may do so.
    pub fn may_have_lent(&self) -> bool {
        self.text.contains("@keep") || self.text.contains("@helper")
    }

    pub fn name(&mut self, stem: &str) -> String {
        self.names += 1;
        format!("%{stem}{}", self.names)
    }

    /// A number that differs from one place to the next.
    pub fn serial(&self) -> usize {
        self.names
    }

    /// What follows the arguments of a call or an invoke here.
    pub fn bundle(&self) -> String {
        let bundle = |token| format!(" [ \"funclet\"(token {token}) ]");
        self.scope.funclet.as_ref().map(bundle).unwrap_or_default()
    }

    pub fn add(&mut self, instruction: &str) {
        self.text.extend(["  ", instruction]);
        if instruction.contains("call ") {
            self.text += &self.bundle();
        }
        self.text.extend(self.debug_nodes().map(|[_, location, _]| format!(", !dbg !{location}")));
        self.text.push('\n');
    }

    pub fn define(&mut self, instruction: &str) -> String {
        let name = self.name("v");
        emit!(self, "{name} = {instruction}");
        name
    }

    pub fn alloca(&mut self, stem: &str, ty: &str, align: usize) -> String {
        let name = self.name(stem);
        self.allocas += &format!("  {name} = alloca {ty}, align {align}\n");
        name
    }

    pub fn start(&mut self, block: &str) {
        self.text.extend([&block[1..], ":\n"]);
        self.block = block.to_owned();
    }

    /// Ends the block with a jump, and returns its name.
    pub fn jump(&mut self, target: &str) -> String {
        emit!(self, "br label {target}");
        self.block.clone()
    }

    /// Writes code whose definitions do not outlast it.
    pub fn nested<R>(&mut self, write: impl FnOnce(&mut Self) -> R) -> R {
        let outer = self.scope.clone();
        self.scope.depth += 1;
        let result = write(self);
        self.scope = outer;
        result
    }

    /// Writes code that runs unless `condition` holds.
    pub fn unless(&mut self, condition: &str, write: impl FnOnce(&mut Self)) {
        let (body, join) = (self.name("unless"), self.name("join"));
        emit!(self, "br i1 {condition}, label {join}, label {body}");
        self.start(&body);
        self.nested(write);
        self.jump(&join);
        self.start(&join);
    }

    /// Writes code that ends its last block, and runs if `condition` holds.
    pub fn leave_if(&mut self, condition: &str, write: impl FnOnce(&mut Self)) {
        let (leave, stay) = (self.name("leave"), self.name("stay"));
        emit!(self, "br i1 {condition}, label {leave}, label {stay}");
        self.start(&leave);
        self.nested(write);
        self.start(&stay);
    }
}
