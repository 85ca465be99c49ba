import { type ImportedSpec, importerOf, type ImportOptions } from '#libs/openapi';
import { misindentedKeyIn } from './hints.js';
import type { Report } from './report.js';
import { type Source, sourceOf, sourcePathOf, type Sources, SPEC_BYTES_MAX } from './sources.js';
import { referenceRootOf, refusalOf } from './spec-files.js';
import type { Place } from './yaml/place.js';

export type Spec = ImportedSpec;
type Importer = ReturnType<typeof importerOf>;

/** Parses each spec once, however many connections share it. */
export class Specs {
  private readonly importers = new Map<string, Importer>();

  constructor(
    private readonly sources: Sources,
    private readonly report: Report,
  ) {}

  /** Gives the spec that is `written` at `place`, or reports why there is none. */
  load(place: Place, written: string, options?: ImportOptions): Spec | undefined {
    if (/^[a-z]+:\/\//i.test(written)) {
      place.problem('expected a file, not a URL; download the document into this folder');
      return undefined;
    }
    const path = sourcePathOf(written);
    let importer = this.importers.get(path);
    if (!importer) {
      const read = (file: string): Source => sourceOf(this.sources, file, SPEC_BYTES_MAX);
      const source = read(path);
      if ('fault' in source) {
        place.problem(`cannot read ${path}: ${source.fault}`);
        return undefined;
      }
      importer = confinedImporterOf(source.text, path, read);
      this.importers.set(path, importer);
      this.report.warnings.push(...misindentedKeyIn(path, source.text));
    }
    const spec = importer(options);
    this.report.problems.push(...spec.problems);
    return spec.problems.length === 0 ? spec : undefined;
  }
}

/** Imports the spec at `path`, which sees only the files that it may refer to. */
export function confinedImporterOf(text: string, path: string, read: (path: string) => Source): Importer {
  return importerOf(text, path, (file) => {
    const fault = refusalOf(file, referenceRootOf(path));
    return fault ? { fault } : read(file);
  });
}
