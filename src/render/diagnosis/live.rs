//! A running diagnosis on stderr: bars that move in a terminal, plain lines anywhere else, and none for an agent.

use std::cell::{Cell, RefCell};
use std::io;
use std::time::Instant;

use console::{Style, Term, truncate_str};

use super::bar::Bar;
use super::words;
use crate::model::{Progress, count, one_line, printable};
use crate::render::{agent, github, stream};

/// The bars are cleared when this is dropped.
pub struct Live {
    state: RefCell<State>,
    /// Not indicatif, which fills its last line: the echo of Ctrl-C then wraps, and leaves a line behind.
    terminal: Option<Term>,
    drawn_lines: Cell<usize>,
    started: Cell<Instant>,
}

impl Live {
    pub fn start() -> Self {
        Self::saying("Finding the test…")
    }

    pub fn saying(first_words: &str) -> Self {
        let is_dumb = std::env::var_os("TERM").is_some_and(|name| name == "dumb");
        // Moving bars would erase the debug log.
        let can_move = !is_dumb && !agent::is_reading() && !tracing::enabled!(tracing::Level::DEBUG);
        let terminal = Some(Term::buffered_stderr()).filter(|terminal| terminal.is_term() && can_move);
        let live =
            Self { state: RefCell::default(), terminal, drawn_lines: Cell::new(0), started: Instant::now().into() };
        let _ = live.redraw(None, &[first_words.to_owned()]);
        live
    }

    pub fn show(&self, progress: Progress) {
        if agent::is_reading() {
            return;
        }
        let mut state = self.state.borrow_mut();
        let is_note = matches!(progress, Progress::Note { .. });
        // A job that has many tests goes from one to the next.
        if matches!(progress, Progress::Resolved { .. } | Progress::Sifted { .. }) && !state.bars.is_empty() {
            *state = State { tenths_sifted: state.tenths_sifted, ..State::default() };
        }
        if matches!(progress, Progress::Resolved { .. }) && state.tenths_sifted.is_some() {
            self.started.set(Instant::now());
        }
        let line = state.update(progress);
        let Some(terminal) = &self.terminal else {
            return line.iter().for_each(|line| stream::tell(&github::inert(line)));
        };
        let bars = state.bars.iter().map(|bar| bar.render(&Style::new().for_stderr(), terminal.size().1.into()));
        let status = state.status(self.started.get().elapsed().as_millis() as u32);
        let lines: Vec<_> = state.heading.iter().cloned().chain(bars).chain([status]).collect();
        let _ = self.redraw(line.as_deref().filter(|_| is_note), &lines);
    }

    /// Before anything else is printed.
    pub fn clear(&self) {
        let _ = self.redraw(None, &[]);
    }

    /// Replaces what was drawn last. `lasting` stays above it.
    fn redraw(&self, lasting: Option<&str>, lines: &[String]) -> io::Result<()> {
        let Some(terminal) = &self.terminal else { return Ok(()) };
        terminal.clear_line()?;
        terminal.clear_last_lines(self.drawn_lines.replace(lines.len()))?;
        lasting.map(|text| terminal.write_line(text)).transpose()?;
        let width = usize::from(terminal.size().1).saturating_sub(1);
        for line in lines {
            terminal.write_line(&truncate_str(line, width, "…"))?;
        }
        terminal.flush()
    }
}

impl Drop for Live {
    fn drop(&mut self) {
        self.clear();
    }
}

#[derive(Default)]
struct State {
    heading: Option<String>,
    bars: Vec<Bar>,
    estimate_ms: Option<u32>,
    activity: Option<String>,
    total_runs: u32,
    tenths_sifted: Option<u32>,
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
                self.estimate_ms = Some(total_ms);
                Some(format!("  {run_ms} ms a run, so about {} if a cause turns up early", words::duration(total_ms)))
            }
            Progress::Condition { name, runs, failed, planned } => {
                let bar = Bar { name, runs, failed, planned };
                match self.bars.iter_mut().find(|known| known.name == name) {
                    Some(known) if *known == bar => return None,
                    Some(known) => *known = bar,
                    None => self.bars.push(bar),
                }
                (runs > 0 && runs == planned).then(|| format!("  {}: {failed} of {runs} failed", name.label()))
            }
            Progress::Search { activity, total_runs } => {
                self.total_runs = total_runs;
                let activity = one_line(&activity);
                (self.activity.as_ref() != Some(&activity)).then(|| format!("  {}", self.activity.insert(activity)))
            }
            Progress::Note { text } => Some(format!("  {}", printable(&text))),
            Progress::Sifted { files, all_files, tests } => {
                let heading = format!(
                    "Scanned {files} of {}, {}",
                    count(all_files as usize, "file"),
                    count(tests as usize, "test")
                );
                let tenths = 10 * files / all_files.max(1);
                self.heading = Some(heading);
                self.heading.clone().filter(|_| self.tenths_sifted.replace(tenths) != Some(tenths))
            }
            Progress::Finding { diagnosis } => {
                Some(format!("{}: {}", words::verdict(&diagnosis), one_line(&diagnosis.test.id.name)))
            }
        }
    }

    fn status(&self, elapsed_ms: u32) -> String {
        let estimate =
            self.estimate_ms.filter(|&ms| ms > elapsed_ms).map(|ms| format!(" of about {}", words::duration(ms)));
        let search = self.activity.as_ref().map(|it| format!(" · {} · {it}", count(self.total_runs as usize, "run")));
        format!("  {}{}{}", words::duration(elapsed_ms), estimate.unwrap_or_default(), search.unwrap_or_default())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::{ConditionName, samples};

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
        assert_eq!(state.status(3200), "  3.2 s of about 14 s · 5 runs · confirming");
        assert_eq!(state.status(33_000), "  33 s · 5 runs · confirming");
    }
}
