//! Blanks out a source's comments, strings and regular expressions, so that what is left can be searched as code.

use regex::regex;

/// ASCII, and as long as the source.
pub struct Bare {
    pub text: String,
    /// Where each bracket opens and closes, in the order that they open.
    pub pairs: Vec<(usize, usize)>,
}

/// None if its brackets do not match.
pub fn of(source: &str) -> Option<Bare> {
    let mut scanner = Scanner { source: source.as_bytes(), bare: String::new(), pairs: Vec::new(), open: Vec::new() };
    scanner.blank(if source.starts_with('\u{feff}') { 3 } else { 0 });
    while scanner.bare.len() < source.len() {
        scanner.step()?;
    }
    scanner.open.is_empty().then_some(Bare { text: scanner.bare, pairs: scanner.pairs })
}

struct Scanner<'a> {
    source: &'a [u8],
    bare: String,
    pairs: Vec<(usize, usize)>,
    /// Each open bracket's place in `pairs`, or None for the `${` of a template.
    open: Vec<Option<usize>>,
}

impl<'a> Scanner<'a> {
    fn rest(&self) -> &'a [u8] {
        &self.source[self.bare.len()..]
    }

    fn step(&mut self) -> Option<()> {
        let (at, rest) = (self.bare.len(), self.rest());
        match rest {
            // In JSX's text, an address is no comment.
            [b'/', b'/', ..] if !self.source[..at].ends_with(b":") => self.blank_until(b"\n", 0),
            [b'#', b'!', ..] if at == 0 => self.blank_until(b"\n", 0),
            [b'/', b'*', ..] => self.blank_until(b"*/", 2),
            [b'/', next, ..] if *next != b'>' && self.expects_a_value() => self.literal(),
            // And an apostrophe in a word starts no string.
            [b'\'' | b'"', ..] if !self.follows_a_word() => self.literal(),
            [b'`', ..] => self.template()?,
            [b'}', ..] if self.open.last() == Some(&None) => {
                self.open.pop();
                self.template()?;
            }
            [byte @ (b'(' | b'[' | b'{'), ..] => {
                self.open.push(Some(self.pairs.len()));
                self.pairs.push((at, at));
                self.bare.push(char::from(*byte));
            }
            [byte @ (b')' | b']' | b'}'), ..] => {
                let pair = &mut self.pairs[self.open.pop()??];
                matches!(&[self.source[pair.0], *byte], b"()" | b"[]" | b"{}").then(|| pair.1 = at)?;
                self.bare.push(char::from(*byte));
            }
            _ => self.bare.push(if rest[0].is_ascii() { char::from(rest[0]) } else { '_' }),
        }
        Some(())
    }

    /// Keeps the line breaks.
    fn blank(&mut self, length: usize) {
        let blanks = self.rest().iter().take(length).map(|&byte| if byte == b'\n' { '\n' } else { ' ' });
        self.bare.extend(blanks);
    }

    fn blank_until(&mut self, end: &[u8], more: usize) {
        self.blank(memchr::memmem::find(&self.rest()[2..], end).map_or(usize::MAX, |at| at + 2 + more));
    }

    fn last_word(&self) -> &str {
        let before = self.bare.trim_end();
        &before[before.trim_end_matches(|c: char| c.is_alphanumeric() || "_$".contains(c)).len()..]
    }

    fn is_after_a_keyword(&self) -> bool {
        regex!(r"^(?:return|case|from|import|typeof|in|of|else|yield|await|default)$").is_match(self.last_word())
    }

    fn follows_a_word(&self) -> bool {
        self.bare.ends_with(|c: char| c.is_alphanumeric()) && !self.is_after_a_keyword()
    }

    /// Otherwise a slash divides, or closes a JSX element.
    fn expects_a_value(&self) -> bool {
        let before = self.bare.trim_end();
        before.ends_with(|c| "(,=:[!&|?{;".contains(c)) || before.ends_with("=>") || self.is_after_a_keyword()
    }

    /// A string or a regular expression. One that does not end on its line was neither.
    fn literal(&mut self) {
        let (rest, mut at, mut is_in_class) = (self.rest(), 1, false);
        loop {
            match rest.get(at) {
                None | Some(b'\n') => return self.bare.push('_'),
                Some(b'\\') => at += 1,
                Some(&byte @ (b'[' | b']')) if rest[0] == b'/' => is_in_class = byte == b'[',
                Some(&byte) if byte == rest[0] && !is_in_class => break,
                Some(_) => {}
            }
            at += 1;
        }
        self.bare.push('"');
        self.blank(at - 1);
        self.bare.push('"');
    }

    /// From its start or from the end of a `${}`, up to its end or its next `${`.
    fn template(&mut self) -> Option<()> {
        let (rest, mut at) = (self.rest(), 1);
        while !matches!(rest.get(at..)?, [b'`', ..] | [b'$', b'{', ..]) {
            at += if *rest.get(at)? == b'\\' { 2 } else { 1 };
        }
        // With no line break in it, so that no statement seems to end there.
        self.bare.extend(['"'].into_iter().chain(std::iter::repeat_n(' ', at - 1)));
        if rest[at] == b'`' {
            self.bare.push('"');
        } else {
            self.open.push(None);
            self.bare.push_str("\"+");
        }
        Some(())
    }
}
