//! Frames that die with another's: a generator that is moved into the frame of the next, as in
//! `square(odd(iota(n)))`.
//!
//! ```text
//! store ptr %inner, ptr %outer.field, !coro.owned    ; the split of the outer coroutine says so
//! ...
//! ; destroy %outer                                   ; and so %inner too
//! ```

use corolit_ir::{Body, Dominators, Inst, Module, Op};
use rustc_hash::FxHashMap;

use super::Site;
use crate::analysis::pointer_uses::BaseAndOffset;
use crate::coro::summary::is_owning_store;
use crate::intrinsics::Subfn;

/// A longer chain of owners is not followed.
const MAX_DEPTH: usize = 32;

/// The store that hands a coroutine to another, and that other's place among the sites.
#[derive(Clone, Copy)]
struct Handover {
    store: Inst,
    owner: usize,
}

/// Fills in [`Site::destroys_of_owners`], and puts each owner before what it owns: until the owner
/// is elided, its allocation may throw.
pub(super) fn find_destroys(module: &Module, body: &Body, sites: &mut [Site]) {
    let begins = sites.iter().enumerate().filter(|(_, site)| site.instance.begins.len() == 1);
    let by_begin: FxHashMap<Inst, usize> =
        begins.map(|(index, site)| (site.instance.begins[0], index)).collect();
    let handover_of = |site: &Site| {
        let &[begin] = &site.instance.begins[..] else { return None };
        body.users(begin).find_map(|store| {
            let (Op::Store(_), &[handle, field]) = (body.op(store), body.operands(store)) else {
                return None;
            };
            let owner = *by_begin.get(&BaseAndOffset::of(module, body, field).base.as_inst()?)?;
            (handle == begin.into() && is_owning_store(module, body, store))
                .then_some(Handover { store, owner })
        })
    };
    let handovers: Vec<Option<Handover>> = sites.iter().map(handover_of).collect();
    if handovers.iter().all(Option::is_none) {
        return;
    }

    // A store that dominates a destroy has run since either coroutine was last started.
    let dominators = Dominators::new(body);
    for index in 0..sites.len() {
        let next = |last: &Handover| {
            handovers[last.owner].filter(|it| dominators.precedes(body, last.store, it.store))
        };
        for Handover { store, owner } in
            std::iter::successors(handovers[index], next).take(MAX_DEPTH)
        {
            let mut destroys = sites[owner].instance.calls(module, body, Subfn::Destroy);
            destroys.retain(|&destroy| dominators.precedes(body, store, destroy));
            sites[index].destroys_of_owners.extend(destroys);
        }
    }
    sites.reverse();
}
