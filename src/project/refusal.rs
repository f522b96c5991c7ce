//! The error for a test that flakerad cannot run.

use crate::model::Error;
use crate::runners;

/// Where to turn with a test that flakerad cannot run.
pub fn other_runners() -> String {
    format!(
        "flakerad diagnoses {}. For other runners and languages, flakehunter reruns any suite that writes JUnit XML: \
         npx flakehunter --help",
        runners::names("and")
    )
}

/// An error that ends by saying so.
pub fn refusal(cause: String) -> Error {
    Error::new(format!("{cause} {}", other_runners()))
}
