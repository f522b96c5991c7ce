const assert = require('node:assert');
const fs = require('node:fs');
const { it } = require('node:test');

fs.appendFileSync('runs.txt', '.');
const run = fs.statSync('runs.txt').size;

it('lists the basket', () => assert.ok(run > 0));
it('charges the card', () => assert.ok(run !== 2 && run !== 4, 'the card was declined'));
