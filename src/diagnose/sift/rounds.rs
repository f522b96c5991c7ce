//! Runs the rounds of a sift.

use std::collections::VecDeque;
use std::time::Duration;

use fastrand::Rng;

use super::margins;
use super::member::Member;
use super::terms::{Depth, Lead, Round, Rounds, Sifted, Terms};
use super::themes::Theme;
use crate::diagnose::subject::Hint;
use crate::diagnose::trials::{Outcome, Status};
use crate::model::{Mode, Order, Result, Setting, TestId};

/// These are made whatever they cost.
const FEWEST_ROUNDS: u32 = 6;
/// Later ones end once starting and loading have taken this many times what they did in the first. The tests' own time
/// comes out of their allowances.
const TIME_FACTOR: u32 = 5;
const SAFE_ROUNDS: u32 = 4;
/// What a file's edited tests share, and what its others do where it is near a change.
const EDITED_TIME: Duration = Duration::from_secs(40);
const NEAR_TIME: Duration = Duration::from_secs(5);
/// Of one test.
const LEAST_SHARE: Duration = Duration::from_millis(60);
const MOST_SHARE: Duration = Duration::from_secs(10);

/// Adds to `sifted` as it goes, so that an interruption loses nothing.
pub fn sift(rounds: &mut dyn Rounds, terms: &Terms, sifted: &mut Sifted) -> Result<()> {
    let mut members = probe(rounds, terms, sifted)?;
    let mut in_tests: Duration = members.iter().map(|member| member.duration).sum();
    let elapsed = |rounds: &dyn Rounds| rounds.elapsed().div_f64(terms.busy_factor);
    let time = (elapsed(rounds).saturating_sub(in_tests) * TIME_FACTOR).max(terms.depth.least_time());
    // A test that is made to fail may leave something behind that fails its next run, so then the margins come last.
    let leaves_nothing = !members.iter().any(Member::may_leave_state);
    let (rounds_before, time_before) = (sifted.rounds, elapsed(rounds));
    if leaves_nothing {
        margins::measure(rounds, &mut members, terms, sifted)?;
    }
    let time = time + (elapsed(rounds) - time_before);
    let (mut rng, mut extra_rounds) = (Rng::with_seed(terms.entropy), sifted.rounds - rounds_before);
    let mut themes = VecDeque::from(Theme::all(terms));
    while let Some(theme) = themes.pop_front() {
        let time_left = (time + in_tests).saturating_sub(elapsed(rounds));
        if sifted.rounds >= FEWEST_ROUNDS + extra_rounds
            && time_left.is_zero()
            && !members.iter().any(Member::is_in_doubt)
            || terms.mode == Mode::Safe && sifted.rounds >= SAFE_ROUNDS
        {
            break;
        }
        let Some(round) = theme.round(&members, terms, time_left, &mut rng) else { continue };
        sifted.rounds += 1;
        let barred_before = sifted.barred.len();
        for (test, outcome) in rounds.run(&round)? {
            in_tests += outcome.duration.div_f64(terms.busy_factor);
            if let Some(act) = &outcome.trace.harm
                && let Some(member) = members.iter_mut().find(|member| member.test == test && !member.is_barred)
            {
                member.is_barred = true;
                sifted.barred.push((test, act.clone()));
                continue;
            }
            // The error of work that was left is reported with the last test, whichever started it.
            let origin = outcome.trace.outlived.as_ref().and_then(|site| members.iter().position(|it| it.leaves(site)));
            let Some(at) = origin.or_else(|| members.iter().position(|member| member.test == test)) else { continue };
            let failure = members[at].learn(&round, outcome, terms);
            sifted.leads.extend(failure.map(|failure| {
                let (test, hint) = (members[at].test.clone(), theme.hint(&members[at], &round));
                Lead { test, failure, is_natural: false, hint }
            }));
        }
        members.retain(|member| !member.is_lead);
        // That round counts for none of its tests.
        if sifted.barred.len() > barred_before {
            themes.push_front(theme);
            extra_rounds += 1;
        }
    }
    if leaves_nothing { Ok(()) } else { margins::measure(rounds, &mut members, terms, sifted) }
}

/// A test that ends its process keeps the later ones from running, so those are tried again.
fn probe(rounds: &mut dyn Rounds, terms: &Terms, sifted: &mut Sifted) -> Result<Vec<Member>> {
    let (mut passed, mut order) = (Vec::new(), Order::Declared);
    loop {
        sifted.rounds += 1;
        let outcomes = rounds.run(&Round { setting: Setting::in_order(order), is_probe: true, ..Round::default() })?;
        let (asked, mut unrun) = (outcomes.len(), Vec::new());
        for (test, outcome) in outcomes {
            sifted.tests += u32::from(outcome.status.counts());
            match outcome.status {
                Status::Passed => passed.push((test, outcome)),
                Status::Failed(failure) => {
                    sifted.leads.push(Lead { test, failure, is_natural: true, hint: Hint::default() })
                }
                // It did begin, and would fare no better.
                Status::Void(reason) if !outcome.duration.is_zero() => sifted.unrun.push((test, reason)),
                Status::Void(reason) => unrun.push((test, reason)),
            }
        }
        if unrun.is_empty() || unrun.len() == asked {
            sifted.unrun.extend(unrun);
            return Ok(members_of(passed, terms));
        }
        order = Order::After { tests: unrun.into_iter().map(|(test, _)| test.into()).collect() };
    }
}

fn members_of(passed: Vec<(TestId, Outcome)>, terms: &Terms) -> Vec<Member> {
    let is_edited = |test: &TestId| terms.depth == Depth::Thorough && (terms.is_edited)(test);
    let (all, edited) = (passed.len() as u32, passed.iter().filter(|(test, _)| is_edited(test)).count() as u32);
    let member = |(test, outcome)| {
        let share = match terms.depth {
            Depth::Brief => LEAST_SHARE,
            _ if is_edited(&test) => EDITED_TIME / edited,
            _ => NEAR_TIME / all,
        };
        Member::new(test, outcome, share.clamp(LEAST_SHARE, MOST_SHARE), terms)
    };
    passed.into_iter().map(member).collect()
}
