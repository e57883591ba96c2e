//! The hidden uses of a local's address that come when the local has left that address.
//!
//! An address from before `coro.begin` is the stack's, and nothing can tell it later from that of
//! whatever has taken its place there: such a use is refused. An address in the frame that is used
//! after the frame is freed can be told, and is rebased.

use corolit_ir::{Body, Error, Inst, Module, Op, Use};

use super::CfgAnalyses;
use super::allocas::FrameLocal;
use super::hidden_uses::{HiddenUses, may_have_hidden_use};
use crate::analysis::reachability::Walk;
use crate::coro::shape::Shape;

pub(in crate::coro) fn refuse_uses_of_early_address(
    module: &Module,
    body: &Body,
    shape: &Shape,
    cfg: &CfgAnalyses,
    locals: &[FrameLocal],
) -> Result<(), Error> {
    let is_early = |inst| cfg.regions.is_early(body.block_of(inst));
    let mut hidden = None;
    for local in locals.iter().filter(|local| local.escapes_early) {
        let (mut early, mut late) =
            visible_escapes(body, local).partition::<Vec<Inst>, _>(|&it| is_early(it));
        early.retain(|escape| !local.uses.stored_early.stores.contains(escape));
        if early.is_empty() {
            continue;
        }
        // Until one of these, `EarlyEscape` keeps the old place in step.
        late.extend(local.uses.escapes.iter().filter(|&&it| !is_early(it)));
        let too_late = Walk::forward(body).from(&[late, shape.saves(), shape.releases()].concat());
        let uses = hidden.get_or_insert_with(|| HiddenUses::of(module, body)).after(&early);
        let is_stale = |used: &&Use| {
            too_late.contains(body, used.user)
                || matches!(body.op(used.user), Op::ICmp(_)) && !is_early(used.user)
        };
        if let Some(used) = uses.iter().find(is_stale) {
            let local = module.display_value(body, local.value);
            let cause = format_args!(
                "this may use the address that {local} had before coro.begin, when it has moved to the frame"
            );
            return Err(shape.refuse(module, body, used.user, cause));
        }
    }
    Ok(())
}

/// Fills in [`FrameLocal::hidden_uses_after_free`].
pub(in crate::coro) fn find_uses_after_free(
    module: &Module,
    body: &Body,
    shape: &Shape,
    locals: &mut [FrameLocal],
) {
    // The promise is known by the handle too, and dies with that.
    let is_candidate =
        |local: &FrameLocal| !local.is_promise() && visible_escapes(body, local).next().is_some();
    if !locals.iter().any(is_candidate) {
        return;
    }
    let freed = Walk::forward(body).from(&shape.deallocations(module, body));
    if !freed.insts(body).into_iter().any(|inst| may_have_hidden_use(module, body, inst)) {
        return;
    }
    let mut hidden = HiddenUses::of(module, body);
    for local in locals.iter_mut().filter(|local| is_candidate(local)) {
        let mut uses = hidden.after(&visible_escapes(body, local).collect::<Vec<_>>());
        uses.retain(|used| {
            freed.contains(body, used.user) && !matches!(body.op(used.user), Op::ICmp(_))
        });
        local.hidden_uses_after_free = uses;
    }
}

/// The escapes that are not calls, and so can be followed.
fn visible_escapes<'a>(body: &'a Body, local: &'a FrameLocal) -> impl Iterator<Item = Inst> + 'a {
    local.uses.escapes.iter().copied().filter(|&escape| body.op(escape).as_call().is_none())
}
