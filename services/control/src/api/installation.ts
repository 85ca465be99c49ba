import { z } from 'zod';
import { DeadLetter, DeadLetterDetail, DoctorCheck } from '#libs/contracts';
import { DeadLettersQuery } from '../installation.controller.js';
import { named, type Operations, whole } from './operation.js';

/** These take only the admin token. */
export const INSTALLATION: Operations = {
  'GET //admin/v1/doctor': {
    id: 'runDoctor',
    summary: 'Check the stores, the services and every workspace',
    answer: z.object({ checks: z.array(named('DoctorCheck', DoctorCheck)) }),
  },
  'GET //admin/v1/dead-letters': {
    id: 'listDeadLetters',
    summary: 'List the messages that services gave up, newest first',
    query: DeadLettersQuery,
    answer: z.object({ deadLetters: z.array(named('DeadLetter', DeadLetter)), total: whole }),
  },
  'GET //admin/v1/dead-letters/{id}': {
    id: 'getDeadLetter',
    summary: 'Read a dead letter with its message',
    answer: DeadLetterDetail,
  },
  'DELETE //admin/v1/dead-letters/{id}': { id: 'dropDeadLetter', summary: 'Delete a dead letter' },
};
