//! Which points are delayed together, and by how much.

use fastrand::Rng;

use super::points::Point;
use crate::diagnose::cut_offs::{EVERYDAY_HOLD_MS, EVERYDAY_PAUSE_MS, EVERYDAY_STALL_MS, SHORT_HOLD_MS};
use crate::diagnose::explain::race::{is_act, is_script};
use crate::diagnose::margin::beyond;
use crate::model::{Delay, DelayKind, Source};

/// An everyday hold less a fifth. A test that sleeps this long may outlast that hold, so it gets a longer one.
const LONG_SLEEP_MS: u32 = 80;

/// Just over the 5 ms that React works for before it yields, and enough for a timer of 0 to 4 ms to fall due.
pub const SHORT_PAUSE_MS: u32 = 6;
/// For one trial's delays together: under the 1 s that polls wait, and Mocha's 2 s for a test.
const MOST_TOTAL_MS: u32 = 900;
/// A timer that is longer than this, and never fires, only watches for a hang.
const LONGEST_RIVAL_MS: f64 = 5000.0;
/// Of a browser test's fixed waits together. Longer ones are taken to be enough.
const MOST_SLEPT_MS: u32 = 2000;
const SHORT_PAGE_TIMER_MS: u32 = 1000;
/// How many acts a response may overtake, and a delay that is long enough for them.
const LANDING_ACTS: usize = 2;
const LANDING_MS: u32 = 750;
/// A failure that needs more delays than this at once is a slow machine's, and no race.
const MOST_DELAYS: usize = 3;

#[derive(Clone)]
pub struct Schedule {
    pub delays: Vec<Delay>,
    /// How many of them a finding may need.
    pub most: usize,
}

/// Points that get the same delay, likeliest first.
pub struct Family<'a> {
    kind: DelayKind,
    ms: u32,
    most: usize,
    points: Vec<&'a Point>,
}

/// What a failure must be made of to count.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Licence {
    /// It has to match a known failure, so any delay will do.
    Matching,
    /// Nothing is known, so only an everyday hiccup will.
    Latent,
}

impl<'a> Family<'a> {
    fn new(points: &'a [Point], kind: DelayKind, ms: u32, most: usize, takes: impl Fn(&Point) -> bool) -> Self {
        Self { kind, ms, most, points: points.iter().filter(|point| takes(point)).collect() }
    }

    /// A timer against the tasks and timers that are due within a few milliseconds of it.
    pub fn brief_turns(points: &'a [Point]) -> Self {
        let is_brief = |point: &Point| {
            point.site.source == Source::Timer
                && !point.site.is_in_page()
                && point.delay_ms.is_none_or(|ms| ms < SHORT_PAUSE_MS)
        };
        Self::new(points, DelayKind::SlowTurn, SHORT_PAUSE_MS, MOST_DELAYS, is_brief)
    }

    /// A brief timer goes before the tasks that wait, whether the thread pauses as it is set or as another falls due.
    pub fn against_tasks(points: &'a [Point]) -> [Self; 2] {
        let turns = Self::brief_turns(points);
        [Self { kind: DelayKind::Stall, points: turns.points.clone(), ..turns }, turns]
    }

    /// A library that shares the thread by the clock, as React's scheduler does, yields early.
    pub fn time_slices(points: &'a [Point]) -> Self {
        // A read with the project on the stack is in a render that cannot yield.
        let is_slicing =
            |point: &Point| point.site.source == Source::Stopwatch && point.site.id.contains("@scheduler#");
        Self::new(points, DelayKind::Pause, SHORT_PAUSE_MS, MOST_DELAYS, is_slicing)
    }

    pub fn all(points: &'a [Point], licence: Licence) -> Vec<Self> {
        if points.iter().any(|point| point.site.source == Source::Action) {
            return Self::of_page(points);
        }
        let is = |source| move |point: &Point| point.site.source == source;
        let (late_ms, most_late, stall_ms, most_stalls) = match (licence, latent_late_ms(points)) {
            (Licence::Matching, _) => (SHORT_HOLD_MS, MOST_DELAYS, SHORT_HOLD_MS, MOST_DELAYS),
            (Licence::Latent, ms @ EVERYDAY_HOLD_MS) => (ms, 2, EVERYDAY_STALL_MS, 1),
            (Licence::Latent, ms) => (ms, 1, EVERYDAY_STALL_MS, 1),
        };
        let mut families = vec![
            Self::new(points, DelayKind::Late, late_ms, most_late, is(Source::Operation)),
            Self::brief_turns(points),
            Self::new(points, DelayKind::Stall, stall_ms, most_stalls, |it| is(Source::Timer)(it) && it.has_ended),
            Self::new(points, DelayKind::SlowTurn, stall_ms, most_stalls, is(Source::Timer)),
        ];
        if licence == Licence::Matching {
            // A long pause in a window of microseconds is too rare to accuse a test of.
            let is_read = |point: &Point| point.site.reads_time() && !point.site.is_of_ui_library();
            let is_chunk = |point: &Point| point.site.what.ends_with(".chunk");
            families.insert(1, Self::new(points, DelayKind::Late, SHORT_HOLD_MS, MOST_DELAYS, is(Source::Frame)));
            families.push(Self::new(points, DelayKind::Pause, SHORT_HOLD_MS, MOST_DELAYS, is(Source::Timer)));
            // A late task keeps back those after it, so one schedule of them goes far.
            let mut tasks = Self::new(points, DelayKind::Late, SHORT_HOLD_MS, MOST_DELAYS, is(Source::Immediate));
            tasks.points.truncate(MOST_DELAYS);
            families.push(tasks);
            families.push(Self::new(points, DelayKind::Pause, SHORT_HOLD_MS, MOST_DELAYS, is_read));
            families.push(Self::new(points, DelayKind::Split, SHORT_PAUSE_MS, MOST_DELAYS, is_chunk));
        } else {
            let is_own_read = |point: &Point| {
                point.site.reads_time() && point.site.position.is_some() && !point.site.is_of_ui_library()
            };
            families.push(Self::new(points, DelayKind::Pause, EVERYDAY_PAUSE_MS, 1, is_own_read));
        }
        families
    }

    /// A server or a page may be later than any fixed wait allows for, and than a short timer of the page's.
    pub fn of_page(points: &'a [Point]) -> Vec<Self> {
        let timers =
            |in_page| points.iter().filter(move |it| it.site.is_in_page() == in_page).filter_map(|it| it.delay_ms);
        let slept_ms = timers(false).sum::<u32>().min(MOST_SLEPT_MS);
        let late_ms =
            SHORT_HOLD_MS + slept_ms.max(timers(true).filter(|&ms| ms <= SHORT_PAGE_TIMER_MS).max().unwrap_or(0));
        let is_frame = |it: &Point| it.site.what == "requestAnimationFrame";
        let is_page_timer =
            |it: &Point| it.site.is_in_page() && !is_frame(it) && it.delay_ms.is_some_and(|ms| ms <= MOST_SLEPT_MS);
        let family = |ms, takes: &dyn Fn(&Point) -> bool| Self::new(points, DelayKind::Late, ms, 1, takes);
        vec![
            family(late_ms, &|point| point.site.source == Source::Request),
            family(SHORT_HOLD_MS, &|point| point.site.source == Source::Action || point.site.what.starts_with("page.")),
            family(SHORT_HOLD_MS + slept_ms, &is_page_timer),
            family(SHORT_HOLD_MS, &is_frame),
            family(SHORT_HOLD_MS, &|point| point.site.source == Source::Operation),
        ]
    }

    /// Deals the points out like cards, in the order made, so that those that race each other are not delayed alike.
    /// One more has the likeliest all at once. For late work and a known failure, that one goes first.
    fn dealt(&self, hands: usize) -> Vec<Schedule> {
        let per_hand = (MOST_TOTAL_MS / self.ms).max(1) as usize;
        let mut ranked: Vec<_> = self.points.iter().copied().enumerate().take(hands * per_hand).collect();
        ranked.sort_by_key(|(_, point)| point.index);
        let hands = hands.min(ranked.len());
        let mut dealt: Vec<Vec<_>> = (0..hands).map(|hand| ranked[hand..].iter().step_by(hands).collect()).collect();
        dealt.iter_mut().for_each(|hand| hand.sort_by_key(|(rank, _)| *rank));
        dealt.sort_by_key(|hand| hand[0].0);
        let mut schedules: Vec<_> =
            dealt.iter().map(|hand| self.schedule(hand.iter().map(|(_, point)| *point))).collect();
        if hands > 1 && self.most > 1 {
            let at = if self.kind == DelayKind::Late && self.most == MOST_DELAYS { 0 } else { schedules.len() };
            schedules.insert(at, self.schedule(self.points.iter().copied().take(per_hand)));
        }
        schedules
    }

    fn schedule(&self, points: impl Iterator<Item = &'a Point>) -> Schedule {
        let delays = points.map(|point| Delay { kind: self.kind, call: point.call.clone(), ms: self.ms });
        Schedule { delays: delays.collect(), most: self.most }
    }

    /// Each point by itself.
    fn singly(&self) -> Vec<Schedule> {
        self.points.iter().map(|&point| self.schedule([point].into_iter())).collect()
    }
}

/// Each piece of work by itself, held until the test has gone past all that it did after that, where a short hold ends
/// too soon. A timer cannot be late by itself, so the thread stalls as it falls due.
pub fn long_holds(points: &[Point]) -> Vec<Schedule> {
    let holds = points.iter().filter_map(|point| {
        let longest_gap = |most| point.gaps_ms.iter().copied().filter(|&gap| gap <= most).fold(0.0, f64::max);
        let (kind, ms) = match point.site.source {
            Source::Operation | Source::Frame => (DelayKind::Late, longest_gap(LONGEST_RIVAL_MS).max(point.rest_ms)),
            // Not past a timer that never fired: a stall that outlasts its guard fails any test.
            Source::Timer if point.has_ended && !point.site.is_of_ui_library() => {
                (DelayKind::Stall, longest_gap(point.rest_ms))
            }
            _ => return None,
        };
        let delays = vec![Delay { kind, call: point.call.clone(), ms: beyond(ms) }];
        (beyond(ms) > SHORT_HOLD_MS + EVERYDAY_HOLD_MS).then_some(Schedule { delays, most: 1 })
    });
    holds.collect()
}

/// All the work of libuv's pool, which the hooks cannot all see.
pub fn thread_pool(points: &[Point]) -> Schedule {
    let ms = beyond(points.iter().map(|point| point.rest_ms).fold(0.0, f64::max));
    Schedule { delays: vec![Delay { kind: DelayKind::Late, call: "thread-pool#1.1".into(), ms }], most: 1 }
}

/// A response lands just after one of the test's next acts, and before the test goes on. It may undo what the act did.
pub fn landings(points: &[Point]) -> Vec<Schedule> {
    let mut in_order = Vec::from_iter(points);
    in_order.sort_by_key(|point| point.index);
    let late = |point: &Point, ms| Delay { kind: DelayKind::Late, call: point.call.clone(), ms };
    let is_data = |it: &&Point| it.site.source == Source::Request && !is_script(&it.site);
    let pairs = (0..LANDING_ACTS).flat_map(|nth| in_order.iter().copied().filter(is_data).map(move |it| (it, nth)));
    let schedules = pairs.filter_map(|(request, nth)| {
        let act = in_order[request.index..].iter().filter(|it| is_act(&it.site)).nth(nth)?;
        Some(Schedule { delays: vec![late(request, LANDING_MS), late(act, LANDING_MS)], most: 2 })
    });
    schedules.collect()
}

/// How late an operation may be, with no failure to match.
pub fn latent_late_ms(points: &[Point]) -> u32 {
    let sleeps_long = points.iter().any(|point| point.has_ended && point.delay_ms >= Some(LONG_SLEEP_MS));
    if sleeps_long { SHORT_HOLD_MS } else { EVERYDAY_HOLD_MS }
}

/// One from each family in turn. With no `hands`, one point at a time.
pub fn interleaved(families: &[Family], hands: Option<usize>) -> Vec<Schedule> {
    let of_family = |family: &Family| hands.map_or_else(|| family.singly(), |hands| family.dealt(hands));
    round_robin(families.iter().map(of_family))
}

/// The first of each list, then the second of each, and so on.
pub fn round_robin<T>(lists: impl IntoIterator<Item = Vec<T>>) -> Vec<T> {
    let mut numbered: Vec<_> = lists.into_iter().flat_map(|list| list.into_iter().enumerate()).collect();
    numbered.sort_by_key(|(turn, _)| *turn);
    numbered.into_iter().map(|(_, item)| item).collect()
}

/// Delays of mixed kinds and lengths, for a failure that needs a window to be hit.
pub fn random(families: &[Family], rng: &mut Rng) -> Schedule {
    let mut all: Vec<_> = families.iter().flat_map(|it| it.points.iter().map(move |point| (it.kind, point))).collect();
    rng.shuffle(&mut all);
    let (mut delays, mut total_ms) = (Vec::<Delay>::new(), 0);
    for (kind, point) in all.iter().take(all.len().div_ceil(2)) {
        let ms = 1 << rng.u32(1..=SHORT_HOLD_MS.ilog2());
        if total_ms + ms <= MOST_TOTAL_MS && !delays.iter().any(|it| it.call == point.call) {
            total_ms += ms;
            delays.push(Delay { kind: *kind, call: point.call.clone(), ms });
        }
    }
    Schedule { delays, most: MOST_DELAYS }
}
