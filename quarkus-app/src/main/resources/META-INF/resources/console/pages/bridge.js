// One bridge: its state, and the records that it could not carry.

import * as api from "../api.js";
import { h, update } from "../dom.js";
import * as format from "../format.js";
import { idOf } from "../model.js";
import { describe } from "../payload.js";
import { backLink, badge, card, heading, pairs, payload } from "../widgets/parts.js";

const PAGE_RECORDS = 20;

export function bridgePage(name) {
  const title = h("div.title");
  const details = h("div");
  const records = h("div");
  const more = h("button", { onclick: readMore }, "Read more");
  const end = h("p.empty", { role: "status" });
  const body = h("div.page", {}, card("Details", null, details), card("Quarantine", more, records, end));
  let after = "";
  let reading = false;

  async function readMore() {
    if (reading) {
      return;
    }
    reading = true;
    try {
      const page = await api.quarantine(name, after, PAGE_RECORDS);
      after = page.at(-1)?.id ?? after;
      records.append(...page.map(record));
      update(end, page.length === 0 && (after ? "That is all." : "It has set nothing aside."));
    } catch (failure) {
      update(end, failure.message);
    }
    reading = false;
  }

  readMore();
  return {
    title: name,
    element: h("div.page", {}, backLink(), title, body),
    show(state) {
      const bridge = state.bridges.get(name);
      body.hidden = !bridge;
      update(
        title,
        bridge ? [heading(name), badge(bridge.severity, bridge.state)] : heading(`There is no bridge ${name}`),
      );
      update(details, bridge && facts(bridge));
    },
  };
}

const facts = ({ system, topic, subscription, state, problem, lagRecords, published, quarantined, gaps, warnings }) => [
  problem && h("p.problem", {}, problem),
  ...warnings.map((warning) => h("p.problem", {}, warning)),
  pairs("facts", [
    ["From", subscription ? `the subscription ${idOf(subscription)}` : system],
    ["To", topic ? `the topic ${idOf(topic)}` : system],
    ...(state === "standby"
      ? [["Runs on", "another node, whose console has its counts and its lag"]]
      : [
          ["Behind by", lagRecords == null ? "unknown" : format.plural(lagRecords, "record")],
          ["Since the start", `${format.count(published)} carried`],
        ]),
    ["In all", `${format.count(quarantined)} set aside, ${format.plural(gaps, "gap")}`],
  ]),
];

const record = ({ sourceId, time, reason, data, fields }) =>
  h(
    "article.message",
    {},
    h("header", {}, h("h3", {}, sourceId), h("span.quiet", {}, format.time(time))),
    h("p.problem", {}, reason),
    h(
      "div.contents",
      {},
      payload(data),
      pairs(
        "attributes",
        fields.map((field) => [field.name, describe(field.value).text]),
      ),
    ),
  );
