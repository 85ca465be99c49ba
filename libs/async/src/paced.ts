/**
 * Gives a function that runs tasks in order, and only `perTurn` of them in one turn of the event loop, so that other
 * work goes on. Once `waitingMax` are waiting, a task runs at once.
 */
export function paced(perTurn: number, waitingMax: number): (task: () => void) => void {
  const waiting: (() => void)[] = [];
  const turn = (): void => {
    const due = waiting.splice(0, perTurn);
    if (waiting.length > 0) setImmediate(turn);
    for (const task of due) task();
  };
  return (task) => {
    if (waiting.length >= waitingMax) task();
    else if (waiting.push(task) === 1) setImmediate(turn);
  };
}
