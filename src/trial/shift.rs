//! Which settings shift the date far enough for code that prunes by age to notice. `npm/hooks/shift` guards those.

use jiff::tz::TimeZone;
use jiff::{SignedDuration, Timestamp};

use super::protocol::Shift;
use crate::model::Setting;

/// Plain runs reach such an instant before the job is over.
const AHEAD: SignedDuration = SignedDuration::from_mins(2);
/// A diagnosis holds the clock at its own start.
const BEHIND: SignedDuration = SignedDuration::from_mins(15);

pub fn of(setting: &Setting, now: Timestamp, local: &TimeZone) -> Option<Shift> {
    // A fast clock uses all of that up.
    let latest = if setting.slowdown() > 1 { now } else { now + AHEAD };
    let moves_clock = setting.clock.is_some_and(|instant| !(now - BEHIND..=latest).contains(&instant));
    let is_local = |name: &String| TimeZone::get(name).is_ok_and(|zone| zone.to_offset(now) == local.to_offset(now));
    let began_at_ms = now.as_microsecond() as f64 / 1000.0;
    (moves_clock || !setting.zone.as_ref().is_none_or(is_local)).then_some(Shift { began_at_ms, moves_clock })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::Pace;

    #[test]
    fn only_another_date_or_another_zone_is_a_shift() {
        let now: Timestamp = "2026-06-01T12:00:00Z".parse().unwrap();
        let moves_clock = |minutes: Option<i64>, zone: Option<&str>| {
            let clock = minutes.map(|it| now + SignedDuration::from_mins(it));
            let setting = Setting { clock, zone: zone.map(String::from), ..Setting::default() };
            of(&setting, now, &TimeZone::UTC).map(|shift| shift.moves_clock)
        };
        assert_eq!([None, Some(1), Some(-10)].map(|minutes| moves_clock(minutes, Some("UTC"))), [None; 3]);
        assert_eq!([3, -16, 600_000].map(|minutes| moves_clock(Some(minutes), None)), [Some(true); 3]);
        assert_eq!(["Asia/Kolkata", "Nowhere"].map(|zone| moves_clock(None, Some(zone))), [Some(false); 2]);
        let slowed = |clock| Setting { clock, pace: Some(Pace::Slowdown { factor: 4 }), ..Setting::default() };
        let clocks = [None, Some(now + SignedDuration::from_mins(1))];
        assert_eq!(clocks.map(|clock| of(&slowed(clock), now, &TimeZone::UTC).is_some()), [false, true]);
    }
}
