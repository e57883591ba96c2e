//! The tables of `-time-passes` and `-stats`.

use std::fmt::Write;
use std::time::Duration;

use indexmap::IndexMap;

use crate::Statistic;
use crate::pipeline::pass::PassInfo;

const WIDTH: usize = 79;

/// The wall time and the number of runs of each pass, by its two names.
#[derive(Default)]
pub(super) struct Times(IndexMap<(&'static str, &'static str), (Duration, usize)>);

impl Times {
    pub fn add(&mut self, pass: &PassInfo, time: Duration) {
        let (total, runs) = self.0.entry((pass.class_name, pass.name)).or_default();
        *total += time;
        *runs += 1;
    }

    /// The slowest pass comes first.
    pub fn report(mut self) -> String {
        self.0.sort_by(|_, a, _, b| b.0.cmp(&a.0));
        let total = self.0.values().map(|(time, _)| time.as_secs_f64()).sum::<f64>();
        let mut text = heading("Pass execution timing report");
        let _ = writeln!(text, "  Total Execution Time: {total:.4} seconds (wall clock)\n");
        let _ = writeln!(text, "   ---Wall Time---  --Runs--  --- Name ---");
        for ((class_name, name), (time, runs)) in &self.0 {
            let seconds = time.as_secs_f64();
            let share = 100.0 * seconds / total.max(f64::MIN_POSITIVE);
            let _ = writeln!(text, "{seconds:9.4} ({share:5.1}%)  {runs:8}  {class_name} ({name})");
        }
        let runs: usize = self.0.values().map(|(_, runs)| runs).sum();
        let _ = writeln!(text, "{total:9.4} (100.0%)  {runs:8}  Total");
        text
    }
}

pub(crate) fn statistics_report(statistics: &[Statistic]) -> String {
    let digits = statistics.iter().map(|it| it.count.to_string().len()).max().unwrap_or(0);
    let letters = statistics.iter().map(|it| it.pass.len()).max().unwrap_or(0);
    let mut text = heading("... Statistics Collected ...") + "\n";
    for Statistic { pass, what, count } in statistics {
        let _ = writeln!(text, "{count:digits$} {pass:letters$} - {what}");
    }
    text
}

fn heading(title: &str) -> String {
    let rule = format!("==={}===", "-".repeat(WIDTH - 6));
    format!("{rule}\n{}\n{rule}\n", format!("{title:^WIDTH$}").trim_end())
}
