//! One start of a split coroutine: the intrinsics that its ramp brought into a function.

use corolit_ir::{
    Align, AttrKind, Body, CastOp, Const, Cursor, Global, GlobalKind, Inst, IntPredicate,
    Intrinsic, Module, Op, Place, Type, Value,
};

use crate::escape::at_constant_offsets;

/// The functions in `@f.resumers`, in order.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Part {
    Resume,
    Destroy,
    /// Destroys without freeing.
    Cleanup,
}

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

    /// A new local for the frame, and its address as a handle.
    pub fn allocate(self, module: &Module, body: &mut Body, always_cast: bool) -> (Inst, Value) {
        let is_alloca = |&inst: &Inst| matches!(body.op(inst), Op::Alloca(..));
        let last = body.insts(body.entry()).take_while(is_alloca).last();
        let place = last.map_or(Place::Start(body.entry()), Place::After);
        let mut cursor = Cursor::new(module, body, place);
        let local = cursor.alloca(module.array_type(Type::I8, self.size), self.align, "");
        let handle = match cursor.type_of(local) {
            Type::PTR if !always_cast => local,
            Type::PTR => cursor.cast(CastOp::BitCast, local, Type::PTR, "vFrame"),
            _ => cursor.cast(CastOp::AddrSpaceCast, local, Type::PTR, "vFrame"),
        };
        (local, handle.into())
    }
}

pub(super) struct Instance {
    pub id: Inst,
    pub coroutine: Global,
    pub layout: Layout,
    pub begins: Vec<Inst>,
    pub allocs: Vec<Inst>,
    pub frees: Vec<Inst>,
    parts: [Const; 3],
}

impl Instance {
    /// The instance that `id` identifies, if it is the `coro.id` of a coroutine that is split.
    pub fn of(module: &Module, body: &Body, id: Inst) -> Option<Self> {
        body.intrinsic(module, id).filter(|&it| it == Intrinsic::CoroId)?;
        let &[_, _, coroutine, resumers] = body.call_args(id) else { return None };
        let GlobalKind::Variable(table) = &module[module.as_global(resumers)?].kind else {
            return None;
        };
        let part = |index| {
            let part = module.const_element(table.initializer?, index)?;
            module.is_pointer(module.const_type(part)).then_some(part)
        };
        let parts = [part(0)?, part(1)?, part(2)?];
        let resume = module.as_global(parts[0]).filter(|&it| module.as_function(it).is_some());
        let users = |intrinsic, ty| -> Vec<Inst> {
            let is_wanted = |&user: &Inst| {
                body.intrinsic(module, user) == Some(intrinsic)
                    && body.result_type(user) == ty
                    && matches!(body.op(user), Op::Call(_))
            };
            body.users(id).filter(is_wanted).collect()
        };
        let instance = Self {
            id,
            coroutine: module.as_global(coroutine)?,
            layout: resume.map(|it| Layout::of_parameter(module, it, 0)).unwrap_or_default(),
            begins: users(Intrinsic::CoroBegin, Type::PTR),
            allocs: users(Intrinsic::CoroAlloc, Type::I1),
            frees: users(Intrinsic::CoroFree, Type::PTR),
            parts,
        };
        (!instance.begins.is_empty()).then_some(instance)
    }

    pub fn part(&self, part: Part) -> Const {
        self.parts[part as usize]
    }

    /// Undoes the round trip from the handle to the promise and back, and knows it is not null.
    pub fn expose_handle(&self, module: &Module, body: &mut Body) {
        for &begin in &self.begins {
            for (alias, offset) in at_constant_offsets(module, body, begin).into_iter().skip(1) {
                if offset == 0 {
                    body.replace(alias, begin);
                }
            }
            for user in body.users(begin).collect::<Vec<_>>() {
                if let Op::ICmp(predicate @ (IntPredicate::Eq | IntPredicate::Ne)) = body.op(user)
                    && body.operands(user).iter().any(|&operand| module.is_zero(operand))
                {
                    body.replace(user, module.bool(predicate == IntPredicate::Ne));
                }
            }
        }
    }

    /// The `coro.subfn.addr` calls that fetch `part` from the handle.
    pub fn lookups(&self, module: &Module, body: &Body, part: Part) -> Vec<Inst> {
        let users = self.begins.iter().flat_map(|&begin| body.users(begin));
        let fits = |user| body.result_type(user) == module.const_type(self.part(part));
        let found = users.filter(|&user| lookup(module, body, user).is_some_and(|it| it.1 == part));
        found.filter(|&user| fits(user)).collect()
    }

    /// The calls that destroy the handle.
    pub fn destroys(&self, module: &Module, body: &Body) -> Vec<Inst> {
        let mut found = Vec::new();
        for &begin in &self.begins {
            found.extend(body.users(begin).filter(|&user| {
                let callee = body.operand(user, 0);
                let fetched = callee.as_inst().and_then(|callee| lookup(module, body, callee));
                body.call_args(user) == [begin.into()]
                    && (callee == self.part(Part::Destroy).into()
                        || fetched == Some((begin.into(), Part::Destroy)))
            }));
        }
        found
    }

    pub fn devirtualize(&self, module: &Module, body: &mut Body, part: Part) {
        for lookup in self.lookups(module, body, part) {
            body.replace(lookup, self.part(part));
        }
    }

    /// Makes the coroutine use `frame`, and neither allocate nor free one.
    pub fn place_frame(&self, module: &Module, body: &mut Body, frame: Value) {
        for destroy in self.destroys(module, body) {
            body.set_operand(destroy, 0, self.part(Part::Cleanup));
        }
        for lookup in self.lookups(module, body, Part::Destroy) {
            body.replace(lookup, self.part(Part::Cleanup));
        }
        self.allocs.iter().for_each(|&alloc| body.replace(alloc, module.bool(false)));
        self.frees.iter().for_each(|&free| body.replace(free, module.zero(Type::PTR)));
        self.begins.iter().for_each(|&begin| body.replace(begin, frame));
    }

    pub fn describe(&self, module: &Module, verb: &str, caller: Global) -> String {
        describe(module, [self.coroutine, caller], verb, self.layout)
    }
}

/// `'f' elided in 'g' (frame_size=24, align=8)`
pub(super) fn describe(module: &Module, pair: [Global; 2], verb: &str, layout: Layout) -> String {
    let [callee, caller] = pair.map(|it| String::from_utf8_lossy(module.global_name(it)));
    let (size, align) = (layout.size, layout.align.bytes());
    format!("'{callee}' {verb} in '{caller}' (frame_size={size}, align={align})")
}

/// The handle and the part of a `coro.subfn.addr`.
pub(super) fn lookup(module: &Module, body: &Body, inst: Inst) -> Option<(Value, Part)> {
    body.intrinsic(module, inst).filter(|&it| it == Intrinsic::CoroSubfnAddr)?;
    let (Op::Call(_), &[handle, index]) = (body.op(inst), body.call_args(inst)) else {
        return None;
    };
    let index = usize::try_from(module.as_u64(index)?).ok()?;
    Some((handle, *[Part::Resume, Part::Destroy].get(index)?))
}
