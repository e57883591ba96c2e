//! A verified module, with its decoded functions and the text that it came from.

use std::cell::OnceCell;
use std::path::Path;

use corolit_ir::{Body, Global, Id, Inst, Intrinsic, MAX_TEXT_BYTES, Module, ReadOptions};
use corolit_tool::{Invocation, describe_io_error};

use crate::code::Code;
use crate::memory::Site;

/// A module that has been read and verified.
pub struct Input {
    pub module: Module,
    pub name: String,
    pub text: Vec<u8>,
}

impl Input {
    /// Like [`Self::parse`], for a file or standard input.
    pub fn read(invocation: &mut Invocation, path: &Path) -> Result<Self, String> {
        let name = if path == "-" { "<stdin>".into() } else { path.to_string_lossy() };
        let text = invocation.read_text_within(path, MAX_TEXT_BYTES);
        Self::parse(&name, text.map_err(|e| format!("{name}: error: {}\n", describe_io_error(&e)))?)
    }

    /// The error is ready to print.
    pub fn parse(name: &str, text: Vec<u8>) -> Result<Self, String> {
        let mut options = ReadOptions::default();
        options.opaque_pointers = true;
        let module = Module::read(&text, &options)
            .and_then(|module| module.verify().and(module.check_data_layout()).map(|()| module))
            .map_err(|error| error.render(name, &text))?;
        Ok(Self { module, name: name.to_owned(), text })
    }

    pub fn program(&self) -> Program<'_> {
        Program::new(&self.module, &self.name, &self.text)
    }
}

pub struct Program<'m> {
    pub module: &'m Module,
    pub name: &'m str,
    pub text: &'m [u8],
    /// By the index of the function, once it has been asked for.
    code: Vec<OnceCell<Code>>,
}

impl<'m> Program<'m> {
    pub fn new(module: &'m Module, name: &'m str, text: &'m [u8]) -> Self {
        let globals = module.globals().map(|global| global.index() + 1).max().unwrap_or(0);
        Self { module, name, text, code: (0..globals).map(|_| OnceCell::new()).collect() }
    }

    /// That of a function which the module defines.
    #[inline]
    pub fn code(&self, function: Global) -> &Code {
        self.code[function.index()].get_or_init(|| {
            let body = self.module.body(function).expect("the function is defined");
            Code::of(self.module, function, body)
        })
    }

    /// Whether a defined function is a coroutine that has not been split.
    pub fn is_unsplit(&self, function: Global) -> bool {
        self.code(function).is_unsplit
    }

    pub fn defined(&self, name: impl AsRef<[u8]>) -> Option<Global> {
        self.module.find_global(name).filter(|&function| self.module.body(function).is_some())
    }

    /// Every suspend point that control flow can reach.
    pub fn suspends(&self) -> Vec<Site> {
        self.module.bodies().flat_map(|(function, _)| self.suspends_of(function)).collect()
    }

    pub fn suspends_of(&self, function: Global) -> Vec<Site> {
        let Some(body) = self.module.body(function) else { return Vec::new() };
        let is_reachable = body.reachable_from([body.entry()]);
        let calls = intrinsic_calls(self.module, body);
        let suspends = calls.filter(|(i, k)| k.is_suspend() && is_reachable[body.block_of(*i)]);
        suspends.map(|(inst, _)| (function, inst)).collect()
    }

    /// `FILE:LINE in @function`
    pub fn place(&self, (function, inst): Site) -> String {
        let offset = self.module.body(function).and_then(|body| body.offset(inst)).unwrap_or(0);
        format!("{} in {}", self.line(offset), self.module.display_global(function))
    }

    /// `FILE:LINE`
    pub fn line(&self, offset: u32) -> String {
        let before = self.text.get(..offset as usize).unwrap_or(self.text);
        format!("{}:{}", self.name, memchr::memchr_iter(b'\n', before).count() + 1)
    }

    /// The place and the text of an instruction.
    pub fn describe(&self, site: Site) -> String {
        let text = self.module.body(site.0).map(|body| self.module.display_inst(body, site.1));
        format!("{}: {}", self.place(site), text.unwrap_or_default())
    }
}

pub fn intrinsic_calls(module: &Module, body: &Body) -> impl Iterator<Item = (Inst, Intrinsic)> {
    body.all_insts().filter_map(|inst| Some((inst, body.intrinsic(module, inst)?)))
}
