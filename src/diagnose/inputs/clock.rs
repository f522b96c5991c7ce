//! The instant of the project's first clock read.

use jiff::Timestamp;
use jiff::tz::TimeZone;

use super::blame::deciding_sites;
use super::{calendar, zone};
use crate::diagnose::confirm::{Finding, Pair, confirm};
use crate::diagnose::lab::{Lab, Seen, Step};
use crate::diagnosis::Kind;
use crate::project::Runner;
use crate::setting::Setting;
use crate::trace::Source;

const MOST_KNOWN_PARTNERS: usize = 3;

/// Looks for the nearest instant at which `failing` passes. `passed` holds instants that did, under other seeds.
///
/// Only JavaScript's clock moves. So both halves are far ahead or both are near, and any disagreement with the machine's
/// other clocks fails both. Far ahead, the passing half comes later, so that something's expiry makes no pair.
pub fn prove(lab: &mut Lab, failing: &Setting, passed: &[Timestamp]) -> Step<Option<Finding>> {
    let Some(instant) = failing.clock else { return Ok(None) };
    let now = lab.subject.started_at;
    let zone = failing.zone.as_deref().and_then(|name| TimeZone::get(name).ok()).unwrap_or_else(|| zone::in_force(lab));
    let is_far = |instant| calendar::is_far(instant, now);
    let is_fit =
        |other: &Timestamp| is_far(*other) == is_far(instant) && (*other > instant || lab.natural.has_failed());
    let known: Vec<_> = passed.iter().copied().filter(is_fit).take(MOST_KNOWN_PARTNERS).collect();
    for partner in calendar::partners(instant, now, &zone).into_iter().chain(known) {
        let passing = Setting { clock: Some(partner), ..failing.clone() };
        if lab.see(&passing)? == Seen::Passed {
            let pair = Pair::new(failing.clone(), passing, |half| describe(half, &zone));
            return Ok(confirm(lab, pair)?.map(|proof| {
                let sites = deciding_sites(lab, &proof.pair, Source::Clock);
                let advice = advice(lab.subject.runner);
                proof.finding(Kind::Clock, sites, advice)
            }));
        }
    }
    Ok(None)
}

fn describe(setting: &Setting, zone: &TimeZone) -> String {
    let local = setting.clock.unwrap_or_default().to_zoned_datetime(zone.clone());
    format!("with the clock at {}", local.strftime("%a %-d %b %Y %H:%M:%S%.3f %Z"))
}

fn advice(runner: Runner) -> String {
    format!(
        "Pin the clock with {}, or pass the time in. If the code must work at that moment, the replay shows a real bug.",
        fake_clock(runner)
    )
}

pub fn fake_clock(runner: Runner) -> &'static str {
    match runner {
        Runner::Jest => "jest.useFakeTimers({ now })",
        Runner::Vitest => "vi.useFakeTimers({ now })",
        Runner::Mocha => "sinon.useFakeTimers({ now })",
        Runner::Node => "t.mock.timers.enable({ now })",
    }
}
