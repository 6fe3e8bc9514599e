// The page's half of the streaming loop: where the head points goes up, and tiles come down.

import { io } from "socket.io-client";
import { unbundle } from "./bundle";
import { config } from "./config";
import type { Screen } from "./frustum";
import { notify } from "./notice";
import type { Look, Server, Watch } from "./protocol";
import type { TileQueue } from "./tileQueue";

const LOOKS_EVERY_MS = 30;
const SCREEN_EVERY_MS = 100;
const MOST_LOOKS = 64;

export class Stream {
  readonly server: Server;
  receivedBytes = 0;
  private looks: Look[] = [];
  private restarting = false;
  private looksSentMs = 0;
  private screenSentMs = 0;
  private screenChanged = false;

  constructor(
    private readonly queue: TileQueue,
    slots: number,
    private screen: Screen,
    private look: Look,
  ) {
    const hints = (navigator as { connection?: { saveData?: boolean } }).connection;
    const watch = (): Watch => ({
      pack: config.pack,
      screen: this.screen,
      look: this.look,
      slots,
      held: queue.held,
      save_data: config.save_data || !!hints?.saveData,
    });
    this.server = io({
      transports: ["websocket"],
      auth: (send) => send(watch()),
      reconnectionDelay: 300,
      reconnectionDelayMax: 3000,
    });
    this.server.on("tiles", (bundle) => {
      this.server.emit("ack");
      this.receivedBytes += bundle.byteLength;
      queue.add(unbundle(bundle));
    });
    this.server.on("connect", () => notify("link", null));
    this.server.on("connect_error", () => notify("link", "The server cannot be reached. Trying again…"));
    this.server.on("disconnect", (reason) => {
      if (reason === "io server disconnect") notify("link", "The server closed the connection. Reload the page.");
    });
    this.server.on("refused", ({ event, reason }) => event === "watch" && notify("link", reason));
  }

  setScreen(screen: Screen): void {
    this.screen = screen;
    this.screenChanged = true;
  }

  /** The next look does not follow from the last: it is a jump, not a turn. */
  restart(): void {
    this.looks = [];
    this.restarting = true;
  }

  /** Tells the server that the GPU's tiles are gone. A new connection has none of the old one's tiles in flight. */
  startOver(): void {
    this.queue.clear();
    this.server.disconnect().connect();
  }

  lookAt(timeMs: number, yawDeg: number, pitchDeg: number): void {
    this.look = [Math.round(timeMs * 10) / 1e4, Math.round(yawDeg * 100) / 100, Math.round(pitchDeg * 100) / 100];
    if (!this.server.connected) return;
    if (this.screenChanged && timeMs - this.screenSentMs >= SCREEN_EVERY_MS) {
      this.server.emit("screen", this.screen);
      this.screenChanged = false;
      this.screenSentMs = timeMs;
    }
    this.looks.push(this.look);
    if (timeMs - this.looksSentMs >= LOOKS_EVERY_MS || this.looks.length === MOST_LOOKS) {
      this.server.emit(this.restarting ? "restart" : "look", this.looks);
      this.looks = [];
      this.restarting = false;
      this.looksSentMs = timeMs;
    }
  }
}
