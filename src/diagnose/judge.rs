//! A verdict never rests on forks alone. A cause has its replay command; any other verdict has these cold runs.

use super::{Attempt, Lab, Purpose, Stop, Trial};
use crate::model::{Order, Setting};

/// Many, since the rate is known only from a few forks, and the runs stop at the first failure.
const EXPECTED_FAILURES: f64 = 9.0;
const MOST_SEARCHING_RUNS: u32 = 60;

pub fn compare_with_cold_runs(lab: &mut Lab) -> Attempt<()> {
    let natural = lab.evidence().natural();
    if natural.is_seen_to_flake() {
        return find_cold_failure(lab);
    }
    let (fails, mut surprises) = (natural.baseline.tally().failed > 0, 0);
    for _ in 0..lab.budget().fresh {
        let status = &lab.run(&cold(Order::Declared), Purpose::Baseline)?.outcome.status;
        surprises += u32::from(status.counts() && status.failure().is_some() != fails);
    }
    match surprises {
        0 => Ok(()),
        // It may be a rare flake, and then that run is the best evidence there is.
        1 => {
            lab.stop_forking("a cold run differed from every fork");
            Ok(())
        }
        _ => Err(Stop::ForksMislead),
    }
}

fn find_cold_failure(lab: &mut Lab) -> Attempt<()> {
    let natural = lab.evidence().natural();
    let (order, tally) = match natural.baseline.tally() {
        tally if tally.failed > 0 => (Order::Declared, tally),
        _ => (Order::Alone, natural.alone.tally()),
    };
    let known = Vec::from_iter(natural.failures().into_iter().map(|failure| failure.thrown()));
    let runs = (EXPECTED_FAILURES * f64::from(tally.runs) / f64::from(tally.failed)).ceil() as u32;
    for _ in 0..runs.min(MOST_SEARCHING_RUNS) {
        let failure = lab.run(&cold(order.clone()), Purpose::Baseline)?.outcome.status.failure();
        if failure.is_some_and(|error| {
            known.iter().any(|known| known.signature() == error.signature() || known.is_from_same_place(error))
        }) {
            return Ok(());
        }
    }
    Err(Stop::ForksMislead)
}

fn cold(order: Order) -> Trial {
    Trial { is_fresh: true, ..Setting::in_order(order).into() }
}
