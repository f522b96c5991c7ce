//! Joins findings that have one cause, within a scan and across the output of several jobs.

use std::cmp::Reverse;
use std::collections::HashSet;

use indexmap::{IndexMap, IndexSet};

use crate::model::{Account, Diagnosed, Kind, RunStamp, Scanned, Shard, TestMargin, Undiagnosed};

/// More would only bury the tightest.
const MOST_MARGINS: usize = 100;

/// Returns the place of the finding that has its cause, which may be itself.
pub fn join(all: &mut Vec<Diagnosed>, new: Diagnosed) -> usize {
    let is_same = |known: &Diagnosed| {
        known.tolerated_as == new.tolerated_as
            && (known.diagnosis.test == new.diagnosis.test || has_one_cause(known, &new))
    };
    let Some(place) = all.iter().position(is_same) else {
        all.push(new);
        return all.len() - 1;
    };
    let Diagnosed { diagnosis, failed_by_itself, alike, .. } = &mut all[place];
    *failed_by_itself |= new.failed_by_itself;
    let others = std::iter::once(new.diagnosis.test.id).chain(new.alike);
    alike.extend(Vec::from_iter(others.filter(|test| *test != diagnosis.test.id && !alike.contains(test))));
    place
}

/// The same kind, and the same culprits or else the same line.
fn has_one_cause(Diagnosed { diagnosis: one, .. }: &Diagnosed, Diagnosed { diagnosis: other, .. }: &Diagnosed) -> bool {
    let has_one_line =
        || one.sites.first().zip(other.sites.first()).is_some_and(|(a, b)| a.line == b.line && a.file == b.file);
    one.kind.is_some()
        && one.kind == other.kind
        && one.culprits == other.culprits
        && (!one.culprits.is_empty() || has_one_line())
}

/// The likeliest to bite come first.
pub fn put_in_order(account: &mut Account) {
    account.diagnoses.sort_by_key(rank);
    account.tolerated.sort_by_key(rank);
    account.margins.sort_by_key(tightness);
    let mut seen = HashSet::new();
    account.margins.retain(|it| seen.len() < MOST_MARGINS && seen.insert(it.test.clone()));
}

/// Those that fail by themselves go by how often. A latent one goes by how usual its trigger is, which is a judgement.
fn rank(Diagnosed { diagnosis, failed_by_itself, alike, .. }: &Diagnosed) -> impl Ord + use<> {
    use Kind::*;
    let triggers = [Random, Race, Collision, OutlivesTest, LeakedAsync, Load, Clock, TimeZone, Polluter, NeedsSetup];
    let per_mille = 1000 * diagnosis.baseline.failed / diagnosis.baseline.runs.max(1);
    (
        !failed_by_itself,
        Reverse(per_mille),
        triggers.iter().position(|it| Some(*it) == diagnosis.kind),
        Reverse(alike.len()),
    )
}

/// Between two stops of the dial, a check that fails is likelier a race than a timeout is. Then the slower test.
fn tightness(it: &TestMargin) -> impl Ord + use<> {
    (
        it.margin.fails_at,
        it.timed_out,
        Reverse(u64::from(it.used_ms) * 10_000 / u64::from(it.limit_ms.unwrap_or(5000).max(1))),
    )
}

/// The accounts of a scan's shards, or of any jobs, as one.
#[derive(Default)]
pub struct Merge {
    merged: Account,
    notes: IndexSet<String>,
    /// For each sharded scan, by its build or else its commit.
    shards: IndexMap<Option<String>, Vec<Shard>>,
}

impl Merge {
    pub fn add(&mut self, account: Account) {
        let Account { diagnoses, undiagnosed, quarantined, tolerated, margins, notes, run, scanned, shard, .. } =
            account;
        if let Some(shard) = shard {
            let known = self.shards.entry(run.and_then(|RunStamp { build, commit, .. }| build.or(commit))).or_default();
            if known.contains(&shard) {
                self.notes.insert(format!("Shard {shard} was given twice, and counts once."));
                return;
            }
            known.push(shard);
        }
        let merged = &mut self.merged;
        diagnoses.into_iter().for_each(|it| _ = join(&mut merged.diagnoses, it));
        tolerated.into_iter().for_each(|it| _ = join(&mut merged.tolerated, it));
        merged.undiagnosed.extend(undiagnosed);
        merged.quarantined.extend(quarantined);
        merged.margins.extend(margins);
        self.notes.extend(notes);
        if let Some(Scanned { files, tests, trials }) = scanned {
            let (sum, add) = (merged.scanned.get_or_insert_default(), u32::saturating_add);
            *sum =
                Scanned { files: add(sum.files, files), tests: add(sum.tests, tests), trials: add(sum.trials, trials) };
        }
    }

    /// A shard that is missing is listed as undiagnosed.
    pub fn finish(self) -> Account {
        let mut merged = Account { notes: Vec::from_iter(self.notes), ..self.merged };
        for given in self.shards.values() {
            let all = (1..=given[0].count).map(|index| Shard { index, ..given[0] });
            merged.undiagnosed.extend(all.filter(|it| !given.contains(it)).map(|shard| Undiagnosed {
                file: None,
                ..Undiagnosed::of_file(format!("shard {shard}"), "its JSON was not given, so its tests are missing.")
            }));
        }
        put_in_order(&mut merged);
        merged
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::samples;

    #[test]
    fn causes_are_joined_across_shards_and_a_missing_shard_is_named() {
        let mut merge = Merge::default();
        for (index, name) in [(1, "a"), (3, "b"), (3, "b")] {
            let mut diagnosis = samples::random();
            diagnosis.test.id.name = name.into();
            merge.add(Account {
                diagnoses: vec![Diagnosed::of(diagnosis)],
                scanned: Some(Scanned { files: 1, tests: 2, trials: 3 }),
                shard: Some(Shard { index, count: 3 }),
                ..Account::default()
            });
        }
        let merged = merge.finish();
        assert_eq!((merged.diagnoses.len(), &*merged.diagnoses[0].alike[0].name), (1, "b"));
        assert_eq!((merged.scanned.unwrap().tests, &*merged.undiagnosed[0].name), (4, "shard 2/3"));
    }
}
