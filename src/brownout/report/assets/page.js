// Show one match at a time, follow links, and sort the tables. Only the selected match's samples are decoded.

const MATCH_ANCHOR_PREFIX = "#log-";
const collator = new Intl.Collator(undefined, { numeric: true });
const detailsOpenedForPrint = [];
let selectedSection = null;
let viewer = null;

async function selectMatch(section) {
  if (section === selectedSection) return;
  viewer?.destroy();
  [selectedSection, viewer] = [section, null];
  for (const element of document.querySelectorAll(".selected")) element.classList.remove("selected");
  section.classList.add("selected");
  const row = findSelectedRow();
  if (row) {
    row.classList.add("selected");
    revealRow(row);
  }
  updateStepButtons();
  const log = await decodeSeries(JSON.parse(section.querySelector("script").textContent));
  if (section === selectedSection && !viewer) viewer = new Viewer(section.querySelector(".workspace"), log);
}

function findSelectedRow() {
  return document.querySelector(`#overview tbody a[href="#${selectedSection.id}"]`)?.closest("tr");
}

function findAdjacentRow(button) {
  const row = findSelectedRow();
  return row.parentNode.rows[row.sectionRowIndex + Number(button.dataset.step)];
}

function updateStepButtons() {
  for (const button of selectedSection.querySelectorAll("[data-step]"))
    button.disabled = !findAdjacentRow(button);
}

// Scroll the table to `row`, without scrolling the page.
function revealRow(row) {
  const container = row.closest(".scroll");
  const top = row.offsetTop - container.scrollTop;
  if (
    top < container.querySelector("thead").offsetHeight ||
    top + row.offsetHeight > container.clientHeight
  ) {
    container.scrollTop = row.offsetTop - container.clientHeight / 2;
  }
}

function followLink() {
  const section = document.getElementById(location.hash.slice(1))?.closest(".match");
  const notice = document.getElementById("unknown-link");
  notice.hidden = Boolean(section) || !location.hash.startsWith(MATCH_ANCHOR_PREFIX);
  const latestSection = document.getElementById(document.body.dataset.latest);
  selectMatch(section ?? (notice.hidden ? selectedSection : null) ?? latestSection);
  if (section) section.scrollIntoView();
  if (!notice.hidden) notice.scrollIntoView({ block: "nearest" });
}

function sortTable(heading) {
  const isDescending = heading.getAttribute("aria-sort") !== "descending";
  for (const cell of heading.parentNode.cells) cell.removeAttribute("aria-sort");
  heading.setAttribute("aria-sort", isDescending ? "descending" : "ascending");
  const compare = heading.classList.contains("number") ? (a, b) => a - b : collator.compare;
  const body = heading.closest("table").tBodies[0];
  const entries = [...body.rows].map((row) => ({ row, text: row.cells[heading.cellIndex].textContent }));
  // Empty cells go last in either direction.
  entries.sort((a, b) => !a.text - !b.text || (isDescending ? -1 : 1) * compare(a.text, b.text));
  body.append(...entries.map(({ row }) => row));
  heading.closest(".scroll").scrollTop = 0;
  updateStepButtons();
}

function drawAllCharts() {
  viewer?.drawCharts();
  for (const element of document.querySelectorAll(".trend")) drawTrend(element);
}

// Paper cannot expand a section, and plotly draws at a fixed size and in fixed colors.
function setPrinting(isPrinting) {
  if (isPrinting) {
    detailsOpenedForPrint.push(
      ...document.querySelectorAll(":is(.match.selected, #limits) details:not([open])"),
    );
  }
  for (const details of isPrinting ? detailsOpenedForPrint : detailsOpenedForPrint.splice(0))
    details.open = isPrinting;
  document.documentElement.classList.toggle("printing", isPrinting);
  drawAllCharts();
}

document.onclick = ({ target }) => {
  const heading = target.closest(".sortable thead th");
  const row = target.closest("#overview tbody tr");
  if (heading) sortTable(heading);
  else if (row && !target.closest("a")) row.querySelector("a").click();
  else if (target.dataset.step) {
    findAdjacentRow(target).querySelector("a").click();
    followLink();
    selectedSection.querySelector(`[data-step="${target.dataset.step}"]`).focus({ preventScroll: true });
  }
};
window.onresize = () => {
  // A phone fires this whenever its address bar hides, which must not clear a tap's readings.
  if (!viewer || viewer.isResized()) drawAllCharts();
};
window.onhashchange = followLink;
window.onbeforeprint = () => setPrinting(true);
window.onafterprint = () => setPrinting(false);
matchMedia("(prefers-color-scheme: dark)").onchange = drawAllCharts;

followLink();
drawAllCharts();
