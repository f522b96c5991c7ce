//! The results of `scan` and `ci`, in files.

use std::path::{Path, PathBuf};

use ignore::WalkBuilder;

use super::whole;
use crate::model::{Account, Context, Error, FORMAT_VERSION, Result, Undiagnosed, secrets};

const MAX_BYTES: u64 = 64 << 20;

/// Under a name that no other job has, so that the folders of many can be poured together.
pub fn save(account: &Account, folder: &Path) -> Result<()> {
    let name = format!("{}-{:08x}.json", jiff::Timestamp::now().strftime("%Y%m%d-%H%M%S"), fastrand::u32(..));
    let attempt = format!("cannot save the result in {}", folder.display());
    let json = secrets::json(account).context(&attempt)?;
    std::fs::create_dir_all(folder)
        .and_then(|()| whole::create(&folder.join(name), &format!("{json}\n")))
        .context(&attempt)
}

/// The file itself, or the JSON files at any depth of a folder.
pub fn files_at(path: &Path) -> Result<Vec<PathBuf>> {
    if !path.is_dir() {
        return Ok(vec![path.to_owned()]);
    }
    let walk = WalkBuilder::new(path).standard_filters(false).hidden(true).sort_by_file_name(Ord::cmp).build();
    let all: Vec<_> =
        walk.collect::<std::result::Result<_, _>>().context(format_args!("cannot read {}", path.display()))?;
    Ok(all
        .into_iter()
        .map(|it| it.into_path())
        .filter(|it| it.extension().is_some_and(|it| it == "json") && it.is_file())
        .collect())
}

pub fn read(path: &Path) -> Result<Account> {
    let (name, attempt) = (path.display(), format!("cannot read {}", path.display()));
    if path.metadata().context(&attempt)?.len() > MAX_BYTES {
        return Err(Error::new(format!("{name} is over the limit of 64 MiB. Give the JSON of flakerad scan or ci.")));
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
        Err(cause) => format!("is not the JSON of this flakerad's scan or ci: {cause}."),
    };
    Err(Error::new(format!("{name} {cause}")))
}
