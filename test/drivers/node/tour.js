// Takes the Node.js driver on the tour that tour_test.go describes. Arguments: HOST PORT.
const { Client, types } = require('cassandra-driver');

async function write(client) {
  const query = 'INSERT INTO tour.notes (owner, n, tags, at) VALUES (?, ?, ?, ?)';
  const batch = [];
  for (let n = 0; n < 25; n++) {
    const params = ['user1', n, ['b', 'a'], { city: 'Zürich', floor: n }];
    if (n < 20) await client.execute(query, params, { prepare: true });
    else batch.push({ query, params });
  }
  await client.batch(batch, { prepare: true });
  const result = await client.execute("INSERT INTO tour.notes (owner, n) VALUES ('user1', 0) IF NOT EXISTS");
  console.log(`applied: ${result.wasApplied()}`);
}

async function read(client) {
  const select = (options) =>
    client.execute('SELECT * FROM tour.notes WHERE owner = ?', ['user1'], { prepare: true, ...options });
  const pages = [];
  do {
    pages.push(await select({ fetchSize: 10, pageState: pages.at(-1)?.pageState }));
  } while (pages.at(-1).pageState);
  const rows = pages.flatMap((page) => page.rows);
  console.log(`rows: ${rows.length} in ${pages.length} pages`);
  console.log(`first: ${rows[0].n} ${rows[0].tags} ${rows[0].at.city}`);

  await client.execute('ALTER TABLE tour.notes ADD body text');
  console.log(`columns after ALTER: ${(await select()).columns.length}`);
  const table = await client.metadata.getTable('tour', 'notes');
  console.log(`key: ${[...table.partitionKeys, ...table.clusteringKeys].map((c) => c.name)} ${table.clusteringOrder}`);
  console.log(`columns: ${table.columns.map((c) => c.name).sort()}`);

  const trace = await client.metadata.getTrace((await select({ traceQuery: true })).info.traceId);
  console.log(`traced: ${trace.events.length > 0}`);
  await client.execute('SELECT * FROM tour.notes WHERE n = 1').catch((e) => {
    console.log(`asks for filtering: ${e.code === types.responseErrorCodes.invalid && e.message.includes('ALLOW FILTERING')}`);
  });
}

async function main([host, port]) {
  const client = new Client({
    contactPoints: [host], protocolOptions: { port: Number(port) }, localDataCenter: 'datacenter1',
  });
  try {
    await client.execute("CREATE KEYSPACE tour WITH replication = {'class': 'NetworkTopologyStrategy', 'datacenter1': 3}");
    await client.execute('CREATE TYPE tour.place (city text, floor int)');
    await client.execute(`CREATE TABLE tour.notes (owner text, n int, tags set<text>, at frozen<place>,
      PRIMARY KEY (owner, n)) WITH CLUSTERING ORDER BY (n DESC)`);
    await write(client);
    await read(client);
  } finally {
    await client.shutdown();
  }
}

main(process.argv.slice(2));
