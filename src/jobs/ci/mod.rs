//! Diagnoses several tests within one budget, and accounts for each.

mod case;
mod cases;
mod excused;
mod logged;
mod stray;

use std::time::Duration;

pub use case::{Case, in_this_checkout};
pub use cases::{Failures, failures_in, failures_of_suite, named_by};
pub use excused::unexcused;
pub use logged::cases_of;

use super::watch::reported_failure;
use crate::diagnose;
use crate::model::{Account, Diagnosed, Diagnosis, Error, Options, Result, TestId, Triage, Undiagnosed, Verdict};
use crate::process::Host;
use crate::trial::{Expect, ProjectTrials};

/// Sharing a budget more thinly than this would leave every test inconclusive.
const SMALLEST_SHARE: Duration = Duration::from_secs(120);
/// The same for a few plain runs.
const SMALLEST_TRIAGE: Duration = Duration::from_secs(30);
/// Less than this is not worth starting a runner for.
const SHORTEST_DIAGNOSIS: Duration = Duration::from_secs(5);

/// The test that a case names, and what its failure is, if that can be told.
pub type Sorted = (TestId, Option<Triage>);

/// What a job draws on.
pub trait Diagnoser {
    fn time_left(&self) -> Duration;

    /// `share` is the most of the budget that this case may take. None if its test cannot be run.
    fn sort(&mut self, case: &Case, share: Duration) -> Option<Sorted>;

    fn diagnose(&mut self, case: &Case, share: Duration) -> Result<Diagnosis>;
}

/// In a few plain runs. Safe mode has none to spare, and leaves it to the diagnosis.
pub fn sort(case: &Case, options: &Options, host: &Host) -> Option<Sorted> {
    let mut trials =
        (!options.safe_mode).then(|| ProjectTrials::open(&case.name, options, host, Expect::One).ok())??;
    trials.begin_diagnosis();
    let reported = reported_failure(&mut trials, options);
    let triage = diagnose::triage(&mut trials, reported.as_ref()).ok().flatten();
    Some((trials.resolved.target.id.clone(), triage))
}

/// The flakes share the budget, and the breaks get what those leave.
pub fn run(cases: &[Case], diagnoser: &mut impl Diagnoser) -> Account {
    let mut sorted = Vec::from_iter(cases.iter().zip(sort_all(cases, diagnoser)));
    let is_break = |(_, sorted): &(_, Option<Sorted>)| matches!(sorted, Some((_, Some(Triage::Break))));
    sorted.sort_by_key(is_break);
    let mut account = Account::default();
    for (index, entry @ (case, known)) in sorted.iter().enumerate() {
        let left = diagnoser.time_left();
        let waiting =
            sorted[index..].iter().filter(|it| it.0.obstacle.is_none() && is_break(it) == is_break(entry)).count();
        let diagnosed = match &case.obstacle {
            Some(obstacle) => Err(Error::new(obstacle)),
            None if left < SHORTEST_DIAGNOSIS => Err(Error::new("the job's time ran out. Raise --budget.")),
            None => diagnoser.diagnose(case, (left / waiting as u32).max(SMALLEST_SHARE).min(left)),
        };
        let (test, triage) = known.clone().map_or((None, None), |(test, triage)| (Some(test), triage));
        match diagnosed {
            Ok(diagnosis) => {
                let failed_by_itself = case.has_failed || diagnosis.failed_by_itself();
                let triage = settled(triage, &diagnosis).filter(|_| case.has_failed);
                account.diagnoses.push(Diagnosed { failed_by_itself, triage, ..Diagnosed::of(diagnosis) });
            }
            Err(cause) => account.undiagnosed.push(Undiagnosed {
                name: case.name.clone(),
                file: case.file.clone(),
                failed_by_itself: case.has_failed,
                reason: cause.to_string(),
                test,
                triage,
            }),
        }
    }
    account
}

/// Within half of the time.
fn sort_all(cases: &[Case], diagnoser: &mut impl Diagnoser) -> Vec<Option<Sorted>> {
    let (kept, needs_it) = (diagnoser.time_left() / 2, |case: &Case| case.has_failed && case.obstacle.is_none());
    let sort = |(index, case): (usize, &Case)| {
        let left = Some(diagnoser.time_left().saturating_sub(kept)).filter(|it| needs_it(case) && !it.is_zero())?;
        let waiting = cases[index..].iter().filter(|it| needs_it(it)).count() as u32;
        diagnoser.sort(case, (left / waiting).max(SMALLEST_TRIAGE).min(left))
    };
    cases.iter().enumerate().map(sort).collect()
}

/// A diagnosis has more runs, and so may see a pass where the first few saw none.
fn settled(first: Option<Triage>, diagnosis: &Diagnosis) -> Option<Triage> {
    match diagnosis.verdict {
        Verdict::Broken => first.or(Some(Triage::Break)),
        Verdict::Inconclusive => first,
        _ => Some(Triage::Flake),
    }
}

#[cfg(test)]
pub mod tests {
    use super::*;
    use crate::model::samples;

    /// Takes all the time that it is given.
    #[derive(Default)]
    struct Slow {
        left: Duration,
        shares: Vec<u64>,
    }

    impl Diagnoser for Slow {
        fn time_left(&self) -> Duration {
            self.left
        }

        fn sort(&mut self, case: &Case, _: Duration) -> Option<Sorted> {
            let triage = if case.name == "broken" { Triage::Break } else { Triage::Flake };
            ["broken", "random", "stable"].contains(&&*case.name).then(|| (samples::random().test.id, Some(triage)))
        }

        fn diagnose(&mut self, case: &Case, share: Duration) -> Result<Diagnosis> {
            self.left -= share;
            self.shares.push(share.as_secs());
            match case.name.as_str() {
                "random" => Ok(samples::random()),
                "latent" => Ok(samples::polluter()),
                "stable" => Ok(samples::not_reproduced()),
                _ => Err(Error::new("no test matches")),
            }
        }
    }

    fn job(seconds: u64, cases: &[(&str, bool)]) -> (Account, Vec<u64>) {
        let cases: Vec<_> = cases.iter().map(|&(name, has_failed)| Case { has_failed, ..Case::named(name) }).collect();
        let mut slow = Slow { left: Duration::from_secs(seconds), ..Slow::default() };
        (run(&cases, &mut slow), slow.shares)
    }

    /// Each case is a sample's name, and whether a report says that it failed.
    pub fn account(cases: &[(&str, bool)]) -> Account {
        job(6000, cases).0
    }

    #[test]
    fn the_flakes_get_the_budget_and_a_break_is_still_named() {
        let (account, shares) = job(600, &[("broken", true), ("random", true), ("stable", true)]);
        assert_eq!(shares, [300, 300]);
        assert!(account.diagnoses.iter().all(|it| it.triage == Some(Triage::Flake)));
        assert_eq!((account.undiagnosed[0].triage, account.failed()), (Some(Triage::Break), 3));
    }

    #[test]
    fn a_budget_is_shared_evenly_but_not_thinly() {
        assert_eq!(job(900, &[("stable", true); 3]).1, [300, 300, 300]);
        let (account, shares) = job(300, &[("stable", true); 5]);
        assert_eq!(shares, [120, 120, 60]);
        assert_eq!((account.undiagnosed.len(), account.failed()), (2, 5));
        assert!(account.undiagnosed[0].reason.contains("--budget"));
    }
}
