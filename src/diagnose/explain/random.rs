//! What to advise where a random value decides.

use crate::model::CallSite;
use crate::runners::Idioms;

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

pub fn advice(idioms: &Idioms, site: Option<&CallSite>) -> String {
    let fix = match (own_seed(site), site.and_then(|site| site.library.as_deref()), site.map(|site| site.what.as_str()))
    {
        (Some(fix), ..) => fix.to_owned(),
        (_, Some(name), _) => format!("Give the test a fixed value in place of the one from {name}"),
        (.., Some(what)) if what != "Math.random" => format!("Give the test a fixed value in place of {what}()"),
        _ => format!("Inject the random source, or mock it: {}", idioms.mock_random),
    };
    format!("{fix}. If the code should cope with every value, the replay shows a real bug.")
}
