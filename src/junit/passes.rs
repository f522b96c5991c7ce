//! Tests that simply passed. Most do, and a key and a duration are enough to count them.

use super::identity::Identity;

/// The keys share one buffer: an allocation for each took a fifth of the time of a large analysis.
#[derive(Debug, Default)]
pub struct Passes {
    keys: String,
    /// Each key's length, and the test's duration.
    entries: Vec<(usize, Option<f64>)>,
}

impl Passes {
    pub(super) fn push(&mut self, identity: &Identity, duration_ms: Option<f64>) {
        let start = self.keys.len();
        identity.write_key(&mut self.keys);
        self.entries.push((self.keys.len() - start, duration_ms));
    }

    pub(super) fn append(&mut self, other: Self) {
        self.keys.push_str(&other.keys);
        self.entries.extend(other.entries);
    }

    pub fn is_empty(&self) -> bool {
        self.entries.is_empty()
    }

    /// Each test's key and duration in milliseconds.
    pub fn iter(&self) -> impl Iterator<Item = (&str, Option<f64>)> {
        self.entries.iter().scan(self.keys.as_str(), |rest, &(length, duration_ms)| {
            let key;
            (key, *rest) = rest.split_at(length);
            Some((key, duration_ms))
        })
    }
}
