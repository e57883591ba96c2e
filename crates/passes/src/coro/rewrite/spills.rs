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
//! Where the frame may be gone, a use reads a slot on the stack instead, which each resume fills.

use corolit_ir::{Block, Body, Cursor, Inst, Module, Place, Value};
use rustc_hash::FxHashMap;

use super::fields::address_of_field;
use super::resume_blocks::ResumeBlocks;
use crate::coro::analysis::spills::Spill;
use crate::coro::frame::plan::FramePlan;
use crate::coro::options::{Sharing, SplitOptions};
use crate::coro::prepare::SpillBlocks;
use crate::utils::demote::demote_to_stack;
use crate::utils::insertion::{after_definition, start_of};

pub(in crate::coro) struct Spiller<'a> {
    pub module: &'a Module,
    pub plan: &'a FramePlan,
    /// The frame's address.
    pub begin: Inst,
    pub blocks: &'a SpillBlocks,
    pub options: SplitOptions,
}

impl Spiller<'_> {
    /// The spills are the last fields of the plan.
    pub fn insert(&self, body: &mut Body, spills: &[Spill], on_resume: &mut ResumeBlocks) {
        let fields = self.plan.fields.len() - spills.len()..;
        // A reload comes first in its block, since a store there may reuse its bytes. Where nothing
        // is shared, it follows the store of a suspend's result, as in LLVM.
        let mut reload_places: FxHashMap<Block, Place> = FxHashMap::default();
        for (spill, field) in spills.iter().zip(fields.clone()) {
            let place = match spill.value {
                Value::Inst(_) if spill.is_early => Place::Start(self.blocks.rest),
                Value::Inst(_) => after_definition(self.module, body, spill.value),
                _ => Place::Start(self.blocks.prologue),
            };
            let store = self.store(body, place, spill.value, field);
            if let Place::Start(block) = place
                && self.options.sharing != Sharing::Everything
            {
                reload_places.insert(block, Place::After(store));
            }
        }
        for (spill, field) in spills.iter().zip(fields) {
            self.reload_for_uses(body, spill, field, &reload_places);
            self.reload_for_late_uses(body, spill, field, on_resume);
        }
    }

    fn reload_for_uses(
        &self,
        body: &mut Body,
        spill: &Spill,
        field: usize,
        places: &FxHashMap<Block, Place>,
    ) {
        let mut reloads: FxHashMap<Block, Inst> = FxHashMap::default();
        for &used in &spill.uses {
            let block = body.block_of_use(used);
            let reload = *reloads.entry(block).or_insert_with(|| {
                let place = places.get(&block).copied();
                let place = place.unwrap_or_else(|| start_of(self.module, body, block));
                self.reload(body, place, spill.value, field)
            });
            body.set_operand(used.user, used.index, reload);
        }
    }

    fn reload_for_late_uses(
        &self,
        body: &mut Body,
        spill: &Spill,
        field: usize,
        on_resume: &mut ResumeBlocks,
    ) {
        if spill.late_uses.is_empty() {
            return;
        }
        let slot = demote_to_stack(self.module, body, spill.value, &spill.late_uses);
        for &suspend in &spill.late_suspends {
            let place = on_resume.place(body, suspend);
            let reload = self.reload(body, place, spill.value, field);
            slot.store(self.module, body, place, reload.into());
        }
    }

    fn store(&self, body: &mut Body, place: Place, value: Value, field: usize) -> Inst {
        let name = body.name_with(value, ".spill.addr");
        let mut cursor = Cursor::new(self.module, body, place);
        let address = address_of_field(&mut cursor, self.plan, self.begin.into(), field, name);
        cursor.store(value, address, self.plan.fields[field].access_align())
    }

    fn reload(&self, body: &mut Body, place: Place, value: Value, field: usize) -> Inst {
        let address_name = body.name_with(value, ".reload.addr");
        let name = &address_name[..address_name.len() - ".addr".len()];
        let mut cursor = Cursor::new(self.module, body, place);
        cursor.location = None;
        let address =
            address_of_field(&mut cursor, self.plan, self.begin.into(), field, &address_name);
        let field = &self.plan.fields[field];
        cursor.load(field.ty, address, field.access_align(), name)
    }
}
