const SHARE_OF_INCOME_MAX = 0.35;

/** The case keeps `affordable`. Its `outputSchema` does not admit `share`, so that is dropped. */
export default function precheck({ income, instalment }: { income: number; instalment: number }): object {
  const share = instalment / income;
  return { affordable: share <= SHARE_OF_INCOME_MAX, share };
}
