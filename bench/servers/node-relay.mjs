// The SSE route that teams write by hand: it stores nothing and checks nobody. Each line of a POST is an event.
import { createServer } from "node:http";

const channels = new Map();

createServer({ keepAliveTimeout: 0 }, (request, response) => {
  const name = request.url.split("/")[2];
  if (!channels.has(name)) channels.set(name, new Set());
  const readers = channels.get(name);

  if (request.method === "GET") {
    response.writeHead(200, { "Content-Type": "text/event-stream" }).flushHeaders();
    readers.add(response.on("close", () => readers.delete(response)));
    return;
  }
  let body = "";
  request.setEncoding("utf8").on("data", (text) => (body += text));
  request.on("end", () => {
    const frames = body.replace(/(.+)\n/g, "data: $1\n\n");
    for (const reader of readers) reader.write(frames);
    response.writeHead(200, { "Content-Length": 0 }).end();
  });
}).listen(Number(process.argv[2]), "127.0.0.1");
