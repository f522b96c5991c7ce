//! What is learnt lasts for the process, so each test has values of its own.

use serde_json::json;

use super::*;

#[test]
fn a_variables_value_is_masked_in_every_form_and_when_cut_short() {
    learn([
        ("SHOP_TOKEN", "Zq7/Lm2+Vb9\"Tz4made0up"),
        ("SHOP_URL", "postgres://app:Wd83kd0a@db/x"),
        ("SHOP_PASS", "open sesame"),
    ]);
    learn_file("# a comment\r\nexport MAIL_API_KEY='Rt5yU8iO2p'\r\nMAIL_HOST=mail2024x9.test");
    for (text, masked) in [
        ("denied for open sesame", "denied for [masked:SHOP_PASS]"),
        ("GET /Zq7%2FLm2%2BVb9%22Tz4made0up failed", "GET /[masked:SHOP_TOKEN] failed"),
        (r#"{"a":"Zq7/Lm2+Vb9\"Tz4made0up"}"#, r#"{"a":"[masked:SHOP_TOKEN]"}"#),
        ("expected 'Zq7/Lm2+Vb9\"Tz4…' to be 1", "expected '[masked:SHOP_TOKEN]…' to be 1"),
        ("Wd83kd0a was refused", "[masked:SHOP_URL_PASSWORD] was refused"),
        ("Rt5yU8iO2p at mail2024x9.test", "[masked:MAIL_API_KEY] at mail2024x9.test"),
    ] {
        assert_eq!(mask_message(text), masked);
        assert_eq!(mask_message(masked), masked);
    }
}

#[test]
fn a_credential_that_no_variable_has_is_masked_by_its_shape() {
    for (text, masked) in [
        ("postgres://shop:p@ss@db:5432/x", "postgres://shop:[masked]@db:5432/x"),
        ("GET /a?key=Hj4kL9mN2b&n=1 failed", "GET /a?key=[masked]&n=1 failed"),
        ("Authorization: Bearer Hj4kL9mN2b", "Authorization: Bearer [masked]"),
        (r#"{"password": "two words", "n": 1}"#, r#"{"password": "[masked]", "n": 1}"#),
        ("psql --password hunter --quiet", "psql --password [masked] --quiet"),
        ("export NPM_TOKEN=Hj4kL9mN2b", "export NPM_TOKEN=[masked]"),
        ("bad ghp_a1b2c3d4e5f6g7h8i9", "bad [masked]"),
        ("-----BEGIN RSA PRIVATE KEY-----\nabc", "[masked]"),
    ] {
        assert_eq!(mask_message(text), masked);
    }
}

#[test]
fn what_names_a_cause_is_kept() {
    learn([
        ("PWD", "/srv/app"),
        ("HAS_TOKEN", "true"),
        ("DB_PASSWORD", "postgres"),
        ("GIT_AUTHOR_NAME", "cart.json"),
        ("AUTH_URL", "127.0.0.1:5432"),
    ]);
    for text in [
        "connect ECONNREFUSED 127.0.0.1:5432",
        "ENOENT: no such file or directory, open '/srv/app/postgres/cart.json'",
        "ERR_WORKER_OUT_OF_MEMORY: expected true",
        "duplicate key value violates unique constraint",
    ] {
        assert_eq!([mask_message(text), mask_strictly(text)], [text; 2]);
    }
    for text in [
        "const password = readPassword();",
        "expected { key: 'name', token: 3 }",
        "npm_lifecycle_event_name is basic configuration",
    ] {
        assert_eq!(mask_message(text), text);
    }
}

#[test]
fn a_typed_command_can_be_filled_in_again() {
    let typed = [
        "replay",
        "parses token=Gh5jK8lZ",
        "--before-each-run",
        "RESET_PASSWORD='a b' reset --api-key Xc3vB6nM9q",
        "--",
        "env",
        "MODE=unit",
        "PGPASSWORD=postgres",
        "KEPT_TOKEN=$OTHER",
        "URL=db://app:Pl0oK9iJ@here",
        "--token",
        "Mn7bV4cX1z",
    ]
    .map(String::from);
    let masked = mask_replay(&typed);
    assert_eq!(
        masked[1..].join(" "),
        "parses token=Gh5jK8lZ --before-each-run RESET_PASSWORD='[masked:RESET_PASSWORD]' reset --api-key [masked:API_KEY] \
         -- env MODE=unit PGPASSWORD=postgres KEPT_TOKEN=$OTHER URL=db://app:[masked:URL_PASSWORD]@here --token [masked:TOKEN]"
    );
    assert_eq!(mask_replay(&masked), masked);
    let joined = mask_replay(&["verify", "--before-each-run=psql db://app:Yh6tG5rF@here", "t"].map(String::from));
    assert!(!joined[1].contains("Yh6tG5rF"));
    assert_eq!(reveal(&masked[9]), (typed[9].clone(), Vec::new()));
    assert_eq!(reveal("A=[masked:NOT_SET]"), ("A=[masked:NOT_SET]".to_owned(), vec!["NOT_SET".to_owned()]));
}

#[test]
fn data_keeps_its_names_and_paths_unless_they_hold_what_no_word_is() {
    learn([("TILL_SECRET", "gooseberry"), ("TILL_KEY", "Ui9oP3aS6d")]);
    let data = json!({ "file": "gooseberry.js", "name": "uses Ui9oP3aS6d", "failures": [{ "message": "gooseberry" }] });
    let masked = json!({ "file": "gooseberry.js", "name": "uses [masked:TILL_KEY]", "failures": [{ "message": "[masked:TILL_SECRET]" }] });
    assert_eq!(json(&data).unwrap(), masked);
    assert_eq!(stored_json(&data.to_string()), masked.to_string());
    assert_eq!(stored_json("{ \"name\": \"a token\" }"), "{ \"name\": \"a token\" }");
}

#[test]
fn a_failure_is_the_same_whoever_masked_it() {
    learn([("GATE_TOKEN", "Qw2eR5tY8u")]);
    let forms = ["Qw2eR5tY8u", "[masked:OTHER_NAME]", "[masked]", "***"];
    assert_eq!(forms.map(|form| comparable(&format!("refused {form}"))), ["refused [masked]"; 4]);
}

#[test]
fn text_for_a_model_loses_all_that_might_be_a_credential() {
    let cases = [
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
        assert_eq!(mask_strictly(text), masked);
    }
}

#[test]
fn a_credential_is_found_in_a_connection_string_on_any_line_and_after_a_programs_own_flag() {
    learn([
        ("YARD_DB", "Server=db;Uid=app;Pwd=Wombat77Gravy;"),
        ("YARD_REMOTE", "https://Lk4jH7gF2dS9@example.test/a.git"),
        ("YARD_URL", "postgres://app:n%40rwhal9x@db/x"),
        ("YARD_SIGNING_KEY", "first1Ab2Cd3Ef4\nsecond5Gh6Ij7Kl8"),
        ("YARD_SORT_KEY", "harvestedAt"),
    ]);
    for secret in ["Wombat77Gravy", "Lk4jH7gF2dS9", "n@rwhal9x", "second5Gh6Ij7Kl8"] {
        assert_eq!(comparable(&format!("got {secret}.")), "got [masked].");
    }
    assert_eq!(mask_message("not sorted by harvestedAt"), "not sorted by harvestedAt");
    for line in
        ["mysql -u app -pOtter1Pond db", "curl -u admin:Otter2Pond localhost", "redis-cli -a Otter3Pond flushdb"]
    {
        let masked = mask_words(&[line.to_owned()]).concat();
        assert_eq!((masked.contains("Otter"), &*reveal(&masked).0), (false, line));
    }
    assert_eq!(mask_words(&["mkdir -p tmp/out".to_owned()]), ["mkdir -p tmp/out"]);
}
