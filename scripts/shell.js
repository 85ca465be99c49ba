import { spawnSync } from 'node:child_process';

/**
 * Says what is about to run and why, then runs it. Gives whether it succeeded.
 * @param {string} why
 * @param {string[]} command
 */
export function announced(why, [program = '', ...args]) {
  console.error(`${why}: ${[program, ...args].join(' ')}`);
  // Its output goes to stderr, so that stdout is the demo's or Jest's alone.
  return spawnSync(program, args, { stdio: ['inherit', 2, 2] }).status === 0;
}

/** @param {string} program */
export function isOnPath(program) {
  return spawnSync('/bin/sh', ['-c', 'command -v "$0"', program]).status === 0;
}

/**
 * @param {string} message
 * @returns {never}
 */
export function fail(message) {
  console.error(message);
  process.exit(2);
}
