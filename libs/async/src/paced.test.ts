import { setImmediate as nextTurn } from 'node:timers/promises';
import { expect, it } from '@jest/globals';
import { paced } from './paced.js';

it('runs a few tasks a turn, and at once those for which there is no room', async () => {
  const ran = [];
  const pace = paced(2, 5);
  for (const n of [1, 2, 3, 4, 5, 6]) pace(() => ran.push(n));
  const byTurn = [];
  for (let turn = 0; turn < 4; turn++, await nextTurn()) byTurn.push(ran.splice(0));
  expect(byTurn).toEqual([[6], [1, 2], [3, 4], [5]]);
});
