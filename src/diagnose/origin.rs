//! Whether a branch brought a finding, or its base has it too.

use super::failure::{Likeness, Sought};
use super::statistics::{ALPHA, Score, fisher, runs_to_see};
use super::trials::Status;
use crate::model::{Diagnosis, Error, Kind, Order, Result, Setting, Tally, Thrown, Toleration, Verdict, shorten};

/// Of a setting that failed only some of the time.
const MOST_REPLAYS: u32 = 30;
/// Of blaming a branch for an old flake that it has made no worse. Each branch that reaches the flake runs that risk.
const WORSENING_CHANCE: f64 = 0.01;

/// The same test, as the base has it.
pub trait OnBase {
    fn run(&mut self, setting: &Setting) -> Result<Status>;

    /// With no failure given, and so with the cut-offs that the branch had. Nothing is run after it.
    fn diagnose(&mut self) -> Result<Diagnosis>;
}

/// None if the branch brought it. An error if the base cannot tell.
pub fn toleration(found: &Diagnosis, base: &mut dyn OnBase) -> Result<Option<Toleration>> {
    if fails_alike(found, base)? {
        return Ok((!has_become_real(found, base)?).then_some(Toleration::OnBase));
    }
    // A witness of these kinds means the same on any commit. An edit shifts what a seed draws, and renames calls.
    let is_settled = matches!(found.kind, Some(Kind::Load | Kind::TimeZone)) || found.verdict == Verdict::Broken;
    if is_settled && base.run(&Setting::in_order(Order::Declared))? == Status::Passed {
        return Ok(None);
    }
    let old = base.diagnose()?;
    let chance = fisher(score(&found.baseline), score(&old.baseline));
    let has_it = old.failures.iter().chain(&old.failure).any(|it| is_same(found, &it.clone().thrown()));
    match old.verdict {
        _ if has_it && (old.kind == found.kind || old.kind.is_none()) => {
            Ok((chance >= WORSENING_CHANCE).then_some(Toleration::OnBase))
        }
        Verdict::Broken => {
            let failure = old.failure.map(|it| shorten(it.thrown().first_line(), 160)).unwrap_or_default();
            Err(Error::new(format!("it fails there in another way: {failure}")))
        }
        _ if found.kind.is_none() && chance >= ALPHA => Ok(Some(Toleration::TooRare)),
        _ => Ok(None),
    }
}

/// Whether what made the finding fail on the branch makes this test fail on the base, in the same way.
pub fn fails_alike(found: &Diagnosis, base: &mut dyn OnBase) -> Result<bool> {
    let (setting, times) = failing_setting(found);
    for _ in 0..times {
        if base.run(&setting)?.failure().is_some_and(|error| is_same(found, error)) {
            return Ok(true);
        }
    }
    Ok(false)
}

/// The branch may have moved the line.
fn is_same(found: &Diagnosis, error: &Thrown) -> bool {
    let nowhere = |error: Thrown| Thrown { position: None, ..error };
    let sought = found.failure.clone().map(|it| Sought::seen(&nowhere(it.thrown()), found.runner));
    sought.is_none_or(|it| it.compare(&nowhere(error.clone())) != Likeness::Different)
}

/// Whether it fails by itself far more often than on the base, where it may only have been latent.
fn has_become_real(found: &Diagnosis, base: &mut dyn OnBase) -> Result<bool> {
    let (own, runs) = (score(&found.baseline), (2 * found.baseline.runs).clamp(8, MOST_REPLAYS));
    let is_worse = |failed| fisher(own, Score { hits: failed, misses: runs - failed }) < WORSENING_CHANCE;
    let mut failed = 0;
    for _ in 0..runs {
        if !is_worse(failed) {
            break;
        }
        failed += u32::from(base.run(&Setting::in_order(Order::Declared))? != Status::Passed);
    }
    Ok(is_worse(failed))
}

/// With how many runs it takes to fail again.
fn failing_setting(found: &Diagnosis) -> (Setting, u32) {
    let (setting, failed, runs) = match (&found.witness, &found.reproduction) {
        (Some(it), _) => (it.failing.setting.clone(), it.failing.failed, it.failing.runs),
        (_, Some(it)) => (it.setting.clone(), it.failed, it.runs),
        _ => (Setting::in_order(Order::Declared), found.baseline.failed, found.baseline.runs),
    };
    (setting, runs_to_see(failed, runs).min(MOST_REPLAYS))
}

fn score(tally: &Tally) -> Score {
    Score { hits: tally.failed, misses: tally.runs - tally.failed }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::{Failure, samples};

    struct Base {
        status: Status,
        is_latent: bool,
        diagnosis: Option<Diagnosis>,
    }

    impl OnBase for Base {
        fn run(&mut self, setting: &Setting) -> Result<Status> {
            Ok(if self.is_latent && setting.order == Order::Declared { Status::Passed } else { self.status.clone() })
        }

        fn diagnose(&mut self) -> Result<Diagnosis> {
            Ok(self.diagnosis.take().expect("the witness should have settled it"))
        }
    }

    fn judged(found: &Diagnosis, status: Status, diagnosis: Option<Diagnosis>) -> Option<Option<Toleration>> {
        toleration(found, &mut Base { status, is_latent: false, diagnosis }).ok()
    }

    fn failing(failed: usize, diagnosis: Diagnosis) -> Diagnosis {
        Diagnosis { baseline: (0..20).map(|run| run < failed).collect(), ..diagnosis }
    }

    #[test]
    fn a_witness_that_fails_on_the_base_does_not_count_though_its_line_has_moved() {
        let moved = Failure { at: Some("test/old.js:99".into()), ..samples::random().failure.unwrap() };
        assert_eq!(judged(&samples::random(), Status::Failed(moved.thrown()), None), Some(Some(Toleration::OnBase)));
    }

    #[test]
    fn a_flake_that_only_needs_another_seed_there_is_old_unless_the_branch_made_it_worse() {
        let found = failing(10, samples::random());
        let on_base = |old| judged(&found, Status::Passed, Some(old));
        assert_eq!(on_base(failing(8, samples::random())), Some(Some(Toleration::OnBase)));
        assert_eq!(on_base(failing(0, samples::random())), Some(None));
        assert_eq!(on_base(samples::not_reproduced()), Some(None));
    }

    #[test]
    fn a_latent_flake_that_the_branch_makes_real_counts() {
        let status = Status::Failed(samples::polluter().failure.unwrap().thrown());
        let mut base = Base { status, is_latent: true, diagnosis: None };
        let judged = [0, 20].map(|failed| toleration(&failing(failed, samples::polluter()), &mut base).unwrap());
        assert_eq!(judged, [Some(Toleration::OnBase), None]);
    }

    #[test]
    fn a_test_that_had_room_on_the_base_counts_with_no_search() {
        assert_eq!(judged(&samples::timeout(), Status::Passed, None), Some(None));
    }

    #[test]
    fn a_base_that_fails_in_another_way_excuses_nothing() {
        let other = Thrown::new("TypeError", "config is undefined".into());
        let broken =
            Diagnosis { verdict: Verdict::Broken, failure: Some(Failure::of(&other, 8)), ..samples::not_reproduced() };
        assert_eq!(judged(&samples::random(), Status::Failed(other), Some(broken)), None);
    }

    #[test]
    fn a_failure_with_no_cause_counts_only_if_luck_would_not_keep_it_off_the_base() {
        let old = || Some(failing(0, samples::not_reproduced()));
        let with = |failed| judged(&failing(failed, samples::environment()), Status::Passed, old());
        assert_eq!([with(1), with(10)], [Some(Some(Toleration::TooRare)), Some(None)]);
    }
}
