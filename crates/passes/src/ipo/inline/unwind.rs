//! Sends the exceptions of inlined code where those of the call went, as LLVM's
//! `HandleInlinedLandingPad` does.
//!
//! ```text
//! define void @f() { call void @g() ... }
//! invoke void @f() to label %next unwind label %pad  =>  invoke void @g() to .. unwind label %pad
//! ```

use corolit_ir::{
    Attr, AttrKind, Block, Body, Cursor, Flags, Inst, Module, Op, Place, Type, Value,
};
use rustc_hash::FxHashMap;

use crate::analysis::exceptions::may_throw;

/// Fits the calls among `copies` to the place of `call`: its funclet, and its promise not to unwind.
pub(super) fn inherit(module: &Module, body: &mut Body, call: Inst, copies: &[Inst]) {
    let funclet = body.call_bundles(module, call).find_map(|(_, pad)| pad.first().copied());
    let is_nounwind = !body.may_unwind(module, call);
    for &copy in copies {
        let Some(details) = body.op(copy).as_call() else { continue };
        let throws = may_throw(module, body, copy);
        if is_nounwind && throws && matches!(body.op(copy), Op::Call(_)) {
            let attrs = module.edit_attributes(details.attrs, |all| {
                all.function = module.with_attrs(all.function, [Attr::Flag(AttrKind::NoUnwind)]);
            });
            body.edit_call(copy, |call| call.attrs = attrs);
        }
        // The promise was about the life of the function that the call was written in.
        if body.call_has(module, copy, AttrKind::CoroElideSafe) {
            body.edit_call(copy, |call| {
                call.attrs = module.edit_attributes(call.attrs, |all| {
                    all.function = module.without_attrs(all.function, &[AttrKind::CoroElideSafe]);
                });
            });
        }
        if let Some(pad) = funclet.filter(|_| throws || body.intrinsic(module, copy).is_none()) {
            let bundles = [module.bundles(details.bundles), &[(module.symbol("funclet"), 1)]];
            let bundles = module.intern_bundles(&bundles.concat());
            body.edit_call(copy, |call| call.bundles = bundles);
            body.push_operands(copy, &[pad]);
        }
    }
}

/// Makes every exception leave `copies` by one `resume`, before which code can be added.
pub(super) fn gather(module: &Module, body: &mut Body, invoke: Inst, copies: &mut Vec<Inst>) {
    let outer = body.unwind_target(invoke).map(|target| body.first_non_phi(target));
    let Some(outer) = outer.filter(|&pad| body.op(pad) == Op::LandingPad) else { return };
    let throws =
        |&copy: &Inst| matches!(body.op(copy), Op::Call(_)) && may_throw(module, body, copy);
    if !copies.iter().any(throws) {
        return;
    }
    let (ty, block) =
        (body.result_type(outer), body.add_block("unwind.i", Some(body.block_of(outer))));
    let mut cursor = Cursor::new(module, body, Place::End(block));
    let pad = cursor.emit(Op::LandingPad, ty, &[], "");
    let resume = cursor.emit(Op::Resume, Type::VOID, &[pad.into()], "");
    body.set_flags(pad, Flags::CLEANUP);
    redirect(module, body, invoke, block, copies);
    copies.extend([pad, resume]);
}

/// Makes whatever would unwind out of `copies` go to `target`, the unwind block of `invoke`.
pub(super) fn redirect(
    module: &Module,
    body: &mut Body,
    invoke: Inst,
    target: Block,
    copies: &[Inst],
) {
    let pad = body.first_non_phi(target);
    let entries = body.phi_values(target, body.block_of(invoke));
    let mut resumes = Vec::new();
    for &copy in copies.iter().rev() {
        match body.op(copy) {
            Op::Call(mut call) if may_throw(module, body, copy) => {
                let block = body.block_of(copy);
                let next = body.next(copy).expect("a call is no terminator");
                let normal = body.split_block(next, body.name_with(copy, ".noexc"));
                body.erase(body.terminator(block));
                call.tail = None;
                body.set_op(copy, Op::Invoke(call));
                body.push_operands(copy, &[normal.into(), target.into()]);
                for &(phi, value) in &entries {
                    body.add_incoming(phi, value, block);
                }
            }
            // The unwinder must stop here for whatever the outer pad would have stopped for.
            Op::LandingPad => {
                let mut clauses = body.operands(pad).to_vec();
                clauses.retain(|clause| !body.operands(copy).contains(clause));
                body.push_operands(copy, &clauses);
                body.set_flags(copy, body.flags(copy) | (body.flags(pad) & Flags::CLEANUP));
            }
            Op::Resume => resumes.push(copy),
            _ => {}
        }
    }
    if !resumes.is_empty() {
        forward_resumes(module, body, pad, &entries, &resumes);
    }
}

/// Turns each `resume` into a branch to the code after the landing pad `pad`.
fn forward_resumes(
    module: &Module,
    body: &mut Body,
    pad: Inst,
    entries: &[(Inst, Value)],
    resumes: &[Inst],
) {
    let target = body.block_of(pad);
    let first = body.next(pad).expect("a landing pad is no terminator");
    let handler = body.split_block(first, body.name_with(target, ".body"));
    // The pad and the phis before it each get a phi in the handler, where the new edges arrive.
    let mut merges = FxHashMap::default();
    for old in entries.iter().map(|&(phi, _)| phi).chain([pad]) {
        let (ty, name) = (body.result_type(old), body.name_with(old, ".lpad-body"));
        let merge = Cursor::new(module, body, Place::Start(handler)).emit(Op::Phi, ty, &[], name);
        body.replace_all_uses(old, merge);
        body.add_incoming(merge, old, target);
        merges.insert(old, merge);
    }
    for &resume in resumes {
        let block = body.block_of(resume);
        for &(phi, value) in entries {
            // On an edge that loops back, the value may be one of those that were just replaced.
            let merged = value.as_inst().and_then(|old| merges.get(&old));
            body.add_incoming(merges[&phi], merged.map_or(value, |&merge| merge.into()), block);
        }
        if let &[exception] = body.operands(resume) {
            body.add_incoming(merges[&pad], exception, block);
        }
        body.set_op(resume, Op::Br);
        body.set_operands(resume, &[handler.into()]);
    }
}
