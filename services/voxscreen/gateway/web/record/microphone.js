// Capturing one sustained vowel, losslessly.

import { ago } from "./clock.js";
import { wavFile } from "./wav.js";

export const WORKLET = "/static/record/capture-worklet.js";
export const HOLD_S = 5;
const READY_S = 3;
const BEEP_S = 0.12;
// Lets the beep die away in the room before anything is kept.
const AFTER_BEEP_S = 0.35;
const STALL_MS = 4000;
// Each of these reshapes a steady vowel: noise suppression takes it for a hum, and fades it out.
const UNPROCESSED = {
  echoCancellation: false,
  noiseSuppression: false,
  autoGainControl: false,
  voiceIsolation: false,
};

const OR_A_FILE = "You can also record with your phone’s voice recorder and send the file below.";
/** @type {Record<string, string>} */
const EXPLANATIONS = {
  NotAllowedError:
    "This page is not allowed to use the microphone. Tap the icon beside the web address, open its settings, " +
    "and set Microphone to Allow. Then try again.",
  NotFoundError: "No microphone was found. Connect one and try again.",
  NotReadableError: "The microphone is in use. End any call, close other apps, and try again.",
};

/** @param {string} explanation */
const failure = (explanation) => new Error(`${explanation} ${OR_A_FILE}`);

async function openMicrophone() {
  let stream;
  try {
    stream = await navigator.mediaDevices.getUserMedia({ audio: { ...UNPROCESSED, channelCount: 1 } });
  } catch (error) {
    throw failure(
      (error instanceof Error && EXPLANATIONS[error.name]) || "The microphone could not be started.",
    );
  }
  return stream.getAudioTracks()[0];
}

/** @param {AudioContext} context */
function beep(context) {
  const tone = new OscillatorNode(context, { frequency: 880 });
  tone.connect(new GainNode(context, { gain: 0.15 })).connect(context.destination);
  tone.start();
  tone.stop(context.currentTime + BEEP_S);
}

/**
 * Time is counted in samples, so that a busy phone cannot shorten the recording.
 * @param {AudioContext} context
 * @param {MediaStreamTrack} track
 * @param {AbortSignal} signal
 * @param {(progress: Phone.Progress) => void} onProgress
 * @returns {Promise<Phone.Recording>}
 */
function listen(context, track, signal, onProgress) {
  const tap = new AudioWorkletNode(context, "capture", { channelCount: 1, channelCountMode: "explicit" });
  context
    .createMediaStreamSource(new MediaStream([track]))
    .connect(tap)
    .connect(context.destination);
  /** @type {Float32Array<ArrayBuffer>[]} */
  const kept = [];
  let [elapsedS, holding, watchdog] = [0, false, 0];

  return new Promise((resolve, reject) => {
    const interrupted = () =>
      reject(failure("The recording was interrupted. Keep this page open and try again."));
    watchdog = setTimeout(interrupted, STALL_MS);
    track.onended = track.onmute = interrupted;
    signal.addEventListener("abort", () => reject(signal.reason));
    /** @param {MessageEvent<Float32Array<ArrayBuffer>>} message */
    tap.port.onmessage = ({ data: block }) => {
      clearTimeout(watchdog);
      watchdog = setTimeout(interrupted, STALL_MS);
      elapsedS += block.length / context.sampleRate;
      if (elapsedS >= READY_S && !holding) {
        holding = true;
        beep(context);
      }
      const heldS = elapsedS - READY_S - AFTER_BEEP_S;
      if (heldS >= HOLD_S)
        return resolve({ file: wavFile(kept, context.sampleRate), when: ago(1000 * HOLD_S) });
      if (heldS > 0) kept.push(block);
      const done = Math.max(heldS, 0) / HOLD_S;
      onProgress({
        holding,
        leftS: holding ? HOLD_S * (1 - done) : READY_S - elapsedS,
        done,
        peak: block.reduce((most, sample) => Math.max(most, Math.abs(sample)), 0),
      });
    };
  }).finally(() => {
    tap.port.onmessage = null;
    clearTimeout(watchdog);
  });
}

/**
 * Counts down, beeps, records, and beeps again. Call it from a tap.
 * @param {AbortSignal} signal
 * @param {(progress: Phone.Progress) => void} onProgress
 */
export async function captureVowel(signal, onProgress) {
  if (!window.isSecureContext) {
    throw failure("A browser offers its microphone only to an https:// address. Please tell your clinic.");
  }
  if (!window.AudioWorkletNode) throw failure("This browser is too old to record here.");
  // An iPhone lets sound start only during the tap, so this comes before asking for the microphone.
  const context = new AudioContext();
  let track;
  try {
    track = await openMicrophone();
    if (Object.entries(track.getSettings()).some(([name, on]) => name in UNPROCESSED && on)) {
      throw failure("This browser filters the sound, which would change the result. Try another browser.");
    }
    await Promise.all([context.audioWorklet.addModule(WORKLET), context.resume()]);
    signal.throwIfAborted();
    const captured = await listen(context, track, signal, onProgress);
    beep(context);
    return captured;
  } finally {
    track?.stop();
    setTimeout(() => context.close(), 4 * BEEP_S * 1000);
  }
}
