//! Which callees `inline` chooses. LLVM's counterpart is `InlineCost`.

use corolit_ir::{AttrKind, Global, Intrinsic, Module, Op};

use super::legal::is_static_alloca;

/// The cost, in instructions that do work, up to which a callee is inlined.
struct Thresholds {
    ordinary: usize,
    /// For one that starts, resumes or destroys a coroutine, which may allow an elision.
    worth_a_frame: usize,
}

const FOR_SPEED: Thresholds = Thresholds { ordinary: 50, worth_a_frame: 400 };
const FOR_SIZE: Thresholds = Thresholds { ordinary: 15, worth_a_frame: 400 };
const FOR_LEAST_SIZE: Thresholds = Thresholds { ordinary: 15, worth_a_frame: 100 };

/// With the instructions that cost nothing, a callee may be this many times its threshold.
const SLACK: usize = 5;

/// The bytes of locals that a callee may bring into a caller that may be recursive, where every
/// level of the recursion would pay for them.
const MAX_STACK_IN_RECURSION: u64 = 1024;

pub(super) fn is_worthwhile(module: &Module, caller: Global, callee: Global) -> bool {
    let Some(body) = module.body(callee) else { return false };
    let thresholds = if module.function_has(caller, AttrKind::MinSize) {
        FOR_LEAST_SIZE
    } else if module.function_has(caller, AttrKind::OptSize) {
        FOR_SIZE
    } else {
        FOR_SPEED
    };
    let mut threshold = thresholds.ordinary;
    let (mut cost, mut length, mut stack) = (0, 0, copied_arguments(module, callee));
    for inst in body.all_insts() {
        match (body.op(inst), body.intrinsic(module, inst)) {
            (Op::Alloca(..), _) => match body.alloca_size(module, inst) {
                Some(size) if is_static_alloca(module, body, inst) => {
                    stack = stack.saturating_add(size)
                }
                _ => return false,
            },
            (Op::Phi | Op::Gep(_) | Op::Cast(_) | Op::Unreachable, _) => {}
            (_, Some(marker)) if marker.is_lifetime_marker() => {}
            (_, Some(Intrinsic::CoroAlloc | Intrinsic::CoroSubfnAddr)) => {
                threshold = thresholds.worth_a_frame;
            }
            _ => cost += 1,
        }
        length += 1;
        if cost > thresholds.worth_a_frame || length > SLACK * thresholds.worth_a_frame {
            return false;
        }
    }
    // A cycle of calls may run through other modules, so only the attribute can rule one out.
    let fits_the_stack =
        stack <= MAX_STACK_IN_RECURSION || module.function_has(caller, AttrKind::NoRecurse);
    let stays_in_place = module[callee].section.is_none_or(|it| Some(it) == module[caller].section);
    cost <= threshold && length <= SLACK * threshold && fits_the_stack && stays_in_place
}

/// The bytes of the `byval` parameters, each of which becomes a local.
fn copied_arguments(module: &Module, callee: Global) -> u64 {
    let attributes = module.function_attributes(callee);
    let params = 0..module.signature(module[callee].ty).params.len();
    let types =
        params.filter_map(|index| module.type_attr(attributes.param(index), AttrKind::ByVal));
    types.map(|ty| module.alloc_size(ty)).fold(0, u64::saturating_add)
}
