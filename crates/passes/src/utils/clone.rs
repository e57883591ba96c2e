//! Copies instructions and blocks, within a body or from another. It does the job of LLVM's
//! `CloneBasicBlock` and `RemapInstruction`.
//!
//! A copy is made without operands, since it may use what is copied later. [`Cloner::connect`]
//! then gives every copy its operands at once.

use corolit_ir::{Attachments, Block, Body, Id, Inst, Op, Place, Value};
use smallvec::SmallVec;

type Operands = SmallVec<[Value; 8]>;

#[derive(Clone, Copy)]
pub(crate) struct Copied {
    pub original: Inst,
    pub copy: Inst,
}

#[derive(Clone)]
pub(crate) struct Cloner<'a> {
    /// `None` when the copies go in the body of the originals.
    source: Option<&'a Body>,
    values: PagedMap<Value>,
    blocks: PagedMap<Block>,
    copies: Vec<Copied>,
}

impl<'a> Cloner<'a> {
    pub fn from_body(source: &'a Body) -> Self {
        Self { source: Some(source), ..Self::in_place() }
    }

    pub fn in_place() -> Self {
        let (values, blocks) = (PagedMap(Vec::new()), PagedMap(Vec::new()));
        Self { source: None, values, blocks, copies: Vec::new() }
    }

    pub fn reserve(&mut self, insts: usize) {
        self.copies.reserve(insts);
    }

    /// Makes the copies use `value` in place of an instruction.
    pub fn map_inst(&mut self, original: Inst, value: impl Into<Value>) {
        self.values.insert(original, value.into());
    }

    /// Makes the copies use `block` in place of another.
    pub fn map_block(&mut self, original: Block, block: Block) {
        self.blocks.insert(original, block);
    }

    /// What stands for an instruction: its copy, or what it was mapped to.
    pub fn value_of(&self, original: Inst) -> Option<Value> {
        self.values.get(original)
    }

    pub fn block_of(&self, original: Block) -> Option<Block> {
        self.blocks.get(original)
    }

    /// What stands for any value, if something does.
    pub fn lookup(&self, original: Value) -> Option<Value> {
        match original {
            Value::Inst(inst) => self.value_of(inst),
            Value::Block(block) => self.block_of(block).map(Value::Block),
            _ => None,
        }
    }

    /// Every copy so far, in the order in which they were made.
    pub fn copies(&self) -> &[Copied] {
        &self.copies
    }

    /// Puts a copy of an instruction in `target`. It has no name and no operands yet.
    pub fn copy_inst(&mut self, target: &mut Body, original: Inst, place: Place) -> Inst {
        let copy = match self.source {
            Some(source) => target.create_like(source, original, &[]),
            None => target.duplicate(original),
        };
        target.place(copy, place);
        self.map_inst(original, copy);
        self.copies.push(Copied { original, copy });
        copy
    }

    /// Gives the copies their operands.
    ///
    /// Branches and phis lose the edges of the source for which `keeps_edge(from, to)` fails, and
    /// phis also those from blocks that nothing stands for.
    /// `unmapped` says what stands for an operand that was neither copied nor mapped. The error is
    /// an instruction with an operand for which nothing does.
    pub fn connect(
        &mut self,
        target: &mut Body,
        keeps_edge: impl Fn(Block, Block) -> bool,
        mut unmapped: impl FnMut(&mut Self, &mut Body, Value) -> Option<Value>,
    ) -> Result<(), Inst> {
        for index in 0..self.copies.len() {
            let Copied { original, copy } = self.copies[index];
            let source = self.source.unwrap_or(target);
            let mut operands = Operands::from_slice(source.operands(original));
            match source.op(original) {
                Op::Phi => {
                    let is_kept = |from, to| self.block_of(from).is_some() && keeps_edge(from, to);
                    operands = kept_entries(source, original, is_kept);
                }
                Op::Br | Op::Switch => {
                    if let Some((op, kept)) = pruned_branch(source, original, &keeps_edge) {
                        operands = kept;
                        target.set_op(copy, op);
                        // The branch weights were for the edges as they were.
                        target.set_attachments(copy, Attachments::EMPTY);
                    }
                }
                _ => {}
            }
            for operand in &mut operands {
                *operand = match self.lookup(*operand) {
                    Some(mapped) => mapped,
                    None => unmapped(self, target, *operand).ok_or(original)?,
                };
            }
            target.set_operands(copy, &operands);
        }
        Ok(())
    }
}

fn kept_entries(body: &Body, phi: Inst, keeps_edge: impl Fn(Block, Block) -> bool) -> Operands {
    let kept = body.incoming(phi).filter(|&(_, from)| keeps_edge(from, body.block_of(phi)));
    kept.flat_map(|(value, from)| [value, from.into()]).collect()
}

/// What is left of a `br` or a `switch`, if it loses an edge.
fn pruned_branch(
    body: &Body,
    branch: Inst,
    keeps_edge: impl Fn(Block, Block) -> bool,
) -> Option<(Op, Operands)> {
    let block = body.block_of(branch);
    if body.successors(block).all(|to| keeps_edge(block, to)) {
        return None;
    }
    let mut kept = body.successors(block).filter(|&to| keeps_edge(block, to));
    let Some(first) = kept.next() else { return Some((Op::Unreachable, Operands::new())) };
    if kept.next().is_none() {
        return Some((Op::Br, Operands::from_slice(&[first.into()])));
    }
    // The first edge that is left becomes the default, if it was not.
    let &[condition, default, ..] = body.operands(branch) else { return None };
    let keeps_default = default.as_block().is_some_and(|to| keeps_edge(block, to));
    let cases = body.cases(branch).filter(|&(_, to)| keeps_edge(block, to));
    let mut operands = Operands::from_slice(&[condition, first.into()]);
    for (value, to) in cases.skip(usize::from(!keeps_default)) {
        operands.extend([value.into(), to.into()]);
    }
    Some((Op::Switch, operands))
}

/// A map over ids that is as fast as a vector, and small when few ids are in it. A coroutine with a
/// continuation for each of thousands of suspends is cloned thousands of times, a little each time.
#[derive(Clone)]
struct PagedMap<V>(Vec<Option<Box<[Option<V>; PAGE]>>>);

const PAGE: usize = 128;

impl<V: Copy> PagedMap<V> {
    fn get(&self, key: impl Id) -> Option<V> {
        self.0.get(key.index() / PAGE)?.as_ref()?[key.index() % PAGE]
    }

    fn insert(&mut self, key: impl Id, value: V) {
        let page = key.index() / PAGE;
        if page >= self.0.len() {
            self.0.resize_with(page + 1, || None);
        }
        let page = self.0[page].get_or_insert_with(|| Box::new([None; PAGE]));
        page[key.index() % PAGE] = Some(value);
    }
}
