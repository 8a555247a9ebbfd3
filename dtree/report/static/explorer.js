
// The tree whose nodes fold and unfold. A node gets its elements when it is first shown.

const explorer = document.querySelector(".explorer");
const canvas = explorer.querySelector(".canvas");
const list = canvas.firstChild;
const panel = explorer.querySelector("aside");
const data = JSON.parse(explorer.querySelector("script").textContent);
const element = (tag, properties) => Object.assign(document.createElement(tag), properties);
const LEAST_ZOOM = 0.8;
// Browsers hang on boxes that nest deeply. A deeper tree is an outline that indents no further.
const MOST_LEVELS = 60;

const nodes = new Map();
for (const [id, parentId, card, condition, working] of data.nodes) {
  const parent = nodes.get(parentId);
  const level = parent ? parent.level + 1 : 1;
  const node = { id, parent, level, card, condition, working, children: [], leaves: 0 };
  nodes.set(id, node);
  parent?.children.push(node);
}
for (const node of [...nodes.values()].reverse()) {
  if (node.parent) node.parent.leaves += node.leaves || 1;
}
const root = nodes.get(0);
const owners = new WeakMap();
let selected;

function pathTo(node) {
  const path = [];
  for (; node; node = node.parent) path.push(node);
  return path.reverse();
}

// The nodes on show, in reading order.
function shownNodes() {
  const shown = [];
  for (const waiting = [root]; waiting.length; ) {
    shown.push(waiting.pop());
    if (shown.at(-1).unfolded) waiting.push(...[...shown.at(-1).children].reverse());
  }
  return shown;
}

function build(node) {
  node.item = element("div", { role: "treeitem", ariaLevel: node.level, tabIndex: -1 });
  node.item.innerHTML = node.card;
  owners.set(node.item, node);
  node.entry = element("li", { role: "none", className: node.level > MOST_LEVELS ? "flat" : "" });
  node.entry.append(node.item);
  if (node.children.length) node.item.append(element("span", { className: "toggle", ariaHidden: true }));
  setUnfolded(node, false);
  return node.entry;
}

function setUnfolded(node, unfolded) {
  if (!node.children.length) return;
  node.item.ariaExpanded = node.unfolded = unfolded;
  node.item.lastChild.textContent = unfolded ? "−" : `+${node.leaves}`;
  if (!unfolded) return node.group?.remove();
  if (!node.group) (node.group = element("ul", { role: "group" })).append(...node.children.map(build));
  if (!node.group.parentNode) node.entry.append(node.group);
}

function describe(node, [heading, steps, working]) {
  heading.lastChild.textContent = node.id;
  steps.innerHTML = pathTo(node).slice(1).map((step) => `<li>${step.condition}`).join("");
  working.innerHTML = node.working;
}

// Lights the path to a node, and shows its working.
function select(node) {
  for (const step of pathTo(selected)) step.entry.classList.remove("lit");
  if (selected) Object.assign(selected.item, { ariaSelected: false, tabIndex: -1 });
  selected = node;
  for (const step of pathTo(node.parent)) setUnfolded(step, true);
  for (const step of pathTo(node)) step.entry.classList.add("lit");
  Object.assign(node.item, { ariaSelected: true, tabIndex: 0 });
  describe(node, panel.children);
}

function visit(node, block = "nearest") {
  if (!node) return;
  select(node);
  node.item.focus({ preventScroll: true });
  node.item.children[1].scrollIntoView({ block, inline: "nearest" });
}

// Returns whether the tree fits the canvas's width.
function arrange(layout) {
  canvas.className = `canvas ${layout}`;
  for (const button of explorer.querySelectorAll("[value=diagram], [value=outline]")) {
    button.ariaPressed = button.value === layout;
  }
  list.style.zoom = 1;
  const room = (canvas.clientWidth - 40) / list.offsetWidth;
  if (layout === "diagram") list.style.zoom = Math.min(Math.max(room, LEAST_ZOOM), 1.15);
  return room >= LEAST_ZOOM;
}

function followLink(hash) {
  const node = /^#node-\d+$/.test(hash) && nodes.get(Number(hash.slice("#node-".length)));
  if (!node) return;
  visit(node, "center");
  explorer.scrollIntoView();
}

canvas.addEventListener("click", ({ target }) => {
  const node = owners.get(target.closest("[role=treeitem]"));
  if (!node) return;
  select(node);
  setUnfolded(node, !(node.unfolded && target.matches(".toggle")));
  visit(node);
});

canvas.addEventListener("keydown", (event) => {
  const shown = shownNodes();
  const toggle = () => setUnfolded(selected, !selected.unfolded);
  const action = {
    ArrowDown: () => visit(shown[shown.indexOf(selected) + 1]),
    ArrowUp: () => visit(shown[shown.indexOf(selected) - 1]),
    ArrowRight: () => (selected.unfolded ? visit(selected.children[0]) : toggle()),
    ArrowLeft: () => (selected.unfolded ? toggle() : visit(selected.parent)),
    Home: () => visit(root),
    End: () => visit(shown.at(-1)),
    Enter: toggle,
    " ": toggle,
  }[event.key];
  if (!action || event.altKey || event.ctrlKey || event.metaKey) return;
  event.preventDefault();
  action();
  visit(selected);
});

explorer.querySelector(".tools").addEventListener("click", ({ target: { value } }) => {
  if (value === "diagram" || value === "outline") arrange(value);
  if (value === "unfold") for (const node of nodes.values()) setUnfolded(node, true);
  if (value === "fold") {
    select(root);
    for (const node of nodes.values()) if (node.item) setUnfolded(node, node === root);
  }
  if (value) visit(selected);
});

addEventListener("hashchange", () => followLink(location.hash));
// A link that was followed last changes no address.
document.addEventListener("click", ({ target }) => {
  if (target.getAttribute("href") === location.hash) followLink(location.hash);
});

// On paper, the drawing stands in for the explorer, and the unfolded splits' working comes last.
addEventListener("beforeprint", () => {
  const section = explorer.querySelector("template").content.firstChild.cloneNode(true);
  for (const node of shownNodes().filter((node) => node.unfolded || node === selected)) {
    const part = section.appendChild(element("div", { innerHTML: panel.innerHTML }));
    describe(node, part.children);
  }
  document.querySelector("main").append(section);
  addEventListener("afterprint", () => section.remove(), { once: true });
});

explorer.classList.add("ready");
list.append(build(root));
for (const id of data.unfolded) setUnfolded(nodes.get(id), true);
select(root);
const tooDeep = [...nodes.values()].at(-1).level > MOST_LEVELS;
explorer.querySelector("[value=diagram]").disabled = tooDeep;
if (tooDeep || !arrange("diagram")) arrange("outline");
followLink(location.hash);
