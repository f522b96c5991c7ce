//! A date that has passed: the test fails now, and passes with the clock set back. Days are counted back from today.

use jiff::civil::time;
use jiff::{SignedDuration, Timestamp, ToSpan};

use super::zone;
use crate::diagnose::evidence::{Evidence, Seen};
use crate::diagnose::explain::{blame, clock, wording};
use crate::diagnose::finding::{Found, Pair};
use crate::diagnose::lab::Lab;
use crate::diagnose::proof::prove;
use crate::model::{Kind, Setting, Source};

/// A test may have passed only within one year, as one that holds an age does.
const STEP_DAYS: usize = 180;
/// 15 years.
const MOST_DAYS: u32 = 5479;
/// Something that has expired passes on the last of these, and a test that passed lately on one of the others.
const FIRST_DAYS: [u32; 3] = [30, 400, MOST_DAYS];

pub fn search(lab: &mut Lab) -> Found {
    let base = Setting { zone: zone::local_name(&lab.evidence), ..lab.evidence.base() };
    let on = |days, lab: &Lab| Setting { clock: end_of_day(days, &lab.evidence), ..base.clone() };
    let (mut failed, mut passed) = (vec![0], None);
    for days in FIRST_DAYS.into_iter().chain((0..MOST_DAYS).step_by(STEP_DAYS).skip(1)) {
        match lab.outcome_of(&on(days, lab))? {
            Seen::Failed => failed.push(days),
            Seen::Passed => passed = Some(days),
            Seen::Other => {}
        }
        if passed.is_some() {
            break;
        }
    }
    // If it passes today too, it compares this clock with another.
    let Some(mut passing) = passed else { return Ok(None) };
    if lab.check(on(0, lab))? != Seen::Failed {
        return Ok(None);
    }
    let mut failing = failed.into_iter().filter(|&days| days < passing).max().unwrap_or(0);
    while passing - failing > 1 {
        let middle = failing.midpoint(passing);
        match lab.check(on(middle, lab))? {
            Seen::Passed => passing = middle,
            Seen::Failed => failing = middle,
            Seen::Other => return Ok(None),
        }
    }
    let (pair, zone) = (Pair { failing: on(failing, lab), passing: on(passing, lab) }, zone::in_force(&lab.evidence));
    let Some(proof) = prove(lab, pair, |half, _| clock::describe(half, &zone))? else { return Ok(None) };
    let advice = format!(
        "It began to fail on {}: a date in the test or its fixtures has passed. Make that date relative to now. {}",
        proof.pair.failing.clock.unwrap_or_default().to_zoned_datetime(zone).strftime("%-d %B %Y"),
        wording::to_pin_the_clock(&lab.evidence)
    );
    let sites = blame::deciding(lab, Source::Clock, &proof.pair);
    Ok(Some(proof.explained(Kind::Clock, sites, advice)))
}

/// The last minute of that day that has been.
fn end_of_day(days_ago: u32, evidence: &Evidence) -> Option<Timestamp> {
    let (now, zone) = (evidence.subject.started_at, zone::in_force(evidence));
    let day = now.to_zoned_datetime(zone.clone()).date().saturating_sub(i64::from(days_ago).days());
    let end = zone.to_timestamp(day.to_datetime(time(23, 59, 0, 0))).ok()?;
    Some(end.min(now - SignedDuration::from_mins(1)))
}
