// Signs in over TLS with each password. Arguments: HOST PORT CERTIFICATE PASSWORD...
const fs = require('fs');
const { Client } = require('cassandra-driver');

async function main(host, port, certificate, ...passwords) {
  for (const password of passwords) {
    const client = new Client({
      contactPoints: [`${host}:${port}`],
      localDataCenter: 'datacenter1',
      credentials: { username: 'root', password },
      sslOptions: { ca: fs.readFileSync(certificate), servername: 'localhost', rejectUnauthorized: true },
      socketOptions: { connectTimeout: 60000 },
    });
    try {
      console.log((await client.execute('LIST USERS')).first().name);
    } catch (failure) {
      console.log(failure.message.includes('are incorrect') ? 'refused' : failure.message);
    }
    await client.shutdown();
  }
}

main(...process.argv.slice(2));
