import type { Fields } from './fields.js';
import { PREAMBLE_TOKENS, type Survey } from './survey.js';

// Each list names what is known to be sizeable, so that a kind added later is not taken to be free.
const TEXT_BLOCKS = new Set([
  'text',
  'thinking',
  'redacted_thinking',
  'tool_use',
  'tool_reference',
  'tool_removal',
  'compaction',
  'browser_state',
]);
const HOLDING_BLOCKS = new Set(['tool_result', 'search_result', 'mcp_tool_result']);
const PROVIDER_TOOL_BLOCKS = /_tool_(?:use|result)$|^container_upload$/;
const BUILT_IN_TOOLS = /^(?:bash|text_editor|computer|memory|wait|computer_toolset|browser_toolset)_\d+$/;

export function surveyMessages(body: Fields, survey: Survey): void {
  surveyBlocks(body, 'system', survey);
  for (const message of body.objects('messages')) surveyBlocks(message, 'content', survey);
  for (const tool of body.objects('tools')) surveyTool(tool, survey);
  if (['tools', 'thinking', 'output_config', 'output_format'].some((name) => body.has(name))) {
    survey.addedTokens += PREAMBLE_TOKENS;
  }
  survey.noteAny('provider_context', body, 'container', 'thread', 'resumption');
  survey.noteAny('provider_tools', body, 'compaction');
  if (body.objects('mcp_servers').length > 0) survey.note('provider_tools', 'mcp_servers');
  for (const edit of body.child('context_management')?.objects('edits') ?? []) {
    // Clearing only shortens the input. Compacting is a further pass, billed beside the answer.
    if (!edit.text('type')?.startsWith('clear_')) survey.note('provider_tools', edit.path);
  }
  survey.noteTier(body, 'service_tier', 'auto', 'standard_only');
  survey.noteTier(body, 'speed', 'standard');
  survey.noteTier(body, 'inference_geo', 'global');
}

function surveyBlocks(holder: Fields, name: string, survey: Survey): void {
  for (const block of holder.objects(name)) {
    const type = block.text('type') ?? '';
    if (TEXT_BLOCKS.has(type)) continue;
    if (HOLDING_BLOCKS.has(type)) surveyBlocks(block, 'content', survey);
    else if (type === 'image' || type === 'document') surveySource(block, survey);
    else if (type === 'tool_addition') surveyAddition(block.requiredChild('tool'), survey);
    else if (PROVIDER_TOOL_BLOCKS.test(type)) survey.note('provider_tools', block.path);
    else survey.media(block);
  }
}

function surveySource(block: Fields, survey: Survey): void {
  const source = block.requiredChild('source');
  const type = source.text('type');
  if (type === 'content') surveyBlocks(source, 'content', survey);
  else if (type !== 'text') survey.media(block, source.get('data'));
}

function surveyAddition(change: Fields, survey: Survey): void {
  if (change.text('type') !== 'tool_reference') surveyTool(change.child('definition') ?? change, survey);
}

function surveyTool(tool: Fields, survey: Survey): void {
  const type = tool.text('type') ?? 'custom';
  if (BUILT_IN_TOOLS.test(type)) survey.builtInTool(type);
  else if (type !== 'custom') survey.providerTool(tool);
}
