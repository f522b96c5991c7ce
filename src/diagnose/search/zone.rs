//! The time zone.

use jiff::tz::TimeZone;

use super::calendar;
use crate::diagnose::evidence::{Evidence, Seen, Tendency};
use crate::diagnose::finding::{Found, Pair};
use crate::diagnose::lab::Lab;
use crate::diagnose::proof::prove;
use crate::model::{Kind, Setting, Source};

/// Each with an hour of UTC at which its date differs from UTC's. Between them: both sides of UTC, a half-hour offset,
/// and daylight saving in either half of the year.
pub const ZONES: [(&str, i8); 4] =
    [("America/Los_Angeles", 3), ("Asia/Kolkata", 21), ("Pacific/Auckland", 21), ("UTC", 3)];

const ADVICE: &str = "Parse, build and format the date in one zone: a date-only string is UTC, while getDate() and new \
                      Date(y, m, d) are local. Or set TZ in the test script.";

fn of_project<'a>(evidence: &'a Evidence) -> Option<&'a str> {
    evidence.facts().zone.as_deref().filter(|&zone| Some(zone) != evidence.subject.inherited_zone.as_deref())
}

/// The zone that the test runs in.
pub fn in_force(evidence: &Evidence) -> TimeZone {
    of_project(evidence)
        .and_then(|name| TimeZone::get(name).ok())
        .unwrap_or_else(|| evidence.subject.local_zone.clone())
}

/// The machine's zone, for a setting to hold. None if the project sets its own.
pub fn local_name(evidence: &Evidence) -> Option<String> {
    evidence.subject.local_zone.iana_name().filter(|_| of_project(evidence).is_none()).map(str::to_owned)
}

/// The zone that the test runs in under a setting.
pub fn of(setting: &Setting, evidence: &Evidence) -> TimeZone {
    setting.zone.as_deref().and_then(|name| TimeZone::get(name).ok()).unwrap_or_else(|| in_force(evidence))
}

pub fn search(lab: &mut Lab) -> Found {
    if of_project(&lab.evidence).is_some() {
        return Ok(None);
    }
    let (usual, unusual) = if lab.evidence.tendency() == Tendency::Fails {
        (Seen::Failed, Seen::Passed)
    } else {
        (Seen::Passed, Seen::Failed)
    };
    let home = Setting { zone: local_name(&lab.evidence), ..lab.evidence.base() };
    let is_away = |(name, _): &(&str, i8)| home.zone.as_deref().map(|own| own.trim_start_matches("Etc/")) != Some(name);
    let mut holds_clock = lab.evidence.facts().touches(Source::Clock);
    for (name, hour) in ZONES.into_iter().filter(is_away) {
        // First at an hour when the date differs there. If the shifted date is what gets in the way, then without it.
        loop {
            let it = &lab.evidence;
            if it.entries().iter().any(|run| run.outcome.trace.harm.is_some() && run.setting().clock.is_none()) {
                return Ok(None);
            }
            let clock = (holds_clock && it.can_shift_date()).then(|| calendar::ordinary(it.subject.started_at, hour));
            let here = Setting { clock, ..home.clone() };
            let away = Setting { zone: Some(name.to_owned()), ..here.clone() };
            let seen = lab.outcome_of(&away)?;
            if seen != usual && clock.is_some() && (!lab.evidence.can_shift_date() || lab.check(here.clone())? != usual)
            {
                holds_clock = false;
                continue;
            }
            if seen == unusual
                && let Some(proof) = prove(lab, Pair::of(here, usual, away), describe)?
            {
                return Ok(Some(proof.explained(Kind::TimeZone, Vec::new(), ADVICE)));
            }
            break;
        }
    }
    Ok(None)
}

fn describe(half: &Setting, _: &Lab) -> String {
    format!("in the time zone {}", half.zone.as_deref().unwrap_or("of this machine"))
}
