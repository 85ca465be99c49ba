import type { HttpParameter } from '#libs/contracts';
import type { ImportedTool } from './import.js';

interface Operation {
  operationId?: string;
  summary?: string;
  parameters?: { name: string; in: HttpParameter['in'] }[];
  requestBody?: unknown;
}

export function importTools(document: unknown): { tools: ImportedTool[] } {
  const { paths } = document as { paths: Record<string, Record<string, Operation>> };
  const tools = Object.entries(paths).flatMap(([path, item]) =>
    Object.entries(item).flatMap(
      ([method, { operationId, summary, parameters = [], requestBody }]): ImportedTool[] => {
        if (!operationId) return [];
        const operation = {
          method: method.toUpperCase(),
          path,
          parameters: parameters.map((each) => ({
            name: each.name,
            in: each.in,
            style: each.in === 'query' ? 'form' : 'simple',
            explode: each.in === 'query',
          })),
          body: requestBody ? { mediaType: 'application/json' } : undefined,
        };
        return [
          {
            name: operationId,
            description: summary ?? '',
            tags: [],
            readOnly: method === 'get',
            destructive: method === 'delete',
            inputSchema: { type: 'object' },
            operation,
          },
        ];
      },
    ),
  );
  return { tools };
}
