//! One start of a split coroutine: the intrinsics that its ramp brought into a function.

use corolit_ir::{
    Align, AttrKind, Body, CastOp, Const, Cursor, Global, GlobalKind, Inst, IntPredicate,
    Intrinsic, Module, Op, Place, Type, Value,
};

use crate::analysis::pointer_uses::PointerUses;
use crate::coro::handle;
use crate::intrinsics::{CoroId, CoroSubfnAddr, Subfn, View, as_function, users_of};
use crate::utils::addresses::pointer_as;

/// The memory that a frame needs. A size of zero means that it is unknown.
#[derive(Clone, Copy, Default)]
pub(super) struct Layout {
    pub size: u64,
    pub align: Align,
}

impl Layout {
    /// As the attributes of a parameter that points to the frame give it.
    pub fn of_parameter(module: &Module, function: Global, index: usize) -> Self {
        let attrs = module.function_attributes(function).param(index);
        let size = module.int_attr(attrs, AttrKind::Dereferenceable).unwrap_or(0);
        Self { size, align: module.align_attr(attrs).unwrap_or_default() }
    }

    /// `'f' elided in 'g' (frame_size=24, align=8)`
    pub fn describe(self, module: &Module, callee: Global, verb: &str, caller: Global) -> String {
        let name = |function| String::from_utf8_lossy(module.global_name(function));
        let (size, align) = (self.size, self.align.bytes());
        format!(
            "'{}' {verb} in '{}' (frame_size={size}, align={align})",
            name(callee),
            name(caller)
        )
    }
}

/// Adds the allocas for frames, after those that the function starts with.
pub(super) struct FrameAllocator {
    last_alloca: Option<Inst>,
}

impl FrameAllocator {
    pub fn new(body: &Body) -> Self {
        let allocas =
            body.insts(body.entry()).take_while(|&it| matches!(body.op(it), Op::Alloca(..)));
        Self { last_alloca: allocas.last() }
    }

    pub fn allocate(&mut self, module: &Module, body: &mut Body, layout: Layout) -> Inst {
        let place = self.last_alloca.map_or(Place::Start(body.entry()), Place::After);
        let ty = module.array_type(Type::I8, layout.size);
        *self.last_alloca.insert(Cursor::new(module, body, place).alloca(ty, layout.align, ""))
    }
}

/// The stack may be in another address space than handles are.
pub(super) fn as_handle(module: &Module, body: &mut Body, slot: Inst) -> Value {
    pointer_as(&mut Cursor::new(module, body, Place::After(slot)), slot.into(), Type::PTR)
}

/// The casts of a value between a handle and an integer that has all its bits.
fn casts_of(module: &Module, body: &Body, value: Inst, op: CastOp) -> Vec<Inst> {
    let number = module.int_type(module.data_layout().pointer_bits(0));
    let is_exact = |&cast: &Inst| [Type::PTR, number].contains(&body.result_type(cast));
    body.users(value).filter(|&user| body.op(user) == Op::Cast(op)).filter(is_exact).collect()
}

pub(super) struct Instance {
    pub id: CoroId,
    pub coroutine: Global,
    pub layout: Layout,
    pub begins: Vec<Inst>,
    pub allocs: Vec<Inst>,
    pub frees: Vec<Inst>,
    resume: Const,
    destroy: Const,
    /// Destroys without freeing.
    cleanup: Const,
}

impl Instance {
    /// `None` unless `id` is that of a coroutine that is split.
    pub fn of(module: &Module, body: &Body, id: CoroId) -> Option<Self> {
        let GlobalKind::Variable(table) = &module[module.as_global(id.parts(body))?].kind else {
            return None;
        };
        let part = |index| {
            let part = module.const_element(table.initializer?, index)?;
            module.is_pointer(module.const_type(part)).then_some(part)
        };
        let (resume, destroy, cleanup) = (part(0)?, part(1)?, part(2)?);
        let layout =
            as_function(module, resume.into()).map(|it| Layout::of_parameter(module, it, 0));
        let calls = |intrinsic| {
            let mut calls = users_of(module, body, id.0, intrinsic);
            calls.retain(|&call| matches!(body.op(call), Op::Call(_)));
            calls
        };
        let instance = Self {
            id,
            coroutine: module.as_global(id.coroutine(body))?,
            layout: layout.unwrap_or_default(),
            begins: calls(Intrinsic::CoroBegin),
            allocs: calls(Intrinsic::CoroAlloc),
            frees: calls(Intrinsic::CoroFree),
            resume,
            destroy,
            cleanup,
        };
        let gives_handle = |&call: &Inst| body.result_type(call) == Type::PTR;
        let is_usual = instance.begins.iter().chain(&instance.frees).all(gives_handle);
        (is_usual && !instance.begins.is_empty()).then_some(instance)
    }

    pub fn function(&self, subfn: Subfn) -> Const {
        match subfn {
            Subfn::Resume => self.resume,
            Subfn::Destroy => self.destroy,
        }
    }

    /// Undoes the round trips from the handle to the promise or to an integer and back, and knows that
    /// none of the three is null.
    pub fn expose_handle(&self, module: &Module, body: &mut Body) {
        for &begin in &self.begins {
            let numbers = casts_of(module, body, begin, CastOp::PtrToInt);
            for &number in &numbers {
                for pointer in casts_of(module, body, number, CastOp::IntToPtr) {
                    body.replace(pointer, begin);
                }
            }
            let uses = PointerUses::of(module, body, begin);
            let mut never_null = [vec![begin], numbers].concat();
            for (alias, offset) in uses.at_constant_offsets().skip(1) {
                if body.result_type(alias) != Type::PTR {
                    continue;
                } else if offset == 0 {
                    body.replace(alias, begin);
                } else if u64::try_from(offset).is_ok_and(|offset| offset < self.layout.size) {
                    never_null.push(alias);
                }
            }
            let users: Vec<Inst> = never_null.into_iter().flat_map(|it| body.users(it)).collect();
            for user in users {
                if body.contains(user)
                    && let Op::ICmp(predicate @ (IntPredicate::Eq | IntPredicate::Ne)) =
                        body.op(user)
                    && body.operands(user).iter().any(|&operand| module.is_zero(operand))
                {
                    body.replace(user, module.bool(predicate == IntPredicate::Ne));
                }
            }
        }
    }

    /// The calls of `coro.subfn.addr` that fetch one function from the handle.
    pub fn fetches(&self, module: &Module, body: &Body, subfn: Subfn) -> Vec<CoroSubfnAddr> {
        let users = self.begins.iter().flat_map(|&begin| body.users(begin));
        let fetches = users.filter_map(|user| CoroSubfnAddr::of(module, body, user));
        let is_wanted = |fetch: &CoroSubfnAddr| {
            fetch.subfn(module, body) == Some(subfn) && matches!(body.op(fetch.0), Op::Call(_))
        };
        fetches.filter(is_wanted).collect()
    }

    /// The calls that resume or destroy the handle.
    pub fn calls(&self, module: &Module, body: &Body, subfn: Subfn) -> Vec<Inst> {
        let mut found = Vec::new();
        for &begin in &self.begins {
            for call in body.users(begin).filter(|&user| body.call_args(user) == [begin.into()]) {
                let is_fetched = handle::fetch_called_by(module, body, call).is_some_and(|fetch| {
                    fetch.handle(body) == begin.into() && fetch.subfn(module, body) == Some(subfn)
                });
                if is_fetched || handle::callee_of(body, call) == Some(self.function(subfn).into())
                {
                    found.push(call);
                }
            }
        }
        found
    }

    pub fn devirtualize(&self, module: &Module, body: &mut Body, subfn: Subfn) {
        for fetch in self.fetches(module, body, subfn) {
            handle::resolve(module, body, fetch, self.function(subfn).into());
        }
    }

    /// Makes the coroutine use `frame`, and neither allocate nor free one.
    pub fn place_frame(&self, module: &Module, body: &mut Body, frame: Value) {
        for destroy in self.calls(module, body, Subfn::Destroy) {
            handle::set_callee(body, destroy, self.cleanup);
        }
        for fetch in self.fetches(module, body, Subfn::Destroy) {
            handle::resolve(module, body, fetch, self.cleanup.into());
        }
        for &alloc in &self.allocs {
            body.replace(alloc, module.bool(false));
        }
        for &free in &self.frees {
            body.replace(free, module.zero(Type::PTR));
        }
        for &begin in &self.begins {
            for dead in users_of(module, body, begin, Intrinsic::CoroDead) {
                body.erase(dead);
            }
            body.replace(begin, frame);
        }
    }
}
