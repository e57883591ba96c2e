//! Sends the exceptions of inlined code where those of the call went.

use corolit_ir::{
    Attr, AttrKind, Block, Body, Cursor, Flags, Inst, Module, Op, Place, Type, Value,
};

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
    let (pad, source) = (body.first_non_phi(target), body.block_of(invoke));
    let entry = |phi| Some((phi, body.incoming_from(phi, source)?));
    let entries: Vec<(Inst, Value)> = body.phis(target).filter_map(entry).collect();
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
                    body.push_operands(phi, &[value, block.into()]);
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
    let merged = entries.iter().map(|&(phi, value)| (phi, Some(value))).chain([(pad, None)]);
    let mut merges = Vec::new();
    for (old, value) in merged {
        let (ty, name) = (body.result_type(old), body.name_with(old, ".lpad-body"));
        let phi = Cursor::new(module, body, Place::Start(handler)).emit(Op::Phi, ty, &[], name);
        // An entry of the pad's own phis may name `old` too, for an edge that loops back.
        body.replace_all_uses(old, phi);
        body.push_operands(phi, &[old.into(), target.into()]);
        merges.push((old, phi, value));
    }
    for &resume in resumes {
        let (block, exception) = (body.block_of(resume), body.operand(resume, 0));
        for &(_, phi, value) in &merges {
            let merge = merges.iter().find(|merge| Some(Value::Inst(merge.0)) == value);
            let value = merge.map(|merge| merge.1.into()).or(value).unwrap_or(exception);
            body.push_operands(phi, &[value, block.into()]);
        }
        body.set_op(resume, Op::Br);
        body.set_operands(resume, &[handler.into()]);
    }
}
