//! A coroutine whose frame has been built: all that an ABI needs to cut it into parts.

use corolit_ir::{Block, Body, Cursor, Inst, Module, Node, Place, Type, Value};
use rustc_hash::FxHashSet;

use super::early_escapes::EarlyEscape;
use super::fields::compute_address;
use super::resume_blocks::ResumeBlocks;
use super::spills::SpillCode;
use crate::coro::analysis::allocas::FrameLocal;
use crate::coro::analysis::resumed_edges::ResumedEdges;
use crate::coro::frame::plan::FramePlan;
use crate::coro::options::SplitOptions;
use crate::coro::prepare::SpillBlocks;
use crate::coro::shape::Shape;
use crate::intrinsics::{CoroId, View};
use crate::utils::addresses::{erase_dead_casts, pointer_as};

pub(in crate::coro) struct Frame {
    pub plan: FramePlan,
    pub options: SplitOptions,
    pub blocks: SpillBlocks,
    pub on_resume: ResumeBlocks,
    pub edges: ResumedEdges,
    pub locals: Vec<PlacedLocal>,
    /// For each spill. Those are the last fields of the plan.
    pub spills: Vec<SpillCode>,
    pub early_escapes: Vec<EarlyEscape>,
    /// The calls of `coro.end` that every path reaches through `coro.begin`.
    pub ends_after_begin: FxHashSet<Inst>,
    /// Those of them that no path reaches after the frame's release.
    pub ends_with_frame: FxHashSet<Inst>,
    /// `__coro_frame`, if the frame has been described to debuggers.
    pub variable: Option<Node>,
}

/// A local that is in the frame.
#[derive(Clone, Copy)]
pub(in crate::coro) struct PlacedLocal {
    /// Its place in the plan.
    pub field: usize,
    pub stack: Value,
    /// Its address in the frame.
    pub address: Inst,
}

/// Replaces the placeholder for each local's address with the code that computes it. The locals are
/// the plan's fields from `first_field` on.
pub(in crate::coro) fn place_locals(
    module: &Module,
    body: &mut Body,
    shape: &Shape,
    plan: &FramePlan,
    first_field: usize,
    locals: &[FrameLocal],
    placeholders: &[Inst],
) -> Vec<PlacedLocal> {
    let mut placed = Vec::new();
    for ((local, &placeholder), field) in locals.iter().zip(placeholders).zip(first_field..) {
        let ty = body.result_type(placeholder);
        let mut cursor = Cursor::new(module, body, Place::Before(placeholder));
        let address = compute_address(&mut cursor, plan, shape.begin().into(), field);
        let address = pointer_as(&mut cursor, address.into(), ty).as_inst().unwrap_or(address);
        body.replace(placeholder, address);
        placed.push(PlacedLocal { field, stack: local.value, address });
        if local.is_promise()
            && let Some(id) = CoroId::of(module, body, shape.id)
        {
            id.set_promise(body, module.zero(Type::PTR));
            erase_dead_casts(body, local.value);
        }
    }
    placed
}

impl Frame {
    /// Deletes the allocas that nothing uses now that their locals are in the frame.
    pub fn erase_unused_allocas(&self, body: &mut Body) {
        let kept: FxHashSet<Value> = self.early_escapes.iter().map(|escape| escape.stack).collect();
        for local in &self.locals {
            if let Value::Inst(alloca) = local.stack
                && !body.is_used(alloca)
                && !kept.contains(&local.stack)
            {
                body.erase(alloca);
            }
        }
    }

    /// What the address of each local is to be called: as the local, with `suffix`.
    pub fn address_names(&self, body: &Body, suffix: &str) -> Vec<Vec<u8>> {
        self.locals.iter().map(|local| body.name_with(local.stack, suffix)).collect()
    }

    /// Names the addresses of the locals, and deletes those that nothing needs.
    pub fn name_addresses(&self, body: &mut Body, names: Vec<Vec<u8>>) {
        let kept: FxHashSet<Inst> = self.early_escapes.iter().map(|escape| escape.field).collect();
        for (&PlacedLocal { address, .. }, name) in self.locals.iter().zip(names) {
            if body.is_used(address)
                || kept.contains(&address)
                || !body.records_of(address).is_empty()
            {
                body.set_name(address, name);
            } else {
                body.erase(address);
            }
        }
    }

    /// Appends a block to its predecessor, if they form a straight line in every part.
    pub fn join_to_predecessor(&self, body: &mut Body, block: Block) {
        if let Some(head) = self.edges.straight_predecessor(body, block) {
            body.join_blocks(head, block);
        }
    }
}
