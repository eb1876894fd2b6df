// Small pieces that several pages share.

import { h } from "../dom.js";
import * as format from "../format.js";
import { describe } from "../payload.js";

/** A severity has a shape as well as a colour. */
export const badge = (severity, text) => h("span.badge", { "data-severity": severity }, text);

export const heading = (text) => h("h1", { tabindex: -1 }, text);

export const backLink = () => h("a.back", { href: "#/" }, "← Overview");

export const card = (title, tools, ...content) =>
  h("section.card", { "aria-label": title }, h("header", {}, h("h2", {}, title), tools), content);

/** A list of [name, value]; an entry that is false is left out. */
export const pairs = (style, entries) =>
  h(
    `dl.${style}`,
    {},
    entries.filter(Boolean).map(([name, value]) => h("div", {}, h("dt", {}, name), h("dd", {}, value))),
  );

export function payload(base64) {
  const { kind, size, text, cut } = describe(base64);
  const caption =
    size === 0 ? "No data" : `${kind}, ${format.bytes(size)}${cut ? "; only its beginning is shown" : ""}`;
  return h("figure.payload", {}, size > 0 && h("pre", { tabindex: 0 }, text), h("figcaption", {}, caption));
}
