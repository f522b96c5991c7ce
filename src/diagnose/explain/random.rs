//! What to advise where a random value decides.

use crate::diagnose::evidence::Evidence;
use crate::model::CallSite;

/// A library with a generator of its own seeds it once, so mocking `Math.random` or the clock in a test comes too late.
pub fn own_seed(site: Option<&CallSite>) -> Option<&'static str> {
    Some(match site?.library.as_deref()? {
        "@faker-js/faker" | "faker" => {
            "Narrow the generated value to what the test assumes, or call faker.seed(1) in beforeEach"
        }
        "casual" | "casual-browserify" => {
            "Narrow the generated value to what the test assumes, or call casual.seed(1) in beforeEach"
        }
        "chance" => "Narrow the generated value to what the test assumes, or seed it: new Chance(1)",
        name if name == "fast-check" || name.starts_with("@fast-check/") => {
            "Narrow the arbitrary to what the test assumes, or seed it: fc.assert(property, { seed: 1 })"
        }
        _ => return None,
    })
}

pub fn advice(evidence: &Evidence, site: Option<&CallSite>) -> String {
    let habits = &evidence.subject.habits;
    let fix = match (own_seed(site), site.and_then(|site| site.library.as_deref()), site.map(|site| site.what.as_str()))
    {
        (Some(_), ..) if habits.seeds() => "That value is made before the test sets its seed: make it afterwards".to_owned(),
        (Some(fix), ..) => fix.to_owned(),
        (_, Some(name), _) => format!("Give the test a fixed value in place of the one from {name}"),
        (.., Some(what)) if what != "Math.random" => format!("Give the test a fixed value in place of {what}()"),
        _ if habits.mocks_random() => {
            "That draw gets past the test's mock: it may come as the module loads, or once the mock has run out. Pass the value in".to_owned()
        }
        _ => format!("Inject the random source, or mock it: {}", evidence.idioms().mock_random),
    };
    format!("{fix}. If the code should cope with every value, the replay shows a real bug.")
}
