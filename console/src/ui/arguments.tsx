import { hasHidden } from './exact.js';
import { Notice } from './page.js';
import { Json } from './text.js';

/** A call's arguments, to the character. `text` is absent once they are erased. */
export function Arguments({ text }: { text: string | undefined }) {
  if (text === undefined) return <p className="soft">The arguments of this call have been erased.</p>;
  return (
    <>
      {hasHidden(text) && (
        <Notice tone="warning" icon="eye">
          <p>
            These hold characters that are invisible, or that reorder or cover text. Each is spelt out and
            marked.
          </p>
        </Notice>
      )}
      <Json text={text} what="the arguments" />
    </>
  );
}
