//! Squeezes what has been erased out of a body's arenas.
//!
//! What stays keeps its order: of ids, of blocks and instructions, and of uses. So no pass can tell
//! a compacted body from the original.

use super::operands::Slot;
use super::{Block, Body, Inst, Local, Value};
use crate::Id;

/// The new id of each thing that stays, by its old index.
pub(super) struct Renumbering<K>(Vec<Option<K>>);

impl<K: Id> Renumbering<K> {
    fn new(count: usize, stays: impl Fn(K) -> bool) -> Self {
        let mut ids = (0..).map(K::from_index);
        Self((0..count).map(|old| stays(K::from_index(old)).then(|| ids.next())?).collect())
    }

    pub fn of(&self, old: K) -> K {
        self.0[old.index()].expect("what is referred to stays")
    }

    /// Drops the items that do not stay, and the room that they took.
    fn filter<T: Clone>(&self, items: &mut Vec<T>) {
        let mut kept = Vec::with_capacity(self.0.iter().flatten().count());
        kept.extend(items.iter().zip(&self.0).filter_map(|(item, new)| new.map(|_| item.clone())));
        *items = kept;
    }
}

pub(super) struct NewIds {
    pub insts: Renumbering<Inst>,
    pub blocks: Renumbering<Block>,
}

impl NewIds {
    pub fn value(&self, old: Value) -> Value {
        match old {
            Value::Inst(inst) => self.insts.of(inst).into(),
            Value::Block(block) => self.blocks.of(block).into(),
            other => other,
        }
    }
}

/// Compacting.
impl Body {
    /// Gives back the room of erased instructions and blocks. Every [`Inst`] and [`Block`] from
    /// before the call is void after it.
    pub fn compact(&mut self) {
        let is_needed = |value: Value| {
            self.is_used(value) || !self.name(value).is_empty() || self.is_known_to_records(value)
        };
        let ids = NewIds {
            insts: Renumbering::new(self.insts.len(), |inst| {
                self.contains(inst) || !self.operands(inst).is_empty() || is_needed(inst.into())
            }),
            blocks: Renumbering::new(self.blocks.len(), |block| {
                self.contains_block(block)
                    || self.first_inst(block).is_some()
                    || self.is_address_taken(block)
                    || is_needed(block.into())
            }),
        };
        ids.insts.filter(&mut self.insts);
        ids.blocks.filter(&mut self.blocks);
        self.addressed.iter_mut().for_each(|(_, block)| *block = ids.blocks.of(*block));
        self.renumber_order(&ids);
        self.renumber_records(&ids);

        let slots: Vec<Option<Slot>> = self.compact_operands(&ids);
        let old_names = self.names.take_text();
        let args = self.args.iter_mut().map(|(_, local)| local);
        let blocks = self.blocks.iter_mut().map(|block| &mut block.local);
        let insts = self.insts.iter_mut().map(|inst| &mut inst.local);
        for Local { name, first_use } in args.chain(blocks).chain(insts) {
            *first_use = first_use.and_then(|slot| slots[slot.index()]);
            *name = self.names.append(name.within(&old_names));
        }
        self.names.shrink_to_fit();
    }
}

#[cfg(test)]
mod tests {
    use crate::{Module, ReadOptions};

    const TEXT: &str = "
        define i8 @f(i8 %x, i1 %c) {
        entry:
          %dead = add i8 %x, 1
          %described = add i8 %x, 2
            #dbg_value(i8 %described, !0, !DIExpression(), !0)
          br i1 %c, label %right, label %left
        gone:
          br label %join
        left:
          br label %join
        right:
          %0 = mul i8 %x, %x
          br label %join
        join:
          %y = phi i8 [ 0, %gone ], [ %x, %left ], [ %0, %right ]
          ret i8 %y
        }
        @address = global ptr blockaddress(@f, %right)
        !0 = !{}";

    #[test]
    fn only_the_room_changes() {
        let mut module = Module::read(TEXT.as_bytes(), &ReadOptions::default()).unwrap();
        let function = module.find_global("f").unwrap();
        module.edit_body(function, |module, body| {
            let doomed: Vec<_> = body.all_insts().take(2).collect();
            doomed.into_iter().for_each(|inst| body.erase(inst));
            body.remove_unreachable_blocks(module);
        });
        let before = module.to_string();
        module.edit_body(function, |_, body| {
            body.compact();
            // A record still asks `%described` for its type.
            assert_eq!((body.inst_capacity(), body.block_capacity()), (7, 4));
        });
        module.verify().unwrap();
        assert_eq!(module.to_string(), before);
    }
}
