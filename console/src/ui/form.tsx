import type { ReactNode } from 'react';

interface FormProps {
  /** The text of each control, and of the button that was pressed, by `name`. */
  onSubmit: (values: Record<string, string>) => void;
  className?: string;
  role?: 'search';
  children: ReactNode;
}

/** The content security policy lets no form be sent by the browser itself. */
export function Form({ onSubmit, className = 'stack', role, children }: FormProps) {
  return (
    <form
      className={className}
      role={role}
      onSubmit={(event) => {
        event.preventDefault();
        const values = new FormData(event.currentTarget, event.nativeEvent.submitter);
        onSubmit(Object.fromEntries(values) as Record<string, string>);
      }}
    >
      {children}
    </form>
  );
}
