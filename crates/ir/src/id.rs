//! Typed indices, dense maps over them, and enums that are spelled as keywords.

use std::marker::PhantomData;
use std::ops::{Index, IndexMut};

/// A small typed index into an arena.
pub trait Id: Copy {
    /// The position in the arena.
    fn index(self) -> usize;
    /// The id at a position in the arena.
    fn from_index(index: usize) -> Self;
}

/// Defines an id type. It is stored off by one, so that `Option` of it takes no more room.
macro_rules! id {
    ($(#[$meta:meta])* $vis:vis $name:ident) => {
        $(#[$meta])*
        #[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
        $vis struct $name(std::num::NonZeroU32);

        impl $name {
            pub(crate) const fn at(index: usize) -> Self {
                assert!(index < u32::MAX as usize, "an arena is full");
                Self(std::num::NonZeroU32::MIN.saturating_add(index as u32))
            }
        }

        impl $crate::Id for $name {
            #[inline]
            fn index(self) -> usize {
                self.0.get() as usize - 1
            }

            #[inline]
            fn from_index(index: usize) -> Self {
                Self::at(index)
            }
        }

        impl std::fmt::Debug for $name {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                write!(f, "{}#{}", stringify!($name), self.0.get() - 1)
            }
        }
    };
}

/// Defines an enum whose variants each have one spelling in the text format.
macro_rules! keywords {
    ($(#[$meta:meta])* $name:ident { $($variant:ident = $text:literal),* $(,)? }) => {
        $(#[$meta])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
        #[non_exhaustive]
        pub enum $name {
            $(#[doc = concat!("`", $text, "`")] $variant),*
        }

        impl $name {
            /// How it is spelled.
            pub fn keyword(self) -> &'static str {
                match self {
                    $(Self::$variant => $text),*
                }
            }

            #[allow(non_upper_case_globals, reason = "patterns compile to a decision tree")]
            pub(crate) fn from_keyword(word: &[u8]) -> Option<Self> {
                $(const $variant: &[u8] = $text.as_bytes();)*
                match word {
                    $($variant => Some(Self::$variant),)*
                    _ => None,
                }
            }
        }
    };
}

/// A dense map in which every key has a value: the default one, until it is changed.
#[derive(Clone, Debug)]
pub struct IdMap<K, V> {
    values: Vec<V>,
    default: V,
    key: PhantomData<K>,
}

impl<K: Id, V: Clone> IdMap<K, V> {
    /// A map from every key to `default`.
    pub fn filled(default: V) -> Self {
        Self { values: Vec::new(), default, key: PhantomData }
    }
}

impl<K: Id, V: Clone + Default> Default for IdMap<K, V> {
    fn default() -> Self {
        Self::filled(V::default())
    }
}

impl<K: Id, V> Index<K> for IdMap<K, V> {
    type Output = V;

    #[inline]
    fn index(&self, key: K) -> &V {
        self.values.get(key.index()).unwrap_or(&self.default)
    }
}

impl<K: Id, V: Clone> IndexMut<K> for IdMap<K, V> {
    #[inline]
    fn index_mut(&mut self, key: K) -> &mut V {
        if key.index() >= self.values.len() {
            self.grow(key.index());
        }
        &mut self.values[key.index()]
    }
}

impl<K, V: Clone> IdMap<K, V> {
    #[cold]
    fn grow(&mut self, index: usize) {
        // Most maps are of small functions, and then need just one allocation.
        let step = (256 / size_of::<V>().max(1)).clamp(16, 64);
        self.values.resize((index + 1).next_multiple_of(step), self.default.clone());
    }
}
