import { spawnSync } from 'node:child_process';
import { pathToFileURL } from 'node:url';
import { BIN } from '#libs/testkit';

// Cedar reads its request through JavaScript, so a getter can force what load brings about by chance.
const DEOPTIMISE_MIDWAY = `
  const { isAuthorized } = require('@cedar-policy/cedar-wasm/nodejs');
  const uid = { type: 'Action', id: 'a' };
  const request = {
    principal: uid, action: uid, resource: uid, entities: [],
    policies: { staticPolicies: 'permit (principal, action, resource);' },
    get context() { %DeoptimizeFunction(isAuthorized); return {}; },
  };
  %PrepareFunctionForOptimization(isAuthorized);
  isAuthorized(request);
  %OptimizeFunctionOnNextCall(isAuthorized);
  console.log(isAuthorized(request).response.decision);`;

it('survives a deoptimisation in the middle of a decision, in any process of the command line', () => {
  const script = `
    process.argv = [process.execPath, 'counterfoil', '--version'];
    process.on('exit', () => { ${DEOPTIMISE_MIDWAY} });
    import(${JSON.stringify(pathToFileURL(BIN).href)});`;
  const ran = spawnSync(process.execPath, ['--allow-natives-syntax', '-e', script], { encoding: 'utf8' });
  expect(ran).toMatchObject({ status: 0, stderr: '', stdout: expect.stringMatching(/allow\n$/) });
});
