//! Finds what failed in the log of a whole CI job, a line at a time.

pub mod decoration;
mod found;
mod stream;
pub mod tap;
#[cfg(test)]
mod tests;

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read};
use std::path::Path;

use indexmap::IndexMap;

use crate::model::{Context, Error, Result};
use crate::process::Cancel;
pub use found::{Log, Logged, MAX_FAILURES, Subject, in_project};
use stream::Stream;

const MAX_BYTES: u64 = 1 << 30;
/// The rest of a longer line is left out.
const MAX_LINE_BYTES: u64 = 16 << 10;
/// The tasks whose output is interleaved, and the notes.
const MAX_STREAMS: usize = 1000;

impl Log {
    /// `-` is the standard input.
    pub fn read(path: &Path, cancel: &Cancel) -> Result<Self> {
        let path = path.to_owned();
        cancel.wait_for(move || Self::read_to_end(&path))
    }

    fn read_to_end(path: &Path) -> Result<Self> {
        let name = if path == Path::new("-") { "the standard input".into() } else { path.to_string_lossy() };
        let attempt = format!("cannot read {name}");
        let too_large =
            || Error::new(format!("{attempt}: it is over the limit of 1 GiB. Give only the failed step's log."));
        let source: Box<dyn Read> = match path.to_str() {
            Some("-") => Box::new(io::stdin()),
            _ if path.metadata().context(&attempt)?.len() > MAX_BYTES => return Err(too_large()),
            _ => Box::new(File::open(path).context(&attempt)?),
        };
        let mut limited = source.take(MAX_BYTES + 1);
        let log = Self::parse(&mut limited).context(&attempt)?;
        match limited.limit() {
            0 => Err(too_large()),
            _ if !log.has_text => {
                Err(Error::new(format!("{name} is empty. Check that the command which fetches the log found a run.")))
            }
            _ => Ok(log),
        }
    }

    pub fn parse(source: impl Read) -> io::Result<Self> {
        let mut reader = BufReader::new(encoding_rs_io::DecodeReaderBytes::new(source));
        let (mut log, mut streams, mut bytes) = (Self::default(), IndexMap::<String, Stream>::new(), Vec::new());
        while reader.by_ref().take(MAX_LINE_BYTES).read_until(b'\n', &mut bytes)? > 0 {
            let is_cut = !bytes.ends_with(b"\n") && !reader.fill_buf()?.is_empty();
            let rest = match bytes.iter().rposition(|&byte| byte == b'\r') {
                Some(at) if is_cut => bytes.split_off(at + 1),
                None if is_cut => reader.skip_until(b'\n').map(|_| Vec::new())?,
                _ => Vec::new(),
            };
            for line in decoration::lines(&String::from_utf8_lossy(&bytes)) {
                log.read_line(&decoration::plain(line), &mut streams);
            }
            bytes = rest;
        }
        streams.values_mut().for_each(|stream| stream.close(&mut log));
        Ok(log)
    }

    fn read_line(&mut self, line: &str, streams: &mut IndexMap<String, Stream>) {
        self.has_text = self.has_text || !line.trim().is_empty();
        let (task, line) = decoration::split(line);
        // nx puts only the project's name before a line, so that must have been announced.
        let of_nx =
            line.split_once(':').filter(|(name, _)| task.is_empty() && streams.contains_key(*name) && !name.is_empty());
        let (task, line) = of_nx.map_or((task, line), |(name, rest)| (name, rest.strip_prefix(' ').unwrap_or(rest)));
        let announced = stream::nx_project(line);
        for name in [task].into_iter().chain(announced) {
            if !streams.contains_key(name) && streams.len() < MAX_STREAMS {
                streams.insert(name.to_owned(), Stream::of(name));
            }
        }
        streams.get_mut(task).into_iter().for_each(|stream| stream.read(line, self));
    }

    /// Jest repeats its failures at the end, and a job may be retried.
    fn add(&mut self, new: Logged) {
        let is_same = |known: &Logged| {
            (known.subject, &known.name, &known.file, &known.package)
                == (new.subject, &new.name, &new.file, &new.package)
                && (new.subject != Subject::Stray || known.text == new.text)
        };
        if self.failures.iter().any(is_same) {
            return;
        }
        self.is_cut |= self.failures.len() == MAX_FAILURES;
        self.failures.extend((!self.is_cut).then_some(new));
    }

    fn note(&mut self, circumstance: String) {
        if self.circumstances.len() < MAX_STREAMS {
            self.circumstances.insert(circumstance);
        }
    }
}
