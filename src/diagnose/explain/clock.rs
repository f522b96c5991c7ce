//! What to say of a clock's instant.

use jiff::tz::TimeZone;

use super::wording;
use crate::diagnose::evidence::Evidence;
use crate::model::Setting;

pub fn describe(half: &Setting, zone: &TimeZone) -> String {
    let local = half.clock.unwrap_or_default().to_zoned_datetime(zone.clone());
    format!("with the clock at {}", local.strftime("%a %-d %b %Y %H:%M:%S%.3f %Z"))
}

pub fn advice(is_on_a_whole_second: bool, evidence: &Evidence) -> String {
    let when = if is_on_a_whole_second { "It fails when the clock is on a whole second. " } else { "" };
    format!(
        "{when}{} If the code must work at that moment, the replay shows a real bug.",
        wording::to_pin_the_clock(evidence)
    )
}
