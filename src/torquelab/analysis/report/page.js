// Draws each plot when it comes into view, and keeps the plots over time on one axis.
const report = JSON.parse(document.getElementById("data").textContent);
const decoded = new Map();
const overTime = new Set();
const HEIGHT = 300, WIDE = 760, LEGEND_ROW = 19, LETTER = 6.5, EVENT_ROW = 14; // px
let span = null;

function column(key) {
  if (!decoded.has(key)) {
    const [tickRate, text] = report.columns[key];
    const letters = atob(text), bytes = new Uint8Array(letters.length);
    for (let i = 0; i < letters.length; ++i) bytes[i] = letters.charCodeAt(i);
    decoded.set(key, tickRate
      ? Float64Array.from(new Int32Array(bytes.buffer), (ticks) => ticks / tickRate)
      : new Float32Array(bytes.buffer));
  }
  return decoded.get(key);
}

// Plotly scales an axis to all of the data, so a peak outside the span would still flatten it.
function rangeWithin(plot) {
  let low = Infinity, high = -Infinity;
  for (const line of plot.data) {
    if (line.yaxis || line.hoverinfo === "skip" || line.visible === "legendonly") continue;
    for (let i = 0; i < line.y.length; ++i) {
      const y = plot.layout.yaxis.type === "log" ? Math.log10(line.y[i]) : line.y[i];
      if (line.x[i] >= span[0] && line.x[i] <= span[1] && Number.isFinite(y)) {
        low = Math.min(low, y);
        high = Math.max(high, y);
      }
    }
  }
  const margin = 0.06 * (high - low) || 1e-9;
  return low <= high && !plot.layout.yaxis.tickvals ? [low - margin, high + margin] : null;
}

function show(plot) {
  const range = report.plots[plot.dataset.number].layout.yaxis.range || (span && rangeWithin(plot));
  const y = range ? { "yaxis.range": [...range] } : { "yaxis.autorange": true };
  plot.isFollowing = true;
  return Plotly.relayout(plot, { "xaxis.range": [...(span || report.span)], ...y })
    .then(() => (plot.isFollowing = false));
}

function follow(plot, change) {
  const keys = Object.keys(change);
  if (plot.isFollowing || !keys.some((key) => key.startsWith("xaxis"))) return;
  const isZoom = "xaxis.range[0]" in change;
  span = isZoom ? [...plot.layout.xaxis.range] : null;
  const hasOwnHeight = isZoom && "yaxis.range[0]" in change;
  for (const each of overTime) if (each !== plot || !hasOwnHeight) show(each);
}

// The page's colours, and the size of a plot. A narrow one has its legend below.
function look(plot, data, layout) {
  const shade = (name) => getComputedStyle(plot).getPropertyValue(`--${name}`).trim();
  const axis = { gridcolor: shade("grid"), zerolinecolor: shade("rule"), automargin: true,
                 exponentformat: "e", title: { standoff: 6 } };
  const style = {
    font: { family: "system-ui, sans-serif", size: 12, color: shade("ink") },
    paper_bgcolor: shade("paper"),
    plot_bgcolor: shade(data[0]?.type === "heatmap" ? "blank" : "paper"),
    title: { font: { size: 13 }, x: 0.5, y: 0.98 },
    hoverlabel: { namelength: -1 },
    legend: { tracegroupgap: 0 },
    margin: { l: 45, r: 10, t: layout.title ? 30 : 20, b: 40 },
    xaxis: axis,
    yaxis: axis,
  };
  let room = 0;
  const names = layout.showlegend ? data.filter((line) => line.showlegend !== false) : [];
  if (plot.clientWidth >= WIDE && report.plots[plot.dataset.number].isOverTime) {
    Object.assign(style.margin, { l: 90, r: 210 }); // room for most names, so that times line up
  } else if (names.length) {
    const widest = 50 + LETTER * Math.max(...names.map((line) => line.name.length));
    const perRow = Math.max(1, Math.floor((plot.clientWidth - 20) / widest));
    room = LEGEND_ROW * Math.ceil(names.length / perRow) + 12;
    Object.assign(style.legend, { orientation: "h", xref: "container", x: 0, yref: "container",
                                  y: 0, yanchor: "bottom", maxheight: room });
  }
  return { template: { layout: style }, width: plot.clientWidth, height: HEIGHT + room };
}

// They have a strip of their own above the plot, so that the cursor reads either them or the lines.
function addEvents(data, layout) {
  const { data: marks, shapes, rows } = structuredClone(report.events);
  const edge = 1 - Math.min(0.25, (rows * EVENT_ROW) / (HEIGHT - 60));
  if (!rows) return;
  data.push(...marks);
  layout.shapes = shapes;
  layout.yaxis.domain = [0, edge];
  layout.yaxis2 = { domain: [edge, 1], range: [rows - 0.5, -0.5], visible: false, fixedrange: true };
}

async function draw(plot) {
  const { data, layout, isOverTime } = structuredClone(report.plots[plot.dataset.number]);
  for (const line of data)
    for (const axis of "xyz") if (typeof line[axis] === "string") line[axis] = column(line[axis]);
  if (isOverTime) {
    addEvents(data, layout);
    layout.xaxis.range = [...report.span];
  }
  const config = { displaylogo: false, modeBarButtons: [["zoom2d", "pan2d", "autoScale2d", "toImage"]] };
  await Plotly.newPlot(plot, data, { ...layout, ...look(plot, data, layout) }, config);
  if (isOverTime) {
    overTime.add(plot);
    if (span) await show(plot);
    plot.on("plotly_relayout", (change) => follow(plot, change));
    plot.on("plotly_restyle", () => span && show(plot));
  }
  plot.classList.add("drawn");
  resizes.observe(plot);
}

const restyle = (plot) => plot.clientWidth && Plotly.relayout(plot, look(plot, plot.data, plot.layout));
const resizes = new ResizeObserver((entries) => {
  for (const { target } of entries) {
    if (target.clientWidth !== target.layout.width) restyle(target);
    if (!target.clientWidth) target.layout.width = 0; // so that it is restyled when it unfolds
  }
});
matchMedia("(prefers-color-scheme: dark)")
  .addEventListener("change", () => document.querySelectorAll(".plot.drawn").forEach(restyle));

const watcher = new IntersectionObserver((entries) => {
  for (const { target } of entries.filter((entry) => entry.isIntersecting)) {
    watcher.unobserve(target);
    draw(target);
  }
}, { rootMargin: "100px" });
for (const section of document.querySelectorAll("details")) {
  const watch = () => section.querySelectorAll(".plot:not(.js-plotly-plot)")
    .forEach((plot) => section.open && watcher.observe(plot));
  section.addEventListener("toggle", watch);
  watch();
}

// Numbers come before words, whichever way a column is sorted.
function sortBy(heading) {
  const body = heading.closest("table").tBodies[0], sign = heading.ariaSort === "ascending" ? -1 : 1;
  for (const each of heading.parentElement.cells) each.ariaSort = null;
  heading.ariaSort = sign > 0 ? "ascending" : "descending";
  body.append(...[...body.rows].sort((...rows) => {
    const [a, b] = rows.map((row) => row.cells[heading.cellIndex]);
    const [x, y] = [a.dataset.number, b.dataset.number];
    return x && y ? sign * (x - y) : !x - !y || sign * a.textContent.localeCompare(b.textContent);
  }));
}
for (const heading of document.querySelectorAll("th")) heading.onclick = () => sortBy(heading);
