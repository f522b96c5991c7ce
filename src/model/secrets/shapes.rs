//! What a secret looks like, where its value is not known.

use std::sync::LazyLock;

use regex::{Captures, Regex, regex};

use crate::model::{is_listed, regex};

pub const MASK: &str = "[masked]";
/// Everybody's password for a throwaway service. Masking it would hide nothing, and spoil paths and names.
const PLACEHOLDERS: &str = "true false null undefined none test testing secret password example changeme dummy root \
    admin postgres mysql guest development localhost";
const PREFIXED: &str =
    r"\b(?:[sprw]k[-_]|gh[pousr]_|github_pat_|glpat-|npm_|xox[a-z]-|hf_|AKIA|ASIA|AIza|eyJ)[A-Za-z0-9_.-]{16,}";
const URL_PASSWORD: &str = r#"(?<before>://[^/\s:@"']*:)(?<value>[^/\s"']+)(?<after>@)"#;
const URL_TOKEN: &str = r#"://(?<value>[^/\s:@"']+)@"#;

pub fn is_secret_name(name: &str) -> bool {
    // The shell's own.
    name != "PWD" && regex!(
        r"(?i-u)token|secret|passw|passphrase|credential|cookie|signature|webhook|authorization|(?:^|[_-])pwd$|key(?:s?$|[_-])|(?:^|[_-])(?:pass|pw|auth|salt|pat|dsn|session)(?:$|[_-])"
    )
    .is_match(name)
}

pub fn is_placeholder(value: &str) -> bool {
    value.is_empty()
        || is_listed(PLACEHOLDERS, &value.to_lowercase())
        || value.contains("[masked")
        || ["***", "…"].contains(&value)
}

/// Too odd to be a word or an identifier.
pub fn is_random(value: &str) -> bool {
    let changes = |kind: fn(&u8) -> bool| value.as_bytes().windows(2).filter(|it| kind(&it[0]) != kind(&it[1])).count();
    let has_letters = value.contains(char::is_alphabetic);
    has_letters
        && (value.len() >= 8 && changes(u8::is_ascii_digit) >= 3
            || value.len() >= 12 && changes(u8::is_ascii_digit) >= 1)
        || value.len() >= 16 && changes(u8::is_ascii_uppercase) * 2 >= value.len()
        || value.len() >= 24 && !value.contains(['-', '_', ' ', '/', '.'])
}

/// A variable that is named like a secret may only say where one is, or how long it lasts.
pub fn may_be_secret(name: &str, value: &str) -> bool {
    let is_path = value.starts_with(['/', '.']) && std::path::Path::new(value).exists();
    let is_setting = regex!(r"(?i)_(?:url|uri|host|domain|file|path|dir|name|type|ttl|mode|header|db)$").is_match(name);
    let is_number = value.bytes().all(|byte| byte.is_ascii_digit()) && !is_password(name) && value.len() < 10;
    // As in SORT_KEY=createdAt.
    let opens_something = regex!(r"(?i)api|access|private|secret|sign|crypt|licen|master|app|auth|pass|token");
    let is_field = name.to_lowercase().contains("key") && !opens_something.is_match(name) && !is_random(value);
    !is_path && !is_number && !is_field && (!is_setting || regex!("(?i)webhook").is_match(name))
}

fn is_password(name: &str) -> bool {
    regex!(r"(?i-u)(?:passw(?:or)?d|passphrase|(?:^|[_-])(?:pass|pwd?))$").is_match(name)
}

/// That of a URL or a connection string. A URL's user may be a token.
pub fn password_in(value: &str) -> Option<&str> {
    static PATTERNS: LazyLock<[Regex; 3]> =
        LazyLock::new(|| [URL_PASSWORD, r"(?i);\s*(?:pwd|password)=(?<value>[^;]+)", URL_TOKEN].map(regex));
    let found = |at: usize| Some(PATTERNS[at].captures(value)?.name("value")?.as_str());
    found(0).or(found(1)).or(found(2).filter(|user| is_random(user)))
}

/// False only where [`replace`] would change nothing. It is much quicker.
pub fn may_be_in(text: &str) -> bool {
    static PATTERN: LazyLock<Regex> = LazyLock::new(|| {
        regex(&format!(
            r"(?-u){PREFIXED}|://|(?i:token|secret|pass|pw|credential|cookie|signature|webhook|auth|key|salt|dsn|session|bearer|basic|_pat)"
        ))
    });
    PATTERN.is_match(text)
}

/// `mask` gets a name for the secret, and its value.
pub fn replace(text: &str, mask: impl Fn(&str, &str) -> String) -> String {
    replace_where(text, &mask, |name, value, is_literal| is_random(value) || is_password(name) && is_literal)
}

/// In a command, whatever is given to a secret's name is one.
pub fn replace_typed(text: &str, mask: impl Fn(&str, &str) -> String) -> String {
    let after_a_letter = regex!(
        r#"(?<before>\b(?:(?:mysql|mariadb)\w*\b[^;&|]* -p|(?:mongo\w*|sshpass)\b[^;&|]*? -p ?|redis-cli\b[^;&|]* -a |curl\b[^;&|]* (?:-u|--user) ["']?[^\s:]+:)["']?)(?<value>[^\s"'$`\[][^\s"';&|]*)"#
    );
    let text = after_a_letter.replace_all(text, |parts: &Captures| match is_placeholder(&parts["value"]) {
        true => parts[0].to_owned(),
        false => format!("{}{}", &parts["before"], mask("PASSWORD", &parts["value"])),
    });
    replace_where(&text, &mask, |name, value, is_literal| {
        is_random(value) || is_literal && may_be_secret(name, value) && (is_password(name) || value.len() > 5)
    })
}

/// `counts` gets a secret's name, its value, and whether that is surely a value rather than code or prose.
fn replace_where(text: &str, mask: &dyn Fn(&str, &str) -> String, counts: impl Fn(&str, &str, bool) -> bool) -> String {
    static SHAPES: LazyLock<[(Regex, &str); 5]> = LazyLock::new(|| {
        [
            (r"(?s)(?<value>-----BEGIN [A-Z ]*PRIVATE KEY-----.*?(?:-----END [A-Z ]+-----|$))", "PRIVATE_KEY"),
            (URL_PASSWORD, "URL_PASSWORD"),
            (URL_TOKEN, "URL_TOKEN"),
            (r"(?i)(?<before>\b(?:bearer|basic) )(?<value>[A-Za-z0-9_.~+/=-]{8,})", "BEARER_TOKEN"),
            (&*format!("(?<value>{PREFIXED})"), "API_TOKEN"),
        ]
        .map(|(pattern, name)| (regex(pattern), name))
    });
    if !may_be_in(text) {
        return text.to_owned();
    }
    let is_open = |value: &str| !is_placeholder(value) && !value.starts_with(['$', '`']);
    let with_mask = |parts: &Captures, name: &str| {
        let (whole, value) = (parts.get_match(), parts.name("value").or(parts.name("single")).or(parts.name("double")));
        let Some(value) = value else { return whole.as_str().to_owned() };
        let (before, after) =
            (&whole.as_str()[..value.start() - whole.start()], &whole.as_str()[value.end() - whole.start()..]);
        format!("{before}{}{after}", mask(name, value.as_str()))
    };
    let named = regex!(
        r#"(?i)(?<name>[a-z0-9_-]*(?:token|secret|pass|pw|credential|cookie|signature|webhook|auth|key|salt|dsn|session|_pat)[a-z0-9_-]*)(?<between>\\?["']?[ ]*(?:=>|[:=])[ ]*|[ ])(?:\\?"(?<double>[^"\n\\]*)|'(?<single>[^'\n]*)|(?<value>[^\s,;&|)"']+))"#
    );
    let text = SHAPES.iter().fold(text.to_owned(), |text, (shape, name)| {
        let is_sure = |value: &str| is_open(value) && (is_random(value) || !name.ends_with("TOKEN"));
        shape
            .replace_all(
                &text,
                |parts: &Captures| if is_sure(&parts["value"]) { with_mask(parts, name) } else { parts[0].to_owned() },
            )
            .into_owned()
    });
    let masked = named.replace_all(&text, |parts: &Captures| {
        let (name, between, quoted) =
            (&parts["name"], &parts["between"], parts.name("single").or(parts.name("double")));
        let value = quoted.or(parts.name("value")).map_or("", |it| it.as_str());
        let is_flag = between == " " && name.starts_with("--") && !value.starts_with('-');
        let is_literal = is_flag || between == "=" || between != " " && quoted.is_some();
        let is_secret = is_secret_name(name) && is_open(value) && (between != " " || is_flag) && !value.contains("://");
        if is_secret && counts(name, value, is_literal) { with_mask(parts, name) } else { parts[0].to_owned() }
    });
    masked.into_owned()
}

/// Also masks every query value, header, address and long word that might be one.
pub fn replace_anything_like(text: &str) -> String {
    const NAME: &str = "key|token|secret|passw|passphrase|pwd|credential|auth|cookie|session|signature|dsn";
    /// What each one captures as `keep` or `end` stays, and the rest of its match is masked.
    static SHAPES: LazyLock<[Regex; 9]> = LazyLock::new(|| {
        [
            r"(?s)-----BEGIN [A-Z ]+-----.*?(?:-----END [A-Z ]+-----|$)",
            r"(?<keep>://)[^/\s]+(?<end>@)",
            r#"(?<keep>[?&][\w.\[\]-]+=)[^&\s"']+"#,
            r#"(?i)(?<keep>(?:authorization|cookie)\\?["']?\s*[:=]\s*)[^\n]+"#,
            r"(?i)(?<keep>\b(?:bearer|basic) )[\w.~+/=-]{8,}",
            &format!(r#"(?i)(?<keep>(?:{NAME})[\w-]*\\?["']?\s*(?:=>|[:=])\s*)(?:\\?"[^"\n]*"|'[^'\n]*'|[^\s,;&]+)"#),
            &format!(r"(?i)(?<keep>--[\w-]*(?:{NAME})[\w-]* )\S+"),
            r"\b(?:[sprw]k[-_]|gh[pousr]_|github_pat_|glpat-|npm_|xox[a-z]-|hf_|AKIA|ASIA|AIza|eyJ)[\w.-]{12,}",
            r"[\w.+-]+(?<end>@[a-zA-Z][\w-]*\.[a-zA-Z]{2,})",
        ]
        .map(regex)
    });
    let replacement = format!("${{keep}}{MASK}${{end}}");
    let text = SHAPES.iter().fold(text.to_owned(), |text, shape| shape.replace_all(&text, &replacement).into_owned());
    let mask_if_random = |word: &Captures| {
        let is_random = word[0].chars().filter(char::is_ascii_digit).count() > 1;
        if is_random { MASK } else { &word[0] }.to_owned()
    };
    regex!(r"[A-Za-z0-9+_=-]{20,}").replace_all(&text, mask_if_random).into_owned()
}
