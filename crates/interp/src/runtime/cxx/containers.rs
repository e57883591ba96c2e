//! What `std::list`, `std::map`, `std::set` and the unordered containers call.
//!
//! The headers never look at the balance of a tree, so it is kept as a treap. A node has its
//! priority in place of its colour, and the tree's header has 0.

use corolit_ir::Type;

use super::WORD;
use crate::machine::{Args, Machine};
use crate::seed::{mix, mix_text};
use crate::stop::{Result, Stop};
use crate::value::{Pointer, Val};

/// The links of a list's node, in words.
const NEXT: u64 = 0;
const PREVIOUS: u64 = 1;
/// Those of a tree's node. The header has the root, the first node and the last.
const PARENT: u64 = 1;
const LEFT: u64 = 2;
const RIGHT: u64 = 3;

fn opposite(side: u64) -> u64 {
    LEFT + RIGHT - side
}

impl Machine<'_> {
    pub(super) fn containers(&mut self, name: &str, args: Args) -> Result<Option<Val>> {
        if let Some(member) = name.strip_prefix("_ZNSt8__detail15_List_node_base") {
            return Ok(self.list(member, args)?.then_some(Val::VOID));
        } else if let Some(member) = name.strip_prefix("_ZNKSt8__detail20_Prime_rehash_policy") {
            return self.rehash_policy(member, args);
        }
        let is = |start: &str| name.starts_with(start);
        let pointer = match () {
            () if is("_ZSt18_Rb_tree_increment") => self.neighbour(args.pointer(0)?, RIGHT)?,
            () if is("_ZSt18_Rb_tree_decrement") => self.neighbour(args.pointer(0)?, LEFT)?,
            () if is("_ZSt28_Rb_tree_rebalance_for_erase") => {
                self.erase_node(args.pointer(0)?, args.pointer(1)?)?
            }
            () if is("_ZSt29_Rb_tree_insert_and_rebalance") => {
                let side = if args.number(0)? != 0 { LEFT } else { RIGHT };
                self.insert_node(args.pointer(1)?, side, args.pointer(2)?, args.pointer(3)?)?
            }
            () if is("_ZSt11_Hash_bytes") => {
                let bytes = self.memory.read_text(args.pointer(0)?, args.number(1)?, None)?;
                return Ok(Some(Val::int(mix_text(args.number(2)?, &bytes))));
            }
            // `std::allocator<char>`
            () if is("_ZNSaIcEC") || is("_ZNSaIcED") => Pointer::NULL,
            () if is("_ZNSaIcE8allocate") => return self.operator("_Znwm", Args(args.from(1))),
            () if is("_ZNSaIcE10deallocate") => return self.operator("_ZdlPv", Args(args.from(1))),
            _ => return Ok(None),
        };
        Ok(Some(pointer.into()))
    }

    /// Follows a link. It counts as a step, since a broken container may have no end.
    fn link(&mut self, node: Pointer, which: u64) -> Result<Pointer> {
        self.steps += 1;
        if self.steps > self.limits.max_steps {
            return Err(Stop::OutOfSteps);
        }
        self.field(node, which)
    }

    fn chain(&mut self, first: Pointer, second: Pointer) -> Result {
        self.set_field(first, NEXT, second)?;
        self.set_field(second, PREVIOUS, first)
    }

    /// Returns whether there is such a member function.
    fn list(&mut self, member: &str, args: Args) -> Result<bool> {
        let this = args.pointer(0)?;
        let (before, after) = match member {
            "7_M_hookEPS0_" => (self.link(args.pointer(1)?, PREVIOUS)?, args.pointer(1)?),
            _ => (self.link(this, PREVIOUS)?, self.link(this, NEXT)?),
        };
        match member {
            "7_M_hookEPS0_" => self.chain(before, this).and_then(|()| self.chain(this, after))?,
            "9_M_unhookEv" => self.chain(before, after)?,
            "11_M_transferEPS0_S1_" => self.transfer(this, args.pointer(1)?, args.pointer(2)?)?,
            "4swapERS0_S1_" => {
                let (other, spare) = (args.pointer(1)?, self.allocate_zeroed(2 * WORD)?);
                self.chain(spare, spare)?;
                for (to, from) in [(spare, this), (this, other), (other, spare)] {
                    let first = self.link(from, NEXT)?;
                    self.transfer(to, first, from)?;
                }
                self.release(spare.origin);
            }
            "10_M_reverseEv" => {
                let (mut node, mut next) = (this, after);
                while next != this {
                    let onward = self.link(next, NEXT)?;
                    self.chain(next, node)?;
                    (node, next) = (next, onward);
                }
                self.chain(this, node)?;
            }
            _ => return Ok(false),
        }
        Ok(true)
    }

    /// Moves the nodes from `first` up to `end` in front of `place`.
    fn transfer(&mut self, place: Pointer, first: Pointer, end: Pointer) -> Result {
        if place == end || first == end {
            return Ok(());
        }
        let (left_behind, last) = (self.link(first, PREVIOUS)?, self.link(end, PREVIOUS)?);
        self.chain(left_behind, end)?;
        let before = self.link(place, PREVIOUS)?;
        self.chain(before, first)?;
        self.chain(last, place)
    }

    fn priority(&mut self, node: Pointer) -> Result<u64> {
        if node.is_null() { Ok(0) } else { self.number_at(node, Type::I32) }
    }

    /// The next node in order, to one side. The header stands past both ends.
    fn neighbour(&mut self, mut node: Pointer, side: u64) -> Result<Pointer> {
        let mut below = self.link(node, side)?;
        if self.priority(node)? == 0 {
            return self.link(node, opposite(side));
        } else if !below.is_null() {
            while !below.is_null() {
                node = below;
                below = self.link(node, opposite(side))?;
            }
            return Ok(node);
        }
        loop {
            let parent = self.link(node, PARENT)?;
            if self.priority(parent)? == 0 || self.link(parent, side)? != node {
                return Ok(parent);
            }
            node = parent;
        }
    }

    /// The link of `parent` that leads to `node`.
    fn side_of(&mut self, parent: Pointer, node: Pointer) -> Result<u64> {
        Ok(match () {
            () if self.priority(parent)? == 0 => PARENT,
            () if self.link(parent, LEFT)? == node => LEFT,
            () => RIGHT,
        })
    }

    fn attach(&mut self, parent: Pointer, side: u64, child: Pointer) -> Result {
        self.set_field(parent, side, child)?;
        if child.is_null() { Ok(()) } else { self.set_field(child, PARENT, parent) }
    }

    /// Makes a node the parent of its parent, and keeps the order.
    fn rotate_up(&mut self, node: Pointer) -> Result {
        let parent = self.link(node, PARENT)?;
        let above = self.link(parent, PARENT)?;
        let (side, side_above) = (self.side_of(parent, node)?, self.side_of(above, parent)?);
        let inner = self.link(node, opposite(side))?;
        self.attach(parent, side, inner)?;
        self.attach(node, opposite(side), parent)?;
        self.attach(above, side_above, node)
    }

    fn insert_node(
        &mut self,
        node: Pointer,
        side: u64,
        parent: Pointer,
        header: Pointer,
    ) -> Result<Pointer> {
        self.runtime.tree_nodes += 1;
        let priority = mix(0, self.runtime.tree_nodes) % (1 << 30) + 1;
        self.set_number(node, Type::I32, priority)?;
        for side in [LEFT, RIGHT] {
            self.set_field(node, side, Pointer::NULL)?;
            if parent == header {
                self.set_field(header, side, node)?;
            }
        }
        if self.link(header, side)? == parent {
            self.set_field(header, side, node)?;
        }
        self.attach(parent, if parent == header { PARENT } else { side }, node)?;
        loop {
            let parent = self.link(node, PARENT)?;
            if parent == header || self.priority(parent)? >= priority {
                return Ok(node);
            }
            self.rotate_up(node)?;
        }
    }

    fn erase_node(&mut self, node: Pointer, header: Pointer) -> Result<Pointer> {
        for side in [LEFT, RIGHT] {
            if self.link(header, side)? == node {
                let heir = self.neighbour(node, opposite(side))?;
                self.set_field(header, side, heir)?;
            }
        }
        loop {
            let (left, right) = (self.link(node, LEFT)?, self.link(node, RIGHT)?);
            let child = if self.priority(left)? > self.priority(right)? { left } else { right };
            if child.is_null() {
                break;
            }
            self.rotate_up(child)?;
        }
        let parent = self.link(node, PARENT)?;
        let side = self.side_of(parent, node)?;
        self.attach(parent, side, Pointer::NULL).map(|()| node)
    }

    /// Keeps to a load factor of 1. Any count of buckets will do.
    fn rehash_policy(&mut self, member: &str, args: Args) -> Result<Option<Val>> {
        let buckets = args.number(1)?;
        Ok(Some(match member {
            "11_M_next_bktEm" => Val::int(buckets | 1),
            "14_M_need_rehashEmmm" => {
                let wanted = args.number(2)?.saturating_add(args.number(3)?);
                Val::from_iter([(wanted > buckets).into(), Val::int(wanted.saturating_mul(2) | 1)])
            }
            _ => return Ok(None),
        }))
    }
}
