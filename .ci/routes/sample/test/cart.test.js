const assert = require('node:assert');
const { describe, it } = require('node:test');

const cart = [];

describe('cart', () => {
  it('adds a gift card', () => {
    cart.push('gift card');
    assert.ok(cart.includes('gift card'));
  });

  it('starts empty', () => {
    assert.strictEqual(cart.length, 0);
  });
});
