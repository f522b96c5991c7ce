//! Sifts every test of some files, and diagnoses those that fail.

mod base;
mod batches;
mod crew;
mod findings;
mod follow;

use std::collections::VecDeque;
use std::time::{Duration, Instant};

pub use batches::Request;

use super::stamp;
use super::worktree::Worktree;
use crate::model::{Account, OnProgress, Options, Result, TestId, Undiagnosed};
use crate::process::Host;
use crate::project::{self, Changes, Wait};
use crate::store::quarantine::Quarantine;
use base::Base;
use batches::Work;
use crew::{Crew, Suspect};
use findings::Findings;
use follow::Scan;

pub const DEFAULT_BUDGET: Duration = Duration::from_secs(600);

/// A cancellation or the end of the budget gives what was found by then.
pub fn scan(request: &Request, options: &Options, host: &Host, on_progress: OnProgress) -> Result<Account> {
    let (cwd, deadline) = (&options.selection.cwd, Instant::now() + request.budget);
    let quarantine = Quarantine::read(cwd)?;
    let changes =
        request.changed.as_ref().map(|base| Changes::since(base.as_deref(), project::root(cwd))).transpose()?;
    let mut findings = Findings::new(request.shard);
    findings.account.run = Some(stamp::now(cwd));
    let Work { batches, sources } =
        batches::of(request, changes.as_ref(), &options.selection, Wait { host, deadline }, &mut findings.account)?;
    if batches.is_empty() {
        return Ok(findings.finish());
    }
    let worktree = Worktree::snapshot(cwd);
    let is_edited = |test: &TestId| {
        changes.as_ref().is_none_or(|it| it.has_edited(test, sources.get(&test.file).unwrap_or(&test.file)))
    };
    let (base, sources) = (changes.as_ref().map(|it| Base::new(it, host)), &sources);
    let mut scan = Scan { options, host, on_progress, deadline, leads_left: None, base, sources, quarantine, findings };
    let mut crew = Crew::new(batches, &is_edited, options, host, deadline);
    let (mut leads, mut proving) = (VecDeque::new(), Duration::ZERO);
    loop {
        let is_halted = scan.halt().is_some();
        let new = crew.sift_until_a_lead(&mut scan.findings.account, is_halted, on_progress)?;
        let is_sifted = new.is_empty();
        leads.extend(new);
        leads.make_contiguous().sort_by_key(|it: &Suspect| (!is_edited(&it.lead.test), !it.lead.is_natural));
        // A few slow proofs must not keep the other files from being sifted.
        while let Some(suspect) = (is_sifted || proving < request.budget / 2).then(|| leads.pop_front()).flatten() {
            let started = Instant::now();
            scan.leads_left = crew.is_done().then_some(leads.len() as u32);
            scan.follow(&suspect);
            proving += started.elapsed();
        }
        if is_sifted {
            break;
        }
        if scan.base.as_ref().is_some_and(Base::has_run) {
            crew.retire();
        }
    }
    crew.account_for_unsupported(&mut scan.findings.account, changes.is_some());
    let reason = scan.halt().unwrap_or_default();
    scan.findings.account.undiagnosed.extend(crew.unreached().map(|file| Undiagnosed::of_file(file, reason)));
    scan.findings.account.notes.extend(worktree.changes());
    // It may be waiting in the base's copy, which is about to go.
    host.end_test_script();
    Ok(scan.findings.finish())
}
