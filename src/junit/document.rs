//! The suites and cases of a report, as written. Text stays escaped until something needs it.

#[derive(Default)]
pub struct Document<'a> {
    /// The first one holds the cases that are in no `<testsuite>`.
    pub suites: Vec<Suite>,
    pub cases: Vec<TestCase<'a>>,
    pub root_has_id: bool,
    pub by_testng: bool,
    pub by_go: bool,
    pub by_node: bool,
}

#[derive(Default)]
pub struct Suite {
    pub name: String,
    /// The names of the suites around it and its own, joined as titles.
    pub path: String,
    pub file: String,
    pub hostname: String,
}

#[derive(Default)]
pub struct TestCase<'a> {
    pub suite: usize,
    pub name: &'a str,
    pub classname: &'a str,
    pub file: &'a str,
    pub time: &'a str,
    pub status: &'a str,
    pub children: Vec<Child<'a>>,
    /// Stands for an error on the suite itself.
    pub is_suite_error: bool,
}

pub struct Child<'a> {
    pub role: Role,
    pub message: &'a str,
    pub kind: &'a str,
    pub content: &'a str,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Role {
    Failure,
    /// An attempt that failed and was retried.
    Attempt,
    Skipped,
    Stdout,
    Stderr,
}

impl Role {
    pub fn of(element: &str) -> Option<Self> {
        match element {
            "failure" | "error" => Some(Self::Failure),
            "flakyFailure" | "flakyError" | "rerunFailure" | "rerunError" => Some(Self::Attempt),
            "skipped" => Some(Self::Skipped),
            "system-out" => Some(Self::Stdout),
            "system-err" => Some(Self::Stderr),
            _ => None,
        }
    }
}

impl<'a> TestCase<'a> {
    pub fn children(&self, role: Role) -> impl Iterator<Item = &Child<'a>> {
        self.children.iter().filter(move |child| child.role == role)
    }
}
