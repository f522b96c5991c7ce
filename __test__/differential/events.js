/** Notes an emitter's events in order, with repeats as one. `closed` resolves to them, and never rejects. */
function watch(emitter, names) {
  const seen = [];
  for (const name of names) emitter.on(name, () => seen.at(-1) === name || seen.push(name));
  const closed = new Promise((resolve) => emitter.on('close', () => resolve(seen.join(' '))));
  return { seen, closed };
}

/** Resolves to all that a stream gave before it closed. */
function textOf(stream) {
  let text = '';
  stream.on('data', (chunk) => (text += chunk));
  return new Promise((resolve) => stream.on('close', () => resolve(text)));
}

/** Resolves to how a call that takes a callback ended, and whether before it returned. */
function outcomeOf(call) {
  return new Promise((resolve) => {
    let when = 'at once';
    try {
      call((error) => resolve([`called back ${when}`, error?.code]));
      when = 'later';
    } catch (error) {
      resolve(['threw', error.code]);
    }
  });
}

module.exports = { outcomeOf, textOf, watch };
