// What the patient's page keeps and passes around, as `Phone.X`. Phones hold what earlier releases stored.

export as namespace Phone;

export interface Pairing {
  id: string;
  secret: string;
  name?: string;
  tasks?: Sitting.Task[];
  /** The ids of all this patient's pairings. */
  phoneIds?: string[];
  /** The code that it was made with. */
  code?: string;
  movableUntil?: number;
  /** Set once the server has said that it is over. */
  ending?: Ending;
}

export type Ending = NonNullable<Api.DeviceSummary["ending"]>;

export type Slot<Value> = ReturnType<typeof import("./shelves.js").slot<Value>>;

/** The answers in hand. Release 0.1.0 kept only the first three. */
export interface Draft {
  pairingId: string;
  at: number;
  answers: Api.Answers;
  secret?: string;
  when?: When;
  sitting?: Sitting.Identity;
  /** The answers that were last queued, as JSON. */
  queued?: string;
  /** Whether the sitting has a recording. */
  recorded?: boolean;
}

/** Answers on their way. */
export interface Report {
  key: string;
  place: number;
  pairing: Pairing;
  answers: Api.Answers;
  when: When;
  sitting: Sitting.Identity;
  delayed?: boolean;
}

export interface Messages extends Api.Messages {
  pairingId: string;
  /** When they were fetched. */
  at: number;
  /** Those that have been read, as the clinic does not know yet. */
  untold: string[];
}

/** What clinicians have said: since the last recording, whether that asks for another, and whether any is unread. */
export interface Word {
  replies: Api.Message[];
  retake: boolean;
  news: boolean;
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
  recorder?: Api.Recorder;
}

/** One upload. */
export interface Entry {
  key: string;
  pairing: Pairing;
  state: "held" | "waiting" | "sent" | "checked" | "refused";
  queuedAt: number;
  /** Empty once the clinic has them. A refused entry has one, unless it is stranded. */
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
  /** When the clinic got it, by the server's clock. */
  receivedAt?: number;
  /** Release 0.1.0 sent the answers with the recording. */
  answers?: Api.Answers;
  stranded?: boolean;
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
  /** From the link. */
  code?: string;
  /** From a try whose reply was lost. */
  typed?: string;
  left?: Ending;
  /** The server could not be asked for the cookie's pairing. */
  unreachable?: boolean;
}

export type View = "home" | "history" | "questions" | "recorder" | "connect";

export type Go = (view: View, options?: Connecting) => Promise<void>;

/** What every view is given. `signal` aborts when the patient leaves it. */
export interface Page {
  pairing: Pairing;
  go: Go;
  signal: AbortSignal;
  round: Round;
  messages?: Messages;
}
