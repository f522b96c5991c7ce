//! The places where a run could have been late, likeliest to matter first.

use std::collections::HashMap;

use indexmap::IndexMap;

use crate::model::{CallId, CallSite, Position, Source, Trace};

/// Slack that differs by less than this is noise.
const SLACK_STEP_MS: f64 = 5.0;
/// A call this many lines above the failure is likely to be what it should have waited for.
const NEAR_LINES: u32 = 4;

#[derive(Clone, Debug)]
pub struct Point {
    pub call: CallId,
    pub site: CallSite,
    /// Its place in the order that the calls were made.
    pub index: usize,
    /// Of a timer.
    pub delay_ms: Option<u32>,
    pub has_ended: bool,
    /// From its end to each later end of a call that was already under way.
    pub gaps_ms: Vec<f64>,
    /// From its start until the run's last call has ended.
    pub rest_ms: f64,
}

struct Span {
    start: f64,
    /// Each time that it ended, or for a timer that never fired, when it would have.
    ends: Vec<f64>,
}

/// First those near the failure's line; then by slack; then the latest, which have had no time to be waited for.
pub fn points(trace: &Trace, failure: Option<&Position>) -> Vec<Point> {
    let sites: HashMap<&str, &CallSite> = trace.sites.iter().map(|site| (&*site.id, site)).collect();
    let delays: HashMap<&CallId, u32> = trace.timers.iter().map(|timer| (&timer.call, timer.ms)).collect();
    let (mut spans, mut points) = (IndexMap::new(), Vec::new());
    for moment in &trace.moments {
        let Some(&site) = sites.get(moment.call.site()) else { continue };
        if moment.is_end {
            spans.entry(&moment.call).and_modify(|span: &mut Span| span.ends.push(moment.at_ms));
        } else if spans.insert(&moment.call, Span { start: moment.at_ms, ends: Vec::new() }).is_none() {
            let site = CallSite { position: moment.caller.clone().or(site.position.clone()), ..site.clone() };
            let (call, delay_ms) = (moment.call.clone(), delays.get(&moment.call).copied());
            points.push(Point {
                call,
                site,
                index: points.len(),
                delay_ms,
                has_ended: false,
                gaps_ms: Vec::new(),
                rest_ms: 0.0,
            });
        }
    }
    for (point, span) in points.iter_mut().zip(spans.values_mut()) {
        point.has_ended = !span.ends.is_empty();
        span.ends.extend(point.delay_ms.filter(|_| !point.has_ended).map(|ms| span.start + f64::from(ms)));
    }
    let last_ms = trace.moments.last().map_or(0.0, |moment| moment.at_ms);
    for point in &mut points {
        point.gaps_ms = gaps_ms(point, &spans);
        point.rest_ms = last_ms - spans[point.index].start;
    }
    let is_idle = |call: &CallId| trace.timers.iter().any(|timer| timer.call == *call && !timer.is_lasting());
    points.retain(|point| point.site.library.is_none() || !is_idle(&point.call));
    let lines_above = |point: &Point| {
        let (at, failure) = point.site.position.as_ref().zip(failure)?;
        failure.line.checked_sub(at.line).filter(|_| failure.is_in(&at.file))
    };
    let is_earlier_operation = |it: &&Point| it.site.source == Source::Operation && lines_above(it).is_some();
    let last_operation = points.iter().rfind(is_earlier_operation).map(|point| point.index);
    points.sort_by_cached_key(|point| {
        let is_near =
            lines_above(point).is_some_and(|lines| lines <= NEAR_LINES) || Some(point.index) == last_operation;
        let steps = (slack(point) / SLACK_STEP_MS) as u64;
        (!is_near, steps, std::cmp::Reverse(point.index))
    });
    points
}

/// How much later it could have ended before something that was already under way overtook it.
fn slack(point: &Point) -> f64 {
    match (point.has_ended, point.site.source) {
        (false, Source::Operation | Source::Request) => 0.0,
        (false, Source::Timer) => point.delay_ms.map_or(f64::INFINITY, f64::from),
        _ => point.gaps_ms.iter().copied().fold(f64::INFINITY, f64::min),
    }
}

fn gaps_ms(point: &Point, spans: &IndexMap<&CallId, Span>) -> Vec<f64> {
    let own = &spans[point.index];
    let end = own.ends.first().copied().unwrap_or(own.start);
    let rivals = spans.iter().filter(|(call, span)| **call != &point.call && span.start <= end);
    rivals.flat_map(|(_, span)| &span.ends).map(|other| other - end).filter(|&gap| gap > 0.0).collect()
}
