//! Where the copies of a pointer go. A use that is not understood lets the pointer escape.

use corolit_ir::{Body, CastOp, Flags, Inst, Intrinsic, Module, Op, Use, Value};
use rustc_hash::FxHashSet;

pub(crate) struct Escapes {
    /// The pointer, and every value that may be made from it.
    pub aliases: FxHashSet<Value>,
    /// The instructions after which something else may know the address.
    pub sites: FxHashSet<Inst>,
}

impl Escapes {
    pub fn of(module: &Module, body: &Body, pointers: impl IntoIterator<Item = Value>) -> Self {
        let mut pending: Vec<Value> = pointers.into_iter().collect();
        let (mut aliases, mut sites) = (FxHashSet::default(), FxHashSet::default());
        while let Some(pointer) = pending.pop() {
            if !aliases.insert(pointer) {
                continue;
            }
            for used in body.uses(pointer) {
                match body.op(used.user) {
                    Op::Cast(CastOp::BitCast | CastOp::AddrSpaceCast)
                    | Op::Gep(_)
                    | Op::Phi
                    | Op::Select
                    | Op::Freeze => pending.push(used.user.into()),
                    _ if keeps_no_copy(module, body, used) => {}
                    _ => drop(sites.insert(used.user)),
                }
            }
        }
        Self { aliases, sites }
    }
}

fn keeps_no_copy(module: &Module, body: &Body, Use { user, index }: Use) -> bool {
    match body.op(user) {
        _ if body.flags(user).contains(Flags::VOLATILE) => false,
        Op::Load(_) => true,
        Op::Store(_) => index == 1,
        Op::AtomicRmw(..) | Op::CmpXchg(..) => index == 0,
        Op::ICmp(_) => module.is_zero(body.operand(user, 1 - index)),
        Op::Call(_) | Op::Invoke(_) if (1..=body.call_args(user).len()).contains(&index) => {
            body.intrinsic(module, user) == Some(Intrinsic::CoroSave)
                || !body.call_may_capture(module, user, index - 1)
        }
        _ => false,
    }
}

/// The values that are a constant number of bytes from `pointer`, itself first.
pub(crate) fn at_constant_offsets(module: &Module, body: &Body, pointer: Inst) -> Vec<(Inst, i64)> {
    let mut found = vec![(pointer, 0_i64)];
    let mut next = 0;
    while let Some(&(base, offset)) = found.get(next) {
        for Use { user, index } in body.uses(base) {
            let step = match body.op(user) {
                _ if index != 0 || body.result_type(user) != body.result_type(base) => None,
                Op::Cast(CastOp::BitCast) => Some(0),
                _ => body.constant_gep_offset(module, user),
            };
            found.extend(step.and_then(|step| offset.checked_add(step)).map(|sum| (user, sum)));
        }
        next += 1;
    }
    found
}
