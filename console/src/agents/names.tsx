import { Text } from '../ui/index.js';

/** Groups, or patterns of tools or models. */
export function Names({ of }: { of: string[] }) {
  if (of.length === 0) return <span className="soft">None</span>;
  return (
    <span className="names">
      {of.map((name, at) => (
        <code key={at}>
          <Text>{name}</Text>
        </code>
      ))}
    </span>
  );
}
