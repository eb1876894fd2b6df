// One subscription: why it is as it is, its charts, its oldest messages, and the remedies.

import * as actions from "../actions.js";
import * as api from "../api.js";
import { h, update } from "../dom.js";
import * as format from "../format.js";
import { idOf, linkTo, toFinding } from "../model.js";
import { charts } from "../widgets/charts.js";
import { backLink, badge, card, heading, pairs } from "../widgets/parts.js";
import { peekCard } from "../widgets/peek.js";

export function subscriptionPage(name) {
  const title = h("div.title");
  const findings = h("ul.findings");
  const details = h("div");
  const graphs = charts(name);
  let subscription;
  const messages = peekCard(name, () => subscription);
  const body = h(
    "div.page",
    {},
    h("div.halves", {}, card("Why", null, findings), card("Details", null, details)),
    graphs.element,
    messages.element,
  );
  let asking = false;

  async function explain() {
    if (!asking) {
      asking = true;
      // The next overview reports an outage or a deletion, and until then the last answer stands.
      const report = await api.why(name).catch(() => null);
      asking = false;
      if (report) {
        update(findings, report.findings.map(toFinding).map(finding));
      }
    }
  }

  return {
    title: idOf(name),
    element: h("div.page", {}, backLink(), title, body),
    show(state) {
      subscription = state.subscriptions.get(name);
      body.hidden = !subscription;
      if (!subscription) {
        update(title, heading(`There is no subscription ${idOf(name)}`));
        return;
      }
      const { label, verdict } = subscription;
      update(title, heading(label), badge(verdict.severity, verdict.headline), buttons(subscription, state));
      update(details, facts(subscription));
      graphs.show();
      explain();
    },
    close() {
      graphs.close();
      messages.close();
    },
  };
}

/** A step gives each command after a colon, up to the end of its sentence. */
const withCommands = (step) =>
  step.split(/(?<=: )(serai .+?)(?=\. |$)/).map((part, index) => (index % 2 ? h("code", {}, part) : part));

const finding = ({ severity, headline, summary, nextStep }) =>
  h(
    "li",
    {},
    badge(severity, headline),
    h("p", {}, summary),
    nextStep && h("p.next", {}, h("b", {}, "Next: "), withCommands(nextStep)),
  );

function buttons(subscription, state) {
  const { topic, deadLetterTopic } = subscription;
  return h(
    "div.tools",
    {},
    topic && h("button", { onclick: () => actions.publish([...state.topics.values()], topic) }, "Publish"),
    deadLetterTopic && h("button", { onclick: () => actions.redrive(subscription) }, "Redrive"),
    h("button", { onclick: () => actions.seek(subscription) }, "Seek"),
    h("button.wary", { onclick: () => actions.purge(subscription) }, "Purge"),
  );
}

function facts({ settings, topic, deadLetterTopic, ...figures }) {
  const { pushConfig, retryPolicy, deadLetterPolicy } = settings;
  const span = (duration) => format.age(Number.parseFloat(duration));
  const when = deadLetterPolicy ? `after ${deadLetterPolicy.maxDeliveryAttempts} attempts` : "only by hand";
  const holders = deadLetterTopic?.subscriptions.map(({ name, label }, index) => [
    index === 0 ? ", kept by " : ", ",
    h("a", { href: linkTo("subscriptions", name) }, label),
  ]);
  return pairs("facts", [
    ["Topic", topic?.label ?? "deleted"],
    figures.pausedSince && ["Paused since", format.time(figures.pausedSince)],
    ["Backlog", `${format.plural(figures.backlog, "message")}, ${format.bytes(figures.backlogBytes)}`],
    figures.scheduled > 0 && ["Scheduled", `${format.plural(figures.scheduled, "message")} on its topic`],
    ["In flight", `${format.count(figures.inFlight)}, with ${format.plural(figures.consumers, "consumer")}`],
    figures.untilExpiry !== null && ["Oldest expires in", format.age(figures.untilExpiry)],
    ["Ack deadline", format.age(settings.ackDeadlineSeconds)],
    settings.filter && ["Filter", h("code", {}, settings.filter)],
    settings.enableMessageOrdering && ["Ordering", "by key"],
    settings.enableExactlyOnceDelivery && ["Delivery", "exactly once"],
    // The rest of an address may hold a secret.
    pushConfig?.pushEndpoint && ["Pushes to", URL.parse(pushConfig.pushEndpoint)?.origin ?? "an endpoint"],
    retryPolicy && ["Backoff", `${span(retryPolicy.minimumBackoff)} to ${span(retryPolicy.maximumBackoff)}`],
    deadLetterTopic && ["Dead letters", [`${when}, to ${deadLetterTopic.label}`, holders]],
    deadLetterTopic && ["Dead-lettered", format.count(figures.deadLettered)],
  ]);
}
