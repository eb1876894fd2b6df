// Chromium on the console of a running app, and that app's API. A Java test starts the app and says where it is.

import assert from "node:assert/strict";
import { accessSync, constants } from "node:fs";
import { createRequire } from "node:module";
import path from "node:path";
import { after, before, test } from "node:test";

// Unlike import, require looks in NODE_PATH. This package never downloads a browser.
const { chromium } = createRequire(import.meta.url)("playwright-core");

export const { SERAI_URL, SERAI_CLIENT_URL, SERAI_TOKEN } = process.env;

function findChromium() {
  for (const directory of process.env.PATH.split(path.delimiter)) {
    try {
      accessSync(path.join(directory, "chromium"), constants.X_OK);
      return path.join(directory, "chromium");
    } catch {
      // Perhaps the next one has it.
    }
  }
  throw new Error("chromium is not on the PATH.");
}

let browser;
before(async () => {
  browser = await chromium.launch({
    executablePath: findChromium(),
    args: [
      "--disable-gpu",
      "--disable-quic",
      "--no-first-run",
      "--disable-background-networking",
      "--disable-component-update",
      "--disable-sync",
    ],
  });
});
after(() => browser.close());

/** A test with a tab of its own. It also fails on a script error, a breach of the page's policy, or a foreign request. */
export function inBrowser(name, body) {
  test(name, async () => {
    const context = await browser.newContext({ reducedMotion: "reduce", timezoneId: "Asia/Tokyo" });
    const page = await context.newPage();
    const faults = [];
    page.on("pageerror", (error) => faults.push(error.stack));
    page.on("console", (line) => /Content Security Policy|Trusted/.test(line.text()) && faults.push(line.text()));
    page.on("request", (request) => {
      if (![SERAI_URL, SERAI_CLIENT_URL].includes(new URL(request.url()).origin)) {
        faults.push(request.url());
      }
    });
    try {
      await body(page);
    } finally {
      await context.close();
      assert.deepEqual(faults, []);
    }
  });
}

export async function unlock(page, url = SERAI_URL, token = SERAI_TOKEN) {
  await page.goto(url);
  await page.getByLabel("Token").fill(token);
  await page.keyboard.press("Enter");
}

export const pageOf = (id) => `${SERAI_URL}/#/subscriptions/${encodeURIComponent(`projects/shop/subscriptions/${id}`)}`;

export const openSubscription = (page, id) => unlock(page, pageOf(id));

export const button = (scope, name) => scope.getByRole("button", { name, exact: true });
export const region = (page, name) => page.getByRole("region", { name, exact: true });
export const sees = (scope, text) => scope.getByText(text).first().waitFor();

async function call(method, address, body) {
  const response = await fetch(`${SERAI_URL}/${address}`, {
    method,
    headers: { Authorization: `Bearer ${SERAI_TOKEN}`, "Content-Type": "application/json" },
    body: JSON.stringify(body),
  });
  const answer = await response.json();
  assert.ok(response.ok, JSON.stringify(answer));
  return answer;
}

const resource = (kind, id) => `v1/projects/shop/${kind}/${encodeURIComponent(id)}`;

export const createTopic = (id) => call("PUT", resource("topics", id), {});

export const subscribe = (id, topic, settings) =>
  call("PUT", resource("subscriptions", id), { topic: `projects/shop/topics/${topic}`, ...settings });

export const deleteSubscription = (id) => call("DELETE", resource("subscriptions", id));

export const admin = (method, request) => call("POST", `admin/v1/${method}`, request);

/** A topic, and a subscription of the same name. */
export async function createQueue(id, settings) {
  await createTopic(id);
  await subscribe(id, id, settings);
}

export const publish = (topic, ...messages) =>
  call("POST", `${resource("topics", topic)}:publish`, {
    messages: messages.map(({ data, ...rest }) => ({ data: Buffer.from(data).toString("base64"), ...rest })),
  });

/** The unacked messages, with their data as text. */
export async function backlog(id) {
  const { messages } = await call("POST", "admin/v1/peek", {
    subscription: `projects/shop/subscriptions/${id}`,
    max: 100,
  });
  return messages.map(({ message }) => ({ ...message, data: Buffer.from(message.data ?? "", "base64").toString() }));
}
