// The last few minutes of figures, for the charts. They are kept in the page, and begin when it opens.

export const WINDOW_SECONDS = 300;

/** The key of the whole broker's figures; any other is a subscription's name. */
export const BROKER = "";

const points = [];

const sum = (values) => (values.every((value) => value === null) ? null : values.reduce((a, b) => a + b, 0));

export function record({ time, topics, subscriptions }) {
  const all = [...subscriptions.values()];
  const figures = new Map(
    all.map(({ name, topic, ackRate, failureRate, backlog, oldest }) => [
      name,
      { published: topic?.rate ?? null, acked: ackRate, failed: failureRate, backlog, oldest },
    ]),
  );
  figures.set(BROKER, {
    published: sum([...topics.values()].map((topic) => topic.rate)),
    acked: sum(all.map((subscription) => subscription.ackRate)),
    failed: sum(all.map((subscription) => subscription.failureRate)),
    backlog: all.reduce((total, { backlog }) => total + backlog, 0),
    oldest: all.reduce((most, { oldest }) => Math.max(most, oldest), 0),
  });
  add(time, figures);
}

/** Breaks the lines, so that an outage does not look like steady figures. */
export function recordGap(time) {
  add(time, new Map());
}

function add(time, figures) {
  points.push({ time, figures });
  while (points[0].time < time - WINDOW_SECONDS) {
    points.shift();
  }
}

/** The times, and then each of these fields. */
export function columns(key, fields) {
  return [
    points.map((point) => point.time),
    ...fields.map((field) => points.map((point) => point.figures.get(key)?.[field] ?? null)),
  ];
}
