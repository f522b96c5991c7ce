//! Yarn Plug'n'Play, where packages stay in archives that only Node can read, with Yarn's runtime loaded.

use std::path::{Path, PathBuf};
use std::process::Stdio;

use super::Launch;
use super::package::Package;
use crate::process;

const RUNTIMES: [&str; 2] = [".pnp.cjs", ".pnp.js"];
const LOADER: &str = ".pnp.loader.mjs";
const PRINT_PACKAGE: &str = "const [name, from] = process.argv.slice(1);
    const folder = require('module').findPnpApi(from).resolveToUnqualified(name, from);
    JSON.stringify([folder, JSON.parse(require('fs').readFileSync(folder + '/package.json', 'utf8'))])";

fn runtime(folder: &Path) -> Option<PathBuf> {
    folder.ancestors().flat_map(|folder| RUNTIMES.map(|name| folder.join(name))).find(|path| path.is_file())
}

/// Has the runner and its children load the runtime, as `yarn run` does.
pub fn enable(launch: &mut Launch) {
    let Some(runtime) = runtime(&launch.cwd) else { return };
    let quoted = |text: String| serde_json::Value::from(text).to_string();
    let mut options = vec!["--require".to_owned(), quoted(runtime.display().to_string())];
    let loader = runtime.with_file_name(LOADER);
    if loader.is_file() {
        let path = loader.display().to_string().replace('\\', "/").replace('%', "%25").replace('#', "%23");
        options
            .extend(["--experimental-loader".to_owned(), quoted(format!("file:///{}", path.trim_start_matches('/')))]);
    }
    options.extend(launch.variable("NODE_OPTIONS"));
    launch.env.retain(|(name, _)| name != "NODE_OPTIONS");
    launch.env.push(("NODE_OPTIONS".to_owned(), options.join(" ")));
}

/// The package that the runtime finds under `name` from `folder` or, as for a workspace's tools, from the root.
pub fn installed(name: &str, folder: &Path, launch: &Launch) -> Option<Package> {
    let runtime = runtime(&launch.cwd)?;
    [folder.join("package.json"), runtime.clone()].iter().find_map(|from| {
        let mut node = process::program(launch.node.as_deref().unwrap_or(Path::new("node")));
        node.arg("--require").arg(&runtime).args(["--print", PRINT_PACKAGE, name]).arg(from);
        let output = node.current_dir(&launch.cwd).stderr(Stdio::null()).output().ok()?;
        let (folder, manifest) = serde_json::from_slice(&output.stdout).ok()?;
        Some(Package { folder, manifest })
    })
}
