//! Varies the seed and the instant together until the outcome changes, then finds which of the two did it.

use std::collections::VecDeque;

use jiff::{SignedDuration, Timestamp};

use super::calendar::{self, Edge};
use super::{MOST_MISSES, clock, random, zone};
use crate::diagnose::confirm::Finding;
use crate::diagnose::lab::{Lab, Seen, Step};
use crate::diagnose::natural::Tendency;
use crate::diagnose::screen::Screen;
use crate::diagnosis::{ConditionName, Mode};
use crate::setting::{Pace, Reads, Setting};
use crate::trace::Source;

/// This many shifted instants in a row that only get in the way show that the test cannot have its clock shifted.
const MOST_STRIKES: u32 = 5;
const NEAR_MS: i64 = 60_000;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Era {
    /// The clock is left alone.
    Real,
    /// Within a minute of the start. Only for a failure that the test has shown by itself.
    Near,
    Far,
}

pub struct Draws {
    left: u32,
    era: Era,
    edges: VecDeque<Edge>,
    /// Held alike in every draw, once failures have been seen that no draw repeats.
    pace: Option<Pace>,
    /// A seed that the screen found telling, to draw first.
    first_seed: Option<u32>,
    unexplained: Option<Setting>,
    passed: Vec<Setting>,
    misses: u32,
    strikes: u32,
}

impl Draws {
    pub fn new(lab: &Lab, screen: &Screen) -> Self {
        let era = match lab.tendency() {
            _ if !lab.facts().touches(Source::Clock) || lab.subject.mode == Mode::Safe => Era::Real,
            Tendency::Mixed => Era::Near,
            _ => Era::Far,
        };
        let edges = calendar::edges(lab.subject.started_at, &zone::in_force(lab), zone::local_name(lab).is_some());
        let seeded = screen.seen(lab, ConditionName::FixedSeed);
        let (passed, failed) = lab.natural.counts(&lab.context);
        let rarer = if failed <= passed { Seen::Failed } else { Seen::Passed };
        let first_seed = seeded.iter().all(|&seen| seen == rarer).then_some(screen.seed);
        Self {
            left: lab.budget.draws,
            era,
            edges: edges.into(),
            pace: None,
            first_seed,
            unexplained: None,
            passed: Vec::new(),
            misses: 0,
            strikes: 0,
        }
    }

    /// Makes up to `most` more draws. It stops sooner when failures keep coming that the draws do not decide.
    pub fn search(&mut self, lab: &mut Lab, most: u32) -> Step<Option<Finding>> {
        if self.misses >= MOST_MISSES && !self.quieten(lab) {
            return Ok(None);
        }
        for _ in 0..most.min(self.left) {
            let Some(setting) = self.draw(lab) else { break };
            self.left -= 1;
            let seen = lab.see(&setting)?;
            self.check_clock(lab, seen);
            match seen {
                Seen::Passed => self.passed.push(setting),
                // The first failing instants are today's date and weekday, which say the most.
                Seen::Failed => _ = self.unexplained.get_or_insert(setting),
                Seen::Other => {}
            }
            if let Some(failing) = self.unexplained.take_if(|_| !self.passed.is_empty()) {
                if let Some(finding) = self.explain(lab, &failing)? {
                    return Ok(Some(finding));
                }
                if self.misses >= MOST_MISSES {
                    break;
                }
            }
        }
        Ok(None)
    }

    /// A race may blur what a seed decides, so the draws get one more round with none.
    fn quieten(&mut self, lab: &Lab) -> bool {
        let can_race = [Source::Timer, Source::Operation].into_iter().any(|source| lab.facts().touches(source));
        self.misses = 0;
        self.passed.clear();
        self.pace = (can_race && lab.natural.has_failed()).then_some(Pace::Prompt);
        self.pace.is_some() || !lab.natural.has_failed()
    }

    fn draw(&mut self, lab: &mut Lab) -> Option<Setting> {
        let draws_seeds = lab.facts().touches(Source::Random);
        lab.begin(match (draws_seeds, self.era) {
            (false, Era::Real) => return None,
            (true, Era::Real) => "trying seeds",
            (false, _) => "trying instants",
            (true, _) => "trying seeds and instants",
        });
        let seed = draws_seeds.then(|| self.first_seed.take().unwrap_or_else(|| lab.new_seed()));
        let setting = Setting { seed, pace: self.pace.clone(), ..Setting::in_order(lab.context.clone()) };
        let now = lab.subject.started_at;
        let edge = match self.era {
            Era::Real => return Some(setting),
            Era::Near => plain(now + SignedDuration::from_millis(lab.rng.i64(0..NEAR_MS))),
            Era::Far => self.edges.pop_front().unwrap_or_else(|| plain(calendar::random_far(now, &mut lab.rng))),
        };
        let zone = edge.zone.map(str::to_owned).or_else(|| zone::local_name(lab));
        let reads = edge.is_between_reads.then_some(Reads::NextMs);
        Some(Setting { clock: Some(edge.instant), zone, reads, ..setting })
    }

    fn check_clock(&mut self, lab: &mut Lab, seen: Seen) {
        let is_strike = seen == Seen::Other || (seen == Seen::Failed && lab.tendency() == Tendency::Passes);
        self.strikes = if is_strike && self.passed.is_empty() { self.strikes + 1 } else { 0 };
        if self.strikes == MOST_STRIKES && self.era != Era::Real && lab.natural.has_passed() {
            lab.note(
                "It failed at each of the first shifted instants, so no more were tried. Only JavaScript's clock moves: \
                 the test may compare it with another, or hold a date that will expire."
                    .to_owned(),
            );
            self.era = if self.era == Era::Far && lab.natural.knows_a_failure() { Era::Near } else { Era::Real };
            (self.strikes, self.unexplained) = (0, None);
        }
    }

    fn explain(&mut self, lab: &mut Lab, failing: &Setting) -> Step<Option<Finding>> {
        let other_seed = Setting { seed: self.passed.last().and_then(|passing| passing.seed), ..failing.clone() };
        let instants: Vec<Timestamp> = self.passed.iter().filter_map(|passing| passing.clock).collect();
        let pairs_before = lab.pairs_tried;
        let finding = if failing.clock.is_none() {
            random::prove(lab, failing, &other_seed)?
        } else if !lab.holds(failing, Seen::Failed, 1)? {
            None
        } else if failing.seed.is_some() && lab.holds(&other_seed, Seen::Passed, 1)? {
            random::prove(lab, failing, &other_seed)?
        } else {
            clock::prove(lab, failing, &instants)?
        };
        self.misses += 1.max(lab.pairs_tried - pairs_before);
        Ok(finding)
    }
}

fn plain(instant: Timestamp) -> Edge {
    Edge { instant, is_between_reads: false, zone: None }
}
