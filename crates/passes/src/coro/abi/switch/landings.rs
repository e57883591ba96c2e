//! Makes each suspend fall through as "suspended", and gives it a way in for the parts.

use corolit_ir::{Block, Body, Cursor, IdMap, Inst, IntPredicate, Module, Op, Place, Type, Value};

use super::header::Header;
use crate::coro::debug;
use crate::coro::edit::fold_branches;
use crate::coro::frame::{Frame, SUSPENDED, after_suspend, dispatch};
use crate::coro::shape::Shape;
use crate::coro::split::Form;

#[derive(Default)]
pub(super) struct Landings {
    /// For each suspend, where it goes on to resume, and where to destroy.
    pub starts: Vec<[Block; 2]>,
    /// The phis that stand for the results of suspends.
    pub results: Vec<Inst>,
    /// For a branch on a result, the only targets that it has when resuming, and when destroying.
    targets: IdMap<Inst, Option<[[Block; 2]; 2]>>,
}

impl Landings {
    pub fn make(
        module: &Module,
        body: &mut Body,
        shape: &Shape,
        frame: &mut Frame,
        final_by_null: bool,
    ) -> Self {
        let (mut landings, form) = (Self::default(), frame.settings.form);
        if form == Form::AsLlvm {
            // LLVM makes the parts' dispatch first, which decides the suffixes of later names.
            for name in ["index.addr", "index", "unreachable"] {
                let holder = body.create_block();
                body.set_name(holder, name);
            }
        }
        for (number, suspend) in shape.suspends.iter().enumerate() {
            let save = match body.single_predecessor(body.block_of(suspend.inst)) {
                Some(own) if form == Form::AsLlvm && suspend.save == suspend.inst => {
                    body.terminator(own)
                }
                _ => suspend.save,
            };
            let index = (!(suspend.is_final && final_by_null)).then_some(number);
            let mut cursor = Cursor::new(module, body, Place::Before(save));
            Header { frame, pointer: shape.begin().into() }.record_state(
                &mut cursor,
                index,
                suspend.is_final,
            );
            landings.add(module, body, shape, frame, number);
        }
        if form == Form::Lean {
            landings.join_lines(body, frame);
        }
        landings
    }

    fn add(
        &mut self,
        module: &Module,
        body: &mut Body,
        shape: &Shape,
        frame: &mut Frame,
        number: usize,
    ) {
        let (suspend, form) = (shape.suspends[number].inst, frame.settings.form);
        let (own, after) = (body.block_of(suspend), after_suspend(body, suspend));
        let branch = body.terminator(after);
        let label = debug::resume_label(module, shape.function, number, body.location(suspend));
        let exits = match [SUSPENDED, 0, 1].map(|result| dispatch(module, body, suspend, result)) {
            [Some(out), Some(resume), Some(destroy)] if form == Form::Lean => {
                Some([out, resume, destroy])
            }
            _ => None,
        };
        // Where nothing but one branch looks at the result, each way can go straight to its target.
        let is_plain =
            body.first_inst(after) == Some(branch) && body.uses(suspend).nth(1).is_none();
        if let Some([out, resume, destroy]) = exits.filter(|_| is_plain) {
            body.set_operand(body.terminator(own), 0, out);
            if label.is_none() && !frame.on_resume.has_code(number) {
                body.erase_block(after);
                body.erase(suspend);
                return self.starts.push([resume, destroy]);
            }
        }

        let start = frame.on_resume.block(body, number);
        let landing = match exits.filter(|_| is_plain) {
            Some(_) => after,
            None => body
                .split_block(body.terminator(own), form.name(&format!("resume.{number}.landing"))),
        };
        body.place_block(start, Some(landing));
        body.place(suspend, Place::End(start));
        let jump = body.append_branch(start, landing);
        label.into_iter().for_each(|label| _ = body.add_record(label, jump));
        self.starts.push([start; 2]);
        self.targets[branch] = exits.map(|[out, resume, destroy]| {
            [resume, destroy].map(|target| [if is_plain { target } else { out }, target])
        });
        if landing != after {
            let result =
                Cursor::new(module, body, Place::Start(landing)).emit(Op::Phi, Type::I8, &[], "");
            body.replace_all_uses(suspend, result);
            let suspended = module.int(Type::I8, SUSPENDED).into();
            body.set_operands(result, &[suspended, own.into(), suspend.into(), start.into()]);
            self.results.push(result);
            if form == Form::AsLlvm {
                drop_default_cases(module, body, branch, result);
            }
        }
    }

    /// Joins the nameless blocks that the split has made to their predecessors.
    fn join_lines(&self, body: &mut Body, frame: &mut Frame) {
        let mut stays: IdMap<Block, bool> = IdMap::default();
        let addresses = frame.seams.addresses;
        let fixed = self.starts.iter().flatten().copied().chain(body.successors(addresses));
        fixed.chain([addresses]).for_each(|block| stays[block] = true);
        for block in body.blocks().collect::<Vec<_>>() {
            if !stays[block] && body.name(block).is_empty() && !body.is_address_taken(block) {
                frame.flow.join_to_predecessor(body, block);
            }
        }
    }

    /// Whether a part can take an edge. `way` is 0 to resume and 1 to destroy.
    pub fn allow(&self, source: &Body, way: usize, from: Block, to: Block) -> bool {
        self.targets[source.terminator(from)].is_none_or(|targets| targets[way].contains(&to))
    }
}

/// Simplifies a switch on `result` as LLVM does before it knows the result.
fn drop_default_cases(module: &Module, body: &mut Body, switch: Inst, result: Inst) {
    let (Op::Switch, &[value, default, ..]) = (body.op(switch), body.operands(switch)) else {
        return;
    };
    if value != result.into() {
        return;
    }
    let cases = body.cases(switch).map(|(case, target)| [case.into(), target.into()]);
    let cases: Vec<[Value; 2]> = cases.filter(|case| case[1] != default).collect();
    let (op, operands) = match cases[..] {
        [] => (Op::Br, vec![default]),
        [[case, target]] => {
            let mut cursor = Cursor::new(module, body, Place::Before(switch));
            (
                Op::Br,
                vec![cursor.icmp(IntPredicate::Eq, value, case, "cond").into(), target, default],
            )
        }
        _ => (Op::Switch, [&[value, default], cases.as_flattened()].concat()),
    };
    if operands.len() < body.operands(switch).len() {
        body.set_op(switch, op);
        body.set_operands(switch, &operands);
        body.set_attachments(switch, corolit_ir::Attachments::EMPTY);
    }
}

/// Replaces the results that have only one way in. LLVM leaves the branches on them.
pub(super) fn settle_results(module: &Module, body: &mut Body, results: &[Inst], form: Form) {
    if form == Form::AsLlvm {
        fold_branches(module, body);
    }
    for &result in results {
        if let (true, &[only, _]) = (body.contains(result), body.operands(result)) {
            body.replace(result, only);
        }
    }
    if form == Form::Lean {
        fold_branches(module, body);
    }
}
