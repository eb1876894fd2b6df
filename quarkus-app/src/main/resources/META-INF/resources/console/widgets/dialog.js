// A modal form. The browser's own dialog keeps the focus inside, closes on Escape, and gives the focus back.

import { h, update } from "../dom.js";

const NOTICE_MS = 8_000;
const TYPING_PAUSE_MS = 300;
let noticeTimer;

export function field(label, control, hint) {
  return h("label.field", {}, h("span", {}, label, hint && h("small", {}, ` ${hint}`)), control);
}

/**
 * Opens one. `run` gets the fields' values, and resolves to a sentence that reports what was done. `forecast` does the
 * same for what would be done, and the button waits for it. With `typeToConfirm`, it waits for that text to be typed.
 */
export function openDialog({ title, content, submit, run, forecast, destructive, typeToConfirm }) {
  const problem = h("p.problem", { role: "alert" });
  const outlook = forecast && h("p.forecast", { role: "status" });
  const typed = typeToConfirm && h("input", { autocomplete: "off", spellcheck: "false" });
  const button = h(`button.${destructive ? "danger" : "primary"}`, { type: "submit" }, submit);
  const form = h(
    "form",
    {},
    h("h2", { id: "dialog-title" }, title),
    content,
    outlook,
    typed && field(`Type ${typeToConfirm} to confirm`, typed),
    problem,
    h("footer", {}, h("button", { type: "button", onclick: () => dialog.close() }, "Cancel"), button),
  );
  const dialog = h("dialog", { "aria-labelledby": "dialog-title", onclose: () => dialog.remove() }, form);
  const values = () => Object.fromEntries(new FormData(form));
  let busy = false;
  /** The timer of the forecast that is awaited, if one is. */
  let awaited;
  const enable = () => {
    button.disabled = busy || awaited !== undefined || (Boolean(typed) && typed.value !== typeToConfirm);
  };

  function changed() {
    if (forecast) {
      clearTimeout(awaited);
      update(outlook, "Counting…");
      const mine = setTimeout(async () => {
        const text = await forecast(values()).catch((failure) => failure.message);
        if (awaited === mine) {
          awaited = undefined;
          update(outlook, text);
          enable();
        }
      }, TYPING_PAUSE_MS);
      awaited = mine;
    }
    enable();
  }

  form.oninput = changed;
  form.onsubmit = async (event) => {
    event.preventDefault();
    busy = true;
    enable();
    try {
      announce(await run(values()));
      dialog.close();
    } catch (failure) {
      const text = failure.status === 0 ? `${failure.message} This may or may not have been done.` : failure.message;
      if (dialog.open) {
        update(problem, text);
      } else {
        announce(text);
      }
    }
    busy = false;
    enable();
    dispatchEvent(new Event("serai:changed"));
  };
  changed();
  document.body.append(dialog);
  dialog.showModal();
}

function announce(text) {
  const notice = document.getElementById("notice");
  update(notice, h("p", {}, text));
  clearTimeout(noticeTimer);
  noticeTimer = setTimeout(() => update(notice), NOTICE_MS);
}
