import type { Result } from '#libs/contracts';
import { isJsonObject } from '#libs/json';

export interface GraphqlFault {
  /** Completes "the vendor answered 200, but …". */
  cause: string;
  /** False only where the answer shows that nothing was executed. */
  mayHaveRun: boolean;
}

/** Why a 2xx from a GraphQL server is no success. */
export function graphqlFaultOf(result: Result | undefined): GraphqlFault | undefined {
  const body: unknown = result?.encoding === 'json' ? JSON.parse(result.body) : undefined;
  const { data, errors } = isJsonObject(body) ? body : {};
  if (Array.isArray(errors) ? errors.length > 0 : errors) {
    // A server leaves `data` out of its answer exactly when it refused the request before it began.
    return {
      cause: `its answer holds GraphQL errors${data ? ' beside the data' : ''}`,
      mayHaveRun: data !== undefined,
    };
  }
  return isJsonObject(data) ? undefined : { cause: 'its answer holds no GraphQL data', mayHaveRun: true };
}
