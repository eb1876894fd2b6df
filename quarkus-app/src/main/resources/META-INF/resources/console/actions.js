// What an operator can do. Each is a dialog that says what will happen, and nothing happens until it is confirmed.

import * as api from "./api.js";
import { h } from "./dom.js";
import { plural } from "./format.js";
import { deadLetterTopicOf, idOf } from "./model.js";
import { toBase64 } from "./payload.js";
import { field, openDialog } from "./widgets/dialog.js";

/** Later than any message, whatever this computer's clock says. */
const END_OF_TIME = new Date("2200-01-01T00:00:00Z");

export function publish(topics, chosen) {
  openDialog({
    title: "Publish a message",
    submit: "Publish",
    content: [
      field(
        "Topic",
        h(
          "select",
          { name: "topic" },
          topics.map(({ name, label }) => h("option", { value: name, selected: name === chosen?.name }, label)),
        ),
      ),
      field("Data", h("textarea", { name: "data", rows: 5, spellcheck: "false", autofocus: true })),
      field("Attributes", h("textarea", { name: "attributes", rows: 2, spellcheck: "false" }), "One key=value a line"),
      field("Ordering key", h("input", { name: "orderingKey" })),
    ],
    async run({ topic, data, attributes, orderingKey }) {
      const id = await api.publish(topic, { data: toBase64(data), attributes: parsePairs(attributes), orderingKey });
      return `Published message ${id}.`;
    },
  });
}

function parsePairs(lines) {
  const pairs = lines
    .split(/\r?\n/)
    .filter((line) => line.trim())
    .map((line) => {
      const equals = line.indexOf("=");
      if (equals < 1) {
        throw new Error(`Write the attribute “${line}” as key=value.`);
      }
      return [line.slice(0, equals).trim(), line.slice(equals + 1)];
    });
  return Object.fromEntries(pairs);
}

export function redrive({ name, label, deadLetterTopic }) {
  const holders = deadLetterTopic.subscriptions.map((holder) => h("option", { value: holder.name }, holder.label));
  const request = ({ from, filter }, dryRun) => api.redrive({ subscription: name, from, filter, dryRun });
  const held = (inFlight) => (Number(inFlight) > 0 ? ` A consumer holds ${inFlight} more, which stay.` : "");
  openDialog({
    title: `Redrive ${label}`,
    submit: "Redrive",
    content: [
      h("p", {}, `Its dead letters go back to ${label} alone, with no attempt used.`),
      field("Take them from", h("select", { name: "from" }, holders)),
      field("Filter", h("input", { name: "filter", placeholder: 'attributes.country = "JP"' }), "Empty for all"),
    ],
    async forecast(values) {
      const { returned, inFlight } = await request(values, true);
      return `${plural(returned, "dead letter")} will go back.${held(inFlight)}`;
    },
    async run(values) {
      const { returned, inFlight } = await request(values, false);
      return `Returned ${plural(returned, "dead letter")} to ${label}.${held(inFlight)}`;
    },
  });
}

export function seek({ name, label }) {
  const zone = Intl.DateTimeFormat().resolvedOptions().timeZone;
  openDialog({
    title: `Seek ${label}`,
    submit: "Seek",
    destructive: true,
    typeToConfirm: label,
    content: [
      h(
        "p",
        {},
        "Every message published before this time is acked, processed or not. ",
        "Later ones are delivered again, as far as they were retained.",
      ),
      field("Time", h("input", { name: "time", type: "datetime-local", step: 1, required: true }), zone),
    ],
    async run({ time }) {
      await api.seek(name, new Date(time));
      return `Moved ${label} to ${time.replace("T", " ")}.`;
    },
  });
}

export function purge({ name, label, backlog, scheduled }) {
  openDialog({
    title: `Purge ${label}`,
    submit: "Purge",
    destructive: true,
    typeToConfirm: label,
    content: h(
      "p",
      {},
      `Its whole backlog, now ${plural(backlog, "message")}, is acked without being processed. `,
      "Unless they are retained, the messages cannot be brought back.",
      scheduled > 0 ? " What its topic has scheduled will still come: serai cancel deletes that." : "",
    ),
    async run() {
      await api.seek(name, END_OF_TIME);
      return `Purged ${label}.`;
    },
  });
}

export function deadLetter({ name, settings }, messageId) {
  const topic = idOf(deadLetterTopicOf(settings));
  openDialog({
    title: `Dead-letter message ${messageId}`,
    submit: "Dead-letter",
    destructive: true,
    content: h("p", {}, `It moves to ${topic} now, even if it is in flight. A redrive brings it back.`),
    async run() {
      await api.deadLetter(name, messageId);
      return `Moved message ${messageId} to ${topic}.`;
    },
  });
}
