//! Which runner wrote a suite.

use super::document::{Document, Suite, TestCase};
use crate::model::TITLE_SEPARATOR;

const SCRIPT_EXTENSIONS: [&str; 8] = ["js", "mjs", "cjs", "jsx", "ts", "mts", "cts", "tsx"];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Dialect {
    Go,
    Jvm,
    NodeTest,
    Playwright,
    Pytest,
    Rspec,
    TestNg,
    Vitest,
    Other,
}

impl Dialect {
    pub fn of(document: &Document, suite: &Suite, first: &TestCase) -> Self {
        let named_after_class = suite.name == first.classname;
        let is_go_test = || ["Test", "Example", "Fuzz"].iter().any(|prefix| first.name.starts_with(prefix));
        let last_part = first.classname.rsplit(['.', '/']).next().unwrap_or_default();
        let names_a_class = last_part.starts_with(char::is_uppercase) && !first.classname.contains(' ');
        match suite.name.as_str() {
            _ if first.classname == "test" && !named_after_class => Self::NodeTest,
            // From Node 24, the class is the outer titles joined by dots.
            _ if document.by_node
                || suite.path != suite.name && first.classname == suite.path.replace(TITLE_SEPARATOR, ".") =>
            {
                Self::NodeTest
            }
            "pytest" => Self::Pytest,
            name if name.starts_with("rspec") => Self::Rspec,
            _ if document.by_testng => Self::TestNg,
            _ if document.by_go => Self::Go,
            _ if is_script(first.classname) && document.root_has_id => Self::Playwright,
            _ if is_script(first.classname) => Self::Vitest,
            _ if named_after_class && is_go_test() && first.classname.contains('/') => Self::Go,
            _ if named_after_class && names_a_class && first.classname.contains('.') => Self::Jvm,
            _ => Self::Other,
        }
    }

    /// Whether a retry appears as another case of the same name.
    pub fn lists_attempts(self) -> bool {
        matches!(self, Self::Go | Self::Jvm | Self::Pytest | Self::TestNg)
    }
}

pub fn is_script(path: &str) -> bool {
    path.rsplit_once('.').is_some_and(|(_, extension)| SCRIPT_EXTENSIONS.contains(&extension))
}
