//! Gives each plan a fork: of a template that has loaded its files, or else of the worker, which has loaded the runner.

use jiff::tz::TimeZone;
use tracing::debug;

use super::isolation::{Isolator, Terms};
use super::protocol::{Plan, Task, Template};
use super::supervise::supervise;
use super::transcript::{Ending, Transcript};
use super::worker::{TEARDOWN_TIME, Worker};
use crate::model::Result;
use crate::process::GRACE;
use crate::runners::{Isolation, Launch};

/// Each holds a project in memory.
const MOST_TEMPLATES: usize = 3;

pub struct Forking {
    isolation: Isolation,
    /// The time zone that a worker starts in.
    zone: Option<String>,
    worker: Option<Worker>,
    /// Whether a plan that no template fits gets a fork of the worker, or the worker itself.
    forks_worker: bool,
    /// The worker cannot be forked, so each template is a worker of its own.
    has_refused: bool,
    loads: Vec<Load>,
}

/// Files that a run has loaded.
struct Load {
    files: Vec<String>,
    whole_suite: bool,
    /// The paths that the run wrote or deleted.
    changed: Vec<String>,
    state: State,
}

enum State {
    /// The next run of these files makes a template. One that comes only once is not worth it.
    Seen,
    Held {
        process: u32,
        own_worker: Option<Box<Worker>>,
    },
    Refused,
}

impl Forking {
    pub fn new(launch: &Launch) -> Self {
        let isolation = launch.runner.profile().isolation;
        let zone = launch.variable("TZ").or_else(|| TimeZone::system().iana_name().map(String::from));
        // A new sandbox in a process that has compiled everything is quicker than a fork of it.
        let forks_worker = isolation != Isolation::Sandbox;
        Self { isolation, zone, worker: None, forks_worker, has_refused: false, loads: Vec::new() }
    }

    /// Another zone would change what a date that was made at load means, and a meeting counts the touches made then.
    /// A runner may fix a test's limit as it is declared.
    fn load_for(&self, plan: &Plan) -> Option<usize> {
        let is_in_zone = plan.setting.zone.is_none() || plan.setting.zone == self.zone;
        let fits =
            plan.task == Task::Run && is_in_zone && plan.meeting.is_none() && plan.setting.timeout_factor.is_none();
        self.loads.iter().position(|load| fits && load.is_for(plan) && !matches!(load.state, State::Refused))
    }

    fn on_worker(&mut self, plan: Plan, listener: Option<u32>, terms: &Terms) -> Result<Transcript> {
        let mut worker = self.worker.take().map_or_else(terms.start, Ok)?;
        worker.listener = listener;
        let transcript = supervise(&mut worker, &plan, terms.limits, &[]);
        let is_usable = transcript.as_ref().is_ok_and(|transcript| match transcript.ending {
            Some(Ending::Done { reusable }) => reusable || transcript.template.is_some(),
            // A child that dies may leave half a message in the channel that it shares with its parent.
            Some(Ending::Exited(_)) => transcript.has_ended_fork() && self.isolation != Isolation::Child,
            _ => false,
        });
        self.worker = Some(worker);
        if !is_usable {
            self.forks_worker |= !self.has_refused;
            self.end_worker(transcript.is_ok());
        }
        transcript
    }

    fn end_worker(&mut self, is_patient: bool) {
        if let Some(worker) = self.worker.take().filter(|_| self.isolation.is_warm()) {
            worker.stop(if is_patient { TEARDOWN_TIME } else { GRACE });
        }
        self.forget(|own_worker, _| !own_worker);
    }

    fn forget(&mut self, is_gone: impl Fn(bool, u32) -> bool) {
        for Load { state, .. } in &mut self.loads {
            if matches!(state, State::Held { process, own_worker } if is_gone(own_worker.is_some(), *process)) {
                *state = State::Seen;
            }
        }
    }

    fn on_template(&mut self, index: usize, plan: &Plan, terms: &Terms) -> Result<Transcript> {
        let (fork, load) = (!self.has_refused, &mut self.loads[index]);
        match &mut load.state {
            State::Held { process, own_worker: Some(worker) } => {
                worker.listener = Some(*process);
                let transcript = supervise(worker, plan, terms.limits, &[]);
                if !transcript.as_ref().is_ok_and(Transcript::has_ended_fork) {
                    load.state = State::Seen;
                }
                transcript
            }
            &mut State::Held { process, .. } => self.on_worker(plan.clone(), Some(process), terms),
            _ => {
                let template = Some(Template { changed: load.changed.clone() });
                let transcript = self.on_worker(Plan { fork, template, ..plan.clone() }, None, terms)?;
                if let Some(process) = transcript.template.filter(|_| self.worker.is_some()) {
                    let own_worker = self.worker.take_if(|_| !fork).map(Box::new);
                    self.loads[index].state = State::Held { process, own_worker };
                }
                Ok(transcript)
            }
        }
    }

    fn attempt(&mut self, plan: &Plan, terms: &Terms) -> Result<Transcript> {
        // Such a worker is started for one file, and makes way with its templates.
        if self.isolation == Isolation::Child {
            self.loads.retain(|load| load.is_for(plan));
        }
        // A sift never comes back to a file.
        for load in Vec::from_iter(self.loads.extract_if(.., |load| plan.round.is_some() && !load.is_for(plan))) {
            if let (State::Held { process, own_worker: None }, Some(_)) = (load.state, &self.worker) {
                self.on_worker(Plan { task: Task::Stop, ..Plan::default() }, Some(process), terms)?;
            }
        }
        // A run of no test is made only for its template.
        if plan.task == Task::Run && plan.target.is_none() && plan.round.is_none() {
            self.see(plan, Vec::new());
        }
        if let Some(index) = self.load_for(plan) {
            return self.on_template(index, plan, terms);
        }
        let transcript = self.on_worker(Plan { fork: self.forks_worker, ..plan.clone() }, None, terms)?;
        transcript.changed_paths().into_iter().for_each(|changed| self.see(plan, changed));
        Ok(transcript)
    }

    fn see(&mut self, plan: &Plan, changed: Vec<String>) {
        let kept = self.loads.iter().filter(|load| !matches!(load.state, State::Refused)).count();
        if kept < MOST_TEMPLATES && !self.loads.iter().any(|load| load.is_for(plan)) {
            let files = plan.files.clone();
            self.loads.push(Load { files, whole_suite: plan.whole_suite, changed, state: State::Seen });
        }
    }
}

impl Load {
    fn is_for(&self, plan: &Plan) -> bool {
        self.files == plan.files && self.whole_suite == plan.whole_suite
    }
}

impl Isolator for Forking {
    /// A refusal that comes back from here means that no fork is left to try.
    fn execute(&mut self, plan: &Plan, terms: &Terms) -> Result<Transcript> {
        let (index, had_worker) = (self.load_for(plan), self.worker.is_some());
        let mut transcript = self.attempt(plan, terms)?;
        transcript.hides_exit_status = self.isolation == Isolation::Child && transcript.has_ended_fork();
        // Vitest 4.0 ends when a worker that was held for another file makes way.
        if had_worker && self.worker.is_none() && transcript.has_died_waiting() && transcript.unforkable.is_none() {
            return self.execute(plan, terms);
        }
        self.forget(|_, process| transcript.ended.contains(&process));
        let Some(reason) = &transcript.unforkable else { return Ok(transcript) };
        match index.filter(|_| transcript.is_past_loading) {
            Some(index) if !self.has_refused => self.loads[index].state = State::Refused,
            _ if self.has_refused || self.isolation.is_warm() => return Ok(transcript),
            _ => {
                (self.has_refused, self.forks_worker) = (true, false);
                self.end_worker(true);
            }
        }
        debug!(reason, "not forking at that point");
        Ok(self.execute(plan, terms)?.after(&transcript, plan))
    }

    fn is_warm(&self) -> bool {
        false
    }
}

impl Drop for Forking {
    fn drop(&mut self) {
        self.end_worker(true);
    }
}
