/** A jitter buffer of snapshots, which is played back a little behind the newest one. */

import { POSE } from "./messages.js";

/** @import { Look, Message, Point, Snapshot, TableEvent } from "./messages.js" */

/**
 * What to draw at one moment.
 * @typedef {object} Scene
 * @property {Snapshot} snapshot
 * @property {Float32Array} poses Those of the snapshot's entities, interpolated
 * @property {Point[]} shifts How far each of its shields is from its place, likewise
 * @property {Look[]} looks Of each entity
 * @property {TableEvent[]} events That have become due since the last scene
 */

const TICK_RATE = 60;
const TELEPORT_MM = 120; // in a tick; a longer move is not interpolated
const MAX_SNAPSHOTS = 32;
// Ticks
const WATCHER_DELAY = 3; // besides the gap between snapshots
const MAX_GAP = 15; // a longer one is a break, which is not interpolated
const STALE = 30; // an event that is this late is left out
/** @type {Look} */
const EMPTY = { parts: [], trail: 0, upright: false };

export class Timeline {
  /** @type {Snapshot[]} */
  #snapshots = [];
  /** @type {TableEvent[]} */
  #events = [];
  /** @type {Map<number, Look>} */
  #looks = new Map();
  /** @type {Map<number, Look>} The last look of each entity, which it keeps until the next comes */
  #shownLooks = new Map();
  #looksRun = "";
  #lastEvent = 0;
  // Ticks
  #offset = 0; // the page's clock minus the table's
  #gap = 1; // between snapshots, smoothed
  #shown = 0;

  /**
   * @param {Message} message
   * @param {number} now Seconds
   */
  add(message, now) {
    if (message.type === "snapshot") {
      this.#addSnapshot(message.snapshot, now);
    } else if (message.type === "looks") {
      this.#keepLooksOf(message.run);
      for (const [id, look] of message.looks) this.#looks.set(id, look);
    } else if (message.type === "forget") {
      for (const id of message.looks) this.#looks.delete(id);
    }
  }

  /**
   * @param {number} now Seconds
   * @param {boolean} plays A player gets the least delay, and a watcher the smoothest motion
   * @returns {Scene | undefined}
   */
  at(now, plays) {
    const snapshots = this.#snapshots;
    if (!snapshots.length) return;
    const wanted = now * TICK_RATE - this.#offset - this.#gap - (plays ? 0 : WATCHER_DELAY);
    const newest = snapshots[snapshots.length - 1];
    const tick = Math.min(Math.max(wanted, this.#shown, snapshots[0].tick), newest.tick);
    this.#shown = tick;
    while (snapshots.length > 1 && snapshots[1].tick <= tick) snapshots.shift();
    const old = snapshots[0];
    const snapshot = old.tick < tick ? snapshots[1] : old;
    const events = this.#events.filter((e) => e.tick <= snapshot.tick && e.tick > tick - STALE);
    this.#events = this.#events.filter((event) => event.tick > snapshot.tick);
    const back = snapshot === old ? 0 : (snapshot.tick - tick) / (snapshot.tick - old.tick);
    const poses = back ? movedBack(old, snapshot, back) : snapshot.poses;
    const shifts = shieldShifts(old, snapshot, back);
    return { snapshot, poses, shifts, looks: this.#looksOf(snapshot), events };
  }

  /**
   * @param {Snapshot} snapshot
   * @param {number} now
   */
  #addSnapshot(snapshot, now) {
    const newest = this.#snapshots.at(-1);
    const offset = now * TICK_RATE - snapshot.tick;
    this.#keepLooksOf(snapshot.run);
    if (newest?.run !== snapshot.run) {
      this.#shownLooks.clear();
      this.#events = [];
      this.#lastEvent = 0;
    }
    const gap = newest?.run === snapshot.run ? snapshot.tick - newest.tick : Infinity;
    if (gap === 0) return;
    if (gap < 0 || gap > MAX_GAP) {
      this.#snapshots = [];
      this.#offset = offset;
      this.#shown = 0;
    } else {
      this.#gap += (gap - this.#gap) * 0.1;
    }
    // Adapt quickly to an early arrival, and slowly to a late one, which may be an outlier.
    const late = offset - this.#offset;
    this.#offset += late * (Math.abs(late) > MAX_GAP ? 1 : late < 0 ? 0.3 : 0.02);
    this.#snapshots = [...this.#snapshots, snapshot].slice(-MAX_SNAPSHOTS);
    for (const event of snapshot.events) {
      if (event.id > this.#lastEvent) this.#events.push(event);
      this.#lastEvent = Math.max(event.id, this.#lastEvent);
    }
    this.#events = this.#events.filter((event) => event.tick > snapshot.tick - 2 * STALE);
  }

  /** @param {string} run */
  #keepLooksOf(run) {
    if (run !== this.#looksRun) this.#looks = new Map();
    this.#looksRun = run;
  }

  /** @param {Snapshot} snapshot */
  #looksOf({ run, ids, looks, live }) {
    const last = this.#shownLooks;
    const known = run === this.#looksRun ? this.#looks : undefined;
    this.#shownLooks = new Map();
    return Array.from(ids, (id, row) => {
      const look = (looks[row] ? known?.get(looks[row]) : live.get(id)) ?? last.get(id) ?? EMPTY;
      this.#shownLooks.set(id, look);
      return look;
    });
  }
}

/**
 * Return the poses of `snapshot`, moved the share `back` of the way to those of `old`.
 * @param {Snapshot} old
 * @param {Snapshot} snapshot
 * @param {number} back
 */
function movedBack(old, snapshot, back) {
  const poses = snapshot.poses.slice();
  const oldRows = new Map(Array.from(old.ids, (id, row) => [id, row]));
  const limit = TELEPORT_MM * (snapshot.tick - old.tick);
  snapshot.ids.forEach((id, row) => {
    const [from, to] = [(oldRows.get(id) ?? -1) * POSE, row * POSE];
    if (from < 0) return;
    if (Math.hypot(poses[to] - old.poses[from], poses[to + 1] - old.poses[from + 1]) > limit)
      return;
    for (let n = 0; n < POSE; n++) {
      const change = poses[to + n] - old.poses[from + n];
      const turns = n === 2 ? Math.round(change / (2 * Math.PI)) : 0;
      poses[to + n] -= (change - 2 * Math.PI * turns) * back;
    }
  });
  return poses;
}

/**
 * Return the same for shields, as an offset for each.
 * @param {Snapshot} old
 * @param {Snapshot} snapshot
 * @param {number} back
 * @returns {Point[]}
 */
function shieldShifts(old, snapshot, back) {
  const oldCentres = new Map(old.shields.map(({ id, centre }) => [id, centre]));
  return snapshot.shields.map(({ id, centre }) => {
    const [x, y] = (oldCentres.get(id) ?? centre).map((value, axis) => value - centre[axis]);
    const isTeleport = Math.hypot(x, y) >= TELEPORT_MM * (snapshot.tick - old.tick);
    return isTeleport ? [0, 0] : [x * back, y * back];
  });
}
