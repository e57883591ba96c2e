//! Writes a check file together with an input that is likely to satisfy it.
//!
//! Both draw on very few words, so patterns often match earlier, later or further than was meant.

use fastrand::Rng;

use super::numeric::Numbers;
use super::regex::{ambiguous, regex};
use super::{Case, Fragment, one_in, pick, pick_from};

const WORDS: &str = "a¦b¦ab¦ba¦A¦1¦10¦ ¦ ¦, ¦ = ¦\t¦.¦(¦*¦[a]¦{a}¦\\¦é¦load a¦store b, 1";
const STRING_VARIABLES: &str = "X¦X¦Y¦_z1¦$G";
const FLAGS: &str = "--match-full-lines¦--strict-whitespace¦--ignore-case¦--enable-var-scope¦\
    -match-full-lines¦-strict-whitespace=1¦-ignore-case=false¦--allow-deprecated-dag-overlap¦\
    --implicit-check-not=10¦--implicit-check-not={{b+}}a¦--implicit-check-not=z[[#]]¦--allow-empty¦\
    --allow-unused-prefixes¦--comment-prefixes=REM,COM¦--check-prefix=CHECK¦--input-file=-¦-v¦-vv¦\
    --dump-input=always¦--dump-input=never¦--dump-input=fail¦--dump-input-context=0¦--color¦\
    --dump-input-filter=all¦--dump-input-filter=annotation¦--dump-input-filter=annotation-full¦\
    --dump-input-filter=error";
const BAD_FLAGS: &str = "--check-prefix=¦--check-prefix=COM¦--check-prefixes=A,A¦--check-prefix=a.b¦\
    --check-prefixes=CHECK,UNUSED¦--comment-prefixes=CHECK¦-DX¦-D=a¦-D1=a¦-D@X=a¦-D#N=1+¦\
    -D#X=1¦-DN=a¦--implicit-check-not=¦--implicit-check-not={{(}}¦--implicit-check-not=[[X]]¦\
    --dump-input=often¦--dump-input-context=x¦--ignore-case=2¦--input-file=absent¦extra";
/// Lines that are no directives, or bad ones.
const ODD_LINES: &str = "COM: CHECK: z¦RUN: CHECK: z¦REM: CHECK: z¦COM-NEXT: z¦XCHECK: z¦CHECK z¦\
    -CHECK: z¦CHECK-FOO: z¦check: z¦¦;¦CHECK{X}: z¦CHECK:¦CHECK_NEXT: a¦CHECK-COUNT-0: a¦\
    CHECK-COUNT-x: a¦CHECK-DAG-NOT: a¦CHECK-NOT-NEXT: a¦CHECK-EMPTY: a¦CHECK: [[U_]]¦CHECK: [[#U_]]";

pub fn case(rng: &mut Rng) -> Case {
    if one_in(rng, 8) { rival_captures(rng) } else { directives(rng) }
}

/// A case whose verdict depends on where one capture ends and the next begins.
fn rival_captures(rng: &mut Rng) -> Case {
    let (first, second) = (ambiguous(rng, 1), ambiguous(rng, 1));
    // With a back-reference, the real tool misses matches of a group that repeats without bound.
    let is_unbounded = |regex: &String| [")*", ")+", "){2,}"].iter().any(|it| regex.contains(it));
    let refers_back = !is_unbounded(&first) && !is_unbounded(&second) && rng.bool();
    let end =
        if refers_back { "[[X]]" } else { pick_from(rng, "¦¦¦b¦{{.*}}¦{{$}}¦{{[ab]*$}}") };
    let name = pick_from(rng, "X¦Y");
    let checks = format!("CHECK: [[X:{first}]][[Y:{second}]]{end}\nCHECK: <[[{name}]]>\n");
    let text: String = (0..rng.u32(3..9)).map(|_| pick_from(rng, "a¦a¦b¦ab")).collect();
    let mut input = format!("{text}\n");
    for (start, end) in (0..=text.len()).flat_map(|end| (0..=end).map(move |start| (start, end))) {
        input.extend(one_in(rng, 3).then(|| format!("<{}>", &text[start..end])));
    }
    let flags = vec!["-v".to_owned()];
    Case { checks: checks.into(), input: input.into(), flags, ..Case::default() }
}

fn directives(rng: &mut Rng) -> Case {
    let mut writer = Writer {
        rng,
        checks: Vec::new(),
        input: String::new(),
        prefixes: "CHECK",
        strings: Vec::new(),
        numbers: Numbers::default(),
    };
    let flags = writer.flags();
    let options = if one_in(writer.rng, 12) { pick_from(writer.rng, FLAGS) } else { "" }.to_owned();
    for step in 0..writer.rng.u32(1..=5) {
        writer.step(step > 0);
    }
    let checks = (writer.checks.join("\n") + "\n").into_bytes();
    Case { checks, input: (writer.input + "\n").into_bytes(), flags, options }
}

struct Writer<'a> {
    rng: &'a mut Rng,
    checks: Vec<String>,
    /// Ends where the last match is meant to.
    input: String,
    prefixes: &'static str,
    /// The string variables and their values, the latest last.
    strings: Vec<(&'static str, String)>,
    numbers: Numbers,
}

impl Writer<'_> {
    fn flags(&mut self) -> Vec<String> {
        let mut flags = Vec::new();
        for _ in 0..self.rng.u32(..4) {
            flags.push(match self.rng.u32(..60) {
                0 => pick_from(self.rng, BAD_FLAGS).to_owned(),
                1..6 => self.numbers.flag(self.rng),
                6..11 => {
                    let name = pick_from(self.rng, STRING_VARIABLES);
                    let value = pick_from(self.rng, WORDS);
                    self.strings.push((name, value.to_owned()));
                    format!("-D{name}={value}")
                }
                _ => pick_from(self.rng, FLAGS).to_owned(),
            });
        }
        if one_in(self.rng, 10) {
            self.prefixes = "A¦A-B¦AA";
            flags.extend(["--check-prefixes=A,A-B,AA", "--allow-unused-prefixes"].map(Into::into));
        }
        flags
    }

    /// Adds a directive or a group of them, and the input for it.
    fn step(&mut self, has_match: bool) {
        match self.rng.u32(..40) {
            0..8 if has_match => self.positive("-NEXT", "\n"),
            8..11 if has_match => self.positive("-SAME", " "),
            11 if has_match => {
                self.write("-EMPTY", "");
                self.input += "\n";
            }
            12..16 => _ = self.directive("-NOT"),
            16..21 => self.dag_group(),
            21..24 => {
                let label = format!("f{}{}", self.checks.len(), pick_from(self.rng, ":¦¦{{:?}}"));
                self.write("-LABEL", &label);
                self.input += &format!("\n{}", label.trim_end_matches("{{:?}}"));
            }
            24..27 => {
                let count = self.rng.usize(1..=3);
                let sample = self.directive(&format!("-COUNT-{count}"));
                self.input += &format!("\n{sample}").repeat(count);
            }
            27 | 28 => self.checks.push(pick_from(self.rng, ODD_LINES).to_owned()),
            _ => {
                let gap = self.filler();
                self.positive("", &gap);
            }
        }
    }

    fn positive(&mut self, suffix: &str, gap: &str) {
        let sample = self.directive(suffix);
        self.input.extend([gap, &sample]);
    }

    fn dag_group(&mut self) {
        let mut lines = Vec::new();
        // A large group takes another path through our matcher.
        if one_in(self.rng, 8) {
            let tails = "¦¦;¦ is a longer line¦ is a line that is longer than any of the others";
            for _ in 0..self.rng.u32(48..70) {
                let (number, tail) = (self.rng.u32(..30), pick_from(self.rng, tails));
                let lead = pick_from(self.rng, "%a¦%a¦{{%.*}}¦[[X:%[a-z]+]]¦{{[[:space:]]%a}}");
                self.write("-DAG", &format!("{lead} = {number:02}{tail}"));
                lines.push(format!("\n%a = {number:02}{tail}"));
            }
        }
        for _ in 0..self.rng.u32(1..=3) {
            let sample = self.directive("-DAG");
            if one_in(self.rng, 4) {
                self.checks.extend(self.checks.last().cloned());
                lines.push(format!("\n{sample}"));
            }
            lines.push(self.filler() + &sample);
        }
        self.rng.shuffle(&mut lines);
        self.input.extend(lines);
    }

    /// Text for a search to skip, at times more than it looks through before it changes tactics.
    fn filler(&mut self) -> String {
        let mut filler = "\n".to_owned();
        while one_in(self.rng, 3) {
            filler += pick_from(self.rng, WORDS);
            filler += &"~~~ ~\n"[..self.rng.usize(5..=6)].repeat(*pick(self.rng, &[1, 1, 1, 40]));
        }
        filler
    }

    /// Adds a directive, and returns text that it matches.
    fn directive(&mut self, suffix: &str) -> String {
        self.numbers.start_line(self.checks.len() + 1);
        let mut whole = Fragment::default();
        for _ in 0..self.rng.u32(1..=4) {
            whole.push(self.fragment());
        }
        if one_in(self.rng, 20) {
            let modifier = pick_from(self.rng, "{LITERAL}¦{LITERAL}¦{ LITERAL, LITERAL }");
            self.write(&format!("{suffix}{modifier}"), &whole.pattern);
            return whole.pattern;
        }
        self.write(suffix, &whole.pattern);
        whole.sample
    }

    fn write(&mut self, suffix: &str, pattern: &str) {
        let lead = pick_from(self.rng, "¦; ¦// ¦\t# ");
        let (prefix, gap) = (pick_from(self.rng, self.prefixes), pick_from(self.rng, "¦¦ ¦  "));
        self.checks.push(format!("{lead}{prefix}{suffix}:{gap}{pattern}"));
    }

    fn fragment(&mut self) -> Fragment {
        match self.rng.u32(..16) {
            0..3 => {
                let Fragment { pattern, sample } = regex(self.rng);
                Fragment::new(format!("{{{{{pattern}}}}}"), sample)
            }
            3..5 => {
                let (name, regex) = (pick_from(self.rng, STRING_VARIABLES), regex(self.rng));
                self.strings.retain(|(other, _)| *other != name);
                self.strings.push((name, regex.sample.clone()));
                Fragment::new(format!("[[{name}:{}]]", regex.pattern), regex.sample)
            }
            5..8 if !self.strings.is_empty() => {
                let (name, value) = pick(self.rng, &self.strings);
                Fragment::new(format!("[[{name}]]"), value)
            }
            8 | 9 => {
                let mut block = self.numbers.block(self.rng);
                block.push(Fragment::new(",", ","));
                block
            }
            _ => {
                let word = pick_from(self.rng, WORDS);
                Fragment::new(word, word)
            }
        }
    }
}
