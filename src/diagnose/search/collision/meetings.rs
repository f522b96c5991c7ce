//! Finds the other files' tests that share something with the target, and runs each beside it.

use std::time::Duration;

use indexmap::IndexSet;

use super::overlaps::overlaps_like;
use super::suspects::{Suspect, clue, is_exposed, suspects};
use crate::diagnose::evidence::{Evidence, Seen};
use crate::diagnose::finding::{Finding, Found, Pair};
use crate::diagnose::lab::{Attempt, Lab, Stop};
use crate::diagnose::proof::prove;
use crate::diagnose::subject::Company;
use crate::diagnose::trials::{Trial, Variation};
use crate::model::{CallSite, Kind, Order, Progress, Resource, ResourceKind, Search, Setting, Touch, count, one_line};

/// With no failure to explain, nobody waits for a long suite.
const LATENT_SURVEY_TIME: Duration = Duration::from_secs(60);

pub fn search(lab: &mut Lab) -> Found {
    let (subject, knows_a_failure) = (lab.evidence.subject, lab.evidence.sought().is_some());
    let touches =
        lab.evidence.plain(Order::Alone).map(|it| &it.outcome.trace.touches).max_by_key(|it| it.len()).cloned();
    let touches = touches.unwrap_or_default();
    if subject.company == Company::None || !touches.iter().any(|touch| is_exposed(touch, &touches, knows_a_failure)) {
        return Ok(None);
    }
    // A second probe shows which names are new in each run.
    if lab.evidence.plain(Order::Alone).filter(|it| it.trial.is_probe).count() < 2 {
        lab.try_until(usize::MAX, Trial::probe(Setting::default()))?;
    }
    let probes = || lab.evidence.plain(Order::Alone).filter(|it| it.trial.is_probe && it.seen != Seen::Other);
    let recurs =
        |touch: &&Touch| probes().all(|again| is_exposed(touch, &again.outcome.trace.touches, knows_a_failure));
    let exposed = Vec::from_iter(touches.iter().filter(recurs));
    if exposed.is_empty() {
        return Ok(None);
    }
    if subject.company == Company::OutOfReach {
        lab.note("It was not run beside other files: a second runner would repeat the global set-up.");
        return Ok(None);
    }
    // First the files that mention the resource. The rest wait for another turn, since races are far more common.
    let clues = Vec::from_iter(IndexSet::<String>::from_iter(exposed.into_iter().filter_map(clue)));
    let surveys =
        if subject.runner.profile().shares_a_web_server() { vec![Vec::new()] } else { vec![clues, Vec::new()] };
    for (number, clues) in surveys.iter().enumerate() {
        if number > lab.turn.number as usize {
            return Err(Stop::TurnOver);
        }
        if lab.surveys.len() == number {
            survey(lab, clues)?;
        }
        if let Some(finding) = try_suspects(lab, &touches)? {
            return Ok(Some(finding));
        }
    }
    Ok(None)
}

fn survey(lab: &mut Lab, clues: &[String]) -> Attempt<()> {
    lab.tell(Progress::Search {
        activity: "running the other files".to_owned(),
        total_runs: lab.trials().executions(),
    });
    let is_awaited = lab.evidence.sought().is_some() || lab.evidence.subject.checks_a_fix;
    let time = if is_awaited { lab.time_left() / 2 } else { LATENT_SURVEY_TIME.min(lab.time_left() / 2) };
    let survey = lab.ask(|trials| trials.survey(clues, time))?;
    tracing::debug!(?clues, touching = survey.tests.len(), survey.missed, "surveyed");
    if survey.missed > 0 {
        lab.note(format!(
            "Left unchecked for collisions: {}, which ran out of time, did not load or tried to reach another machine.",
            count(survey.missed, "other file")
        ));
    }
    lab.surveys.push(survey);
    Ok(())
}

fn try_suspects(lab: &mut Lab, touches: &[Touch]) -> Found {
    let shares_a_web_server = lab.evidence.subject.runner.profile().shares_a_web_server();
    let surveyed = Vec::from_iter(lab.surveys.iter().flat_map(|survey| survey.tests.iter().cloned()));
    for Suspect { test, resource } in
        suspects(touches, &surveyed, shares_a_web_server && lab.evidence.sought().is_none())
    {
        let first =
            Setting::in_order(Order::Beside { test: test.into(), resource: resource.into(), step: 1, other_step: 2 });
        let mut overlaps = vec![first.clone()].into_iter();
        while let Some(overlap) = overlaps.next() {
            if lab.evidence.candidates_of(Search::Collisions).count() as u32 >= 2 * lab.budget.schedules {
                lab.note("Not every test that shares a port, a path or a service with it was run beside it.");
                return Ok(None);
            }
            if lab.try_new(overlap.clone())? == Some(Seen::Failed)
                && let Some(finding) = follow(lab, &overlap)?
            {
                return Ok(Some(finding));
            }
            // The first shows how many steps each side has.
            if let Some(run) = lab.evidence.runs_of(&first).find(|run| overlap == first && run.outcome.status.counts())
            {
                overlaps = overlaps_like(&first, &run.outcome.trace, shares_a_web_server).into_iter();
            }
        }
    }
    Ok(None)
}

fn follow(lab: &mut Lab, failing: &Setting) -> Found {
    let Order::Beside { test, resource, step, .. } = &failing.order else { return Ok(None) };
    // The wait for the other test is also a pause, which may be all that the target minds.
    if lab.check(Trial { variation: Some(Variation::InSeries), ..failing.clone().into() })? != Seen::Passed {
        return Ok(None);
    }
    let culprits = vec![(**test).clone().into()];
    let pair = Pair { failing: failing.clone(), passing: Setting::in_order(Order::After { tests: culprits.clone() }) };
    let Some(proof) = prove(lab, pair, describe)? else { return Ok(None) };
    let (sites, advice) = (sites(failing, *step, resource, &lab.evidence), advice(resource, &lab.evidence));
    Ok(Some(Finding { culprits, ..proof.explained(Kind::Collision, sites, advice) }))
}

fn describe(half: &Setting, _: &Lab) -> String {
    match &half.order {
        Order::Beside { test, resource, .. } => one_line(&format!("while \"{}\" used {resource} too", test.name)),
        _ => "with the two one after the other".to_owned(),
    }
}

/// Where the target names the resource, as its first touch does. For a service, the request that it waited before.
fn sites(failing: &Setting, step: u32, resource: &Resource, evidence: &Evidence) -> Vec<CallSite> {
    let touches =
        evidence.runs_of(failing).rfind(|it| it.seen == Seen::Failed).map_or(&[][..], |it| &it.outcome.trace.touches);
    let mut ends = [touches.first(), touches.get(step as usize - 1)];
    if resource.kind == ResourceKind::Service {
        ends.reverse();
    }
    ends.into_iter().flatten().map(|touch| touch.site.clone()).collect()
}

fn advice(resource: &Resource, evidence: &Evidence) -> &'static str {
    match resource.kind {
        ResourceKind::Port if evidence.subject.habits.imports("supertest") => {
            "Give supertest the app itself, which it starts on a free port. Call listen() in a file that no test imports."
        }
        ResourceKind::Port => "Listen on port 0, and read the port that the system chose from server.address().",
        ResourceKind::Socket | ResourceKind::File | ResourceKind::Folder => {
            "Give each test a temporary folder of its own, from fs.mkdtemp, and keep that path inside it."
        }
        ResourceKind::Service if evidence.subject.runner.profile().shares_a_web_server() => {
            "Give each worker a user or a record of its own, named after test.info().parallelIndex, or run these files \
                 one at a time."
        }
        ResourceKind::Service => {
            "Give each worker a schema, a database or a key prefix of its own, or run the files that use this \
                 service one at a time."
        }
    }
}
