//! The probe, and the four conditions that every diagnosis reports.

use tracing::debug;

use super::evidence::Entry;
use super::{Attempt, Evidence, Lab, Lesson, Purpose, Seen, Status, Stop, Tendency, Trial, new_seed};
use crate::model::{Condition, ConditionName, Error, Order, Pace, Progress, Setting, Tally, Thrown};

const FEWEST_LIKE_RUNS: u32 = 3;
const MOST_LIKE_RUNS: u32 = 10;
const MOST_FIRST_BASELINES: u32 = 5;
const FORKING_BASELINES: u32 = 3;
const MOST_PAGE_NEIGHBOURS: usize = 3;

pub fn screen(lab: &mut Lab) -> Attempt<()> {
    let seed = new_seed(lab.rng());
    run_conditions(lab, seed)?;
    let mut has_seed_clash = seeds_clash(lab.evidence());
    if let Some((lesson, note)) = fault_of_reruns(lab)? {
        lab.note(note.to_owned());
        lab.learn(lesson);
        run_conditions(lab, seed)?;
        has_seed_clash = seeds_clash(lab.evidence());
    }
    if has_seed_clash {
        lab.learn(Lesson::SeedsClash);
    }
    let natural = lab.evidence().natural();
    if lab.evidence().subject.is_subtest && natural.is_latent() && natural.tendency(&Order::Alone) == Tendency::Fails {
        lab.learn(Lesson::NeverRunsAlone);
    }
    Ok(())
}

pub fn conditions(evidence: &Evidence) -> Vec<Condition> {
    ConditionName::ALL.map(|name| Condition { name, tally: tally(evidence, name) }).into()
}

fn run_conditions(lab: &mut Lab, seed: u32) -> Attempt<()> {
    let fault = |text: String| Err(Stop::Fault(Error::new(text)));
    announce(lab, &ConditionName::ALL);
    if let Status::Void(reason) = &lab.run(&Trial::probe(Setting::default()), Purpose::Probe)?.outcome.status {
        return fault(format!("the test did not run: {reason}"));
    }
    debug!(touches = ?lab.evidence().facts().observed());
    // A neighbour that ends the process may do so only sometimes.
    for tries in 1.. {
        let Some(reason) = run_one(lab, ConditionName::Baseline, seed)? else { break };
        if tries == MOST_FIRST_BASELINES {
            let other_files = if lab.evidence().subject.sees_other_files {
                ", or leave other files out with --scope file"
            } else {
                ""
            };
            return fault(format!("the test did not run in its usual place: {reason}\nFix that first{other_files}."));
        }
    }
    // The first runs of a file make its template, and say nothing of what the others will cost.
    let early = if lab.trials().is_forking() { FORKING_BASELINES.min(lab.budget().screen) } else { 1 };
    for _ in 1..early {
        run_one(lab, ConditionName::Baseline, seed)?;
    }
    lab.fit_budget();
    announce(lab, &ConditionName::ALL);
    let rounds = (0..lab.budget().screen).flat_map(|round| ConditionName::ALL.map(|name| (round, name)));
    let mut sequence =
        Vec::from_iter(rounds.filter(|&(round, name)| name != ConditionName::Baseline || round >= early));
    lab.rng().shuffle(&mut sequence);
    if has_dear_neighbours(lab.evidence()) {
        // They decide whether the others need the neighbours.
        sequence.sort_by_key(|&(_, name)| name != ConditionName::IsolatedOrder);
    }
    for (_, name) in sequence {
        if let Some(reason) = run_one(lab, name, seed)? {
            let first_line = reason.lines().next().unwrap_or_default().trim_end_matches(" Its last output:");
            lab.note(format!("A {} run gave no result, and does not count: {first_line}", name.label()));
        }
    }
    Ok(())
}

fn setting_of(name: ConditionName, seed: u32, evidence: &Evidence) -> Setting {
    let baseline = Setting::in_order(Order::Declared);
    let held = if are_neighbours_a_waste(evidence) { Setting::in_order(Order::Alone) } else { baseline.clone() };
    match name {
        ConditionName::Baseline => baseline,
        ConditionName::FixedSeed => Setting { seed: Some(seed), ..held },
        ConditionName::FrozenClock => {
            Setting { clock: Some(evidence.subject.started_at), pace: Some(Pace::Prompt), ..held }
        }
        ConditionName::IsolatedOrder => Setting::in_order(Order::Alone),
    }
}

fn passes(entry: &Entry) -> bool {
    entry.outcome.status == Status::Passed
}

/// In a browser each takes seconds, and has a context of its own.
fn has_dear_neighbours(evidence: &Evidence) -> bool {
    evidence.has_browser() && evidence.usual_neighbours().len() > MOST_PAGE_NEIGHBOURS
}

/// A run without them went as the first with them did.
fn are_neighbours_a_waste(evidence: &Evidence) -> bool {
    let in_place = evidence.screened(ConditionName::Baseline).next().map(passes);
    let mut alone = evidence.entries().first().into_iter().chain(evidence.screened(ConditionName::IsolatedOrder));
    has_dear_neighbours(evidence) && alone.any(|entry| Some(passes(entry)) == in_place)
}

/// Returns why the run does not count, if it does not.
fn run_one(lab: &mut Lab, name: ConditionName, seed: u32) -> Attempt<Option<String>> {
    // What the neighbours touch decides whether runs may overlap.
    let is_probe = lab.trials().is_forking() && lab.evidence().screened(ConditionName::Baseline).next().is_none();
    let trial = Trial { is_probe, ..setting_of(name, seed, lab.evidence()).into() };
    if let Status::Void(reason) = &lab.run(&trial, Purpose::Condition(name))?.outcome.status {
        return Ok(Some(reason.clone()));
    }
    announce(lab, &[name]);
    Ok(None)
}

fn tally(evidence: &Evidence, name: ConditionName) -> Tally {
    evidence.screened(name).map(|entry| !passes(entry)).collect()
}

fn announce(lab: &Lab, names: &[ConditionName]) {
    for &name in names {
        let Tally { runs, failed, .. } = tally(lab.evidence(), name);
        lab.tell(Progress::Condition { name, runs, failed, planned: lab.budget().screen });
    }
}

/// It passed the first time that it had the seed, and never again.
fn seeds_clash(evidence: &Evidence) -> bool {
    let seeded = evidence.seen_under(ConditionName::FixedSeed);
    let has_strange_failure =
        seeded.contains(&Seen::Other) || (seeded.contains(&Seen::Failed) && !evidence.natural().has_failed());
    seeded.first() == Some(&Seen::Passed) && has_strange_failure && !seeded[1..].contains(&Seen::Passed)
}

/// What our own reruns do to the test, if they decide its outcome. A warm runner does its global set-up once, and the
/// test script its steps. Either may be what resets the test's database.
fn fault_of_reruns(lab: &mut Lab) -> Attempt<Option<(Lesson, &'static str)>> {
    let sequence = lab.evidence().sequence();
    let streak = sequence.iter().rev().take_while(|&&failed| failed).count();
    let is_stuck = streak * 2 > sequence.len() && !is_decided_by_a_prompt_page(lab.evidence(), Seen::Passed);
    let failure = lab.evidence().last_failure().cloned();
    let fresh = Trial { is_fresh: true, ..Setting::in_order(Order::Declared).into() };
    if is_stuck && passes_again(lab, &fresh, failure.as_ref())? || is_changed_by_earlier_runs(lab)? {
        let note = "It fails when rerun in a warm runner, so each run got a fresh one, which is slower.";
        return if lab.evidence().rests_on_forks() {
            Err(Stop::ForksMislead)
        } else {
            Ok(Some((Lesson::WarmRunsMislead, note)))
        };
    }
    let prepared = Trial { repeats_script: true, ..fresh };
    if is_stuck && lab.evidence().subject.has_earlier_steps && passes_again(lab, &prepared, failure.as_ref())? {
        lab.stop_forking("each run needs the test script's steps");
        let note =
            "It fails when rerun without the test script's earlier steps, so each run repeated them, which is slower.";
        return Ok(Some((Lesson::ScriptResets, note)));
    }
    Ok(None)
}

/// Whether such trials are rid of the failure that it has been stuck in.
fn passes_again(lab: &mut Lab, fresh: &Trial, failure: Option<&Thrown>) -> Attempt<bool> {
    let warm = failure.map(Thrown::signature);
    let mut has_passed = false;
    for runs in 1..=MOST_LIKE_RUNS {
        let status = lab.run(fresh, Purpose::WarmCheck)?.outcome.status.clone();
        let can_go_on = lab.afford(lab.budget().proof_runs(), Purpose::WarmCheck).is_ok();
        match status {
            Status::Passed => has_passed = true,
            // The test's own flake.
            Status::Failed(error) if Some(error.signature()) != warm && can_go_on => {}
            _ => return Ok(false),
        }
        if has_passed && rules_out_luck(lab, runs) {
            return Ok(true);
        }
    }
    Ok(false)
}

/// Whether a prompt page gives this outcome where another gives the opposite. Then a warm browser has only tipped a
/// race, as it does for every test but a worker's first.
fn is_decided_by_a_prompt_page(evidence: &Evidence, outcome: Seen) -> bool {
    // These two conditions run it in the same order.
    let [prompt, other] = [ConditionName::FrozenClock, ConditionName::FixedSeed].map(|name| evidence.seen_under(name));
    let differs_otherwise = other.iter().any(|&seen| seen != outcome && seen != Seen::Other);
    evidence.has_browser() && differs_otherwise && !prompt.is_empty() && prompt.iter().all(|&seen| seen == outcome)
}

/// A web server outlasts the runs. What a neighbour left there then decides the runs alone too.
fn is_changed_by_earlier_runs(lab: &mut Lab) -> Attempt<bool> {
    let Some(at_first) = lab.evidence().entries().first().map(passes).filter(|_| lab.evidence().has_browser()) else {
        return Ok(false);
    };
    let is_as_at_first = lab.evidence().screened(ConditionName::IsolatedOrder).any(|entry| passes(entry) == at_first);
    if is_as_at_first || is_decided_by_a_prompt_page(lab.evidence(), if at_first { Seen::Passed } else { Seen::Failed })
    {
        return Ok(false);
    }
    for (is_fresh, expected) in [(false, !at_first), (true, at_first)] {
        let mut runs = if is_fresh { 0 } else { tally(lab.evidence(), ConditionName::IsolatedOrder).runs };
        while !rules_out_luck(lab, runs) {
            if passes(lab.run(&Trial { is_fresh, ..Trial::default() }, Purpose::WarmCheck)?) != expected {
                return Ok(false);
            }
            runs += 1;
        }
    }
    Ok(true)
}

/// Any flake has a few like runs in a row, now and then. So a few will do only when more would crowd out the diagnosis.
fn rules_out_luck(lab: &Lab, like_runs: u32) -> bool {
    let to_come = lab.budget().typical_runs();
    let can_go_on = lab.afford(to_come, Purpose::WarmCheck).is_ok() && lab.has_time_for(to_come, &Order::Declared);
    like_runs >= if can_go_on { MOST_LIKE_RUNS } else { FEWEST_LIKE_RUNS }
}
