import type { Json, JsonObject } from '#libs/json';
import { objectIn, objectsIn } from '../loose.js';

const NAME = /^[\w.:/@-]{1,128}$/;
const REASONS_MAX = 128;
const RESPONSE_ENDS = new Set<Json | undefined>(['completed', 'incomplete', 'failed']);

/** What a provider says of its answer, in its own words. It holds only names, and none of the content. */
export class Summary {
  id?: string;
  model?: string;
  readonly finishReasons: string[] = [];

  /** Takes a whole answer, or one event of a stream, of any endpoint. */
  note(event: JsonObject): this {
    const answer = objectIn(event.message ?? event.response ?? event);
    this.id ??= nameIn(answer.id);
    this.model ??= nameIn(answer.model);
    for (const choice of objectsIn(event.choices)) this.finished(choice.finish_reason);
    this.finished(objectIn(event.delta ?? event).stop_reason);
    if (answer.object === 'response' && RESPONSE_ENDS.has(answer.status))
      this.finished(objectIn(answer.incomplete_details).reason ?? answer.status);
    return this;
  }

  private finished(value: Json | undefined): void {
    const reason = nameIn(value);
    if (reason && this.finishReasons.length < REASONS_MAX) this.finishReasons.push(reason);
  }
}

function nameIn(value: Json | undefined): string | undefined {
  return typeof value === 'string' && NAME.test(value) ? value : undefined;
}
