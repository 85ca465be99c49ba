import { once } from 'node:events';
import { basename, resolve, sep } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { watch } from 'chokidar';
import { messageOf } from '#libs/contracts';
import { pathsOf, type Sources } from '#libs/workspace';
import { EXIT, Failure } from '../exit.js';
import { readFolder } from '../folder.js';
import { note } from '../output.js';

// Longer than the 50 ms in which chokidar reports only a file's first change.
const QUIET_MS = 150;
const RETRY_MS = 2000;

/** Calls `apply` whenever the folder's sources have changed, one call at a time. */
export class FolderWatcher {
  private readonly watcher;
  private wanted: string[] = [];
  private timer?: NodeJS.Timeout;
  private applying = Promise.resolve();
  private lastFault?: string;
  private closed = false;

  constructor(
    private readonly folder: string,
    private tried: Sources,
    private readonly apply: (sources: Sources) => Promise<void>,
  ) {
    this.watcher = watch([], { ignoreInitial: true, ignored: (path) => !this.matters(resolve(path)) })
      .on('all', () => this.schedule(QUIET_MS))
      .on('error', (error) => note(`warning: changes to ${folder} may be missed: ${messageOf(error)}`));
  }

  async start(): Promise<void> {
    this.follow(this.tried);
    await once(this.watcher, 'ready').catch(() => undefined);
    // The folder may have changed while the gateway was starting.
    this.schedule(0);
  }

  async close(): Promise<void> {
    this.closed = true;
    clearTimeout(this.timer);
    await this.applying;
    await this.watcher.close();
  }

  /** Only sources and the folders that lead to them: the data folder or a log may lie beside them. */
  private matters(path: string): boolean {
    const isListed = ['policies', 'cases'].some((name) =>
      `${path}${sep}`.startsWith(resolve(this.folder, name) + sep),
    );
    if (isListed && !basename(path).startsWith('.')) return true;
    return this.wanted.some((file) => `${file}${sep}`.startsWith(path.endsWith(sep) ? path : path + sep));
  }

  private follow(sources: Sources): void {
    const files = pathsOf(sources).map((file) => resolve(this.folder, file));
    const fresh = files.filter((file) => !this.wanted.includes(file));
    if (fresh.length === 0) return;
    this.wanted.push(...fresh);
    this.watcher.add([this.folder, ...new Set(fresh.map((file) => resolve(file, '..')))]);
  }

  private schedule(afterMs: number): void {
    clearTimeout(this.timer);
    if (this.closed) return;
    this.timer = setTimeout(() => void (this.applying = this.applying.then(() => this.reapply())), afterMs);
  }

  private async reapply(): Promise<void> {
    try {
      const sources = await readFolder(this.folder);
      if (isDeepStrictEqual(sources, this.tried)) return;
      this.tried = sources;
      this.follow(sources);
      await this.apply(sources);
      this.lastFault = undefined;
    } catch (error) {
      const fault = messageOf(error);
      const refused = error instanceof Failure && error.exitCode === EXIT.invalid;
      if (refused || fault !== this.lastFault) note(`${fault}\nThe running version stays.`);
      this.lastFault = fault;
      if (refused) return;
      // Control may be restarting, and no further change may come.
      this.tried = {};
      this.schedule(RETRY_MS);
    }
  }
}
