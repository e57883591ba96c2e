//! Calls the functions whose addresses a module has handed out, as a test framework would.
//!
//! They are found by the way to them, since the result may have renamed them.

use corolit_ir::Type;

use crate::machine::Machine;
use crate::memory::{Kind, Life};
use crate::seed::mix;
use crate::stop::{Result, Stop};
use crate::value::{Pointer, Scalar};

/// How far into a table, and through how many pointers, functions are looked for.
const TABLE_BYTES: u64 = 2048;
const MAX_HOPS: usize = 2;
const MAX_CALLBACKS: usize = 1024;
/// The steps of each.
const CALLBACK_STEPS: u64 = 5_000_000;

impl Machine<'_> {
    /// The way to each of the module's functions that a callee can find from its arguments.
    pub(super) fn find_callbacks(&mut self, args: &[Scalar]) -> Vec<(usize, Vec<u64>)> {
        if !self.runtime.has_main || self.world().before_callbacks.is_some() {
            return Vec::new();
        }
        let mut found: Vec<(Pointer, (usize, Vec<u64>))> = Vec::new();
        let arg = |(index, arg): (usize, &Scalar)| (arg.low_word().pointer(), (index, Vec::new()));
        let mut pending: Vec<_> = args.iter().enumerate().rev().map(arg).collect();
        while let Some((pointer, (index, path))) = pending.pop() {
            if !pointer.origin.is_object() || self.memory[pointer.origin].life != Life::Live {
                continue;
            }
            match self.memory[pointer.origin].kind {
                Kind::Function(function) if self.module.body(function).is_some() => {
                    let is_known = self.world().callbacks.contains(&pointer)
                        || found.iter().any(|it| it.0 == pointer);
                    if !is_known && !self.program.is_unsplit(function) {
                        found.push((pointer, (index, path)));
                    }
                }
                Kind::Global(_) | Kind::Stack(_) if path.len() < MAX_HOPS => {
                    let words =
                        TABLE_BYTES.min(self.memory[pointer.origin].size) / self.pointer_size;
                    for offset in (0..words).rev().map(|word| word * self.pointer_size) {
                        let entry = self.pointer_in(pointer, offset);
                        pending
                            .extend(entry.map(|it| (it, (index, [&path[..], &[offset]].concat()))));
                    }
                }
                _ => {}
            }
        }
        found.truncate(MAX_CALLBACKS.saturating_sub(self.world().callbacks.len()));
        found.into_iter().map(|(_, way)| way).collect()
    }

    fn pointer_in(&self, table: Pointer, offset: u64) -> Option<Pointer> {
        let word = self.memory.read_word(
            self.memory.with_origin(table).offset(offset),
            8 * self.pointer_size as u32,
            1,
        )?;
        word.origin.is_object().then_some(word.pointer())
    }

    pub(super) fn keep_callbacks(&mut self, args: &[Scalar], ways: &[(usize, Vec<u64>)]) {
        for (index, path) in ways {
            let start = args.get(*index).map(|arg| arg.low_word().pointer());
            let function = start.and_then(|start| {
                path.iter().try_fold(start, |at, &offset| self.pointer_in(at, offset))
            });
            self.world().callbacks.push(function.unwrap_or_default());
        }
    }

    /// Calls each function that has been handed out, with seeded arguments.
    pub fn call_back(&mut self) -> Result {
        let callbacks =
            self.world.as_mut().map(|world| world.callbacks.clone()).unwrap_or_default();
        for (callback, index) in callbacks.into_iter().zip(0..) {
            let progress = self.progress();
            self.world().before_callbacks.get_or_insert(progress);
            let kind = self.memory.resolve(callback).map(|(object, _)| self.memory[object].kind);
            let Some(Kind::Function(function)) = kind else {
                undefined!("a function that was handed out is no function");
            };
            let (signature, seed) =
                (self.module.signature(self.module[function].ty), mix(self.world().seed, index));
            let argument = |(&ty, position)| Ok((self.seeded(ty, mix(seed, position))?, ty));
            let args =
                signature.params.iter().zip(0..).map(argument).collect::<Result<Vec<_>>>()?;
            let event = self.observe("calls back".to_owned(), &args);
            self.record(event)?;
            if self.world().expected.is_none() {
                self.limits.max_steps = self.steps.saturating_add(CALLBACK_STEPS);
            }
            let event = match self.run(callback, &args, signature.result) {
                Ok(_) if signature.result == Type::VOID => self.observe("returns".to_owned(), &[]),
                Ok(result) => self.observe("returns".to_owned(), &[(result, signature.result)]),
                Err(Stop::Uncaught) => self.observe("throws".to_owned(), &[]),
                Err(stop) => return Err(stop),
            };
            self.record(event)?;
        }
        Ok(())
    }
}
