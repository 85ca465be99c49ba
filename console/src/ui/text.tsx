import { type ReactNode, useMemo } from 'react';
import { CopyButton } from './button.js';
import { laidOut, revealed } from './exact.js';

/** Beyond this many pieces, text is still shown in full but without colour, which would stall the page. */
const PIECES_MAX = 5000;

/** Text from an agent, a vendor or a person. It cannot hide characters, or reorder what is around it. */
export function Text({ children, lines }: { children: string; lines?: boolean }) {
  const parts = revealed(children, lines);
  const marked = (part: string, at: number) =>
    at % 2 ? (
      <mark key={at} className="hidden-character" title="A character that would not show">
        {part}
      </mark>
    ) : (
      part
    );
  return (
    <bdi dir="ltr" className={lines ? 'lines' : undefined}>
      {parts.length > PIECES_MAX ? parts.join('') : parts.map(marked)}
    </bdi>
  );
}

/** An id on one line, to be copied. */
export function Id({ children, what }: { children: string; what: string }) {
  return (
    <span className="id">
      <code title={children}>
        <Text>{children}</Text>
      </code>
      <CopyButton text={children} what={what} />
    </span>
  );
}

interface CodeProps {
  text: string;
  /** Completes "Copy …". Without it there is no button. */
  what?: string;
}

function Block({ text, what, children }: CodeProps & { children: ReactNode }) {
  return (
    <div className="code">
      <pre>{children}</pre>
      {what && <CopyButton text={text} what={what} />}
    </div>
  );
}

/** Long lines wrap, so that nothing is out of sight. */
export function Code(props: CodeProps) {
  return (
    <Block {...props}>
      <Text lines>{props.text}</Text>
    </Block>
  );
}

/** JSON text, indented and otherwise exactly as written. */
export function Json({ text, what }: CodeProps) {
  const shown = useMemo(() => {
    const tokens = laidOut(text);
    if (tokens.length > PIECES_MAX) return <Text lines>{tokens.map((token) => token.text).join('')}</Text>;
    return tokens.map((token, at) => (
      <span key={at} className={`json-${token.kind}`}>
        {token.kind === 'mark' ? token.text : <Text>{token.text}</Text>}
      </span>
    ));
  }, [text]);
  return (
    <Block text={text} what={what}>
      {shown}
    </Block>
  );
}
