//! Builds the frame: decides what must survive a suspend, lays it out, and rewrites the coroutine
//! so that after a resume it needs nothing but the frame's address.

mod flow;
mod layout;
mod locals;
mod occupancy;
mod plan;
mod pointers;
mod relocate;
mod remat;
mod spills;
mod walk;

use corolit_ir::{
    AttrKind, BinaryOp, Block, Body, CastOp, Cursor, Dominators, Error, Flags, IdMap, Inst,
    Intrinsic, Module, Place, Type, Value,
};

pub(super) use flow::{Flow, after_suspend, dispatch};
pub(crate) use plan::Packing;
pub(super) use plan::{FramePlan, Resident};
pub(super) use walk::Walk;

use super::abi::Abi;
use super::debug;
use super::edit::{address_bits, byte_offset, pointer_as};
use super::shape::{Shape, calls_of, users_of};
use crate::Context;
use layout::Lifetime;
use locals::{Local, Locals};
use occupancy::Occupancy;
use relocate::Relocator;

/// For each suspend, a block that runs only when the coroutine is resumed there. Each is made
/// when first needed, and has no terminator until the ABI connects it.
#[derive(Default)]
pub(super) struct OnResume(Vec<Option<Block>>);

impl OnResume {
    pub fn block(&mut self, body: &mut Body, suspend: usize) -> Block {
        self.0.resize(self.0.len().max(suspend + 1), None);
        *self.0[suspend].get_or_insert_with(|| body.add_block(format!("resume.{suspend}"), None))
    }
}

pub(super) struct Frame {
    pub plan: FramePlan,
    pub packing: Packing,
    /// Which residents are the ABI's own.
    pub own_fields: std::ops::Range<usize>,
    pub flow: Flow,
    /// The block after `coro.begin` that finds the addresses of locals. Every part starts with it.
    pub addresses: Block,
    pub on_resume: OnResume,
    /// The locals whose address escaped before `coro.begin` .
    lent_early: Vec<relocate::Lent>,
}

impl Frame {
    pub fn build(
        module: &mut Module,
        body: &mut Body,
        shape: &Shape,
        abi: &dyn Abi,
        packing: Packing,
        context: &mut Context,
    ) -> Result<Self, Error> {
        // With these cuts, a whole block either has a frame or not.
        let addresses = body.split_block(
            body.next(shape.begin()).expect("a call is not a terminator"),
            "AllocaSpillBB",
        );
        let prologue = body.split_block(body.first_non_phi(addresses), "PostSpill");
        for free in users_of(module, body, shape.id, Intrinsic::CoroFree) {
            body.split_block(body.next(free).expect("a call is not a terminator"), "");
        }
        let mut flow = Flow::new(module, body, shape);
        if !module.function_has(shape.function, AttrKind::OptNone) {
            remat::rematerialize(module, body, &mut flow, shape.begin(), packing == Packing::Tight);
        }
        let Locals { in_frame: mut locals, restarts, .. } =
            Locals::classify(module, body, shape, &mut flow, packing == Packing::Tight)?;
        let dominators = Dominators::new(body);
        if let Some(early) =
            shape.suspends.iter().find(|s| !dominators.dominates(addresses, body.block_of(s.inst)))
        {
            return Err(module.error_at(
                shape.function,
                body,
                early.inst,
                "this suspend can be reached without coro.begin",
            ));
        }
        let positions = Positions::of(body);
        let occupancy = Occupancy::new(module, body, shape, &flow, &dominators, &positions);
        let mut residents: Vec<Resident> = locals
            .iter()
            .map(|local| resident(module, local, occupancy.of(local, packing)))
            .collect();

        let mut on_resume = OnResume::default();
        for (start, suspend) in restarts {
            let (again, block) = (body.duplicate(start), on_resume.block(body, suspend));
            body.place(again, Place::End(block));
        }
        let mut relocator = Relocator {
            module,
            body,
            shape,
            flow: &flow,
            dominators: &dominators,
            addresses,
            prologue: Place::Start(prologue),
            on_resume: &mut on_resume,
        };
        // A local that holds another's address is moved last, once that address is up to date.
        let mut order: Vec<usize> = (0..locals.len()).collect();
        order.sort_by_key(|&index| locals[index].pointers.held_by.is_empty());
        let mut homes: Vec<(usize, Inst)> =
            order.into_iter().map(|index| (index, relocator.relocate(&locals[index]))).collect();
        homes.sort_unstable();
        let prologue_end = relocator.prologue;

        spills::renew_stack_state(module, body, &mut flow, &mut on_resume);
        let spills = spills::find(module, body, shape, &mut flow, addresses, packing)?;
        residents.extend(abi.own_fields(module, body, shape, packing));
        let first_spill = residents.len();
        residents
            .extend(spills.iter().map(|spill| spill.resident(module, body, &positions, packing)));
        abi.constrain(module, body, shape, &mut residents);

        let name = [module.global_name(shape.function), b".Frame"].concat();
        let mut plan = FramePlan::new(module, &name, residents, packing).map_err(|_| {
            module.error_at(
                shape.function,
                body,
                shape.begin(),
                "internal error: the frame's layout is unsound",
            )
        })?;
        // LLVM describes a frame by its size rounded up, so that much must really be allocated.
        if packing != Packing::Tight && calls_of(module, body, Intrinsic::CoroAlign).is_empty() {
            plan.size = plan.align.round_up(plan.size);
        }
        if context.explain_frames {
            context.explain(plan.explain(module, body));
        }
        let mut frame = Self {
            plan,
            packing,
            own_fields: locals.len()..first_spill,
            flow,
            addresses,
            on_resume,
            lent_early: Vec::new(),
        };
        let site = spills::Site { shape, dominators: &dominators, prologue_end };
        spills::insert(module, body, &mut frame, &site, &spills, first_spill);
        debug::declare_frame(
            module,
            body,
            shape,
            &frame,
            &homes.iter().map(|home| home.1).collect::<Vec<_>>(),
        );
        let spilled =
            frame.plan.residents[first_spill..].iter().zip(&frame.plan.offsets[first_spill..]);
        for (resident, &offset) in spilled.filter(|(resident, _)| {
            packing != Packing::Tight && resident.align == resident.item.align
        }) {
            debug::locate_spill(
                module,
                body,
                resident.value.expect("a spill is a value"),
                shape.begin(),
                offset,
            );
        }
        for ((index, stand_in), local) in homes.into_iter().zip(locals.drain(..)) {
            let home = frame.settle(module, body, shape, index, stand_in, &local);
            let is_early = |&escape: &Inst| !dominators.dominates(addresses, body.block_of(escape));
            let escapes = &local.pointers.escapes;
            if let Place::After(filled) = prologue_end
                && escapes.iter().any(is_early)
            {
                let is_promise = frame.plan.residents[index].item.fixed.is_some();
                frame.lent_early.push(relocate::Lent::new(
                    module, body, shape, local, is_promise, home, filled,
                ));
            }
        }
        debug::locate_in_frame(module, body, shape.begin(), addresses);
        Ok(frame)
    }

    /// The address of a resident, given the frame's.
    pub fn address(
        &self,
        cursor: &mut Cursor<'_>,
        frame: Value,
        resident: usize,
        name: impl AsRef<[u8]>,
    ) -> Inst {
        let (module, Resident { align, margins, item, .. }) =
            (cursor.module, &self.plan.residents[resident]);
        let mut address = match self.plan.fields[resident].filter(|_| self.plan.size > 0) {
            Some(field) => {
                let [zero, field] =
                    [0, field].map(|index| module.int(Type::I32, index.into()).into());
                cursor.gep(self.plan.ty, Flags::INBOUNDS, &[frame, zero, field], "")
            }
            None => byte_offset(cursor, frame, self.plan.offsets[resident] as i64, ""),
        };
        if *align > item.align {
            let bits = address_bits(cursor, address.into());
            let [bytes, before, after] = [align.bytes(), margins[0], margins[1]].map(i128::from);
            let [slack, mask, back] =
                [before + bytes - 1, -bytes, after].map(|n| module.int(cursor.type_of(bits), n));
            let raised = cursor.binary(BinaryOp::Add, bits, slack, "");
            let mut rounded = cursor.binary(BinaryOp::And, raised, mask, "");
            if after > 0 {
                rounded = cursor.binary(BinaryOp::Sub, rounded, back, "");
            }
            address = cursor.cast(CastOp::IntToPtr, rounded, cursor.type_of(frame), "");
        }
        cursor.body.set_name(address, name);
        address
    }

    /// Replaces the stand-in for a local's home with its address.
    fn settle(
        &self,
        module: &Module,
        body: &mut Body,
        shape: &Shape,
        resident: usize,
        stand_in: Inst,
        local: &Local,
    ) -> Inst {
        let ty = body.result_type(stand_in);
        let mut cursor = Cursor::new(module, body, Place::Before(stand_in));
        let address = self.address(&mut cursor, shape.begin().into(), resident, "");
        let home =
            pointer_as(&mut cursor, address.into(), ty).as_inst().expect("an address is computed");
        body.replace(stand_in, home);
        if shape.promise(module, body).map(Value::from) == Some(local.value) {
            body.set_operand(shape.id, 2, module.zero(Type::PTR));
            crate::coro::edit::erase_dead_casts(body, local.value);
        }
        match local.value {
            Value::Inst(alloca) if !body.is_used(alloca) => {
                let name =
                    body.name_with(alloca, if shape.is_switch() { ".reload.addr" } else { "" });
                body.erase(alloca);
                body.set_name(home, name);
            }
            _ => {}
        }
        home
    }

    /// The rewrites that are only for the ramp, to be made once the other parts have been cloned.
    pub fn finish_ramp(&self, module: &mut Module, body: &mut Body) {
        self.lent_early.iter().for_each(|lent| lent.keep_in_step(module, body));
    }
}

/// A numbering of instructions, in which lifetimes are ranges.
struct Positions {
    of_inst: IdMap<Inst, Option<u32>>,
    of_block: IdMap<Block, Option<std::ops::Range<u32>>>,
}

impl Positions {
    fn of(body: &Body) -> Self {
        let (mut positions, mut next) =
            (Self { of_inst: IdMap::default(), of_block: IdMap::default() }, 0);
        for block in body.blocks() {
            let start = next;
            for inst in body.insts(block) {
                positions.of_inst[inst] = Some(next);
                next += 1;
            }
            positions.of_block[block] = Some(start..next);
        }
        positions
    }
}

fn resident(module: &Module, local: &Local, lifetime: Lifetime) -> Resident {
    let mut resident =
        Resident::new(module, Some(local.value), local.ty, local.align, local.reason);
    resident.suspends.clone_from(&local.suspends);
    resident.item.lifetime = lifetime;
    resident
}
