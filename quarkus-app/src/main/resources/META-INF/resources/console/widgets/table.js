// The table of subscriptions. Only one page of it is in the document, however many there are.

import { h, update } from "../dom.js";
import * as format from "../format.js";
import { byUrgency, linkTo } from "../model.js";
import { badge } from "./parts.js";

const PAGE_ROWS = 50;

const names = new Intl.Collator("en", { numeric: true });
const figure = (title, field, print) => ({
  title,
  numeric: true,
  cell: (row) => print(row[field]),
  compare: (a, b) => b[field] - a[field],
});

const COLUMNS = [
  {
    title: "Subscription",
    cell: ({ name, label, topic }) => [
      h("a", { href: linkTo("subscriptions", name), title: label }, label),
      h("small", {}, topic?.label ?? "no topic"),
    ],
    compare: (a, b) => names.compare(a.label, b.label),
  },
  {
    title: "Verdict",
    cell: ({ verdict }) => [
      badge(verdict.severity, verdict.headline),
      h("small", { title: verdict.summary }, verdict.summary),
    ],
    compare: byUrgency,
  },
  figure("Backlog", "backlog", format.count),
  figure("Oldest", "oldest", (seconds) => format.age(seconds || null)),
  figure("In flight", "inFlight", format.count),
  figure("Acked", "ackRate", format.rate),
  figure("Dead-lettered", "deadLettered", format.count),
];

/** It keeps its order and its page, so that it can be shown again as it was left. */
export function subscriptionTable() {
  const element = h("div", { onkeydown: moveBetweenRows });
  let rows = [];
  let order = COLUMNS[1];
  let page = 0;

  const change = (nextOrder, nextPage) => () => {
    order = nextOrder;
    page = nextPage;
    draw();
  };

  function header(column) {
    const direction = column.numeric ? "descending" : "ascending";
    return h(
      "th",
      { scope: "col", class: column.numeric && "number", "aria-sort": column === order && direction },
      h("button", { onclick: change(column, 0) }, column.title),
    );
  }

  function line(row) {
    const cells = COLUMNS.map(({ cell, numeric }) => h("td", { class: numeric && "number" }, cell(row)));
    return h("tr", { "data-key": row.name }, cells);
  }

  function pager(last) {
    const range = `${format.count(page * PAGE_ROWS + 1)}–${format.count(Math.min(rows.length, (page + 1) * PAGE_ROWS))}`;
    return h(
      "nav.pager",
      { "aria-label": "Pages" },
      h("span.quiet", {}, `${range} of ${format.count(rows.length)}`),
      h("button", { "aria-disabled": String(page === 0), onclick: change(order, page - 1) }, "Previous"),
      h("button", { "aria-disabled": String(page === last), onclick: change(order, page + 1) }, "Next"),
    );
  }

  function draw() {
    const last = Math.ceil(rows.length / PAGE_ROWS) - 1;
    page = Math.max(0, Math.min(page, last));
    const sorted = rows.toSorted((a, b) => order.compare(a, b) || COLUMNS[0].compare(a, b));
    const lines = sorted.slice(page * PAGE_ROWS, (page + 1) * PAGE_ROWS).map(line);
    const table = h("table", {}, h("thead", {}, h("tr", {}, COLUMNS.map(header))), h("tbody", {}, lines));
    update(
      element,
      rows.length === 0 ? h("p.empty", {}, "No subscription to show.") : h("div.scrolls", {}, table),
      last > 0 && pager(last),
    );
  }

  return {
    element,
    show(subscriptions) {
      rows = subscriptions;
      draw();
    },
    toFirstPage() {
      page = 0;
    },
    links: () => [...element.querySelectorAll("tbody a")],
  };
}

function moveBetweenRows(event) {
  const row = event.target.closest("tbody tr");
  const next = { ArrowDown: row?.nextElementSibling, ArrowUp: row?.previousElementSibling }[event.key];
  if (next) {
    event.preventDefault();
    next.querySelector("a").focus();
  }
}
