# The full image has the compiler that better-sqlite3 needs where it cannot fetch a binary.
FROM node:24-bookworm AS packages
WORKDIR /app
COPY package.json package-lock.json ./
RUN npm ci --omit=dev --ignore-scripts \
  && npm rebuild better-sqlite3 \
  && node -e "require('better-sqlite3')(':memory:')"

FROM node:24-bookworm AS build
WORKDIR /app
COPY package.json package-lock.json ./
RUN npm ci --ignore-scripts
COPY . .
RUN npm run build && rm -r dist/libs/testkit

FROM node:24-bookworm-slim
WORKDIR /app
ENV NODE_ENV=production COUNTERFOIL_HOST=0.0.0.0
COPY --from=packages /app/node_modules node_modules
COPY --from=build /app/dist/bundle dist/bundle
COPY --from=build /app/dist/cli dist/cli
COPY --from=build /app/dist/console dist/console
COPY --from=build /app/dist/libs dist/libs
COPY --from=build /app/dist/services dist/services
COPY package.json LICENSE ./
COPY cli/bin.js cli/bin.js
COPY connectors connectors
COPY schemas schemas
COPY fixtures/shop fixtures/shop
COPY fixtures/starter fixtures/starter
# By number, so that Kubernetes can tell that it is not root.
USER 1000:1000
ENTRYPOINT ["node", "/app/cli/bin.js"]
CMD ["--help"]
