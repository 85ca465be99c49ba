import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { rm } from 'node:fs/promises';
import { text } from 'node:stream/consumers';

async function chaos(flags) {
  const child = spawn(process.execPath, ['dist/bench/chaos/main.js', '--seed', '1', ...flags.split(' ')], {
    stdio: ['ignore', 'pipe', 'inherit'],
    timeout: 840_000,
  });
  const [report, [code]] = await Promise.all([text(child.stdout), once(child, 'exit')]);
  process.stderr.write(report);
  return { code, report, failed: report.match(/(?<=^FAIL {2}).*(?= \()/gm) ?? [] };
}

test('every claim holds through one round of faults', async () => {
  expect(await chaos('--calls 1000')).toMatchObject({ code: 0, failed: [] });
});

test('without the fence, the checker finds an effect twice', async () => {
  const { code, report, failed } = await chaos('--calls 200 --only both --without-fence');
  expect(failed).toContain('no effect twice');
  expect(code).toBe(1);
  await rm(/ are in (.+)/.exec(report)[1], { recursive: true });
});

test('a rolling restart under load fails no call', async () => {
  expect(await chaos('--calls 200 --rolling')).toMatchObject({ code: 0, failed: [] });
});
