//! Walks a report's markup. It forgives what runners get wrong, but never a report that is not whole.

use quick_xml::Reader;
use quick_xml::errors::Error as XmlError;
use quick_xml::events::Event;

use super::attributes::Values;
use super::document::{Child, Document, Role, Suite, TestCase};
use super::limits::{MAX_CASES, MAX_DEPTH, Unreadable, check_repeats};
use super::text::{CDATA_END, CDATA_START, find, shortened};

impl<'a> Document<'a> {
    pub fn read(xml: &'a str) -> Result<Self, Unreadable> {
        let xml = xml.trim_start_matches('\u{feff}');
        if xml.trim_start().is_empty() {
            return Err(Unreadable::Empty);
        }
        if xml.bytes().take(8).any(|byte| byte == 0) {
            return Err(Unreadable::Binary);
        }
        let document = Self { suites: vec![Suite::default()], ..Self::default() };
        Parser { xml, document, open: Vec::new(), has_root: false, repeated: 0 }.run()
    }
}

/// An element whose end tag is still to come, and the suite and case that its children belong to.
#[derive(Clone, Copy, Default)]
struct Open<'a> {
    name: &'a str,
    suite: usize,
    case: Option<usize>,
}

struct Parser<'a> {
    xml: &'a str,
    document: Document<'a>,
    open: Vec<Open<'a>>,
    has_root: bool,
    /// The bytes that suites have taken from those around them.
    repeated: usize,
}

impl<'a> Parser<'a> {
    fn run(mut self) -> Result<Document<'a>, Unreadable> {
        let mut position = Some(0);
        while let Some(start) = position {
            position = self.read_from(start)?;
        }
        match self.open.last() {
            Some(element) => Err(cut_off(element.name)),
            None if self.has_root => Ok(self.document),
            None => Err(Unreadable::NotXml),
        }
    }

    /// Reads to the end, or past the next element that holds free text, and then says where to go on.
    fn read_from(&mut self, start: usize) -> Result<Option<usize>, Unreadable> {
        // The reader skips a byte order mark without counting it.
        let rest = self.xml[start..].trim_start_matches('\u{feff}');
        let start = self.xml.len() - rest.len();
        let mut reader = Reader::from_str(rest);
        let config = reader.config_mut();
        (config.allow_dangling_amp, config.allow_unmatched_ends, config.check_end_names) = (true, true, false);
        loop {
            let event = reader.read_event();
            let end = start + reader.buffer_position() as usize;
            match event {
                Ok(Event::Empty(tag)) => {
                    self.element(&self.xml[end - 2 - tag.len()..end - 2], tag.name().as_ref().len(), "", end)?;
                }
                Ok(Event::Start(tag)) => {
                    let (tag, name_length) = (&self.xml[end - 1 - tag.len()..end - 1], tag.name().as_ref().len());
                    if Role::of(&tag[..name_length]).is_some() && self.has_root {
                        let (content, after) = self.free_text(&tag[..name_length], end)?;
                        self.element(tag, name_length, content, end)?;
                        return Ok(Some(after));
                    }
                    let element = self.element(tag, name_length, "", end)?;
                    self.open.push(element);
                }
                Ok(Event::End(tag)) => self.close(tag.name().as_ref(), end)?,
                Ok(Event::Comment(comment)) => {
                    self.document.by_testng |= comment.contains("org.testng");
                    self.document.by_node |= comment.starts_with(" duration_ms ");
                }
                Ok(Event::Eof) => return Ok(None),
                Ok(_) => {}
                Err(error) => return self.stop_at(&error, start + reader.error_position() as usize).map(|()| None),
            }
        }
    }

    fn stop_at(&self, error: &XmlError, position: usize) -> Result<(), Unreadable> {
        let rest = self.xml.get(position..).unwrap_or_default();
        match self.open.last() {
            Some(_) if rest.contains(&format!("</{}>", self.open[0].name)) => Err(self.malformed(position, error)),
            Some(element) => Err(cut_off(element.name)),
            None if rest.starts_with("<?xml") => Err(cut_off("?xml")),
            None if rest.starts_with("<test") => Err(cut_off("testsuite")),
            // What a runner prints before or after its report.
            None => Ok(()),
        }
    }

    fn element(
        &mut self,
        tag: &'a str,
        name_length: usize,
        content: &'a str,
        at: usize,
    ) -> Result<Open<'a>, Unreadable> {
        if self.open.len() >= MAX_DEPTH {
            return Err(Unreadable::TooDeep);
        }
        if self.document.cases.len() + self.document.suites.len() > MAX_CASES {
            return Err(Unreadable::TooMany);
        }
        let name = &tag[..name_length];
        let mut element = Open { name, ..self.open.last().copied().unwrap_or_default() };
        let values = Values::of(tag, name_length);
        if values.has_stray_quote && tag.contains("<testcase") {
            return Err(self.malformed(at - tag.len(), "an attribute has an unescaped quotation mark"));
        }
        match name {
            "testsuites" => self.document.root_has_id |= values.has_id,
            "testsuite" => {
                let suite = self.document.suites[element.suite].nested(&values);
                self.repeated += suite.path.len() + suite.file.len();
                check_repeats(self.repeated, self.xml)?;
                (element.suite, element.case) = (self.document.suites.len(), None);
                self.document.suites.push(suite);
            }
            _ if !self.has_root => return Err(Unreadable::OtherRoot(shortened(name, 60).to_owned())),
            "property" => self.document.by_go |= values.name == "go.version",
            "testcase" => {
                let Values { name, classname, file, time, status, .. } = values;
                element.case = Some(self.document.cases.len());
                let case =
                    TestCase { suite: element.suite, name, classname, file, time, status, ..TestCase::default() };
                self.document.cases.push(case);
            }
            _ => {
                if let Some(role) = Role::of(name) {
                    self.attach(element, Child { role, message: values.message, kind: values.kind, content });
                }
            }
        }
        self.has_root = true;
        Ok(element)
    }

    fn attach(&mut self, Open { suite, case, .. }: Open, child: Child<'a>) {
        match case {
            Some(case) => self.document.cases[case].children.push(child),
            None if child.role == Role::Failure => {
                self.document.cases.push(TestCase {
                    suite,
                    children: vec![child],
                    is_suite_error: true,
                    ..TestCase::default()
                });
            }
            None => {}
        }
    }

    /// Closes whatever was left open inside the element, unless that would hide a report cut off and begun again.
    fn close(&mut self, name: &str, at: usize) -> Result<(), Unreadable> {
        let Some(index) = self.open.iter().rposition(|element| element.name == name) else { return Ok(()) };
        if let Some(unclosed) = self.open[index + 1..].iter().find(|element| element.name.starts_with("testsuite")) {
            return Err(self.malformed(at, format!("<{}> is never closed", shortened(unclosed.name, 60))));
        }
        self.open.truncate(index);
        Ok(())
    }

    /// The raw content of a failure or a log, and the position after it. Runners leave `<` unescaped there, so only
    /// the element's own end tag is markup.
    fn free_text(&self, name: &str, start: usize) -> Result<(&'a str, usize), Unreadable> {
        let mut position = start;
        while let Some(offset) = find(&self.xml[position..], b'<') {
            position += offset;
            let rest = &self.xml[position..];
            if rest.starts_with(CDATA_START) {
                position += rest.find(CDATA_END).ok_or_else(|| cut_off(name))?;
            } else if let Some(end_tag) = rest.strip_prefix("</") {
                if let Some(after) = end_tag.strip_prefix(name).and_then(|tail| tail.trim_start().strip_prefix('>')) {
                    return Ok((&self.xml[start..position], self.xml.len() - after.len()));
                }
                if end_tag.starts_with("testcase>") {
                    return Err(self.malformed(start, format!("<{name}> is never closed")));
                }
            }
            position += 1;
        }
        Err(cut_off(name))
    }

    fn malformed(&self, position: usize, cause: impl ToString) -> Unreadable {
        let line = 1 + self.xml.bytes().take(position).filter(|&byte| byte == b'\n').count();
        Unreadable::Malformed { line, cause: cause.to_string() }
    }
}

fn cut_off(element: &str) -> Unreadable {
    Unreadable::CutOff(shortened(element, 60).to_owned())
}
