//! The instant of the project's first clock read.

use jiff::Timestamp;
use jiff::tz::TimeZone;

use super::{calendar, zone};
use crate::diagnose::{Evidence, Experiment, Seen};
use crate::model::Setting;
use crate::runners::Idioms;

const MOST_KNOWN_PARTNERS: usize = 3;

/// Looks for the nearest instant at which `failing` passes. `passed` holds instants that did, under other seeds.
///
/// Only JavaScript's clock moves. So both halves are far ahead or both are near, and any disagreement with the machine's
/// other clocks fails both. Far ahead, the passing half comes later, so that something's expiry makes no pair.
pub fn experiment(
    evidence: &Evidence,
    failing: &Setting,
    passed: impl Iterator<Item = Timestamp>,
) -> Option<Experiment> {
    let (instant, now) = (failing.clock?, evidence.subject.started_at);
    let is_far = |instant| calendar::is_far(instant, now);
    let is_fit =
        |other: &Timestamp| is_far(*other) == is_far(instant) && (*other > instant || evidence.natural().has_failed());
    let partners = calendar::partners(instant, now, &zone_of(failing, evidence));
    let pairs = partners.into_iter().chain(passed.filter(is_fit).take(MOST_KNOWN_PARTNERS)).map(|partner| {
        let passing = Setting { clock: Some(partner), ..failing.clone() };
        Experiment::when(&passing, Seen::Passed, 1, [Experiment::confirm(failing, &passing)])
    });
    Experiment::first_of(pairs.collect())
}

fn zone_of(setting: &Setting, evidence: &Evidence) -> TimeZone {
    setting.zone.as_deref().and_then(|name| TimeZone::get(name).ok()).unwrap_or_else(|| zone::in_force(evidence))
}

pub fn describe(half: &Setting, evidence: &Evidence) -> String {
    let local = half.clock.unwrap_or_default().to_zoned_datetime(zone_of(half, evidence));
    format!("with the clock at {}", local.strftime("%a %-d %b %Y %H:%M:%S%.3f %Z"))
}

pub fn advice(idioms: &Idioms) -> String {
    format!(
        "Pin the clock with {}, or pass the time in. If the code must work at that moment, the replay shows a real bug.",
        idioms.fake_clock
    )
}
