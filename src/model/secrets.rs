//! Masks what may be a credential, before text goes to a model or a log.

use std::cmp::Reverse;
use std::sync::LazyLock;

use regex::{Captures, Regex};

use crate::model::regex;

const MASK: &str = "[masked]";
const SECRET_NAME: &str = "key|token|secret|passw|passphrase|pwd|credential|auth|cookie|session|signature|dsn";
/// Shorter values, such as `true` or `1`, would mask ordinary words.
const SHORTEST_VALUE: usize = 6;

/// What each one captures as `keep` or `end` stays, and the rest of its match is masked.
static SHAPES: LazyLock<[Regex; 9]> = LazyLock::new(|| {
    [
        r"(?s)-----BEGIN [A-Z ]+-----.*?(?:-----END [A-Z ]+-----|$)",
        r"(?<keep>://)[^/\s]+(?<end>@)",
        r#"(?<keep>[?&][\w.\[\]-]+=)[^&\s"']+"#,
        r#"(?i)(?<keep>(?:authorization|cookie)\\?["']?\s*[:=]\s*)[^\n]+"#,
        r"(?i)(?<keep>\b(?:bearer|basic) )[\w.~+/=-]{8,}",
        &format!(
            r#"(?i)(?<keep>(?:{SECRET_NAME})[\w-]*\\?["']?\s*(?:=>|[:=])\s*)(?:\\?"[^"\n]*"|'[^'\n]*'|[^\s,;&]+)"#
        ),
        &format!(r"(?i)(?<keep>--[\w-]*(?:{SECRET_NAME})[\w-]* )\S+"),
        r"\b(?:[sprw]k[-_]|gh[pousr]_|github_pat_|glpat-|npm_|xox[a-z]-|hf_|AKIA|ASIA|AIza|eyJ)[\w.-]{12,}",
        r"[\w.+-]+(?<end>@[a-zA-Z][\w-]*\.[a-zA-Z]{2,})",
    ]
    .map(regex)
});

static LONG_WORD: LazyLock<Regex> = LazyLock::new(|| regex(r"[A-Za-z0-9+_=-]{20,}"));

pub struct Secrets {
    /// Longest first, since one may hold another.
    values: Vec<String>,
}

impl Secrets {
    pub fn of_environment() -> Self {
        Self::of(std::env::vars_os().filter_map(|(name, value)| name.into_string().ok().zip(value.into_string().ok())))
    }

    /// Knows the values of the variables that are named like secrets.
    pub fn of(variables: impl IntoIterator<Item = (String, String)>) -> Self {
        let secrets = variables.into_iter().filter(|(name, _)| is_secret(name));
        let mut values: Vec<_> = secrets.map(|(_, value)| value.trim().to_owned()).collect();
        values.retain(|value| value.len() >= SHORTEST_VALUE);
        values.sort_by_key(|value| Reverse(value.len()));
        Self { values }
    }

    /// As `NAME=value`. A short value is masked too, if its name gives it away.
    pub fn variable(&self, name: &str, value: &str) -> String {
        format!("{name}={}", if is_secret(name) { MASK.to_owned() } else { self.mask(value) })
    }

    pub fn mask(&self, text: &str) -> String {
        let text = self.values.iter().fold(text.to_owned(), |text, value| text.replace(value, MASK));
        let replacement = format!("${{keep}}{MASK}${{end}}");
        let text = SHAPES.iter().fold(text, |text, shape| shape.replace_all(&text, &replacement).into_owned());
        let mask_if_random = |word: &Captures| {
            let is_random = word[0].chars().filter(char::is_ascii_digit).count() > 1;
            if is_random { MASK } else { &word[0] }.to_owned()
        };
        LONG_WORD.replace_all(&text, mask_if_random).into_owned()
    }
}

fn is_secret(name: &str) -> bool {
    static NAME: LazyLock<Regex> = LazyLock::new(|| regex(&format!("(?i){SECRET_NAME}|(?:^|_)(?:pass|pw)$")));
    NAME.is_match(name) && !matches!(name, "PWD" | "OLDPWD")
}

#[cfg(test)]
mod tests {
    use super::*;

    fn mask(text: &str) -> String {
        let variables = [("DB_PASS", "open sesame"), ("PWD", "/srv/app"), ("HAS_TOKEN", "true")];
        Secrets::of(variables.map(|(name, value)| (name.into(), value.into()))).mask(text)
    }

    #[test]
    fn credentials_are_masked_and_their_surroundings_kept() {
        let cases = [
            ("denied for open sesame", "denied for [masked]"),
            ("postgres://shop:p@ss@db:5432/x", "postgres://[masked]@db:5432/x"),
            ("GET /a?code=abc&n=1 failed", "GET /a?code=[masked]&n=[masked] failed"),
            ("Cookie: a=1; b=2\nnext", "Cookie: [masked]\nnext"),
            ("sent Bearer abc.def.ghi", "sent Bearer [masked]"),
            (r#"{"password": "two words", "n": 1}"#, r#"{"password": [masked], "n": 1}"#),
            (r#"{\"apiKey\":\"abc\"}"#, r#"{\"apiKey\":[masked]}"#),
            ("psql --password hunter --quiet", "psql --password [masked] --quiet"),
            ("bad sk-abcdefghijklmnop", "bad [masked]"),
            ("-----BEGIN PRIVATE KEY-----\nabc", "[masked]"),
            ("no user ann@example.com", "no user [masked]@example.com"),
            ("id 0123456789abcdef0123456789abcdef", "id [masked]"),
        ];
        for (text, masked) in cases {
            assert_eq!(mask(text), masked);
        }
    }

    #[test]
    fn what_names_a_cause_is_kept() {
        for text in [
            "connect ECONNREFUSED 127.0.0.1:5432",
            "ENOENT: no such file or directory, open '/srv/app/tmp/cart.json'",
            "ERR_WORKER_OUT_OF_MEMORY: expected true",
            "duplicate key value violates unique constraint",
        ] {
            assert_eq!(mask(text), text);
        }
    }
}
