import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { BIN, cleanEnvironment, eventually } from '#libs/testkit';

/** A command that stays up, in a process group of its own as at a terminal. */
export function launchCli(args, env = {}) {
  const child = spawn(process.execPath, [BIN, ...args], {
    env: { ...cleanEnvironment(), ...env },
    detached: true,
  });
  const closed = once(child, 'close');
  const running = {
    stdout: '',
    stderr: '',
    printed: (pattern) =>
      eventually(() => {
        const found = pattern.exec(running.stdout);
        if (!found) throw new Error(`${pattern} was not printed:\n${running.stdout}\n${running.stderr}`);
        return found;
      }, 50_000),
    /** Ctrl-C. Gives the exit code. */
    async interrupt() {
      if (child.exitCode === null && child.signalCode === null) process.kill(-child.pid, 'SIGINT');
      return (await closed)[0];
    },
  };
  for (const name of ['stdout', 'stderr']) child[name].on('data', (chunk) => (running[name] += chunk));
  return running;
}

/** The server that `up` or `demo` tells an MCP client to use. */
export async function pastedServer(running) {
  const [line] = await running.printed(/\{"mcpServers".*\n/);
  return JSON.parse(line).mcpServers.counterfoil;
}
