import type { Fields } from './fields.js';
import { memberOf, PREAMBLE_TOKENS, type Survey } from './survey.js';

// Each list names what is known to be sizeable, so that a kind added later is not taken to be free.
const TEXT_PARTS = new Set([
  'text',
  'refusal',
  'input_text',
  'output_text',
  'summary_text',
  'reasoning_text',
]);
const DEFINED_TOOLS = new Set(['function', 'custom']);
const BUILT_IN_TOOLS = new Set(['local_shell', 'apply_patch', 'computer', 'computer_use_preview']);
const TEXT_ITEMS =
  /^(?:(?:function|custom_tool|local_shell|shell|apply_patch|computer|tool_search)_call(?:_output)?|message|reasoning|additional_tools|tool_search_output)$/;

export function surveyChat(body: Fields, survey: Survey): void {
  surveyMessages(body, survey);
  surveyTools(body, survey);
  if (body.has('tools') || body.has('functions') || body.has('response_format')) {
    survey.addedTokens += PREAMBLE_TOKENS;
  }
  const modalities = [body.get('modalities') ?? []].flat();
  if (modalities.some((modality) => modality !== 'text')) survey.note('audio_output', 'modalities');
  survey.noteAny('audio_output', body, 'audio');
  // Beside OpenAI's own: Azure's retrieval, OpenRouter's plugins, and the caps of llama.cpp and TGI.
  survey.noteAny('provider_tools', body, 'web_search_options', 'data_sources', 'plugins');
  survey.noteAny('extra_output', body, 'prediction', 'n_predict', 'max_new_tokens');
  survey.noteTier(body, 'service_tier', 'auto', 'default', 'flex');
}

export function surveyResponses(body: Fields, survey: Survey): void {
  for (const item of [...body.objects('instructions'), ...body.objects('input')]) surveyItem(item, survey);
  surveyTools(body, survey);
  if (body.has('tools') || body.has('text')) survey.addedTokens += PREAMBLE_TOKENS;
  survey.noteAny('provider_context', body, 'previous_response_id', 'conversation', 'prompt');
  if (body.objects('context_management').length > 0) survey.note('provider_tools', 'context_management');
  if (body.flag('background')) survey.note('background', 'background');
  survey.noteTier(body, 'service_tier', 'auto', 'default', 'flex');
  for (const reasoning of body.objects('reasoning')) survey.noteTier(reasoning, 'mode', 'standard');
}

/** Some compatible servers embed images too, given as parts or as messages. */
export function surveyEmbeddings(body: Fields, survey: Survey): void {
  surveyParts(body, 'input', survey);
  surveyMessages(body, survey);
}

function surveyMessages(body: Fields, survey: Survey): void {
  for (const message of body.objects('messages')) {
    surveyParts(message, 'content', survey);
    survey.noteAny('provider_context', message, 'audio');
  }
}

function surveyItem(item: Fields, survey: Survey): void {
  const type = item.text('type') ?? (item.has('role') ? 'message' : 'item_reference');
  const held = type === 'reasoning' && (item.has('id') || item.has('encrypted_content'));
  if (held || !TEXT_ITEMS.test(type)) survey.note('provider_context', item.path);
  surveyParts(item, 'content', survey);
  if (type !== 'shell_call_output') surveyParts(item, 'output', survey);
  surveyTools(item, survey);
}

function surveyParts(holder: Fields, name: string, survey: Survey): void {
  for (const part of holder.objects(name)) {
    const type = part.text('type') ?? '';
    if (!TEXT_PARTS.has(type)) survey.media(part, dataOf(part, type));
  }
}

function dataOf(part: Fields, type: string): ReturnType<typeof memberOf> {
  switch (type) {
    case 'image_url':
    case 'input_image':
    case 'computer_screenshot':
      return memberOf(part.get('image_url'), 'url');
    case 'input_audio':
      return memberOf(part.get('input_audio'), 'data');
    case 'file':
      return memberOf(part.get('file'), 'file_data');
    case 'input_file':
      return part.get('file_data');
    default:
      return undefined;
  }
}

function surveyTools(holder: Fields, survey: Survey): void {
  for (const tool of holder.objects('tools')) {
    const type = tool.text('type') ?? 'function';
    if (type === 'namespace') surveyTools(tool, survey);
    else if (isRunByCaller(tool, type)) survey.builtInTool(type);
    else if (!DEFINED_TOOLS.has(type)) survey.providerTool(tool);
  }
}

function isRunByCaller(tool: Fields, type: string): boolean {
  if (type === 'shell') return tool.child('environment')?.text('type') === 'local';
  if (type === 'tool_search') return tool.text('execution') === 'client';
  return BUILT_IN_TOOLS.has(type);
}
