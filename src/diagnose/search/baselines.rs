//! The plain runs that a verdict with no cause rests on. It never rests on forks alone, so some are cold.

use std::time::Duration;

use crate::diagnose::evidence::{Entry, Purpose, Seen};
use crate::diagnose::finding::Found;
use crate::diagnose::lab::{Attempt, Lab, Stop};
use crate::diagnose::trials::Trial;
use crate::model::{Order, Search, Setting};

/// Baselines beyond the first few, and cold runs beyond the first two, are made only within this time.
const TIME: Duration = Duration::from_secs(30);
const FEWEST_BASELINES: u32 = 8;
const COLD_RUNS: std::ops::RangeInclusive<usize> = 2..=5;
const RUNS_KEPT_FOR_COLD_ONES: u32 = 8;
/// Many, since the rate is known only from a few forks, and the runs stop at the first failure.
const EXPECTED_FAILURES: f64 = 9.0;
const MOST_SEARCHING_RUNS: f64 = 60.0;
/// The seeds take one more than this.
const TURNS_BEFORE_COLD_RUNS: u32 = 3;

pub fn search(lab: &mut Lab) -> Found {
    let plain = Setting::in_order(Order::Declared);
    while is_short_of_baselines(lab) {
        let left = wanted(lab) - lab.evidence.tally(Order::Declared).runs;
        lab.try_several(&vec![plain.clone(); left as usize])?;
    }
    match lab.evidence.is_seen_to_flake() {
        // Those runs are slow, and a rare failure may end in every fork being forgotten. The other searches go first.
        true if lab.evidence.rests_on_forks() && lab.turn.number < TURNS_BEFORE_COLD_RUNS => {
            return Err(Stop::TurnOver);
        }
        true if lab.evidence.rests_on_forks() => find_cold_failure(lab)?,
        true => {}
        false => compare_with_cold_runs(lab)?,
    }
    Ok(None)
}

/// Outside a turn.
pub fn add(lab: &mut Lab) -> Attempt<()> {
    while is_short_of_baselines(lab) {
        lab.run(Setting::in_order(Order::Declared), Purpose::Try(Search::Baselines))?;
    }
    Ok(())
}

fn wanted(lab: &Lab) -> u32 {
    let fitting = TIME.div_duration_f64(lab.cost_of(&Setting::in_order(Order::Declared))) as u32;
    (lab.budget.baseline - *COLD_RUNS.end() as u32).min(fitting.max(FEWEST_BASELINES))
}

fn is_short_of_baselines(lab: &Lab) -> bool {
    let it = &lab.evidence;
    // Some may give no result.
    let has_given_up = it.candidates_of(Search::Baselines).count() as u32 >= 2 * lab.budget.baseline;
    let has_time = lab.runs_left(&Setting::in_order(Order::Declared)) > RUNS_KEPT_FOR_COLD_ONES;
    has_time
        && it.tally(Order::Declared).runs < wanted(lab)
        && !it.is_seen_to_flake()
        && !it.looks_broken()
        && !has_given_up
}

/// It has always passed, or always failed.
fn compare_with_cold_runs(lab: &mut Lab) -> Attempt<()> {
    let (plain, fails) = (Setting::in_order(Order::Declared), lab.evidence.tally(Order::Declared).failed > 0);
    let (has_forks, mut surprises) = (lab.evidence.rests_on_forks(), 0);
    // A few like forks are no sign that all would be.
    let is_telling = lab.evidence.tally(Order::Declared).runs >= FEWEST_BASELINES;
    let is_cold = |it: &&Entry| it.trial.is_fresh && [&plain, &Setting::default()].contains(&it.setting());
    loop {
        let costs = Vec::from_iter(lab.evidence.entries().iter().filter(is_cold).map(|it| it.cost));
        let is_enough = match lab.evidence.looks_broken() {
            true => !costs.is_empty(),
            false => {
                costs.len() >= *COLD_RUNS.end()
                    || costs.len() >= *COLD_RUNS.start() && costs.iter().sum::<Duration>() > TIME / 6
            }
        };
        if is_enough {
            break;
        }
        if lab.runs_left(&plain) < 2 {
            return Err(Stop::TooSlow);
        }
        let status = &lab.run(cold(&plain), Purpose::Try(Search::Baselines))?.outcome.status;
        surprises += u32::from(status.counts() && status.failure().is_some() != fails);
    }
    match surprises {
        2.. if has_forks && is_telling => return Err(lab.begin_again_without_forks()),
        // It may be a rare flake, and then that run is the best evidence there is.
        1.. if has_forks => lab.stop_forking("a cold run differed from every fork"),
        _ => {}
    }
    Ok(())
}

fn find_cold_failure(lab: &mut Lab) -> Attempt<()> {
    let has_failed_in_place = lab.evidence.plain(Order::Declared).any(|it| it.seen == Seen::Failed);
    let plain = Setting::in_order(if has_failed_in_place { Order::Declared } else { Order::Alone });
    for _ in 0..(EXPECTED_FAILURES / lab.evidence.failure_rate()).min(MOST_SEARCHING_RUNS).ceil() as u32 {
        if lab.evidence.all_plain().any(|it| !it.outcome.is_fork && it.seen == Seen::Failed) {
            return Ok(());
        }
        lab.run(cold(&plain), Purpose::Try(Search::Baselines))?;
    }
    Err(lab.begin_again_without_forks())
}

fn cold(setting: &Setting) -> Trial {
    Trial { is_fresh: true, ..setting.clone().into() }
}
