//! Reads the options that their type alone does not check.

use std::time::Duration;

use serde::de::{Deserialize, Deserializer, Error as _};

pub fn whole_number<'de, D: Deserializer<'de>, const MAX: u32>(source: D) -> Result<Option<u32>, D::Error> {
    let value = serde_json::Value::deserialize(source)?;
    match value.as_f64() {
        _ if value.is_null() => Ok(None),
        Some(number) if number.fract() == 0.0 && (1.0..=f64::from(MAX)).contains(&number) => Ok(Some(number as u32)),
        _ => Err(D::Error::custom(format!("expected a whole number from 1 to {MAX}, not {value}"))),
    }
}

pub fn milliseconds<'de, D: Deserializer<'de>>(source: D) -> Result<Option<Duration>, D::Error> {
    Ok(whole_number::<D, { u32::MAX }>(source)?.map(|ms| Duration::from_millis(ms.into())))
}

/// The address is never echoed: it may hold a password.
pub fn endpoint<'de, D: Deserializer<'de>>(source: D) -> Result<String, D::Error> {
    let url = String::deserialize(source)?;
    match url.strip_prefix("http://").or(url.strip_prefix("https://")).and_then(|rest| rest.split('/').next()) {
        None | Some("") => Err(D::Error::custom("expected an address that starts with http:// or https://")),
        Some(host) if host.contains('@') => {
            Err(D::Error::custom("expected an address with no password: put the key in FLAKERAD_API_KEY"))
        }
        Some(_) => Ok(url),
    }
}
