import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';

const PAGES = [
  'README.md',
  ...readdirSync('docs').flatMap((name) => (name.endsWith('.md') ? `docs/${name}` : [])),
];

const proseOf = (page) => readFileSync(page, 'utf8').replace(/```[^]*?```/g, '');
const anchorsOf = (page) =>
  proseOf(page)
    .match(/(?<=^#+ ).*/gm)
    .map((heading) =>
      heading
        .toLowerCase()
        .replace(/[^\w -]/g, '')
        .replaceAll(' ', '-'),
    );

it.each(PAGES)('each link of %s leads to a file, and to its heading', (page) => {
  const broken = (proseOf(page).match(/(?<=\]\()(?!https?:)[^)\s]+/g) ?? []).filter((link) => {
    const [path, anchor] = link.split('#');
    const file = path ? join(dirname(page), path) : page;
    return !existsSync(file) || (anchor !== undefined && !anchorsOf(file).includes(anchor));
  });
  expect(broken).toEqual([]);
});

it("the pages on settings name each of the services' variables", () => {
  const described = ['docs/operations.md', 'docs/redis.md'].map(proseOf).join('');
  const declared = ['services', 'libs']
    .flatMap((root) => readdirSync(root, { recursive: true }).map((path) => join(root, path)))
    .filter((path) => /(?<!\.test)\.ts$/.test(path) && !path.includes('testkit'))
    .flatMap((path) => readFileSync(path, 'utf8').match(/\bCOUNTERFOIL_[A-Z_]+(?=:)/g) ?? []);
  expect(declared).toContain('COUNTERFOIL_LEASE_MS');
  expect(declared.filter((name) => !described.includes(`\`${name}\``))).toEqual([]);
});
