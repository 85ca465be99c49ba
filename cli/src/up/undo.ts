import { messageOf } from '#libs/contracts';
import { EXIT } from '../exit.js';
import { note } from '../output.js';

/** What has been started, to be stopped last first. */
export class Undo {
  private readonly steps: (() => unknown)[] = [];

  add(step: () => unknown): void {
    this.steps.push(step);
  }

  /** A step that fails does not keep the others from running. */
  async run(): Promise<void> {
    for (const step of this.steps.splice(0).reverse()) {
      try {
        await step();
      } catch (error) {
        note(`counterfoil: while stopping: ${messageOf(error)}`);
        process.exitCode = EXIT.trouble;
      }
    }
  }
}

/** Runs `work`, then undoes what it started, however it ends. To be stopped by `stopping` is no failure. */
export async function withUndo(stopping: AbortSignal, work: (undo: Undo) => Promise<void>): Promise<void> {
  const undo = new Undo();
  try {
    await work(undo);
  } catch (error) {
    if (!stopping.aborted) throw error;
  } finally {
    await undo.run();
  }
}
