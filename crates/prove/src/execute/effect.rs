//! What others can observe of an instruction, in words that both modules share.

use std::rc::Rc;

use corolit_ir::{
    Access, Attr, AttrKind, Attributes, Call, CallConv, Flags, Inst, Intrinsic, ModRef, Op, Tail,
    Type, Value,
};

use crate::function::{Function, Side};
use crate::memory::Span;
use crate::obstacle::{Result, stuck};
use crate::prover::Prover;
use crate::state::{EscapeKind, State};
use crate::term::{Origin, Provenance, Term};
use crate::vocabulary::Name;

/// The attributes that change how an argument or a result is passed.
const PASSING: [AttrKind; 13] = {
    use AttrKind::*;
    [
        ByRef,
        ByVal,
        ElementType,
        InAlloca,
        InReg,
        Nest,
        Preallocated,
        SignExt,
        StructRet,
        SwiftAsync,
        SwiftError,
        SwiftSelf,
        ZeroExt,
    ]
};

pub struct Effect {
    pub kind: EffectKind,
    /// `None` for a step of an intrinsic, which a lowering may spell as it likes.
    pub signature: Option<Rc<Signature>>,
    /// `None` for the convention of the switch ABI's parts, which is the lowering's choice.
    pub convention: Option<Name>,
    pub tail: Option<Tail>,
    pub align: u64,
    pub operands: Vec<Operand>,
    /// What it does to memory that no operand points into.
    pub other_memory: ModRef,
    /// The private bytes that a `memcpy` fills. Where they are is up to each side.
    pub fills: Option<Span>,
    /// Whether the result may leave it out if it has no use for the value.
    pub is_optional: bool,
    /// Whether other code may run during it, or because of it.
    pub may_synchronize: bool,
    /// Whether it runs a function of the program, or is ordered with other threads.
    pub involves_others: bool,
    pub may_return: bool,
    pub may_unwind: bool,
    /// Whether an exception stays in the function.
    pub has_pad: bool,
    /// Whether it calls an intrinsic, which does the same whatever its declaration says.
    pub is_intrinsic: bool,
    /// Whether the block that it takes is on the stack.
    pub takes_stack: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum EffectKind {
    Call,
    /// A `catchswitch` or a `callbr`, which may go on at any of its successors.
    Dispatch,
    /// A `catchpad`.
    Catch,
    /// `llvm.coro.alloca.alloc`
    Take,
    /// `llvm.coro.alloca.free`
    GiveBack,
    /// A lifetime marker on stack that was allocated at run time.
    Marker,
    Return,
    Unwind,
    Other,
}

pub struct Signature {
    /// All that must be the same on both sides, apart from the operands.
    pub operation: Name,
    /// The attributes that promise something. The result may have fewer.
    pub claims: Vec<Name>,
}

#[derive(Clone, Copy)]
pub struct Operand {
    pub term: Term,
    pub value: Option<Value>,
    /// What is done to the memory that it points into.
    pub access: ModRef,
    /// Who has it afterwards.
    pub escape: Option<EscapeKind>,
    /// Whether it is `byval`.
    pub is_copied: bool,
}

impl Operand {
    /// One that the effect may use in any way, and keep.
    pub fn given(term: Term, value: Option<Value>) -> Self {
        Self {
            term,
            value,
            access: ModRef::all(),
            escape: Some(EscapeKind::Kept),
            is_copied: false,
        }
    }

    /// One that is only looked at.
    pub fn inspected(term: Term, value: Option<Value>) -> Self {
        Self { access: ModRef::empty(), escape: None, ..Self::given(term, value) }
    }
}

impl Effect {
    pub fn new(kind: EffectKind, operands: Vec<Operand>) -> Self {
        Self {
            kind,
            signature: None,
            convention: None,
            tail: None,
            align: 1,
            operands,
            other_memory: ModRef::empty(),
            fills: None,
            is_optional: false,
            may_synchronize: false,
            involves_others: false,
            may_return: true,
            may_unwind: false,
            has_pad: false,
            is_intrinsic: false,
            takes_stack: false,
        }
    }

    /// A call of which nothing is known.
    pub fn call(operands: Vec<Operand>) -> Self {
        let effect = Self::new(EffectKind::Call, operands);
        Self {
            other_memory: ModRef::all(),
            may_synchronize: true,
            involves_others: true,
            may_unwind: true,
            ..effect
        }
    }

    pub fn returning(values: impl IntoIterator<Item = (Term, Option<Value>)>) -> Self {
        let operand = |(term, value)| Operand {
            escape: Some(EscapeKind::Kept),
            ..Operand::inspected(term, value)
        };
        Self::new(EffectKind::Return, values.into_iter().map(operand).collect())
    }

    pub fn unwinding() -> Self {
        Self::new(EffectKind::Unwind, Vec::new())
    }

    pub fn is_exit(&self) -> bool {
        matches!(self.kind, EffectKind::Return | EffectKind::Unwind)
    }
}

impl Prover<'_> {
    /// That of the running instruction.
    pub fn effect(&mut self, state: &State, side: Side) -> Result<Effect> {
        let (function, at) = (state[side].running(), state[side].at);
        let (module, body, op) = (function.module, function.body, function.body.op(at));
        let kind = match op {
            Op::Call(_) | Op::Invoke(_) => EffectKind::Call,
            Op::CatchSwitch(_) | Op::CallBr(_) => EffectKind::Dispatch,
            Op::CatchPad => EffectKind::Catch,
            Op::Resume => EffectKind::Unwind,
            Op::IndirectBr => return stuck("`indirectbr` is not supported"),
            _ => EffectKind::Other,
        };
        let values = body.operands(at).iter().enumerate().filter(|(_, it)| it.as_block().is_none());
        let memory = body.memory_effects(module, at);
        let operands = values.map(|(index, &value)| {
            let operand = Operand::inspected(self.value(state, side, value), Some(value));
            describe_use(&function, at, index, memory.arguments, operand)
        });
        let mut effect = Effect::new(kind, operands.collect());
        effect.signature = Some(self.signature(&function, at));
        effect.other_memory = memory.other;
        effect.may_synchronize = memory.other.contains(ModRef::WRITE);
        effect.is_optional = !body.has_side_effects(module, at) && !matches!(op, Op::Alloca(..))
            || function.intrinsic(at) == Some(Intrinsic::Assume);
        match op {
            Op::Load(it) | Op::Store(it) | Op::AtomicRmw(_, it) | Op::CmpXchg(it, _) => {
                effect.align = it.align.bytes();
                effect.involves_others = it.ordering.is_some();
            }
            Op::Fence(_) | Op::CallBr(_) => effect.involves_others = true,
            Op::Call(call) | Op::Invoke(call) => {
                effect.convention = Some(self.convention(side, call.convention));
                effect.tail = call.tail.filter(|&tail| tail != Tail::Never);
                effect.may_return = !body.call_has(module, at, AttrKind::NoReturn);
                effect.may_unwind = body.may_unwind(module, at);
                effect.is_intrinsic = is_intrinsic(&function, at);
                effect.involves_others = function.intrinsic(at).is_none();
                effect.has_pad = matches!(op, Op::Invoke(_));
                // An allocator is often declared to touch no memory that the module can name.
                effect.may_synchronize |=
                    memory.inaccessible.contains(ModRef::WRITE) && !effect.is_intrinsic;
            }
            _ => {}
        }
        Ok(effect)
    }

    /// What both sides get from the source's running effect.
    pub fn outcome(&mut self, state: &mut State, effect: &Effect, result: &Effect) -> Term {
        let (function, at) = (state.source.running(), state.source.at);
        let (module, body, intrinsic) = (function.module, function.body, function.intrinsic(at));
        if matches!(intrinsic, Some(Intrinsic::StackRestore | Intrinsic::CoroAllocaFree)) {
            let is_base = |it: &Operand| self.terms.provenance(it.term).is_stack_base;
            state.phase.uses_dynamic_stack &= !effect.operands.last().is_some_and(is_base);
            return Term::UNDEFINED;
        }
        let is_alloca = matches!(body.op(at), Op::Alloca(..));
        let saves_stack = intrinsic == Some(Intrinsic::StackSave) || result.takes_stack;
        let callee = body.direct_callee(module, at).map(|it| module.global_name(it));
        let provenance = Provenance {
            is_dynamic_block: is_alloca || effect.kind == EffectKind::Take,
            is_stack_base: saves_stack && !state.phase.uses_dynamic_stack,
            is_from_malloc: matches!(callee, Some(b"malloc" | b"_Znwm" | b"_Znwj")),
        };
        let origins = Vec::from_iter((is_alloca || saves_stack).then_some(Origin::DynamicStack));
        let outcome = self.terms.symbol_with(origins, provenance);
        if result.takes_stack {
            self.name_saved_stack(&mut state.result, outcome);
        }
        outcome
    }

    pub fn convention(&mut self, side: Side, convention: CallConv) -> Name {
        let spelling = convention.spelling(self.vocabulary.module(side));
        self.vocabulary.name(format!("convention {}", spelling.escape_ascii()))
    }

    /// All that a caller of a function relies on.
    pub fn interface(&mut self, function: &Function) -> (Name, Name, String) {
        let (module, side) = (function.module, function.side);
        let attributes = module.function_attributes(function.global);
        let (passing, _) = self.attributes(side, attributes, function.body.args().len());
        let ty = self.vocabulary.type_name(side, module[function.global].ty);
        (ty, self.convention(side, module.function(function.global).convention), passing)
    }

    /// The attributes that say how values are passed, and the others.
    fn attributes(
        &mut self,
        side: Side,
        attributes: &Attributes,
        params: usize,
    ) -> (String, Vec<Name>) {
        let module = self.vocabulary.module(side);
        use AttrKind::*;
        let (mut passing, mut claims) = (String::new(), Vec::new());
        let params = (0..params).map(|index| attributes.param(index));
        for (position, set) in
            [attributes.function, attributes.result].into_iter().chain(params).enumerate()
        {
            for &attr in module.attrs(set) {
                let text = format!("{position}: {}; ", self.vocabulary.attribute(side, attr));
                match Attr::kind(attr) {
                    Some(kind) if PASSING.contains(&kind) => passing += &text,
                    // The ways in which a call may end are compared on their own.
                    Some(NoUnwind | NoReturn | NoDuplicate) => {}
                    // So is what it does to memory, which releases of LLVM spell differently.
                    Some(
                        Memory | ArgMemOnly | InaccessibleMemOnly | InaccessibleMemOrArgMemOnly,
                    ) => {}
                    Some(NoCapture | Captures) => {}
                    Some(ReadNone | ReadOnly | WriteOnly) if position == 0 => {}
                    _ => claims.push(self.vocabulary.name(text)),
                }
            }
        }
        (passing, claims)
    }

    fn signature(&mut self, function: &Function, inst: Inst) -> Rc<Signature> {
        let key = (function.side, function.global, inst);
        if let Some(signature) = self.signatures.get(&key) {
            return signature.clone();
        }
        let (module, body, side) = (function.module, function.body, function.side);
        let (op, mut claims) = (body.op(inst), Vec::new());
        let details = match op {
            Op::Call(call) | Op::Invoke(call) | Op::CallBr(call) => {
                let passing;
                (passing, claims) =
                    self.attributes(side, module.attributes(call.attrs), call.arg_count as usize);
                format!("{} {passing}", self.callee_details(function, inst, call))
            }
            Op::Load(it) | Op::Store(it) | Op::Fence(it) => self.ordering(side, it),
            Op::AtomicRmw(op, it) => format!("{op:?} {}", self.ordering(side, it)),
            Op::CmpXchg(it, failure) => format!("{failure:?} {}", self.ordering(side, it)),
            Op::Alloca(ty, align) => format!("{} {align:?}", module.alloc_size(ty)),
            Op::LandingPad | Op::CatchSwitch(_) | Op::CatchPad => {
                let personality = module.function(function.global).personality;
                let handlers = body.successors(body.block_of(inst)).count()
                    - usize::from(body.unwind_target(inst).is_some());
                let handlers = if matches!(op, Op::CatchSwitch(_)) { handlers } else { 0 };
                format!("{:?} {handlers}", personality.map(|it| self.constant(side, it)))
            }
            _ => String::new(),
        };
        let keyword = if op.as_call().is_some() { "call" } else { op.keyword() };
        let ty = match op {
            Op::Store(_) => body.type_of(module, body.operand(inst, 0)),
            _ => body.result_type(inst),
        };
        let flags = body.flags(inst) - Flags::IMPLICIT_ALIGN;
        let signature =
            Signature { claims, ..self.plain_signature(side, keyword, ty, flags, &details) };
        self.signatures.entry(key).or_insert(Rc::new(signature)).clone()
    }

    fn plain_signature(
        &mut self,
        side: Side,
        keyword: &str,
        ty: Type,
        flags: Flags,
        details: &str,
    ) -> Signature {
        let ty = self.vocabulary.type_name(side, ty);
        let operation =
            self.vocabulary.name(format!("{keyword} {ty:?} {} {details}", flags.bits()));
        Signature { operation, claims: Vec::new() }
    }

    fn callee_details(&mut self, function: &Function, inst: Inst, call: Call) -> String {
        let bundles = function.body.call_bundles(function.module, inst);
        let bundles: Vec<_> = bundles.map(|(tag, operands)| (tag, operands.len())).collect();
        let targets = match function.body.op(inst) {
            Op::CallBr(_) => function.body.successors(function.body.block_of(inst)).count(),
            _ => 0,
        };
        format!("{:?} {bundles:?} {targets}", self.vocabulary.type_name(function.side, call.ty))
    }

    fn ordering(&self, side: Side, access: Access) -> String {
        let scope = access.scope.map(|scope| self.vocabulary.module(side).text(scope));
        format!("{:?} {scope:?}", access.ordering)
    }

    /// The load of a function from the header of some frame.
    pub fn header_load(&mut self, side: Side, address: Term) -> Effect {
        let module = self.vocabulary.module(side);
        let details = self.ordering(side, Access::default());
        let signature = self.plain_signature(side, "load", Type::PTR, Flags::empty(), &details);
        let operand = Operand { access: ModRef::READ, ..Operand::inspected(address, None) };
        Effect {
            signature: Some(Rc::new(signature)),
            align: module.abi_align(Type::PTR).bytes(),
            is_optional: true,
            ..Effect::new(EffectKind::Other, vec![operand])
        }
    }
}

fn is_intrinsic(function: &Function, call: Inst) -> bool {
    let callee = function.body.direct_callee(function.module, call);
    callee.is_some_and(|callee| function.module.global_name(callee).starts_with(b"llvm."))
}

/// Fills in what an instruction does with one of its operands.
fn describe_use(
    function: &Function,
    inst: Inst,
    index: usize,
    access: ModRef,
    operand: Operand,
) -> Operand {
    let (module, body) = (function.module, function.body);
    let is_pointer = module.is_pointer(body.type_of(module, body.operand(inst, index)));
    let access = if is_pointer { access } else { ModRef::empty() };
    let stored = Operand { escape: Some(EscapeKind::Stored), ..operand };
    match (body.op(inst), index) {
        (Op::Load(_) | Op::AtomicRmw(..) | Op::CmpXchg(..) | Op::VaArg, 0) | (Op::Store(_), 1) => {
            Operand { access, ..operand }
        }
        (Op::Call(_) | Op::Invoke(_) | Op::CallBr(_), 0) => operand,
        (Op::Call(_) | Op::Invoke(_), _)
            if function.intrinsic(inst) == Some(Intrinsic::StackRestore) =>
        {
            operand
        }
        (Op::Call(call) | Op::Invoke(call), _) if index <= call.arg_count as usize => {
            let has = |kind| body.arg_attr(module, inst, index - 1, kind).is_some();
            let is_copied = has(AttrKind::ByVal);
            let is_only_read = is_copied || has(AttrKind::ReadOnly);
            let escape = match !has(AttrKind::SwiftError)
                && body.call_may_capture(module, inst, index - 1)
            {
                // What an intrinsic returns, the function itself has.
                true if is_intrinsic(function, inst) => Some(EscapeKind::Stored),
                true => Some(EscapeKind::Kept),
                false => None,
            };
            Operand {
                access: if is_only_read { ModRef::READ } else { access },
                escape,
                is_copied,
                ..operand
            }
        }
        (Op::Call(_) | Op::Invoke(_) | Op::CallBr(_), _) => Operand { access, ..stored },
        _ => stored,
    }
}
