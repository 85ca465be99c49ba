// For NODE_OPTIONS=--require: prints each route as Fastify registers it.
require('node:diagnostics_channel').subscribe('fastify.initialization', ({ fastify }) =>
  fastify.addHook('onRoute', ({ method, url }) => console.error(`route ${method} ${url}`)),
);
