const CIRCLE = 'M12 3a9 9 0 1 0 0 18 9 9 0 0 0 0-18z';
const SHIELD = 'M12 3 5 6v6c0 4 3 7.5 7 9 4-1.5 7-5 7-9V6z';

const PATHS = {
  alert: 'M12 4 2.5 20h19zM12 10v4M12 17v.01',
  ban: `${CIRCLE}M6 6l12 12`,
  case: 'M4 7h16v12H4zM9 7V4h6v3M4 13h16',
  chart: 'M4 4v16h16M9 16v-4M13.5 16V7M18 16v-6',
  check: 'm5 12.5 4.5 4.5L19 7.5',
  clock: `${CIRCLE}M12 7.5V12l3 2`,
  copy: 'M9 9h11v11H9zM5 15H4V4h11v1',
  cross: 'M6 6l12 12M18 6 6 18',
  dot: 'M12 10a2 2 0 1 0 0 4 2 2 0 0 0 0-4z',
  download: 'M12 4v11M7.5 11l4.5 4.5 4.5-4.5M5 20h14',
  eye: 'M2.5 12S6 5.5 12 5.5 21.5 12 21.5 12 18 18.5 12 18.5 2.5 12 2.5 12zM12 9.5a2.5 2.5 0 1 0 0 5 2.5 2.5 0 0 0 0-5z',
  filter: 'M4 7h16M7 12h10M10 17h4',
  inbox: 'M3 13l3-8h12l3 8v6H3zM3 13h5l1.5 3h5l1.5-3h5',
  info: `${CIRCLE}M12 11v5M12 8v.01`,
  key: 'M8 11a4.5 4.5 0 1 0 0 9 4.5 4.5 0 0 0 0-9zM11.5 12.5 20 4M16.5 7.5l3 3',
  left: 'm14.5 6-6 6 6 6',
  lock: 'M5 11h14v9H5zM8 11V8a4 4 0 0 1 8 0v3',
  pause: 'M9 6v12M15 6v12',
  person: 'M12 4a4 4 0 1 0 0 8 4 4 0 0 0 0-8zM4.5 20.5a8 6.5 0 0 1 15 0',
  play: 'M8 5v14l11-7z',
  plug: 'M9 3v5M15 3v5M6 8h12v3a6 6 0 0 1-12 0zM12 17v4',
  plus: 'M12 5v14M5 12h14',
  question: `${CIRCLE}M9.5 9.5a2.5 2.5 0 1 1 3.5 2.3c-.7.4-1 .9-1 1.7M12 16.5v.01`,
  receipt: 'M5 3h14v18l-3.5-2-3.5 2-3.5-2L5 21zM9 8.5h6M9 12.5h6',
  refresh: 'M20 12a8 8 0 1 1-2.5-5.8L20 8.5M20 4v4.5h-4.5',
  right: 'm9.5 6 6 6-6 6',
  search: 'M11 4a7 7 0 1 0 0 14 7 7 0 0 0 0-14zM16 16l4.5 4.5',
  send: 'M4 12h15M13 6l6 6-6 6',
  shield: SHIELD,
  signOut: 'M10 4H5v16h5M10 12h10M16 8l4 4-4 4',
  swap: 'm8 9 4-4 4 4M8 15l4 4 4-4',
  verified: `${SHIELD}M9 12l2.2 2.2L15 10`,
};

export type IconName = keyof typeof PATHS;

/** Always beside words, so it is hidden from screen readers. */
export function Icon({ name }: { name: IconName }) {
  return (
    <svg className="icon" viewBox="0 0 24 24" aria-hidden>
      <path d={PATHS[name]} />
    </svg>
  );
}
