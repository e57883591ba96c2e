//! The pipelines that a seed's program goes through.

use super::choices::Choices;

/// Passes in order. The first is judged alone, and then all of them together.
pub type Passes = Vec<String>;

/// Those that may run at any point.
const ANYWHERE: [&str; 18] = [
    "always-inline",
    "coro-annotation-elide",
    "coro-annotation-elide<defer>",
    "coro-elide",
    "coro-elide<strict>",
    "coro-expand-awaits",
    "dce",
    "early-cse",
    "function-attrs",
    "globaldce",
    "inferattrs",
    "inline",
    "instsimplify",
    "jump-threading",
    "mem2reg",
    "simplifycfg",
    "simplifycfg<thread-switches;switch-range-to-icmp;no-keep-loops>",
    "sroa",
];
const EARLY: &str = "coro-early";
const SPLITS: [&str; 4] =
    ["coro-split", "coro-split<lean>", "coro-split<reuse-storage>", "coro-split<pack>"];
const CLEANUP: &str = "coro-cleanup";

/// Those that any `opt` has.
pub fn standard() -> Vec<Passes> {
    ["default<O0>", "default<O2>"].map(|level| vec![level.to_owned()]).into()
}

/// The standard ones, and a shuffled one. Its first pass is each in turn, as the seed goes up.
pub fn of(seed: u64) -> Vec<Passes> {
    let all = [&ANYWHERE[..], &SPLITS, &[EARLY, CLEANUP]].concat();
    let mut passes = vec![all[(seed % all.len() as u64) as usize]];
    let choices = &mut Choices::seeded(!seed);
    let add_some = |passes: &mut Vec<_>, choices: &mut Choices| {
        passes.extend((0..choices.below(4)).map(|_| choices.pick(&ANYWHERE)));
    };
    add_some(&mut passes, choices);
    passes.push(EARLY);
    add_some(&mut passes, choices);
    passes.push(choices.pick(&SPLITS));
    if choices.one_in(2) {
        // Without these, the elisions that follow would find no handle.
        passes.extend([
            "inline",
            "sroa",
            "early-cse",
            choices.pick(&["coro-elide", "coro-elide<strict>"]),
        ]);
    }
    add_some(&mut passes, choices);
    passes.push(CLEANUP);
    add_some(&mut passes, choices);
    [standard(), vec![passes.into_iter().map(str::to_owned).collect()]].concat()
}

/// One that splits in each way in turn, and changes nothing else that a proof would not cover.
pub fn split_alone(seed: u64) -> String {
    format!("{EARLY},{}", SPLITS[(seed % SPLITS.len() as u64) as usize])
}

/// Whether a pipeline is still a fair one without this pass.
pub fn is_optional(pass: &str) -> bool {
    ANYWHERE.contains(&pass)
}

#[test]
fn every_pass_comes_first_for_some_seed() {
    let Err(error) = corolit_passes::Pipeline::parse("unheard-of") else { panic!("it is unknown") };
    let listing = error.to_string();
    let known: Vec<&str> = listing.rsplit(" are: ").next().unwrap().split(", ").collect();
    assert!(known.contains(&"sroa"), "{listing}");
    let first: Vec<String> = (0..100).map(|seed| of(seed)[2][0].clone()).collect();
    for pass in known.into_iter().filter(|pass| !["default", "verify"].contains(pass)) {
        assert!(first.iter().any(|it| it == pass), "{pass} is not fuzzed");
    }
}
