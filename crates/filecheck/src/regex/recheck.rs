//! In LLVM the text of a back-reference must match its group's regex again, where it stands. That
//! shows only with anchors: `(^a)\1` does not match `aa`, as the second `a` starts no line.

use rustc_hash::FxHashSet;

use super::anchor::LineAnchors;
use super::memo::State;
use super::piece::Piece;
use super::program::Instruction;

/// The state at `end`, if the regex of `group` can get there from `start`.
pub(super) fn recheck(
    row: &[Piece<'_>],
    group: usize,
    text: &[u8],
    (start, end): (State, usize),
    written: LineAnchors,
) -> Option<State> {
    let code = |piece: usize| row[piece].program().map_or(&[][..], |program| &program.code);
    let bounds_group = |piece: usize, counter: usize| match (&row[piece], &code(piece)[counter]) {
        (Piece::Regex { group_base, .. }, Instruction::Save { group: own, .. }) => {
            group_base + own == group
        }
        _ => false,
    };
    let mut places =
        (0..row.len()).flat_map(|piece| (0..code(piece).len()).map(move |it| (piece, it)));
    let Some((piece, opening)) = places.find(|&(piece, counter)| bounds_group(piece, counter))
    else {
        return Some(start.after(end - start.at));
    };

    let (mut pending, mut seen) = (vec![(piece, opening + 1, start)], FxHashSet::default());
    while let Some((piece, counter, state)) = pending.pop() {
        if state.at > end || !seen.insert((piece, counter, state)) {
            continue;
        }
        let next = |state| (piece, counter + 1, state);
        let again = |state| (piece, counter, state);
        match code(piece).get(counter) {
            None => pending.push((piece + 1, 0, state)),
            Some(Instruction::Save { .. }) if !bounds_group(piece, counter) => {
                pending.push(next(state))
            }
            Some(Instruction::Save { .. }) if state.at == end => return Some(state),
            Some(Instruction::Save { .. }) => {}
            Some(Instruction::Byte(set)) => pending.extend(state.over(set, text).map(next)),
            Some(Instruction::Star { set, .. }) => {
                pending.extend(state.over(set, text).map(again).into_iter().chain([next(state)]));
            }
            Some(Instruction::BackReference(_)) => {
                pending.extend([again(state.after(1)), next(state)])
            }
            Some(&Instruction::Anchor(anchor)) => {
                pending.extend(state.past(anchor, Some(written), text).map(next));
            }
            Some(&Instruction::Fork { other, .. }) => {
                pending.extend([(piece, other, state), next(state)])
            }
            Some(&Instruction::Jump(target)) => pending.push((piece, target, state)),
        }
    }
    None
}
