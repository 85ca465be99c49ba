import { type ComponentProps, useState } from 'react';

/** Holds what is typed, and follows `value` when that changes, as it does on going back. */
export function Following({ value = '', ...rest }: ComponentProps<'input'> & { value?: string }) {
  const [held, hold] = useState({ value, typed: value });
  if (held.value !== value) hold({ value, typed: value });
  return (
    <input {...rest} value={held.typed} onChange={({ target }) => hold({ value, typed: target.value })} />
  );
}
