const assert = require('node:assert/strict');
const path = require('node:path');
const { after, before, test } = require('node:test');
const { pathToFileURL } = require('node:url');
const { chromium } = require('@playwright/test');
const { findChromium } = require('./chromium.js');
const { record, withHistory } = require('./records.js');
const { ROOT, createProject, flakerad } = require('./support.js');

const MARKUP = `</h2><img src=x onerror="document.title='run'"><script>document.title='run'</script>&amp;`;
const LONG = `cart › ${'unbroken'.repeat(30)}`;
const RECORDS = [
  record(LONG, { latent: true, notes: [LONG] }),
  record(MARKUP, { evidence: MARKUP, hints: [MARKUP] }),
  record('cart › picks a gift', { evidence: 'An earlier finding.' }),
  record('cart › picks a gift', { startedAt: '2026-05-01T00:00:00Z' }),
];
const VIEWS = {
  desktop: { viewport: { width: 1100, height: 800 } },
  phone: { viewport: { width: 320, height: 640 }, isMobile: true },
  dark: { viewport: { width: 1100, height: 800 }, colorScheme: 'dark' },
  'forced-colours': { viewport: { width: 1100, height: 800 }, forcedColors: 'active' },
};

let browser;
before(async () => (browser = await chromium.launch({ executablePath: findChromium() })));
after(() => browser.close());

async function open(t, view) {
  const cwd = createProject(t, withHistory(RECORDS));
  assert.equal((await flakerad(['report'], { cwd })).status, 0);
  const page = await browser.newPage(view);
  const requests = [];
  page.on('request', (request) => requests.push(request.url()));
  await page.goto(pathToFileURL(path.join(cwd, '.flakerad', 'report.html')).href);
  return { page, requests };
}

/** Runs in the page: the lowest WCAG contrast ratio of any text. */
function lowestContrast() {
  const luminance = (colour) => {
    const channels = colour.match(/[\d.]+/g).map((value) => value / 255);
    const [r, g, b] = channels.map((c) => (c <= 0.04045 ? c / 12.92 : ((c + 0.055) / 1.055) ** 2.4));
    return 0.2126 * r + 0.7152 * g + 0.0722 * b;
  };
  const behind = (element) => {
    const colour = getComputedStyle(element).backgroundColor;
    return colour.endsWith(', 0)') ? behind(element.parentElement) : colour;
  };
  const ratios = [...document.querySelectorAll('body *')].map((element) => {
    const pair = [getComputedStyle(element).color, behind(element)].map((colour) => luminance(colour) + 0.05);
    return Math.max(...pair) / Math.min(...pair);
  });
  return Math.min(...ratios);
}

for (const [name, view] of Object.entries(VIEWS)) {
  test(`${name}: nothing overflows, and all text can be read`, async (t) => {
    const { page } = await open(t, view);
    await page.screenshot({ path: path.join(ROOT, 'target', 'report-page', `${name}.png`), fullPage: true });
    assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), view.viewport.width);
    assert.ok((await page.evaluate(lowestContrast)) >= 4.5);
    const ink = await page.evaluate(() => getComputedStyle(document.body).color);
    assert.equal(Number(/\d+/.exec(ink)[0]) > 128, name === 'dark');
  });
}

test('names stay text, and nothing is fetched', async (t) => {
  const { page, requests } = await open(t, VIEWS.desktop);
  assert.deepEqual(await page.locator('h2').allTextContents(), ['cart › picks a gift', MARKUP, LONG]);
  assert.equal(await page.locator('img, script').count(), 0);
  assert.deepEqual(requests, [page.url()]);
});

test('each run has a mark that needs no colour, and a click selects the whole command', async (t) => {
  const { page } = await open(t, VIEWS.desktop);
  const latest = page.locator('article').first();
  assert.equal(await latest.locator('.conditions .marks').first().textContent(), '✓✕✓✓✕✓✕✓');
  assert.deepEqual(await latest.locator('.witness .marks').allTextContents(), ['✕'.repeat(8), '✓'.repeat(8)]);
  await latest.locator('.replay').click();
  assert.equal(
    await page.evaluate(() => String(getSelection()).trim()),
    "npx flakerad replay 'cart › picks a gift' --file test/cart.test.js --seed 7",
  );
  assert.equal(await page.getByText('An earlier finding.').isVisible(), false);
  await latest.locator('summary').click();
  assert.equal(await page.getByText('An earlier finding.').isVisible(), true);
});

test("the team's page fits, can be read, keeps names as text, and opens a row to its proof", async (t) => {
  const build = (day) => ({
    version: 1,
    diagnoses: RECORDS.slice(0, day).map((it) => ({ ...it, failedByItself: true })),
    undiagnosed: [],
    run: { startedAt: `2026-03-0${day}T00:00:00Z`, commit: MARKUP, build: `${day}` },
  });
  const cwd = createProject(t, Object.fromEntries([1, 2, 3].map((day) => [`results/${day}.json`, build(day)])));
  assert.equal((await flakerad(['report', 'results'], { cwd })).status, 0);
  for (const view of [VIEWS.dark, VIEWS.phone]) {
    const page = await browser.newPage(view);
    await page.goto(pathToFileURL(path.join(cwd, '.flakerad', 'report.html')).href);
    const names = await page.locator('[data-label=Test] strong').allTextContents();
    assert.deepEqual([names, await page.locator('img, script').count()], [[LONG, MARKUP, 'cart › picks a gift'], 0]);
    await page.locator('summary').first().click();
    assert.equal(await page.locator('.replay').first().isVisible(), true);
    assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), view.viewport.width);
    await page.locator('.bars').evaluateAll((all) => all.forEach((it) => it.remove()));
    assert.ok((await page.evaluate(lowestContrast)) >= 4.5);
  }
});
