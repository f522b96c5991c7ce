use std::time::Duration;

use super::Likeness::{self, Different, Near, Same};
use super::Sought;
use crate::model::{FailureClass, Position, Runner, TestId, Thrown};

fn read(text: &str) -> Sought {
    let test = TestId { name: "cart › pays".into(), file: "test/cart.test.js".into(), occurrence: 0 };
    Sought::read(text, text, &test, Runner::Vitest)
}

fn likeness(text: &str, name: &str, message: &str, line: u32) -> Likeness {
    let position = Some(Position { file: "test/cart.test.js".into(), line });
    read(text).compare(&Thrown { position, ..Thrown::new(name, message.into()) })
}

#[test]
fn a_runners_text_is_taken_apart() {
    let text = "FAIL cart\n  ● cart › pays\n\n\x1b[31mTypeError: cart is null\x1b[39m\n  at pay (/ci/shop/test/cart.test.js:7:2)";
    let reported = read(text).reported();
    assert_eq!((reported.error.as_deref(), &*reported.message), (Some("TypeError"), "cart is null"));
    assert_eq!((reported.at.as_deref(), reported.class), (Some("test/cart.test.js:7"), FailureClass::Error));
}

#[test]
fn each_class_is_known_in_a_runners_words_and_in_a_persons() {
    use FailureClass::*;
    for (text, class) in [
        ("AssertionError [ERR_ASSERTION]: 1 !== 2", Assertion),
        ("expect(received).toBe(expected)\n\nExpected: 1", Assertion),
        ("Expected [ 'Test timed out in 10ms' ] to be empty", Assertion),
        ("Error: Test timed out in 5000ms.", Timeout),
        ("it timed out on CI again", Timeout),
        ("Error: the request timed out", Error),
        ("Error: Timed out after 3000ms\n    at get (src/client.js:4:2)", Error),
        ("TestingLibraryElementError: Unable to find role=\"switch\"", Poll),
        ("The total never came, and the wait ran out.", Poll),
        ("Worker exited unexpectedly", Crash),
    ] {
        assert_eq!(read(text).class, class, "{text}");
    }
}

#[test]
fn the_same_place_is_the_same_failure_unless_the_type_says_otherwise() {
    for text in ["Error: it skipped a step\n  at test/cart.test.js:7:3", "cart.test.js:7\nIt skipped a step."] {
        assert_eq!(likeness(text, "Error", "no frame has packing", 7), Near);
        assert_eq!(likeness(text, "Error", "it skipped a step", 7), Same);
        assert_eq!(likeness(text, "Error", "no frame has packing", 8), Different);
    }
    assert_eq!(likeness("Error: no total\n at test/cart.test.js:7:3", "TypeError", "cart is null", 7), Different);
    assert_eq!(likeness("expected 1 to be 2\n at test/cart.test.js:7:3", "TypeError", "cart is null", 7), Different);
}

#[test]
fn a_wait_may_be_named_by_any_of_its_lines() {
    let text = "test/cart.test.js:9\nThe total never came.";
    let at = |line| likeness(text, "TestingLibraryElementError", "Unable to find an element", line);
    assert_eq!([at(7), at(2)], [Near, Different]);
}

#[test]
fn with_no_place_the_shape_counts_and_the_values_do_not() {
    let strict = |values: &str| format!("Expected values to be strictly equal:\n\n{values}\n");
    let given = format!("AssertionError [ERR_ASSERTION]: {}", strict("2 !== 3"));
    assert_eq!(likeness(&given, "AssertionError", &strict("0 !== 3"), 7), Same);
    assert_eq!(likeness(&given, "AssertionError", &strict("false !== true"), 7), Different);
    let shortened = "AssertionError: expected <button data-test=\"pay\" …> to be null";
    assert_eq!(
        likeness(shortened, "AssertionError", "expected <button …(3)>…</button> to be null // Object.is equality", 7),
        Same
    );
    assert_eq!(likeness("Error: got 500", "Error", "got 404", 7), Near);
    assert_eq!(likeness("Error: got 500", "Error", "the cart is empty", 7), Different);
}

#[test]
fn a_message_may_be_shortened_or_retold() {
    let real = "the receipt for order 17 has no footer line";
    assert_eq!(likeness("has no footer", "Error", real, 7), Same);
    assert_eq!(likeness("footers missing from receipts", "Error", real, 7), Near);
    assert_eq!(likeness("the order was charged twice", "Error", real, 7), Different);
}

#[test]
fn the_runners_timeout_is_only_like_itself() {
    let timeout = "Test timed out in 5000ms.\nIf this is a long-running test, pass a timeout value.";
    assert_eq!(likeness("timed out after 5 s", "Error", timeout, 1), Same);
    assert_eq!(likeness("Error: the request timed out", "Error", timeout, 1), Different);
    assert_eq!(likeness("Error: no total\n at test/cart.test.js:1:1", "Error", timeout, 1), Different);
    assert_eq!(read("Test timed out in 5000ms.").limit(), Some(Duration::from_secs(5)));
}

#[test]
fn a_log_gives_clues() {
    let sought = read("Running tests with seed \"7\"\n × cart > other 3ms\n × cart > pays 1200ms\nError: no");
    assert_eq!((sought.was_shuffled, sought.took), (true, Some(Duration::from_millis(1200))));
    assert!(!read("Property failed after 3 tests\n{ seed: 12, path: \"1\" }").was_shuffled);
}
