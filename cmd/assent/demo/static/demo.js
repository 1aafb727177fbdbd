// @ts-check

/** @typedef {{type: string, offset: number, length: number}} Entity */
/** @typedef {{id: number, from_bot: boolean, text: string, entities?: Entity[], buttons?: {text: string}[][]}} Message */
/** @typedef {{lines: {kind: string, text: string}[] | null, busy: boolean, link: string, waiting_for: string}} Screen */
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
 * @type {(pane: HTMLElement, data: unknown, draw: () => Node[]) => void}
 */
const redraw = (pane, data, draw) => {
  if (drawn.get(pane) === JSON.stringify(data)) return;
  drawn.set(pane, JSON.stringify(data));
  pane.replaceChildren(...draw());
  pane.scrollTop = pane.scrollHeight;
};

/** @type {(message: Message) => (Node | string)[]} */
const styledText = ({ text, entities = [] }) => {
  let at = 0;
  const pieces = entities.flatMap(({ type, offset, length }) => {
    const before = text.slice(at, offset);
    at = offset + length;
    return [before, make("span", type, text.slice(offset, at))];
  });
  return [...pieces, text.slice(at)];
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
    return make("div", message.from_bot ? "message" : "message mine", make("p", "", ...styledText(message)), ...rows);
  };
  return (messages, screen) => {
    phone.classList.toggle("turn", screen.waiting_for === name);
    scan.toggleAttribute("disabled", !screen.link);
    redraw(find(".chat", phone), messages, () => messages.length ? messages.map(bubble) : [make("p", "empty", "Nothing to approve yet.")]);
  };
};

/** @type {(screen: Screen) => Node[]} */
const drawTerminal = ({ lines, link }) => {
  const nodes = (lines ?? [{ kind: "output", text: "Choose a demo above." }]).map(({ kind, text }) => make("p", kind, text));
  const code = () => Object.assign(new Image(164, 164), { src: `/demo/qr.png?${Date.now()}`, alt: "QR code of the approval link" });
  return link ? [...nodes, code()] : nodes;
};

/** @type {(row: Row) => HTMLElement} */
const drawRow = (row) => make("tr", "",
  make("td", "mono", new Date(row.time).toLocaleTimeString([], { hour12: false })),
  make("td", "mono", Object.assign(make("a", "", row.transaction.slice(0, 8)), { href: `/web/transactions/${row.transaction}` })),
  make("td", "", make("span", `event ${row.event}`, row.event)), make("td", "mono", row.actor), make("td", "", row.detail));

/** @type {(screen: Screen) => string} */
const hint = ({ lines, link, waiting_for }) => {
  if (link) return "Press Scan on the developer’s phone, then answer. Or try the wrong phone.";
  if (waiting_for) return `The agent is held. Answer on the ${waiting_for}’s phone.`;
  return lines ? "Try it again with another answer, or choose another demo." : "Choose a demo. The agent stops until the right people approve.";
};

const phones = Object.entries({ developer: addPhone("developer"), manager: addPhone("manager") });
const tasks = [...document.querySelectorAll("nav button")];
for (const button of tasks) {
  button.addEventListener("click", () => {
    for (const other of tasks) other.ariaCurrent = `${other === button}`;
    post(`tasks/${button.getAttribute("data-task")}`);
  });
}

const events = new EventSource("/demo/events");
events.onerror = () => (find("#hint").textContent = "The demo has stopped.");
events.onmessage = ({ data }) => {
  /** @type {State} */
  const state = JSON.parse(data);
  find("#hint").textContent = hint(state.agent);
  redraw(find("#lines"), state.agent, () => drawTerminal(state.agent));
  for (const [name, draw] of phones) draw(state.phones[name] ?? [], state.agent);
  redraw(find("#trail"), state.trail, () => state.trail.map(drawRow).reverse());
};
