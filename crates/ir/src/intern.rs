//! An arena that gives equal values equal ids, and grows through a shared reference.

use std::borrow::Borrow;
use std::hash::{BuildHasher, Hash};
use std::marker::PhantomData;
use std::ops::Index;
use std::sync::atomic::{AtomicU32, Ordering};
use std::sync::{Mutex, PoisonError};

use hashbrown::HashTable;
use rustc_hash::FxBuildHasher;

use crate::Id;

/// Enough that threads seldom wait for each other.
const SHARDS: usize = 8;

const RECENT: usize = 512;

pub(crate) struct Interner<K, T> {
    /// The items as of the last [`Self::settle`], in a plain vector, which is faster to index.
    settled: Vec<T>,
    /// Those that were added since. Their ids follow on.
    fresh: boxcar::Vec<T>,
    /// Half of each item's hash is kept, so that growing a table reads no item.
    shards: [Mutex<HashTable<(u32, u32)>>; SHARDS],
    /// By hash, an item that was asked for. The few that are asked for all the time then need no lock.
    recent: Box<[AtomicU32; RECENT]>,
    key: PhantomData<K>,
}

impl<K, T> Default for Interner<K, T> {
    fn default() -> Self {
        let recent = Box::new([const { AtomicU32::new(u32::MAX) }; RECENT]);
        let (settled, fresh, shards) = Default::default();
        Self { settled, fresh, shards, recent, key: PhantomData }
    }
}

impl<K: Id, T> Interner<K, T> {
    pub fn intern(&self, item: T) -> K
    where
        T: Hash + Eq,
    {
        let hash = FxBuildHasher.hash_one(&item);
        self.find_or_insert(hash, item, |old, new| old == new, |item| item)
    }

    /// Like [`Self::intern`], but makes an owned item only when it is new.
    pub fn intern_ref<'a, Q: Hash + Eq + ?Sized>(&self, item: &'a Q) -> K
    where
        T: Borrow<Q> + From<&'a Q>,
    {
        let hash = FxBuildHasher.hash_one(item);
        self.find_or_insert(hash, item, |old, new| old.borrow() == *new, T::from)
    }

    fn find_or_insert<Q>(
        &self,
        hash: u64,
        query: Q,
        equals: impl Fn(&T, &Q) -> bool,
        own: impl FnOnce(Q) -> T,
    ) -> K {
        let recent = &self.recent[(hash >> 20) as usize % RECENT];
        let index = recent.load(Ordering::Relaxed) as usize;
        if self.get(index).is_some_and(|item| equals(item, &query)) {
            return K::from_index(index);
        }
        let spread = |half: u32| u64::from(half) << 32 | u64::from(half);
        let (half, shard) = (hash as u32, (hash >> 40) as usize % SHARDS);
        let mut table = self.shards[shard].lock().unwrap_or_else(PoisonError::into_inner);
        let is_it =
            |&(h, i): &(u32, u32)| h == half && equals(&self[K::from_index(i as usize)], &query);
        if let Some(&(_, index)) = table.find(spread(half), is_it) {
            recent.store(index, Ordering::Relaxed);
            return K::from_index(index as usize);
        }
        let id = self.push_distinct(own(query));
        table.insert_unique(spread(half), (half, id.index() as u32), |&(half, _)| spread(half));
        id
    }

    #[inline]
    fn get(&self, index: usize) -> Option<&T> {
        self.settled.get(index).or_else(|| self.fresh.get(index - self.settled.len()))
    }

    #[inline(never)]
    fn fresh_item(&self, index: usize) -> &T {
        &self.fresh[index - self.settled.len()]
    }

    /// Adds an item that no other will be merged with.
    pub fn push_distinct(&self, item: T) -> K {
        K::from_index(self.settled.len() + self.fresh.push(item))
    }

    /// Like [`Self::push_distinct`], with less to do.
    pub fn push_distinct_mut(&mut self, item: T) -> K {
        self.settle();
        self.settled.push(item);
        K::from_index(self.settled.len() - 1)
    }

    /// Speeds up access to the items so far.
    #[inline]
    pub fn settle(&mut self) {
        if !self.fresh.is_empty() {
            self.settled.extend(std::mem::take(&mut self.fresh));
        }
    }

    /// Changes an item. A changed item is no longer found by its old value.
    pub fn get_mut(&mut self, id: K) -> &mut T {
        self.settle();
        &mut self.settled[id.index()]
    }

    pub fn iter(&self) -> impl Iterator<Item = (K, &T)> {
        let fresh = self.fresh.iter().map(|(index, item)| (self.settled.len() + index, item));
        let all = self.settled.iter().enumerate().chain(fresh);
        all.map(|(index, item)| (K::from_index(index), item))
    }
}

impl<K: Id, T> Index<K> for Interner<K, T> {
    type Output = T;

    #[inline]
    fn index(&self, id: K) -> &T {
        self.settled.get(id.index()).unwrap_or_else(|| self.fresh_item(id.index()))
    }
}
