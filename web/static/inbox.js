import { toast } from "./toast.js";

/**
 * Brings an open inbox up to date, and moves nothing in it: new cards go at the end, and one that has gone keeps its place.
 * @type {(fresh: Document) => void}
 */
export const addNewCards = (fresh) => {
  const cards = document.getElementById("cards");
  if (!cards) return;
  const hasAll = !fresh.getElementById("pages");
  for (const shown of cards.children) shown.classList.toggle("gone", hasAll && !fresh.getElementById(shown.id));

  const arrived = [...fresh.querySelectorAll("#cards > article")].filter(({ id }) => !document.getElementById(id));
  if (arrived.length > 0 && cards.hasChildNodes()) toast("A new request is at the end of the list.");
  for (const card of arrived) card.classList.add("arrived");
  cards.append(...arrived);
};

/**
 * Keeps each card's note in this tab, so that answering another card does not lose it.
 * @type {() => void}
 */
export const keepNotes = () => {
  /** @type {(note: Element) => string} */
  const keyOf = (note) => `note ${note.closest("article")?.id}`;
  for (const note of document.querySelectorAll("textarea")) note.value ||= sessionStorage.getItem(keyOf(note)) ?? "";
  addEventListener("input", ({ target }) => {
    if (target instanceof HTMLTextAreaElement) sessionStorage.setItem(keyOf(target), target.value);
  });
};
