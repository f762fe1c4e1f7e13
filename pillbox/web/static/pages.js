// Conveniences for every page. Each page also works without them.

import { keepTyping } from "./editing.js";

export const one = (selector, within = document) => within.querySelector(selector);
export const all = (selector, within = document) => [...within.querySelectorAll(selector)];

export async function load(url, options = {}) {
  const response = await fetch(url, { ...options, headers: { Accept: "text/html", ...options.headers } });
  const page = new DOMParser().parseFromString(await response.text(), "text/html");
  return { ok: response.ok, status: response.status, page };
}

export function warn(text) {
  const notice = document.createElement("div");
  notice.className = "notice failure";
  notice.textContent = text;
  one("#notices").replaceChildren(notice);
}

export function loadAgain(notice) {
  const address = new URL(location);
  address.hash = "";
  if (notice) address.searchParams.set("done", notice.dataset.notice);
  location.replace(address);
}

// The key of the latest notice. Where storage is blocked, each page knows only its own.
function latestNotice(storage, key) {
  try {
    if (key) window[storage].setItem("pillbox-notice", key);
    return window[storage].getItem("pillbox-notice");
  } catch {
    return key;
  }
}

// Undo is for this tab's action, but any tab's outdates a page. Firefox also gives a kept page its old session storage.
const inThisTab = (key) => latestNotice("sessionStorage", key);
const inAnyTab = (key) => latestNotice("localStorage", key);
let knownNotice;

function noteNotice(key) {
  inThisTab(key);
  knownNotice = inAnyTab(key);
}

noteNotice(one("[data-notice]")?.dataset.notice);

export function showNotice(notice) {
  one("#notices").replaceChildren(notice);
  noteNotice(notice.dataset.notice);
}

async function offerUndo() {
  const query = new URLSearchParams({ key: inThisTab(), back: location.pathname + location.search });
  const { page } = await load(`${document.body.dataset.root}/undo?${query}`).catch(() => ({}));
  const notice = page && one("[data-notice]", page);
  if (!notice || one(".notice")) return;
  notice.classList.add("earlier");
  one("#notices").append(notice);
}

// Back brings a page as it was: from memory if `persisted`, or else perhaps a much older copy from the HTTP cache.
function catchUp(event) {
  const [arrival] = performance.getEntriesByType("navigation");
  const isOld = event.persisted ? knownNotice !== inAnyTab() : arrival?.type === "back_forward" && !arrival.transferSize;
  if (isOld && one("[name^='seen:'], [name=opened], [data-queue], #commit") && !one("[data-unsaved]")) {
    // No script may make the page ready again, or Changes would keep a message that is already committed.
    event.stopImmediatePropagation();
    return loadAgain();
  }
  if (isOld) one("[data-notice]")?.remove();
  if (inThisTab() && !one(".notice")) offerUndo();
}

export const reasonIn = (page) => (page && one("[role=alert]", page)?.textContent) ?? document.body.dataset.offline;
export const complain = (page) => warn(reasonIn(page));

export function onKey(handle) {
  document.addEventListener("keydown", (event) => {
    const typing = event.target.matches("textarea, select, input:not([type=checkbox])");
    if (typing || event.defaultPrevented || event.ctrlKey || event.metaKey || event.altKey) return;
    if (handle(event.key, event)) event.preventDefault();
  });
}

export const ticks = (within) => all("input[form=bulk]", within);

export function showSelection() {
  if (!one("#bulk")) return;
  const ticked = ticks().filter((tick) => tick.checked);
  one("#all").checked = ticked.length > 0 && ticked.length === ticks().length;
  one("#all").indeterminate = ticked.length > 0 && ticked.length < ticks().length;
  one("#selected").textContent = new Set(ticked.map((tick) => tick.value)).size || "";
  for (const button of all("#bulk .actions button")) button.disabled = !ticked.length;
}

function selecting() {
  document.addEventListener("change", ({ target }) => {
    // A pill can stand in several items, and its boxes move together.
    const isTick = ticks().includes(target);
    for (const tick of ticks()) {
      if (target.id === "all" || (isTick && tick.value === target.value)) tick.checked = target.checked;
    }
    showSelection();
  });
  showSelection();
}

function searching(form) {
  let pending, timer;
  async function search() {
    const query = new URLSearchParams([...new FormData(form)].filter(([, value]) => value)).toString();
    const url = form.action + (query && `?${query}`);
    const { signal } = (pending = new AbortController());
    try {
      const { status, page } = await load(url, { signal });
      // The sign-in page comes back to this search.
      if (status === 401) return location.assign(url);
      if (!one("#results", page)) return complain(page);
      one("#results").replaceWith(one("#results", page));
      showSelection();
      one("#announcement").textContent = one("[data-announce]")?.textContent ?? "";
      one(".notice.failure")?.remove();
      history.replaceState(null, "", url);
    } catch {
      if (!signal.aborted) complain();
    }
  }
  for (const type of ["input", "submit"]) {
    form.addEventListener(type, (event) => {
      event.preventDefault();
      pending?.abort();
      clearTimeout(timer);
      timer = setTimeout(search, 70);
    });
  }
  document.addEventListener("keydown", (event) => {
    const stops = [one("#query"), ...all("#results a.title")];
    const place = stops.indexOf(event.target);
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (place < 0 || !step || event.isComposing) return;
    event.preventDefault();
    stops[place + step]?.focus();
  });
}

async function fill(slot) {
  const { page } = await load(slot.dataset.load).catch(() => ({}));
  const part = page?.getElementById(slot.id);
  if (part) slot.replaceWith(part);
}

one("#theme").addEventListener("click", () => {
  const system = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
  const { dataset } = document.documentElement;
  const wanted = (dataset.theme || system) === "dark" ? "light" : "dark";
  dataset.theme = wanted === system ? "" : wanted;
  localStorage.setItem("pillbox-theme", dataset.theme);
});

document.addEventListener("click", ({ target }) => {
  if (target.closest(".dismiss")) {
    target.closest(".notice").remove();
    // No notice has this key, so none follows to the next page.
    noteNotice(`${knownNotice}-dismissed`);
  }
  if (!target.closest(".switch")) one(".switch")?.removeAttribute("open");
});

// By the second click of a double click, another button may have moved under the pointer.
document.addEventListener("click", (event) => {
  if (event.detail > 1 && event.target.closest("form[method=post] button")) event.preventDefault();
});

onKey((key, event) => {
  if (key === "Escape") one(".switch")?.removeAttribute("open");
  if (key === "/") {
    if (one("#query")) one("#query").select();
    else location.assign(one("main").dataset.search);
    return true;
  }
  const control = all("[data-key]").find((each) => each.dataset.key === key && !each.closest(".item:not(.current)"));
  // A key that is held down must not work through the whole queue.
  if (control?.matches("input")) control.focus();
  else if (!event.repeat) control?.click();
  return control;
});

document.addEventListener("keydown", ({ key, target }) => {
  if (key === "Escape" && target.matches(".reason input")) target.blur();
});

const address = new URL(location);
if (address.searchParams.has("done")) {
  address.searchParams.delete("done");
  history.replaceState(null, "", address);
}

addEventListener("pageshow", catchUp);
all("[data-load]").forEach(fill);
selecting();
if (one("#search")) searching(one("#search"));
if (one("#question")) keepTyping(one("#question"), one("#question").elements.query, complain);
if (one("#editor")) keepTyping(one("#editor"), one("#editor").elements.content, complain);

// For the sign-in page, which leads a plain address here. Last, since it throws where storage is blocked.
if (document.body.dataset.root) localStorage.setItem("pillbox-root", document.body.dataset.root);
