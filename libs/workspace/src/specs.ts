import { importSpec } from '#libs/openapi';
import { misindentedKeyIn } from './hints.js';
import type { Report } from './report.js';
import { sourceOf, sourcePathOf, type Sources, SPEC_BYTES_MAX } from './sources.js';
import type { Place } from './yaml/place.js';

export type Spec = ReturnType<typeof importSpec>;

/** Imports each spec once, however many connections share it. */
export class Specs {
  private readonly imported = new Map<string, Spec>();

  constructor(
    private readonly sources: Sources,
    private readonly report: Report,
  ) {}

  /** Gives the spec that is `written` at `place`, or reports why there is none. */
  load(place: Place, written: string): Spec | undefined {
    if (/^[a-z]+:\/\//i.test(written)) {
      place.problem('expected a file, not a URL; download the document into this folder');
      return undefined;
    }
    const path = sourcePathOf(written);
    let spec = this.imported.get(path);
    if (!spec) {
      const source = sourceOf(this.sources, path, SPEC_BYTES_MAX);
      if ('fault' in source) {
        place.problem(`cannot read ${path}: ${source.fault}`);
        return undefined;
      }
      spec = importSpec(source.text, path);
      this.imported.set(path, spec);
      this.report.problems.push(...spec.problems);
      this.report.warnings.push(...misindentedKeyIn(path, source.text));
    }
    return spec.problems.length === 0 ? spec : undefined;
  }
}
