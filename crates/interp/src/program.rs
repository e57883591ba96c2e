//! A verified module, with the text that it came from and the facts that every run needs.

use std::path::Path;

use corolit_ir::{Body, Global, IdMap, Inst, Intrinsic, Module, ReadOptions};
use corolit_tool::{Invocation, describe_io_error};
use rustc_hash::FxHashSet;

use crate::memory::Site;

pub struct Program {
    pub module: Module,
    pub name: String,
    pub text: Vec<u8>,
    /// Which functions are coroutines that have not been split.
    pub is_unsplit: IdMap<Global, bool>,
    /// The allocas that are dead until a `llvm.lifetime.start`.
    pub marked_locals: FxHashSet<Site>,
    /// The allocas marked `!coro.outside.frame`, which do not survive a suspend.
    pub transient_locals: IdMap<Global, Vec<Inst>>,
}

impl Program {
    /// Like [`Self::load`], for a file or standard input.
    pub fn read(invocation: &mut Invocation, path: &Path) -> Result<Self, String> {
        let name = if path == "-" { "<stdin>".into() } else { path.to_string_lossy() };
        let text = invocation.read_input(path);
        Self::load(&name, text.map_err(|e| format!("{name}: error: {}\n", describe_io_error(&e)))?)
    }

    /// Reads and verifies a module. The error is ready to print.
    pub fn load(name: &str, text: Vec<u8>) -> Result<Self, String> {
        let mut options = ReadOptions::default();
        options.opaque_pointers = true;
        let module = Module::read(&text, &options)
            .and_then(|module| module.verify().map(|()| module))
            .map_err(|error| error.render(name, &text))?;
        let (mut is_unsplit, mut marked_locals) = (IdMap::default(), FxHashSet::default());
        let mut transient_locals = IdMap::default();
        for (function, body) in module.bodies() {
            let is_transient = |&inst: &Inst| {
                module.attachment(body.attachments(inst), "coro.outside.frame").is_some()
            };
            transient_locals[function] = body.all_insts().filter(is_transient).collect();
            is_unsplit[function] = module.is_presplit_coroutine(function);
            for (inst, intrinsic) in intrinsic_calls(&module, body) {
                use Intrinsic::{CoroEnd, CoroEndAsync, LifetimeStart};
                is_unsplit[function] |=
                    intrinsic.is_suspend() || matches!(intrinsic, CoroEnd | CoroEndAsync);
                if let (LifetimeStart, Some(&local)) = (intrinsic, body.call_args(inst).last()) {
                    let local = body.strip_pointer_casts(&module, local).as_inst();
                    marked_locals.extend(local.map(|local| (function, local)));
                }
            }
        }
        Ok(Self {
            module,
            name: name.to_owned(),
            text,
            is_unsplit,
            marked_locals,
            transient_locals,
        })
    }

    pub fn defined(&self, name: impl AsRef<[u8]>) -> Option<Global> {
        self.module.find_global(name).filter(|&function| self.module.body(function).is_some())
    }

    /// Every suspend point that control flow can reach.
    pub fn suspends(&self) -> Vec<Site> {
        let mut sites = Vec::new();
        for (function, body) in self.module.bodies() {
            let is_reachable = body.reachable_from([body.entry()]);
            let calls = intrinsic_calls(&self.module, body);
            let suspends = calls.filter(|(i, k)| k.is_suspend() && is_reachable[body.block_of(*i)]);
            sites.extend(suspends.map(|(inst, _)| (function, inst)));
        }
        sites
    }

    /// `FILE:LINE in @function`
    pub fn place(&self, (function, inst): Site) -> String {
        let offset = self.module.body(function).and_then(|body| body.offset(inst)).unwrap_or(0);
        let line = self.text.iter().take(offset as usize).filter(|&&b| b == b'\n').count() + 1;
        format!("{}:{line} in {}", self.name, self.module.display_global(function))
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
