const PATHS = {
  back: "M10 3 5 8l5 5",
  check: "m3 8.5 3.5 3.5L13 4.5",
  copy: "M5.5 5.5h8v8h-8zM10.5 3V2.5h-8v8H3",
  cross: "m4 4 8 8m0-8-8 8",
  down: "m3 6 5 5 5-5",
  download: "M8 2v8M4.5 7 8 10.5 11.5 7M2.5 13.5h11",
  first: "M4 3v10m8-10L7 8l5 5",
  forward: "m6 3 5 5-5 5",
  grip: "M6 4h.01M10 4h.01M6 8h.01M10 8h.01M6 12h.01M10 12h.01",
  last: "M12 3v10M4 3l5 5-5 5",
  link: "m6 10 4-4M7 4.5l1.2-1.2a3.18 3.18 0 0 1 4.5 4.5L11.5 9M9 11.5l-1.2 1.2a3.18 3.18 0 0 1-4.5-4.5L4.5 7",
  moon: "M13.5 9.5a5.75 5.75 0 1 1-7-7 5.1 5.1 0 0 0 7 7z",
  open: "M2 13V3.5h4l1.5 2H14V13z",
  type: "m6.5 13 4-10 4 10M8 10h5M1 13l2.25-5.5L5 12",
  up: "m3 10 5-5 5 5",
};

export function Icon({ name }: { name: keyof typeof PATHS }) {
  return (
    <svg class="icon" viewBox="0 0 16 16" aria-hidden="true">
      <path d={PATHS[name]} />
    </svg>
  );
}
