let timer = 0;

/**
 * Shows a line for a while, over the page.
 * @type {(text: string) => void}
 */
export const toast = (text) => {
  const line = document.getElementById("toast");
  line?.replaceChildren(text);
  clearTimeout(timer);
  timer = window.setTimeout(() => line?.replaceChildren(), 8000);
};
