// Tables that sort, and drawings that lead to their trees. The page reads without this script.

const collator = new Intl.Collator(document.documentElement.lang, { numeric: true });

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

function activate({ target }) {
  if (target.closest("a")) return;
  if (target.closest("th")) sortBy(target.closest("th"));
  const node = target.closest("[data-node]");
  if (node) location.href = `${node.closest("figure").dataset.page}#node-${node.dataset.node}`;
}

for (const svg of document.querySelectorAll("figure svg")) {
  svg.style.setProperty("--readable", `${0.8 * svg.viewBox.baseVal.width}px`);
  const root = svg.querySelector("[data-node='0']")?.getBoundingClientRect();
  if (root) svg.parentNode.scrollLeft = root.left + root.width / 2 - innerWidth / 2;
}
for (const control of document.querySelectorAll("th, [data-node]")) control.tabIndex = 0;
document.addEventListener("click", activate);
document.addEventListener("keydown", (event) => event.key === "Enter" && activate(event));

// Nothing on paper can be opened.
addEventListener("beforeprint", () => {
  const closed = document.querySelectorAll("details:not([open])");
  const show = (open) => closed.forEach((details) => (details.open = open));
  show(true);
  addEventListener("afterprint", () => show(false), { once: true });
});
