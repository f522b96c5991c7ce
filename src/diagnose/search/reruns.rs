//! Notices when our own reruns decide the outcome. A warm runner does its global set-up once, and the test script its
//! steps, and either may be what resets the test's database. A web server outlasts the runs too.

use std::ops::Range;

use crate::diagnose::evidence::{Entry, Purpose};
use crate::diagnose::lab::{Attempt, Lab};
use crate::diagnose::trials::Trial;
use crate::model::{Order, Pace, Setting, Signature};

/// This many like runs in a row, and then as many unlike ones, come by luck once in 65,000 times at most.
const STREAK: usize = 8;
/// Where more would crowd out the diagnosis.
const SHORT_STREAK: usize = 3;
const RUNS_TO_SPARE: u32 = 80;

/// How a run ended. None is a pass.
type Result = Option<Signature>;

pub fn check(lab: &mut Lab) -> Attempt<()> {
    let runs = Vec::from_iter(lab.evidence.entries().iter().filter(|it| it.outcome.status.counts()));
    let is_warm =
        |run: &&&Entry| !run.trial.is_fresh && run.setting().pace.is_none() && run.setting().order == Order::Alone;
    let Some(result) = runs.iter().skip(1).rfind(is_warm).or(runs.last()).map(|run| run.signature.clone()) else {
        return Ok(());
    };
    let mut alone = runs[1..].iter().filter(is_warm).peekable();
    let has_changed = runs[0].signature != result && alone.peek().is_some() && alone.all(|run| run.signature == result);
    let in_a_row = runs.iter().rev().take_while(|run| run.signature == result).count();
    let is_stuck = result.is_some() && in_a_row * 2 > runs.len();
    // A first run that differs is only suspicious where something outlasts the runs.
    let may_have_changed =
        has_changed && (result.is_some() || lab.evidence.subject.runner.profile().shares_a_web_server());
    if !is_stuck && !may_have_changed || lab.repeats_script || is_a_tipped_race(&runs, &result) {
        return Ok(());
    }
    let order =
        if has_changed || lab.cost_of(&Setting::in_order(Order::Declared)) > 2 * lab.cost_of(&Setting::default()) {
            Order::Alone
        } else {
            Order::Declared
        };
    let (warm, streak) = (Trial::from(Setting::in_order(order)), streak_needed(lab));
    let seen = if is_stuck { in_a_row } else { runs[1..].iter().filter(is_warm).count() };
    // A test that has failed from the first is most likely broken, which one fresh run shows.
    if has_changed && !keeps_giving(lab, &warm, &result, seen..streak)? {
        return Ok(());
    }
    let fresh = Trial { is_fresh: true, ..warm.clone() };
    if !lab.is_cold && is_rid_of(lab, &fresh, &result)? && has_it_warm(lab, &warm, &result, seen)? {
        if lab.evidence.rests_on_forks() {
            return Err(lab.begin_again_without_forks());
        }
        lab.note("It fails when it is run twice in one process, so each run got a new one, which is slower.");
    } else if result.is_some()
        && lab.evidence.subject.has_earlier_steps
        && is_rid_of(lab, &Trial { repeats_script: true, ..fresh }, &result)?
    {
        lab.stop_forking("each run needs the test script's steps");
        lab.note(
            "It fails when rerun without the test script's earlier steps, so each run repeated them, which is slower.",
        );
        lab.repeats_script = true;
    } else {
        return Ok(());
    }
    lab.is_cold = true;
    Err(lab.begin_again())
}

fn streak_needed(lab: &Lab) -> usize {
    // The forks have then shown the same already.
    let is_second_time = !lab.evidence.forgotten().is_empty();
    if !is_second_time && lab.has_runs_for(RUNS_TO_SPARE) && lab.runs_left(&Setting::default()) > 2 * RUNS_TO_SPARE {
        STREAK
    } else {
        SHORT_STREAK
    }
}

/// Being on time gives the other outcome every time. Then a warm runner has only tipped a race.
fn is_a_tipped_race(runs: &[&Entry], result: &Result) -> bool {
    let mut on_time = runs.iter().filter(|run| run.setting().pace == Some(Pace::Prompt)).peekable();
    on_time.peek().is_some() && on_time.all(|run| run.signature.is_some() != result.is_some())
}

/// Whether such trials never end as the warm ones did. The test may still have a flake of its own in them.
fn is_rid_of(lab: &mut Lab, trial: &Trial, result: &Result) -> Attempt<bool> {
    let is_such = |run: &&Entry| (run.trial.is_fresh, run.trial.repeats_script) == (true, trial.repeats_script);
    loop {
        let runs = Vec::from_iter(lab.evidence.runs_of(&trial.setting).filter(is_such));
        if runs.iter().any(|run| run.signature == *result || !run.outcome.status.counts()) {
            return Ok(false);
        }
        let has_changed = runs.iter().any(|run| run.signature.is_some() != result.is_some());
        if runs.len() >= if has_changed { streak_needed(lab) } else { STREAK } || !lab.has_runs_for(1) {
            return Ok(has_changed);
        }
        lab.check(trial.clone())?;
    }
}

/// Makes up a short streak of failures, now that fresh runs have made it matter.
fn has_it_warm(lab: &mut Lab, warm: &Trial, result: &Result, seen: usize) -> Attempt<bool> {
    Ok(!lab.trials().is_forking() || keeps_giving(lab, warm, result, seen..streak_needed(lab))?)
}

fn keeps_giving(lab: &mut Lab, warm: &Trial, result: &Result, runs: Range<usize>) -> Attempt<bool> {
    for _ in runs {
        if lab.run(warm.clone(), Purpose::Check)?.signature != *result {
            return Ok(false);
        }
    }
    Ok(true)
}
