// One match's charts and legends, and the mouse, touch and keyboard input that zooms and reads them.

const MIN_TIME_SPAN = 0.5; // s
const JUMP_HALF_WIDTH = 2; // s shown on either side of a timeline entry
const MIN_DRAG_DISTANCE = 8; // px: less is a click or a tap
const USAGE_HINT = "Drag to zoom. Point or tap for readings.";

function appendElement(parent, tagName, properties = {}) {
  return parent.appendChild(Object.assign(document.createElement(tagName), properties));
}

function clamp(value, min, max) {
  return Math.max(min, Math.min(value, max));
}

class Viewer {
  // `workspace` contains the match's timeline, if it has one.
  constructor(workspace, log) {
    const eventTimes = [...workspace.querySelectorAll(".event [data-time]")].map((button) =>
      Number(button.dataset.time),
    );
    this.log = { ...log, eventTimes };
    this.workspace = workspace;
    this.fullRange = [log.time[0], Math.max(log.time.at(-1), log.time[0] + log.samplePeriod)];
    this.element = workspace.appendChild(
      document.getElementById("viewer").content.firstElementChild.cloneNode(true),
    );
    this.container = this.element.querySelector(".charts");
    this.timeOutput = this.element.querySelector("output");
    this.charts = defineCharts(this.log);
    for (const chart of this.charts) this.appendChart(chart);
    this.addCommandListeners();
    this.addPointerListeners();
    this.setTimeRange(...this.fullRange);
  }

  appendChart(chart) {
    const legend = appendElement(this.container, "div", { className: `legend ${chart.name}` });
    appendElement(legend, "b", { textContent: chart.title });
    for (const item of chart.items) {
      const entry = appendElement(legend, "span");
      const swatch = appendElement(entry, "i", { className: item.type });
      swatch.style.color = `var(--${item.color})`;
      swatch.style.opacity = Math.min(2 * (item.opacity ?? 1), 1);
      entry.append(item.label);
      if (item.unit) item.output = appendElement(entry, "data", { className: item.key });
    }
    const frame = appendElement(this.container, "div", { className: `frame ${chart.name}` });
    chart.element = appendElement(frame, "div", { className: "plot" });
    chart.cursor = appendElement(frame, "div", { className: "cursor" });
  }

  addCommandListeners() {
    const commands = new Map([
      ["+", () => this.zoomBy(0.5)],
      ["=", () => this.zoomBy(0.5)], // the + key without Shift
      ["-", () => this.zoomBy(2)],
      ["ArrowLeft", () => this.panBy(-0.25)],
      ["ArrowRight", () => this.panBy(0.25)],
      ["0", () => this.setTimeRange(...this.fullRange)],
    ]);
    this.workspace.onkeydown = (event) => {
      if (!commands.has(event.key) || event.ctrlKey || event.metaKey || event.altKey) return;
      event.preventDefault();
      commands.get(event.key)();
    };
    this.workspace.onclick = ({ target }) => {
      commands.get(target.dataset.key)?.();
      const button = target.closest(".timeline li")?.querySelector("[data-time]");
      if (button) this.jumpToEntry(button);
    };
  }

  addPointerListeners() {
    const { container } = this;
    let dragStartX = null;
    container.onpointerdown = (event) => {
      if (event.button !== 0) return;
      dragStartX = event.clientX;
      container.setPointerCapture(event.pointerId);
    };
    container.onpointermove = ({ clientX }) =>
      this.showReadings(this.getTimeAt(clientX), this.getTimeAt(dragStartX ?? clientX));
    container.onpointerup = ({ clientX }) => {
      if (dragStartX === null) return;
      if (Math.abs(clientX - dragStartX) >= MIN_DRAG_DISTANCE) {
        this.setTimeRange(...[dragStartX, clientX].map((x) => this.getTimeAt(x)).sort((a, b) => a - b));
      }
      dragStartX = null;
      this.showReadings(this.getTimeAt(clientX));
    };
    container.onpointercancel = () => {
      dragStartX = null;
      this.clearReadings();
    };
    // A finger leaves at the end of every tap, whose readings must stay.
    container.onpointerleave = ({ pointerType }) => {
      if (pointerType === "mouse") this.clearReadings();
    };
    container.ondblclick = () => this.setTimeRange(...this.fullRange);
    // The wheel alone scrolls the page. A pinch on a touchpad arrives as the wheel with Ctrl.
    container.onwheel = (event) => {
      if (!event.ctrlKey) return;
      event.preventDefault();
      this.zoomBy(2 ** clamp(event.deltaY / 100, -0.5, 0.5), this.getTimeAt(event.clientX));
    };
  }

  getTimeAt(clientX) {
    const { left, width } = this.container.getBoundingClientRect();
    const [start, end] = this.timeRange;
    return start + clamp((clientX - left - MARGIN.l) / (width - MARGIN.l - MARGIN.r), 0, 1) * (end - start);
  }

  // Put the readings at `time` into the legends, and mark the interval from there to `dragStartTime`.
  showReadings(time, dragStartTime = time) {
    const index = findNearestIndex(this.log.time, time);
    const [start, end] = this.timeRange;
    const pixelsPerSecond = (this.container.clientWidth - MARGIN.l - MARGIN.r) / (end - start);
    this.timeOutput.textContent = `Readings at ${this.log.time[index].toFixed(2)} s`;
    for (const { cursor, items } of this.charts) {
      cursor.hidden = false;
      cursor.style.left = `${MARGIN.l + (Math.min(time, dragStartTime) - start) * pixelsPerSecond}px`;
      cursor.style.width = `${Math.abs(time - dragStartTime) * pixelsPerSecond}px`;
      for (const { key, output, unit, decimals = 0 } of items.filter((item) => item.output)) {
        const value = this.log.series[key][index];
        output.textContent = Number.isFinite(value) ? `${value.toFixed(decimals)} ${unit}` : "none";
      }
    }
  }

  clearReadings() {
    this.timeOutput.textContent = USAGE_HINT;
    for (const { cursor } of this.charts) cursor.hidden = true;
    for (const output of this.container.querySelectorAll("data")) output.textContent = "";
  }

  setTimeRange(start, end) {
    const [firstTime, lastTime] = this.fullRange;
    const span = Math.min(Math.max(end - start, MIN_TIME_SPAN), lastTime - firstTime);
    const clampedStart = clamp((start + end - span) / 2, firstTime, lastTime - span);
    this.timeRange = [clampedStart, clampedStart + span];
    this.drawCharts();
  }

  zoomBy(factor, center = (this.timeRange[0] + this.timeRange[1]) / 2) {
    this.setTimeRange(...this.timeRange.map((time) => center + (time - center) * factor));
  }

  panBy(fraction) {
    const offset = fraction * (this.timeRange[1] - this.timeRange[0]);
    this.setTimeRange(...this.timeRange.map((time) => time + offset));
  }

  // The timeline and the toolbar are both at the top of the workspace, so they stay in view with the charts.
  jumpToEntry(button) {
    const time = Number(button.dataset.time);
    const entry = button.closest("li");
    this.workspace.querySelector("[aria-current]")?.removeAttribute("aria-current");
    entry.setAttribute("aria-current", "true");
    this.setTimeRange(time - JUMP_HALF_WIDTH, time + JUMP_HALF_WIDTH);
    this.showReadings(time);
    button.focus({ preventScroll: true });
    this.workspace.scrollIntoView({ block: this.workspace.offsetHeight > innerHeight ? "start" : "nearest" });
    entry.scrollIntoView({ block: "nearest", inline: "nearest" });
  }

  isResized() {
    return this.charts.some(
      ({ element }) =>
        element.layout.width !== element.clientWidth || element.layout.height !== element.clientHeight,
    );
  }

  drawCharts() {
    this.clearReadings();
    for (const chart of this.charts)
      drawChart(chart.element, chart, this.log, this.timeRange, chart === this.charts.at(-1));
  }

  destroy() {
    for (const chart of this.charts) Plotly.purge(chart.element);
    this.element.remove();
    this.workspace.onkeydown = this.workspace.onclick = null;
    this.workspace.querySelector("[aria-current]")?.removeAttribute("aria-current");
  }
}
