// Define the charts, and draw them with plotly.js.
// plotly interprets HTML in its labels, so it is given only numbers. Titles and legends are DOM text.

const MARGIN = { l: 36, r: 8, t: 5, b: 5 }; // px around each plot area
const TIME_AXIS_HEIGHT = 20; // px
const MIN_AXIS_CURRENT = 50; // A: keeps an idle robot's noise from filling a chart
const LAYER_COLOR_COUNT = 8; // in page.css
const PIXELS_PER_STACK_BUCKET = 3; // narrower layers of color cannot be told apart
// viewer.js handles the pointer: a gesture spans all charts, and plotly's own would stop a phone from scrolling.
const PLOTLY_CONFIG = { staticPlot: true, displayModeBar: false, showSendToCloud: false };

// Return a color index for each of `names`. The season's largest mechanisms have the same color in every match.
function assignLayerColors(names) {
  const seasonNames = JSON.parse(document.body.dataset.mechanisms).slice(0, LAYER_COLOR_COUNT - 1);
  const freeIndices = [...Array(LAYER_COLOR_COUNT).keys()].filter(
    (index) => !names.includes(seasonNames[index]),
  );
  // The last name gets the last free color, gray, since it is usually the remainder.
  const getIndex = (name) => (seasonNames.includes(name) ? seasonNames.indexOf(name) : freeIndices.pop());
  return [...names].reverse().map(getIndex).reverse();
}

// Return the charts that `log` has data for. In an item, `key` names a series, and `color` a variable in page.css.
function defineCharts(log) {
  const { series, threshold, mechanisms, lag } = log;
  const getExtremes = (...keys) =>
    keys
      .flatMap((key) =>
        findExtremeIndices(series[key], [0, log.time.length]).map((index) => series[key][index]),
      )
      .filter(Number.isFinite);
  const voltages = getExtremes("voltage", "predicted");
  const layers = assignLayerColors(mechanisms).map((colorIndex, index) => ({
    type: "layer",
    key: `mechanism${index}`,
    color: `layer-${colorIndex}`,
    label: mechanisms[index],
    unit: "A",
  }));
  const getStackCurrent = (index) => layers.reduce((sum, { key }) => sum + series[key][index], 0);
  const maxStackCurrent = log.time.reduce((max, _, index) => Math.max(max, getStackCurrent(index)), 0);
  const getAxisTop = (...currents) => 1.05 * Math.max(MIN_AXIS_CURRENT, ...currents);
  // Each range covers the whole match, so that the axis stays fixed while zooming.
  const charts = [
    {
      name: "voltage",
      title: "Voltage (V)",
      range: [Math.min(threshold, ...voltages) - 0.3, Math.max(12.5, ...voltages) + 0.2],
      items: [
        { type: "line", key: "voltage", color: "measured", label: "measured", unit: "V", decimals: 2 },
        { type: "line", key: "predicted", color: "predicted", label: "predicted", unit: "V", decimals: 2 },
        { type: "level", value: threshold, color: "danger", label: `brownout voltage, ${threshold} V` },
        { type: "band", key: "brownout", color: "danger", label: "brownout", opacity: 0.3 },
        { type: "band", key: "autonomous", color: "safe", label: "autonomous", opacity: 0.12 },
        { type: "band", key: "disabled", color: "muted", label: "disabled", opacity: 0.16 },
        { type: "marks", times: log.eventTimes, color: "text", label: "event" },
      ],
    },
    {
      name: "current",
      title: "Total current (A)",
      range: [0, getAxisTop(...getExtremes("current", "limit"))],
      items: [
        {
          type: "line",
          key: "current",
          color: "measured",
          label: lag >= log.samplePeriod ? `measured ${lag.toFixed(2)} s late` : "measured",
          unit: "A",
        },
        { type: "line", key: "limit", color: "safe", label: "safe limit", unit: "A" },
      ],
    },
    {
      name: "stack",
      title: "Current by mechanism (A)",
      range: [0, getAxisTop(maxStackCurrent)],
      items: layers,
    },
    {
      name: "risk",
      title: "Replay: risk (%)",
      range: [0.1, 120],
      logarithmicTicks: [1, 10, 100], // the warning begins at a risk under 1%
      items: [
        {
          type: "line",
          key: "risk",
          color: "danger",
          label: "brownout within 0.5 s",
          unit: "%",
          decimals: 1,
        },
        { type: "band", key: "warning", color: "warning", label: "would have warned", opacity: 0.5 },
      ],
    },
  ];
  const hasData = ({ type, key, times }) => {
    if (type === "band") return series[key].includes(1);
    return type === "marks" ? times.length > 0 : !key || series[key].some(Number.isFinite);
  };
  for (const chart of charts) chart.items = chart.items.filter(hasData);
  return charts.filter((chart) => chart.items.length);
}

function getColor(name) {
  return getComputedStyle(document.documentElement).getPropertyValue(`--${name}`).trim();
}

function buildLayout(element, xaxis, yaxis) {
  const axis = { gridcolor: getColor("border"), zeroline: false };
  return {
    width: element.clientWidth,
    height: element.clientHeight,
    margin: { ...MARGIN, b: xaxis.showticklabels ? TIME_AXIS_HEIGHT : MARGIN.b },
    font: { family: "system-ui, sans-serif", size: 11, color: getColor("muted") },
    paper_bgcolor: "rgba(0,0,0,0)",
    plot_bgcolor: "rgba(0,0,0,0)",
    showlegend: false,
    xaxis: { ...axis, ...xaxis },
    yaxis: { ...axis, ...yaxis },
  };
}

// Return the plotly trace of one item.
function buildTrace(item, log, timeRange, [bottom, top], width) {
  const { time } = log;
  const values = log.series[item.key];
  const color = getColor(item.color);
  const buckets = splitIntoBuckets(
    time,
    ...timeRange,
    item.type === "layer" ? width / PIXELS_PER_STACK_BUCKET : width,
  );
  const isZoomedIn = buckets.length < width;
  const trace = { name: item.key ?? item.type, mode: "lines", line: { color, width: 1, simplify: false } };
  switch (item.type) {
    case "line":
      return {
        ...trace,
        ...decimateMinMax(time, values, buckets),
        line: { ...trace.line, width: isZoomedIn ? 1.7 : 1 },
      };
    case "layer":
      return {
        ...trace,
        ...decimateMean(time, values, buckets),
        stackgroup: "current",
        fillcolor: color,
        line: { width: 0 },
      };
    case "level":
      return { ...trace, x: timeRange, y: [item.value, item.value] };
    case "marks": {
      const marker = { color, symbol: "triangle-down", size: 9 };
      return {
        ...trace,
        mode: "markers",
        marker,
        x: item.times,
        y: item.times.map(() => top - 0.03 * (top - bottom)),
      };
    }
    case "band": {
      // One outlined rectangle for each range, so that a single sample is still a pixel wide.
      const ranges = findFlaggedRanges(values, buckets).map(([start, end]) => [
        time[start],
        time[end - 1] + log.samplePeriod,
      ]);
      const x = ranges.flatMap(([start, end]) => [start, start, end, end, null]);
      const y = ranges.flatMap(() => [bottom, top, top, bottom, null]);
      return { ...trace, x, y, fill: "toself", fillcolor: color, opacity: item.opacity };
    }
  }
}

function drawChart(element, chart, log, timeRange, hasTimeAxis) {
  const width = element.clientWidth - MARGIN.l - MARGIN.r;
  // The first item is drawn on top, except in a stack, where it is the bottom layer.
  const items = chart.name === "stack" ? chart.items : [...chart.items].reverse();
  const traces = items.map((item) => buildTrace(item, log, timeRange, chart.range, width));
  const xaxis = {
    range: [...timeRange],
    showticklabels: hasTimeAxis,
    ticksuffix: " s",
    tickformat: "~f",
    tickangle: 0,
  };
  const yaxis = chart.logarithmicTicks
    ? { type: "log", range: chart.range.map(Math.log10), tickvals: chart.logarithmicTicks }
    : { range: [...chart.range] };
  // A logarithmic axis has no position for 0.
  if (chart.logarithmicTicks)
    for (const trace of traces) trace.y = trace.y.map((y) => (y === 0 ? chart.range[0] : y));
  Plotly.react(element, traces, buildLayout(element, xaxis, yaxis), PLOTLY_CONFIG);
}

// Draw the battery trend that `element` holds in its data-trend attribute, in milliohms.
function drawTrend(element) {
  const trend = JSON.parse(element.dataset.trend);
  const toMilliohms = (resistances) => resistances.map((resistance) => resistance * 1000);
  const [min, max] = toMilliohms(trend.axisRange);
  const [y0, y1] = toMilliohms(trend.healthyRange);
  const padding = 0.1 * (max - min);
  const xaxis = { visible: false, range: [-0.5, trend.resistances.length - 0.5] };
  const layout = buildLayout(element, xaxis, { range: [min - padding, max + padding], nticks: 4 });
  layout.shapes = [
    {
      type: "rect",
      xref: "paper",
      x0: 0,
      x1: 1,
      y0,
      y1,
      layer: "below",
      fillcolor: getColor("safe"),
      opacity: 0.16,
      line: { width: 0 },
    },
  ];
  const trace = {
    y: toMilliohms(trend.resistances),
    mode: "lines+markers",
    line: { color: getColor("measured"), width: 1.5 },
  };
  Plotly.react(element, [trace], layout, PLOTLY_CONFIG);
}
