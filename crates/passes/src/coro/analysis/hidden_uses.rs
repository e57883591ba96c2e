//! Where the coroutine itself may use a local's address after that has gone through memory, an
//! integer or an aggregate. Such a copy does not move when the local does.
//!
//! ```text
//! store ptr %x, ptr %box
//! ...
//! %p = load ptr, ptr %box
//! store i32 1, ptr %p          ; a hidden use of %x
//! ```
//!
//! Which loads may read what a store wrote is decided by Steensgaard's points-to analysis, within
//! the one function. What only a callee could do with an address is not seen. LLVM has no counterpart.

use corolit_ir::{Body, Inst, Intrinsic, Module, Op, Use, Value};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::analysis::pointer_uses::BaseAndOffset;

pub(in crate::coro) struct HiddenUses<'a> {
    module: &'a Module,
    body: &'a Body,
    classes: Classes,
    /// The loads that can give an address, by the class of memory that they read.
    loads: FxHashMap<usize, Vec<Inst>>,
    /// For each class of memory, the others that it is copied to.
    copies: FxHashMap<usize, Vec<usize>>,
}

impl<'a> HiddenUses<'a> {
    pub fn of(module: &'a Module, body: &'a Body) -> Self {
        let mut classes = Classes::of(module, body);
        let mut loads: FxHashMap<usize, Vec<Inst>> = FxHashMap::default();
        let mut copies: FxHashMap<usize, Vec<usize>> = FxHashMap::default();
        for inst in body.all_insts() {
            if let Some((to, from)) = as_copy(module, body, inst) {
                copies.entry(classes.of_value(from)).or_default().push(classes.of_value(to));
            } else if let Some(address) = read_address(body, inst)
                && can_hold_address(module, body, inst.into())
            {
                loads.entry(classes.of_value(address)).or_default().push(inst);
            }
        }
        Self { module, body, classes, loads, copies }
    }

    /// The operands that may use, as a pointer, the address that one of `escapes` has taken.
    pub fn after(&mut self, escapes: &[Inst]) -> Vec<Use> {
        let (module, body) = (self.module, self.body);
        let mut seen: FxHashSet<Inst> = FxHashSet::default();
        let mut pending = escapes.to_vec();
        let mut uses = Vec::new();
        // Each of these has the address as an operand, or reads it from memory.
        while let Some(inst) = pending.pop() {
            if !seen.insert(inst) {
                continue;
            }
            if let Some((_, address)) = written(body, inst) {
                pending.extend(self.readers_of(inst, address));
            }
            if !passes_on_address(body.op(inst)) {
                continue;
            }
            for used in body.uses(inst) {
                let is_stored =
                    written(body, used.user).is_some_and(|(value, _)| value == inst.into());
                let is_index = matches!(body.op(used.user), Op::Gep(_)) && used.index > 0;
                if is_use_as_pointer(module, body, used) {
                    uses.push(used);
                } else if is_stored || (is_arithmetic(body.op(used.user)) && !is_index) {
                    pending.push(used.user);
                }
            }
        }
        uses
    }

    fn readers_of(&mut self, store: Inst, address: Value) -> Vec<Inst> {
        let (module, body) = (self.module, self.body);
        let own = self.classes.of_value(address);
        let mut classes = vec![own];
        let mut next = 0;
        while let Some(class) = classes.get(next) {
            let targets = self.copies.get(class).cloned().unwrap_or_default();
            classes.extend(
                targets.into_iter().filter(|target| !classes.contains(target)).collect::<Vec<_>>(),
            );
            next += 1;
        }
        let is_only_stored = classes.len() == 1 && !self.copies.contains_key(&own);
        let loads = classes.iter().filter_map(|class| self.loads.get(class)).flatten().copied();
        loads.filter(|&load| !(is_only_stored && are_apart(module, body, store, load))).collect()
    }
}

/// Whether a pointer that is used here may be one that [`HiddenUses`] could find.
pub(in crate::coro) fn may_have_hidden_use(module: &Module, body: &Body, inst: Inst) -> bool {
    (0..body.operands(inst).len()).any(|index| {
        let used = Use { user: inst, index };
        let base = || BaseAndOffset::of(module, body, body.operand(inst, index)).base.as_inst();
        is_use_as_pointer(module, body, used)
            && base().is_some_and(|it| passes_on_address(body.op(it)))
    })
}

/// An access through the operand, a call that is given it, or a comparison with another pointer.
fn is_use_as_pointer(module: &Module, body: &Body, used: Use) -> bool {
    let Use { user, index } = used;
    let is_use = match body.op(user) {
        Op::Load(_) | Op::AtomicRmw(..) | Op::CmpXchg(..) => index == 0,
        Op::Store(_) => index == 1,
        Op::ICmp(_) => body.operands(user).iter().all(|operand| operand.is_local()),
        Op::Call(_) | Op::Invoke(_) => {
            let is_argument = (1..=body.call_args(user).len()).contains(&index);
            let is_marker = |it: Intrinsic| it.is_lifetime_marker() || it.is_coroutine();
            is_argument && !body.intrinsic(module, user).is_some_and(is_marker)
        }
        _ => false,
    };
    is_use && module.is_pointer(body.type_of(module, body.operand(user, index)))
}

fn is_arithmetic(op: Op) -> bool {
    use Op::*;
    matches!(op, Binary(_) | Cast(_) | Gep(_) | Phi | Select | Freeze)
        || matches!(op, InsertValue(_) | ExtractValue(_))
        || matches!(op, InsertElement | ExtractElement | ShuffleVector)
}

fn passes_on_address(op: Op) -> bool {
    is_arithmetic(op) || matches!(op, Op::Load(_) | Op::AtomicRmw(..) | Op::CmpXchg(..))
}

fn can_hold_address(module: &Module, body: &Body, value: Value) -> bool {
    let ty = body.type_of(module, value);
    !matches!(value, Value::Block(_) | Value::Metadata(_))
        && module.is_sized(ty)
        && (module.is_pointer(ty)
            || module.size_in_bits(ty) >= module.data_layout().pointer_bits(0).into())
}

fn read_address(body: &Body, inst: Inst) -> Option<Value> {
    let reads = matches!(body.op(inst), Op::Load(_) | Op::AtomicRmw(..) | Op::CmpXchg(..));
    reads.then(|| body.operands(inst)[0])
}

/// The value that an instruction writes to memory, and where.
fn written(body: &Body, inst: Inst) -> Option<(Value, Value)> {
    match (body.op(inst), body.operands(inst)) {
        (Op::Store(_), &[value, address]) => Some((value, address)),
        (Op::AtomicRmw(..) | Op::CmpXchg(..), &[address, .., value]) => Some((value, address)),
        _ => None,
    }
}

/// Where `llvm.memcpy` or `llvm.memmove` copies to, and from.
fn as_copy(module: &Module, body: &Body, inst: Inst) -> Option<(Value, Value)> {
    match (body.intrinsic(module, inst)?, body.call_args(inst)) {
        (Intrinsic::Memcpy | Intrinsic::Memmove, &[to, from, ..]) => Some((to, from)),
        _ => None,
    }
}

/// Whether a write and a read are of different bytes at the same base.
fn are_apart(module: &Module, body: &Body, write: Inst, read: Inst) -> bool {
    let (Some((value, to)), Some(from)) = (written(body, write), read_address(body, read)) else {
        return false;
    };
    let (to, from) = (BaseAndOffset::of(module, body, to), BaseAndOffset::of(module, body, from));
    let (Some(write_start), Some(read_start)) = (to.offset, from.offset) else { return false };
    let end = |start: i64, value| {
        start.saturating_add_unsigned(module.store_size(body.type_of(module, value)))
    };
    to.base == from.base
        && (end(write_start, value) <= read_start || end(read_start, read.into()) <= write_start)
}

/// Sets of values that may point into the same memory, as a union-find forest.
#[derive(Default)]
struct Classes {
    nodes: FxHashMap<Value, usize>,
    parents: Vec<usize>,
    /// For the root of a class, the class of what the memory that it points to may hold.
    contents: Vec<Option<usize>>,
}

impl Classes {
    fn of(module: &Module, body: &Body) -> Self {
        let mut classes = Self::default();
        // A number or null would join all that it is stored in.
        let may_be_address = |value: Value| {
            (value.is_local() || global_under(module, value).is_some())
                && can_hold_address(module, body, value)
        };
        for inst in body.all_insts() {
            for &operand in body.operands(inst) {
                if let Some(global) = global_under(module, operand) {
                    classes.join_values(operand, global);
                }
            }
            if let Some((to, from)) = as_copy(module, body, inst) {
                let (to, from) = (classes.contents_of(to), classes.contents_of(from));
                classes.join(to, from);
            }
            let stored = written(body, inst);
            let loaded = read_address(body, inst).map(|address| (inst.into(), address));
            for (value, address) in
                stored.into_iter().chain(loaded).filter(|&(it, _)| may_be_address(it))
            {
                let (value, contents) = (classes.of_value(value), classes.contents_of(address));
                classes.join(value, contents);
            }
            if is_arithmetic(body.op(inst)) && may_be_address(inst.into()) {
                let inputs = if matches!(body.op(inst), Op::Gep(_)) { 1 } else { usize::MAX };
                for &input in
                    body.operands(inst).iter().take(inputs).filter(|&&it| may_be_address(it))
                {
                    classes.join_values(inst.into(), input);
                }
            }
        }
        classes
    }

    fn of_value(&mut self, value: Value) -> usize {
        match self.nodes.get(&value) {
            Some(&node) => self.root(node),
            None => {
                let node = self.add();
                self.nodes.insert(value, node);
                node
            }
        }
    }

    fn contents_of(&mut self, address: Value) -> usize {
        let class = self.of_value(address);
        let contents = self.contents[class].unwrap_or_else(|| self.add());
        self.contents[class] = Some(contents);
        contents
    }

    fn add(&mut self) -> usize {
        self.parents.push(self.parents.len());
        self.contents.push(None);
        self.parents.len() - 1
    }

    fn root(&mut self, mut node: usize) -> usize {
        while self.parents[node] != node {
            self.parents[node] = self.parents[self.parents[node]];
            node = self.parents[node];
        }
        node
    }

    fn join_values(&mut self, a: Value, b: Value) {
        let (a, b) = (self.of_value(a), self.of_value(b));
        self.join(a, b);
    }

    /// Joins two classes, and so also those of their contents.
    fn join(&mut self, mut a: usize, mut b: usize) {
        loop {
            (a, b) = (self.root(a), self.root(b));
            if a == b {
                return;
            }
            self.parents[a] = b;
            match (self.contents[a], self.contents[b]) {
                (Some(first), Some(second)) => (a, b) = (first, second),
                (first, second) => {
                    self.contents[b] = first.or(second);
                    return;
                }
            }
        }
    }
}

/// The global that a constant address lies in.
fn global_under(module: &Module, value: Value) -> Option<Value> {
    let inner = |&constant: &_| module.const_operands(constant).first().copied();
    let mut constants = std::iter::successors(value.as_const(), inner);
    constants.find(|&constant| module.as_global(constant).is_some()).map(Value::Const)
}
