//! Sorts a runner's arguments into options to keep, options that a trial sets itself, and file selectors.

use super::Runner;
use super::script::Field;

/// Names are separated by spaces, in lower case and without dashes, since runners take `--a-b` and `--aB` alike.
struct Table {
    /// Take no value. Any other option takes the next word, unless that is an option too.
    switches: &'static str,
    /// Take every word up to the next option.
    lists: &'static str,
    /// Left out, with their dotted forms and whatever begins with a name that ends in `*`.
    dropped: &'static str,
    /// Their values select files.
    selectors: &'static str,
}

const JEST: Table = Table {
    switches: "all automock cache changedfileswithancestor ci clearcache clearmocks collectcoverage collecttests color \
        colors coverage debug detectleaks detectopenhandles errorondeprecated expand e findrelatedtests forceexit \
        injectglobals json lastcommit listtests logheapusage nostacktrace notify onlychanged o onlyfailures f \
        passwithnotests randomize resetmocks resetmodules restoremocks runinband i runtestsbypath showconfig showseed \
        silent skipfilter testlocationinresults updatesnapshot u usestderr verbose waitforunhandledrejections watch \
        watchall watchman workerthreads",
    lists: "coveragepathignorepatterns coveragereporters ignoreprojects moduledirectories modulefileextensions \
        modulepathignorepatterns modulepaths projects reporters roots selectprojects setupfiles setupfilesafterenv \
        snapshotserializers testmatch testpathignorepatterns testpathpattern testpathpatterns testregex \
        transformignorepatterns unmockedmodulepathpatterns watchpathignorepatterns",
    dropped: "all bail b changed* ci collectcoverage* color colors coverage* debug detectopenhandles findrelatedtests \
        forceexit json lastcommit logheapusage maxworkers w notify* onlychanged o onlyfailures f outputfile \
        passwithnotests randomize reporters runinband i runtestsbypath seed shard showseed testfailureexitcode \
        testresultsprocessor testsequencer updatesnapshot u verbose watch watchall \
        watchpathignorepatterns workeridlememorylimit workerthreads",
    selectors: "testpathpattern testpathpatterns",
};

const VITEST: Table = Table {
    switches: "allowonly cache clearscreen color coverage dangerouslyignoreunhandlederrors detectasyncleaks \
        disableconsoleintercept dom expandsnapshotdiff fileparallelism globals hideskippedtests includetasklocation \
        isolate logheapusage open passwithnotests printconsoletrace run silent standalone stricttags typecheck ui update u \
        watch w coverage.enabled coverage.all coverage.clean sequence.shuffle sequence.shuffle.files \
        sequence.shuffle.tests sequence.concurrent typecheck.enabled typecheck.only browser.enabled browser.headless",
    lists: "",
    dropped: "api bail changed clearscreen color coverage fileparallelism hideskippedtests inspect* logheapusage \
        maxworkers minworkers open outputfile passwithnotests reporter reporters retry run sequence.seed sequence.shuffle \
        shard standalone typecheck ui update u watch w",
    selectors: "",
};

const MOCHA: Table = Table {
    switches: "allowuncaught asynconly A bail b checkleaks color colors c C delay diff dryrun exit failhookaffectedtests \
        failzero forbidonly forbidpending fulltrace growl G inlinediffs invert i parallel p passonfailingtestsuite \
        posixexitcodes recursive sort S watch w paths typecheck",
    lists: "",
    dropped: "bail b color colors c C failzero forbidonly forbidpending growl G inspect* jobs j \
        parallel p reporter R reporteroption reporteroptions O retries watch* w",
    selectors: "spec",
};

/// Node's options that take their value as the next word.
const NODE_VALUED: &str = "-r --require --import --loader --experimental-loader -C --conditions --env-file \
    --env-file-if-exists --disable-warning --input-type --title --unhandled-rejections --dns-result-order --icu-data-dir \
    --openssl-config --redirect-warnings --experimental-default-type --experimental-specifier-resolution \
    --experimental-config-file --localstorage-file --allow-fs-read --allow-fs-write --watch-path --inspect-port \
    --max-http-header-size --tsconfig --test-concurrency --test-name-pattern --test-skip-pattern --test-reporter \
    --test-reporter-destination --test-shard --test-timeout --test-isolation --experimental-test-isolation \
    --test-coverage-include --test-coverage-exclude --test-coverage-lines --test-coverage-branches \
    --test-coverage-functions --test-global-setup --test-rerun-failures --test-random-seed";

/// The node:test options that act in the process of a test file.
const NODE_TEST_KEPT: &str = "--test-name-pattern --test-skip-pattern --test-global-setup --test-only --test-timeout --test-force-exit --test-udp-no-try-send";

pub fn is_listed(list: &str, name: &str) -> bool {
    list.split_whitespace().any(|entry| entry.strip_suffix('*').map_or(entry == name, |start| name.starts_with(start)))
}

#[derive(Debug, Default)]
pub struct Sorted {
    pub options: Vec<String>,
    pub selectors: Vec<Field>,
}

/// The values of the options called one of `flags`.
pub fn values<'a>(options: &'a [String], flags: &'a str) -> impl Iterator<Item = &'a str> {
    options.iter().enumerate().filter_map(|(at, option)| match option.split_once('=') {
        Some((flag, value)) => is_listed(flags, flag).then_some(value),
        None => options.get(at + 1).filter(|_| is_listed(flags, option)).map(String::as_str),
    })
}

pub fn sort(runner: Runner, args: &[Field]) -> Sorted {
    match runner {
        Runner::Jest => JEST.sort(args),
        Runner::Mocha => MOCHA.sort(args),
        Runner::Vitest => {
            let mut sorted = VITEST.sort(args);
            if sorted.selectors.first().is_some_and(|first| is_listed("run watch dev related", &first.text)) {
                sorted.selectors.remove(0);
            }
            sorted
        }
        Runner::Node => Sorted { options: Vec::new(), selectors: args.to_vec() },
    }
}

impl Table {
    fn sort(&self, args: &[Field]) -> Sorted {
        let mut sorted = Sorted::default();
        let mut rest = args;
        while let [first, after @ ..] = rest {
            rest = after;
            if !first.text.starts_with('-') {
                sorted.selectors.push(first.clone());
                continue;
            }
            let (flag, attached) = first.text.split_once('=').map_or((&*first.text, None), |(a, b)| (a, Some(b)));
            let name = key(flag);
            if name.is_empty() {
                continue;
            }
            let available = rest.iter().take_while(|word| !word.text.starts_with('-')).count();
            let count = if attached.is_some() || flag.starts_with("--no-") {
                0
            } else if is_listed(self.switches, &name) || self.is_node_switch(flag) {
                usize::from(available > 0 && is_listed("true false passed-only", &rest[0].text))
            } else if is_listed(self.lists, &name) {
                available
            } else if is_listed("bail b", &name) {
                usize::from(available > 0 && rest[0].text.parse::<u32>().is_ok())
            } else {
                available.min(1)
            };
            let values;
            (values, rest) = rest.split_at(count);
            if is_listed(self.selectors, &name) {
                sorted.selectors.extend(attached.map(Field::plain).into_iter().chain(values.iter().cloned()));
            } else if !self.drops(&name) && !first.is_computed && !values.iter().any(|word| word.is_computed) {
                sorted.options.extend([first].into_iter().chain(values).map(|word| word.text.clone()));
            }
        }
        sorted
    }

    /// Mocha passes these on to Node.
    fn is_node_switch(&self, flag: &str) -> bool {
        let names = "--harmony* --trace-* --expose* --experimental-* --preserve-symlinks* --enable-source-maps \
            --throw-deprecation --pending-deprecation --use-strict --use_strict --inspect --inspect-brk";
        is_listed(names, flag) && !is_listed(NODE_VALUED, flag)
    }

    fn drops(&self, name: &str) -> bool {
        let mut parents = name.match_indices('.').map(|(at, _)| &name[..at]);
        is_listed(self.dropped, name) || parents.any(|parent| is_listed(self.dropped, parent))
    }
}

/// A flag's name in a table. Of `-w2`, that is `w`.
fn key(flag: &str) -> String {
    match flag.strip_prefix("--") {
        Some(long) => long.strip_prefix("no-").unwrap_or(long).replace('-', "").to_lowercase(),
        None => flag.trim_start_matches('-').trim_end_matches(|c: char| c.is_ascii_digit()).to_owned(),
    }
}

/// Node's own options, and what follows them.
#[derive(Debug, Default)]
pub struct NodeCommand<'a> {
    pub options: Vec<String>,
    pub runs_tests: bool,
    pub rest: &'a [Field],
}

pub fn node_command(args: &[Field]) -> NodeCommand<'_> {
    let mut command = NodeCommand { rest: args, ..NodeCommand::default() };
    while let Some(first) = command.rest.first().filter(|first| first.text.starts_with('-')) {
        let words;
        let count = if is_listed(NODE_VALUED, &first.text) { command.rest.len().min(2) } else { 1 };
        (words, command.rest) = command.rest.split_at(count);
        let name = first.text.split('=').next().unwrap_or_default();
        command.runs_tests |= name == "--test";
        let dropped =
            "-- --test --test-* --watch* --inspect* --experimental-test-coverage --experimental-test-isolation";
        if is_listed(NODE_TEST_KEPT, name) || !is_listed(dropped, name) {
            command.options.extend(words.iter().map(|word| word.text.clone()));
        }
    }
    command
}
