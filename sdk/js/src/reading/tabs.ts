import { onAbort, sleep } from "../waiting.js";

export interface Sharing<Message> {
  /** Runs in one tab at a time, until `signal` is aborted. */
  produce: (publish: (message: Message) => void, signal: AbortSignal) => Promise<void>;
  /** Runs in every tab. */
  consume: (message: Message) => void;
  /** What the producing tab tells one that asks whether it is there. */
  summary: () => Message;
  /** Runs when a tab first hears the producing one. What was published until then has passed it by. */
  onJoin: () => void;
}

const ask = "ask";
const patienceMs = 4000;

/**
 * Has one tab produce for all that share `name`. Browsers give a host six HTTP/1.1 connections in all, so
 * with a stream in each tab the seventh would never load. Where there are no Web Locks (servers, plain HTTP,
 * sandboxed frames) each caller produces for itself.
 */
export async function shareAmongTabs<Message>(
  name: string,
  stop: AbortSignal,
  sharing: Sharing<Message>,
): Promise<void> {
  if (!(await canLock())) return sharing.produce(sharing.consume, stop);

  const channel = new BroadcastChannel(name);
  let producing = false;
  let joined = false;
  let heard = false;
  channel.onmessage = ({ data }: MessageEvent<Message | typeof ask>) => {
    if (data !== ask) {
      if (!joined) sharing.onJoin();
      joined = heard = true;
      sharing.consume(data);
    } else if (producing) {
      channel.postMessage(sharing.summary());
    }
  };
  const publish = (message: Message): void => {
    sharing.consume(message);
    channel.postMessage(message);
  };

  // Ends when `turn` is aborted, or with an AbortError when another tab takes the lock away.
  const takeTurn = async (steal: boolean, turn: AbortSignal): Promise<void> => {
    await navigator.locks.request(name, steal ? { steal } : { signal: turn }, () => {
      producing = true;
      return sharing.produce(publish, turn);
    });
  };
  // A tab that the system has suspended keeps its lock but cannot answer.
  const producerFallsSilent = async (turn: AbortSignal): Promise<void> => {
    do {
      heard = false;
      if (!producing) channel.postMessage(ask);
      await sleep(patienceMs, turn);
    } while (heard || producing);
  };

  try {
    for (let steal = false; !stop.aborted;) {
      const turn = new AbortController();
      const unlink = onAbort(stop, () => turn.abort());
      try {
        await Promise.race([takeTurn(steal, turn.signal), producerFallsSilent(turn.signal)]);
        steal = true;
      } catch (error) {
        if ((error as Error).name !== "AbortError") throw error;
        steal = false;
      } finally {
        producing = false;
        turn.abort();
        unlink();
      }
    }
  } finally {
    channel.close();
  }
}

async function canLock(): Promise<boolean> {
  try {
    await navigator.locks.query();
    return typeof document !== "undefined";
  } catch {
    return false;
  }
}
