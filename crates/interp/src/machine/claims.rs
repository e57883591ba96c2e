//! What attributes, metadata and flags claim of a value.
//!
//! An optimiser may build on a claim in ways that are not modelled here. So where the source breaks
//! one, as seeded values often make it, the rest of its run is in [doubt](Machine::doubt).

use corolit_ir::{Attr, AttrKind, AttrSet, Body, ConstKind, Flags, Inst, Md, Module, Op};

use super::Machine;
use crate::arithmetic::{Typed, width};
use crate::value::{Val, mask, signed};

impl Machine<'_> {
    fn is_judging_source(&self) -> bool {
        self.world.as_ref().is_some_and(|world| world.expected.is_none() && world.doubt.is_none())
    }

    /// Checks the attributes of an argument or a result.
    #[inline]
    pub(super) fn check_claims(&mut self, attrs: AttrSet, value: &Typed) {
        if attrs == AttrSet::EMPTY || !self.is_judging_source() {
            return;
        }
        for &attr in self.module.attrs(attrs) {
            if !self.holds(attr, value) {
                let keyword = attr.kind().map_or("", AttrKind::keyword);
                self.doubt(&format!("a value may not be as its `{keyword}` says"));
            }
        }
    }

    fn holds(&self, attr: Attr, (value, ty): &Typed) -> bool {
        let module = self.module;
        let bits = width(module, module.scalar_type(*ty));
        lanes(value).iter().map(Val::scalar).all(|lane| match attr {
            Attr::Flag(AttrKind::NoUndef) => lane.undefined == 0 && !lane.origin.is_open(),
            _ if lane.undefined != 0 => true,
            Attr::Flag(AttrKind::NonNull) | Attr::Int(AttrKind::Dereferenceable, _) => {
                lane.bits != 0
            }
            Attr::Text(AttrKind::Range, text) => parse_range(module.text(text))
                .is_some_and(|range| is_within(lane.bits, range, bits)),
            Attr::Text(AttrKind::NoFpClass, _) => false,
            _ => true,
        })
    }

    /// Checks what the pending call has given.
    pub(super) fn check_result(&mut self, result: &Val) {
        if !self.is_judging_source() {
            return;
        }
        let (module, body, at) = (self.module, self.top().body, self.top().at);
        let Some(call) = body.op(at).as_call() else { return };
        let result = (result.clone(), body.result_type(at));
        self.check_claims(module.attributes(call.attrs).result, &result);
        if let Some(callee) = body.direct_callee(module, at) {
            self.check_claims(module.function_attributes(callee).result, &result);
        }
        self.check_range(body, at, &result.0);
    }

    /// Checks an instruction that is no call.
    pub(super) fn check_instruction(
        &mut self,
        body: &Body,
        inst: Inst,
        args: &[Typed],
        result: &Val,
    ) {
        if !self.is_judging_source() {
            return;
        }
        match body.op(inst) {
            Op::Load(_) => self.check_range(body, inst, result),
            Op::Gep(_)
                if !body.flags(inst).is_empty()
                    && !self.stays_in_bounds(body.flags(inst), args, result) =>
            {
                self.doubt("a `getelementptr` goes further than its flags allow");
            }
            _ => {}
        }
    }

    fn stays_in_bounds(&self, flags: Flags, args: &[Typed], result: &Val) -> bool {
        let is_plausible = |(index, ty): &Typed| {
            let bits = width(self.module, self.module.scalar_type(*ty));
            let least = if flags.contains(Flags::NUW) { 0 } else { i32::MIN.into() };
            lanes(index)
                .iter()
                .all(|it| (least..=i32::MAX.into()).contains(&signed(it.scalar().bits, bits)))
        };
        let place = result
            .pointer()
            .ok()
            .filter(|it| it.origin.is_object())
            .and_then(|it| self.memory.resolve(it));
        args[1..].iter().all(is_plausible)
            && place.is_none_or(|(object, offset)| offset <= self.memory[object].size)
    }

    fn check_range(&mut self, body: &Body, inst: Inst, value: &Val) {
        let module = self.module;
        let Some(node) = module.attachment(body.attachments(inst), "range") else { return };
        let bounds: Vec<u128> =
            module.node_operands(node).filter_map(|it| number(module, it)).collect();
        let bits = width(module, module.scalar_type(body.result_type(inst)));
        let is_allowed = |lane: &Val| {
            let mut ranges = bounds.as_chunks().0.iter();
            !lane.is_defined() || ranges.any(|&range| is_within(lane.scalar().bits, range, bits))
        };
        if !lanes(value).iter().all(is_allowed) {
            self.doubt("a value is outside its `!range`");
        }
    }
}

fn lanes(value: &Val) -> &[Val] {
    if let Val::List(lanes) = value { lanes } else { std::slice::from_ref(value) }
}

fn number(module: &Module, operand: Md) -> Option<u128> {
    let Md::Const(constant) = operand else { return None };
    if let ConstKind::Int(bits) = *module.const_kind(constant) { Some(bits) } else { None }
}

/// Reads `i32 0, 10`.
fn parse_range(text: &[u8]) -> Option<[u128; 2]> {
    let (start, end) = str::from_utf8(text).ok()?.split_once(' ')?.1.split_once(',')?;
    let bound = |text: &str| text.trim().parse::<i128>().ok().map(|it| it as u128);
    Some([bound(start)?, bound(end)?])
}

/// A range may wrap around.
fn is_within(value: u128, [start, end]: [u128; 2], bits: u32) -> bool {
    value.wrapping_sub(start) & mask(bits) < end.wrapping_sub(start) & mask(bits)
}
