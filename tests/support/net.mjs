import { randomInt } from "node:crypto";
import { once } from "node:events";
import http from "node:http";
import net from "node:net";
import { defer, eventually } from "./test.mjs";

/** For programs that cannot bind port 0. It lies below the range that the kernel hands out meanwhile. */
export async function freePort() {
  for (;;) {
    const port = randomInt(10_000, 32_000);
    const probe = net.createServer().listen(port, "127.0.0.1");
    try {
      await once(probe, "listening");
      await once(probe.close(), "close");
      return port;
    } catch (error) {
      if (error.code !== "EADDRINUSE") throw error;
    }
  }
}

/** Serves `handler(request, response)` on a free loopback port until `t` ends, and gives the URL. */
export async function serveHttp(t, handler) {
  const server = http.createServer(handler).listen(0, "127.0.0.1");
  await once(server, "listening");
  defer(t, () => server.close().closeAllConnections());
  return `http://127.0.0.1:${server.address().port}`;
}

/** A bare TCP connection, for requests that no HTTP client would send. `socket.pause()` stops reading. */
export class RawSocket {
  text = "";
  closed = false;

  static async open(t, url) {
    const { hostname, port } = new URL(url);
    const raw = new RawSocket(net.connect({ host: hostname, port, noDelay: true }));
    defer(t, () => raw.socket.destroy());
    await once(raw.socket, "connect");
    return raw;
  }

  constructor(socket) {
    this.socket = socket;
    socket.setEncoding("utf8").on("data", (text) => (this.text += text));
    socket.on("error", () => {}).on("close", () => (this.closed = true));
  }

  /** Ends on a later turn of the event loop, or a run of writes that never block would keep replies unread. */
  write(bytes) {
    return new Promise((resolve) => this.socket.write(bytes, () => setImmediate(resolve)));
  }

  /** Waits until what has arrived matches, and gives the match. */
  received(pattern) {
    return eventually(() => pattern.exec(this.text), { interval: 10 });
  }

  /** Waits until the other side closes, and gives all that it sent. */
  async end() {
    await eventually(() => this.closed, { interval: 10 });
    return this.text;
  }
}

/** The text of an HTTP/1.1 request. */
export function requestText(method, path, headers = {}, body = "") {
  const all = { Host: "127.0.0.1", "Content-Length": Buffer.byteLength(body), ...headers };
  const lines = Object.entries(all).flatMap(([name, value]) =>
    value === null ? [] : `${name}: ${value}\r\n`,
  );
  return `${method} ${path} HTTP/1.1\r\n${lines.join("")}\r\n${body}`;
}
