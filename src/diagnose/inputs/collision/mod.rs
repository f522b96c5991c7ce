//! A test of another file that runs at the same time, and touches the same port, path or service.

mod suspects;

use std::collections::HashSet;

use fastrand::Rng;

use crate::diagnose::{
    Blame, Budget, Company, Evidence, Experiment, Explanation, Input, Next, Pair, Proposal, Seen, Trial, Variation,
};
use crate::model::{Act, CallSite, Kind, Order, ResourceKind, Setting, Touch, Trace, one_line};
use suspects::{Suspect, clue, is_exposed, suspects};

/// Of each side, besides its first step and its end. What a test checks, and its clean-up, come last.
const LAST_STEPS: usize = 4;
const FIRST_TURN_RUNS: u32 = 12;
const ACTIVITY: &str = "running it beside a test of another file";

pub struct Collision {
    stage: Stage,
    touches: Vec<Touch>,
    /// What is yet to be surveyed, last first.
    surveys: Vec<Vec<String>>,
    suspected: HashSet<Suspect>,
    /// The overlaps that are yet to be tried for the latest suspect, last first.
    overlaps: Vec<Setting>,
    runs_left: u32,
    /// None once its first turn is over.
    first_turn_left: Option<u32>,
}

/// What the latest run was.
enum Stage {
    NotBegun,
    SecondProbe,
    /// With a suspect's first overlap, which shows how many steps each side has.
    Overlap {
        is_first: bool,
    },
    InSeries(Setting),
    Other,
}

impl Collision {
    pub fn new(budget: Budget) -> Self {
        let (touches, surveys, suspected, overlaps) = Default::default();
        Self {
            stage: Stage::NotBegun,
            touches,
            surveys,
            suspected,
            overlaps,
            runs_left: 2 * budget.schedules.max(FIRST_TURN_RUNS),
            first_turn_left: Some(FIRST_TURN_RUNS),
        }
    }

    fn begin(&mut self, evidence: &Evidence) -> Proposal {
        let alone = evidence.entries().iter().filter(|entry| entry.setting == Setting::default());
        self.touches =
            alone.map(|entry| &entry.outcome.trace.touches).max_by_key(|it| it.len()).cloned().unwrap_or_default();
        let knows_a_failure = evidence.natural().knows_a_failure();
        if evidence.subject.company == Company::None || *evidence.context() != Order::Alone {
            return Proposal::none("no collision: no other file runs beside it, or it cannot run alone");
        }
        if !self.touches.iter().any(|touch| is_exposed(touch, &self.touches, knows_a_failure)) {
            return Proposal::none("no collision: it touches nothing that another file could");
        }
        self.stage = Stage::SecondProbe;
        Proposal::more(ACTIVITY, [Experiment::Run(Trial::probe(Setting::default()))])
    }

    fn next_suspect(&self, evidence: &Evidence) -> Option<Suspect> {
        let is_strict = evidence.has_browser() && !evidence.natural().knows_a_failure();
        suspects(&self.touches, evidence.surveyed(), is_strict)
            .into_iter()
            .find(|suspect| !self.suspected.contains(suspect))
    }

    fn next(&mut self, evidence: &Evidence) -> Proposal {
        if self.runs_left == 0 {
            let note = "Not every test that shares a port, a path or a service with it was run beside it.";
            return Proposal::last(ACTIVITY, [Experiment::Note(note.to_owned())]);
        }
        // The first turn is for the files that mention the resource, and is short: races are far more common.
        let has_no_lead = self.overlaps.is_empty()
            && self.surveys.len() == 1
            && !evidence.has_browser()
            && self.next_suspect(evidence).is_none();
        if self.first_turn_left.take_if(|runs| *runs == 0 || has_no_lead).is_some() {
            return Proposal { next: Next::AfterTheOthers, ..Proposal::none("no collision so far") };
        }
        let is_first = self.overlaps.is_empty();
        let overlap = self.overlaps.pop().or_else(|| {
            let Suspect { test, resource } =
                self.next_suspect(evidence).inspect(|it| _ = self.suspected.insert(it.clone()))?;
            Some(Setting::in_order(Order::Beside {
                test: test.into(),
                resource: resource.into(),
                step: 1,
                other_step: 2,
            }))
        });
        if let Some(overlap) = overlap {
            (self.stage, self.runs_left) = (Stage::Overlap { is_first }, self.runs_left - 1);
            self.first_turn_left = self.first_turn_left.map(|runs| runs - 1);
            return Proposal::more(ACTIVITY, [Experiment::run(&overlap)]);
        }
        match self.surveys.pop() {
            Some(clues) => Proposal::more(ACTIVITY, [Experiment::Survey(clues)]),
            None => Proposal::none("no collision: no other test is a suspect"),
        }
    }
}

/// The other overlaps of the same two tests, the likeliest last.
fn overlaps_like(first: &Setting, trace: &Trace, has_browser: bool) -> Vec<Setting> {
    let Order::Beside { test, resource, .. } = &first.order else { return Vec::new() };
    let own = Vec::from_iter((2..=trace.touches.len() as u32).rev().take(LAST_STEPS).chain([1]));
    let (acts, is_web_server) = (&trace.companion_acts, has_browser && resource.kind == ResourceKind::Service);
    let stops = (1..=acts.len()).rev().filter(|&made| !is_web_server || is_worth_stopping(acts.split_at(made)));
    let other = Vec::from_iter([0].into_iter().chain(stops.take(LAST_STEPS).map(|made| made as u32 + 1)));
    let mut places = Vec::from_iter((0..own.len()).flat_map(|a| (0..other.len()).map(move |b| (a, b))));
    places.sort_by_key(|(a, b)| a + b);
    // One is the first overlap again, and in the other the two run in series.
    let steps = places.into_iter().rev().map(|(a, b)| (own[a], other[b])).filter(|it| !matches!(it, (1, 0 | 2)));
    let beside =
        |(step, other_step)| Order::Beside { test: test.clone(), resource: resource.clone(), step, other_step };
    steps.map(beside).map(Setting::in_order).collect()
}

/// Reads leave a web server as it is, so the stop before the next write stands for all those since the last.
fn is_worth_stopping((made, left): (&[Act], &[Act])) -> bool {
    left.is_empty() || left[0] != Act::Read && made.iter().any(|&act| act != Act::Read)
}

impl Input for Collision {
    fn propose(&mut self, evidence: &Evidence, _: &mut Rng) -> Proposal {
        let Some(latest) = evidence.entries().last() else { return Proposal::none("nothing has run") };
        match std::mem::replace(&mut self.stage, Stage::Other) {
            Stage::NotBegun => return self.begin(evidence),
            Stage::SecondProbe => {
                let (again, knows) = (&latest.outcome.trace.touches, evidence.natural().knows_a_failure());
                let exposed = Vec::from_iter(self.touches.iter().filter(|touch| is_exposed(touch, again, knows)));
                if exposed.is_empty() {
                    return Proposal::none("no collision: what it touches has a new name in each run");
                }
                if evidence.subject.company == Company::OutOfReach {
                    let note = "It was not run beside other files: a second runner would repeat the global set-up.";
                    return Proposal::last(ACTIVITY, [Experiment::Note(note.to_owned())]);
                }
                let clues = Vec::from_iter(HashSet::<String>::from_iter(exposed.into_iter().filter_map(clue)));
                self.surveys = if evidence.has_browser() { vec![Vec::new()] } else { vec![Vec::new(), clues] };
            }
            Stage::Overlap { is_first } => {
                if is_first && latest.outcome.status.counts() {
                    self.overlaps = overlaps_like(&latest.setting, &latest.outcome.trace, evidence.has_browser());
                }
                // The wait for the other test is also a pause, which may be all that the target minds.
                if latest.seen == Seen::Failed {
                    self.stage = Stage::InSeries(latest.setting.clone());
                    let trial = Trial { variation: Some(Variation::InSeries), ..latest.setting.clone().into() };
                    return Proposal::more(ACTIVITY, [Experiment::Run(trial)]);
                }
            }
            Stage::InSeries(failing) => {
                if let (Seen::Passed, Order::Beside { test, .. }) = (latest.seen, &failing.order) {
                    let passing = Setting::in_order(Order::After { tests: vec![(**test).clone().into()] });
                    return Proposal::more(
                        ACTIVITY,
                        [Experiment::when(&failing, Seen::Failed, 1, [Experiment::confirm(&failing, &passing)])],
                    );
                }
            }
            Stage::Other => {}
        }
        self.next(evidence)
    }

    fn describe(&self, half: &Setting, _: &Pair, _: &Evidence) -> String {
        match &half.order {
            Order::Beside { test, resource, .. } => one_line(&format!("while \"{}\" used {resource} too", test.name)),
            _ => "with the two one after the other".to_owned(),
        }
    }

    /// Where the target names the resource, as its first touch does. For a service, the request that it waited before.
    fn blame(&self, pair: &Pair, evidence: &Evidence) -> Blame {
        let Order::Beside { step, resource, .. } = &pair.failing.order else { return Blame::These(Vec::new()) };
        let latest = evidence.latest_entry(&pair.failing);
        let touches = latest.map_or(&[][..], |entry| &entry.outcome.trace.touches);
        let mut ends = [touches.first(), touches.get(*step as usize - 1)];
        if resource.kind == ResourceKind::Service {
            ends.reverse();
        }
        Blame::These(ends.into_iter().flatten().map(|touch| touch.site.clone()).collect())
    }

    fn explain(&self, pair: &Pair, _: &[CallSite], evidence: &Evidence) -> Option<Explanation> {
        let Order::Beside { test, resource, .. } = &pair.failing.order else { return None };
        let advice = match resource.kind {
            ResourceKind::Port => "Listen on port 0, and read the port that the system chose from server.address().",
            ResourceKind::Socket | ResourceKind::File | ResourceKind::Folder => {
                "Give each test a temporary folder of its own, from fs.mkdtemp, and keep that path inside it."
            }
            ResourceKind::Service if evidence.has_browser() => {
                "Give each worker a user or a record of its own, named after test.info().parallelIndex, or run these files \
                 one at a time."
            }
            ResourceKind::Service => {
                "Give each worker a schema, a database or a key prefix of its own, or run the files that use this \
                 service one at a time."
            }
        };
        Some(Explanation { culprits: vec![(**test).clone().into()], ..Explanation::of(Kind::Collision, advice)? })
    }
}
