//! An element's attributes, and what a suite takes from those of the suites around it.

use std::borrow::Cow;

use quick_xml::events::attributes::Attributes;

use super::document::Suite;
use super::text::{shortened, unescape};
use crate::test_id::TITLE_SEPARATOR;

/// Every case copies from its suite, so a longer value would multiply the report's size.
const MAX_INHERITED_CHARS: usize = 1000;

/// The attributes that matter on any element.
#[derive(Default)]
pub struct Values<'a> {
    pub name: &'a str,
    pub classname: &'a str,
    pub file: &'a str,
    pub time: &'a str,
    pub status: &'a str,
    pub hostname: &'a str,
    pub message: &'a str,
    pub kind: &'a str,
    pub has_id: bool,
    pub has_stray_quote: bool,
}

impl<'a> Values<'a> {
    pub fn of(tag: &'a str, name_length: usize) -> Self {
        let mut values = Self::default();
        for attribute in Attributes::new(tag, name_length).with_checks(false) {
            let Ok(attribute) = attribute else {
                values.has_stray_quote = true;
                continue;
            };
            let Cow::Borrowed(value) = attribute.value else { continue };
            match attribute.key.as_ref() {
                "name" => values.name = value,
                "classname" => values.classname = value,
                "file" | "filepath" => values.file = value,
                "time" => values.time = value,
                "status" => values.status = value,
                "hostname" => values.hostname = value,
                "message" => values.message = value,
                "type" => values.kind = value,
                "id" => values.has_id = true,
                _ => {}
            }
        }
        values
    }
}

impl Suite {
    pub fn nested(&self, values: &Values) -> Self {
        let inherited = |text: &str| shortened(text, MAX_INHERITED_CHARS).to_owned();
        let name = inherited(unescape(values.name).trim());
        let separator = if self.path.is_empty() || name.is_empty() { "" } else { TITLE_SEPARATOR };
        Self {
            path: inherited(&[&self.path, separator, &name].concat()),
            file: if values.file.is_empty() { self.file.clone() } else { inherited(&unescape(values.file)) },
            hostname: inherited(&unescape(values.hostname)),
            name,
        }
    }
}
