//! Removes the parts of a failure's message that change from run to run.
//!
//! Short numbers stay: `got 500` and `got 404` are different failures.

use std::borrow::Cow;
use std::sync::LazyLock;

use regex::{Captures, Regex};

/// Raw, with the ESC dropped, and as pytest, RSpec and JSON spell it.
const COLOUR: &str = r"(?:\x1b|\#x1B|\\e|\\u001[bB]|\\x1[bB])\[[0-9;]*m|\[[0-9]{1,3}(?:;[0-9]{1,3})*m";

enum Replacement {
    Text(&'static str),
    Computed(fn(&Captures) -> String),
}
use Replacement::{Computed, Text};

/// Applied in order, so a rule never sees what an earlier one took.
const RULES: &[(&str, Replacement)] = &[
    (
        r"(?:[A-Za-z]:)?(?:[/\\]+[\w.~-]+)*?[/\\]+(?:[._]?(?i:te?mp)|var/folders)((?:[/\\]+[\w.~@+-]+)+)",
        Computed(temp_path),
    ),
    (r"(?i)[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}", Text("<id>")),
    (
        r"(?x)
          \d{4}[-/]\d\d[-/]\d\d (?: [T\x20]\d\d:\d\d (?::\d\d(?:[.,]\d+)?)? (?:Z|\x20?[+-]\d\d:?\d\d)? )?
        | \b(?:Mon|Tue|Wed|Thu|Fri|Sat|Sun),?\x20 (?:\w{3}\x20+\d\d?|\d\d?\x20\w{3}) (?:\x20\d{4})?
        | \b\d\d?/\d\d?/\d{4}\b
        | \b\d\d?:\d\d:\d\d (?:[.,]\d+)? (?:\x20[AP]M)? \b",
        Text("<time>"),
    ),
    (r"(\b\d{1,3}(?:\.\d{1,3}){3}|localhost|\[[0-9a-f:]+\]|::1?|://[\w.-]+):\d{2,5}\b", Text("$1:<port>")),
    (r"(\b(?:ECONN[A-Z]+|EADDRINUSE|ETIMEDOUT|tcp) [\w.-]*):\d{2,5}\b", Text("$1:<port>")),
    (r#"(?i)\b(port|pid|process|thread|goroutine|worker)(["']?[ :=#-]{1,3})\d+\b"#, Text("$1$2<n>")),
    (r"' \(\d+\) panicked", Text("' panicked")),
    (r"\b0x[0-9a-fA-F]{6,}\b|@[0-9a-f]{6,8}\b", Text("<address>")),
    (
        r"\b(?:\d+[hm])*\d+(?:[.,]\d+)? ?(?:ns|us|(?u:[µμ])s|ms|s|(?:nano|micro|milli)?sec(?:ond)?s?|millis)\b",
        Text("<duration>"),
    ),
    (r"\d+\.\d{5,}(?:e-?\d+)?|\b\d{9,}\b", Text("<n>")),
    (r"[A-Za-z0-9]{6,}", Computed(generated_word)),
    // Python prints a set in an order that changes with each process.
    (r"\{((?u:'[^'{},]*')(?:, (?u:'[^'{},]*'))+)\}", Computed(sorted_set)),
];

static PATTERNS: LazyLock<Vec<Regex>> = LazyLock::new(|| RULES.iter().map(|(pattern, _)| ascii(pattern)).collect());

/// ASCII classes compile and match many times faster than Unicode's.
fn ascii(pattern: &str) -> Regex {
    Regex::new(&format!("(?-u){pattern}")).expect("a valid pattern")
}

/// Text for comparing, not for showing: two messages of one failure give the same result.
pub fn mask(message: &str) -> String {
    let mut text = strip_colour(message).split_whitespace().collect::<Vec<_>>().join(" ");
    for (pattern, (_, replacement)) in PATTERNS.iter().zip(RULES) {
        let replaced = match replacement {
            Text(template) => pattern.replace_all(&text, *template),
            Computed(compute) => pattern.replace_all(&text, compute),
        };
        if let Cow::Owned(changed) = replaced {
            text = changed;
        }
    }
    text
}

/// Removes colour codes, in every form that reporters leave them.
pub fn strip_colour(text: &str) -> Cow<'_, str> {
    static PATTERN: LazyLock<Regex> = LazyLock::new(|| ascii(COLOUR));
    if !text.contains('[') {
        return Cow::Borrowed(text);
    }
    // Without its ESC, a code looks like the start of `[5ms]` or `[10m]`. Real ones come with a reset.
    let has_reset = ["[0m", "[22m", "[27m", "[39m", "[49m"].iter().any(|reset| text.contains(reset));
    PATTERN.replace_all(
        text,
        |code: &Captures| {
            if has_reset || !code[0].starts_with('[') { String::new() } else { code[0].to_owned() }
        },
    )
}

/// Keeps the name of a file inside a temporary folder: the folder is the random part.
fn temp_path(path: &Captures) -> String {
    let parts: Vec<&str> = path[1].split(['/', '\\']).filter(|part| !part.is_empty()).collect();
    let has_extension = |name: &str| {
        name.rsplit_once('.')
            .is_some_and(|(_, end)| end.len() <= 6 && end.bytes().all(|byte| byte.is_ascii_lowercase()))
    };
    match parts[..] {
        [_, .., name] if has_extension(name) => format!("<tmp>/{name}"),
        _ => "<tmp>".to_owned(),
    }
}

/// Masks hashes and random tokens, but not names such as `Uint8Array` or `sha256`.
fn generated_word(word: &Captures) -> String {
    let word = &word[0];
    let numbers = || word.split(|letter: char| !letter.is_ascii_digit()).filter(|digits| !digits.is_empty());
    let is_unpronounceable = || {
        let ends_consonants = |letter: char| !letter.is_ascii_lowercase() || "aeiouy".contains(letter);
        word.split(ends_consonants).any(|consonants| consonants.len() >= 4)
    };
    let is_generated = match numbers().count() {
        0 => false,
        // All digits, yet as long as a short hash.
        1 if word.bytes().all(|byte| byte.is_ascii_digit()) => word.len() >= 8,
        1 => {
            word.bytes().all(|byte| byte.is_ascii_hexdigit())
                || numbers().any(|digits| digits.len() >= 6)
                || (word.len() >= 8 && is_unpronounceable())
        }
        _ => true,
    };
    if is_generated { "<n>" } else { word }.to_owned()
}

fn sorted_set(set: &Captures) -> String {
    let mut members: Vec<&str> = set[1].split(", ").collect();
    members.sort_unstable();
    format!("{{{}}}", members.join(", "))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn noise_is_masked() {
        for (first, second) in [
            ("connect ECONNREFUSED 127.0.0.1:36231", "connect ECONNREFUSED 127.0.0.1:4001"),
            ("connect ECONNREFUSED ::1:36231", "connect ECONNREFUSED ::1:40001"),
            ("connect ECONNREFUSED payments:36231", "connect ECONNREFUSED payments:40001"),
            ("address already in use :::3000", "address already in use :::3001"),
            ("GET http://api.test:8123/a failed", "GET http://api.test:8124/a failed"),
            (r#"for "127.0.0.1" port 39469"#, r#"for "127.0.0.1" port 40001"#),
            ("open '/tmp/cart-y4EwAQ/cart.json'", "open '/tmp/cart-FAxXJY/cart.json'"),
            ("rmdir /tmp/tmp.FAxXJY", "rmdir /tmp/tmp.abcdef"),
            ("/tmp/pytest-of-ci/pytest-2/test_a0/x.db", "/tmp/pytest-of-ci/pytest-13/test_a0/x.db"),
            ("/private/var/folders/zz/ab_c/T/a-QwErTy/x.db", "/var/folders/k1/de_f/T/a-AsDfGh/x.db"),
            (r"C:\Users\ci\AppData\Local\Temp\a-QwErTy\x.db", r"C:\Users\ci\AppData\Local\Temp\a-AsDfGh\x.db"),
            ("<Cart object at 0x7fd3d2013790>", "<Cart object at 0x7fe988000ce0>"),
            ("was Cart@1b6d3586", "was Cart@4554617"),
            ("thread 'x' (7413) panicked", "thread 'x' (12) panicked"),
            ("goroutine 17 [running], pid 25063", "goroutine 6 [running], pid 9"),
            ("took 42.52ms, then 1m2.5s", "took 7 ms, then 850µs"),
            ("order 83cb556f-1d81-4063-a5e2-2319998c4330", "order 47FC8D2D-AAAA-4063-A5E2-2319998C4331"),
            ("at 2026-12-25T16:30:33.233Z", "at 2027-01-02 06:35:20.817266"),
            ("on Fri Dec 25 2026 16:30:33 GMT+0000", "on Sat Jan 02 2027 01:02:03 GMT+0000"),
            ("no job 1766000000000-0.83727", "no job 1766000000417-0.1290348812734"),
            ("no user_1766000000000", "no user_1766000000417"),
            ("no commit 9fceb02d", "no commit 12345678"),
            ("no session k3j5h2l9xq", "no session zzkqj5hxlw"),
            ("{'apple', 'pear', 'fig'} is not empty", "{'pear', 'fig', 'apple'} is not empty"),
            ("a\r\n  b", "a\nb"),
        ] {
            assert_eq!(mask(first), mask(second));
        }
    }

    #[test]
    fn signal_is_kept() {
        for (first, second) in [
            ("expected 200, got 500", "expected 200, got 404"),
            ("expected 1999 to be 2000", "expected 2001 to be 2000"),
            ("total 19.99", "total 19.98"),
            ("balance 100000", "balance 250000"),
            ("3 sockets open", "4 sockets open"),
            ("cart.test.js:1200:3", "cart.test.js:1300:3"),
            ("not a Uint8Array", "not a Float32Array"),
            ("unknown sha256", "unknown sha512"),
            ("open /tmp/a-y4EwAQ/cart.json", "open /tmp/a-y4EwAQ/user.json"),
            ("open /srv/templates/a", "open /srv/templates/b"),
            ("ECONNREFUSED 127.0.0.1:80", "ECONNRESET 127.0.0.1:80"),
            ("['a', 'b']", "['b', 'a']"),
        ] {
            assert_ne!(mask(first), mask(second));
        }
    }

    #[test]
    fn colour_is_removed_in_every_spelling() {
        for escape in ["\x1b", "", "#x1B", r"\e", r"\u001b"] {
            assert_eq!(strip_colour(&format!("{escape}[1;31mred{escape}[39m")), "red");
        }
        assert_eq!(strip_colour("slow [5ms]"), "slow [5ms]");
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: prop::test_runner::RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn any_draw_of_the_noise_gives_one_signature(
            port in 1024..=u16::MAX,
            folder in "[A-Za-z0-9]{6}",
            id in "[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}",
            took in 0.0..1e5,
            status in 100..600,
        ) {
            let message = format!("{id}: localhost:{port} gave {status} for /tmp/a-{folder}/b.json in {took:.2}ms");
            prop_assert_eq!(mask(&message), format!("<id>: localhost:<port> gave {status} for <tmp>/b.json in <duration>"));
        }
    }
}
