//! Small changes that turn a passing case into a near miss, or into a malformed one.

use fastrand::Rng;

use super::{Case, one_in, pick_from};

const SYNTAX: &str = "[¦]¦{{¦}}¦[[¦]]¦(¦)¦|¦*¦+¦?¦\\¦#¦:¦,¦%¦^¦-¦_¦.¦=¦{¦}¦{1¦0¦9¦x¦ ¦\t¦\n¦\r¦@¦$¦\0¦é¦\
    -NOT¦-NEXT¦[:¦[.¦[=¦{{.*}}¦CHECK:¦COM:";
const TEXT: &str = "a¦b¦A¦0¦1¦-¦ ¦  ¦\t¦\n¦\n\n¦\r¦\r\n¦\n\r¦\0¦é¦\u{feff}¦\x0b¦";

/// Changes the checks, the input, both or neither.
pub fn perturb(rng: &mut Rng, case: &mut Case) {
    while one_in(rng, 5) {
        change(rng, &mut case.checks, SYNTAX);
    }
    while one_in(rng, 4) {
        change(rng, &mut case.input, TEXT);
    }
}

fn change(rng: &mut Rng, text: &mut Vec<u8>, noise: &str) {
    let at = rng.usize(..=text.len());
    match rng.u32(..20) {
        0..11 => {
            let removed = at..text.len().min(at + rng.usize(..3));
            text.splice(removed, pick_from(rng, noise).bytes());
        }
        11..17 => rearrange_lines(rng, text),
        17 => text.insert(at, rng.u8(0x80..)),
        18 => *text = text.split(|&byte| byte == b'\n').collect::<Vec<_>>().join(&b"\r\n"[..]),
        _ => text.truncate(if rng.bool() { at } else { text.trim_ascii_end().len() }),
    }
}

fn rearrange_lines(rng: &mut Rng, text: &mut Vec<u8>) {
    let mut lines: Vec<&[u8]> = text.split(|&byte| byte == b'\n').collect();
    let line = rng.usize(..lines.len());
    let nearby = (line + rng.usize(1..4)).min(lines.len() - 1);
    match rng.u32(..3) {
        0 => lines.swap(line, nearby),
        1 => lines.insert(nearby, lines[line]),
        _ => _ = lines.remove(line),
    }
    *text = lines.join(&b'\n');
}
