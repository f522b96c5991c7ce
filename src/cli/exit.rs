//! The exit codes.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Exit {
    Success = 0,
    /// A test failed, or a flake was found.
    Found = 1,
    /// The job could not be done.
    Fault = 2,
}
