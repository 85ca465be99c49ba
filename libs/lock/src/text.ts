import { Document, Scalar, visit } from 'yaml';

/** What a reviewer would not see, and a model might read: controls, marks, tags and variation selectors. */
const UNSEEN = /(?!\n)[\p{C}\p{Zl}\p{Zp}\p{Default_Ignorable_Code_Point}]/gu;
/** YAML's other styles lose blank space at the edges, or give `<<` a meaning. */
const FRAGILE = /^\s|^<<$|[^\S\n]\n|[^\S\n]$|\n\n$/;

export function textOf(value: unknown): string {
  return printed(new Document(value, { aliasDuplicateObjects: false }));
}

/** No line is folded, so a change shows as itself. A character that does not print is spelt out. */
export function printed(document: Document): string {
  visit(document, {
    Scalar(_, node) {
      if (typeof node.value === 'string' && (node.value.search(UNSEEN) >= 0 || FRAGILE.test(node.value)))
        node.type = Scalar.QUOTE_DOUBLE;
    },
  });
  return document.toString({ lineWidth: 0, doubleQuotedAsJSON: true }).replace(UNSEEN, (mark) => {
    const hex = (mark.codePointAt(0) ?? 0).toString(16);
    return hex.length > 4 ? `\\U${hex.padStart(8, '0')}` : `\\u${hex.padStart(4, '0')}`;
  });
}
