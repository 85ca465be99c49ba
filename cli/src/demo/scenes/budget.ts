import { formatUsd, type Standing } from '#libs/contracts';
import type { Scene, Stage } from '../stage.js';

const MODEL = 'demo-writer';
/** Micro-USD for a token, as fixtures/shop/workspace.yaml prices it. */
const PRICE = { input: 3, output: 15 };

export const budget: Scene = {
  title: 'Budget: the agent calls a model, then asks for more than its $1 can cover',
  async play(stage) {
    const { provider } = stage;
    const standing = (): Promise<Standing> => stage.admin.get(['agents', 'support', 'budget']);
    await chat(stage, 'Write to the customer about the teapot.', 200);
    const { prompt_tokens: input, completion_tokens: output } = provider.usage;
    const charged = { spentMicroUsd: input * PRICE.input + output * PRICE.output, reservedMicroUsd: 0 };
    const cost = `$${formatUsd(charged.spentMicroUsd)}`;
    stage.check(`${input} tokens in and ${output} out cost exactly ${cost}`, await standing(), charged);

    const code = await chat(stage, 'Now write a novel about it.', 100_000);
    stage.check('the worst case did not fit the budget', code, 'budget_exceeded');
    stage.check(
      'the provider got no second request, and nothing more was spent',
      [provider.requests, await standing()],
      [1, charged],
    );
  },
};

/** Gives the code of the refusal, if there is one. */
async function chat(stage: Stage, content: string, cap: number): Promise<string | undefined> {
  stage.say('call', `${MODEL} "${content}", up to ${cap} tokens`);
  const { choices, error } = await stage.agent.chat({
    model: MODEL,
    messages: [{ role: 'user', content }],
    max_completion_tokens: cap,
  });
  stage.say('answer', error ? `${error.code}: ${error.message}` : (choices?.[0]?.message.content ?? ''));
  return error?.code;
}
