//! Carries out what inputs propose: it spends the budget, minimises, confirms and blames.

use std::collections::VecDeque;

use tracing::debug;

use super::minimise::minimise;
use super::{
    Attempt, Blame, Experiment, Explanation, Input, Lab, Lesson, Next, Pair, Proposal, Purpose, Seen, Stop, Trial,
    Variation,
};
use crate::model::{CallSite, Setting, Source, Thrown};

/// With fewer pairs than this in all, each is rehearsed.
const PLENTY_OF_PAIRS: u32 = 5;
const REHEARSALS: u32 = 2;

/// A confirmed pair, explained.
pub struct Finding {
    pub pair: Pair,
    /// Of the failing half and the passing half.
    pub descriptions: [String; 2],
    pub failure: Thrown,
    pub sites: Vec<CallSite>,
    pub explanation: Explanation,
}

pub struct Driver<'a, 'b> {
    pub lab: &'b mut Lab<'a>,
    /// The pair that was being confirmed when the diagnosis stopped.
    pub suspect: Option<String>,
}

impl Driver<'_, '_> {
    /// Gives each input its turn, until one has a cause or none has more to propose.
    pub fn search(&mut self, inputs: Vec<Box<dyn Input>>) -> Attempt<Option<Finding>> {
        let mut waiting = VecDeque::from(inputs);
        while let Some(mut input) = waiting.pop_front() {
            let mut rng = self.lab.rng().fork();
            loop {
                let Proposal { activity, experiments, next } = input.propose(self.lab.evidence(), &mut rng);
                if experiments.is_empty() && next != Next::AtOnce {
                    debug!(?next, "{activity}");
                }
                if let Some(finding) = self.carry_out(experiments, &*input, Purpose::Search(activity))? {
                    return Ok(Some(finding));
                }
                if next != Next::AtOnce {
                    waiting.extend((next == Next::AfterTheOthers).then_some(input));
                    break;
                }
            }
        }
        Ok(None)
    }

    fn carry_out(&mut self, all: Vec<Experiment>, input: &dyn Input, purpose: Purpose) -> Attempt<Option<Finding>> {
        for experiment in all {
            let mut finding = None;
            match experiment {
                Experiment::Run(trial) => _ = self.lab.run(&trial, purpose)?,
                Experiment::ListNeighbours => self.lab.list_neighbours()?,
                Experiment::Survey(clues) => self.lab.survey(&clues)?,
                Experiment::Note(text) => self.lab.note(text),
                Experiment::If { setting, expected, times, then, otherwise } => {
                    debug!(?expected, times, "checking a lead");
                    let holds = self.lab.holds(&setting, expected, times, purpose)?;
                    finding = self.carry_out(if holds { then } else { otherwise }, input, purpose)?;
                }
                Experiment::Narrow { most, items, with, effect, other } => {
                    let narrowing = Purpose::Search("narrowing down the culprits");
                    let few = minimise(&Vec::from_iter(0..items), most, |some| {
                        self.lab.holds(&with(some), effect, 1, narrowing)
                    })?;
                    if few.len() <= most {
                        finding = self.prove(Pair::of(with(&few), effect, other), input, purpose)?;
                    }
                }
                Experiment::Confirm(pair) => finding = self.prove(pair, input, purpose)?,
            }
            if finding.is_some() {
                return Ok(finding);
            }
        }
        Ok(None)
    }

    fn prove(&mut self, pair: Pair, input: &dyn Input, purpose: Purpose) -> Attempt<Option<Finding>> {
        self.lab.fit_proof(&pair);
        if self.lab.evidence().pairs_tried() >= self.lab.budget().pairs() {
            return Err(Stop::OutOfPairs);
        }
        let descriptions = [&pair.failing, &pair.passing].map(|half| input.describe(half, &pair, self.lab.evidence()));
        let suspect = self.suspect.insert(format!("it failed {}, and passed {}", descriptions[0], descriptions[1]));
        debug!(suspect);
        let is_confirmed = self.rehearse(&pair, purpose)? && self.confirm(&pair, &descriptions[0])?;
        debug!(is_confirmed);
        self.suspect = None;
        let Some(failure) = self.lab.evidence().last_failure().filter(|_| is_confirmed).cloned() else {
            return Ok(None);
        };
        let sites = self.blame(input.blame(&pair, self.lab.evidence()), &pair);
        let explanation = input.explain(&pair, &sites, self.lab.evidence());
        Ok(explanation.map(|explanation| Finding { pair, descriptions, failure, sites, explanation }))
    }

    /// Pairs are few. With plenty left, the confirmation is its own rehearsal, since it gives up at the first surprise.
    fn rehearse(&mut self, Pair { failing, passing }: &Pair, purpose: Purpose) -> Attempt<bool> {
        let lab = &mut *self.lab;
        let is_scarce = lab.evidence().pairs_tried() > 0 || lab.budget().pairs() < PLENTY_OF_PAIRS;
        if !is_scarce
            || lab.afford(2 * REHEARSALS, purpose).is_err()
            || !lab.has_time_for(2 * REHEARSALS, &failing.order)
        {
            return Ok(true);
        }
        Ok(lab.holds(failing, Seen::Failed, REHEARSALS, purpose)?
            && lab.holds(passing, Seen::Passed, REHEARSALS, purpose)?)
    }

    /// The size is fixed and the sequence shuffled before any run, and only a perfect split will do. That is what makes
    /// the stated confidence hold whatever the disk or the machine's load does meanwhile.
    fn confirm(&mut self, Pair { failing, passing }: &Pair, description: &str) -> Attempt<bool> {
        let lab = &mut *self.lab;
        lab.learn(Lesson::PairTried);
        let mut sequence = [(failing, Seen::Failed), (passing, Seen::Passed)].repeat(lab.budget().a_side as usize);
        lab.rng().shuffle(&mut sequence);
        for (setting, expected) in sequence {
            if !lab.holds(setting, expected, 1, Purpose::Confirm)? {
                return Ok(false);
            }
        }
        let cold = lab.replay(failing)?;
        let is_like = |lab: &Lab, cold: &Option<Thrown>| {
            cold.as_ref().is_some_and(|it| lab.evidence().has_failed_like(it, failing))
        };
        let is_same = is_like(lab, &cold);
        // A second look tells a witness that is only unreliable from one that needs a fork.
        if !is_same && lab.evidence().rests_on_forks() {
            let again = lab.replay(failing)?;
            if !is_like(lab, &again) {
                return Err(Stop::ForksMislead);
            }
        }
        if !is_same {
            let there = if cold.is_some() { "in another way" } else { "not" };
            lab.note(format!("It always failed {description} in a warm runner, but {there} in the replay command."));
        }
        Ok(is_same)
    }

    /// Nothing, if the budget ends first: the cause is proved either way.
    fn blame(&mut self, blame: Blame, pair: &Pair) -> Vec<CallSite> {
        let lab = &mut *self.lab;
        let sites = match blame {
            Blame::These(sites) => Ok(sites),
            Blame::Deciding(source) => deciding(lab, source, pair),
            Blame::Leaked => leaked(lab, &pair.failing),
        };
        sites.unwrap_or_default()
    }
}

fn deciding(lab: &mut Lab, source: Source, Pair { failing, passing }: &Pair) -> Attempt<Vec<CallSite>> {
    // A run that dies cannot say where its calls are.
    if lab.evidence().facts().sites_of(source).iter().any(|site| site.position.is_none() && site.library.is_none()) {
        lab.run(&Trial::probe(passing.clone()), Purpose::Blame)?;
    }
    minimise(&lab.evidence().facts().sites_of(source), usize::MAX, |some| {
        let sites = some.iter().map(|site| site.id.clone()).collect();
        let variation = Some(Variation::Split { sites, other: passing.clone() });
        Ok(lab.run(&Trial { variation, ..failing.clone().into() }, Purpose::Blame)?.seen == Seen::Passed)
    })
}

/// A polluter may also leave harmless work pending. Then the test fails without that work too.
fn leaked(lab: &mut Lab, failing: &Setting) -> Attempt<Vec<CallSite>> {
    let mut leaks = lab.run(&Trial::probe(failing.clone()), Purpose::Blame)?.outcome.trace.leaks.clone();
    if leaks.is_empty() && !lab.evidence().neighbours_touch(Source::Operation) {
        return Ok(Vec::new());
    }
    let without = Trial { variation: Some(Variation::WithoutLeaks), ..Trial::probe(failing.clone()) };
    let cured = lab.run(&without, Purpose::Blame)?;
    if cured.seen == Seen::Failed || leaks.is_empty() && cured.seen != Seen::Passed {
        return Ok(Vec::new());
    }
    // An operation may also end between the two tests. Then only holding it back shows it.
    if leaks.is_empty() {
        leaks.clone_from(&cured.outcome.trace.leaks);
    }
    Ok(leaks.into_iter().inspect(|leak| debug!(?leak.test, leak.site.what)).map(|leak| leak.site).collect())
}
