//! Programs of ours at the front of a script's `PATH`. Each ends by starting the real one.

use std::path::{Path, PathBuf};
use std::{fs, io};

use super::preload::ScriptBrief;

/// Makes `folder`, with a `node` that puts `option` back where a shell's command has dropped it.
pub fn restore_option(folder: &Path, option: &str, node: &Path) -> io::Result<()> {
    fs::create_dir(folder)?;
    if cfg!(windows) {
        let text = format!("@setlocal\r\n@set NODE_OPTIONS={option} %NODE_OPTIONS%\r\n@\"{}\" %*\r\n", node.display());
        return fs::write(folder.join("node.cmd"), text);
    }
    let option = shell_words::quote(option);
    let restore = format!(
        "case \"$NODE_OPTIONS\" in *{option}*) ;; *) export NODE_OPTIONS={option}\"${{NODE_OPTIONS+ $NODE_OPTIONS}}\";; esac"
    );
    write(folder, "node", &restore, Some(node))
}

/// Has each program that the brief names ask the preload what to do first.
pub fn ask_first(brief: &ScriptBrief, node: &Path, path: &[PathBuf]) -> io::Result<()> {
    let substituted = brief.substitutes.iter().map(|it| &it.program);
    for name in brief.out_of_reach.iter().chain(substituted).filter(|_| cfg!(unix)) {
        let real = path.iter().map(|folder| folder.join(name)).find(|it| it.is_file());
        // A script may ask whether Docker is installed.
        let would_mislead = real.is_none() && brief.out_of_reach.contains(name);
        if would_mislead || name == "node" || !name.chars().all(|c| c.is_ascii_alphanumeric() || c == '-') {
            continue;
        }
        let (node, preload) = (quote(node), quote(&brief.preload));
        let ask =
            format!("{node} {preload} {name} \"$@\"; flakerad_code=$?; [ $flakerad_code = 99 ] || exit $flakerad_code");
        write(&brief.shims, name, &ask, real.as_deref())?;
    }
    Ok(())
}

fn quote(path: &Path) -> String {
    shell_words::quote(&path.to_string_lossy()).into_owned()
}

/// It runs `first`, and then the next program of its name on the `PATH`, or else `fallback`.
fn write(folder: &Path, name: &str, first: &str, fallback: Option<&Path>) -> io::Result<()> {
    let (file, own, missing) =
        (folder.join(name), quote(folder), format!("echo '{name}: command not found' >&2; exit 127"));
    let last = fallback.map_or(missing, |real| format!("exec {} \"$@\"", quote(real)));
    let text = format!(
        "#!/bin/sh\n{first}\nIFS=:\nset -f\nfor flakerad_dir in $PATH; do\n  [ \"$flakerad_dir\" != {own} ] && \
         [ -f \"$flakerad_dir/{name}\" ] && [ -x \"$flakerad_dir/{name}\" ] && exec \"$flakerad_dir/{name}\" \"$@\"\n\
         done\n{last}\n"
    );
    fs::write(&file, text)?;
    #[cfg(unix)]
    fs::set_permissions(file, std::os::unix::fs::PermissionsExt::from_mode(0o755))?;
    Ok(())
}
