//! The writer of LLVM's text format.
//!
//! It lays text out as LLVM does, and numbers things in LLVM's order, because tests match on both.
//! One walk numbers the module (`numbering`); after it, functions and metadata print independently.

mod constants;
mod floats;
mod globals;
mod instructions;
mod mentions;
mod metadata;
mod named_types;
mod numbering;
mod printer;
mod types;

use std::{fmt, io};

use crate::{Body, Global, Inst, Module, Type, Value};
use instructions::Slots;
use numbering::Numbering;
use printer::Printer;

/// How many functions and how many nodes one task prints, and how many tasks' text is held at once.
const FUNCTIONS_PER_TASK: usize = 32;
const NODES_PER_TASK: usize = 2048;
const TASKS_PER_BATCH: usize = 16;

/// Printing.
impl Module {
    /// Writes the module's text, in large pieces.
    pub fn write(&self, out: &mut dyn io::Write) -> io::Result<()> {
        let numbering = Numbering::of(self);
        let print = |part: &dyn Fn(&mut Printer<'_>)| Printer::print(self, &numbering, part);
        out.write_all(&print(&|printer| printer.preamble()))?;

        let functions: Vec<Global> =
            self.functions().filter(|&f| numbering.is_printed(self, f)).collect();
        self.write_tasks(out, &functions, FUNCTIONS_PER_TASK, |task| {
            Printer::print(self, &numbering, &|printer| {
                task.iter().for_each(|&f| printer.function(f, self.body(f)))
            })
        })?;
        out.write_all(&print(&|printer| printer.missing_debug_intrinsics()))?;
        out.write_all(&print(&|printer| printer.groups()))?;
        out.write_all(&print(&|printer| printer.named_metadata()))?;
        self.write_tasks(out, &numbering.nodes, NODES_PER_TASK, |task| {
            Printer::print(self, &numbering, &|printer| {
                task.iter().for_each(|&n| printer.node_definition(n))
            })
        })?;
        out.write_all(&print(&|printer| printer.summaries()))
    }

    fn write_tasks<T: Sync>(
        &self,
        out: &mut dyn io::Write,
        items: &[T],
        per_task: usize,
        print: impl Fn(&[T]) -> Vec<u8> + Sync + Send,
    ) -> io::Result<()> {
        let print_batch = |batch: &[T]| self.map_each(batch.chunks(per_task).collect(), &print);
        let mut write = |texts: &[Vec<u8>]| texts.iter().try_for_each(|text| out.write_all(text));
        let mut batches = items.chunks(per_task * TASKS_PER_BATCH);
        if !self.parallel {
            return batches.try_for_each(|batch| write(&print_batch(batch)));
        }
        // One batch is written while the next is printed.
        let mut texts = Vec::new();
        for batch in batches {
            let ready = std::mem::take(&mut texts);
            rayon::in_place_scope(|scope| {
                scope.spawn(|_| texts = print_batch(batch));
                write(&ready)
            })?;
        }
        write(&texts)
    }

    fn excerpt(&self, part: &dyn Fn(&mut Printer<'_>)) -> String {
        String::from_utf8_lossy(&Printer::print(self, &Numbering::default(), part)).into_owned()
    }

    /// A function with `body`, which may have been taken out of the module, and then its attribute
    /// groups. Those and its metadata are numbered as if nothing else were in the module.
    pub fn display_function(&self, function: Global, body: &Body) -> String {
        let numbering = Numbering::of_function(self, function, body);
        let text = Printer::print(self, &numbering, &|printer| {
            printer.function(function, Some(body));
            printer.groups();
        });
        String::from_utf8_lossy(text.trim_ascii_start()).into_owned()
    }

    /// A type, for a message.
    pub fn display_type(&self, ty: Type) -> String {
        self.excerpt(&|printer| printer.ty(ty))
    }

    /// A global with its `@`, for a message.
    pub fn display_global(&self, global: Global) -> String {
        self.excerpt(&|printer| printer.global_name(global))
    }

    /// A value of `body` without its type, for a message.
    pub fn display_value(&self, body: &Body, value: impl Into<Value>) -> String {
        let value = value.into();
        self.excerpt(&|printer| printer.within(body, &Slots::for_value(body, value)).value(value))
    }

    /// An instruction on one line, without metadata or attribute groups, for a message.
    pub fn display_inst(&self, body: &Body, inst: Inst) -> String {
        let text =
            self.excerpt(&|printer| printer.within(body, &Slots::of(body)).instruction(inst));
        text.lines().map(str::trim).collect::<Vec<_>>().join(" ")
    }
}

/// The module's text. Bytes that are not UTF-8 are escaped in it, so nothing is lost.
impl fmt::Display for Module {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut text = Vec::new();
        self.write(&mut text).map_err(|_| fmt::Error)?;
        f.write_str(&String::from_utf8_lossy(&text))
    }
}
