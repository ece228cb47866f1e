// What the patient's page keeps and passes around, as `Phone.X`. Phones hold what earlier releases stored.

export as namespace Phone;

export interface Pairing {
  id: string;
  secret: string;
  name?: string;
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

export interface Recording {
  file: File;
  when: When;
}

export interface Entry {
  key: string;
  pairing: Pairing;
  state: "waiting" | "sent" | "checked" | "refused";
  queuedAt: number;
  /** Null once the clinic has it. */
  audio: ArrayBuffer | null;
  fileName: string;
  when?: When;
  /** Release 0.1.0 kept this reading of the phone's clock in place of `when`. */
  recordedAt?: number;
  checkedAt?: number;
  answers: Api.Answers;
  delayed?: boolean;
  assessmentId?: string;
  advice?: string[];
  reason?: string;
}

export interface Progress {
  holding: boolean;
  leftS: number;
  done: number;
  peak: number;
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
}
