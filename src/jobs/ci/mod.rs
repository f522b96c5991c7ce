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

use crate::model::{Account, Diagnosed, Diagnosis, Error, Result, Undiagnosed};

/// Sharing a budget more thinly than this would leave every test inconclusive.
const SMALLEST_SHARE: Duration = Duration::from_secs(120);
/// Less than this is not worth starting a runner for.
const SHORTEST_DIAGNOSIS: Duration = Duration::from_secs(5);

/// What a job draws on.
pub trait Diagnoser {
    fn time_left(&self) -> Duration;

    /// `share` is the most of the budget that this case may take.
    fn diagnose(&mut self, case: &Case, share: Duration) -> Result<Diagnosis>;
}

pub fn run(cases: &[Case], diagnoser: &mut impl Diagnoser) -> Account {
    let mut account = Account::default();
    for (index, case) in cases.iter().enumerate() {
        let left = diagnoser.time_left();
        let waiting = cases[index..].iter().filter(|case| case.obstacle.is_none()).count();
        let diagnosed = match &case.obstacle {
            Some(obstacle) => Err(Error::new(obstacle)),
            None if left < SHORTEST_DIAGNOSIS => Err(Error::new("the job's time ran out. Raise --budget.")),
            None => diagnoser.diagnose(case, (left / waiting as u32).max(SMALLEST_SHARE).min(left)),
        };
        match diagnosed {
            Ok(diagnosis) => {
                let failed_by_itself = case.has_failed || diagnosis.failed_by_itself();
                account.diagnoses.push(Diagnosed { failed_by_itself, ..Diagnosed::of(diagnosis) });
            }
            Err(cause) => account.undiagnosed.push(Undiagnosed {
                name: case.name.clone(),
                file: case.file.clone(),
                failed_by_itself: case.has_failed,
                reason: cause.to_string(),
            }),
        }
    }
    account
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
    fn a_budget_is_shared_evenly_but_not_thinly() {
        assert_eq!(job(900, &[("stable", true); 3]).1, [300, 300, 300]);
        let (account, shares) = job(300, &[("stable", true); 5]);
        assert_eq!(shares, [120, 120, 60]);
        assert_eq!((account.undiagnosed.len(), account.failed()), (2, 5));
        assert!(account.undiagnosed[0].reason.contains("--budget"));
    }
}
