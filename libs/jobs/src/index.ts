export { type JobHandler, JobWorkers, JobQueues } from './jobs.js';
