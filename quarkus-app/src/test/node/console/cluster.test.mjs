// The console of one node of a cluster, while Google's client has its messages from the other. ClusterExampleIT runs it.

import assert from "node:assert/strict";
import { once } from "node:events";
import http2 from "node:http2";
import { createRequire } from "node:module";
import { after, before } from "node:test";
import { button, createQueue, inBrowser, pageOf, publish, region, SERAI_URL, sees } from "./fixture.mjs";

const { PubSub } = createRequire(import.meta.url)("@google-cloud/pubsub");

const owner = http2.connect(process.env.SERAI_OWNER_URL);
const other = http2.connect(SERAI_URL);

/** The worst that a load balancer can do: streams go to one node, and every ack and deadline change to the other. */
const balancer = http2.createServer().on("stream", (call, headers) => {
  const onward = (headers[":path"].endsWith("/StreamingPull") ? owner : other).request(headers);
  let trailers = {};
  onward.on("trailers", (received) => {
    trailers = received;
  });
  onward.on("response", (response) => call.destroyed || call.respond(response, { waitForTrailers: true }));
  call.on("wantTrailers", () => call.sendTrailers(trailers));
  call.on("close", () => onward.close(http2.constants.NGHTTP2_CANCEL));
  for (const stream of [call, onward]) {
    stream.on("error", () => call.destroy());
  }
  call.pipe(onward).pipe(call);
});

let pubsub;
before(async () => {
  await once(balancer.listen(0, "127.0.0.1"), "listening");
  pubsub = new PubSub({ projectId: "shop", apiEndpoint: `127.0.0.1:${balancer.address().port}`, emulatorMode: true });
});
after(async () => {
  await pubsub.close();
  owner.destroy();
  other.destroy();
  balancer.close();
});

inBrowser("explains, charts and clears what fails on the other node", async (page) => {
  await createQueue("triage");
  await createQueue("billing", {
    enableMessageOrdering: true,
    retryPolicy: { minimumBackoff: "600s", maximumBackoff: "600s" },
    deadLetterPolicy: { deadLetterTopic: "projects/shop/topics/triage" },
  });
  await page.goto(pageOf("billing"));
  await sees(region(page, "Why"), "Nothing is waiting.");
  const acked = [];
  let fixed = false;
  const billing = pubsub.subscription("billing").on("message", (message) => {
    if (String(message.data) === "poison" && !fixed) {
      message.nack();
    } else {
      acked.push(String(message.data));
      message.ack();
    }
  });
  try {
    const free = Array.from({ length: 20 }, (_, number) => `free ${number}`);
    // One after the other, or the client would get both in one run.
    const delivered = once(billing, "message");
    await publish("billing", { data: "poison", orderingKey: "alice" });
    await delivered;
    await publish("billing", { data: "behind", orderingKey: "alice" });
    await publish("billing", ...free.map((data) => ({ data })));

    await sees(region(page, "Messages a second"), /^(?!0 )[\d.]+ acked$/);
    await sees(region(page, "Why"), "The ordering key 'alice' has 1 message blocked");
    await sees(region(page, "Details"), "2 messages");
    await button(page, "Peek again").click();
    const poison = page.getByRole("article").filter({ hasText: "poison" });
    await sees(poison, "1 failed attempt");

    await button(poison, "Dead-letter").click();
    await button(page.getByRole("dialog"), "Dead-letter").click();
    await sees(region(page, "Why"), "Nothing is waiting.");
    fixed = true;
    const returned = once(billing, "message");
    await button(page, "Redrive").click();
    await sees(page.getByRole("dialog"), "1 dead letter will go back.");
    await button(page.getByRole("dialog"), "Redrive").click();
    await returned;

    assert.deepEqual(acked.slice(0, -2).sort(), free.sort());
    assert.deepEqual(acked.slice(-2), ["behind", "poison"]);
  } finally {
    await billing.close();
  }
});

inBrowser("shows a bridge that the other node leads, with its quarantine", async (page) => {
  await page.goto(SERAI_URL);
  await region(page, "Flow").getByText("gcs, standby").click();
  await sees(region(page, "Details"), "another node");
  await sees(region(page, "Quarantine"), "does not fit");
});
