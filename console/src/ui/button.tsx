import { type ComponentProps, useEffect, useState } from 'react';
import { Icon, type IconName } from './icon.js';

interface ButtonProps extends ComponentProps<'button'> {
  kind?: 'plain' | 'primary' | 'danger' | 'quiet';
  icon?: IconName;
  small?: boolean;
  /** Ignores presses but, unlike `disabled`, keeps the focus. */
  busy?: boolean;
}

/** With no children it shows its icon alone, and needs an `aria-label`. */
export function Button({ kind = 'plain', icon, small, busy, onClick, children, ...rest }: ButtonProps) {
  return (
    <button
      type="button"
      className={['button', kind, small && 'small', !children && 'square'].filter(Boolean).join(' ')}
      title={rest['aria-label']}
      aria-disabled={busy}
      onClick={busy ? (event) => event.preventDefault() : onClick}
      {...rest}
    >
      {icon && <Icon name={icon} />}
      {children}
    </button>
  );
}

const SAID_MS = 2000;

/** `what` completes "Copy …". */
export function CopyButton({ text, what, labelled }: { text: string; what: string; labelled?: boolean }) {
  const [said, say] = useState<'Copied' | 'Could not copy'>();
  useEffect(() => {
    const timer = said && setTimeout(() => say(undefined), SAID_MS);
    return () => clearTimeout(timer);
  }, [said]);

  async function copy() {
    try {
      await navigator.clipboard.writeText(text);
      say('Copied');
    } catch {
      say('Could not copy');
    }
  }

  return (
    <>
      <Button
        kind={labelled ? 'plain' : 'quiet'}
        small={!labelled}
        icon={said ? (said === 'Copied' ? 'check' : 'alert') : 'copy'}
        aria-label={labelled ? undefined : `Copy ${what}`}
        onClick={() => void copy()}
      >
        {labelled && (said ?? `Copy ${what}`)}
      </Button>
      <span className="unseen" role="status">
        {said}
      </span>
    </>
  );
}
