export interface Claims {
  sub?: string;
  tenant?: string;
  job?: string;
  exp?: number;
}

/** What a token says of itself, unverified. A key says nothing. */
export function claimsOf(credential: string): Claims {
  const [, claims, signature] = credential.split(".");
  if (!claims || !signature) return {};
  try {
    return { ...(JSON.parse(atob(claims.replaceAll("-", "+").replaceAll("_", "/"))) as Claims) };
  } catch {
    return {}; // A key with dots in it.
  }
}
