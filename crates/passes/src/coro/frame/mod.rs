//! Builds the frame: decides what must survive a suspend, lays it out, and rewrites the coroutine
//! so that after a resume it needs nothing but the frame's address.

mod cycles;
mod flow;
mod holders;
mod layout;
mod lent;
mod locals;
mod occupancy;
mod plan;
mod pointers;
mod relocate;
mod remat;
mod seams;
mod sink;
mod spills;
mod walk;

use std::ops::Range;

use corolit_ir::{
    AttrKind, BinaryOp, Block, Body, CastOp, Cursor, Error, Flags, Id, Inst, Intrinsic, Module,
    Place, Type, Value,
};

pub(super) use flow::{Flow, SUSPENDED, after_suspend, branch_on_result, dispatch};
pub(crate) use plan::Packing;
pub(super) use plan::{FramePlan, Resident};
pub(super) use walk::Walk;

use super::abi::Abi;
use super::debug;
use super::edit::{address_bits, byte_offset, erase_dead_casts, pointer_as};
use super::phi_edges;
use super::shape::{Shape, calls_of};
use super::split::{Form, Settings};
use lent::Lent;
use locals::{Judge, Local, Locals};
use occupancy::Occupancy;
use relocate::Relocator;
use seams::Seams;

/// For each suspend, a block that runs only when the coroutine is resumed there. Each is made
/// when first needed, and has no terminator until the ABI connects it.
#[derive(Default)]
pub(super) struct OnResume(Vec<Option<Block>>);

impl OnResume {
    pub fn block(&mut self, body: &mut Body, suspend: usize) -> Block {
        self.0.resize(self.0.len().max(suspend + 1), None);
        *self.0[suspend].get_or_insert_with(|| body.add_block(format!("resume.{suspend}"), None))
    }

    /// Whether anything has been put in the block.
    pub fn has_code(&self, suspend: usize) -> bool {
        self.0.get(suspend).is_some_and(Option::is_some)
    }
}

pub(super) struct Frame {
    /// Its residents are the ABI's own fields, then the locals, then the spills.
    pub plan: FramePlan,
    pub settings: Settings,
    /// Which residents are locals.
    pub locals: Range<usize>,
    pub flow: Flow,
    pub seams: Seams,
    pub on_resume: OnResume,
    pub description: Option<debug::Description>,
    /// Each local's place on the stack, and its address in the frame.
    homes: Vec<(Value, Inst)>,
    lent: Vec<Lent>,
}

impl Frame {
    pub fn build(
        module: &Module,
        body: &mut Body,
        shape: &Shape,
        abi: &dyn Abi,
        settings: Settings,
        will_be_explained: bool,
    ) -> Result<Self, Error> {
        let packing = settings.packing;
        let fail = |body: &Body, inst, cause| module.error_at(shape.function, body, inst, cause);
        let seams = Seams::cut(module, body, shape, settings.form);
        let mut flow = Flow::new(module, body, shape, seams.addresses);
        if let Some(early) = shape.suspends.iter().find(|s| !flow.has_frame(body.block_of(s.save)))
        {
            return Err(fail(body, early.inst, "this suspend can be reached without coro.begin"));
        }
        let before_begin = Walk::backward(body, &[shape.begin()], &[], |_, _| true);
        if before_begin.contains(body, body.terminator(seams.addresses)) {
            return Err(fail(body, shape.begin(), "a coroutine can begin only once"));
        }
        sink::sink_disguised_addresses(module, shape.function, body, &flow, seams.rest);
        if !module.function_has(shape.function, AttrKind::OptNone) {
            remat::rematerialize(module, body, &mut flow, shape.begin(), packing == Packing::Tight);
        }

        let (is_frugal, lists_suspends) = (packing == Packing::Tight, will_be_explained);
        let judge = Judge { module, body, shape, flow: &mut flow, is_frugal, lists_suspends };
        let Locals { in_frame: locals, restarts } = judge.classify()?;
        let occupancy = Occupancy::new(module, body, shape, packing);
        let mut residents = abi.own_fields(module, body, shape, packing);
        let local_range = residents.len()..residents.len() + locals.len();
        residents.extend(
            locals.iter().map(|local| local.resident(module, occupancy.of(body, &flow, local))),
        );

        let handle_users: Vec<Inst> = body.users(shape.begin()).collect();
        let mut on_resume = OnResume::default();
        for (start, suspend) in restarts {
            let (again, block) = (body.duplicate(start), on_resume.block(body, suspend));
            body.place(again, Place::End(block));
        }
        let restores_stack =
            !locals.is_empty() && !calls_of(module, body, Intrinsic::StackRestore).is_empty();
        let relocator = Relocator { module, shape, flow: &flow, seams: &seams, restores_stack };
        let stand_ins = relocator.relocate_all(body, &locals, &mut on_resume);

        spills::renew_stack_state(module, body, &mut flow, &mut on_resume);
        let wants_ranges = will_be_explained || packing == Packing::Tight;
        let spills = spills::find(module, body, shape, &mut flow, seams.addresses, wants_ranges)?;
        residents.extend(spills.iter().map(|spill| spill.resident(module, body, &occupancy)));
        abi.constrain(module, body, shape, &mut residents);

        let mut plan = FramePlan::new(module, &type_name(module, shape), residents, packing)
            .map_err(|_| {
                fail(body, shape.begin(), "internal error: the frame's layout is unsound")
            })?;
        // LLVM describes a frame by its size rounded up, so that much must really be allocated.
        let rounded = plan.align.round_up(plan.size);
        if rounded != plan.size
            && packing != Packing::Tight
            && calls_of(module, body, Intrinsic::CoroAlign).is_empty()
        {
            plan.size = rounded;
        }

        let (description, homes, lent) = Default::default();
        let mut frame = Self {
            plan,
            settings,
            locals: local_range,
            flow,
            seams,
            on_resume,
            description,
            homes,
            lent,
        };
        spills::insert(module, body, &mut frame, shape.begin(), &spills);
        frame.move_in(module, body, shape, locals, stand_ins, &handle_users);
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

    /// Replaces the stand-in for each local's home with its address.
    fn move_in(
        &mut self,
        module: &Module,
        body: &mut Body,
        shape: &Shape,
        locals: Vec<Local>,
        stand_ins: Vec<Inst>,
        handle_users: &[Inst],
    ) {
        for ((resident, local), stand_in) in self.locals.clone().zip(&locals).zip(stand_ins) {
            let ty = body.result_type(stand_in);
            let mut cursor = Cursor::new(module, body, Place::Before(stand_in));
            let address = self.address(&mut cursor, shape.begin().into(), resident, "");
            let home = pointer_as(&mut cursor, address.into(), ty).as_inst().unwrap_or(address);
            body.replace(stand_in, home);
            self.homes.push((local.value, home));
            if local.is_promise {
                body.set_operand(shape.id, 2, module.zero(Type::PTR));
                erase_dead_casts(body, local.value);
            }
        }
        for (local, &(_, home)) in locals.into_iter().zip(&self.homes) {
            if local.is_lent_early(body, &self.flow) {
                self.lent.push(Lent::new(
                    module,
                    body,
                    shape,
                    local,
                    home,
                    self.seams.rest,
                    handle_users,
                ));
            }
        }
        // Around a call, a holder goes to the stack first and comes back last.
        self.lent.sort_by_key(|lent| lent.local.pointers.early_holders.is_shared);
    }

    /// The locals whose address escapes before `coro.begin`.
    pub fn lent_early(&self) -> impl Iterator<Item = Value> {
        self.lent.iter().map(|lent| lent.local.value)
    }

    /// The address in the frame of a resident that is a local.
    pub fn home(&self, resident: usize) -> Option<Inst> {
        Some(self.homes.get(resident.checked_sub(self.locals.start)?)?.1)
    }

    /// Describes the frame to debuggers, and clears away what only building it needed. `edges` are
    /// the blocks that were put on the edges into phis.
    pub fn settle(&mut self, module: &Module, body: &mut Body, shape: &Shape, edges: &[Block]) {
        self.description = debug::declare_frame(module, body, shape, self);
        debug::locate_in_frame(module, body, shape.begin(), self);
        let is_as_llvm = self.settings.form == Form::AsLlvm;
        if is_as_llvm {
            phi_edges::pin(module, body, edges);
        }
        self.seams.close(body, shape, self.settings.form, &mut self.flow);
        for &(local, home) in &self.homes {
            let name = body.name_with(local, if shape.is_switch() { ".reload.addr" } else { "" });
            if let Some(alloca) = local.as_inst().filter(|&alloca| !body.is_used(alloca))
                && !(is_as_llvm && shape.is_switch())
            {
                body.erase(alloca);
            }
            let is_needed = body.is_used(home)
                || self.lent.iter().any(|lent| lent.home == home)
                || !body.records_of(home).is_empty();
            match is_needed {
                true => body.set_name(home, name),
                false => body.erase(home),
            }
        }
    }

    /// The rewrites that are only for the ramp, to be made once the other parts have been cloned.
    pub fn finish_ramp(&self, module: &Module, body: &mut Body, shape: &Shape) {
        self.lent.iter().for_each(|lent| lent.keep_in_step(module, body));
        debug::declare_at_begin(module, body, shape.begin(), self.seams.addresses);
    }
}

fn type_name(module: &Module, shape: &Shape) -> Vec<u8> {
    match module.global_name(shape.function) {
        [] => format!(".{}.Frame", shape.function.index()).into_bytes(),
        name => [name, b".Frame"].concat(),
    }
}
