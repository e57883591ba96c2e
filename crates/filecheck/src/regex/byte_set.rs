//! Sets of bytes.

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct ByteSet([u64; 4]);

impl ByteSet {
    /// What `.` matches: all but the newline.
    pub const ANY: Self = Self([!(1 << b'\n'), !0, !0, !0]);

    pub fn of(bytes: impl IntoIterator<Item = u8>) -> Self {
        let mut set = Self::default();
        for byte in bytes {
            set.0[usize::from(byte / 64)] |= 1 << (byte % 64);
        }
        set
    }

    #[inline]
    pub fn contains(&self, byte: u8) -> bool {
        self.0[usize::from(byte / 64)] >> (byte % 64) & 1 != 0
    }

    pub fn union(self, other: Self) -> Self {
        Self(std::array::from_fn(|word| self.0[word] | other.0[word]))
    }

    /// Every other byte, except the newline.
    pub fn negated(self) -> Self {
        Self(self.union(Self::of([b'\n'])).0.map(|word| !word))
    }

    pub fn with_both_cases(mut self) -> Self {
        // Both alphabets lie in the second word, 32 bits apart.
        const UPPER: u64 = ((1 << 26) - 1) << 1;
        let letters = (self.0[1] | self.0[1] >> 32) & UPPER;
        self.0[1] |= letters | letters << 32;
        self
    }

    /// Its member, if it has just one.
    pub fn only(self) -> Option<u8> {
        let mut members = self.members();
        members.next().filter(|_| members.next().is_none())
    }

    pub fn members(self) -> impl Iterator<Item = u8> {
        [0, 64, 128, 192].into_iter().zip(self.0).flat_map(|(base, mut word)| {
            std::iter::from_fn(move || {
                let bit = (word != 0).then(|| word.trailing_zeros() as u8)?;
                word &= word - 1;
                Some(base + bit)
            })
        })
    }
}
