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
}

const MAX_TRIES: u32 = 5000;

/// Drops and lowers choices for as long as the failure stays.
pub fn shrink(mut best: Vec<u8>, still_fails: impl Fn(&[u8]) -> bool) -> Vec<u8> {
    let tries = std::cell::Cell::new(0);
    let still_fails =
        |choices: &[u8]| tries.replace(tries.get() + 1) < MAX_TRIES && still_fails(choices);
    loop {
        let before = best.clone();
        for len in [256_usize, 64, 16, 8, 5, 4, 3, 2, 1] {
            for start in (0..best.len()).rev().step_by(len.div_ceil(8)) {
                let rest = best.get(start + len..).unwrap_or_default();
                let shorter = [&best[..start.min(best.len())], rest].concat();
                if shorter.len() < best.len() && still_fails(&shorter) {
                    best = shorter;
                }
            }
        }
        for index in 0..best.len() {
            let with = |choice| [&best[..index], &[choice], &best[index + 1..]].concat();
            if let Some(lower) = (0..best[index].min(2)).map(with).find(|it| still_fails(it)) {
                best = lower;
            }
        }
        if best == before {
            return best;
        }
    }
}

#[test]
fn shrinks_to_the_choices_that_matter() {
    let fails = |choices: &[u8]| choices.windows(2).any(|pair| pair[0] == 7 && pair[1] > 0);
    assert_eq!(shrink(vec![3, 9, 7, 5, 2, 8, 8], fails), [7, 1]);
}
