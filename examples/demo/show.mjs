// Reads a gift search's events, as `weir watch` prints them into a pipe, and prints its result.
import { createInterface } from "node:readline";

const shownPeople = 5;

function showProgress({ percent, stage, message }) {
  const bar = "█".repeat(Math.floor(percent / 4)).padEnd(25, "░");
  console.log(`${bar} ${percent.toFixed(0).padStart(3)}%  ${stage}  ${message}`);
}

function showResult({ recipients }, seconds) {
  for (const { recipient, gifts } of recipients.slice(0, shownPeople)) {
    console.log(`\n${recipient}`);
    for (const { name, price, reason } of gifts) {
      console.log(`  ${name.padEnd(40)} ${`$${price.toFixed(2)}`.padStart(7)}  ${reason}`);
    }
  }
  const count = recipients.flatMap(({ gifts }) => gifts).length;
  console.log(`\nFound ${count} gifts for ${recipients.length} people in ${seconds.toFixed(1)} s.`);
}

let started;
for await (const line of createInterface({ input: process.stdin })) {
  const { type, time, data } = JSON.parse(line);
  if (type === "job.started") started = Date.parse(time);
  // On a terminal, `weir watch` has drawn the bar itself.
  if (type === "job.progress" && !process.stdout.isTTY) showProgress(data);
  if (type === "job.completed") showResult(data, (Date.parse(time) - started) / 1000);
  if (type === "job.failed") console.error(`The search failed: ${data.message}`);
}
