//! What a module's triple implies for the code that passes make.
//!
//! LLVM asks its back ends, through `TargetTransformInfo`. The answers here come from running
//! `llc`, and `cargo xtask compare triples` checks them. The data layout that a triple implies is
//! in `corolit_ir`, as the reader and the interpreter need it too.

use corolit_ir::{Arch, CallConv, Global, Module, Triple, Type};

/// The target of one module.
#[derive(Clone, Copy)]
pub struct Target<'a> {
    module: &'a Module,
    triple: Triple<'a>,
}

impl<'a> Target<'a> {
    /// The target that a module names. Without a triple it is taken to be like x86-64.
    pub fn of(module: &'a Module) -> Self {
        Self { module, triple: Triple::new(module.triple()) }
    }

    /// The address space of functions.
    pub fn program_address_space(self) -> u32 {
        self.module.data_layout().program_address_space
    }

    /// The type of a function's address.
    pub fn function_pointer(self) -> Type {
        self.module.ptr_type(self.program_address_space())
    }

    /// Whether a debugger can ask for the value that a register had on entry to a function.
    pub fn has_entry_values(self) -> bool {
        matches!(self.triple.arch(), Some(Arch::X86_64 | Arch::AArch64))
            && self.module.data_layout().pointer_bits(0) == 64
    }

    /// Whether loading and storing a floating-point number may change its bits. The x87 makes a
    /// signalling NaN quiet.
    pub fn may_change_moved_floats(self) -> bool {
        self.triple.arch() == Some(Arch::X86)
    }

    /// Whether an indirect `musttail` call in `caller`, with `convention` and its arguments in
    /// registers, becomes a jump. Elsewhere `llc` refuses it, or makes an ordinary call.
    pub fn has_guaranteed_tail_call(self, caller: Global, convention: CallConv) -> bool {
        let Some(arch) = self.triple.arch() else { return self.module.triple().is_empty() };
        let is_ordinary = matches!(convention, CallConv::C | CallConv::FAST);
        match arch {
            Arch::X86 | Arch::X86_64 | Arch::AArch64 => true,
            Arch::LoongArch | Arch::M68k | Arch::Sparc => true,
            Arch::Arm => !self.is_thumb_1(caller),
            Arch::RiscV => is_ordinary,
            Arch::SystemZ => !self.triple.has("zos"),
            Arch::PowerPc => is_ordinary && self.has_pc_relative_calls(caller),
            Arch::Wasm => {
                (is_ordinary || convention == CallConv::SWIFT)
                    && self.feature(caller, "tail-call") == Some(true)
            }
            _ => false,
        }
    }

    /// Whether a function's `"target-features"` turn one on or off. The last mention counts.
    fn feature(self, function: Global, name: &str) -> Option<bool> {
        let attributes = self.module.function_attributes(function).function;
        let features = self.module.string_attr(attributes, "target-features")?;
        features.rsplit(|&byte| byte == b',').find_map(|feature| {
            let (&sign, rest) = feature.split_first()?;
            (rest == name.as_bytes()).then_some(sign == b'+')
        })
    }

    /// Whether a function is in the Thumb of before ARMv6T2, or of ARMv6-M, which has no far jump.
    fn is_thumb_1(self, function: Global) -> bool {
        let name = self.triple.arch_name();
        let version = name.split_once('v').map_or("4", |(_, version)| version);
        let has_far_jump = version.starts_with(['7', '8', '9'])
            || version.starts_with("6t2")
            || self.feature(function, "thumb2") == Some(true);
        let is_thumb = version.ends_with('m')
            || self.feature(function, "thumb-mode").unwrap_or(name.starts_with("thumb"));
        is_thumb && !has_far_jump
    }

    /// Whether a PowerPC function needs no table of contents restored after a call, as on Power10.
    fn has_pc_relative_calls(self, function: Global) -> bool {
        self.triple.arch_name().ends_with("64le")
            && self.feature(function, "pcrelative-memops") == Some(true)
            && self.module.module_flag("Code Model").is_none()
    }
}

#[cfg(test)]
mod tests {
    use corolit_ir::ReadOptions;

    use super::*;

    fn has_tail_call(triple: &str, features: &str, convention: CallConv) -> bool {
        let text = format!(
            r#"target triple = "{triple}" declare void @f() "target-features"="{features}""#
        );
        let module = Module::read(text.as_bytes(), &ReadOptions::default()).unwrap();
        Target::of(&module).has_guaranteed_tail_call(module.find_global("f").unwrap(), convention)
    }

    #[test]
    fn tail_calls_depend_on_the_triple_and_the_features() {
        for (triple, features, expected) in [
            ("", "", true),
            ("i686-pc-windows-msvc", "", true),
            ("armv4t-none-eabi", "", true),
            ("armv4t-none-eabi", "+thumb-mode", false),
            ("thumbv6m-none-eabi", "", false),
            ("thumbv8m.base-none-eabi", "", true),
            ("mips64el-linux-gnuabi64", "", false),
            ("powerpc64le-linux-gnu", "", false),
            ("powerpc64le-linux-gnu", "+pcrelative-memops", true),
            ("powerpc64-ibm-aix", "+pcrelative-memops", false),
            ("wasm32", "+tail-call", true),
            ("wasm32", "+tail-call,-tail-call", false),
            ("z80", "", false),
        ] {
            assert_eq!(
                has_tail_call(triple, features, CallConv::C),
                expected,
                "{triple} {features}"
            );
        }
    }

    #[test]
    fn tail_calls_depend_on_the_convention() {
        assert!(has_tail_call("x86_64-linux-gnu", "", CallConv::SWIFT));
        assert!(has_tail_call("wasm32", "+tail-call", CallConv::SWIFT));
        assert!(!has_tail_call("wasm32", "+tail-call", CallConv::SWIFT_TAIL));
    }
}
