//! Building instructions one after another.

use smallvec::SmallVec;

use crate::{
    Access, Align, BinaryOp, Block, Body, Call, CastOp, Flags, Global, Inst, IntPredicate, Module,
    Node, Op, Place, Type, Value,
};

/// A place in a body where new instructions go, each after the last. Nothing is folded.
#[non_exhaustive]
pub struct Cursor<'a> {
    /// The module of the body.
    pub module: &'a Module,
    /// The body that is being edited.
    pub body: &'a mut Body,
    /// Where the next instruction goes.
    pub place: Place,
    /// The debug location that new instructions get.
    pub location: Option<Node>,
}

impl<'a> Cursor<'a> {
    /// A cursor with the debug location of the instruction that `place` is next to.
    pub fn new(module: &'a Module, body: &'a mut Body, place: Place) -> Self {
        let location = match place {
            Place::Before(inst) | Place::After(inst) => body.location(inst),
            _ => None,
        };
        Self { module, body, place, location }
    }

    /// Adds any instruction. An empty name leaves it unnamed.
    pub fn emit(&mut self, op: Op, ty: Type, operands: &[Value], name: impl AsRef<[u8]>) -> Inst {
        let inst = self.body.create(op, ty, operands);
        self.body.place(inst, self.place);
        self.body.set_location(inst, self.location);
        if ty != Type::VOID {
            self.body.set_name(inst, name);
        }
        self.place = Place::After(inst);
        inst
    }

    /// The type of a value.
    pub fn type_of(&self, value: impl Into<Value>) -> Type {
        self.body.type_of(self.module, value.into())
    }

    /// `alloca` of one `ty`, in the stack's address space.
    pub fn alloca(&mut self, ty: Type, align: Align, name: impl AsRef<[u8]>) -> Inst {
        let pointer = self.module.ptr_type(self.module.data_layout().alloca_address_space);
        self.emit(Op::Alloca(ty, align), pointer, &[self.module.int(Type::I32, 1).into()], name)
    }

    /// `load`
    pub fn load(
        &mut self,
        ty: Type,
        address: impl Into<Value>,
        align: Align,
        name: impl AsRef<[u8]>,
    ) -> Inst {
        self.emit(Op::Load(Access::plain(align)), ty, &[address.into()], name)
    }

    /// `store`
    pub fn store(
        &mut self,
        value: impl Into<Value>,
        address: impl Into<Value>,
        align: Align,
    ) -> Inst {
        self.emit(Op::Store(Access::plain(align)), Type::VOID, &[value.into(), address.into()], "")
    }

    /// `getelementptr`, from a base and scalar indices.
    pub fn gep(
        &mut self,
        source: Type,
        flags: Flags,
        operands: &[Value],
        name: impl AsRef<[u8]>,
    ) -> Inst {
        let gep = self.emit(Op::Gep(source), self.type_of(operands[0]), operands, name);
        self.body.set_flags(gep, flags);
        gep
    }

    /// A binary operation.
    pub fn binary(
        &mut self,
        op: BinaryOp,
        left: impl Into<Value>,
        right: impl Into<Value>,
        name: impl AsRef<[u8]>,
    ) -> Inst {
        let left = left.into();
        self.emit(Op::Binary(op), self.type_of(left), &[left, right.into()], name)
    }

    /// A conversion.
    pub fn cast(
        &mut self,
        op: CastOp,
        value: impl Into<Value>,
        to: Type,
        name: impl AsRef<[u8]>,
    ) -> Inst {
        self.emit(Op::Cast(op), to, &[value.into()], name)
    }

    /// `icmp`
    pub fn icmp(
        &mut self,
        predicate: IntPredicate,
        left: impl Into<Value>,
        right: impl Into<Value>,
        name: impl AsRef<[u8]>,
    ) -> Inst {
        let left = left.into();
        let ty = self.module.with_shape_of(Type::I1, self.type_of(left));
        self.emit(Op::ICmp(predicate), ty, &[left, right.into()], name)
    }

    /// `select`
    pub fn select(
        &mut self,
        condition: Value,
        yes: Value,
        no: Value,
        name: impl AsRef<[u8]>,
    ) -> Inst {
        self.emit(Op::Select, self.type_of(yes), &[condition, yes, no], name)
    }

    /// A call of any callee.
    pub fn call(
        &mut self,
        call: Call,
        callee: Value,
        args: &[Value],
        name: impl AsRef<[u8]>,
    ) -> Inst {
        let operands: SmallVec<[Value; 8]> =
            [callee].into_iter().chain(args.iter().copied()).collect();
        self.emit(Op::Call(call), self.module.signature(call.ty).result, &operands, name)
    }

    /// A call of a function, with its calling convention.
    pub fn call_function(
        &mut self,
        callee: Global,
        args: &[Value],
        name: impl AsRef<[u8]>,
    ) -> Inst {
        let convention = self.module.function(callee).convention;
        let call = Call { convention, ..Call::new(self.module[callee].ty, args.len()) };
        self.call(call, self.module.address_of(callee).into(), args, name)
    }

    /// `br label target`
    pub fn branch(&mut self, target: Block) -> Inst {
        self.emit(Op::Br, Type::VOID, &[target.into()], "")
    }

    /// A conditional `br`.
    pub fn branch_if(&mut self, condition: impl Into<Value>, yes: Block, no: Block) -> Inst {
        self.emit(Op::Br, Type::VOID, &[condition.into(), yes.into(), no.into()], "")
    }

    /// `ret`
    pub fn ret(&mut self, value: Option<Value>) -> Inst {
        self.emit(Op::Ret, Type::VOID, value.as_slice(), "")
    }

    /// `unreachable`
    pub fn unreachable(&mut self) -> Inst {
        self.emit(Op::Unreachable, Type::VOID, &[], "")
    }
}
