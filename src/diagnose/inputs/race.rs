//! One operation starts late, or the event loop stalls, against everything happening promptly.

use fastrand::Rng;

use super::MOST_MISSES;
use crate::diagnose::{
    Blame, Budget, Evidence, Experiment, Explanation, Facts, Input, Pair, Proposal, Seen, Tendency, Trial, Variation,
};
use crate::model::{CallSite, Kind, Pace, Setting, Source};

// These four are judgements, not measurements. Each separates a sleep that is too short from one that is generous.

/// The most that a real machine is taken to do: a quarter of the 1 s that Testing Library and Vitest poll for.
const LONGEST_DELAY_MS: u32 = 250;
/// With no failure to match, a finding should need no more than an everyday hiccup: twice the common 50 ms sleep.
const USUAL_DELAY_MS: u32 = 100;
/// Halfway between two common margins for a timer: it uses up 50 ms, and spares a test that allows 100.
const USUAL_STALL_MS: u32 = 75;
/// The usual delay less a fifth. A test that sleeps this long may outlast that delay, so it gets the longest.
const LONG_SLEEP_MS: u32 = 80;

const ACTIVITY: &str = "trying races";

/// What was proposed last.
#[derive(Clone, Copy)]
enum Stage {
    Nothing,
    Prompt,
    /// The late operation at this place in the list, with the rest prompt.
    Isolating(usize),
    /// A pair, when this many had been tried before the first.
    Pairs(u32),
}

pub struct Race {
    stage: Stage,
    most: usize,
    passing: Setting,
    /// Still to try.
    paces: Vec<Pace>,
}

impl Input for Race {
    fn propose(&mut self, evidence: &Evidence, rng: &mut Rng) -> Proposal {
        match self.stage {
            Stage::Nothing
                if !evidence.facts().touches(Source::Operation) && !evidence.facts().touches(Source::Timer) =>
            {
                Proposal::none("no races: it sets no timer and starts no operation")
            }
            Stage::Nothing => {
                // Run first: it may reach calls that a failing probe never made.
                (self.stage, self.passing) =
                    (Stage::Prompt, Setting { pace: Some(Pace::Prompt), ..evidence.base(rng) });
                Proposal::more(ACTIVITY, [Experiment::run(&self.passing)])
            }
            Stage::Prompt => self.list_paces(evidence),
            Stage::Isolating(at) if evidence.latest(&self.with(at)) == Some(Seen::Failed) => {
                self.paces[..=at].rotate_right(1);
                self.begin_pairs(evidence)
            }
            Stage::Isolating(at) => self.isolate_from(at + 1, evidence),
            Stage::Pairs(before) if self.paces.is_empty() || evidence.pairs_tried() - before == MOST_MISSES => {
                Proposal::none("no delay made a pair")
            }
            Stage::Pairs(_) => {
                let failing = self.with(0);
                self.paces.remove(0);
                let confirm = Experiment::confirm(&failing, &self.passing);
                Proposal::more(ACTIVITY, [Experiment::when(&failing, Seen::Failed, 1, [confirm])])
            }
        }
    }

    fn describe(&self, half: &Setting, _: &Pair, evidence: &Evidence) -> String {
        let what = |call| evidence.facts().site_making(call).map_or_else(|| "one call".to_owned(), |site| site.label());
        match &half.pace {
            Some(Pace::Late { call, ms }) => format!("with {} {ms} ms late", what(call)),
            Some(Pace::Stall { call, ms }) => format!("with the event loop stalled {ms} ms as {} fell due", what(call)),
            Some(Pace::Early) => "with a timer firing 1 ms early by the clock".to_owned(),
            Some(_) => "with everything on time".to_owned(),
            None => "with nothing delayed".to_owned(),
        }
    }

    fn blame(&self, pair: &Pair, evidence: &Evidence) -> Blame {
        let call = match &pair.failing.pace {
            Some(Pace::Late { call, .. } | Pace::Stall { call, .. }) => Some(call),
            _ => evidence.facts().timers.iter().find(|timer| timer.fired).map(|timer| &timer.call),
        };
        Blame::These(Vec::from_iter(call.and_then(|call| evidence.facts().site_making(call))))
    }

    fn explain(&self, pair: &Pair, _: &[CallSite], evidence: &Evidence) -> Option<Explanation> {
        let (poll, fake_clock) = (evidence.idioms().poll, evidence.idioms().fake_clock);
        let advice = match pair.failing.pace {
            Some(Pace::Late { .. }) => format!(
                "Await that call, or the event that it leads to. In place of a sleep, poll with {poll}; and do not \
                 assume the order in which parallel calls finish."
            ),
            Some(Pace::Early) => {
                "Node may fire a timer 1 ms early by the clock. Allow for that in the comparison.".into()
            }
            _ => format!("Real timers run late on a busy machine. Drive them with {fake_clock}, or poll with {poll}."),
        };
        Explanation::of(Kind::Race, advice)
    }
}

impl Race {
    pub fn new(budget: Budget) -> Self {
        Self { stage: Stage::Nothing, most: budget.candidates as usize, passing: Setting::default(), paces: Vec::new() }
    }

    fn with(&self, at: usize) -> Setting {
        Setting { pace: Some(self.paces[at].clone()), ..self.passing.clone() }
    }

    fn list_paces(&mut self, evidence: &Evidence) -> Proposal {
        let passes_by_itself = evidence.tendency() == Tendency::Passes;
        match evidence.latest(&self.passing) {
            Some(Seen::Passed) => {}
            _ if passes_by_itself => self.passing.pace = None,
            _ => return Proposal::none("no races: it does not pass even with everything on time"),
        }
        self.paces = candidates(evidence.facts(), evidence.natural().knows_a_failure());
        let (all, most) = (self.paces.len(), self.most);
        self.paces.truncate(most);
        let mut proposal = if passes_by_itself { self.begin_pairs(evidence) } else { self.isolate_from(0, evidence) };
        if all > most {
            let note = format!("Of {all} ways to delay its operations and timers, {most} were tried.");
            proposal.experiments.insert(0, Experiment::Note(note));
        }
        proposal
    }

    /// Where the test fails anyway, any delay looks guilty. Only with the rest prompt does one show its own effect.
    fn isolate_from(&mut self, from: usize, evidence: &Evidence) -> Proposal {
        let is_late = |pace: &Pace| matches!(pace, Pace::Late { .. });
        let Some(at) = (from..self.paces.len()).find(|&at| is_late(&self.paces[at])) else {
            self.paces.sort_by_key(is_late);
            return self.begin_pairs(evidence);
        };
        self.stage = Stage::Isolating(at);
        let trial = Trial { variation: Some(Variation::RestPrompt), ..self.with(at).into() };
        Proposal::more(ACTIVITY, [Experiment::Run(trial)])
    }

    fn begin_pairs(&mut self, evidence: &Evidence) -> Proposal {
        if self.passing.pace.is_some() && is_timed(evidence.facts()) {
            // Exact, so it goes before delays that would fail a test that is failing anyway.
            self.paces.insert(0, Pace::Early);
        }
        self.stage = Stage::Pairs(evidence.pairs_tried());
        Proposal::more(ACTIVITY, [])
    }
}

/// Every site's first two calls come before any site's third.
fn candidates(facts: &Facts, knows_a_failure: bool) -> Vec<Pace> {
    let fired = || facts.timers.iter().filter(|timer| timer.fired);
    let sleeps_long = fired().any(|timer| timer.ms >= LONG_SLEEP_MS);
    let late_ms = if knows_a_failure || sleeps_long { LONGEST_DELAY_MS } else { USUAL_DELAY_MS };
    let stall_ms = if knows_a_failure { LONGEST_DELAY_MS } else { USUAL_STALL_MS };
    let late = facts.operations.iter().map(|call| (call, Pace::Late { call: call.clone(), ms: late_ms }));
    let stalls = fired().map(|timer| (&timer.call, Pace::Stall { call: timer.call.clone(), ms: stall_ms }));
    let mut paces: Vec<_> = late.chain(stalls).collect();
    paces.sort_by_key(|(call, pace)| (call.nth().saturating_sub(2), matches!(pace, Pace::Stall { .. })));
    paces.into_iter().map(|(_, pace)| pace).collect()
}

fn is_timed(facts: &Facts) -> bool {
    facts.timers.iter().any(|timer| timer.fired) && (facts.touches(Source::Clock) || facts.touches(Source::Stopwatch))
}
