//! Replaces one call by a copy of its callee's code, as LLVM's `InlineFunction` does.
//!
//! The callee's entry joins the block of the call, and a sole returning block joins the code after
//! it, so a callee without branches adds none.

use corolit_ir::{
    Attr, AttrKind, Block, Body, Cursor, Flags, Global, Inst, Intrinsic, Module, Op, Place,
    RecordKind, Tail, Value,
};

use super::legal::{is_musttail, is_static_alloca};
use super::locations::Locations;
use super::{legal, unwind};
use crate::scalar::instsimplify::is_thread_dependent;
use crate::utils::clone::{Cloner, Copied};
use crate::utils::memory::{copy_bytes, mark_lifetime, stack_intrinsics};

/// Inlines `call`, or says why not and changes nothing. `body` is taken out of `caller`.
pub(crate) fn inline_call(
    module: &mut Module,
    caller: Global,
    body: &mut Body,
    call: Inst,
) -> Result<(), &'static str> {
    let callee = legal::check(module, caller, body, call)?;
    let personality = module.function(caller).personality.or(module.function(callee).personality);
    module.function_mut(caller).personality = personality;
    module.edit_body(callee, |module, source| {
        let mut splice = Splice {
            module,
            body,
            source,
            callee,
            call,
            args: Vec::new(),
            cloner: Cloner::from_body(source),
            copies: Vec::new(),
            locals: Vec::new(),
        };
        splice.run(caller);
    });
    Ok(())
}

struct Splice<'a> {
    module: &'a mut Module,
    body: &'a mut Body,
    source: &'a Body,
    callee: Global,
    call: Inst,
    args: Vec<Value>,
    cloner: Cloner<'a>,
    /// The new instructions, bar the static allocas.
    copies: Vec<Inst>,
    /// The new static allocas that have no lifetime markers yet.
    locals: Vec<Inst>,
}

impl Splice<'_> {
    fn run(&mut self, caller: Global) {
        let call = self.call;
        let before = self.body.previous(call);
        let head = self.body.block_of(call);
        self.pass_arguments();
        self.copy_code(head);
        self.connect_copies();
        self.limit_tail_calls();
        if self.module.is_presplit_coroutine(caller) {
            self.keep_locals_out_of_frame();
        }
        unwind::inherit(self.module, self.body, call, &self.copies);

        let is_return = |&inst: &Inst| self.body.op(inst) == Op::Ret;
        let returns: Vec<Inst> = self.copies.iter().copied().filter(is_return).collect();
        if is_musttail(self.body, call) {
            // The callee's returns are the caller's now, which keeps its own `musttail` calls valid.
            let exit = self.body.block_of(call);
            self.body.erase_tail(self.module, call);
            if returns.iter().all(|&ret| self.body.block_of(ret) != exit) {
                self.body.erase_block(exit);
            }
            return;
        }
        self.bound_locals(before, head, &returns);
        let result = self.join_returns(&returns);
        self.body.replace_all_uses(call, result);
        if let Some((normal, unwind)) =
            self.body.normal_target(call).zip(self.body.unwind_target(call))
        {
            self.copies.retain(|&copy| self.body.contains(copy));
            unwind::redirect(self.module, self.body, call, unwind, &self.copies);
            self.body.remove_phi_entries(unwind, self.body.block_of(call));
            Cursor::new(self.module, self.body, Place::After(call)).branch(normal);
        }
        self.body.erase(call);
    }

    /// A `byval` argument is a copy that the callee may change.
    fn pass_arguments(&mut self) {
        self.args = self.body.call_args(self.call).to_vec();
        for index in 0..self.source.args().len() {
            let attr = |kind| self.body.arg_attr(self.module, self.call, index, kind);
            let Some(Attr::Type(_, ty)) = attr(AttrKind::ByVal) else { continue };
            let promised = self.module.function_attributes(self.callee).param(index);
            let align = self.module.align_attr(promised).unwrap_or_default();
            let align = align.max(self.module.preferred_align(ty));
            let (start, name) =
                (Place::Start(self.body.entry()), self.name(Value::Arg(index as u32)));
            let copy = Cursor::new(self.module, self.body, start).alloca(ty, align, name);
            let (ends, size) = ([copy.into(), self.args[index]], self.module.alloc_size(ty));
            copy_bytes(self.module, self.body, Place::Before(self.call), ends, size);
            self.args[index] = copy.into();
            self.locals.push(copy);
        }
    }

    fn name(&self, original: impl Into<Value> + Copy) -> Vec<u8> {
        match self.source.name(original) {
            [] => Vec::new(),
            name => [name, b".i"].concat(),
        }
    }

    /// Makes the blocks and the instructions, without operands.
    fn copy_code(&mut self, head: Block) {
        let (source, call) = (self.source, self.call);
        let returns = |&block: &Block| source.op(source.terminator(block)) == Op::Ret;
        let mut returning = source.blocks().filter(returns);
        let sole_return = match (returning.next(), returning.next()) {
            (Some(block), None) => Some(block),
            _ => None,
        };
        let is_straight = source.blocks().nth(1).is_none() && sole_return.is_some();
        // The block whose code goes right before the call.
        let last = sole_return.filter(|&block| is_straight || block != source.entry());
        let mut exit = head;
        if !is_straight {
            self.hoist_allocas_after_call();
            let name = [self.module.global_name(self.callee), b".exit"].concat();
            exit = self.body.split_block(call, name);
            let branch = self.body.terminator(head);
            for record in self.body.records_before(call).to_vec().into_iter().rev() {
                self.body.move_record_to_front(record, branch);
            }
            self.body.erase(branch);
        }
        let mut next_local = Place::Start(self.body.entry());
        for block in source.blocks() {
            let (copy, place) = if Some(block) == last {
                (exit, Place::Before(call))
            } else if block == source.entry() {
                (head, Place::End(head))
            } else {
                let copy = self.body.add_block(self.name(block), Some(exit));
                (copy, Place::End(copy))
            };
            self.cloner.map_block(block, copy);
            for inst in source.insts(block) {
                let is_local = is_static_alloca(self.module, source, inst);
                let copy = self.cloner.copy_inst(
                    self.body,
                    inst,
                    if is_local { next_local } else { place },
                );
                self.body.set_name(copy, self.name(inst));
                if !is_local {
                    self.copies.push(copy);
                    continue;
                }
                next_local = Place::After(copy);
                let intrinsic = |user| source.intrinsic(self.module, user);
                if !source.users(inst).filter_map(intrinsic).any(Intrinsic::is_lifetime_marker)
                    && !source.flags(inst).contains(Flags::SWIFTERROR)
                {
                    self.locals.push(copy);
                }
            }
        }
    }

    /// An alloca is static only while it is in the entry block, which is about to be split.
    fn hoist_allocas_after_call(&mut self) {
        let after = std::iter::successors(Some(self.call), |&inst| self.body.next(inst));
        let locals = after.filter(|&inst| is_static_alloca(self.module, self.body, inst));
        for local in locals.collect::<Vec<_>>() {
            self.body.place(local, Place::Start(self.body.entry()));
        }
    }

    /// Gives the copies their operands, their metadata and their debug records.
    fn connect_copies(&mut self) {
        let args = &self.args;
        let outside = |_: &mut Cloner<'_>, _: &mut Body, value| match value {
            Value::Arg(index) => Some(args[index as usize]),
            other => Some(other),
        };
        self.cloner.connect(self.body, |_, _| true, outside).expect("every operand is mapped");

        let (source, site) = (self.source, self.body.location(self.call));
        let mut locations = Locations::new(self.module, site);
        // The code of a callee without debug information is shown as the line of the call.
        let is_described =
            self.module.attachment(self.module[self.callee].attachments, "dbg").is_some();
        let fallback = if is_described { None } else { site };
        let mut records = Vec::new();
        for &Copied { original, copy } in self.cloner.copies() {
            let location =
                source.location(original).and_then(|at| locations.inlined(self.module, at));
            self.body.set_location(copy, location.or(fallback));
            let attachments = locations.attachments(self.module, source.attachments(original));
            self.body.set_attachments(copy, attachments);

            records.extend_from_slice(source.records_before(original));
            if is_static_alloca(self.module, source, original) {
                self.body.set_location(copy, None);
                continue;
            }
            for record in records.drain(..) {
                let mut record = source.record(record).clone();
                if record.assignment.take().is_some() {
                    record.kind = RecordKind::Value;
                    record.values.pop();
                }
                record.values.iter_mut().for_each(|value| *value = self.described_value(*value));
                record.location = record.location.and_then(|at| locations.inlined(self.module, at));
                if record.location.is_some() {
                    self.body.add_record(record, copy);
                }
            }
        }
    }

    /// What stands for a value of the callee in a debug record, which may name one that is gone.
    fn described_value(&self, value: Value) -> Value {
        match (value, self.cloner.lookup(value)) {
            (_, Some(copy)) => copy,
            (Value::Arg(index), _) => self.args[index as usize],
            (Value::Inst(gone), _) => self.module.poison(self.source.result_type(gone)).into(),
            _ => value,
        }
    }

    /// The callee does not suspend, so nothing in its locals outlives a suspend of the caller.
    fn keep_locals_out_of_frame(&mut self) {
        let (module, source) = (&*self.module, self.source);
        let mark = module.list_node(None, [module.md_string("inlined")]);
        let allocas =
            source.insts(source.entry()).filter(|&it| is_static_alloca(module, source, it));
        for local in allocas.filter_map(|alloca| self.cloner.value_of(alloca)?.as_inst()) {
            let marked = module.with_attachment(
                self.body.attachments(local),
                "coro.outside.frame",
                Some(mark),
            );
            self.body.set_attachments(local, marked);
        }
    }

    /// A marker on an inner call promises no more than the one on the outer call did.
    fn limit_tail_calls(&mut self) {
        let has_copied_argument = self.args != self.body.call_args(self.call);
        let outer = self.body.op(self.call).as_call().and_then(|call| call.tail);
        for &copy in &self.copies {
            self.body.edit_call(copy, |call| {
                call.tail = match (call.tail, outer) {
                    (None | Some(Tail::Never), _) | (Some(Tail::Must), Some(Tail::Must)) => {
                        call.tail
                    }
                    (_, Some(Tail::May | Tail::Must)) if !has_copied_argument => Some(Tail::May),
                    _ => None,
                };
            });
        }
    }

    /// Ends the callee's stack memory where the callee would have, so that it does not pile up.
    fn bound_locals(&mut self, before: Option<Inst>, head: Block, returns: &[Inst]) {
        let (module, body) = (&mut *self.module, &mut *self.body);
        let mut dynamic = self.copies.clone();
        dynamic.retain(|&copy| matches!(body.op(copy), Op::Alloca(..)));
        let is_dynamic = !dynamic.is_empty();
        if self.locals.is_empty() && !is_dynamic {
            return;
        }
        let mut first = before.map_or(body.first_inst(head), |before| body.next(before));
        while let Some(local) = first
            .filter(|&inst| matches!(body.op(inst), Op::Alloca(..)) && !dynamic.contains(&inst))
        {
            first = body.next(local);
        }
        let start = Place::Before(first.expect("the callee has an instruction"));
        if is_dynamic {
            unwind::gather(module, body, self.call, &mut self.copies);
        }
        let is_resume = |&copy: &Inst| body.op(copy) == Op::Resume;
        let mut ends: Vec<Inst> = self.copies.iter().copied().filter(is_resume).collect();
        ends.extend(returns);
        for &local in &self.locals {
            mark_lifetime(module, body, start, Intrinsic::LifetimeStart, local);
            for &end in &ends {
                mark_lifetime(module, body, Place::Before(end), Intrinsic::LifetimeEnd, local);
            }
        }
        if is_dynamic {
            let [save, restore] = stack_intrinsics(module);
            let saved = Cursor::new(module, body, start).call_function(save, &[], "savedstack");
            for &end in &ends {
                let mut cursor = Cursor::new(module, body, Place::Before(end));
                cursor.call_function(restore, &[saved.into()], "");
            }
        }
    }

    /// Makes the returns lead to the call, and gives the value that they return.
    fn join_returns(&mut self, returns: &[Inst]) -> Value {
        let (ty, body) = (self.body.result_type(self.call), &mut *self.body);
        let (exit, mut incoming) = (body.block_of(self.call), Vec::new());
        for &ret in returns {
            let block = body.block_of(ret);
            incoming.extend(body.operands(ret).first().map(|&value| [value, block.into()]));
            if block == exit {
                body.erase(ret);
            } else {
                body.set_op(ret, Op::Br);
                body.set_operands(ret, &[exit.into()]);
            }
        }
        match incoming[..] {
            // A thread-local's address is the one at the call, whatever thread uses it later.
            [[value, _]] if is_thread_dependent(self.module, value) => {
                let mut cursor = Cursor::new(self.module, body, Place::Before(self.call));
                cursor.emit(Op::Freeze, ty, &[value], "").into()
            }
            [[value, _]] => value,
            [_, _, ..] if body.is_used(self.call) => {
                let phi = body.create(Op::Phi, ty, incoming.as_flattened());
                body.place(phi, Place::Start(exit));
                body.take_name(phi, self.call);
                phi.into()
            }
            _ => self.module.poison(ty).into(),
        }
    }
}
