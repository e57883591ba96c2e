//! Finds the fixed text of a large `CHECK-DAG` group in one pass over the input, where a search
//! for each check would take quadratic time.
//!
//! The index holds the hash of a window on each text. It gives only a place before which the text
//! does not occur, so a collision costs time and never changes a verdict.

use rustc_hash::FxHashMap;

/// The numbers of bytes that are hashed. A text uses the largest that it has.
const WIDTHS: [usize; 7] = [64, 48, 32, 24, 16, 8, 4];
const FILTER_BITS: usize = 1 << 18;

pub(super) struct DagIndex<'a> {
    input: &'a [u8],
    tables: [Table; WIDTHS.len()],
    /// For each text, unless it is too short.
    windows: Vec<Option<Window>>,
}

#[derive(Clone, Copy)]
struct Window {
    table: usize,
    /// Where in its text it starts.
    offset: usize,
    hash: u64,
}

#[derive(Default)]
struct Table {
    first_seen: FxHashMap<u64, Option<usize>>,
    /// Rules out most positions without a look-up.
    filter: Vec<u64>,
    scanned: usize,
}

impl<'a> DagIndex<'a> {
    pub fn new(input: &'a [u8], texts: impl Iterator<Item = &'a [u8]>) -> Self {
        let mut tables: [Table; _] = Default::default();
        let add = |text: &[u8]| {
            let table = WIDTHS.iter().position(|&width| width <= text.len())?;
            let width = WIDTHS[table];
            let window = |offset| Window { table, offset, hash: hash(&text[offset..][..width]) };
            // Texts that start alike are told apart by their ends.
            let first = window(0);
            let chosen =
                if tables[table].insert(first.hash) { first } else { window(text.len() - width) };
            tables[table].insert(chosen.hash);
            Some(chosen)
        };
        let windows = texts.map(add).collect();
        Self { input, tables, windows }
    }

    /// A place before which the text with this `number` does not occur.
    pub fn lower_bound(&mut self, number: usize) -> usize {
        let Some(Window { table, offset, hash }) = self.windows[number] else { return 0 };
        self.tables[table].find(hash, self.input, WIDTHS[table]).saturating_sub(offset)
    }
}

impl Table {
    /// Whether the hash is new.
    fn insert(&mut self, hash: u64) -> bool {
        self.filter.resize(FILTER_BITS / 64, 0);
        let (word, bit) = filter_bit(hash);
        self.filter[word] |= bit;
        self.first_seen.insert(hash, None).is_none()
    }

    /// The first window with the hash `wanted`, or the end. It notes all others on the way.
    fn find(&mut self, wanted: u64, input: &[u8], width: usize) -> usize {
        if let Some(&Some(seen)) = self.first_seen.get(&wanted) {
            return seen;
        }
        for (at, window) in (self.scanned..).zip(input[self.scanned..].windows(width)) {
            let hash = hash(window);
            let (word, bit) = filter_bit(hash);
            if self.filter[word] & bit != 0
                && let Some(seen @ None) = self.first_seen.get_mut(&hash)
            {
                *seen = Some(at);
                if hash == wanted {
                    self.scanned = at + 1;
                    return at;
                }
            }
        }
        self.scanned = input.len();
        input.len()
    }
}

fn hash(window: &[u8]) -> u64 {
    let mix =
        |hash: u64, word: u64| (hash.rotate_left(23) ^ word).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    match *window {
        [a, b, c, d] => mix(0, u32::from_le_bytes([a, b, c, d]).into()),
        _ => window.as_chunks().0.iter().map(|&word| u64::from_le_bytes(word)).fold(0, mix),
    }
}

fn filter_bit(hash: u64) -> (usize, u64) {
    let index = (hash >> (64 - FILTER_BITS.ilog2())) as usize;
    (index / 64, 1 << (index % 64))
}
