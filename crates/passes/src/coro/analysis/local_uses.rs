//! What is done with one local, sorted by what it means for the local's life. It gathers what LLVM's
//! `AllocaUseVisitor` does.

use corolit_ir::{Body, Inst, Intrinsic, Module, Op, Use, Value};
use indexmap::IndexMap;
use rustc_hash::FxBuildHasher;

use super::regions::Regions;
use super::stored_pointers::StoredPointers;
use crate::analysis::pointer_uses::{Alias, PointerUse, PointerUses, UseKind};

/// A pointer variable with more uses than this is not followed, so that one which points to each
/// of thousands of locals in turn is not read through for each of them.
const MAX_VARIABLE_USES: usize = 256;

#[derive(Default)]
pub(in crate::coro) struct LocalUses {
    /// The local's own address first, and then every value that may be made from it.
    pub aliases: IndexMap<Value, Alias, FxBuildHasher>,
    /// What needs the contents or the address. An escape does.
    pub reads: Vec<Inst>,
    /// What may change the contents. An escape may.
    pub writes: Vec<Inst>,
    /// The writes after which nothing is left of the old contents.
    pub overwrites: Vec<Inst>,
    pub escapes: Vec<Inst>,
    /// The stores of the address into pointer variables: locals that are only loaded and stored.
    /// They are no escapes, since every load of such a variable is among the aliases.
    pub variable_stores: Vec<Inst>,
    /// Where the address may be in memory by the time of `coro.begin`.
    pub stored_early: StoredPointers,
    /// Every lifetime marker, even one that may be for a part of the local or for another.
    pub markers: Vec<Inst>,
    /// The markers that start the whole local's life. Empty if it is always alive.
    pub starts: Vec<Inst>,
    /// Those that end it. Empty if `starts` is.
    pub ends: Vec<Inst>,
}

impl LocalUses {
    /// `size` is how many bytes a write must cover to replace the whole local.
    pub fn of(module: &Module, body: &Body, regions: &Regions, local: Value, size: u64) -> Self {
        let mut found = Self::default();
        let mut pointers = PointerUses::of(module, body, local);
        let mut has_vague_marker = false;
        let mut next = 0;
        while let Some(&PointerUse { operand, alias, kind }) = pointers.uses.get(next) {
            let user = operand.user;
            match kind {
                UseKind::Read | UseKind::Compare => found.reads.push(user),
                UseKind::Overwrite(bytes) if alias == Alias::At(0) && bytes >= size => {
                    found.writes.push(user);
                    found.overwrites.push(user);
                }
                UseKind::Overwrite(_) | UseKind::Modify => found.add_write(user),
                UseKind::LifetimeStart | UseKind::LifetimeEnd => {
                    has_vague_marker |= alias != Alias::At(0);
                    found.add_marker(user, kind);
                }
                UseKind::Store => {
                    for load in found.add_store(module, body, regions, user) {
                        pointers.follow(module, body, load.into(), Alias::Maybe);
                    }
                }
                // The promise is put in the frame whatever is done with it.
                UseKind::Escape if body.intrinsic(module, user) == Some(Intrinsic::CoroId) => {}
                // The unwinder fills the object of a catch, and keeps no pointer to it.
                UseKind::Escape if matches!(body.op(user), Op::CatchPad) => {
                    found.writes.push(user);
                    found.overwrites.push(user);
                }
                UseKind::Escape => found.add_escape(user),
            }
            next += 1;
        }
        if has_vague_marker || found.starts.is_empty() {
            found.starts.clear();
            found.ends.clear();
        }
        found.aliases = pointers.aliases;
        found
    }

    /// After these, the contents from before are of no use.
    pub fn kills(&self) -> Vec<Inst> {
        [&self.starts[..], &self.ends, &self.overwrites].concat()
    }

    /// The aliases that are instructions, but for the local itself.
    pub fn derived_pointers(&self) -> impl Iterator<Item = Inst> {
        self.aliases.keys().skip(1).filter_map(|alias| alias.as_inst())
    }

    fn add_write(&mut self, inst: Inst) {
        self.writes.push(inst);
        self.reads.push(inst);
    }

    fn add_escape(&mut self, inst: Inst) {
        self.escapes.push(inst);
        self.add_write(inst);
    }

    fn add_marker(&mut self, marker: Inst, kind: UseKind) {
        self.markers.push(marker);
        if kind == UseKind::LifetimeStart {
            self.starts.push(marker);
        } else {
            self.ends.push(marker);
        }
    }

    /// Returns the loads that may give the stored pointer back.
    fn add_store(
        &mut self,
        module: &Module,
        body: &Body,
        regions: &Regions,
        store: Inst,
    ) -> Vec<Inst> {
        let &[_, address] = body.operands(store) else { unreachable!("a store has two operands") };
        let mut loads = match loads_of_variable(module, body, address) {
            Some(loads) => {
                self.variable_stores.push(store);
                loads
            }
            None => {
                self.add_escape(store);
                Vec::new()
            }
        };
        if regions.is_early(body.block_of(store)) {
            loads.extend(self.stored_early.add(module, body, regions, store));
        }
        loads
    }
}

/// The loads from `address`, if it is a local of one pointer that is only loaded and stored.
fn loads_of_variable(module: &Module, body: &Body, address: Value) -> Option<Vec<Inst>> {
    let Op::Alloca(ty, _) = body.op(address.as_inst()?) else { return None };
    if !module.is_pointer(ty) || body.uses(address).nth(MAX_VARIABLE_USES).is_some() {
        return None;
    }
    let mut loads = Vec::new();
    for Use { user, .. } in body.uses(address) {
        match (body.op(user), body.operands(user)) {
            (Op::Load(_), _) if body.result_type(user) == ty => loads.push(user),
            (Op::Store(_), &[value, _])
                if value != address && body.type_of(module, value) == ty => {}
            _ if body.intrinsic(module, user).is_some_and(Intrinsic::is_lifetime_marker) => {}
            _ => return None,
        }
    }
    Some(loads)
}
