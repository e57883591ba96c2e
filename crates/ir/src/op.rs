//! What an instruction does, apart from its operands.

use crate::{Align, AttrList, CallConv, Module, Symbol, Type};

/// An operation. Each variant lists the operands that go with it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Op {
    /// `[]` or `[value]`
    Ret,
    /// `[target]` or `[condition, if_true, if_false]`
    Br,
    /// `[value, default, (constant, target)...]`
    Switch,
    /// `[address, target...]`
    IndirectBr,
    /// `[exception]`
    Resume,
    /// `[]`
    Unreachable,
    /// `[pad]` or `[pad, unwind]`
    CleanupRet,
    /// `[pad, target]`
    CatchRet,
    /// `[parent, handler...]`, and then the unwind block if this holds `true`.
    CatchSwitch(bool),
    /// `[callee, argument..., bundle operand...]`
    Call(Call),
    /// As a call, and then `normal, unwind`.
    Invoke(Call),
    /// As a call, and then `fallthrough, target...`.
    CallBr(Call),
    /// `[value]`
    FNeg,
    /// `[left, right]`
    Binary(BinaryOp),
    /// `[value]`
    Cast(CastOp),
    /// `[left, right]`
    ICmp(IntPredicate),
    /// `[left, right]`
    FCmp(FloatPredicate),
    /// `[count]`, of the given type.
    Alloca(Type, Align),
    /// `[address]`
    Load(Access),
    /// `[value, address]`
    Store(Access),
    /// `[]`
    Fence(Access),
    /// `[address, expected, new]`, with the ordering on failure.
    CmpXchg(Access, Ordering),
    /// `[address, value]`
    AtomicRmw(RmwOp, Access),
    /// `[base, index...]`, into the given type.
    Gep(Type),
    /// `[(value, block)...]`
    Phi,
    /// `[condition, if_true, if_false]`
    Select,
    /// `[value]`
    Freeze,
    /// `[list]`
    VaArg,
    /// `[vector, index]`
    ExtractElement,
    /// `[vector, element, index]`
    InsertElement,
    /// `[left, right, mask]`
    ShuffleVector,
    /// `[aggregate]`
    ExtractValue(Indices),
    /// `[aggregate, member]`
    InsertValue(Indices),
    /// `[clause...]`. A clause is a filter if it is an array, and a catch otherwise.
    LandingPad,
    /// `[catchswitch, argument...]`
    CatchPad,
    /// `[parent, argument...]`
    CleanupPad,
}

impl Op {
    /// Whether it ends a block.
    #[inline]
    pub fn is_terminator(self) -> bool {
        use Op::*;
        matches!(self, Ret | Br | Switch | IndirectBr | Resume | Unreachable)
            || matches!(self, CleanupRet | CatchRet | CatchSwitch(_) | Invoke(_) | CallBr(_))
    }

    /// Whether it is where an exception arrives, and so must lead its block.
    pub fn is_pad(self) -> bool {
        matches!(self, Self::LandingPad | Self::CatchPad | Self::CleanupPad | Self::CatchSwitch(_))
    }

    /// The details of a `call`, an `invoke` or a `callbr`.
    #[inline]
    pub fn as_call(self) -> Option<Call> {
        match self {
            Self::Call(call) | Self::Invoke(call) | Self::CallBr(call) => Some(call),
            _ => None,
        }
    }

    /// How it is spelled.
    pub fn keyword(self) -> &'static str {
        match self {
            Self::Ret => "ret",
            Self::Br => "br",
            Self::Switch => "switch",
            Self::IndirectBr => "indirectbr",
            Self::Resume => "resume",
            Self::Unreachable => "unreachable",
            Self::CleanupRet => "cleanupret",
            Self::CatchRet => "catchret",
            Self::CatchSwitch(_) => "catchswitch",
            Self::Call(_) => "call",
            Self::Invoke(_) => "invoke",
            Self::CallBr(_) => "callbr",
            Self::FNeg => "fneg",
            Self::Binary(op) => op.keyword(),
            Self::Cast(op) => op.keyword(),
            Self::ICmp(_) => "icmp",
            Self::FCmp(_) => "fcmp",
            Self::Alloca(..) => "alloca",
            Self::Load(_) => "load",
            Self::Store(_) => "store",
            Self::Fence(_) => "fence",
            Self::CmpXchg(..) => "cmpxchg",
            Self::AtomicRmw(..) => "atomicrmw",
            Self::Gep(_) => "getelementptr",
            Self::Phi => "phi",
            Self::Select => "select",
            Self::Freeze => "freeze",
            Self::VaArg => "va_arg",
            Self::ExtractElement => "extractelement",
            Self::InsertElement => "insertelement",
            Self::ShuffleVector => "shufflevector",
            Self::ExtractValue(_) => "extractvalue",
            Self::InsertValue(_) => "insertvalue",
            Self::LandingPad => "landingpad",
            Self::CatchPad => "catchpad",
            Self::CleanupPad => "cleanuppad",
        }
    }
}

macro_rules! flags {
    ($($name:ident = $bit:literal $text:literal),* $(,)?) => {
        bitflags::bitflags! {
            /// The keywords that modify an operation.
            #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
            pub struct Flags: u32 {
                $(#[doc = concat!("`", $text, "`")] const $name = 1 << $bit;)*
                /// `fast`: every fast-math flag.
                const FAST = 0x7f << 8;
                /// `cleanup`, on a landing pad.
                const CLEANUP = 1 << 19;
                /// The alignment was left to a target that is unknown here, and is not printed.
                const IMPLICIT_ALIGN = 1 << 20;
            }
        }

        impl Flags {
            /// In the order in which they are printed.
            pub(crate) const KEYWORDS: &[(Self, &str)] = &[$((Self::$name, $text)),*];

            pub(crate) fn from_keyword(word: &[u8]) -> Option<Self> {
                $(if word == $text.as_bytes() {
                    return Some(Self::$name);
                })*
                (word == b"fast").then_some(Self::FAST)
            }
        }
    };
}

flags! {
    INBOUNDS = 0 "inbounds", NUSW = 1 "nusw", NUW = 2 "nuw", NSW = 3 "nsw", EXACT = 4 "exact",
    DISJOINT = 5 "disjoint", SAMESIGN = 7 "samesign",
    REASSOC = 8 "reassoc", NNAN = 9 "nnan", NINF = 10 "ninf", NSZ = 11 "nsz", ARCP = 12 "arcp",
    CONTRACT = 13 "contract", AFN = 14 "afn", NNEG = 6 "nneg",
    WEAK = 15 "weak", VOLATILE = 16 "volatile", INALLOCA = 17 "inalloca",
    SWIFTERROR = 18 "swifterror", ELEMENTWISE = 21 "elementwise",
}

keywords! {
    /// An operation on two numbers of one type.
    BinaryOp {
        Add = "add", Sub = "sub", Mul = "mul", UDiv = "udiv", SDiv = "sdiv", URem = "urem",
        SRem = "srem", Shl = "shl", LShr = "lshr", AShr = "ashr", And = "and", Or = "or",
        Xor = "xor", FAdd = "fadd", FSub = "fsub", FMul = "fmul", FDiv = "fdiv", FRem = "frem",
    }
}

impl BinaryOp {
    /// Whether it works on floating-point numbers.
    pub fn is_float(self) -> bool {
        matches!(self, Self::FAdd | Self::FSub | Self::FMul | Self::FDiv | Self::FRem)
    }
}

keywords! {
    /// A conversion.
    CastOp {
        Trunc = "trunc", ZExt = "zext", SExt = "sext", FpTrunc = "fptrunc", FpExt = "fpext",
        FpToUi = "fptoui", FpToSi = "fptosi", UiToFp = "uitofp", SiToFp = "sitofp",
        PtrToInt = "ptrtoint", PtrToAddr = "ptrtoaddr", IntToPtr = "inttoptr",
        BitCast = "bitcast", AddrSpaceCast = "addrspacecast",
    }
}

keywords! {
    /// A comparison of integers or pointers.
    IntPredicate {
        Eq = "eq", Ne = "ne", Ugt = "ugt", Uge = "uge", Ult = "ult", Ule = "ule",
        Sgt = "sgt", Sge = "sge", Slt = "slt", Sle = "sle",
    }
}

impl IntPredicate {
    /// The comparison that holds whenever this one does not.
    #[must_use]
    pub fn inverse(self) -> Self {
        match self {
            Self::Eq => Self::Ne,
            Self::Ne => Self::Eq,
            Self::Ugt => Self::Ule,
            Self::Uge => Self::Ult,
            Self::Ult => Self::Uge,
            Self::Ule => Self::Ugt,
            Self::Sgt => Self::Sle,
            Self::Sge => Self::Slt,
            Self::Slt => Self::Sge,
            Self::Sle => Self::Sgt,
        }
    }
}

keywords! {
    /// A comparison of floating-point numbers.
    FloatPredicate {
        False = "false", Oeq = "oeq", Ogt = "ogt", Oge = "oge", Olt = "olt", Ole = "ole",
        One = "one", Ord = "ord", Uno = "uno", Ueq = "ueq", Ugt = "ugt", Uge = "uge",
        Ult = "ult", Ule = "ule", Une = "une", True = "true",
    }
}

keywords! {
    /// The operation of an `atomicrmw`.
    RmwOp {
        Xchg = "xchg", Add = "add", Sub = "sub", And = "and", Nand = "nand", Or = "or",
        Xor = "xor", Max = "max", Min = "min", UMax = "umax", UMin = "umin", FAdd = "fadd",
        FSub = "fsub", FMax = "fmax", FMin = "fmin", FMaximum = "fmaximum", FMinimum = "fminimum",
        FMaximumNum = "fmaximumnum", FMinimumNum = "fminimumnum",
        UIncWrap = "uinc_wrap", UDecWrap = "udec_wrap", USubCond = "usub_cond",
        USubSat = "usub_sat",
    }
}

keywords! {
    /// The ordering of an atomic operation.
    Ordering {
        Unordered = "unordered", Monotonic = "monotonic", Acquire = "acquire",
        Release = "release", AcqRel = "acq_rel", SeqCst = "seq_cst",
    }
}

keywords! {
    /// What a call says about being a tail call.
    Tail { May = "tail", Must = "musttail", Never = "notail" }
}

/// How an operation touches memory.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Access {
    /// The alignment of the address.
    pub align: Align,
    /// The ordering, if the access is atomic.
    pub ordering: Option<Ordering>,
    /// `syncscope("...")`
    pub scope: Option<Symbol>,
}

impl Access {
    /// An access that is not atomic.
    pub fn plain(align: Align) -> Self {
        Self { align, ..Self::default() }
    }
}

/// The details of a call.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Call {
    /// The function type that the callee is called with.
    pub ty: Type,
    /// The attributes at the call site.
    pub attrs: AttrList,
    /// The calling convention.
    pub convention: CallConv,
    /// The tail-call marker.
    pub tail: Option<Tail>,
    /// The operand bundles.
    pub bundles: Bundles,
    /// How many of the operands are arguments.
    pub arg_count: u32,
}

impl Call {
    /// A plain call with the C convention.
    pub fn new(ty: Type, arg_count: usize) -> Self {
        Self {
            ty,
            attrs: AttrList::EMPTY,
            convention: CallConv::C,
            tail: None,
            bundles: Bundles::NONE,
            arg_count: arg_count as u32,
        }
    }
}

id! {
    /// The operand bundles of a call: the tag of each, and how many operands it has.
    pub Bundles
}

impl Bundles {
    /// No bundles.
    pub const NONE: Self = Self::at(0);
}

id! {
    /// The path of an `extractvalue` or an `insertvalue`.
    pub Indices
}

/// The parts of operations that vary in length.
impl Module {
    /// Interns the tags and lengths of operand bundles.
    pub fn intern_bundles(&self, bundles: &[(Symbol, u32)]) -> Bundles {
        if bundles.is_empty() { Bundles::NONE } else { self.bundles.intern_ref(bundles) }
    }

    /// The tag of each bundle, and how many operands it has.
    pub fn bundles(&self, bundles: Bundles) -> &[(Symbol, u32)] {
        &self.bundles[bundles]
    }

    /// Interns a path into an aggregate.
    pub fn intern_indices(&self, indices: &[u32]) -> Indices {
        self.indices.intern_ref(indices)
    }

    /// The steps of a path into an aggregate.
    pub fn indices(&self, indices: Indices) -> &[u32] {
        &self.indices[indices]
    }
}
