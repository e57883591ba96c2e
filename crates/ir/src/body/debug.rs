//! Debug records: `#dbg_value` and its kin, or the calls of `llvm.dbg.*` that they replaced.
//!
//! A record precedes an instruction but is not one, and it is no use of its values, so passes
//! that ignore records still behave the same with and without debug information.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::compact::NewIds;
use super::{Block, Body, Inst, Value};
use crate::{Id, Md, Node};

id! {
    /// A debug record of one body.
    pub Record
}

keywords! {
    /// What a record says, by its name after `#dbg_` or `llvm.dbg.`.
    RecordKind {
        Declare = "declare", DeclareValue = "declare_value", Value = "value", Assign = "assign",
        Label = "label", Addr = "addr",
    }
}

/// The contents of a debug record.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct DebugRecord {
    /// What it says.
    pub kind: RecordKind,
    /// The values that locate the variable, and last for an assignment its address. An
    /// instruction that has been erased stands for poison.
    pub values: SmallVec<[Value; 1]>,
    /// Whether the values are written as a `!DIArgList`.
    pub is_list: bool,
    /// The variable or the label.
    pub variable: Md,
    /// How the variable follows from the values.
    pub expression: Md,
    /// For an assignment, its id and the expression of its address.
    pub assignment: Option<(Md, Md)>,
    /// The source location.
    pub location: Option<Node>,
}

impl DebugRecord {
    /// A record of a variable that one value locates.
    pub fn new(
        kind: RecordKind,
        value: Value,
        variable: Md,
        expression: Md,
        location: Option<Node>,
    ) -> Self {
        let values = [value].into();
        Self { kind, values, is_list: false, variable, expression, assignment: None, location }
    }
}

fn is_of_body(value: Value) -> bool {
    value.is_local() || value.as_block().is_some()
}

type RecordList = SmallVec<[Record; 4]>;

#[derive(Clone, Debug, Default)]
pub(super) struct Records {
    /// Each record, with the instruction that it precedes.
    all: Vec<(DebugRecord, Option<Inst>)>,
    before: FxHashMap<Inst, RecordList>,
    /// Those at the end of a block that has no terminator for the moment.
    stranded: FxHashMap<Block, RecordList>,
    /// The records that refer, or once referred, to each local value.
    mentions: FxHashMap<Value, RecordList>,
}

/// Debug records.
impl Body {
    /// Whether the body has ever had a debug record.
    #[inline]
    pub fn has_records(&self) -> bool {
        !self.debug.all.is_empty()
    }

    /// The records that precede an instruction, in order.
    #[inline]
    pub fn records_before(&self, inst: Inst) -> &[Record] {
        self.debug.before.get(&inst).map_or(&[], |records| records)
    }

    /// Every record, in order.
    pub fn all_records(&self) -> impl Iterator<Item = Record> {
        let insts = self.has_records().then(|| self.all_insts()).into_iter().flatten();
        insts.flat_map(|inst| self.records_before(inst)).copied()
    }

    /// The contents of a record.
    pub fn record(&self, record: Record) -> &DebugRecord {
        &self.debug.all[record.index()].0
    }

    /// The instruction that a record precedes, unless the record has been removed.
    pub fn record_anchor(&self, record: Record) -> Option<Inst> {
        self.debug.all[record.index()].1
    }

    /// The records that refer to a local value, oldest first.
    pub fn records_of(&self, value: impl Into<Value>) -> Vec<Record> {
        let value = value.into();
        let mut records = self.debug.mentions.get(&value).map_or(Vec::new(), |all| all.to_vec());
        records
            .retain(|&r| self.record_anchor(r).is_some() && self.record(r).values.contains(&value));
        records.sort_unstable();
        records.dedup();
        records
    }

    /// Adds a record right before an instruction, after the records that are there.
    pub fn add_record(&mut self, contents: DebugRecord, before: Inst) -> Record {
        let record = Record::from_index(self.debug.all.len());
        self.debug.all.push((contents, Some(before)));
        self.debug.before.entry(before).or_default().push(record);
        self.note_mentions(record);
        record
    }

    /// Replaces the contents of a record.
    pub fn set_record(&mut self, record: Record, contents: DebugRecord) {
        self.debug.all[record.index()].0 = contents;
        self.note_mentions(record);
    }

    /// Removes a record.
    pub fn remove_record(&mut self, record: Record) {
        let anchor = self.debug.all[record.index()].1.take();
        if let Some(records) = anchor.and_then(|anchor| self.debug.before.get_mut(&anchor)) {
            records.retain(|other| *other != record);
        }
    }

    /// Moves a record to before an instruction, ahead of the records that are there.
    pub fn move_record_to_front(&mut self, record: Record, before: Inst) {
        self.remove_record(record);
        self.prepend_records([record].into_iter().collect(), before);
    }

    /// The same for many, which keep the order that they have in `records`. It takes linear time.
    pub fn move_records_to_front(&mut self, records: &[Record], before: Inst) {
        let Records { all, before: lists, .. } = &mut self.debug;
        let mut anchors: Vec<Inst> =
            records.iter().filter_map(|it| all[it.index()].1.take()).collect();
        anchors.sort_unstable();
        anchors.dedup();
        for anchor in anchors {
            if let Some(list) = lists.get_mut(&anchor) {
                list.retain(|record| all[record.index()].1.is_some());
            }
        }
        if !records.is_empty() {
            self.prepend_records(records.into(), before);
        }
    }

    fn note_mentions(&mut self, record: Record) {
        for &value in self.debug.all[record.index()].0.values.iter().filter(|v| is_of_body(**v)) {
            self.debug.mentions.entry(value).or_default().push(record);
        }
    }

    /// Whether any record refers to a value, or stands by it.
    pub(super) fn is_known_to_records(&self, value: Value) -> bool {
        let Records { before, stranded, mentions, .. } = &self.debug;
        self.has_records()
            && (mentions.contains_key(&value)
                || value.as_inst().is_some_and(|inst| before.contains_key(&inst))
                || value.as_block().is_some_and(|block| stranded.contains_key(&block)))
    }

    pub(super) fn renumber_records(&mut self, ids: &NewIds) {
        let Records { all, before, stranded, mentions } = &mut self.debug;
        for (record, anchor) in all {
            record.values.iter_mut().for_each(|value| *value = ids.value(*value));
            *anchor = anchor.map(|anchor| ids.insts.of(anchor));
        }
        *before = before.drain().map(|(inst, list)| (ids.insts.of(inst), list)).collect();
        *stranded = stranded.drain().map(|(block, list)| (ids.blocks.of(block), list)).collect();
        *mentions = mentions.drain().map(|(value, list)| (ids.value(value), list)).collect();
    }

    pub(super) fn replace_in_records(&mut self, old: Value, new: Value) {
        for record in self.debug.mentions.remove(&old).unwrap_or_default() {
            let values = &mut self.debug.all[record.index()].0.values;
            values.iter_mut().filter(|value| **value == old).for_each(|value| *value = new);
            if is_of_body(new) {
                self.debug.mentions.entry(new).or_default().push(record);
            }
        }
    }

    #[inline]
    pub(super) fn move_records(&mut self, from: Inst, to: Inst) {
        if self.has_records()
            && let Some(records) = self.debug.before.remove(&from)
        {
            self.prepend_records(records, to);
        }
    }

    fn prepend_records(&mut self, records: RecordList, before: Inst) {
        for record in &records {
            self.debug.all[record.index()].1 = Some(before);
        }
        self.debug.before.entry(before).or_default().insert_from_slice(0, &records);
    }

    /// Keeps the records of a block's last instruction for whichever is appended next.
    pub(super) fn strand_records(&mut self, last: Inst) {
        let Some(records) = self.debug.before.remove(&last) else { return };
        for record in &records {
            self.debug.all[record.index()].1 = None;
        }
        let block = self.block_of(last);
        self.debug.stranded.entry(block).or_default().insert_from_slice(0, &records);
    }

    #[inline]
    pub(super) fn adopt_stranded_records(&mut self, block: Block, last: Inst) {
        if !self.debug.stranded.is_empty()
            && let Some(records) = self.debug.stranded.remove(&block)
        {
            self.prepend_records(records, last);
        }
    }
}
