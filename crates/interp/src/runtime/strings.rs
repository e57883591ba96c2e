//! `<string.h>`

use crate::machine::{Args, Machine};
use crate::stop::Result;
use crate::value::{Origin, Pointer, Scalar, Val};

impl Machine<'_> {
    pub(super) fn string(&mut self, at: Pointer) -> Result<Vec<u8>> {
        self.memory.read_text(at, u64::MAX, Some(0))
    }

    pub(super) fn strings(&mut self, name: &str, args: Args) -> Result<Option<Val>> {
        Ok(Some(match name {
            "memcpy" | "memmove" | "memset" => {
                self.move_bytes(name, args)?;
                args.value(0)?.clone()
            }
            "mempcpy" => {
                self.move_bytes("memcpy", args)?;
                args.pointer(0)?.offset(args.number(2)?).into()
            }
            "strlen" | "strnlen" => {
                let limit = if name == "strlen" { u64::MAX } else { args.number(1)? };
                Val::int(self.memory.read_text(args.pointer(0)?, limit, Some(0))?.len() as u64)
            }
            "strspn" | "strcspn" => {
                Val::int(self.span(args.pointer(0)?, args.pointer(1)?, name == "strspn")?)
            }
            "strcmp" | "strncmp" | "strcasecmp" | "strncasecmp" | "memcmp" | "bcmp" => {
                let bits = self.compare_texts(name, args)? as i128 as u128;
                Scalar { origin: Origin::SIGN, ..Scalar::known(bits) }.into()
            }
            "strcpy" | "strncpy" | "stpcpy" | "strcat" | "strncat" => {
                self.copy_text(name, args)?.into()
            }
            "strstr" | "strpbrk" | "strchr" | "strrchr" | "memchr" | "memrchr" => {
                let start = args.pointer(0)?;
                self.search(name, args)?.map_or(Pointer::NULL, |at| start.offset(at as u64)).into()
            }
            "strtok" | "strtok_r" => {
                let rest = match name {
                    "strtok" => {
                        self.variable("*strtok".into(), self.pointer_size, |_, _| Ok(()))?
                    }
                    _ => args.pointer(2)?,
                };
                self.next_token(args.pointer(0)?, args.pointer(1)?, rest)?.into()
            }
            _ => return Ok(None),
        }))
    }

    /// How many bytes at the start of a string are in a set, or how many are not.
    fn span(&mut self, text: Pointer, set: Pointer, is_within: bool) -> Result<u64> {
        let (text, set) = (self.string(text)?, self.string(set)?);
        Ok(text.iter().take_while(|byte| set.contains(byte) == is_within).count() as u64)
    }

    fn compare_texts(&mut self, name: &str, args: Args) -> Result<std::cmp::Ordering> {
        let limit =
            if matches!(name, "strcmp" | "strcasecmp") { u64::MAX } else { args.number(2)? };
        let mut side = |index| -> Result<_> {
            let end = name.starts_with("str").then_some(0);
            let text = self.memory.read_text(args.pointer(index)?, limit, end)?;
            Ok(if name.contains("case") { text.to_ascii_lowercase() } else { text })
        };
        Ok(side(0)?.cmp(&side(1)?))
    }

    fn copy_text(&mut self, name: &str, args: Args) -> Result<Pointer> {
        let to = args.pointer(0)?;
        let kept = if name.ends_with("cat") { self.string(to)?.len() as u64 } else { 0 };
        let limit = if name.starts_with("strn") { args.number(2)? } else { u64::MAX };
        let mut text = self.memory.read_text(args.pointer(1)?, limit, Some(0))?;
        let len = text.len() as u64;
        let size = if name == "strncpy" { limit } else { len + 1 };
        self.memory.check_room(size)?;
        text.resize(size as usize, 0);
        self.memory.write_text(to.offset(kept), &text)?;
        Ok(if name == "stpcpy" { to.offset(len) } else { to })
    }

    /// The offset at which the function with this name finds what it looks for.
    fn search(&mut self, name: &str, args: Args) -> Result<Option<usize>> {
        let (start, byte) = (args.pointer(0)?, args.number(1)? as u8);
        Ok(match name {
            "strstr" => memchr::memmem::find(&self.string(start)?, &self.string(args.pointer(1)?)?),
            "strpbrk" => {
                let set = self.string(args.pointer(1)?)?;
                self.string(start)?.iter().position(|byte| set.contains(byte))
            }
            "strchr" => memchr::memchr(byte, &[self.string(start)?, vec![0]].concat()),
            "strrchr" => memchr::memrchr(byte, &[self.string(start)?, vec![0]].concat()),
            "memrchr" => {
                memchr::memrchr(byte, &self.memory.read_text(start, args.number(2)?, None)?)
            }
            // It reads no further than the first match.
            _ => {
                let size = args.number(2)?;
                let before = self.memory.read_text(start, size, Some(byte))?.len();
                Some(before).filter(|&before| (before as u64) < size)
            }
        })
    }

    /// `rest` holds where to go on when `text` is null.
    fn next_token(&mut self, text: Pointer, set: Pointer, rest: Pointer) -> Result<Pointer> {
        let text = if text.is_null() { self.load_pointer(rest)? } else { text };
        let token = text.offset(self.span(text, set, true)?);
        let end = token.offset(self.span(token, set, false)?);
        let is_last = self.memory.read_text(end, 1, Some(0))?.is_empty();
        if !is_last {
            self.memory.write_text(end, &[0])?;
        }
        self.store_pointer(rest, end.offset((!is_last).into()))?;
        Ok(if token == end { Pointer::NULL } else { token })
    }
}
