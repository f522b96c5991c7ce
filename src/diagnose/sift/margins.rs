//! Measures the margins of a file's tests. One round at the top of the speed dial screens them all, and only those
//! that fail there go on to its lower stops.

use std::time::Duration;

use super::member::Member;
use super::terms::{Depth, Lead, Round, Rounds, Sifted, Terms};
use crate::diagnose::cut_offs::MOST_SLOWDOWN_OF_A_WAIT;
use crate::diagnose::margin::{LONGEST_SLOWED, SHORTEST_SLOWED, SLOWDOWNS, slowed};
use crate::diagnose::subject::Hint;
use crate::diagnose::trials::Status;
use crate::model::{Margin, MarginUnit, Mode, Order, Result, Search, Setting, Source, TestMargin, Thrown};

/// On the fast clock, for the tests of one round. The rest of its lead is for loading, hooks and a bad day.
const ROUND_TIME: Duration = Duration::from_secs(40);
/// The top stop is the highest that takes no more rounds than this.
const BRIEF_ROUNDS: u32 = 2;
const OTHER_ROUNDS: u32 = 8;

struct Measured<'a> {
    member: &'a Member,
    passes_at: Option<u32>,
    fails_at: Option<(u32, Thrown)>,
}

/// Those that become leads leave `members`. Safe mode has no round to spare.
pub fn measure(rounds: &mut dyn Rounds, members: &mut Vec<Member>, terms: &Terms, sifted: &mut Sifted) -> Result<()> {
    if terms.mode == Mode::Safe {
        return Ok(());
    }
    let mut all = Vec::from_iter(members.iter().map(|member| Measured { member, passes_at: None, fails_at: None }));
    for factor in stops(members, terms) {
        let mut waiting = Vec::from_iter(all.iter_mut().filter(|it| it.passes_at.is_none()));
        waiting.retain(|it| it.fails_at.is_some() || could_mind(it.member, factor, terms));
        while !waiting.is_empty() {
            let mut time = Duration::ZERO;
            let fitting = waiting.iter().take_while(|it| {
                time += time_at(it.member, factor, terms);
                time <= ROUND_TIME
            });
            let mut taken = Vec::from_iter(waiting.drain(..fitting.count().max(1)));
            let tests = taken.iter().map(|it| it.member.test.clone().into()).collect();
            let setting = slowed(&Setting::in_order(Order::After { tests }), factor);
            sifted.rounds += 1;
            for (test, outcome) in rounds.run(&Round { setting, ..Round::default() })? {
                match (taken.iter_mut().find(|it| it.member.test == test), outcome.status) {
                    (Some(it), Status::Passed) => it.passes_at = Some(factor),
                    (Some(it), Status::Failed(failure)) => it.fails_at = Some((factor, failure)),
                    _ => {}
                }
            }
        }
    }
    all.into_iter().for_each(|it| record(it, terms, sifted));
    members.retain(|member| sifted.leads.iter().all(|lead| lead.test != member.test));
    Ok(())
}

/// From the top. With no fast clock a slowdown takes real time, so there is only the one that decides.
fn stops(members: &[Member], terms: &Terms) -> Vec<u32> {
    let time = ROUND_TIME * if terms.depth == Depth::Brief { BRIEF_ROUNDS } else { OTHER_ROUNDS };
    let fits = |factor| {
        let minding = members.iter().filter(|it| could_mind(it, factor, terms));
        minding.map(|it| time_at(it, factor, terms)).sum::<Duration>() <= time
    };
    let above = SLOWDOWNS.into_iter().rev().filter(|it| (terms.min_margin + 1..=MOST_SLOWDOWN_OF_A_WAIT).contains(it));
    let above = above.filter(|_| terms.has_fast_clock).skip_while(|&factor| !fits(factor));
    above.chain(Some(terms.min_margin).filter(|&it| it > 1)).collect()
}

/// Whether a machine that slow could fail it, and the run would end in good time.
fn could_mind(member: &Member, factor: u32, terms: &Terms) -> bool {
    let is_near_its_limit = member.trace.timeout.is_some_and(|limit| member.duration * factor * 2 > limit);
    if !terms.has_fast_clock {
        let waits = [Source::Timer, Source::Operation, Source::Action].into_iter().any(|it| member.touches(it));
        return member.duration >= SHORTEST_SLOWED && (is_near_its_limit || member.reads_time() && !waits);
    }
    let has_timing = member.trace.sites.iter().any(|site| site.source != Source::Random) || member.reaches_outside();
    (is_near_its_limit || has_timing) && time_at(member, factor, terms) <= LONGEST_SLOWED
}

/// Its sleeps take no longer on a slower machine, and its limit ends it.
fn time_at(Member { trace, duration, .. }: &Member, factor: u32, terms: &Terms) -> Duration {
    let asleep: Duration =
        trace.timers.iter().filter(|it| it.fired).map(|it| Duration::from_millis(it.ms.into())).sum();
    let took = duration.mul_f64(terms.busy_factor);
    // A poll sleeps while other work goes on.
    let slowed = took + took.saturating_sub(asleep).max(took / 4) * (factor - 1);
    trace.timeout.map_or(slowed, |limit| slowed.min(limit))
}

fn record(Measured { member, passes_at, fails_at }: Measured, terms: &Terms, sifted: &mut Sifted) {
    let Some((factor, failure)) = fails_at else { return };
    let when_idle = |factor: u32| (f64::from(factor) * terms.busy_factor).round() as u32;
    let (passes_at, fails_at) = (when_idle(passes_at.unwrap_or(1)), Some(when_idle(factor)));
    sifted.margins.push(TestMargin {
        test: member.test.clone(),
        margin: Margin { unit: MarginUnit::Slowdown, passes_at, fails_at },
        used_ms: member.duration.as_millis() as u32,
        limit_ms: member.trace.timeout.map(|limit| limit.as_millis() as u32),
        timed_out: terms.runner.profile().is_timeout(&failure),
    });
    // The machine may be less busy by now, so it is the diagnosis that allows for that.
    if factor == terms.min_margin {
        let hint = Hint { search: Some(Search::SlowMachine), ..Hint::default() };
        sifted.leads.push(Lead { test: member.test.clone(), failure, is_natural: false, hint });
    }
}
