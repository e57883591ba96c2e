//! The parts that `split-file` cuts out of a test. They are the input of its commands.

use std::ops::Range;

use corolit_shell::tools::split_file::part_name;

/// The lines of each part, from its separator on. A test that never calls `split-file` has none.
pub fn parts(text: &str) -> Vec<Range<usize>> {
    if !text.contains("split-file") {
        return Vec::new();
    }
    let lines = text.lines().enumerate();
    let separators = lines.filter(|(_, line)| part_name(line.as_bytes()).is_some());
    let mut bounds: Vec<usize> = separators.map(|(index, _)| index).collect();
    bounds.push(text.lines().count());
    bounds.windows(2).map(|pair| pair[0]..pair[1]).collect()
}

/// How many lines come before the first part.
pub fn preamble_length(text: &str) -> usize {
    parts(text).first().map_or_else(|| text.lines().count(), |part| part.start)
}
