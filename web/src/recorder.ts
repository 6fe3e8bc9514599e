// Cuts what happens into viewings and batches. A viewing starts with the first frame after anything that it names
// has changed: the input, the consent, or what steers the tiles.

import { config, type Serving } from "./config";
import { type Consent, watchConsent } from "./consent";
import type { Frustum } from "./frustum";
import { Outbox } from "./outbox";
import type { PageTable } from "./pageTable";
import { recall, remember } from "./preferences";
import type { Input, RecordedEvent, Server, Viewing } from "./protocol";
import { FACES } from "./pyramid";
import type { Quaternion } from "./rotation";
import { Rows } from "./rows";

const BATCH_MS = 500;
const MOST_EVENTS = 128;

/** Where poses come from. */
export interface Source {
  input: Input;
  /** From tracking space to the picture. */
  rotation: Quaternion;
  frusta: Frustum[];
}

export interface Pose {
  timeMs: number;
  displayTimeMs: number;
  orientation: Quaternion;
  position: { x: number; y: number; z: number };
}

const randomHex = (bytes: number) =>
  Array.from(crypto.getRandomValues(new Uint8Array(bytes)), (byte) => byte.toString(16).padStart(2, "0")).join("");

export class Recorder {
  private readonly outbox: Outbox;
  private readonly poses = new Rows(44, 512);
  private readonly shown = new Rows(12, 1024);
  private events: RecordedEvent[] = [];
  private consent: Consent = null;
  private serving = config.serving;
  private source?: Source;
  private viewing: Viewing | null = null;
  private sequence = 0;
  private startMs = 0;
  private lastS = 0;

  constructor(
    server: Server,
    private readonly table: PageTable,
  ) {
    this.outbox = new Outbox(server);
    server.on("serving", (serving) => this.setServing(serving));
    watchConsent((consent) => {
      if (consent !== this.consent) this.end();
      this.consent = consent;
    });
    // On a timer, so that storage and encoding take no time from a frame.
    setInterval(() => this.cut(), BATCH_MS);
    addEventListener("pagehide", () => this.end());
  }

  pose(source: Source, { timeMs, displayTimeMs, orientation, position }: Pose): void {
    if (source !== this.source) this.end();
    if (!this.viewing && !this.begin(source, timeMs)) return;
    this.lastS = Math.max(this.lastS, (timeMs - this.startMs) / 1000);
    const { view } = this.poses, at = this.poses.add(this.lastS);
    view.setFloat64(at, (displayTimeMs - this.startMs) / 1000, true);
    for (let part = 0; part < 4; part++) view.setFloat32(at + 8 + 4 * part, orientation[part], true);
    view.setFloat32(at + 24, position.x, true);
    view.setFloat32(at + 28, position.y, true);
    view.setFloat32(at + 32, position.z, true);
    if (this.poses.full) this.cut();
  }

  /** Notes that a tile is on screen from the latest frame on. */
  show(tile: number): void {
    if (!this.viewing) return;
    this.shown.view.setUint32(this.shown.add(this.lastS), tile, true);
    if (this.shown.full) this.cut();
  }

  /** With no time given, it happened now: after every pose so far. */
  event(event: Omit<RecordedEvent, "t_s">, timeMs = performance.now()): void {
    if (!this.viewing) return;
    this.events.push({ ...event, t_s: Math.max((timeMs - this.startMs) / 1000, this.lastS + 1e-6) });
    // A hidden page may be frozen or closed with no further warning.
    if (event.kind === "hidden" || this.events.length >= MOST_EVENTS) this.cut();
  }

  end(): void {
    this.event({ kind: "end" });
    this.cut(true);
    this.viewing = null;
  }

  private begin(source: Source, timeMs: number): boolean {
    if (!this.consent) return false;
    this.source = source;
    this.startMs = timeMs;
    this.sequence = this.lastS = 0;
    this.viewing = {
      ...source,
      ...this.serving,
      key: randomHex(16),
      viewer: recall("visitor") ?? remember("visitor", randomHex(8)),
      pack: config.pack,
      started_unix_s: Date.now() / 1000,
      consent: this.consent,
      device: navigator.userAgent.slice(0, 400),
    };
    for (let face = 0; face < FACES; face++) this.show(face);
    for (const tile of this.table.bySlot.values()) this.show(tile.number);
    return true;
  }

  private setServing(serving: Serving): void {
    if (serving.forecaster === this.serving.forecaster && serving.policy === this.serving.policy) return;
    this.serving = serving;
    if (this.viewing && this.sequence === 0) Object.assign(this.viewing, serving);
    else this.end();
  }

  private cut(last = false): void {
    if (!this.viewing) return;
    const batch = { sequence: this.sequence, poses: this.poses.take(), shown: this.shown.take(), events: this.events };
    if (!batch.poses && !batch.shown && !batch.events.length) return;
    this.sequence++;
    this.events = [];
    this.outbox.add(this.viewing, batch, last);
  }
}
