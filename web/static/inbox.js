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
 * Keeps each card's note and amount in this tab, so that answering another card does not lose them.
 * @type {() => void}
 */
export const keepTyping = () => {
  for (const field of document.querySelectorAll("article textarea, article input[name=amount]")) {
    if (field instanceof HTMLTextAreaElement || field instanceof HTMLInputElement) field.value = sessionStorage.getItem(keyOf(field)) ?? field.value;
  }
  addEventListener("input", ({ target }) => {
    if ((target instanceof HTMLTextAreaElement || target instanceof HTMLInputElement) && target.closest("article")) sessionStorage.setItem(keyOf(target), target.value);
  });
};

/** @type {(field: HTMLTextAreaElement | HTMLInputElement) => string} */
const keyOf = (field) => `${field.name} ${field.closest("article")?.id}`;
