// What the patient's page keeps and passes around, as `Phone.X`. Phones hold what earlier releases stored.

export as namespace Phone;

export interface Pairing {
  id: string;
  secret: string;
  name?: string;
  tasks?: Sitting.Task[];
}

/** One moment. `monotonic` cannot be set, but stops in sleep and compares only within one `run`. */
export interface Reading {
  wall: number;
  monotonic: number;
  run: string;
}

/** A moment at which the server told the time. */
export interface Contact {
  at: Reading;
  server: number;
}

/** What is known of a recording's time. Once it is `settled`, null means that it is uncertain. */
export type When = { read: Reading; before: Contact | null; ageMs: number } | { settled: number | null };

export interface Part {
  channel: Sitting.Task;
  audio: ArrayBuffer;
  fileName: string;
}

/** One upload. */
export interface Entry {
  key: string;
  pairing: Pairing;
  state: "held" | "waiting" | "sent" | "checked" | "refused";
  queuedAt: number;
  /** Empty once the clinic has them. A refused entry has one. */
  parts: Part[];
  sitting?: Sitting.Identity;
  /** The sitting's parts that were neither recorded nor skipped. */
  left?: Sitting.Task[];
  /** Those that the server would not take, and that are now entries of their own. */
  refused?: Sitting.Task[];
  /** The patient has chosen to begin another sitting. */
  closed?: boolean;
  when?: When;
  /** Release 0.1.0 kept this reading of the phone's clock in place of `when`. */
  recordedAt?: number;
  /** Release 0.1.0 kept one vowel in these two, in place of `parts`. */
  audio?: ArrayBuffer | null;
  fileName?: string;
  heldAt?: number;
  checkedAt?: number;
  answers: Api.Answers;
  delayed?: boolean;
  assessmentId?: string;
  advice?: string[];
  retakes?: Api.Retake[];
  reason?: string;
}

/** What the patient is to record next. It has a `sitting` when it adds to one. */
export interface Round {
  sitting?: Sitting.Identity;
  tasks: readonly Sitting.Task[];
  recorded: Sitting.Task[];
  retakes: Api.Retake[];
}

export interface Connecting {
  code?: string;
  revoked?: boolean;
}

export type Go = (view: "home" | "questions" | "recorder" | "connect", options?: Connecting) => Promise<void>;

/** What every view is given. `signal` aborts when the patient leaves it. */
export interface Page {
  pairing: Pairing;
  go: Go;
  signal: AbortSignal;
  round: Round;
}
