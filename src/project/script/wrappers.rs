//! Programs that run the rest of their arguments as a command.

use super::{Environment, Field, Reader, leading_options, texts};
use crate::model::is_listed;
use crate::project::settings;

/// Each with its options that take a value.
const WRAPPERS: [(&str, &str); 10] = [
    ("cross-env cross-env-shell env exec time command nice corepack", "-u -n"),
    ("xargs", "-n -P -L -I"),
    ("npx pnpx bunx", "-p --package"),
    (
        "nyc c8",
        "-r --reporter -x --exclude -n --include -e --extension -i --require -o --report-dir --reports-dir -t \
         --temp-dir --temp-directory --lines --branches --functions --statements --src -c --config --nycrc-path --cwd \
         --cache-dir",
    ),
    ("dotenv", "-e -v -c"),
    ("dotenvx", "-f --env-file -e --env"),
    ("env-cmd", "-f --file -e --environments -r --rc-file"),
    ("timeout", "-s -k"),
    ("istanbul", "-x --report --dir"),
    ("glob", "-c --cmd -i --ignore"),
];

pub fn valued_options(program: &str) -> Option<&'static str> {
    WRAPPERS.iter().find(|(names, _)| is_listed(names, program)).map(|(_, valued)| *valued)
}

impl Reader<'_> {
    pub(super) fn wrapper(&mut self, name: &str, valued: &str, args: &[Field], mut environment: Environment) {
        let has_subcommand = is_listed("dotenvx istanbul", name);
        let (options, mut command) = leading_options(args.get(usize::from(has_subcommand)..).unwrap_or(args), valued);
        let values = |flags: &str| -> Vec<&str> {
            options.iter().filter(|(flag, _)| is_listed(flags, flag)).map(|(_, value)| *value).collect()
        };
        let env_files = |flags| Some(values(flags)).filter(|files| !files.is_empty()).unwrap_or(vec![".env"]);
        let fields = |texts: Vec<&str>| texts.into_iter().map(Field::plain).collect::<Vec<_>>();
        match name {
            "cross-env-shell" => {
                let command = environment.assign(command);
                return self.line(&texts(command).join(" "), environment);
            }
            "glob" => {
                let line = format!("{} {}", values("-c --cmd").concat(), shell_words::join(texts(command)));
                return self.line(&line, environment);
            }
            "nyc" | "c8" if command.first().is_some_and(|word| is_listed("report check-coverage", &word.text)) => {
                return;
            }
            "nyc" => {
                let given = values("-i --require").into_iter().map(String::from);
                for module in given.chain(settings::nyc_requires(&environment.cwd)) {
                    environment.node_args.extend(["--require".to_owned(), module]);
                }
            }
            "timeout" => command = command.get(1..).unwrap_or_default(),
            "dotenv" => {
                // Its first file wins, and `-c test` puts each file's variants before it.
                let mut files = Vec::new();
                for file in env_files("-e").into_iter().rev() {
                    files.push(file.to_owned());
                    for variant in values("-c") {
                        files
                            .extend([variant, "local", &format!("{variant}.local")].map(|end| format!("{file}.{end}")));
                    }
                }
                environment.load_env_files(files.iter().map(String::as_str));
                environment.assign(&fields(values("-v")));
            }
            "dotenvx" => {
                environment.load_env_files(env_files("-f --env-file").into_iter().rev());
                environment.assign(&fields(values("-e --env")));
            }
            "env-cmd" => {
                let files = env_files("-f --file");
                if values("-e --environments").is_empty() && !files[0].contains(".js") {
                    environment.load_env_files(files);
                } else {
                    environment.bypassed.push(name.to_owned());
                }
            }
            _ => {}
        }
        self.command(command, environment);
    }
}
