// Pieces over loopback sockets, HTTP and fetch.
const assert = require('node:assert/strict');
const { once } = require('node:events');
const http = require('node:http');
const net = require('node:net');
const { textOf, watch } = require('./events.js');

const HOST = '127.0.0.1';

async function withServer(server, work) {
  await once(server.listen(0, HOST), 'listening');
  try {
    return await work(server.address().port);
  } finally {
    server.close().closeAllConnections?.();
  }
}

/** The kernel takes small writes at once, so they arrive however the socket is then closed. */
function hangUp({ some, word, pick, flip }) {
  const [words, ending, isCorked] = [some(1, 3, word), pick('end', 'destroy', 'destroySoon'), flip()];
  return () => {
    const server = net.createServer();
    const received = once(server, 'connection').then(([socket]) => textOf(socket));
    return withServer(server, async (port) => {
      const socket = net.connect(port, HOST);
      const { closed } = watch(socket, ['connect', 'error', 'close']);
      await once(socket, 'connect');
      const written = [];
      if (isCorked) socket.cork();
      for (const text of words) socket.write(text, (error) => written.push(error?.code ?? text));
      if (isCorked) socket.uncork();
      const { bytesWritten } = socket;
      socket[ending]();
      return [await received, await closed, written, bytesWritten];
    });
  };
}

/** Each reply comes after the server has seen its request, and a write that is too large to take at once keeps its place. */
function echo({ some, word, pick, flip }) {
  const [words, waitsForConnect] = [some(1, 2, () => [word(), word().repeat(pick(1, 1, 40_000))]), flip()];
  return () => {
    let served = '';
    const server = net.createServer((socket) => socket.on('data', (data) => (served += data)).pipe(socket));
    return withServer(server, async (port) => {
      const socket = net.connect(port, HOST);
      const [{ closed }, text] = [watch(socket, ['connect', 'data', 'end', 'error', 'close']), textOf(socket)];
      let [sent, echoed] = [0, 0];
      socket.on('data', (data) => (echoed += data.length));
      if (waitsForConnect) await once(socket, 'connect');
      for (const pair of words) {
        for (const part of pair) socket.write(part);
        sent += pair.join('').length;
        while (echoed < sent) await once(socket, 'data');
        assert.equal(served.length, sent);
      }
      socket.end('.');
      return [await closed, (await text) === `${words.flat().join('')}.`];
    });
  };
}

/** The server speaks first and hangs up. The client waits for one event at a time. */
function greeting({ word }) {
  const text = word();
  return () =>
    withServer(
      net.createServer((socket) => socket.end(text)),
      async (port) => {
        const socket = net.connect(port, HOST);
        const { closed } = watch(socket, ['connect', 'data', 'end', 'error', 'close']);
        return [await textOf(socket), await closed];
      },
    );
}

/** Replies with the request's method, URL, one header and body. */
const mirror = () =>
  http.createServer((request, response) => {
    const reply = (body) => response.end([request.method, request.url, request.headers['x-word'], body].join(' '));
    request.toArray().then(
      (chunks) => reply(chunks.join('')),
      () => {},
    );
  });

function requests({ some, word, flip }) {
  const [bodies, keepAlive] = [some(1, 2, () => some(0, 2, word)), flip()];
  return () =>
    withServer(mirror(), async (port) => {
      const agent = new http.Agent({ keepAlive, maxSockets: 1 });
      const send = async (parts, index) => {
        const request = http.request({ host: HOST, port, agent, method: 'POST', path: `/${index}`, timeout: 60_000 });
        const { closed } = watch(request, ['socket', 'response', 'timeout', 'error', 'close']);
        for (const part of parts) request.write(part);
        const [response] = await once(request.end(), 'response');
        return [await textOf(response), await closed];
      };
      return Promise.all(bodies.map(send)).finally(() => agent.destroy());
    });
}

/** One URL, one set of options and one body serve every call. */
function fetches({ some, word, pick }) {
  const calls = some(1, 3, () => [word(), pick('url', 'url', 'request', 'aborted', 'refused')]);
  return () =>
    withServer(mirror(), (port) => {
      const [url, body, headers] = [new URL(`http://${HOST}:${port}`), new URLSearchParams(), {}];
      const send = async ([text, how]) => {
        url.pathname = headers['x-word'] = text;
        body.set('word', text);
        const controller = new AbortController();
        const options = { method: how === 'refused' ? 'GET' : 'POST', headers, body, signal: controller.signal };
        const request = how === 'request' ? new Request(url, options) : undefined;
        const reply = request ? fetch(request) : fetch(url, options);
        if (how === 'aborted') controller.abort();
        return [request?.bodyUsed, await reply.then((response) => response.text(), String)];
      };
      return Promise.all(calls.map(send));
    });
}

module.exports = { hangUp, echo, greeting, requests, fetches };
