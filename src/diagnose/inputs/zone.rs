//! The time zone.

use jiff::tz::TimeZone;

use super::calendar;
use crate::diagnose::confirm::{Finding, Pair, confirm};
use crate::diagnose::lab::{Lab, Seen, Step};
use crate::diagnose::natural::Tendency;
use crate::diagnosis::{Kind, Mode};
use crate::setting::Setting;
use crate::trace::Source;

/// Each with an hour of UTC at which its date differs from UTC's. Between them: both sides of UTC, a half-hour offset,
/// and daylight saving in either half of the year.
const ZONES: [(&str, i8); 4] = [("America/Los_Angeles", 3), ("Asia/Kolkata", 21), ("Pacific/Auckland", 21), ("UTC", 3)];

const ADVICE: &str = "Parse, build and format the date in one zone: a date-only string is UTC, while getDate() and new \
                      Date(y, m, d) are local. Or set TZ in the test script.";

fn of_project<'a>(lab: &'a Lab) -> Option<&'a str> {
    lab.facts().zone.as_deref().filter(|&zone| Some(zone) != lab.subject.inherited_zone.as_deref())
}

/// The zone that the test runs in.
pub fn in_force(lab: &Lab) -> TimeZone {
    of_project(lab).and_then(|name| TimeZone::get(name).ok()).unwrap_or_else(|| lab.subject.local_zone.clone())
}

/// The machine's zone, for a setting to hold. None if the project sets its own.
pub fn local_name(lab: &Lab) -> Option<String> {
    lab.subject.local_zone.iana_name().filter(|_| of_project(lab).is_none()).map(str::to_owned)
}

pub fn search(lab: &mut Lab) -> Step<Option<Finding>> {
    // The zone is the same in every run here, so it cannot be what makes them differ.
    let usual = match lab.tendency() {
        Tendency::Passes => Seen::Passed,
        Tendency::Fails => Seen::Failed,
        Tendency::Mixed | Tendency::FailsOtherwise => return Ok(None),
    };
    if of_project(lab).is_some() {
        return Ok(None);
    }
    lab.begin("trying time zones");
    let local = local_name(lab);
    let mut holds_clock = lab.facts().touches(Source::Clock) && lab.subject.mode != Mode::Safe;
    let zones =
        ZONES.into_iter().filter(|(name, _)| local.as_deref().map(|own| own.trim_start_matches("Etc/")) != Some(name));
    for (name, hour) in zones {
        let instant = calendar::ordinary(lab.subject.started_at, hour);
        let mut home = Setting { zone: local.clone(), clock: holds_clock.then_some(instant), ..lab.base() };
        if holds_clock && !lab.holds(&home, usual, 1)? {
            (holds_clock, home.clock) = (false, None);
        }
        let away = Setting { zone: Some(name.to_owned()), ..home.clone() };
        let (failing, passing) = match (usual, lab.see(&away)?) {
            (Seen::Passed, Seen::Failed) => (away, home),
            (Seen::Failed, Seen::Passed) => (home, away),
            _ => continue,
        };
        let describe =
            |half: &Setting| format!("in the time zone {}", half.zone.as_deref().unwrap_or("of this machine"));
        if let Some(proof) = confirm(lab, Pair::new(failing, passing, describe))? {
            return Ok(Some(proof.finding(Kind::TimeZone, Vec::new(), ADVICE.to_owned())));
        }
    }
    Ok(None)
}
