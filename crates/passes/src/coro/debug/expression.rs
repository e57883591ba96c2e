//! The operations of a `DIExpression`, which lead from the value in a debug record to its variable.

use corolit_ir::{Body, CastOp, DebugRecord, Md, Module, Op, Record, Value};

#[derive(Clone, Default)]
pub(super) struct Expression(Vec<Md>);

impl Expression {
    pub fn of(module: &Module, record: &DebugRecord) -> Self {
        let node = record.expression.as_node();
        Self(node.into_iter().flat_map(|node| module.node_operands(node)).collect())
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Whether the variable, or a fragment of it, is the record's value as it stands.
    pub fn is_value_itself(&self, module: &Module) -> bool {
        self.0.first().is_none_or(|&op| op == module.md_word("DW_OP_LLVM_fragment"))
    }

    pub fn plus(module: &Module, offset: u64) -> Self {
        match offset {
            0 => Self::default(),
            _ => Self(vec![module.md_word("DW_OP_plus_uconst"), module.md_number(offset)]),
        }
    }

    pub fn deref(module: &Module) -> Self {
        Self(vec![module.md_word("DW_OP_deref")])
    }

    /// What the register held on entry to the function.
    pub fn entry_value(module: &Module) -> Self {
        Self(vec![module.md_word("DW_OP_LLVM_entry_value"), module.md_number(1)])
    }

    pub fn then(&self, next: &Self) -> Self {
        Self([&self.0[..], &next.0].concat())
    }

    /// What is at the address that this gives. A fragment stays last.
    pub fn with_final_deref(mut self, module: &Module) -> Self {
        let fragment = self.0.iter().position(|&op| op == module.md_word("DW_OP_LLVM_fragment"));
        self.0.insert(fragment.unwrap_or(self.0.len()), module.md_word("DW_OP_deref"));
        self
    }

    pub fn to_md(&self, module: &Module) -> Md {
        module.list_node(Some("DIExpression"), self.0.iter().copied()).into()
    }

    /// Follows a value back to a root, through the instructions that an expression can do over.
    /// Returns the root, and the way from it. This is LLVM's `salvageDebugInfo`.
    pub fn salvage(
        module: &Module,
        body: &Body,
        mut value: Value,
        loads: Loads,
        is_root: impl Fn(Value) -> bool,
    ) -> Option<(Value, Self)> {
        let mut steps = Vec::new();
        while !is_root(value) {
            let inst = value.as_inst().filter(|&inst| body.contains(inst))?;
            value = *body.operands(inst).first()?;
            let convert = |encoding| {
                let from = module.int_bits(body.type_of(module, value))?;
                let to = module.int_bits(body.result_type(inst))?;
                Some(
                    Self::convert(module, from, encoding)
                        .then(&Self::convert(module, to, encoding)),
                )
            };
            steps.push(match body.op(inst) {
                Op::Gep(_) => {
                    Self::plus(module, body.constant_gep_offset(module, inst)?.try_into().ok()?)
                }
                Op::Load(_) if loads == Loads::Follow => Self::deref(module),
                Op::Cast(CastOp::BitCast) => Self::default(),
                Op::Cast(CastOp::SExt) => convert("DW_ATE_signed")?,
                Op::Cast(CastOp::ZExt) => convert("DW_ATE_unsigned")?,
                _ => return None,
            });
        }
        Some((value, Self(steps.into_iter().rev().flat_map(|step| step.0).collect())))
    }

    fn convert(module: &Module, bits: u32, encoding: &str) -> Self {
        let op = module.md_word("DW_OP_LLVM_convert");
        Self(vec![op, module.md_number(bits.into()), module.md_word(encoding)])
    }

    /// Makes one addition of two in a row.
    fn join_offsets(&mut self, module: &Module) {
        let plus = module.md_word("DW_OP_plus_uconst");
        for at in (0..self.0.len()).rev() {
            if let [first, Md::Number(a), second, Md::Number(b), ..] = self.0[at..]
                && first == plus
                && second == plus
            {
                self.0.splice(at + 1..at + 4, [module.md_number(u64::from(a) + u64::from(b))]);
            }
        }
    }
}

/// Whether a loaded value is taken for what its memory holds, though that may change.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Loads {
    Follow,
    Stop,
}

/// Makes value `index` of a record `base`, from which `steps` lead to the value that it was.
pub(super) fn rebase_record(
    module: &Module,
    body: &mut Body,
    id: Record,
    index: usize,
    base: Value,
    steps: &Expression,
) {
    let mut record = body.record(id).clone();
    let old = Expression::of(module, &record);
    let mut new = Expression::default();
    if record.is_list {
        let argument = [module.md_word("DW_OP_LLVM_arg"), module.md_number(index as u64)];
        for op in old.0 {
            new.0.push(op);
            if new.0.ends_with(&argument) {
                new.0.extend(&steps.0);
            }
        }
    } else {
        new = steps.then(&old);
    }
    new.join_offsets(module);
    record.expression = new.to_md(module);
    record.values[index] = base;
    body.set_record(id, record);
}
