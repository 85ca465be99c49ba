import fc from 'fast-check';
import { judge } from './judge.js';

const GROUPS = ['finance', 'legal', 'security'];
const word = fc.record({
  person: fc.record({ name: fc.constantFrom('owner', 'a', 'b'), groups: fc.subarray(GROUPS) }),
  decision: fc.constantFrom('approved', 'approved', 'approved', 'rejected'),
});

test('in any order of words, a request is approved only when each group has, and never by the owner', () => {
  const reached = new Set();
  fc.assert(
    fc.property(fc.subarray(GROUPS, { minLength: 1 }), fc.array(word), (approvers, words) => {
      const request = { approvers, waitingFor: approvers, state: 'pending', decisions: [] };
      for (const each of words) {
        let judged;
        try {
          judged = judge(request, [{ name: 'owner' }], each, new Date(0));
        } catch (error) {
          expect(['forbidden', 'conflict']).toContain(error.body.code);
          continue;
        }
        const { decided, state } = judged;
        expect(request.state).toBe('pending');
        expect(decided.groups).not.toEqual([]);
        expect(each.person.groups).toEqual(expect.arrayContaining(decided.groups));
        request.decisions.push(decided);
        request.waitingFor = request.waitingFor.filter((group) => !decided.groups.includes(group));
        request.state = state;
      }
      const given = request.decisions.filter(({ decision }) => decision === 'approved');
      expect(given.map(({ person }) => person)).not.toContain('owner');
      const covered = given.flatMap(({ groups }) => groups).sort();
      expect(request.state === 'approved').toBe(covered.join() === approvers.join());
      expect(request.state === 'rejected').toBe(given.length < request.decisions.length);
      reached.add(request.state);
    }),
    { seed: 4, numRuns: 500 },
  );
  expect([...reached].sort()).toEqual(['approved', 'pending', 'rejected']);
});
