//! A scan's findings: one for each cause, the likeliest to bite first.

use crate::diagnose::sift::Lead;
use crate::jobs::merge::{join, put_in_order};
use crate::model::{Account, Diagnosed, Diagnosis, Scanned, Shard, Toleration, Undiagnosed};

/// Of leads that fail alike, this many are diagnosed and cleared before the rest are let go.
const MOST_CLEARED: usize = 2;

pub struct Findings {
    /// Its diagnoses include those that are tolerated, until the end.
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

    /// The places of the findings of the leads that have failed in the same way at the same line. None for one that was cleared.
    fn alike(&self, lead: &Lead) -> Vec<Option<usize>> {
        let is_alike = |(other, _): &&(Lead, _)| {
            (other.failure.signature(), other.is_natural) == (lead.failure.signature(), lead.is_natural)
                && (lead.failure.position.is_some() || other.test.file == lead.test.file)
        };
        self.followed.iter().filter(is_alike).map(|(_, finding)| *finding).collect()
    }

    /// Whether the lead needs no diagnosis, because others have failed like it. It shares an old flake's excuse only
    /// if it `is_old` too.
    pub fn absorbs(&mut self, lead: &Lead, mut is_old: impl FnMut(&Diagnosis) -> bool) -> bool {
        let (alike, all) = (self.alike(lead), &mut self.account.diagnoses);
        let first =
            |is_wanted: bool| alike.iter().flatten().copied().find(|&at| rests_on_the_base(&all[at]) == is_wanted);
        let Some(finding) = first(true).filter(|&at| is_old(&all[at].diagnosis)).or(first(false)) else {
            return alike.iter().filter(|it| it.is_none()).count() >= MOST_CLEARED;
        };
        all[finding].alike.push(lead.test.clone());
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

    /// The diagnosis, unless an earlier finding has its cause or it is tolerated.
    pub fn add(&mut self, lead: &Lead, diagnosis: Diagnosis, tolerated_as: Option<Toleration>) -> Option<&Diagnosis> {
        let failed_by_itself = diagnosis.failed_by_itself() || lead.is_natural && diagnosis.kind.is_none();
        let (all, known) =
            (&mut self.account.diagnoses, Diagnosed { failed_by_itself, tolerated_as, ..Diagnosed::of(diagnosis) });
        let count = all.len();
        let place = join(all, known);
        self.followed.push((lead.clone(), Some(place)));
        (place == count && tolerated_as.is_none()).then(|| &all[place].diagnosis)
    }

    pub fn finish(mut self) -> Account {
        self.account.tolerated.extend(self.account.diagnoses.extract_if(.., |it| it.tolerated_as.is_some()));
        put_in_order(&mut self.account);
        self.account
    }
}

/// Whether it is tolerated for what its own test does on the base, which says nothing of another test.
pub fn rests_on_the_base(finding: &Diagnosed) -> bool {
    matches!(finding.tolerated_as, Some(Toleration::OnBase | Toleration::TooRare))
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
        Lead { test, failure: Thrown::new("Error", message.into()), is_natural: false, hint: Default::default() }
    }

    fn outline(account: &Account) -> Vec<(&str, Vec<&str>)> {
        let all = account.diagnoses.iter();
        all.map(|it| (&*it.diagnosis.test.id.name, it.alike.iter().map(|test| &*test.name).collect())).collect()
    }

    #[test]
    fn one_cause_is_one_finding_and_a_latent_one_comes_last() {
        let mut findings = Findings::new(None);
        assert!(findings.add(&lead("latent", "one"), named("latent", samples::polluter()), None).is_some());
        assert!(findings.add(&lead("a", "two"), named("a", samples::random()), None).is_some());
        assert!(findings.add(&lead("b", "three"), named("b", samples::random()), None).is_none());
        assert!(findings.absorbs(&lead("c", "three"), |_| false) && !findings.absorbs(&lead("d", "four"), |_| false));
        assert_eq!(outline(&findings.finish()), [("a", vec!["b", "c"]), ("latent", vec![])]);
    }

    #[test]
    fn an_old_flake_takes_in_old_tests_and_never_a_new_one() {
        let mut findings = Findings::new(None);
        findings.add(&lead("old", "one"), named("old", samples::random()), Some(Toleration::OnBase));
        assert!(findings.absorbs(&lead("older", "one"), |_| true) && !findings.absorbs(&lead("new", "one"), |_| false));
        assert!(findings.add(&lead("new", "one"), named("new", samples::random()), None).is_some());
        let account = findings.finish();
        assert_eq!((outline(&account), account.tolerated[0].alike.len()), (vec![("new", vec![])], 1));
    }
}
