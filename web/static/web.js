// @ts-check
// The pages work without this. It keeps the parts marked data-live current, and puts deadlines in the reader's zone.

const everyMilliseconds = 2000;

/** @type {(page: Document) => Element[]} */
const liveParts = (page) => [...page.querySelectorAll("[data-live][id]")];

const localTime = new Intl.DateTimeFormat(undefined, { month: "short", day: "numeric", hour: "numeric", minute: "2-digit", timeZoneName: "short" });

/** @type {(page: Document) => void} */
const localise = (page) => {
  for (const time of page.querySelectorAll("time[data-local]")) {
    time.textContent = localTime.format(new Date(time.getAttribute("datetime") ?? ""));
  }
};

/**
 * Replaces a part that has changed, keeping the keyboard's place and what the reader has unfolded.
 * @type {(shown: Element, fresh: Element) => void}
 */
const replace = (shown, fresh) => {
  for (const { id } of shown.querySelectorAll("details[open][id]")) fresh.querySelector(`#${CSS.escape(id)}`)?.setAttribute("open", "");
  if (shown.isEqualNode(fresh)) return;
  const focused = shown.contains(document.activeElement) ? document.activeElement?.getAttribute("href") : null;
  shown.replaceWith(fresh);
  [...fresh.querySelectorAll("a")].find((link) => focused && link.getAttribute("href") === focused)?.focus({ preventScroll: true });
};

/** @type {() => Promise<boolean>} */
const refresh = async () => {
  const reply = await fetch(location.href, { redirect: "error" });
  const page = new DOMParser().parseFromString(await reply.text(), "text/html");
  localise(page);
  for (const shown of reply.ok ? liveParts(document) : []) {
    const fresh = page.getElementById(shown.id);
    if (fresh) replace(shown, fresh);
  }
  return reply.ok;
};

/** @type {() => Promise<void>} */
const keepCurrent = async () => {
  while (liveParts(document).length > 0) {
    await new Promise((wake) => setTimeout(wake, everyMilliseconds));
    if (document.hidden) continue;
    const current = await refresh().catch(() => false);
    const badge = document.querySelector(".live");
    badge?.classList.toggle("stale", !current);
    badge?.replaceChildren(current ? "Live" : "Not updating");
  }
};

addEventListener("keydown", (event) => {
  const search = document.querySelector("input[type=search]");
  if (event.key === "/" && search instanceof HTMLElement && !(event.target instanceof HTMLInputElement)) {
    event.preventDefault();
    search.focus();
  }
});

localise(document);
keepCurrent();
