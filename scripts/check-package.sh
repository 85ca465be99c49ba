#!/usr/bin/env bash
# Installs the package outside the checkout, and runs it there.
# "pack" installs what npm pack makes of the working tree; "git" installs the last commit. The default is both.
set -euo pipefail
checkout=$(cd "$(dirname "$0")/.." && pwd)
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
unset REDIS_URL
# A Redis that scripts/set-up.js installed inside the checkout.
PATH="$checkout/.tools/redis/bin:$PATH"
# Where SQLite must be compiled, this takes a fraction of the time.
export CFLAGS=-O0 CXXFLAGS=-O0

[ $# -gt 0 ] || set -- pack git
for source in "$@"; do
  case $source in
    pack)
      (cd "$checkout" && npm pack --silent --pack-destination "$scratch")
      package=$(echo "$scratch"/counterfoil-*.tgz)
      ;;
    git) package="git+file://$checkout#$(git -C "$checkout" rev-parse HEAD)" ;;
    *) echo "usage: $0 [pack] [git]" >&2 && exit 2 ;;
  esac

  echo "Installing $package"
  mkdir "$scratch/$source"
  cd "$scratch/$source"
  echo '{"private": true}' >package.json
  npm install "$package"

  if find node_modules/counterfoil/dist -name '*.test.js' -o -name testkit | grep .; then
    echo 'The package holds test code.' >&2 && exit 1
  fi
  node --input-type=module -e "
    import { createRequire } from 'node:module';
    import { workerHandler } from 'counterfoil/worker';
    import 'counterfoil/dist/libs/json/src/index.js';
    createRequire(import.meta.url)('counterfoil/package.json');
    workerHandler({ connection: 'a/b', publicKey: process.argv[1], tools: {} });
  " "$(node_modules/.bin/counterfoil connectors worker-key | awk '/^public/ { print $3 }')"
  cat >worker.mts <<'WORKER'
import { type Sequence, url } from 'counterfoil/worker';
export const read: Sequence<{ id: string }> = ({ id }, vendor) => vendor.json('GET', url`/orders/${id}`);
WORKER
  "$checkout/node_modules/.bin/tsc" --noEmit --strict --module nodenext --types node \
    --typeRoots "$checkout/node_modules/@types" worker.mts
  node_modules/.bin/counterfoil demo --exit
  node "$checkout/scripts/check-console.js" node_modules/.bin/counterfoil
  node_modules/.bin/counterfoil init starter
  node_modules/.bin/counterfoil policy test starter
done
echo "The package works from: $*"
