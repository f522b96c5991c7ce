// Whether a server of this process has a request, on real loopback sockets.
const assert = require('node:assert/strict');
const { once } = require('node:events');
const http = require('node:http');
const { test } = require('node:test');
const { OwnServers } = require('../npm/hooks/controls/own-servers.js');
const { Patches } = require('../npm/hooks/patches.js');

test('a request is with its server from its arrival to the answer, also on a connection that is kept', async (t) => {
  const [patches, server, agent] = [new Patches(), http.createServer(), new http.Agent({ keepAlive: true })];
  t.after(() => (patches.undo(), agent.destroy(), server.close()));
  const servers = new OwnServers(patches);
  await once(server.listen(0, '127.0.0.1'), 'listening');
  for (const isKept of [false, true]) {
    const isWithServer = servers.watch();
    const request = http.get({ host: '127.0.0.1', port: server.address().port, agent });
    const seen = [isWithServer()];
    const [, response] = await once(server, 'request');
    seen.push(isWithServer());
    response.end();
    assert.deepEqual([...seen, isWithServer(), request.reusedSocket], [false, true, false, isKept]);
    const [answer] = await once(request, 'response');
    await once(answer.resume(), 'close');
  }
});
