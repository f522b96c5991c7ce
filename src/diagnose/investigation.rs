//! A whole diagnosis: gives the searches their turns, as the plan orders them, until one has a cause.

use std::collections::{HashMap, HashSet};

use tracing::debug;

use super::evidence::{Purpose, Seen, Tendency};
use super::explain::{Ending, best_reproduction, report};
use super::finding::{Finding, Found};
use super::lab::{Attempt, Lab, Stop};
use super::leads::always_shows;
use super::search::{
    baselines, collision, conditions, draws, expiry, file_times, hold, leftovers, order, speed, ties, zone,
};
use super::subject::Subject;
use super::trials::{Trial, Trials};
use super::turn::{Situation, Turn};
use super::{margin, plan};
use crate::model::{Diagnosis, Error, Kind, OnProgress, Order, Pace, Result, Search, Setting};

/// Enough to give a reproduction's rate.
const REPRODUCTION_RUNS: usize = 8;
const COLD_RUNS: usize = 2;
/// With fewer runs left than this, the reproduction is measured before the search goes on.
const LAST_RUNS: u32 = 50;

/// How far each search has come.
#[derive(Default)]
struct Progress {
    turns: HashMap<Search, u32>,
    finished: HashSet<Search>,
    /// It has made a trial, or had none to make.
    reached: HashSet<Search>,
    /// A cause that may not be why the test fails in its usual place.
    second_best: Option<Finding>,
}

pub fn diagnose(trials: &mut dyn Trials, subject: &Subject, on_progress: OnProgress) -> Result<Diagnosis> {
    debug!(?subject.mode, subject.entropy, reported = ?subject.reported.as_ref().map(|it| it.reported()), "diagnosing");
    let (mut lab, mut progress) = (Lab::new(trials, subject, on_progress), Progress::default());
    let (finding, stop) = match take_turns(&mut lab, &mut progress) {
        Ok(finding) => (finding, None),
        Err(Stop::Fault(error @ Error::Refused(_))) => return Err(error),
        Err(Stop::Fault(error)) if progress.second_best.is_none() && !has_provoked_it(&lab) => return Err(error),
        Err(Stop::Fault(error)) => {
            lab.note(format!("The search was cut short: {error}"));
            (None, Some(Stop::Fault(error)))
        }
        Err(stop) => (None, Some(stop)),
    };
    debug!(has_cause = finding.is_some(), ?stop, "finished");
    lab.evidence.settle();
    let ending = match finding.or(progress.second_best) {
        Some(finding) => {
            let margin = margin::measure(&mut lab, &finding.proof.pair, finding.kind.verdict());
            Ending::Cause(Box::new(finding), margin)
        }
        None => {
            // Last, since a run that is made to fail may leave something behind that fails the next.
            if stop.is_none() && lab.evidence.sought().is_none() && best_reproduction(&lab).is_none() {
                let base = lab.evidence.base();
                margin::climb(&mut lab, &base);
            }
            let untried = Vec::from_iter(plan::order(&lab).into_iter().filter(|it| !progress.reached.contains(it)));
            Ending::NoCause { stop, untried }
        }
    };
    Ok(report(ending, conditions::tallies(&lab.evidence), &lab))
}

fn has_provoked_it(lab: &Lab) -> bool {
    best_reproduction(lab).is_some_and(|run| matches!(run.purpose, Purpose::Try(_) | Purpose::Check | Purpose::Proof))
}

fn take_turns(lab: &mut Lab, progress: &mut Progress) -> Found {
    let mut situation = None;
    loop {
        if lab.evidence.entries().is_empty() {
            progress.reached.clear();
        }
        conditions::probe(lab)?;
        let now = Situation::of(&lab.evidence);
        if situation.replace(now.clone()).is_some_and(|before| before != now) {
            // What has been tried is not tried again, but what counts as evidence has changed.
            (progress.turns, progress.finished, lab.false_leads) = Default::default();
        }
        if lab.runs_left(&lab.evidence.base()) < LAST_RUNS && !lab.false_leads.is_empty() {
            measure_reproduction(lab)?;
        }
        let mut waiting = plan::order(lab);
        debug!(plan = ?waiting, by_itself = ?lab.evidence.tendency());
        let first_choice = waiting.iter().copied().find(|&search| search != Search::Conditions);
        waiting.retain(|search| !progress.finished.contains(search));
        let turns_of = |search: &Search| progress.turns.get(search).copied().unwrap_or(0);
        let Some(search) = waiting.into_iter().min_by_key(|it| plan::first_round(*it, lab) + turns_of(it)) else {
            return measure_reproduction(lab).map(|()| None);
        };
        let (number, time) = (turns_of(&search), plan::time(Some(search) == first_choice, lab.time_left()));
        let tries = plan::tries(search, number, &lab.evidence);
        debug!(?search, number, tries, ?time, "a turn begins");
        lab.turn = Turn::begin(search, number, tries, time, &lab.evidence, lab.time_left());
        progress.turns.insert(search, number + 1);

        let (runs_before, found) = (lab.trials().executions(), run(search, lab));
        if lab.trials().executions() > runs_before || found.is_ok() {
            progress.reached.insert(search);
        }
        match found {
            Ok(Some(finding)) => match weigh(lab, finding, &mut progress.second_best) {
                Ok(None) => {}
                settled => return settled,
            },
            Err(Stop::TurnOver) if plan::has_more_turns(search, &lab.evidence) => continue,
            Err(Stop::TooSlow) => {
                lab.note(format!("The time ran out while trying {}. Raise --max-time.", search.label()))
            }
            Ok(None) | Err(Stop::TurnOver) => {}
            Err(stop) => return Err(stop),
        }
        progress.finished.insert(search);
    }
}

fn run(search: Search, lab: &mut Lab) -> Found {
    match search {
        Search::Conditions => conditions::search(lab),
        Search::Delays => hold::delays(lab),
        Search::FastMachine => hold::fast_machine(lab),
        Search::SlowMachine => speed::search(lab),
        Search::SeedsAndInstants => draws::search(lab),
        Search::EarlierDates => expiry::search(lab),
        Search::ClockTies => ties::search(lab),
        Search::FileTimes => file_times::search(lab),
        Search::TimeZones => zone::search(lab),
        Search::PreviousTest => order::previous_test(lab),
        Search::UsualOrder => order::usual(lab),
        Search::OtherOrders => order::others(lab),
        Search::SharedWorker => order::shared_worker(lab),
        Search::Collisions => collision::search(lab),
        Search::Leftovers => leftovers::search(lab),
        Search::Baselines => baselines::search(lab),
    }
}

/// A proved pair is the answer unless the test's usual place shows a better one. Only a refusal loses it.
fn weigh(lab: &mut Lab, finding: Finding, second_best: &mut Option<Finding>) -> Found {
    match conditions::complete(lab).and_then(|()| is_the_answer(lab, &finding)) {
        Ok(false) if finding.kind == Kind::NeedsSetup => Ok(None),
        Ok(false) => {
            second_best.get_or_insert(finding);
            Ok(None)
        }
        Err(refusal @ Stop::Fault(Error::Refused(_))) => Err(refusal),
        Err(Stop::Fault(error)) => {
            lab.note(format!("The four conditions were cut short: {error}"));
            Ok(Some(finding))
        }
        _ => Ok(Some(finding)),
    }
}

fn is_the_answer(lab: &mut Lab, Finding { kind, proof, culprits, .. }: &Finding) -> Attempt<bool> {
    lab.evidence.settle();
    if *kind == Kind::NeedsSetup && lab.evidence.is_latent() {
        // That a test cannot run alone must not hide a flake that it has in its usual place.
        if !lab.evidence.facts_in(&Order::Declared).sites.is_empty() {
            baselines::add(lab)?;
            lab.evidence.settle();
        }
        return Ok(lab.evidence.tendency_in(Order::Alone) != Tendency::FailsOtherwise);
    }
    if !culprits.is_empty()
        || !lab.evidence.does_its_place_matter()
        || lab.evidence.effect_of_order() != Some(Seen::Failed)
    {
        return Ok(true);
    }
    // Neighbours also warm the process up, which can tip a race. So what cures it alone must cure it after them.
    let passing = proof.pair.passing.clone();
    let pace = passing.pace.clone().or((*kind == Kind::Race).then_some(Pace::Prompt));
    always_shows(lab, &Setting { order: Order::Declared, pace, ..passing }, Seen::Passed, 3)
}

/// Gives the best reproduction a rate, partly in cold runs. That may make another the best.
fn measure_reproduction(lab: &mut Lab) -> Attempt<()> {
    for _ in 0..2 * REPRODUCTION_RUNS {
        let Some(best) = best_reproduction(lab).map(|it| it.setting().clone()) else { break };
        let (runs, cold) =
            (lab.evidence.runs_of(&best).count(), lab.evidence.runs_of(&best).filter(|it| it.trial.is_fresh).count());
        // A plain failure has its rate in the baseline, and its cold runs there.
        let is_measured = runs == 0
            || runs >= REPRODUCTION_RUNS && cold >= COLD_RUNS
            || lab.evidence.all_plain().any(|it| *it.setting() == best);
        if is_measured
            || lab.evidence.forbids(&best)
            || lab.evidence.looks_broken()
            || lab.runs_left(&best) < 4
            || !lab.has_runs_for(1)
        {
            break;
        }
        lab.check(Trial { is_fresh: cold < COLD_RUNS, ..best.into() })?;
    }
    Ok(())
}
