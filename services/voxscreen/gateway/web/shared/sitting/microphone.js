// Capturing one part of a sitting, with no processing.

import { MAX_BYTES, MAX_DURATION_S } from "../../rules.js";
import { pause } from "../time.js";
import { say } from "../words.js";
import { flacFile } from "./flac.js";

const WORKLET = "/static/shared/sitting/capture-worklet.js";
// Nothing is kept of the tap on Start, or of a screen reader's last words.
const SETTLE_S = 1;
// The server judges the background, and finds hum, in the room's silence before the voice.
const ROOM_S = 2;
const BEEP_S = 0.12;
// The beep and its echo are cut out, or they would pass for a short vowel. This is a whole number of cycles
// of either mains, so that a hum stays in step across the cut and can still be subtracted.
const BEEP_CUT_S = 0.5;
// Against full scale, and so only a guess: a phone 10 cm away hears a voice at about -30 dB, and the server
// wants the background 15 dB under that.
const LOUD_ROOM_DB = -45;
const RUMBLE_HZ = 100;
const STALL_MS = 4000;
const STARTING_S = 10;
// Each of these reshapes a steady vowel: noise suppression takes it for a hum, and fades it out.
const UNPROCESSED = {
  echoCancellation: false,
  noiseSuppression: false,
  autoGainControl: false,
  voiceIsolation: false,
};

/** @type {Record<string, string>} */
const EXPLANATIONS = {
  NotAllowedError: say("microphone.not_allowed"),
  NotFoundError: say("microphone.not_found"),
  NotReadableError: say("microphone.in_use"),
};

export class LoudRoom extends Error {}

/** @type {WeakMap<File, Api.Recorder>} */
const recorders = new WeakMap();

/**
 * What made this file. Of one that was chosen, all that is known is the device that it was chosen on.
 * @param {File} file
 * @returns {Api.Recorder}
 */
export const recorderOf = (file) =>
  recorders.get(file) ?? { browser: navigator.userAgent.slice(0, 500), microphone: "file", settings: {} };

/**
 * The ids are left out: they change with no change of microphone, and they mark the device.
 * @param {MediaStreamTrack} track
 * @param {File} file
 */
function noteRecorder(track, file) {
  const told = Object.entries(track.getSettings()).filter(
    ([name, value]) => !name.endsWith("Id") && typeof value !== "object",
  );
  recorders.set(file, {
    ...recorderOf(file),
    microphone: track.label.slice(0, 500),
    settings: Object.fromEntries(told),
  });
}

/**
 * @param {Promise<unknown>} step one that may fail in the browser's own words, or never end
 * @param {string} explanation
 */
async function within(step, explanation) {
  const done = await Promise.race([step.then(() => true), pause(STARTING_S)]).catch(() => false);
  if (!done) throw new Error(explanation);
}

async function openMicrophone() {
  let stream;
  try {
    stream = await navigator.mediaDevices.getUserMedia({ audio: { ...UNPROCESSED, channelCount: 1 } });
  } catch (error) {
    throw new Error((error instanceof Error && EXPLANATIONS[error.name]) || say("microphone.failed"));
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
 * By the median block, so that one cough or click does not count.
 * @param {Float32Array[]} blocks
 * @param {number} rateHz
 */
function isLoud(blocks, rateHz) {
  const follow = (2 * Math.PI * RUMBLE_HZ) / rateHz;
  let rumble = 0;
  const powers = Float64Array.from(blocks, (block) => {
    let sum = 0;
    for (const sample of block) {
      rumble += follow * (sample - rumble);
      sum += (sample - rumble) ** 2;
    }
    return sum / block.length;
  }).sort();
  return 10 * Math.log10(powers[powers.length >> 1]) > LOUD_ROOM_DB;
}

/**
 * Time is counted in samples, so that a busy phone cannot shorten the recording.
 * @param {AudioContext} context
 * @param {MediaStreamTrack} track
 * @param {Sitting.Plan} plan
 * @param {Sitting.Controls} controls
 * @returns {Promise<File>}
 */
function listen(context, track, { withRoom, inLoudRoom, lengthS }, { signal, ended, onProgress }) {
  const tap = new AudioWorkletNode(context, "capture", { channelCount: 1, channelCountMode: "explicit" });
  context
    .createMediaStreamSource(new MediaStream([track]))
    .connect(tap)
    .connect(context.destination);
  const rateHz = context.sampleRate;
  const longestS = Math.min(MAX_DURATION_S, MAX_BYTES / Float32Array.BYTES_PER_ELEMENT / rateHz) - ROOM_S - 1;
  const [roomAt, room, cut, length] = [SETTLE_S, withRoom ? ROOM_S : 0, BEEP_CUT_S, lengthS ?? longestS].map(
    (seconds) => Math.round(seconds * rateHz),
  );
  const [beepAt, voiceAt] = [roomAt + room, roomAt + room + cut];
  /** @type {Float32Array<ArrayBuffer>[]} */
  const kept = [];
  let [heard, begun, watchdog, begunAt] = [0, false, 0, 0];

  return new Promise((resolve, reject) => {
    const interrupted = () => reject(new Error(say("microphone.interrupted")));
    const finish = () => resolve(flacFile(kept, rateHz, begunAt));
    watchdog = setTimeout(interrupted, STALL_MS);
    track.onended = track.onmute = interrupted;
    signal.addEventListener("abort", () => reject(signal.reason));
    ended.addEventListener("abort", finish);
    /** @param {MessageEvent<Float32Array<ArrayBuffer>>} message */
    tap.port.onmessage = ({ data: block }) => {
      clearTimeout(watchdog);
      watchdog = setTimeout(interrupted, STALL_MS);
      for (const span of [
        [roomAt, beepAt],
        [voiceAt, voiceAt + length],
      ]) {
        const piece = block.subarray(...span.map((edge) => Math.max(edge - heard, 0)));
        if (piece.length) kept.push(piece);
      }
      heard += block.length;
      if (heard >= beepAt && !begun) {
        if (withRoom && !inLoudRoom && isLoud(kept, rateHz)) return reject(new LoudRoom());
        [begun, begunAt] = [true, Date.now()];
        beep(context);
      }
      const done = Math.max(heard - voiceAt, 0) / length;
      if (done >= 1) return finish();
      onProgress({
        begun,
        leftS: (begun ? length * (1 - done) : beepAt - heard) / rateHz,
        done,
        peak: done > 0 ? block.reduce((most, sample) => Math.max(most, Math.abs(sample)), 0) : 0,
      });
    };
  }).finally(() => {
    tap.port.onmessage = null;
    clearTimeout(watchdog);
  });
}

/**
 * Listens to the room, beeps, records, and beeps again. Call it from a tap.
 * @param {Sitting.Plan} plan
 * @param {Sitting.Controls} controls
 */
export async function capture(plan, controls) {
  if (!window.isSecureContext) {
    throw new Error(say("microphone.needs_https"));
  }
  if (!window.AudioWorkletNode) throw new Error(say("microphone.too_old"));
  // An iPhone lets sound start only during the tap, so this comes before asking for the microphone.
  const context = new AudioContext();
  // A screen that locks itself would end a long recording.
  const awake = navigator.wakeLock?.request("screen").catch(() => null);
  let track;
  try {
    // The patient's page has it in its offline copy. Without one, the network may hang or be a sign-in page.
    await within(context.audioWorklet.addModule(WORKLET), say("microphone.needs_connection"));
    controls.signal.throwIfAborted();
    track = await openMicrophone();
    if (Object.entries(track.getSettings()).some(([name, on]) => name in UNPROCESSED && on)) {
      throw new Error(say("microphone.filtered"));
    }
    // Firefox never starts without a loudspeaker.
    await within(context.resume(), say("microphone.failed"));
    controls.signal.throwIfAborted();
    const captured = await listen(context, track, plan, controls);
    noteRecorder(track, captured);
    beep(context);
    return captured;
  } finally {
    track?.stop();
    awake?.then((lock) => lock?.release());
    setTimeout(() => context.close(), 4 * BEEP_S * 1000);
  }
}
