// What the patient's page keeps and passes around, as `Phone.X`. Phones hold what earlier releases stored.

export as namespace Phone;

export interface Pairing {
  id: string;
  secret: string;
  name?: string;
}

export interface Recording {
  file: File;
  recordedAt: number;
}

export interface Entry {
  key: string;
  pairing: Pairing;
  state: "waiting" | "sent" | "checked" | "refused";
  queuedAt: number;
  /** Null once the clinic has it. */
  audio: ArrayBuffer | null;
  fileName: string;
  recordedAt: number;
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
