// Keeps the warning in step with what is ticked, and the suggested message too, until the person writes their own.
// The choice and the message outlast a visit to another page.

import { keepTyping } from "./editing.js";
import { all, complain, one } from "./pages.js";

const form = one("#commit");
const ticksUnder = (box) => all("input[name=change]", box.closest("section, form"));
const storageKey = `pillbox-commit ${location.pathname}`;
let pending;
let isSent = false;

function showSelection() {
  for (const box of all("[data-ticks-all]")) {
    const ticked = ticksUnder(box).filter((tick) => tick.checked).length;
    box.checked = ticked === ticksUnder(box).length;
    box.indeterminate = ticked > 0 && !box.checked;
  }
  one("button", form).disabled = isSent || !one("input[name=change]:checked");
}

async function showPreview() {
  pending?.abort();
  const { signal } = (pending = new AbortController());
  const body = new URLSearchParams(all("input[name=change]:checked").map((tick) => ["change", tick.value]));
  const response = await fetch(form.dataset.preview, { method: "POST", body, signal });
  if (!response.ok) return;
  const preview = new DOMParser().parseFromString(await response.text(), "text/html");
  const text = one("[name=suggested]", preview).value;
  one("#brought").replaceWith(one("#brought", preview));
  const { message, suggested } = form.elements;
  if (message.value === suggested.value) message.value = suggested.value = text;
}

// A form that was sent needs no keeping: after a refusal, the server's page holds the choice and the message.
function keepDraft() {
  const { message, suggested } = form.elements;
  const ownMessage = message.value === suggested.value ? null : message.value;
  const ticked = all("input[name=change]:checked").map((tick) => tick.value);
  const isUntouched = ownMessage === null && ticked.length === ticksUnder(form).length;
  if (isSent || isUntouched) sessionStorage.removeItem(storageKey);
  else sessionStorage.setItem(storageKey, JSON.stringify({ ownMessage, ticked }));
}

// A box's value holds its version, so a change that is new or different since then comes back unticked.
function restoreDraft() {
  const draft = JSON.parse(sessionStorage.getItem(storageKey));
  if (!draft) return;
  for (const tick of ticksUnder(form)) tick.checked = draft.ticked.includes(tick.value);
  if (draft.ownMessage !== null) form.elements.message.value = draft.ownMessage;
  showPreview().catch(() => {});
}

if (form) {
  restoreDraft();
  keepTyping(form, form.elements.message, complain);
  form.addEventListener("change", ({ target }) => {
    if (target.type !== "checkbox") return;
    if ("ticksAll" in target.dataset) for (const tick of ticksUnder(target)) tick.checked = target.checked;
    showSelection();
    showPreview().catch(() => {});
  });
  form.addEventListener("submit", (event) => {
    isSent ||= !event.defaultPrevented;
    showSelection();
  });
  addEventListener("pagehide", keepDraft);
  addEventListener("pageshow", () => {
    isSent = false;
    showSelection();
  });
}
