import { text as readText } from "node:stream/consumers";
import { serveHttp } from "../support/index.mjs";
import { reload } from "./support.mjs";

export const webhookKey = Buffer.from("a key for signing, 32 bytes long");

/**
 * Points a replica, or a list of them, at a receiver that answers with `statusFor(delivery)`: a status, or
 * one and its headers. Gives its deliveries.
 */
export async function receiveWebhooks(t, replicas, statusFor = () => 204, more = "") {
  const deliveries = [];
  const url = await serveHttp(t, async (request, response) => {
    const text = await readText(request);
    const delivery = { headers: request.headers, text, event: JSON.parse(text), at: Date.now() };
    deliveries.push(delivery);
    const [status, headers] = [await statusFor(delivery)].flat();
    response.writeHead((delivery.status = status), headers).end();
  });
  const config = `[[webhooks]]\nurl = "${url}/hook"\nsecret = "whsec_${webhookKey.toString("base64")}"\n${more}`;
  await Promise.all([replicas].flat().map((weir) => reload(weir, config)));
  return deliveries;
}
