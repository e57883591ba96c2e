//! What the outside world can observe, and when one observation may stand for another.
//!
//! Whatever the source leaves open, such as an undefined bit or the address of a local, the result
//! may settle in any way.

use std::fmt::{self, Display, Formatter};

use crate::value::Byte;

/// An object that is the same one in both runs.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Name {
    Global(Vec<u8>),
    Foreign(u64),
}

/// One scalar, as it is observed.
#[derive(Clone, Debug)]
pub enum Seen {
    Anything,
    Number {
        bits: u128,
        undefined: u128,
    },
    /// With the bytes behind it.
    Pointer {
        to: Option<(Name, u64)>,
        bytes: Vec<Byte>,
    },
}

#[derive(Clone, Debug)]
pub struct Event {
    /// Such as `calls @print` or `returns`.
    pub what: String,
    pub values: Vec<Seen>,
    /// The bytes that the callee fills in: which value points at them, and how far behind.
    pub fills: Vec<(usize, u64)>,
    pub unwinds: bool,
    /// The functions that the callee learns of: which value leads to each, and through the pointers
    /// at which offsets.
    pub callbacks: Vec<(usize, Vec<u64>)>,
    /// Whether undefined behaviour that comes later may excuse it, as it is sure to lead there.
    pub is_excusable: bool,
}

impl Seen {
    fn allows(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Anything, _) => true,
            (Self::Number { bits, undefined }, Self::Number { bits: b, undefined: u }) => {
                (bits ^ b | u) & !undefined == 0
            }
            (Self::Pointer { to, bytes }, Self::Pointer { to: other_to, bytes: others }) => {
                let allows = |(index, byte): (usize, &Byte)| {
                    let other = others.get(index).unwrap_or(&Byte::UNDEFINED);
                    (byte.bits ^ other.bits | other.undefined) & !byte.undefined == 0
                };
                (to.is_none() || to == other_to) && bytes.iter().enumerate().all(allows)
            }
            _ => false,
        }
    }
}

impl Event {
    pub fn allows(&self, other: &Self) -> bool {
        self.what == other.what
            && self.values.len() == other.values.len()
            && self.values.iter().zip(&other.values).all(|(own, other)| own.allows(other))
    }
}

impl Display for Seen {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let (to, bytes) = match self {
            Self::Anything => return f.write_str("_"),
            Self::Number { bits, undefined: 0 } => return write!(f, "{bits}"),
            Self::Number { .. } => return f.write_str("undef"),
            Self::Pointer { to, bytes } => (to, bytes),
        };
        match to {
            Some((Name::Global(name), _)) => write!(f, "@{}", name.escape_ascii())?,
            Some((Name::Foreign(label), _)) => write!(f, "outside#{:03x}", label & 0xfff)?,
            None => f.write_str("ptr")?,
        }
        if let Some((_, offset @ 1..)) = to {
            write!(f, "{:+}", *offset as i64)?;
        }
        let Some(last) = bytes.iter().rposition(|byte| byte.undefined != 0xff) else {
            return Ok(());
        };
        let show =
            |b: &Byte| if b.undefined == 0 { format!("{:02x}", b.bits) } else { "??".into() };
        write!(f, " -> [{}]", bytes[..=last].iter().map(show).collect::<Vec<_>>().join(" "))
    }
}

impl Display for Event {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        f.write_str(&self.what)?;
        if !self.values.is_empty() {
            let values: Vec<String> = self.values.iter().map(Seen::to_string).collect();
            write!(f, " ({})", values.join(", "))?;
        }
        f.write_str(if self.unwinds { ", which throws" } else { "" })
    }
}
