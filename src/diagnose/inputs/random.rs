//! The seed.

use crate::diagnose::{Experiment, Seen};
use crate::model::{CallSite, Setting};
use crate::runners::Idioms;

/// `failing` and `passing` differ in their seed alone.
pub fn experiments(failing: &Setting, passing: &Setting) -> Vec<Experiment> {
    // A replay with no instant in it still works next year.
    let [bare, bare_passing] =
        [failing, passing].map(|it| Setting { clock: None, zone: None, reads: None, ..it.clone() });
    let timeless =
        failing.clock.map(|_| Experiment::when(&bare, Seen::Failed, 1, [Experiment::confirm(&bare, &bare_passing)]));
    timeless.into_iter().chain([Experiment::confirm(failing, passing)]).collect()
}

pub fn describe(half: &Setting) -> String {
    format!("with seed {}", half.seed.unwrap_or_default())
}

pub fn advice(idioms: &Idioms, site: Option<&CallSite>) -> String {
    let library = site.and_then(|site| site.library.as_deref());
    let fix = match (library, site.map(|site| site.what.as_str())) {
        (Some(name), _) if name.contains("faker") => {
            "Narrow the generated value to what the test assumes, or call faker.seed(1) in beforeEach".to_owned()
        }
        (Some("chance"), _) => {
            "Narrow the generated value to what the test assumes, or seed it: new Chance(1)".to_owned()
        }
        (Some(name), _) => format!("Give the test a fixed value in place of the one from {name}"),
        (None, Some(what)) if what != "Math.random" => format!("Give the test a fixed value in place of {what}()"),
        _ => format!("Inject the random source, or mock it: {}", idioms.mock_random),
    };
    format!("{fix}. If the code should cope with every value, the replay shows a real bug.")
}
