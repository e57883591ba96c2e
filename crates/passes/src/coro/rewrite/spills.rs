//! Stores each value that crosses a suspend where it is defined, and reloads it where it is used.
//! LLVM does this in `insertSpills`.
//!
//! ```text
//! %v = call i32 @get()                   %v = call i32 @get()
//!                                        store i32 %v, ptr %v.spill.addr
//! call i8 @llvm.coro.suspend(..)    =>   call i8 @llvm.coro.suspend(..)
//!                                        %v.reload = load i32, ptr %v.reload.addr
//! call void @use(i32 %v)                 call void @use(i32 %v.reload)
//! ```
//!
//! Two kinds of use read a slot on the stack instead, which `mem2reg` later makes a register of. One
//! is where the frame may be gone, and each resume fills that slot. The other is of a value with a
//! [`Placement`], which says where that slot is filled.

use corolit_ir::{Block, Body, Cursor, Inst, Module, Op, Place, Value};
use rustc_hash::FxHashMap;

use super::fields::address_of_field;
use super::resume_blocks::ResumeBlocks;
use crate::coro::analysis::placement::Placement;
use crate::coro::analysis::spills::Spill;
use crate::coro::frame::plan::FramePlan;
use crate::coro::options::{Sharing, SplitOptions};
use crate::coro::prepare::SpillBlocks;
use crate::scalar::dce::remove_trivially_dead;
use crate::utils::demote::{StackSlot, demote_to_stack};
use crate::utils::insertion::{after_definition, start_of};

/// The code that was added for one spill.
#[derive(Default)]
pub(in crate::coro) struct SpillCode {
    /// Those that write its field.
    pub stores: Vec<Inst>,
    /// A store right after its definition, to the field or to a slot.
    first_store: Option<Inst>,
    /// The loads from its field that its definition dominates.
    pub reloads: Vec<Inst>,
    /// Whether it is stored only on leaving its loop.
    pub is_stored_late: bool,
}

impl SpillCode {
    /// The ramp has never suspended, and so still has each value that it has stored.
    pub fn forward_in_ramp(&self, module: &Module, body: &mut Body) {
        let Some(store) = self.first_store.filter(|&store| body.contains(store)) else { return };
        for &reload in &self.reloads {
            if let (true, &[value, _], &[address]) =
                (body.contains(reload), body.operands(store), body.operands(reload))
            {
                body.replace(reload, value);
                remove_trivially_dead(module, body, address);
            }
        }
    }
}

pub(in crate::coro) struct Spiller<'a> {
    pub module: &'a Module,
    pub plan: &'a FramePlan,
    /// The frame's address.
    pub begin: Inst,
    pub blocks: &'a SpillBlocks,
    pub options: SplitOptions,
}

/// One spill while its code is added.
struct Job<'a> {
    spill: &'a Spill,
    field: usize,
    /// Its placement, and the slot in which it is at hand.
    cache: Option<(&'a Placement, StackSlot)>,
    code: SpillCode,
}

impl Spiller<'_> {
    /// The spills are the last fields of the plan. `placements` is by spill, or empty.
    pub fn insert(
        &self,
        body: &mut Body,
        spills: &[Spill],
        placements: &[Option<Placement>],
        on_resume: &mut ResumeBlocks,
    ) -> Vec<SpillCode> {
        let first_field = self.plan.fields.len() - spills.len();
        let mut jobs = Vec::with_capacity(spills.len());
        for (index, spill) in spills.iter().enumerate() {
            let placement = placements.get(index).and_then(Option::as_ref);
            let cache = placement
                .map(|it| (it, demote_to_stack(self.module, body, spill.value, &spill.uses)));
            jobs.push(Job { spill, field: first_field + index, cache, code: SpillCode::default() });
        }
        // A reload comes first in its block, since a store there may reuse its bytes. Where nothing
        // is shared, it follows the store of a suspend's result, as in LLVM.
        let mut reload_places: FxHashMap<Block, Place> = FxHashMap::default();
        // A block may have thousands of phis, so their end is looked for once.
        let mut after_phis: FxHashMap<Block, Place> = FxHashMap::default();
        for job in &mut jobs {
            self.add_stores(body, job, &mut reload_places, &mut after_phis);
        }
        for job in &mut jobs {
            match job.cache {
                Some((placement, slot)) => self.fill_slot(body, job, placement, slot),
                None => self.reload_for_uses(body, job, &reload_places),
            }
            self.reload_for_late_uses(body, job, on_resume);
        }
        jobs.into_iter().map(|job| job.code).collect()
    }

    fn add_stores(
        &self,
        body: &mut Body,
        job: &mut Job<'_>,
        reload_places: &mut FxHashMap<Block, Place>,
        after_phis: &mut FxHashMap<Block, Place>,
    ) {
        let (module, value) = (self.module, job.spill.value);
        if let Some((Placement { loop_exits: Some(exits), .. }, slot)) = job.cache {
            job.code.first_store =
                body.users(value).find(|&user| body.operands(user) == [value, slot.alloca.into()]);
            job.code.is_stored_late = true;
            for &exit in exits {
                // The result of an invoke gets into its slot only on the edge, which may be an exit.
                let start = match job.code.first_store {
                    Some(store) if body.block_of(store) == exit => Place::After(store),
                    _ => start_of(module, body, exit),
                };
                let current = slot.load(module, body, start);
                job.code.stores.push(self.store(body, Place::After(current), current.into(), job));
            }
            return;
        }
        let place = match value {
            Value::Inst(_) if job.spill.is_early => Place::Start(self.blocks.rest),
            Value::Inst(phi) if body.op(phi) == Op::Phi => *after_phis
                .entry(body.block_of(phi))
                .or_insert_with(|| after_definition(module, body, value)),
            Value::Inst(_) => after_definition(module, body, value),
            _ => Place::Start(self.blocks.prologue),
        };
        let store = self.store(body, place, value, job);
        job.code.stores.push(store);
        job.code.first_store = Some(store);
        if let Place::Start(block) = place
            && self.options.sharing != Sharing::Everything
        {
            reload_places.insert(block, Place::After(store));
        }
    }

    fn reload_for_uses(
        &self,
        body: &mut Body,
        job: &mut Job<'_>,
        places: &FxHashMap<Block, Place>,
    ) {
        let mut reloads: FxHashMap<Block, Inst> = FxHashMap::default();
        for &used in &job.spill.uses {
            let block = body.block_of_use(used);
            let reload = *reloads.entry(block).or_insert_with(|| {
                let place = places.get(&block).copied();
                let place = place.unwrap_or_else(|| start_of(self.module, body, block));
                let reload = self.reload(body, place, job);
                job.code.reloads.push(reload);
                reload
            });
            body.set_operand(used.user, used.index, reload);
        }
    }

    fn fill_slot(
        &self,
        body: &mut Body,
        job: &mut Job<'_>,
        placement: &Placement,
        slot: StackSlot,
    ) {
        let module = self.module;
        let mut places: Vec<Place> =
            placement.reloads.iter().map(|&it| start_of(module, body, it)).collect();
        places.extend(placement.loop_entries.iter().map(|&it| Place::Before(body.terminator(it))));
        for place in places {
            let reload = self.reload(body, place, job);
            slot.store(module, body, Place::After(reload), reload.into());
            job.code.reloads.push(reload);
        }
    }

    fn reload_for_late_uses(&self, body: &mut Body, job: &Job<'_>, on_resume: &mut ResumeBlocks) {
        let spill = job.spill;
        if spill.late_uses.is_empty() {
            return;
        }
        let slot = demote_to_stack(self.module, body, spill.value, &spill.late_uses);
        for &suspend in &spill.late_suspends {
            let place = on_resume.place(body, suspend);
            let reload = self.reload(body, place, job);
            slot.store(self.module, body, place, reload.into());
        }
    }

    fn store(&self, body: &mut Body, place: Place, value: Value, job: &Job<'_>) -> Inst {
        let name = body.name_with(job.spill.value, ".spill.addr");
        let mut cursor = Cursor::new(self.module, body, place);
        let address = address_of_field(&mut cursor, self.plan, self.begin.into(), job.field, name);
        cursor.store(value, address, self.plan.fields[job.field].access_align())
    }

    fn reload(&self, body: &mut Body, place: Place, job: &Job<'_>) -> Inst {
        let address_name = body.name_with(job.spill.value, ".reload.addr");
        let name = &address_name[..address_name.len() - ".addr".len()];
        let mut cursor = Cursor::new(self.module, body, place);
        cursor.location = None;
        let address =
            address_of_field(&mut cursor, self.plan, self.begin.into(), job.field, &address_name);
        let field = &self.plan.fields[job.field];
        cursor.load(field.ty, address, field.access_align(), name)
    }
}
