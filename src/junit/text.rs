//! Bytes to text, and XML's escapes to characters. Nothing here fails: runners write ill-formed XML.

use std::borrow::Cow;

use encoding_rs::{Encoding, UTF_8};
use quick_xml::Reader;
use quick_xml::events::Event;

pub const CDATA_START: &str = "<![CDATA[";
pub const CDATA_END: &str = "]]>";

/// The text, and whether some bytes were not valid in the report's encoding.
pub fn decode(bytes: &[u8]) -> (Cow<'_, str>, bool) {
    let declared = match Reader::from_reader(&bytes[..bytes.len().min(200)]).read_event() {
        Ok(Event::Decl(declaration)) => {
            declaration.encoding().and_then(|label| Encoding::for_label(label.ok()?.as_bytes()))
        }
        _ => None,
    };
    // A declaration that could be read as ASCII is not in UTF-16, whatever it says.
    let (text, _, replaced) = declared.map_or(UTF_8, Encoding::output_encoding).decode(bytes);
    (text, replaced)
}

/// Where an ASCII character first occurs. Several times as fast as `str::find`.
pub fn find(text: &str, ascii: u8) -> Option<usize> {
    memchr::memchr(ascii, text.as_bytes())
}

pub fn has(text: &str, ascii: u8) -> bool {
    find(text, ascii).is_some()
}

/// Resolves the five predefined entities and character references. Any other reference stays as written, so no
/// entity is ever fetched or expanded.
pub fn unescape(raw: &str) -> Cow<'_, str> {
    if !has(raw, b'&') {
        return Cow::Borrowed(raw);
    }
    let mut text = String::with_capacity(raw.len());
    push_unescaped(&mut text, raw);
    Cow::Owned(text)
}

/// Like [`unescape`], but reuses `buffer` instead of allocating.
pub fn unescape_in<'a>(raw: &'a str, buffer: &'a mut String) -> &'a str {
    if !has(raw, b'&') {
        return raw;
    }
    buffer.clear();
    push_unescaped(buffer, raw);
    buffer
}

fn push_unescaped(text: &mut String, mut raw: &str) {
    while let Some(at) = find(raw, b'&') {
        let after = &raw[at + 1..];
        text.push_str(&raw[..at]);
        let (character, length) = reference(after).unwrap_or(('&', 0));
        text.push(character);
        raw = &after[length..];
    }
    text.push_str(raw);
}

/// The character that the text after an `&` names, and how many bytes name it.
fn reference(text: &str) -> Option<(char, usize)> {
    let end = text.bytes().take(12).position(|byte| byte == b';')?;
    let character = match &text[..end] {
        "lt" => '<',
        "gt" => '>',
        "amp" => '&',
        "quot" => '"',
        "apos" => '\'',
        name => {
            let number = name.strip_prefix('#')?;
            let code = number.strip_prefix('x').map_or_else(|| number.parse(), |hex| u32::from_str_radix(hex, 16));
            char::from_u32(code.ok()?).filter(|&character| character != '\0')?
        }
    };
    Some((character, end + 1))
}

/// The text between a failure's or a log's tags. A `<` that the runner left unescaped is text too.
pub fn content(mut raw: &str) -> String {
    let mut text = String::with_capacity(raw.len());
    while let Some(start) = find(raw, b'<') {
        push_unescaped(&mut text, &raw[..start]);
        raw = &raw[start..];
        if let Some(inside) = raw.strip_prefix(CDATA_START) {
            let (data, after) = inside.split_once(CDATA_END).unwrap_or((inside, ""));
            text.push_str(data);
            raw = after;
        } else if let Some(after) = raw.strip_prefix("<stackTrace>").or_else(|| raw.strip_prefix("</stackTrace>")) {
            raw = after;
        } else if raw.starts_with("<system-") {
            raw = "";
        } else {
            text.push('<');
            raw = &raw[1..];
        }
    }
    push_unescaped(&mut text, raw);
    text
}

/// A `time` attribute, in seconds with either decimal mark, as milliseconds.
pub fn milliseconds(time: &str) -> Option<f64> {
    let seconds: f64 = time.parse().ok().or_else(|| {
        let (whole, fraction) = time.trim().rsplit_once([',', '.'])?;
        format!("{}.{fraction}", whole.replace([',', '.', ' ', '\u{a0}', '\u{202f}'], "")).parse().ok()
    })?;
    let milliseconds = (seconds.abs() * 1e6).round() / 1e3;
    (seconds >= 0.0 && milliseconds.is_finite()).then_some(milliseconds)
}

pub fn shortened(text: &str, characters: usize) -> &str {
    if text.len() <= characters {
        return text;
    }
    text.char_indices().nth(characters).map_or(text, |(end, _)| &text[..end])
}
