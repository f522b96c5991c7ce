//! A running diagnosis on stderr: bars that move in a terminal, and plain lines anywhere else.

use std::cell::RefCell;
use std::time::Duration;

use console::{Style, Term, truncate_str};
use indicatif::{ProgressBar, ProgressDrawTarget, ProgressStyle};

use super::bar::Bar;
use super::words;
use crate::progress::Progress;
use crate::render::text::{count, one_line, printable};
use crate::render::{github, stream};

/// The bars are cleared when this is dropped.
pub struct Live {
    state: RefCell<State>,
    terminal: Option<ProgressBar>,
}

impl Live {
    pub fn start() -> Self {
        let can_redraw = Term::stderr().is_term() && std::env::var_os("TERM").is_none_or(|name| name != "dumb");
        let terminal = can_redraw.then(|| {
            // `ProgressDrawTarget::stderr` would draw nothing under NO_COLOR.
            let target = ProgressDrawTarget::term_like_with_hz(Box::new(Term::buffered_stderr()), 20);
            let style = ProgressStyle::with_template("{prefix}{spinner} {elapsed} {wide_msg}");
            let bar = ProgressBar::with_draw_target(None, target).with_style(style.expect("a valid template"));
            bar.set_message("finding the test");
            bar.enable_steady_tick(Duration::from_millis(120));
            bar
        });
        Self { state: RefCell::default(), terminal }
    }

    pub fn show(&self, progress: Progress) {
        let mut state = self.state.borrow_mut();
        let is_note = matches!(progress, Progress::Note { .. });
        let line = state.update(progress);
        let Some(terminal) = &self.terminal else {
            return line.iter().for_each(|line| stream::tell(&github::inert(line)));
        };
        line.iter().filter(|_| is_note).for_each(|note| terminal.println(note));
        let plain = Style::new().for_stderr();
        let width = usize::from(Term::stderr().size().1).saturating_sub(1);
        let lines = state.heading.iter().cloned().chain(state.bars.iter().map(|bar| bar.render(&plain)));
        terminal.set_prefix(lines.map(|line| format!("{}\n", truncate_str(&line, width, "…"))).collect::<String>());
        terminal.set_message(state.status());
    }
}

impl Drop for Live {
    fn drop(&mut self) {
        self.terminal.iter().for_each(ProgressBar::finish_and_clear);
    }
}

#[derive(Default)]
struct State {
    heading: Option<String>,
    bars: Vec<Bar>,
    estimate: Option<String>,
    activity: Option<String>,
    total_runs: u32,
}

impl State {
    /// Returns the plain line for this step, if it deserves one.
    fn update(&mut self, progress: Progress) -> Option<String> {
        match progress {
            Progress::Resolved { test, command } => {
                let heading = format!("Diagnosing {} ({})", one_line(&test.id.name), words::place(&test));
                Some(format!("{}\n  with {}", self.heading.insert(heading), one_line(&command)))
            }
            Progress::Estimate { run_ms, total_ms } => {
                let total = self.estimate.insert(words::duration(total_ms));
                Some(format!("  {run_ms} ms a run, so about {total} in all"))
            }
            Progress::Condition { name, runs, failed, planned } => {
                let bar = Bar { name, runs, failed, planned };
                match self.bars.iter_mut().find(|known| known.name == name) {
                    Some(known) if *known == bar => return None,
                    Some(known) => *known = bar,
                    None => self.bars.push(bar),
                }
                (runs > 0 && runs == planned)
                    .then(|| format!("  {}: {runs}/{planned} runs, {failed} failed", name.label()))
            }
            Progress::Search { activity, total_runs } => {
                self.total_runs = total_runs;
                let activity = one_line(&activity);
                (self.activity.as_ref() != Some(&activity)).then(|| format!("  {}", self.activity.insert(activity)))
            }
            Progress::Note { text } => Some(format!("  {}", printable(&text))),
        }
    }

    fn status(&self) -> String {
        let estimate = self.estimate.as_ref().map(|total| format!("of about {total} ")).unwrap_or_default();
        match &self.activity {
            Some(activity) => format!("{estimate}· {} · {activity}", count(self.total_runs as usize, "run")),
            None => format!("{estimate}· screening"),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::diagnosis::ConditionName;
    use crate::samples;

    #[test]
    fn plain_lines_mark_milestones_not_runs() {
        let condition =
            |runs| Progress::Condition { name: ConditionName::Baseline, runs, failed: runs / 2, planned: 2 };
        let search = |activity: &str, total_runs| Progress::Search { activity: activity.into(), total_runs };
        let steps = [
            Progress::Resolved { test: samples::random().test, command: "node --test".into() },
            condition(0),
            condition(1),
            Progress::Estimate { run_ms: 200, total_ms: 14_000 },
            condition(2),
            search("trying seeds", 3),
            search("trying seeds", 4),
            search("confirming", 5),
        ];
        let mut state = State::default();
        let lines: Vec<_> = steps.into_iter().filter_map(|step| state.update(step)).collect();
        insta::assert_snapshot!(lines.join("\n"));
        assert_eq!(state.status(), "of about 14 s · 5 runs · confirming");
    }
}
