async function use({ parseRun, analyse, advise, diagnose }) {
  const runs = ['', '<failure message="declined"/>'].map((outcome, index) => ({
    run: index + 1,
    results: parseRun([`<testsuite name="checkout"><testcase name="charges">${outcome}</testcase></testsuite>`]),
  }));
  const [flake] = analyse(runs).flakes;
  if (!advise(flake)) throw new Error('no advice');
  const { verdict } = await diagnose('starts empty', { fast: true });
  console.log(JSON.stringify({ failedRuns: flake.failedRuns, verdict }));
}

module.exports = use;
if (require.main === module) use(require(process.argv[2]));
