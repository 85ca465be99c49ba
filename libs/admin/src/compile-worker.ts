import { parentPort, workerData } from 'node:worker_threads';
import { compileWorkspace, type Sources } from '#libs/workspace';

parentPort?.postMessage(compileWorkspace(workerData as Sources));
