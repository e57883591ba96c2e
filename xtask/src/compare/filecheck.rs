//! Compares our FileCheck, in process, with a real one on seeded random cases: generated ones, and
//! mutations of real tests. They must agree on the exit status and on the first error's place.

use std::path::Path;
use std::process::{Command, Stdio};
use std::{fs, io};

use corolit_tool::Invocation;

const SHOWN_DIFFERENCES: usize = 8;

/// These lists are separated by `¦`, which no entry holds.
const WORDS: &str = "a¦b¦a¦b¦ab¦A¦1¦2¦10¦-1¦0xf¦ ¦ ¦\t¦\n¦\n¦\n\n¦\r\n¦.";
const KINDS: &str = "¦¦¦¦-NEXT¦-SAME¦-NOT¦-NOT¦-DAG¦-DAG¦-LABEL¦-COUNT-2¦{LITERAL}";
const BLOCKS: &str = "a¦b¦a¦b¦ ¦1¦[[X]]¦[[$G]]¦[[#N:]]¦[[#N]]¦[[#N+1]]¦[[#%x,H:]]¦[[#%d,]]¦\
    [[#%.2u,P:]]¦[[#M:max(N,1)]]¦[[#sub(N, 2)]]¦[[@LINE]]";
const ATOMS: &str = "a¦b¦.¦.¦[ab]¦[^a]¦[0-9]¦[[:space:]]¦(a|ab)¦(b|1)¦ ¦$";
const REPEATS: &str = "¦¦¦*¦*¦+¦?¦{1,2}b?";
const NOISE: &str = "[¦]¦{{¦}}¦[[¦]]¦(¦)¦|¦*¦\\¦#¦:¦,¦%¦^¦-¦{1¦ ¦\n¦@¦$¦\0¦é";
const FLAGS: &str = "--match-full-lines¦--strict-whitespace¦--ignore-case¦--enable-var-scope¦\
    --implicit-check-not=10¦--allow-deprecated-dag-overlap¦-v¦-vv¦--dump-input=always¦\
    --dump-input=never¦--dump-input-context=0¦--color¦-DX=a¦-DX=b¦-D#N=1¦-D#N=2¦-D$G=b";

/// SplitMix64.
struct Random(u64);

impl Random {
    fn below(&mut self, bound: usize) -> usize {
        self.0 = self.0.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let mixed = (self.0 ^ (self.0 >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let mixed = (mixed ^ (mixed >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
        ((mixed ^ (mixed >> 31)) % bound as u64) as usize
    }

    fn pick(&mut self, list: &'static str) -> &'static str {
        list.split('¦').nth(self.below(list.split('¦').count())).unwrap_or_default()
    }

    fn several(&mut self, most: usize, mut make: impl FnMut(&mut Self) -> String) -> String {
        (0..=self.below(most)).map(|_| make(self)).collect()
    }

    fn regex(&mut self) -> String {
        self.several(2, |it| [it.pick(ATOMS), it.pick(REPEATS)].concat())
    }

    fn directive(&mut self) -> String {
        let pattern = self.several(3, |it| match it.below(8) {
            0 | 1 => format!("{{{{{}}}}}", it.regex()),
            2 => format!("[[{}:{}]]", it.pick("X¦X¦$G"), it.regex()),
            3..6 => it.pick("a¦b").to_owned(),
            _ => it.pick(BLOCKS).to_owned(),
        });
        match self.below(30) {
            0 => "CHECK-EMPTY:\n".to_owned(),
            _ => format!("CHECK{}:{pattern}\n", self.pick(KINDS)),
        }
    }

    fn mutate(&mut self, text: &mut Vec<u8>) {
        let at = self.below(text.len() + 1);
        let removed = at..text.len().min(at + self.below(3));
        text.splice(removed, self.pick(NOISE).bytes());
    }

    /// A check file and an input.
    fn case(&mut self, corpus: &[Vec<u8>]) -> (Vec<u8>, Vec<u8>) {
        if !corpus.is_empty() && self.below(4) == 0 {
            let input = corpus[self.below(corpus.len())].clone();
            let mut checks = input.clone();
            (0..3).for_each(|_| self.mutate(&mut checks));
            return (checks, input);
        }
        let mut checks = self.several(3, Self::directive).into_bytes();
        if self.below(6) == 0 {
            self.mutate(&mut checks);
        }
        (checks, self.several(60, |it| it.pick(WORDS).to_owned()).into_bytes())
    }
}

/// Runs `count` cases against the program `real`, mutating the files in `tests` if it is given.
/// Prints the first differences and a summary, and says whether the two always agreed.
pub fn compare(real: &Path, seed: u64, count: usize, tests: Option<&Path>) -> io::Result<bool> {
    let files = tests.map(fs::read_dir).transpose()?.into_iter().flatten().flatten();
    let mut corpus: Vec<_> = files.filter_map(|file| fs::read(file.path()).ok()).collect();
    corpus.sort();
    let (folder, mut random) = (tempfile::tempdir()?, Random(seed));
    let (mut statuses, mut disagreements, mut rewordings) = ([0; 4], 0, 0);
    for _ in 0..count {
        let (checks, input) = random.case(&corpus);
        fs::write(folder.path().join("checks"), &checks)?;
        fs::write(folder.path().join("input"), &input)?;
        let mut args = vec!["checks", "--input-file=input"];
        args.extend((0..random.below(5)).map(|_| random.pick(FLAGS)));

        let mut command = Command::new(real);
        command.args(&args).current_dir(&folder).env_clear().env("TERM", "xterm");
        let theirs = command.stdin(Stdio::null()).output()?;
        let mut ours = Vec::new();
        let mut invocation = Invocation::new("FileCheck", &args);
        (invocation.cwd, invocation.stderr) = (folder.path().into(), Box::new(&mut ours));
        let status = corolit_filecheck::run_as_link(&mut invocation);
        drop(invocation);

        let Some(their_status @ 0..=2) = theirs.status.code() else {
            statuses[3] += 1;
            continue;
        };
        statuses[their_status as usize] += 1;
        let [ours, theirs] = [&ours, &theirs.stderr].map(|text| String::from_utf8_lossy(text));
        let agrees =
            their_status == i32::from(status) && error_place(&ours) == error_place(&theirs);
        if agrees && ours == theirs {
            continue;
        }
        let tally = if agrees { &mut rewordings } else { &mut disagreements };
        *tally += 1;
        if *tally <= SHOWN_DIFFERENCES {
            println!("{args:?}: exit {status}, real {their_status}");
            println!("  checks {}\n  input  {}", checks.escape_ascii(), input.escape_ascii());
            let mut lines = ours.lines().chain([""]).zip(theirs.lines().chain([""]));
            let (ours, theirs) = lines.find(|(ours, theirs)| ours != theirs).unwrap_or_default();
            println!("  ours {ours:?}\n  real {theirs:?}");
        }
    }
    let [passed, failed, refused, crashed] = statuses;
    println!(
        "{count} cases ({passed} pass, {failed} fail, {refused} are refused, {crashed} crash the \
         real tool): {disagreements} disagree, {rewordings} more differ in text"
    );
    Ok(disagreements == 0)
}

/// The file and line of the first error.
fn error_place(report: &str) -> Option<Vec<&str>> {
    Some(report.lines().find(|line| line.contains("error:"))?.split(':').take(2).collect())
}
