import { parentPort } from 'node:worker_threads';
import { compileWorkspace, type Sources } from '#libs/workspace';

parentPort?.once('message', (sources: Sources) => parentPort?.postMessage(compileWorkspace(sources)));
