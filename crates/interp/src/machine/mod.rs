//! The machine: a stack of activations on the heap, stepped one instruction at a time.

mod calls;
mod claims;
mod constants;
mod coroutines;
mod endless;
mod instructions;
mod intrinsics;
mod report;
mod shortcuts;
mod unwinding;
mod variadic;

use std::io::Write;

use corolit_ir::{Block, Body, Const, Global, IdMap, Inst, Module, Type};
use corolit_tool::Cancellation;

pub use calls::CallSite;
pub use coroutines::{Abi, Coroutines};

use crate::arithmetic::Typed;
use crate::code::{Code, Operand};
use crate::memory::{Fill, Kind, Life, Memory, Site};
use crate::program::Program;
use crate::runtime::Runtime;
use crate::stop::{Result, Stop};
use crate::value::{Byte, Origin, Pointer, Val, size_of_value};
use crate::verify::{Reading, World};

/// Bounds on one run.
#[derive(Clone, Copy, Debug, clap::Args)]
pub struct Limits {
    /// Stop after this many instructions
    #[arg(long, value_name = "N", default_value_t = Self::DEFAULT.max_steps)]
    pub max_steps: u64,
    /// Stop when the program has this many MiB in use
    #[arg(long, value_name = "MIB", default_value_t = Self::DEFAULT.max_memory)]
    pub max_memory: u32,
    /// Stop when calls nest this deeply
    #[arg(long, value_name = "N", default_value_t = Self::DEFAULT.max_depth)]
    pub max_depth: usize,
}

impl Limits {
    pub const DEFAULT: Self = Self { max_steps: 500_000_000, max_memory: 128, max_depth: 50_000 };
}

/// How many steps pass between looks at the cancellation.
const POLL_INTERVAL: u64 = 1 << 14;
/// How deeply calls from the runtime back into the program, such as destructors, may nest.
const MAX_CALLBACKS: usize = 64;

/// One call of a function, or one stretch of an unsplit coroutine between suspends.
struct Activation<'m> {
    function: Global,
    body: &'m Body,
    code: &'m Code,
    at: Inst,
    registers: Vec<Val>,
    locals: Vec<Origin>,
    /// Those that a coroutine does not take over.
    transient_locals: Vec<Origin>,
    variadic_area: Vec<Byte>,
    part: Option<coroutines::Part>,
    /// What it has lent to callees before `llvm.coro.begin`. After that its coroutine has them.
    loans: Vec<coroutines::Loan>,
    /// Whether `llvm.coro.alloc` has said that the frame needs no memory.
    is_elided: bool,
    /// Whether the pending call returns a handle to resume.
    awaits_handle: bool,
}

pub struct Machine<'m> {
    pub program: &'m Program<'m>,
    pub module: &'m Module,
    pub memory: Memory,
    pub runtime: Runtime,
    pub coroutines: Coroutines,
    /// Stands in for whatever the module declares and nothing here defines.
    pub world: Option<World<'m>>,
    pub output: &'m mut dyn Write,
    pub limits: Limits,
    pub steps: u64,
    pub pointer_size: u64,
    cancellation: &'m Cancellation,
    stack: Vec<Activation<'m>>,
    /// The depth at which each unfinished [`Self::run`] began.
    floors: Vec<usize>,
    returned: Option<Val>,
    /// Whether the outermost call is one of a whole program, so that nobody above it catches.
    is_in_main: bool,
    constant_depth: u32,
    /// The step at which to look for an endless loop next.
    next_look: u64,
    addresses: IdMap<Global, Pointer>,
    constants: IdMap<Const, Option<Val>>,
    /// Buffers that are kept, so that a step allocates nothing.
    spare_registers: Vec<Vec<Val>>,
    spare_operands: Vec<Typed>,
    spare_bytes: Vec<Byte>,
}

impl<'m> Machine<'m> {
    pub fn new(
        program: &'m Program<'m>,
        limits: Limits,
        cancellation: &'m Cancellation,
        output: &'m mut dyn Write,
    ) -> Self {
        let pointer_bits = program.module.data_layout().pointer_bits(0);
        Self {
            program,
            module: program.module,
            memory: Memory::new(pointer_bits, u64::from(limits.max_memory) << 20),
            runtime: Runtime::default(),
            coroutines: Coroutines::default(),
            world: None,
            output,
            limits,
            steps: 0,
            pointer_size: u64::from(pointer_bits / 8),
            cancellation,
            stack: Vec::new(),
            floors: Vec::new(),
            returned: None,
            is_in_main: false,
            constant_depth: 0,
            next_look: endless::FIRST_LOOK,
            addresses: IdMap::default(),
            constants: IdMap::default(),
            spare_registers: Vec::new(),
            spare_operands: Vec::new(),
            spare_bytes: Vec::new(),
        }
    }

    /// Runs the constructors, any `main` and the destructors, and returns the exit status.
    pub fn run_main(&mut self, main: Option<Global>, arguments: &[&[u8]]) -> Result<u8> {
        let list = self.allocate_zeroed((arguments.len() as u64 + 1) * self.pointer_size)?;
        for (argument, index) in arguments.iter().zip(0..) {
            let text = self.allocate_text(argument)?;
            self.store_pointer(list.offset(index * self.pointer_size), text)?;
        }
        let environment = list.offset(arguments.len() as u64 * self.pointer_size);
        let count = (Val::int(arguments.len() as u64), Type::I32);
        let args = [count, (list.into(), Type::PTR), (environment.into(), Type::PTR)];
        let result =
            main.map_or(Type::VOID, |main| self.module.signature(self.module[main].ty).result);
        self.is_in_main = true;
        self.start_runtime()?;
        for constructor in self.listed_in("llvm.global_ctors")? {
            self.run(constructor, &[], Type::VOID)?;
        }
        let outcome =
            main.map_or(Ok(Val::VOID), |main| self.run(self.addresses[main], &args, result));
        let status = match outcome {
            Ok(_) if result == Type::VOID => 0,
            Ok(status) => {
                if status.is_open() {
                    self.doubt("the result of `main` is not specified");
                }
                status.defined("the result of main")? as u8
            }
            Err(Stop::Exit(status)) => status,
            Err(stop) => return Err(stop),
        };
        if self.runtime.skips_destructors {
            return Ok(status);
        }
        self.is_in_main = false;
        self.call_back()?;
        while let Some((function, argument)) = self.runtime.at_exit.pop() {
            self.run(function, &[argument], Type::VOID)?;
        }
        for destructor in self.listed_in("llvm.global_dtors")?.into_iter().rev() {
            self.run(destructor, &[], Type::VOID)?;
        }
        Ok(status)
    }

    /// Calls a function, and steps until it returns.
    pub fn run(&mut self, callee: Pointer, args: &[Typed], result: Type) -> Result<Val> {
        if self.floors.len() >= MAX_CALLBACKS {
            return Err(Stop::StackOverflow);
        }
        self.floors.push(self.stack.len());
        let outcome = self.call(callee, args, CallSite::plain(result)).and_then(|()| self.finish());
        self.floors.pop();
        outcome
    }

    fn finish(&mut self) -> Result<Val> {
        loop {
            let pause = self.steps.saturating_add(POLL_INTERVAL).min(self.limits.max_steps);
            while self.returned.is_none() && self.steps < pause {
                self.take_shortcuts(pause - 1);
                self.steps += 1;
                self.step()?;
            }
            if let Some(value) = self.returned.take() {
                return Ok(value);
            } else if self.steps >= self.limits.max_steps {
                return Err(Stop::OutOfSteps);
            } else if self.cancellation.is_cancelled() {
                return Err(Stop::Unable("cancelled".to_owned()));
            } else if self.world.is_some() && self.steps >= self.next_look {
                self.look_for_endless_loop()?;
            }
        }
    }

    pub fn address_of(&self, global: Global) -> Pointer {
        self.addresses[global]
    }

    /// The instruction that is running.
    pub fn site(&self) -> Option<Site> {
        self.stack.last().map(|top| (top.function, top.at))
    }

    fn is_at_floor(&self) -> bool {
        self.floors.last() == Some(&self.stack.len())
    }

    #[inline]
    fn top(&mut self) -> &mut Activation<'m> {
        self.stack.last_mut().expect("an instruction is running")
    }

    #[inline]
    fn value(&mut self, operand: Operand) -> Result<Val> {
        Ok(match operand {
            Operand::Register(register) => self.top().registers[register].clone(),
            Operand::Number(bits) => Val::int(bits),
            Operand::Constant(constant) => self.constant(constant)?,
            Operand::Edge(_) | Operand::Nothing => Val::VOID,
        })
    }

    /// Gives the running instruction its result, and moves past it.
    #[inline]
    fn complete(&mut self, result: Val) -> Result {
        let top = self.top();
        let step = top.code.step(top.at);
        top.registers[step.result] = result;
        match step.next {
            Some(next) => top.at = next,
            None => {
                let normal = top.body.successors(top.body.block_of(top.at)).next();
                self.jump(normal.expect("an invoke has a normal destination"))?;
            }
        }
        Ok(())
    }

    fn jump(&mut self, target: Block) -> Result {
        let &mut Activation { body, code, at, .. } = self.top();
        let edge = code.edge_between(body.block_of(at), target);
        let values = edge.moves.iter().map(|&(_, operand)| self.value(operand));
        let values = values.collect::<Result<Vec<_>>>()?;
        let top = self.top();
        edge.moves.iter().zip(values).for_each(|(&(phi, _), value)| top.registers[phi] = value);
        top.at = edge.to;
        Ok(())
    }
}

/// Memory, by type.
impl Machine<'_> {
    pub fn allocate(&mut self, kind: Kind, size: u64, align: u64) -> Result<Pointer> {
        self.memory.allocate(kind, size, align, self.site())
    }

    pub fn allocate_zeroed(&mut self, size: u64) -> Result<Pointer> {
        let pointer = self.allocate(Kind::Runtime, size, 16)?;
        self.memory[pointer.origin].fill = Fill::Zero;
        Ok(pointer)
    }

    pub fn release(&mut self, object: Origin) {
        self.memory.set_life(object, Life::Dead, self.site());
    }

    pub fn load(&mut self, at: Pointer, ty: Type, align: u64) -> Result<Val> {
        let size = size_of_value(self.module, ty)? as u64;
        self.invent(at, size, Reading::of(self.module, ty))?;
        self.memory.read(at, size, align, &mut self.spare_bytes)?;
        Ok(Val::decode(self.module, ty, &self.spare_bytes))
    }

    pub fn store(&mut self, at: Pointer, (value, ty): &Typed, align: u64) -> Result {
        let bytes = self.memory.write(at, size_of_value(self.module, *ty)? as u64, align)?;
        bytes.fill(Byte::UNDEFINED);
        value.encode(self.module, *ty, bytes);
        Ok(())
    }

    pub fn load_pointer(&mut self, at: Pointer) -> Result<Pointer> {
        match self.memory.read_word(at, 8 * self.pointer_size as u32, 1) {
            Some(word) => Val::Word(word).pointer(),
            None => self.load(at, Type::PTR, 1)?.pointer(),
        }
    }

    pub fn store_pointer(&mut self, at: Pointer, pointer: Pointer) -> Result {
        self.store(at, &(pointer.into(), Type::PTR), 1)
    }
}

/// The arguments of a built-in function, which a module may have declared in any way.
#[derive(Clone, Copy)]
pub struct Args<'a>(pub &'a [Typed]);

impl<'a> Args<'a> {
    pub fn value(self, index: usize) -> Result<&'a Val> {
        let Some((value, _)) = self.0.get(index) else { undefined!("an argument is missing") };
        Ok(value)
    }

    pub fn pointer(self, index: usize) -> Result<Pointer> {
        self.value(index)?.pointer()
    }

    pub fn number(self, index: usize) -> Result<u64> {
        Ok(self.value(index)?.defined("an argument")? as u64)
    }

    pub fn from(self, index: usize) -> &'a [Typed] {
        self.0.get(index..).unwrap_or_default()
    }
}
