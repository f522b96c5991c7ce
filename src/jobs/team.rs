//! Counts, over the output of many CI runs, what each flake has cost.

use std::cmp::Reverse;
use std::collections::HashMap;

use indexmap::IndexMap;
use jiff::Timestamp;

use crate::model::team::{QuarantineTerms, Sighting, Team, TeamFlake, Trend};
use crate::model::{Account, Diagnosis, TestId, Triage, Verdict};
use crate::project::Owners;
use crate::store::quarantine::Quarantine;

/// Even, so that the period has two halves.
const PARTS: usize = 12;

/// What a flake did to one build, from the least to the worst.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Cost {
    Found,
    Excused,
    Failed,
}

#[derive(Default)]
struct Seen {
    /// By the build's place.
    costs: HashMap<usize, Cost>,
    best: Option<Diagnosis>,
}

#[derive(Default)]
pub struct Tally {
    /// By the service's id or, with none, by whatever else tells it from the others.
    builds: IndexMap<String, Sighting>,
    flakes: HashMap<TestId, Seen>,
}

impl Tally {
    pub fn builds(&self) -> usize {
        self.builds.len()
    }

    pub fn add(&mut self, account: &Account) {
        let build = self.place_of(account);
        let mut saw = |test: &TestId, cost: Cost, diagnosis: Option<&Diagnosis>| {
            let seen = self.flakes.entry(test.clone()).or_default();
            seen.costs.entry(build).and_modify(|worst| *worst = cost.max(*worst)).or_insert(cost);
            if diagnosis.map(strength) > seen.best.as_ref().map(strength) {
                seen.best = diagnosis.cloned();
            }
        };
        // Only `ci` sees a build's own failures.
        let is_build = account.scanned.is_none();
        for it in account.diagnoses.iter().chain(&account.tolerated) {
            let is_break = it.triage.map_or(it.diagnosis.verdict == Verdict::Broken, |it| it == Triage::Break);
            if !is_break && (it.failed_by_itself || it.diagnosis.kind.is_some()) {
                let cost = if is_build && it.failed_by_itself { Cost::Failed } else { Cost::Found };
                saw(&it.diagnosis.test.id, cost, Some(&it.diagnosis));
            }
        }
        let undiagnosed = account.undiagnosed.iter().filter(|it| it.triage == Some(Triage::Flake));
        undiagnosed.flat_map(|it| &it.test).for_each(|test| saw(test, Cost::Failed, None));
        account
            .quarantined
            .iter()
            .for_each(|it| saw(&it.test, if is_build { Cost::Excused } else { Cost::Found }, None));
    }

    fn place_of(&mut self, Account { run, diagnoses, shard, .. }: &Account) -> usize {
        let first = diagnoses.first().map(|it| &it.diagnosis);
        let at = run.as_ref().map(|it| it.started_at).or(first.map(|it| it.started_at));
        let commit = run.as_ref().and_then(|it| it.commit.clone());
        let id = match (run.as_ref().and_then(|it| it.build.clone()), shard, at) {
            (Some(build), ..) => build,
            (_, Some(_), _) => format!("shards of {commit:?}"),
            (_, _, Some(at)) => at.to_string(),
            _ => format!("file {}", self.builds.len()),
        };
        let entry = self.builds.entry(id);
        let place = entry.index();
        entry.or_insert(Sighting { commit, at });
        place
    }

    pub fn finish(self, owners: &Owners, quarantine: &Quarantine) -> Team {
        let times = || self.builds.values().filter_map(|it| it.at);
        let period = times().min().zip(times().max()).map(|(first, last)| [first, last]);
        let mut flakes = Vec::from_iter(self.flakes.into_iter().filter_map(|(test, Seen { costs, best })| {
            let sightings = || costs.keys().map(|&place| &self.builds[place]);
            let builds = |wanted| costs.values().filter(|&&cost| cost == wanted).count();
            let timeline = timeline(sightings().filter_map(|it| it.at), period);
            let entry = quarantine.tests.iter().find(|entry| entry.test == test);
            Some(TeamFlake {
                failed_builds: builds(Cost::Failed),
                excused_builds: builds(Cost::Excused),
                found_builds: builds(Cost::Found),
                first: sightings().min_by_key(|it| (it.at.is_none(), it.at))?.clone(),
                last: sightings().max_by_key(|it| it.at)?.clone(),
                trend: trend(&timeline),
                timeline,
                owners: owners.of(&test.file),
                quarantine: entry.map(|it| QuarantineTerms {
                    reason: it.reason.clone(),
                    until: it.until,
                    expired: it.is_expired(),
                }),
                diagnosis: best,
                test,
            })
        }));
        flakes.sort_by_cached_key(|it| {
            let TestId { file, name, occurrence } = it.test.clone();
            (Reverse((it.failed_builds, it.excused_builds, it.found_builds, it.last.at)), file, name, occurrence)
        });
        Team { builds: self.builds.len(), period, flakes }
    }
}

/// A cause beats a reproduction, and one for a real failure beats a latent one. Then the newer.
fn strength(it: &Diagnosis) -> (bool, bool, Timestamp) {
    (it.kind.is_some(), if it.kind.is_some() { !it.latent } else { it.reproduction.is_some() }, it.started_at)
}

fn timeline(times: impl Iterator<Item = Timestamp>, period: Option<[Timestamp; 2]>) -> Vec<u32> {
    let mut counts = vec![0; PARTS];
    let Some([first, last]) = period.filter(|[first, last]| first < last) else { return Vec::new() };
    for at in times {
        let share = at.duration_since(first).div_duration_f64(last.duration_since(first));
        counts[((share * PARTS as f64) as usize).min(PARTS - 1)] += 1;
    }
    counts
}

/// By chance, two counts of one rate seldom differ by twice the root of their sum.
fn trend(timeline: &[u32]) -> Trend {
    let (earlier, later) = timeline.split_at(timeline.len() / 2);
    let [earlier, later] = [earlier, later].map(|half| f64::from(half.iter().sum::<u32>()));
    match (later - earlier) / (later + earlier).sqrt() {
        2.0.. => Trend::Rising,
        ..=-2.0 => Trend::Falling,
        _ => Trend::Steady,
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::{Diagnosed, Quarantined, RunStamp, Scanned, samples};

    fn build(day: i64, diagnoses: &[Diagnosis]) -> Account {
        let started_at = Timestamp::from_second(day * 86_400).unwrap();
        Account {
            run: Some(RunStamp { started_at, commit: Some(format!("c{day}")), build: Some(day.to_string()) }),
            diagnoses: diagnoses
                .iter()
                .map(|it| Diagnosed { failed_by_itself: true, ..Diagnosed::of(it.clone()) })
                .collect(),
            ..Account::default()
        }
    }

    fn team(accounts: impl IntoIterator<Item = Account>) -> Team {
        let mut tally = Tally::default();
        accounts.into_iter().for_each(|it| tally.add(&it));
        tally.finish(&Owners::default(), &Quarantine::read(tempfile::tempdir().unwrap().path()).unwrap())
    }

    #[test]
    fn a_build_counts_once_and_a_break_or_a_scan_fails_none() {
        let broken = Diagnosis { verdict: Verdict::Broken, ..samples::not_reproduced() };
        let scan = |day| Account { scanned: Some(Scanned::default()), ..build(day, &[samples::polluter()]) };
        let excused = Quarantined { test: samples::random().test.id, reason: None, until: None };
        let Team { builds, flakes, .. } = team([
            build(2, &[samples::random()]),
            build(2, &[samples::random(), broken]),
            Account { quarantined: vec![excused], ..build(1, &[]) },
            scan(3),
            scan(4),
        ]);
        let counts = Vec::from_iter(flakes.iter().map(|it| (it.failed_builds, it.excused_builds, it.found_builds)));
        assert_eq!((builds, counts), (4, vec![(1, 1, 0), (0, 0, 2)]));
        assert_eq!([&flakes[0].first, &flakes[0].last].map(|it| it.commit.as_deref()), [Some("c1"), Some("c2")]);
    }

    #[test]
    fn a_proof_outlives_a_later_abstention() {
        let abstention =
            Diagnosis { test: samples::random().test, started_at: Timestamp::MAX, ..samples::environment() };
        let flakes = team([build(1, &[samples::random()]), build(2, &[abstention])]).flakes;
        assert_eq!((flakes[0].failed_builds, &flakes[0].diagnosis), (2, &Some(samples::random())));
    }

    #[test]
    fn a_trend_needs_more_than_chance() {
        let trend_of = |days: &[i64]| {
            let failed = days.iter().map(|&day| build(day, &[samples::random()]));
            team(failed.chain([build(0, &[]), build(100, &[])])).flakes[0].trend
        };
        let trends = [&[60, 70, 80, 90][..], &[1, 2, 3, 4], &[10, 60, 70], &[99]].map(trend_of);
        assert_eq!(trends, [Trend::Rising, Trend::Falling, Trend::Steady, Trend::Steady]);
    }
}
