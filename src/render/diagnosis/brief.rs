//! A finished diagnosis for a coding agent: the answer alone, unwrapped, ending in the next command.

use super::facts::{self, Fact};
use super::words;
use crate::model::{Diagnosis, one_line, printable};
use crate::render::agent;

pub fn render(diagnosis: &Diagnosis) -> String {
    format!("{}\n{}", answer(diagnosis), agent::next(&next(diagnosis)))
}

pub fn next(diagnosis: &Diagnosis) -> String {
    match (words::apply(diagnosis), words::next(diagnosis)) {
        (Some(apply), Some(verify)) => format!("{apply} && {verify}"),
        (_, Some(verify)) if diagnosis.failing_setting().is_some() => format!("make the change, then run {verify}"),
        (_, Some(command)) => command,
        _ if diagnosis.seen_failure().is_some() => "follow the advice above, then run the same command again.".into(),
        _ if diagnosis.reported.is_some() => "run the same command on the machine where the test fails.".into(),
        _ => "run the same command with --failure <the log of a run that failed>".into(),
    }
}

pub fn answer(diagnosis: &Diagnosis) -> String {
    let test = &diagnosis.test;
    let mut lines =
        vec![format!("{}: {} ({})", words::verdict(diagnosis), one_line(&test.id.name), words::place(test))];
    let useful =
        facts::evidence(diagnosis).into_iter().filter(|it| matches!(it.label, "Margin" | "Time" | "Hint" | "Untried"));
    let all = facts::answer(diagnosis).into_iter().chain(useful);
    lines.extend(all.map(|Fact { label, text }| format!("{label}: {}", text.replace('\n', "\n  "))));
    lines.extend(diagnosis.sites.iter().skip(1).map(|site| format!("Also: {}", words::site(site))));
    lines.extend(diagnosis.notes.iter().map(|note| format!("Note: {}", printable(note))));
    lines.extend(words::replay(diagnosis).map(|command| format!("Replay: {command}")));
    lines.extend(words::diff(diagnosis).map(|diff| format!("{}\n{diff}", words::TRIED_DIFF)));
    lines.join("\n")
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;
    use crate::model::samples;

    #[test]
    fn it_has_the_answer_and_ends_with_the_next_command() {
        insta::assert_snapshot!(
            [samples::race(), samples::random(), samples::out_of_time()].each_ref().map(render).join("\n\n")
        );
    }
}
