import { spawnSync } from 'node:child_process';

test.each(['process.exit()', 'throw new Error("crash")', ''])(
  'the lines of every turn are written, in order, when a process ends by %j',
  (ending) => {
    const program = `
      import { setTimeout } from 'node:timers/promises';
      import { createLog } from './dist/libs/runtime/src/log.js';
      const log = createLog('edge', 'info');
      log.info('one');
      log.info('two');
      await setTimeout(500);
      log.info('three');
      log.info('four');
      ${ending}`;
    const { stderr } = spawnSync(process.execPath, ['--input-type=module', '-e', program], {
      encoding: 'utf8',
    });
    expect(stderr.match(/(?<="msg":")\w+/g)).toEqual(['one', 'two', 'three', 'four']);
  },
);
