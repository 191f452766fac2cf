import type { Connection } from "./connection.js";
import { WeirError, type Problem } from "./errors.js";

const mostInRequest = 1000;

/** Sends items that are safe to repeat to a bulk route. Gives the reply to each, or Weir's refusal of it. */
export async function sendInBulk<Reply>(
  connection: Connection,
  kind: "jobs" | "reports",
  items: readonly object[],
): Promise<(Reply | WeirError)[]> {
  const replies: (Reply | WeirError)[] = [];
  for (let first = 0; first < items.length; first += mostInRequest) {
    const { results } = await connection.send<{ results: { status: number; body: unknown }[] }>({
      method: "POST",
      path: `/v1/bulk/${kind}`,
      json: { [kind]: items.slice(first, first + mostInRequest) },
    });
    for (const { status, body } of results) {
      const problem = body as Problem & { retry_after_ms?: number };
      replies.push(status < 400 ? (body as Reply) : new WeirError(problem, problem.retry_after_ms));
    }
  }
  return replies;
}
