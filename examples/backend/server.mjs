// A back end that serves one page, and gives it tokens with which to call Weir directly.
//
//   WEIR_KEY=<the app key> node server.mjs page.html
import { createHash, randomUUID } from "node:crypto";
import { readFileSync } from "node:fs";
import { createServer } from "node:http";
import { Weir } from "@weir/client";

const { PORT = "7481", TOKEN_TTL_MS = "900000", WEIR_URL = "http://127.0.0.1:7480" } = process.env;
const { WEIR_PUBLIC_URL = WEIR_URL } = process.env;

const weir = new Weir({ url: WEIR_URL });
const page = readFileSync(process.argv[2] ?? new URL("widget.html", import.meta.url), "utf8").replace(
  '<meta name="session-url" content="" />',
  '<meta name="session-url" content="/session" />',
);

// Your own sign-in goes here. Each browser is a guest, known by a cookie.
function signIn(request, response) {
  const secret = /(?:^|; )guest=([\w-]+)/.exec(request.headers.cookie ?? "")?.[1] ?? randomUUID();
  response.setHeader("set-cookie", `guest=${secret}; HttpOnly; SameSite=Lax; Path=/`);
  return `guest-${createHash("sha256").update(secret).digest("hex").slice(0, 16)}`;
}

async function route(request, response) {
  const user = signIn(request, response);
  const line = `${request.method} ${request.url.split("?")[0]}`;
  if (line === "GET /") return [200, "text/html; charset=utf-8", page];
  if (line !== "POST /session") return [404, "text/plain", "Not found"];
  const token = await weir.mintToken(user, { ttlMs: Number(TOKEN_TTL_MS) });
  return [200, "application/json", JSON.stringify({ url: WEIR_PUBLIC_URL, token })];
}

const server = createServer(async (request, response) => {
  const [status, type, body] = await route(request, response).catch((error) => {
    console.error(error.message);
    return [502, "text/plain", "Weir gave no token"];
  });
  response.writeHead(status, { "content-type": type, "cache-control": "no-store" }).end(body);
});
server.listen(Number(PORT), "127.0.0.1", () => console.log(`http://127.0.0.1:${server.address().port}/`));
