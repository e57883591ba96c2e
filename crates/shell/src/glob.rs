//! File name patterns: `*`, `?` and `[...]`. Matching takes at most quadratic time.

use std::fs;
use std::path::{Component, Path, PathBuf};

/// The paths that match `pattern`, sorted. As in lit, they are absolute.
pub(crate) fn expand(cwd: &Path, pattern: &Path) -> Vec<PathBuf> {
    let mut paths = vec![cwd.to_path_buf()];
    for component in pattern.components() {
        let text = component.as_os_str().to_string_lossy();
        if !matches!(component, Component::Normal(_)) || !text.contains(['*', '?', '[']) {
            paths.iter_mut().for_each(|path| path.push(component));
            continue;
        }
        let wanted: Vec<char> = text.chars().collect();
        let entries = paths.iter().flat_map(fs::read_dir).flatten().flatten();
        let matching = entries.filter(|entry| {
            let name: Vec<char> = entry.file_name().to_string_lossy().chars().collect();
            (name[0] != '.' || wanted[0] == '.') && matches(&wanted, &name)
        });
        paths = matching.map(|entry| entry.path()).collect();
    }
    if pattern.as_os_str().as_encoded_bytes().ends_with(b"/") {
        // With its slash back, a path exists only if it is a folder.
        paths.iter_mut().for_each(|path| path.push(""));
    }
    paths.retain(|path| path.symlink_metadata().is_ok());
    paths.sort_by(|a, b| a.as_os_str().cmp(b.as_os_str()));
    paths
}

fn matches(mut pattern: &[char], mut name: &[char]) -> bool {
    // Only the latest `*` ever needs to take more.
    let mut retry: Option<(&[char], &[char])> = None;
    loop {
        if let ['*', rest @ ..] = pattern {
            pattern = rest;
            retry = Some((rest, name));
        } else if pattern.is_empty() && name.is_empty() {
            return true;
        } else if let Some(rest) = name.first().and_then(|&c| match_one(pattern, c)) {
            (pattern, name) = (rest, &name[1..]);
        } else if let Some((after_star, [_, rest @ ..])) = retry {
            (pattern, name) = (after_star, rest);
            retry = Some((after_star, rest));
        } else {
            return false;
        }
    }
}

/// The rest of `pattern`, if its first item matches `c`.
fn match_one(pattern: &[char], c: char) -> Option<&[char]> {
    let (&first, rest) = pattern.split_first()?;
    let negated = rest.first() == Some(&'!');
    let class = &rest[usize::from(negated)..];
    let end = (first == '[').then(|| class.iter().skip(1).position(|&c| c == ']')).flatten();
    let Some(end) = end else {
        return (first == '?' || first == c).then_some(rest);
    };
    let (mut members, mut found) = (&class[..=end], false);
    while let [low, tail @ ..] = members {
        let (high, tail) =
            if let ['-', high, tail @ ..] = tail { (high, tail) } else { (low, tail) };
        found |= (*low..=*high).contains(&c);
        members = tail;
    }
    (found != negated).then_some(&class[end + 2..])
}

#[cfg(test)]
mod tests {
    fn matches(pattern: &str, name: &str) -> bool {
        super::matches(&Vec::from_iter(pattern.chars()), &Vec::from_iter(name.chars()))
    }

    #[test]
    fn stars_and_classes() {
        assert!(matches("*.t?t", "a.b.txt") && !matches("*.txt", "a.txt2"));
        assert!(matches("[a-c]x[!0-9]", "bxy") && !matches("[!a]", "a"));
        assert!(matches("[]]", "]") && matches("[a", "[a"));
        assert!(!matches(&"*a".repeat(50), &format!("{}b", "a".repeat(200))));
    }
}
