import { useEffect, useMemo, useState } from "preact/hooks";

import { Api, type Access } from "./api.js";
import { usePolling } from "./hooks.js";

export interface Session {
  api: Api;
  access: Access;
}

export interface Door {
  /** Whether a key is being checked. That goes on while Weir cannot be reached, and `error` says so. */
  checking: boolean;
  error: unknown;
  /** Why the last key was turned away. */
  complaint: string | undefined;
  signIn: (key: string) => void;
  signOut: () => void;
}

const slot = "weir console key";

/** Moves the key of a `#key=KEY` link out of the address bar and the tab's history. */
function takeKeyFromAddress(): void {
  const [, given] = /^#key=(.*)/.exec(location.hash) ?? [];
  if (given === undefined) return;
  history.replaceState(null, "", location.pathname + location.search);
  // A plus sign belongs to a base64 key, and is not a space.
  const key = new URLSearchParams(`key=${given.replaceAll("+", "%2B")}`).get("key");
  if (key) sessionStorage.setItem(slot, key);
}

function currentKey(): string | null {
  takeKeyFromAddress();
  return sessionStorage.getItem(slot);
}

/** The key lasts as long as the tab, or until Weir refuses it. */
export function useSession(): Door & { session: Session | undefined } {
  const [key, setKey] = useState(currentKey);
  const [complaint, setComplaint] = useState<string>();
  useEffect(() => addEventListener("hashchange", () => setKey(currentKey())), []);

  const signIn = (given: string): void => {
    sessionStorage.setItem(slot, given);
    setKey(given);
    setComplaint(undefined);
  };
  const leave = (why?: string): void => {
    sessionStorage.removeItem(slot);
    setKey(null);
    setComplaint(why);
  };

  const api = useMemo(() => {
    if (key === null) return undefined;
    return new Api(key, () => sessionStorage.getItem(slot) === key && leave("Weir does not know that key."));
  }, [key]);
  const check = async (): Promise<Session | null> => {
    if (!api) return null;
    const access = await api.access();
    if (access.charts || access.jobs) return { api, access };
    leave("That key may see neither charts nor jobs.");
    return null;
  };
  const { value, error } = usePolling(check, [api], 2000, () => true);

  return {
    session: value ?? undefined,
    checking: key !== null,
    error,
    complaint,
    signIn,
    signOut: () => leave(),
  };
}
