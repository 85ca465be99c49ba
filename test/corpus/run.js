// npm run test:corpus -- [FOLDER] [JEST OPTIONS]. Suites find the folder in CORPUS.
import { spawnSync } from 'node:child_process';
import { existsSync } from 'node:fs';
import { resolve } from 'node:path';

const options = process.argv.slice(2);
const given = options[0]?.startsWith('-') ? undefined : options.shift();
const folder = given ? resolve(process.env.INIT_CWD ?? '.', given) : resolve('../shared/corpus');
if (!existsSync(folder)) {
  console.error(`There is no corpus at ${folder}. Name its folder: npm run test:corpus -- FOLDER`);
  process.exit(2);
}

const env = { ...process.env, CORPUS: folder };
for (const script of [['build'], ['jest', '--', '-c', 'test/corpus/jest.config.js', '-i', ...options]]) {
  const { status } = spawnSync('npm', ['run', '-s', ...script], { env, stdio: 'inherit' });
  if (status !== 0) process.exit(status ?? 1);
}
