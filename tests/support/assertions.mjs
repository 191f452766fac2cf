import assert from "node:assert/strict";

/** Checks a reply's status, and gives its body. */
export function assertStatus(reply, status) {
  assert.equal(reply.status, status, `${reply.request} gave ${reply.status}: ${reply.text?.slice(0, 500)}`);
  return reply.body;
}

/** Checks that a reply is a problem with this status and code, whose detail matches; gives the problem. */
export function assertProblem(reply, status, code, detail = /./) {
  const problem = assertStatus(reply, status);
  assert.match(reply.headers["content-type"], /^application\/problem\+json/);
  assert.equal(problem.code, code, reply.text);
  assert.match(problem.detail, detail);
  return problem;
}

/** Checks the fields that `expected` names, and ignores the others. */
export function assertHas(actual, expected) {
  assert.deepEqual(Object.fromEntries(Object.keys(expected).map((key) => [key, actual?.[key]])), expected);
}
