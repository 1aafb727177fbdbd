/** @typedef {{get?: PublicKeyCredentialRequestOptionsJSON, create?: PublicKeyCredentialCreationOptionsJSON}} Options */

/** @type {Record<string, string>} */
const explanations = {
  NotAllowedError: "The passkey was not used.",
  InvalidStateError: "That device already has one of your passkeys.",
};

/**
 * Asks the host which ceremonies a form needs. If it refuses, the form itself will be refused, with the reason.
 * @type {(form: HTMLFormElement, button: HTMLButtonElement) => Promise<Options>}
 */
const fetchOptions = async (form, button) => {
  const body = new URLSearchParams([...new FormData(form, button)].map(([name, value]) => [name, `${value}`]));
  const reply = await fetch(`${new URL(form.action).pathname}/options`, { method: "POST", body }).catch(() => {
    throw new Error("The host cannot be reached.");
  });
  if (reply.status >= 500) throw new Error("The host cannot answer now. Try again.");
  return reply.ok ? reply.json() : {};
};

/**
 * Returns the fields to add to a form: a passkey's signature, a new passkey, both or neither.
 * @type {(form: HTMLFormElement, button: HTMLButtonElement) => Promise<Record<string, string>>}
 */
export const usePasskey = async (form, button) => {
  const { get, create } = await fetchOptions(form, button);
  const { passkeyOrigin } = document.body.dataset;
  if ((get || create) && passkeyOrigin !== location.origin) {
    throw new Error(passkeyOrigin ? `Passkeys work only at ${passkeyOrigin}. Open that address.` : "Passkeys do not work at this host’s address.");
  }
  /** @type {Record<string, string>} */
  const fields = {};
  try {
    if (get) fields.assertion = JSON.stringify(await navigator.credentials.get({ publicKey: PublicKeyCredential.parseRequestOptionsFromJSON(get) }));
    if (create) fields.created = JSON.stringify(await navigator.credentials.create({ publicKey: PublicKeyCredential.parseCreationOptionsFromJSON(create) }));
  } catch (error) {
    throw new Error(error instanceof DOMException ? (explanations[error.name] ?? error.message) : "This browser cannot use passkeys. Update it.");
  }
  return fields;
};
