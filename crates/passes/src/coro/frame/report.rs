//! A frame's layout as data for users, and as the table of `--explain-frame`.

use std::fmt;

use corolit_ir::{Body, Global, Module};

use super::plan::FramePlan;

/// The frame of one coroutine. It is displayed as a table.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct FrameReport {
    /// The coroutine's name, without the `@`.
    pub function: String,
    /// The frame's type, as in `%f.Frame`.
    pub type_name: String,
    /// In bytes.
    pub size: u64,
    /// In bytes.
    pub align: u64,
    /// By rising offset. Those that are never live together may overlap.
    pub fields: Vec<FieldReport>,
}

/// One thing that lives in a frame.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct FieldReport {
    /// In bytes.
    pub offset: u64,
    /// In bytes.
    pub size: u64,
    /// The local or the value, as in `%total`. `None` for what the ABI itself keeps.
    pub value: Option<String>,
    /// The numbers of the suspends that it crosses, in order.
    pub suspends: Vec<usize>,
    /// Why it is in the frame.
    pub reason: &'static str,
}

impl FrameReport {
    pub(in crate::coro) fn of(
        module: &Module,
        function: Global,
        body: &Body,
        plan: &FramePlan,
    ) -> Self {
        let mut fields = Vec::new();
        for (field, &offset) in plan.fields.iter().zip(&plan.offsets) {
            fields.push(FieldReport {
                offset,
                size: field.size,
                value: field.contents.value().map(|value| module.display_value(body, value)),
                suspends: field.suspends.clone(),
                reason: field.contents.why(),
            });
        }
        fields.sort_by_key(|field| field.offset);
        Self {
            function: String::from_utf8_lossy(module.global_name(function)).into_owned(),
            type_name: module.display_type(plan.ty),
            size: plan.size,
            align: plan.align.bytes(),
            fields,
        }
    }
}

impl fmt::Display for FrameReport {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "{}: {} bytes, aligned to {}", self.type_name, self.size, self.align)?;
        writeln!(f, "{:>8} {:>6}  {:<24} {:<16} why", "offset", "size", "what", "across suspends")?;
        for FieldReport { offset, size, value, suspends, reason } in &self.fields {
            let what = value.as_deref().unwrap_or("-");
            writeln!(f, "{offset:>8} {size:>6}  {what:<24} {:<16} {reason}", as_runs(suspends))?;
        }
        Ok(())
    }
}

/// `0-2,5`, or `-` for none.
fn as_runs(numbers: &[usize]) -> String {
    if numbers.is_empty() {
        return "-".to_owned();
    }
    let runs = numbers.chunk_by(|a, b| a + 1 == *b).map(|run| match run {
        [first, .., last] => format!("{first}-{last}"),
        _ => run[0].to_string(),
    });
    runs.collect::<Vec<_>>().join(",")
}
