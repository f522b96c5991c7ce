//! The one table that decides what is tried first.
//!
//! Trial 1 is always the probe: the test alone, with nothing held. The first row of [`aimed`] that fits then gives the
//! first searches, after any that a scan hints at, and [`USUAL`] the rest. A search that could change nothing that the probe saw is left out. Each gets
//! a turn of [`tries`] candidates, in that order, and then those that have more get a longer turn.
//!
//! So a test that awaits a file, and is said to fail an assertion, begins: the probe, one run with everything on time,
//! and schedules of delays. The first that gives the failure is narrowed down and proved.

use std::time::Duration;

use super::cut_offs::EVERYDAY_SLOWDOWN;
use super::evidence::{Entry, Evidence, Seen, Tendency};
use super::failure::Sought;
use super::lab::Lab;
use super::search::speed;
use super::search::zone::ZONES;
use crate::model::Search::{self, *};
use crate::model::{ConditionName, FailureClass, Mode, Order, Pace, Source};

const USUAL: [Search; 16] = [
    Conditions,
    SharedWorker,
    UsualOrder,
    SeedsAndInstants,
    EarlierDates,
    ClockTies,
    FileTimes,
    Delays,
    FastMachine,
    Leftovers,
    PreviousTest,
    Collisions,
    OtherOrders,
    TimeZones,
    SlowMachine,
    Baselines,
];
/// One outcome under a fixed seed tells something only if luck would give it less often than this.
const TELLING_CHANCE: f64 = 0.2;

/// The searches that fit the failure and the probe.
fn aimed(lab: &Lab) -> &'static [Search] {
    let it = &lab.evidence;
    match it.sought() {
        // What the runs here have shown.
        _ if fails_only_warm(it) => &[SharedWorker],
        _ if it.does_its_place_matter() => &[ClockTies, Delays, UsualOrder],
        _ if it.looks_broken() => &[Delays],
        _ if it.failure_rate() > 0.0 && !it.seeks_a_timeout() && points_at_a_draw(it) => &[FileTimes, SeedsAndInstants],
        // No failure is known.
        None if speed::is_near_its_limit(it) && is_short_of_time(lab) => &[SlowMachine, Delays],
        None if is_short_of_time(lab) || it.facts().drives_a_page() => &[Delays, Leftovers, SlowMachine],
        None if !draws_for_itself(it) => &[Collisions, ClockTies, Delays, Leftovers],
        None => &[Collisions],
        // The failure, and the log around it. Only a test that waits can hang.
        Some(_) if it.seeks_a_timeout() && speed::is_near_its_limit(it) => &[SlowMachine, Delays],
        Some(_) if it.seeks_a_timeout() => &[Delays, SlowMachine],
        Some(failure) if failure.is_after_the_test() => &[Leftovers, Delays],
        Some(failure) if failure.is_about_a_resource() => &[Collisions, Delays],
        Some(failure) if failure.was_shuffled => &[OtherOrders, Delays],
        Some(failure) if failure.class == FailureClass::Poll || took_far_longer(failure, it) => {
            &[Delays, FastMachine, SlowMachine, PreviousTest]
        }
        Some(_) if uses_made_up_data(it) => &[SeedsAndInstants, Conditions, Delays],
        Some(_) if it.facts().waits() => {
            &[Delays, FileTimes, ClockTies, FastMachine, SlowMachine, PreviousTest, Conditions, SeedsAndInstants]
        }
        Some(_) => &[FileTimes, SeedsAndInstants, ClockTies],
    }
}

pub fn order(lab: &Lab) -> Vec<Search> {
    let (it, first) = (&lab.evidence, aimed(lab));
    let mut all = Vec::from_iter(needs_the_conditions(it).then_some(Conditions));
    // Every test fails on some slower machine, so that it did once is no reason to look for anything else.
    let is_only_slow = !it.subject.checks_a_fix
        && it.subject.hint.search == Some(SlowMachine)
        && it.sought().is_none()
        && it.has_passed_by_itself();
    let others = first.iter().chain(&USUAL).filter(|_| !is_only_slow);
    for &search in it.subject.hint.search.iter().chain(others) {
        if !all.contains(&search) && could_matter(search, it) {
            all.push(search);
        }
    }
    all
}

/// In which round a search has its first turn. Those that are aimed at a failure have two before the others have one.
pub fn first_round(search: Search, lab: &Lab) -> u32 {
    let it = &lab.evidence;
    u32::from(
        search != Conditions && it.sought().is_some() && !it.does_its_place_matter() && !aimed(lab).contains(&search),
    )
}

/// How many candidates a search may try in a turn. A test that looks broken gets a few of each, and no second turn.
pub fn tries(search: Search, turn: u32, evidence: &Evidence) -> u32 {
    let first = match search {
        Delays | OtherOrders if evidence.looks_broken() => 2,
        TimeZones if evidence.looks_broken() => ZONES.len() as u32,
        _ if evidence.looks_broken() => 3,
        // Few timeouts are hangs, and the slower machine is waiting.
        Delays if evidence.seeks_a_timeout() => 6,
        SeedsAndInstants | Baselines => 24,
        _ => 12,
    };
    first * 3u32.pow(turn.min(8))
}

/// Where only a scan has made the test fail, and says how, one turn is enough for each other search. A fix for another
/// cause gets every search in full but that of seeds, which is most of the runs.
pub fn has_more_turns(search: Search, it: &Evidence) -> bool {
    let is_hinted = it.subject.hint.search.is_none_or(|hinted| hinted == search);
    let goes_on = if it.subject.checks_a_fix { search != SeedsAndInstants } else { it.sought().is_some() };
    !it.looks_broken() && (is_hinted || goes_on)
}

/// A turn's share of the time that is left.
pub fn time(is_first_choice: bool, time_left: Duration) -> Duration {
    time_left / if is_first_choice { 3 } else { 5 }
}

fn could_matter(search: Search, it: &Evidence) -> bool {
    let facts = it.facts();
    match search {
        Conditions | Baselines => true,
        Delays => facts.waits() || facts.reads_time() && !it.seeks_a_timeout(),
        FastMachine => (facts.waits() || facts.reads_time()) && it.sought().is_some(),
        SlowMachine => !it.looks_broken(),
        SeedsAndInstants => facts.touches(Source::Random) || facts.touches(Source::Clock) && it.can_shift_clock(),
        EarlierDates => it.tendency() == Tendency::Fails && facts.touches(Source::Clock) && it.can_shift_date(),
        ClockTies => facts.clock_reads.len() > 1,
        FileTimes => facts.touches(Source::FileTime) && it.sought().is_some() && !it.seeks_a_timeout(),
        // The zone is the same in every run here, so it cannot be why the outcome is not.
        TimeZones => matches!(it.tendency(), Tendency::Passes | Tendency::Fails),
        PreviousTest => {
            it.subject.previous.is_some() && it.sought().is_some() && it.effect_of_order() == Some(Seen::Failed)
        }
        UsualOrder => it.does_its_place_matter(),
        OtherOrders => it.effect_of_order().is_some() && *it.context() == Order::Alone,
        SharedWorker => fails_only_warm(it),
        Collisions => *it.context() == Order::Alone && !it.looks_broken(),
        Leftovers => facts.waits() && !it.looks_broken(),
    }
}

/// They go first where there is nothing to aim at, or where a run that should have passed has not.
fn needs_the_conditions(it: &Evidence) -> bool {
    let base = it.base();
    it.subject.reported.is_none()
        || it.subject.mode == Mode::Safe
        || it.has_failed_by_itself()
        || it.runs_of(&base).any(|entry| !entry.has_passed())
}

fn fails_only_warm(it: &Evidence) -> bool {
    let is_failure = |entry: &Entry| entry.seen == Seen::Failed;
    it.subject.reported.is_some() && it.forgotten().iter().any(is_failure) && !it.all_plain().any(is_failure)
}

fn is_short_of_time(lab: &Lab) -> bool {
    lab.runs_left(&lab.evidence.base()) < 3 * lab.budget.draws
}

fn draws_for_itself(it: &Evidence) -> bool {
    let mut drawn = [Source::Random, Source::Clock].into_iter().flat_map(|source| it.facts().sites_of(source));
    drawn.any(|site| !site.is_of_ui_library())
}

/// From the generator of a library such as faker, whose values are there to reach the assertions.
fn uses_made_up_data(it: &Evidence) -> bool {
    it.facts().sites_of(Source::Random).iter().any(|site| site.what == "random")
}

fn took_far_longer(failure: &Sought, it: &Evidence) -> bool {
    failure.took.is_some_and(|took| took > it.facts().passing_duration * EVERYDAY_SLOWDOWN)
}

/// Rather than at a race: a fixed seed decides it, being on time does not cure it, or the moment may matter. A run that
/// is on time starts at the real time, so a test that minds the moment would mislead the search of delays.
fn points_at_a_draw(it: &Evidence) -> bool {
    let (seeded, rate) = (Vec::from_iter(it.screened(ConditionName::FixedSeed).map(|run| run.seen)), it.failure_rate());
    let chance: f64 = seeded.iter().map(|&seen| if seen == Seen::Failed { rate } else { 1.0 - rate }).product();
    let seed_decides =
        it.facts().touches(Source::Random) && chance < TELLING_CHANCE && seeded.iter().all(|&seen| seen == seeded[0]);
    let fails_on_time =
        it.entries().iter().any(|run| run.setting().pace == Some(Pace::Prompt) && run.seen == Seen::Failed);
    let reads_clock =
        it.facts().sites_of(Source::Clock).iter().any(|site| site.library.is_none() && !site.is_in_page());
    !it.facts().waits() || seed_decides || fails_on_time || reads_clock && !it.facts().drives_a_page()
}
