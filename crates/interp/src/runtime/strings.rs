//! `<string.h>`

use crate::machine::{Args, Machine};
use crate::stop::Result;
use crate::value::{Pointer, Val};

impl Machine<'_> {
    pub(super) fn string(&mut self, at: Pointer) -> Result<Vec<u8>> {
        self.memory.read_text(at, u64::MAX, Some(0))
    }

    pub(super) fn strings(&mut self, name: &str, args: Args) -> Result<Option<Val>> {
        let end = name.starts_with("str").then_some(0);
        Ok(Some(match name {
            "memcpy" | "memmove" | "memset" => {
                self.move_bytes(name, args)?;
                args.value(0)?.clone()
            }
            "strlen" => Val::int(self.string(args.pointer(0)?)?.len() as u64),
            "strnlen" => {
                Val::int(self.memory.read_text(args.pointer(0)?, args.number(1)?, end)?.len() as u64)
            }
            "strstr" => {
                let (start, wanted) = (args.pointer(0)?, self.string(args.pointer(1)?)?);
                let found = memchr::memmem::find(&self.string(start)?, &wanted);
                found.map_or(Pointer::NULL, |index| start.offset(index as u64)).into()
            }
            "strcmp" | "strncmp" | "memcmp" | "bcmp" => {
                let limit = if name == "strcmp" { u64::MAX } else { args.number(2)? };
                let left = self.memory.read_text(args.pointer(0)?, limit, end)?;
                let right = self.memory.read_text(args.pointer(1)?, limit, end)?;
                Val::int(left.cmp(&right) as i128 as u128)
            }
            "strcpy" | "strcat" | "strncpy" => {
                let to = args.pointer(0)?;
                let kept = if name == "strcat" { self.string(to)?.len() } else { 0 };
                let limit = if name == "strncpy" { Some(args.number(2)?) } else { None };
                let mut text = self.memory.read_text(args.pointer(1)?, limit.unwrap_or(!0), end)?;
                let size = limit.unwrap_or(text.len() as u64 + 1);
                self.memory.check_room(size)?;
                text.resize(size as usize, 0);
                self.memory.write_text(to.offset(kept as u64), &text)?;
                to.into()
            }
            "strchr" | "strrchr" | "memchr" => {
                let (start, wanted) = (args.pointer(0)?, args.number(1)? as u8);
                let found = if name == "memchr" {
                    let size = args.number(2)?;
                    let before = self.memory.read_text(start, size, Some(wanted))?.len();
                    Some(before).filter(|&before| (before as u64) < size)
                } else {
                    let text = [self.string(start)?, vec![0]].concat();
                    let mut places = (0..text.len()).filter(|&index| text[index] == wanted);
                    if name == "strchr" { places.next() } else { places.next_back() }
                };
                found.map_or(Pointer::NULL, |index| start.offset(index as u64)).into()
            }
            _ => return Ok(None),
        }))
    }
}
