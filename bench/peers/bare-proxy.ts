import { fastify } from 'fastify';
import { forward } from './forward.js';
import { listen } from './listen.js';

const app = fastify();
app.post<{ Body: { params: { arguments: { body: unknown } } } }>('/mcp', async (request, reply) =>
  reply.type('application/json').send(await forward(request.body.params.arguments.body)),
);
await app.ready();
await listen(app.server);
