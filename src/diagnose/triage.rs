//! Tells a real break from a flake in a few runs, before any search.

use super::failure::{Likeness, Sought};
use super::trials::{Status, Trials};
use crate::model::{Error, Order, Result, Setting, Triage};

/// A flake that fails half of the time passes none of them one time in 64, and its diagnosis then puts that right.
const MOST_RUNS: usize = 6;
/// Where the time ends sooner.
const FEWEST_RUNS: usize = 3;

/// For a test that has failed. None if it now fails in some other way, or the time ends too soon.
pub fn triage(trials: &mut dyn Trials, reported: Option<&Sought>) -> Result<Option<Triage>> {
    let mut has_matched = false;
    for run in 0..MOST_RUNS {
        // It may need its neighbours, or be broken by them.
        let order = if run % 2 == 0 { Order::Alone } else { Order::Declared };
        let status = match trials.run(&Setting::in_order(order).into()) {
            Err(Error::Interrupted) if run >= FEWEST_RUNS => break,
            outcome => outcome?.status,
        };
        match status {
            Status::Passed => return Ok(Some(Triage::Flake)),
            Status::Failed(error) => has_matched |= reported.is_none_or(|it| it.compare(&error) != Likeness::Different),
            Status::Void(_) => return Ok(None),
        }
    }
    Ok(has_matched.then_some(Triage::Break))
}
