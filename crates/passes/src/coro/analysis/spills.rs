//! The SSA values that a resumed coroutine needs and cannot find by itself. LLVM collects them in
//! `collectSpillsAndAllocasFromInsts`.

use corolit_ir::{AttrKind, Block, Body, Error, Intrinsic, Module, Op, Type, Use, Value};

use super::CfgAnalyses;
use crate::analysis::reachability::Budget;
use crate::coro::prepare::{SpillBlocks, swifterror_param};
use crate::coro::shape::Shape;

pub(in crate::coro) struct Spill {
    pub value: Value,
    /// Whether the value is defined before there is a frame to store it in.
    pub is_early: bool,
    /// The uses that can load it from the frame.
    pub uses: Vec<Use>,
    /// The uses where the frame may be gone or another thread's. They take it from the stack.
    pub late_uses: Vec<Use>,
    /// The suspends that one of `late_uses` can follow. Each resume there copies it to the stack.
    pub late_suspends: Vec<usize>,
}

impl Spill {
    /// The blocks at whose start its field is needed.
    pub fn reload_blocks(&self, body: &Body, shape: &Shape) -> Vec<Block> {
        let of_uses = self.uses.iter().map(|&used| body.block_of_use(used));
        of_uses
            .chain(self.late_suspends.iter().map(|&it| shape.suspends[it].next_block(body)))
            .collect()
    }

    /// The numbers of all the suspends that it crosses. This takes as long as its life is.
    pub fn suspends(&self, body: &Body, cfg: &CfgAnalyses) -> Vec<usize> {
        suspends_before(body, cfg, self.value, &[&self.uses[..], &self.late_uses].concat())
    }
}

pub(in crate::coro) fn find(
    module: &Module,
    body: &Body,
    shape: &Shape,
    blocks: &SpillBlocks,
    cfg: &CfgAnalyses,
) -> Result<Vec<Spill>, Error> {
    let mut spills = Vec::new();
    for value in body.args().chain(body.all_insts().map(Value::from)) {
        if !body.is_used(value)
            || !cfg.crossing.crosses(body, value)
            || is_in_every_part(module, body, shape, blocks, value)
        {
            continue;
        }
        let mut uses = cfg.crossing.uses_across_suspend(body, value);
        let ty = body.type_of(module, value);
        if !module.is_sized(ty) || module.is_scalable(ty) {
            let what = if ty == Type::TOKEN { "a token" } else { "a value of no fixed size" };
            let cause = format_args!("{what} cannot be live across a suspend");
            return Err(shape.refuse(module, body, value.as_inst().unwrap_or(uses[0].user), cause));
        }
        let is_late = |used: &mut Use| !cfg.regions.is_running(body.block_of_use(*used));
        let late_uses: Vec<Use> = uses.extract_if(.., is_late).collect();
        spills.push(Spill {
            value,
            is_early: value
                .as_inst()
                .is_none_or(|it| !cfg.regions.is_after_begin(body.block_of(it))),
            late_suspends: suspends_before(body, cfg, value, &late_uses),
            uses,
            late_uses,
        });
    }
    Ok(spills)
}

fn suspends_before(body: &Body, cfg: &CfgAnalyses, value: Value, uses: &[Use]) -> Vec<usize> {
    let suspends = cfg.crossing.suspends_before(body, &cfg.edges, value, uses, Budget::UNLIMITED);
    suspends.expect("the budget is unlimited")
}

/// Whether each part has the value of its own: the frame's address, an address within it, a place on
/// the stack, or a token that the split makes needless.
fn is_in_every_part(
    module: &Module,
    body: &Body,
    shape: &Shape,
    blocks: &SpillBlocks,
    value: Value,
) -> bool {
    match value {
        Value::Arg(index) => {
            let attributes = module.function_attributes(shape.function).param(index as usize);
            module.has_attr(attributes, AttrKind::ByVal)
                || swifterror_param(module, shape.function) == Some(value)
        }
        Value::Inst(inst) => {
            inst == shape.begin()
                || body.block_of(inst) == blocks.addresses
                || matches!(body.op(inst), Op::Alloca(..))
                || body.intrinsic(module, inst).is_some_and(|intrinsic| {
                    intrinsic == Intrinsic::CoroSave
                        || Some(intrinsic) == body.intrinsic(module, shape.id)
                })
        }
        _ => true,
    }
}
