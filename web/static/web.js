// The pages can be read and answered without scripts. Passkeys, notifications and live updates need them.

import { guardForms } from "./forms.js";
import { keepTyping } from "./inbox.js";
import { keepCurrent } from "./live.js";

// biome-ignore lint/suspicious/noDocumentCookie: cookieStore needs https
document.cookie = `assent-zone=${Intl.DateTimeFormat().resolvedOptions().timeZone}; path=/web; max-age=31536000; samesite=lax`;

addEventListener("keydown", (event) => {
  const search = document.querySelector("input[type=search]");
  if (event.key === "/" && search instanceof HTMLElement && !(event.target instanceof HTMLInputElement)) {
    event.preventDefault();
    search.focus();
  }
});

guardForms();
keepTyping();
keepCurrent();
