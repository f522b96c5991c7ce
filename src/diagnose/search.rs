//! What the screen says about where to look, and the rivals that a cause must beat.

use super::inputs::{self, Neighbours, Race, Ties};
use super::judge::compare_with_cold_runs;
use super::{Attempt, Driver, Evidence, Finding, Lab, Lesson, Purpose, Seen, Stop, Tendency, Trial};
use crate::model::{ConditionName, Kind, Neighbour, Order, Setting};
use crate::runners::Isolation;

const EXPLAINING_RUNS: u32 = 3;
const IN_PLACE: Purpose = Purpose::Search("trying it in its usual place");

pub fn search(driver: &mut Driver) -> Attempt<Option<Finding>> {
    match search_until_settled(driver)? {
        Some(found) if found.explanation.kind == Kind::NeedsSetup && driver.lab.evidence().natural().is_latent() => {
            look_in_place(driver, found)
        }
        found => Ok(found),
    }
}

/// That a test cannot run alone must not hide a flake that it has in its usual place.
fn look_in_place(driver: &mut Driver, needs_setup: Finding) -> Attempt<Option<Finding>> {
    let (lab, culprits) = (&mut *driver.lab, &needs_setup.explanation.culprits);
    let always_loads_them = lab.evidence().subject.runner.profile().isolation == Isolation::SuiteProcess;
    if culprits.iter().all(Neighbour::is_loading) && always_loads_them {
        let files: Vec<&str> = culprits.iter().map(Neighbour::file).collect();
        lab.note(format!("It fails unless {} is loaded, so it was diagnosed in its usual place.", files.join(" and ")));
        lab.learn(Lesson::NeverRunsAlone);
        return search_until_settled(driver);
    }
    if lab.evidence().facts_in(&Order::Declared).sites.is_empty() {
        return Ok(Some(needs_setup));
    }
    match add_baselines(lab) {
        Err(stop @ (Stop::Fault(_) | Stop::ForksMislead)) => Err(stop),
        Ok(()) if fails_otherwise_alone(lab.evidence()) => try_inputs(driver),
        _ => Ok(Some(needs_setup)),
    }
}

fn fails_otherwise_alone(evidence: &Evidence) -> bool {
    evidence.natural().tendency(&Order::Alone) == Tendency::FailsOtherwise
}

fn search_until_settled(driver: &mut Driver) -> Attempt<Option<Finding>> {
    let behaviour = |it: &Evidence| (it.natural().has_failed(), it.natural().has_passed(), fails_otherwise_alone(it));
    let at_first = behaviour(driver.lab.evidence());
    if let Some(finding) = try_inputs(driver)? {
        return Ok(Some(finding));
    }
    add_baselines(driver.lab)?;
    if behaviour(driver.lab.evidence()) == at_first {
        return Ok(None);
    }
    // A failure or a pass has turned up by itself, which changes what counts as evidence.
    try_inputs(driver)
}

fn try_inputs(driver: &mut Driver) -> Attempt<Option<Finding>> {
    let (evidence, budget) = (driver.lab.evidence(), driver.lab.budget());
    let place_matters = !evidence.usual_neighbours().is_empty()
        || evidence.natural().tendency(&Order::Declared) != Tendency::FailsOtherwise;
    if fails_otherwise_alone(evidence) && place_matters {
        driver.lab.learn(Lesson::NeedsItsPlace);
        driver.lab.run(&Trial::probe(Setting::in_order(Order::Declared)), IN_PLACE)?;
    }
    tracing::debug!(by_itself = ?driver.lab.evidence().tendency(), "searching");
    if Neighbours::matter_in_the_screen(driver.lab.evidence()) {
        let finding = match timing_behind_order(driver)? {
            None => driver.search(vec![Box::new(Neighbours::usual(budget))])?,
            found => found,
        };
        if finding.is_some() {
            return Ok(finding);
        }
    }
    if *driver.lab.evidence().context() == Order::Alone {
        driver.lab.fit_search_alone();
    }
    driver.search(inputs::all(driver.lab.evidence(), driver.lab.budget()))
}

/// Neighbours also warm the process up, which can tip a race either way. That is the cause only if removing the race
/// makes the test pass where it fails: after them, or alone.
fn timing_behind_order(driver: &mut Driver) -> Attempt<Option<Finding>> {
    let race = Box::new(Race::as_rival(driver.lab.budget()));
    match driver.lab.evidence().tendency() {
        Tendency::Passes => {}
        Tendency::Fails => return driver.search(vec![race]),
        _ => return Ok(None),
    }
    let fails_when_prompt = driver.lab.evidence().seen_under(ConditionName::FrozenClock).contains(&Seen::Failed);
    let finding = match driver.search(vec![Box::new(Ties::default())])? {
        None if !fails_when_prompt => driver.search(vec![race])?,
        found => found,
    };
    let Some(finding) = finding else { return Ok(None) };
    let in_place = Setting { order: Order::Declared, ..finding.pair.passing.clone() };
    Ok(driver.lab.holds(&in_place, Seen::Passed, EXPLAINING_RUNS, IN_PLACE)?.then_some(finding))
}

/// `broken` and `not-reproduced` rest on many baseline runs, some in processes that have run nothing else.
fn add_baselines(lab: &mut Lab) -> Attempt<()> {
    let (made, fresh) = (lab.evidence().natural().baseline.tally().runs, lab.budget().fresh);
    let (runs, forks) = (lab.budget().baseline.saturating_sub(made).max(fresh), lab.evidence().rests_on_forks());
    let baseline = |index| Trial { is_fresh: index < fresh, ..Setting::in_order(Order::Declared).into() };
    let trials = Vec::from_iter((if forks { fresh } else { 0 }..runs).map(baseline));
    for trial in trials {
        if lab.evidence().natural().is_seen_to_flake() {
            break;
        }
        lab.run(&trial, Purpose::Baseline)?;
    }
    if forks { compare_with_cold_runs(lab) } else { Ok(()) }
}
