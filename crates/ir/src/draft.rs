//! Globals that are made while threads share the module.
//!
//! A draft can be referred to and read at once, but is not in the module's list and holds no claim
//! on its name until it is admitted. So the order of globals, and who gets a contested name, depend
//! on the order of admission and never on which thread came first.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Mutex, PoisonError};

use rustc_hash::FxHashMap;

use crate::global::GlobalEntry;
use crate::{Function, Global, GlobalData, GlobalKind, Id, Module, Symbol, Type};

#[derive(Default)]
pub(crate) struct Drafts {
    /// Their ids follow those of the module's own entries.
    entries: boxcar::Vec<GlobalEntry>,
    /// The declarations that have been asked for by name.
    required: Mutex<FxHashMap<Symbol, Global>>,
    /// Whether there are any such.
    pub has_required: AtomicBool,
}

/// Drafts.
impl Module {
    /// Makes a global that is not yet part of the module: see [`Self::admit_global`].
    pub fn draft_global(&self, name: impl AsRef<[u8]>, data: GlobalData) -> Global {
        let index = self.drafts.entries.push(GlobalEntry::new(self, name.as_ref(), data));
        Global::from_index(self.globals.len() + index)
    }

    /// Puts a draft after `previous`, or first. If its name is taken, it gets a numeric suffix.
    pub fn admit_global(&mut self, draft: Global, previous: Option<Global>) {
        self.claim_name(draft);
        self.link_global(draft, previous);
    }

    /// Like [`Self::declare_function`], for use within [`Self::edit_body`] or
    /// [`Self::edit_bodies`]. A new declaration joins the module when the edit ends.
    pub fn require_function(&self, name: &str, ty: Type) -> Global {
        self.find_global(name).unwrap_or_else(|| {
            self.drafts.has_required.store(true, Ordering::Relaxed);
            let mut required = self.drafts.required.lock().unwrap_or_else(PoisonError::into_inner);
            *required.entry(self.symbol(name)).or_insert_with(|| {
                let mut data = GlobalData::new(ty, GlobalKind::Function(Function::default()));
                data.address_space = self.data_layout.program_address_space;
                self.draft_global(name, data)
            })
        })
    }

    pub(crate) fn admit_required(&mut self) {
        if !std::mem::take(self.drafts.has_required.get_mut()) {
            return;
        }
        let required = self.drafts.required.get_mut().unwrap_or_else(PoisonError::into_inner);
        let mut functions: Vec<Global> = required.drain().map(|(_, function)| function).collect();
        functions.sort_by_key(|&function| self.global_name(function));
        for function in functions {
            self.admit_global(function, self.last_global());
        }
    }

    #[cold]
    pub(crate) fn draft(&self, global: Global) -> &GlobalEntry {
        &self.drafts.entries[global.index() - self.globals.len()]
    }

    /// Moves the drafts to where they can be changed. Their ids stay the same.
    pub(crate) fn store_drafts(&mut self) {
        if !self.drafts.entries.is_empty() {
            self.globals.extend(std::mem::take(&mut self.drafts.entries));
        }
    }
}
