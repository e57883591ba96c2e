//! What the source says about the functions that it only declares.
//!
//! A correct pipeline may add or remove calls that allocate a frame or that write nothing, so
//! these are not events. Both runs go by the source's list.

use corolit_ir::{Body, Inst, Intrinsic, ModRef, Op, Value};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::program::{Program, intrinsic_calls};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Role {
    Allocates,
    Frees,
    WritesNothing,
}

#[derive(Default)]
pub struct Conventions {
    pub roles: FxHashMap<Vec<u8>, Role>,
    /// Whether a frame is allocated without asking for its size, as terse tests do.
    pub guesses_frame_size: bool,
    /// The source's functions that may stand in the header of a frame that it makes by hand.
    pub handmade_parts: FxHashSet<Vec<u8>>,
    /// Whether the program can tell that a frame is allocated.
    pub has_own_allocator: bool,
}

impl Conventions {
    pub fn of(source: &Program) -> Self {
        let (module, mut conventions) = (source.module, Self::default());
        let mut assign = |function, role| {
            if let Some(function) = function {
                conventions.roles.insert(module.global_name(function).to_vec(), role);
            }
        };
        for (function, body) in module.bodies() {
            let writes =
                |call| body.memory_effects(module, call).anywhere().contains(ModRef::WRITE);
            for inst in body.all_insts().filter(|&i| body.op(i).as_call().is_some() && !writes(i)) {
                assign(body.direct_callee(module, inst), Role::WritesNothing);
            }
            let (mut has_frame, mut asks_size) = (false, false);
            for (inst, intrinsic) in intrinsic_calls(module, body) {
                match (intrinsic, body.call_args(inst)) {
                    (Intrinsic::CoroBegin, &[_, memory]) => {
                        for call in calls_around(body, memory, Direction::Sources) {
                            has_frame = true;
                            assign(body.direct_callee(module, call), Role::Allocates);
                        }
                    }
                    (Intrinsic::CoroFree, _) => {
                        for call in calls_around(body, inst.into(), Direction::Users) {
                            assign(body.direct_callee(module, call), Role::Frees);
                        }
                    }
                    (Intrinsic::CoroIdRetcon | Intrinsic::CoroIdRetconOnce, &[.., new, delete]) => {
                        assign(module.as_global(new), Role::Allocates);
                        assign(module.as_global(delete), Role::Frees);
                    }
                    (Intrinsic::CoroSize, _) => asks_size |= body.is_used(inst),
                    _ => {}
                }
            }
            conventions.guesses_frame_size |=
                has_frame && !asks_size && source.is_unsplit(function);
        }
        let is_defined = |name: &Vec<u8>| source.defined(name).is_some();
        conventions.has_own_allocator = conventions
            .roles
            .iter()
            .any(|(name, &role)| role != Role::WritesNothing && is_defined(name))
            || source.defined("malloc").is_some();
        let resumers =
            [Intrinsic::CoroResume, Intrinsic::CoroDestroy, Intrinsic::CoroAwaitSuspendHandle];
        if resumers.into_iter().any(|intrinsic| module.may_call(intrinsic)) {
            // libstdc++ gives its `noop_coroutine` a function that does not even take the frame.
            let functions = module.bodies().filter(|(_, body)| body.args().len() <= 1);
            conventions.handmade_parts =
                functions.map(|(it, _)| module.global_name(it).to_vec()).collect();
        }
        conventions
    }
}

#[derive(Clone, Copy)]
enum Direction {
    Sources,
    Users,
}

/// The calls that a pointer comes from or goes to, through phis, casts and offsets.
fn calls_around(body: &Body, pointer: Value, direction: Direction) -> Vec<Inst> {
    let mut pending: Vec<Inst> = match direction {
        Direction::Sources => pointer.as_inst().into_iter().collect(),
        Direction::Users => body.users(pointer).collect(),
    };
    let (mut seen, mut calls) = (FxHashSet::default(), Vec::new());
    while let Some(inst) = pending.pop() {
        let operands = body.operands(inst).iter().filter_map(|operand| operand.as_inst());
        match (body.op(inst), direction) {
            _ if !seen.insert(inst) => {}
            (Op::Call(_) | Op::Invoke(_), _) => calls.push(inst),
            (Op::Phi | Op::Cast(_), Direction::Sources) => pending.extend(operands),
            (Op::Gep(_), Direction::Sources) => pending.extend(body.operand(inst, 0).as_inst()),
            (Op::Phi | Op::Cast(_) | Op::Gep(_), _) => pending.extend(body.users(inst)),
            _ => {}
        }
    }
    calls
}
