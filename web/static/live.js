// Keeps the parts of a page that are marked data-live current. Those marked data-follows are updated along with them.

import { addNewCards } from "./inbox.js";

const everyMilliseconds = 2000;
const patienceMilliseconds = 15000;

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

/**
 * Returns why the page is out of date, or nothing if it is now current.
 * @type {() => Promise<(Node | string)[]>}
 */
const refresh = async () => {
  const reply = await fetch(location.href, { signal: AbortSignal.timeout(patienceMilliseconds) });
  const page = new DOMParser().parseFromString(await reply.text(), "text/html");
  if (new URL(reply.url).pathname === "/web/signin") {
    return ["You are signed out, so this page no longer updates. ", Object.assign(document.createElement("a"), { href: reply.url, text: "Sign in" })];
  }
  if (!reply.ok) return [`This page is not updating. ${page.querySelector("main h1")?.textContent ?? "The host does not answer"}.`];
  for (const shown of document.querySelectorAll("[data-live], [data-follows]")) {
    const fresh = page.getElementById(shown.id);
    if (fresh) replace(shown, fresh);
  }
  addNewCards(page);
  document.title = page.title;
  return [];
};

/**
 * Waits for the next turn. A hidden page takes none, and one as soon as it shows again.
 * @type {() => Promise<unknown>}
 */
const nextTurn = () =>
  new Promise((wake) => {
    document.onvisibilitychange = wake;
    setTimeout(wake, everyMilliseconds);
  });

/** @type {() => Promise<void>} */
export const keepCurrent = async () => {
  const line = document.getElementById("connection");
  while (line && document.querySelector("[data-live]")) {
    await nextTurn();
    if (document.hidden) continue;
    const problem = document.createDocumentFragment();
    problem.append(...(await refresh().catch(() => ["The host cannot be reached, so this page is not updating."])));
    document.body.classList.toggle("stale", problem.hasChildNodes());
    if (line.textContent !== problem.textContent) line.replaceChildren(problem);
  }
};
