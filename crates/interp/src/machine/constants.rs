//! Globals, and the values of constants.

use corolit_ir::{Const, ConstKind, GlobalKind, Linkage};

use super::Machine;
use crate::arithmetic::{evaluate, is_vector};
use crate::memory::{Fill, Kind};
use crate::seed::mix_text;
use crate::stop::Result;
use crate::value::{Byte, Pointer, Val, members_of, size_of_value};

/// The room given to a variable that is defined elsewhere, whose declared type may be a stub.
const EXTERNAL_SIZE: u64 = 4096;
/// LLVM gives this alignment to a variable that is larger, and that states none.
const LARGE_ALIGN: u64 = 16;
/// How deeply constants may nest through aliases.
const MAX_CONSTANT_DEPTH: u32 = 256;

impl Machine<'_> {
    /// Gives each global its address and its initial value.
    pub fn load_globals(&mut self) -> Result {
        let module = self.module;
        if module.data_layout().big_endian || !(2..=8).contains(&self.pointer_size) {
            unsupported!("this data layout");
        }
        for global in module.globals() {
            let (data, name) = (&module[global], module.global_name(global));
            let align = data.align.map(|align| align.bytes());
            self.addresses[global] = match &data.kind {
                _ if data.linkage == Linkage::ExternWeak => Pointer::NULL,
                GlobalKind::Function(_) => self.allocate(Kind::Function(global), 0, 16)?,
                GlobalKind::Variable(variable) if variable.initializer.is_some() => {
                    let least =
                        if module.alloc_size(data.ty) > LARGE_ALIGN { LARGE_ALIGN } else { 1 };
                    let align = align.unwrap_or(module.preferred_align(data.ty).bytes().max(least));
                    self.allocate(Kind::Global(global), module.alloc_size(data.ty), align)?
                }
                GlobalKind::Variable(variable) => {
                    let size = module.is_sized(data.ty).then(|| module.alloc_size(data.ty));
                    let size = size.unwrap_or(0).max(EXTERNAL_SIZE);
                    let pointer = self.allocate(Kind::Global(global), size, align.unwrap_or(64))?;
                    self.memory[pointer.origin].fill = match &self.world {
                        _ if name == b"__libc_single_threaded" => Fill::Zero,
                        Some(world) => Fill::Seeded(mix_text(world.seed, name)),
                        None => Fill::Missing,
                    };
                    // The library fills in its own constants when a program starts.
                    self.memory[pointer.origin].is_constant =
                        variable.is_constant && !name.starts_with(b"_Z");
                    if matches!(name, b"stdout" | b"stderr") {
                        self.store_pointer(pointer, pointer)?;
                    }
                    pointer
                }
                _ => continue,
            };
        }
        for global in module.globals() {
            if let GlobalKind::Variable(variable) = &module[global].kind
                && let Some(initializer) = variable.initializer
            {
                let at = self.addresses[global];
                self.memory[at.origin].fill = Fill::Zero;
                self.initialize(at, initializer)?;
                let object = &mut self.memory[at.origin];
                (object.is_constant, object.is_written) = (variable.is_constant, false);
            }
        }
        Ok(())
    }

    /// Writes a constant piece by piece, so that a large one is never a value.
    fn initialize(&mut self, at: Pointer, constant: Const) -> Result {
        let (module, ty) = (self.module, self.module.const_type(constant));
        match module.const_kind(constant) {
            ConstKind::Zero => Ok(()),
            ConstKind::Undef | ConstKind::Poison
                if self.world.is_none() || module.store_size(ty) > EXTERNAL_SIZE =>
            {
                Ok(())
            }
            ConstKind::Bytes(text) => self.memory.write_text(at, text),
            ConstKind::Aggregate(members) if !is_vector(module, ty) => {
                let mut places = members.iter().zip(members_of(module, ty).into_iter().flatten());
                places.try_for_each(|(&c, (_, offset))| self.initialize(at.offset(offset as _), c))
            }
            _ => self.constant(constant).and_then(|value| self.store(at, &(value, ty), 1)),
        }
    }

    /// The functions of `llvm.global_ctors` or `llvm.global_dtors`, by ascending priority.
    pub(super) fn listed_in(&mut self, list: &str) -> Result<Vec<Pointer>> {
        let Some(list) = self.module.find_global(list) else { return Ok(Vec::new()) };
        let list = self.load(self.addresses[list], self.module[list].ty, 1)?;
        let mut entries = list.members().to_vec();
        entries.sort_by_key(|entry| entry.member(0).scalar().bits);
        entries.iter().map(|entry| entry.member(1).pointer()).collect()
    }

    #[inline]
    pub(super) fn constant(&mut self, constant: Const) -> Result<Val> {
        match &self.constants[constant] {
            Some(value) => Ok(value.clone()),
            None => self.first_use_of(constant),
        }
    }

    fn first_use_of(&mut self, constant: Const) -> Result<Val> {
        if self.constant_depth == MAX_CONSTANT_DEPTH {
            unsupported!("a constant that nests this deeply");
        }
        self.constant_depth += 1;
        let value = self.evaluate_constant(constant);
        self.constant_depth -= 1;
        value
    }

    /// What an alias stands for, past all the aliases that merely name one another.
    fn aliasee(&self, mut target: Const) -> Const {
        for _ in self.module.globals() {
            let ConstKind::Global(global) = *self.module.const_kind(target) else { break };
            let GlobalKind::Alias(next) = self.module[global].kind else { break };
            target = next;
        }
        target
    }

    fn evaluate_constant(&mut self, constant: Const) -> Result<Val> {
        // An alias of itself finds this, and not the end of the stack.
        self.constants[constant] = Some(Val::VOID);
        let (module, ty) = (self.module, self.module.const_type(constant));
        let value = match module.const_kind(constant) {
            ConstKind::Int(bits) | ConstKind::Float(bits) => Val::int(*bits),
            ConstKind::WideInt(number) => Val::from_big(module, ty, number),
            ConstKind::Zero => Val::filled(module, ty, Byte::known(0))?,
            ConstKind::Undef => Val::filled(module, ty, Byte::UNDEFINED)?,
            ConstKind::Poison => Val::poison(module, ty)?,
            ConstKind::Bytes(text) => text.iter().map(|&byte| Val::int(byte)).collect(),
            ConstKind::Aggregate(members) => {
                members.iter().map(|&member| self.constant(member)).collect::<Result<_>>()?
            }
            ConstKind::Splat(lane) => {
                size_of_value(module, ty)?;
                let count = module.element_count(ty).unwrap_or(0) as usize;
                std::iter::repeat_n(self.constant(*lane)?, count).collect()
            }
            &ConstKind::Global(global) => match module[global].kind {
                GlobalKind::Alias(target) => self.constant(self.aliasee(target))?,
                GlobalKind::IFunc(_) => unsupported!("an ifunc"),
                _ => self.addresses[global].into(),
            },
            ConstKind::DsoLocalEquivalent(inner) | ConstKind::NoCfi(inner) => {
                self.constant(*inner)?
            }
            ConstKind::PtrAuth(operands) => self.constant(operands[0])?,
            &ConstKind::BlockAddress(function, key) => {
                let block = module.body(function).and_then(|body| body.addressed_block(key));
                let Some(block) = block else { undefined!("the address of a missing block") };
                self.allocate(Kind::Label(function, block), 0, 1)?.into()
            }
            ConstKind::Expr(expr) => {
                let typed = |&c: &Const| Ok((self.constant(c)?, module.const_type(c)));
                let args = expr.operands.iter().map(typed).collect::<Result<Vec<_>>>()?;
                evaluate(module, expr.op, expr.flags, ty, &args)?
            }
            _ => unsupported!("inline assembly"),
        };
        self.constants[constant] = Some(value.clone());
        Ok(value)
    }
}
