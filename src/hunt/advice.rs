//! What to look at next, for each kind of flake.

use std::path::Path;

use super::analysis::{COMMAND_ID, Flake, FlakeKind};
use crate::junit::{portable, says_nothing};
use crate::model::{one_line, shell};

/// A failure is slow when it takes this long, and this many times as long as a pass.
const SLOW_MS: f64 = 500.0;
const SLOW_RATIO: f64 = 3.0;

/// The hint and then, for a JavaScript test, the command that looks for proof.
pub fn advise(flake: &Flake) -> String {
    match &flake.watch {
        Some(arguments) => format!("{}\nTo prove the cause: {}", hint(flake), shell::flakerad(arguments)),
        None => hint(flake),
    }
}

pub fn hint(flake: &Flake) -> String {
    if flake.id == COMMAND_ID {
        return "The report does not say why. Look in that run's output for an unhandled error, a file that did not \
                load, or a later step of the command."
            .to_owned();
    }
    if flake.is_broken() {
        return "It never passed here. It is broken, unless it passes alone or on a less busy machine.".to_owned();
    }
    let outside = flake.outside_test.then(|| "This is a hook or a file that failed, not a test.".to_owned());
    let sentences = [outside, Some(of_kind(flake).to_owned()), slowness(flake), company(flake)];
    sentences.into_iter().flatten().collect::<Vec<_>>().join(" ")
}

pub fn watch_arguments(id: &str, file: Option<&str>) -> Vec<String> {
    // A pattern is trimmed, and with a space in front it is not taken for a flag.
    let pattern = if id.starts_with('-') { format!(" {id}") } else { id.to_owned() };
    let mut arguments = vec!["watch".to_owned(), pattern];
    if let Some(file) = file {
        let from_here = std::env::current_dir().ok().and_then(|here| Path::new(file).strip_prefix(here).ok()?.to_str());
        // Any other absolute path may be another machine's, and `--file` takes the end of a path too.
        arguments.extend(["--file".to_owned(), portable(from_here.unwrap_or(file)).into_owned()]);
    }
    arguments
}

fn of_kind(flake: &Flake) -> &'static str {
    match flake.kind {
        FlakeKind::Race => {
            "It fails in several ways, which usually means a race. Look for work that nothing waits for, a fixed \
             sleep, or random data."
        }
        FlakeKind::SharedState => {
            "It fails the same way each time, so one thing decides it. The reports do not say which: random data, the \
             clock, timing, or something that it shares."
        }
        FlakeKind::LeakedState => {
            "It fails in one unbroken streak, which usually means state leaking between runs. Look for a file, a \
             database row or a process that a run leaves behind, or a service that was down for a while."
        }
        FlakeKind::Unknown if flake.failed == 1 => {
            "It failed only once, so there is nothing to compare. More runs may show a pattern."
        }
        FlakeKind::Unknown if flake.failures.iter().any(|failure| says_nothing(&failure.message)) => {
            "The reports do not say how it failed each time, so there is nothing to compare. Read the runner's own \
             output, with its retries off."
        }
        FlakeKind::Unknown => "There is nothing to compare. More runs may show a pattern.",
    }
}

fn company(flake: &Flake) -> Option<String> {
    let (first, others) = flake.fails_with.split_first()?;
    let others = if others.is_empty() { "" } else { " and others" };
    Some(format!("It fails in the same runs as \"{}\"{others}, so look for one cause.", one_line(first)))
}

fn slowness(flake: &Flake) -> Option<String> {
    let (slow, usual) = (flake.slowest_failure_ms?, flake.mean_pass_ms?.max(1.0));
    (slow >= SLOW_MS && slow >= usual * SLOW_RATIO).then(|| {
        format!("A failure took {slow:.0} ms and a pass about {usual:.0} ms, so it may be waiting until a timeout.")
    })
}
