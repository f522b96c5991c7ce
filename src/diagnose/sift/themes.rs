//! What each round of a sift is for, and which tests it takes. Every round also has a new seed.

use std::time::Duration;

use fastrand::Rng;

use super::member::Member;
use super::terms::{Depth, Round, Terms};
use crate::diagnose::lab::new_seed;
use crate::diagnose::search::calendar::{Edge, edges};
use crate::diagnose::search::leftovers::OUTLIVING_MS;
use crate::diagnose::search::zone::ZONES;
use crate::diagnose::subject::Hint;
use crate::model::{Mode, Order, Pace, Reads, Search, Setting, Source};

/// With the other rounds, they show a draw that fails one time in twenty in five scans of six.
const DRAWS: usize = 32;
const FAST_DRAWS: usize = 10;
/// The rounds of draws that a test joins only because it reaches outside its process.
const OUTSIDE_DRAWS: usize = 10;
/// Among the zones.
const WEST: usize = 0;
const EAST: usize = 2;

pub enum Theme {
    /// Every test, last first, west of UTC.
    Reversed,
    /// The quick ones, shuffled, east of UTC.
    Shuffled,
    /// In this zone, which one of those two had to go without for the sake of another test.
    Zoned(usize),
    /// This one of each test's schedules.
    Delayed(usize),
    /// Reads tie, and timers fire early by the clock.
    Prompt,
    Lingering,
    /// Which of the draws it is, and its instant.
    Drawn(usize, Option<Edge>),
}

impl Theme {
    /// Those that find the most come first, since the time may not last.
    pub fn all(terms: &Terms) -> Vec<Self> {
        use Theme::*;
        // The first two are today's date and weekday, which the probe has tried.
        let mut edges = Vec::from_iter(edges(terms.now, &terms.local_zone, false).into_iter().skip(2));
        edges.sort_by_key(|edge| !edge.is_between_reads);
        let mut edges = edges.into_iter().filter(|_| terms.mode != Mode::Safe);
        let count = if terms.mode == Mode::Default || terms.depth != Depth::Brief { DRAWS } else { FAST_DRAWS };
        let mut draws = (0..count).map(|index| Drawn(index, edges.next()));
        let mut themes = vec![Reversed, Zoned(WEST), Delayed(0)];
        for others in [vec![Delayed(1), Prompt], vec![Delayed(2), Delayed(3)], vec![Shuffled, Zoned(EAST), Lingering]] {
            themes.extend(draws.next().into_iter().chain(others));
        }
        themes.extend((4..8).map(Delayed).chain(draws));
        themes
    }

    /// For a test that has failed in this theme's round.
    pub fn hint(&self, member: &Member, Round { setting, schedules, .. }: &Round) -> Hint {
        let search = match self {
            // These vary several inputs.
            Self::Reversed | Self::Shuffled => None,
            Self::Zoned(_) => Some(Search::TimeZones),
            Self::Prompt if !member.touches(Source::Timer) => Some(Search::ClockTies),
            Self::Delayed(_) | Self::Prompt => Some(Search::Delays),
            Self::Lingering => Some(Search::Leftovers),
            Self::Drawn(..) => Some(Search::SeedsAndInstants),
        };
        let delays = schedules.iter().find(|(test, _)| *test == member.test).map(|(_, delays)| delays.clone());
        Hint { search, seed: setting.seed, delays: delays.unwrap_or_default() }
    }

    fn is_for(&self, member: &Member) -> bool {
        let (touches, reads) = (|source| member.touches(source), &member.trace.clock_reads);
        match self {
            Self::Reversed => true,
            _ if !member.can_afford() => false,
            Self::Zoned(_) => !member.is_barred,
            Self::Shuffled => member.is_quick() || touches(Source::Action) && touches(Source::Clock),
            Self::Delayed(index) => member.schedules.len() > *index,
            // A prompt machine waits long for a socket.
            Self::Prompt if touches(Source::Operation) || touches(Source::Action) => false,
            Self::Prompt => {
                reads.iter().any(|it| it.gap_ms.is_some_and(|ms| ms < 1.0))
                    || member.reads_time() && touches(Source::Timer)
            }
            Self::Lingering => member.leftover_ms().is_some(),
            Self::Drawn(index, edge) => {
                touches(Source::Random)
                    || edge.is_some() && touches(Source::Clock) && member.bears_a_shift()
                    || *index < OUTSIDE_DRAWS && member.reaches_outside()
            }
        }
    }

    /// None if no test has a use for it.
    pub fn round(&self, members: &[Member], terms: &Terms, time_left: Duration, rng: &mut Rng) -> Option<Round> {
        let wanting = Vec::from_iter(members.iter().filter(|member| self.is_for(member)));
        let sets_its_zone =
            wanting.first()?.trace.zone.as_ref().is_some_and(|it| terms.inherited_zone.as_ref() != Some(it));
        let zone = |index: usize| Some(ZONES[index].0.to_owned()).filter(|_| !sets_its_zone);
        let has_barred = members.iter().any(|member| member.is_barred);
        let mut round =
            Round { setting: Setting { seed: Some(new_seed(rng)), ..Setting::default() }, ..Round::default() };
        let (Round { setting, schedules, .. }, mut taken) = (&mut round, wanting.clone());
        let with_quick = || members.iter().filter(|member| member.is_quick() || self.is_for(member)).collect();
        match self {
            Self::Reversed => {
                setting.zone = zone(WEST).filter(|_| !has_barred);
                taken.reverse();
            }
            Self::Shuffled => {
                setting.zone = zone(EAST).filter(|_| !has_barred);
                rng.shuffle(&mut taken);
            }
            Self::Zoned(index) => setting.zone = Some(zone(*index).filter(|_| has_barred)?),
            Self::Delayed(index) => {
                setting.pace = Some(Pace::Schedule { prompt: false, delays: Vec::new() });
                *schedules = wanting.iter().map(|it| (it.test.clone(), it.schedules[*index].clone())).collect();
            }
            Self::Prompt => setting.pace = Some(Pace::Early),
            Self::Lingering => {
                let times = wanting.iter().filter_map(|member| member.leftover_ms());
                setting.linger =
                    Some(times.filter(|&ms| Duration::from_millis(ms.into()) < time_left).max()? + OUTLIVING_MS);
            }
            Self::Drawn(index, edge) => {
                taken = with_quick();
                let is_read = wanting.iter().any(|member| member.touches(Source::Clock) && member.bears_a_shift());
                // A test that is left out of the shifted rounds still needs its seeds.
                let is_for_seeds = index % 2 == 1 && wanting.iter().any(|member| member.is_barred);
                if let Some(edge) = edge.as_ref().filter(|_| is_read && !is_for_seeds) {
                    (setting.clock, setting.reads) =
                        (Some(edge.instant), edge.is_between_reads.then_some(Reads::NextMs));
                    taken.retain(|member| member.bears_a_shift());
                }
                if index % 3 == 2 {
                    rng.shuffle(&mut taken);
                }
            }
        }
        setting.order = Order::After { tests: taken.into_iter().map(|member| member.test.clone().into()).collect() };
        Some(round)
    }
}
