//! A scan's schedules: only the points that something else could overtake, each delayed just enough for that.

use super::points::{Point, points};
use super::schedules::{Family, SHORT_PAUSE_MS, interleaved, latent_late_ms};
use crate::diagnose::cut_offs::{EVERYDAY_PAUSE_MS, EVERYDAY_STALL_MS};
use crate::model::{Delay, DelayKind, Source, Trace};

const MARGIN_MS: u32 = 15;
/// Of one schedule, beyond its first delay.
const MOST_TOTAL_MS: u32 = 120;

pub fn brief_schedules(trace: &Trace) -> Vec<Vec<Delay>> {
    let points = points(trace, None);
    if points.iter().any(|point| point.site.source == Source::Action) {
        return interleaved(&Family::of_page(&points), Some(2)).into_iter().map(|it| it.delays).collect();
    }
    let of = |source| points.iter().filter(move |point| point.site.source == source);
    let past_rivals = |point: &Point, most_ms: u32| {
        let gaps = point.gaps_ms.iter().map(|&gap| gap as u32).filter(|&gap| gap < most_ms);
        gaps.max().map(|gap| (gap + MARGIN_MS).min(most_ms))
    };
    let is_own = |point: &&Point| point.site.library.is_none() && !point.site.is_of_ui_library();
    let reads = Vec::from_iter(of(Source::Clock).chain(of(Source::Stopwatch)).filter(is_own));
    let is_timed = reads.len() > 1;
    let late = |hand: usize, hands: usize| {
        let mut operations = Vec::from_iter(of(Source::Operation).filter_map(|point| {
            let unawaited = (!point.has_ended).then_some(MARGIN_MS);
            Some((point, past_rivals(point, latent_late_ms(&points)).or(unawaited)?))
        }));
        operations.sort_by_key(|(point, _)| point.index);
        schedule(DelayKind::Late, operations.into_iter().skip(hand).step_by(hands))
    };
    let stalls = of(Source::Timer).filter(|point| point.has_ended).filter_map(|point| {
        Some((point, is_timed.then_some(EVERYDAY_STALL_MS).or_else(|| past_rivals(point, EVERYDAY_STALL_MS))?))
    });
    let turns = of(Source::Timer).filter(|_| points.len() > 1).filter_map(|point| match point.delay_ms? {
        ..SHORT_PAUSE_MS => Some((point, SHORT_PAUSE_MS)),
        ms => (ms < EVERYDAY_STALL_MS && !point.has_ended).then_some((point, (ms + MARGIN_MS).min(EVERYDAY_STALL_MS))),
    });
    let first_read = reads.iter().min_by_key(|point| point.index).filter(|_| is_timed);
    let has_many = of(Source::Operation).count() > 4;
    let all = [
        late(0, 2),
        schedule(DelayKind::Stall, stalls),
        late(1, 2),
        schedule(DelayKind::SlowTurn, turns),
        schedule(DelayKind::Pause, first_read.map(|point| (*point, EVERYDAY_PAUSE_MS)).into_iter()),
    ];
    let thirds = (0..3).filter(|_| has_many).map(|hand| late(hand, 3));
    all.into_iter().chain(thirds).filter(|delays| !delays.is_empty()).collect()
}

fn schedule<'a>(kind: DelayKind, points: impl Iterator<Item = (&'a Point, u32)>) -> Vec<Delay> {
    let mut total_ms = 0;
    let fitting = points.take_while(|(_, ms)| {
        total_ms += ms;
        total_ms - ms <= MOST_TOTAL_MS
    });
    fitting.map(|(point, ms)| Delay { kind, call: point.call.clone(), ms }).collect()
}
