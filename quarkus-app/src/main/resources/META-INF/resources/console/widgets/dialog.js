// A modal form. The browser's own dialog keeps the focus inside, closes on Escape, and gives the focus back.

import { h, update } from "../dom.js";

const NOTICE_MS = 8_000;
let noticeTimer;

export function field(label, control, hint) {
  return h("label.field", {}, h("span", {}, label, hint && h("small", {}, ` ${hint}`)), control);
}

/**
 * Opens one. `run` gets the fields' values, and resolves to a sentence that reports what was done. `preview` gets them
 * at the start and after each change. With `typeToConfirm`, the button works only once that text has been typed.
 */
export function openDialog({ title, content, submit, run, preview, destructive, typeToConfirm }) {
  const problem = h("p.problem", { role: "alert" });
  const typed = typeToConfirm && h("input", { autocomplete: "off", spellcheck: "false" });
  const button = h(`button.${destructive ? "danger" : "primary"}`, { type: "submit" }, submit);
  const form = h(
    "form",
    {},
    h("h2", { id: "dialog-title" }, title),
    content,
    typed && field(`Type ${typeToConfirm} to confirm`, typed),
    problem,
    h("footer", {}, h("button", { type: "button", onclick: () => dialog.close() }, "Cancel"), button),
  );
  const dialog = h("dialog", { "aria-labelledby": "dialog-title", onclose: () => dialog.remove() }, form);
  const values = () => Object.fromEntries(new FormData(form));
  let busy = false;
  const enable = () => {
    button.disabled = busy || (Boolean(typed) && typed.value !== typeToConfirm);
  };

  form.oninput = enable;
  form.onchange = () => preview?.(values());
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
  enable();
  document.body.append(dialog);
  dialog.showModal();
  preview?.(values());
}

function announce(text) {
  const notice = document.getElementById("notice");
  update(notice, h("p", {}, text));
  clearTimeout(noticeTimer);
  noticeTimer = setTimeout(() => update(notice), NOTICE_MS);
}
