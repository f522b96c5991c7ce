//! What tests in different processes can share.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use crate::model::CallSite;

/// Something outside a test's process that another test can reach too.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Resource {
    #[serde(rename = "type")]
    pub kind: ResourceKind,
    /// A port's number, a path, or a service's address or file. A path in the repository is from its root.
    pub name: String,
}

/// Open to new values.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, clap::ValueEnum)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "kebab-case")]
pub enum ResourceKind {
    Port,
    Socket,
    File,
    Folder,
    Service,
}

/// One use of a resource. The hooks call any path a file.
#[derive(Clone, Debug, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Touch {
    pub resource: Resource,
    pub act: Act,
    pub site: CallSite,
    /// Those of a request to a service, such as a table's name.
    pub words: Vec<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "kebab-case")]
pub enum Act {
    Read,
    List,
    /// Also listening on a port, and any request to a service.
    Write,
    /// Makes a folder that is new, or that may be there already.
    Add,
    /// Also closing a server.
    Delete,
}

impl Resource {
    pub fn new(kind: ResourceKind, name: &str) -> Self {
        Self { kind, name: name.to_owned() }
    }

    /// As `--meet` takes it, such as `port:3000`.
    pub fn flag(&self) -> String {
        format!("{}:{}", super::value_name(self.kind), self.name)
    }
}

impl FromStr for Resource {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let parsed =
            text.split_once(':').and_then(|(kind, name)| Some((clap::ValueEnum::from_str(kind, false).ok()?, name)));
        let error = || format!("{text} must begin with port:, socket:, file:, folder: or service:");
        parsed.map(|(kind, name)| Self::new(kind, name)).ok_or_else(error)
    }
}

impl fmt::Display for Resource {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "{} {}", super::value_name(self.kind), self.name)
    }
}
