//! Finds the fixed text of a large `CHECK-DAG` group in one pass over the input, where a search
//! for each check would take quadratic time.
//!
//! The index holds hashes of the first bytes of each text. It gives only a place before which the
//! text does not occur, so a collision costs time and never changes a verdict.

use rustc_hash::FxHashMap;

/// The numbers of bytes that are hashed. A text uses the largest that it has.
const WIDTHS: [usize; 7] = [64, 48, 32, 24, 16, 8, 4];
const FILTER_BITS: usize = 1 << 18;

pub(crate) struct DagIndex<'a> {
    input: &'a [u8],
    tables: [Table; WIDTHS.len()],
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
        for (table, hash) in texts.filter_map(key) {
            let table = &mut tables[table];
            table.first_seen.insert(hash, None);
            table.filter.resize(FILTER_BITS / 64, 0);
            let (word, bit) = filter_bit(hash);
            table.filter[word] |= bit;
        }
        Self { input, tables }
    }

    /// A place before which `text`, one of those indexed, does not occur.
    pub fn lower_bound(&mut self, text: &[u8]) -> usize {
        let Some((index, wanted)) = key(text) else { return 0 };
        let table = &mut self.tables[index];
        if let Some(&Some(seen)) = table.first_seen.get(&wanted) {
            return seen;
        }
        for (at, window) in
            (table.scanned..).zip(self.input[table.scanned..].windows(WIDTHS[index]))
        {
            let hash = hash(window);
            let (word, bit) = filter_bit(hash);
            if table.filter[word] & bit != 0
                && let Some(seen @ None) = table.first_seen.get_mut(&hash)
            {
                *seen = Some(at);
                if hash == wanted {
                    table.scanned = at + 1;
                    return at;
                }
            }
        }
        table.scanned = self.input.len();
        self.input.len()
    }
}

fn key(text: &[u8]) -> Option<(usize, u64)> {
    let table = WIDTHS.iter().position(|&width| width <= text.len())?;
    Some((table, hash(&text[..WIDTHS[table]])))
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
