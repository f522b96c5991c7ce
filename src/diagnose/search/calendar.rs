//! The instants at which date code goes wrong.

use jiff::civil::{Date, Time, Weekday, date, time};
use jiff::tz::TimeZone;
use jiff::{SignedDuration, Timestamp, ToSpan};

/// For a machine whose own zone has no daylight saving.
const ZONE_WITH_DST: &str = "America/New_York";
const YEAR: SignedDuration = SignedDuration::from_hours(365 * 24);
const NOON: Time = time(12, 20, 30, 400_000_000);

#[derive(Clone, Debug, PartialEq)]
pub struct Edge {
    pub instant: Timestamp,
    /// The edge lies between two reads, so each must land in a new millisecond.
    pub is_between_reads: bool,
    /// When it is an edge only in some other zone.
    pub zone: Option<&'static str>,
}

pub fn is_far(instant: Timestamp, now: Timestamp) -> bool {
    instant.duration_since(now) > YEAR
}

pub fn is_mid_second(instant: Timestamp) -> bool {
    instant.subsec_millisecond() == i32::from(NOON.millisecond())
}

fn at(day: Date, time: Time, zone: &TimeZone) -> Option<Timestamp> {
    zone.to_timestamp(day.to_datetime(time)).ok()
}

/// Every day of it is over a year ahead.
fn far_year(now: Timestamp) -> i16 {
    now.to_zoned_datetime(TimeZone::UTC).year() + 2
}

/// A Wednesday in the middle of a month, with nothing special about it.
fn ordinary_day(now: Timestamp) -> Date {
    let from = date(far_year(now), 10, 12);
    from.nth_weekday(1, Weekday::Wednesday).unwrap_or(from)
}

/// That day at an hour of UTC.
pub fn ordinary(now: Timestamp, hour: i8) -> Timestamp {
    at(ordinary_day(now), time(hour, 20, 30, 400_000_000), &TimeZone::UTC).unwrap_or(now)
}

pub fn random_far(now: Timestamp, rng: &mut fastrand::Rng) -> Timestamp {
    let start = at(date(far_year(now), 1, 3), Time::midnight(), &TimeZone::UTC).unwrap_or(now);
    start + SignedDuration::from_millis(rng.i64(0..YEAR.as_millis() as i64))
}

/// Likeliest first, all over a year ahead. It opens with today's date and weekday, since today may be the bad day.
pub fn edges(now: Timestamp, zone: &TimeZone, can_change_zone: bool) -> Vec<Edge> {
    let year = far_year(now);
    let today = now.to_zoned_datetime(zone.clone()).datetime();
    let ordinary = ordinary_day(now);
    let plain = |day, time| at(day, time, zone).map(|instant| Edge { instant, is_between_reads: false, zone: None });
    let split = |day, time| plain(day, time).map(|edge| Edge { is_between_reads: true, ..edge });
    let noons = |days: Vec<Date>| days.into_iter().map(|day| plain(day, NOON));
    let leap_day = (year..).find_map(|year| Date::new(year, 2, 29).ok());

    let mut edges = vec![
        plain(today.date().saturating_add(2.years()), today.time()),
        plain(today.date().saturating_add(53.weeks()), today.time()),
        plain(ordinary, time(12, 20, 30, 0)),
        split(ordinary, time(12, 20, 30, 999_000_000)),
        plain(ordinary, time(23, 59, 30, 400_000_000)),
        plain(ordinary, time(0, 0, 30, 400_000_000)),
        plain(date(year, 5, 6), time(9, 5, 3, 7_000_000)),
        plain(ordinary, time(12, 59, 59, 995_000_000)),
    ];
    edges.extend(noons([(1, 31), (12, 31), (3, 31), (1, 1), (3, 1)].map(|(month, day)| date(year, month, day)).into()));
    edges.extend(noons(leap_day.into_iter().chain((1..7).map(|days| ordinary.saturating_add(days.days()))).collect()));
    edges.push(split(date(year, 12, 31), time(23, 59, 59, 999_000_000)));
    edges.extend([3, 6, 18, 21].map(|hour| plain(ordinary, time(hour, 45, 10, 600_000_000))));
    edges.extend(clock_changes(year, zone, can_change_zone).into_iter().map(Some));
    let firsts = (1..=12).map(|month| date(year, month, 1));
    edges.extend(noons(firsts.flat_map(|first| [first.last_of_month(), first]).chain([date(year, 12, 30)]).collect()));

    let mut seen = std::collections::HashSet::new();
    edges.into_iter().flatten().filter(|edge| is_far(edge.instant, now) && seen.insert(edge.instant)).collect()
}

/// Just before each change of daylight saving, and late on the days before and of it.
fn clock_changes(year: i16, zone: &TimeZone, can_change_zone: bool) -> Vec<Edge> {
    let in_zone = |zone: &TimeZone, name: Option<&'static str>| -> Vec<Edge> {
        let start = at(date(year, 1, 1), NOON, zone).unwrap_or_default();
        let changes = zone.following(start).take(2).map(|change| change.timestamp());
        let near = changes.flat_map(|change| {
            [-12 * 60, -150, -30, 30, 10 * 60, 21 * 60 + 30].map(|minutes| change + SignedDuration::from_mins(minutes))
        });
        near.map(|instant| Edge { instant, is_between_reads: false, zone: name }).collect()
    };
    match (in_zone(zone, None), TimeZone::get(ZONE_WITH_DST)) {
        (own, Ok(other)) if own.is_empty() && can_change_zone => in_zone(&other, Some(ZONE_WITH_DST)),
        (own, _) => own,
    }
}

/// Instants after `failing` that may pass, nearest first, so that the pair shows how fine the edge is.
pub fn partners(failing: Timestamp, now: Timestamp, zone: &TimeZone) -> Vec<Timestamp> {
    let second = Timestamp::from_second(failing.as_second()).unwrap_or(failing);
    let after = |seconds, ms| second + SignedDuration::from_secs(seconds) + SignedDuration::from_millis(ms);
    let mut partners = vec![after(1, 100), after(2, 550)];
    if is_far(failing, now) {
        const DAY: i64 = 86_400;
        partners
            .extend([613, 5 * 3600 + 613, 3 * DAY, 11 * DAY + 7 * 3600, 45 * DAY].map(|seconds| after(seconds, 100)));
        let today = now.to_zoned_datetime(zone.clone());
        let same_date = (2..8).filter_map(|years| today.checked_add(years.years()).ok()).map(|day| day.timestamp());
        partners.extend(same_date.filter(|&instant| instant > failing).take(1));
    }
    partners
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_edges_cover_every_weekday_and_both_ends_of_every_month() {
        for now in ["2026-12-31T23:59:59Z", "2028-02-29T08:00:00Z"].map(|text| text.parse().unwrap()) {
            let edges = edges(now, &TimeZone::UTC, false);
            let days: Vec<Date> =
                edges.iter().map(|edge| edge.instant.to_zoned_datetime(TimeZone::UTC).date()).collect();
            assert!(edges.iter().all(|edge| is_far(edge.instant, now) && edge.zone.is_none()));
            assert!(Weekday::Monday.cycle_forward().take(7).all(|day| days.iter().any(|d| d.weekday() == day)));
            for month in 1..=12 {
                assert!(days.iter().any(|day| day.month() == month && day.day() == 1));
                assert!(days.iter().any(|day| day.month() == month && *day == day.last_of_month()));
            }
            assert!(days.iter().any(|day| (day.month(), day.day()) == (2, 29)));
        }
    }

    #[test]
    fn a_zone_with_daylight_saving_has_its_own_changes_tried() {
        let paris = TimeZone::posix("CET-1CEST,M3.5.0,M10.5.0/3").unwrap();
        let edges = edges("2026-06-01T00:00:00Z".parse().unwrap(), &paris, true);
        let half_an_hour_before: Timestamp = "2028-03-26T00:30:00Z".parse().unwrap();
        assert!(edges.iter().any(|edge| edge.instant == half_an_hour_before && edge.zone.is_none()));
    }

    #[test]
    fn a_partner_is_later_and_of_the_same_era() {
        let now: Timestamp = "2026-06-01T00:00:00.250Z".parse().unwrap();
        for failing in [now, ordinary(now, 23)] {
            let partners = partners(failing, now, &TimeZone::UTC);
            assert!(partners.iter().all(|&partner| partner > failing && is_far(partner, now) == is_far(failing, now)));
        }
    }
}
