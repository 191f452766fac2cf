import { createHmac, generateKeyPairSync, randomUUID, sign } from "node:crypto";

const encode = (object) => Buffer.from(JSON.stringify(object)).toString("base64url");

/** A JWT time, this many seconds from now. */
export const inSeconds = (seconds) => Math.floor(Date.now() / 1000) + seconds;

export const claimsOf = (token) => JSON.parse(Buffer.from(token.split(".")[1], "base64url").toString());

function assemble(header, claims, signatureOf) {
  const signed = `${encode({ typ: "JWT", ...header })}.${encode({ exp: inSeconds(3600), ...claims })}`;
  return `${signed}.${signatureOf(signed).toString("base64url")}`;
}

/** A token as an application's back end would mint it. It lasts an hour unless `claims` has `exp`. */
export function hs256(secret, claims, header = {}) {
  return assemble({ alg: "HS256", ...header }, claims, (text) =>
    createHmac("sha256", secret).update(text).digest(),
  );
}

/** An identity provider's RS256 or ES256 key: `jwk` goes in its JWKS, and `sign(claims)` mints a token. */
export function signingKey(alg) {
  const { publicKey, privateKey } =
    alg === "RS256"
      ? generateKeyPairSync("rsa", { modulusLength: 2048 })
      : generateKeyPairSync("ec", { namedCurve: "P-256" });
  const kid = randomUUID();
  const signatureOf = (text) =>
    sign("sha256", Buffer.from(text), { key: privateKey, dsaEncoding: "ieee-p1363" });
  return {
    jwk: { ...publicKey.export({ format: "jwk" }), kid, alg, use: "sig" },
    sign: (claims, header) => assemble({ alg, kid, ...header }, claims, signatureOf),
  };
}
