export default async function tearDown() {
  await Promise.all(globalThis.servers.map((server) => server.stop()));
}
