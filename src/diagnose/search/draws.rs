//! Varies the seed and the instant together until the outcome changes, then finds which of the two did it.

use jiff::{SignedDuration, Timestamp};

use super::calendar::{self, Edge};
use super::zone;
use crate::diagnose::evidence::{Entry, Evidence, Seen, Tendency};
use crate::diagnose::explain::{blame, clock, random};
use crate::diagnose::finding::{Found, Pair};
use crate::diagnose::lab::{Attempt, Lab, Stop, new_seed};
use crate::diagnose::leads::shows;
use crate::diagnose::proof::prove;
use crate::model::{ConditionName, Kind, Pace, Reads, Search, Setting, Source};

/// For a failure that is known to exist: enough for 1 draw in 100, and where nothing else could vary, for 1 in 300.
const DRAWS_FACTORS: [u32; 2] = [3, 8];
/// After this many failures that no draw decides, a race may be blurring them. After as many again, they are not ours.
const MOST_FALSE_LEADS: usize = 3;
/// This many shifted instants that only get in the way show that the test cannot have its clock shifted.
const MOST_STRIKES: usize = 5;
const MOST_KNOWN_PARTNERS: usize = 3;
const NEAR_MS: i64 = 60_000;
const AT_ONCE: usize = 24;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Era {
    /// The clock is left alone.
    Real,
    /// Within a minute of the start: for a failure that the test has shown by itself, or where other dates could do harm.
    Near,
    Far,
}

pub fn search(lab: &mut Lab) -> Found {
    let factor = lab.evidence.sought().map_or(1, |_| DRAWS_FACTORS[usize::from(!lab.evidence.facts().waits())]);
    let most = (lab.budget.draws * factor) as usize;
    let it = &lab.evidence;
    let edges = calendar::edges(it.subject.started_at, &zone::in_force(it), zone::local_name(it).is_some());
    loop {
        let era = era(lab);
        let drawn = |wanted: &dyn Fn(&Entry) -> bool, lab: &Lab| {
            let of_era =
                lab.evidence.candidates_of(Search::SeedsAndInstants).filter(|it| era_of(it.setting(), lab) == era);
            Vec::from_iter(of_era.filter(|it| wanted(it)).map(|it| it.setting().clone()))
        };
        let (failed, passed) = (drawn(&|it| it.seen == Seen::Failed, lab), drawn(&Entry::has_passed, lab));
        if lab.count_false_leads() >= 2 * MOST_FALSE_LEADS {
            return Ok(None);
        }
        // In order: the first failing instants are today's date and weekday, which say the most.
        if let Some(failing) = failed.get(lab.count_false_leads()).filter(|_| !passed.is_empty()) {
            if let Some(finding) = separate(lab, failing, &passed)? {
                return Ok(Some(finding));
            }
            lab.add_false_lead();
            if lab.count_false_leads() == MOST_FALSE_LEADS {
                return Err(Stop::TurnOver);
            }
            continue;
        }
        let left = most.saturating_sub(lab.evidence.candidates_of(Search::SeedsAndInstants).count());
        if left == 0 || era == Era::Real && !lab.evidence.facts().touches(Source::Random) {
            return Ok(None);
        }
        // Enough to meet twice a failure that comes by itself.
        if is_on_time(lab)
            && lab.turn.number == 0
            && passed.len() as f64 >= (2.0 / lab.evidence.failure_rate()).min(12.0)
        {
            return Err(Stop::TurnOver);
        }
        let used = drawn(&|_| true, lab).len();
        // Another date may do harm, which the first shows.
        let count = if era == Era::Far && used == 0 { 1 } else { AT_ONCE.min(left) };
        let mut settings = Vec::from_iter((0..count).map(|n| draw(lab, era, edges.get(used + n))));
        settings[0].seed = telling_seed(&lab.evidence).filter(|_| left == most).or(settings[0].seed);
        lab.try_several(&settings)?;
    }
}

fn era_of(setting: &Setting, lab: &Lab) -> Era {
    match setting.clock {
        Some(instant) if calendar::is_far(instant, lab.evidence.subject.started_at) => Era::Far,
        Some(_) => Era::Near,
        None => Era::Real,
    }
}

fn era(lab: &mut Lab) -> Era {
    let it = &lab.evidence;
    let is_struck_out = |era| {
        let mut drawn = it.candidates_of(Search::SeedsAndInstants).filter(|it| era_of(it.setting(), lab) == era);
        let is_strike = |seen| seen == Seen::Other || seen == Seen::Failed && it.tendency() == Tendency::Passes;
        it.has_passed_by_itself()
            && drawn.by_ref().take(MOST_STRIKES).filter(|it| is_strike(it.seen)).count() == MOST_STRIKES
    };
    let (is_far_out, is_near_out) = (is_struck_out(Era::Far), is_struck_out(Era::Near));
    let era = match it.tendency() {
        _ if !it.facts().touches(Source::Clock) || !it.can_shift_clock() || is_near_out => Era::Real,
        _ if is_far_out && it.sought().is_none() => Era::Real,
        // A minute ahead is safe, and still has every millisecond of a second.
        _ if is_far_out || !it.can_shift_date() => Era::Near,
        Tendency::Mixed => Era::Near,
        _ => Era::Far,
    };
    if is_far_out || is_near_out {
        lab.note(
            "It failed at each of the first shifted instants, so no more were tried. Only JavaScript's clock moves: the \
             test may compare it with another, or hold a date that will expire.",
        );
    }
    era
}

/// A race may blur what a draw decides, so a test that could have one gets some draws with everything on time.
fn is_on_time(lab: &Lab) -> bool {
    let it = &lab.evidence;
    let reads_clock = it.facts().sites_of(Source::Clock).iter().any(|site| site.library.is_none());
    let is_blurred = lab.count_false_leads() >= MOST_FALSE_LEADS
        || lab.turn.number == 0 && reads_clock && telling_seed(it).is_none();
    is_blurred && it.facts().waits() && it.tendency() == Tendency::Mixed
}

/// The fixed seed, if it has always given the rarer outcome.
fn telling_seed(evidence: &Evidence) -> Option<u32> {
    let rarer = if evidence.failure_rate() <= 0.5 { Seen::Failed } else { Seen::Passed };
    let is_telling = evidence.screened(ConditionName::FixedSeed).map(|it| it.seen == rarer).reduce(|a, b| a && b)?;
    (is_telling && evidence.facts().touches(Source::Random)).then_some(evidence.seed)
}

fn draw(lab: &mut Lab, era: Era, edge: Option<&Edge>) -> Setting {
    let seed = lab.evidence.facts().touches(Source::Random).then(|| new_seed(&mut lab.rng));
    let pace = is_on_time(lab).then_some(Pace::Prompt);
    let setting = Setting { seed, pace, ..Setting::in_order(lab.evidence.context().clone()) };
    let now = lab.evidence.subject.started_at;
    let plain = |instant| Edge { instant, is_between_reads: false, zone: None };
    let edge = match era {
        Era::Real => return setting,
        Era::Near => plain(now + SignedDuration::from_millis(lab.rng.i64(0..NEAR_MS))),
        Era::Far => edge.cloned().unwrap_or_else(|| plain(calendar::random_far(now, &mut lab.rng))),
    };
    // Where the millisecond is not the point, it varies, so that a test that takes the clock for a seed gets new values.
    let spare_ms = if calendar::is_mid_second(edge.instant) { lab.rng.i64(0..100) } else { 0 };
    let edge = Edge { instant: edge.instant + SignedDuration::from_millis(spare_ms), ..edge };
    let zone = edge.zone.map(str::to_owned).or_else(|| zone::local_name(&lab.evidence));
    Setting { clock: Some(edge.instant), zone, reads: edge.is_between_reads.then_some(Reads::NextMs), ..setting }
}

/// Which of the two did it.
fn separate(lab: &mut Lab, failing: &Setting, passed: &[Setting]) -> Found {
    if !shows(lab, failing, Seen::Failed)? {
        return Ok(None);
    }
    let other_seed = Setting { seed: passed.last().and_then(|it| it.seed), ..failing.clone() };
    if failing.seed.is_some() && (failing.clock.is_none() || lab.check(other_seed.clone())? == Seen::Passed) {
        return by_seed(lab, Pair { failing: failing.clone(), passing: other_seed });
    }
    match partner(lab, failing, passed.iter().filter_map(|it| it.clock))? {
        Some(passing) => by_instant(lab, Pair { failing: failing.clone(), passing }),
        None => Ok(None),
    }
}

fn by_seed(lab: &mut Lab, pair: Pair) -> Found {
    // A replay with no instant in it still works next year.
    let [failing, passing] =
        [&pair.failing, &pair.passing].map(|it| Setting { seed: it.seed, ..Setting::in_order(it.order.clone()) });
    let is_enough = failing != pair.failing && lab.check(failing.clone())? == Seen::Failed;
    for pair in is_enough.then_some(Pair { failing, passing }).into_iter().chain([pair]) {
        if let Some(proof) = prove(lab, pair, |half, _| format!("with seed {}", half.seed.unwrap_or_default()))? {
            let sites = blame::deciding(lab, Source::Random, &proof.pair);
            let advice = random::advice(&lab.evidence, sites.first());
            return Ok(Some(proof.explained(Kind::Random, sites, advice)));
        }
    }
    Ok(None)
}

fn by_instant(lab: &mut Lab, pair: Pair) -> Found {
    let Some(proof) = prove(lab, pair, |half, lab| clock::describe(half, &zone::of(half, &lab.evidence)))? else {
        return Ok(None);
    };
    let sites = blame::deciding(lab, Source::Clock, &proof.pair);
    let advice = match random::own_seed(sites.first()) {
        Some(_) => random::advice(&lab.evidence, sites.first()),
        None => clock::advice(minds_whole_seconds(lab, &proof.pair.failing), &lab.evidence),
    };
    Ok(Some(proof.explained(Kind::Clock, sites, advice)))
}

/// It fails on this whole second and on another, and passes a little later.
fn minds_whole_seconds(lab: &mut Lab, failing: &Setting) -> bool {
    let Some(instant) = failing.clock.filter(|it| it.subsec_millisecond() == 0) else { return false };
    let mut at =
        |ms| lab.check(Setting { clock: Some(instant + SignedDuration::from_millis(ms)), ..failing.clone() }).ok();
    at(7000) == Some(Seen::Failed) && at(7250) == Some(Seen::Passed)
}

/// The nearest instant at which `failing` passes. `passed` holds instants that did, under other seeds.
///
/// Only JavaScript's clock moves. So both halves are far ahead or both are near, and any disagreement with the machine's
/// other clocks fails both. Far ahead, the passing half comes later, so that something's expiry makes no pair.
fn partner(lab: &mut Lab, failing: &Setting, passed: impl Iterator<Item = Timestamp>) -> Attempt<Option<Setting>> {
    let (Some(instant), it) = (failing.clock, &lab.evidence) else { return Ok(None) };
    let mut partners = calendar::partners(instant, it.subject.started_at, &zone::of(failing, it));
    partners.extend(passed.filter(|&other| other > instant || it.has_failed_by_itself()).take(MOST_KNOWN_PARTNERS));
    for partner in partners {
        let passing = Setting { clock: Some(partner), ..failing.clone() };
        if lab.check(passing.clone())? == Seen::Passed {
            return Ok(Some(passing));
        }
    }
    Ok(None)
}
