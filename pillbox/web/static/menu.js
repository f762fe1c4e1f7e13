// The count of changes in the menu, after an action that does not load the page again.

const total = document.querySelector("[data-changes]");

async function recount() {
  const response = await fetch(total.dataset.changes);
  if (response.ok) total.textContent = await response.text();
}

if (total) {
  new MutationObserver(() => recount().catch(() => {})).observe(document.querySelector("#notices"), { childList: true });
}
