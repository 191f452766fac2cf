import { assert, eventually, postgresProgram, Process, Weir } from "../support/index.mjs";

export const types = { demo: {} };
export const post = (api, fields) => api.post("/v1/jobs", { type: "demo", user: "ann", ...fields });
export const untilSubmitted = (api) => eventually(async () => (await post(api)).status === 201);

/** Waits until a submit gets a 503 whose detail matches, and gives that problem. */
export const untilRefused = (api, detail) =>
  eventually(async () => {
    const { status, body } = await post(api);
    return status === 503 && detail.test(body.detail) && body;
  });

/** Starts a Weir that must refuse to, and gives what it printed. */
export async function refusal(t, options) {
  const { code, stdout, stderr } = await new Weir(t, options).launch().exit();
  assert.notEqual(code, 0);
  return stdout + stderr;
}

export const literal = (text) => `'${text.replaceAll("'", "''")}'`;
export const submitSql = (body) =>
  `SELECT weir.submit(${literal(typeof body === "string" ? body : JSON.stringify(body))})`;

/** An application's connection. Calling it runs statements, and gives what they print, errors too. */
export function connect(t, url) {
  const options = ["--no-psqlrc", "--quiet", "--no-align", "--tuples-only", url];
  const psql = new Process(t, "sh", ["-c", '"$@" 2>&1', "sh", postgresProgram("psql"), ...options], {
    env: { PGCLIENTENCODING: "UTF8" },
    name: "psql",
  });
  let statements = 0;
  return async (sql) => {
    const [start, mark] = [psql.stdout.length, `-- ${++statements} done`];
    psql.stdin.write(`${sql};\n\\echo '${mark}'\n`);
    await psql.printed(new RegExp(`${mark}\n`));
    return psql.stdout.slice(start, psql.stdout.lastIndexOf(mark)).trim();
  };
}
