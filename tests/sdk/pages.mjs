import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { serveHttp } from "../support/index.mjs";

/** Serves a page whose script is programs/`program` with all that it imports, and gives its URL. */
export function servePage(t, program) {
  const entry = join(import.meta.dirname, "programs", program);
  const script = execFileSync("esbuild", [entry, "--bundle", "--format=esm", "--log-level=error"], {
    maxBuffer: 1 << 26,
  });
  return serveHttp(t, (request, response) => {
    if (request.url === "/page.js")
      response.writeHead(200, { "content-type": "text/javascript" }).end(script);
    else
      response
        .writeHead(200, { "content-type": "text/html" })
        .end(
          '<!doctype html><meta charset="utf-8"><main></main><script type="module" src="/page.js"></script>',
        );
  });
}
