// What the dashboard's views share, as `Dashboard.X`.

export as namespace Dashboard;

export type Redraw = () => Promise<void>;

/** What every view is given. `signal` aborts when the user leaves it. */
export interface Page {
  user: Api.Profile;
  signal: AbortSignal;
  redraw: Redraw;
  countUnread: () => Promise<void>;
}

export type View = (page: Page, id: string) => Ui.Child | Promise<Ui.Child>;

/** Between the tab that takes the refresh token and the new pair, there is only `takenAt`. */
export interface Login {
  access: string;
  refresh?: string | null;
  takenAt?: number;
}

export type Pair = [number, number];
export type Scale = (value: number) => number;

export interface Axis {
  range: Pair;
  ticks?: (range: Pair, count: number) => number[];
  label?: (value: number) => string;
}

/** A legend's look and its words. */
export type Key = [string, string] | false;
