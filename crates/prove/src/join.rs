//! The weakest thing that two states both say.
//!
//! Where they hold different terms in one place, the join holds their *anti-unifier*: what the two
//! have in common, with a symbol for each pair of subterms that differ. A pair always gets the same
//! symbol, so two places that are equal in both states stay equal.
//!
//! ```text
//!          %i    %next    the result's field
//! old      0     0 + 1    0 + 1
//! new      x     x + 1    x + 1
//! joined   y     y + 1    y + 1
//! ```
//!
//! Only the source makes symbols. A place of the result that tracks nothing of it is dropped.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::function::Register;
use crate::memory::{Address, Memory, Object, Piece, seams};
use crate::prover::Prover;
use crate::state::{State, Thread};
use crate::term::{
    MAX_DEPTH, Node, Operands, Operator, Origin, Placement, Provenance, Term, Terms,
};

/// What one place holds in the old state, and in the new one.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Pair {
    old: Term,
    new: Term,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Place {
    Value(Register),
    Bytes { start: Address, len: u64 },
}

impl Place {
    /// All that a thread knows something of, and what each holds.
    pub fn all_of(thread: &Thread) -> impl Iterator<Item = (Self, Term)> {
        let values = thread.values.iter().map(|(&register, &term)| (Self::Value(register), term));
        let pieces = thread.memory.pieces.iter();
        values.chain(pieces.map(|(&start, it)| (Self::Bytes { start, len: it.len }, it.bytes)))
    }
}

struct Joiner<'p, 'm> {
    prover: &'p mut Prover<'m>,
    /// The one that has just arrived.
    state: &'p State<'m>,
    /// The symbols from this one on belong to the junction, and may stand for something else now.
    first_symbol: Term,
    reused: FxHashSet<Term>,
    joined: FxHashMap<Pair, Term>,
    /// The same, by normal forms in the result's terms. An undefined half matches anything.
    by_meaning: FxHashMap<Pair, Term>,
    /// The pairs of the result that differ, and the pairs of their subterms.
    result_pairs: Vec<Pair>,
    untracked: FxHashSet<Pair>,
}

impl<'m> Prover<'m> {
    /// Weakens `old` until it covers `new` too. Returns whether that changed it.
    pub fn join(&mut self, old: &mut State, new: &mut State<'m>, first_symbol: Term) -> bool {
        let has_new_locals = self.join_locals(old, new);
        let source = pairs(&mut self.terms, &old.source, &new.source);
        let result = pairs(&mut self.terms, &old.result, &new.result);
        let mut joiner = Joiner::new(self, new, first_symbol, &result);

        let source: Vec<_> =
            source.into_iter().map(|(place, pair)| (place, joiner.source(pair, 0))).collect();
        let has_new_source = replace(&joiner.prover.terms, &mut old.source, source);

        let (mut old_result, mut new_result) = (old.result.clone(), new.result.clone());
        joiner.uncut(&mut old_result.memory, &mut new_result.memory);
        let result = pairs(&mut joiner.prover.terms, &old_result, &new_result);
        let result = joiner.results(result);
        let has_new_result = replace(&self.terms, &mut old.result, result);
        has_new_locals || has_new_source || has_new_result
    }
}

/// Every place that either thread knows something of. Memory is cut wherever either has a seam.
fn pairs(terms: &mut Terms, old: &Thread, new: &Thread) -> Vec<(Place, Pair)> {
    let value = |thread: &Thread, register| {
        thread.values.get(&register).copied().unwrap_or(Term::UNDEFINED)
    };
    let only_new = new.values.keys().filter(|register| !old.values.contains_key(register));
    let pair = |&register| {
        (Place::Value(register), Pair { old: value(old, register), new: value(new, register) })
    };
    let mut pairs: Vec<_> = old.values.keys().chain(only_new).map(pair).collect();

    let place = |start, piece: Piece| Place::Bytes { start, len: piece.len };
    let is_aligned =
        |memory: &Memory, start, len| memory.pieces.get(&start).is_some_and(|it| it.len == len);
    for (&start, &piece) in &old.memory.pieces {
        let mut skip = 0;
        for other in new.memory.read(terms, start.span(piece.len)) {
            let pair = Pair { old: piece.slice(terms, skip, other.len).bytes, new: other.bytes };
            pairs.push((place(start.plus(skip as i64), other), pair));
            skip += other.len;
        }
    }
    for (&start, &piece) in
        new.memory.pieces.iter().filter(|it| !is_aligned(&old.memory, *it.0, it.1.len))
    {
        let mut skip = 0;
        for other in old.memory.read(terms, start.span(piece.len)) {
            if other.bytes == Term::UNDEFINED {
                let pair =
                    Pair { old: other.bytes, new: piece.slice(terms, skip, other.len).bytes };
                pairs.push((place(start.plus(skip as i64), other), pair));
            }
            skip += other.len;
        }
    }
    pairs
}

/// Gives a thread these contents and no others. Returns whether they mean anything new.
fn replace(terms: &Terms, thread: &mut Thread, mut contents: Vec<(Place, Term)>) -> bool {
    contents.retain(|&(_, term)| term != Term::UNDEFINED);
    let (mut values, mut pieces) = (Vec::new(), Vec::new());
    for (place, term) in contents {
        match place {
            Place::Value(register) => values.push((register, term)),
            Place::Bytes { start, len } => pieces.push((start, Piece { len, bytes: term })),
        }
    }
    let (values, memory) =
        (values.into_iter().collect(), Memory { pieces: pieces.into_iter().collect() });
    let meaning = |(place, term)| (place, terms.normal(term));
    let before: Vec<_> = Place::all_of(thread).map(meaning).collect();
    (thread.values, thread.memory) = (values, memory);
    !Place::all_of(thread).map(meaning).eq(before)
}

impl<'p, 'm> Joiner<'p, 'm> {
    fn new(
        prover: &'p mut Prover<'m>,
        state: &'p State<'m>,
        first_symbol: Term,
        result: &[(Place, Pair)],
    ) -> Self {
        let (reused, joined, by_meaning, result_pairs, untracked) = Default::default();
        let mut joiner = Self {
            prover,
            state,
            first_symbol,
            reused,
            joined,
            by_meaning,
            result_pairs,
            untracked,
        };
        let mut pending: Vec<Pair> = result.iter().rev().map(|&(_, pair)| pair).collect();
        let mut seen = FxHashSet::default();
        while let Some(pair) = pending.pop() {
            if pair.old != pair.new && seen.insert(pair) {
                joiner.result_pairs.push(joiner.meaning(pair));
                pending.extend(joiner.operands(pair).into_iter().flat_map(|(_, pairs)| pairs));
            }
        }
        joiner
    }

    fn meaning(&self, Pair { old, new }: Pair) -> Pair {
        Pair { old: self.prover.terms.normal(old), new: self.prover.terms.normal(new) }
    }

    /// The term itself, if both halves are one that means the same as before.
    fn unchanged(&self, Pair { old, new }: Pair) -> Option<Term> {
        (old == new && !self.prover.terms.has_symbol_since(old, self.first_symbol)).then_some(old)
    }

    /// The operator that both halves have, and the pairs of their operands.
    fn operands(&mut self, pair: Pair) -> Option<(Operator, Vec<Pair>)> {
        let undefined = Term::UNDEFINED;
        match (self.prover.terms.node(pair.old), self.prover.terms.node(pair.new)) {
            (Node::Apply(operator, old), Node::Apply(other, new))
                if operator == other && old.len() == new.len() =>
            {
                let pairs = old.iter().zip(new).map(|(&old, &new)| Pair { old, new });
                Some((operator.clone(), pairs.collect()))
            }
            (Node::Apply(operator @ Operator::Encode(..), old), Node::Undefined) => {
                Some((operator.clone(), vec![Pair { old: old[0], new: undefined }]))
            }
            (Node::Undefined, Node::Apply(operator @ Operator::Encode(..), new)) => {
                Some((operator.clone(), vec![Pair { old: undefined, new: new[0] }]))
            }
            _ => self.as_values(pair),
        }
    }

    /// Bytes that hold a value on one path are read as one on the other, so that they stay related to
    /// what has been loaded from them.
    fn as_values(&mut self, pair: Pair) -> Option<(Operator, Vec<Pair>)> {
        let terms = &mut self.prover.terms;
        let (ty, operator) =
            [pair.old, pair.new].into_iter().find_map(|it| match terms.node(it) {
                Node::Apply(operator @ Operator::Encode(ty, padding), _) if padding.is_empty() => {
                    Some((*ty, operator.clone()))
                }
                _ => None,
            })?;
        let [old, new] =
            [pair.old, pair.new].map(|bytes| match terms.operands_of(bytes, &operator) {
                Some(value) => value[0],
                None => terms.apply(Operator::Decode(ty), &[bytes]),
            });
        Some((operator, vec![Pair { old, new }]))
    }

    fn source(&mut self, pair: Pair, depth: u32) -> Term {
        if let Some(term) = self.unchanged(pair).or_else(|| self.joined.get(&pair).copied()) {
            return term;
        }
        let meaning = self.meaning(pair);
        // The same bytes, cut from different wholes.
        let is_slice =
            matches!(self.prover.terms.node(pair.old), Node::Apply(Operator::Slice { .. }, _));
        let term = match self
            .operands(pair)
            .filter(|_| !is_slice || self.unchanged(meaning).is_none())
        {
            Some((operator, pairs)) if depth < MAX_DEPTH => {
                let operands: Operands =
                    pairs.into_iter().map(|it| self.source(it, depth + 1)).collect();
                self.prover.terms.apply(operator, &operands)
            }
            _ => match self.unchanged(meaning).or_else(|| self.by_meaning.get(&meaning).copied()) {
                Some(term) => term,
                None => self.generalize(pair),
            },
        };
        self.joined.insert(pair, term);
        self.by_meaning.entry(meaning).or_insert(term);
        term
    }

    /// A term for a pair of the source whose halves have nothing in common.
    fn generalize(&mut self, pair: Pair) -> Term {
        let meaning = self.meaning(pair);
        let terms = &self.prover.terms;
        let mut origins = [terms.origins(pair.old), terms.origins(pair.new)].concat();
        let has_local = terms.mentions_local(pair.old) || terms.mentions_local(pair.new);
        let counterpart = if has_local { self.counterpart(meaning) } else { None };
        if let Some((_, placements)) = &counterpart {
            origins.retain(|origin| !matches!(origin, Origin::Object(Object::Local(_))));
            origins.extend(placements.iter().copied().map(Origin::Placed));
        }
        let terms = &mut self.prover.terms;
        let provenance = match (terms.provenance(pair.old), terms.provenance(pair.new)) {
            (_, new) if pair.old == Term::UNDEFINED => new,
            (old, new) if pair.new == Term::UNDEFINED || old == new => old,
            _ => Provenance::default(),
        };
        let may_reuse = *terms.node(pair.old) == Node::Symbol
            && pair.old >= self.first_symbol
            && terms.provenance(pair.old) == provenance
            && origins.iter().all(|origin| terms.origins(pair.old).contains(origin));
        let symbol = if may_reuse && self.reused.insert(pair.old) {
            pair.old
        } else {
            terms.symbol_with(origins, provenance)
        };
        if let Some((other, _)) = counterpart {
            self.by_meaning.insert(other, symbol);
        }
        symbol
    }

    /// The pair of the result that stands for a pair with addresses of locals in it. Any that fits
    /// will do for soundness, since its placements are checked wherever the symbol is used.
    fn counterpart(&mut self, pair: Pair) -> Option<(Pair, Vec<Placement>)> {
        let mut best: Option<(usize, Pair, Vec<Placement>)> = None;
        for index in 0..self.result_pairs.len() {
            let mut other = self.result_pairs[index];
            if pair.old == Term::UNDEFINED {
                other.old = Term::UNDEFINED;
            } else if pair.new == Term::UNDEFINED {
                other.new = Term::UNDEFINED;
            }
            if self.by_meaning.contains_key(&other) {
                continue;
            }
            let Some(mut placements) = self.prover.placements(pair.old, other.old) else {
                continue;
            };
            let Some(more) = self.prover.placements(pair.new, other.new) else { continue };
            placements.extend(more);
            placements.sort_unstable();
            placements.dedup();
            if placements.array_windows().any(|[one, other]| one.local == other.local) {
                continue;
            }
            let doubt = placements.iter().map(|&it| self.doubt(it)).sum();
            if best.as_ref().is_none_or(|(least, ..)| doubt < *least) {
                best = Some((doubt, other, placements));
            }
        }
        let (doubt, other, placements) = best?;
        self.prover.guesses.has_guessed_a_home |= doubt > 0;
        Some((other, placements))
    }

    /// How unlikely it is that a local lives at some address.
    fn doubt(&self, placement: Placement) -> usize {
        let (terms, State { source, result, .. }) = (&self.prover.terms, self.state);
        let is_seen = self.prover.guesses.homes.contains(&placement);
        let first = source.memory.overlapping(self.prover.span_of(placement.local)).next();
        let starts_alike = first.is_some_and(|(start, own)| {
            let other = result.memory.pieces.get(&placement.home.plus(start.offset));
            other.is_some_and(|other| terms.normal(other.bytes) == terms.normal(own.bytes))
        });
        2 * usize::from(!is_seen) + usize::from(!is_seen && !starts_alike)
    }

    /// The source's term for something that is `half` on one path, and undefined on the other.
    fn half_defined(&self, half: Pair) -> Option<Term> {
        self.by_meaning.get(&self.meaning(half)).copied()
    }

    /// Where the source is undefined on one path, the result may have anything there, with seams
    /// anywhere. That is cleared, so that it does not cut up what the other path has.
    fn uncut(&mut self, old: &mut Memory, new: &mut Memory) {
        self.clear_leftovers(old, new, |old, new| Pair { old, new });
        self.clear_leftovers(new, old, |new, old| Pair { old, new });
    }

    fn clear_leftovers(&mut self, kept: &Memory, other: &mut Memory, pair: fn(Term, Term) -> Pair) {
        for (&start, piece) in &kept.pieces {
            let is_aligned = other.pieces.get(&start).is_some_and(|it| it.len == piece.len);
            if is_aligned || self.half_defined(pair(piece.bytes, Term::UNDEFINED)).is_none() {
                continue;
            }
            let (mut skip, mut is_tracked) = (0, true);
            for part in other.read(&mut self.prover.terms, start.span(piece.len)) {
                let own = piece.slice(&mut self.prover.terms, skip, part.len);
                let meaning = self.meaning(pair(own.bytes, part.bytes));
                is_tracked &= meaning.old == meaning.new || self.by_meaning.contains_key(&meaning);
                skip += part.len;
            }
            if !is_tracked {
                other.clear(&mut self.prover.terms, start.span(piece.len));
            }
        }
    }

    /// A copy of a whole local is one piece. Where that tracks nothing, its parts still may.
    fn results(&mut self, mut pending: Vec<(Place, Pair)>) -> Vec<(Place, Term)> {
        let mut joined = Vec::with_capacity(pending.len());
        while let Some((place, pair)) = pending.pop() {
            if let Some(term) = self.result(pair, 0) {
                joined.push((place, term));
                continue;
            }
            let terms = &mut self.prover.terms;
            let Place::Bytes { start, len } = place else { continue };
            for part in
                seams(terms, pair.old).or_else(|| seams(terms, pair.new)).unwrap_or_default()
            {
                let (skip, part_len) = (part.start, part.end - part.start);
                let [old, new] = [pair.old, pair.new]
                    .map(|bytes| Piece { len, bytes }.slice(terms, skip, part_len).bytes);
                let place = Place::Bytes { start: start.plus(skip as i64), len: part_len };
                pending.push((place, Pair { old, new }));
            }
        }
        joined.reverse();
        joined
    }

    fn result(&mut self, pair: Pair, depth: u32) -> Option<Term> {
        let meaning = self.meaning(pair);
        let known = self.joined.get(&pair).or_else(|| self.by_meaning.get(&meaning));
        if let Some(term) = self.unchanged(pair).or(known.copied()) {
            return Some(term);
        } else if self.untracked.contains(&pair) {
            return None;
        }
        let operands = self.operands(pair).filter(|_| depth < MAX_DEPTH);
        let rebuilt = operands.and_then(|(operator, pairs)| {
            let operands = pairs.into_iter().map(|it| self.result(it, depth + 1));
            let operands = operands.collect::<Option<Operands>>()?;
            Some(self.prover.terms.apply(operator, &operands))
        });
        let term = rebuilt
            .or_else(|| self.unchanged(meaning))
            .or_else(|| self.half_defined(Pair { new: Term::UNDEFINED, ..pair }))
            .or_else(|| self.half_defined(Pair { old: Term::UNDEFINED, ..pair }));
        match term {
            Some(term) => drop(self.joined.insert(pair, term)),
            None => drop(self.untracked.insert(pair)),
        }
        term
    }
}
