import { Ajv2020 } from 'ajv/dist/2020.js';
import { oncePer, type Tool } from '#libs/contracts';
import { approximate, type JsonObject } from '#libs/json';

const validatorOf = oncePer((tool: Tool) =>
  new Ajv2020({ strict: false, validateFormats: false }).compile(tool.inputSchema),
);

/** What is wrong with `args`, in words that a model can act on. Empty when they fit the tool's schema. */
export function argumentProblems(tool: Tool, args: JsonObject): string[] {
  const validate = validatorOf(tool);
  return validate(approximate(args))
    ? []
    : (validate.errors ?? []).map((error) => `${error.instancePath} ${error.message ?? ''}`);
}
