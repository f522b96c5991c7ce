//! A test as a function of its inputs, standing in for a real runner.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::time::Duration;

use jiff::tz::TimeZone;
use jiff::{SignedDuration, Timestamp};

use crate::code::Code;
use crate::diagnose::{Company, Outcome, Sought, Status, Subject, Survey, Trial, Trials, Variation, diagnose};
use crate::model::{
    CallId, CallSite, ClockRead, DelayKind, Diagnosis, Error, Mode, Moment, Neighbour, Order, Pace, Position, Result,
    Runner, Setting, Site, Source, Target, TestId, Thrown, Timer, Touch, Trace,
};

pub const SEEDS: std::ops::Range<u64> = 0..25;
/// For a fault that takes luck.
pub const MANY_SEEDS: std::ops::Range<u64> = 0..300;
pub const START: Timestamp = Timestamp::constant(1_781_000_000, 0);
const DURATION: Duration = Duration::from_millis(20);

/// The inputs of one run.
pub struct Run<'a> {
    pub trial: &'a Trial,
    pub index: u32,
    pub before: Vec<String>,
    /// Entropy that no control reaches.
    pub outside: f64,
    pub is_fork: bool,
    unheld_seed: u32,
}

impl Run<'_> {
    /// What the draw at this site gives.
    pub fn draw(&self, site: &str) -> f64 {
        let seed = match &self.trial.variation {
            Some(Variation::Split { sites, other }) if sites.iter().any(|id| id == site) => other.seed,
            _ => self.trial.setting.seed,
        };
        fraction((seed.unwrap_or(self.unheld_seed), site))
    }

    pub fn now(&self) -> Timestamp {
        self.trial.setting.clock.unwrap_or(START + SignedDuration::from_millis(self.unheld_seed.into()) / 100_000)
    }

    pub fn follows(&self, name: &str) -> bool {
        self.before.iter().any(|known| known == name)
    }

    /// How long `call` is delayed in this way.
    pub fn delay(&self, kind: DelayKind, call: &str) -> u32 {
        let delays = self.trial.setting.delays();
        delays.iter().find(|delay| delay.kind == kind && delay.call.as_str() == call).map_or(0, |delay| delay.ms)
    }

    pub fn is_late(&self, call: &str) -> bool {
        self.delay(DelayKind::Late, call) > 0
    }

    pub fn is_prompt(&self) -> bool {
        self.trial.setting.pace.as_ref().is_some_and(Pace::is_prompt)
    }
}

pub fn fraction(key: impl Hash) -> f64 {
    let mut hasher = DefaultHasher::new();
    key.hash(&mut hasher);
    fastrand::Rng::with_seed(hasher.finish()).f64()
}

pub fn fails_at(line: u32) -> Status {
    let position = Some(Position { file: "a.js".into(), line });
    Status::Failed(Thrown { position, ..Thrown::new("AssertionError", "not equal".into()) })
}

pub fn fails_if(condition: bool) -> Status {
    if condition { fails_at(1) } else { Status::Passed }
}

type Behaviour = Box<dyn FnMut(&Run, &mut Trace) -> Status>;

pub struct Model {
    behaviour: Behaviour,
    pub trace: Trace,
    /// The tests of the file, with the target as `t`.
    pub file: Vec<String>,
    /// What the tests of other files touch.
    pub others: Vec<(TestId, Vec<Touch>)>,
    /// How many trials came before each.
    pub surveys: Vec<usize>,
    pub unsurveyed: usize,
    pub subject: Subject,
    pub source: String,
    pub time_left: Duration,
    pub cancel_after: Option<u32>,
    pub forks: bool,
    /// The index of the run after which forks stop by themselves.
    pub last_fork: Option<u32>,
    pub trials: Vec<Trial>,
    /// Of the test alone, and of each neighbour.
    pub costs: [Duration; 2],
    /// Of the test in a run that fails.
    pub failing_duration: Duration,
    /// How many trials it takes at once.
    pub cores: usize,
    rng: fastrand::Rng,
}

fn id(name: &str) -> TestId {
    TestId { name: name.to_owned(), file: "a.js".into(), occurrence: 0 }
}

impl Model {
    pub fn new(seed: u64, mut behaviour: impl FnMut(&Run) -> Status + 'static) -> Self {
        Self::tracing(seed, move |run, _| behaviour(run))
    }

    /// For a test whose trace depends on the run.
    pub fn tracing(seed: u64, behaviour: impl FnMut(&Run, &mut Trace) -> Status + 'static) -> Self {
        let subject = Subject {
            test: Target { id: id("t"), line: None },
            is_subtest: false,
            runner: Runner::Node,
            command: "node --test".into(),
            mode: Mode::Default,
            reruns: None,
            reported: None,
            previous: None,
            habits: Default::default(),
            checks_a_fix: false,
            hint: Default::default(),
            min_margin: crate::diagnose::MOST_LATENT_SLOWDOWN,
            sees_other_files: false,
            company: Company::Possible,
            resets_outside_state: false,
            has_earlier_steps: false,
            later_step: None,
            started_at: START,
            local_zone: TimeZone::UTC,
            inherited_zone: None,
            has_fast_clock: true,
            entropy: seed,
        };
        Self {
            behaviour: Box::new(behaviour),
            trace: Trace::default(),
            file: vec!["t".into()],
            others: Vec::new(),
            surveys: Vec::new(),
            unsurveyed: 0,
            subject,
            source: String::new(),
            time_left: Duration::from_secs(600),
            cancel_after: None,
            forks: false,
            last_fork: None,
            trials: Vec::new(),
            costs: [Duration::from_millis(100), Duration::ZERO],
            failing_duration: DURATION,
            cores: 1 + seed as usize % 2,
            rng: fastrand::Rng::with_seed(!seed),
        }
    }

    /// Each site is called once.
    pub fn touching(mut self, source: Source, sites: &[&str]) -> Self {
        for &site in sites {
            let call: CallId = format!("{site}.1").as_str().into();
            self.trace.sites.push(CallSite {
                id: site.into(),
                source,
                what: site.into(),
                position: Some(Position { file: "a.js".into(), line: 10 + self.trace.sites.len() as u32 }),
                library: None,
            });
            for is_end in [false, true] {
                let at_ms = self.trace.moments.len() as f64;
                self.trace.moments.push(Moment { call: call.clone(), is_end, at_ms, caller: None });
            }
            match source {
                Source::Timer => self.trace.timers.push(Timer { call, ms: 10, fired: true }),
                Source::Clock => self.trace.clock_reads.push(ClockRead { call, gap_ms: None }),
                _ => {}
            }
        }
        self
    }

    pub fn touching_everything(self) -> Self {
        self.touching(Source::Random, &["draw"])
            .touching(Source::Clock, &["now"])
            .touching(Source::Timer, &["sleep"])
            .touching(Source::Operation, &["read", "write"])
            .in_file("a b t c")
    }

    pub fn in_file(mut self, names: &str) -> Self {
        self.subject.previous = names.split(' ').take_while(|name| *name != "t").last().map(|name| id(name).into());
        Self { file: names.split(' ').map(str::to_owned).collect(), ..self }
    }

    pub fn report(&mut self, failure: &str) {
        self.subject.reported = Some(Sought::read(failure, failure, &id("t"), self.subject.runner));
    }

    /// With the failure of [`fails_if`], as a log has it.
    pub fn reported(mut self) -> Self {
        self.report("AssertionError: not equal\n    at /ci/a.js:1:5");
        self
    }

    pub fn diagnose(&mut self) -> Diagnosis {
        let subject = self.subject.clone();
        diagnose(self, &subject, &|_| {}).unwrap()
    }
}

impl Trials for Model {
    fn run(&mut self, trial: &Trial) -> Result<Outcome> {
        let before: Vec<String> = match &trial.setting.order {
            Order::Alone | Order::Beside { .. } => Vec::new(),
            Order::Declared => self.file.iter().take_while(|name| *name != "t").cloned().collect(),
            Order::After { tests } => tests.iter().map(|test| TestId::from(test.clone()).name).collect(),
        };
        self.time_left = self.time_left.saturating_sub(self.costs[0] + self.costs[1] * before.len() as u32);
        if self.time_left.is_zero() || self.cancel_after.is_some_and(|runs| runs <= self.executions()) {
            return Err(Error::Interrupted);
        }
        let neighbours = before.iter().map(|name| id(name).into()).collect();
        let run = Run {
            trial,
            index: self.executions(),
            before,
            outside: self.rng.f64(),
            is_fork: self.forks && !trial.is_fresh,
            unheld_seed: self.rng.u32(..),
        };
        let mut trace = self.trace.clone();
        let status = (self.behaviour)(&run, &mut trace);
        self.forks &= self.last_fork != Some(run.index);
        self.trials.push(trial.clone());
        let duration = if status == Status::Passed { DURATION } else { self.failing_duration };
        Ok(Outcome { status, neighbours, duration: duration * trial.setting.slowdown(), trace, is_fork: run.is_fork })
    }

    fn run_all(&mut self, trials: &[Trial]) -> Result<Vec<Outcome>> {
        trials.iter().take(self.cores).map(|trial| self.run(trial)).collect()
    }

    fn replay(&mut self, setting: &Setting) -> Result<Option<Thrown>> {
        Ok(self.run(&Trial { is_fresh: true, ..setting.clone().into() })?.status.failure().cloned())
    }

    fn replay_arguments(&self, setting: &Setting) -> Vec<String> {
        setting.flags("a.js")
    }

    fn neighbours(&mut self) -> Result<Vec<Neighbour>> {
        Ok(self.file.iter().filter(|name| *name != "t").map(|name| id(name).into()).collect())
    }

    fn tests_of_other_files(&mut self) -> Result<Vec<Neighbour>> {
        Ok(vec![TestId { file: "b.js".into(), ..id("elsewhere") }.into()])
    }

    fn survey(&mut self, _clues: &[String], _time: Duration) -> Result<Survey> {
        self.surveys.push(self.trials.len());
        Ok(Survey { tests: std::mem::take(&mut self.others), missed: self.unsurveyed })
    }

    fn quote(&self, site: &CallSite) -> Option<Site> {
        Some(Site { file: "a.js".into(), line: 1, what: site.what.clone(), frame: Vec::new() })
    }

    fn code_of(&self, _file: &str) -> Option<Code> {
        Code::read(self.source.clone())
    }

    fn is_forking(&self) -> bool {
        self.forks
    }

    fn stop_forking(&mut self, _reason: &str) {
        self.forks = false;
    }

    fn executions(&self) -> u32 {
        self.trials.len() as u32
    }

    fn start_time(&self) -> Duration {
        self.costs[0]
    }

    fn time_left(&self) -> Duration {
        self.time_left
    }
}
