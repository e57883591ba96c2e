//! SSA values that cross a suspend: stored where they are defined, and loaded where they are used.

use corolit_ir::{
    AttrKind, Block, Body, Cursor, Error, Inst, Intrinsic, Module, Op, Place, Type, Use, Value,
};
use rustc_hash::FxHashMap;

use super::flow::{Flow, LiveRange};
use super::{Frame, Occupancy, OnResume, Packing, Resident};
use crate::coro::edit::{after_definition, route_through_stack, start_of};
use crate::coro::normalize::swifterror_param;
use crate::coro::shape::Shape;

pub(super) struct Spill {
    value: Value,
    /// The uses that load it from the frame.
    uses: Vec<Use>,
    /// Those where the frame may be gone, which take it from a copy that each resume makes.
    late_uses: Vec<Use>,
    /// Left empty where nothing needs it: those of many values are large.
    range: LiveRange,
    /// Whether it must outlast an exception, wherever that happens.
    takes_detour: bool,
}

/// Each part has a stack of its own, so what describes the stack cannot be spilled. An alloca
/// moves to the entry, where each part makes its own, and `llvm.stacksave` is asked again.
pub(super) fn renew_stack_state(
    module: &Module,
    body: &mut Body,
    flow: &mut Flow,
    on_resume: &mut OnResume,
) {
    let entry = body.entry();
    let describes_stack = |&inst: &Inst| match body.op(inst) {
        Op::Alloca(..) => body.block_of(inst) != entry && body.alloca_size(module, inst).is_some(),
        _ => body.intrinsic(module, inst) == Some(Intrinsic::StackSave),
    };
    for inst in body.all_insts().filter(describes_stack).collect::<Vec<_>>() {
        let uses = flow.stale_uses(body, inst.into());
        if uses.is_empty() {
            continue;
        } else if matches!(body.op(inst), Op::Alloca(..)) {
            body.place(inst, Place::Start(entry));
            continue;
        }
        let suspends = flow.live_range(body, inst.into()).suspends;
        let slot = route_through_stack(module, body, inst.into(), &uses);
        for suspend in suspends {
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
    wants_ranges: bool,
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
        let mut uses = flow.stale_uses(body, value);
        let Some(&first_use) = uses.first() else { continue };
        let ty = body.type_of(module, value);
        if !module.is_sized(ty) || module.is_scalable(ty) {
            let what = if ty == Type::TOKEN { "a token" } else { "a value of no fixed size" };
            let inst = value.as_inst().unwrap_or(first_use.user);
            return Err(module.error_at(
                shape.function,
                body,
                inst,
                format_args!("{what} cannot be live across a suspend"),
            ));
        }
        let is_late = |used: &mut Use| {
            let block = body.block_of_use(*used);
            flow.released[block] || flow.exposed[block]
        };
        let late_uses: Vec<Use> = uses.extract_if(.., is_late).collect();
        let range = match wants_ranges || !late_uses.is_empty() {
            true => flow.live_range(body, value),
            false => LiveRange::default(),
        };
        let takes_detour =
            flow.detour.is_some() && range.suspends.last() == Some(&(shape.suspends.len() - 1));
        spills.push(Spill { value, uses, late_uses, range, takes_detour });
    }
    Ok(spills)
}

impl Spill {
    pub fn resident(&self, module: &Module, body: &Body, occupancy: &Occupancy) -> Resident {
        let (ty, reason) =
            (body.type_of(module, self.value), "it is defined before and used after");
        let mut resident =
            Resident::new(module, Some(self.value), ty, module.abi_align(ty), reason);
        resident.suspends.clone_from(&self.range.suspends);
        if occupancy.packing == Packing::Tight
            && !self.takes_detour
            && let Some(lifetime) =
                occupancy.of_spill(module, body, self.value, &self.range.live_in)
        {
            resident.item.lifetime = lifetime;
        }
        resident
    }
}

/// Adds the stores and the loads. The spills are the last residents.
pub(super) fn insert(
    module: &Module,
    body: &mut Body,
    frame: &mut Frame,
    begin: Inst,
    spills: &[Spill],
) {
    let residents = frame.locals.end..;
    // Unless slots are shared, a suspend's result is stored before anything is loaded, as in LLVM.
    let mut after_stores = FxHashMap::default();
    for (spill, resident) in spills.iter().zip(residents.clone()) {
        let place = match spill.value {
            Value::Inst(inst) if frame.flow.has_frame(body.block_of(inst)) => {
                after_definition(module, body, spill.value)
            }
            Value::Inst(_) => Place::Start(frame.seams.rest),
            _ => Place::Start(frame.seams.prologue),
        };
        let mut cursor = Cursor::new(module, body, place);
        let name = cursor.body.name_with(spill.value, ".spill.addr");
        let address = frame.address(&mut cursor, begin.into(), resident, name);
        let store =
            cursor.store(spill.value, address, frame.plan.residents[resident].access_align());
        if let Place::Start(block) = place
            && frame.settings.packing != Packing::Tight
        {
            after_stores.insert(block, Place::After(store));
        }
    }
    let mut reloads = FxHashMap::default();
    for (spill, resident) in spills.iter().zip(residents) {
        let reload = |body: &mut Body, frame: &Frame, place| {
            let (ty, align) =
                (frame.plan.residents[resident].ty, frame.plan.residents[resident].access_align());
            let name = body.name_with(spill.value, ".reload.addr");
            let mut cursor = Cursor::new(module, body, place);
            cursor.location = None;
            let address = frame.address(&mut cursor, begin.into(), resident, &name);
            cursor.load(ty, address, align, &name[..name.len() - ".addr".len()])
        };
        for &used in &spill.uses {
            let block = body.block_of_use(used);
            let loaded = *reloads.entry((resident, block)).or_insert_with(|| {
                let place = after_stores.get(&block).copied();
                let place = place.unwrap_or_else(|| start_of(module, body, block));
                reload(body, frame, place)
            });
            body.set_operand(used.user, used.index, loaded);
        }
        if !spill.late_uses.is_empty() {
            let slot = route_through_stack(module, body, spill.value, &spill.late_uses);
            let align = module.abi_align(frame.plan.residents[resident].ty);
            for &suspend in &spill.range.suspends {
                let end = Place::End(frame.on_resume.block(body, suspend));
                let loaded = reload(body, frame, end);
                Cursor::new(module, body, end).store(loaded, slot, align);
            }
        }
    }
}
