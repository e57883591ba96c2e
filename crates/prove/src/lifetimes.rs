//! Which locals are alive and have escaped, where paths meet.
//!
//! A local of the source that is alive on either path counts as alive. One of the result has to be
//! alive on the path at hand, so it gets *witnesses*: locals of the source that are dead wherever it
//! is. The source's use of one shows that both are alive.

use std::collections::BTreeSet;

use crate::function::Register;
use crate::prover::Prover;
use crate::state::{Escape, State};

impl Prover<'_> {
    /// Makes both states agree on which locals are alive, have escaped and are settled.
    pub fn join_locals(&mut self, old: &mut State, new: &mut State) -> bool {
        let has_new_slots = join_slots(old, new);
        if (&old.escaped, &old.unsettled, &old.source.toggled)
            == (&new.escaped, &new.unsettled, &new.source.toggled)
        {
            return has_new_slots;
        }
        let before = (old.escaped.clone(), old.unsettled.clone(), old.source.toggled.clone());
        let toggled = old.source.toggled.symmetric_difference(&new.source.toggled);
        let locals = toggled.chain(old.escaped.keys()).chain(new.escaped.keys());
        for local in locals.copied().collect::<BTreeSet<_>>() {
            let is_alive = old.source.is_alive(local) || new.source.is_alive(local);
            let escape = match (old.escaped.get(&local), new.escaped.get(&local)) {
                (Some(one), Some(other)) => Some(Escape {
                    kind: one.kind.max(other.kind),
                    home: one.home.filter(|_| one.home == other.home),
                }),
                (one, other) => one.or(other).copied(),
            };
            let was_unsettled = old.unsettled.contains(&local);
            self.adopt(old, local, escape, is_alive);
            self.adopt(new, local, escape, is_alive);
            // The old state is never settled again, or the junction might not come to rest.
            match (self.is_settled(old, local), self.is_settled(new, local)) {
                (true, false) if !self.try_to_settle(new, local) => self.unsettle(old, local),
                (false, true) if was_unsettled || !self.try_to_settle(old, local) => {
                    self.unsettle(new, local);
                }
                _ => {}
            }
        }
        has_new_slots
            || (&old.escaped, &old.unsettled, &old.source.toggled)
                != (&before.0, &before.1, &before.2)
    }

    fn adopt(
        &mut self,
        state: &mut State,
        local: Register,
        escape: Option<Escape>,
        is_alive: bool,
    ) {
        let home = |escape: Option<&Escape>| escape.map(|it| it.home);
        if home(state.escaped.get(&local)) != home(escape.as_ref())
            || state.source.is_alive(local) != is_alive
        {
            self.unsettle(state, local);
            if is_alive && escape.is_some() {
                state.unsettled.insert(local);
            }
        }
        state.source.set_alive(local, is_alive);
        state.escaped.extend(escape.map(|escape| (local, escape)));
    }
}

/// Returns whether that has changed `old`.
fn join_slots(old: &mut State, new: &State) -> bool {
    let differing = old.result.toggled.symmetric_difference(&new.result.toggled);
    let witnessed = old.result.witnesses.keys().chain(new.result.witnesses.keys());
    let slots: BTreeSet<Register> = differing.chain(witnessed).copied().collect();
    let mut has_changed = false;
    for slot in slots {
        let mut witnesses: BTreeSet<Register> =
            old.source.toggled.symmetric_difference(&new.source.toggled).copied().collect();
        let known = [&*old, new].map(|state| state.result.witnesses.get(&slot));
        witnesses.extend(known.into_iter().flatten().flatten());
        witnesses.retain(|&local| is_witness(old, slot, local) && is_witness(new, slot, local));
        has_changed |= old.result.witnesses.get(&slot) != Some(&witnesses);
        old.result.set_alive(slot, true);
        old.result.witnesses.insert(slot, witnesses);
    }
    has_changed
}

fn is_witness(state: &State, slot: Register, local: Register) -> bool {
    let is_sure = |it: &BTreeSet<Register>| it.contains(&local);
    !state.source.is_alive(local)
        || state.result.is_alive(slot) && state.result.witnesses.get(&slot).is_none_or(is_sure)
}
