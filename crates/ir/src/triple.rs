//! Target triples, and the data layout that each implies.
//!
//! The layouts are those that LLVM 23's back ends report, less the entries that say nothing about
//! sizes, alignments and address spaces.

/// A family of processors.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
#[allow(missing_docs, reason = "the names are LLVM's")]
pub enum Arch {
    AArch64,
    AmdGpu,
    /// In either instruction set: Arm or Thumb.
    Arm,
    Avr,
    Bpf,
    Hexagon,
    Lanai,
    LoongArch,
    M68k,
    Mips,
    Msp430,
    Nvptx,
    PowerPc,
    RiscV,
    Sparc,
    SystemZ,
    Ve,
    Wasm,
    X86,
    X86_64,
    XCore,
    Xtensa,
}

/// A target triple, such as `x86_64-pc-linux-gnu`. The vendor may be left out.
#[derive(Clone, Copy, Debug)]
pub struct Triple<'a>(&'a str);

impl<'a> Triple<'a> {
    /// Any text is a triple, though perhaps of no known architecture.
    pub fn new(text: &'a str) -> Self {
        Self(text)
    }

    /// The first component, with its variant: `thumbv7em`.
    pub fn arch_name(self) -> &'a str {
        self.0.split('-').next().unwrap_or_default()
    }

    /// Whether the vendor, the system or the environment starts with `word`.
    pub fn has(self, word: &str) -> bool {
        self.0.split('-').skip(1).any(|component| component.starts_with(word))
    }

    /// The family of the processor, if it is a known one.
    pub fn arch(self) -> Option<Arch> {
        let name = self.arch_name();
        let starts = |prefixes: &[&str]| prefixes.iter().any(|prefix| name.starts_with(prefix));
        Some(match name {
            "x86_64" | "x86_64h" | "amd64" => Arch::X86_64,
            "i386" | "i486" | "i586" | "i686" | "i786" | "i886" | "i986" => Arch::X86,
            "aarch64" | "aarch64_be" | "aarch64_32" => Arch::AArch64,
            "arm64" | "arm64e" | "arm64ec" | "arm64_32" => Arch::AArch64,
            "arm" | "armeb" | "thumb" | "thumbeb" => Arch::Arm,
            _ if starts(&["armv", "armebv", "thumbv", "thumbebv"]) => Arch::Arm,
            "powerpc" | "powerpcle" | "powerpcspe" | "powerpc64" | "powerpc64le" => Arch::PowerPc,
            "ppc" | "ppc32" | "ppcle" | "ppc32le" | "ppc64" | "ppc64le" => Arch::PowerPc,
            "mips" | "mipsel" | "mips64" | "mips64el" => Arch::Mips,
            "mipsisa32r6" | "mipsisa32r6el" | "mipsisa64r6" | "mipsisa64r6el" => Arch::Mips,
            "riscv32" | "riscv64" => Arch::RiscV,
            "loongarch32" | "loongarch64" => Arch::LoongArch,
            "wasm32" | "wasm64" => Arch::Wasm,
            "sparc" | "sparcel" | "sparcv9" | "sparc64" => Arch::Sparc,
            "s390x" | "systemz" => Arch::SystemZ,
            "bpf" | "bpfel" | "bpfeb" => Arch::Bpf,
            "nvptx" | "nvptx64" => Arch::Nvptx,
            "amdgcn" => Arch::AmdGpu,
            "avr" => Arch::Avr,
            "hexagon" => Arch::Hexagon,
            "lanai" => Arch::Lanai,
            "m68k" => Arch::M68k,
            "msp430" => Arch::Msp430,
            "ve" => Arch::Ve,
            "xcore" => Arch::XCore,
            "xtensa" => Arch::Xtensa,
            _ => return None,
        })
    }

    fn is_darwin(self) -> bool {
        ["darwin", "macos", "ios", "tvos", "watchos", "xros", "driverkit"]
            .iter()
            .any(|system| self.has(system))
    }

    fn is_windows(self) -> bool {
        ["windows", "win32", "mingw", "cygwin"].iter().any(|system| self.has(system))
    }

    fn is_big_endian(self, arch: Arch) -> bool {
        let name = self.arch_name();
        match arch {
            Arch::AArch64 => name.ends_with("_be"),
            Arch::Arm | Arch::Bpf => name.contains("eb"),
            Arch::Mips | Arch::Sparc => !name.ends_with("el"),
            Arch::PowerPc => !name.ends_with("le"),
            Arch::Lanai | Arch::M68k | Arch::SystemZ => true,
            _ => false,
        }
    }

    /// The data layout of a module that has this triple and names no layout.
    pub(crate) fn data_layout(self) -> Option<String> {
        let arch = self.arch()?;
        let order = if self.is_big_endian(arch) { "E" } else { "e" };
        let is_x86_or_aarch64 = matches!(arch, Arch::X86 | Arch::X86_64 | Arch::AArch64);
        let microsoft = if is_x86_or_aarch64 { "-p270:32:32-p271:32:32-p272:64:64" } else { "" };
        Some(format!("{order}{microsoft}-{}", self.layout_rules(arch)))
    }

    #[rustfmt::skip]
    fn layout_rules(self, arch: Arch) -> &'static str {
        let name = self.arch_name();
        let is_64_bit = name.contains("64") || name == "sparcv9";
        let is_mach_o = self.is_darwin() || self.has("macho");
        let is_gnu_windows = ["gnu", "cyg", "mingw"].iter().any(|it| self.has(it));
        match arch {
            Arch::X86_64 if self.has("gnux32") || self.has("muslx32") => "p:32:32-i64:64-i128:128-f80:128",
            Arch::X86_64 => "i64:64-i128:128-f80:128",
            Arch::X86 if self.has("elfiamcu") => "p:32:32-i64:32-f64:32-f128:32-a:0:32",
            Arch::X86 if self.is_windows() && is_gnu_windows => "p:32:32-i64:64-i128:128-f80:32-a:0:32",
            Arch::X86 if self.is_windows() => "p:32:32-i64:64-i128:128-f80:128-a:0:32",
            Arch::X86 if self.is_darwin() => "p:32:32-i128:128-f64:32:64-f80:128",
            Arch::X86 => "p:32:32-i128:128-f64:32:64-f80:32",
            Arch::AArch64 if is_mach_o && name.ends_with("_32") => "p:32:32-i64:64-i128:128",
            Arch::AArch64 if is_mach_o || self.is_windows() || self.has("uefi") => "i64:64-i128:128",
            Arch::AArch64 if self.has("gnu_ilp32") => "p:32:32-i8:8:32-i16:16:32-i64:64-i128:128",
            Arch::AArch64 => "i8:8:32-i16:16:32-i64:64-i128:128",
            Arch::Arm if self.is_darwin() && name.ends_with("v7k") => "p:32:32-i64:64-a:0:32",
            Arch::Arm if self.has_old_arm_abi() => "p:32:32-f64:32:64-v64:32:64-v128:32:128-a:0:32",
            Arch::Arm => "p:32:32-i64:64-v128:64:128-a:0:32",
            Arch::PowerPc if !is_64_bit && self.has("aix") => "p:32:32-i64:64-f64:32:64",
            Arch::PowerPc if !is_64_bit => "p:32:32-i64:64",
            Arch::PowerPc if self.has("lv2") => "p:32:32-i64:64-i128:128",
            Arch::PowerPc if self.has("aix") => "i64:64-i128:128-f64:32:64",
            Arch::PowerPc => "i64:64-i128:128",
            Arch::Mips if !is_64_bit => "p:32:32-i8:8:32-i16:16:32-i64:64",
            Arch::Mips if self.0.ends_with("abin32") => "p:32:32-i8:8:32-i16:16:32-i64:64-i128:128",
            Arch::Mips => "i8:8:32-i16:16:32-i64:64-i128:128",
            Arch::RiscV | Arch::LoongArch | Arch::Sparc if is_64_bit => "i64:64-i128:128",
            Arch::RiscV | Arch::LoongArch => "p:32:32-i64:64",
            Arch::Sparc => "p:32:32-i64:64-i128:128-f128:64",
            Arch::Wasm => match (is_64_bit, self.has("emscripten")) {
                (true, true) => "p10:8:8-p20:8:8-i64:64-i128:128-f128:64",
                (true, false) => "p10:8:8-p20:8:8-i64:64-i128:128",
                (false, true) => "p:32:32-p10:8:8-p20:8:8-i64:64-i128:128-f128:64",
                (false, false) => "p:32:32-p10:8:8-p20:8:8-i64:64-i128:128",
            },
            Arch::SystemZ if self.has("zos") => "p1:32:32-i1:8:16-i8:8:16-i64:64-f128:64-v128:64-a:8:16",
            Arch::SystemZ => "i1:8:16-i8:8:16-i64:64-f128:64-v128:64-a:8:16",
            Arch::Nvptx if is_64_bit => "p6:32:32-i64:64-i128:128-i256:256",
            Arch::Nvptx => "p:32:32-i64:64-i128:128-i256:256",
            Arch::AmdGpu => "p2:32:32-p3:32:32-p5:32:32-p6:32:32-p7:160:256:256:32-p8:128:128:128:48-p9:192:256:256:32-i64:64-A5-G1",
            Arch::Avr => "P1-p:16:8-i8:8-i16:8-i32:8-i64:8-f32:8-f64:8-a:8",
            Arch::Bpf => "i64:64-i128:128",
            Arch::Hexagon => "p:32:32-a:0-i64:64",
            Arch::Lanai => "p:32:32-i64:64-a:0:32",
            Arch::M68k => "p:32:16:32-i32:16:32-a:0:16",
            Arch::Msp430 => "p:16:16-i32:16-i64:16-f32:16-f64:16-a:8",
            Arch::Ve => "i64:64-v128:64-v256:64-v512:64-v1024:64-v2048:64-v4096:64-v8192:64-v16384:64",
            Arch::XCore => "p:32:32-i1:8:32-i8:8:32-i16:16:32-i64:32-f64:32-a:0:32",
            Arch::Xtensa => "p:32:32-i8:8:32-i16:16:32-i64:64",
        }
    }

    /// Whether the target follows the APCS, which aligns nothing to more than four bytes.
    fn has_old_arm_abi(self) -> bool {
        let is_microcontroller = self.arch_name().ends_with('m') || self.arch_name().contains("m.");
        let is_eabi = self.0.contains("eabi");
        !is_eabi && (self.has("netbsd") || (self.is_darwin() && !is_microcontroller))
    }
}

#[cfg(test)]
mod tests {
    use crate::{Module, ReadOptions, Type};

    fn read(triple: &str) -> Module {
        let text = format!("target triple = \"{triple}\"");
        Module::read(text.as_bytes(), &ReadOptions::default()).unwrap()
    }

    #[test]
    fn a_triple_implies_sizes_and_the_order_of_bytes() {
        for (triple, pointer_size, i64_align, is_big_endian) in [
            ("x86_64-linux-gnu", 8, 8, false),
            ("x86_64-pc-linux-gnux32", 4, 8, false),
            ("i686-pc-linux-gnu", 4, 4, false),
            ("i686-pc-windows-msvc", 4, 8, false),
            ("arm64_32-apple-watchos", 4, 8, false),
            ("armv7-apple-ios9", 4, 4, false),
            ("thumbv7em-none-eabi", 4, 8, false),
            ("armebv7-none-eabi", 4, 8, true),
            ("powerpc64-ibm-aix", 8, 8, true),
            ("mips64el-linux-gnuabin32", 4, 8, false),
            ("avr", 2, 1, false),
        ] {
            let module = read(triple);
            assert_eq!(module.alloc_size(Type::PTR), pointer_size, "{triple}");
            assert_eq!(module.abi_align(Type::I64).bytes(), i64_align, "{triple}");
            assert_eq!(module.data_layout().big_endian, is_big_endian, "{triple}");
        }
    }

    #[test]
    fn an_unknown_triple_implies_nothing() {
        assert!(read("z80-none-elf").check_data_layout().is_err());
        assert!(read("").check_data_layout().is_ok());
    }
}
