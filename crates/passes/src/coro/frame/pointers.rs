//! What is done with the address of one local. Any use that is not understood is an escape.

use corolit_ir::{AttrKind, Body, CastOp, Flags, Inst, Intrinsic, Module, Op, Use, Value};
use indexmap::IndexMap;
use rustc_hash::FxBuildHasher;

use super::Flow;
use super::holders::Holders;

/// How a pointer relates to the local.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Alias {
    /// It is this many bytes into the local.
    At(i64),
    /// It is somewhere in the local.
    Within,
    /// It may point into the local, or elsewhere.
    Maybe,
}

#[derive(Default)]
pub(crate) struct Pointers {
    /// The local's own address, and every value that is made from it.
    pub aliases: IndexMap<Value, Alias, FxBuildHasher>,
    /// What needs the contents or the address, escapes included, but for whole overwrites.
    pub accesses: Vec<Inst>,
    pub writes: Vec<Inst>,
    /// The writes after which nothing is left of the old contents.
    pub overwrites: Vec<Inst>,
    pub escapes: Vec<Inst>,
    /// The stores of the address into other locals that are only loaded and stored.
    pub held_by: Vec<Inst>,
    /// Where any other local may have the address at `coro.begin`.
    pub early_holders: Holders,
    /// The lifetime markers.
    pub starts: Vec<Inst>,
    pub ends: Vec<Inst>,
    /// Whether a marker may be for a part of the local, or for another.
    pub has_vague_markers: bool,
}

impl Pointers {
    pub fn of(module: &Module, body: &Body, flow: &Flow, local: Value, size: u64) -> Self {
        let mut found = Self::default();
        found.aliases.insert(local, Alias::At(0));
        let mut next = 0;
        while let Some((&pointer, &alias)) = found.aliases.get_index(next) {
            for used in body.uses(pointer) {
                found.visit(module, body, used, alias, size);
                if matches!((body.op(used.user), used.index), (Op::Store(_), 0))
                    && flow.is_early(body.block_of(used.user))
                {
                    let loads = found.early_holders.add(module, body, flow, used.user);
                    found.aliases.extend(loads.into_iter().map(|load| (load.into(), Alias::Maybe)));
                }
            }
            next += 1;
        }
        found
    }

    fn visit(&mut self, module: &Module, body: &Body, used: Use, alias: Alias, size: u64) {
        let Use { user, index } = used;
        let covers =
            |bytes: Option<u64>| alias == Alias::At(0) && bytes.is_some_and(|bytes| bytes >= size);
        let is_pointer = module.is_pointer(body.result_type(user));
        let mut derive = |alias| _ = self.aliases.entry(user.into()).or_insert(alias);
        match body.op(user) {
            Op::Cast(CastOp::BitCast | CastOp::AddrSpaceCast) | Op::Freeze if is_pointer => {
                derive(alias)
            }
            Op::Gep(_) if is_pointer => {
                derive(match (alias, body.constant_gep_offset(module, user)) {
                    (Alias::At(base), Some(offset)) => Alias::At(base.wrapping_add(offset)),
                    (Alias::Maybe, _) => Alias::Maybe,
                    _ => Alias::Within,
                })
            }
            Op::Phi if body.incoming(user).all(|(value, _)| value == body.operand(user, index)) => {
                derive(alias)
            }
            Op::Phi | Op::Select => derive(Alias::Maybe),
            Op::Load(_) | Op::ICmp(_) => self.accesses.push(user),
            Op::Store(_) if index == 1 => {
                let bytes = module.store_size(body.type_of(module, body.operand(user, 0)));
                self.write(
                    user,
                    covers(Some(bytes)) && !body.flags(user).contains(Flags::VOLATILE),
                );
            }
            Op::Store(_) => match loads_of_holder(module, body, body.operand(user, 1)) {
                Some(loads) => {
                    self.held_by.push(user);
                    self.aliases.extend(loads.into_iter().map(|load| (load.into(), Alias::Maybe)));
                }
                None => self.escape(user),
            },
            Op::AtomicRmw(..) | Op::CmpXchg(..) if index == 0 => self.write(user, false),
            Op::Call(_) | Op::Invoke(_) if (1..=body.call_args(user).len()).contains(&index) => {
                let args = body.call_args(user);
                let has = |kind| body.arg_attr(module, user, index - 1, kind).is_some();
                match body.intrinsic(module, user) {
                    Some(marker) if marker.is_lifetime_marker() => {
                        self.has_vague_markers |= alias != Alias::At(0);
                        if marker == Intrinsic::LifetimeStart {
                            &mut self.starts
                        } else {
                            &mut self.ends
                        }
                        .push(user);
                    }
                    // The promise is put in the frame whatever is done with it.
                    Some(Intrinsic::CoroId) => {}
                    Some(Intrinsic::Memcpy | Intrinsic::Memmove | Intrinsic::Memset)
                        if index == 1 =>
                    {
                        self.write(
                            user,
                            covers(args.get(2).and_then(|&length| module.as_u64(length))),
                        );
                    }
                    Some(Intrinsic::Memcpy | Intrinsic::Memmove) => self.accesses.push(user),
                    _ if body.call_may_capture(module, user, index - 1) => self.escape(user),
                    _ if has(AttrKind::ReadOnly) || has(AttrKind::ByVal) => {
                        self.accesses.push(user)
                    }
                    _ => self.write(user, false),
                }
            }
            _ => self.escape(user),
        }
    }

    fn write(&mut self, inst: Inst, is_whole: bool) {
        self.writes.push(inst);
        if is_whole { &mut self.overwrites } else { &mut self.accesses }.push(inst);
    }

    fn escape(&mut self, inst: Inst) {
        self.escapes.push(inst);
        self.write(inst, false);
    }
}

/// The loads from `holder`, if it is a local of one pointer that is only loaded and stored.
fn loads_of_holder(module: &Module, body: &Body, holder: Value) -> Option<Vec<Inst>> {
    let Op::Alloca(ty, _) = body.op(holder.as_inst()?) else { return None };
    let mut loads = Vec::new();
    for Use { user, index } in body.uses(holder) {
        match body.op(user) {
            Op::Load(_) if body.result_type(user) == ty => loads.push(user),
            Op::Store(_) if index == 1 && body.type_of(module, body.operand(user, 0)) == ty => {}
            _ if body.intrinsic(module, user).is_some_and(Intrinsic::is_lifetime_marker) => {}
            _ => return None,
        }
    }
    module.is_pointer(ty).then_some(loads)
}
