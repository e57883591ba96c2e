//! The names of instructions, blocks and parameters.
//!
//! Names are unique within a body. One that is taken gets the next number of a counter that the
//! whole body shares, as in LLVM, because tests match on the result.

use std::hash::BuildHasher;

use hashbrown::HashTable;
use rustc_hash::FxBuildHasher;

use super::{Body, Value};

/// A range of [`Names::text`]. Empty for an unnamed value.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(super) struct Name {
    start: u32,
    len: u32,
}

impl Name {
    pub fn within(self, text: &[u8]) -> &[u8] {
        &text[self.start as usize..(self.start + self.len) as usize]
    }
}

#[derive(Clone, Debug, Default)]
pub(super) struct Names {
    text: Vec<u8>,
    /// The names in use. It is built when first needed, which for most bodies is never.
    taken: Option<HashTable<Name>>,
    last_suffix: u32,
}

impl Names {
    pub fn reserve(&mut self, bytes: usize) {
        self.text.reserve(bytes);
    }

    pub fn shrink_to_fit(&mut self) {
        super::trim(&mut self.text);
        self.taken = None;
    }

    /// Empties the text, for the names in use to be [appended](Self::append) again.
    pub fn take_text(&mut self) -> Vec<u8> {
        self.taken = None;
        let room = Vec::with_capacity(self.text.len());
        std::mem::replace(&mut self.text, room)
    }

    /// Adds a name to the text, without a look at whether it is taken.
    #[inline]
    pub fn append(&mut self, name: &[u8]) -> Name {
        self.text.extend_from_slice(name);
        self.tail(self.text.len() - name.len())
    }

    /// The name that runs from `start` to the end of the text.
    fn tail(&self, start: usize) -> Name {
        Name { start: start as u32, len: (self.text.len() - start) as u32 }
    }

    /// Marks a name as taken, unless it was.
    fn claim(&mut self, name: Name) -> bool {
        let text = &self.text;
        let hash = |name: &Name| FxBuildHasher.hash_one(name.within(text));
        let is_same = |other: &Name| other.within(text) == name.within(text);
        match self.taken.get_or_insert_default().entry(hash(&name), is_same, hash) {
            hashbrown::hash_table::Entry::Occupied(_) => false,
            hashbrown::hash_table::Entry::Vacant(vacant) => {
                vacant.insert(name);
                true
            }
        }
    }

    fn release(&mut self, name: Name) {
        let Some(taken) = self.taken.as_mut().filter(|_| name.len > 0) else { return };
        let hash = FxBuildHasher.hash_one(name.within(&self.text));
        if let Ok(entry) = taken.find_entry(hash, |other| *other == name) {
            entry.remove();
        }
    }
}

/// Names.
impl Body {
    /// The name of a local value or a block, without the `%`. Empty if it has none.
    #[inline]
    pub fn name(&self, value: impl Into<Value>) -> &[u8] {
        self.local(value.into()).map_or(&[], |local| local.name.within(&self.names.text))
    }

    /// The name of a value followed by `suffix`, for naming something that is made from it.
    pub fn name_with(&self, value: impl Into<Value>, suffix: &str) -> Vec<u8> {
        [self.name(value), suffix.as_bytes()].concat()
    }

    /// Names a local value or a block, with a numeric suffix if the name is taken.
    #[inline]
    pub fn set_name(&mut self, value: impl Into<Value>, name: impl AsRef<[u8]>) {
        let (value, wanted) = (value.into(), name.as_ref());
        if !wanted.is_empty() || !self.name(value).is_empty() {
            self.rename(value, wanted);
        }
    }

    fn rename(&mut self, value: Value, wanted: &[u8]) {
        let Some(local) = self.local_mut(value) else { return };
        let old = std::mem::take(&mut local.name);
        self.names.release(old);
        if wanted.is_empty() {
            return;
        }
        self.index_names();
        let names = &mut self.names;
        let start = names.text.len();
        names.text.extend_from_slice(wanted);
        while !names.claim(names.tail(start)) {
            names.last_suffix += 1;
            names.text.truncate(start + wanted.len());
            names.text.extend_from_slice(itoa::Buffer::new().format(names.last_suffix).as_bytes());
        }
        let name = names.tail(start);
        self.local_mut(value).expect("the value is local").name = name;
    }

    /// Like [`Self::set_name`] for an unnamed value, when the caller knows that the name is free.
    pub fn set_unique_name(&mut self, value: impl Into<Value>, name: &[u8]) {
        if self.names.taken.is_some() {
            return self.set_name(value, name);
        }
        let name = self.names.append(name);
        if let Some(local) = self.local_mut(value.into()) {
            local.name = name;
        }
    }

    /// Gives `to` the name of `from`, which is left unnamed.
    pub fn take_name(&mut self, to: impl Into<Value>, from: impl Into<Value>) {
        let from = from.into();
        let name = self.name(from).to_vec();
        self.set_name(from, "");
        self.set_name(to, name);
    }

    fn index_names(&mut self) {
        if self.names.taken.is_some() {
            return;
        }
        self.names.taken = Some(HashTable::with_capacity(self.insts.len() + self.blocks.len()));
        let args = self.args.iter().map(|(_, local)| local);
        let blocks = self.blocks.iter().map(|block| &block.local);
        for local in args.chain(blocks).chain(self.insts.iter().map(|inst| &inst.local)) {
            if local.name.len > 0 {
                self.names.claim(local.name);
            }
        }
    }
}
