//! SSA values that cross a suspend: stored where they are defined, and loaded where they are used.

use corolit_ir::{
    AttrKind, Block, Body, Cursor, Dominators, Error, Intrinsic, Module, Op, Place, Type, Use,
    Value,
};
use rustc_hash::FxHashMap;

use super::flow::{Crossing, Flow};
use super::layout::Lifetime;
use super::{Frame, OnResume, Packing, Positions, Resident};
use crate::coro::edit::{after_definition, route_through_stack, start_of};
use crate::coro::normalize::swifterror_param;
use crate::coro::shape::Shape;

pub(super) struct Spill {
    value: Value,
    crossing: Crossing,
}

/// Each part has a stack of its own, so what describes the stack cannot be spilled. An alloca
/// moves to the entry, where each part makes its own, and `llvm.stacksave` is asked again.
pub(super) fn renew_stack_state(
    module: &Module,
    body: &mut Body,
    flow: &mut Flow,
    on_resume: &mut OnResume,
) {
    for inst in body.all_insts().collect::<Vec<_>>() {
        let is_save = body.intrinsic(module, inst) == Some(Intrinsic::StackSave);
        let is_late_alloca =
            body.alloca_size(module, inst).is_some() && body.block_of(inst) != body.entry();
        let Some(crossing) =
            (is_save || is_late_alloca).then(|| flow.crossing(body, inst.into())).flatten()
        else {
            continue;
        };
        if is_late_alloca {
            body.place(inst, Place::Start(body.entry()));
            continue;
        }
        let slot = route_through_stack(module, body, inst.into(), &crossing.uses);
        for suspend in crossing.suspends {
            let (again, end) = (body.duplicate(inst), Place::End(on_resume.block(body, suspend)));
            body.place(again, end);
            Cursor::new(module, body, end).store(again, slot, module.abi_align(Type::PTR));
        }
    }
}

/// Every value that a resumed coroutine needs and cannot find by itself.
pub(super) fn find(
    module: &Module,
    body: &Body,
    shape: &Shape,
    flow: &mut Flow,
    addresses: Block,
    packing: Packing,
) -> Result<Vec<Spill>, Error> {
    let attributes = module.function_attributes(shape.function);
    let error_slot = swifterror_param(module, attributes, body);
    let is_on_every_stack = |value: Value| match value {
        Value::Arg(index) => {
            Some(value) == error_slot
                || module.has_attr(attributes.param(index as usize), AttrKind::ByVal)
        }
        _ => value.as_inst().is_some_and(|inst| {
            let is_id = body
                .intrinsic(module, inst)
                .is_some_and(|i| matches!(i, Intrinsic::CoroSave) || i == shape.kind);
            is_id
                || inst == shape.begin()
                || matches!(body.op(inst), Op::Alloca(..))
                || body.block_of(inst) == addresses
        }),
    };
    let mut spills = Vec::new();
    for value in
        body.args().chain(body.all_insts().map(Value::from)).filter(|&value| body.is_used(value))
    {
        if is_on_every_stack(value) {
            continue;
        }
        let Some(mut crossing) = flow.crossing(body, value) else { continue };
        if packing != Packing::Tight {
            // Only packing needs the live range, and those of many values are large.
            crossing.live_in = Vec::new();
        }
        let ty = body.type_of(module, value);
        if !module.is_sized(ty) || module.is_scalable(ty) {
            let what = if ty == Type::TOKEN { "a token" } else { "a value of no fixed size" };
            let inst = value.as_inst().unwrap_or(crossing.uses[0].user);
            return Err(module.error_at(
                shape.function,
                body,
                inst,
                format_args!("{what} cannot be live across a suspend"),
            ));
        }
        spills.push(Spill { value, crossing });
    }
    Ok(spills)
}

impl Spill {
    pub fn resident(
        &self,
        module: &Module,
        body: &Body,
        positions: &Positions,
        packing: Packing,
    ) -> Resident {
        let ty = body.type_of(module, self.value);
        let mut resident = Resident::new(
            module,
            Some(self.value),
            ty,
            module.abi_align(ty),
            "it is defined before and used after",
        );
        resident.suspends.clone_from(&self.crossing.suspends);
        if packing == Packing::Tight {
            resident.item.lifetime =
                self.lifetime(module, body, positions).unwrap_or_else(Lifetime::always);
        }
        resident
    }

    /// From the store on. A load is at the very start of its block, so that block is not counted.
    fn lifetime(&self, module: &Module, body: &Body, positions: &Positions) -> Option<Lifetime> {
        let definition = self.value.as_inst();
        let home = definition.map_or(body.entry(), |inst| body.block_of(inst));
        let mut own = positions.of_block[home].clone()?;
        if let Some(inst) = definition.filter(|&inst| body.op(inst) != Op::Phi) {
            own.start = positions.of_inst[inst].unwrap_or(own.start);
        }
        let (mut births, mut ranges) = (vec![own.start], vec![own]);
        for from in self
            .crossing
            .live_in
            .iter()
            .flat_map(|&block| body.predecessors(block))
            .filter(|&from| from != home)
        {
            ranges.push(positions.of_block[from].clone()?);
        }
        // The result of a terminator or a suspend is stored at the start of the next block.
        if definition.is_some_and(|inst| {
            body.op(inst).is_terminator()
                || body.intrinsic(module, inst).is_some_and(Intrinsic::is_suspend)
        }) {
            for next in body.successors(home) {
                let start = positions.of_block[next].as_ref()?.start;
                births.push(start);
                ranges.push(start..start + 1);
            }
        }
        Some(Lifetime::new(births, ranges))
    }
}

/// Where values that are older than the frame are stored.
pub(super) struct Site<'a> {
    pub shape: &'a Shape,
    pub dominators: &'a Dominators,
    pub prologue_end: Place,
}

/// Adds the stores and the loads. Spill `i` is resident `first + i`.
pub(super) fn insert(
    module: &Module,
    body: &mut Body,
    frame: &mut Frame,
    site: &Site<'_>,
    spills: &[Spill],
    first: usize,
) {
    let pointer = Value::from(site.shape.begin());
    // Unless slots are shared, a suspend's result is stored before anything is loaded, as in LLVM.
    let mut after_results = FxHashMap::default();
    for (spill, resident) in spills.iter().zip(first..) {
        let place = match spill.value {
            Value::Inst(inst) if is_made_with_frame(body, frame, site, inst) => {
                after_definition(module, body, spill.value)
            }
            _ => site.prologue_end,
        };
        let mut cursor = Cursor::new(module, body, place);
        let name = cursor.body.name_with(spill.value, ".spill.addr");
        let address = frame.address(&mut cursor, pointer, resident, name);
        let store = cursor.store(spill.value, address, frame.plan.residents[resident].align);
        if let Place::Start(block) = place
            && frame.packing != Packing::Tight
            && place != site.prologue_end
        {
            after_results.insert(block, Place::After(store));
        }
    }
    for (spill, resident) in spills.iter().zip(first..) {
        let reload = |body: &mut Body, frame: &Frame, place| {
            let names =
                [".reload.addr", ".reload"].map(|suffix| body.name_with(spill.value, suffix));
            let (ty, mut cursor) =
                (frame.plan.residents[resident].ty, Cursor::new(module, body, place));
            cursor.location = None;
            let address = frame.address(&mut cursor, pointer, resident, &names[0]);
            cursor.load(ty, address, frame.plan.residents[resident].align, &names[1])
        };
        let is_unsafe = |block| frame.flow.released[block] || frame.flow.exposed[block];
        let (late, safe): (Vec<Use>, Vec<Use>) =
            spill.crossing.uses.iter().partition(|&&used| is_unsafe(body.block_of_use(used)));
        let mut reloads = FxHashMap::default();
        for used in safe {
            let block = body.block_of_use(used);
            let loaded = *reloads.entry(block).or_insert_with(|| {
                let place = after_results
                    .get(&block)
                    .copied()
                    .unwrap_or_else(|| start_of(module, body, block));
                reload(body, frame, place)
            });
            body.set_operand(used.user, used.index, loaded);
        }
        // Where the frame may be gone, the value comes from a copy that each resume makes.
        if !late.is_empty() {
            let slot = route_through_stack(module, body, spill.value, &late);
            for &suspend in &spill.crossing.suspends {
                let end = Place::End(frame.on_resume.block(body, suspend));
                let loaded = reload(body, frame, end);
                Cursor::new(module, body, end).store(
                    loaded,
                    slot,
                    module.abi_align(frame.plan.residents[resident].ty),
                );
            }
        }
    }
}

fn is_made_with_frame(body: &Body, frame: &Frame, site: &Site<'_>, inst: corolit_ir::Inst) -> bool {
    let block = body.block_of(inst);
    let is_in_prologue = matches!(site.prologue_end, Place::After(last) if body.block_of(last) == block && !body.comes_before(last, inst));
    site.dominators.dominates(frame.addresses, block) && !is_in_prologue
}
