//! What `scan --json` or `ci --json` printed, read back from a file.

use std::path::Path;

use crate::model::{Account, Context, Error, FORMAT_VERSION, Result, Undiagnosed};

const MAX_BYTES: u64 = 64 << 20;

pub fn read(path: &Path) -> Result<Account> {
    let (name, attempt) = (path.display(), format!("cannot read {}", path.display()));
    if path.metadata().context(&attempt)?.len() > MAX_BYTES {
        return Err(Error::new(format!("{name} is over the limit of 64 MiB. Give what flakerad scan --json printed.")));
    }
    let bytes = std::fs::read(path).context(&attempt)?;
    let (text, _, is_garbled) = encoding_rs::UTF_8.decode(&bytes);
    let cause = match serde_json::from_str::<Account>(&text) {
        _ if is_garbled => "is not in UTF-8. Save it as UTF-8.".to_owned(),
        Ok(account) if account.version <= FORMAT_VERSION => return Ok(account),
        Ok(_) => "is from a later flakerad. Update flakerad.".to_owned(),
        // One shard that died must not cost the report of the others.
        Err(_) if text.trim().is_empty() => {
            let missing =
                Undiagnosed::of_file(name.to_string(), "it is empty: its scan did not finish. See that job's log.");
            return Ok(Account { undiagnosed: vec![missing], ..Account::default() });
        }
        Err(cause) => format!("is not what this flakerad's scan --json prints: {cause}."),
    };
    Err(Error::new(format!("{name} {cause}")))
}
