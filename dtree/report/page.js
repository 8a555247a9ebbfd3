// Tables that sort, trees that zoom, and a node's working on click. The page reads without it.

const element = (tag, properties) => Object.assign(document.createElement(tag), properties);
const collator = new Intl.Collator("en", { numeric: true });

function sortBy(header) {
  const table = header.closest("table");
  const sign = header.ariaSort === "ascending" ? -1 : 1;
  for (const other of header.parentNode.cells) other.ariaSort = null;
  header.ariaSort = sign > 0 ? "ascending" : "descending";
  const rows = [...table.tBodies[0].rows].map((row) => {
    const text = row.cells[header.cellIndex].textContent;
    const isWords = header.classList.contains("l");
    return { row, text, value: isWords ? NaN : parseFloat(text.replace(/^[<,]\s*|,/g, "")) };
  });
  // Cells with no number, such as "failed", stay last in both directions.
  rows.sort(
    (a, b) =>
      isNaN(a.value) - isNaN(b.value) ||
      sign * (isNaN(a.value) ? collator.compare(a.text, b.text) : a.value - b.value),
  );
  table.tBodies[0].append(...rows.map(({ row }) => row));
}

function zoom(figure, factor) {
  const svg = figure.querySelector("svg");
  svg.style.width = factor ? `${svg.getBoundingClientRect().width * factor}px` : "";
  figure.classList.toggle("zoomed", factor > 0);
}

const panel = document.body.appendChild(element("dialog"));

function choose(node) {
  document.querySelector(".chosen")?.classList.remove("chosen");
  const fold = node && document.getElementById(node.closest("figure").dataset.nodes + node.dataset.node);
  panel.open = Boolean(fold);
  if (!fold) return;
  node.classList.add("chosen");
  const [summary, ...working] = fold.cloneNode(true).children;
  panel.replaceChildren(
    element("button", { textContent: "Close", onclick: () => choose(null) }),
    element("h3", { textContent: summary.textContent }),
    ...working,
  );
}

function activate({ target }) {
  if (target.closest("a")) return;
  if (target.closest("th")) sortBy(target.closest("th"));
  if (target.closest("[data-node]")) choose(target.closest("[data-node]"));
}

for (const figure of document.querySelectorAll("figure[data-nodes]")) {
  const buttons = [["Zoom in", 1.4], ["Zoom out", 1 / 1.4], ["Fit", 0]].map(([textContent, factor]) =>
    element("button", { textContent, onclick: () => zoom(figure, factor) }),
  );
  figure.insertBefore(element("nav"), figure.firstChild).append(...buttons);
}
for (const control of document.querySelectorAll("th, [data-node]")) control.tabIndex = 0;
document.addEventListener("click", activate);
document.addEventListener("keydown", (event) => {
  if (event.key === "Enter") activate(event);
  if (event.key === "Escape") choose(null);
});
