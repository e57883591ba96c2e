//! The verifier: the rules that every pass may rely on, and must keep.
//!
//! It checks types, terminators, phis, pads, dominance, tokens and `musttail`. It does not check
//! debug information or the signatures of intrinsics other than `llvm.coro.*`, and accepts all
//! that LLVM 14 to 23 accept.

mod flow;
mod intrinsics;
mod operands;

use smallvec::SmallVec;

use crate::{
    Block, Body, Const, ConstKind, Dominators, Error, Global, GlobalKind, Inst, Linkage, Module,
};

const BLOCKS_PER_TASK: usize = 256;

/// `Err` holds the rule that is broken.
type Verdict = Result<(), &'static str>;

fn require(holds: bool, rule: &'static str) -> Verdict {
    if holds { Ok(()) } else { Err(rule) }
}

struct Verifier<'a> {
    module: &'a Module,
    function: Global,
    body: &'a Body,
}

impl Verifier<'_> {
    fn each_inst(
        &self,
        blocks: &[Block],
        check: impl Fn(Inst) -> Verdict + Sync,
    ) -> Result<(), Error> {
        let Self { module, function, body } = *self;
        let check_all = |blocks: &[Block]| {
            for inst in blocks.iter().flat_map(|&block| body.insts(block)) {
                check(inst).map_err(|rule| module.error_at(function, body, inst, rule))?;
            }
            Ok(())
        };
        match blocks.len() > BLOCKS_PER_TASK {
            true => module
                .map_each(blocks.chunks(BLOCKS_PER_TASK).collect(), check_all)
                .into_iter()
                .collect(),
            false => check_all(blocks),
        }
    }
}

/// Verifying.
impl Module {
    /// Checks the whole module, and reports the first fault.
    pub fn verify(&self) -> Result<(), Error> {
        let results = self.map_each(self.globals().collect(), |global| {
            let broken = |rule| {
                Error::new(self[global].offset, format!("{}: {rule}", self.display_global(global)))
            };
            self.verify_global(global).map_err(broken)?;
            self.body(global).map_or(Ok(()), |body| self.verify_body(global, body))
        });
        results.into_iter().collect()
    }

    /// Checks one body, which may have been taken out of the module.
    pub fn verify_body(&self, function: Global, body: &Body) -> Result<(), Error> {
        let verifier = Verifier { module: self, function, body };
        let blocks: SmallVec<[Block; 32]> = body.blocks().collect();
        if blocks.is_empty() || blocks.iter().any(|&block| body.first_inst(block).is_none()) {
            let cause = format!("in {}: a block has no terminator", self.display_global(function));
            return Err(Error::new(self[function].offset, cause));
        }
        verifier.each_inst(&blocks, |inst| {
            verifier.operands(inst).and_then(|()| verifier.position(inst))
        })?;
        let dominators = Dominators::new(body);
        verifier.each_inst(&blocks, |inst| {
            verifier.edges(inst).and_then(|()| verifier.dominance(&dominators, inst))
        })
    }

    /// An error that names a function and one of its instructions, and points at that.
    #[cold]
    pub fn error_at(
        &self,
        function: Global,
        body: &Body,
        inst: Inst,
        cause: impl std::fmt::Display,
    ) -> Error {
        let (name, text) = (self.display_global(function), self.display_inst(body, inst));
        Error::new(
            body.offset(inst).or(self[function].offset),
            format!("in {name}: {cause}: '{text}'"),
        )
    }

    fn verify_global(&self, global: Global) -> Verdict {
        let data = &self[global];
        require(
            data.operands().all(|constant| self.is_intact(constant)),
            "it refers to a deleted global",
        )?;
        if self.is_declaration(global) {
            let is_external = matches!(data.linkage, Linkage::External | Linkage::ExternWeak);
            return require(is_external, "a declaration must have external linkage");
        }
        match &data.kind {
            GlobalKind::Variable(variable) => {
                let fits =
                    variable.initializer.is_none_or(|value| self.const_type(value) == data.ty);
                require(fits, "the initializer has another type")
            }
            GlobalKind::Function(_) => require(
                !self.global_name(global).starts_with(b"llvm."),
                "an intrinsic cannot be defined",
            ),
            _ => Ok(()),
        }
    }

    /// Whether a constant refers to no global that has been deleted.
    #[inline]
    fn is_intact(&self, constant: Const) -> bool {
        match *self.const_kind(constant) {
            ConstKind::Int(_) | ConstKind::Zero => true,
            ConstKind::Global(global) => self.contains_global(global),
            _ => self.has_intact_operands(constant),
        }
    }

    #[inline(never)]
    fn has_intact_operands(&self, constant: Const) -> bool {
        self.const_operands(constant).iter().all(|&operand| self.is_intact(operand))
    }
}
