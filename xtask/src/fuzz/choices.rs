//! The choices that make a program. Any list of numbers gives a valid one, and smaller or fewer
//! numbers give a simpler one, so shrinking needs to know nothing of IR.

pub struct Choices {
    /// Where new choices come from. Without it, they are all 0.
    random: Option<fastrand::Rng>,
    made: Vec<u8>,
    next: usize,
}

impl Choices {
    pub fn seeded(seed: u64) -> Self {
        Self { random: Some(fastrand::Rng::with_seed(seed)), made: Vec::new(), next: 0 }
    }

    pub fn replaying(made: &[u8]) -> Self {
        Self { random: None, made: made.to_vec(), next: 0 }
    }

    pub fn made(&self) -> &[u8] {
        &self.made[..self.next]
    }

    pub fn below(&mut self, bound: usize) -> usize {
        if self.next == self.made.len() {
            let choice = self.random.as_mut().map_or(0, |random| random.usize(..bound.min(256)));
            self.made.push(choice as u8);
        }
        self.next += 1;
        usize::from(self.made[self.next - 1]) % bound
    }

    /// True once in `times`.
    pub fn one_in(&mut self, times: usize) -> bool {
        self.below(times) == times - 1
    }

    pub fn pick<T: Clone>(&mut self, items: &[T]) -> T {
        items[self.below(items.len())].clone()
    }

    /// Like [`Self::pick`], but half of the time one of the last two.
    pub fn pick_recent<T: Clone>(&mut self, items: &[T]) -> T {
        let skipped = if self.one_in(2) { items.len().saturating_sub(2) } else { 0 };
        self.pick(&items[skipped..])
    }
}

const MAX_TRIES: u32 = 3000;

/// Drops and lowers choices for as long as the failure stays. `attempt` gives the choices that it
/// used, if they still fail.
pub fn shrink(choices: Vec<u8>, attempt: impl Fn(&[u8]) -> Option<Vec<u8>>) -> Vec<u8> {
    let mut shrinker = Shrinker { best: choices, attempt, tries: 0 };
    loop {
        let before = shrinker.best.clone();
        for len in [128, 32, 8, 3, 2, 1] {
            shrinker.sweep(len, |_| Vec::new());
            shrinker.sweep(len, |run| vec![0; run.len()]);
        }
        shrinker.sweep(1, |run| vec![run[0].min(1)]);
        if shrinker.best == before {
            return before;
        }
    }
}

struct Shrinker<F> {
    best: Vec<u8>,
    attempt: F,
    tries: u32,
}

impl<F: Fn(&[u8]) -> Option<Vec<u8>>> Shrinker<F> {
    /// Tries to replace runs of `len` choices, from the last to the first.
    fn sweep(&mut self, len: usize, replace: impl Fn(&[u8]) -> Vec<u8>) {
        for start in (0..self.best.len()).rev().step_by(len.div_ceil(3)) {
            let Some(rest) = self.best.get(start..).filter(|it| !it.is_empty()) else { continue };
            let (run, after) = rest.split_at(len.min(rest.len()));
            let candidate = [&self.best[..start], &replace(run), after].concat();
            if candidate != self.best && self.tries < MAX_TRIES {
                self.tries += 1;
                let is_simpler = |it: &Vec<u8>| (it.len(), it) < (self.best.len(), &self.best);
                if let Some(simpler) = (self.attempt)(&candidate).filter(is_simpler) {
                    self.best = simpler;
                }
            }
        }
    }
}

#[test]
fn shrinks_to_the_choices_that_matter() {
    let fails = |choices: &[u8]| choices.windows(2).any(|pair| pair[0] == 7 && pair[1] > 0);
    assert_eq!(shrink(vec![3, 9, 7, 5, 2, 8, 8], |it| fails(it).then(|| it.to_vec())), [7, 1]);
}
