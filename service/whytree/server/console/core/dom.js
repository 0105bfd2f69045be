// A page is described anew after each event, and only the differences reach the document.
// Elements are only ever built from tags and text, so users' text cannot become markup.
//
// Beside attributes and `on…` handlers, a tag may have these properties:
//   key       another key makes another element
//   mounted   called with the new element; what it returns is called when the element goes
//   updated   called with the element after each drawing

/** @typedef {Record<string, any>} Properties */
/** @typedef {{ tag: Tag, element: HTMLElement, inside: Drawn, cleanUp?: unknown }} DrawnTag */
/** @typedef {DrawnTag | Text | null | DrawnList} Drawn */
/** @typedef {Drawn[]} DrawnList */

const NOT_ATTRIBUTES = new Set(["key", "mounted", "updated", "value", "checked"]);
/** @type {(() => void)[]} */
let hooks = [];
let drawAll = () => {};
let isDue = false;

/** @type {(name: string, properties?: Tag["properties"], ...children: View[]) => Tag} */
export const h = (name, properties = {}, ...children) => ({ name, properties, children });

/** @type {(root: HTMLElement, describe: () => View) => void} */
export function keepDrawn(root, describe) {
  /** @type {Drawn} */
  let drawn = null;
  drawAll = () => {
    drawn = update(drawn, describe());
    insertNew(root, drawn);
    const due = hooks;
    hooks = [];
    for (const hook of due) hook();
  };
  redraw();
}

export function redraw() {
  if (isDue) return;
  isDue = true;
  queueMicrotask(() => {
    isDue = false;
    drawAll();
  });
}

/**
 * Lists are matched place by place, so a list that grows moves nothing that follows it.
 * @type {(old: Drawn | undefined, view: View) => Drawn}
 */
function update(old = null, view) {
  if (Array.isArray(view)) {
    const olds = Array.isArray(old) ? old : (remove(old) ?? []);
    remove(olds.slice(view.length));
    return view.map((each, at) => update(olds[at], each));
  }
  if (view == null || typeof view === "boolean" || view === "") return remove(old);
  if (typeof view === "object") return updateTag(old, view);
  const text = old instanceof Text ? old : (remove(old) ?? new Text());
  if (text.data !== String(view)) text.data = String(view);
  return text;
}

/** @type {(old: Drawn, tag: Tag) => DrawnTag} */
function updateTag(old, tag) {
  const isSame = old && "tag" in old && isSameElement(old.tag, tag);
  const drawn = isSame ? old : (remove(old) ?? create(tag));
  const before = drawn.tag.properties;
  drawn.tag = tag;
  updateAttributes(drawn, before);
  drawn.inside = update(drawn.inside, tag.children);
  insertNew(drawn.element, drawn.inside);
  updateControl(drawn, before);
  if (tag.properties.updated) hooks.push(() => tag.properties.updated(drawn.element));
  return drawn;
}

/** @type {(one: Tag, other: Tag) => boolean} */
const isSameElement = (one, other) =>
  one.name === other.name && one.properties.key === other.properties.key;

/** @type {(tag: Tag) => DrawnTag} */
function create({ name, properties }) {
  /** @type {DrawnTag} */
  const drawn = { tag: h(name), element: document.createElement(name), inside: null };
  if (properties.mounted) {
    hooks.push(() => {
      drawn.cleanUp = properties.mounted(drawn.element);
    });
  }
  return drawn;
}

/** @type {(drawn: DrawnTag, before: Tag["properties"]) => void} */
function updateAttributes({ tag, element }, before) {
  for (const name of Object.keys({ ...before, ...tag.properties })) {
    const value = tag.properties[name];
    if (NOT_ATTRIBUTES.has(name) || value === before[name]) continue;
    if (name.startsWith("on")) Object.assign(element, { [name]: value && thenRedraw(value) });
    else if (value == null || value === false) element.removeAttribute(name);
    else element.setAttribute(name, value === true ? "" : value);
  }
}

/** @type {(handle: (event: Event) => void) => (event: Event) => void} */
const thenRedraw = (handle) => (event) => {
  handle(event);
  redraw();
};

/** @type {(drawn: DrawnTag, before: Tag["properties"]) => void} */
function updateControl({ tag, element }, before) {
  const { value, checked } = tag.properties;
  const control = /** @type {HTMLInputElement} */ (element);
  // Text that is being typed stays, unless the state itself has changed.
  const isSet = value !== undefined && (value !== before.value || tag.name === "select");
  if (isSet && tag.name === "option") control.setAttribute("value", value);
  else if (isSet && control.value !== value) control.value = value;
  if (checked !== undefined) control.checked = checked;
}

/** @type {(drawn: Drawn) => ChildNode[]} */
function nodesOf(drawn) {
  if (Array.isArray(drawn)) return drawn.flatMap(nodesOf);
  return drawn ? [drawn instanceof Text ? drawn : drawn.element] : [];
}

/** @type {(parent: HTMLElement, drawn: Drawn) => void} */
function insertNew(parent, drawn) {
  let next = null;
  for (const node of nodesOf(drawn).reverse()) {
    if (node.parentNode !== parent) parent.insertBefore(node, next);
    next = node;
  }
}

/** @type {(drawn: Drawn) => null} */
function remove(drawn) {
  cleanUp(drawn);
  for (const node of nodesOf(drawn)) node.remove();
  return null;
}

/** @type {(drawn: Drawn) => void} */
function cleanUp(drawn) {
  if (Array.isArray(drawn)) drawn.forEach(cleanUp);
  else if (drawn && "tag" in drawn) {
    if (typeof drawn.cleanUp === "function") drawn.cleanUp();
    cleanUp(drawn.inside);
  }
}
