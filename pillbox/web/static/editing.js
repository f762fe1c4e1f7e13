// Keeps typed text on the page until the server is there to take it.

export function keepTyping(form, field, complain) {
  const cancel = form.querySelector("[data-leave]");
  const askFirst = (event) => event.preventDefault();
  let isAsking = false;
  let serverIsUp = false;

  // Only a form that can be cancelled holds work that leaving would lose. The listener is there only while it is
  // needed, since Firefox keeps no page that has one in its back/forward cache.
  function setUnsaved(unsaved) {
    form.toggleAttribute("data-unsaved", unsaved);
    if (unsaved && cancel) addEventListener("beforeunload", askFirst);
    else removeEventListener("beforeunload", askFirst);
  }

  setUnsaved("unsaved" in form.dataset);
  cancel?.addEventListener("click", () => setUnsaved(false));

  form.addEventListener("input", () => {
    setUnsaved(true);
    // Past this size the server cannot even send the text back. A line end grows to CRLF when it is sent.
    const size = new URLSearchParams(new FormData(form)).toString().replaceAll("%0A", "%0D%0A").length;
    field.setCustomValidity(size > form.dataset.most ? form.dataset.tooLong : "");
  });

  form.addEventListener("keydown", (event) => {
    if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) form.requestSubmit();
  });

  // Sent to a stopped server, the form would give way to the browser's own error page.
  form.addEventListener("submit", async (event) => {
    if (serverIsUp) return;
    event.preventDefault();
    if (isAsking) return;
    isAsking = true;
    const health = await fetch("/healthz", { cache: "no-store", signal: AbortSignal.timeout(10_000) }).catch(() => null);
    isAsking = false;
    if (!health?.ok) return complain();
    setUnsaved(false);
    serverIsUp = true;
    form.requestSubmit(event.submitter);
    serverIsUp = false;
  });
}
