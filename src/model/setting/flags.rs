//! A setting, to and from the flags of `flakerad replay`. Stored commands hold these flags, so none may change.

use super::{Delay, DelayKind, Order, Pace, Reads, Setting};
use crate::model::{CallId, TestId};

const LONGEST_DELAY_MS: i64 = Delay::LONGEST_MS as i64;
const MOST_FACTOR: i64 = Pace::MOST_SLOWDOWN as i64;

#[derive(Debug, clap::Args)]
#[group(skip)]
#[command(next_help_heading = "What to control")]
pub struct Flags {
    /// Seed Math.random, node:crypto and Web Crypto
    #[arg(long, value_name = "N")]
    seed: Option<u32>,
    /// The instant of the project's first clock read, such as 2030-01-31T12:00:00Z
    #[arg(long, value_name = "INSTANT")]
    clock: Option<jiff::Timestamp>,
    /// Give this clock read the same millisecond as the one before it
    #[arg(long, value_name = "CALL", group = "reads")]
    same_ms: Vec<CallId>,
    /// Give each clock read a later millisecond than the one before it
    #[arg(long, group = "reads")]
    next_ms: bool,
    /// Give files that are changed within two seconds the same time
    #[arg(long, group = "reads")]
    same_file_times: bool,
    /// Give a file a later time if it is changed after its time was read
    #[arg(long, group = "reads")]
    later_file_times: bool,
    /// A time zone, such as America/Los_Angeles
    #[arg(long, value_parser = zone)]
    zone: Option<String>,
    /// Run async operations one at a time, and make timers wait for them
    #[arg(long, conflicts_with = "pace")]
    prompt: bool,
    /// Like --prompt, but the clock shows timers firing 1 ms early
    #[arg(long, group = "pace")]
    early_timers: bool,
    /// Make this async operation late. Like the next four, it may repeat, and may end in =MS
    #[arg(long, value_name = "CALL", conflicts_with = "pace")]
    late: Vec<String>,
    /// Deliver this chunk in two halves
    #[arg(long, value_name = "CALL", conflicts_with = "pace")]
    split: Vec<String>,
    /// Pause the thread as this timer falls due
    #[arg(long, value_name = "CALL", conflicts_with = "pace")]
    stall: Vec<String>,
    /// Pause the thread once the code that sets this timer has run
    #[arg(long, value_name = "CALL", conflicts_with = "pace")]
    slow_turn: Vec<String>,
    /// Pause the thread straight after this clock read, or this timer is set
    #[arg(long, value_name = "CALL", conflicts_with = "pace")]
    pause: Vec<String>,
    /// Start the async operations of earlier tests late
    #[arg(long, group = "pace")]
    late_neighbours: bool,
    /// How late, or how long a pause
    #[arg(long, value_name = "MS", default_value_t = 100, value_parser = clap::value_parser!(u32).range(1..=LONGEST_DELAY_MS))]
    delay_ms: u32,
    /// Run this many times slower
    #[arg(long, value_name = "FACTOR", group = "pace", value_parser = clap::value_parser!(u32).range(2..=MOST_FACTOR))]
    slowdown: Option<u32>,
    /// Make the runner's limits for tests and hooks this many times as long
    #[arg(long, value_name = "FACTOR", value_parser = clap::value_parser!(u32).range(2..=MOST_FACTOR))]
    timeout_factor: Option<u32>,
    /// After the teardown, let the work that the test left go on for this long, and count its errors
    #[arg(long, value_name = "MS", value_parser = clap::value_parser!(u32).range(1..=LONGEST_DELAY_MS))]
    linger: Option<u32>,
    /// Run the test after the tests that usually come before it [default: alone]
    #[arg(long, group = "order")]
    in_order: bool,
    /// Run this test of the same file first; repeat it for several
    #[arg(long, value_name = "TEST", group = "order", allow_hyphen_values = true)]
    after: Vec<String>,
    /// Like --after, for any file; an empty name only loads the file
    #[arg(long, num_args = 3, value_names = ["FILE", "TEST", "OCCURRENCE"], group = "order", allow_hyphen_values = true)]
    after_in: Vec<String>,
    /// Run this test at the same time, in a process of its own
    #[arg(long, num_args = 3, value_names = ["FILE", "TEST", "OCCURRENCE"], group = "order", allow_hyphen_values = true, requires = "meet", action = clap::ArgAction::Set)]
    beside: Vec<String>,
    /// Before which use of a file or port each of the two waits for the other
    #[arg(long, num_args = 3, value_names = ["RESOURCE", "STEP", "OTHER_STEP"], requires = "beside", action = clap::ArgAction::Set)]
    meet: Vec<String>,
}

fn zone(name: &str) -> Result<String, String> {
    let known = jiff::tz::TimeZone::get(name).is_ok() || jiff::tz::db().is_definitively_empty();
    if known { Ok(name.to_owned()) } else { Err("give an IANA name, such as Europe/Paris".to_owned()) }
}

impl Flags {
    /// `file` is the target's.
    pub fn setting(&self, file: &str) -> Result<Setting, String> {
        let reads = [
            (!self.same_ms.is_empty()).then(|| Reads::SameMs { calls: self.same_ms.clone() }),
            self.next_ms.then_some(Reads::NextMs),
            self.same_file_times.then_some(Reads::SameFileTimes),
            self.later_file_times.then_some(Reads::LaterFileTimes),
        ];
        Ok(Setting {
            seed: self.seed,
            clock: self.clock,
            reads: reads.into_iter().flatten().next(),
            zone: self.zone.clone(),
            pace: self.pace()?,
            linger: self.linger,
            timeout_factor: self.timeout_factor,
            order: self.order(file)?,
        })
    }

    fn pace(&self) -> Result<Option<Pace>, String> {
        use DelayKind::*;
        let lists = [
            (Late, &self.late),
            (Split, &self.split),
            (Stall, &self.stall),
            (SlowTurn, &self.slow_turn),
            (Pause, &self.pause),
        ];
        let delays = lists.into_iter().flat_map(|(kind, calls)| calls.iter().map(move |text| self.delay(kind, text)));
        let paces = [
            Pace::of(self.prompt, delays.collect::<Result<_, _>>()?),
            self.early_timers.then_some(Pace::Early),
            self.late_neighbours.then_some(Pace::LateNeighbours { ms: self.delay_ms }),
            self.slowdown.map(|factor| Pace::Slowdown { factor }),
        ];
        Ok(paces.into_iter().flatten().next())
    }

    fn delay(&self, kind: DelayKind, text: &str) -> Result<Delay, String> {
        // A file's name may hold `=`, but a call's id goes on after it.
        let Some((call, ms)) = text.rsplit_once('=').filter(|(_, rest)| !rest.contains('#')) else {
            return Ok(Delay { kind, call: text.into(), ms: self.delay_ms });
        };
        let ms = ms.parse().ok().filter(|ms| (1..=LONGEST_DELAY_MS).contains(&i64::from(*ms)));
        let ms =
            ms.ok_or_else(|| format!("{text} must end in a number of milliseconds from 1 to {LONGEST_DELAY_MS}"))?;
        Ok(Delay { kind, call: call.into(), ms })
    }

    fn order(&self, file: &str) -> Result<Order, String> {
        let number = |word: &String| word.parse().map_err(|_| format!("a number was expected, not {word}"));
        let id = |words: &[String]| {
            number(&words[2]).map(|occurrence| TestId { name: words[1].clone(), file: words[0].clone(), occurrence })
        };
        if let [resource, step, other_step] = &self.meet[..] {
            let (test, resource) = (Box::new(id(&self.beside)?), Box::new(resource.parse()?));
            return Ok(Order::Beside { test, resource, step: number(step)?, other_step: number(other_step)? });
        }
        let own = self.after.iter().map(|name| Ok(TestId { name: name.clone(), file: file.to_owned(), occurrence: 0 }));
        let tests: Vec<_> = own.chain(self.after_in.chunks_exact(3).map(id)).collect::<Result<_, _>>()?;
        Ok(match tests.is_empty() {
            true if self.in_order => Order::Declared,
            true => Order::Alone,
            false => Order::After { tests: tests.into_iter().map(Into::into).collect() },
        })
    }
}

impl DelayKind {
    fn flag(self) -> &'static str {
        match self {
            Self::Late => "--late",
            Self::Split => "--split",
            Self::Stall => "--stall",
            Self::SlowTurn => "--slow-turn",
            Self::Pause => "--pause",
        }
    }
}

impl Setting {
    /// `file` is the target's.
    pub fn flags(&self, file: &str) -> Vec<String> {
        let mut words = Vec::new();
        let mut add = |parts: &[&str]| words.extend(parts.iter().map(|&part| part.to_owned()));
        self.seed.inspect(|seed| add(&["--seed", &seed.to_string()]));
        self.clock.inspect(|clock| add(&["--clock", &format!("{clock:.3}")]));
        self.zone.as_ref().inspect(|zone| add(&["--zone", zone]));
        match &self.reads {
            Some(Reads::SameMs { calls }) => calls.iter().for_each(|call| add(&["--same-ms", call.as_str()])),
            Some(Reads::NextMs) => add(&["--next-ms"]),
            Some(Reads::SameFileTimes) => add(&["--same-file-times"]),
            Some(Reads::LaterFileTimes) => add(&["--later-file-times"]),
            None => {}
        }
        match &self.pace {
            Some(Pace::Early) => add(&["--early-timers"]),
            Some(Pace::LateNeighbours { ms }) => add(&["--late-neighbours", "--delay-ms", &ms.to_string()]),
            Some(Pace::Slowdown { factor }) => add(&["--slowdown", &factor.to_string()]),
            Some(pace) if pace.is_prompt() => add(&["--prompt"]),
            _ => {}
        }
        let delays = self.delays();
        for Delay { kind, call, ms } in &delays {
            let own_ms = if *ms == delays[0].ms { String::new() } else { format!("={ms}") };
            add(&[kind.flag(), &format!("{}{own_ms}", call.as_str())]);
        }
        delays.first().inspect(|first| add(&["--delay-ms", &first.ms.to_string()]));
        self.linger.inspect(|ms| add(&["--linger", &ms.to_string()]));
        self.timeout_factor.inspect(|factor| add(&["--timeout-factor", &factor.to_string()]));
        let is_plain = |test: &TestId| test.file == file && test.occurrence == 0;
        match &self.order {
            Order::Alone => {}
            Order::Declared => add(&["--in-order"]),
            Order::Beside { test, resource, step, other_step } => {
                add(&["--beside", &test.file, &test.name, &test.occurrence.to_string()]);
                add(&["--meet", &resource.flag(), &step.to_string(), &other_step.to_string()]);
            }
            Order::After { tests } => {
                let tests: Vec<TestId> = tests.iter().cloned().map(Into::into).collect();
                let are_plain = tests.iter().all(is_plain);
                for TestId { name, file, occurrence } in &tests {
                    if are_plain {
                        add(&["--after", name])
                    } else {
                        add(&["--after-in", file, name, &occurrence.to_string()])
                    }
                }
            }
        }
        words
    }
}

#[cfg(test)]
mod tests {
    use clap::Parser;
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    #[derive(Parser)]
    struct Command {
        #[command(flatten)]
        flags: Flags,
    }

    fn parse(words: Vec<String>) -> Result<Setting, String> {
        let command = Command::try_parse_from(std::iter::once("replay".to_owned()).chain(words));
        command.map_err(|error| error.to_string())?.flags.setting("a.js")
    }

    fn settings() -> impl Strategy<Value = Setting> {
        let call = || "[a-z.]{1,8}@[a-z /=]{1,8}#[1-9]\\.[1-9]".prop_map(|text| CallId::from(&*text));
        let reads = prop_oneof![
            Just(Reads::NextMs),
            Just(Reads::SameFileTimes),
            Just(Reads::LaterFileTimes),
            prop::collection::vec(call(), 1..3).prop_map(|calls| Reads::SameMs { calls })
        ];
        let kind = prop::sample::select(vec![
            DelayKind::Late,
            DelayKind::Split,
            DelayKind::Stall,
            DelayKind::SlowTurn,
            DelayKind::Pause,
        ]);
        let delay = (kind, call(), 1..=3u32).prop_map(|(kind, call, ms)| Delay { kind, call, ms });
        let pace = prop_oneof![
            (any::<bool>(), prop::collection::vec(delay, 1..5))
                .prop_map(|(prompt, delays)| Pace::of(prompt, delays).unwrap()),
            Just(Pace::Prompt),
            Just(Pace::Early),
            (1..=250u32).prop_map(|ms| Pace::LateNeighbours { ms }),
            (2..=1000u32).prop_map(|factor| Pace::Slowdown { factor }),
        ];
        let test = ("(--seed|-x|[a-z ›$\"]{0,9})", "[ab]\\.js", 0..2u32)
            .prop_map(|(name, file, occurrence)| TestId { name, file, occurrence }.into());
        let order = prop_oneof![
            Just(Order::Alone),
            Just(Order::Declared),
            ("[a-z -]{1,9}", "(port|folder|service):[a-z: ]{1,9}", 1..4u32, 0..4u32).prop_map(
                |(name, resource, step, other_step)| {
                    let test = TestId { name, file: "b.js".into(), occurrence: 1 };
                    Order::Beside { test: test.into(), resource: Box::new(resource.parse().unwrap()), step, other_step }
                }
            ),
            prop::collection::vec(test, 1..4).prop_map(|tests| Order::After { tests })
        ];
        let clock = (0..4_000_000_000_000i64).prop_map(|ms| jiff::Timestamp::from_millisecond(ms).unwrap());
        let zone = prop::option::of(Just("UTC".to_owned()));
        (
            any::<Option<u32>>(),
            prop::option::of(clock),
            prop::option::of(reads),
            zone,
            prop::option::of(pace),
            prop::option::of(1..500u32),
            prop::option::of(2..500u32),
            order,
        )
            .prop_map(|(seed, clock, reads, zone, pace, linger, timeout_factor, order)| Setting {
                seed,
                clock,
                reads,
                zone,
                pace,
                linger,
                timeout_factor,
                order,
            })
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

        #[test]
        fn a_setting_survives_its_flags(setting in settings()) {
            prop_assert_eq!(parse(setting.flags("a.js")), Ok(setting));
        }
    }

    #[test]
    fn contradictory_or_malformed_flags_are_refused() {
        for line in [
            "--prompt --slowdown 4",
            "--in-order --after a",
            "--after-in b.js name x",
            "--beside b.js name 0",
            "--beside b.js name 0 --meet 3000 1 2",
            "--clock tomorrow",
            "--late a#1.1=0",
            "--pause a#1.1=soon",
            "--late a#1.1 --early-timers",
        ] {
            assert!(parse(line.split(' ').map(str::to_owned).collect()).is_err(), "{line}");
        }
    }
}
