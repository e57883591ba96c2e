//! The replacement for a match, as Python's `re.sub` reads it.

use fancy_regex::Captures;

/// Appends `template` to `out`. A plain pattern has no `groups`, only the `whole` match.
pub(super) fn fill(
    mut template: &str,
    whole: &str,
    groups: Option<&Captures<'_>>,
    out: &mut String,
) -> Result<(), String> {
    while let Some((before, after)) = template.split_once('\\') {
        out.push_str(before);
        let digits = after.bytes().take(2).take_while(u8::is_ascii_digit).count();
        let named = after.strip_prefix("g<").and_then(|rest| rest.split_once('>'));
        if let Some((name, rest)) = named.or((digits > 0).then(|| after.split_at(digits))) {
            let group = match (name.parse::<usize>(), groups) {
                (Ok(0), _) => Some(whole),
                (Ok(number), Some(groups)) if number < groups.len() => {
                    groups.get(number).map(|group| group.as_str())
                }
                (Err(_), Some(groups)) => groups.name(name).map(|group| group.as_str()),
                _ => {
                    return Err(format!(
                        "a substitution refers to group {name}, which its pattern lacks"
                    ));
                }
            };
            out.push_str(group.unwrap_or_default());
            template = rest;
        } else if let Some(index) = after.chars().next().and_then(|letter| "abfnrtv\\".find(letter))
        {
            out.push(b"\x07\x08\x0c\n\r\t\x0b\\"[index].into());
            template = &after[1..];
        } else {
            out.push('\\');
            template = after;
        }
    }
    out.push_str(template);
    Ok(())
}
