type Environment = Partial<Record<string, string>>;

export const TOKEN_VARIABLE = 'COUNTERFOIL_BRIDGE_TOKEN';
export const TOKEN_LENGTH_MIN = 16;

/** A variable that holds or names the key that unwraps secrets. The recipient can only seal. */
export function vaultKeyIn(env: Environment): string | undefined {
  return Object.keys(env).find((name) => /^COUNTERFOIL_VAULT_(?!RECIPIENT$)/.test(name) && env[name]);
}

/** The server keeps its own settings. It gets none of the gateway's, and the token under no name. */
export function childEnvironmentOf(env: Environment, token: string): Environment {
  return Object.fromEntries(
    Object.entries(env).filter(
      ([name, value]) => !name.startsWith('COUNTERFOIL_') && !value?.includes(token),
    ),
  );
}
