// Keeps the suggested message in step with what is ticked, until the person writes their own.

import { all, complain, one } from "./pages.js";

const form = one("#commit");
const ticksUnder = (box) => all("input[name=change]", box.closest("section, form"));
let pending;

function showSelection() {
  for (const box of all("[data-ticks-all]")) {
    const ticked = ticksUnder(box).filter((tick) => tick.checked).length;
    box.checked = ticked === ticksUnder(box).length;
    box.indeterminate = ticked > 0 && !box.checked;
  }
  one("button", form).disabled = !one("input[name=change]:checked");
}

async function suggest() {
  pending?.abort();
  const { signal } = (pending = new AbortController());
  const body = new URLSearchParams(all("input[name=change]:checked").map((tick) => ["change", tick.value]));
  const response = await fetch(form.dataset.suggest, { method: "POST", body, signal });
  if (!response.ok) return;
  const text = await response.text();
  const { message, suggested } = form.elements;
  if (message.value === suggested.value) message.value = suggested.value = text;
}

// If the server has stopped or the sign-in has expired, the page stays, and so does the message.
async function submit(event) {
  event.preventDefault();
  one("button", form).disabled = true;
  const response = await fetch(`${form.getAttribute("action")}/count`).catch(() => null);
  if (response && response.status !== 401) return form.submit();
  complain(response && new DOMParser().parseFromString(`<p role=alert>${form.dataset.signedOut}`, "text/html"));
  showSelection();
}

form?.addEventListener("change", ({ target }) => {
  if (target.type !== "checkbox") return;
  if ("ticksAll" in target.dataset) for (const tick of ticksUnder(target)) tick.checked = target.checked;
  showSelection();
  suggest().catch(() => {});
});
form?.addEventListener("submit", submit);
if (form) addEventListener("pageshow", showSelection);
