//! The probe, and the four conditions that every diagnosis reports.

use std::time::Duration;

use tracing::debug;

use super::reruns;
use crate::diagnose::evidence::{Evidence, Purpose, Seen, Tendency};
use crate::diagnose::finding::Found;
use crate::diagnose::lab::{Attempt, Lab, Stop};
use crate::diagnose::trials::{Status, Trial};
use crate::model::ConditionName::{self, Baseline, FixedSeed, FrozenClock, IsolatedOrder};
use crate::model::{Condition, Error, Order, Pace, Progress, Setting, Tally};

/// A condition's runs where they are only there to be shown, or are slow.
const FEWEST_RUNS: u32 = 2;
/// A condition gets more runs than that only within this time.
const TIME_FOR_EACH: Duration = Duration::from_secs(3);
/// And never more than this part of the time that is left.
const SHARE_FOR_EACH: u32 = 16;
/// A run that fails in some other way may stop before the calls that matter, and a neighbour that ends the process may
/// do so only sometimes.
const MOST_FIRST_RUNS: usize = 5;

/// Makes sure that a run has traced the test in the order in which it is searched.
pub fn probe(lab: &mut Lab) -> Attempt<()> {
    lab.evidence.settle();
    if lab.evidence.entries().is_empty() {
        ConditionName::ALL.into_iter().for_each(|name| announce(lab, name, lab.budget.condition));
        let probe = lab.run(Trial::probe(Setting::default()), Purpose::Condition(IsolatedOrder))?;
        if let Status::Void(reason) = &probe.outcome.status {
            return Err(Stop::Fault(Error::new(format!("the test did not run: {reason}"))));
        }
        debug!(touches = ?lab.evidence.facts().observed());
        lab.evidence.settle();
    }
    let plain = Setting::in_order(lab.evidence.context().clone());
    loop {
        let probes = Vec::from_iter(lab.evidence.runs_of(&plain).filter(|it| it.trial.is_probe).map(|it| it.seen));
        let is_in_vain = lab.evidence.tendency() == Tendency::FailsOtherwise && !probes.is_empty();
        if is_in_vain || probes.len() == MOST_FIRST_RUNS || probes.iter().any(|&seen| seen != Seen::Other) {
            return Ok(());
        }
        lab.check(Trial::probe(plain.clone()))?;
    }
}

/// With no failure given, they are where one may turn up, so they get all their runs.
pub fn search(lab: &mut Lab) -> Found {
    run(lab, if lab.evidence.subject.reported.is_some() { FEWEST_RUNS } else { lab.budget.condition })?;
    lab.evidence.settle();
    lab.evidence.seeds_clash |= seeds_clash(&lab.evidence);
    reruns::check(lab)?;
    let it = &lab.evidence;
    if it.subject.is_subtest && it.is_latent() && it.tendency_in(Order::Alone) == Tendency::Fails {
        lab.evidence.forget_runs_alone();
    }
    Ok(None)
}

/// For a cause that was found before them.
pub fn complete(lab: &mut Lab) -> Attempt<()> {
    run(lab, FEWEST_RUNS)
}

pub fn tallies(evidence: &Evidence) -> Vec<Condition> {
    ConditionName::ALL.map(|name| Condition { name, tally: tally(evidence, name) }).into()
}

/// A run after them takes many times what the test does alone.
fn neighbours_are_slow(lab: &Lab) -> bool {
    let [in_place, alone] = [Order::Declared, Order::Alone].map(|order| lab.cost_of(&Setting::in_order(order)));
    in_place > TIME_FOR_EACH / FEWEST_RUNS && in_place > alone * 2
}

fn run(lab: &mut Lab, wanted: u32) -> Attempt<()> {
    let asked = lab.evidence.subject.reruns.map(|_| lab.budget.condition);
    // The first baseline may take all the time that is left.
    if lab.evidence.plain(Order::Declared).next().is_none()
        && lab.runs_left(&Setting::default()) < 2 * SHARE_FOR_EACH
        && lab.evidence.subject.reported.is_some()
    {
        for name in [FixedSeed, FrozenClock] {
            if runs_made(&lab.evidence, name) == 0 {
                run_one(lab, name, &Order::Alone, 1)?;
            }
        }
    }
    first_baseline(lab)?;
    if neighbours_are_slow(lab)
        && lab.evidence.does_its_place_matter()
        && runs_made(&lab.evidence, IsolatedOrder) < FEWEST_RUNS
    {
        run_one(lab, IsolatedOrder, &Order::Alone, FEWEST_RUNS)?;
    }
    let order = order_to_hold_in(lab);
    let share = lab.time_left() / SHARE_FOR_EACH;
    let planned = |lab: &Lab, name| {
        let fitting =
            |time: Duration| time.div_duration_f64(lab.cost_of(&setting_of(name, &order, &lab.evidence))) as u32;
        asked.unwrap_or_else(|| wanted.min(fitting(TIME_FOR_EACH).max(FEWEST_RUNS))).min(fitting(share)).max(1)
    };
    for round in 1..=asked.unwrap_or(wanted) {
        let mut names = ConditionName::ALL;
        lab.rng.shuffle(&mut names);
        for name in names {
            let planned = planned(lab, name);
            if round <= planned && runs_made(&lab.evidence, name) < round {
                run_one(lab, name, &order, planned)?;
            }
        }
        if round >= FEWEST_RUNS && asked.is_none() && lab.evidence.looks_broken() {
            break;
        }
    }
    ConditionName::ALL.into_iter().for_each(|name| announce(lab, name, tally(&lab.evidence, name).runs));
    Ok(())
}

/// It is a probe too, of what the neighbours touch.
fn first_baseline(lab: &mut Lab) -> Attempt<()> {
    while lab.evidence.screened(Baseline).next().is_none() {
        let run = lab.run(Trial::probe(Setting::in_order(Order::Declared)), Purpose::Condition(Baseline))?;
        if let Status::Void(reason) = run.outcome.status.clone()
            && runs_made(&lab.evidence, Baseline) as usize >= MOST_FIRST_RUNS
        {
            let way_out =
                if lab.evidence.subject.sees_other_files { ", or leave other files out with --scope file" } else { "" };
            return Err(Stop::Fault(Error::new(format!(
                "the test did not run in its usual place: {reason}\nFix that first{way_out}."
            ))));
        }
    }
    Ok(())
}

/// A seed and the clock are held in the test's usual place, unless the neighbours are slow and change nothing.
fn order_to_hold_in(lab: &Lab) -> Order {
    let it = &lab.evidence;
    let in_place = it.plain(Order::Declared).next().map(|run| run.has_passed());
    let are_a_waste = neighbours_are_slow(lab) && it.plain(Order::Alone).any(|run| Some(run.has_passed()) == in_place);
    let earlier = it.screened(FixedSeed).next().map(|run| run.setting().order.clone());
    earlier.unwrap_or(if are_a_waste { Order::Alone } else { Order::Declared })
}

fn setting_of(name: ConditionName, order: &Order, evidence: &Evidence) -> Setting {
    let held = Setting::in_order(order.clone());
    match name {
        Baseline => Setting::in_order(Order::Declared),
        FixedSeed => Setting { seed: Some(evidence.seed), ..held },
        FrozenClock => Setting { clock: Some(evidence.subject.started_at), pace: Some(Pace::Prompt), ..held },
        IsolatedOrder => Setting::in_order(Order::Alone),
    }
}

fn run_one(lab: &mut Lab, name: ConditionName, order: &Order, planned: u32) -> Attempt<()> {
    let setting = setting_of(name, order, &lab.evidence);
    if let Status::Void(reason) = lab.run(setting, Purpose::Condition(name))?.outcome.status.clone() {
        let first_line = reason.lines().next().unwrap_or_default().trim_end_matches(" Its last output:");
        lab.note(format!("A {} run gave no result, and does not count: {first_line}", name.label()));
    }
    announce(lab, name, planned.max(tally(&lab.evidence, name).runs));
    Ok(())
}

fn runs_made(evidence: &Evidence, name: ConditionName) -> u32 {
    evidence.entries().iter().filter(|it| it.purpose == Purpose::Condition(name)).count() as u32
}

fn tally(evidence: &Evidence, name: ConditionName) -> Tally {
    evidence.screened(name).map(|entry| !entry.has_passed()).collect()
}

fn announce(lab: &Lab, name: ConditionName, planned: u32) {
    let Tally { runs, failed, .. } = tally(&lab.evidence, name);
    lab.tell(Progress::Condition { name, runs, failed, planned });
}

/// It passed the first time that it had the seed, and never again.
fn seeds_clash(evidence: &Evidence) -> bool {
    let seeded =
        evidence.entries().iter().filter(|it| it.setting().seed == Some(evidence.seed) && it.outcome.status.counts());
    let [Seen::Passed, later @ ..] = &Vec::from_iter(seeded.map(|it| it.seen))[..] else { return false };
    let is_strange = later.contains(&Seen::Other) || later.contains(&Seen::Failed) && !evidence.has_failed_by_itself();
    is_strange && !later.contains(&Seen::Passed)
}
