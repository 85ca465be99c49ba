import { type ReactNode, useEffect, useRef } from 'react';

/** Takes the focus as it appears, so that what came of a press is seen and read out. */
export function Focused({ children }: { children: ReactNode }) {
  const ref = useRef<HTMLDivElement>(null);
  useEffect(() => ref.current?.focus(), []);
  return (
    <div ref={ref} tabIndex={-1}>
      {children}
    </div>
  );
}
