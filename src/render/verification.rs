//! The result of `verify` in a terminal: the conclusion first, then what it rests on.

use super::diagnosis::{brief, facts, terminal, words};
use super::viewport::Viewport;
use super::{agent, replay};
use crate::model::{Conclusion, Fix, FixKind, Margin, Verification, labelled, printable, shell, wrap};

/// `again` is the command that gave it.
pub fn render(verification: &Verification, again: &str, viewport: Viewport) -> String {
    let style = match (verification.conclusion, verification.fix.as_ref().map(|it| it.kind)) {
        (Conclusion::StillFails | Conclusion::Weakened, _) => viewport.style().red(),
        (Conclusion::Passes, Some(kind)) if kind != FixKind::LimitRaised => viewport.style().green(),
        _ => viewport.style().yellow(),
    };
    let columns = if viewport.is_brief { usize::MAX } else { viewport.columns };
    let headline = style.bold().apply_to(wrap(&conclusion(verification), columns).join("\n")).to_string();
    let mut rows = Vec::from_iter(verification.fix.iter().flat_map(measures));
    let searched = verification.diagnosis.as_ref().filter(|it| it.seen_failure().is_none());
    rows.extend(searched.map(|it| ("Search", format!("{} That took {}.", printable(&it.evidence), words::effort(it)))));
    rows.extend(searched.and_then(|it| it.rules_out).map(|rate| ("Rate", facts::rules_out(rate))));
    let notes = verification.notes.iter().chain(searched.into_iter().flat_map(|it| &it.notes));
    rows.extend(notes.map(|note| ("Note", printable(note))));
    let rows = Vec::from_iter(rows.iter().flat_map(|(label, text)| labelled(&format!("{label:11}"), text, columns)));
    let failed = verification.replay.iter().filter(|it| it.failure.is_some()).map(|it| replay::render(it, viewport));
    let found = verification.diagnosis.iter().filter(|it| it.seen_failure().is_some());
    let found = found.map(|it| if viewport.is_brief { brief::answer(it) } else { terminal::render(it, viewport) });
    let next = viewport.is_brief.then(|| agent::next(&next_step(verification, again)));
    let blocks = [headline, rows.join("\n")].into_iter().chain(failed).chain(found).chain(next);
    Vec::from_iter(blocks.filter(|it| !it.is_empty())).join(if viewport.is_brief { "\n" } else { "\n\n" })
}

fn conclusion(Verification { conclusion, fix, replay, .. }: &Verification) -> String {
    let has_more_room = |Fix { margin_before, margin_after, .. }: &Fix| {
        margin_before
            .zip(*margin_after)
            .is_some_and(|(old, new)| old.fails_at.is_some_and(|it| it > old.passes_at && new.passes_at >= it))
    };
    let is_replay_failing = replay.as_ref().is_some_and(|it| it.failure.is_some());
    let text = match (conclusion, fix.as_ref().map(|it| it.kind)) {
        (_, Some(FixKind::Skipped)) => "Not fixed: the test is skipped, or ends before it checks anything.",
        (_, Some(FixKind::Emptied)) => "Not fixed: the test no longer checks what it did. Put its assertions back.",
        (_, Some(FixKind::Retried)) => {
            "Not fixed: the test now repeats its check until it passes, which only hides the failure."
        }
        (_, Some(FixKind::LongerSleep)) => {
            "Not fixed: the sleep is longer, but the race is still there, and a longer delay brings the failure back. Wait \
             for the result itself."
        }
        (Conclusion::StillFails, Some(FixKind::None)) if fix.as_ref().is_some_and(has_more_room) => {
            "Not fixed: the test has more room than before, but the replay still makes it fail."
        }
        (Conclusion::StillFails, _) if replay.is_some() && !is_replay_failing => {
            "Not fixed: the old replay passes, but a fresh search still made the test fail."
        }
        (Conclusion::StillFails | Conclusion::Weakened, _) => "Not fixed: it still fails.",
        (Conclusion::Unfinished, Some(_)) => "Not verified: the old replay passes, but that alone does not show a fix.",
        (Conclusion::Unfinished, None) => "Not verified: the search did not finish.",
        (_, Some(FixKind::RaceGone)) => {
            "Verified: the race is gone. The old replay passes, and a fresh search found no other flake."
        }
        (_, Some(FixKind::Cheaper)) => {
            "Verified: the test is faster. The old replay passes, and a fresh search found no other flake."
        }
        (_, Some(FixKind::LimitRaised)) => {
            "Verified, by a higher limit: the old replay passes, but the test would still fail under its old limit."
        }
        (_, Some(_)) => "Verified: the old replay passes, and a fresh search found no other flake.",
        (_, None) if replay.is_some() => {
            "No witness: what reproduced the failure now passes, but with no proved cause that does not show a fix."
        }
        (_, None) => "No witness: there is no failure to replay, so this does not show that it is fixed.",
    };
    text.to_owned()
}

fn measures(fix: &Fix) -> Vec<(&'static str, String)> {
    // A test that needed some slowness has no margin of that kind once it is fixed.
    let needed_time = |it: Margin| it.fails_at.is_some_and(|fails_at| fails_at < it.passes_at);
    let is_other_unit = |it: Margin| fix.margin_after.is_some_and(|after| after.unit != it.unit);
    let is_cured =
        fix.kind != FixKind::None && fix.margin_before.is_some_and(|it| needed_time(it) || is_other_unit(it));
    let lead = if is_cured { "It no longer fails that way. " } else { "" };
    let margins = fix.margin_after.into_iter().flat_map(|after| {
        let gives_up = fix.kind == FixKind::RaceGone && !is_cured && after.fails_at.is_some();
        let end = if gives_up { " Even a test that waits properly gives up in the end." } else { "" };
        let before = fix.margin_before.map(|it| ("Before", facts::margin(it)));
        before.into_iter().chain([("After", format!("{lead}{}{end}", facts::margin(after)))])
    });
    let time = fix
        .used_ms_before
        .zip(fix.used_ms_after)
        .map(|(old, new)| ("Time", format!("It used {old} ms, and now uses {new} ms.")));
    margins.chain(time).collect()
}

fn next_step(verification: &Verification, again: &str) -> String {
    let fresh = verification.diagnosis.as_ref();
    match verification.conclusion {
        Conclusion::Passes => "run the project's tests as usual, and report the lines above.".to_owned(),
        Conclusion::Unfinished if fresh.is_some_and(|it| it.next.is_some()) => {
            format!("with a longer --max-time, run {again}")
        }
        Conclusion::Unfinished => fresh.map_or(again.to_owned(), |it| shell::flakerad(["watch", &it.test.id.name])),
        _ => format!("change the fix, then run {again}"),
    }
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;
    use crate::model::{MarginUnit, Replay, samples};

    fn of(conclusion: Conclusion, kind: FixKind, passes_at: u32) -> Verification {
        let (old, has_failed) = (samples::timeout(), conclusion == Conclusion::StillFails);
        let margin_after = Some(Margin { unit: MarginUnit::Slowdown, passes_at, fails_at: Some(passes_at * 2) });
        let fix = Fix { margin_after, used_ms_before: Some(277), used_ms_after: Some(21), ..Fix::of(kind, old.margin) };
        let failure = samples::random().failure.filter(|_| has_failed);
        let replay =
            Some(Replay { version: 1, test: old.test, setting: Default::default(), failure, notes: Vec::new() });
        let diagnosis = (!has_failed).then(samples::not_reproduced);
        Verification { conclusion, witnessed: true, replay, fix: Some(fix), diagnosis, ..Default::default() }
    }

    #[test]
    fn a_test_that_needed_time_is_said_to_need_none() {
        let mut fix = of(Conclusion::Passes, FixKind::Other, 50).fix.unwrap();
        fix.margin_before = Some(Margin { unit: MarginUnit::Ms, passes_at: 1, fails_at: Some(0) });
        let rows = measures(&fix);
        assert!(rows[0].1.contains("a millisecond apart") && rows[1].1.starts_with("It no longer fails that way."));
    }

    #[test]
    fn the_conclusion_leads_and_has_the_margin_before_and_after() {
        let viewport = Viewport { columns: 80, colour: false, is_brief: false };
        let both = [of(Conclusion::Passes, FixKind::Cheaper, 120), of(Conclusion::StillFails, FixKind::None, 25)];
        let shown = [viewport, Viewport { is_brief: true, ..viewport }]
            .map(|it| both.each_ref().map(|result| render(result, "npx flakerad verify a", it)));
        insta::assert_snapshot!(shown.concat().join("\n\n---\n\n"));
    }
}
