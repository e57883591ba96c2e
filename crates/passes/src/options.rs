//! The options of a pass: the text in `name<...>`.

/// The options of one pass in a pipeline, once they have been checked against those that it takes.
#[derive(Clone, Copy, Debug, Default)]
pub struct Options<'a>(pub(crate) &'a str);

impl Options<'_> {
    /// Whether the last of `name` and `no-name` is `name`, if either is given.
    pub fn get(self, name: &str) -> Option<bool> {
        let last = self.0.rsplit(';').find(|word| word.trim_start_matches("no-") == name);
        last.map(|word| word == name)
    }

    /// Whether `name` is turned on.
    pub fn has(self, name: &str) -> bool {
        self.get(name) == Some(true)
    }

    /// The number in the last `name=NUMBER`.
    pub fn number(self, name: &str) -> Option<i64> {
        self.0.rsplit(';').find_map(|word| word.strip_prefix(name)?.strip_prefix('=')?.parse().ok())
    }
}
