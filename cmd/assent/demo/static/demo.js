/** @typedef {{type: string, offset: number, length: number}} Entity */
/** @typedef {{id: number, from_bot: boolean, text: string, entities?: Entity[], buttons?: {text: string}[][], wants_reply?: boolean}} Message */
/** @typedef {{task: string, lines: {kind: string, text: string}[] | null, busy: boolean, link: string, waiting_for: string}} Screen */
/** @typedef {{time: string, transaction: string, event: string, actor: string, detail: string}} Row */
/** @typedef {{agent: Screen, phones: Record<string, Message[] | null>, trail: Row[]}} State */

/** @type {(selector: string, within?: ParentNode) => HTMLElement} */
const find = (selector, within = document) => /** @type {HTMLElement} */ (within.querySelector(selector));

/**
 * Makes an element. Strings become text nodes, never markup.
 * @type {(tag: string, className: string, ...children: (Node | string)[]) => HTMLElement}
 */
const make = (tag, className, ...children) => {
  const element = Object.assign(document.createElement(tag), { className });
  element.append(...children);
  return element;
};

/** @type {(path: string, fields?: Record<string, string>) => Promise<string>} */
const post = async (path, fields = {}) => (await fetch(`/demo/${path}`, { method: "POST", body: new URLSearchParams(fields) })).text();

/** @type {WeakMap<HTMLElement, string>} */
const drawn = new WeakMap();

/**
 * Redraws a pane only if its data changed, so that focus and scrolling survive other changes.
 * It then scrolls to the start of the last item, or with toEnd to its end.
 * @type {(pane: HTMLElement, data: unknown, draw: () => HTMLElement[], toEnd?: boolean) => void}
 */
const redraw = (pane, data, draw, toEnd) => {
  if (drawn.get(pane) === JSON.stringify(data)) return;
  drawn.set(pane, JSON.stringify(data));
  const items = draw();
  pane.replaceChildren(...items);
  pane.scrollTop = toEnd ? pane.scrollHeight : (items.at(-1)?.offsetTop ?? 0) - 8;
};

/**
 * Makes the bot's sign-in link one that can be pressed.
 * @type {(text: string) => (Node | string)[]}
 */
const withLinks = (text) =>
  text.split(/(\s+)/).map((word) => (/^http:.*\/web\/signin\/link\?/.test(word) ? Object.assign(make("a", "", word), { href: word }) : word));

/** @type {(message: Message) => (Node | string)[]} */
const styledText = ({ text, entities = [] }) => {
  let at = 0;
  const pieces = entities.flatMap(({ type, offset, length }) => {
    const before = text.slice(at, offset);
    at = offset + length;
    return [before, make("span", type, text.slice(offset, at))];
  });
  return [...pieces, text.slice(at)].flatMap((piece) => (typeof piece === "string" ? withLinks(piece) : piece));
};

/** @type {(name: string) => (messages: Message[], screen: Screen) => void} */
const addPhone = (name) => {
  const phone = /** @type {HTMLElement} */ (find(".phone", /** @type {HTMLTemplateElement} */ (find("#phone")).content).cloneNode(true));
  const [toast, scan, input] = [find(".toast", phone), find(".scan", phone), /** @type {HTMLInputElement} */ (find("input", phone))];
  find(".trail").before(phone);
  find("h2 b", phone).textContent = phone.ariaLabel = `${name[0].toUpperCase()}${name.slice(1)}’s phone`;

  /** @type {(move: string, fields?: Record<string, string>) => Promise<void>} */
  const use = async (move, fields) => toast.replaceChildren(make("span", "", await post(`phones/${name}/${move}`, fields)));
  scan.onclick = () => use("scan");
  find("form", phone).onsubmit = (event) => {
    event.preventDefault();
    use("send", { text: input.value });
    input.value = "";
  };

  /** @type {(message: Message) => HTMLElement} */
  const bubble = (message) => {
    const rows = (message.buttons ?? []).map((row) => make("div", "keys", ...row.map(({ text }) =>
      Object.assign(make("button", "", text), { onclick: () => use("tap", { message: `${message.id}`, button: text }) }))));
    return make("div", message.from_bot ? "message" : "message mine", make("p", "", ...styledText(message)), make("div", "keyboard", ...rows));
  };
  return (messages, screen) => {
    phone.classList.toggle("turn", screen.waiting_for === name);
    scan.toggleAttribute("disabled", !screen.link);
    redraw(find(".chat", phone), messages, () => messages.length ? messages.map(bubble) : [make("p", "empty", "Nothing to approve yet.")]);
  };
};

/** @type {(screen: Screen) => HTMLElement[]} */
const drawTerminal = ({ lines, link }) => {
  const nodes = (lines ?? [{ kind: "output", text: "Choose a demo above." }]).map(({ kind, text }) => make("p", kind, text));
  const code = () => Object.assign(new Image(132, 132), { src: `/demo/qr.png?${Date.now()}`, alt: "QR code of the approval link" });
  return link ? [...nodes, code()] : nodes;
};

/** @type {(row: Row) => HTMLElement} */
const drawRow = (row) => make("tr", "",
  make("td", "mono", new Date(row.time).toLocaleTimeString([], { hour12: false })),
  make("td", "mono", Object.assign(make("a", "", row.transaction.slice(0, 8)), { href: `/web/transactions/${row.transaction}` })),
  make("td", "", make("span", `event ${row.event}`, row.event)), make("td", "mono", row.actor), make("td", "", row.detail));

const tasks = /** @type {HTMLElement[]} */ ([...document.querySelectorAll("nav button")]);

/** @type {(state: State) => string} */
const hint = ({ agent: { task, busy, waiting_for: asked }, phones }) => {
  const next = tasks[tasks.findIndex((button) => button.dataset.task === task) + 1]?.textContent;
  if (!task) return `Press “${next}” to start. The agent stops until the right people approve.`;
  if (!busy) return next ? `Press “${next}” next, or this one again to give another answer.` : "Press Log to see the record of all this, or a demo again to give another answer.";
  if (!asked) return "The agent is working.";
  const other = asked === "developer" ? "manager" : "developer";
  if (phones[asked]?.at(-1)?.wants_reply) return `Type your note on the ${asked}’s phone, and press Enter.`;
  if (phones[other]?.at(-1)?.buttons?.length) return `This step is not for the ${other}. Press Approve on that phone to see it refused.`;
  return `Press Approve or Deny on the ${asked}’s phone. Or try the wrong person: press Scan on the ${other}’s phone.`;
};

const phones = Object.entries({ developer: addPhone("developer"), manager: addPhone("manager") });

/** @type {(state: State) => void} */
const draw = (state) => {
  redraw(find("#hint"), hint(state), () => [make("span", "", hint(state))]);
  for (const button of tasks) button.ariaCurrent = `${button.dataset.task === state.agent.task}`;
  redraw(find("#lines"), state.agent, () => drawTerminal(state.agent), true);
  for (const [name, drawPhone] of phones) drawPhone(state.phones[name] ?? [], state.agent);
  redraw(find("#trail"), state.trail, () => state.trail.map(drawRow).reverse());
};

for (const button of tasks) button.onclick = ({ detail: clicks }) => clicks < 2 && post(`tasks/${button.dataset.task}`);

// biome-ignore lint/suspicious/noDocumentCookie: cookieStore needs https
document.cookie = `assent-zone=${Intl.DateTimeFormat().resolvedOptions().timeZone}; path=/web; samesite=lax`; // for the host's pages

/** @type {() => Promise<void>} */
const poll = async () => {
  const state = await fetch("/demo/state").then((reply) => reply.json()).catch(() => null);
  if (state) draw(state);
  else redraw(find("#hint"), null, () => [make("span", "", "The demo has stopped.")]);
  setTimeout(poll, document.hidden ? 1000 : 250);
};

poll();
