// Works the queue in place: an answer takes its items off the page, and the next one is ready at once.

import { all, complain, load, loadAgain, one, onKey, reasonIn, showNotice, showSelection, ticks, warn } from "./pages.js";

const items = () => all(".item");
const idsOf = (item) => all("[data-id]", item).map((part) => part.dataset.id);
let busy = false;

function choose(item, focus = true) {
  if (!item) return;
  one(".item.current")?.classList.remove("current");
  item.classList.add("current");
  if (focus) {
    item.focus({ preventScroll: true });
    item.scrollIntoView({ block: "nearest" });
  }
}

// An undo or an edit loads the page again, and should come back to the same item.
function keepPlace() {
  sessionStorage.setItem("pillbox-item", idsOf(one(".item.current")).join());
}

function isSettled(item, verb, ids) {
  const own = idsOf(item);
  if (verb === "discard") return own.some((id) => ids.includes(id));
  const kinds = verb === "close" ? ["idle"] : ["near_duplicates", "files_gone", "source_gone", "files_changed"];
  return kinds.includes(item.dataset.kind) && own.every((id) => ids.includes(id));
}

// Whether an item that stays was shown with something that this answer has changed.
function isOutdated(item, settled) {
  const parts = settled.flatMap((each) => all("[data-id]", each));
  const touched = parts.flatMap((part) => [part.dataset.id, part.dataset.prescription]);
  return idsOf(item).some((id) => touched.includes(id));
}

// False when only the server can tell what is left.
function settle(verb, body) {
  const ids = body.getAll("id");
  const before = items();
  const settled = before.filter((item) => isSettled(item, verb, ids));
  const tookPills = verb === "discard" && settled.some((item) => item.dataset.kind === "idle");
  if (tookPills || settled.length === before.length || settled.some((item) => idsOf(item).length > 2)) return false;
  if (before.some((item) => !settled.includes(item) && isOutdated(item, settled))) return false;
  if (verb === "confirm") {
    const pairs = before.filter((item) => idsOf(item).length > 1 && idsOf(item).some((id) => ids.includes(id)));
    // Confirming a flagged pill answers its flag, and settles its pair only by that pair's own button.
    const isFlagged = (item) => one("[data-flagged]", item);
    if (pairs.some(isFlagged) || !settled.length) return false;
  }
  const place = before.indexOf(one(".item.current"));
  for (const item of settled) {
    item.remove();
    for (const total of all(`[data-total=all], [data-total=${item.dataset.kind}]`)) {
      total.textContent = (total.textContent.replace(/\D/g, "") - 1).toLocaleString(document.documentElement.lang);
    }
  }
  // The later items have moved up, so the next page starts sooner.
  const next = one("a[rel=next]");
  if (next) {
    const url = new URL(next.href);
    url.searchParams.set("offset", url.searchParams.get("offset") - settled.length);
    next.href = url;
  }
  for (const tick of ticks()) tick.checked &&= !ids.includes(tick.value);
  showSelection();
  choose(before.slice(place).find((item) => item.isConnected) ?? items().at(-1));
  return true;
}

async function answer(event) {
  event.preventDefault();
  if (busy) return;
  busy = true;
  keepPlace();
  const url = event.submitter?.getAttribute("formaction") ?? event.target.getAttribute("action");
  const body = new URLSearchParams(new FormData(event.target));
  const request = { method: "POST", body, headers: { "X-Notice-Only": "1" } };
  const { ok, status, page } = await load(url, request).catch(() => ({}));
  if (status === 401) return loadAgain();
  if (status === 409) {
    sessionStorage.setItem("pillbox-refusal", reasonIn(page));
    return loadAgain();
  }
  if (ok) {
    const notice = one(".notice", page);
    // A notice with no Undo only asks. After one with an offer, a pill that is live again may belong in the queue.
    const isDone = one("[data-key=u]", notice);
    if (isDone && (one(".offer", notice) || !settle(url.split("/").at(-1), body))) return loadAgain(notice);
    showNotice(notice);
  } else {
    complain(page);
  }
  busy = false;
}

one("main").addEventListener("submit", answer);
// Choosing an item shows its keys, which moves its buttons. So a pointer chooses it only once the click is complete.
one("main").addEventListener("click", ({ target }) => choose(target.closest(".item"), false));
one("main").addEventListener("focusin", ({ target }) => {
  if (target.matches(":focus-visible")) choose(target.closest(".item"), false);
});

onKey((key) => {
  const current = one(".item.current");
  if (!current || !["j", "k", "x"].includes(key)) return false;
  if (key === "x") {
    const wanted = !ticks(current).every((tick) => tick.checked);
    for (const tick of ticks()) if (idsOf(current).includes(tick.value)) tick.checked = wanted;
    showSelection();
  } else {
    choose(items()[items().indexOf(current) + (key === "j" ? 1 : -1)]);
  }
  return true;
});

one("main").addEventListener("click", ({ target }) => target.closest("#queue a") && keepPlace());

one("#older")?.addEventListener("click", () => {
  const older = all("[data-kind=near_duplicates]").map((item) => idsOf(item)[0]);
  for (const tick of ticks()) tick.checked = older.includes(tick.value);
  showSelection();
});

choose(items()[0], false);
choose(items().find((item) => idsOf(item).join() === sessionStorage.getItem("pillbox-item")));
sessionStorage.removeItem("pillbox-item");

if (sessionStorage.getItem("pillbox-refusal")) warn(sessionStorage.getItem("pillbox-refusal"));
sessionStorage.removeItem("pillbox-refusal");
