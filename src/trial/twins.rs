//! Runs the trials that are known to be coming on the other cores, each twin with a pool of its own.

use std::collections::{HashMap, HashSet, VecDeque};
use std::process::Command;
use std::sync::mpsc::{Receiver, RecvTimeoutError, Sender, channel};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::thread::JoinHandle;
use std::time::{Duration, Instant};

use super::pool::Pool;
use super::protocol::Plan;
use super::replay;
use super::rests::Turn;
use super::supervise::{HangLimit, Limits};
use super::transcript::Transcript;
use crate::diagnose::{Outcome, Trial};
use crate::model::{Act, Neighbour, Order, Pace, Result, Setting, Source, Thrown, Touch};
use crate::process::{Cancel, POLL};
use crate::runners::{Isolation, Launch};

/// Each holds a runner and a project in memory.
const MOST_TWINS: usize = 3;
/// As `controls/meeting.js` has it. A test with this many touches may have had more.
const MOST_TOUCHES: usize = 300;
/// As `controls/page/requests.js` has it.
const WEB_SERVER: &str = "web-server";

/// A plan, and whether it needs a process that has run nothing.
#[derive(Clone)]
pub struct Errand {
    pub plan: Plan,
    pub is_fresh: bool,
    /// A twin may have started before it was known how long the test takes.
    pub hang: HangLimit,
}

pub struct Done {
    pub transcript: Result<Transcript>,
    pub cost: Duration,
}

type Replayed = Result<Option<Thrown>>;

impl Errand {
    fn carry_out(self, pool: &mut Pool, launch: &Launch) -> Done {
        let (files, started) = (self.plan.files.clone(), Instant::now());
        pool.limits.hang = self.hang;
        let transcript = if self.is_fresh {
            pool.refresh();
            pool.execute_unforked(launch, &files, self.plan)
        } else {
            pool.execute(launch, &files, self.plan)
        };
        Done { transcript, cost: started.elapsed() }
    }
}

/// Errands by their numbers.
#[derive(Default)]
struct Board {
    waiting: VecDeque<(u32, Errand)>,
    finished: HashMap<u32, Done>,
    /// It takes as long as many forks, so it goes first.
    replay: Option<(Command, Sender<Replayed>)>,
    taken: u32,
    /// The probe has shown that loading the file harms nothing.
    may_load: bool,
    /// Of the latest errand, where they share a web server.
    turn: Option<Turn>,
}

#[derive(Default)]
pub struct Twins {
    board: Arc<Mutex<Board>>,
    /// In the order that they will be asked for.
    foreseen: VecDeque<(u32, Trial)>,
    replay: Option<(Setting, Receiver<Replayed>)>,
    numbered: u32,
    collected: u32,
    /// The neighbours that, with the target, touch nothing that a second copy of them could. None if the target does.
    private: Option<HashSet<Neighbour>>,
    has_private_place: bool,
    started_for: Option<(Launch, String)>,
    cancel: Cancel,
    threads: Vec<JoinHandle<()>>,
}

fn lock(board: &Mutex<Board>) -> MutexGuard<'_, Board> {
    board.lock().unwrap_or_else(PoisonError::into_inner)
}

fn is_same(foreseen: &Trial, asked: &Trial) -> bool {
    (&foreseen.setting, foreseen.is_fresh) == (&asked.setting, asked.is_fresh)
        && !asked.is_probe
        && asked.variation.is_none()
}

impl Board {
    fn take_replay(&mut self) -> Option<(Command, Sender<Replayed>)> {
        self.replay.take().inspect(|_| self.taken += 1)
    }

    fn take(&mut self, limits: &mut Limits) -> Option<(u32, Errand)> {
        if self.turn.as_ref().is_some_and(Turn::is_under_way) {
            return None;
        }
        let errand = self.waiting.pop_front()?;
        limits.turn = Turn::begin();
        self.turn = self.turn.take().map(|_| limits.turn.clone());
        self.taken += 1;
        Some(errand)
    }
}

/// Carries out the next errand, or waits a moment for one.
fn work(board: &Mutex<Board>, pool: &mut Pool, launch: &Launch) {
    let Some((number, errand)) = lock(board).take(&mut pool.limits) else { return std::thread::sleep(POLL) };
    let done = errand.carry_out(pool, launch);
    lock(board).finished.insert(number, done);
    pool.limits.turn.end();
}

impl Twins {
    pub fn learn_from_probe(&mut self, order: &Order, Outcome { trace, neighbours, status, .. }: &Outcome) {
        // Runs take turns at a web server.
        let is_harmless = |it: &Touch| matches!(it.act, Act::Read | Act::List) || it.resource.name == WEB_SERVER;
        let shares_nothing = trace.touches.iter().all(is_harmless);
        // Nothing reports what another thread touches.
        let has_thread = trace.sites.iter().any(|site| site.source == Source::Operation && site.what.contains("orker"));
        let is_private =
            shares_nothing && trace.touches.len() < MOST_TOUCHES && trace.programs.is_empty() && !has_thread;
        match (order, &mut self.private) {
            (Order::Alone, private) if !is_private => *private = None,
            (Order::Alone, private @ None) if status.counts() && self.numbered == 0 => *private = Some(HashSet::new()),
            (Order::Declared | Order::After { .. }, Some(private)) if is_private && status.counts() => {
                private.extend(neighbours.iter().cloned());
                self.has_private_place |= *order == Order::Declared;
            }
            _ => {}
        }
    }

    /// Whether a copy of the trial could run at the same time, and neither would notice.
    pub fn may_take(&self, Trial { setting, .. }: &Trial) -> bool {
        let is_private = self.private.as_ref().is_some_and(|private| match &setting.order {
            Order::Alone => true,
            Order::Declared => self.has_private_place,
            Order::After { tests } => tests.iter().all(|test| private.contains(test)),
            Order::Beside { .. } => false,
        });
        is_private && setting.linger.is_none() && !matches!(setting.pace, Some(Pace::Slowdown { .. }))
    }

    pub fn allow_loading(&self) {
        lock(&self.board).may_load = true;
    }

    /// Until there are `count` for this file. None loads it before that is allowed, or it has an errand.
    pub fn start(&mut self, count: usize, pool: &Pool, launch: &Launch, file: &str) {
        if self.started_for.as_ref().is_none_or(|(old, old_file)| old != launch || old_file != file) {
            self.dismiss();
            self.started_for = Some((launch.clone(), file.to_owned()));
            lock(&self.board).turn = launch.runner.profile().has_browser().then(Turn::default);
        }
        while self.threads.len() < MOST_TWINS.min(count) {
            tracing::debug!("starting a twin");
            let pool = pool.twin(self.cancel.clone());
            let (board, launch, file) = (Arc::clone(&self.board), launch.clone(), file.to_owned());
            let log = tracing::dispatcher::get_default(Clone::clone);
            self.threads.push(std::thread::spawn(move || {
                let _log = (tracing::dispatcher::set_default(&log), tracing::debug_span!("twin").entered());
                serve(pool, &launch, file, &board);
            }));
        }
    }

    /// Replaces what was foreseen before, unless this goes on from it.
    pub fn foresee(&mut self, errands: Vec<(Trial, Errand)>) {
        let alike = self.foreseen.iter().zip(&errands).take_while(|((_, old), (new, _))| is_same(old, new)).count();
        if alike < self.foreseen.len() {
            self.forget();
        }
        for (trial, errand) in errands.into_iter().skip(self.foreseen.len()) {
            self.numbered += 1;
            self.foreseen.push_back((self.numbered, trial));
            lock(&self.board).waiting.push_back((self.numbered, errand));
        }
    }

    /// To run beside the trials that are foreseen, if any are.
    pub fn foresee_replay(&mut self, setting: &Setting, command: Command) {
        if !self.foreseen.is_empty() {
            let (sender, receiver) = channel();
            (self.replay, lock(&self.board).replay) = (Some((setting.clone(), receiver)), Some((command, sender)));
        }
    }

    /// None unless a twin has begun it.
    pub fn collect_replay(&mut self, setting: &Setting, limits: &Limits) -> Option<Replayed> {
        lock(&self.board).replay = None;
        let (_, receiver) = self.replay.take().filter(|(foreseen, _)| foreseen == setting)?;
        loop {
            match (receiver.recv_timeout(POLL), limits.check()) {
                (Ok(replayed), _) => {
                    self.collected += 1;
                    return Some(replayed);
                }
                (Err(RecvTimeoutError::Disconnected), _) => return None,
                (_, Err(interrupted)) => return Some(Err(interrupted)),
                _ => {}
            }
        }
    }

    pub fn is_next(&self, trial: &Trial) -> bool {
        self.foreseen.front().is_some_and(|(_, next)| is_same(next, trial))
    }

    /// None unless the trial is the next that was foreseen. `pool` does its share of the errands meanwhile.
    pub fn collect(&mut self, trial: &Trial, pool: &mut Pool, launch: &Launch) -> Option<Done> {
        let Some((wanted, _)) = self.is_next(trial).then(|| self.foreseen.pop_front()).flatten() else {
            self.forget();
            return None;
        };
        loop {
            if let Some(done) = lock(&self.board).finished.remove(&wanted) {
                self.collected += 1;
                return Some(done);
            }
            if let Err(interrupted) = pool.limits.check() {
                return Some(Done { transcript: Err(interrupted), cost: Duration::ZERO });
            }
            work(&self.board, pool, launch);
        }
    }

    /// The runs that were begun, and that nobody has asked for.
    pub fn uncollected(&self) -> u32 {
        lock(&self.board).taken - self.collected
    }

    fn forget(&mut self) {
        self.foreseen.clear();
        let mut board = lock(&self.board);
        board.waiting.clear();
        board.finished.clear();
        (board.replay, self.replay) = (None, None);
    }

    /// Ends the twins. What was foreseen is left to the first pool.
    pub fn dismiss(&mut self) {
        self.forget();
        std::mem::take(&mut self.cancel).request();
        self.threads.drain(..).for_each(|thread| _ = thread.join());
    }
}

impl Drop for Twins {
    fn drop(&mut self) {
        self.dismiss();
    }
}

fn serve(mut pool: Pool, launch: &Launch, file: String, board: &Mutex<Board>) {
    let is_ready = !pool.forks || pool.prepare(launch, file.clone());
    // Otherwise its template would have to load the transformers, and might be held too early for them.
    let mut unlisted = (launch.runner.profile().isolation == Isolation::Sandbox).then_some(file);
    while is_ready && pool.limits.check().is_ok() {
        if let Some(file) = unlisted.take_if(|_| lock(board).may_load) {
            _ = pool.warm_up(launch, &[file]);
        }
        let replay = lock(board).take_replay();
        if let Some((command, sender)) = replay {
            _ = sender.send(replay::run(command, &pool.limits));
        }
        work(board, &mut pool, launch);
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::diagnose::Status;
    use crate::model::{CallSite, Resource, ResourceKind, Trace};

    fn probe(act: Act) -> Outcome {
        let resource = Resource { kind: ResourceKind::File, name: "data.json".into() };
        let site = CallSite::of_failure("", &Thrown::new("Error", String::new()));
        let trace = Trace { touches: vec![Touch { resource, act, site, words: Vec::new() }], ..Trace::default() };
        Outcome {
            status: Status::Passed,
            neighbours: Vec::new(),
            duration: POLL,
            trace,
            is_fork: true,
            cost_ahead: None,
        }
    }

    #[test]
    fn at_a_web_server_an_errand_waits_for_the_turn_before_it_to_end() {
        let hang = HangLimit::Exactly(POLL);
        let errands = (0..3).map(|number| (number, Errand { plan: Plan::default(), is_fresh: false, hang }));
        let mut board = Board { waiting: errands.collect(), turn: Some(Turn::default()), ..Board::default() };
        let mut first = Limits::new(Cancel::default(), Instant::now(), hang);
        let mut second = first.clone();
        assert!(board.take(&mut first).is_some() && board.take(&mut second).is_none());
        first.turn.end();
        assert!(board.take(&mut second).is_some());
        first.turn.end();
        assert!(board.take(&mut first).is_none());
    }

    #[test]
    fn only_an_order_that_was_seen_to_write_nothing_is_shared_out() {
        let taken = |alone, in_place| {
            let mut twins = Twins::default();
            twins.learn_from_probe(&Order::Alone, &probe(alone));
            twins.learn_from_probe(&Order::Declared, &probe(in_place));
            [Order::Alone, Order::Declared].map(|order| twins.may_take(&Setting::in_order(order).into()))
        };
        assert_eq!(taken(Act::Read, Act::Read), [true, true]);
        assert_eq!(taken(Act::Read, Act::Write), [true, false]);
        assert_eq!(taken(Act::Write, Act::Read), [false, false]);
        assert!(!Twins::default().may_take(&Trial::default()));
    }
}
