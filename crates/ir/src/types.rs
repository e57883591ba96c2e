//! Types. They are interned, so two are the same type exactly when their ids are equal.

use std::hash::{Hash, Hasher};
use std::sync::OnceLock;

use crate::data_layout::TypeLayout;
use crate::intern::Interner;
use crate::{Module, Symbol};

id! {
    /// A type.
    pub Type
}

keywords! {
    /// A floating-point format.
    FloatKind {
        Half = "half", BFloat = "bfloat", Float = "float", Double = "double",
        X86Fp80 = "x86_fp80", Fp128 = "fp128", PpcFp128 = "ppc_fp128",
    }
}

impl FloatKind {
    /// The width of the format.
    pub fn bits(self) -> u32 {
        match self {
            Self::Half | Self::BFloat => 16,
            Self::Float => 32,
            Self::Double => 64,
            Self::X86Fp80 => 80,
            Self::Fp128 | Self::PpcFp128 => 128,
        }
    }
}

/// What a function takes and returns.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Signature {
    /// The type of the result.
    pub result: Type,
    /// The types of the fixed parameters.
    pub params: Box<[Type]>,
    /// Whether more arguments may follow.
    pub variadic: bool,
}

/// The structure of a type.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
#[allow(missing_docs, reason = "the fields are as in the text format")]
pub enum TypeKind {
    /// `void`
    Void,
    /// `label`
    Label,
    /// `metadata`
    Metadata,
    /// `token`
    Token,
    /// `x86_mmx`
    X86Mmx,
    /// `x86_amx`
    X86Amx,
    /// An integer of this many bits.
    Int(u32),
    /// This many bits of raw memory, which may hold a pointer. They can only be moved and cast.
    Byte(u32),
    /// A floating-point number.
    Float(FloatKind),
    /// `ptr`, or with a pointee one of LLVM 14's typed pointers.
    Ptr { address_space: u32, pointee: Option<Type> },
    /// `[len x element]`
    Array { element: Type, len: u64 },
    /// `<len x element>` or `<vscale x len x element>`
    Vector { element: Type, len: u32, scalable: bool },
    /// A structure without a name. See [`Module::fields`].
    Struct { fields: Box<[Type]>, packed: bool },
    /// `%name`, or `%0` when `numbered`. See [`Module::fields`].
    Named { name: Symbol, numbered: bool },
    /// A function.
    Function(Signature),
    /// `target("name", types..., integers...)`
    Target { name: Symbol, types: Box<[Type]>, integers: Box<[u32]> },
}

pub(crate) struct TypeData {
    kind: TypeKind,
    /// For a named structure: the unnamed one with the same fields, or `None` if it is opaque.
    pub definition: OnceLock<Option<Type>>,
    pub layout: OnceLock<Option<TypeLayout>>,
}

impl PartialEq for TypeData {
    fn eq(&self, other: &Self) -> bool {
        self.kind == other.kind
    }
}

impl Eq for TypeData {}

impl Hash for TypeData {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.kind.hash(state);
    }
}

impl From<TypeKind> for TypeData {
    fn from(kind: TypeKind) -> Self {
        Self { kind, definition: OnceLock::new(), layout: OnceLock::new() }
    }
}

macro_rules! common_types {
    ($($index:literal $name:ident $text:literal = $kind:expr),* $(,)?) => {
        impl Type {
            $(#[doc = concat!("`", $text, "`")] pub const $name: Self = Self::at($index);)*
        }

        /// How many types every module starts with. Their ids come first.
        pub(crate) const COMMON_TYPES: usize = [$($index),*].len();

        pub(crate) fn common_types() -> Interner<Type, TypeData> {
            let types = Interner::default();
            $(assert_eq!(Type::$name, types.intern(TypeData::from($kind)));)*
            types
        }
    };
}

common_types! {
    0 VOID "void" = TypeKind::Void,
    1 LABEL "label" = TypeKind::Label,
    2 METADATA "metadata" = TypeKind::Metadata,
    3 TOKEN "token" = TypeKind::Token,
    4 PTR "ptr" = TypeKind::Ptr { address_space: 0, pointee: None },
    5 I1 "i1" = TypeKind::Int(1),
    6 I8 "i8" = TypeKind::Int(8),
    7 I16 "i16" = TypeKind::Int(16),
    8 I32 "i32" = TypeKind::Int(32),
    9 I64 "i64" = TypeKind::Int(64),
}

/// Making types.
impl Module {
    /// The type with this structure.
    pub fn intern_type(&self, kind: TypeKind) -> Type {
        self.types.intern(kind.into())
    }

    /// `iN`
    pub fn int_type(&self, bits: u32) -> Type {
        match bits {
            1 => Type::I1,
            8 => Type::I8,
            16 => Type::I16,
            32 => Type::I32,
            64 => Type::I64,
            _ => self.intern_type(TypeKind::Int(bits)),
        }
    }

    /// `ptr addrspace(N)`
    pub fn ptr_type(&self, address_space: u32) -> Type {
        match address_space {
            0 => Type::PTR,
            _ => self.intern_type(TypeKind::Ptr { address_space, pointee: None }),
        }
    }

    /// The type of an address of `pointee`, in this module's style of pointers.
    pub(crate) fn pointer_to(&self, pointee: Type, address_space: u32) -> Type {
        match self.dialect.typed_pointers {
            true => self.intern_type(TypeKind::Ptr { address_space, pointee: Some(pointee) }),
            false => self.ptr_type(address_space),
        }
    }

    /// `[len x element]`
    pub fn array_type(&self, element: Type, len: u64) -> Type {
        self.intern_type(TypeKind::Array { element, len })
    }

    /// `{ fields... }`
    pub fn struct_type(&self, fields: &[Type], packed: bool) -> Type {
        self.intern_type(TypeKind::Struct { fields: fields.into(), packed })
    }

    /// A new named structure. If the name is taken, it gets a numeric suffix.
    pub fn named_struct_type(&self, name: &[u8], fields: &[Type], packed: bool) -> Type {
        let definition = self.struct_type(fields, packed);
        let (mut name_to_try, mut suffix) = (name.to_vec(), 0);
        loop {
            let ty = self
                .intern_type(TypeKind::Named { name: self.symbol(&name_to_try), numbered: false });
            if self.types[ty].definition.set(Some(definition)).is_ok() {
                return ty;
            }
            name_to_try = [name, format!(".{suffix}").as_bytes()].concat();
            suffix += 1;
        }
    }

    /// `result (params...)`
    pub fn function_type(&self, result: Type, params: &[Type], variadic: bool) -> Type {
        self.intern_type(TypeKind::Function(Signature { result, params: params.into(), variadic }))
    }

    /// `scalar`, as a vector of the same length if `like` is a vector.
    pub fn with_shape_of(&self, scalar: Type, like: Type) -> Type {
        match *self.type_kind(like) {
            TypeKind::Vector { len, scalable, .. } => {
                self.intern_type(TypeKind::Vector { element: scalar, len, scalable })
            }
            _ => scalar,
        }
    }
}

/// Looking into types.
impl Module {
    /// The structure of a type.
    #[inline]
    pub fn type_kind(&self, ty: Type) -> &TypeKind {
        &self.types[ty].kind
    }

    /// Like [`Self::type_kind`], but a named structure that has fields is seen as an unnamed one.
    pub fn structural_kind(&self, ty: Type) -> &TypeKind {
        let data = &self.types[ty];
        data.definition.get().copied().flatten().map_or(&data.kind, |inner| self.type_kind(inner))
    }

    /// The fields of a structure, named or not.
    pub fn fields(&self, ty: Type) -> Option<&[Type]> {
        match self.structural_kind(ty) {
            TypeKind::Struct { fields, .. } => Some(fields),
            _ => None,
        }
    }

    /// The type at `index` in a structure, an array or a vector. Only a structure has bounds.
    pub fn element_type(&self, ty: Type, index: u64) -> Option<Type> {
        match self.structural_kind(ty) {
            TypeKind::Struct { fields, .. } => fields.get(usize::try_from(index).ok()?).copied(),
            TypeKind::Array { element, .. } | TypeKind::Vector { element, .. } => Some(*element),
            _ => None,
        }
    }

    /// How many elements a structure, an array or a vector of fixed length has.
    pub fn element_count(&self, ty: Type) -> Option<u64> {
        match *self.structural_kind(ty) {
            TypeKind::Struct { ref fields, .. } => Some(fields.len() as u64),
            TypeKind::Array { len, .. } => Some(len),
            TypeKind::Vector { len, scalable: false, .. } => Some(len.into()),
            _ => None,
        }
    }

    /// The type that `extractvalue` finds at `indices`.
    pub fn member_type(&self, aggregate: Type, indices: &[u32]) -> Option<Type> {
        indices.iter().try_fold(aggregate, |ty, &index| {
            let in_bounds = self.is_aggregate(ty) && u64::from(index) < self.element_count(ty)?;
            self.element_type(ty, index.into()).filter(|_| in_bounds)
        })
    }

    /// The element type of a vector, or else the type itself.
    pub fn scalar_type(&self, ty: Type) -> Type {
        match self.type_kind(ty) {
            TypeKind::Vector { element, .. } => *element,
            _ => ty,
        }
    }

    /// The width of an integer type.
    pub fn int_bits(&self, ty: Type) -> Option<u32> {
        match self.type_kind(ty) {
            TypeKind::Int(bits) => Some(*bits),
            _ => None,
        }
    }

    /// The width of an integer type or a byte type, whose constants are alike.
    pub fn int_or_byte_bits(&self, ty: Type) -> Option<u32> {
        match self.type_kind(ty) {
            TypeKind::Int(bits) | TypeKind::Byte(bits) => Some(*bits),
            _ => None,
        }
    }

    /// The format of a floating-point type.
    pub fn float_kind(&self, ty: Type) -> Option<FloatKind> {
        match self.type_kind(ty) {
            TypeKind::Float(kind) => Some(*kind),
            _ => None,
        }
    }

    /// The address space of a pointer type.
    pub fn address_space(&self, ty: Type) -> Option<u32> {
        match self.type_kind(ty) {
            TypeKind::Ptr { address_space, .. } => Some(*address_space),
            _ => None,
        }
    }

    /// Whether the type is a pointer.
    pub fn is_pointer(&self, ty: Type) -> bool {
        ty == Type::PTR || self.address_space(ty).is_some()
    }

    /// Whether the type is a structure or an array.
    pub fn is_aggregate(&self, ty: Type) -> bool {
        matches!(self.structural_kind(ty), TypeKind::Struct { .. } | TypeKind::Array { .. })
    }

    /// The signature of a function type.
    ///
    /// # Panics
    /// If it is another type.
    pub fn signature(&self, ty: Type) -> &Signature {
        match self.type_kind(ty) {
            TypeKind::Function(signature) => signature,
            other => panic!("{other:?} is not a function type"),
        }
    }

    /// The types that `ty` is directly made of, in the order in which they are written.
    pub(crate) fn subtypes(&self, ty: Type) -> impl DoubleEndedIterator<Item = Type> {
        let (first, rest): (Option<Type>, &[Type]) = match self.structural_kind(ty) {
            TypeKind::Ptr { pointee, .. } => (*pointee, &[]),
            TypeKind::Array { element, .. } | TypeKind::Vector { element, .. } => {
                (Some(*element), &[])
            }
            TypeKind::Struct { fields: types, .. } | TypeKind::Target { types, .. } => {
                (None, types)
            }
            TypeKind::Function(signature) => (Some(signature.result), &signature.params),
            _ => (None, &[]),
        };
        first.into_iter().chain(rest.iter().copied())
    }
}
