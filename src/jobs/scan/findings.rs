//! A scan's findings: one for each cause, the likeliest to bite first.

use std::cmp::Reverse;

use crate::diagnose::sift::Lead;
use crate::model::{Account, Diagnosed, Diagnosis, Kind, Scanned, Shard, Undiagnosed};

/// Of leads that fail alike, this many are diagnosed and cleared before the rest are let go.
const MOST_CLEARED: usize = 2;

pub struct Findings {
    pub account: Account,
    /// Each with the place of its finding, or none if it was cleared.
    followed: Vec<(Lead, Option<usize>)>,
}

impl Findings {
    pub fn new(shard: Option<Shard>) -> Self {
        Self {
            account: Account { scanned: Some(Scanned::default()), shard, ..Account::default() },
            followed: Vec::new(),
        }
    }

    /// Whether the lead needs no diagnosis, because others have failed in the same way at the same line.
    pub fn absorbs(&mut self, lead: &Lead) -> bool {
        let is_alike = |(other, _): &&(Lead, _)| {
            (other.failure.signature(), other.is_natural) == (lead.failure.signature(), lead.is_natural)
                && (lead.failure.position.is_some() || other.test.file == lead.test.file)
        };
        let alike = Vec::from_iter(self.followed.iter().filter(is_alike).map(|(_, finding)| *finding));
        let Some(&finding) = alike.iter().flatten().next() else { return alike.len() >= MOST_CLEARED };
        self.account.diagnoses[finding].alike.push(lead.test.clone());
        true
    }

    pub fn clear(&mut self, lead: &Lead) {
        self.followed.push((lead.clone(), None));
    }

    /// For a lead that was neither proved nor cleared.
    pub fn leave(&mut self, lead: &Lead, reason: &str) {
        let when = if lead.is_natural { "by itself" } else { "with its inputs varied" };
        let reason = format!("it failed {when}, and its diagnosis did not finish: {reason}");
        self.account
            .undiagnosed
            .push(Undiagnosed { failed_by_itself: lead.is_natural, ..Undiagnosed::of_test(&lead.test, &reason) });
    }

    /// The diagnosis, unless an earlier finding has its cause.
    pub fn add(&mut self, lead: &Lead, diagnosis: Diagnosis) -> Option<&Diagnosis> {
        let failed_by_itself = diagnosis.failed_by_itself() || lead.is_natural && diagnosis.kind.is_none();
        let (all, known) = (&mut self.account.diagnoses, Diagnosed { failed_by_itself, ..Diagnosed::of(diagnosis) });
        let count = all.len();
        let place = join(all, known);
        self.followed.push((lead.clone(), Some(place)));
        (place == count).then(|| &all[place].diagnosis)
    }

    pub fn finish(mut self) -> Account {
        self.account.diagnoses.sort_by_key(rank);
        self.account
    }
}

/// Returns the place of the finding that has its cause, which may be itself.
fn join(all: &mut Vec<Diagnosed>, new: Diagnosed) -> usize {
    let cause = |it: &Diagnosis| {
        let site = it.sites.first().map(|site| (site.file.clone(), site.line)).filter(|_| it.culprits.is_empty());
        (it.kind.filter(|_| site.is_some() || !it.culprits.is_empty())).map(|kind| (kind, site, it.culprits.clone()))
    };
    let own = cause(&new.diagnosis);
    let is_same = |known: &Diagnosed| {
        known.diagnosis.test == new.diagnosis.test || own.is_some() && cause(&known.diagnosis) == own
    };
    let Some(place) = all.iter().position(is_same) else {
        all.push(new);
        return all.len() - 1;
    };
    let Diagnosed { diagnosis, failed_by_itself, alike } = &mut all[place];
    *failed_by_itself |= new.failed_by_itself;
    let others = std::iter::once(new.diagnosis.test.id).chain(new.alike);
    alike.extend(Vec::from_iter(others.filter(|test| *test != diagnosis.test.id && !alike.contains(test))));
    place
}

/// Those that fail by themselves go by how often. A latent one goes by how usual its trigger is, which is a judgement.
fn rank(Diagnosed { diagnosis, failed_by_itself, alike }: &Diagnosed) -> impl Ord + use<> {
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

/// The accounts of a scan's shards, or of any jobs, as one. A shard that is missing is listed as undiagnosed.
pub fn merge(accounts: Vec<Account>) -> Account {
    let (mut merged, mut shards) = (Account::default(), Vec::new());
    for Account { diagnoses, undiagnosed, quarantined, notes, scanned, shard, .. } in accounts {
        if let Some(shard) = shard.filter(|it| shards.contains(it)) {
            merged.notes.push(format!("Shard {shard} was given twice, and counts once."));
            continue;
        }
        shards.extend(shard);
        diagnoses.into_iter().for_each(|it| _ = join(&mut merged.diagnoses, it));
        merged.undiagnosed.extend(undiagnosed);
        merged.quarantined.extend(quarantined);
        merged.notes.extend(Vec::from_iter(notes.into_iter().filter(|note| !merged.notes.contains(note))));
        if let Some(Scanned { files, tests, trials }) = scanned {
            let sum = merged.scanned.get_or_insert_default();
            let add = u32::saturating_add;
            *sum =
                Scanned { files: add(sum.files, files), tests: add(sum.tests, tests), trials: add(sum.trials, trials) };
        }
    }
    let all = shards
        .first()
        .into_iter()
        .flat_map(|&Shard { count, .. }| (1..=count).map(move |index| Shard { index, count }));
    merged.undiagnosed.extend(all.filter(|it| !shards.contains(it)).map(|shard| Undiagnosed {
        file: None,
        ..Undiagnosed::of_file(format!("shard {shard}"), "its JSON was not given, so its tests are missing.")
    }));
    merged.diagnoses.sort_by_key(rank);
    merged
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::{TestId, Thrown, samples};

    fn named(name: &str, mut diagnosis: Diagnosis) -> Diagnosis {
        diagnosis.test.id.name = name.to_owned();
        diagnosis
    }

    fn lead(name: &str, message: &str) -> Lead {
        let test = TestId { name: name.into(), ..samples::random().test.id };
        Lead { test, failure: Thrown::new("Error", message.into()), is_natural: false }
    }

    fn outline(account: &Account) -> Vec<(&str, Vec<&str>)> {
        let all = account.diagnoses.iter();
        all.map(|it| (&*it.diagnosis.test.id.name, it.alike.iter().map(|test| &*test.name).collect())).collect()
    }

    #[test]
    fn one_cause_is_one_finding_and_a_latent_one_comes_last() {
        let mut findings = Findings::new(None);
        assert!(findings.add(&lead("latent", "one"), named("latent", samples::polluter())).is_some());
        assert!(findings.add(&lead("a", "two"), named("a", samples::random())).is_some());
        assert!(findings.add(&lead("b", "three"), named("b", samples::random())).is_none());
        assert!(findings.absorbs(&lead("c", "three")) && !findings.absorbs(&lead("d", "four")));
        assert_eq!(outline(&findings.finish()), [("a", vec!["b", "c"]), ("latent", vec![])]);
    }

    #[test]
    fn a_merge_joins_causes_across_shards_and_names_a_missing_shard() {
        let shard = |index, name| Account {
            diagnoses: vec![Diagnosed::of(named(name, samples::random()))],
            scanned: Some(Scanned { files: 1, tests: 2, trials: 3 }),
            shard: Some(Shard { index, count: 3 }),
            ..Account::default()
        };
        let merged = merge(vec![shard(1, "a"), shard(3, "b"), shard(3, "b")]);
        assert_eq!(outline(&merged), [("a", vec!["b"])]);
        assert_eq!((merged.scanned.unwrap().tests, &*merged.undiagnosed[0].name), (4, "shard 2/3"));
    }
}
