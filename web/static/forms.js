// Sends each form once, after the ceremony that its button asks for with data-passkey or data-push-key.

import { usePasskey } from "./passkeys.js";
import { subscribe } from "./push.js";
import { toast } from "./toast.js";

/** @type {(form: HTMLFormElement, button: HTMLButtonElement) => Promise<void>} */
const send = async (form, button) => {
  const added = await (button.dataset.pushKey ? subscribe(button.dataset.pushKey) : usePasskey(form, button));
  /** @type {(event: FormDataEvent) => void} */
  const fill = ({ formData }) => {
    for (const [name, value] of Object.entries(added)) formData.set(name, value);
    if (button.name) formData.set(button.name, button.value);
    if (!formData.get("name")) formData.set("name", navigator.platform); // of a device
  };
  form.addEventListener("formdata", fill, { once: true });
  form.submit();
};

/** @type {() => void} */
export const guardForms = () => {
  let sending = false;
  addEventListener("pageshow", () => {
    sending = false;
  });
  addEventListener("submit", async (event) => {
    const { target: form, submitter: button } = event;
    if (!(form instanceof HTMLFormElement) || !(button instanceof HTMLButtonElement) || form.method !== "post") return;
    const hasCeremony = button.matches("[data-passkey], [data-push-key]");
    if (sending || hasCeremony) event.preventDefault();
    if (sending) return;
    sending = true;
    try {
      if (hasCeremony) await send(form, button);
    } catch (error) {
      sending = false;
      toast(`Nothing was done. ${error instanceof Error ? error.message : error}`);
      return;
    }
    setTimeout(() => { // in case the reader stops the page from loading
      sending = false;
    }, 3000);
  });
};
