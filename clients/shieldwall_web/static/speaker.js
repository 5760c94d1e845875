/** Plays the sounds of events, and the sounds that snapshots list, as a display does. */

/** @import { Download } from "./render/gl.js" */
/** @import { PlayingSound } from "./link/messages.js" */
/** @import { Scene } from "./link/timeline.js" */
/** @typedef {{name: string, start: number, source: AudioBufferSourceNode, gain: GainNode}} Voice */

const VOLUME = 0.7;
const MAX_EVENT_VOICES = 8;
const ALWAYS_HEARD = "destruction"; // the loss of a base
// Seconds
const MIN_REPEAT_GAP = 0.07;
const GRACE = 1; // a sound that is first seen this late is still played from its start
const FADE = 0.01;
const RETRY = 5;

export class Speaker {
  isOn = false;
  /** @type {{context: AudioContext, output: AudioNode} | undefined} */
  #audio;
  /** @type {Map<string, AudioBuffer | undefined>} By name or asset id; undefined while it loads */
  #buffers = new Map();
  /** @type {Map<number, Voice>} By the id in the snapshot */
  #voices = new Map();
  /** @type {Set<Voice>} */
  #eventVoices = new Set();
  #run = "";
  #download;
  #builtIn;

  /**
   * @param {Download} download
   * @param {string[]} builtIn The names of the built-in sounds
   */
  constructor(download, builtIn) {
    this.#download = download;
    this.#builtIn = builtIn;
    document.addEventListener("visibilitychange", () => this.#stopAll());
  }

  /**
   * Switch the sound on or off. Call it from a tap, since browsers allow sound only then.
   * @param {boolean} on
   */
  turn(on) {
    this.isOn = on;
    if (!on) return this.#stopAll();
    if (!this.#audio) {
      const context = new AudioContext();
      const output = new GainNode(context, { gain: VOLUME });
      const limiter = new DynamicsCompressorNode(context, { threshold: -1, knee: 0, ratio: 20 });
      output.connect(limiter).connect(context.destination);
      this.#audio = { context, output };
      for (const name of this.#builtIn) this.#buffer(name);
    }
    this.#audio.context.resume();
  }

  /**
   * @param {Scene} scene
   * @param {boolean} isLinkDown
   */
  update({ snapshot, events }, isLinkDown) {
    if (!this.isOn || this.#audio?.context.state !== "running") return;
    if (snapshot.run !== this.#run) {
      this.#stopAll();
      this.#run = snapshot.run;
      for (const name of this.#buffers.keys()) {
        if (!this.#builtIn.includes(name)) this.#buffers.delete(name);
      }
    }
    const now = this.#audio.context.currentTime;
    for (const { sound, volume } of events) this.#playEvent(sound, volume, now);
    this.#playListed(isLinkDown ? [] : snapshot.sounds, now);
  }

  /**
   * Play a built-in sound, unless it has just begun or too many others are playing.
   * @param {string} name
   * @param {number} volume
   * @param {number} now
   */
  #playEvent(name, volume, now) {
    const playing = [...this.#eventVoices];
    const isRepeat = playing.some((old) => old.name === name && now - old.start < MIN_REPEAT_GAP);
    const hasRoom = playing.length < MAX_EVENT_VOICES || name === ALWAYS_HEARD;
    const voice = hasRoom && !isRepeat && this.#start(name, volume, false, 0);
    if (!voice) return;
    this.#eventVoices.add(voice);
    voice.source.onended = () => this.#eventVoices.delete(voice);
  }

  /**
   * Start, adjust and stop voices so that these sounds play.
   * @param {PlayingSound[]} sounds
   * @param {number} now
   */
  #playListed(sounds, now) {
    const old = this.#voices;
    this.#voices = new Map();
    for (const [id, name, age, volume, loop] of sounds) {
      const voice = old.get(id) ?? this.#start(name, volume, loop, age > GRACE ? age : 0);
      if (!voice) continue;
      if (Math.abs(voice.gain.gain.value - volume) > 1e-3) {
        voice.gain.gain.setTargetAtTime(volume, now, FADE);
      }
      this.#voices.set(id, voice);
      old.delete(id);
    }
    for (const voice of old.values()) stop(voice);
  }

  /**
   * @param {string} name
   * @param {number} volume
   * @param {boolean} loop
   * @param {number} age Seconds to skip
   * @returns {Voice | undefined} Nothing while the sound loads
   */
  #start(name, volume, loop, age) {
    const buffer = this.#buffer(name);
    if (!(buffer && this.#audio)) return;
    const { context, output } = this.#audio;
    const source = new AudioBufferSourceNode(context, { buffer, loop });
    const gain = new GainNode(context, { gain: volume });
    source.connect(gain).connect(output);
    source.start(0, loop ? age % buffer.duration : age);
    return { name, start: context.currentTime, source, gain };
  }

  /**
   * Return a sound if it has been decoded, and otherwise begin to load it.
   * @param {string} name
   */
  #buffer(name) {
    const context = this.#audio?.context;
    const folder = this.#builtIn.includes(name) ? "sounds" : /^\w{32}$/.test(name) && "assets";
    if (context && folder && !this.#buffers.has(name)) {
      this.#buffers.set(name, undefined);
      this.#download(`${folder}/${name}`).then(
        async (file) => this.#buffers.set(name, await context.decodeAudioData(file)),
        () => setTimeout(() => this.#buffers.delete(name), RETRY * 1000),
      );
    }
    return this.#buffers.get(name);
  }

  #stopAll() {
    for (const voice of [...this.#voices.values(), ...this.#eventVoices]) stop(voice);
    this.#voices.clear();
    this.#eventVoices.clear();
  }
}

/** @param {Voice} voice */
function stop({ source, gain }) {
  const now = source.context.currentTime;
  gain.gain.setTargetAtTime(0, now, FADE);
  source.stop(now + 5 * FADE);
}
