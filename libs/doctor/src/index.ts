export { type DoctorDeps, examine } from './examine.js';
export { check, ofRedis } from './judge.js';
