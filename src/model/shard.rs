//! One of several parts of a scan, each for a machine of its own.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

const MOST_SHARDS: u32 = 1000;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct Shard {
    /// Counted from 1.
    pub index: u32,
    pub count: u32,
}

impl Shard {
    /// Dealt out like cards, so that a folder of slow files is spread. Every shard must be given the same list.
    pub fn of<T>(self, all: Vec<T>) -> Vec<T> {
        all.into_iter().skip(self.index as usize - 1).step_by(self.count as usize).collect()
    }
}

impl FromStr for Shard {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let numbers = text.split_once('/').and_then(|(index, count)| index.parse().ok().zip(count.parse().ok()));
        let shard = numbers.filter(|&(index, count)| (1..=count).contains(&index) && count <= MOST_SHARDS);
        let error = || {
            format!(
                "give the shard's number, counted from 1, and how many there are, as in 2/4. The most is {MOST_SHARDS}"
            )
        };
        shard.map(|(index, count)| Self { index, count }).ok_or_else(error)
    }
}

impl TryFrom<String> for Shard {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        text.parse()
    }
}

impl From<Shard> for String {
    fn from(shard: Shard) -> Self {
        shard.to_string()
    }
}

impl fmt::Display for Shard {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "{}/{}", self.index, self.count)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn shards_have_no_overlap_and_no_gap() {
        for (files, count) in (0..20).flat_map(|files| (1..8).map(move |count| (files, count))) {
            let mut all = Vec::from_iter((1..=count).flat_map(|index| Shard { index, count }.of((0..files).collect())));
            all.sort_unstable();
            assert_eq!(all, Vec::from_iter(0..files));
        }
        assert!(["0/2", "3/2", "1", "1/0", "a/b", "-1/2"].iter().all(|text| text.parse::<Shard>().is_err()));
    }
}
