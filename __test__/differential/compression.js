const zlib = require('node:zlib');
const { textOf } = require('./events.js');

module.exports = {
  'zlib streams': (dice) => {
    const words = dice.some(1, 4, () => dice.word().repeat(dice.pick(1, 5000)));
    const isWeb = dice.flip();
    return async () => {
      if (isWeb) {
        const packed = new Blob(words).stream().pipeThrough(new CompressionStream('gzip'));
        return new Response(packed.pipeThrough(new DecompressionStream('gzip'))).text();
      }
      const gzip = zlib.createGzip();
      const text = textOf(gzip.pipe(zlib.createGunzip()));
      for (const word of words) gzip.write(word);
      gzip.end();
      return text;
    };
  },
};
