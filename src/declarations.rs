//! Keeps the generated TypeScript declarations in step with the Rust types.
//! `UPDATE_DECLARATIONS=1 cargo test declarations` rewrites them.

use std::collections::BTreeMap;
use std::path::Path;

use ts_rs::{Config, TS, TypeVisitor};

/// The declarations of some types and of all that they refer to, by name.
#[derive(Default)]
struct Declarations(BTreeMap<String, String>);

impl TypeVisitor for Declarations {
    fn visit<T: TS + 'static + ?Sized>(&mut self) {
        let config = Config::new().with_large_int("number");
        if T::output_path().is_none() || self.0.contains_key(&T::ident(&config)) {
            return;
        }
        self.0.insert(T::ident(&config), format!("{}export {}\n", T::docs().unwrap_or_default(), T::decl(&config)));
        T::visit_dependencies(self);
    }
}

impl Declarations {
    fn with<T: TS + 'static>(mut self) -> Self {
        self.visit::<T>();
        self
    }

    /// Adds members to a union.
    fn widened(mut self, name: &str, members: &str) -> Self {
        self.0.entry(name.to_owned()).and_modify(|text| *text = text.replace(";\n", &format!(" | {members};\n")));
        self
    }

    fn assert_written_to(self, file: &str) {
        let declarations: Vec<String> = self.0.into_values().collect();
        let text = format!("// Generated from the Rust types by src/declarations.rs.\n\n{}", declarations.join("\n"));
        let expected: String = text.lines().flat_map(|line| [line.trim_end(), "\n"]).collect();
        let path = Path::new(env!("CARGO_MANIFEST_DIR")).join(file);
        if std::env::var_os("UPDATE_DECLARATIONS").is_some() {
            std::fs::write(&path, &expected).unwrap();
        }
        let written = std::fs::read_to_string(&path).unwrap_or_default().replace("\r\n", "\n");
        assert!(written == expected, "{file} is out of date: run UPDATE_DECLARATIONS=1 cargo test declarations");
    }
}

#[test]
fn the_library_types_are_current() {
    Declarations::default()
        .with::<crate::model::Diagnosis>()
        .with::<crate::model::Progress>()
        .with::<crate::model::Account>()
        .with::<crate::store::config::Config>()
        .with::<crate::hunt::Analysis>()
        .with::<crate::hunt::Run>()
        .widened("Pace", crate::model::SHORT_PACES)
        .assert_written_to("npm/lib/types.d.ts");
}

#[test]
fn the_hooks_types_are_current() {
    Declarations::default()
        .with::<crate::trial::protocol::RealmBrief>()
        .with::<crate::trial::protocol::SuiteBrief>()
        .with::<crate::process::ScriptBrief>()
        .with::<crate::process::Started>()
        .with::<crate::trial::protocol::Plan>()
        .with::<crate::trial::protocol::Record>()
        .assert_written_to("npm/hooks/protocol.d.ts");
}
