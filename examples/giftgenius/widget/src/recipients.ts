import type { Recipient } from "./search.js";

const money = /^[$€£]?\s*(\d{1,3}(?:[,. ]\d{3})+|\d+)(?:[.,](\d{1,2}))?\s*[$€£]?$/;

/** Reads lines as people type them, or paste them from a spreadsheet or a CSV file. Throws at a bad one. */
export function parseRecipients(text: string): Recipient[] {
  const recipients: Recipient[] = [];
  for (const [index, line] of text.split(/\r\n?|\n/).entries()) {
    const cells = cellsOf(line);
    const [name, ...rest] = cells;
    const isHeading = recipients.length === 0 && rest.some((cell) => /^budget\b/i.test(cell));
    if (isHeading || cells.every((cell) => cell === "")) continue;

    const mistake = (what: string): Error =>
      new Error(`Line ${index + 1} needs ${what}, as in “Mum, 60, gardening”.`);
    const budgetAt = rest.findIndex((cell) => money.test(cell));
    const budget = amountOf(rest[budgetAt] ?? "");
    const interests = rest
      .filter((_, at) => at !== budgetAt)
      .flatMap((cell) => cell.split(/[,;]/))
      .map((interest) => interest.trim())
      .filter(Boolean);
    if (!name) throw mistake("a name");
    if (!budget) throw mistake("a budget above zero");
    if (interests.length === 0) throw mistake("an interest");
    recipients.push({ name, budget, interests });
  }
  return recipients;
}

export function formatRecipients(recipients: Recipient[]): string {
  const quoted = (cell: string): string => (/[",;\t]/.test(cell) ? `"${cell.replaceAll('"', '""')}"` : cell);
  return recipients
    .map(({ name, budget, interests }) => [quoted(name), budget, ...interests.map(quoted)].join(", "))
    .join("\n");
}

function cellsOf(line: string): string[] {
  const unquoted = line.replace(/"[^"]*"/g, "");
  const separator = unquoted.includes("\t") ? "\t" : (/[,;]/.exec(unquoted)?.[0] ?? ",");
  const cell = new RegExp(` *(?:"((?:[^"]|"")*)" *|([^${separator}]*))${separator}`, "g");
  const cells = (line.replace(/^\uFEFF/, "") + separator).matchAll(cell);
  return Array.from(cells, ([, quoted, plain = ""]) => (quoted?.replaceAll('""', '"') ?? plain).trim());
}

function amountOf(cell: string): number {
  const [, whole = "0", fraction = "0"] = money.exec(cell) ?? [];
  return Number(`${whole.replace(/\D/g, "")}.${fraction}`);
}

export function sampleRecipients(count: number): Recipient[] {
  const roles = ["Colleague", "Cousin", "Friend", "Neighbour", "Teammate"];
  const topics = ["cooking", "gardening", "music", "travel", "reading", "games", "hiking", "art", "coffee"];
  const pick = (list: string[], at: number): string => list[at % list.length] ?? "";
  return Array.from({ length: count }, (_, at) => ({
    name: `${pick(roles, at)} ${Math.floor(at / roles.length) + 1}`,
    budget: 25 + ((at * 35) % 120),
    interests: [pick(topics, at), pick(topics, at + 1 + (at % 7))],
  }));
}

export function people(count: number): string {
  return count === 1 ? "1 person" : `${count} people`;
}
