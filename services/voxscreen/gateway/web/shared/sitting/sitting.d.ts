// What a sitting's screens share with the page that shows them, as `Sitting.X`.

export as namespace Sitting;

export type Task = Api.TaskChoice["tasks"][number];

/** `at` is roughly when its first part was recorded, by this device's clock, or null if that is not known. */
export interface Identity {
  id: string;
  at: number | null;
}

/** How to record one part. With no `lengthS`, it lasts until it is ended or the server would take no more. */
export interface Plan {
  withRoom: boolean;
  inLoudRoom: boolean;
  lengthS?: number;
}

export interface Progress {
  /** False until the beep. */
  begun: boolean;
  leftS: number;
  done: number;
  peak: number;
}

export interface Controls {
  signal: AbortSignal;
  /** Aborting this one ends the recording and keeps it. */
  ended: AbortSignal;
  onProgress: (progress: Progress) => void;
}

/** The page's side of a sitting: what to record, and where it goes. */
export interface Host {
  tasks: readonly Task[];
  /** Those of `tasks` that were recorded on an earlier visit. */
  recorded: readonly Task[];
  retakes: readonly Api.Retake[];
  device: "phone" | "microphone";
  takesFiles: boolean;
  signal: AbortSignal;
  /** Resolves to false if the person thought better of it. */
  keep: (task: Task, file: File) => Promise<boolean>;
  /** The parts that are kept and have not left, and so can be recorded again. */
  unsent: () => Promise<Task[]>;
  send: () => Promise<unknown>;
  leave: [label: string, action: () => unknown];
}
