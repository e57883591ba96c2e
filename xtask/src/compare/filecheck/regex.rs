//! Random POSIX regexes, each with a text that it matches unless an anchor is in the way.

use fastrand::Rng;

use super::{Fragment, one_in, pick, pick_from};

/// Each atom, and some of the characters that it matches.
#[rustfmt::skip]
const COMMON_ATOMS: &[(&str, &str)] = &[
    ("a", "a"), ("b", "b"), (".", "ab1 ,"), (".", "a%"), ("[ab]", "ab"), ("[0-9]", "012"),
    ("[^a]", "b1 "), ("[^,]", "ab "), ("%", "%"), (" ", " "),
];
#[rustfmt::skip]
const RARE_ATOMS: &[(&str, &str)] = &[
    ("^", ""), ("$", ""), ("[[:<:]]", ""), ("[[:>:]]", ""), ("()", ""),
    ("\\d", "d"), ("\\n", "n"), ("\\.", "."), ("\\\\", "\\"), ("\\[", "["), ("\\{", "{"), ("{", "{"),
    ("A", "A"), ("[A-Z]", "AB"), ("[^A-Z]", "a1"), ("[]a]", "]a"), ("[^]a]", "b"), ("[a-]", "a-"),
    ("[--1]", "-.0"), ("[\\d]", "\\d"), ("[[.a.]-c]", "ab"), ("[[.hyphen.]]", "-"), ("[[=a=]]", "a"),
    ("[[:space:]]", " \n"), ("[[:space:]]", "\n\t"), ("[^[:space:]]", "a1"), ("[[:alnum:]_]", "a_1"),
    ("[[:alpha:]]", "aB"), ("[[:blank:]]", " "), ("[[:cntrl:]]", "\n\x01"), ("[[:digit:]]", "19"),
    ("[[:graph:]]", "a~"), ("[[:lower:]]", "ab"), ("[[:print:]]", "a "), ("[[:punct:]]", ",%"),
    ("[[:upper:]]", "A"), ("[[:xdigit:]]", "aF0"), ("é", "é"), ("[é]", "é"),
];
/// Each repetition, and the counts to take a sample with.
#[rustfmt::skip]
const REPETITIONS: &[(&str, usize, usize)] = &[
    ("*", 0, 3), ("*", 0, 3), ("+", 1, 3), ("+", 1, 3), ("?", 0, 1), ("?", 0, 1),
    ("*", 0, 3), ("+", 1, 3), ("{2}", 2, 2), ("{0}", 0, 0), ("{1,2}", 1, 2), ("{0,2}", 0, 2), ("{2,}", 2, 4),
];
/// The regexes that most real tests use.
#[rustfmt::skip]
const IDIOMS: &[(&str, &str)] = &[
    ("%.*", "%a"), ("%.*", "%1"), (".*", "a b"), (".+", "b"), ("[0-9]+", "10"), ("[^ ]+", "ab"),
    ("%[a-z0-9]+", "%b1"), (".*:", "a:"), ("a|ab", "ab"),
];

pub fn regex(rng: &mut Rng) -> Fragment {
    if one_in(rng, 3) {
        let &(pattern, sample) = pick(rng, IDIOMS);
        return Fragment::new(pattern, sample);
    }
    let mut regex = choice(rng, 2);
    if one_in(rng, 20) {
        let Fragment { pattern, sample } = choice(rng, 0);
        regex = Fragment::new(
            format!("({pattern}){}\\1", regex.pattern),
            format!("{sample}{}{sample}", regex.sample),
        );
    }
    // A brace at either end would pair up with those of the block.
    if regex.pattern.starts_with('{') || regex.pattern.ends_with('}') {
        regex.pattern = format!("({})", regex.pattern);
    }
    regex
}

/// A regex that can match a run of `a` and `b` in many ways.
pub fn ambiguous(rng: &mut Rng, depth: u32) -> String {
    let mut regex = String::new();
    for _ in 0..rng.u32(1..=2) {
        regex += &match rng.u32(..8) {
            0 if depth > 0 => format!("({})", ambiguous(rng, depth - 1)),
            1 if depth > 0 => format!("({}|{})", ambiguous(rng, 0), ambiguous(rng, depth - 1)),
            _ => pick_from(rng, "a¦b¦.¦[ab]¦(ab)¦(a|ab)¦(ba|b)").to_owned(),
        };
        regex += pick_from(rng, "¦¦*¦*¦+¦?¦?¦{2}¦{1,2}¦{0,2}¦{2,}");
    }
    regex
}

fn choice(rng: &mut Rng, depth: u32) -> Fragment {
    let mut choice = sequence(rng, depth);
    while one_in(rng, 5) {
        let branch = sequence(rng, depth);
        choice.pattern += &format!("|{}", branch.pattern);
        if rng.bool() {
            choice.sample = branch.sample;
        }
    }
    choice
}

fn sequence(rng: &mut Rng, depth: u32) -> Fragment {
    let mut sequence = Fragment::default();
    for _ in 0..rng.u32(1..=3) {
        let mut atom = atom(rng, depth);
        if one_in(rng, 3) {
            let &(repetition, least, most) = pick(rng, REPETITIONS);
            atom.pattern += repetition;
            atom.sample = atom.sample.repeat(rng.usize(least..=most));
        }
        sequence.push(atom);
    }
    sequence
}

fn atom(rng: &mut Rng, depth: u32) -> Fragment {
    if depth > 0 && one_in(rng, 6) {
        let inner = choice(rng, depth - 1);
        return Fragment::new(format!("({})", inner.pattern), inner.sample);
    }
    let atoms = if one_in(rng, 4) { RARE_ATOMS } else { COMMON_ATOMS };
    let &(pattern, matched) = pick(rng, atoms);
    let matched: Vec<char> = matched.chars().collect();
    Fragment::new(pattern, rng.choice(matched).map(String::from).unwrap_or_default())
}
