// A registry on a free local port, with no upstream. It sends the port to its parent, and ends with it.
const path = require('node:path');
const { runServer } = require('verdaccio');

const [home] = process.argv.slice(2);
process.on('disconnect', () => process.exit());

runServer({
  self_path: home,
  storage: path.join(home, 'storage'),
  auth: { htpasswd: { file: path.join(home, 'htpasswd') } },
  uplinks: {},
  packages: { '**': { access: '$all', publish: '$all' } },
  max_body_size: '100mb',
  web: { enable: false },
  logs: { type: 'stdout', level: 'error' },
}).then((server) => server.listen(0, '127.0.0.1', () => process.send(server.address().port)));
