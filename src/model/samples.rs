//! Made-up diagnoses, for the tests of what stores and shows them.

use crate::model::*;

fn test_id(name: &str) -> TestId {
    TestId { name: name.into(), file: "test/cart.test.js".into(), occurrence: 0 }
}

/// `x` is a failed run and `.` a passed one.
fn tally(marks: &str) -> Tally {
    marks.chars().map(|mark| mark == 'x').collect()
}

fn abstention(name: &str, verdict: Verdict, marks: [&str; 4]) -> Diagnosis {
    let conditions = ConditionName::ALL.into_iter().zip(marks);
    Diagnosis {
        version: FORMAT_VERSION,
        test: Target { id: test_id(name), line: Some(12) },
        runner: Runner::Jest,
        command: "node node_modules/jest/bin/jest.js".into(),
        verdict,
        kind: None,
        latent: false,
        confidence: None,
        mode: Mode::Default,
        conditions: conditions.map(|(name, marks)| Condition { name, tally: tally(marks) }).collect(),
        baseline: tally(marks[0]),
        witness: None,
        reported: None,
        reproduction: None,
        untried: Vec::new(),
        margin: None,
        spent: None,
        failure: None,
        failures: Vec::new(),
        total_runs: 55,
        culprits: Vec::new(),
        sites: Vec::new(),
        resource: None,
        timeline: None,
        evidence: "It passed in every run.".into(),
        remediation: "Give --failure the error that you saw.".into(),
        hints: Vec::new(),
        notes: Vec::new(),
        observed: Observed::default(),
        suggestion: None,
        rules_out: None,
        replay: None,
        patch: None,
        apply: None,
        next: None,
        checks: None,
        waits: None,
        commit: None,
        started_at: "2026-03-04T05:06:07Z".parse().unwrap(),
        duration_ms: 12_300,
    }
}

fn failure(error: &str, message: &str) -> Failure {
    Failure { message: message.into(), error: error.into(), at: Some("test/cart.test.js:14".into()), count: 3 }
}

fn witness(runs: u32, failing: (Setting, &str), passing: (Setting, &str)) -> Option<Witness> {
    let half =
        |failed, (setting, text): (Setting, &str)| WitnessHalf { runs, failed, setting, description: text.into() };
    Some(Witness { failing: half(runs, failing), passing: half(0, passing) })
}

fn words(line: &str) -> Option<Vec<String>> {
    shell_words::split(line).ok()
}

pub fn random() -> Diagnosis {
    let seed = |seed| Setting { seed: Some(seed), ..Setting::default() };
    let source = ["export function pick(gifts) {", "\treturn gifts[Math.round(Math.random() * gifts.length)];", "}"];
    let frame = source.into_iter().zip(8..).map(|(text, line)| SourceLine { line, text: text.into() }).collect();
    Diagnosis {
        kind: Some(Kind::Random),
        confidence: Some(0.99922),
        witness: witness(8, (seed(7), "with seed 7"), (seed(9), "with seed 9")),
        failure: Some(failure("AssertionError", "expect(received).toBeDefined()\n\nReceived: undefined")),
        sites: vec![Site { file: "src/gifts.js".into(), line: 9, what: "Math.random()".into(), frame }],
        evidence: "It failed 8 of 8 runs with seed 7 and 0 of 8 with seed 9, with everything else held alike.".into(),
        remediation: "Fix the code if that value is valid, or mock it: jest.spyOn(Math, 'random').".into(),
        replay: words("replay 'cart › picks a gift' --file test/cart.test.js --seed 7"),
        next: words("verify 'cart › picks a gift' --file test/cart.test.js"),
        ..abstention(
            "cart › picks a gift",
            Verdict::NonDeterministicInput,
            [".x..x.x.", "........", "x..x....", ".xx...x."],
        )
    }
}

/// Latent, and found in fast mode.
pub fn polluter() -> Diagnosis {
    let culprits = vec![test_id("cart › adds a gift card").into()];
    let after = Setting { order: Order::After { tests: culprits.clone() }, ..Setting::default() };
    Diagnosis {
        kind: Some(Kind::Polluter),
        latent: true,
        confidence: Some(0.95714),
        mode: Mode::Fast,
        witness: witness(4, (after, "after cart › adds a gift card"), (Setting::default(), "alone")),
        failure: Some(failure("AssertionError", "expected 1 to be 0")),
        culprits,
        evidence: "It failed 4 of 4 runs after \"cart › adds a gift card\" and 0 of 4 alone.".into(),
        remediation: "Reset the state that they share in beforeEach.".into(),
        replay: words("replay 'cart › starts empty' --file test/cart.test.js --after 'cart › adds a gift card'"),
        ..abstention("cart › starts empty", Verdict::OrderDependency, ["...."; 4])
    }
}

pub fn race() -> Diagnosis {
    let late = Setting {
        pace: Some(Pace::one(DelayKind::Late, "fs.readFile@src/cart.js#1.1".into(), 100)),
        ..Setting::default()
    };
    let prompt = Setting { pace: Some(Pace::Prompt), ..Setting::default() };
    let event = |what: &str, at: &str| TimelineEvent { what: what.into(), at: Some(at.into()) };
    let (read, sleep) =
        (event("fs.readFile() completes", "src/cart.js:4"), event("setTimeout() fires", "test/cart.test.js:13"));
    let failing = vec![sleep.clone(), event("the test fails", "test/cart.test.js:14")];
    Diagnosis {
        kind: Some(Kind::Race),
        confidence: Some(0.99922),
        witness: witness(8, (late, "with fs.readFile() 100 ms late"), (prompt, "with everything on time")),
        timeline: Some(Timeline { failing, passing: vec![read, sleep] }),
        evidence: "It failed 8 of 8 runs with fs.readFile() 100 ms late, and 0 of 8 with everything on time.".into(),
        remediation: "Await that call.".into(),
        failure: Some(failure("AssertionError", "expected 0 to be 2")),
        patch: Some(
            "diff --git a/test/cart.test.js b/test/cart.test.js\n--- a/test/cart.test.js\n+++ b/test/cart.test.js\n\
             @@ -12 +12 @@\n-  cart.load();\n+  await cart.load();\n"
                .into(),
        ),
        apply: words("git apply .flakerad/fix-0a1b2c3d.patch"),
        next: words("verify 'cart › loads' --file test/cart.test.js"),
        ..abstention("cart › loads", Verdict::Timing, [".x......", "...x....", "........", ".....x.."])
    }
}

pub fn timeout() -> Diagnosis {
    let slow = Setting { pace: Some(Pace::Slowdown { factor: 60 }), ..Setting::default() };
    let part = |what: &str, at: &str, ms| SpentPart { what: what.into(), at: Some(at.into()), ms };
    let parts = vec![
        part("await import('./pdf.js');", "test/cart.test.js:12", 256),
        part("render();", "test/cart.test.js:13", 18),
    ];
    Diagnosis {
        kind: Some(Kind::Load),
        confidence: Some(0.99922),
        witness: witness(8, (slow, "running 60 times slower"), (Setting::default(), "at full speed")),
        margin: Some(Margin { unit: MarginUnit::Slowdown, passes_at: 12, fails_at: Some(19) }),
        spent: Some(Spent { limit_ms: 5000, used_ms: 277, parts }),
        evidence: "It failed 8 of 8 runs running 60 times slower, and 0 of 8 at full speed.".into(),
        remediation: "Import that module at the top of the file.".into(),
        ..abstention("cart › prints", Verdict::Timing, ["..", "..", "..", ".."])
    }
}

pub fn environment() -> Diagnosis {
    let refused = failure("Error", "connect ECONNREFUSED 127.0.0.1:5432");
    Diagnosis {
        failure: Some(refused.clone()),
        failures: vec![refused, Failure { count: 1, ..failure("TypeError", "rows is undefined") }],
        evidence: "It both passed and failed with every input held.".into(),
        remediation: "Look outside the process.".into(),
        hints: vec!["It connected to 127.0.0.1:5432.".into(), "It wrote tmp/cart.lock.".into()],
        notes: vec!["The tests changed tmp/cart.lock.".into()],
        observed: Observed { connections: vec!["127.0.0.1:5432".into()], ..Observed::default() },
        ..abstention("cart › saves", Verdict::EnvironmentDependent, ["x.x.x.x.", ".x.x.x.x", "x.x.x.x.", "x.x"])
    }
}

pub fn not_reproduced() -> Diagnosis {
    let clean = "........";
    Diagnosis {
        rules_out: Some(0.064),
        ..abstention("cart › totals", Verdict::NotReproduced, [clean, clean, clean, ""])
    }
}

pub fn out_of_time() -> Diagnosis {
    let at = Some("test/cart.test.js:14".into());
    let reported = Reported { message: "expected 0 to be 2".into(), error: None, at, class: FailureClass::Assertion };
    Diagnosis {
        failure: Some(reported.failure()),
        reported: Some(reported),
        untried: vec![Search::SlowMachine, Search::TimeZones],
        evidence: "The time ran out after 12 runs.".into(),
        remediation: "If that is a sleep, wait for the result instead.".into(),
        hints: vec!["It waits a fixed 50 ms, in setTimeout() at test/cart.test.js:13.".into()],
        next: words("watch 'cart › syncs' --file test/cart.test.js --max-time 3m --failure 'expected 0 to be 2'"),
        ..abstention("cart › syncs", Verdict::Inconclusive, ["...", ".", ".", ".."])
    }
}
