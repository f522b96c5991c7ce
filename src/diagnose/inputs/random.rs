//! The seed.

use super::blame::deciding_sites;
use crate::diagnose::confirm::{Finding, Pair, confirm};
use crate::diagnose::lab::{Lab, Seen, Step};
use crate::diagnosis::Kind;
use crate::project::Runner;
use crate::setting::Setting;
use crate::trace::{CallSite, Source};

/// `failing` and `passing` differ in their seed alone.
pub fn prove(lab: &mut Lab, failing: &Setting, passing: &Setting) -> Step<Option<Finding>> {
    let pair =
        |failing, passing| Pair::new(failing, passing, |half| format!("with seed {}", half.seed.unwrap_or_default()));
    // A replay with no instant in it still works next year.
    let timeless = |setting: &Setting| Setting { clock: None, zone: None, reads: None, ..setting.clone() };
    let mut proof = None;
    if failing.clock.is_some() && lab.holds(&timeless(failing), Seen::Failed, 1)? {
        proof = confirm(lab, pair(timeless(failing), timeless(passing)))?;
    }
    if proof.is_none() {
        proof = confirm(lab, pair(failing.clone(), passing.clone()))?;
    }
    Ok(proof.map(|proof| {
        let sites = deciding_sites(lab, &proof.pair, Source::Random);
        let advice = advice(lab.subject.runner, sites.first());
        proof.finding(Kind::Random, sites, advice)
    }))
}

fn advice(runner: Runner, site: Option<&CallSite>) -> String {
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
        _ => {
            let mock = match runner {
                Runner::Jest => "jest.spyOn(Math, 'random').mockReturnValue(0.5)",
                Runner::Vitest => "vi.spyOn(Math, 'random').mockReturnValue(0.5)",
                Runner::Mocha => "sinon.stub(Math, 'random').returns(0.5)",
                Runner::Node => "t.mock.method(Math, 'random', () => 0.5)",
            };
            format!("Inject the random source, or mock it: {mock}")
        }
    };
    format!("{fix}. If the code should cope with every value, the replay shows a real bug.")
}
