//! Sums up the runs and the proofs of one result.

use std::fmt::Write;

use corolit_ir::Global;
use corolit_tool::Status;
use rustc_hash::FxHashMap;

use super::judge::{Coverage, Judgement, Verdict};
use super::proofs::Proof;
use super::{DIFFERENT, SAME, UNDECIDED};
use crate::program::Program;

pub struct Report<'a> {
    pub source: &'a Program<'a>,
    /// The file or the pipeline that is judged.
    pub subject: &'a str,
    /// The command that judges it again.
    pub command: &'a str,
    pub judgement: Judgement,
    pub proofs: Vec<(Global, Proof)>,
    /// Whether anything short of a proof is undecided.
    pub demands_proof: bool,
}

impl Report<'_> {
    pub fn render(&self) -> (Status, String) {
        let (status, verdict) = self.verdict();
        let mut text = format!("{}: {}: {}\n", self.source.name, self.subject, indent(&verdict));
        let coverage: FxHashMap<Global, &Coverage> =
            self.judgement.coroutines.iter().map(|(function, it)| (*function, it)).collect();
        for (function, proof) in &self.proofs {
            let name = self.source.module.display_global(*function);
            let _ = match (proof, coverage.get(function)) {
                (Proof::Complete, Some(_)) => writeln!(text, "{name}: proved"),
                (Proof::Needless, Some(Coverage::NotJudged(_))) => {
                    writeln!(
                        text,
                        "{name}: not judged (nothing uses it, and the result does not have it)"
                    )
                }
                (_, Some(coverage)) => writeln!(text, "{name}: {coverage}"),
                (Proof::Stopped(_), None) if self.demands_proof => {
                    writeln!(text, "{name}: not proved")
                }
                (_, None) => Ok(()),
            };
            if let (Proof::Stopped(obstacle), true) = (proof, self.demands_proof) {
                let _ = writeln!(text, "  the proof stops: {}", indent(obstacle));
            }
        }
        (status, text)
    }

    fn verdict(&self) -> (Status, String) {
        let unproved =
            self.proofs.iter().filter(|(_, proof)| matches!(proof, Proof::Stopped(_))).count();
        let is_decided_by_proofs = self.demands_proof && !self.judgement.coroutines.is_empty();
        match &self.judgement.verdict {
            Verdict::Different { story, flags } => {
                (DIFFERENT, format!("different\n{story}\nreplay: {}{flags}", self.command))
            }
            _ if is_decided_by_proofs && unproved > 0 => (
                UNDECIDED,
                format!("undecided: no proof for {unproved} of {} coroutines", self.proofs.len()),
            ),
            Verdict::Same(coverage) => (SAME, format!("same {coverage}")),
            Verdict::Undecided(reason) if is_decided_by_proofs => {
                (SAME, format!("proved, and the rest is not tested: {reason}"))
            }
            Verdict::Undecided(reason) => (UNDECIDED, format!("undecided: {reason}")),
        }
    }
}

fn indent(text: &str) -> String {
    text.replace('\n', "\n  ")
}
