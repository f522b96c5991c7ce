//! Which inputs are tried, and in what order.

use super::confirm::Finding;
use super::inputs::draws::Draws;
use super::inputs::{load, order, race, ties, zone};
use super::lab::{Lab, Seen, Step, Stop};
use super::natural::{Runs, Tendency};
use super::screen::Screen;
use super::trials::Trial;
use crate::diagnosis::{ConditionName, Kind};
use crate::project::Runner;
use crate::setting::{Order, Setting};

/// Most flakes that a seed or an instant decides show within this many draws. Rarer ones wait for the cheap inputs.
const FIRST_DRAWS: u32 = 24;
const FRESH_BASELINES: u32 = 5;
const EXPLAINING_RUNS: u32 = 3;

/// Returns early with a finding.
macro_rules! try_input {
    ($search:expr) => {
        if let Some(finding) = $search? {
            return Ok(Some(finding));
        }
    };
}

pub fn search(lab: &mut Lab, screen: &Screen) -> Step<Option<Finding>> {
    match search_until_settled(lab, screen)? {
        Some(found) if found.kind == Kind::NeedsSetup && lab.natural.is_latent() => look_in_place(lab, screen, found),
        found => Ok(found),
    }
}

/// That a test cannot run alone must not hide a flake that it has in its usual place.
fn look_in_place(lab: &mut Lab, screen: &Screen, needs_setup: Finding) -> Step<Option<Finding>> {
    if needs_setup.culprits.iter().all(|culprit| culprit.name.is_empty()) && lab.subject.runner == Runner::Mocha {
        // Mocha loads every file whatever it runs, so no order leaves these out.
        let files: Vec<&str> = needs_setup.culprits.iter().map(|culprit| &*culprit.file).collect();
        lab.note(format!("It fails unless {} is loaded, so it was diagnosed in its usual place.", files.join(" and ")));
        lab.natural.alone = Runs::default();
        return search_until_settled(lab, screen);
    }
    if lab.facts_in(&Order::Declared).sites.is_empty() {
        return Ok(Some(needs_setup));
    }
    match add_baselines(lab) {
        Err(Stop::Fault(error)) => Err(Stop::Fault(error)),
        Ok(()) if fails_otherwise_alone(lab) => try_inputs(lab, screen),
        _ => Ok(Some(needs_setup)),
    }
}

fn fails_otherwise_alone(lab: &Lab) -> bool {
    lab.natural.tendency(&Order::Alone) == Tendency::FailsOtherwise
}

fn search_until_settled(lab: &mut Lab, screen: &Screen) -> Step<Option<Finding>> {
    let behaviour = |lab: &Lab| (lab.natural.has_failed(), lab.natural.has_passed(), fails_otherwise_alone(lab));
    let at_first = behaviour(lab);
    try_input!(try_inputs(lab, screen));
    add_baselines(lab)?;
    if behaviour(lab) == at_first {
        return Ok(None);
    }
    // A failure or a pass has turned up by itself, which changes what counts as evidence.
    try_inputs(lab, screen)
}

fn try_inputs(lab: &mut Lab, screen: &Screen) -> Step<Option<Finding>> {
    lab.reserve = lab.budget.proof_runs();
    let place_matters =
        !lab.usual_neighbours.is_empty() || lab.natural.tendency(&Order::Declared) != Tendency::FailsOtherwise;
    if fails_otherwise_alone(lab) && place_matters {
        lab.context = Order::Declared;
        lab.run(&Trial { is_probe: true, ..Setting::in_order(Order::Declared).into() })?;
    }
    if order::matters_in_the_screen(lab) {
        try_input!(timing_behind_order(lab, screen));
        try_input!(order::search_usual(lab));
    }
    let mut draws = Draws::new(lab, screen);
    try_input!(draws.search(lab, FIRST_DRAWS));
    try_input!(ties::search(lab));
    try_input!(race::search(lab));
    try_input!(order::search_others(lab));
    try_input!(zone::search(lab));
    try_input!(load::search(lab));
    draws.search(lab, u32::MAX)
}

/// Neighbours also warm the process up, which can tip a race. That is the cause only if removing the race makes the
/// test pass after them.
fn timing_behind_order(lab: &mut Lab, screen: &Screen) -> Step<Option<Finding>> {
    if lab.tendency() != Tendency::Passes {
        return Ok(None);
    }
    let fails_when_prompt = screen.seen(lab, ConditionName::FrozenClock).contains(&Seen::Failed);
    let finding = match ties::search(lab)? {
        None if !fails_when_prompt => race::search(lab)?,
        found => found,
    };
    let Some(finding) = finding else { return Ok(None) };
    let in_place = Setting { order: Order::Declared, ..finding.proof.pair.passing.setting.clone() };
    Ok(lab.holds(&in_place, Seen::Passed, EXPLAINING_RUNS)?.then_some(finding))
}

/// `broken` and `not-reproduced` rest on many baseline runs, some in processes that have run nothing else.
fn add_baselines(lab: &mut Lab) -> Step<()> {
    lab.reserve = 0;
    lab.begin("rerunning the baseline");
    let missing = lab.budget.baseline.saturating_sub(lab.natural.baseline.tally().runs).max(FRESH_BASELINES);
    for index in 0..missing {
        if lab.natural.has_failed() && lab.natural.has_passed() && !lab.natural.is_latent() {
            break;
        }
        lab.run(&Trial { is_fresh: index < FRESH_BASELINES, ..Setting::in_order(Order::Declared).into() })?;
    }
    Ok(())
}
