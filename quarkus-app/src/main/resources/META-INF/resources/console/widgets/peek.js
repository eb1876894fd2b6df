// A subscription's oldest messages. They are read on request, so that they hold still while someone studies them.

import { deadLetter } from "../actions.js";
import * as api from "../api.js";
import { h, update } from "../dom.js";
import * as format from "../format.js";
import { badge, card, pairs, payload } from "./parts.js";

const SIZES = [10, 50, 200];
const DEAD_LETTER_REASON = "CloudPubSubDeadLetterSourceDeliveryErrorMessage";

/** `current` gives the subscription's latest state. */
export function peekCard(name, current) {
  const list = h("div");
  const size = h(
    "select",
    { "aria-label": "How many messages", onchange: read },
    SIZES.map((value) => h("option", { value }, `Oldest ${value}`)),
  );
  let reads = 0;

  async function read() {
    const mine = ++reads;
    const content = await api.peek(name, Number(size.value)).then(
      (messages) => (messages.length === 0 ? h("p.empty", {}, "No message waits.") : messages.map(message)),
      (failure) => h("p.problem", {}, failure.message),
    );
    if (mine === reads) {
      update(list, content);
    }
  }

  function message({ message: { messageId, publishTime, orderingKey, attributes = {}, data }, ...fate }) {
    const error = fate.lastError ?? attributes[DEAD_LETTER_REASON];
    return h(
      "article.message",
      { "data-key": messageId },
      h(
        "header",
        {},
        h("h3", {}, `Message ${messageId}`),
        h("span.quiet", {}, format.time(publishTime)),
        orderingKey && h("span.quiet", {}, "key ", h("code", {}, orderingKey)),
        fate.scheduled && badge("ok", "Scheduled"),
        fate.inFlight && badge("ok", "In flight"),
        fate.failedAttempts > 0 && badge("warning", format.plural(fate.failedAttempts, "failed attempt")),
        fate.nextAttempt && h("span.quiet", {}, `next attempt ${format.time(fate.nextAttempt)}`),
        !fate.scheduled && h("button.push-right", { onclick: () => deadLetter(current(), messageId) }, "Dead-letter"),
      ),
      error && h("p.problem", {}, error),
      h("div.contents", {}, payload(data), pairs("attributes", Object.entries(attributes).sort())),
    );
  }

  addEventListener("serai:changed", read);
  read();
  const tools = h(
    "div.tools",
    {},
    h("span.quiet", {}, "Peeking takes no lease and uses no attempt."),
    size,
    h("button", { onclick: read }, "Peek again"),
  );
  return { element: card("Messages", tools, list), close: () => removeEventListener("serai:changed", read) };
}
