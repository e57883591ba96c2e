//! Says again, after a suspend, where the variables are whose values were spilled. In optimized code
//! a variable is located by the last `#dbg_value` that ran, and that one is in an earlier part.
//!
//! ```text
//! #dbg_value(i32 %n, !n, ..)            #dbg_value(i32 %n, !n, ..)
//! call i8 @llvm.coro.suspend(..)   =>   call i8 @llvm.coro.suspend(..)
//!                                       #dbg_value(ptr %h, !n, DW_OP_plus_uconst 24, DW_OP_deref)
//! ```
//!
//! A field that is shared, or written only on leaving a loop, does not always hold the value. The
//! variable then follows the reloads. LLVM has no counterpart.

use corolit_ir::{Block, Body, DebugRecord, IdMap, Inst, Md, Module, RecordKind, Value};
use indexmap::IndexMap;
use rustc_hash::{FxHashMap, FxHashSet};

use super::expression::Expression;
use super::nodes::Location;
use crate::analysis::reachability::Budget;
use crate::coro::shape::Shape;

/// Where a spilled value can be found after a suspend.
pub(in crate::coro) enum Whereabouts<'a> {
    /// At this offset in the frame, from its definition on.
    Field(u64),
    Reloads(&'a [Inst]),
}

/// What a variable is known to be on entry to a block.
#[derive(Clone, Copy, Default)]
enum State<'a> {
    #[default]
    NotReached,
    Is(&'a DebugRecord),
    Unknown,
}

/// The records of one variable in one inlined copy of its function, in order, by their blocks.
type Assignments = FxHashMap<Block, Vec<(Inst, DebugRecord)>>;

pub(in crate::coro) fn restate_spilled_variables(
    module: &Module,
    body: &mut Body,
    shape: &Shape,
    spills: &FxHashMap<Value, Whereabouts<'_>>,
) {
    let mut variables = assignments(module, body);
    variables.retain(|blocks| {
        blocks.values().flatten().any(|(_, it)| spills.contains_key(&it.values[0]))
    });
    // Each variable takes a pass over the body. Those past the budget show as optimized out.
    let affordable = |&count: &usize| Budget::shared_by(count).covers(body.block_capacity());
    variables.truncate((1..=variables.len()).take_while(affordable).count());

    let targets = shape.suspends.iter().filter_map(|suspend| suspend.targets(module, body));
    let mut entered: Vec<Block> = targets.flat_map(|it| [it.resumed, it.destroyed]).collect();
    entered.sort_unstable();
    entered.dedup();
    for variable in &variables {
        let states = propagate(body, variable);
        for &block in &entered {
            if let State::Is(record) = states[block]
                && let Some(&Whereabouts::Field(offset)) = spills.get(&record.values[0])
                && let Some(anchor) = body.first_insertion_point(block)
                && let Some(in_field) = in_field(module, record, shape.begin(), offset)
            {
                let id = body.add_record(in_field, anchor);
                body.move_record_to_front(id, anchor);
            }
        }
        follow_reloads(body, variable, &states, spills);
    }
}

fn assignments(module: &Module, body: &Body) -> Vec<Assignments> {
    let mut variables: IndexMap<(Md, Option<_>), Assignments> = IndexMap::new();
    for anchor in body.all_insts() {
        for &id in body.records_before(anchor) {
            let record = body.record(id);
            if matches!(record.kind, RecordKind::Value | RecordKind::Assign)
                && !record.values.is_empty()
            {
                let copy =
                    record.location.and_then(|at| Location(at).inlined_at(module)).map(|at| at.0);
                let blocks = variables.entry((record.variable, copy)).or_default();
                blocks.entry(body.block_of(anchor)).or_default().push((anchor, record.clone()));
            }
        }
    }
    variables.into_values().collect()
}

/// By block, the record that is the last on every way to it.
fn propagate<'a>(body: &Body, variable: &'a Assignments) -> IdMap<Block, State<'a>> {
    let mut states: IdMap<Block, State<'a>> = IdMap::default();
    states[body.entry()] = State::Unknown;
    let mut pending = vec![body.entry()];
    while let Some(block) = pending.pop() {
        let leaving = match variable.get(&block).and_then(|records| records.last()) {
            Some((_, last)) if last.is_list => State::Unknown,
            Some((_, last)) => State::Is(last),
            None => states[block],
        };
        for next in body.successors(block) {
            states[next] = match (states[next], leaving) {
                (State::NotReached, _) => leaving,
                (State::Unknown, _) => continue,
                (State::Is(a), State::Is(b)) if says_the_same(a, b) => continue,
                (State::Is(_), _) => State::Unknown,
            };
            pending.push(next);
        }
    }
    states
}

fn says_the_same(a: &DebugRecord, b: &DebugRecord) -> bool {
    a.values[0] == b.values[0] && a.expression == b.expression
}

/// `None` if the record computes with its value, since a `DW_OP_deref` would read too many bytes.
fn in_field(
    module: &Module,
    record: &DebugRecord,
    frame: Inst,
    offset: u64,
) -> Option<DebugRecord> {
    let own = Expression::of(module, record);
    own.is_value_itself(module).then(|| {
        let expression =
            Expression::plus(module, offset).then(&Expression::deref(module)).then(&own);
        let mut located = with_value(record, frame);
        located.expression = expression.to_md(module);
        located
    })
}

fn follow_reloads(
    body: &mut Body,
    variable: &Assignments,
    states: &IdMap<Block, State<'_>>,
    spills: &FxHashMap<Value, Whereabouts<'_>>,
) {
    let values: FxHashSet<Value> =
        variable.values().flatten().map(|(_, it)| it.values[0]).collect();
    for value in values {
        let Some(&Whereabouts::Reloads(reloads)) = spills.get(&value) else { continue };
        for &reload in reloads {
            let block = body.block_of(reload);
            let first_change = variable.get(&block).map(|records| records[0].0);
            let is_unchanged =
                body.insts(block).find(|&it| it == reload || Some(it) == first_change)
                    != first_change;
            if let (State::Is(record), true, Some(next)) =
                (states[block], is_unchanged, body.next(reload))
                && record.values[0] == value
            {
                let id = body.add_record(with_value(record, reload), next);
                body.move_record_to_front(id, next);
            }
        }
    }
}

/// A `#dbg_value` of the same variable.
fn with_value(record: &DebugRecord, value: Inst) -> DebugRecord {
    DebugRecord::new(
        RecordKind::Value,
        value.into(),
        record.variable,
        record.expression,
        record.location,
    )
}
